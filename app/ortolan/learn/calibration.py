"""Turning any method's scores into probabilities that mean what they say, from examples that it did not train on."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.floating[Any]]
"""(examples, classes), higher for likelier. -inf marks a class that the model could not choose."""
Indices = NDArray[np.integer[Any]]

FOLDS = 5
MOST_EXAMPLES = 5000
"""Three parameters need no more."""


class Calibration(NamedTuple):
    """A class that trails the best by `gap` gets a weight of `exp(-(gap / unit) ** power)`.

    All classes share the parameters, so a type with one example, which can never be both held out and learnt, is
    served by what the others show. The order of the classes never changes. Store it as a JSON list.
    """

    unit: float = 1.0
    power: float = 1.0
    lapse: float = 0.05
    """The share of answers that are no better than guesses, however clear they look."""

    @classmethod
    def fit(cls, scores: Scores, truth: Indices, typical_gap: float = 1.0) -> "Calibration":
        """From `held_out_scores` and each row's true class.

        `typical_gap` is the usual lead of the best class over the second. It is used only where nothing could be
        held out, as when every type has one example.
        """
        from scipy.optimize import minimize

        usable = np.isfinite(scores[np.arange(len(truth)), truth]) & (np.isfinite(scores).sum(axis=1) > 1)
        rows = np.flatnonzero(usable)
        rows = rows[:: len(rows) // MOST_EXAMPLES + 1]
        if not len(rows):
            return cls(unit=typical_gap / 2)
        scores, truth = scores[rows], truth[rows]
        lead = float(np.median(np.partition(_gaps(scores), 1, axis=1)[:, 1])) or typical_gap

        def calibration(point: NDArray[np.float64]) -> "Calibration":
            return cls(float(lead * np.exp(point[0])), float(np.exp(point[1])), float(np.exp(point[2])))

        def cost(point: NDArray[np.float64]) -> float:
            candidate = calibration(point)
            evidence = np.log(candidate.probabilities(scores)[np.arange(len(truth)), truth]).sum()
            # The priors keep a few faultless examples from giving certainty.
            prior = -((point[0] + 1.5) ** 2) / 2 - point[1] ** 2 / 0.2 + 0.5 * point[2] + np.log1p(-candidate.lapse)
            return -float(evidence + prior)

        bounds = [(-7.0, 4.0), (-1.2, 0.7), (-10.0, -0.1)]
        return calibration(minimize(cost, [-1.5, 0.0, -4.0], method="L-BFGS-B", bounds=bounds, tol=1e-6).x)

    def probabilities(self, scores: Scores) -> NDArray[np.float64]:
        """(examples, classes), each row summing to 1."""
        gaps = _gaps(scores)
        weights, possible = np.exp(-((gaps / self.unit) ** self.power)), np.isfinite(gaps)
        informed = weights / weights.sum(axis=1, keepdims=True)
        return (1 - self.lapse) * informed + self.lapse * possible / possible.sum(axis=1, keepdims=True)


def assign_folds(classes: Indices, songs: Indices, folds: int = FOLDS) -> Indices:
    """A fold for each example, given its class and the number of its song (or individual).

    Whole songs are held out, since syllables of one song are more alike than those of two. A class that would fall
    in one fold only is dealt over all of them, so that it too is tested.
    """
    assigned = np.unique(songs, return_inverse=True)[1] % folds
    width = int(assigned.max(initial=0)) + 1
    for index, kind in enumerate(np.unique(classes)):
        members = np.flatnonzero(classes == kind)
        if np.ptp(assigned[members]) == 0:
            assigned[members] = (index + np.arange(len(members))) % (width if width > 1 else folds)
    return assigned


def held_out_scores(
    fit_and_score: Callable[[Indices, Indices], tuple[Sequence[int] | Indices, Scores]],
    folds: Indices,
    class_count: int,
) -> Scores:
    """Each example's scores from a model that did not see its fold.

    `fit_and_score(train, test)` gets row numbers, and returns the classes that it learnt and the test rows' scores
    for those.
    """
    scores = np.full((len(folds), class_count), -np.inf)
    for fold in np.unique(folds):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        if len(train):
            learnt, part = fit_and_score(train, test)
            scores[np.ix_(test, np.asarray(learnt, np.intp))] = part
    return scores


def _gaps(scores: Scores) -> NDArray[np.float64]:
    """How far each class trails the best. A row with no possible class is a tie."""
    known = np.where(np.isfinite(scores), scores, -np.inf).astype(np.float64)
    known[np.isinf(known).all(axis=1)] = 0.0
    return known.max(axis=1, keepdims=True) - known
