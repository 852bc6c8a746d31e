"""Greenwood function cepstral coefficients (Clemins et al. 2006): cepstra on a species' own frequency scale."""

import math
from functools import lru_cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ortolan.core.sound import Samples

Frames = NDArray[np.float32]
"""(frames, values)"""

GREENWOOD_K = 0.88
FILTERS = 26
CEPSTRA = 12
FEATURES = 3 * (CEPSTRA + 1)
"""The cepstra and log energy, their deltas and their accelerations."""
DELTA_REACH = 2
"""Frames on each side in the regression that gives a delta."""


def greenwood_hz(position: NDArray[np.float64], band_hz: tuple[float, float]) -> NDArray[np.float64]:
    """The frequency heard at each position along the cochlea, from 0 to 1, given the hearing range."""
    scale_hz = band_hz[0] / (1 - GREENWOOD_K)
    slope = math.log10(band_hz[1] / scale_hz + GREENWOOD_K)
    return scale_hz * (10 ** (slope * position) - GREENWOOD_K)


def filter_edges_hz(band_hz: tuple[float, float]) -> NDArray[np.float64]:
    """Filter `i` rises from edge `i` to edge `i + 1`, and falls to edge `i + 2`."""
    return greenwood_hz(np.linspace(0, 1, FILTERS + 2), band_hz)


@lru_cache(maxsize=32)
def filterbank(band_hz: tuple[float, float], rate_hz: float, fft_size: int) -> Frames:
    """Weights (FFT bins, filters) that integrate a power density under each triangle.

    The density is interpolated between bins, so a filter narrower than a bin is not empty, and the outputs do not
    depend on the sample rate.
    """
    edges, bin_hz = filter_edges_hz(band_hz), rate_hz / fft_size
    weights = np.zeros((fft_size // 2 + 2, FILTERS))
    for index in range(FILTERS):
        low, peak, high = edges[index : index + 3]
        points_hz, step_hz = np.linspace(low, high, 16 * math.ceil((high - low) / bin_hz + 1), retstep=True)
        points_hz = points_hz[points_hz <= rate_hz / 2]
        heights = np.interp(points_hz, (low, peak, high), (0, 1, 0)) * step_hz
        share, below = np.modf(points_hz / bin_hz)
        np.add.at(weights[:, index], below.astype(int), heights * (1 - share))
        np.add.at(weights[:, index], below.astype(int) + 1, heights * share)
    return weights[:-1].astype(np.float32)


def filter_powers(
    samples: Samples, starts: NDArray[np.intp], length: int, rate_hz: float, band_hz: tuple[float, float]
) -> tuple[Frames, Samples]:
    """For Hamming windows of `length` samples at `starts`: the mean square in each filter, and in the waveform."""
    fft_size = scipy.fft.next_fast_len(length, real=True)
    window = np.hamming(length).astype(np.float32)
    weights = filterbank(band_hz, rate_hz, fft_size) * np.float32(2 / (rate_hz * (window @ window)))
    used = np.flatnonzero(weights.any(axis=1)).max(initial=0) + 1
    weights = np.repeat(weights[:used], 2, axis=0)  # once for the real part and once for the imaginary
    windows = sliding_window_view(samples, length)
    powers = np.empty((len(starts), FILTERS), np.float32)
    energies = np.empty(len(starts), np.float32)
    averager = np.full(length, 1 / length, np.float32)
    batch = max(1, 2**16 // length)  # stays in the processor's cache
    for first in range(0, len(starts), batch):
        frames = windows[starts[first : first + batch]]
        frames -= (frames @ averager)[:, None]  # an offset would leak into the lowest filters
        energies[first : first + batch] = np.vecdot(frames, frames) / length
        frames *= window
        parts = scipy.fft.rfft(frames, fft_size).view(np.float32)[:, : 2 * used]
        np.matmul(np.square(parts), weights, out=powers[first : first + batch])
    return powers, energies


def cepstra(log_powers: Frames) -> Frames:
    """Coefficients 1 to 12. Without coefficient 0, they do not depend on the gain."""
    return scipy.fft.dct(log_powers, norm="ortho")[:, 1 : CEPSTRA + 1]


def deltas(values: Frames) -> Frames:
    """The slope of a line through five frames. The first and last frame stand for those beyond them."""
    padded = np.pad(values, ((DELTA_REACH, DELTA_REACH), (0, 0)), mode="edge")
    return (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / np.float32(10)


def with_dynamics(statics: Frames) -> Frames:
    """The values, their deltas and their accelerations side by side."""
    velocity = deltas(statics)
    return np.hstack([statics, velocity, deltas(velocity)])
