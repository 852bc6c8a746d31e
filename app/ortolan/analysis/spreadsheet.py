"""A table as a CSV file that a spreadsheet can open without running any of it."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis.tables import Table
from ortolan.io.formats.columns import escaped, lines
from ortolan.io.tables import as_text, quoted

_ROWS_AT_ONCE = 20_000
_POWERS = 10.0 ** np.arange(12)


def _words(texts: Iterable[str]) -> NDArray[np.int32]:
    """Up to four characters as one number, padded with zero bytes."""
    return np.array([text.encode() for text in texts], "S4").view("<i4")


_DIGITS = [f"{number:03}" for number in range(1000)]
_INNER, _POINTED = _words(_DIGITS), _words(f".{each}" for each in _DIGITS)
_FIRST, _LAST = _words(each.lstrip("0") for each in _DIGITS), _words(each.rstrip("0") for each in _DIGITS)
_POINTED_LAST = _words(f".{each}".rstrip("0").rstrip(".") for each in _DIGITS)
_MINUS, _ZERO, _COMMA, _NEWLINE = _words(["-", "0", "\0\0\0,", "\0\0\0\n"])


def _cell(text: str) -> str:
    return quoted(as_text(text))


def csv_bytes(table: Table) -> bytes:
    """With a byte-order mark, without which Excel garbles accents. An unknown value is an empty cell."""
    parts = [(",".join(map(_cell, table)) + "\n").encode("utf-8-sig")]
    for start in range(0, len(next(iter(table.values()))), _ROWS_AT_ONCE):
        columns: list[Sequence[str]] = []
        for are_plain, run in groupby((values[start : start + _ROWS_AT_ONCE] for values in table.values()), _are_plain):
            alike = list(run)
            columns += [_numbers(alike)] if are_plain else map(_cells, alike)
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
            return ["" if math.isnan(value) else f"{round(value, 6):.12g}" for value in values.tolist()]
    return list(map(str, values.tolist()))


def _are_plain(values: NDArray[Any]) -> bool:
    return values.dtype.kind in "fiu" and not (np.abs(values) >= 1e9).any()


def _numbers(columns: Sequence[NDArray[Any]]) -> list[str]:
    """Each row's cells as one text: six decimals at most, and six digits of what has no more.

    Looking up three digits at a time is several times quicker than formatting millions of numbers one by one.
    """
    pieces = []
    for values in columns:
        known = ~np.isnan(values)
        millionths = np.abs(np.where(known, values, 0).astype(float)) * 1e6
        step = _POWERS[np.searchsorted(1e6 * _POWERS, millionths, "right")] if values.dtype == np.float32 else 1
        millionths = np.rint(millionths / step) * step
        whole, fraction = np.divmod(millionths.astype(np.int64), 1_000_000)
        pieces.append(_MINUS * ((values < 0) & (millionths > 0)))
        for unit in (unit for unit in (10**9, 10**6, 1000, 1) if unit == 1 or whole.max() >= unit):
            above = whole // unit
            pieces.append(np.where(above < 1000, _FIRST[above % 1000], _INNER[above % 1000]))
        pieces[-1] += _ZERO * (known & (whole == 0))
        high, low = np.divmod(fraction, 1000)
        pieces += [np.where(low > 0, _POINTED[high], _POINTED_LAST[high]), _LAST[low] + _COMMA]
    pieces[-1] += _NEWLINE - _COMMA
    text = np.array(pieces, "<i4").T.tobytes().translate(None, b"\0")
    return text.decode().split("\n")[:-1]
