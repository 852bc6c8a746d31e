"""The spectrum of the selection or the swept stretch, else of the moment under the pointer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen

from ortolan.dsp import spectrogram
from ortolan.gui import theme
from ortolan.gui.drawing import CENTRE, draw_text
from ortolan.gui.views.gestures import Pointer
from ortolan.gui.views.lanes import Lanes
from ortolan.gui.views.plots import round_step
from ortolan.gui.widgets import Panel

_RANGE_DB, _GRID_DB = 60, 20


class SpectrumPanel(Panel):
    def __init__(self, lanes: Lanes) -> None:
        super().__init__()
        self._lanes = lanes
        self._pointer: Pointer | None = None
        self.setFixedHeight(140)
        self.setToolTip(
            "The mean spectrum of the selection, else the spectrum under the pointer. Lines are 20 dB apart"
        )
        for signal in (lanes.track.pointed, lanes.picture.changed, lanes.timeline.changed):
            signal.connect(self.update)
        lanes.gestures.hovered.connect(self._point)
        self.hide()

    def spectrum(self) -> tuple[NDArray[Any], NDArray[Any]] | None:
        """Frequencies in Hz and their levels in dB, within the box if there is one."""
        track, pointer = self._lanes.track, self._pointer
        if region := track.measured or track.selected_region:
            plot, span, band_hz = self._lanes.plot_of(region.channel), region.span, region.band_hz
        elif pointer and pointer.plot:
            plot, span, band_hz = pointer.plot, (pointer.time_s, pointer.time_s), None
        else:
            return None
        picture = plot.picture
        if picture.sound is None or (levels_db := plot.spectrum_db(span)) is None:
            return None
        size = 2 * (len(levels_db) - 1)
        rows = spectrogram.rows_in_band(band_hz or picture.band_hz, picture.sound.rate_hz, size)
        return np.fft.rfftfreq(size, 1 / picture.sound.rate_hz)[rows], levels_db[rows]

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        colours, area = theme.current(), QRectF(self.rect()).adjusted(12, 28, -12, -22)
        heading = QRectF(12, 6, area.width(), 18)
        with QPainter(self) as painter:
            if (found := self.spectrum()) is None:
                draw_text(painter, heading, "Spectrum: point at a sound", colours.muted, 0.92)
                return
            (frequencies_hz, levels_db), peak = found, found[1].argmax()
            title = f"Peak {frequencies_hz[peak] / 1000:.2f} kHz, {levels_db[peak]:.0f} dB".replace("-", "−")
            draw_text(painter, heading, title, colours.text, 0.92, bold=True)
            ends_hz, across = frequencies_hz[[0, -1]], (area.left(), area.right())
            for drop_db in range(0, _RANGE_DB + 1, _GRID_DB):
                painter.fillRect(
                    QRectF(area.left(), area.top() + area.height() * drop_db / _RANGE_DB, area.width(), 1), colours.line
                )
            step_hz = round_step((ends_hz[1] - ends_hz[0]) / 5)
            for tick_hz in np.arange(np.ceil(ends_hz[0] / step_hz) * step_hz, ends_hz[1], step_hz).tolist():
                place = QRectF(float(np.interp(tick_hz, ends_hz, across)) - 20, area.bottom() + 3, 40, 14)
                draw_text(painter, place, f"{tick_hz / 1000:g}", colours.muted, 0.85, align=CENTRE)
            xs = np.interp(frequencies_hz, ends_hz, across)
            ys = np.interp(levels_db[peak] - levels_db, (0, _RANGE_DB), (area.top(), area.bottom()))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(colours.accent, 1, Qt.PenStyle.SolidLine))
            painter.drawPolyline([QPointF(*point) for point in zip(xs.tolist(), ys.tolist(), strict=True)])

    def _point(self, pointer: Pointer | None) -> None:
        self._pointer = pointer
        self.update()
