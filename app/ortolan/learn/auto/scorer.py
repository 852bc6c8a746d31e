"""The odds that a segment is a syllable of each type.

It combines three models. The finder tells syllables from wrong cuts and noise, the namer tells types apart, and the
novelty model tells whether a sound resembles any type at all.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.progress import Progress
from ortolan.dsp.bands import Floats
from ortolan.learn.auto.examples import NOISE, Examples
from ortolan.learn.auto.features import LENGTH, LEVEL, ROUGHNESS, emphasis, is_clipped
from ortolan.learn.auto.kernel import Kernel, KernelRegression
from ortolan.learn.auto.novelty import NoveltyModel, fit_novelty_model

FOLDS = 4
FINDER_SHARPNESS, FINDER_RIDGE, FINDER_PER_CENTRE = 1.2, 0.2, 10
NAMER_SHARPNESS, NAMER_RIDGE, NAMER_PER_CENTRE = 2.5, 0.25, 4
NAMER_SURROUNDINGS = 0.35
LARGEST_CORRECTION = 0.25

# Evidence for one type over another, in log odds, before each model's own calibration.
NAME_SCORE, NAME_LENGTH, NAME_NOVELTY = 8.0, 1.0, 1.3
CALIBRATION_PRIOR = 0.15

# Evidence for a syllable over none. A few songs hold too few stray sounds to fit these, so all models share them.
SCORE, THRESHOLD = 11.0, 5.3
COVER, COVER_NOISE = 5.3, 6.6
"""The reward for explaining sound that is not known noise. It grows with length, so splitting gains nothing."""
SHORT, LONG, FAINT, ROUGH, NOVELTY = 0.8, 1.6, 0.9, 0.4, 1.0
NOVELTY_FROM = 0.3
UNFAMILIAR = 1.0


class Evidence(NamedTuple):
    """What the three models say about some segments."""

    found: Floats
    """The finder's scores (n, types + 2), near 1 for the right kind and 0 for others."""
    named: Floats
    """The namer's (n, types)."""
    novelty: Floats
    deviations: Floats
    corrections: Floats
    clipped: NDArray[np.bool_]


class Scores(NamedTuple):
    naming: Floats
    """The log probability of each type (n, types), if the segment is a syllable."""
    presence: Floats
    """The log odds that it is one."""
    novelty: Floats
    """Against the likeliest type."""
    corrections: Floats
    """Of onset and offset, in typical lengths."""
    clipped: NDArray[np.bool_]

    @property
    def log_odds(self) -> Floats:
        return self.naming + self.presence[:, None]


class Scorer(NamedTuple):
    finder: Kernel
    namer: Kernel
    novelty_model: NoveltyModel
    inverse_temperature: float
    """What the evidence between types is multiplied by, to make it honest on examples that were held out."""

    def moved(self, change: Floats) -> "Scorer":
        """The scorer that would come of adding `change` to every example."""
        finder, namer = (
            each._replace(origin=each.origin + change @ each.projection) for each in (self.finder, self.namer)
        )
        return Scorer(
            finder,
            namer,
            self.novelty_model._replace(means=self.novelty_model.means + change),
            self.inverse_temperature,
        )

    def evidence(self, vectors: Floats) -> Evidence:
        clipped = is_clipped(vectors)
        deviations = self.novelty_model.deviations(vectors)
        deviations[LENGTH, clipped] = np.maximum(deviations[LENGTH, clipped], 0)
        named = self.namer.outputs(vectors)
        return Evidence(
            self.finder.outputs(vectors),
            named[:, :-2],
            self.novelty_model.novelty(vectors),
            deviations,
            named[:, -2:],
            clipped,
        )

    def weigh(self, evidence: Evidence) -> Scores:
        found, named, novelty, deviations, corrections, clipped = evidence
        surprise = _surprise(deviations)
        naming = _log_softmax(self.inverse_temperature * _for_each_type(named, surprise, novelty))
        shares = np.exp(naming)
        doubts = (
            np.where(deviations[LENGTH] < 0, np.float32(SHORT), np.float32(LONG)) * surprise[LENGTH]
            + FAINT * surprise[LEVEL] * (deviations[LEVEL] < 0)
            + ROUGH * surprise[ROUGHNESS]
            + NOVELTY * np.maximum(novelty - NOVELTY_FROM, 0)
        )
        cover = np.exp(np.minimum((shares * deviations[LENGTH]) @ self.novelty_model.trait_spreads[:, LENGTH], 0))
        presence = SCORE * found[:, :-2].max(axis=1) - THRESHOLD + cover * (COVER - COVER_NOISE * found[:, NOISE])

        presence -= np.einsum("nt,nt->n", shares, doubts)
        return Scores(naming, presence, novelty[np.arange(len(naming)), naming.argmax(axis=1)], corrections, clipped)


