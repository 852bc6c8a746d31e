"""A description of any segment as a vector of fixed length, in which plain distance means something.

The weights below set how much each part counts. Nothing here needs labels.
"""

import numpy as np
from numpy.typing import NDArray

from ortolan.dsp.bands import Floats
from ortolan.learn.auto.blocks import NormalisedBlock
from ortolan.learn.auto.candidates import Bounds
from ortolan.learn.auto.frontend import BANDS, Frontend

SLICES = 8
FRAMES_PER_SLICE = 3
PACE = 0.35
"""Slices hold equal sums of power raised to this, so faint tails and loose bounds hardly move them."""
FLANKS = np.array([0.03, 0.09, 0.18, 0.29])
"""Where the sound just outside is sampled, in typical lengths: near enough to show a bad cut, but not the order."""
COMPANY = np.array([0, 2.5, 8])
"""The level over these distances, without regard to side or spectrum, tells song from a lone sound."""
FLANK_WEIGHT, SPREAD_WEIGHT, CHANGE_WEIGHT, PACE_WEIGHT, COMPANY_WEIGHT = 0.6, 3.0, 6.0, 4.0, 0.6

OUTLINE = np.array([0, 0.05, 0.12, 0.22, 0.35, 0.5, 0.65, 0.78, 0.88, 0.95, 1])
"""The envelope between these shares of the length shows the faint ends that the slices pass over."""
OUTLINE_WEIGHT = 1.0

TRAIT_WEIGHTS = np.array([10, 2, 8], np.float32)
LENGTH, LEVEL, ROUGHNESS = range(3)
FRAMING = len(OUTLINE) - 1 + len(COMPANY) - 1
CLIPPED = slice((SLICES + 6) * BANDS, (SLICES + 6) * BANDS + 2)
CLIPPED_WEIGHT = 12.0
SIZE = CLIPPED.stop + SLICES + FRAMING + len(TRAIT_WEIGHTS)

ALONG = (np.arange(SLICES * FRAMES_PER_SLICE) + 0.5) / (SLICES * FRAMES_PER_SLICE)
MIXES = np.stack([1 - ALONG, ALONG])
"""From the two ends of a segment to the places of its frames."""
WITHIN, AROUND = (np.diff(np.eye(len(each))) / np.diff(each) for each in (OUTLINE, COMPANY))
BETWEEN = np.zeros((len(OUTLINE) + 2 * len(COMPANY), FRAMING))
"""From running sums at `OUTLINE` and at `COMPANY` on both sides, to the means between them."""
BETWEEN[: len(OUTLINE), : len(OUTLINE) - 1], BETWEEN[len(OUTLINE) :, len(OUTLINE) - 1 :] = (
    WITHIN,
    np.vstack([AROUND, -AROUND]),
)


