"""What the mouse does in the lanes. It selects, measures and moves the view by itself, and only reports edits."""

from collections.abc import Callable
from contextlib import suppress
from enum import Enum, Flag, auto
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from ortolan.core.errors import OrtolanError
from ortolan.core.spans import Span
from ortolan.core.syllable_table import CONFIRMED
from ortolan.core.syllables import Syllable
from ortolan.gui.views.spectrogram import SpectrogramView
from ortolan.gui.views.strip import LabelStrip
from ortolan.gui.views.timeline import GUTTER, Timeline
from ortolan.gui.views.track import Region, Track

_EDGE_PIXELS = 4
_DRAG_PIXELS = 3
_MOST_WOBBLE_PIXELS = 24
_ZOOM_PER_NOTCH = 1.25
_PAN_PER_NOTCH = 0.15
_SHIFT, _CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


class Tool(Enum):
    """What a drag on the spectrogram does. Ctrl and Shift give the other two for one drag."""

    PAN = auto()
    BOX = auto()
    MEASURE = auto()


class _Edge(Flag):
    ONSET = auto()
    OFFSET = auto()
    LOW = auto()
    HIGH = auto()


class _Drag(Enum):
    PAN = auto()
    SELECT = auto()
    DRAW = auto()
    MEASURE = auto()
    RESIZE = auto()
    MOVE = auto()


class Pointer(NamedTuple):
    time_s: float
    hz: float | None = None
    """None on the strip."""
    plot: SpectrogramView | None = None
    stacked: int | None = None
    """On the strip, which of several events at this time it is on."""


_EDGE_CURSORS = {
    _Edge.ONSET: Qt.CursorShape.SizeHorCursor,
    _Edge.OFFSET: Qt.CursorShape.SizeHorCursor,
    _Edge.LOW: Qt.CursorShape.SizeVerCursor,
    _Edge.HIGH: Qt.CursorShape.SizeVerCursor,
    _Edge.ONSET | _Edge.HIGH: Qt.CursorShape.SizeFDiagCursor,
    _Edge.OFFSET | _Edge.LOW: Qt.CursorShape.SizeFDiagCursor,
    _Edge.ONSET | _Edge.LOW: Qt.CursorShape.SizeBDiagCursor,
    _Edge.OFFSET | _Edge.HIGH: Qt.CursorShape.SizeBDiagCursor,
}
_DRAG_CURSORS = {
    _Drag.DRAW: Qt.CursorShape.CrossCursor,
    _Drag.MEASURE: Qt.CursorShape.CrossCursor,
    _Drag.MOVE: Qt.CursorShape.SizeAllCursor,
}


class Wheel(QObject):
    """Zooms about the pointer; pans with Shift, or sideways on a touchpad. Install it as a lane's event filter."""

    def __init__(self, timeline: Timeline) -> None:
        super().__init__(timeline)
        self._timeline = timeline

    def eventFilter(self, lane: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QWheelEvent) and isinstance(lane, QWidget)):
            return False
        sideways, upwards = event.angleDelta().x() / 120, event.angleDelta().y() / 120
        if abs(sideways) > abs(upwards) or event.modifiers() & _SHIFT:
            self._timeline.pan(-_PAN_PER_NOTCH * (sideways or upwards))
        else:
            anchor_s = self._timeline.time_s(max(event.position().x(), GUTTER), lane.width())
            self._timeline.zoom(_ZOOM_PER_NOTCH**upwards, anchor_s)
        return True


