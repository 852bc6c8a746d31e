"""One sound's spectrogram and envelope, put together from cached tiles. Cost follows the screen, not the file."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal

from ortolan.core.errors import OrtolanError
from ortolan.core.sound import ArraySound, Sound
from ortolan.core.spans import Span
from ortolan.dsp import spectrogram
from ortolan.dsp.envelope import SILENCE_DB, envelope, to_db
from ortolan.gui.views.cache import AsyncCache
from ortolan.gui.widgets import delayed

TILE_BUDGET_BYTES = 96 << 20

_TILE = 256
_MOST_ZOOM_LEVELS = 6
_Kind = tuple[Sound, Callable[..., NDArray[Any]], tuple[int, ...]]
"""A sound, the function that makes its columns, and that function's further arguments."""


@dataclass(frozen=True)
class DisplaySettings:
    """How spectrograms are drawn. None is "whatever suits the sample rate"."""

    fft_size: int | None = None
    band_hz: tuple[float, float] | None = None
    floor_db: float = 0.0
    """Added to the automatic level below which all is silence."""
    ceiling_db: float = 0.0
    """Added to the automatic level of the brightest colour."""


class Mosaic(NamedTuple):
    tiles: list[NDArray[Any]]
    span: Span
    key: object
    """Equal for equal contents, so that a view can skip the drawing."""
    complete: bool

    def joined(self) -> NDArray[Any]:
        return np.concatenate(self.tiles, axis=-1)


