"""A table as a CSV file that a spreadsheet can open without running any of it."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis.tables import Table
from ortolan.io.formats.columns import escaped, lines
from ortolan.io.tables import quoted

_ROWS_AT_ONCE = 20_000
# Where the list separator is a semicolon, a spreadsheet starts a new cell after one, quoted or not.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[-=+@\uff1d\uff0b\uff0d\uff20])")


def as_text(cell: str) -> str:
    """With an apostrophe before whatever would be taken for a formula."""
    return quoted(_FORMULA.sub("'", cell))


def csv_bytes(table: Table) -> bytes:
    """With a byte-order mark, without which Excel garbles accents. An unknown value is an empty cell."""
    parts = [(",".join(map(as_text, table)) + "\n").encode("utf-8-sig")]
    for start in range(0, len(next(iter(table.values()))), _ROWS_AT_ONCE):
        columns = [_cells(values[start : start + _ROWS_AT_ONCE]) for values in table.values()]
        parts.append(lines(columns, ",").encode(errors="replace"))
    return b"".join(parts)


def _cells(values: NDArray[Any]) -> Sequence[str]:
    match values.dtype.kind:
        case "O":
            return escaped(values.tolist(), as_text)
        case "M":
            return np.datetime_as_string(values).tolist()
        case "b":
            return np.where(values, "TRUE", "FALSE").tolist()
        case "f":
            # One format for them all is twice as quick as one each.
            form, known = "%.6g\n" if values.itemsize == 4 else "%.12g\n", ~np.isnan(values)
            cells = np.full(len(values), "", object)
            cells[known] = (form * known.sum() % tuple(values[known].astype(float).round(6).tolist())).splitlines()
            return cells.tolist()
    return list(map(str, values.tolist()))