class Gestures(QObject):
    """Install it as the event filter of the strip, and of each spectrogram's viewport."""

    drawn = Signal(object)
    """The `Region` of a new event."""
    moved = Signal(object, object)
    """An event as it was when the drag began, and its new `Region`."""
    stopped_short = Signal()
    hovered = Signal(object)
    """The `Pointer`, or None once it has left."""
    activated = Signal()
    menu_wanted = Signal(QPoint)

    def __init__(self, timeline: Timeline, track: Track) -> None:
        super().__init__(timeline)
        self._timeline, self._track = timeline, track
        self.tool = Tool.PAN
        self.free_span: Callable[[Region, Syllable | None, float], Span] | None = None
        """The part of a region, around a moment, that no other event holds. Without it, nothing can be edited."""
        self._drag: _Drag | None = None
        self._edges = _Edge(0)
        self._pressed_at, self._pressed = QPointF(), Pointer(0.0)
        self._has_moved = self._overlap = self._stopped = False
        self._held: tuple[Syllable, Region] | None = None
        self._width = 1

    def cancel(self) -> None:
        self._drag = None
        self._track.drag(None)

    def eventFilter(self, lane: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self.hovered.emit(None)
        if not (isinstance(event, QMouseEvent | QContextMenuEvent) and isinstance(lane, QWidget)):
            return False
        point = QPointF(event.pos()) if isinstance(event, QContextMenuEvent) else event.position()
        self._width, plot = lane.width(), lane.parent()
        time_s = min(max(self._timeline.time_s(point.x(), lane.width()), 0), self._timeline.duration_s)
        if isinstance(plot, SpectrogramView):
            pointer = Pointer(time_s, plot.hz(point.y()), plot)
        else:
            pointer = Pointer(time_s, stacked=lane.stacked_at(point) if isinstance(lane, LabelStrip) else None)
        if isinstance(event, QContextMenuEvent):
            index, several = self._under(pointer), len(self._track.selected) > 1
            if not (self._track.measured or (several and index in self._track.selected)):
                self._track.select(index, cursor_s=time_s)
            self.menu_wanted.emit(event.globalPos())
        elif event.type() == QEvent.Type.MouseMove:
            if self._drag is None:
                drag, edges, _ = self._intent(pointer, event.modifiers())
                lane.setCursor(_EDGE_CURSORS.get(edges) or _DRAG_CURSORS.get(drag, Qt.CursorShape.ArrowCursor))
            else:
                self._move(pointer, point)
            self.hovered.emit(pointer if point.x() >= GUTTER else None)
        elif event.button() == Qt.MouseButton.LeftButton:
            if event.type() == QEvent.Type.MouseButtonRelease:
                self._release(bool(event.modifiers() & _SHIFT))
            elif event.type() == QEvent.Type.MouseButtonDblClick:
                if self._track.selected:
                    self.activated.emit()
            elif point.x() >= GUTTER:
                self._press(pointer, point, event.modifiers())
        return True

    def _intent(self, pointer: Pointer, held: Qt.KeyboardModifier) -> tuple[_Drag, _Edge, int | None]:
        """What a drag from here would do, to which edges of which event."""
        index, none, editable = self._under(pointer), _Edge(0), self.free_span is not None
        tool = Tool.MEASURE if held & _SHIFT else Tool.BOX if held & _CONTROL else self.tool
        if editable and not held & _SHIFT and not (pointer.plot and tool is Tool.MEASURE):
            # Over the sound only the selection has handles, so that a drag meant to pan moves nothing.
            alone = self._track.head if len(self._track.selected) == 1 else None
            if tool is Tool.BOX and alone is not None and self._track.region_of(alone).band_hz is None:
                alone = None  # A label selects the next segment, whose onset is just where the next box will start.
            grabbed = alone if pointer.plot else self._under(pointer, _EDGE_PIXELS)
            if grabbed is not None and (edges := self._edges_at(pointer, grabbed)):
                return _Drag.RESIZE, edges, grabbed
            if pointer.plot and tool is Tool.BOX:
                inside = index is not None and index == alone and self._track.region_of(index).holds(*pointer[:2])
                return _Drag.MOVE if inside else _Drag.DRAW, none, index
            if not pointer.plot and (index is None or held & _CONTROL):
                return _Drag.DRAW, none, index
        if pointer.plot:
            return _Drag.MEASURE if tool is Tool.MEASURE else _Drag.PAN, none, index
        return _Drag.SELECT, none, index

    def _press(self, pointer: Pointer, point: QPointF, held: Qt.KeyboardModifier) -> None:
        self._pressed_at, self._pressed, self._has_moved, self._stopped = point, pointer, False, False
        self._drag, self._edges, index = self._intent(pointer, held)
        self._held, self._overlap = None, bool(held & _CONTROL) or self._track.has_boxes
        if self._drag is _Drag.SELECT:
            self._track.select(index, bool(held & _SHIFT))
        elif index is not None and self._drag in (_Drag.RESIZE, _Drag.MOVE):
            self._track.select(index)
            self._held = self._track.table[index], self._track.region_of(index)

    def _move(self, pointer: Pointer, point: QPointF) -> None:
        away = point - self._pressed_at
        self._has_moved |= max(abs(away.x()), abs(away.y()) if pointer.plot else 0) >= _DRAG_PIXELS
        if not self._has_moved:
            return
        if self._drag is _Drag.PAN:
            self._timeline.show(self._pressed.time_s - self._seconds(point.x() - GUTTER))
        elif self._drag is _Drag.SELECT:
            self._track.select(self._track.at(pointer.time_s, self._timeline.width_s), extend=True)
        elif self._drag is _Drag.MEASURE:
            self._track.measure(self._snapped(self._swept(pointer, away)))
        elif self._held is None:
            self._show_dragged(self._swept(pointer, away), None, self._pressed.time_s)
        else:
            syllable, region = self._held
            changed = self._shifted(region, pointer) if self._drag is _Drag.MOVE else self._resized(region, pointer)
            self._show_dragged(changed, syllable, changed.span[_Edge.ONSET in self._edges])

    def _show_dragged(self, region: Region, moved: Syllable | None, anchor_s: float) -> None:
        """A drag stops at a neighbour where the user can see it, so that what is stored is what was shown."""
        if self._overlap or region.band_hz or not self.free_span:
            self._track.drag(*region)
            return
        with suppress(OrtolanError):  # There is no room yet.
            span = self.free_span(region, moved, anchor_s)
            self._stopped = span != region.span
            self._track.drag(*region._replace(span=span))

    def _swept(self, pointer: Pointer, away: QPointF) -> Region:
        """A drag that is all but level takes every frequency."""
        start, band_hz = self._pressed, None
        wobble = min(abs(away.x()) / 6, _MOST_WOBBLE_PIXELS) if self._drag is _Drag.MEASURE else 0
        if start.hz is not None and pointer.hz is not None and abs(away.y()) >= max(2 * _EDGE_PIXELS, wobble):
            band_hz = min(start.hz, pointer.hz), max(start.hz, pointer.hz)
        span = min(start.time_s, pointer.time_s), max(start.time_s, pointer.time_s)
        return Region(span, band_hz, start.plot.channel if start.plot else None)

    def _snapped(self, region: Region) -> Region:
        """An end that strays just inside a labelled neighbour moves to its edge, so that phrases touch."""
        (start_s, stop_s), table, reach_s = region.span, self._track.table, self._seconds(2 * _EDGE_PIXELS)
        rows = table.rows[table.touching(region.span)]
        for onset_s, offset_s in rows[rows["state"] == CONFIRMED][["onset_s", "offset_s"]].tolist():
            if onset_s < offset_s - reach_s <= start_s < offset_s < stop_s:
                start_s = offset_s
            if start_s < onset_s < stop_s <= onset_s + reach_s < offset_s:
                stop_s = onset_s
        return region if region.band_hz else region._replace(span=(start_s, stop_s))

    def _resized(self, region: Region, pointer: Pointer) -> Region:
        span = _with_end(region.span, pointer.time_s, self._edges, _Edge.ONSET, _Edge.OFFSET, self._seconds(2))
        if region.band_hz and pointer.plot and pointer.hz is not None:
            least_hz = 2 * pointer.plot.hz_per_pixel
            return Region(
                span,
                _with_end(region.band_hz, pointer.hz, self._edges, _Edge.LOW, _Edge.HIGH, least_hz),
                region.channel,
            )
        return region._replace(span=span)

    def _shifted(self, region: Region, pointer: Pointer) -> Region:
        assert region.band_hz and pointer.plot and pointer.hz is not None and self._pressed.hz is not None
        span = _shift(region.span, pointer.time_s - self._pressed.time_s, self._timeline.duration_s)
        return Region(
            span, _shift(region.band_hz, pointer.hz - self._pressed.hz, pointer.plot.highest_hz), region.channel
        )

    def _release(self, extend: bool) -> None:
        drag, region = self._drag, self._track.dragged_region
        self.cancel()
        if region and region.span[0] < region.span[1]:
            if self._held:
                self.moved.emit(self._held[0], region)
            else:
                self.drawn.emit(region)
        elif drag in (_Drag.PAN, _Drag.DRAW, _Drag.MEASURE) and not self._has_moved:
            self._track.select(self._under(self._pressed), extend, self._pressed.time_s)
        if drag and self._stopped:
            self.stopped_short.emit()

    def _under(self, pointer: Pointer, pixels: int = 2) -> int | None:
        if pointer.stacked is not None:
            return pointer.stacked
        return self._track.at(pointer.time_s, self._seconds(pixels), pointer.hz, pointer.plot and pointer.plot.shows)

    def _edges_at(self, pointer: Pointer, index: int) -> _Edge:
        region, plot, none = self._track.region_of(index), pointer.plot, _Edge(0)
        if plot and not plot.shows(self._track.table.rows[index : index + 1])[0]:
            return none
        across = _near_end(region.span, pointer.time_s, self._seconds(_EDGE_PIXELS), _Edge.ONSET, _Edge.OFFSET)
        up: _Edge | None = none
        if plot and region.band_hz and pointer.hz is not None:
            up = _near_end(region.band_hz, pointer.hz, _EDGE_PIXELS * plot.hz_per_pixel, _Edge.LOW, _Edge.HIGH)
        return none if across is None or up is None else across | up

    def _seconds(self, pixels: float) -> float:
        return self._timeline.seconds(pixels, self._width)


def _near_end(ends: Span, value: float, reach: float, lower: _Edge, upper: _Edge) -> _Edge | None:
    """None outside. A narrow event keeps a middle by which it can be selected."""
    (low, high), inside = ends, min(reach, (ends[1] - ends[0]) / 4)
    if not low - reach <= value <= high + reach:
        return None
    if high - low < reach or low + inside < value < high - inside:
        return _Edge(0)
    return lower if abs(value - low) < abs(value - high) else upper


def _with_end(ends: Span, value: float, edges: _Edge, lower: _Edge, upper: _Edge, least: float) -> Span:
    low, high = ends
    return min(value, high - least) if lower in edges else low, max(value, low + least) if upper in edges else high


def _shift(ends: Span, by: float, most: float) -> Span:
    by = max(min(by, max(most - ends[1], 0)), -ends[0])
    return ends[0] + by, ends[1] + by
