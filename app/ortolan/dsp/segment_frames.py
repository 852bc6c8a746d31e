"""The short-time spectra of given segments, for features that are averaged over each."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ortolan.core.sound import Samples, Sound, read_padded

WINDOW = 256
HOP = 64
FEWEST_FRAMES = 5
"""What one delta needs. A shorter segment borrows from the sound around it."""
FLOOR = np.float32(1e-7)
"""Added to magnitudes, far below any recording's noise, so that digital silence has a logarithm."""

Table = NDArray[np.float32]
Counts = NDArray[np.int64]

_HANN = np.hanning(WINDOW + 2)[1:-1].astype(np.float32)
_BLOCK = 1 << 16
"""Segments that start within so many samples are measured together: few enough to stay in the processor's cache."""
_LONGEST = 1 << 19
"""Of a longer segment only the middle is measured, which bounds memory."""


class SegmentFrames:
    """Segments that lie close together. Frames sit on one grid, so overlapping segments share theirs."""

    def __init__(self, sound: Sound, bounds: Counts) -> None:
        first, stop = -(-bounds[:, 0] // HOP), (bounds[:, 1] - WINDOW) // HOP + 1
        short = stop - first < FEWEST_FRAMES
        first = np.where(short, (first + stop - FEWEST_FRAMES) // 2, first)
        stop = np.where(short, first + FEWEST_FRAMES, stop)
        origin = int(first.min()) - 1
        size = int(stop.max()) - origin
        edges = np.bincount(first - origin, minlength=size + 1) - np.bincount(stop - origin, minlength=size + 1)
        self._used = np.flatnonzero(np.cumsum(edges))

        self.rate_hz = sound.rate_hz
        self.samples = read_padded(sound, origin * HOP, (origin + size + 1) * HOP + WINDOW)
        self.bounds = bounds - origin * HOP
        """Each segment's start and stop in `samples`."""
        self.first = np.searchsorted(self._used, first - origin)
        """Each segment's first row in `magnitudes`."""
        self.counts = stop - first

    def magnitudes(self, wave: Samples) -> Table:
        """Spectra (frames, WINDOW / 2 + 1) of `wave`, which is `samples` or a filtered copy."""
        frames = sliding_window_view(wave, WINDOW)[::HOP][self._used]
        frames *= _HANN
        magnitudes = np.abs(scipy.fft.rfft(frames, overwrite_x=True))
        magnitudes += FLOOR
        return magnitudes


def averager(first: Counts, counts: Counts, rows: int) -> Any:
    """A sparse matrix that takes the mean of `counts` rows from each of `first`."""
    from scipy.sparse import csr_array

    ends = np.cumsum(counts)
    columns = np.arange(ends[-1]) + np.repeat(first - ends + counts, counts)
    weights = np.repeat((1 / counts).astype(np.float32), counts)
    return csr_array((weights, columns, np.concatenate([[0], ends])), shape=(len(first), rows))


def measure_segments(
    sound: Sound, bounds_s: NDArray[Any], measure: Callable[[SegmentFrames], Table], width: int
) -> Table:
    """`measure`'s row for each of the segments (n, 2), which may overlap, have no length or run past the end."""
    bounds = np.rint(np.clip(bounds_s * sound.rate_hz, 0, sound.frames)).astype(np.int64)
    excess = np.maximum(bounds[:, 1] - bounds[:, 0] - _LONGEST, 0) // 2
    bounds += excess[:, None] * [1, -1]
    bounds[:, 1] = np.maximum(bounds[:, 1], bounds[:, 0] + 1)
    table = np.empty((len(bounds), width), np.float32)
    order = np.argsort(bounds[:, 0], kind="stable")
    starts, done = bounds[order, 0], 0
    while done < len(order):
        rows = order[done : np.searchsorted(starts, starts[done] + _BLOCK)]
        table[rows] = measure(SegmentFrames(sound, bounds[rows]))
        done += len(rows)
    return table
