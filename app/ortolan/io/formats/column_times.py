"""A table's times in seconds, whatever their unit and however their digits are grouped."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from operator import le
from statistics import median
from typing import NamedTuple

from ortolan.io.formats.base import SourceFile
from ortolan.io.formats.cleaning import MAX_TIME_S, time_fault
from ortolan.io.formats.column_names import DURATION, OFFSET, ONSET, RATE, SAMPLES, UNSTATED
from ortolan.io.tables import Table
from ortolan.io.text import grouping_sign, is_whole, number, numbers, unclear_sign

_UNLIKELY_SYLLABLE_S = 20


class TimeColumns(NamedTuple):
    first: int
    first_unit_s: float
    second: int
    second_unit_s: float
    is_duration: bool
    """Whether the second is a duration rather than an offset."""


class Times(NamedTuple):
    onsets: list[float]
    offsets: list[float]
    sound_rows: list[int] | None
    """The rows that these are of; None if no row was left out."""
    grouping: str
    """The sign that groups digits in this table, if its times show it."""


@lru_cache(maxsize=64)
def time_columns(keys: tuple[str, ...]) -> TimeColumns:
    onset, offset, duration = (
        next(((keys.index(key), unit_s) for key, unit_s in known.items() if key in keys), None)
        for known in (ONSET, OFFSET, DURATION)
    )
    second = offset or duration
    assert onset and second
    return TimeColumns(*onset, *second, offset is None)


def read_times(source: SourceFile, table: Table, at: TimeColumns, names: Sequence[str] | None) -> Times:
    """`names` gives each row's recording. Faulty rows are left out, and named in `source`."""
    names = names or [""] * len(table.lines)
    cells = [*table.columns[at.first], *table.columns[at.second]]
    grouping, count = _grouping(source, table, at, cells, names), len(table.lines)
    values, faults = numbers(cells, grouping)
    firsts, seconds = values[:count], values[count:]
    if count and not faults and UNSTATED in (at.first_unit_s, at.second_unit_s):
        at = _with_units(source, at, cells, firsts, seconds, names[0])
    onsets = _seconds(source, table, firsts, at.first_unit_s, names)
    offsets = _seconds(source, table, seconds, at.second_unit_s, names)
    if at.is_duration:
        offsets = [onset + duration for onset, duration in zip(onsets, offsets, strict=True)]
    grouping = grouping or grouping_sign(cells[:20])
    if not table.faults and all(map(le, onsets, offsets)) and max(offsets, default=0) < MAX_TIME_S:
        return Times(onsets, offsets, None, grouping)
    causes = {
        index % count: f"under '{table.header.names[at.second if index >= count else at.first]}', {cause}"
        for index, cause in reversed(faults.items())
    }
    sound = []
    for row, span in enumerate(zip(onsets, offsets, strict=True)):
        unreadable = table.faults.get(table.lines[row]) or causes.get(row)
        if not unreadable and not time_fault(*span):
            sound.append(row)
            continue
        place = (_before(offsets, names, row), _after(onsets, names, row)) if unreadable else span
        source.leave_out(
            names[row], f"line {table.lines[row]}: {unreadable or f'the syllable {time_fault(*span)}'}", place
        )
    return Times([onsets[row] for row in sound], [offsets[row] for row in sound], sound, grouping)


def _before(offsets: list[float], names: Sequence[str], row: int) -> float:
    return offsets[row - 1] if row and names[row - 1] == names[row] else 0.0


def _after(onsets: list[float], names: Sequence[str], row: int) -> float:
    return onsets[row + 1] if row + 1 < len(names) and names[row + 1] == names[row] else MAX_TIME_S - 1


def _seconds(source: SourceFile, table: Table, values: list[float], unit_s: float, names: Sequence[str]) -> list[float]:
    if unit_s != SAMPLES:
        return values if unit_s in (1, UNSTATED) else [value / round(1 / unit_s) for value in values]
    stated = [] if (column := table.find(RATE)) is None else list(map(number, table.columns[column]))
    if stated and all(rate_hz and rate_hz >= 1000 for rate_hz in stated):
        return [value / (rate_hz or math.nan) for value, rate_hz in zip(values, stated, strict=True)]
    rates = source.sample_rates_hz(dict.fromkeys(names))
    return [value / rates[name] for value, name in zip(values, names, strict=True)]


def _grouping(source: SourceFile, table: Table, at: TimeColumns, cells: list[str], names: Sequence[str]) -> str:
    """The sign that groups thousands, where no cell shows whether `1,250` is 1250 or 1.25."""
    if not (sign := unclear_sign(cells)) or source.unchanged:
        return ""
    if SAMPLES in (at.first_unit_s, at.second_unit_s):
        return sign
    unit_s, count = abs(at.first_unit_s), len(names)
    infos = [info for name in set(names) if (info := source.info(name))]
    last = max(filter(math.isfinite, numbers(cells, sign)[0]), default=0)
    fits = any(last * unit_s <= info.duration_s * 1.01 for info in infos)
    # Where thousands are grouped, the numbers just below a thousand have no sign at all.
    hundreds = any(is_whole(cell) and len(cell.strip()) == 3 for cell in cells)
    if unit_s == 1:
        quoted = sign == "," and table.header.separator == ","
        if (infos and not fits) or not (hundreds or (fits and quoted)):
            return ""
    else:
        values = numbers(cells)[0]
        lengths = [values[count + row] - (0 if at.is_duration else values[row]) for row in range(count)]
        if fits or any(length < 1 and sign in cells[count + row] for row, length in enumerate(lengths)):
            return sign
        if infos:
            return ""
    example = next(cell.strip() for cell in cells if sign in cell)
    text = f"Does '{example}' mean {example.replace(sign, '')} (thousands) or {example.replace(sign, '.')} (decimals)?"
    answer = source.ask("digit_groups", text, ["thousands", "decimals"], "thousands" if hundreds else "decimals")
    return sign if answer == "thousands" else ""


def _with_units(
    source: SourceFile, at: TimeColumns, cells: list[str], firsts: list[float], seconds: list[float], name: str
) -> TimeColumns:
    """Asks about unnamed units that are unlikely as seconds, although they fit the recording."""
    units, count = {"seconds": 1.0, "milliseconds": 0.001}, len(firsts)
    if at.is_duration and at.second_unit_s == UNSTATED:
        if at.first_unit_s not in (1, UNSTATED):
            return at._replace(second_unit_s=at.first_unit_s)
        gaps = [later - onset for onset, later in pairwise(sorted(firsts))]
        if gaps and (length := median(seconds)) > max(10 * median(gaps), 5) and median(gaps) > 0:
            text = f"As seconds, durations of about {length:g} would overlap. What unit are they in?"
            return at._replace(second_unit_s=units[source.ask("duration_unit", text, list(units), "milliseconds")])
    if at.first_unit_s == at.second_unit_s and all(map(is_whole, cells)) and (info := source.info(name)):
        length = median(seconds[row] - (0 if at.is_duration else firsts[row]) for row in range(count))
        if length >= _UNLIKELY_SYLLABLE_S and max(*firsts, *seconds) <= info.duration_s * 1.5:
            text = f"The times are whole numbers, and most syllables would last {length:g} s. What unit are they in?"
            unit_s = units[source.ask("time_unit", text, list(units), "seconds" if length % 5 == 0 else "milliseconds")]
            return at._replace(first_unit_s=unit_s, second_unit_s=unit_s)
    return at
