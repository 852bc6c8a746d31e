"""Files of other programs, as a project finds them beside a recording."""

import pytest

import ortolan
from tests.support.projects import states
from tests.support.songs import write_song


def found(tmp_path, name, data):
    write_song(tmp_path / "bird" / "x.wav", 0)
    (tmp_path / "bird" / name).write_bytes(data)
    with ortolan.open_project(tmp_path / "bird") as workspace:
        return list(workspace.project.stored(workspace.recordings()[0].id)), workspace.notices()


@pytest.mark.parametrize(
    ("heading", "cells", "expected"),
    [
        ("Max Score", (0.11, 0.9), "pp"),
        ("top1_conf", (0.11, 0.9), "pp"),
        ("confidence", (11, 93), "pp"),
        ("confidence", (50, 100), "cc"),
        ("quality_score", (0.5, 0.9), "cc"),
        ("loudness_score", (2.5, 3.5), "cc"),
    ],
)
def test_a_detectors_score_is_told_from_a_persons_grade(tmp_path, heading, cells, expected):
    text = f"start,end,label,{heading}\n0.5,0.7,a,{cells[0]}\n1,1.2,b,{cells[1]}\n"
    assert states(found(tmp_path, "x.csv", text.encode())[0]) == expected


@pytest.mark.parametrize("label", ["地鳴き", "雑音", "不明", "雄"])
def test_kanji_whose_second_byte_is_a_letter(tmp_path, label):
    assert found(tmp_path, "x.csv", f"onset,offset,label\n1,2,{label}\n".encode("cp932"))[0][0].label == label


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("x.csv", b"time,label\n0.5,a\n"),
        ("x.csv", "onset,offset,label\n1,2,é\n".encode("utf-32")),
        ("x.csv.gz", b"\x1f\x8b"),
        ("x.jsonl", b'{"start": 0.5, "end": 0.7, "label": "a"}\n'),
        ("x.yaml", b"- onset: 0.5\n  offset: 0.7\n"),
    ],
)
def test_labels_that_cannot_be_read_are_named(tmp_path, name, data):
    assert [each.path.name for each in found(tmp_path, name, data)[1]] == [name]
