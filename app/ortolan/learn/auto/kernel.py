"""Kernel ridge regression on segments' vectors, through a limited number of centres."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.progress import Progress
from ortolan.dsp.bands import Floats
from ortolan.learn.auto.examples import Examples

DIMENSIONS = 64
SHRINKAGE = 6.0
"""How little the variation within types is trusted to show which directions do not matter."""

ESTRANGEMENT = 0.55
"""How far inherited examples lie from new ones, in a dimension of their own: they advise, and new ones decide."""
BATCH = 4096


class Kernel(NamedTuple):
    projection: Floats
    origin: Floats
    centres: Floats
    """Laid out so that one product with (point, its squared length, 1) gives minus the squared distances."""
    weights: Floats

    def points(self, vectors: Floats) -> Floats:
        return vectors @ self.projection - self.origin

    def outputs(self, points: Floats) -> Floats:
        return _similarity(points, self.centres) @ self.weights


class KernelRegression:
    """Examples in the space of a kernel, ready to be fitted to any targets.

    `emphasis` weighs each feature. There is one centre for every `per_centre` examples, within `centres`.
    """

    def __init__(
        self,
        examples: Examples,
        emphasis: Floats,
        sharpness: float,
        per_centre: int,
        centres: tuple[int, int],
        progress: Progress,
    ) -> None:
        # Loaded here, so that labelling starts without it.
        from scipy.linalg import blas, lapack

        self._progress, self._steps = progress, 0
        self._step()
        self._weights = _balanced(examples)
        self._projection, self._origin = _embedding(examples, self._weights, emphasis, sharpness)
        self._step()
        points = examples.vectors @ self._projection - self._origin
        points[:, -1] = ESTRANGEMENT * examples.inherited
        chosen = points[examples.sample(int(np.clip(len(points) // per_centre, *centres)))]
        self._centres = np.vstack([2 * chosen.T, np.full(len(chosen), -1, np.float32), -(chosen**2).sum(axis=1)])

        # In this basis the kernel is a plain dot product, and single precision is enough.
        self._identity = np.eye(len(chosen))
        root = np.linalg.cholesky(_similarity(chosen.astype(float), self._centres) + 2e-3 * self._identity)
        self._basis = lapack.dtrtri(root, lower=True)[0].T.astype(np.float32)
        self._design = np.empty((len(points), len(chosen)), np.float32)
        for first in range(0, len(points), BATCH):
            self._step()
            similarity = _similarity(points[first : first + BATCH], self._centres)
            self._design[first : first + BATCH] = blas.strmm(
                1, self._basis.T, similarity.T, lower=True, overwrite_b=True
            ).T

    def fit(self, targets: Floats, ridge: float) -> Floats:
        """Coefficients, from the rows whose targets are not NaN."""
        return self._solve(self._moments(~np.isnan(targets[:, 0]), targets), ridge)

    def cross_fit(self, targets: Floats, ridge: float, folds: NDArray[np.integer]) -> tuple[Floats, Floats]:
        """Coefficients, and each row's outputs from a fit without its fold (0 for those in fold -1)."""
        by_fold = {fold: self._moments(folds == fold, targets) for fold in np.unique(folds).tolist()}
        whole = np.sum(list(by_fold.values()), axis=0)
        held_out = np.zeros_like(targets)
        for fold in by_fold.keys() - {-1}:
            held_out[folds == fold] = self._design[folds == fold] @ self._solve(whole - by_fold[fold], ridge)
        return self._solve(whole, ridge), held_out

    def kernel(self, *coefficients: Floats) -> Kernel:
        """A model whose outputs are those of the fits, side by side."""
        return Kernel(self._projection, self._origin, self._centres, self._basis @ np.hstack(coefficients))

    def _moments(self, rows: NDArray[np.bool_], targets: Floats) -> NDArray[np.float64]:
        """The weighted products of the design with itself and with the targets, side by side."""
        total = np.zeros((len(self._basis), len(self._basis) + targets.shape[1]))
        for batch in np.array_split(np.flatnonzero(rows), rows.sum() // BATCH + 1):
            self._step()
            scale = np.sqrt(self._weights[batch, None])
            part = self._design[batch] * scale
            total += np.hstack([part.T @ part, part.T @ (targets[batch] * scale)])
        return total

    def _solve(self, moments: NDArray[np.float64], ridge: float) -> Floats:
        from scipy.linalg import cho_factor, cho_solve

        self._step()
        gram, products = np.hsplit(moments, [len(moments)])
        return cho_solve(
            cho_factor(gram + ridge * self._identity, check_finite=False), products, check_finite=False
        ).astype(np.float32)

    def _step(self) -> None:
        self._steps += 1
        self._progress("Fitting", self._steps, self._steps + 4)


def _balanced(examples: Examples) -> Floats:
    """Weights by which a rare type makes up half of its shortfall, in logarithms."""
    sung = examples.kinds >= 0
    counts = np.maximum(np.bincount(examples.kinds[sung], examples.weights[sung]), 1)
    weights = examples.weights.copy()
    weights[sung] *= np.sqrt(counts.mean() / counts)[examples.kinds[sung]]
    return weights


def _embedding(examples: Examples, weights: Floats, emphasis: Floats, sharpness: float) -> tuple[Floats, Floats]:
    """The directions in which sounds differ most, against how much one type varies. The last is left empty."""
    from scipy.linalg import eigh

    sung, size = examples.kinds >= 0, len(emphasis)
    shares = (examples.kinds[:, None] == np.arange(examples.kinds.max() + 1)) * weights[:, None]
    means = shares.T @ examples.vectors / np.maximum(shares.sum(axis=0), 1e-6)[:, None]
    mean = means.mean(axis=0)

    def scatter(rows: Floats) -> Floats:
        return rows.T @ rows * np.outer(emphasis, emphasis)

    residuals = examples.vectors[sung] - means[examples.kinds[sung]]
    within = scatter(residuals * np.sqrt(weights[sung] / weights[sung].sum())[:, None])
    songs = within + scatter(means - mean) / len(means)
    total = songs + scatter(examples.vectors[~sung] - mean) * (0.3 / max(int(np.sum(~sung)), 1))
    ridge = SHRINKAGE * max(float(np.trace(within)) / size, 0.2)
    _, axes = eigh(
        total, within + np.eye(size, dtype=np.float32) * ridge, subset_by_index=(size - DIMENSIONS, size - 1)
    )
    # With one type, or two that are alike, the types alone would make the kernel far too narrow.
    spread = max(np.sum(axes * (songs @ axes)), 1.5 * np.sum(axes * (within @ axes)), 400 / ridge)
    projection = np.pad(axes * emphasis[:, None] * np.sqrt(sharpness / (2 * spread)), ((0, 0), (0, 1)))
    return projection.astype(np.float32), (mean @ projection).astype(np.float32)


def _similarity(points: NDArray[np.floating], centres: Floats) -> Floats:
    extended = np.ones((len(points), points.shape[1] + 2), points.dtype)
    extended[:, :-2], extended[:, -2] = points, np.einsum("pd,pd->p", points, points)
    closeness = extended @ centres
    # Values too small for single precision would be very slow.
    return np.exp(np.maximum(closeness, -30, out=closeness), out=closeness)
