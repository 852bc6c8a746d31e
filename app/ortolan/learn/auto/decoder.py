"""From scored candidates that overlap, to one reading with a probability for each syllable.

A reading is a set of candidates that do not overlap, and weighs the product of their odds. No term links the type
of one syllable to that of the next, so the usual order of a song cannot decide a label.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.spans import overlap
from ortolan.learn.auto.candidates import Bounds

NEGLIGIBLE = -8.0
POSSIBLE_MISS = 0.002
SAME_SYLLABLE = 0.55
"""Candidates that overlap by more are one syllable with slightly different bounds."""

Indices = NDArray[np.intp]


class Decoding(NamedTuple):
    chosen: Indices
    """The candidate behind each row, in order of time. No two overlap."""
    probabilities: NDArray[np.float64]
    """Of each type (rows, types)."""
    offered: NDArray[np.bool_]
    """The other rows are possible misses."""


def decode(bounds_s: Bounds, log_odds: NDArray[np.floating]) -> Decoding:
    """`log_odds` (candidates, types) weigh each type against "not a syllable". Candidates are in order of offset."""
    best = log_odds.max(axis=1)
    live = np.flatnonzero(best > NEGLIGIBLE)
    bounds_s, odds = bounds_s[live], np.exp(np.minimum(log_odds[live], 60), dtype=float)
    total = odds.sum(axis=1)
    posterior = _posterior(bounds_s, np.log(total))
    offered = _best_decoding(bounds_s, best[live])

    is_offered = np.zeros(len(live), bool)
    is_offered[offered] = True
    beside = np.searchsorted(bounds_s[offered, 1], bounds_s[:, 0] + 1e-9, "right")
    free = np.flatnonzero(
        (beside == np.searchsorted(bounds_s[offered, 0], bounds_s[:, 1] - 1e-9)) & (posterior > POSSIBLE_MISS)
    )
    free = free[~is_offered[free]]
    rows = np.sort(np.concatenate([offered, free[_best_decoding(bounds_s[free], posterior[free] ** 2)]]))

    probabilities = np.zeros((len(rows), log_odds.shape[1]))
    if len(rows):
        row = np.minimum(np.searchsorted(bounds_s[rows, 1], bounds_s.mean(axis=1)), len(rows) - 1)
        same = overlap(bounds_s, bounds_s[rows[row]]) > SAME_SYLLABLE
        np.add.at(probabilities, row[same], odds[same] * (posterior / total)[same, None])
    return Decoding(live[rows], probabilities, is_offered[rows])


def _posterior(bounds_s: Bounds, weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """The share of all readings that hold each candidate, by the forward-backward algorithm."""
    before, whole = _forward(bounds_s, weights)
    backwards = np.argsort(-bounds_s[:, 0], kind="stable")
    after = np.empty(len(weights))
    after[backwards] = _forward(-bounds_s[backwards, ::-1], weights[backwards])[0]
    return np.exp(before + weights + after - whole)


def _forward(bounds_s: Bounds, weights: NDArray[np.float64]) -> tuple[NDArray[np.float64], float]:
    """The log weight of all readings that end before each candidate, and of all readings."""
    previous, total, totals = _predecessors(bounds_s), 0.0, [0.0]
    for index, weight in zip(previous.tolist(), weights.tolist(), strict=True):
        gain = totals[index] + weight - total
        total += gain if gain > 30 else math.log1p(math.exp(gain))
        totals.append(total)
    return np.array(totals)[previous], total


def _best_decoding(bounds_s: Bounds, weights: NDArray[np.floating]) -> Indices:
    worthy = np.flatnonzero(weights > 0)
    previous, best = _predecessors(bounds_s[worthy]).tolist(), [0.0]
    for index, weight in zip(previous, weights[worthy].tolist(), strict=True):
        best.append(max(best[-1], best[index] + weight))
    path, count = [], len(previous)
    while count:
        if best[count] > best[count - 1]:
            path.append(count - 1)
            count = previous[count - 1]
        else:
            count -= 1
    return worthy[path[::-1]]


def _predecessors(bounds_s: Bounds) -> Indices:
    """How many candidates end before each one starts."""
    return np.minimum(np.searchsorted(bounds_s[:, 1], bounds_s[:, 0] + 1e-9, "right"), np.arange(len(bounds_s)))
