import numpy as np
import pytest

from ortolan.analysis.spreadsheet import csv_bytes


def cells(table):
    return [line.split(",") for line in csv_bytes(table).decode("utf-8-sig").splitlines()[1:]]


def test_numbers_are_written_plainly():
    values = [0, -0.0, -1e-9, np.nan, 0.5, -0.000012, 1000, 1002003.04, 999.9999999]
    expected = ["0", "0", "0", "", "0.5", "-0.000012", "1000", "1002003.04", "1000"]
    table = {"x": np.array(values), "n": np.arange(-4, 5), "name": np.array(["a"] * 9, object), "y": np.array(values)}
    assert cells(table) == [[text, str(n), "a", text] for n, text in enumerate(expected, -4)]
    assert cells({"x": np.array([np.inf, np.nan, 2.5e12]), "n": np.arange(3)}) == [
        ["inf", "0"],
        ["", "1"],
        ["2.5e+12", "2"],
    ]


@pytest.mark.parametrize(("kind", "within"), [(np.float32, 5.1e-6), (np.float64, 1e-12)])
def test_numbers_keep_their_digits(kind, within):
    rng = np.random.default_rng(0)
    values = (rng.normal(size=3000) * 10.0 ** rng.integers(-6, 8, 3000)).astype(kind)
    assert [float(cell) for (cell,) in cells({"x": values})] == pytest.approx(values, rel=within, abs=1.01e-6)
