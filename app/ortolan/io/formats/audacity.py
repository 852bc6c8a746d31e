"""Audacity's label tracks: start, end and text without a header, and a line of frequencies below some."""

import re

from ortolan.core.syllables import Annotation, Syllable
from ortolan.io.formats import columns
from ortolan.io.formats.base import ExportItem, Format, SourceFile, TargetFile, labelled
from ortolan.io.tables import MAX_TITLE_LINES, Table, TableHeader, on_one_line, read_table
from ortolan.io.text import decimal, number, split_lines

_NAMES = ("start", "end", "label")
_FREQUENCIES = "\\"
_UNDEFINED_HZ = -1.0
_TIME = r'"?-?\d[\d.,]{0,30}(?:[eE][-+]?\d+)?"?'
_FIRST_ROW = re.compile(rf" {{0,20}}{_TIME} {{0,20}}(?:(\t)|([;,]) ?{_TIME} ?\2|( ) {{0,20}}{_TIME} )")
_EXPORTED_ROW = re.compile(r"-?\d+[.,]\d+\t-?\d+[.,]\d+\t[^\t]*")


def _header(source: SourceFile) -> TableHeader | None:
    """What a header would say. Any lines above the first row are a title."""
    lines = split_lines(source.text[:100_000])[: MAX_TITLE_LINES + 1]
    for index, line in enumerate(lines):
        if match := _FIRST_ROW.match(line):
            separator = match[1] or match[2] or match[3]
            padded = separator == " " or re.match(rf"[^{separator}]*( {separator}|{separator} )", line) is not None
            damaged = (above for above in range(index) if _has_an_end(lines[above], separator))
            return TableHeader(next(damaged, index), separator, _NAMES, _NAMES, padded, line.lstrip().startswith('"'))
    return None


def _has_an_end(line: str, separator: str) -> bool:
    """A row whose start is spoilt must be reported, not passed over as a title."""
    cells = line.split(separator)
    return separator != " " and len(cells) == 3 and re.fullmatch(r"\d+[.,]\d+", cells[1]) is not None


def _recognises(source: SourceFile) -> bool:
    """Any column of numbers would pass for point labels, so a file must also pair, or look just like an export."""
    if source.suffix != ".txt" or columns.header_of(source) or (header := _header(source)) is None:
        return False
    line = split_lines(source.text[:100_000])[header.line]
    if source.picked:
        return True
    if source.pair() is None:
        return _EXPORTED_ROW.fullmatch(line) is not None and header.line == 0
    return len(line.rstrip(header.separator).split(header.separator)) <= 3 or header.padded


def _read(source: SourceFile) -> dict[str, Annotation]:
    header = _header(source)
    if header is None:
        if source.data.strip():
            raise source.bad("has no line with a start, an end and a label")
        return {"": Annotation()}
    table = read_table(source.path, source.text, header, quoting=header.quoted or header.separator != "\t")
    starts, lows, highs = table.columns
    bands = {}
    if _FREQUENCIES in starts:
        kept = [row for row, start in enumerate(starts) if start != _FREQUENCIES]
        for index, row in enumerate(kept):
            if row + 1 < len(starts) and starts[row + 1] == _FREQUENCIES:
                bands[index] = _bound(lows[row + 1]), _bound(highs[row + 1])
        table = table.only(kept)
    rows = _rows(table)
    for index, band in bands.items():
        if band != (None, None):
            rows[index] = rows[index]._replace(band_hz=band)
    return {"": Annotation(tuple(rows))}


def _rows(table: Table) -> list[Syllable]:
    starts, ends, labels = table.columns
    if "" in labels:  # A point may have its text in place of an end.
        points = [
            not label and number(end) is None and not end[:1].isdigit() for end, label in zip(ends, labels, strict=True)
        ]
        labels = [end if point else label for end, label, point in zip(ends, labels, points, strict=True)]
        table.columns[1] = [start if point else end for start, end, point in zip(starts, ends, points, strict=True)]
    rows = labelled(table.numbers(0), table.numbers(1), labels)
    for index, row in enumerate(rows):
        if row.offset_s < row.onset_s:
            raise table.bad_row(index, f"the label ends ({row.offset_s:g}) before it begins ({row.onset_s:g})")
    return rows


def _bound(cell: str) -> float | None:
    value = number(cell)
    return None if value is None or value < 0 else value


def _write(item: ExportItem, target: TargetFile) -> bytes:
    lines = []
    for row in item.annotation.syllables:
        lines.append(f"{decimal(row.onset_s)}\t{decimal(row.offset_s)}\t{row.label}\n")
        if row.band_hz:
            low, high = (decimal(_UNDEFINED_HZ if bound is None else bound) for bound in row.band_hz)
            lines.append(f"{_FREQUENCIES}\t{low}\t{high}\n")
    return "".join(lines).encode()


FORMAT = Format(
    "audacity",
    "Audacity labels",
    ".txt",
    _recognises,
    _read,
    _write,
    by_stem=True,
    spell=on_one_line,
    holds_bands=True,
    units_in_doubt=True,
    playback_time=True,
    drawn_by_hand=True,
)
