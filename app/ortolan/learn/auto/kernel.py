"""Kernel ridge regression from a segment's vector to a score for each kind, and to a correction of its bounds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.progress import Progress
from ortolan.dsp.bands import Floats
from ortolan.learn.auto.examples import Examples

DIMENSIONS = 64
SHRINKAGE = 6.0
"""How little the variation within types is trusted to show which directions do not matter."""
SHARPNESS = 1.2
RIDGE = 0.2
CENTRES = (600, 1200)
ESTRANGEMENT = 0.65
"""How far inherited examples lie from new ones, in a dimension of their own: they advise, and new ones decide."""
LARGEST_CORRECTION = 0.25
BATCH = 4096


class Kernel(NamedTuple):
    projection: Floats
    origin: Floats
    centres: Floats
    """Laid out so that one product with (point, its squared length, 1) gives minus the squared distances."""
    weights: Floats
    """(centres, kinds + 2): the scores, then the correction of onset and offset."""

    def outputs(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Scores (n, types + 2), near 1 for the right kind and 0 for others, and corrections (n, 2)."""
        both = _similarity(vectors @ self.projection - self.origin, self.centres) @ self.weights
        return both[:, :-2], np.clip(both[:, -2:], -LARGEST_CORRECTION, LARGEST_CORRECTION)


def fit_kernel(
    examples: Examples, type_count: int, folds: NDArray[np.integer], progress: Progress
) -> tuple[Kernel, Floats]:
    """The model, and each example's scores from a fit without its fold (0 for those in fold -1)."""
    # Loaded here, so that labelling starts without it.
    from scipy.linalg import solve, solve_triangular

    targets = (examples.kinds[:, None] % (type_count + 2) == np.arange(type_count + 2)).astype(np.float32)
    counts = np.maximum(examples.weights @ targets[:, :type_count], 1)
    weights = examples.weights * (targets @ np.append(np.sqrt(counts.mean() / counts), (1, 1))).astype(np.float32)
    projection, origin = _embedding(examples, targets[:, :type_count], weights)
    points = examples.vectors @ projection - origin
    points[:, -1] = ESTRANGEMENT * examples.inherited
    chosen = points[examples.sample(int(np.clip(len(points) // 12, *CENTRES)))]
    centres = np.column_stack([2 * chosen, np.full(len(chosen), -1), -(chosen**2).sum(axis=1)]).T.astype(np.float32)

    # In this basis the kernel is a plain dot product, and single precision is enough.
    identity = np.eye(len(chosen))
    root = np.linalg.cholesky(_similarity(chosen.astype(float), centres) + 1e-3 * identity)
    basis = solve_triangular(root, identity, lower=True).T.astype(np.float32)
    design = np.empty((len(points), len(chosen)), np.float32)
    for first in range(0, len(points), BATCH):
        progress("Fitting", first, 3 * len(points))
        design[first : first + BATCH] = _similarity(points[first : first + BATCH], centres) @ basis

    def moments(rows: NDArray[np.bool_], wanted: Floats) -> NDArray[np.float64]:
        """The weighted products of the design with itself and with what is `wanted`, side by side."""
        total = np.zeros((len(chosen), len(chosen) + wanted.shape[1]))
        for batch in np.array_split(np.flatnonzero(rows), rows.sum() // BATCH + 1):
            progress("Fitting", len(points), 3 * len(points))
            scale = np.sqrt(weights[batch, None])
            part = design[batch] * scale
            total += np.hstack([part.T @ part, part.T @ (wanted[batch] * scale)])
        return total

    def solution(total: NDArray[np.float64], ridge: float) -> Floats:
        progress("Fitting", 2 * len(points), 3 * len(points))
        return solve(
            total[:, : len(chosen)] + ridge * identity, total[:, len(chosen) :], assume_a="pos", check_finite=False
        ).astype(np.float32)

    by_fold = {fold: moments(folds == fold, targets) for fold in np.unique(folds).tolist()}
    whole = np.sum(list(by_fold.values()), axis=0)
    held_out = np.zeros_like(targets)
    for fold in by_fold.keys() - {-1}:
        held_out[folds == fold] = design[folds == fold] @ solution(whole - by_fold[fold], RIDGE)
    corrections = np.clip(examples.corrections, -LARGEST_CORRECTION, LARGEST_CORRECTION)
    correction = solution(moments(~np.isnan(corrections[:, 0]), corrections), 1.0)
    return Kernel(projection, origin, centres, basis @ np.hstack([solution(whole, RIDGE), correction])), held_out


def _embedding(examples: Examples, targets: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The directions in which sounds differ most, against how much one type varies. The last is left empty."""
    from scipy.linalg import eigh

    sung, size = examples.kinds >= 0, examples.vectors.shape[1]
    shares = targets * weights[:, None]
    means = shares.T @ examples.vectors / np.maximum(shares.sum(axis=0), 1e-6)[:, None]
    mean = means.mean(axis=0)
    residuals = examples.vectors[sung] - means[examples.kinds[sung]]
    residuals *= np.sqrt(weights[sung] / weights[sung].sum())[:, None]
    others = examples.vectors[~sung] - mean
    within, between = residuals.T @ residuals, (means - mean).T @ (means - mean) / len(means)
    total = within + between + 0.3 * others.T @ others / max(len(others), 1)
    ridge = SHRINKAGE * max(float(np.trace(within)) / size, 0.05)
    _, axes = eigh(
        total, within + np.eye(size, dtype=np.float32) * ridge, subset_by_index=(size - DIMENSIONS, size - 1)
    )
    # With one type, or two that are alike, the types alone would make the kernel far too narrow.
    spread = max(np.sum(axes * ((within + between) @ axes)), 3 * np.sum(axes * (within @ axes)), 150 / ridge)
    projection = np.pad(axes * np.sqrt(SHARPNESS / (2 * spread)), ((0, 0), (0, 1))).astype(np.float32)
    return projection, mean @ projection


def _similarity(points: NDArray[np.floating], centres: Floats) -> Floats:
    extended = np.ones((len(points), points.shape[1] + 2), points.dtype)
    extended[:, :-2], extended[:, -2] = points, np.einsum("pd,pd->p", points, points)
    closeness = extended @ centres
    # Values too small for single precision would be very slow.
    return np.exp(np.maximum(closeness, -30, out=closeness), out=closeness)
