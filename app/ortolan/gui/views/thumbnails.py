"""Small spectrograms of single syllables, for lists and grids that scroll."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QRectF, Signal
from PySide6.QtGui import QImage, QPainter

from ortolan.core.sound import Sound
from ortolan.core.spans import Span
from ortolan.dsp import spectrogram
from ortolan.dsp.envelope import Band
from ortolan.gui import theme
from ortolan.gui.views.cache import AsyncCache

_BUDGET_BYTES = 64 << 20
_COLUMNS = 96
_RANGE_DB = 52


class Thumbnails(QObject):
    """Call `paint` from a paint event, and connect `ready` to the widget's `update`."""

    ready = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.cache = AsyncCache(self, _BUDGET_BYTES, threads=1)
        self.cache.ready.connect(self.ready)

    def image(
        self, sound: Sound, span: Span, window_s: float, asker: object = None, band_hz: Band | None = None
    ) -> QImage | None:
        """`window_s` of sound around the span's middle, faded outside the span and band; None until it is ready.

        Give a set of syllables one `window_s` to put them on a common time scale.
        """
        colours = theme.current()
        key = sound, span, window_s, colours.name, band_hz
        image = self.cache.get(key, partial(draw, sound, span, window_s, colours, band_hz), asker)
        return image if isinstance(image, QImage) else None

    def paint(
        self,
        painter: QPainter,
        rect: QRectF,
        sound: Sound,
        span: Span,
        window_s: float,
        asker: object = None,
        band_hz: Band | None = None,
    ) -> None:
        image = self.image(sound, span, window_s, asker, band_hz)
        if image is None:
            painter.fillRect(rect, theme.current().silence)
        else:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(rect, image)


def draw(sound: Sound, span: Span, window_s: float, colours: theme.Theme, band_hz: Band | None = None) -> QImage:
    rate_hz = sound.rate_hz
    hop = max(round(window_s * rate_hz / _COLUMNS), 1)
    start = round((span[0] + span[1]) / 2 * rate_hz - hop * _COLUMNS / 2)
    fft_size = spectrogram.default_fft_size(rate_hz) // 2
    low_hz, high_hz = spectrogram.default_band_hz(rate_hz)
    if band_hz:
        low_hz, high_hz = min(low_hz, band_hz[0]), min(max(high_hz, band_hz[1]), rate_hz / 2)
    rows = spectrogram.rows_in_band((low_hz, high_hz), rate_hz, fft_size)
    image = spectrogram.columns(sound, start, _COLUMNS, hop, fft_size)[rows]
    times_s = (start + (np.arange(_COLUMNS) + 0.5) * hop) / rate_hz
    inside = np.abs(times_s - (span[0] + span[1]) / 2) <= (span[1] - span[0]) / 2 + hop / rate_hz
    in_band = np.arange(len(image)) >= len(image) // 32
    if band_hz:
        rows_hz = np.arange(fft_size // 2 + 1)[rows] * rate_hz / fft_size
        in_band = np.abs(rows_hz - np.clip(rows_hz, *band_hz)) <= rate_hz / fft_size
    lit = inside & (in_band[::-1, None] | (band_hz is None))
    # Scaled to the syllable itself, so that a quiet one is as legible as a loud one.
    background, _ = spectrogram.contrast(image)
    high = max(float(image[in_band][:, inside].max(initial=0)), background + 25 / spectrogram.DB_PER_STEP)
    low = max(background, high - _RANGE_DB / spectrogram.DB_PER_STEP)
    shades = np.clip((image[::-1] - np.float32(low)) / (high - low), 0, 1) * np.where(lit, 255, 90)
    pixels = colours.pixels[shades.astype(np.uint8)]
    return QImage(pixels.data, _COLUMNS, len(pixels), QImage.Format.Format_RGB32).copy()
