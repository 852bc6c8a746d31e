"""How unlike each type a sound is. The kernel tells types apart; this tells whether a sound is any of them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.progress import Progress
from ortolan.dsp.bands import Floats
from ortolan.learn.auto.examples import Examples
from ortolan.learn.auto.features import emphasis, traits

EMPHASIS = emphasis(0.3)
"""The neighbours count for little, or a syllable in a new place in the song would be strange."""
RANK = 8
"""Directions in which each type is free to vary."""
MOST_ROWS = 240
USUAL_DISTANCE = 5.4
"""The log squared distance of a new rendition, where too few are labelled to measure it."""
USUAL_SPREADS = np.array([0.1, 0.15, 0.2])
OWN_SHARE = 0.8


class NoveltyModel(NamedTuple):
    means: Floats
    axes: Floats
    """(types, RANK, features)"""
    usual: Floats
    """Each type's log squared distance for renditions that it was not fitted to."""
    trait_means: Floats
    trait_spreads: Floats

    def novelty(self, vectors: Floats) -> Floats:
        """(n, types): 0 for a usual rendition, 0.7 at twice its squared distance."""
        return _log_distances(vectors * EMPHASIS, self.means, self.axes) - self.usual

    def deviations(self, vectors: Floats) -> Floats:
        """Of each trait, in standard deviations (traits, n, types)."""
        return (traits(vectors).T[:, :, None] - self.trait_means.T[:, None]) / self.trait_spreads.T[:, None]


def fit_novelty_model(
    examples: Examples, type_count: int, folds: NDArray[np.integer], progress: Progress
) -> tuple[NoveltyModel, Floats]:
    """The model, and each example's novelty from a fit without its fold (NaN where there is none)."""
    examples = examples._replace(vectors=examples.vectors * EMPHASIS)
    members = [np.flatnonzero(examples.kinds == kind) for kind in range(type_count)]

    def subspaces(allowed: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        means, axes = zip(*(_subspace(examples, rows[allowed[rows]]) for rows in members), strict=True)
        return np.array(means), np.array(axes)

    distances = np.full((len(folds), type_count), np.nan, np.float32)
    for fold in np.unique(folds[folds >= 0]):
        progress("Fitting", int(fold), int(folds.max()) + 1)
        tested = np.flatnonzero(folds == fold)
        learnt = np.array([np.any(folds[rows] != fold) for rows in members])
        found = _log_distances(examples.vectors[tested], *subspaces(folds != fold))
        distances[tested] = np.where(learnt, found, np.nan)

    own = [distances[rows, kind][np.isfinite(distances[rows, kind])] for kind, rows in enumerate(members)]
    medians, counts = np.array([np.median(each) if len(each) else 0 for each in own]), np.array(list(map(len, own)))
    trust = counts / (counts + 16)
    common = (trust @ medians + 0.3 * USUAL_DISTANCE) / (trust.sum() + 0.3)
    usual = (common + OWN_SHARE * trust * (medians - common)).astype(np.float32)

    values = traits(examples.vectors)
    centres = np.array([np.average(values[rows], axis=0, weights=examples.weights[rows]) for rows in members])
    squares = np.array(
        [((values[rows] - centre) ** 2).sum(axis=0) for rows, centre in zip(members, centres, strict=True)]
    )
    sizes = np.array([[len(rows)] for rows in members])
    pooled = (squares.sum(axis=0) + 100 * USUAL_SPREADS**2) / (sizes.sum() + 100)
    spreads = np.sqrt((squares + 60 * pooled) / (sizes + 60)) + 0.02
    return NoveltyModel(
        *subspaces(np.ones(len(folds), bool)), usual, centres, spreads.astype(np.float32)
    ), distances - usual


def _subspace(examples: Examples, rows: NDArray[np.intp]) -> tuple[Floats, Floats]:
    """The mean and the main axes, scaled so that a tenth of the distance along them still counts."""
    axes = np.zeros((RANK, examples.vectors.shape[1]), np.float32)
    if not len(rows):
        return axes[0], axes
    if len(rows) > MOST_ROWS:
        passed = np.cumsum(examples.weights[rows], dtype=float)
        rows = rows[np.searchsorted(passed, (np.arange(MOST_ROWS) + 0.5) / MOST_ROWS * passed[-1])]
        weights = np.ones(MOST_ROWS, np.float32)
    else:
        weights = examples.weights[rows]
    mean = np.average(examples.vectors[rows], axis=0, weights=weights)
    residuals = (examples.vectors[rows] - mean) * np.sqrt(weights)[:, None]
    if len(rows) > 4 * RANK:
        # Subspace iteration leaves a far smaller problem with nearly the same main axes.
        products = residuals @ residuals.T
        basis = products[:, np.arange(2 * RANK) * len(rows) // (2 * RANK)].astype(float)
        residuals = np.linalg.qr(products @ (products @ basis))[0].T.astype(np.float32) @ residuals
    values, vectors = np.linalg.eigh(residuals @ residuals.T)
    values, vectors = np.maximum(values[::-1][:RANK], 0.1), vectors[:, ::-1][:, :RANK]
    axes[: len(values)] = np.sqrt(0.9 / values)[:, None] * (vectors.T @ residuals)
    return mean, axes


def _log_distances(vectors: Floats, means: Floats, axes: Floats) -> Floats:
    along = (vectors @ axes.reshape(-1, axes.shape[2]).T).reshape(len(vectors), *axes.shape[:2])
    along -= np.einsum("trf,tf->tr", axes, means)
    squares = np.einsum("nf,nf->n", vectors, vectors)[:, None] - 2 * (vectors @ means.T) + (means**2).sum(axis=1)
    return np.log(np.maximum(squares - np.einsum("ntr,ntr->nt", along, along), 1))
