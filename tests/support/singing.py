"""Singing written as text, and a small labelled project of two days."""

from datetime import datetime

import numpy as np

from ortolan.analysis.collecting import collect
from ortolan.analysis.song_dataset import Basis, RecordingCoverage
from ortolan.core.spans import WHOLE
from ortolan.core.syllable_table import COLUMNS, CONFIRMED, PROPOSED, REJECTED, UNLABELLED, Vocabulary
from tests.support.songs import write_song

STEP_S = 0.1
DAYS = {"before/bird_20240501_080000.wav": "iiabbc", "after/bird_20240502_090000.wav": "iabbbcd"}


def sung(text, covered=(WHOLE,), time="2024-05-01T08:00", individual="", path="x.wav", rec=None):
    """A recording with a sound every 0.1 s from 1 s on.

    A letter is confirmed, a capital is proposed, `_` is unlabelled, `!` is rejected and a space is silence.
    """
    return text, (
        path,
        individual,
        datetime.fromisoformat(time),
        2 + STEP_S * len(text),
        tuple(covered),
        {},
        0,
        1,
        False,
        rec,
    )


def dataset(*recordings, basis=Basis.CHECKED, **options):
    vocabulary, parts = Vocabulary(), []
    for id_, recording in enumerate(recordings, 1):
        text, about = sung(recording) if isinstance(recording, str) else recording
        sounds = [(1 + STEP_S * place, mark) for place, mark in enumerate(text) if mark != " "]
        rows = np.zeros(len(sounds), COLUMNS)
        for row, (onset_s, mark) in zip(rows, sounds, strict=True):
            row["onset_s"], row["offset_s"], row["id"] = onset_s, onset_s + 0.06, 1
            row["state"] = {"_": UNLABELLED, "!": REJECTED}.get(mark, PROPOSED if mark.isupper() else CONFIRMED)
            row["label"] = 0 if mark in "_!" else vocabulary.code(mark.lower())
        parts.append((RecordingCoverage(id_, *about), rows))
    return collect(parts, vocabulary.names, basis, **options)


def write_days(folder):
    """Each of `DAYS` with its labels, and one recording without any. Returns the true syllables by path."""
    write_song(folder / "after/bird_20240502_100000.wav", 2, labels="abc")
    return {path: write_song(folder / path, 1, labelled=True, labels=labels) for path, labels in DAYS.items()}


def relabel(folder, path, labels):
    """Give a recording of `write_days` other labels, which may be any text."""
    file = folder / f"{path}.csv"
    header, *lines = file.read_text().splitlines()
    cells = ('"' + label.replace('"', '""') + '"' for label in labels)
    lines = [f"{line.rpartition(',')[0]},{cell}" for line, cell in zip(lines, cells, strict=True)]
    file.write_text("\n".join([header, *lines]), encoding="utf-8")


def write_rec(audio, events, catch_song=False, rate_hz=32_000):
    """EvTAF's log beside a recording. `events` are times in seconds, each with "FB" or "catch"."""
    lines = ["", f"ADFREQ =   {rate_hz}", "Chans = 1", f"Catch = {int(catch_song)}", "Feedback information: ", ""]
    lines += [
        f"{1000 * time_s:.6E} msec: {kind} # C:\\wn.wav : Templ = 0".replace("E+0", "E+") for time_s, kind in events
    ]
    audio.with_suffix(".rec").write_bytes("\r\n".join([*lines, ""]).encode())
