"""Text as people save it, and numbers as they type them."""

import math
import re
from collections.abc import Sequence

_CLOCK = re.compile(r"(?:(\d{1,6}):)?(\d{1,6}):(\d\d?(?:\.\d*)?)")
_GROUPED = {
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_SPACED = re.compile(r"(?<=\d)[ '’\u00a0\u202f](?=\d{3}(?!\d))")


class NotANumber(ValueError):
    def __init__(self, index: int, cause: str) -> None:
        super().__init__(cause)
        self.index = index


def decode(data: bytes) -> str | None:
    """The text of UTF-8, UTF-16 or Windows bytes; None if they are none of these."""
    from charset_normalizer import from_bytes

    # The first of the three that decodes is right. Left to judge the wording, the library takes a UTF-8 `€` for cp1252.
    best = from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        threshold=math.inf,
        steps=1,
        chunk_size=1,
        preemptive_behaviour=False,
    ).best()
    return None if best is None else str(best)


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves alone the rarer separators, which a label may hold."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def decimal(value: float) -> str:
    """Nine places at most, always with a point and never with an exponent."""
    text = f"{value:.9f}".rstrip("0")
    return text + "0" if text[-1] == "." else text


def number(cell: str) -> float | None:
    """One finite number with a point or a comma, or None."""
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def numbers(cells: Sequence[str]) -> list[float]:
    """A column of finite numbers. Decimal commas, grouped thousands and h:mm:ss are understood."""
    try:
        values = list(map(float, cells))
        if math.isfinite(sum(values)):
            return values
    except ValueError:
        pass
    cells = [_SPACED.sub("", cell.strip().lstrip("'").replace("−", "-")) for cell in cells]
    separators = {sign for cell in cells if (sign := _decimal_separator(cell))}
    return [_typed_number(cell, index, separators) for index, cell in enumerate(cells)]


def _decimal_separator(cell: str) -> str:
    """The separator that this cell shows to be its decimal one, if it does."""
    if "," in cell and "." in cell:
        return "," if cell.rfind(",") > cell.rfind(".") else "."
    return next((sign for sign in ",." if sign in cell and not _GROUPED[sign].fullmatch(cell)), "")


def _typed_number(cell: str, index: int, separators: set[str]) -> float:
    plain = cell
    for sign, other in (",.", ".,"):
        if not _GROUPED[sign].fullmatch(cell):
            continue
        if other in cell or cell.count(sign) > 1:
            plain = cell.replace(sign, "")
        elif sign == "," and separators == {"."}:
            raise NotANumber(index, f"'{cell}' could mean {cell.replace(',', '')} or {cell.replace(',', '.')}")
    if clock := _CLOCK.fullmatch(plain.replace(",", ".")):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3])
    if (value := number(plain)) is None:
        raise NotANumber(index, f"'{cell[:40]}' is not a number" if cell else "the number is missing")
    return value
