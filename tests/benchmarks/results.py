"""Results for 400,000 syllables, and pitch against Praat: `python -m tests.benchmarks.results [--recordings N]`."""

import argparse
import tempfile
import time
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import psutil

import ortolan
from ortolan.analysis import experiment_tables, syntax, tables
from ortolan.analysis.conditions import Condition
from ortolan.analysis.pitch import PitchWindow
from ortolan.analysis.renditions import MeasureChoices
from ortolan.dsp.synthesis import TYPES
from tests.support import praat
from tests.support.corpus import CORPUS
from tests.support.singing import write_rec
from tests.support.songs import write_song

_SYLLABLES_A_FILE = 80
_DIFFERENT_SONGS = 50


def cpu_s():
    """Of this process and its workers."""
    return sum(sum(each.cpu_times()[:2]) for each in [psutil.Process(), *psutil.Process().children()])


@contextmanager
def timed(title, audio_s=None):
    wall, cpu = time.perf_counter(), cpu_s()
    yield
    wall, cpu = time.perf_counter() - wall, cpu_s() - cpu
    speed = f"; {audio_s / wall:,.0f} x real time, {audio_s / cpu:,.0f} x by CPU time" if audio_s else ""
    print(f"{title}: {wall:.2f} s, {cpu:.2f} s of CPU{speed}", flush=True)


def make_week(folder, recordings):
    """A few generated songs, copied again and again under the names of a week's recordings. 5,000 take 4 GB."""
    rng, songs = np.random.default_rng(0), []
    for seed in range(_DIFFERENT_SONGS):
        songs.append(folder / ".songs" / f"{seed}.wav")
        write_song(songs[-1], seed, labelled=True, labels="".join(rng.choice(TYPES, _SYLLABLES_A_FILE)))
    for index in range(recordings):
        when = datetime(2024, 5, 1 + 7 * index // recordings, 6) + timedelta(seconds=50 * (index % 1000))
        song, name = songs[index % len(songs)], f"bird{index}_{when:%Y%m%d_%H%M%S}.wav"
        # The last samples differ, since duplicated audio counts once.
        (folder / name).write_bytes(song.read_bytes()[:-4] + bytes([index % 256, 0, index // 256 % 256, 0]))
        (folder / f"{name}.csv").hardlink_to(f"{song}.csv")


def speed(folder, out):
    ortolan.open_project(folder).close()
    with ortolan.open_project(folder) as workspace:
        results = workspace.results
        with timed("First reading of the project's syllables"):
            dataset = results.singing()
        audio_s = sum(one.duration_s for one in dataset.sources)
        print(f"{dataset.coverage} {audio_s / 3600:.1f} hours.")
        with timed("Syntax: collecting, then songs, song types, transitions, entropy and repeats by day"):
            dataset = results.singing()
            for name in ("days", "transitions", "repeats", "song_types", "song_variants"):
                tables.by_day(dataset, name)
        with timed("Transitions and repeats alone"):
            syntax.transitions(dataset), syntax.repeats(dataset)
        results.set_pitch_window("b", PitchWindow(20, 50, 1800, 2800))
        results.set_pitch_window("c", PitchWindow(30, 90, 450, 850))
        with timed("All measures of sound, with the pitch of two types", audio_s):
            results.measure(dataset)
        with timed("The same again, with nothing changed"):
            results.measure(dataset)
        results.set_pitch_window("b", PitchWindow(25, 45, 1800, 2800))
        with timed("After moving one pitch window", audio_s):
            results.measure(dataset)
        with timed("The report, once measured"):
            ortolan.write_report(workspace, out)
        with timed("A type in context: pitch by hour, with a percentile and a baseline"):
            measured, choices = (
                results.measure(dataset, only="pitch_hz")[0],
                MeasureChoices(70, Condition("", ((dataset.days[0],) * 2,))),
            )
            experiment_tables.measures(
                measured, [results.in_context("a[b]", dataset)], choices, True, only=["pitch_hz"]
            )
        for one in dataset.sources:
            write_rec(folder / one.path, [(time_s, "FB") for time_s in np.arange(1, one.duration_s)])
        for title in ("Collecting with feedback, reading every .rec", "The same again, and hit rates by hour"):
            with timed(title):
                experiment_tables.feedback(results.singing(), hourly=True)
        print(f"report.html: {(out / 'report.html').stat().st_size / 1e6:.1f} MB")


def against_praat(folder):
    for bird in sorted(path.name for path in (CORPUS / "songs").iterdir()):
        pairs = praat.compare(bird, folder, most=100)
        ours, theirs = map(np.concatenate, zip(*pairs.values(), strict=True))
        apart = 100 * np.abs(ours / theirs - 1)
        print(
            f"{bird}, types {' '.join(pairs)}: median {np.nanmedian(apart):.3f} %, 95th percentile "
            f"{np.nanpercentile(apart, 95):.2f} %; of {len(ours)} renditions Praat measured "
            f"{np.isfinite(theirs).sum()} and Ortolan {np.isfinite(ours).sum()}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recordings", type=int, default=5000, help="0 leaves only the comparison with Praat")
    recordings = parser.parse_args().recordings
    with tempfile.TemporaryDirectory() as scratch:
        if recordings:
            make_week(Path(scratch) / "week", recordings)
            speed(Path(scratch) / "week", Path(scratch) / "report")
        if praat.PRAAT and CORPUS.is_dir():
            against_praat(Path(scratch))


if __name__ == "__main__":
    main()
