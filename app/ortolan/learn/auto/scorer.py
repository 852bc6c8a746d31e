"""The odds that a segment is a syllable of each type.

It combines three models. The finder tells syllables from wrong cuts and noise, the namer tells types apart, and the
novelty model tells whether a sound resembles any type at all.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.progress import Progress
from ortolan.dsp.bands import Floats
from ortolan.learn.auto.boxes import BoxModel, fit_box_model, spectral_quantiles
from ortolan.learn.auto.effort import Effort
from ortolan.learn.auto.examples import MISCUT, NOISE, Examples
from ortolan.learn.auto.features import LENGTH, LEVEL, ROUGHNESS, emphasis, is_clipped, traits
from ortolan.learn.auto.kernel import Kernel, KernelRegression
from ortolan.learn.auto.novelty import NoveltyModel, fit_novelty_model

FINDER_SHARPNESS, FINDER_RIDGE, FINDER_PER_CENTRE = 1.2, 0.2, 25
NAMER_SHARPNESS, NAMER_RIDGE, NAMER_PER_CENTRE = 2.5, 0.25, 4
NAMER_SURROUNDINGS = 0.35
LARGEST_CORRECTION = 0.25
BOX_RIDGE = 3.0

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


class SegmentScores(NamedTuple):
    """What the three models say about some segments."""

    found: Floats
    """The finder's scores (n, types + 2), near 1 for the right kind and 0 for others."""
    naming: Floats
    """The log probability of each type (n, types), if the segment is a syllable."""
    presence: Floats
    """The log odds that it is one."""
    novelty: Floats
    """Against each type (n, types)."""
    deviations: Floats
    level_db: Floats
    corrections: Floats
    """Of onset and offset, in typical lengths."""
    bands: Floats
    """On the scale of `boxes.to_scale`, or NaN."""
    clipped: NDArray[np.bool_]
    points: Floats
    """In the finder's space, where like sounds lie close."""


class Scorer(NamedTuple):
    finder: Kernel
    namer: Kernel
    """Its outputs are the types, two corrections of the bounds, and two of the band."""
    novelty_model: NoveltyModel
    box_model: BoxModel
    inverse_temperature: float
    """What the evidence between types is multiplied by, to make it honest on examples that were held out."""
    unfamiliar_from: float
    """The novelty beyond which a sound may be of no taught type. It is higher where the taught ones vary widely."""

    def scores(self, vectors: Floats) -> SegmentScores:
        clipped, deviations = is_clipped(vectors), self.novelty_model.deviations(vectors)
        deviations[LENGTH, clipped] = np.maximum(deviations[LENGTH, clipped], 0)
        points = self.finder.points(vectors)
        found, named = self.finder.outputs(points), self.namer.outputs(self.namer.points(vectors))
        novelty, surprises = self.novelty_model.novelty(vectors), surprise(deviations)
        naming = log_softmax(self.inverse_temperature * _for_each_type(named[:, :-4], surprises, novelty))
        shares = np.exp(naming)
        doubts = (
            np.where(deviations[LENGTH] < 0, np.float32(SHORT), np.float32(LONG)) * surprises[LENGTH]
            + FAINT * surprises[LEVEL] * (deviations[LEVEL] < 0)
            + ROUGH * surprises[ROUGHNESS]
            + NOVELTY * np.maximum(novelty - NOVELTY_FROM, 0)
        )
        cover = np.exp(np.minimum((shares * deviations[LENGTH]) @ self.novelty_model.trait_spreads[:, LENGTH], 0))
        presence = SCORE * found[:, :MISCUT].max(axis=1) - THRESHOLD + cover * (COVER - COVER_NOISE * found[:, NOISE])
        presence -= np.einsum("nt,nt->n", shares, doubts)
        bands = np.full((len(vectors), 2), np.nan, np.float32)
        if self.box_model.boxed.any():
            bands = self.box_model.estimate(spectral_quantiles(vectors), naming.argmax(axis=1)) + named[:, -2:]
        level_db = np.exp(traits(vectors)[:, LEVEL])
        return SegmentScores(
            found, naming, presence, novelty, deviations, level_db, named[:, -4:-2], bands, clipped, points
        )


