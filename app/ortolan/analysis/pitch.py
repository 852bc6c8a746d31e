"""Fundamental frequency in a marked window, by the window-corrected autocorrelation of Boersma (1993)."""

import math
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy  # Its `fft` is slow to load, and does so on first use.
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ortolan.analysis.acoustics import excerpts
from ortolan.core.errors import OrtolanError
from ortolan.core.sound import Samples, Sound, read_padded

LOWEST_HZ = 40.0
HIGHEST_HZ = 500_000.0
LATEST_MS = 35_000.0

_PERIODS = 3
"""Of the lowest frequency, in one frame. Longer frames lose fast sweeps."""
_SHORTEST_FRAME_S = 0.004
_MOST_FRAMES = 15
_FINER = 4
"""Lags to a sample: a period of birdsong can be only a few samples long."""
_VOICED = 0.45
_OCTAVE_COST = 0.04
"""Twice the period fits as well as the period, so the shorter is favoured."""
_FRAMES_AT_ONCE = 256

_NUMBER = r"\s*(\d+(?:[.,]\d+)?)\s*"
_WRITTEN = re.compile(
    rf"{_NUMBER}(?:-|–|\.\.){_NUMBER}(ms|s)[\s,;]*{_NUMBER}(?:-|–|\.\.){_NUMBER}(hz|khz)\s*", re.IGNORECASE
)


@dataclass(frozen=True)
class PitchWindow:
    """When to measure, counted from the syllable's onset, and the range in which its fundamental lies."""

    start_ms: float
    stop_ms: float
    low_hz: float
    high_hz: float

    def __post_init__(self) -> None:
        if not 0 <= self.start_ms < self.stop_ms <= LATEST_MS:
            limit = f"from 0 to {LATEST_MS:,.0f} ms after the onset"
            raise OrtolanError(f"A pitch window must start before it stops, {limit}; {self} does not.")
        if not LOWEST_HZ <= self.low_hz < self.high_hz <= HIGHEST_HZ:
            limit = f"from {LOWEST_HZ:g} to {HIGHEST_HZ:,.0f} Hz"
            raise OrtolanError(f"A pitch window needs a low and then a higher frequency, {limit}; {self} has not.")

    def __str__(self) -> str:
        return f"{self.start_ms:g}-{self.stop_ms:g} ms, {self.low_hz:g}-{self.high_hz:g} Hz"

    @classmethod
    def parse(cls, text: str) -> "PitchWindow":
        if not (match := _WRITTEN.fullmatch(text)):
            raise OrtolanError(f"{text!r} is not a pitch window. Write one with its units, as 20-40ms,2000-2600Hz.")
        start, stop, low, high = (float(match[group].replace(",", ".")) for group in (1, 2, 4, 5))
        to_ms, to_hz = 1000 if match[3].lower() == "s" else 1, 1000 if match[6].lower() == "khz" else 1
        return cls(start * to_ms, stop * to_ms, low * to_hz, high * to_hz)


class Contours(NamedTuple):
    """Pitch through a sample of renditions."""

    times_ms: NDArray[Any]
    pitches_hz: NDArray[Any]
    """A row for each rendition, and a column for each time."""
    days: list[str]
    recordings: list[str]
    onsets_s: list[float]


