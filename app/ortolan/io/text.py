"""Text as people save it, and numbers as they type them."""

import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import repeat

_CLOCK = re.compile(r"(?:(\d{1,6}):)?(\d{1,6}):(\d\d?(?:\.\d*)?)")
_GROUPED = {
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_SPACED = re.compile(r"(?<=\d)[ '’\u00a0\u202f](?=\d{3}(?!\d))")
_WHOLE = re.compile(r"\s*[-+]?\d+\s*")
ENCODINGS = {
    "utf-8": "utf_8",
    "utf-16": "utf_16",
    "windows-1252": "cp1252",
    "shift-jis": "cp932",
    "gbk": "gbk",
    "big5": "big5",
    "euc-kr": "cp949",
    "windows-1250": "cp1250",
    "windows-1251": "cp1251",
    "mac-roman": "mac_roman",
}
_USUAL = ("utf_8", "utf_16", "cp1252")
_DOUBLE_BYTE = re.compile(
    rb"(?<![A-Za-z\x80-\xff])((?![\xa0-\xbf]{2}[\0-\x7f])[\x80-\xff]{2}|[\x88-\x9f][@-~]([\x80-\xff][@-\xfc]|[\t\r\n,;]))"
    rb"|[\x81\x83\x8d\x8f\x90][@-~]"
)
"""How a Chinese or Japanese word begins, and a Western one does not."""


def decode(data: bytes, encoding: str = "") -> str | None:
    """The text of the bytes; None if they are not text. `encoding` is one of `ENCODINGS`."""
    from charset_normalizer import from_bytes

    # `Mésange` is valid GBK too. And left to judge the wording, the library takes a UTF-8 `€` for cp1252.
    usual = _USUAL if data.isascii() or not _DOUBLE_BYTE.search(data) else (*_USUAL, "cp932", "gbk")
    best = from_bytes(
        data,
        cp_isolation=[ENCODINGS[encoding]] if encoding in ENCODINGS else list(usual),
        threshold=math.inf,
        steps=1,
        chunk_size=1,
        preemptive_behaviour=False,
    ).best()
    return None if best is None else str(best)


def tidy(label: str) -> str:
    """Without the differences that no one can see: spaces around it, and two spellings of one accent."""
    return unicodedata.normalize("NFC", label.strip().strip("\u200b\u2060\ufeff").strip())


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves alone the rarer separators, which a label may hold."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def decimal(value: float) -> str:
    """Nine places at most, always with a point and never with an exponent."""
    text = f"{value:.9f}".rstrip("0")
    return text + "0" if text[-1] == "." else text


def decimals(values: Sequence[float]) -> list[str]:
    """`decimal` for a whole column, in half the time."""
    cells = map(str.rstrip, ("%.9f\n" * len(values) % tuple(values)).split(), repeat("0"))
    return [cell + "0" if cell[-1] == "." else cell for cell in cells]


def number(cell: str) -> float | None:
    """One finite number with a point or a comma, or None."""
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def is_whole(cell: str) -> bool:
    return _WHOLE.fullmatch(cell) is not None


def unclear_sign(cells: Sequence[str]) -> str:
    """The point or comma, if each cell that has one could be grouping thousands with it, as in `1,250`."""
    found = ""
    for cell in cells:
        for sign in ",.":
            if sign in cell:
                if found not in ("", sign) or cell.count(sign) > 1 or not _GROUPED[sign].fullmatch(_plain(cell)):
                    return ""
                found = sign
    return found


def grouping_sign(cells: Sequence[str]) -> str:
    """The sign that is left to group digits, once a cell shows beyond doubt which is the decimal one."""
    shown = next(filter(None, map(_decimal_sign, map(_plain, cells))), "")
    return shown and ",.".replace(shown, "")


def numbers(cells: Sequence[str], grouping: str = "") -> tuple[list[float], dict[int, str]]:
    """A column of numbers, and the fault of each cell that is none and gives NaN.

    Decimal commas, grouped thousands and h:mm:ss are understood. `grouping` is the sign that is known to group.
    """
    try:
        if grouping != "." and math.isfinite(sum(values := list(map(float, cells)))):
            return values, {}
    except ValueError:
        pass
    cells = list(map(_plain, cells))
    points = set(map(_decimal_sign, cells)) - {""}
    groups = {grouping} - {""} or {sign for cell in cells for sign in ",." if _surely_grouped(cell, sign)}
    values, faults = [], {}
    for index, cell in enumerate(cells):
        try:
            values.append(_typed_number(cell, points, groups))
        except ValueError as error:
            values.append(math.nan)
            faults[index] = str(error)
    return values, faults


def _plain(cell: str) -> str:
    return _SPACED.sub("", unicodedata.normalize("NFKC", cell).strip().lstrip("'").replace("−", "-"))


def _decimal_sign(cell: str) -> str:
    if "," in cell and "." in cell:
        return "," if cell.rfind(",") > cell.rfind(".") else "."
    return next((sign for sign in ",." if sign in cell and not _GROUPED[sign].fullmatch(cell)), "")


def _surely_grouped(cell: str, sign: str) -> bool:
    return cell.count(",") + cell.count(".") > 1 and _GROUPED[sign].fullmatch(cell) is not None


def _typed_number(cell: str, points: set[str], groups: set[str]) -> float:
    """A sign has one meaning throughout a column."""
    plain = cell
    for sign in ",.":
        if not _GROUPED[sign].fullmatch(cell):
            continue
        if sign in groups and sign not in points:
            plain = cell.replace(sign, "")
        elif _surely_grouped(cell, sign):
            raise ValueError(f"'{cell}' groups its digits with the sign that other rows use for decimals")
        elif points and sign not in points:
            raise ValueError(f"'{cell}' could mean {cell.replace(sign, '')} or {cell.replace(',', '.')}")
    if clock := _CLOCK.fullmatch(plain.replace(",", ".")):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3])
    if (value := number(plain)) is None:
        raise ValueError(f"'{cell[:40]}' is not a number" if cell else "the number is missing")
    return value
