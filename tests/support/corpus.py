"""The public corpus, which is read in place from beside the checkout."""

import csv
import json
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest

from ortolan.core.syllables import State, Syllable
from ortolan.learn.labeller import TrainingRecording
from tests.support.audio import open_audio

SHARED = Path(__file__).resolve().parents[3] / "shared"
CORPUS = SHARED / "corpus"

needs_shared = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not beside this checkout")


@cache
def splits(root=CORPUS):
    return json.loads((root / "splits.json").read_text())


@cache
def truth(root=CORPUS):
    """People's labels, by the recording's path within the corpus."""
    rows = defaultdict(list)
    with (root / "truth.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            band_hz = (float(row["low_freq_hz"]), float(row["high_freq_hz"])) if row.get("low_freq_hz") else None
            bounds_s = float(row["onset_s"]), float(row["offset_s"])
            rows[row["file"]].append(Syllable(*bounds_s, row["label"], State.CONFIRMED, band_hz=band_hz))
    return rows


def recording(name, root=CORPUS):
    return TrainingRecording(open_audio(root / name), tuple(truth(root)[name]), name=name)


def sets(roots=(CORPUS, CORPUS / "wide")):
    """Each set's name, its draws of a few training recordings, and its test recordings."""
    for root in roots:
        for name, split in splits(root).items():
            if draws := split["draws"].get("3") or split["draws"].get("few"):
                taught = [[recording(split["pool"][index], root) for index in draw] for draw in draws]
                yield name, taught, [recording(each, root) for each in split["test"]]
