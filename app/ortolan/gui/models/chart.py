"""A small line chart of accuracy, in the window's colours."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import drawSymbol
from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from ortolan.gui import theme

_SYMBOLS = "ostd+"
_SYMBOL_SIZE = 9
_COLOURS = (0, 5, 1, 2, 4)
"""Places in the palette of types that are far apart."""


class ChartSeries(NamedTuple):
    name: str
    x: Sequence[float]
    accuracy: Sequence[float]
    """From 0 to 1."""
    draws: Sequence[Sequence[float]] = ()
    """Each draw's accuracies, shown as faint points with error bars of one standard deviation."""


def _look(index: int) -> tuple[QColor, str]:
    colours = theme.current()
    colour = colours.type_colour(_COLOURS[index % len(_COLOURS)])
    return colour.darker(135) if colours.name == "light" else colour, _SYMBOLS[index % len(_SYMBOLS)]


class Legend(QWidget):
    """One line outside the charts, where it hides no data."""

    def __init__(self) -> None:
        super().__init__()
        self._names: list[str] = []
        self.setFixedHeight(self.fontMetrics().height() + 4)

    def present(self, series: Sequence[ChartSeries]) -> None:
        self._names = [one.name for one in series]
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        widths = [self.fontMetrics().horizontalAdvance(name) + 48 for name in self._names]
        left, middle = max((self.width() - sum(widths)) // 2, 0), self.height() // 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, (name, width) in enumerate(zip(self._names, widths, strict=True)):
                colour, symbol = _look(index)
                painter.setPen(theme.current().text)
                painter.drawText(QRectF(left + 28, 0, width, self.height()), Qt.AlignmentFlag.AlignVCenter, name)
                painter.setPen(QPen(colour, 2))
                painter.drawLine(left, middle, left + 22, middle)
                painter.translate(left + 11, middle)
                drawSymbol(painter, symbol, _SYMBOL_SIZE, pg.mkPen(None), colour)
                painter.resetTransform()
                left += width


class Chart(pg.PlotWidget):
    """Titles are markup to pyqtgraph, so they must not be users' text. Ticks may be."""

    def __init__(self, x_title: str) -> None:
        super().__init__(enableMenu=False)
        self.series: Sequence[ChartSeries] = ()
        self._x_title, self._y_title = x_title, ""
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAntialiasing(True)
        self.getPlotItem().setContentsMargins(0, 8, 10, 0)
        self._draw()

    def present(self, series: Sequence[ChartSeries], y_title: str, ticks: Sequence[tuple[float, str]] = ()) -> None:
        self.series, self._y_title = series, y_title
        self.getAxis("bottom").setTicks([list(ticks)] if ticks else None)
        self._draw()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and "series" in vars(self):
            self._draw()

    def _draw(self) -> None:
        colours = theme.current()
        self.setBackground(colours.panel)
        for side, title in (("bottom", self._x_title), ("left", self._y_title)):
            axis = self.getAxis(side)
            axis.setPen(colours.faint)
            axis.setTextPen(colours.muted)
            axis.setStyle(maxTickLevel=0 if side == "bottom" else 1, tickTextOffset=6)
            axis.setLabel(title, color=colours.muted.name())
        self.showGrid(y=True, alpha=0.35)
        self.clear()
        for index, series in enumerate(self.series):
            self._add(series, index)
        if self.series:
            lowest = min(100 * np.min(one.draws if len(one.draws) else one.accuracy) for one in self.series)
            self.setYRange(min(lowest, 99), 100, padding=0.05)
            self.enableAutoRange(x=True)

    def _add(self, series: ChartSeries, index: int) -> None:
        colour, symbol = _look(index)
        x, y = np.array(series.x, float), 100 * np.array(series.accuracy)
        if len(series.draws):
            # A little apart, so that error bars do not hide each other.
            x += (index - (len(self.series) - 1) / 2) * 0.008 * max(np.ptp(x), 1)
            draws, faint = 100 * np.array(series.draws), theme.faded(colour, 0.35)
            self.addItem(pg.ScatterPlotItem(np.tile(x, len(draws)), draws.ravel(), size=4, pen=None, brush=faint))
            bars = 2 * draws.std(axis=0, ddof=1)
            self.addItem(pg.ErrorBarItem(x=x, y=y, height=bars, pen=pg.mkPen(theme.faded(colour, 0.7))))
        marks = {"symbol": symbol, "symbolSize": _SYMBOL_SIZE, "symbolBrush": colour, "symbolPen": None}
        self.plot(x, y, pen=pg.mkPen(colour, width=2), antialias=True, **marks)
