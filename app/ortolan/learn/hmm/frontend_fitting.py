"""Fitting the band, the window and the usual levels to labelled recordings."""

import math
from bisect import bisect_right
from collections.abc import Sequence

import numpy as np
import scipy.fft

from ortolan.core.errors import OrtolanError
from ortolan.core.sound import Sound, read_padded
from ortolan.dsp import gfcc
from ortolan.learn.evaluation.splits import spread
from ortolan.learn.hmm.chains import Floats
from ortolan.learn.hmm.frontend import FrameGrid, GfccFrontend, levels, log_powers
from ortolan.learn.hmm.settings import Settings
from ortolan.learn.labeller import TrainingRecording

SAMPLED_SYLLABLES = 200
SAMPLED_RECORDINGS = 12
BAND_SHARES = (0.02, 0.92)
"""The band holds this part of the syllables' amplitude spectrum, once the noise is taken off."""
SPECTRUM_POINTS = 256
USUAL_DURATION_S = 0.1


def fit_frontend(training_data: Sequence[TrainingRecording], settings: Settings) -> GfccFrontend:
    """From training recordings that all have syllables."""
    slowest = min(training_data, key=lambda recording: recording.sound.rate_hz)
    nyquist_hz = slowest.sound.rate_hz / 2
    if settings.band_hz and settings.band_hz[1] > nyquist_hz:
        raise OrtolanError(
            f"The hearing range goes up to {settings.band_hz[1]:,.0f} Hz, but {slowest.name or 'a recording'} holds "
            f"nothing above {nyquist_hz:,.0f} Hz, half its sample rate. Set band_hz to a lower range."
        )
    window_s = settings.window_ms / 1000 if settings.window_ms else _fit_window_s(training_data)
    grid = FrameGrid(settings.band_hz or _fit_band_hz(training_data, 2 * window_s, nyquist_hz), window_s)
    tiles = [
        _tile_at(grid, each.sound, each.syllables[0].onset_s) for each in spread(training_data, SAMPLED_RECORDINGS)
    ]
    block = np.array([levels(tile) for tile in tiles])
    usual = np.array([block.min(axis=0), block.max(axis=0)])
    spectra = np.concatenate([log_powers(tile, usual[:, 1].mean()) for tile in tiles], dtype=np.float64)
    mean, covariance = spectra.mean(axis=0), np.cov(spectra.T, bias=True)
    return GfccFrontend(grid, settings.as_paper, usual, mean, covariance, np.eye(gfcc.FEATURES, dtype=np.float32))


def _tile_at(grid: FrameGrid, sound: Sound, time_s: float) -> gfcc.Frames:
    edges = grid.tile_edges(sound)
    index = min(max(bisect_right(edges, time_s / grid.hop_s), 1), len(edges) - 1)
    return grid.powers(sound, edges[index - 1], edges[index])[0]


def _fit_window_s(training_data: Sequence[TrainingRecording]) -> float:
    """Longer syllables get longer windows: about 3 ms for mice, 6 ms for finches and 20 ms for speech."""
    durations_s = [
        one.offset_s - one.onset_s for each in training_data for one in each.syllables if one.offset_s > one.onset_s
    ]
    typical_s = float(np.median(durations_s)) if durations_s else USUAL_DURATION_S
    return round(min(max(0.008 * (typical_s / USUAL_DURATION_S) ** 0.7, 0.001), 0.025), 4)


def _fit_band_hz(training_data: Sequence[TrainingRecording], window_s: float, nyquist_hz: float) -> tuple[float, float]:
    grid_hz = np.linspace(0, nyquist_hz, SPECTRUM_POINTS)
    total = np.zeros(SPECTRUM_POINTS)
    for sound, syllable in spread(
        [(each.sound, one) for each in training_data for one in each.syllables], SAMPLED_SYLLABLES
    ):
        length_s = min(max(syllable.offset_s - syllable.onset_s, window_s), 100 * window_s)
        inside = _spectra(sound, syllable.onset_s, length_s, window_s).mean(axis=0)
        around = _spectra(sound, max(syllable.onset_s - 20 * window_s, 0), length_s + 40 * window_s, window_s)
        excess = np.sqrt(np.maximum(inside - 10 * np.quantile(around, 0.2, axis=0), 0))
        excess = np.interp(grid_hz, np.linspace(0, sound.rate_hz / 2, len(excess)), excess)
        total += excess / (excess.sum() or 1.0)
    if not total.any():
        total[:] = 1.0
    low_hz, high_hz = np.interp(BAND_SHARES, np.cumsum(total) / total.sum(), grid_hz).tolist()
    high_hz = min(max(1.1 * high_hz, nyquist_hz / 50), 0.97 * nyquist_hz)
    return float(math.ceil(min(max(0.8 * low_hz, high_hz / 40), high_hz / 3))), float(math.floor(high_hz))


def _spectra(sound: Sound, start_s: float, length_s: float, window_s: float) -> Floats:
    size = 2 * max(4, scipy.fft.next_fast_len(round(window_s * sound.rate_hz / 2), real=True))
    start, count = round(start_s * sound.rate_hz), max(1, round(length_s * sound.rate_hz / size))
    frames = np.nan_to_num(read_padded(sound, start, start + count * size), posinf=0, neginf=0).reshape(count, size)
    return np.abs(scipy.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * np.hanning(size))) ** 2
