"""The syllables that the lanes draw, and which of them are selected."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QColor

from ortolan.core.sheet import COLUMNS, Sheet, Vocabulary
from ortolan.core.spans import Span
from ortolan.core.syllables import Syllable
from ortolan.gui import theme

NO_SYLLABLES = Sheet(np.zeros(0, COLUMNS), Vocabulary())


class Track(QObject):
    changed = Signal()
    """The syllables, their colours or the checked spans."""
    pointed = Signal()
    """The selection, the cursor or a drag."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.sheet = NO_SYLLABLES
        self.checked: Sequence[Span] = ()
        self.colours: Mapping[str, int] = {}
        self.head: int | None = None
        """The end of the selection that the arrow keys move."""
        self.cursor_s: float | None = None
        self.dragged: Span | None = None
        self._anchor = 0

    @property
    def selected(self) -> range:
        return range(0) if self.head is None else range(min(self._anchor, self.head), max(self._anchor, self.head) + 1)

    @property
    def selection(self) -> list[Syllable]:
        return self.sheet[self.selected.start : self.selected.stop]

    @property
    def selected_span(self) -> Span | None:
        if not (chosen := self.selected):
            return None
        return float(self.sheet.onsets_s[chosen.start]), float(self.sheet.offsets_s[chosen.start : chosen.stop].max())

    def clear(self) -> None:
        self.head = self.cursor_s = self.dragged = None
        self.show(NO_SYLLABLES, ())

    def show(self, sheet: Sheet, checked: Sequence[Span]) -> None:
        """A newer state of the same recording: the selection stays on the same sounds."""
        if self.head is not None and sheet is not self.sheet:
            self.head, anchor = self._again(self.head, sheet), self._again(self._anchor, sheet)
            self._anchor = anchor or 0
        self.sheet, self.checked = sheet, checked
        self.changed.emit()
        self.pointed.emit()

    def set_colours(self, colours: Mapping[str, int]) -> None:
        if colours != self.colours:
            self.colours = colours
            self.changed.emit()

    def select(self, index: int | None, extend: bool = False, cursor_s: float | None = None) -> None:
        if index is None or not len(self.sheet):
            self.head = None
        else:
            index = min(max(index, 0), len(self.sheet) - 1)
            if self.head is None or not extend:
                self._anchor = index
            self.head = index
        self.cursor_s = cursor_s
        self.pointed.emit()

    def drag(self, span: Span | None) -> None:
        self.dragged = span
        self.pointed.emit()

    def span_of(self, index: int) -> Span:
        return float(self.sheet.onsets_s[index]), float(self.sheet.offsets_s[index])

    def at(self, time_s: float, slack_s: float = 0.0) -> int | None:
        """The syllable under a moment; of several, the one whose middle is nearest."""
        near = self.sheet.touching((time_s - slack_s, time_s + slack_s))
        onsets, offsets = self.sheet.onsets_s[near], self.sheet.offsets_s[near]
        outside = np.maximum(np.maximum(onsets - time_s, time_s - offsets), 0)
        if not len(outside) or outside.min() > slack_s:
            return None
        return near.start + int(np.lexsort((np.abs(onsets + offsets - 2 * time_s), outside))[0])

    def colour(self, label: str) -> QColor:
        colours = theme.current()
        return colours.type_colour(self.colours[label]) if label in self.colours else colours.muted

    def _again(self, index: int, sheet: Sheet) -> int | None:
        span = self.span_of(index)
        return index if sheet[index : index + 1] and sheet[index].span == span else sheet.nearest(span)


def spread(onsets_s: NDArray[Any], span: Span, places: int) -> NDArray[np.intp]:
    """Indices of the first onset in each of some equal parts of a span: all that a crowded lane can show."""
    firsts = np.searchsorted(onsets_s, np.linspace(*span, max(places, 1) + 1))
    return firsts[:-1][np.diff(firsts) > 0]
