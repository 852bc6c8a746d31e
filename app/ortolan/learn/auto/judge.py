"""The odds that a segment is a syllable of each type, from the kernel's scores and its likeness to each."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.progress import Progress
from ortolan.dsp.bands import Floats
from ortolan.learn.auto.examples import NOISE, Examples
from ortolan.learn.auto.features import LENGTH, LEVEL, ROUGHNESS
from ortolan.learn.auto.kernel import Kernel, fit_kernel
from ortolan.learn.auto.likeness import Likeness, fit_likeness

FOLDS = 4

# Evidence for one type over another, in log odds, before each model's own calibration.
NAME_SCORE, NAME_LENGTH, NAME_STRANGE = 7.0, 2.6, 2.0

# Evidence for a syllable over none. A few songs hold too few stray sounds to fit these, so all models share them.
SCORE, THRESHOLD = 11.0, 4.3
COVER, COVER_NOISE = 5.3, 6.6
"""The reward for explaining sound that is not known noise. It grows with length, so splitting gains nothing."""
SHORT, LONG, FAINT, ROUGH, STRANGE = 1.0, 1.6, 0.6, 0.6, 1.0

UNFAMILIAR = 1.0
PRIOR_WIDTH = 0.15


class Verdict(NamedTuple):
    naming: Floats
    """The log probability of each type (n, types), if the segment is a syllable."""
    presence: Floats
    """The log odds that it is one."""
    strangeness: Floats
    """Against the likeliest type."""
    corrections: Floats

    @property
    def log_odds(self) -> Floats:
        return self.naming + self.presence[:, None]


class Judge(NamedTuple):
    kernel: Kernel
    likeness: Likeness
    sharpness: float
    """What the evidence between types is multiplied by, to make it honest on examples that were held out."""

    def weigh(self, vectors: Floats, clipped: NDArray[np.bool_]) -> Verdict:
        """`clipped` segments touch an end of the recording, so they may be any amount too short."""
        scores, corrections = self.kernel.outputs(vectors)
        deviations = self.likeness.deviations(vectors)
        deviations[LENGTH, clipped] = np.maximum(deviations[LENGTH, clipped], 0)
        return weigh(self, scores, deviations, self.likeness.strangeness(vectors), corrections)


def weigh(self, scores, deviations, strangeness, corrections):
    surprise = _surprise(deviations)
    naming = _log_softmax(self.sharpness * _evidence(scores, surprise, strangeness))
    shares = np.exp(naming)
    doubts = (
        np.where(deviations[LENGTH] < 0, np.float32(SHORT), np.float32(LONG)) * surprise[LENGTH]
        + FAINT * surprise[LEVEL] * (deviations[LEVEL] < 0)
        + ROUGH * surprise[ROUGHNESS]
        + STRANGE * np.maximum(strangeness - 0.3, 0)
    )
    cover = np.exp(np.minimum((shares * deviations[LENGTH]) @ self.likeness.trait_spreads[:, LENGTH], 0))
    presence = SCORE * scores[:, :-2].max(axis=1) - THRESHOLD + cover * (COVER - COVER_NOISE * scores[:, NOISE])
    presence -= np.einsum("nt,nt->n", shares, doubts)
    return Verdict(naming, presence, strangeness[np.arange(len(naming)), naming.argmax(axis=1)], corrections)


def fit_judge(examples: Examples, type_count: int, progress: Progress, calibrated: bool = True) -> Judge:
    groups = np.unique(examples.groups, return_inverse=True)[1]
    folds = np.where(examples.inherited, -1, groups % (FOLDS if calibrated else 2))
    kernel, scores = fit_kernel(examples, type_count, folds if calibrated else np.full_like(folds, -1), progress)
    likeness, strangeness = fit_likeness(examples, type_count, folds)
    rows = np.flatnonzero(examples.plain & (examples.kinds >= 0) & calibrated)
    rows = rows[np.isfinite(strangeness[rows, examples.kinds[rows]])]
    surprise = _surprise(likeness.deviations(examples.vectors[rows]))
    evidence = _evidence(scores[rows], surprise, np.nan_to_num(strangeness[rows], nan=3))
    return Judge(kernel, likeness, _fit_sharpness(evidence, examples.kinds[rows]))


def _fit_sharpness(evidence: Floats, kinds: NDArray[np.integer]) -> float:
    """The likeliest factor. A prior keeps a few faultless examples from giving certainty, and slips cost little."""
    logs = np.linspace(-1.2, 0.8, 21)
    right = [np.exp(_log_softmax(evidence * np.exp(log))[np.arange(len(kinds)), kinds]) for log in logs]
    # A syllable is there twice: with the person's bounds and as a candidate.
    fit = np.log(np.array(right) + 0.002).sum(axis=1) / 2
    return float(np.exp(logs[np.argmax(fit - logs**2 / (2 * PRIOR_WIDTH**2))]))


def _evidence(scores: Floats, surprise: Floats, strangeness: Floats) -> Floats:
    return NAME_SCORE * scores[:, :-2] - NAME_LENGTH * surprise[LENGTH] - NAME_STRANGE * strangeness


def _surprise(deviations: Floats) -> Floats:
    """With the heavy tails of a Student's t distribution."""
    return np.log1p(deviations**2 / 4)


def _log_softmax(evidence: Floats) -> Floats:
    evidence = np.maximum(evidence - evidence.max(axis=1, keepdims=True), -40)
    return evidence - np.log(np.exp(evidence).sum(axis=1, keepdims=True))
