"""An embedding of a segment: a fixed-length vector that needs no labels, and in which alike sounds lie close."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ortolan.core.sound import Sound
from ortolan.dsp.bands import BandLayout, Floats, band_power
from ortolan.dsp.envelope import song_band_hz

VERSION = 1
"""Raised whenever embeddings change, so that cached ones are not mixed with new ones."""

_BANDS, _SLICES = 40, 8
SIZE = _BANDS * _SLICES + 2

_RANGE_DB = 30.0
_FADE_DB = 10.0
_DURATION_WEIGHT = 1.5
_WEIGHT_PER_DB = 0.03
_MOST_FRAMES = 1000
_FRAMES_WORTH_A_READ = 40
_FRAMES_PER_READ = 8000


def embeddings(sound: Sound, bounds_s: NDArray[Any], bands_hz: NDArray[Any] | None = None) -> Floats:
    """One row of `SIZE` for each segment (n, 2). In order of time, neighbours share a read.

    Where `bands_hz` (n, 2) is not zero, only the sound in that box counts.
    """
    layout = _layout(sound.rate_hz)
    hop_s = layout.hop(sound.rate_hz) / sound.rate_hz
    frames = np.round(np.reshape(bounds_s, (-1, 2)) / hop_s).astype(np.int64) + np.array([0, 1])
    frames[:, 1] = np.clip(frames[:, 1], frames[:, 0] + 1, frames[:, 0] + _MOST_FRAMES)
    result = np.empty((len(frames), SIZE), np.float32)
    heard = np.ones((len(frames), _BANDS), bool)
    if bands_hz is not None and (boxed := bands_hz[:, 1] > 0).any():
        edges_hz = layout.edges_hz()
        heard[boxed] = (edges_hz[2:] > bands_hz[boxed, :1]) & (edges_hz[:-2] < bands_hz[boxed, 1:])
    for run in _runs(frames.tolist()):
        first = int(frames[run, 0].min())
        power = band_power(sound, layout, first, int(frames[run, 1].max()))
        pieces = zip((frames[run] - first).tolist(), heard[run], strict=True)
        result[run] = [_embedding(power[start:stop] * mask, hop_s) for (start, stop), mask in pieces]
    return result


def _layout(rate_hz: float) -> BandLayout:
    low_hz, high_hz = song_band_hz(rate_hz)
    quicker = max(high_hz / 10_000, 1.0)
    return BandLayout(0.8 * low_hz, high_hz, 2000 * quicker, _BANDS, 0.008 / quicker, 0.002 / quicker)


def _runs(frames: list[list[int]]) -> Iterator[slice]:
    first = 0
    for index in range(1, len(frames)):
        far = frames[index][0] - frames[index - 1][1] > _FRAMES_WORTH_A_READ
        if far or not 0 <= frames[index][0] - frames[first][0] < _FRAMES_PER_READ:
            yield slice(first, index)
            first = index
    if frames:
        yield slice(first, len(frames))


def _embedding(power: Floats, hop_s: float) -> Floats:
    """The spectrogram in a few slices, relative to its own peak, then its duration and level."""
    loudness = power.sum(axis=1) / _BANDS + np.float32(1e-24)
    peak = loudness.max()
    # Faint frames count for little, so that it hardly matters where a threshold put the bounds.
    weights = np.minimum(np.maximum(10 * np.log10(loudness / peak) + _RANGE_DB, 0.01) / _FADE_DB, 1)
    ends = np.cumsum(weights)
    edges = np.arange(_SLICES + 1, dtype=np.float32)[:, None] * (ends[-1] / _SLICES)
    shares = np.maximum(np.minimum(ends, edges[1:]) - np.maximum(ends - weights, edges[:-1]), 0)
    cells = (shares @ np.log(power / peak + np.float32(10 ** (-_RANGE_DB / 10)))).ravel() * (_SLICES / ends[-1])
    result = np.empty(SIZE, np.float32)
    result[:-2] = (cells - cells.sum() / cells.size) / cells.size**0.5
    result[-2:] = _DURATION_WEIGHT * np.log(ends[-1] * hop_s / 0.1), _WEIGHT_PER_DB * (10 * np.log10(peak) + 60)
    return result
