"""The whole recording in a band: where the song is, what is checked, what is doubtful, and what is on screen."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QWidget

from ortolan.dsp import spectrogram
from ortolan.gui import theme
from ortolan.gui.views.sound_image import SoundImage
from ortolan.gui.views.timeline import GUTTER, Timeline
from ortolan.gui.views.track import Track, spread

_SOUND_HEIGHT, _MARKS_HEIGHT = 36, 10


class OverviewLane(QWidget):
    def __init__(self, timeline: Timeline, picture: SoundImage, track: Track) -> None:
        super().__init__()
        self._timeline, self._picture, self._track = timeline, picture, track
        self._sound = QPixmap()
        self._drawn: object = None
        self._asked: object = None
        self._grip_s = 0.0
        self.setFixedHeight(_SOUND_HEIGHT + _MARKS_HEIGHT)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("The whole recording. Click or drag to move the view.")
        for signal in (timeline.changed, picture.changed, track.changed):
            signal.connect(self.update)
        picture.changed.connect(self._outdate)

    @property
    def pixels(self) -> float:
        """The columns that its picture needs."""
        return 0.7 * max(self.width() - GUTTER, 1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        time_s, (start_s, stop_s) = self._time_s(event), self._timeline.span
        self._grip_s = time_s - start_s if start_s <= time_s <= stop_s else self._timeline.width_s / 2
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._timeline.show(self._time_s(event) - self._grip_s)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, lane = theme.current(), max(self.width() - GUTTER, 1)
        scale = lane / self._timeline.duration_s
        self._draw_sound(lane)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colours.panel)
            painter.translate(GUTTER, 0)
            painter.drawPixmap(0, 0, self._sound)
            if self._picture.sound is None:
                return
            self._paint_marks(painter, lane, scale)
            left, right = (edge * scale for edge in self._timeline.span)
            shade = theme.faded(colours.panel, 0.4)
            painter.fillRect(QRectF(0, 0, left, _SOUND_HEIGHT), shade)
            painter.fillRect(QRectF(right, 0, lane - right, _SOUND_HEIGHT), shade)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(colours.accent, 1.5))
            painter.drawRoundedRect(QRectF(left + 0.75, 0.75, max(right - left - 1.5, 2), _SOUND_HEIGHT - 1.5), 2, 2)

    def _paint_marks(self, painter: QPainter, lane: int, scale: float) -> None:
        colours, table, duration_s = theme.current(), self._track.table, self._timeline.duration_s
        checked = np.minimum(np.reshape(self._track.checked, (-1, 2)), duration_s)
        for start_s, stop_s in checked[spread(checked[:, 0], (0, duration_s), lane)].tolist():
            width = max((stop_s - start_s) * scale, 1)
            painter.fillRect(QRectF(start_s * scale, _SOUND_HEIGHT + 2, width, 2), colours.good)
        doubts_s = table.onsets_s[table.doubtful]
        for time_s in doubts_s[spread(doubts_s, (0, duration_s), lane // 4)].tolist():
            painter.fillRect(int(time_s * scale), _SOUND_HEIGHT + 2, 3, _MARKS_HEIGHT - 3, colours.doubt)

    def _outdate(self) -> None:
        self._asked = None

    def _draw_sound(self, lane: int) -> None:
        picture, colours, ratio = self._picture, self._picture.colours, self.devicePixelRatioF()
        duration_s = self._timeline.duration_s
        if (asked := (colours, lane, ratio, duration_s)) == self._asked:
            return
        self._asked = asked
        mosaic, levels = picture.spectrogram((0, duration_s), self.pixels, self, urgent=False), picture.levels()
        key = mosaic and mosaic.key, levels, picture.band_hz, asked
        if key == self._drawn:
            return
        self._drawn = key
        self._sound = QPixmap(round(lane * ratio), round(_SOUND_HEIGHT * ratio))
        self._sound.fill(colours.silence)
        if mosaic and levels and picture.sound:
            rows = mosaic.joined()[spectrogram.rows_in_band(picture.band_hz, picture.sound.rate_hz, picture.fft_size)]
            starts = np.unique(np.linspace(0, len(rows), self._sound.height(), endpoint=False).astype(int))
            shades = np.clip((np.arange(256) - levels[0]) * 255 / (levels[1] - levels[0]), 0, 255).astype(int)
            pixels = colours.pixels[shades][np.maximum.reduceat(rows, starts)[::-1]]
            image = QImage(pixels.data, pixels.shape[1], len(pixels), QImage.Format.Format_RGB32)
            with QPainter(self._sound) as painter:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                source = QRectF(0, 0, image.width() * duration_s / mosaic.span[1], image.height())
                painter.drawImage(QRectF(self._sound.rect()), image, source)
        self._sound.setDevicePixelRatio(ratio)

    def _time_s(self, event: QMouseEvent) -> float:
        return (event.position().x() - GUTTER) / max(self.width() - GUTTER, 1) * self._timeline.duration_s