class SoundImage(QObject):
    changed = Signal()
    """Another sound or display, or more of its tiles."""

    def __init__(self, parent: QObject, cache: AsyncCache) -> None:
        super().__init__(parent)
        self.sound: Sound | None = None
        self.display = DisplaySettings()
        self.problem = ""
        self._cache = cache
        self._soon = delayed(self, self.changed, 2)
        cache.ready.connect(self._arrived)

    def show(self, sound: Sound | None, problem: str = "") -> None:
        if sound != self.sound or problem != self.problem:
            self.sound, self.problem = sound, problem
            self._cache.forget_failures()
            self.changed.emit()

    def set_display(self, display: DisplaySettings) -> None:
        self.display = display
        self.changed.emit()

    @property
    def fft_size(self) -> int:
        return self._fft_size(self.sound) if self.sound else 512

    @property
    def band_hz(self) -> tuple[float, float]:
        rate_hz = self.sound.rate_hz if self.sound else 32_000
        wanted = self.display.band_hz
        if wanted is None or wanted[0] >= rate_hz / 2:
            return spectrogram.default_band_hz(rate_hz)
        return wanted[0], min(wanted[1], rate_hz / 2)

    def levels(self) -> tuple[float, float] | None:
        """The bytes of the darkest and brightest colour; None until they are known."""
        automatic = self._whole(self.sound, spectrogram.recording_contrast, self.fft_size)
        if automatic is None:
            return None
        low = automatic[0] + self.display.floor_db / spectrogram.DB_PER_STEP
        return low, max(automatic[1] + self.display.ceiling_db / spectrogram.DB_PER_STEP, low + 4)

    def envelope_range_db(self) -> tuple[float, float] | None:
        return self._whole(self.sound, _envelope_range_db)

    def spectrogram(self, span: Span, pixels: float, asker: object, urgent: bool = True) -> Mosaic | None:
        self._cache.withdraw(asker)
        return None if self.sound is None else self._spectrogram(self.sound, span, pixels, asker, urgent)

    def envelope(self, span: Span, pixels: float, asker: object) -> Mosaic | None:
        """The highest level in each column, in dB."""
        self._cache.withdraw(asker)
        return None if self.sound is None else self._envelope(self.sound, span, pixels, asker, urgent=True)

    def prepare(self, sound: Sound, span: Span, pixels: float, with_envelope: bool = False) -> None:
        """Work ahead on what will probably be shown next, so that a slow drive is not felt."""
        self._cache.withdraw(self)
        self._whole(sound, spectrogram.recording_contrast, self._fft_size(sound), urgent=False)
        self._spectrogram(sound, span, pixels, self, urgent=False)
        if with_envelope:
            self._whole(sound, _envelope_range_db, urgent=False)
            self._envelope(sound, span, pixels, self, urgent=False)

    def _envelope(self, sound: Sound, span: Span, pixels: float, asker: object, urgent: bool) -> Mosaic:
        # Finer than the screen, or the maximum would close the short gaps that the threshold is set by.
        blank, hop = np.full(_TILE, SILENCE_DB, np.float32), _hop(sound, span, 1.4 * pixels, 4)
        return self._mosaic((sound, _envelope_columns, ()), blank, hop, span, asker, urgent)

    def _fft_size(self, sound: Sound) -> int:
        return self.display.fft_size or spectrogram.default_fft_size(sound.rate_hz)

    def _spectrogram(self, sound: Sound, span: Span, pixels: float, asker: object, urgent: bool) -> Mosaic:
        size = self._fft_size(sound)
        blank = np.zeros((size // 2 + 1, _TILE), np.uint8)
        hop = _hop(sound, span, pixels, max(size // 32, 4))
        return self._mosaic((sound, spectrogram.columns, (size,)), blank, hop, span, asker, urgent)

    def _whole(self, sound: Sound | None, measure: Callable[..., Any], *more: int, urgent: bool = True) -> Any:
        if sound is None:
            return None
        value = self._cache.get((sound, measure, more), partial(measure, sound, *more), None, urgent)
        return self._unless_failed(sound, value)

    def _mosaic(self, kind: _Kind, blank: NDArray[Any], hop: int, span: Span, asker: object, urgent: bool) -> Mosaic:
        sound, columns, more = kind
        frames = hop * _TILE
        last_of_all = max(sound.frames - 1, 0) // frames
        first, last = (min(int(edge * sound.rate_hz) // frames, last_of_all) for edge in span)

        def tile(index: int, urgent: bool) -> NDArray[Any] | None:
            make = partial(columns, sound, index * frames, _TILE, hop, *more)
            return self._unless_failed(sound, self._cache.get((*kind, hop, index), make, asker, urgent))

        found = {index: tile(index, urgent) for index in range(last, first - 1, -1)}
        for index in (last + 1, first - 1):
            if 0 <= index <= last_of_all:
                tile(index, urgent=False)
        tiles = [
            self._from_other_zoom(kind, hop, index, blank) if (each := found[index]) is None else each
            for index in range(first, last + 1)
        ]
        present = tuple(index for index, each in found.items() if each is not None)
        covered = first * frames / sound.rate_hz, (last + 1) * frames / sound.rate_hz
        return Mosaic(tiles, covered, (sound, more, hop, first, last, present), len(present) == len(tiles))

    def _from_other_zoom(self, kind: _Kind, hop: int, index: int, blank: NDArray[Any]) -> NDArray[Any]:
        """The same stretch from another zoom, so that zooming never flashes blank."""
        halves = [self._cache.peek((*kind, hop // 2, 2 * index + half)) for half in (0, 1)]
        if all(isinstance(half, np.ndarray) for half in halves):
            return np.concatenate(halves, axis=-1)[..., ::2]
        for level in range(1, _MOST_ZOOM_LEVELS + 1):
            if isinstance(coarse := self._cache.peek((*kind, hop << level, index >> level)), np.ndarray):
                width = _TILE >> level
                start = index % (1 << level) * width
                return np.repeat(coarse[..., start : start + width], 1 << level, axis=-1)
        return np.concatenate([half if isinstance(half, np.ndarray) else blank for half in halves], axis=-1)[..., ::2]

    def _unless_failed(self, sound: Sound, value: Any) -> Any:
        if not isinstance(value, OrtolanError):
            return value
        if sound == self.sound:
            self.problem = str(value)
        return None

    def _arrived(self, key: tuple[Any, ...]) -> None:
        if key[0] == self.sound and not self._soon.isActive():
            self._soon.start()


def _hop(sound: Sound, span: Span, pixels: float, finest: int) -> int:
    frames_per_pixel = (span[1] - span[0]) * sound.rate_hz / max(pixels, 1)
    return 1 << round(math.log2(max(frames_per_pixel, finest)))


def _envelope_columns(sound: Sound, start: int, count: int, hop: int) -> NDArray[np.float32]:
    used = min(hop, spectrogram.MOST_FRAMES_PER_COLUMN)
    inside = min(count, max(-(-(sound.frames - start) // hop), 0))
    power = np.zeros(count, np.float32)
    if used == hop and inside:
        power[:inside] = np.maximum.reduceat(envelope(sound, start, start + count * hop), np.arange(inside) * hop)
    else:
        firsts = (start + column * hop + (hop - used) // 2 for column in range(inside))
        power[:inside] = [envelope(sound, first, first + used).max(initial=0) for first in firsts]
    return to_db(np.nan_to_num(power))


def _envelope_range_db(sound: Sound) -> tuple[float, float]:
    sample = ArraySound(np.nan_to_num(spectrogram.spread_stretches(sound, 40, 4096)).ravel(), sound.rate_hz)
    # The joins between stretches click, so only their middles count.
    levels = to_db(envelope(sample, 0, sample.frames).reshape(-1, 4096)[:, 512:-512:32])
    levels = levels[levels > SILENCE_DB]
    low, high = np.percentile(levels, (3, 100)) if len(levels) else (-100, -60)
    return float(low) - 4, float(max(high, low + 35)) + 6
