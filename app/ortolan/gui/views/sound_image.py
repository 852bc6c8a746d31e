"""One sound's spectrogram and envelope, put together from cached tiles. Cost follows the screen, not the file."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal

from ortolan.core.errors import OrtolanError
from ortolan.core.sound import Sound
from ortolan.core.spans import Span
from ortolan.dsp import spectrogram
from ortolan.dsp.envelope import SILENCE_DB, Band
from ortolan.dsp.lane_columns import envelope_columns, envelope_range_db, waveform_columns
from ortolan.gui import theme
from ortolan.gui.views.buffered import MOST_BUFFERED_FRAMES, BufferedSound, CoalescedSound
from ortolan.gui.views.cache import AsyncCache
from ortolan.gui.views.scans import ScannedColumns, Scans, scan_hop
from ortolan.gui.widgets import delayed

TILE_BUDGET_BYTES = 64 << 20

_TILE = 256
_MOST_ZOOM_LEVELS = 6
_SOUNDS_BUFFERED = 3


@dataclass(frozen=True)
class DisplaySettings:
    """How spectrograms are drawn. None is "whatever suits the sample rate"."""

    fft_size: int | None = None
    band_hz: tuple[float, float] | None = None
    floor_db: float = 0.0
    """Added to the automatic level below which all is silence."""
    ceiling_db: float = 0.0
    """Added to the automatic level of the brightest colour."""
    grey: bool = False


class Mosaic(NamedTuple):
    joined: Callable[[], NDArray[Any]]
    span: Span
    key: object
    """Equal for equal contents, so that a view can skip the drawing."""
    complete: bool
    scanning: bool
    """Whether short sounds may still be missing from it."""


class SoundImage(QObject):
    changed = Signal()
    """Another sound or display, or more of its tiles."""

    def __init__(self, parent: QObject, cache: AsyncCache, scans: Scans) -> None:
        super().__init__(parent)
        self.sound: Sound | None = None
        self.display = DisplaySettings()
        self.problem = ""
        self._cache, self._scans = cache, scans
        self._included_hz: Band | None = None
        self._envelope_hz: Band | None = None
        self._scanners: set[object] = set()
        self._buffered: Callable[..., Sound] = lru_cache(_SOUNDS_BUFFERED)(BufferedSound)
        self._soon = delayed(self, self.changed, 2)
        cache.ready.connect(self._arrived)
        scans.advanced.connect(self._scanned)

    def show(self, sound: Sound | None, problem: str = "") -> None:
        if sound != self.sound or problem != self.problem:
            self.sound, self.problem, self._included_hz = sound, problem, None
            while self._scanners:
                self._scans.withdraw(self._scanners.pop())
            self._cache.forget_failures()
            self.changed.emit()

    def set_display(self, display: DisplaySettings) -> None:
        if display != self.display:
            self.display = display
            self.changed.emit()

    def include(self, band_hz: Band | None) -> None:
        """Widen the automatic frequency range, for this sound, until it holds a band."""
        low_hz, high_hz = self.band_hz
        if band_hz and self.sound and self.display.band_hz is None:
            wanted = max(band_hz[0], 0), min(band_hz[1], self.sound.rate_hz / 2)
            if wanted[0] < low_hz - 1 or wanted[1] > high_hz + 1:
                self._included_hz = min(wanted[0], low_hz), max(wanted[1], high_hz)
                self.changed.emit()

    def set_envelope_band(self, band_hz: Band | None) -> None:
        if band_hz != self._envelope_hz:
            self._envelope_hz = band_hz
            self.changed.emit()

    @property
    def colours(self) -> theme.Theme:
        return theme.current().in_grey if self.display.grey else theme.current()

    @property
    def fft_size(self) -> int:
        return self._fft_size(self.sound) if self.sound else 512

    @property
    def band_hz(self) -> Band:
        rate_hz = self.sound.rate_hz if self.sound else 32_000
        if (wanted := self.display.band_hz) and wanted[0] < rate_hz / 2:
            return wanted[0], min(wanted[1], rate_hz / 2)
        lows, highs = zip(
            *filter(None, [spectrogram.default_band_hz(rate_hz), self._included_hz, self._envelope_hz]), strict=True
        )
        return min(lows), min(max(highs), rate_hz / 2)

    def levels(self, meanwhile: tuple[int, int] | None = None) -> tuple[float, float] | None:
        """The bytes of the darkest and brightest colour; None until they are known.

        They take reads from all over a recording. `meanwhile` is a contrast to use until then.
        """
        automatic = self._whole(self.sound, spectrogram.recording_contrast, self.fft_size) or meanwhile
        if automatic is None:
            return None
        low = automatic[0] + self.display.floor_db / spectrogram.DB_PER_STEP
        return low, max(automatic[1] + self.display.ceiling_db / spectrogram.DB_PER_STEP, low + 4)

    def envelope_range_db(self) -> tuple[float, float] | None:
        return self._whole(self.sound, envelope_range_db, self._envelope_hz)

    def spectrogram(self, span: Span, pixels: float, asker: object, urgent: bool = True) -> Mosaic | None:
        self._cache.withdraw(asker)
        return None if self.sound is None else self._spectrogram(self.sound, span, pixels, asker, urgent)

    def envelope(self, span: Span, pixels: float, asker: object) -> Mosaic | None:
        """The highest level in each column, in dB."""
        self._cache.withdraw(asker)
        return None if self.sound is None else self._envelope(self.sound, span, pixels, asker, urgent=True)

    def waveform(self, span: Span, pixels: float, asker: object) -> Mosaic | None:
        self._cache.withdraw(asker)
        if self.sound is None:
            return None
        blank, hop = np.full((2, _TILE), -1, np.float32), _hop(self.sound, span, pixels, 1)
        return self._mosaic(ScannedColumns(self.sound, waveform_columns), blank, hop, span, asker, urgent=True)

    def stop_preparing(self) -> None:
        self._cache.withdraw(self)

    def prepare(self, sound: Sound, span: Span, pixels: float, with_envelope: bool = False) -> None:
        """Work ahead on what will probably be shown next, so that a slow drive is not felt. First come, first made."""
        self._whole(sound, spectrogram.recording_contrast, self._fft_size(sound), urgent=False)
        self._spectrogram(sound, span, pixels, self, urgent=False)
        if with_envelope:
            self._whole(sound, envelope_range_db, self._envelope_hz, urgent=False)
            self._envelope(sound, span, pixels, self, urgent=False)

    def _envelope(self, sound: Sound, span: Span, pixels: float, asker: object, urgent: bool) -> Mosaic:
        # Finer than the screen, or the maximum would close the short gaps that the threshold is set by.
        blank, hop = np.full(_TILE, SILENCE_DB, np.float32), _hop(sound, span, 1.4 * pixels, 4)
        return self._mosaic(
            ScannedColumns(sound, envelope_columns, (self._envelope_hz,)), blank, hop, span, asker, urgent
        )

    def _source(self, sound: Sound) -> Sound:
        return self._buffered(sound) if sound.frames <= MOST_BUFFERED_FRAMES else CoalescedSound(sound)

    def _fft_size(self, sound: Sound) -> int:
        return self.display.fft_size or spectrogram.default_fft_size(sound.rate_hz)

    def _spectrogram(self, sound: Sound, span: Span, pixels: float, asker: object, urgent: bool) -> Mosaic:
        size = self._fft_size(sound)
        blank = np.zeros((size // 2 + 1, _TILE), np.uint8)
        hop = _hop(sound, span, pixels, max(size // 32, 4))
        return self._mosaic(ScannedColumns(sound, spectrogram.columns, (size,)), blank, hop, span, asker, urgent)

    def _whole(self, sound: Sound | None, measure: Callable[..., Any], *more: Any, urgent: bool = True) -> Any:
        if sound is None:
            return None
        value = self._cache.get((sound, measure, more), lambda: measure(self._source(sound), *more), None, urgent)
        return self._unless_failed(sound, value)

    def _mosaic(
        self, kind: ScannedColumns, blank: NDArray[Any], hop: int, span: Span, asker: object, urgent: bool
    ) -> Mosaic:
        sound, frames = kind.sound, hop * _TILE
        last_of_all = max(sound.frames - 1, 0) // frames
        first, last = (min(int(edge * sound.rate_hz) // frames, last_of_all) for edge in span)
        is_sampled = hop >= scan_hop(sound, blank)

        def make(index: int) -> NDArray[Any]:
            source = kind._replace(sound=self._source(sound))
            return (source.sampled if is_sampled else source.exact)(index * frames, _TILE, hop)

        def tile(index: int, urgent: bool) -> NDArray[Any] | None:
            return self._unless_failed(sound, self._cache.get((*kind, hop, index), partial(make, index), asker, urgent))

        found = {index: tile(index, urgent) for index in range(last, first - 1, -1)}
        for index in (last + 1, first - 1):
            if 0 <= index <= last_of_all:
                tile(index, urgent=False)
        present = tuple(index for index, each in found.items() if each is not None)
        complete, covered, scan = len(present) == len(found), range(first * frames, (last + 1) * frames), None
        if is_sampled and complete and asker is not self:
            scan = self._scans.ask(kind, blank, covered, asker, urgent)
            self._scanners.add(asker)
        elif asker in self._scanners:
            self._scans.withdraw(asker)

        def joined() -> NDArray[Any]:
            tiles = [
                self._from_other_zoom(kind, hop, index, blank) if each is None else each
                for index, each in found.items()
            ]
            image = np.concatenate(tiles[::-1], axis=-1)
            return scan.raised(image, covered.start, hop) if scan else image

        key = kind, hop, first, last, present, scan and scan.version
        scanning = is_sampled and (scan is None or scan.missing(covered) is not None)
        return Mosaic(joined, (covered.start / sound.rate_hz, covered.stop / sound.rate_hz), key, complete, scanning)

    def _from_other_zoom(self, kind: ScannedColumns, hop: int, index: int, blank: NDArray[Any]) -> NDArray[Any]:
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

    def _scanned(self) -> None:
        if self._scanners:
            self.changed.emit()

    def _arrived(self, key: tuple[Any, ...]) -> None:
        if key[0] == self.sound and not self._soon.isActive():
            self._soon.start()


def _hop(sound: Sound, span: Span, pixels: float, finest: int) -> int:
    frames_per_pixel = (span[1] - span[0]) * sound.rate_hz / max(pixels, 1)
    return 1 << round(math.log2(max(frames_per_pixel, finest)))
