"""What Ortolan has no use for in a lab's file still comes back in an export to the same format."""

import json
import random
import struct
import zlib
from dataclasses import replace

import numpy as np
import pytest
import scipy.io

from ortolan.core.errors import BadFile, OrtolanError
from ortolan.io.export.writing import ExportItem
from ortolan.io.formats import matfile
from tests.io import fuzz
from tests.support.annotations import INFO, confirmed, export, item, read, read_text, rows
from tests.support.exports import losses

SEGMENTS = {"onsets": [100.0, 300.0, 500.0], "offsets": [200.0, 400.0, 600.0], "labels": "a-0"}
GRID = '"ooTextFile" "TextGrid" 0 10 <exists> 2 "TextTier" "events" 0 10 1 5 "door" "IntervalTier" "syl" 0 10 1 1 2 "a"'


def stored(reading):
    """As a project keeps it: in JSON."""
    found = reading.annotations["x.wav"]
    syllables = tuple(row._replace(extra=json.loads(json.dumps(row.extra))) for row in found.syllables)
    return ExportItem("x.wav", INFO, replace(found, syllables=syllables, extras=json.loads(json.dumps(found.extras))))


@pytest.mark.parametrize(
    ("format", "name", "text", "wanted"),
    [
        ("csv", "x.csv", 'onset_s,offset_s,label,who,state\n1,2,a,"B, C",Ohio\n', 'confirmed,"B, C",Ohio'),
        ("das", "x.csv", ",name,start_seconds,stop_seconds,channel\n0,a,1,2,3\n1,b,,0\n", "a,1.0,2.0,3\nb,,0"),
        ("raven", "x.txt", "Channel\tBegin Time (s)\tEnd Time (s)\tSpecies\tSNR\n2\t1\t2\ta\t07\n", "Species\tSNR\n"),
        ("textgrid", "x.TextGrid", GRID, 'mark = "door"\n    item [2]'),
        ("htk", "x.lab", "0 100000 a -3.5 word\n///\n0 100000 b\n", "a -3.5 word\n///\n0 100000 b"),
    ],
)
def test_extra_columns_and_tiers_survive(format, name, text, wanted, tmp_path):
    song = stored(read_text(tmp_path, name, text))
    (file,) = export(format, [song], tmp_path / "out")
    assert wanted in file.read_text()
    assert [row[:4] for row in read(file, root=tmp_path).annotations["x.wav"].syllables] == [
        row[:4] for row in song.annotation.syllables
    ]
    assert losses(format, [song]) == []
    assert ("files of its own" if format == "textgrid" else "are dropped") in losses("audacity", [song])[0]


def test_the_tier_is_asked_about(tmp_path):
    (question,) = read_text(tmp_path, "x.TextGrid", GRID).questions
    assert (question.options, question.guess) == (("1: events", "2: syl"), "2: syl")
    assert rows(read(tmp_path / "x.TextGrid", answers={"tier": "events"})) == [(5, 5, "door")]


def test_a_labs_variables_survive_and_follow_their_syllables(tmp_path):
    lab = {"pitch": [1.0, 2.0, 3.0], "durations": [0.0] * 3, "about": {"bird": "red"}, "threshold": 1200}
    scipy.io.savemat(tmp_path / "x.wav.not.mat", SEGMENTS | lab, do_compression=True)
    song = stored(read(tmp_path / "x.wav.not.mat"))
    assert [(row.label, row.placeholder) for row in song.annotation.syllables] == [("a", ""), ("", "-"), ("0", "")]
    assert losses("notmat", [song]) == []
    edited = (*song.annotation.syllables[1:], confirmed(0.7, 0.75, "b"), confirmed(0.8, 0.9, "b"))
    song = replace(song, annotation=replace(song.annotation, syllables=edited))
    assert "pitch" in losses("notmat", [song])[0]
    saved = scipy.io.loadmat(export("notmat", [song], tmp_path / "out")[0])
    np.testing.assert_array_equal(saved["pitch"], [[2, 3, np.nan, np.nan]])
    assert saved["durations"].tolist() == [[100], [100], [50], [100]]
    assert (saved["labels"][0], saved["about"]["bird"][0, 0][0], saved["threshold"][0, 0]) == ("-0bb", "red", 1200)


def test_long_names_get_their_keys_and_never_another_types_letter(tmp_path):
    song = [confirmed(1, 2, "alpha"), confirmed(3, 4, "trill")]
    (file,) = export(
        "notmat", [item(song)], tmp_path, labels=["a", "alpha", "trill"], keys={"alpha": "a", "trill": "7"}
    )
    assert scipy.io.loadmat(file)["labels"][0] == "l7"
    with pytest.raises(OrtolanError, match="one character"):
        losses("notmat", [], labels=[f"type {number}" for number in range(200)])


def test_matlab_limits(tmp_path, monkeypatch):
    path, nested = tmp_path / "x.wav.not.mat", {}
    for _ in range(40):
        nested = {"inner": nested or 1}
    scipy.io.savemat(path, SEGMENTS | {"labels": nested})
    with pytest.raises(BadFile, match="nested"):
        read(path)
    monkeypatch.setattr(matfile, "MAX_UNPACKED_BYTES", 1 << 20)
    packed = zlib.compress(bytes(2 << 20))
    path.write_bytes(matfile.HEADER + struct.pack("<II", 15, len(packed)) + packed)
    with pytest.raises(BadFile, match="unpacks"):
        read(path)


@pytest.mark.parametrize("parser", fuzz.PARSERS)
def test_damaged_files_give_only_clear_errors(parser, tmp_path):
    count, refused, failures = fuzz.fuzz(parser, tmp_path, random.Random(0), lambda count: count < 150)
    assert not failures
    assert 0 < refused < count
