"""A figure in the window: drawn in the background at the size that it has, with tips and dots to click."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from ortolan.analysis.figures.drawing import Area, Draw, Drawing
from ortolan.core.edits import Place
from ortolan.gui import theme
from ortolan.gui.results.painting import Look, image_of
from ortolan.gui.widgets import tooltip
from ortolan.gui.worker_thread import WorkerThreads

_REACH = 9.0
_REDRAW_ON = QEvent.Type.Resize, QEvent.Type.Show, QEvent.Type.PaletteChange, QEvent.Type.DevicePixelRatioChange


class FigureView(QWidget):
    syllable_clicked = Signal(object)
    """Its `Place`."""

    def __init__(self, background: WorkerThreads, describe: Callable[[np.void], str] = lambda row: "") -> None:
        """`describe` gives the tip for a syllable's row."""
        super().__init__()
        self._background, self._describe = background, describe
        self._draw: Draw | None = None
        self._image = QImage()
        self._pointed: tuple[QPointF, np.void] | None = None
        self.drawing = Drawing(0, 0)
        self.drawn: Any = None
        """What the drawing function returned."""
        self.setMouseTracking(True)
        self.setMinimumSize(200, 140)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def present(self, draw: Draw) -> None:
        """`draw` runs on another thread, so it must not touch widgets."""
        self._draw = draw
        self._redraw()

    def say(self, message: str) -> None:
        self.present(lambda drawing, area: drawing.say(area, message))

    def event(self, event: QEvent) -> bool:
        if event.type() in _REDRAW_ON:
            self._redraw()
        elif isinstance(event, QHelpEvent):
            tips = (text for area, text in reversed(self.drawing.tips) if area.holds(event.x(), event.y()))
            text = self._describe(self._pointed[1]) if self._pointed else next(tips, "")
            QToolTip.showText(event.globalPos(), tooltip(text), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawImage(0, 0, self._image)
            if self._pointed:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(theme.current().text, 1.5))
                painter.drawEllipse(self._pointed[0], 6, 6)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.drawing.syllables:
            self._point(self._nearest(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._point(None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (nearest := self._nearest(event.position())):
            row = nearest[1]
            self.syllable_clicked.emit(Place(int(row["recording"]), (float(row["onset_s"]), float(row["offset_s"]))))

    def _nearest(self, position: QPointF) -> tuple[QPointF, np.void] | None:
        for points, rows in self.drawing.syllables:
            distances = np.hypot(*(points - (position.x(), position.y())).T)
            if distances[best := distances.argmin()] <= _REACH:
                return QPointF(*points[best]), rows[best]
        return None

    def _point(self, pointed: tuple[QPointF, np.void] | None) -> None:
        if pointed or self._pointed:
            self._pointed = pointed
            self.setCursor(Qt.CursorShape.PointingHandCursor if pointed else Qt.CursorShape.ArrowCursor)
            self.update()

    def _redraw(self) -> None:
        if not self.isVisible() or (draw := self._draw) is None:
            return
        drawing, look = (
            Drawing(self.width(), self.height()),
            Look(theme.current(), theme.font(), self.devicePixelRatio()),
        )

        def work() -> tuple[Drawing, Any, QImage]:
            drawn = draw(drawing, Area(0, 0, drawing.width, drawing.height).inset(2, 2, 2, 2))
            return drawing, drawn, image_of(drawing, look)

        self._background.run(work, self._show, replaces=f"figure {id(self)}")

    def _show(self, result: tuple[Drawing, Any, QImage]) -> None:
        self.drawing, self.drawn, self._image = result
        self._point(None)
        self.update()
