"""What the detector is given of each moment: the spectrum, and local patterns pooled so that pitch matters less."""

import numpy as np
from numpy.typing import NDArray

from ortolan.dsp.bands import Floats
from ortolan.learn.auto.blocks import NormalisedBlock
from ortolan.learn.auto.candidates import AUDIBLE_DB
from ortolan.learn.auto.frontend import BANDS

GROUPS = 5
PATTERNS = 6
FRAME_SIZE = 2 * BANDS + PATTERNS * (GROUPS + 1) + 2
SLOW = 16
"""Steps in each cell of the slowly changing level, which takes in five cells."""
ABOVE_STEADY, CLEAR = 0.45, 2.0
"""A cell holds sound if a band rises this far above the peaks of quiet cells, or to this level. Fainter taught
syllables lower the first."""


def active_features(normalised: NormalisedBlock, step: int, least_rise: float) -> tuple[NDArray[np.bool_], Floats]:
    """Which steps lie near anything but steady background, and the vectors of those alone."""
    size = step * SLOW
    levels = _padded(normalised.levels, size)[:-1]
    active = np.convolve(cell_rises(normalised, step, levels) > least_rise, np.ones(3))[1:-1] > 0
    active[0] |= not active.any()
    return np.repeat(active, SLOW), frame_features(levels.reshape(-1, size, BANDS)[active].reshape(-1, BANDS), step)


def cell_rises(normalised: NormalisedBlock, step: int, padded: Floats | None = None) -> Floats:
    """How far the loudest band of each cell rises above that of quiet cells. It is infinite for a clear sound."""
    size = step * SLOW
    levels = _padded(normalised.levels, size)[:-1] if padded is None else padded
    peaks = _means(levels, max(step, 2)).reshape(len(levels) // size, -1).max(axis=1)
    envelope_db = np.maximum.reduceat(normalised.envelope_db, np.arange(0, len(levels), size))
    return np.where((peaks > CLEAR) | (envelope_db > AUDIBLE_DB), np.inf, peaks - np.sort(peaks)[len(peaks) // 10])


def frame_features(levels: Floats, step: int) -> Floats:
    """Vectors (steps, FRAME_SIZE), one for every `step` frames of `levels` (frames, bands)."""
    padded = _padded(levels, step * SLOW)
    count = (len(padded) - 1) // step
    mean = _pooled(padded[:-1], step)
    change = np.abs(padded[1:] - padded[:-1])
    change = _pooled(change, step)
    spread = change
    if step > 3:
        spread = np.sqrt(np.maximum(_pooled(np.square(padded[:-1]), step) - mean * mean, 0))

    features = np.empty((FRAME_SIZE, count), np.float32)
    peak = mean.max(axis=0)
    np.subtract(mean, 0.5 * peak, out=features[:BANDS])
    features[:BANDS] *= 0.6
    np.add(change[::2], change[1::2], out=features[BANDS : BANDS + BANDS // 2])
    np.add(spread[::2], spread[1::2], out=features[BANDS + BANDS // 2 : 2 * BANDS])
    features[BANDS : 2 * BANDS] -= 0.7
    features[BANDS : 2 * BANDS] *= 0.5

    cells = mean.reshape(BANDS, -1, SLOW) @ np.full(SLOW, 1 / SLOW, np.float32)
    around = cells.take(np.arange(-2, cells.shape[1] + 2), axis=1, mode="clip")
    slow = sum(around[:, shift : shift + cells.shape[1]] for shift in range(5)) / np.float32(5)
    patterns = np.zeros((PATTERNS, BANDS, count), np.float32)
    ridge, above, rise, fall, upward, downward = patterns
    np.subtract(mean[2:-2], np.maximum(mean[:-4], mean[4:]), out=ridge[2:-2])
    np.subtract(mean, np.repeat(slow, SLOW, axis=1), out=above)
    np.subtract(mean[:, 2:], mean[:, :-2], out=rise[:, 1:-1])
    np.negative(rise, out=fall)
    np.minimum(rise[2:], fall[:-2], out=upward[1:-1])
    np.minimum(rise[:-2], fall[2:], out=downward[1:-1])
    pooled = features[2 * BANDS : -2].reshape(PATTERNS, GROUPS + 1, count)
    patterns.reshape(PATTERNS, GROUPS, -1, count).max(axis=2, out=pooled[:, :GROUPS])
    pooled[:, :GROUPS].max(axis=1, out=pooled[:, GROUPS])
    pooled -= 0.4

    # The loudest sound nearby tells a syllable from its echo, and a near singer from a far one.
    peaks = peak.reshape(-1, SLOW).max(axis=1)
    loudest = np.maximum.reduce([peaks.take(np.arange(len(peaks)) + shift, mode="clip") for shift in range(-2, 3)])
    features[-2], features[-1] = 0.4 * peak - 1, 2 * peak / np.repeat(loudest + 0.5, SLOW) - 1
    return features.T[: -(-len(levels) // step)]


def _padded(levels: Floats, size: int) -> Floats:
    """With background added, to a multiple of `size` frames and one more."""
    return np.vstack([levels, np.full((-len(levels) % size + 1, BANDS), 0.5, np.float32)])


def _means(values: Floats, step: int) -> Floats:
    """Of every `step` rows."""
    return values if step == 1 else np.full(step, 1 / step, np.float32) @ values.reshape(-1, step, BANDS)


def _pooled(values: Floats, step: int) -> Floats:
    """The `_means`, as (bands, steps)."""
    return np.ascontiguousarray(_means(values, step).T)
