"""Comparing two people's labels: `python -m tests.benchmarks.compare`."""

import os
import tempfile
from pathlib import Path

import numpy as np
import soundfile

import ortolan
from ortolan.core.syllables import State
from ortolan.features.compare.comparison import compare_labels
from ortolan.features.compare.label_sets import LabelSet
from ortolan.features.compare.tables import write_comparison
from tests.benchmarks.gallery import timed

EACH = 80


def write_project(folder, recordings, seed):
    """The same songs, with 1 % of the labels changed and the bounds a few ms out."""
    rng = np.random.default_rng(seed)
    folder.mkdir()
    for number in range(recordings):
        soundfile.write(folder / f"{number}.wav", np.random.default_rng(number).uniform(-1, 1, 900), 100)
    with ortolan.open_project(folder) as workspace, workspace.edit.drafting("Label") as draft:
        for one in workspace.recordings():
            bounds_s = 0.5 + np.arange(EACH)[:, None] / 10 + [0, 0.06] + rng.normal(0, 0.002, (EACH, 2))
            labels = np.where(rng.random(EACH) < 0.01, "x", list("abcdefgh" * (EACH // 8)))
            for span, label in zip(bounds_s.tolist(), labels.tolist(), strict=True):
                draft.add(one.id, ortolan.Syllable(*span, label, State.CONFIRMED))
            draft.check(one.id, [(0, 9)])


def measure(scratch, recordings):
    print(f"{EACH * recordings:,} syllables a side")
    folders = [scratch / f"{recordings}-{seed}" for seed in (1, 2)]
    for seed, folder in enumerate(folders):
        write_project(folder, recordings, seed)
    with ortolan.Workspace(folders[0]) as first, ortolan.Workspace(folders[1]) as second:
        sides = timed("  Read both", lambda: [LabelSet.of_project("", each.project) for each in (first, second)])
    comparison = timed("  Compare", lambda: compare_labels(*sides))
    timed(f"  Write {len(comparison.differences):,} differences", lambda: write_comparison(comparison, scratch / "out"))
    timed("  All of `ortolan.compare`, from two folders", lambda: ortolan.compare(*folders, scratch / "out"))


def measure_tables(scratch, count):
    """One long recording's labels in two CSV files."""
    for seed in (1, 2):
        rng = np.random.default_rng(seed)
        bounds_s = 0.5 + np.arange(count)[:, None] / 10 + [0, 0.06] + rng.normal(0, 0.002, (count, 2))
        labels = np.where(rng.random(count) < 0.01, "x", list("abcdefgh" * (count // 8)))
        rows = (f"{a:.6f},{b:.6f},{label}\n" for (a, b), label in zip(bounds_s.tolist(), labels.tolist(), strict=True))
        (scratch / f"{seed}.csv").write_text("onset_s,offset_s,label\n" + "".join(rows))
    files = scratch / "1.csv", scratch / "2.csv"
    timed(f"Two CSV files of {count:,} syllables (target 2 s)", lambda: ortolan.compare(*files, scratch / "tables"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        os.environ["ORTOLAN_HOME"] = place
        for count in (50, 5000):
            measure(Path(place), count)
        measure_tables(Path(place), 400_000)
