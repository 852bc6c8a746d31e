import subprocess
import sys
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pytest

from ortolan.analysis.conditions import EVERYTHING, Condition
from ortolan.analysis.figures import catalogue
from ortolan.analysis.figures.canvas import Figure, name_clock
from ortolan.analysis.figures.measures import Series, over_days
from ortolan.analysis.figures.rendering import files, pixels
from ortolan.analysis.figures.sequences import ConditionPair
from ortolan.analysis.file_names import safe_name
from ortolan.analysis.renditions import TypeInContext
from ortolan.analysis.spreadsheet import csv_bytes
from tests.support.singing import dataset, sung

MANY = "".join(map(chr, range(0x4E00, 0x4E00 + 300)))


def drawn(draw, theme="light", ratio=1):
    return pixels(draw, (900, 500), ratio, theme, np.zeros((256, 3)))


def saying(text):
    return Figure("x", "", 40, lambda canvas: canvas.heading(text))


@pytest.mark.parametrize("text", ["a", "_a_", "a" * 99, "<&\x01$", MANY], ids=lambda text: ascii(text[:4]))
def test_every_figure_of_odd_singing_is_well_formed(text):
    song = dataset(text)
    nothing = Condition("<none>", (("2000-01-01", "2000-01-01"),))
    for figure in catalogue.figures(
        song, dict.fromkeys(song.types, 20), catalogue.Analysis([EVERYTHING, nothing]), {}, {}
    ):
        text = files(figure, catalogue.caption(song), ["svg"])["svg"].decode()
        assert "Checked song only" in "".join(ElementTree.fromstring(text).itertext())
        assert "nan" not in text, figure.name


def test_the_matrix_and_diagram_show_the_counts():
    comparison = ConditionPair(dataset("abacabab"), [EVERYTHING], dict.fromkeys("abc", 0))
    for draw in (comparison.matrix, comparison.diagram):
        assert {"a → b: 3 of 4 (75.0 %)", "a → c: 1 of 4 (25.0 %)"} < {tip for _, tip in drawn(draw).tips}


@pytest.mark.parametrize(("theme", "ratio"), [("light", 1), ("dark", 2)])
def test_a_crowded_plot_keeps_its_outlier_where_it_is_painted(theme, ratio):
    song = dataset(*(sung("a" * 4000, time=f"2024-05-0{day}T08:00") for day in (1, 2, 3)))
    song.rows["duration_ms"] = np.random.default_rng(0).normal(60, 2, len(song.rows))
    song.rows["duration_ms"][5000] = 75
    shown = drawn(partial(over_days, [Series(song, TypeInContext("a"), "duration_ms", {"a": 0})]), theme, ratio)
    ((points, rows),) = shown.syllables
    assert len(points) < 7000
    assert rows[points[:, 1].argmin()][["recording", "onset_s"]].tolist() == (2, pytest.approx(101))
    x, y = (ratio * points[points[:, 1].argmin()]).astype(int)
    red, _, blue, _ = shown.pixels[y, x].tolist()
    assert blue > red + 50
    assert (shown.pixels[0, 0, 0] > 128) == (theme == "light")


def test_dots_lie_on_one_clock():
    times = "2024-05-01T08:00", "2024-05-01T20:00", "2024-05-02T08:00", "2024-05-02T09:00", "2024-05-05T08:00"
    song = dataset(*(sung("a", time=time) for time in times))
    ((points, _),) = drawn(partial(over_days, [Series(song, TypeInContext("a"), "duration_ms", {})])).syllables
    along = points[:, 0] - points[0, 0]
    assert along / along[1] * 12 == pytest.approx([0, 12, 24, 25, 96], abs=0.01)


def test_users_text_is_no_formula_and_any_script_can_be_saved():
    made = files(saying(text := r"$\frac{$ 朝 é שיר"), "", ["svg", "pdf", "png"])
    assert text in ElementTree.fromstring(made["svg"]).itertext()
    assert b"/FontFile2" in made["pdf"]
    assert len({made["png"], *(files(saying(text), "", ["png"])["png"] for text in ("", "e", "é"))}) == 4


def test_the_same_figure_makes_the_same_files():
    figure = ConditionPair(dataset("aab"), [EVERYTHING], dict.fromkeys("ab", 0)).figures()[2]
    assert files(figure, "", ["svg", "pdf"]) == files(figure, "", ["svg", "pdf"])


def test_only_workers_load_matplotlib():
    modules = "ortolan.gui.results.page, ortolan.gui.models.page, ortolan.api.reporting"
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; sys.exit('matplotlib' in sys.modules)"], check=True)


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
    assert text.splitlines()[1:] == ["'=1+1,-1.5", "' @a,", "-,0", "a;'+b,1", '"a,""b""",2', "a-b,36000.123456"]


@pytest.mark.filterwarnings("error")
def test_a_narrow_clock_has_ticks_for_any_span():
    from matplotlib.figure import Figure as Drawing

    axes = Drawing((2, 2), 100).subplots()
    for days in np.geomspace(1e-4, 2000, 150):
        name_clock(axes, 20_000.3, 20_000.3 + days, whole_days=False)
        assert 1 <= len(axes.xaxis.get_major_locator()()) <= 8
