"""HTK's `.lab`: start, end and name, in units of 100 ns."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ortolan.core.syllables import Annotation, State, Syllable
from ortolan.io.formats import columns
from ortolan.io.formats.base import ExportItem, Format, SourceFile
from ortolan.io.text import NotANumber, number, numbers, split_lines

_UNITS_A_SECOND = 10_000_000
_LONGEST_IN_SECONDS = 50_000
"""As HTK's units this is 5 ms, so a file that ends before it is in seconds."""
_ALTERNATIVE = "///"
_NAME = re.compile(
    r"""\s*(?:"((?:[^"\\]|\\.)*+)"(?!\S)|'((?:[^'\\]|\\.)*+)'(?!\S)|((?:[^\s\\]|\\.?)++))(.*)""", re.DOTALL
)
_ESCAPE = re.compile(rb"\\([0-3][0-7][0-7]|.)", re.DOTALL)
_NEEDS_ESCAPE = re.compile(r"""[\s\\\x00-\x1f]|^["']""")
_ROW = re.compile(r"\s*\d{1,16}\s+\d{5,16}\s+[^\s\d]")


def unescaped(name: str) -> str:
    """HTK writes other than plain ASCII as the octal of each byte."""
    if "\\" not in name:
        return name
    data = _ESCAPE.sub(lambda match: bytes([int(match[1], 8)]) if len(match[1]) == 3 else match[1], name.encode())
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


@lru_cache(maxsize=1024)
def escaped(name: str) -> str:
    def escape(match: re.Match[str]) -> str:
        return "\\" + match[0] if match[0] in "\\\"'" else "".join(f"\\{byte:03o}" for byte in match[0].encode())

    return _NEEDS_ESCAPE.sub(escape, name)


@lru_cache(maxsize=1024)
def name_and_rest(text: str) -> tuple[str, str]:
    match = _NAME.match(text)
    return (unescaped(match[1] or match[2] or match[3] or ""), match[4].strip()) if match else ("", "")


def read_lines(source: SourceFile, lines: Sequence[str], first_line: int, name: str = "") -> Annotation:
    """One recording's labels. Other transcriptions, after `///`, are kept as they are."""
    end = next((index for index, line in enumerate(lines) if line.strip() == _ALTERNATIVE), len(lines))
    others = "\n".join(line for line in lines[end:] if line.strip())
    cells = [(line.split(None, 2), index) for index, line in enumerate(lines[:end], first_line) if line.strip()]
    timed = next((index for index, (row, _) in enumerate(cells) if number(row[0]) is not None), None)
    if cells and timed is None:
        raise source.bad(f"has labels but no times{f' for {name}' if name else ''}, so they cannot be placed")
    if timed:
        source.notes.append("Lines without times above the first label were passed over.")
    cells = cells[timed or 0 :]
    rows = [row if len(row) == 3 and row[1][0] in "0123456789-." else _completed(row) for row, _ in cells]
    try:
        starts = numbers([row[0] for row in rows])
        stops = numbers([row[1] or row[0] for row in rows])
    except NotANumber as error:
        raise source.bad(f"line {cells[error.index][1]}: {error}") from None
    in_seconds = 0 < max(stops, default=0) < _LONGEST_IN_SECONDS and not source.in_manifest
    if in_seconds:
        source.notes.append("The times are in seconds rather than HTK's units of 100 ns.")
    unit = 1 if in_seconds else _UNITS_A_SECOND
    syllables = []
    for index, (row, start, stop) in enumerate(zip(rows, starts, stops, strict=True)):
        if not row[1]:  # Without an end, a label lasts until the next or the end of the recording.
            info = source.info(name)
            stop = starts[index + 1] if index + 1 < len(rows) else max(start, info.duration_s * unit if info else start)
        label, rest = name_and_rest(row[2])
        state = State.CONFIRMED if label else State.UNLABELLED
        syllables.append(Syllable(start / unit, stop / unit, label, state, extra={"htk": rest} if rest else None))
    return Annotation(tuple(syllables), None, {"htk": {"alternatives": others}} if others else {})


def _completed(row: list[str]) -> list[str]:
    """Start, end and the rest, from a line that lacks an end or a name."""
    if len(row) == 2 and number(row[1]) is not None and (number(row[1]) or 0) >= (number(row[0]) or 0):
        return [*row, ""]
    return [row[0], "", " ".join(row[1:])]


def label_lines(item: ExportItem) -> str:
    lines = [
        f"{round(row.onset_s * _UNITS_A_SECOND)} {round(row.offset_s * _UNITS_A_SECOND)} {escaped(row.label)}"
        + (f" {row.extra['htk']}\n" if row.extra and "htk" in row.extra else "\n")
        for row in item.annotation.syllables
    ]
    others = item.annotation.extras.get("htk", {}).get("alternatives")
    return "".join(lines) + (f"{others}\n" if others else "")


def _recognises(source: SourceFile) -> bool:
    return (source.suffix == ".lab" and not columns.header_of(source)) or (
        _ROW.match(source.text) is not None
        and "\t" not in source.text[:40]
        and (source.picked or source.pair() is not None)
    )


def _read(source: SourceFile) -> dict[str, Annotation]:
    if source.data and not source.text:
        raise source.bad("is not a text file")
    return {"": read_lines(source, split_lines(source.text), 1)}


FORMAT = Format(
    "htk",
    "HTK labels",
    ".lab",
    _recognises,
    _read,
    lambda item, target: label_lines(item).encode(),
    by_stem=True,
    blank="-",
    extras_are="scores, levels and transcriptions",
    has_extras=lambda annotation: "htk" in annotation.extras or any(row.extra for row in annotation.syllables),
)
