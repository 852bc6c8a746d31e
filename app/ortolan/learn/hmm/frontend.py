"""From a recording of any length and sample rate to GFCC frames on one grid of time."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ortolan.core.errors import BadFile
from ortolan.core.sound import Samples, Sound, duration_s, read_padded
from ortolan.core.spans import Span
from ortolan.dsp import gfcc
from ortolan.dsp.gfcc import Frames
from ortolan.learn.hmm.chains import Floats, Gaussians

TILE_FRAMES = 8000
"""A recording's level and silence are measured once for each stretch of at most this many frames."""
CONTEXT = 2 * gfcc.DELTA_REACH
SILENT = 1e-16
"""A mean square below the last bit of 24-bit audio."""
FLOOR = 1e-7
"""Added to every power, relative to loud song, so that digital silence has a logarithm."""
QUIET_SHARE = 0.1
LOUD_SHARE = 0.98
PEAK_RANGE = math.log(1e5)
"""How far below a recording's peak normalised energy goes: 50 dB."""
LOUD = math.log(10)
"""10 dB above the silence."""
LONGEST_EXAMPLE = 2000
"""Frames. Of a longer segment, only the start is heard."""


class FrameGrid(NamedTuple):
    band_hz: tuple[float, float]
    window_s: float

    @property
    def hop_s(self) -> float:
        """Frame `i` stands for the time from `i` to `i + 1` hops."""
        return self.window_s / 2

    def count(self, sound: Sound) -> int:
        return max(1, math.ceil(duration_s(sound) / self.hop_s))

    def tile_edges(self, sound: Sound) -> list[int]:
        count = self.count(sound)
        tiles = math.ceil(count / TILE_FRAMES)
        return [count * tile // tiles for tile in range(tiles + 1)]

    def powers(self, sound: Sound, start: int, stop: int) -> tuple[Frames, Samples]:
        length = max(2, round(self.window_s * sound.rate_hz))
        starts = np.round((np.arange(start, stop) + 0.5) * self.hop_s * sound.rate_hz - length / 2).astype(np.intp)
        starts = starts.clip(0, max(sound.frames - length, 0))  # a step down to padding would sound like a click
        samples = read_padded(sound, int(starts[0]), int(starts[-1]) + length)
        samples = np.nan_to_num(samples, posinf=0, neginf=0) if not np.isfinite(samples).all() else samples
        return gfcc.filter_powers(samples, starts - starts[0], length, sound.rate_hz, self.band_hz)


def levels(powers: Frames) -> Floats:
    """The log power of a stretch's quiet and loud frames, apart from digital silence."""
    totals = powers.sum(axis=1, dtype=np.float64)
    audible = totals[totals > SILENT]
    return np.log(np.quantile(audible, [QUIET_SHARE, LOUD_SHARE]) if len(audible) else [SILENT, SILENT])


def log_powers(powers: Frames, log_level: float) -> Frames:
    return np.log(powers * np.float32(math.exp(-log_level)) + np.float32(FLOOR / gfcc.FILTERS))


@dataclass(frozen=True, eq=False)
class GfccFrontend:
    grid: FrameGrid
    peak_energy: bool
    """Energy as in the paper: from the waveform, relative to its peak. Otherwise it is the level within the band."""
    usual_levels: Floats
    """The least and the most of the quiet and the loud `levels` in training: [[quiet, loud], [quiet, loud]]."""
    spectrum_mean: Floats
    spectrum_covariance: Floats
    """Of the `log_powers` in training."""
    rotation: Frames
    """Applied last. It takes out the correlations that diagonal Gaussians cannot model."""

    def features(self, sound: Sound, start: int, stop: int) -> tuple[Frames, Samples]:
        """One tile's frames, and their log energy."""
        powers, energies = self.grid.powers(sound, start - CONTEXT, stop + CONTEXT)
        # A change of gain moves the quiet and the loud end alike. Noise, or a lack of song, moves only one.
        block = levels(powers)
        gain = float(np.median([0.0, *(block - block.clip(*self.usual_levels))]))
        spectra = self._complete(log_powers(powers, self.usual_levels[:, 1].mean() + gain), sound)
        if self.peak_energy:
            energy = np.log(energies + np.float32(SILENT))
            energy = np.maximum(energy - energy.max(), np.float32(-PEAK_RANGE))
        else:
            energy = np.log(np.exp(spectra).sum(axis=1))
        frames = gfcc.with_dynamics(np.column_stack([gfcc.cepstra(spectra), energy]))
        return frames[CONTEXT:-CONTEXT] @ self.rotation, energy[CONTEXT:-CONTEXT]

    def _complete(self, spectra: Frames, sound: Sound) -> Frames:
        """Filters above a recording's Nyquist frequency get the values that the others predict."""
        block = int((gfcc.filter_edges_hz(self.grid.band_hz)[2:] <= sound.rate_hz / 2 + 1e-6).sum())
        if block < gfcc.FILTERS / 2:
            low_hz, high_hz = self.grid.band_hz
            raise BadFile(
                getattr(sound, "path", "A recording"),
                f"holds nothing above {sound.rate_hz / 2:,.0f} Hz, half its sample rate, but the model listens from "
                f"{low_hz:,.0f} to {high_hz:,.0f} Hz. Train a model on such recordings.",
            )
        if block < gfcc.FILTERS:
            mean, covariance = self.spectrum_mean, self.spectrum_covariance
            slopes = np.linalg.solve(covariance[:block, :block] + 0.1 * np.eye(block), covariance[:block, block:])
            spectra[:, block:] = mean[block:] + (spectra[:, :block] - mean[:block]) @ slopes
        return spectra


class FrameBlock(NamedTuple):
    """A stretch of a recording."""

    frames: Frames
    loudness: Samples
    """Log energy above that of the silence around it."""
    silence_scores: Samples
    """The log density of each frame under a Gaussian for the silence around it."""


class FrameReader:
    """One recording's frames. They are computed in fixed tiles, so they do not depend on what is asked for."""

    def __init__(self, frontend: GfccFrontend, sound: Sound) -> None:
        self._frontend, self._sound = frontend, sound
        self._edges = frontend.grid.tile_edges(sound)
        self._recent: dict[int, FrameBlock] = {}
        self.count, self.hop_s = self._edges[-1], frontend.grid.hop_s

    def frame_range(self, span: Span) -> tuple[int, int]:
        """At least one frame, even for a point or for a span past the end."""
        start, stop = (round(min(max(time_s / self.hop_s, 0), self.count)) for time_s in span)
        start = min(start, self.count - 1)
        return start, max(stop, start + 1)

    def example(self, span: Span) -> Frames:
        start, stop = self.frame_range(span)
        return self.read(start, min(stop, start + LONGEST_EXAMPLE)).frames

    def read(self, start: int, stop: int) -> FrameBlock:
        first, last = np.searchsorted(self._edges, [start, stop - 1], "right") - 1
        parts = [
            [values[max(start - low, 0) : stop - low] for values in self._tile(low, high)]
            for low, high in pairwise(self._edges[first : last + 2])
        ]
        return FrameBlock(*map(np.concatenate, zip(*parts, strict=True)))

    def _tile(self, start: int, stop: int) -> FrameBlock:
        if start not in self._recent:
            if len(self._recent) >= 4:
                del self._recent[next(iter(self._recent))]
            frames, energy = self._frontend.features(self._sound, start, stop)
            quiet_energy = np.quantile(energy, QUIET_SHARE)
            quiet = frames[energy <= quiet_energy].astype(np.float64)
            variances = quiet.var(axis=0) + 0.02 * frames.var(axis=0) + 1e-4
            scores = Gaussians(quiet.mean(axis=0)[None], variances[None]).log_densities(frames)[:, 0]
            self._recent[start] = FrameBlock(frames, energy - quiet_energy, scores)
        return self._recent[start]
