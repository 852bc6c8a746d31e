"""The small feature set that Nicholson 2016 gives to nearest neighbours."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ortolan.core.sound import Sound
from ortolan.dsp.envelope import song_band_hz
from ortolan.dsp.segment_frames import WINDOW, SegmentFrames, Table, averager, measure_segments

LONGEST_GAP_S = 0.3
"""A sound that is further away belongs to another song, and is no neighbour."""


def acoustic_features(sound: Sound, bounds_s: NDArray[Any]) -> Table:
    """(n, 6) for segments (n, 2): duration, RMS amplitude in dB, spectral entropy in bits, high-low ratio in dB,
    and how much the last two change from 20 % to 80 % of the duration.

    The ratio is the power in 5-10 kHz over that below 5 kHz, or in the two halves of a band that ends elsewhere.
    """
    table = measure_segments(sound, bounds_s, _measure, 5)
    return np.column_stack([bounds_s[:, 1] - bounds_s[:, 0], table]).astype(np.float32)


def neighbour_features(bounds_s: NDArray[Any], sequence_s: NDArray[Any]) -> Table:
    """(n, 4): the durations of the sounds of `sequence_s` before and after each segment, and the gaps to them.

    Where there is no neighbour, its duration is 0 and the gap is `LONGEST_GAP_S`.
    """
    sequence_s = sequence_s[np.argsort(sequence_s.sum(axis=1), kind="stable")]
    middles, durations = sequence_s.mean(axis=1), np.r_[0, sequence_s[:, 1] - sequence_s[:, 0], 0]
    before = np.searchsorted(middles, bounds_s[:, 0], side="left")
    after = np.searchsorted(middles, bounds_s[:, 1], side="right") + 1
    gap_before = bounds_s[:, 0] - np.r_[-np.inf, sequence_s[:, 1]][before]
    gap_after = np.r_[0, sequence_s[:, 0], np.inf][after] - bounds_s[:, 1]
    gaps = np.clip(np.column_stack([gap_before, gap_after]), 0, LONGEST_GAP_S)
    neighbours = np.where(gaps < LONGEST_GAP_S, np.column_stack([durations[before], durations[after]]), 0)
    return np.column_stack([neighbours, gaps]).astype(np.float32)


def _measure(frames: SegmentFrames) -> Table:
    low_hz, high_hz = song_band_hz(frames.rate_hz)
    first, middle, stop = (round(edge * WINDOW / frames.rate_hz) for edge in (low_hz, high_hz / 2, high_hz))
    power = np.square(frames.magnitudes(frames.samples)[:, first:stop])
    low, high = power[:, : middle - first].sum(axis=1), power[:, middle - first :].sum(axis=1)
    shares = power / (low + high)[:, None]
    series = np.column_stack([-np.einsum("ij,ij->i", shares, np.log2(shares)), 10 * np.log10(high / low)])
    mean = averager(frames.first, frames.counts, len(power))
    early, late = (frames.first + np.rint(share * (frames.counts - 1)).astype(int) for share in (0.2, 0.8))
    # By Parseval's theorem, so that hum below the band does not count. A Hann window's mean square is 3/8.
    rms_db = 10 * np.log10(mean @ (low + high) * 2 / (WINDOW**2 * 3 / 8))
    return np.column_stack([rms_db, mean @ series, series[late] - series[early]])
