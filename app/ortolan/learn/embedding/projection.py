"""Distances between sounds, and a flat map of them, from their embeddings."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.progress import Progress, no_progress
from ortolan.dsp.bands import Floats

DIMENSIONS = 30

_ROWS_AT_A_TIME = 2048
_PEERS = 256
_NEAREST_SHARE = 0.2
_MAP_NEIGHBOURS = 10
_MAP_STEPS = 250


class Projection(NamedTuple):
    """From embeddings to points: their principal components."""

    mean: Floats
    axes: Floats

    @classmethod
    def fit(cls, embeddings: Floats) -> "Projection":
        mean = embeddings.mean(axis=0)
        centred = (embeddings - mean).astype(np.float64)
        axes = np.linalg.eigh(centred.T @ centred)[1][:, : -DIMENSIONS - 1 : -1]
        return cls(mean, axes.astype(np.float32))

    def points(self, embeddings: Floats) -> Floats:
        return (embeddings - self.mean) @ self.axes


class SoundProjection(NamedTuple):
    """A map of a sample of sounds, on which any number of others can be placed."""

    projection: Projection
    landmarks: Floats
    positions: Floats
    """The landmarks' places (n, 2), from 0 to 1."""

    def place(self, points: Floats) -> Floats:
        """Each point goes to its nearest landmark, and a little way toward the next ones if they lie close by."""
        nearest, distances = neighbours(points, self.landmarks, 4)
        spots = self.positions[nearest]
        close_by = np.abs(spots - spots[:, :1]).max(axis=2) < 0.1
        weights = close_by / (distances + 1e-4) ** 4
        return ((weights[..., None] * spots).sum(axis=1) / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def fit_projection(embeddings: Floats, progress: Progress = no_progress) -> SoundProjection:
    progress("Drawing the map", 0, 0)
    projection = Projection.fit(embeddings)
    points = projection.points(embeddings)
    return SoundProjection(projection, points, _lay_out(points))


def distances(first: Floats, second: Floats) -> Floats:
    squares = first @ (-2 * second.T)
    squares += np.square(first).sum(axis=1)[:, None]
    squares += np.square(second).sum(axis=1)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def neighbours(points: Floats, among: Floats, count: int) -> tuple[NDArray[np.intp], Floats]:
    """The indices and distances (n, count) of the nearest, nearest first. A point that is `among` them finds itself."""
    count = min(count, len(among))
    indices, found = np.empty((len(points), count), np.intp), np.empty((len(points), count), np.float32)
    for first in range(0, len(points), _ROWS_AT_A_TIME):
        rows = slice(first, first + _ROWS_AT_A_TIME)
        apart = distances(points[rows], among)
        nearest = np.argpartition(apart, count - 1, axis=1)[:, :count]
        indices[rows] = np.take_along_axis(nearest, np.take_along_axis(apart, nearest, 1).argsort(axis=1), 1)
        found[rows] = np.take_along_axis(apart, indices[rows], 1)
    return indices, found


def oddness(points: Floats, groups: NDArray[Any]) -> Floats:
    """How far each point is from the nearest fifth of its own group, where 1 is usual for that group.

    A fifth, and not a few neighbours, so that a clump of the same mistake is odd too.
    """
    result = np.ones(len(points), np.float32)
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        peers = points[members[spread(len(members), _PEERS)]]
        rank = min(max(round(_NEAREST_SHARE * len(peers)), 2), len(peers) - 1)
        for first in range(0, len(members), _ROWS_AT_A_TIME):
            rows = members[first : first + _ROWS_AT_A_TIME]
            result[rows] = np.partition(distances(points[rows], peers), rank, axis=1)[:, rank]
        result[members] /= max(float(np.median(result[members])), 1e-6)
    return result


def spread(total: int, count: int) -> NDArray[np.intp]:
    """Up to `count` of `total` indices, in order: a fixed random draw, since even steps can keep time with a motif."""
    return np.sort(np.random.default_rng(0).choice(total, min(count, total), replace=False))


def _lay_out(points: Floats) -> Floats:
    """A neighbour embedding: each point is drawn to its neighbours, and pushed from others picked at random."""
    rng, count = np.random.default_rng(0), len(points)
    nearest = neighbours(points, points, _MAP_NEIGHBOURS + 1)[0][:, 1:]
    sources, targets = np.repeat(np.arange(count), nearest.shape[1]), nearest.ravel()
    spots = points[:, 0] + 1j * points[:, 1]  # Complex numbers make the steps below half as many.
    spots = spots * (5 / max(spots.std(), 1e-6)) + rng.normal(0, 0.01, 2 * count).view(complex)
    links = np.maximum(np.bincount(np.r_[sources, targets], minlength=count), 1)
    for rate in np.linspace(1, 0.02, _MAP_STEPS):
        apart = spots[targets] - spots[sources]
        pull = apart / (1 + apart.real**2 + apart.imag**2)
        drawn = np.zeros(count, complex)
        np.add.at(drawn, sources, pull)
        np.subtract.at(drawn, targets, pull)
        apart = spots - spots[rng.integers(count, size=(16, count))]
        squares = apart.real**2 + apart.imag**2
        spots += rate * (2 * drawn / links + 0.4 * (apart / ((0.1 + squares) * (1 + squares))).sum(axis=0))
    positions = np.column_stack([spots.real, spots.imag])
    low, high = positions.min(axis=0), positions.max(axis=0)
    return (0.5 + (positions - (low + high) / 2) / np.maximum(high - low, 1e-6)).astype(np.float32)
