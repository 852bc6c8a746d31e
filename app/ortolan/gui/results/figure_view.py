"""A figure in the window: drawn in a worker at the size that it has, with tips and dots to click."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from ortolan.analysis.figures.canvas import Draw, Rendered
from ortolan.core.edits import Place
from ortolan.core.errors import OrtolanError
from ortolan.features.results.rendering import render_pixels
from ortolan.gui import theme
from ortolan.gui.widgets import Tooltips
from ortolan.gui.worker_thread import WorkerThreads

_REACH = 9.0
_REDRAW_ON = QEvent.Type.Resize, QEvent.Type.Show, QEvent.Type.PaletteChange, QEvent.Type.DevicePixelRatioChange


class FigureView(QWidget):
    syllable_clicked = Signal(object)
    """Its `Place`."""

    def __init__(self, threads: WorkerThreads, describe: Callable[[np.void], str] = lambda row: "") -> None:
        """`describe` gives the tip for a syllable's row."""
        super().__init__()
        self._threads, self._describe = threads, describe
        self._draw: Draw | None = None
        self._image, self._message = QImage(), ""
        self._busy = False
        self._pointed: tuple[QPointF, np.void] | None = None
        self.shown = Rendered()
        Tooltips(self, self._tip)
        self.setMouseTracking(True)
        self.setMinimumSize(200, 140)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def present(self, draw: Draw) -> None:
        self._draw = draw
        self._redraw()

    def say(self, message: str) -> None:
        self._draw, self._image, self._message, self.shown = None, QImage(), message, Rendered()
        self._point(None)
        self.update()

    def event(self, event: QEvent) -> bool:
        if event.type() in _REDRAW_ON:
            self._redraw()
        return super().event(event)

    def _tip(self, point: QPoint) -> str:
        tips = (text for box, text in reversed(self.shown.tips) if QRectF(*box).contains(point))
        return self._describe(self._pointed[1]) if self._pointed else next(tips, "")

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawImage(0, 0, self._image)
            painter.setPen(theme.current().muted)
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self._message)
            if self._pointed:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(theme.current().text, 1.5))
                painter.drawEllipse(self._pointed[0], 6, 6)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.shown.syllables:
            self._point(self._nearest(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._point(None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (nearest := self._nearest(event.position())):
            row = nearest[1]
            self.syllable_clicked.emit(Place(int(row["recording"]), (float(row["onset_s"]), float(row["offset_s"]))))

    def _nearest(self, position: QPointF) -> tuple[QPointF, np.void] | None:
        for points, rows in self.shown.syllables:
            distances = np.hypot(*(points - (position.x(), position.y())).T)
            if distances[best := distances.argmin()] <= _REACH:
                return QPointF(*points[best]), rows[best]
        return None

    def _point(self, pointed: tuple[QPointF, np.void] | None) -> None:
        if pointed or self._pointed:
            self._pointed = pointed
            self.setCursor(Qt.CursorShape.PointingHandCursor if pointed else Qt.CursorShape.ArrowCursor)
            self.update()

    def _request(self) -> tuple[Any, ...]:
        return self._draw, (self.width(), self.height()), self.devicePixelRatio(), theme.current()

    def _redraw(self) -> None:
        """One at a time, so that dragging the window's edge builds no queue."""
        if self.isVisible() and self._draw and not self._busy:
            *what, colours = request = self._request()
            self._busy, work = True, partial(render_pixels, *what, colours.name, colours.colour_map)
            self._threads.run(work, partial(self._show, request), partial(self._show, request))

    def _show(self, request: tuple[Any, ...], result: Rendered | OrtolanError) -> None:
        self._busy = False
        if isinstance(result, OrtolanError):
            self._image, self._message, self.shown = QImage(), str(result), Rendered()
        elif request[0] is self._draw:
            height, width, _ = result.pixels.shape
            self._image = QImage(result.pixels.data, width, height, QImage.Format.Format_RGBX8888)
            self._image.setDevicePixelRatio(request[2])
            self._message, self.shown = "", result
        self._point(None)
        self.update()
        if request != self._request():
            self._redraw()
