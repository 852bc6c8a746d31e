"""One channel's spectrogram, with nothing over it but thin outlines: bounds, boxes, the selection and the cursor."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QRect, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from ortolan.core.spans import Span
from ortolan.core.syllable_table import CONFIRMED, Rows
from ortolan.dsp import spectrogram
from ortolan.gui import theme
from ortolan.gui.drawing import RIGHT, draw_text
from ortolan.gui.views.plots import Plot
from ortolan.gui.views.sound_image import SoundImage
from ortolan.gui.views.timeline import GUTTER, Timeline
from ortolan.gui.views.track import Region, Track

_MOST_BOUNDS, _MOST_BOXES = 120, 400
_HANDLE = 5


class SpectrogramView(Plot):
    def __init__(self, timeline: Timeline, picture: SoundImage, track: Track) -> None:
        super().__init__(timeline, picture, "kHz")
        self._track = track
        self.playhead_s: float | None = None
        self.channel: int | None = None
        """None for the recording's own."""
        self._own, self._named, self.scanning = 0, False, False
        self.shown: tuple[NDArray[np.uint8], Span] | None = None
        """The bytes on show, at every frequency, and the time that they cover."""
        track.pointed.connect(self.viewport().update)

    @property
    def hz_per_pixel(self) -> float:
        return (self.picture.band_hz[1] - self.picture.band_hz[0]) / max(self.height(), 1)

    @property
    def highest_hz(self) -> float:
        return self.picture.sound.rate_hz / 2 if self.picture.sound else self.picture.band_hz[1]

    @property
    def _shown_channel(self) -> int:
        return self._own if self.channel is None else self.channel

    def hz(self, y: float) -> float:
        """The frequency at a height, within those on show."""
        return round(self.picture.band_hz[1] - min(max(y, 0), self.height()) * self.hz_per_pixel, 1)

    def y_of(self, hz: Any) -> Any:
        return (self.picture.band_hz[1] - hz) / self.hz_per_pixel

    def shows(self, rows: Rows) -> NDArray[np.bool_]:
        """Which events are on this channel."""
        numbers = np.where(rows["channel_number"], rows["channel_number"], self._own + 1)
        return numbers == self._shown_channel + 1

    def set_channel(self, channel: int | None, own: int, named: bool) -> None:
        if (channel, own, named) != (self.channel, self._own, self._named):
            self.channel, self._own, self._named = channel, own, named
            self.viewport().update()

    def spectrum_db(self, span: Span) -> NDArray[np.float64] | None:
        """The mean power at each frequency, over the columns of the picture that touch a span."""
        if self.shown is None:
            return None
        image, (start_s, stop_s) = self.shown
        first, last = (int((edge - start_s) / (stop_s - start_s) * image.shape[1]) for edge in span)
        return spectrogram.mean_db(part) if (part := image[:, max(first, 0) : max(last + 1, 0)]).size else None

    def set_playhead(self, time_s: float | None) -> None:
        for each in (self.playhead_s, time_s):
            if each is not None and self._timeline.span[0] <= each <= self._timeline.span[1]:
                self.viewport().update(QRect(int(self._timeline.x(each, self.width())) - 3, 0, 7, self.height()))
        self.playhead_s = time_s

    def _fill(self) -> None:
        picture = self.picture
        mosaic, levels = picture.spectrogram(self._timeline.span, self.pixels, self), picture.levels()
        self._set_scale(*picture.band_hz, per_unit=1000)
        self.scanning = bool(mosaic and mosaic.scanning)
        self.complete = bool(mosaic and levels and mosaic.complete)
        if mosaic and mosaic.complete and not levels and not picture.problem:
            levels = picture.levels(spectrogram.contrast(mosaic.joined()[:, ::8]))
        self._image.setVisible(bool(mosaic and levels))
        if not (mosaic and levels and picture.sound):
            self.shown = self._drawn = None
        elif (key := (mosaic.key, levels, picture.band_hz, picture.display.grey)) != self._drawn:
            self._drawn, self.shown = key, (mosaic.joined(), mosaic.span)
            rows = spectrogram.rows_in_band(picture.band_hz, picture.sound.rate_hz, picture.fft_size)
            bin_hz = picture.sound.rate_hz / picture.fft_size
            (start_s, stop_s), height_hz = mosaic.span, (rows.stop - rows.start) * bin_hz
            self._image.setImage(self.shown[0][rows], autoLevels=False, levels=levels, lut=picture.colours.colour_map)
            self._image.setRect(start_s, (rows.start - 0.5) * bin_hz, stop_s - start_s, height_hz)

    def _looks(self) -> tuple[object, ...]:
        return *super()._looks(), self.scanning

    def drawBackground(self, painter: QPainter, rect: QRectF) -> None:
        super().drawBackground(painter, rect)
        if not self._image.isVisible():
            painter.fillRect(self._box.geometry(), self.picture.colours.silence)

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        colours, track = theme.current(), self._track
        self._paint_unit(painter)
        if self._named:
            draw_text(painter, QRectF(3, self.height() - 15, GUTTER, 14), f"Ch {self._shown_channel + 1}", colours.text)
        area = QRectF(GUTTER, 0, self.width() - GUTTER, self.height())
        painter.setClipRect(area, Qt.ClipOperation.IntersectClip)
        painter.setPen(colours.line)
        painter.drawRect(area.adjusted(0, 0, -1, -1))
        if self.picture.problem:
            painter.setFont(theme.font(1.1))
            painter.setPen(colours.text)
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(area.adjusted(30, 0, -30, 0), flags, self.picture.problem)
            return
        if self.scanning:
            note = "Still looking for short sounds…"
            draw_text(painter, QRectF(GUTTER, 2, area.width() - 6, 16), note, colours.text, 0.85, align=RIGHT)
        self._paint_events(painter)
        pen = QPen(theme.faded(colours.bound, 0.8), 1)
        if region := track.dragged_region or track.selected_region:
            self._outline(painter, region, pen, handles=True)
        if track.measured:
            self._outline(painter, track.measured, QPen(colours.accent, 1.5, Qt.PenStyle.DashLine))
        elif track.cursor_s is not None and not track.dragged:
            self._lines(painter, [track.cursor_s], QPen(colours.accent, 1, Qt.PenStyle.DashLine))
        if self.playhead_s is not None:
            self._lines(painter, [self.playhead_s], QPen(colours.accent, 2))

    def _paint_events(self, painter: QPainter) -> None:
        table, colours = self._track.table, theme.current()
        visible = table.touching(self._timeline.span)
        if (count := visible.stop - visible.start) > _MOST_BOXES:
            return  # They would hide the sound. The strip shows where they are.
        rows, doubtful = table.rows[visible], table.doubtful[visible]
        here = self.shows(rows)
        outlined = here & ((rows["band_hz"][:, 1] > 0) | self._named)
        if count <= _MOST_BOUNDS:
            edges = [*rows["onset_s"][here & ~outlined].tolist(), *rows["offset_s"][here & ~outlined].tolist()]
            self._lines(painter, edges, QPen(theme.faded(colours.bound, 0.3), 1), top=self.height() - 7)
        if not outlined.any():
            return
        rows, doubtful = rows[outlined], doubtful[outlined]
        lefts, rights = (self._timeline.x(rows[edge], self.width()) for edge in ("onset_s", "offset_s"))
        lows, highs = rows["band_hz"].T
        tops, bottoms = (np.clip(self.y_of(hz), 1, self.height() - 2) for hz in (np.where(highs, highs, np.inf), lows))
        lefts, rights = np.maximum(lefts, 0), np.minimum(rights, self.width() + 2)
        boxes = np.column_stack([lefts, tops, rights - lefts, bottoms - tops])
        looks = np.where(doubtful, -1, 2 * rows["label"] + (rows["state"] == CONFIRMED))
        if count <= _MOST_BOUNDS:
            self._halo(painter, [QRectF(*box) for box in boxes.tolist()])
        for look in np.unique(looks).tolist():
            ink = colours.doubt if look < 0 else self._track.colour(table.vocabulary.names[look // 2])
            solid = look > 0 and look % 2
            painter.setPen(
                QPen(
                    ink.darker(140) if colours.name == "light" else ink,
                    1,
                    Qt.PenStyle.SolidLine if solid else Qt.PenStyle.DashLine,
                )
            )
            painter.drawRects([QRectF(*box) for box in boxes[looks == look].tolist()])

    def _halo(self, painter: QPainter, boxes: list[QRectF]) -> None:
        """Keeps an outline visible on sound of its own colour. Three thin lines paint faster than a wide one."""
        painter.setPen(QPen(theme.faded(self.picture.colours.silence, 0.7), 1))
        painter.drawRects([box.adjusted(by, by, -by, -by) for box in boxes for by in (-1, 0, 1)])

    def _outline(self, painter: QPainter, region: Region, pen: QPen, handles: bool = False) -> None:
        if (self._own if region.channel is None else region.channel) != self._shown_channel:
            return
        if region.band_hz is None:
            self._lines(painter, list(region.span), pen)
            return
        left, right = (min(max(self._timeline.x(edge, self.width()), 0), self.width() + 9) for edge in region.span)
        bottom, top = (min(max(self.y_of(hz), 1), self.height() - 2) for hz in region.band_hz)
        box = QRectF(left, top, right - left, bottom - top)
        painter.setPen(pen)
        painter.drawRect(box)
        for corner in (box.topLeft(), box.topRight(), box.bottomLeft(), box.bottomRight()) if handles else ():
            painter.fillRect(QRectF(corner.x() - _HANDLE / 2, corner.y() - _HANDLE / 2, _HANDLE, _HANDLE), pen.color())

    def _lines(self, painter: QPainter, times_s: list[float], pen: QPen, top: int = 0) -> None:
        places = (self._timeline.x(time_s, self.width()) for time_s in times_s)
        painter.setPen(pen)
        painter.drawLines([QLineF(x, top, x, self.height()) for x in places if 0 <= x <= self.width()])
