"""Sorting a bird's sounds into types with no labels and no parameter to set.

Ward's method cuts the sounds into many small, pure clumps. Clumps that touch, measured by their own spread, are
chained together, so a type that drifts stays whole. How close counts as touching is chosen by the silhouette.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.progress import Progress, no_progress
from ortolan.dsp.bands import Floats
from ortolan.learn.atlas import Projection, distances, neighbours, oddness

Clusters = NDArray[np.intp]

ASSORTED = -1
"""The cluster of the sounds that belong to no type."""

_MOST_CLUMPS = 40
_SOUNDS_PER_CLUMP = 4
_PRIOR_SOUNDS = 10
_ROUNDNESS = 2.0
_REACHES = np.arange(5.0, 12.1, 0.5)
"""In standard deviations. Clumps closer than the first are always one type, and beyond the last never."""
_BONUS_PER_CLUSTER = 0.002
"""Two rows of one type cost the user a key press, but two types in one row can go unnoticed."""
_VOTERS = 7
_SMALL_SHARE = 0.03
_LOOSE_BEYOND = 2.0
_ODD_BEYOND = 2.0


class Clustering(NamedTuple):
    points: Floats
    clusters: Clusters
    """Numbered from 0, or `ASSORTED`."""


def find_types(portraits: Floats, progress: Progress = no_progress) -> Clustering:
    """Time and memory grow with the square of the number of sounds, so give it a sample of a few thousand."""
    progress("Sorting the sounds", 0, 0)
    points = Projection.fit(portraits).points(portraits)
    if len(points) < 2:
        return Clustering(points, np.zeros(len(points), np.intp))
    nearest, apart = (part[:, 1:] for part in neighbours(points, points, _VOTERS + 1))
    return Clustering(points, _gather_assorted(_vote(_chain_clumps(points), nearest, apart), apart[:, 0]))


def split_in_two(points: Floats, progress: Progress = no_progress) -> Clusters:
    progress("Splitting", 0, 0)
    return _ward(points, 2)


def clear_members(points: Floats, clusters: Clusters) -> tuple[NDArray[np.bool_], Floats]:
    """Which sounds plainly belong to their cluster, and the oddness of each in it."""
    odd = oddness(points, clusters)
    nearest = neighbours(points, points, _VOTERS + 1)[0]
    # A small cluster has fewer members than voters, and must not lose them all for that.
    possible = np.minimum(np.bincount(clusters - ASSORTED)[clusters - ASSORTED], nearest.shape[1])
    agreed = (clusters[nearest] == clusters[:, None]).sum(axis=1) >= 0.8 * possible
    return (agreed & (odd <= _ODD_BEYOND)) | (odd <= 1), odd


def _chain_clumps(points: Floats) -> Clusters:
    from scipy.cluster.hierarchy import fcluster, linkage

    clumps = _ward(points, min(_MOST_CLUMPS, len(points) // _SOUNDS_PER_CLUMP))
    if not clumps.any():
        return clumps
    tree = linkage(_separations(points.astype(np.float64), clumps), "single")
    to_clumps = distances(points, points) @ _one_hot(clumps)
    choices = [fcluster(tree, reach, "distance") - 1 for reach in _REACHES]
    best = max(choices, key=lambda joined: _silhouette(to_clumps, clumps, joined) + _BONUS_PER_CLUSTER * joined.max())
    return best[clumps]


def _ward(points: Floats, count: int) -> Clusters:
    from scipy.cluster.hierarchy import fcluster, linkage

    if count < 2 or len(points) < 2:
        return np.zeros(len(points), np.intp)
    return _renumbered(fcluster(linkage(points, "ward"), count, "maxclust"))


def _separations(points: NDArray[Any], clumps: Clusters) -> NDArray[Any]:
    """The Mahalanobis distance of each pair of clumps, in the order that `linkage` takes."""
    count, size = clumps.max() + 1, points.shape[1]
    means = np.array([points[clumps == clump].mean(axis=0) for clump in range(count)])
    residuals = points - means[clumps]
    scatters = np.array([residuals[clumps == clump].T @ residuals[clumps == clump] for clump in range(count)])
    # A few sounds say little about a spread in 30 dimensions, so each leans on the common one and on a sphere.
    common = scatters.sum(axis=0) / max(len(points) - count, 1) + 1e-9 * np.eye(size)
    spreads = (scatters + _PRIOR_SOUNDS * common) / (np.bincount(clumps) - 1 + _PRIOR_SOUNDS)[:, None, None]
    spheres = np.trace(spreads, axis1=1, axis2=2)[:, None, None] / size * np.eye(size)
    spreads = (spreads + _ROUNDNESS * spheres) / (1 + _ROUNDNESS)
    first, second = np.triu_indices(count, 1)
    apart = means[first] - means[second]
    scaled = np.linalg.solve((spreads[first] + spreads[second]) / 2, apart[..., None])[..., 0]
    # A diffuse clump of cage noise would otherwise touch every type, and chain them all together.
    sizes = np.trace(spreads, axis1=1, axis2=2)
    unevenness = (sizes[first] + sizes[second]) / (2 * np.minimum(sizes[first], sizes[second]))
    return np.sqrt((apart * scaled).sum(axis=1) * np.sqrt(unevenness))


def _silhouette(to_clumps: Floats, clumps: Clusters, joined: Clusters) -> float:
    """The mean silhouette once clumps are `joined`, from each sound's summed distance to each clump."""
    if not joined.any():
        return 0.0
    clusters, rows = joined[clumps], np.arange(len(clumps))
    sums, sizes = to_clumps @ _one_hot(joined), np.bincount(clusters)
    own = sums[rows, clusters] / np.maximum(sizes[clusters] - 1, 1)
    sums[rows, clusters] = np.inf
    other = (sums / sizes).min(axis=1)
    return float(np.mean((other - own) / np.maximum(np.maximum(own, other), 1e-9) * (sizes[clusters] > 1)))


def _vote(clusters: Clusters, nearest: NDArray[np.intp], apart: Floats) -> Clusters:
    """Move the strays to the cluster of their neighbours. Far neighbours count less, so a rare type survives."""
    weights = ((apart[:, :1] + 1e-6) / (apart + 1e-6)) ** 2
    for _ in range(2):
        votes = _one_hot(clusters)
        clusters = ((votes[nearest] * weights[..., None]).sum(axis=1) + 0.5 * votes).argmax(axis=1)
    return _renumbered(clusters)


def _gather_assorted(clusters: Clusters, to_nearest: Floats) -> Clusters:
    """Noise makes many small clusters of sounds that are not even like each other. They become one."""
    sizes = np.bincount(clusters)
    looseness = np.array([np.median(to_nearest[clusters == cluster]) for cluster in range(len(sizes))])
    assorted = (sizes < _SMALL_SHARE * len(clusters)) & (looseness > _LOOSE_BEYOND * np.percentile(to_nearest, 35))
    return np.where(assorted, ASSORTED, np.cumsum(~assorted) - 1)[clusters]


def _one_hot(clusters: Clusters) -> Floats:
    return np.eye(clusters.max() + 1, dtype=np.float32)[clusters]


def _renumbered(clusters: NDArray[Any]) -> Clusters:
    return np.unique(clusters, return_inverse=True)[1]
