"""A type's average spectrogram, on which its pitch window is dragged out or typed."""

from dataclasses import astuple
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QGridLayout, QWidget

from ortolan.analysis.acoustics import Average
from ortolan.analysis.figures.measures import spectrograms
from ortolan.analysis.pitch import HIGHEST_HZ, LATEST_MS, LOWEST_HZ, PitchWindow
from ortolan.core.wording import counted
from ortolan.gui import theme
from ortolan.gui.context import Context
from ortolan.gui.results.figure_view import FigureView
from ortolan.gui.widgets import ElidedLabel, button, column, label, number_box

_LEAST_DRAG = 4


class MarkingView(FigureView):
    dragged = Signal(float, float, float, float)
    """From left to right and bottom to top, as shares of the spectrogram."""

    _band: tuple[QPointF, QPointF] | None = None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.shown.returned is not None:
            self._band = event.position(), event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._band:
            self._band = self._band[0], event.position()
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        band, self._band = self._band, None
        self.update()
        if band and self.shown.returned is not None:
            whole = QRectF(*(QPointF(*corner) for corner in self.shown.returned))
            box = QRectF(band[0], event.position()).normalized().intersected(whole)
            if min(box.width(), box.height()) >= _LEAST_DRAG:
                across = ((x - whole.left()) / whole.width() for x in (box.left(), box.right()))
                self.dragged.emit(*across, *((whole.bottom() - y) / whole.height() for y in (box.bottom(), box.top())))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._band:
            with QPainter(self) as painter:
                painter.setPen(QPen(theme.current().bound, 1, Qt.PenStyle.DashLine))
                painter.drawRect(QRectF(*self._band))


class PitchPanel(QWidget):
    marked = Signal(object)
    """The new `PitchWindow`, or None."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.average: Average | None = None
        self.heading, self.view = ElidedLabel("strong"), MarkingView(context.threads)
        self.view.setCursor(Qt.CursorShape.CrossCursor)
        times = [number_box(0, LATEST_MS, " ms") for _ in range(2)]
        self.boxes = [*times, *(number_box(LOWEST_HZ, HIGHEST_HZ, " Hz", 10, 0) for _ in range(2))]
        self.remove = button("Remove", partial(self.marked.emit, None), "link")
        self._hint = label("Drag a box around a steady part of the lowest harmonic to measure pitch.", "muted", True)
        self._numbers = QWidget()
        grid = QGridLayout(self._numbers)
        grid.setSpacing(5)
        grid.setContentsMargins(0, 0, 0, 0)
        for line, name in enumerate(("Time", "Range")):
            parts = label(name, "muted"), self.boxes[2 * line], label("to", "muted"), self.boxes[2 * line + 1]
            for place, part in enumerate(parts):
                grid.addWidget(part, line, place)
        grid.addWidget(self.remove, 1, 4)
        self._hint.setFixedHeight(self._numbers.sizeHint().height())
        self._numbers.setFixedHeight(self._hint.height())
        self._numbers.hide()
        self.setLayout(column(self.heading, self.view, self._hint, self._numbers))
        self.view.dragged.connect(self._dragged)
        for box in self.boxes:
            box.valueChanged.connect(lambda: self._mark(*(each.value() for each in self.boxes)))

    def present(self, average: Average | None, window: PitchWindow | None) -> None:
        self.average = average
        self.heading.setText(f"Average of {counted(average.renditions, 'rendition')}" if average else "")
        if average:
            self.view.present(partial(spectrograms, {"": (average, window)}))
        else:
            self.view.say("No rendition is clear of other sound, with audio that can be read.")
        self._hint.setVisible(window is None)
        self._numbers.setVisible(window is not None)
        for box, value in zip(self.boxes, astuple(window) if window else (), strict=False):
            if box.value() != value:
                with QSignalBlocker(box):
                    box.setValue(value)

    def _dragged(self, left: float, right: float, bottom: float, top: float) -> None:
        if average := self.average:
            times_ms = np.interp((left, right), (0, 1), average.span_ms).clip(0).round(1).tolist()
            self._mark(*times_ms, *(max(round(share * average.top_hz, -1), LOWEST_HZ) for share in (bottom, top)))

    def _mark(self, *values: float) -> None:
        self._context.attempt(lambda: self.marked.emit(PitchWindow(*values)))
