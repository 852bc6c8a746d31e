"""The lanes that draw the sound as an image: their base, the waveform and the envelope."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QResizeEvent

from ortolan.core.spans import Span
from ortolan.gui import theme
from ortolan.gui.drawing import RIGHT, draw_text
from ortolan.gui.views.sound_image import SoundImage
from ortolan.gui.views.timeline import GUTTER, Timeline

_WAVEFORM_ROWS = 101
_ENVELOPE_ROWS = 128
_RANGE_STEP_DB = 5
_GRAB_PIXELS = 9


class Plot(pg.GraphicsView):
    """One image with an axis at its left. Whatever lies over it is painted in pixels, in one pass."""

    def __init__(self, timeline: Timeline, picture: SoundImage, unit: str) -> None:
        super().__init__(background=None)
        self._timeline, self.picture, self._unit = timeline, picture, unit
        self._drawn: object = None
        self._scale: tuple[float, float, int] | None = None
        self.complete = False
        """Whether all of the visible stretch has been computed."""
        self._image = pg.ImageItem(axisOrder="row-major")
        self._box = pg.ViewBox(enableMenu=False, enableMouse=False, defaultPadding=0)
        self._box.disableAutoRange()
        self._box.addItem(self._image)
        self._axis = pg.AxisItem("left", maxTickLength=0)
        self._axis.setWidth(GUTTER)
        self._axis.setStyle(tickFont=theme.font(0.85), maxTickLevel=0, tickTextOffset=6, hideOverlappingLabels=0)
        self._axis.setCacheMode(self._axis.CacheMode.DeviceCoordinateCache)
        self.addItem(self._box)
        self.addItem(self._axis)
        self.setMinimumHeight(36)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        # `refresh` repaints. Left to itself, the scene would paint each frame a second time.
        self.setViewportUpdateMode(self.ViewportUpdateMode.NoViewportUpdate)
        self._recolour()
        timeline.changed.connect(self.refresh)
        picture.changed.connect(self._take_tiles)

    @property
    def pixels(self) -> float:
        return (self.width() - GUTTER) * self.devicePixelRatioF()

    def refresh(self) -> None:
        if self.isVisible():
            self._box.setXRange(*self._timeline.span, padding=0)
            self._fill()
            self.viewport().update()

    def _take_tiles(self) -> None:
        """Most tiles that arrive are for another lane, or out of sight."""
        if self.isVisible():
            before = self._looks()
            self._fill()
            if self._looks() != before:
                self.viewport().update()

    def _looks(self) -> tuple[object, ...]:
        return self._drawn, self._scale, self._image.isVisible(), self.picture.problem, self.picture.display

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if hasattr(self, "_axis"):
            self._box.setGeometry(QRectF(GUTTER, 0, max(self.width() - GUTTER, 1), self.height()))
            self._axis.setGeometry(QRectF(0, 0, GUTTER, self.height()))
            self._drawn = None
            self.refresh()

    def sizeHint(self) -> QSize:
        return QSize(400, 60)  # The same for all, so that lanes share the height as their layout says.

    def showEvent(self, event: QEvent) -> None:
        self.refresh()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and hasattr(self, "_axis"):
            self._recolour()
            self.refresh()

    def _recolour(self) -> None:
        colours = theme.current()
        self.setBackground(colours.panel)
        self._axis.setPen(pg.mkPen(None))
        self._axis.setTextPen(colours.muted)
        self._drawn = None

    def _fill(self) -> None:
        raise NotImplementedError

    def _set_scale(self, low: float, high: float, per_unit: float) -> None:
        """Ticks keep clear of the unit at the top, and of the bottom edge."""
        if (scale := (low, high, max(self.height(), 1))) != self._scale:
            self._box.setYRange(low, high, padding=0)
            self._scale, low, high, height = scale, low / per_unit, high / per_unit, scale[2]
            step = round_step((high - low) * min(44, max(height / 6, 15)) / height)
            margin = (high - low) / height
            ticks = np.arange(np.ceil((low + 7 * margin) / step), (high - 21 * margin) / step) * step
            self._axis.setRange(low, high)
            self._axis.setTicks([[(tick, f"{tick:zg}".replace("-", "−")) for tick in ticks.tolist()]])

    def _show_shades(self, shades: NDArray[Any], span: Span, heights: tuple[float, float]) -> None:
        """0 is the ground, 1 is grey and 2 is coloured."""
        colours = theme.current()
        inks = (colours.panel, _softer(colours.faint), _softer(colours.accent))
        table = np.array([(each.red(), each.green(), each.blue()) for each in inks], np.uint8)
        self._image.setImage(shades, autoLevels=False, levels=(0, 2), lut=table)
        self._image.setRect(span[0], heights[0], span[1] - span[0], heights[1] - heights[0])

    def _paint_unit(self, painter: QPainter) -> None:
        draw_text(painter, QRectF(0, 0, GUTTER - 6, 14), self._unit, theme.current().muted, 0.85, align=RIGHT)


def round_step(least: float) -> float:
    """The smallest of 1, 2, 5, 10 and so on, at any power of ten, that is at least this much."""
    power = 10 ** np.floor(np.log10(least))
    return float(next(step * power for step in (1, 2, 5, 10) if step * power >= least))


class WaveformView(Plot):
    """It is scaled to the loudest sample on screen."""

    def __init__(self, timeline: Timeline, picture: SoundImage) -> None:
        super().__init__(timeline, picture, "")

    def _fill(self) -> None:
        mosaic = self.picture.waveform(self._timeline.span, self.pixels, self)
        self.complete = bool(mosaic and mosaic.complete)
        self._image.setVisible(mosaic is not None)
        if mosaic and mosaic.key != self._drawn:
            self._drawn, (below, above) = mosaic.key, mosaic.joined()
            most = round_step(max(float(below.max()), float(above.max()), 1e-4))
            # Each column reaches to the next, so that single samples join into a line.
            lows = np.minimum(-below, np.r_[above[1:], above[-1]]) - most / _WAVEFORM_ROWS
            highs = np.maximum(above, -np.r_[below[1:], below[-1]]) + most / _WAVEFORM_ROWS
            levels = np.linspace(-most, most, _WAVEFORM_ROWS, dtype=np.float32)[:, None]
            self._set_scale(-most, most, per_unit=1)
            self._show_shades(
                ((lows <= levels) & (levels <= highs) & (above >= -below)) * np.uint8(2), mosaic.span, (-most, most)
            )


class EnvelopeView(Plot):
    """What rises above the threshold is coloured."""

    dragged = Signal(float)
    dropped = Signal(float)

    def __init__(self, timeline: Timeline, picture: SoundImage) -> None:
        super().__init__(timeline, picture, "dB")
        self._threshold_db: float | None = None
        self._range_db = (-100.0, 0.0)
        self._grabbed: tuple[float, float] | None = None

    @property
    def dragging(self) -> bool:
        return self._grabbed is not None

    def set_threshold(self, threshold_db: float | None) -> None:
        if threshold_db != self._threshold_db:
            self._threshold_db = threshold_db
            self.refresh()

    def y(self, level_db: float) -> float:
        low, high = self._range_db
        return self.height() * (high - level_db) / (high - low)

    def _fill(self) -> None:
        mosaic = self.picture.envelope(self._timeline.span, self.pixels, self)
        range_db, threshold_db = self.picture.envelope_range_db(), self._threshold_db
        self.complete = bool(mosaic and range_db and mosaic.complete)
        self._image.setVisible(bool(mosaic and range_db))
        if not (mosaic and range_db):
            return
        if not self.dragging:
            kept_in = range_db if threshold_db is None else (threshold_db - 4, threshold_db + 4)
            low, high = min(range_db[0], kept_in[0]), max(range_db[1], kept_in[1])
            # In steps, so that the axis seldom moves from one recording to the next.
            self._range_db = low - low % _RANGE_STEP_DB, high + -high % _RANGE_STEP_DB
        low, high = self._range_db
        self._set_scale(low, high, per_unit=1)
        if (mosaic.key, threshold_db, self._range_db) != self._drawn:
            self._drawn = mosaic.key, threshold_db, self._range_db
            level_db = mosaic.joined()
            shade = np.where(level_db > (np.inf if threshold_db is None else threshold_db), 2, 1).astype(np.uint8)
            filled = np.linspace(low, high, _ENVELOPE_ROWS, dtype=np.float32)[:, None] < level_db
            self._show_shades(filled * shade, mosaic.span, (low, high))

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        self._paint_unit(painter)
        if self._threshold_db is not None and self._image.isVisible():
            colours, y = theme.current(), round(self.y(self._threshold_db)) + 0.5
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(colours.text, 1))
            painter.drawLine(QPointF(GUTTER, y), QPointF(self.width(), y))
            painter.setBrush(colours.raised)
            grip = QRectF(self.width() - 30.5, y - 5, 26, 10)
            painter.drawRoundedRect(grip, 5, 5)
            painter.drawLine(QPointF(grip.left() + 8, y), QPointF(grip.right() - 8, y))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._threshold_db is not None and self._near(event):
            self._grabbed = event.position().y(), self._threshold_db

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grabbed:
            (low, high), (from_y, from_db) = self._range_db, self._grabbed
            level_db = from_db + (from_y - event.position().y()) * (high - low) / self.height()
            level_db = round(min(max(level_db, low), high), 1)
            self.set_threshold(level_db)
            self.dragged.emit(level_db)
        else:
            self.viewport().setCursor(Qt.CursorShape.SizeVerCursor if self._near(event) else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._grabbed:
            self._grabbed = None
            self.dropped.emit(self._threshold_db)

    def _near(self, event: QMouseEvent) -> bool:
        return self._threshold_db is not None and abs(event.position().y() - self.y(self._threshold_db)) <= _GRAB_PIXELS


def _softer(colour: QColor) -> QColor:
    ground = theme.current().panel
    return QColor(*((3 * part(colour) + part(ground)) // 4 for part in (QColor.red, QColor.green, QColor.blue)))
