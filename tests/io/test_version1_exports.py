"""Exports of version 1 keep their meaning. They were made once, from generated songs, and are never made again."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.annotations import INFO, read

EXPORTS = Path(__file__).resolve().parents[1] / "fixtures" / "version1" / "exports"
EXPORTED = json.loads((EXPORTS / "syllables.json").read_text(encoding="utf-8"))
EDITS = {
    "csv": ("day1/mixed.wav.csv", b",b,", b",z,"),
    "notmat": ("day1/mixed.wav.not.mat", b"aba", b"aza"),
    "raven": ("day1/mixed.Table.1.selections.txt", b"\tb\t", b"\tz\t"),
    "textgrid": ("day1/mixed.TextGrid", b'"b"', b'"z"'),
    "audacity": ("day1/mixed.txt", b"\tb", b"\tz"),
    "simple-seq": ("day1/mixed.wav.csv", b",b", b",z"),
    "htk": ("day1/mixed.lab", b" b", b" z"),
    "mlf": ("labels.mlf", b"9133574 b", b"9133574 z"),
    "koumura": ("Annotation.xml", b"1205</Length><Label>b", b"1205</Length><Label>z"),
}


def imported(folder):
    files = [path for path in folder.rglob("*.*") if path.suffix != ".jsonl"]
    info = INFO._replace(rate_hz=16_000)
    return {
        path: [[row.onset_s, row.offset_s, row.label, row.state] for row in annotation.syllables]
        for file in files
        for path, annotation in read(file, EXPORTED, info, folder).annotations.items()
    }


def about(rows):
    return [pytest.approx(row, abs=1e-4) for row in rows]


@pytest.mark.parametrize("format", EDITS)
def test_proposals_come_back_as_proposals_and_an_edited_row_as_a_persons(format, tmp_path):
    folder = shutil.copytree(EXPORTS / format, tmp_path / format)
    expected = {path: about(rows) for path, rows in EXPORTED.items()}
    assert imported(folder) == expected
    name, old, new = EDITS[format]
    (folder / name).write_bytes((folder / name).read_bytes().replace(old, new, 1))
    first, edited, *others = EXPORTED["day1/mixed.wav"]
    assert imported(folder) == {**expected, "day1/mixed.wav": about([first, [*edited[:2], "z", "confirmed"], *others])}
