"""The syllables that the lanes draw, and which of them are selected."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal

from ortolan.core.spans import Span, shared_s
from ortolan.core.syllable_table import COLUMNS, Rows, SyllableTable, Vocabulary
from ortolan.core.syllables import Syllable
from ortolan.dsp.envelope import Band
from ortolan.gui.views.types import Types
from ortolan.gui.widgets import delayed

NO_SYLLABLES = SyllableTable(np.zeros(0, COLUMNS), Vocabulary())
MANY_EVENTS = 20_000
"""With more, whatever goes through them all waits until an edit has been painted."""
_AFTER_EDITS_MS = 200


class Region(NamedTuple):
    """A part of a recording. With a band it is a box."""

    span: Span
    band_hz: Band | None = None
    channel: int | None = None
    """None for the recording's own."""

    def holds(self, time_s: float, hz: float | None) -> bool:
        """Whether it is a box around a point."""
        in_band = self.band_hz is not None and hz is not None and self.band_hz[0] <= hz <= self.band_hz[1]
        return in_band and self.span[0] <= time_s <= self.span[1]


class Track(QObject):
    changed = Signal()
    """The syllables, their colours or the checked spans."""
    boxes_changed = Signal()
    pointed = Signal()
    """The selection, the cursor or a drag."""

    def __init__(self, parent: QObject, types: Types) -> None:
        super().__init__(parent)
        self.table = NO_SYLLABLES
        self.checked: Sequence[Span] = ()
        self.colour, self.key = types.colour, types.key
        types.recoloured.connect(self.changed)
        self.head: int | None = None
        """The end of the selection that the arrow keys move."""
        self.cursor_s: float | None = None
        self.dragged_region: Region | None = None
        self.measured: Region | None = None
        """A stretch that the user has swept out, to measure, play or check. It takes the selection's place."""
        self._anchor = 0
        self._lost: Region | None = None
        """A selected sound that has gone, and may come back: segments do while they are worked out afresh."""
        self.boxes_band_hz: Band | None = None
        """The frequencies that the boxes cover between them."""
        self._boxes_due = delayed(self, self._find_boxes, _AFTER_EDITS_MS)

    @property
    def dragged(self) -> Span | None:
        return self.dragged_region and self.dragged_region.span

    @property
    def has_boxes(self) -> bool:
        return self.boxes_band_hz is not None

    @property
    def selected_region(self) -> Region | None:
        if (span := self.selected_span) is None:
            return None
        first = self.region_of(self.selected.start)
        return first if len(self.selected) == 1 else Region(span, None, first.channel)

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
        self.head = self.cursor_s = self.dragged_region = self.measured = self._lost = None
        self.show(NO_SYLLABLES, ())
        self.pointed.emit()

    def show(self, table: SyllableTable, checked: Sequence[Span]) -> None:
        """A newer state of the same recording. The selection stays on the same sounds, and never jumps to others."""
        if table is self.table and checked == self.checked:
            return
        if self.head is not None and table is not self.table:
            head, anchor = self.region_of(self.head), self.region_of(self._anchor)
            self.head = find(table, head)
            self._anchor = next((index for index in (find(table, anchor), self.head) if index is not None), 0)
            if self.head is None:
                self._lost, self.cursor_s = head, head.span[0]
        elif self._lost and (found := find(table, self._lost)) is not None:
            self.head = self._anchor = found
            self._lost = self.cursor_s = None
        is_edit_of_many = len(table) > MANY_EVENTS and abs(len(table) - len(self.table)) <= 1
        self.table, self.checked = table, checked
        self._boxes_due.start() if is_edit_of_many else self._find_boxes()
        self.changed.emit()
        self.pointed.emit()

    def _find_boxes(self) -> None:
        lows, highs = self.table.rows["band_hz"].T
        high_hz = float(highs.max(initial=0))
        band_hz = (float(lows.min(where=highs > 0, initial=high_hz)), high_hz) if high_hz else None
        if band_hz != self.boxes_band_hz:
            self.boxes_band_hz = band_hz
            self.boxes_changed.emit()

    def select(self, index: int | None, extend: bool = False, cursor_s: float | None = None) -> None:
        if index is None or not len(self.table):
            self.head = None
        else:
            index = min(max(index, 0), len(self.table) - 1)
            if self.head is None or not extend:
                self._anchor = index
            self.head = index
        self.cursor_s, self._lost, self.measured = cursor_s, None, None
        self.pointed.emit()

    def drag(self, span: Span | None, band_hz: Band | None = None, channel: int | None = None) -> None:
        self.dragged_region = span and Region(span, band_hz, channel)
        self.pointed.emit()

    def measure(self, region: Region) -> None:
        self.head, self.cursor_s, self._lost, self.measured = None, None, None, region
        self.pointed.emit()

    def region_of(self, index: int) -> Region:
        return region_in(self.table, index)

    def span_of(self, index: int) -> Span:
        return float(self.table.onsets_s[index]), float(self.table.offsets_s[index])

    def at(
        self,
        time_s: float,
        slack_s: float = 0.0,
        hz: float | None = None,
        among: Callable[[Rows], NDArray[np.bool_]] | None = None,
    ) -> int | None:
        """The event under a moment. Of several, the smallest box around `hz`, else the one whose middle is nearest."""
        near = self.table.touching((time_s - slack_s, time_s + slack_s))
        rows, onsets, offsets = self.table.rows[near], self.table.onsets_s[near], self.table.offsets_s[near]
        outside = np.maximum(np.maximum(onsets - time_s, time_s - offsets), 0)
        wanted, sizes = (outside <= slack_s) & (among(rows) if among else True), np.zeros(len(rows))
        if hz is not None:
            lows, highs = rows["band_hz"].T
            wanted &= (highs == 0) | ((lows <= hz) & (hz <= highs))
            sizes = np.where(highs == 0, np.inf, (highs - lows) * (offsets - onsets))
        if not wanted.any():
            return None
        return near.start + int(np.lexsort((np.abs(onsets + offsets - 2 * time_s), sizes, outside, ~wanted))[0])


def region_in(table: SyllableTable, index: int) -> Region:
    row = table.rows[index]
    (low_hz, high_hz), number = row["band_hz"].astype(float).round(1).tolist(), int(row["channel_number"])
    span = float(row["onset_s"]), float(row["offset_s"])
    return Region(span, (low_hz, high_hz) if high_hz else None, number - 1 if number else None)


def find(table: SyllableTable, region: Region) -> int | None:
    """The event most like a region, among those that share some of its time."""
    span, near = region.span, table.touching(region.span)
    rows, bounds_s = table.rows[near], np.c_[table.onsets_s[near], table.offsets_s[near]]
    distances_s = np.abs(bounds_s - span).sum(axis=1)
    apart = (distances_s > 0) & (shared_s(bounds_s, span) == 0)
    if apart.all():
        return None
    other_channel = rows["channel_number"] != (0 if region.channel is None else region.channel + 1)
    distances_hz = np.abs(rows["band_hz"] - (region.band_hz or (0, 0))).sum(axis=1)
    return near.start + int(np.lexsort((distances_hz, other_channel, distances_s, apart))[0])


def spread(onsets_s: NDArray[Any], span: Span, places: int) -> NDArray[np.intp]:
    """Indices of the first onset in each of some equal parts of a span: all that a crowded lane can show."""
    firsts = np.searchsorted(onsets_s, np.linspace(*span, max(places, 1) + 1))
    return firsts[:-1][np.diff(firsts) > 0]