def pitch_hz(sound: Sound, bounds_s: NDArray[Any], window: PitchWindow) -> NDArray[np.float32]:
    """For (n, 2) bounds, the median over frames centred in the window.

    NaN unless most frames lie within the syllable and are periodic at a frequency in the window's range.
    """
    rate_hz, result = sound.rate_hz, np.full(len(bounds_s), np.nan, np.float32)
    if window.low_hz >= rate_hz / 2:
        return result
    size = _frame_size(rate_hz, window)
    length_s = (window.stop_ms - window.start_ms) / 1000
    count = min(math.ceil(length_s * rate_hz / size * 2) | 1, _MOST_FRAMES)
    centres_s = window.start_ms / 1000 + (np.arange(count) + 0.5) / count * length_s
    steps = np.rint((centres_s - centres_s[0]) * rate_hz).astype(np.int64)
    starts = np.rint((bounds_s[:, 0] + centres_s[0]) * rate_hz).astype(np.int64) - size // 2
    for batch, pieces in excerpts(sound, np.column_stack([starts, starts + steps[-1] + size])):
        frames = sliding_window_view(np.stack(pieces), size, axis=1)[:, steps].reshape(-1, size)
        parts = np.array_split(frames, math.ceil(len(frames) / _FRAMES_AT_ONCE))
        found = np.concatenate([_frame_pitches(part, rate_hz, window) for part in parts]).reshape(-1, count)
        found[centres_s > np.diff(bounds_s[batch])] = np.nan
        found.sort(axis=1)
        voiced, rows = np.isfinite(found).sum(axis=1), np.arange(len(found))
        median = (found[rows, (voiced - 1) // 2] + found[rows, voiced // 2]) / 2
        result[batch] = np.where(2 * voiced > count, median, np.nan)
    return result


def pitch_contour(
    sound: Sound, span_s: tuple[float, float], window: PitchWindow, times_s: NDArray[Any]
) -> NDArray[Any]:
    """The pitch at these times from the onset, within the window's range of frequencies; NaN after the offset."""
    contour, inside = np.full(len(times_s), np.nan), times_s <= span_s[1] - span_s[0]
    if inside.any() and window.low_hz < sound.rate_hz / 2:
        size = _frame_size(sound.rate_hz, window)
        starts = np.rint((span_s[0] + times_s[inside]) * sound.rate_hz).astype(np.int64) - size // 2
        frames = sliding_window_view(read_padded(sound, starts[0], starts[-1] + size), size)[starts - starts[0]]
        contour[inside] = _frame_pitches(frames, sound.rate_hz, window)
    return contour


def _frame_size(rate_hz: float, window: PitchWindow) -> int:
    return round(rate_hz * max(_PERIODS / window.low_hz, _SHORTEST_FRAME_S))


def _frame_pitches(frames: Samples, rate_hz: float, window: PitchWindow) -> NDArray[np.float64]:
    size = frames.shape[1]
    shortest = int(_FINER * rate_hz / min(window.high_hz, rate_hz / 2))
    longest = math.ceil(_FINER * rate_hz / window.low_hz)
    padded = scipy.fft.next_fast_len(size + longest // _FINER + 2, real=True)
    taper = np.hanning(size + 2)[1:-1].astype(np.float32)

    def correlation(tapered: Samples, lowest_bin: int) -> Samples:
        power = np.square(np.abs(scipy.fft.rfft(tapered, padded)))
        power[:, :lowest_bin] = 0
        lags = scipy.fft.irfft(power, _FINER * padded)
        return lags[:, shortest - 1 : longest + 2] / np.maximum(lags[:, :1], 1e-30)

    # Hum and rumble below the range would correlate at every lag.
    below = int(0.55 * window.low_hz * padded / rate_hz)
    centred = frames - frames.mean(axis=1, keepdims=True)
    fit = correlation(centred * taper, below) / correlation(taper[None], 0)
    before, here, after = fit[:, :-2], fit[:, 1:-1], fit[:, 2:]
    frame, lag = np.nonzero((here > before) & (here >= after) & (here > _VOICED))
    before, here, after = before[frame, lag], here[frame, lag], after[frame, lag]
    shift = (after - before) / (2 * ((here - before) + (here - after)))
    found_hz = _FINER * rate_hz / (shortest + lag + shift)
    score = here + (after - before) * shift / 4 + _OCTAVE_COST * np.log2(found_hz)
    inside = np.flatnonzero((found_hz >= window.low_hz) & (found_hz <= window.high_hz))
    ranked = inside[np.lexsort((-score[inside], frame[inside]))]
    voiced, best = np.unique(frame[ranked], return_index=True)
    result = np.full(len(frames), np.nan)
    result[voiced] = found_hz[ranked[best]]
    return result
