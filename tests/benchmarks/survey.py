"""Every call on audio that nothing was tuned to, and on a slow drive.

python -m tests.benchmarks.survey [--songs 4 40] [--calls CALL ...] [INPUT ... | drive | start]

Each cell is seconds, and in brackets seconds of CPU with the workers'. The inputs are generated songs.
"""

import argparse
import io
import os
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import soundfile

import ortolan
from ortolan.dsp.synthesis import TYPES, generate_song
from tests.benchmarks.timing import ortolan_command

INPUTS = {
    "wav": {"suffix": ".wav"},
    "flac": {"suffix": ".flac"},
    "mp3": {"suffix": ".mp3"},
    "250kHz": {"suffix": ".wav", "rate_hz": 250_000, "pitches": (8,)},
    "30-types": {"suffix": ".wav", "pitches": (0.6, 0.8, 1, 1.3, 1.7)},
    "one-wav": {"suffix": ".wav", "joined": True},
    "one-flac": {"suffix": ".flac", "joined": True},
    "one-mp3": {"suffix": ".mp3", "joined": True},
}
"""At 44.1 kHz unless said. `joined` puts all the songs in one file."""
DIFFERENT_SONGS = 4
DRIVE_DELAY_S, DRIVE_FILES = 0.002, 200


@cache
def song(seed, rate_hz, pitches):
    """Samples and rows. Each pitch is a further set of types, up to 30."""
    parts, rows, start_s = [], [], 0.0
    for index, pitch in enumerate(pitches):
        labels = list(TYPES[:6]) * 2 if len(pitches) > 1 else None
        sound, syllables = generate_song(10 * seed + index, rate_hz, labels, pitch)
        rows += [(start_s + each.onset_s, start_s + each.offset_s, f"{each.label}{index}") for each in syllables]
        parts.append(sound.samples)
        start_s += sound.frames / rate_hz
    return np.concatenate(parts), rows


def write_songs(folder, count, suffix, rate_hz=44_100, pitches=(1,), joined=False):
    """`audio` has the recordings alone, `labelled` their labels too, and `taught` the first few. Returns seconds."""
    songs = [song(index % DIFFERENT_SONGS, rate_hz, pitches) for index in range(count)]
    files = {"taught": [[each] for each in songs[:3]], "labelled": [songs] if joined else [[each] for each in songs]}
    for place in (*files, "audio"):
        (folder / place).mkdir(parents=True)
    for place, contents in files.items():
        for index, content in enumerate(contents):
            path, lines = folder / place / f"bird_20240501_{6 + index // 60:02}{index % 60:02}00{suffix}", []
            with soundfile.SoundFile(path, "w", rate_hz, 1) as file:
                start_s = 0
                for samples, rows in content:
                    lines += [f"{start_s + onset},{start_s + offset},{label}\n" for onset, offset, label in rows]
                    file.write(samples * (1 - index / 5000))  # Copies of one sound would count once.
                    start_s += len(samples) / rate_hz
            Path(f"{path}.csv").write_text("onset_s,offset_s,label\n" + "".join(lines))
            if place == "labelled":
                os.link(path, folder / "audio" / path.name)
    return sum(len(samples) for samples, _ in songs) / rate_hz


def calls(at):
    """In an order in which each finds what it needs."""
    model = at / "bird.ortolan-model"
    return {
        "train": lambda: ortolan.train(at / "taught", model),
        "label": lambda: ortolan.label(at / "audio", model, at / "proposed"),
        "relabel": lambda: ortolan.label(at / "audio", model, at / "proposed"),
        "segment": lambda: ortolan.segment(at / "audio", at / "segments"),
        "convert": lambda: ortolan.convert(at / "labelled", at / "raven", format="raven"),
        "open": lambda: ortolan.open_project(at / "labelled").close(),
        "reopen": lambda: ortolan.open_project(at / "labelled").close(),
        "export": lambda: ortolan.export(at / "labelled", at / "exported"),
        "compare": lambda: ortolan.compare(at / "labelled", at / "exported", at / "compared"),
        "sample": lambda: ortolan.sample(at / "labelled", at / "sampled", seed=0),
        "report": lambda: ortolan.report(at / "labelled", at / "report"),
    }


def timed(call):
    wall_s, cpu_s = time.perf_counter(), sum(os.times()[:4])
    call()
    return f"{time.perf_counter() - wall_s:.2f} ({sum(os.times()[:4]) - cpu_s:.2f})"


def survey(scratch, name, sizes, wanted):
    for count in sizes:
        seconds = write_songs(at := scratch / str(count), count, **INPUTS[name])
        cells = (f"{title} {timed(call)}" for title, call in calls(at).items() if title in wanted)
        print(f"{name}, {seconds:.0f} s of audio:", "; ".join(cells), flush=True)


def slow_drive(folder, counts):
    """Delay and count this process's questions about the folder. Reads of an open file are taken to be cached."""

    def delayed(name, function):
        def call(path=".", *rest, **options):
            if str(path).startswith(str(folder)):
                counts[name] += 1
                time.sleep(DRIVE_DELAY_S)
            return function(path, *rest, **options)

        return call

    stack = ExitStack()
    for module, names in ((os, ("stat", "lstat", "scandir", "listdir", "mkdir", "replace", "unlink")), (io, ("open",))):
        for name in names:
            stack.enter_context(patch.object(module, name, delayed(name, getattr(module, name))))
    return stack


def drive(scratch, wanted):
    """The songs are so small that the commands start no workers, whose questions would go uncounted."""
    write_songs(scratch, DRIVE_FILES, ".wav", rate_hz=11_025)
    print(f"{DRIVE_FILES} files, on a drive that takes {1000 * DRIVE_DELAY_S:g} ms to answer:")
    for title, call in calls(scratch).items():
        if title in wanted:
            with slow_drive(scratch, counts := Counter()):
                cost = timed(call)
            print(f"  {title} {cost}; {counts.total() / DRIVE_FILES:.1f} questions a file:", dict(counts), flush=True)


def start(scratch):
    """Whole commands on four songs, which is mostly the time that they take to start."""
    write_songs(scratch, 4, ".wav")
    model = scratch / "bird.ortolan-model"
    for words in (
        ["--help"],
        ["train", scratch / "taught", "-o", model],
        ["label", scratch / "audio", "--model", model, "--out", scratch / "proposed"],
        ["segment", scratch / "audio", "--out", scratch / "segments"],
        ["convert", scratch / "labelled", "--out", scratch / "converted"],
        ["compare", scratch / "labelled", scratch / "converted", "--out", scratch / "compared"],
    ):
        print(f"ortolan {words[0]}:", timed(lambda words=words: ortolan_command(*words)), flush=True)


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("parts", nargs="*", default=[*INPUTS, "drive", "start"])
    options.add_argument("--songs", type=int, nargs="+", default=[4, 40])
    options.add_argument("--calls", nargs="+", default=list(calls(Path())))
    args = options.parse_args()
    for part in args.parts:
        with tempfile.TemporaryDirectory() as place:
            os.environ["ORTOLAN_HOME"], scratch = str(Path(place) / "home"), Path(place).resolve() / "drive"
            if part == "drive":
                drive(scratch, args.calls)
            elif part == "start":
                start(scratch)
            else:
                survey(scratch, part, args.songs, args.calls)


if __name__ == "__main__":
    main()
