"""Held-out tests on six labelled songs: `python -m tests.benchmarks.evaluation [times] [full] [slips]`.

`times`, the default, takes about 15 s. `full` sets the quick test's error beside the full one's, and `slips` counts
the planted slips that each finds.
"""

import os
import random
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import ortolan
from ortolan.api.evaluation import evaluator
from ortolan.learn.evaluation.held_out import HeldOutReport, plan_folds, score_quickly, score_song
from ortolan.learn.methods import train
from tests.benchmarks.timing import ortolan_command
from tests.support import corpus

CANARIES = ("canary-syllables", "canary-phrases")
FINCHES = ("gy6or6", "bl26lb16", "Bird0", "G402")


def six_songs(bird):
    root = corpus.CORPUS / "wide" if bird in CANARIES else corpus.CORPUS
    split = corpus.splits(root)[bird]
    draw = (split["draws"].get("6") or split["draws"]["few"])[0][:6]
    return [corpus.recording(split["pool"][index], root) for index in draw]


def times():
    for bird in CANARIES:
        with tempfile.TemporaryDirectory() as folder:
            for song in six_songs(bird):
                copy = Path(folder, song.sound.path.name)
                copy.write_bytes(song.sound.path.read_bytes())
                rows = "".join(f"{each.onset_s},{each.offset_s},{each.label}\n" for each in song.syllables)
                Path(f"{copy}.csv").write_text(f"onset_s,offset_s,label\n{rows}")
            cpu_s = children_cpu_s()
            wall_s = ortolan_command("evaluate", folder, "--jobs", 2).seconds
            print(f"{bird}: evaluate {wall_s:.1f} s ({children_cpu_s() - cpu_s:.1f} s of CPU)")
            cpu_s = children_cpu_s()
            with ortolan.open_project(folder, jobs=2) as project:
                started = time.perf_counter()
                evaluator(project).label_errors()
                wall_s = time.perf_counter() - started
            print(f"{bird}: search for slips {wall_s:.1f} s ({children_cpu_s() - cpu_s:.1f} s of CPU)")


def children_cpu_s():
    """Of those that have ended. Windows does not count it."""
    return sum(os.times()[2:4])


def reports(songs):
    for quick in (True, False):
        results = []
        for fold in plan_folds(songs, quick):
            if quick:
                results += score_quickly(None, fold)
            else:
                labeller = train(fold.taught)
                results += [score_song(labeller, *tested, {}) for tested in fold.tested]
        yield "quick" if quick else "full", HeldOutReport.of("auto", songs, results, quick)


def full():
    for bird in (*CANARIES, *FINCHES):
        print(bird, *(f"{name} {100 * report.syllable_error:.1f} %" for name, report in reports(six_songs(bird))))


def with_slips(songs):
    """Each song with one wrong label and one left out, and where those are."""
    rng, types = random.Random(0), sorted({each.label for song in songs for each in song.syllables})
    changed, wrong, omitted = [], [], []
    for song in songs:
        syllables = list(song.syllables)
        omitted.append((song.name, syllables.pop(rng.randrange(len(syllables))).middle_s))
        one = syllables[index := rng.randrange(len(syllables))]
        syllables[index] = one._replace(label=rng.choice([label for label in types if label != one.label]))
        wrong.append((song.name, one.middle_s))
        changed.append(replace(song, syllables=tuple(syllables)))
    return changed, wrong, omitted


def slips():
    for bird in (*CANARIES, *FINCHES):
        songs, *planted = with_slips(six_songs(bird))
        for name, report in reports(songs):
            wrong, omitted = (
                sum(
                    one.recording == song and one.span[0] < at_s < one.span[1]
                    for song, at_s in kind
                    for one in report.slips
                )
                for kind in planted
            )
            others = len(report.slips) - wrong - omitted
            print(f"{bird}, {name}: {wrong} of 6 wrong labels, {omitted} of 6 omissions, {others} others", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["times"]:
        {"times": times, "full": full, "slips": slips}[name]()
