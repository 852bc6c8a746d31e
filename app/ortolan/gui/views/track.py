"""The syllables that the lanes draw, and which of them are selected."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal

from ortolan.core.spans import Span, shared_s
from ortolan.core.syllable_table import COLUMNS, SyllableTable, Vocabulary
from ortolan.core.syllables import Syllable
from ortolan.gui.views.types import Types

NO_SYLLABLES = SyllableTable(np.zeros(0, COLUMNS), Vocabulary())


class Track(QObject):
    changed = Signal()
    """The syllables, their colours or the checked spans."""
    pointed = Signal()
    """The selection, the cursor or a drag."""

    def __init__(self, parent: QObject, types: Types) -> None:
        super().__init__(parent)
        self.table = NO_SYLLABLES
        self.checked: Sequence[Span] = ()
        self.colour = types.colour
        types.changed.connect(self.changed)
        self.head: int | None = None
        """The end of the selection that the arrow keys move."""
        self.cursor_s: float | None = None
        self.dragged: Span | None = None
        self._anchor = 0
        self._lost: Span | None = None
        """A selected sound that has gone, and may come back: segments do while they are worked out afresh."""

    @property
    def selected(self) -> range:
        return range(0) if self.head is None else range(min(self._anchor, self.head), max(self._anchor, self.head) + 1)

    @property
    def selection(self) -> list[Syllable]:
        return self.table[self.selected.start : self.selected.stop]

    @property
    def selected_span(self) -> Span | None:
        if not (chosen := self.selected):
            return None
        return float(self.table.onsets_s[chosen.start]), float(self.table.offsets_s[chosen.start : chosen.stop].max())

    def clear(self) -> None:
        self.head = self.cursor_s = self.dragged = self._lost = None
        self.show(NO_SYLLABLES, ())

    def show(self, table: SyllableTable, checked: Sequence[Span]) -> None:
        """A newer state of the same recording. The selection stays on the same sounds, and never jumps to others."""
        if self.head is not None and table is not self.table:
            head, anchor = self.span_of(self.head), self.span_of(self._anchor)
            self.head = _find(table, head)
            self._anchor = next((index for index in (_find(table, anchor), self.head) if index is not None), 0)
            if self.head is None:
                self._lost, self.cursor_s = head, head[0]
        elif self._lost and (found := _find(table, self._lost)) is not None:
            self.head = self._anchor = found
            self._lost = self.cursor_s = None
        self.table, self.checked = table, checked
        self.changed.emit()
        self.pointed.emit()

    def select(self, index: int | None, extend: bool = False, cursor_s: float | None = None) -> None:
        if index is None or not len(self.table):
            self.head = None
        else:
            index = min(max(index, 0), len(self.table) - 1)
            if self.head is None or not extend:
                self._anchor = index
            self.head = index
        self.cursor_s, self._lost = cursor_s, None
        self.pointed.emit()

    def drag(self, span: Span | None) -> None:
        self.dragged = span
        self.pointed.emit()

    def span_of(self, index: int) -> Span:
        return float(self.table.onsets_s[index]), float(self.table.offsets_s[index])

    def at(self, time_s: float, slack_s: float = 0.0) -> int | None:
        """The syllable under a moment; of several, the one whose middle is nearest."""
        near = self.table.touching((time_s - slack_s, time_s + slack_s))
        onsets, offsets = self.table.onsets_s[near], self.table.offsets_s[near]
        outside = np.maximum(np.maximum(onsets - time_s, time_s - offsets), 0)
        if not len(outside) or outside.min() > slack_s:
            return None
        return near.start + int(np.lexsort((np.abs(onsets + offsets - 2 * time_s), outside))[0])


def _find(table: SyllableTable, span: Span) -> int | None:
    """The syllable most like a span, among those that share some of it."""
    near = table.touching(span)
    onsets_s, offsets_s = table.onsets_s[near], table.offsets_s[near]
    distances_s = np.abs(onsets_s - span[0]) + np.abs(offsets_s - span[1])
    shares = np.flatnonzero((distances_s == 0) | (shared_s(np.c_[onsets_s, offsets_s], span) > 0))
    return near.start + int(shares[distances_s[shares].argmin()]) if len(shares) else None


def spread(onsets_s: NDArray[Any], span: Span, places: int) -> NDArray[np.intp]:
    """Indices of the first onset in each of some equal parts of a span: all that a crowded lane can show."""
    firsts = np.searchsorted(onsets_s, np.linspace(*span, max(places, 1) + 1))
    return firsts[:-1][np.diff(firsts) > 0]
