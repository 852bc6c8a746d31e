"""Small spectrograms of single syllables, for lists and grids that scroll."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QRectF, Signal
from PySide6.QtGui import QImage, QPainter

from ortolan.core.sound import Sound
from ortolan.core.spans import Span
from ortolan.dsp import spectrogram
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

    def image(self, sound: Sound, span: Span, window_s: float, asker: object = None) -> QImage | None:
        """`window_s` of sound around the span's middle, faded outside the span; None until it is ready or if it fails.

        Give a set of syllables one `window_s` to put them on a common time scale.
        """
        colours = theme.current()
        key = sound, span, window_s, colours.name
        image = self.cache.get(key, partial(draw, sound, span, window_s, colours), asker)
        return image if isinstance(image, QImage) else None

    def paint(
        self, painter: QPainter, rect: QRectF, sound: Sound, span: Span, window_s: float, asker: object = None
    ) -> None:
        image = self.image(sound, span, window_s, asker)
        if image is None:
            painter.fillRect(rect, theme.current().silence)
        else:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(rect, image)


def draw(sound: Sound, span: Span, window_s: float, colours: theme.Theme) -> QImage:
    rate_hz = sound.rate_hz
    hop = max(round(window_s * rate_hz / _COLUMNS), 1)
    start = round((span[0] + span[1]) / 2 * rate_hz - hop * _COLUMNS / 2)
    fft_size = spectrogram.default_fft_size(rate_hz) // 2
    rows = spectrogram.rows_in_band(spectrogram.default_band_hz(rate_hz), rate_hz, fft_size)
    image = spectrogram.columns(sound, start, _COLUMNS, hop, fft_size)[rows]
    times_s = (start + (np.arange(_COLUMNS) + 0.5) * hop) / rate_hz
    inside = np.abs(times_s - (span[0] + span[1]) / 2) <= (span[1] - span[0]) / 2 + hop / rate_hz
    # Scaled to the syllable itself, so that a quiet one is as legible as a loud one.
    background, _ = spectrogram.contrast(image)
    high = max(float(image[len(image) // 32 :, inside].max()), background + 25 / spectrogram.DB_PER_STEP)
    low = max(background, high - _RANGE_DB / spectrogram.DB_PER_STEP)
    shades = np.clip((image[::-1] - np.float32(low)) / (high - low), 0, 1) * np.where(inside, 255, 90)
    pixels = colours.pixels[shades.astype(np.uint8)]
    return QImage(pixels.data, _COLUMNS, len(pixels), QImage.Format.Format_RGB32).copy()
