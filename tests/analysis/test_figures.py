import struct
from xml.etree import ElementTree

import numpy as np
import pytest
from ortolan.analysis.figures.drawing import Area, Drawing, Text

from ortolan.analysis.conditions import EVERYTHING, Condition
from ortolan.analysis.figures import catalogue
from ortolan.analysis.figures.measures import Series
from ortolan.analysis.figures.rendering import png, svg
from ortolan.analysis.figures.sequences import ConditionPair
from ortolan.analysis.file_names import safe_name
from ortolan.analysis.spreadsheet import csv_bytes
from tests.support.singing import dataset, sung

MANY = "".join(map(chr, range(0x4E00, 0x4E00 + 300)))


def drawn(draw):
    draw(drawing := Drawing(900, 500), Area(0, 0, 900, 500))
    return drawing


@pytest.mark.parametrize("text", ["a", "aa", "ab", "_a_", "a" * 99, "<&>\x01\"'", MANY], ids=ascii)
def test_every_figure_of_odd_singing_is_well_formed(text):
    song = dataset(text)
    nothing = Condition("<none>", (("2000-01-01", "2000-01-01"),))
    for figure in catalogue.figures(song, dict.fromkeys(song.types, 20), [EVERYTHING, nothing], {}):
        text = svg(catalogue.on_paper(figure, catalogue.caption(song)))
        assert "Checked song only" in "".join(ElementTree.fromstring(text).itertext())
        assert "nan" not in text, figure.name


def test_the_matrix_and_diagram_show_the_counts():
    comparison = ConditionPair(dataset("abacabab"), [EVERYTHING], dict.fromkeys("abc", 0))
    for draw in (comparison.matrix, comparison.diagram):
        assert {"a → b: 3 of 4 (75.0 %)", "a → c: 1 of 4 (25.0 %)"} < {tip for _, tip in drawn(draw).tips}


def test_a_crowded_plot_keeps_its_outlier():
    song = dataset(*(sung("a" * 4000, time=f"2024-05-0{day}T08:00") for day in (1, 2, 3)))
    song.rows["duration_ms"] = np.random.default_rng(0).normal(60, 2, len(song.rows))
    song.rows["duration_ms"][5000] = 75
    ((points, rows),) = drawn(Series(song, "a", "duration_ms", {"a": 0}).draw).syllables
    assert len(points) < 7000
    assert rows[points[:, 1].argmin()][["recording", "onset_s"]].tolist() == (2, pytest.approx(101))


def test_a_png_has_its_text():
    blank, plain, accented = (png(Drawing(100, 40, [Text(5, 20, text)])) for text in ("", "e", "é"))
    assert struct.unpack(">II", plain[16:24]) == (200, 80)
    assert len({blank, plain, accented}) == 3


def test_file_names_are_safe_and_distinct():
    labels = ["a", "A", "a-upper", "con", "NUL", "com1", "..", "../x", "a/b", "a\\b", "a_b", "c:", "a.", "a ", " "]
    labels += ["é", "É", "e\u0301", "x" * 200, "x" * 201, "aux.wav", "*"]
    names = [safe_name(label) for label in labels]
    assert len({name.casefold() for name in names}) == len(labels)
    assert all(name.replace("-", "").replace("_", "").isalnum() and len(name) < 40 for name in names)
    assert not {name.lower() for name in names} & {"con", "nul", "com1"}


def test_a_spreadsheet_runs_nothing():
    labels = np.array(["=1+1", " @a", "-", "a;+b", 'a,"b"', "a-b"], object)
    text = csv_bytes({"label": labels, "x": np.array([-1.5, np.nan, 0, 1, 2, 36000.123456])}).decode("utf-8-sig")
    assert text.splitlines()[1:] == ["'=1+1,-1.5", "' @a,", "'-,0", "a;'+b,1", '"a,""b""",2', "a-b,36000.123456"]
