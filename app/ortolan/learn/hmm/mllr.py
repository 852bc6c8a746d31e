"""Maximum likelihood linear regression (Leggetter and Woodland 1995), and MAP re-estimation of the means."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.learn.hmm.alignment import Statistics
from ortolan.learn.hmm.chains import Chains, Floats, Indices

FEWEST_STATES = 8
"""A class with fewer is not split."""
SPLIT_ROUNDS = 20
BIAS_STIFFNESS = 0.1
VARIANCE_STIFFNESS = 300.0
"""The pull on a bias and on a variance, relative to that on a matrix. A few examples always look too alike."""
LEAST_PULL = 1e-6
"""Leaves alone what the data say nothing about, as when a class has fewer states than its transform has columns."""
LEAST_VARIANCE_RATIO = 0.05
"""Frames that are all alike, such as digital silence, would otherwise shrink a variance to nothing."""


class RegressionClass(NamedTuple):
    """States that are close acoustically, and can share a transform."""

    states: Indices
    children: tuple["RegressionClass", ...] = ()


@dataclass(frozen=True)
class RegressionTree:
    least_occupancy: float
    """The frames that a class needs for a transform of its own."""
    variances: bool = True
    pull: float = 0.0
    """How many examples' worth of evidence says that a class needs no change. At 0 this is plain MLLR."""


def build_tree(chains: Chains, leaf_count: int) -> RegressionClass:
    """Centroid splitting: the leaf with the most spread is split in two, until there are `leaf_count` leaves."""
    points = chains.means / np.sqrt(chains.variances.mean(axis=0))
    nodes = [np.arange(len(points))]
    children: dict[int, tuple[int, int]] = {}
    spreads = {0: _spread(points)}
    while len(children) + 1 < leaf_count and max(spreads.values()) > 0:
        widest = max(spreads, key=lambda leaf: spreads[leaf])
        side = _two_means(points[nodes[widest]])
        children[widest] = (len(nodes), len(nodes) + 1)
        nodes += [nodes[widest][side], nodes[widest][~side]]
        del spreads[widest]
        spreads |= {child: _spread(points[nodes[child]]) for child in children[widest]}

    def grow(node: int) -> RegressionClass:
        return RegressionClass(nodes[node], tuple(map(grow, children.get(node, ()))))

    return grow(0)


def _spread(points: Floats) -> float:
    varied = len(points) >= FEWEST_STATES and np.ptp(points, axis=0).max() > 1e-9
    return float(points.var(axis=0).sum() * len(points)) if varied else 0.0


def _two_means(points: Floats) -> NDArray[np.bool_]:
    """Which of two centroids each point is nearer to. They start on either side of the mean, along the widest axis."""
    centred = points - points.mean(axis=0)
    side = centred @ np.linalg.svd(centred, full_matrices=False)[2][0] > 0
    for _ in range(SPLIT_ROUNDS):
        first, second = points[side].mean(axis=0), points[~side].mean(axis=0)
        side = (points - (first + second) / 2) @ (first - second) > 0
    return side


def transform(
    original: Chains, current: Chains, tree: RegressionClass, statistics: Statistics, regression: RegressionTree
) -> Chains:
    """One M step. Every class with enough frames gets a transform; the others keep their nearest ancestor's.

    Each is estimated as a correction to what its states already have, from the root down. Without a pull that gives
    the paper's equations 2 and 4. With one, the likelihood still cannot fall, since no correction at all costs nothing.
    """
    means, variances = current.means.copy(), current.variances.copy()
    pull_frames = regression.pull * statistics.occupancy.sum() / max(statistics.visits.sum(), 1e-9)
    scale = np.sqrt(original.means.var(axis=0) + original.variances.mean(axis=0))
    extended = np.column_stack([np.ones(len(means)), (original.means - original.means.mean(axis=0)) / scale])
    classes = _classes_with_data(tree, statistics.occupancy, regression.least_occupancy)
    if not classes and pull_frames:
        classes = [tree.states]  # the pull makes one global transform safe on any amount of data
    for states in classes:
        means[states] += _mean_correction(extended[states], means, variances, statistics, states, pull_frames)
    if regression.variances:
        scatter, weight = statistics.scatter(means), VARIANCE_STIFFNESS * pull_frames
        for states in classes:
            total = (scatter[states] / variances[states]).sum(axis=0)
            ratios = (total + weight) / (statistics.occupancy[states].sum() + weight)
            least = LEAST_VARIANCE_RATIO * (original.variances[states] / variances[states]).max(axis=0)
            variances[states] *= np.maximum(ratios, least)
    return replace(current, means=means, variances=variances)


def _classes_with_data(node: RegressionClass, occupancy: Floats, least: float) -> list[Indices]:
    """The states of each, parents before their children."""
    if occupancy[node.states].sum() < max(least, 1e-6):
        return []
    return [node.states, *(states for child in node.children for states in _classes_with_data(child, occupancy, least))]


def _mean_correction(
    extended: Floats, means: Floats, variances: Floats, statistics: Statistics, states: Indices, pull_frames: float
) -> Floats:
    """With diagonal covariances, each row of the transform is a weighted least-squares problem of its own."""
    precisions, occupancy = 1 / variances[states], statistics.occupancy[states, None]
    grams = (extended.T * (occupancy * precisions).T[:, None, :]) @ extended
    targets = ((statistics.sums[states] - occupancy * means[states]) * precisions).T @ extended
    width = means.shape[1]
    stiffness = np.array([BIAS_STIFFNESS, *np.ones(width)])
    ridge = (pull_frames * stiffness + LEAST_PULL * occupancy.sum()) * precisions.mean(axis=0)[:, None]
    grams[:, np.arange(width + 1), np.arange(width + 1)] += ridge
    return extended @ np.linalg.solve(grams, targets[:, :, None])[:, :, 0].T


def map_means(chains: Chains, statistics: Statistics, weight: float) -> Chains:
    """Move each mean toward its own frames. The present mean counts as `weight` examples.

    Examples are counted, not frames, because the frames of one syllable are far from independent.
    """
    own = statistics.sums / np.maximum(statistics.occupancy, 1e-9)[:, None]
    share = (statistics.visits / (statistics.visits + weight))[:, None]
    return replace(chains, means=chains.means + share * (own - chains.means))
