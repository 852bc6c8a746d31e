"""What the mouse does in the lanes. It selects and moves the view by itself, and only reports edits."""

from enum import Enum, auto

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from ortolan.gui.views.timeline import GUTTER, Timeline
from ortolan.gui.views.track import Track

_EDGE_PIXELS = 4
_DRAG_PIXELS = 3
_ZOOM_PER_NOTCH = 1.25
_PAN_PER_NOTCH = 0.15


class _Drag(Enum):
    ADD = auto()
    ONSET = auto()
    OFFSET = auto()
    SELECT = auto()
    PAN = auto()


class Wheel(QObject):
    """Zooms about the pointer; pans with Shift, or sideways on a touchpad."""

    def __init__(self, timeline: Timeline, *lanes: QWidget) -> None:
        super().__init__(timeline)
        self._timeline = timeline
        for lane in lanes:
            lane.installEventFilter(self)

    def eventFilter(self, lane: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QWheelEvent) and isinstance(lane, QWidget)):
            return False
        sideways, upwards = event.angleDelta().x() / 120, event.angleDelta().y() / 120
        if abs(sideways) > abs(upwards) or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._timeline.pan(-_PAN_PER_NOTCH * (sideways or upwards))
        else:
            anchor_s = self._timeline.time_s(max(event.position().x(), GUTTER), lane.width())
            self._timeline.zoom(_ZOOM_PER_NOTCH**upwards, anchor_s)
        return True


class Gestures(QObject):
    drawn = Signal(object)
    """The span of a new syllable."""
    moved = Signal(object, object)
    """A syllable as it was when the drag began, and its new span."""
    activated = Signal()
    menu_wanted = Signal(QPoint)

    def __init__(self, timeline: Timeline, track: Track, strip: QWidget, spectrogram: QWidget, enabled: bool) -> None:
        super().__init__(timeline)
        self._timeline, self._track, self._strip = timeline, track, strip
        self._drag: _Drag | None = None
        self._pressed_x = self._pressed_s = 0.0
        self._has_moved = False
        self._held = track.selection
        for lane in (strip, spectrogram) if enabled else ():
            lane.setMouseTracking(True)
            lane.installEventFilter(self)

    def cancel(self) -> None:
        self._drag = None
        self._track.drag(None)

    def eventFilter(self, lane: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QMouseEvent | QContextMenuEvent) and isinstance(lane, QWidget)):
            return False
        if isinstance(event, QContextMenuEvent):
            time_s = self._time_s(lane, event.pos().x())
            index = self._track.at(time_s, self._seconds(lane, 2))
            if index is None or index not in self._track.selected or len(self._track.selected) == 1:
                self._track.select(index, cursor_s=time_s)
            self.menu_wanted.emit(event.globalPos())
        elif event.type() == QEvent.Type.MouseMove:
            self._move(lane, event.position().x())
        elif event.button() == Qt.MouseButton.LeftButton:
            extend = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            if event.type() == QEvent.Type.MouseButtonPress:
                self._press(lane, event.position().x(), extend)
            elif event.type() == QEvent.Type.MouseButtonRelease:
                self._release(lane, extend)
            elif self._track.selected:
                self.activated.emit()
        return True

    def _press(self, lane: QWidget, x: float, extend: bool) -> None:
        if x < GUTTER:
            return
        self._pressed_x, self._pressed_s, self._has_moved = x, self._time_s(lane, x), False
        index = self._track.at(self._pressed_s, self._seconds(lane, 2))
        if not extend and (edge := self._edge(lane, x)):
            index, self._drag = edge
            self._track.select(index)
            self._held = self._track.selection
        elif lane is not self._strip:
            self._drag = _Drag.PAN
        elif index is None:
            self._drag = _Drag.ADD
        else:
            self._drag = _Drag.SELECT
            self._track.select(index, extend)

    def _move(self, lane: QWidget, x: float) -> None:
        time_s, shapes = self._time_s(lane, x), Qt.CursorShape
        if self._drag is None:
            empty = lane is self._strip and x >= GUTTER and self._track.at(time_s) is None
            plain = shapes.CrossCursor if empty else shapes.ArrowCursor
            lane.setCursor(shapes.SizeHorCursor if self._edge(lane, x) else plain)
            return
        self._has_moved = self._has_moved or abs(x - self._pressed_x) >= _DRAG_PIXELS
        if not self._has_moved:
            return
        if self._drag is _Drag.PAN:
            self._timeline.show(self._pressed_s - self._seconds(lane, x - GUTTER))
        elif self._drag is _Drag.SELECT:
            self._track.select(self._track.at(time_s, self._timeline.width_s), extend=True)
        elif self._drag is _Drag.ADD:
            self._track.drag((min(time_s, self._pressed_s), max(time_s, self._pressed_s)))
        else:
            (onset_s, offset_s), least_s = self._held[0].span, self._seconds(lane, 2)
            if self._drag is _Drag.ONSET:
                self._track.drag((min(time_s, offset_s - least_s), offset_s))
            else:
                self._track.drag((onset_s, max(time_s, onset_s + least_s)))

    def _release(self, lane: QWidget, extend: bool) -> None:
        drag, span = self._drag, self._track.dragged
        self.cancel()
        if span and drag is _Drag.ADD:
            self.drawn.emit(span)
        elif span and drag:
            self.moved.emit(self._held[0], span)
        elif drag in (_Drag.PAN, _Drag.ADD) and not self._has_moved:
            self._track.select(self._track.at(self._pressed_s, self._seconds(lane, 2)), extend, self._pressed_s)

    def _edge(self, lane: QWidget, x: float) -> tuple[int, _Drag] | None:
        """The bound under the pointer. Over the sound only the selection's bounds are drawn, so only they count."""
        time_s, reach_s = self._time_s(lane, x), self._seconds(lane, _EDGE_PIXELS)
        index = self._track.at(time_s, reach_s)
        if index is None or (lane is not self._strip and self._track.selected != range(index, index + 1)):
            return None
        onset_s, offset_s = self._track.span_of(index)
        if offset_s - onset_s < reach_s:
            return None
        # A narrow syllable keeps a middle by which it can be selected.
        inside_s = min(reach_s, (offset_s - onset_s) / 4)
        if onset_s + inside_s < time_s < offset_s - inside_s:
            return None
        return index, _Drag.ONSET if abs(time_s - onset_s) < abs(time_s - offset_s) else _Drag.OFFSET

    def _time_s(self, lane: QWidget, x: float) -> float:
        return float(np.clip(self._timeline.time_s(x, lane.width()), 0, self._timeline.duration_s))

    def _seconds(self, lane: QWidget, pixels: float) -> float:
        return self._timeline.seconds(pixels, lane.width())
