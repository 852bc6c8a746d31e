"""After an edit in a recording of hours, only the stretch around it is overlaid again."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.spans import Span
from ortolan.core.syllable_table import Rows, SyllableTable, join
from ortolan.project.overlay import Derived, overlay


class Overlaid(NamedTuple):
    """A view, and what it was made from."""

    table: SyllableTable
    stored: SyllableTable
    checked: tuple[Span, ...]
    derived: Derived
    channel: int
    breaks: NDArray[np.intp]
    """The proposals that overlap none before them."""


def find_breaks(found: Rows) -> NDArray[np.intp]:
    return np.flatnonzero(found["onset_s"] >= np.r_[-np.inf, np.maximum.accumulate(found["offset_s"])[:-1]])


def revise(old: Overlaid, stored: SyllableTable, checked: tuple[Span, ...]) -> SyllableTable:
    """The same as `overlay` with the old proposals, and no threshold segments."""
    edges = [*_differing_edges(old.stored.rows, stored.rows), *_differing_ends(old.checked, checked)]
    if not edges:
        return stored.with_rows(old.table.rows)
    # Between two breaks lies all that the edit can trim, hide or uncover.
    found, breaks = old.derived.found, old.breaks
    before, after = (bisect_right(breaks, edge, key=found["onset_s"].__getitem__) for edge in (min(edges), max(edges)))
    first, last = breaks[before - 1] if before else 0, breaks[after] if after < len(breaks) else len(found)
    start, stop = (
        found["onset_s"][first] if before else -np.inf,
        found["onset_s"][last] if last < len(found) else np.inf,
    )
    # Names for unlabelled segments come from a few proposals on either side.
    nearby = old.derived._replace(found=found[max(first - 4, 0) : last + 4])
    fresh = overlay(stored.with_rows(stored.rows[stored.touching((start, stop))]), checked, nearby, None, old.channel)
    (cut, resume), (begin, end) = (np.searchsorted(each.onsets_s, [start, stop]) for each in (old.table, fresh))
    return old.table.spliced(cut, resume, stored.with_rows(fresh.rows[begin:end]))


def _differing_edges(old: Rows, new: Rows) -> list[float]:
    """The earliest and latest bounds among the rows between the two arrays' common start and common end."""
    shared = min(len(old), len(new))
    words, (old_words, new_words) = old.itemsize // 8, (each.view(np.uint64) for each in (old, new))
    head = _alike(old_words[: shared * words], new_words[: shared * words]) // words
    tail = _alike(old_words[::-1][: (shared - head) * words], new_words[::-1][: (shared - head) * words]) // words
    rows = join([old[head : len(old) - tail], new[head : len(new) - tail]])
    return [rows["onset_s"].min(), rows["offset_s"].max()] if len(rows) else []


def _alike(first: NDArray[np.uint64], second: NDArray[np.uint64]) -> int:
    """How many elements they have in common at the start."""
    return int(np.append(first != second, True).argmax())


def _differing_ends(old: tuple[Span, ...], new: tuple[Span, ...]) -> set[float]:
    return set(np.ravel(old).tolist()) ^ set(np.ravel(new).tolist())
