"""Matching a sound to taught renditions moment by moment, passing over the moments that another sound covers.

A covering sound can only add power, so it still rules out a rendition that would have been louder there. Speech
recognition calls this bounded marginalisation.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ortolan.dsp.bands import Floats
from ortolan.learn.auto.blocks import NormalisedBlock, normalise
from ortolan.learn.auto.candidates import Bounds
from ortolan.learn.auto.frontend import BANDS, Frontend
from ortolan.learn.auto.labelled_blocks import LabelledBlock

STEPS_PER_SYLLABLE, STEPS = 14, 26
"""A template is the first `STEPS` steps of a rendition, with a step of its surroundings on either side."""
MOST_TEMPLATES, MOST_PER_TYPE = 96, 24
SHIFTS = np.arange(-3, 4)
"""Steps from a row's onset at which a template may start."""
BACKGROUND = np.float32(0.5)
GAIN_COUNTS = 0.12
"""How much a difference in loudness counts, against one in the shape of the spectrum."""
COVERED = 2.0
"""The mean squared difference of levels from which a moment is taken for another sound."""
TOO_LOUD = 0.06
BATCH = 8
PAIRS = np.kron(np.eye(BANDS // 2), [[0.5], [0.5]]).astype(np.float32)


class Matches(NamedTuple):
    gains: Floats
    """How much of each sound the best template of each type explains (sounds, types), per typical length."""
    energy: Floats
    """How much there is to explain."""
    covered: Floats
    """The share of each sound's steps that fit no part of its best template."""


@dataclass(frozen=True, eq=False)
class Templates:
    levels: Floats
    """(templates, STEPS, bands), in order of type."""
    lengths: NDArray[np.intp]
    kinds: NDArray[np.intp]

    @classmethod
    def of(cls, blocks: Sequence[LabelledBlock], frontend: Frontend) -> Self:
        parts = []
        for each in blocks:
            levels, steps = _steps(normalise(each.block), each.bounds_s, frontend, np.arange(-1, STEPS - 1))
            parts.append((levels, np.minimum(np.rint(steps).astype(np.intp) + 2, STEPS), each.kinds.astype(np.intp)))
        return cls._thinned(parts)

    def replacing(self, older: Self, kinds: NDArray[np.intp]) -> Self:
        """With the `older` ones of the types that have none here. `kinds` gives their types' new numbers."""
        kept = ~np.isin(kinds[older.kinds], self.kinds)
        old = older.levels[kept], older.lengths[kept], kinds[older.kinds[kept]]
        return self._thinned([(self.levels, self.lengths, self.kinds), old])

    def match(self, normalised: NormalisedBlock, bounds_s: Bounds, frontend: Frontend, type_count: int) -> Matches:
        places = np.arange(SHIFTS[0] - 1, SHIFTS[-1] + STEPS - 1)
        heard, lengths = _steps(normalised, bounds_s, frontend, places)
        inside = ((places >= -1) & (places < lengths[:, None] + 1)).astype(np.float32)
        energy = np.minimum(np.square(heard - BACKGROUND).mean(axis=2), COVERED)
        windows = np.arange(STEPS)[:, None] + np.arange(len(SHIFTS))
        used, theirs, loud, kinds, starts = self._prepared
        ours, quiet = _for_distance(heard, 2, False), np.exp(-2 * heard) / np.float32(heard.shape[2])
        best, covered = np.empty((len(heard), len(self.kinds)), np.float32), np.empty(len(heard), np.float32)
        for first in range(0, len(heard), BATCH):
            rows = slice(first, first + BATCH)

            def laid_out(values: NDArray[Any], rows: slice = rows) -> Floats:
                """As (STEPS, sounds and shifts, columns)."""
                part = values[rows, windows].swapaxes(0, 1)
                return part.reshape(STEPS, part.shape[1] * len(SHIFTS), -1)

            # A soft maximum over bands of how far the template exceeds the sound.
            excess = laid_out(quiet) @ loud
            np.square(np.log(np.maximum(excess, 1, out=excess), out=excess), out=excess)
            excess *= np.float32(TOO_LOUD / 4)
            excess += np.float32(COVERED)
            distances = laid_out(ours) @ theirs
            gains = np.subtract(laid_out(energy), np.minimum(distances, excess, out=excess), out=excess)
            # Sound outside the row is another's, and explaining it gains nothing.
            np.minimum(gains, np.float32(COVERED) * laid_out(inside), out=gains)
            totals = np.einsum("snt,st->nt", gains, used).reshape(-1, len(SHIFTS), len(self.kinds))
            best[rows] = totals.max(axis=1)
            shift, template = np.divmod(totals.reshape(len(totals), -1).argmax(axis=1), len(self.kinds))
            misfits = distances[:, np.arange(len(totals)) * len(SHIFTS) + shift, template] > COVERED
            covered[rows] = (misfits * used[:, template]).sum(axis=0) / self.lengths[template]
        gains = np.repeat(best.min(axis=1, keepdims=True), type_count, axis=1)
        gains[:, kinds] = np.maximum.reduceat(best, starts, axis=1)
        return Matches(gains / STEPS_PER_SYLLABLE, (energy * inside).sum(axis=1) / STEPS_PER_SYLLABLE, covered)

    @cached_property
    def _prepared(self) -> tuple[NDArray[Any], ...]:
        """Which steps count, both forms of the levels, and the types with their first templates."""
        used = (np.arange(STEPS)[:, None] < self.lengths).astype(np.float32)
        taught = self.levels.transpose(1, 2, 0).copy()
        return used, _for_distance(taught, 1, True), np.exp(2 * taught), *np.unique(self.kinds, return_index=True)

    @classmethod
    def _thinned(cls, parts: Sequence[tuple[NDArray[Any], ...]]) -> Self:
        levels, lengths, kinds = map(np.concatenate, zip(*parts, strict=True))
        members = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]
        quota = int(np.clip(MOST_TEMPLATES // len(members), 2, MOST_PER_TYPE))
        chosen = np.concatenate([rows[np.unique(np.arange(quota) * len(rows) // quota)] for rows in members])
        return cls(levels[chosen], lengths[chosen], kinds[chosen])


def _steps(
    normalised: NormalisedBlock, bounds_s: Bounds, frontend: Frontend, places: NDArray[np.intp]
) -> tuple[Floats, NDArray[np.float64]]:
    """The levels at `places` steps from each onset (segments, places, bands), and each segment's length in steps."""
    block = normalised.block
    step = max(frontend.typical_s / STEPS_PER_SYLLABLE / block.hop_s, 1)
    width = max(round(frontend.typical_s / STEPS_PER_SYLLABLE / frontend.layout.hop_s), 1)
    starts = (bounds_s[:, :1] - block.start_s) / block.hop_s + step * (places + 0.5) + 1 - width / 2
    frames = normalised.levels.take(starts.astype(np.intp) + np.arange(width)[:, None, None], axis=0, mode="clip")
    return frames.mean(axis=0) @ PAIRS, np.diff(bounds_s)[:, 0] / (step * block.hop_s)


def _for_distance(levels: Floats, axis: int, second: bool) -> Floats:
    """Extended so that the product of a first and a `second` is their mean squared difference."""
    mean = levels.mean(axis=axis, keepdims=True)
    levels = (levels - np.float32(1 - GAIN_COUNTS**0.5) * mean) / np.float32(levels.shape[axis] ** 0.5)
    squares, ones = np.square(levels).sum(axis=axis, keepdims=True), np.ones_like(mean)
    return np.concatenate([-2 * levels, ones, squares] if second else [levels, squares, ones], axis=axis)
