"""Audacity's label tracks: start, end and text without a header, and a line of frequencies below some."""

import re
from dataclasses import replace
from itertools import repeat

from ortolan.core.syllables import Annotation
from ortolan.io.formats.base import ExportItem, Format, SourceFile, TargetFile
from ortolan.io.formats.column_names import are_scores, header_of, without_header
from ortolan.io.formats.columns import Columns
from ortolan.io.tables import MAX_TITLE_LINES, Table, TableHeader, named, on_one_line, read_table
from ortolan.io.text import decimal, decimals, grouping_sign, number, numbers, split_lines

_NAMES = ("start", "end", "label")
_FREQUENCIES = "\\"
_UNDEFINED_HZ = -1.0
_TIME = r'"?-?\d[\d.,]{0,30}(?:[eE][-+]?\d+)?"?'
_FIRST_ROW = re.compile(rf" {{0,20}}{_TIME} {{0,20}}(?:(\t)|([;,]) ?{_TIME} ?\2|( ) {{0,20}}{_TIME} )")
_WORDS = re.compile(r'^( {0,20}[^\s"]+ +[^\s"]+ +)([^\s"]+ [^"\r\n]*)', re.MULTILINE)
_SCORED_LABEL = re.compile(r", (?:0\.\d+|1\.0+)$")
_EXPORTED_ROW = re.compile(r"-?\d+[.,]\d+\t-?\d+[.,]\d+\t[^\t]*")


def _header(source: SourceFile) -> TableHeader | None:
    """What a header would say. Any lines above the first row are a title."""
    lines = split_lines(source.text[:100_000])[: MAX_TITLE_LINES + 1]
    for index, line in enumerate(lines):
        if match := _FIRST_ROW.match(line):
            separator = match[1] or match[2] or match[3]
            padded = separator == " " or re.match(rf"[^{separator}]*( {separator}|{separator} )", line) is not None
            damaged = (above for above in range(index) if _has_an_end(lines[above], separator))
            wide = separator == "\t" and max(map(str.count, lines, repeat("\t"))) >= len(_NAMES)
            names = _NAMES + (_further_names(lines[index:]) if wide else ())
            header = named(names, next(damaged, index), separator)
            return header._replace(padded=padded, quoted=line.lstrip().startswith('"'))
    return None


def _further_names(lines: list[str]) -> tuple[str, ...]:
    """BirdNET adds its confidence as a fourth column, and people add remarks."""
    rows = [line.rstrip().split("\t") for line in lines if not line.startswith(_FREQUENCIES)]
    names = [f"column {index + 1}" for index in range(len(_NAMES), max(map(len, rows)))]
    if names and are_scores([row[3] for row in rows if len(row) > 3]):
        names[0] = "confidence"
    return tuple(names)


def _has_an_end(line: str, separator: str) -> bool:
    """A row whose start is spoilt must be reported, not passed over as a title."""
    cells = line.split(separator)
    return separator != " " and len(cells) == 3 and re.fullmatch(r"\d+[.,]\d+", cells[1]) is not None


def _recognises(source: SourceFile) -> bool:
    """Any column of numbers would pass for point labels, so a file must also pair, or look just like an export."""
    if source.suffix != ".txt" or header_of(source) or (header := _header(source)) is None:
        return False
    line = split_lines(source.text[:100_000])[header.line]
    cells = line.rstrip(header.separator).split(header.separator)
    if header.separator == " ":
        cells = line.split()
    if len(cells) > len(_NAMES) and (number(cells[2]) is not None or header.separator not in "\t "):
        return False
    if source.picked or source.pair() is not None:
        # Two bare columns may be a measurement through time.
        bare = len(cells) == 2 and number(cells[1]) is not None and not _EXPORTED_ROW.match(line)
        return not bare or without_header(source) is not None
    return _EXPORTED_ROW.match(line) is not None and header.line == 0


def _read(source: SourceFile) -> dict[str, Annotation]:
    header = _header(source)
    if header is None:
        if source.data.strip():
            raise source.bad("has no line with a start, an end and a label")
        return {"": Annotation()}
    text = _with_whole_labels(source.text) if header.separator == " " else source.text
    table = read_table(source.path, text, header, quoting=header.quoted or header.separator != "\t")
    starts, lows, highs = table.columns[:3]
    bands = {}
    if _FREQUENCIES in starts:
        kept = [row for row, start in enumerate(starts) if start != _FREQUENCIES]
        grouping = grouping_sign(lows[:20])
        for row in kept:
            if row + 1 < len(starts) and starts[row + 1] == _FREQUENCIES:
                band = _bound(lows[row + 1], grouping), _bound(highs[row + 1], grouping)
                bands[table.lines[row]] = None if band == (None, None) else band
        table = table.only(kept)
    found = Columns(source, _with_scores_apart(_with_points(table)))
    if len(table.columns) > len(_NAMES):
        found.find_names()
    times = found.times()
    rows = found.syllables(
        *times, found.take(["label"]), bands=(bands and list(map(bands.get, found.table.lines))) or None
    )
    return found.annotations(rows)


def _with_whole_labels(text: str) -> str:
    """Where spaces part the times, all the rest of a line is the label."""
    return _WORDS.sub(lambda match: f'{match[1]}"{match[2].strip()}"', text)


def _with_scores_apart(table: Table) -> Table:
    """Earlier versions of BirdNET end each label with its confidence."""
    labels = table.columns[2]
    if len(table.columns) > len(_NAMES) or not labels or not all(map(_SCORED_LABEL.search, labels)):
        return table
    names, _, scores = zip(*(label.rpartition(", ") for label in labels), strict=True)
    return replace(table, header=named((*_NAMES, "confidence")), columns=[*table.columns[:2], names, scores])


def _with_points(table: Table) -> Table:
    """A point may have its text in place of an end."""
    starts, ends, labels = table.columns[:3]
    if "" in labels:
        points = [
            not label and number(end) is None and not end[:1].isdigit() for end, label in zip(ends, labels, strict=True)
        ]
        table.columns[1] = [start if point else end for start, end, point in zip(starts, ends, points, strict=True)]
        table.columns[2] = [end if point else label for end, label, point in zip(ends, labels, points, strict=True)]
    return table


def _bound(cell: str, grouping: str) -> float | None:
    (value,), _ = numbers([cell], grouping)
    return value if value >= 0 else None


def _write(item: ExportItem, target: TargetFile) -> bytes:
    rows = item.annotation.syllables
    starts, ends = decimals([row.onset_s for row in rows]), decimals([row.offset_s for row in rows])
    lines = []
    for row, start, end in zip(rows, starts, ends, strict=True):
        lines.append(f"{start}\t{end}\t{row.label}\n")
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
    header_lines=0,
    spell=on_one_line,
    holds_bands=True,
    units_in_doubt=True,
    playback_time=True,
    drawn_by_hand=True,
)
