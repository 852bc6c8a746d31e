"""The public corpus, which is read in place from beside the checkout."""

import csv
import json
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest

from ortolan.core.syllables import State, Syllable
from ortolan.io.audio.files import open_audio
from ortolan.learn.labeller import TrainingRecording

SHARED = Path(__file__).resolve().parents[3] / "shared"
CORPUS = SHARED / "corpus"

needs_shared = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not beside this checkout")


@cache
def splits():
    return json.loads((CORPUS / "splits.json").read_text())


@cache
def truth():
    """People's labels, by the recording's path within the corpus."""
    rows = defaultdict(list)
    with (CORPUS / "truth.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            syllable = Syllable(float(row["onset_s"]), float(row["offset_s"]), row["label"], State.CONFIRMED)
            rows[row["file"]].append(syllable)
    return rows


def recording(name):
    return TrainingRecording(open_audio(CORPUS / name), tuple(truth()[name]), name=name)