def fit_scorer(examples: Examples, type_count: int, progress: Progress, effort: Effort) -> Scorer:
    # Made-up clipped syllables teach only names, or the finder would take any clipped sound for a syllable.
    real = examples.plain | ~is_clipped(examples.vectors)
    finder = _fit_finder(examples.take(real), type_count, progress, effort)

    sung = examples.take(examples.kinds >= 0)
    fold = np.where(sung.inherited, -1, np.unique(sung.groups, return_inverse=True)[1] % effort.folds)
    naming = KernelRegression(
        sung, emphasis(NAMER_SURROUNDINGS), NAMER_SHARPNESS, NAMER_PER_CENTRE, effort.centres, progress
    )
    coefficients, named = naming.cross_fit(_one_hot(sung.kinds, type_count), NAMER_RIDGE, fold)
    corrections = naming.fit(np.clip(sung.corrections, -LARGEST_CORRECTION, LARGEST_CORRECTION), 1.0)
    box_model, remainders = fit_box_model(sung.vectors, sung.kinds, sung.bands, type_count), np.zeros_like(corrections)
    if box_model.boxed.any():
        remainders = naming.fit(
            sung.bands - box_model.estimate(spectral_quantiles(sung.vectors), sung.kinds), BOX_RIDGE
        )
    namer = naming.kernel(coefficients, corrections, remainders)
    usual = real[examples.kinds >= 0] & ~sung.disturbed
    sung, named, fold = sung.take(usual), named[usual], fold[usual]
    novelty_model, novelty = fit_novelty_model(sung, type_count, fold, progress)

    tested = np.flatnonzero(sung.plain & np.isfinite(novelty[np.arange(len(fold)), sung.kinds]))
    surprises = surprise(novelty_model.deviations(sung.vectors[tested]))
    evidence = _for_each_type(named[tested], surprises, np.nan_to_num(novelty[tested], nan=3))
    inverse_temperature = _fit_inverse_temperature(evidence, sung.kinds[tested])
    unusual = float(np.quantile(np.append(novelty[tested, sung.kinds[tested]], [0]), 0.9))
    return Scorer(finder, namer, novelty_model, box_model, inverse_temperature, max(UNFAMILIAR, 2 * unusual))


def _fit_finder(examples: Examples, type_count: int, progress: Progress, effort: Effort) -> Kernel:
    finding = KernelRegression(examples, emphasis(1), FINDER_SHARPNESS, FINDER_PER_CENTRE, effort.centres, progress)
    return finding.kernel(finding.fit(_one_hot(examples.kinds, type_count + 2), FINDER_RIDGE))


def _fit_inverse_temperature(evidence: Floats, kinds: NDArray[np.integer]) -> float:
    """The likeliest factor. A prior keeps a few faultless examples from giving certainty, and outliers cost little."""
    logs = np.linspace(-1.2, 0.8, 21)
    right = [np.exp(log_softmax(evidence * np.exp(log))[np.arange(len(kinds)), kinds]) for log in logs]
    # A syllable is there twice: with the person's bounds and as a candidate.
    fit = np.log(np.array(right) + 0.002).sum(axis=1) / 2
    return float(np.exp(logs[np.argmax(fit - logs**2 / (2 * CALIBRATION_PRIOR**2))]))


def _one_hot(kinds: NDArray[np.integer], width: int) -> Floats:
    return np.eye(width, dtype=np.float32)[kinds]


def _for_each_type(named: Floats, surprises: Floats, novelty: Floats) -> Floats:
    return NAME_SCORE * named - NAME_LENGTH * surprises[LENGTH] - NAME_NOVELTY * novelty


def surprise(deviations: Floats) -> Floats:
    """With the heavy tails of a Student's t distribution."""
    return np.log1p(deviations**2 / 4)


def log_softmax(evidence: Floats) -> Floats:
    evidence = np.maximum(evidence - evidence.max(axis=1, keepdims=True), -40)
    return evidence - np.log(np.exp(evidence).sum(axis=1, keepdims=True))
