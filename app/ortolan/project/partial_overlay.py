"""After an edit in a recording of hours, only the stretch around it is overlaid again."""

from typing import NamedTuple

import numpy as np

from ortolan.core.spans import Span
from ortolan.core.syllable_table import Rows, SyllableTable, as_bytes, join
from ortolan.project.overlay import Derived, overlay


class Overlaid(NamedTuple):
    """A view, and what it was made from."""

    table: SyllableTable
    stored: SyllableTable
    checked: tuple[Span, ...]
    derived: Derived


def revise(old: Overlaid, stored: SyllableTable, checked: tuple[Span, ...]) -> SyllableTable:
    """The same as `overlay` with the old proposals, and no threshold segments."""
    edges = [*_differing_edges(old.stored.rows, stored.rows), *_differing_ends(old.checked, checked)]
    if not edges:
        return stored.with_rows(old.table.rows)
    # Proposals do not overlap, so these two hold all that the edit can trim, hide or uncover between them.
    found = old.derived.found
    first, last = np.searchsorted(found["onset_s"], [min(edges), max(edges)], "right") + np.array([-1, 0])
    start = found["onset_s"][first] if first >= 0 else -np.inf
    stop = found["onset_s"][last] if last < len(found) else np.inf
    # Names for unlabelled segments come from a few proposals on either side.
    nearby = old.derived._replace(found=found[max(first - 4, 0) : last + 4])
    fresh = overlay(stored, checked, nearby, None)
    (cut, resume), (begin, end) = (np.searchsorted(each.onsets_s, [start, stop]) for each in (old.table, fresh))
    return stored.with_rows(join([old.table.rows[:cut], fresh.rows[begin:end], old.table.rows[resume:]]))


def _differing_edges(old: Rows, new: Rows) -> list[float]:
    """The earliest and latest bounds among the rows between the two arrays' common start and common end."""
    shared = min(len(old), len(new))
    head = int(np.cumprod(as_bytes(old)[:shared] == as_bytes(new)[:shared]).sum())
    tail = int(np.cumprod(as_bytes(old)[::-1][: shared - head] == as_bytes(new)[::-1][: shared - head]).sum())
    rows = join([old[head : len(old) - tail], new[head : len(new) - tail]])
    return [rows["onset_s"].min(), rows["offset_s"].max()] if len(rows) else []


def _differing_ends(old: tuple[Span, ...], new: tuple[Span, ...]) -> set[float]:
    return set(np.ravel(old).tolist()) ^ set(np.ravel(new).tolist())
