"""The one reader of tables: any usual separator, a title above the header, empty rows, short rows."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice, repeat, zip_longest
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from ortolan.core.errors import BadFile
from ortolan.io.text import is_whole, number, numbers, split_lines

SEPARATORS = "\t,;| "
MAX_TITLE_LINES = 100
MAX_COLUMNS = 2000
_MAX_HEADER_CHARACTERS = 100_000
_DIGIT = re.compile(r"\d")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_SPREADSHEET_QUOTED = re.compile(r'"(?=.*(?:,|""))((?:[^"]|"")*)"')
_FORMULA_START = r"(?:^|(?<=[;\t\r\n]))"
_FORMULA_REST = r"""(?='*[\s"]*[-=+@\uff1d\uff0b\uff0d\uff20])"""
_FORMULA = re.compile(_FORMULA_START + _FORMULA_REST)
_STAND_IN = re.compile(f"{_FORMULA_START}'{_FORMULA_REST}")


class TableHeader(NamedTuple):
    line: int
    """Counted from 1; 0 for a table that has none."""
    separator: str
    names: tuple[str, ...]
    keys: tuple[str, ...]
    padded: bool = False
    """Whether the file sets its cells off with spaces, which are then no part of them."""
    quoted: bool = False


@dataclass
class Table:
    path: Path
    header: TableHeader
    columns: list[Sequence[str]]
    lines: Sequence[int]
    """Each row's line in the file."""
    faults: dict[int, str] = field(default_factory=dict)
    """By line, what is wrong with a row as a whole."""

    def find(self, keys: Iterable[str]) -> int | None:
        """The column with the first of these keys."""
        own = self.header.keys
        return next(map(own.index, filter(own.__contains__, keys)), None)

    def optional_numbers(self, column: int, grouping: str = "") -> list[float | None]:
        """None for a cell without a digit, such as a blank or NA."""
        cells = self.columns[column]
        filled = [cell for cell in dict.fromkeys(cells) if _DIGIT.search(cell)]
        values, faults = numbers(filled, grouping)
        for index, cause in faults.items():
            raise self.bad_row(cells.index(filled[index]), f"under '{self.header.names[column]}', {cause}")
        return list(map(dict(zip(filled, values, strict=True)).get, cells))

    def numbers(self, column: int, grouping: str = "") -> list[float]:
        values, faults = numbers(self.columns[column], grouping)
        for row, cause in faults.items():
            raise self.bad_row(row, f"under '{self.header.names[column]}', {cause}")
        return values

    def bad_row(self, row: int, cause: str) -> BadFile:
        return BadFile(self.path, f"line {self.lines[row]}: {cause}")

    def only(self, rows: Sequence[int]) -> "Table":
        columns: list[Sequence[str]] = [[column[row] for row in rows] for column in self.columns]
        return Table(self.path, self.header, columns, [self.lines[row] for row in rows], self.faults)


def named(names: Sequence[str], line: int = 0, separator: str = ",") -> TableHeader:
    """The header of a table whose file has none."""
    return TableHeader(line, separator, tuple(names), tuple(map(key_of, names)))


@lru_cache(maxsize=1024)
def key_of(name: str) -> str:
    """A column's name without case, spaces or punctuation: `Begin Time (s)` is `begintimes`."""
    return re.sub(r"[\W_]+", "", name.casefold())


def find_header(text: str, fits: Callable[[tuple[str, ...]], bool]) -> TableHeader | None:
    """The first line whose keys fit, with the separator that makes them."""
    lines = io.StringIO(text[:_MAX_HEADER_CHARACTERS], newline=None)
    for place, line in enumerate(islice(lines, MAX_TITLE_LINES + 1), 1):
        if header := _as_header(line.rstrip("\n"), fits):
            return header._replace(line=place)
    return None


@lru_cache(maxsize=256)
def _as_header(line: str, fits: Callable[[tuple[str, ...]], bool]) -> TableHeader | None:
    if not re.search("[A-Za-z]{3}", line):
        return None
    for separator in SEPARATORS:
        if separator not in line:
            continue
        cells = next(
            csv.reader([line.strip() if separator == " " else line], delimiter=separator, skipinitialspace=True)
        )
        keys = tuple(map(key_of, cells))
        if fits(keys):
            padded = separator == " " or f"{separator} " in line or f" {separator}" in line
            return TableHeader(0, separator, tuple(cell.strip() for cell in cells), keys, padded, '"' in line)
    return None


def read_table(path: Path, text: str, header: TableHeader, *, quoting: bool = True) -> Table:
    """The rows below `header`. Without `quoting`, as in Raven's and Audacity's files, a quote is part of the text."""
    if plain := _plain_table(path, text, header):
        return plain
    rows, lines = _split(path, text, header, quoting)
    if header.padded:
        rows = [[cell.strip() for cell in row] for row in rows]
    names = list(header.names)
    kept = [index for index, row in enumerate(rows) if (row and row[0][:1].isdigit()) or _is_data(row, names)]
    if len(kept) < len(rows):
        rows, lines = [rows[index] for index in kept], [lines[index] for index in kept]
    width = max(len(names), max(map(len, rows), default=0))
    if width > MAX_COLUMNS or width * len(rows) > 50 * len(text) + 1_000_000:
        raise BadFile(path, f"has {width:,} columns, too many for its rows; the limit is {MAX_COLUMNS:,}")
    columns: list[Sequence[str]] = list(zip_longest(*rows, fillvalue=""))
    columns += [("",) * len(rows)] * (len(names) - len(columns))
    if len(columns) == len(names) + 1 and _has_row_names(header, rows):
        del columns[0]
    table = Table(path, header, columns[: len(names)], lines)
    cause = "has more cells than there are columns; a label or number with the separator in it needs quotes"
    if len(rows) > 2 and rows[-1][0].strip(" :").casefold() in ("total", "sum") and any(map(_ends_in_sum, columns)):
        table.faults[lines[-1]] = "is the total of the rows above"
    for surplus in columns[len(names) :]:
        table.faults.update({line: cause for line, cell in zip(lines, surplus, strict=True) if cell.strip()})
    return table


def _plain_table(path: Path, text: str, header: TableHeader) -> Table | None:
    """As programs write them, with no quotes and only full rows that start with a digit. They are split at once."""
    separator, width = header.separator, len(header.names)
    if header.padded or separator == " " or '"' in text or width > MAX_COLUMNS:
        return None
    lines = split_lines(text.rstrip("\r\n"))[header.line :]
    if set(map(str.count, lines, repeat(separator))) != {width - 1} or max(map(len, lines)) > _MAX_HEADER_CHARACTERS:
        return None
    if not all(lines) or not "".join(map(itemgetter(0), lines)).isdigit():
        return None
    cells, first = separator.join(lines).split(separator), header.line + 1
    return Table(path, header, [tuple(cells[at::width]) for at in range(width)], range(first, first + len(lines)))


def _ends_in_sum(cells: Sequence[str]) -> bool:
    *parts, whole = numbers(cells)[0]
    return whole > 0 and math.isclose(sum(parts), whole, rel_tol=1e-3)


def _has_row_names(header: TableHeader, rows: list[list[str]]) -> bool:
    """R's `write.table` numbers the rows in a first column, and gives it no heading."""
    return (
        header.line > 0
        and (header.quoted or header.separator != ",")
        and all(len(row) > len(header.names) and is_whole(row[0]) for row in rows)
        and len({row[0] for row in rows}) == len(rows)
        and any(row[-1].strip() for row in rows)
    )


def without_bare_na(text: str, header: TableHeader) -> str:
    """Where text is in quotes, as R writes it, an NA without them is a missing value."""
    if not header.quoted or "NA" not in text:
        return text
    cell = rf'("[^"]*")|(?<![^\{header.separator}\r\n])NA(?![^\{header.separator}\r\n])'
    return re.sub(cell, lambda match: match[1] or ('""' if header.separator == " " else ""), text)


def _is_data(row: list[str], names: list[str]) -> bool:
    return bool("".join(row).strip()) and row != names and not _is_comment(row)


def _is_comment(row: list[str]) -> bool:
    """A first cell such as `#2` can be a label, so a row with a number beside it is data."""
    return row[0][:1] == "#" and not any(re.fullmatch(r"\s*[-+]?[\d.,:]+\s*", cell) for cell in row[1:])


def _split(path: Path, text: str, header: TableHeader, quoting: bool) -> tuple[list[list[str]], Sequence[int]]:
    first = header.line + 1
    if not quoting:
        rows = [line.split(header.separator) for line in split_lines(text.rstrip("\r\n"))[header.line :]]
        if '"' in text:
            rows = [[unquoted(cell) for cell in row] for row in rows]
        return rows, range(first, first + len(rows))
    body: Iterable[str] = islice(io.StringIO(text, newline=""), header.line, None)
    if header.separator == " ":
        body = map(str.strip, body)
    reader = csv.reader(body, delimiter=header.separator, skipinitialspace=header.padded, strict=not header.padded)
    rows, lines = [], [first]
    try:
        for row in reader:
            rows.append(row)
            lines.append(first + reader.line_num)
    except csv.Error as error:
        raise BadFile(path, f"line {lines[-1]}: a quote is unmatched, or a cell is too long ({error})") from None
    return rows, lines[:-1]


def unquoted(cell: str) -> str:
    """Undo the quotes that a spreadsheet puts round a cell with a comma or a quote in it."""
    match = _SPREADSHEET_QUOTED.fullmatch(cell) if cell[:1] == '"' else None
    return match[1].replace('""', '"') if match else cell


def quoted(cell: str) -> str:
    """A cell of a comma-separated file."""
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell


def on_one_line(cell: str) -> str:
    """The nearest text that a tab-separated file without quoting can hold."""
    cell = re.sub(r"[\t\r\n\0]", " ", cell)
    return cell if unquoted(cell) == cell else cell.replace('"', "'")


def as_text(cell: str) -> str:
    """With an apostrophe before what a spreadsheet would run as a formula. A lone sign or a number needs none."""
    bare = cell.lstrip("'")
    return cell if len(bare) < 2 or not _FORMULA.search(cell) or number(bare) is not None else _FORMULA.sub("'", cell)


def from_text(cell: str) -> str:
    """Undoes `as_text`."""
    plain = _STAND_IN.sub("", cell)
    return plain if as_text(plain) == cell else cell
