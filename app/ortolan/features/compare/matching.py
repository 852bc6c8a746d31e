"""Which of two people's events are the same sound."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ortolan.core.project_syllables import Indices
from ortolan.core.spans import overlap, overlapping_pairs, shared_s
from ortolan.core.syllable_table import Rows
from ortolan.core.syllables import SAME_BOUNDS_S
from ortolan.project.overlay import bounds, same_range

_ROUNDING_S = 1e-6
"""Files round times, which must not tip a bound that is just 10 ms away into a difference."""
_LEAST_SHARED = 0.5
"""Of the shorter of two events."""
_SAME_LABEL_BONUS = 0.25


def same_bounds(first_s: NDArray[Any], second_s: NDArray[Any]) -> NDArray[np.bool_]:
    """For spans (..., 2)."""
    close = np.abs(first_s - second_s) <= SAME_BOUNDS_S + _ROUNDING_S
    return close[..., 0] & close[..., 1]


def could_be_one(first: Rows, ours: Indices, second: Rows, theirs: Indices) -> NDArray[np.bool_]:
    """Which pairs are neither on different channels nor boxes at different frequencies."""
    channels = first["channel_number"][ours], second["channel_number"][theirs]
    alike = (channels[0] == channels[1]) | (channels[0] == 0) | (channels[1] == 0)
    boxes = np.flatnonzero((first["band_hz"][ours, 1] > 0) & (second["band_hz"][theirs, 1] > 0))
    alike[boxes] &= same_range(first["band_hz"][ours[boxes]], second["band_hz"][theirs[boxes]])
    return alike


def match(first: Rows, second: Rows) -> tuple[Indices, Indices]:
    """The indices of the pairs, one to one, with the best overlaps served first.

    Both are in order of onset, and share their vocabulary.
    """
    margin_s = np.array([-SAME_BOUNDS_S, SAME_BOUNDS_S])  # Points and clicks need not overlap to be the same.
    first_s, second_s = bounds(first), bounds(second)
    ours, theirs = overlapping_pairs(first_s + margin_s, second_s + margin_s)
    one_s, other_s = first_s[ours], second_s[theirs]
    shorter_s = np.minimum(np.diff(one_s), np.diff(other_s))[:, 0]
    common_s = shared_s(one_s, other_s)
    near = np.flatnonzero(same_bounds(one_s, other_s) | ((common_s > 0) & (common_s >= _LEAST_SHARED * shorter_s)))
    near = near[could_be_one(first, ours[near], second, theirs[near])]
    ours, theirs = ours[near], theirs[near]
    scores = overlap(one_s[near] + margin_s, other_s[near] + margin_s)
    scores += _SAME_LABEL_BONUS * (first["label"][ours] == second["label"][theirs])
    # Nearly all events have one candidate, and only the others need to be taken in turn.
    chosen = (np.bincount(ours)[ours] == 1) & (np.bincount(theirs)[theirs] == 1)
    contested = np.flatnonzero(~chosen)
    contested = contested[np.argsort(-scores[contested], kind="stable")]
    taken: tuple[set[int], set[int]] = set(), set()
    for pair, one, other in zip(contested.tolist(), ours[contested].tolist(), theirs[contested].tolist(), strict=True):
        if one not in taken[0] and other not in taken[1]:
            chosen[pair] = True
            taken[0].add(one)
            taken[1].add(other)
    return ours[chosen], theirs[chosen]
