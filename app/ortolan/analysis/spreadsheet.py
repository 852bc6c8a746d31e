"""A table as a CSV file that a spreadsheet can open without running any of it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis.tables import Table
from ortolan.io.formats.columns import escaped, lines
from ortolan.io.tables import as_text, quoted

_ROWS_AT_ONCE = 20_000


def _cell(text: str) -> str:
    return quoted(as_text(text))


def csv_bytes(table: Table) -> bytes:
    """With a byte-order mark, without which Excel garbles accents. An unknown value is an empty cell."""
    parts = [(",".join(map(_cell, table)) + "\n").encode("utf-8-sig")]
    for start in range(0, len(next(iter(table.values()))), _ROWS_AT_ONCE):
        columns = [_cells(values[start : start + _ROWS_AT_ONCE]) for values in table.values()]
        parts.append(lines(columns, ",").encode(errors="replace"))
    return b"".join(parts)


def _cells(values: NDArray[Any]) -> Sequence[str]:
    match values.dtype.kind:
        case "O":
            return escaped(values.tolist(), _cell)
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
