"""The syllable features of Tachibana, Oosugi and Okanoya 2014, PLoS ONE 9: e92584."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ortolan.core.sound import Sound
from ortolan.dsp.segment_frames import WINDOW, SegmentFrames, Table, averager, measure_segments

BINS = WINDOW // 2
FEATURES = 4 * BINS + 20
DURATION = 4 * BINS
"""The column at which the 20 acoustic features start."""
PITCH_RANGE_HZ = (500.0, 6000.0)

_AMPLITUDE = DURATION + 10
_SLOPES = [DURATION + 7, DURATION + 16]
_POWERS = (np.arange(1, BINS + 1)[:, None] / BINS - 0.5) ** np.arange(5)
_TO_CEPSTRUM = np.fft.irfft(np.eye(BINS + 1))[:, 1 : BINS + 1].astype(np.float32)
_DB = np.float32(20 / np.log(10))


def tachibana_features(sound: Sound, bounds_s: NDArray[Any]) -> Table:
    """(n, 532) for segments (n, 2), from the spectra of the waveform's first difference.

    The columns are 128 each of: the mean spectrum in dB, its mean absolute delta, the mean cepstrum, and its mean
    absolute delta. Then come duration, zero crossings a second, and the nine means and nine mean absolute deltas of:
    spectral centroid, spread, skewness, kurtosis, flatness and slope, pitch, pitch goodness, and amplitude in dB.
    """
    table = measure_segments(sound, bounds_s, _measure, FEATURES)
    table[:, DURATION] = bounds_s[:, 1] - bounds_s[:, 0]
    return table


def relative_to_level(table: Table) -> Table:
    """The same features with each segment's own amplitude taken out of its spectrum and slope.

    A change of gain then moves one feature rather than 131.
    """
    level_db, levelled = table[:, _AMPLITUDE, None], table.copy()
    levelled[:, :BINS] -= level_db
    levelled[:, _SLOPES] /= 10 ** (level_db / 20)
    return levelled


def _measure(frames: SegmentFrames) -> Table:
    magnitudes = frames.magnitudes(np.diff(frames.samples, prepend=np.float32(0)))
    logs = np.log(magnitudes)
    cepstra = logs @ _TO_CEPSTRUM
    shapes = _shapes(magnitudes[:, 1:], logs[:, 1:], cepstra, frames.rate_hz)
    mean = averager(frames.first, frames.counts, len(logs))
    mean_delta = averager(frames.first, frames.counts - 4, len(logs) - 4)
    crossings = np.searchsorted(np.flatnonzero(np.diff(frames.samples < 0)), frames.bounds)
    columns = [
        _DB * (mean @ logs)[:, 1:],
        _DB * (mean_delta @ _absolute_delta(logs))[:, 1:],
        mean @ cepstra,
        mean_delta @ _absolute_delta(cepstra),
        np.zeros(len(frames.first)),
        frames.rate_hz * np.diff(crossings) / np.diff(frames.bounds),
        mean @ shapes,
        mean_delta @ _absolute_delta(shapes),
    ]
    return np.column_stack(columns)


def _absolute_delta(series: Table) -> Table:
    """|-2x[t-2] - x[t-1] + x[t+1] + 2x[t+2]| down the rows."""
    delta = series[4:] - series[:-4]
    delta += delta
    delta += series[3:-1]
    delta -= series[1:-3]
    return np.abs(delta, out=delta)


def _shapes(magnitudes: Table, logs: Table, cepstra: Table, rate_hz: float) -> Table:
    """The nine descriptors of each frame."""
    nyquist_hz = rate_hz / 2
    sums = (magnitudes @ _POWERS).T
    total, (m1, m2, m3, m4) = sums[0], sums[1:] / sums[0]
    square = m1 * m1
    variance = np.maximum(m2 - square, 1e-9)
    spread = np.sqrt(variance)
    skewness = (m3 - m1 * (3 * m2 - 2 * square)) / (variance * spread)
    kurtosis = (m4 - 4 * m1 * m3 + square * (6 * m2 - 3 * square)) / (variance * variance)
    mean_log = logs @ np.full(BINS, 1 / BINS, np.float32)
    flatness = np.exp(mean_log) * BINS / total
    frequency = _POWERS[:, 1]
    slope = (sums[1] - frequency.mean() * total) / (BINS * frequency.var() * nyquist_hz)

    # Column q - 1 holds the period of q samples. At ultrasonic rates the window holds only the shorter periods.
    shortest = int(np.clip(rate_hz / PITCH_RANGE_HZ[1], 2, BINS // 2))
    periods = cepstra[:, shortest - 1 : max(round(rate_hz / PITCH_RANGE_HZ[0]), shortest)]
    peak = periods.argmax(axis=1)
    goodness = periods[np.arange(len(peak)), peak]
    centroid_hz, spread_hz, pitch_hz = (m1 + 0.5) * nyquist_hz, spread * nyquist_hz, rate_hz / (peak + shortest)
    amplitude_db = _DB * np.log(total / BINS)
    columns = [centroid_hz, spread_hz, skewness, kurtosis, flatness, slope, pitch_hz, goodness, amplitude_db]
    return np.stack(columns, axis=1, dtype=np.float32)
