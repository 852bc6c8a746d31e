"""Telling the proposals that a file still holds from the rows that a person has changed since it was written."""

import unicodedata
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from statistics import median_low

from ortolan.core import spans
from ortolan.core.syllables import State, Syllable
from ortolan.core.wording import counted
from ortolan.io.text import number

SAME_WITHIN_S = 0.00015
EXACT = 4
"""The decimals that a manifest keeps."""
_MAX_NEIGHBOURS = 64
_MANY = 3
"""So many rows changed alike may be a program's doing."""
_SIGNIFICANT_DIGITS = 5
"""What MATLAB's `csvwrite` keeps."""

Matches = list[Syllable | None]
Rename = tuple[str, str]


@dataclass
class RowMatch:
    rows: list[Syllable] = field(default_factory=list)
    """In their true states, followed by a rejection for each row that was deleted."""
    unedited: list[Syllable] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """What a person or a program may have done. It was taken for a program's doing."""
    renames: set[Rename] = field(default_factory=set)
    """Types of which every proposal was renamed."""
    corrections: set[Rename] = field(default_factory=set)
    """The other changes of a proposal's label."""
    replaced: bool = False
    """Whether most rows have other bounds than were written."""


def match_bounds(rows: Sequence[Syllable], written: Sequence[Syllable], fewest_places: int = 0) -> Matches:
    """For each row, the one written with its bounds; of several, one with its label. `written` is in order of time.

    Times may have been rounded, to as few decimals as `fewest_places`.
    """
    onsets = [each.onset_s for each in written]

    def find(row: Syllable, early_s: float, late_s: float) -> Syllable | None:
        first, found = bisect_left(onsets, row.onset_s - early_s), None
        for other in written[first : first + _MAX_NEIGHBOURS]:
            if other.onset_s > row.onset_s + early_s:
                break
            if abs(other.offset_s - row.offset_s) <= late_s:
                if other.label == row.label:
                    return other
                found = found or other
        return found

    matches = [find(row, SAME_WITHIN_S, SAME_WITHIN_S) for row in rows]
    if fewest_places < EXACT and written and None in matches:
        places = [max(map(_places, row.span)) for row in rows]
        # A round figure that was typed among finer ones is not rounded.
        fewest = max(fewest_places, min(2, median_low(places)))
        for index, row in enumerate(rows):
            if matches[index] is None:
                matches[index] = find(row, *(_rounding_s(time_s, max(places[index], fewest)) for time_s in row.span))
    return matches


def compare(
    rows: Sequence[Syllable],
    written: Sequence[Syllable],
    vouched: Container[int] = (),
    renames: Collection[Rename] = (),
    by_person: bool = False,
) -> RowMatch:
    """A row that differs from what was `written` is a person's, unless a program seems to have changed it.

    `vouched` indexes the rows that call themselves confirmed. `renames` are known from other files. `by_person` is
    the user's word that every change is a person's.
    """
    matches, result = match_bounds(rows, written), RowMatch()
    if not by_person:
        result.replaced = _mostly_moved(rows, written, matches)
        result.renames = uniform_renames(rows, matches, renames)
    for index, (row, was) in enumerate(zip(rows, matches, strict=True)):
        if was and was.label != row.label and was.state is State.CONFIRMED and _same_number(was.label, row.label):
            row = row._replace(label=was.label)
        same = was is not None and was.label == row.label
        if not row.label or row.state is State.REJECTED or index in vouched:
            pass
        elif was and was.state is State.PROPOSED and (same or (was.label, row.label) in result.renames):
            if (row.state, row.confidence, row.unfamiliar) != (was.state, was.confidence, was.unfamiliar):
                row = row._replace(state=was.state, confidence=was.confidence, unfamiliar=was.unfamiliar)
        elif was is None and result.replaced:
            row = row._replace(state=State.PROPOSED)
        elif not same:
            row = row._replace(state=State.CONFIRMED, confidence=None)
            if was and was.state is State.PROPOSED:
                result.corrections.add((was.label, row.label))
        result.rows.append(row)
        if was and same and was.state is row.state:
            result.unedited.append(row)
    result.doubts += [f"every proposed {old!r} has become {new!r}" for old, new in sorted(result.renames)[:3]]
    if result.replaced:
        result.doubts.append("most of its rows have other times than were written")
    elif deleted := _deleted(rows, written, matches):
        if by_person or not _filtered(deleted, written):
            result.rows += [Syllable(*each.span, state=State.REJECTED) for each in deleted]
        else:
            result.doubts.append(f"it has lost {counted(len(deleted), 'row')}")
    return result


