"""From scored candidates that overlap, to one reading with a probability for each syllable."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.learn.auto.candidates import Bounds

NEGLIGIBLE = -9.0
POSSIBLE_MISS = 0.01


class Reading(NamedTuple):
    chosen: NDArray[np.intp]
    """The candidate behind each row."""
    probabilities: NDArray[np.float64]
    """Of each type (rows, types)."""
    offered: NDArray[np.bool_]


def decode(bounds_s: Bounds, log_odds: NDArray[np.floating]) -> Reading:
    """`log_odds` (candidates, types) weigh each type against "not a syllable". Candidates are in order of offset."""
    live = np.flatnonzero(log_odds.max(axis=1) > NEGLIGIBLE)
    bounds_s, odds = bounds_s[live], np.exp(np.minimum(log_odds[live], 60), dtype=float)
    total = odds.sum(axis=1)
    weights = np.log(total)
    before, whole = _forward(bounds_s, weights)
    order = np.argsort(-bounds_s[:, 0], kind="stable")
    after = np.empty(len(live))
    after[order] = _forward(-bounds_s[order, ::-1], weights[order])[0]
    posterior = np.exp(before + weights + after - whole)
    offered = _best_path(bounds_s, weights)
    middles = bounds_s.mean(axis=1)
    # Readings that differ only by a little at an edge stand for the same syllable.
    shares = odds * (posterior / total)[:, None]
    probabilities = np.zeros_like(shares)
    taken = np.zeros(len(live), bool)
    if len(offered):
        nearest = offered[np.minimum(np.searchsorted(bounds_s[offered, 1], middles), len(offered) - 1)]
        both = np.stack([bounds_s, bounds_s[nearest]])
        taken = both[..., 1].min(axis=0) - both[..., 0].max(axis=0) > 0.5 * (
            both[..., 1].max(axis=0) - both[..., 0].min(axis=0)
        )
        np.add.at(probabilities, nearest[taken], shares[taken])
    misses = np.flatnonzero(~taken & (posterior > POSSIBLE_MISS))
    if len(offered):
        clear = np.searchsorted(bounds_s[offered, 1], bounds_s[misses, 0], "right") == np.searchsorted(
            bounds_s[offered, 0], bounds_s[misses, 1]
        )
        misses = misses[clear]
    kept: list[int] = []
    for index in misses[np.argsort(-posterior[misses], kind="stable")].tolist():
        rival = next(
            (k for k in kept if bounds_s[k, 0] < bounds_s[index, 1] and bounds_s[index, 0] < bounds_s[k, 1]), index
        )
        probabilities[rival] += shares[index]
        if rival == index:
            kept.append(index)
    rows = np.r_[offered, kept].astype(np.intp)
    probabilities = probabilities[rows]
    probabilities /= np.maximum(probabilities.sum(axis=1, keepdims=True), 1)
    return Reading(live[rows], probabilities, np.arange(len(rows)) < len(offered))


def _predecessors(bounds_s: Bounds) -> NDArray[np.intp]:
    return np.searchsorted(bounds_s[:, 1], bounds_s[:, 0] + 1e-9, "right")


def _forward(bounds_s: Bounds, weights: NDArray[np.float64]) -> tuple[NDArray[np.float64], float]:
    previous, totals = _predecessors(bounds_s), [0.0]
    for index, weight in zip(previous.tolist(), weights.tolist(), strict=True):
        skip, take = totals[-1], totals[index] + weight
        totals.append(max(skip, take) + math.log1p(math.exp(-abs(skip - take))))
    return np.array(totals)[previous], totals[-1]


def _best_path(bounds_s: Bounds, weights: NDArray[np.float64]) -> NDArray[np.intp]:
    previous, best = _predecessors(bounds_s).tolist(), [0.0]
    for index, weight in zip(previous, weights.tolist(), strict=True):
        best.append(max(best[-1], best[index] + weight))
    path, count = [], len(previous)
    while count:
        if best[count] > best[count - 1]:
            path.append(count - 1)
            count = previous[count - 1]
        else:
            count -= 1
    return np.array(path[::-1], np.intp)
