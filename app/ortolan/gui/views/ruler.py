"""The time axis, which also carries the moments at which a bird got feedback."""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from ortolan.gui import theme
from ortolan.gui.views.plots import round_step
from ortolan.gui.views.timeline import Timeline, clock, seconds_of_day, time_of_day
from ortolan.gui.widgets import Tooltips

_CLOCK_STEPS_S = (15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)
_PIXELS_PER_TICK = 80


class Marker(NamedTuple):
    time_s: float
    text: str
    hollow: bool = False


class Ruler(QWidget):
    def __init__(self, timeline: Timeline) -> None:
        super().__init__()
        self._timeline = timeline
        self.events: Sequence[Marker] = ()
        self.start: datetime | None = None
        """When the recording began, if the ruler is to show the time of day."""
        self.setFixedHeight(20)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        timeline.changed.connect(self.update)
        Tooltips(self, self._describe)

    def set_events(self, events: Sequence[Marker]) -> None:
        self.events = events
        self.update()

    def set_start(self, start: datetime | None) -> None:
        if start != self.start:
            self.start = start
            self.update()

    def text(self, time_s: float, decimals: int) -> str:
        if self.start:
            return time_of_day(seconds_of_day(self.start) + time_s, decimals)
        return clock(time_s, decimals) + (" s" if time_s < 60 else "")

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, (start_s, stop_s), bottom = theme.current(), self._timeline.span, self.height()
        least_s = self._timeline.seconds(_PIXELS_PER_TICK + 20 * bool(self.start), self.width())
        origin_s = seconds_of_day(self.start) if self.start else 0.0
        step_s = round_step(least_s)
        if least_s > 10:
            step_s = next((step for step in _CLOCK_STEPS_S if step >= least_s), 3600 * math.ceil(least_s / 3600))
        decimals = max(-math.floor(math.log10(step_s) + 1e-9), 0)
        events = [(self._x(each.time_s), each.hollow) for each in self.events if start_s <= each.time_s <= stop_s]
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colours.panel)
            painter.setFont(theme.font(0.85))
            painter.setPen(colours.muted)
            for tick in range(math.ceil((origin_s + start_s) / step_s), math.floor((origin_s + stop_s) / step_s) + 1):
                time_s = tick * step_s - origin_s
                x, text = round(self._x(time_s)), self.text(time_s, decimals)
                right = x + 4 + painter.fontMetrics().horizontalAdvance(text)
                painter.fillRect(x, bottom - 8, 1, 8, colours.faint)
                if right < self.width() and not any(x - 2 < place < right + 6 for place, _ in events):
                    painter.drawText(x + 4, bottom - 5, text)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(colours.text, 1.2))
            for at, hollow in events:
                painter.setBrush(colours.panel if hollow else colours.text)
                painter.drawPolygon([QPointF(at + dx, bottom - dy) for dx, dy in ((-5, 10), (5, 10), (0, 1))])

    def _describe(self, point: QPoint) -> str:
        return "\n".join([each.text for each in self.events if abs(self._x(each.time_s) - point.x()) < 7][:5])

    def _x(self, time_s: float) -> float:
        return self._timeline.x(time_s, self.width())