def describe(
    normalised: NormalisedBlock,
    bounds_s: Bounds,
    frontend: Frontend,
    haste: float = 1.0,
    clipped: NDArray[np.bool_] | None = None,
) -> Floats:
    """Vectors (segments, SIZE). A `haste` other than 1 moves the slices, as a change of rhythm would.

    `clipped` (segments, 2) pretends that the recording starts or ends at those bounds.
    """
    levels, envelope, block = normalised.levels, normalised.envelope_db, normalised.block
    count, typical = len(bounds_s), frontend.typical_s / block.hop_s
    bounds = np.clip((bounds_s - block.start_s) / block.hop_s + 0.5, 0, len(levels))
    onsets, offsets = bounds[:, :1], bounds[:, 1:]
    lengths = np.maximum(offsets - onsets, 1)
    if clipped is None:
        clipped = np.abs(bounds_s - (0, block.end_s)) < 2 * block.hop_s
    grid = np.arange(len(levels) + 1.0)

    clock = _running_sum(np.exp(envelope * np.float32(haste * PACE * np.log(10) / 10)))
    moments = np.interp(np.interp(bounds, grid, clock) @ MIXES, clock, grid)
    frames = np.minimum(moments.astype(np.intp), len(levels) - 1).T

    vectors = np.empty((count, SIZE), np.float32)
    spectra = vectors[:, : (SLICES + 6) * BANDS].reshape(count, SLICES + 6, BANDS).transpose(1, 0, 2)
    inside = levels.take(frames, axis=0)
    slices = inside.reshape(SLICES, FRAMES_PER_SLICE, count, BANDS).sum(axis=1) / np.float32(FRAMES_PER_SLICE)
    mean = slices.mean(axis=0)
    spectra[:SLICES] = slices - 0.5 * mean.mean(axis=1, keepdims=True)
    inside -= mean
    spectra[-2] = SPREAD_WEIGHT * np.sqrt(np.einsum("fsb,fsb->sb", inside, inside) / len(frames))
    change = levels.take(frames[1::2] + 1, axis=0, mode="clip")
    change -= levels.take(frames[1::2] - 1, axis=0, mode="clip")
    spectra[-1] = CHANGE_WEIGHT * np.abs(change, out=change).mean(axis=0)

    outside = np.floor(np.hstack([onsets - typical * FLANKS, offsets + typical * FLANKS])).astype(np.intp).T
    flanks = levels.take(outside, axis=0, mode="clip")
    flanks[np.repeat(clipped.T, len(FLANKS), axis=0)] = 0.4  # About the level of the background.
    spectra[SLICES:-2] = (flanks[::2] + flanks[1::2]) * np.float32(FLANK_WEIGHT / 2)

    widths = moments[:, FRAMES_PER_SLICE - 1 :: FRAMES_PER_SLICE] - moments[:, ::FRAMES_PER_SLICE]
    places = np.concatenate(
        [onsets + lengths * OUTLINE, offsets + typical * COMPANY, onsets - typical * COMPANY], axis=1
    )
    heard = np.interp(places, grid, _running_sum(envelope)) @ BETWEEN
    outline, company = heard[:, : len(OUTLINE) - 1] / lengths, heard[:, len(OUTLINE) - 1 :] / typical
    jitter = np.abs(np.convolve(envelope, np.array([1, -2, 1], np.float32))[1:-1])
    own = [lengths[:, 0] / typical, envelope[frames].mean(axis=0) + 3, jitter[frames].mean(axis=0) + 0.1]
    vectors[:, (SLICES + 6) * BANDS :] = np.hstack(
        [
            CLIPPED_WEIGHT * clipped,
            PACE_WEIGHT * np.log(np.maximum(widths / lengths * SLICES, 0.01)),
            OUTLINE_WEIGHT * (outline - outline.mean(axis=1, keepdims=True)),
            COMPANY_WEIGHT * company,
            TRAIT_WEIGHTS * np.log(np.column_stack(own)),
        ]
    )
    return vectors


def emphasis(surroundings: float) -> Floats:
    """A weight for each feature: `surroundings` for what lies outside the segment, and 1 for the rest."""
    weights = np.ones(SIZE, np.float32)
    weights[SLICES * BANDS : (SLICES + 4) * BANDS] = weights[-FRAMING - len(TRAIT_WEIGHTS) : -len(TRAIT_WEIGHTS)] = (
        surroundings
    )
    return weights


def mean_spectrum(vectors: Floats) -> Floats:
    """Each segment's levels (segments, BANDS), plus a constant."""
    spectra = vectors[:, : SLICES * BANDS].reshape(-1, SLICES, BANDS).mean(axis=1)
    return spectra + spectra.mean(axis=1, keepdims=True)


def warped(vectors: Floats, warps: Floats) -> Floats:
    """The vectors with their spectra multiplied by each of `warps` (n, BANDS, BANDS) in turn, one below another."""
    result, size = np.tile(vectors, (len(warps), 1)), (SLICES + 6) * BANDS
    result[:, :size] = (vectors[:, :size].reshape(-1, BANDS) @ warps).reshape(len(result), size)
    return result


def is_clipped(vectors: Floats) -> NDArray[np.bool_]:
    """Whether each segment touches an end of its recording, and so may be any amount too short."""
    return np.any(vectors[:, CLIPPED] > CLIPPED_WEIGHT / 2, axis=1)


def traits(vectors: Floats) -> Floats:
    """The logarithms of LENGTH, LEVEL and ROUGHNESS (segments, 3)."""
    return vectors[:, -len(TRAIT_WEIGHTS) :] / TRAIT_WEIGHTS


def _running_sum(values: Floats) -> NDArray[np.float64]:
    sums = np.zeros(len(values) + 1)
    values.cumsum(dtype=float, out=sums[1:])
    return sums