def fit_scorer(examples: Examples, type_count: int, progress: Progress, folds: int = FOLDS) -> Scorer:
    # Made-up clipped syllables teach only names, or the finder would take any clipped sound for a syllable.
    real = examples.plain | ~is_clipped(examples.vectors)
    finder = _fit_finder(examples.take(real), type_count, progress)

    sung = examples.take(examples.kinds >= 0)
    fold = np.where(sung.inherited, -1, np.unique(sung.groups, return_inverse=True)[1] % folds)
    naming = KernelRegression(sung, emphasis(NAMER_SURROUNDINGS), NAMER_SHARPNESS, NAMER_PER_CENTRE, progress)
    coefficients, named = naming.cross_fit(_one_hot(sung.kinds, type_count), NAMER_RIDGE, fold)
    corrections = np.clip(sung.corrections, -LARGEST_CORRECTION, LARGEST_CORRECTION)
    namer = naming.kernel(coefficients, naming.fit(corrections, 1.0))
    real = real[examples.kinds >= 0]
    sung, named, fold = sung.take(real), named[real], fold[real]
    novelty_model, novelty = fit_novelty_model(sung, type_count, fold, progress)

    tested = np.flatnonzero(sung.plain & np.isfinite(novelty[np.arange(len(fold)), sung.kinds]))
    surprise = _surprise(novelty_model.deviations(sung.vectors[tested]))
    evidence = _for_each_type(named[tested], surprise, np.nan_to_num(novelty[tested], nan=3))
    return Scorer(finder, namer, novelty_model, _fit_inverse_temperature(evidence, sung.kinds[tested]))


def _fit_finder(examples: Examples, type_count: int, progress: Progress) -> Kernel:
    finding = KernelRegression(examples, emphasis(1), FINDER_SHARPNESS, FINDER_PER_CENTRE, progress)
    return finding.kernel(finding.fit(_one_hot(examples.kinds, type_count + 2), FINDER_RIDGE))


def _fit_inverse_temperature(evidence: Floats, kinds: NDArray[np.integer]) -> float:
    """The likeliest factor. A prior keeps a few faultless examples from giving certainty, and outliers cost little."""
    logs = np.linspace(-1.2, 0.8, 21)
    right = [np.exp(_log_softmax(evidence * np.exp(log))[np.arange(len(kinds)), kinds]) for log in logs]
    # A syllable is there twice: with the person's bounds and as a candidate.
    fit = np.log(np.array(right) + 0.002).sum(axis=1) / 2
    return float(np.exp(logs[np.argmax(fit - logs**2 / (2 * CALIBRATION_PRIOR**2))]))


def _one_hot(kinds: NDArray[np.integer], width: int) -> Floats:
    return np.eye(width, dtype=np.float32)[kinds]


def _for_each_type(named: Floats, surprise: Floats, novelty: Floats) -> Floats:
    return NAME_SCORE * named - NAME_LENGTH * surprise[LENGTH] - NAME_NOVELTY * novelty


def _surprise(deviations: Floats) -> Floats:
    """With the heavy tails of a Student's t distribution."""
    return np.log1p(deviations**2 / 4)


def _log_softmax(evidence: Floats) -> Floats:
    evidence = np.maximum(evidence - evidence.max(axis=1, keepdims=True), -40)
    return evidence - np.log(np.exp(evidence).sum(axis=1, keepdims=True))
