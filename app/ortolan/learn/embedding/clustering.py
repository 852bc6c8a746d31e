"""Sorting a bird's sounds into types with no labels and no parameter to set.

Ward's method cuts the sounds into many small, pure clumps. Clumps that share many nearest neighbours are one cloud,
so a type that drifts stays whole, but a thin bridge joins nothing. Clouds that lie close, measured by their own
spread, are variants of one type. Two rows of one type cost the user a key press, but two types in one row can go
unnoticed, so the constants lean toward splitting.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.progress import Progress, no_progress
from ortolan.dsp.bands import Floats
from ortolan.learn.embedding.projection import Projection, neighbours, oddness

Clusters = NDArray[np.intp]

ASSORTED = -1
"""The cluster of the sounds that belong to no type."""

_MOST_CLUMPS = 40
_SOUNDS_PER_CLUMP = 4
_PRIOR_SOUNDS = 10
_ROUNDNESS = 2.0
_SHARED_NEIGHBOURS = 0.05
_VARIANTS_WITHIN = 7.5
_UNRELATED_BEYOND = 10.0
"""Both in standard deviations."""
_CHANCE = 1.5
_VOTERS = 7
_SMALL_SHARE = 0.03
_LOOSE_BEYOND = 2.0
_ODD_BEYOND = 2.0


class Clustering(NamedTuple):
    points: Floats
    clusters: Clusters
    """Numbered from 0, or `ASSORTED`."""


def find_types(embeddings: Floats, progress: Progress = no_progress) -> Clustering:
    """Time and memory grow with the square of the number of sounds, so give it a sample of a few thousand."""
    progress("Sorting the sounds", 0, 0)
    points = Projection.fit(embeddings).points(embeddings)
    if len(points) < 2:
        return Clustering(points, np.zeros(len(points), np.intp))
    nearest, apart = neighbours(points, points, _VOTERS + 1)
    nearest, apart = nearest[:, 1:], apart[:, 1:]
    clusters = _join_variants(points, _clouds(points, nearest))
    return Clustering(points, _gather_assorted(_vote(clusters, nearest, apart), apart[:, 0]))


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


def _clouds(points: Floats, nearest: NDArray[np.intp]) -> Clusters:
    from scipy.spatial.distance import squareform

    clumps = _ward(points, min(_MOST_CLUMPS, len(points) // _SOUNDS_PER_CLUMP))
    if not clumps.any():
        return clumps
    members = _one_hot(clumps)
    links, sizes = members.T @ members[nearest].mean(axis=1), members.sum(axis=0)
    # A rare type has too few sounds to be its own neighbours, which does not make it part of another.
    links[squareform(_separations(points, clumps)) > _UNRELATED_BEYOND] = 0
    while True:
        np.fill_diagonal(links, 0)
        shared = np.sqrt(links * links.T) / np.minimum.outer(sizes, sizes)
        kept, joined = np.unravel_index(shared.argmax(), shared.shape)
        if shared[kept, joined] < _SHARED_NEIGHBOURS:
            return _renumbered(clumps)
        clumps[clumps == joined] = kept
        sizes[kept] += sizes[joined]
        links[kept] += links[joined]
        links[:, kept] += links[:, joined]
        links[joined] = links[:, joined] = 0


def _join_variants(points: Floats, clouds: Clusters) -> Clusters:
    from scipy.cluster.hierarchy import fcluster, linkage

    if not clouds.any():
        return clouds
    # The means of small clouds are uncertain, which alone sets them apart.
    sizes, (first, second) = np.bincount(clouds), np.triu_indices(clouds.max() + 1, 1)
    by_chance = _CHANCE * points.shape[1] * np.minimum(1 / sizes[first] + 1 / sizes[second], 0.25)
    apart = np.sqrt(np.maximum(_separations(points, clouds) ** 2 - by_chance, 0))
    return fcluster(linkage(apart, "average"), _VARIANTS_WITHIN, "distance")[clouds] - 1


def _ward(points: Floats, count: int) -> Clusters:
    from scipy.cluster.hierarchy import fcluster, linkage

    if count < 2 or len(points) < 2:
        return np.zeros(len(points), np.intp)
    return _renumbered(fcluster(linkage(points, "ward"), count, "maxclust"))


def _separations(points: NDArray[Any], clumps: Clusters) -> NDArray[Any]:
    """The Mahalanobis distance of each pair of clumps, in the order that `linkage` takes."""
    points, count, size = points.astype(np.float64), clumps.max() + 1, points.shape[1]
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
