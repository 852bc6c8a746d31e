"""A lab's table of tags: a column of file names or of days, and a column for each tag."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from ortolan.core.errors import BadFile
from ortolan.core.wording import counted
from ortolan.io.audio.recording_time import MONTHS, full_year
from ortolan.io.tables import Table, TableHeader, find_header, read_table
from ortolan.io.text import split_lines
from ortolan.project.importing.batch_lists import RecordingNames, read_text
from ortolan.project.recordings import Recording

_FILE = "file", "filename", "files", "path", "filepath", "recording", "soundfile", "soundfiles", "audio", "audiofile"
_FOLDER = "folder", "subfolder"
_DAY = "day", "date"
_SPREADSHEET_EPOCH = date(1899, 12, 30)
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
    known = {name.casefold(): name for one in recordings for name in one.tags}
    names = {at: known.get(name.casefold(), name) for at, name in enumerate(header.names) if name and at != key}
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
        found, place = names.find(cell), PureWindowsPath(cell).parent
        # A colony's table names every bird's files, and birds can have files of one name.
        if place.parts and not place.anchor and os.path.isdir(named := table.path.parent.joinpath(*place.parts)):  # noqa: PTH112
            found = [one for one in found if (folder / one.path).parent == Path(os.path.normpath(named))]
        if len({one.facts.conversion_key for one in found}) > 1:
            raise table.bad_row(row, f"{cell} is in several folders. Write its folder too, as in {found[0].path}")
        return found

    if table.header.keys[key] in _FILE:
        return by_file
    if table.header.keys[key] in _DAY:
        for one in recordings:
            groups[one.day].append(one)
        days = _days(table, key)
        return lambda row, _: groups[days[row]]
    for one in recordings:
        parts = f"{folder.name}/{one.path}".casefold().split("/")[:-1]
        for name in {"/".join(parts[start:stop]) for stop in range(len(parts) + 1) for start in range(stop)}:
            groups[name].append(one)
    return lambda _, cell: groups[cell.replace("\\", "/").strip("/").casefold()]


def _days(table: Table, column: int) -> list[str]:
    """As `2024-05-01`, or blank. A spreadsheet rewrites days in its own order, which the whole column has to settle."""
    cells = table.columns[column]
    readings = [[_day(cell, day_first) for cell in cells] for day_first in (True, False)]
    if not (whole := [days for days in readings if None not in days]):
        row = max(days.index(None) for days in readings)
    elif whole[0] != whole[-1]:
        row = next(row for row, (first, second) in enumerate(zip(*whole, strict=True)) if first != second)
    else:
        return [day or "" for day in whole[0]]
    cause = "could be two days" if whole else "is not a day"
    raise table.bad_row(row, f"“{cells[row]}” {cause}. Write the year first, as in 2024-05-01")


def _day(cell: str, day_first: bool) -> str | None:
    """Blank for a cell without digits, and None for one that is no day in this order."""
    numbers = re.findall(r"\d{1,8}", re.sub(r"[ T]\d\d?:.*", "", cell))
    named = [str(number) for number, month in enumerate(MONTHS, 1) if month in cell.casefold()]
    with suppress(ValueError):
        if not numbers:
            return ""
        if len(numbers) == 1:
            is_serial = len(numbers[0]) == 5
            return str(_SPREADSHEET_EPOCH + timedelta(int(numbers[0])) if is_serial else date.fromisoformat(numbers[0]))
        first, second, third = numbers[:1] + named + numbers[1:]
        if len(first) == 4:
            return str(date(int(first), int(second), int(third)))
        day, month = (first, second) if day_first or named else (second, first)
        return str(date(int(third) if len(third) == 4 else full_year(third[-2:]), int(month), int(day)))
    return None
