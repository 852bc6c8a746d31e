"""Cutting a recording into segments where its envelope is above a threshold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.core.sound import Sound
from ortolan.core.spans import WHOLE, Span
from ortolan.dsp.envelope import SILENCE_DB, Band, envelope, to_db

CHUNK_FRAMES = 228_000
"""Just under 32 of the envelope's FFT blocks, which are transformed fastest in fours."""
_SAMPLE_STRETCHES = 12
_SAMPLE_STRETCH_S = 5.0
_MOST_RAISED = 0.4
"""Of the way from the first choice of threshold up to the song."""
_FUSED_FROM, _APART_WITHIN = 1.5, 1.25
"""Factors by which segments shorten over that way: much if they come apart, and little if they were apart."""
_BRIEF_S, _BRIEF_SHARE, _BRIEF_FROM_HZ = 0.005, 0.15, 100_000
_FAINT_DB = 10.0
"""Song that stands less far above the first choice would be lost by raising it."""


@dataclass(frozen=True)
class Segmentation:
    threshold_db: float
    """Of the envelope, where 0 dB is a power of 1."""
    min_gap_s: float = 0.005
    min_duration_s: float = 0.02
    band_hz: Band | None = None
    """The frequencies that the envelope is taken from, if not the usual ones for the sample rate."""

    def __post_init__(self) -> None:
        if not (
            abs(self.threshold_db) < 1000 and 0 <= self.min_gap_s < math.inf and 0 <= self.min_duration_s < math.inf
        ):
            raise OrtolanError("The threshold must be a level in dB, and the minimum gap and duration 0 or more.")
        if self.band_hz is not None:
            low_hz, high_hz = map(float, self.band_hz)
            if not 0 <= low_hz < high_hz < math.inf:
                raise OrtolanError("The band must go from a lower to a higher frequency.")
            object.__setattr__(self, "band_hz", (low_hz, high_hz))  # JSON gives a list.


def runs_above(above: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Start and stop indices (n, 2) of each run of True."""
    padded = np.zeros(len(above) + 2, bool)
    padded[1:-1] = above
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)


def close_gaps(runs: NDArray[Any], min_gap: float, min_duration: float) -> NDArray[Any]:
    """Close the gaps of at most `min_gap` between runs (n, 2), then drop the runs of at most `min_duration`."""
    if not len(runs):
        return runs
    kept = np.ones(runs.shape, bool)
    kept[1:, 0] = kept[:-1, 1] = runs[1:, 0] - runs[:-1, 1] > min_gap
    joined = runs[kept].reshape(-1, 2)
    return joined[joined[:, 1] - joined[:, 0] > min_duration]


def segment(sound: Sound, settings: Segmentation, within: Span = WHOLE, progress: Progress = no_progress) -> list[Span]:
    """The segments of a stretch, to the sample, in memory that does not grow with its length."""
    rate_hz, threshold = sound.rate_hz, 10 ** (settings.threshold_db / 10)
    first, last = (round(min(max(edge * rate_hz, 0), sound.frames)) for edge in within)
    min_gap = settings.min_gap_s * rate_hz
    runs = [np.empty((0, 2), np.int64)]
    for start in range(first, last, CHUNK_FRAMES):
        progress("Segmenting", start - first, last - first)
        above = envelope(sound, start, min(start + CHUNK_FRAMES, last), settings.band_hz) > threshold
        runs.append(close_gaps(runs_above(above) + start, min_gap, 0))
    bounds = close_gaps(np.concatenate(runs), min_gap, settings.min_duration_s * rate_hz) / rate_hz
    return list(zip(*bounds.T.tolist(), strict=True))


def choose_segmentation(sounds: Sequence[Sound], band_hz: Band | None = None) -> Segmentation:
    """From about a minute of each sound. Brief segments are kept in ultrasound, and in trills: where many are loud."""
    levels = np.concatenate([np.empty(0), *(_sample_levels_db(sound, band_hz) for sound in sounds)])
    settings = Segmentation(_threshold_db(levels[levels > SILENCE_DB]), band_hz=band_hz)
    runs = close_gaps(runs_above(levels > settings.threshold_db), 1000 * settings.min_gap_s, 1000 * _BRIEF_S)
    short = np.diff(runs)[:, 0] <= 1000 * settings.min_duration_s
    loud = sum(levels[start:stop].max() > settings.threshold_db + _FAINT_DB for start, stop in runs[short].tolist())
    if loud > _BRIEF_SHARE * (~short).sum() or any(sound.rate_hz >= _BRIEF_FROM_HZ for sound in sounds):
        return replace(settings, min_duration_s=_BRIEF_S)
    return settings


def _threshold_db(levels: NDArray[Any]) -> float:
    """A threshold 30 % of the way from the background up to the song.

    It is higher where that would fuse syllables, as echoes and a zebra finch's short gaps make it.
    """
    if not len(levels):
        return SILENCE_DB / 2
    lowest, background, quiet = np.percentile(levels, [5, 15, 25]).tolist()
    # A wide band has a steady background, from which a faint whistle stands out by only a few dB.
    margin = min(max(6 * (quiet - lowest), 2), 12)
    loud = levels[levels > background + margin]
    if not len(loud):
        return round(background + margin, 1)
    song = float(np.percentile(loud, 75))
    lowest_db = background + max(0.3 * (song - background), margin * 2 / 3)
    thresholds_db = lowest_db + np.arange(max(_MOST_RAISED * (song - lowest_db), 1))
    lengths = np.array([_typical_length(levels > threshold_db) for threshold_db in thresholds_db])
    fused = lengths[0] > _FUSED_FROM * lengths[-1] and song - lowest_db >= _FAINT_DB
    return round(float(thresholds_db[np.argmax(lengths <= _APART_WITHIN * lengths[-1]) if fused else 0]), 1)


def _typical_length(above: NDArray[np.bool_]) -> float:
    """Of the segment that a moment of sound lies in, with the usual settings. `above` has a value a millisecond."""
    lengths = np.diff(close_gaps(runs_above(above), 1000 * Segmentation.min_gap_s, 1000 * Segmentation.min_duration_s))
    return float(np.exp(np.average(np.log(lengths), weights=lengths))) if len(lengths) else np.inf


def _sample_levels_db(sound: Sound, band_hz: Band | None) -> NDArray[Any]:
    size = round(_SAMPLE_STRETCH_S * sound.rate_hz)
    stride = max(size, sound.frames // _SAMPLE_STRETCHES)
    each_ms = max(round(sound.rate_hz / 1000), 1)
    try:
        stretches = [envelope(sound, at, at + size, band_hz)[::each_ms] for at in range(0, sound.frames, stride)]
    except BadFile:  # The others still give a threshold, and this one is reported when it is segmented.
        stretches = []
    return to_db(np.concatenate([np.empty(0), *stretches]))


def quietest_moment_s(sound: Sound, span: Span, band_hz: Band | None = None) -> float:
    """Where a segment that holds two sounds is best split: its deepest dip, away from the ends."""
    start, stop = (round(edge * sound.rate_hz) for edge in span)
    level = to_db(envelope(sound, start, min(stop, start + 16 * CHUNK_FRAMES), band_hz))
    margin = len(level) // 10
    if not margin:
        return (span[0] + span[1]) / 2
    walls = np.minimum(np.maximum.accumulate(level), np.maximum.accumulate(level[::-1])[::-1])
    return (start + margin + int(np.argmax((walls - level)[margin:-margin]))) / sound.rate_hz
