"""From a table of features to calibrated probabilities of each type."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ortolan.core.progress import Progress, no_progress
from ortolan.dsp.segment_frames import Table
from ortolan.learn.calibration import Calibration, Indices, Scores, assign_folds, held_out_scores
from ortolan.learn.classic.classifiers import CLASSIFIERS, Arrays, Classifier, Points, Setting

MOST_EXAMPLES = 3000
"""About the 39 songs of the paper's largest training set. An SVM's time grows with the square of this."""
_SEARCH_EXAMPLES = 600
_FOLDS = 3
_FURTHEST_Z = 20.0
_BATCH = 1000


class FeatureExamples(NamedTuple):
    features: Table
    labels: NDArray[np.str_]
    songs: Indices

    def take(self, rows: Indices) -> "FeatureExamples":
        return FeatureExamples(self.features[rows], self.labels[rows], self.songs[rows])


def fair_sample(labels: NDArray[Any], most: int) -> Indices:
    """At most `most` row numbers, in order. Common types give way first, and are thinned evenly over their rows."""
    rank = np.empty(len(labels), np.intp)
    kinds = np.unique(labels, return_inverse=True)[1]
    random = np.random.default_rng(0)
    for kind, count in enumerate(np.bincount(kinds)):
        rank[kinds == kind] = random.permutation(count)
    return np.sort(np.argsort(rank, kind="stable")[: max(most, kinds.max(initial=0) + 1)])


@dataclass(frozen=True, eq=False)
class CalibratedClassifier:
    method: str
    types: tuple[str, ...]
    calibration: Calibration
    arrays: Arrays
    """The classifier's own, and the `mean` and `scale` that z-score the features."""

    @classmethod
    def train(cls, method: str, examples: FeatureExamples, progress: Progress = no_progress) -> Self:
        types, classes = np.unique(examples.labels, return_inverse=True)
        mean, spread = examples.features.mean(axis=0, dtype=float), examples.features.std(axis=0, dtype=float)
        # A feature that never varied says nothing.
        arrays = {"mean": mean, "scale": np.divide(1, spread, np.zeros_like(mean), where=spread > 1e-6 * np.abs(mean))}
        if len(types) == 1:
            return cls(method, tuple(types.tolist()), Calibration(), arrays)
        classifier, points = CLASSIFIERS[method], _standardise(arrays, examples.features)
        rows = fair_sample(classes, _SEARCH_EXAMPLES)
        setting, calibration = _search(classifier, points[rows], classes[rows], examples.songs[rows], progress)
        return cls(method, tuple(types.tolist()), calibration, {**arrays, **classifier.fit(points, classes, setting)})

    def probabilities(self, features: Table) -> NDArray[np.float64]:
        """(rows, types)."""
        probabilities = np.ones((len(features), len(self.types)))
        for start in range(0, len(features) if len(self.types) > 1 else 0, _BATCH):
            points = _standardise(self.arrays, features[start : start + _BATCH])
            scores = CLASSIFIERS[self.method].score(self.arrays, points)
            probabilities[start : start + _BATCH] = self.calibration.probabilities(scores)
        return probabilities


def _standardise(arrays: Arrays, features: Table) -> Points:
    return np.clip((features - arrays["mean"]) * arrays["scale"], -_FURTHEST_Z, _FURTHEST_Z)


def _search(
    classifier: Classifier, points: Points, classes: Indices, songs: Indices, progress: Progress
) -> tuple[Setting, Calibration]:
    """The setting with the best held-out accuracy averaged over types, and the calibration of its held-out scores."""
    folds, counts = assign_folds(classes, songs, _FOLDS), np.bincount(classes)

    def held_out(setting: Setting) -> Scores:
        def fit_and_score(train: Indices, test: Indices) -> tuple[Indices, Scores]:
            progress("Fitting the classifier", classifier.grid.index(setting), len(classifier.grid))
            learnt, numbers = np.unique(classes[train], return_inverse=True)
            if len(learnt) == 1:
                return learnt, np.zeros((len(test), 1))
            return learnt, classifier.score(classifier.fit(points[train], numbers, setting), points[test])

        return held_out_scores(fit_and_score, folds, len(counts))

    scores = {setting: held_out(setting) for setting in classifier.grid}
    best = min(scores, key=lambda setting: np.sum((scores[setting].argmax(axis=1) != classes) / counts[classes]))
    return best, Calibration.fit(scores[best], classes)