@lru_cache(maxsize=4096)
def _places(time_s: float) -> int:
    return next((places for places in range(EXACT) if abs(time_s - round(time_s, places)) < 1e-9), EXACT)


@lru_cache(maxsize=4096)
def _rounding_s(time_s: float, places: int) -> float:
    """How far another program may have moved this time just by saving it with fewer digits."""
    if (left := _SIGNIFICANT_DIGITS - len(str(int(abs(time_s))))) >= _places(time_s):
        places = min(places, left)
    return 0.5 * 10**-places + SAME_WITHIN_S


def _mostly_moved(rows: Sequence[Syllable], written: Sequence[Syllable], matches: Matches) -> bool:
    """As after a shift, a padding or coarse rounding, or where another model's output took the file's place."""
    proposals = sum(each.state is State.PROPOSED for each in written)
    left = sum(was is not None and was.state is State.PROPOSED for was in matches)
    new = sum(bool(row.label) and was is None for row, was in zip(rows, matches, strict=True))
    return 2 * left < proposals and new >= max(_MANY, left + 1)


def uniform_renames(rows: Sequence[Syllable], matches: Matches, known: Collection[Rename] = ()) -> set[Rename]:
    became: dict[str, Counter[str]] = defaultdict(Counter)
    if any(was and was.label != row.label for row, was in zip(rows, matches, strict=True)):
        for row, was in zip(rows, matches, strict=True):
            if was and was.state is State.PROPOSED and row.label:
                became[was.label][row.label] += 1
    every_type = len(became) >= _MANY and all(old not in labels for old, labels in became.items())
    return {
        (old, new)
        for old, labels in became.items()
        for new, times in labels.items()
        if new != old
        if (old not in labels and (times > 1 or (every_type and len(labels) == 1)))
        or (old, new) in known
        or _respelled(old, new)
    }


def _same_number(old: str, new: str) -> bool:
    return number(old) is not None and number(old) == number(new)


def _respelled(old: str, new: str) -> bool:
    """As a spreadsheet or pandas does to a label, even one that occurs only once."""
    old, new = (unicodedata.normalize("NFC", label).strip() for label in (old, new))
    return old == new or _same_number(old, new) or old.lower() == new.lower() in ("true", "false")


def _deleted(rows: Sequence[Syllable], written: Sequence[Syllable], matches: Matches) -> list[Syllable]:
    kept = set(map(id, matches))
    missing = [each for each in written if each.label and id(each) not in kept]
    moved = spans.union(row.span for row, was in zip(rows, matches, strict=True) if was is None) if missing else ()
    return [each for each in missing if not spans.intersect(each.span, moved)]


def _filtered(deleted: Sequence[Syllable], written: Sequence[Syllable]) -> bool:
    """Whether a script may have dropped these rows by their type or confidence, or the file was cut short."""
    gone = set(map(id, deleted))
    kept = [each for each in written if each.label and id(each) not in gone]
    if len(deleted) < _MANY or not kept:
        return not kept
    least_kept = min((each.confidence for each in kept if each.confidence is not None), default=1.0)
    return (
        len(deleted) > len(kept) / 3
        or all(each.confidence is not None and each.confidence < least_kept for each in deleted)
        or {each.label for each in deleted}.isdisjoint(each.label for each in kept)
        or deleted[0].onset_s > kept[-1].onset_s
    )
