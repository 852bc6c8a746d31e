"""The paper's three classifiers, trained with scikit-learn and kept as plain arrays."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.learn.calibration import Indices, Scores

Points = NDArray[np.float64]
"""Z-scored features (examples, features)."""
Arrays = Mapping[str, NDArray[Any]]
Setting = tuple[float, ...]

_BIAS_SCALE = 10.0
"""Liblinear penalises the bias like a weight. At its default of 1, that doubles the errors from few songs."""


class Classifier(NamedTuple):
    grid: tuple[Setting, ...]
    """The settings to search. Of equally good ones the first is used."""
    fit: Callable[[Points, Indices, Setting], Arrays]
    """Classes are numbered from 0 without gaps, and there are at least two."""
    score: Callable[[Arrays, Points], Scores]


def _fit_linear(points: Points, classes: Indices, setting: Setting) -> Arrays:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    machine = LinearSVC(C=setting[0], intercept_scaling=_BIAS_SCALE, tol=0.01, random_state=0)
    with warnings.catch_warnings():
        # A label error in the labels keeps it from converging, long after the boundary has stopped moving.
        warnings.simplefilter("ignore", ConvergenceWarning)
        machine.fit(points, classes)
    signs = np.array([-1.0, 1.0]) if len(machine.classes_) == 2 else 1.0
    return {"weights": machine.coef_.T * signs, "bias": machine.intercept_ * signs}


def _score_linear(arrays: Arrays, points: Points) -> Scores:
    return points @ arrays["weights"] + arrays["bias"]


def _fit_rbf(points: Points, classes: Indices, setting: Setting) -> Arrays:
    """One machine for each class against the rest, so that each class has a score to calibrate."""
    from sklearn import config_context
    from sklearn.svm import SVC

    cost, gamma = setting[0], setting[1] / points.shape[1]
    kernel = np.exp(-gamma * _squared_distances(points, points))
    weights, bias = np.zeros((len(points), classes.max() + 1)), np.zeros(classes.max() + 1)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for kind in range(len(bias)):
            machine = SVC(C=cost, kernel="precomputed").fit(kernel, classes == kind)
            weights[machine.support_, kind], bias[kind] = machine.dual_coef_[0], machine.intercept_[0]
    support = weights.any(axis=1)
    return {"points": points[support], "weights": weights[support], "bias": bias, "gamma": np.array(gamma)}


def _score_rbf(arrays: Arrays, points: Points) -> Scores:
    return _score_linear(arrays, np.exp(-arrays["gamma"] * _squared_distances(points, arrays["points"])))


def _fit_neighbours(points: Points, classes: Indices, setting: Setting) -> Arrays:
    order = np.argsort(classes, kind="stable")
    return {"points": points[order], "classes": classes[order], "k": np.array(min(int(setting[0]), len(points)))}


def _score_neighbours(arrays: Arrays, points: Points) -> Scores:
    """The log of each class's vote, weighted by inverse distance.

    A class with no vote gets the weight of its nearest example, which is less than any vote. So the winner is the
    same, and a unanimous vote still shows how close it was.
    """
    from sklearn.neighbors import NearestNeighbors

    classes = arrays["classes"]
    distances = np.sqrt(_squared_distances(points, arrays["points"])) + 1e-6
    search = NearestNeighbors(n_neighbors=int(arrays["k"]), algorithm="kd_tree" if points.shape[1] < 16 else "brute")
    nearest = search.fit(arrays["points"]).kneighbors(points, return_distance=False)
    votes, rows = np.zeros((len(points), classes[-1] + 1)), np.arange(len(points))[:, None]
    np.add.at(votes, (rows, classes[nearest]), 1 / distances[rows, nearest])
    closest = np.minimum.reduceat(distances, np.searchsorted(classes, np.arange(votes.shape[1])), axis=1)
    return np.log(np.maximum(votes, 1 / closest))


def _squared_distances(first: Points, second: Points) -> Points:
    distances = first @ (-2 * second.T)
    distances += np.einsum("ij,ij->i", first, first)[:, None]
    distances += np.einsum("ij,ij->i", second, second)
    return np.maximum(distances, 0, out=distances)


CLASSIFIERS = {
    "svm-linear": Classifier(((1.0,),), _fit_linear, _score_linear),
    # C, and gamma times the number of features.
    "svm-rbf": Classifier(
        tuple((cost, gamma) for gamma in (0.1, 0.3, 0.03, 1.0, 3.0) for cost in (100.0, 10.0)), _fit_rbf, _score_rbf
    ),
    "knn": Classifier(((1,), (3,), (5,), (9,)), _fit_neighbours, _score_neighbours),
}
