"""A lab's table of tags: a column of file names or of days, and a column for each tag."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ortolan.core.errors import BadFile
from ortolan.core.wording import counted
from ortolan.io.tables import Table, TableHeader, find_header, read_table
from ortolan.io.text import split_lines
from ortolan.project.importing.batch_lists import RecordingNames, read_text
from ortolan.project.recordings import Recording

_FILE = "file", "filename", "files", "path", "filepath", "recording", "soundfile", "soundfiles", "audio", "audiofile"
_FOLDER = "folder", "subfolder"
_DAY = "day", "date"
_ISO_DAY = re.compile(r"(\d{4})[-/.]?(\d\d?)[-/.]?(\d\d?)(?:[ T].*)?")
_GUARD = re.compile(r"^'(?=[-=+@])")
"""What keeps a spreadsheet from running a cell."""
_EMPTY = "", "NA", "#N/A"


class TagTable(NamedTuple):
    tags: dict[int, dict[str, str]]
    """By recording. An empty cell says nothing, so it is not here."""
    notes: list[str]


def read_tag_table(path: Path | str, folder: Path, recordings: Sequence[Recording]) -> TagTable:
    """Match its rows to the recordings of the project in `folder`."""
    path = Path(path).resolve()
    text = read_text(path, "table of tags")
    if (header := _header(text)) is None:
        raise BadFile(path, "needs a header with a column called file, folder or day, and a column for each tag.")
    table = read_table(path, text, header)
    key = table.find([*_FILE, *_FOLDER, *_DAY])
    assert key is not None
    names = {column: name for column, name in enumerate(header.names) if name and column != key}
    if len({name.casefold() for name in names.values()}) < len(names):
        raise BadFile(path, "has two columns of one name.")
    find, unknown = _finder(table, key, folder, recordings), []
    tags: dict[int, dict[str, str]] = defaultdict(dict)
    for row, cell in enumerate(table.columns[key]):
        cells = {name: _GUARD.sub("", table.columns[at][row].strip()) for at, name in names.items()}
        given = {name: value for name, value in cells.items() if value not in _EMPTY}
        if not (found := find(row, cell.strip())):
            unknown.append(cell.strip() or f"the blank on line {table.lines[row]}")
        for one in found:
            for name, value in given.items():
                if (earlier := tags[one.id].setdefault(name, value)) != value:
                    raise table.bad_row(row, f"{name} is “{value}” for {one.path}, but an earlier row says “{earlier}”")
    if not tags:
        first = f" Its first row is for “{unknown[0][:80]}”." if unknown else ""
        raise BadFile(path, f"has no tags for any recording of this project.{first}")
    notes = [f"{counted(len(unknown), 'row')} fit no recording, such as {unknown[0]}."] if unknown else []
    return TagTable(dict(tags), notes)


def _header(text: str) -> TableHeader | None:
    """Spaces separate only if nothing else does, since a title such as "Doses by day" would pass for a header."""
    if (found := find_header(text.replace(" ", "_"), _is_header)) is None:
        return find_header(text, _is_header)
    header = find_header(split_lines(text)[found.line - 1], _is_header)
    return header and header._replace(line=found.line)


def _is_header(keys: tuple[str, ...]) -> bool:
    return any(key in (*_FILE, *_FOLDER, *_DAY) for key in keys) and sum(map(bool, keys)) > 1


def _finder(
    table: Table, key: int, folder: Path, recordings: Sequence[Recording]
) -> Callable[[int, str], Sequence[Recording]]:
    names, groups = RecordingNames(recordings, folder, table.path), defaultdict[str, list[Recording]](list)

    def by_file(row: int, cell: str) -> Sequence[Recording]:
        found = names.find(cell)
        if len({one.facts.conversion_key for one in found}) > 1:
            raise table.bad_row(row, f"{cell} is in several folders. Write its folder too, as in {found[0].path}")
        return found

    def by_day(row: int, cell: str) -> Sequence[Recording]:
        if cell and not _ISO_DAY.fullmatch(cell):
            raise table.bad_row(row, f"“{cell}” could be more than one day. Write the year first, as in 2024-05-01")
        return groups["-".join(part.zfill(2) for part in match.groups())] if (match := _ISO_DAY.fullmatch(cell)) else ()

    if table.header.keys[key] in _FILE:
        return by_file
    if table.header.keys[key] in _DAY:
        for one in recordings:
            groups[one.day].append(one)
        return by_day
    for one in recordings:
        parts = one.path.casefold().split("/")[:-1]
        for name in {"/".join(parts[start:stop]) for stop in range(len(parts) + 1) for start in range(stop)}:
            groups[name].append(one)
    return lambda _, cell: groups[cell.replace("\\", "/").strip("/").casefold()]
