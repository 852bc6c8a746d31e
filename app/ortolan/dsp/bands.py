"""Power in a few frequency bands over time, on a scale that does not depend on the sample rate."""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
import scipy
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from ortolan.core.sound import Sound, read_padded

Floats = NDArray[np.float32]

BATCH_SAMPLES = 1 << 16
"""Windowed samples that are transformed at once: few enough to stay in the processor's cache."""


@dataclass(frozen=True)
class BandLayout:
    """Triangular bands, spaced evenly in the logarithm of (frequency + `knee_hz`), and their time grid."""

    low_hz: float
    high_hz: float
    knee_hz: float
    count: int
    window_s: float
    hop_s: float

    def hop(self, rate_hz: float) -> int:
        """Samples from one frame to the next. Frame `i` is centred on sample `i * hop`."""
        return max(1, round(self.hop_s * rate_hz))

    def frame_count(self, sound: Sound) -> int:
        return -(-sound.frames // self.hop(sound.rate_hz))

    @cache  # noqa: B019 - there are few layouts
    def edges_hz(self) -> NDArray[np.float64]:
        """Band `i` rises from edge `i`, peaks at edge `i + 1` and ends at edge `i + 2`."""
        return np.geomspace(self.low_hz + self.knee_hz, self.high_hz + self.knee_hz, self.count + 2) - self.knee_hz


def band_power(sound: Sound, layout: BandLayout, first: int, stop: int) -> Floats:
    """Power per hertz (frames, bands) of frames `first` to `stop`. Bands above the Nyquist frequency are 0."""
    window, size, bins, filters = _transform(layout, sound.rate_hz)
    hop, count = layout.hop(sound.rate_hz), max(stop - first, 0)
    start = first * hop - len(window) // 2
    samples = read_padded(sound, start, start + count * hop + len(window))
    step = samples.strides[0]
    frames = as_strided(samples, (count, len(window)), (hop * step, step), writeable=False)
    power = np.empty((count, layout.count), np.float32)
    batch = max(1, BATCH_SAMPLES // size)
    windowed = np.zeros((min(batch, count), size), np.float32)
    with np.errstate(invalid="ignore", over="ignore"):
        for row in range(0, count, batch):
            part = frames[row : row + batch]
            np.multiply(part, window, out=windowed[: len(part), : len(window)])
            parts = scipy.fft.rfft(windowed[: len(part)]).view(np.float32)
            np.square(parts, out=parts)
            np.matmul(parts[:, bins], filters, out=power[row : row + batch])
        if not np.isfinite(power.sum()):  # Floating-point files can hold NaN.
            power[~np.isfinite(power)] = 0
    return power


@lru_cache(maxsize=16)
def _transform(layout: BandLayout, rate_hz: float) -> tuple[Floats, int, slice, Floats]:
    """The window, the FFT size, and the filters over a slice of the interleaved real and imaginary parts."""
    length = max(4, round(layout.window_s * rate_hz))
    window = np.sin(np.pi * (np.arange(length) + 0.5) / length) ** 2
    size = scipy.fft.next_fast_len(length, real=True)
    # Each bin is spread over its width, so that a narrow band has the same shape at every rate.
    spread = 8
    fine_hz = ((np.arange((size // 2 + 1) * spread) + 0.5) / spread - 0.5) * rate_hz / size
    edges = layout.edges_hz()
    fine = np.stack([np.interp(fine_hz, edges[i : i + 3], (0, 1, 0)) for i in range(layout.count)], axis=1)
    filters = fine.reshape(-1, spread, layout.count).sum(axis=1)
    filters /= np.maximum(filters.sum(axis=0), 1e-9) * rate_hz * np.sum(window**2)
    used = np.flatnonzero(filters.any(axis=1))
    low, high = (used[0], used[-1] + 1) if len(used) else (0, 1)
    paired = np.repeat(filters[low:high], 2, axis=0).astype(np.float32)
    return window.astype(np.float32), size, slice(2 * low, 2 * high), paired
