"""The two lanes that show the sound itself: its spectrogram and its envelope."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QLineF, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QResizeEvent

from ortolan.dsp import spectrogram
from ortolan.gui import theme
from ortolan.gui.drawing import RIGHT, draw_text
from ortolan.gui.views.sound_image import SoundImage
from ortolan.gui.views.timeline import GUTTER, Timeline
from ortolan.gui.views.track import Track

_MOST_BOUNDS = 120
_ENVELOPE_ROWS = 128
_GRAB_PIXELS = 9


class Plot(pg.GraphicsView):
    """One image with an axis at its left. Whatever lies over it is painted in pixels, in one pass."""

    def __init__(self, timeline: Timeline, picture: SoundImage, unit: str) -> None:
        super().__init__(background=None)
        self._timeline, self._picture, self._unit = timeline, picture, unit
        self._drawn: object = None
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
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self.setViewportUpdateMode(self.ViewportUpdateMode.BoundingRectViewportUpdate)
        self._recolour()
        timeline.changed.connect(self.refresh)
        picture.changed.connect(self.refresh)

    @property
    def pixels(self) -> float:
        return (self.width() - GUTTER) * self.devicePixelRatioF()

    def refresh(self) -> None:
        if self.isVisible():
            self._box.setXRange(*self._timeline.span, padding=0)
            self._fill()
            self.viewport().update()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if hasattr(self, "_axis"):
            self._box.setGeometry(QRectF(GUTTER, 0, max(self.width() - GUTTER, 1), self.height()))
            self._axis.setGeometry(QRectF(0, 0, GUTTER, self.height()))
            self._drawn = None
            self.refresh()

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
        self._box.setYRange(low, high, padding=0)
        low, high, height = low / per_unit, high / per_unit, max(self.height(), 1)
        if (low, high, height) != getattr(self, "_scale", None):
            self._scale = low, high, height
            step = round_step((high - low) * min(44, height / 4) / height)
            margin = (high - low) / height
            ticks = np.arange(np.ceil((low + 7 * margin) / step), (high - 21 * margin) / step) * step
            self._axis.setRange(low, high)
            self._axis.setTicks([[(tick, f"{tick:g}".replace("-", "−")) for tick in ticks.tolist()]])

    def _paint_unit(self, painter: QPainter) -> None:
        draw_text(painter, QRectF(0, 0, GUTTER - 6, 14), self._unit, theme.current().muted, 0.85, align=RIGHT)


def round_step(least: float) -> float:
    """The smallest of 1, 2, 5, 10 and so on, at any power of ten, that is at least this much."""
    power = 10 ** np.floor(np.log10(least))
    return float(next(step * power for step in (1, 2, 5, 10) if step * power >= least))


class SpectrogramView(Plot):
    def __init__(self, timeline: Timeline, picture: SoundImage, track: Track) -> None:
        super().__init__(timeline, picture, "kHz")
        self._track = track
        self.playhead_s: float | None = None
        track.pointed.connect(self.viewport().update)

    def set_playhead(self, time_s: float | None) -> None:
        for each in (self.playhead_s, time_s):
            if each is not None and self._timeline.span[0] <= each <= self._timeline.span[1]:
                self.viewport().update(QRect(int(self._timeline.x(each, self.width())) - 3, 0, 7, self.height()))
        self.playhead_s = time_s

    def _fill(self) -> None:
        picture, colours = self._picture, theme.current()
        mosaic, levels = picture.spectrogram(self._timeline.span, self.pixels, self), picture.levels()
        self._set_scale(*picture.band_hz, per_unit=1000)
        self.complete = bool(mosaic and levels and mosaic.complete)
        self._image.setVisible(bool(mosaic and levels))
        if mosaic and levels and picture.sound and (mosaic.key, levels, picture.band_hz) != self._drawn:
            self._drawn = mosaic.key, levels, picture.band_hz
            rows = spectrogram.rows_in_band(picture.band_hz, picture.sound.rate_hz, picture.fft_size)
            bin_hz = picture.sound.rate_hz / picture.fft_size
            (start_s, stop_s), height_hz = mosaic.span, (rows.stop - rows.start) * bin_hz
            self._image.setImage(mosaic.joined()[rows], autoLevels=False, levels=levels, lut=colours.colour_map)
            self._image.setRect(start_s, (rows.start - 0.5) * bin_hz, stop_s - start_s, height_hz)

    def drawBackground(self, painter: QPainter, rect: QRectF) -> None:
        super().drawBackground(painter, rect)
        if not self._image.isVisible():
            painter.fillRect(self._box.geometry(), theme.current().silence)

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        colours, track = theme.current(), self._track
        self._paint_unit(painter)
        area = QRectF(GUTTER, 0, self.width() - GUTTER, self.height())
        painter.setClipRect(area, Qt.ClipOperation.IntersectClip)
        painter.setPen(colours.line)
        painter.drawRect(area.adjusted(0, 0, -1, -1))
        if self._picture.problem:
            painter.setFont(theme.font(1.1))
            painter.setPen(colours.text)
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(area.adjusted(30, 0, -30, 0), flags, self._picture.problem)
            return
        visible = track.table.touching(self._timeline.span)
        if visible.stop - visible.start <= _MOST_BOUNDS:
            edges = [*track.table.onsets_s[visible].tolist(), *track.table.offsets_s[visible].tolist()]
            self._lines(painter, edges, QPen(theme.faded(colours.bound, 0.3), 1), top=self.height() - 7)
        self._lines(painter, list(track.dragged or track.selected_span or ()), QPen(theme.faded(colours.bound, 0.8), 1))
        if track.cursor_s is not None and not track.dragged:
            self._lines(painter, [track.cursor_s], QPen(colours.accent, 1, Qt.PenStyle.DashLine))
        if self.playhead_s is not None:
            self._lines(painter, [self.playhead_s], QPen(colours.accent, 2))

    def _lines(self, painter: QPainter, times_s: list[float], pen: QPen, top: int = 0) -> None:
        places = (self._timeline.x(time_s, self.width()) for time_s in times_s)
        painter.setPen(pen)
        painter.drawLines([QLineF(x, top, x, self.height()) for x in places if 0 <= x <= self.width()])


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
        mosaic = self._picture.envelope(self._timeline.span, self.pixels, self)
        range_db, threshold_db = self._picture.envelope_range_db(), self._threshold_db
        self.complete = bool(mosaic and range_db and mosaic.complete)
        self._image.setVisible(bool(mosaic and range_db))
        if not (mosaic and range_db):
            return
        if not self.dragging:
            kept_in = range_db if threshold_db is None else (threshold_db - 4, threshold_db + 4)
            self._range_db = min(range_db[0], kept_in[0]), max(range_db[1], kept_in[1])
        low, high = self._range_db
        self._set_scale(low, high, per_unit=1)
        if (mosaic.key, threshold_db, self._range_db) != self._drawn:
            self._drawn = mosaic.key, threshold_db, self._range_db
            colours, level_db = theme.current(), mosaic.joined()
            shade = np.where(level_db > (np.inf if threshold_db is None else threshold_db), 2, 1).astype(np.uint8)
            filled = np.linspace(low, high, _ENVELOPE_ROWS, dtype=np.float32)[:, None] < level_db
            shades = (colours.panel, _softer(colours.faint), _softer(colours.accent))
            table = np.array([(each.red(), each.green(), each.blue()) for each in shades], np.uint8)
            self._image.setImage(filled * shade, autoLevels=False, levels=(0, 2), lut=table)
            self._image.setRect(mosaic.span[0], low, mosaic.span[1] - mosaic.span[0], high - low)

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
