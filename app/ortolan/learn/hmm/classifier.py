"""From a segment's frames to the probability of each type, calibrated on held-out examples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ortolan.dsp.gfcc import Frames
from ortolan.learn.calibration import Calibration, assign_folds
from ortolan.learn.hmm.chains import Chains, Floats, Indices

DURATION_WEIGHT = 0.4
"""Of the log likelihood of a duration, beside that of one frame."""
USUAL_LOG_SPREAD = 0.2
DURATION_PRIOR = 2.0
"""Examples."""
FOLDS = 3
MOST_TESTED = 900
USUAL_GAP = 10.0
USUAL_MISFIT_LIMIT = 30.0
LEAST_MISFIT_LIMIT = 10.0


class Durations(NamedTuple):
    """A normal distribution of the log number of frames, for each type. An HMM's own durations are far too loose."""

    means: Floats
    spreads: Floats

    @classmethod
    def fit(cls, examples: Sequence[Frames], kinds: Indices, count: int) -> Self:
        logs, numbers = _log_lengths(examples), np.bincount(kinds, minlength=count)
        means = np.bincount(kinds, logs, count) / np.maximum(numbers, 1)
        scatter = np.bincount(kinds, (logs - means[kinds]) ** 2, count)
        return cls(means, np.sqrt((scatter + DURATION_PRIOR * USUAL_LOG_SPREAD**2) / (numbers + DURATION_PRIOR)))

    def adapted(self, examples: Sequence[Frames], kinds: Indices) -> Self:
        """All types follow a change of tempo, and each then moves toward its own examples."""
        if not len(kinds):
            return self
        shifts, numbers = _log_lengths(examples) - self.means[kinds], np.bincount(kinds, minlength=len(self.means))
        tempo = np.median(shifts) * len(kinds) / (len(kinds) + DURATION_PRIOR)
        own = np.bincount(kinds, shifts - tempo, len(self.means)) / (numbers + DURATION_PRIOR)
        return self._replace(means=self.means + tempo + own)

    def scores(self, examples: Sequence[Frames]) -> Floats:
        """With heavy tails, so that an odd length casts doubt but does not decide."""
        distances = (_log_lengths(examples)[:, None] - self.means) / self.spreads
        return -5 * np.log1p(distances**2 / 9) - np.log(self.spreads)


def _log_lengths(examples: Sequence[Frames]) -> Floats:
    return np.log([len(example) for example in examples])


class TypeProbabilities(NamedTuple):
    probabilities: Floats
    """(segments, types), given that each segment is a syllable."""
    unfamiliar: NDArray[np.bool_]
    fit: Floats
    """The log likelihood per frame under the likeliest type."""


@dataclass(frozen=True, eq=False)
class HmmClassifier:
    chains: Chains
    durations: Durations | None
    rarity: Floats
    """What each type's score loses because an individual's labels had none of it."""
    calibration: Calibration = Calibration(USUAL_GAP / 2)  # noqa: RUF009 (a tuple)
    misfit_limit: float = USUAL_MISFIT_LIMIT
    """A segment that falls this far short of its type's usual score is unfamiliar."""

    def name(self, examples: Sequence[Frames]) -> TypeProbabilities:
        fits, scores = self._scores(examples)
        rows, best = np.arange(len(examples)), scores.argmax(axis=1)
        novelty = (self._usual_scores()[best] - fits[rows, best]) / self.misfit_limit
        # Far from every type, the nearest one is a guess however clear its lead.
        trust = (0.3 + 0.7 / (1 + (novelty.clip(0, 100) / 1.5) ** 8))[:, None]
        probabilities = trust * self.calibration.probabilities(scores) + (1 - trust) / (scores.shape[1] + 1)
        return TypeProbabilities(probabilities, novelty > 1, fits[rows, best])

    def select(self, kinds: Indices) -> Self:
        """With the types in another order."""
        durations = Durations(*(values[kinds] for values in self.durations)) if self.durations else None
        return replace(self, chains=self.chains.select(kinds), durations=durations, rarity=self.rarity[kinds])

    def calibrated(
        self,
        examples: Sequence[Frames],
        kinds: Indices,
        groups: Indices,
        refit: Callable[[Floats], tuple["HmmClassifier", NDArray[np.bool_]]],
    ) -> Self:
        """`refit(weights)` gives a namer that learnt from the examples with weight 1, and which types it knows."""
        folds = assign_folds(kinds, groups, FOLDS)
        tested = np.arange(0, len(kinds), len(kinds) // MOST_TESTED + 1)
        scores = np.full((len(tested), len(self.chains.sizes)), -np.inf)
        misfits = []
        for fold in np.unique(folds[tested]):
            if (folds == fold).all():
                continue
            classifier, known = refit((folds != fold).astype(float))
            places = np.flatnonzero(folds[tested] == fold)
            fits, part = classifier._scores([examples[row] for row in tested[places]])
            scores[places], truth = np.where(known, part, -np.inf), kinds[tested[places]]
            misfits += (classifier._usual_scores()[truth] - fits[np.arange(len(truth)), truth])[known[truth]].tolist()
        limit = self.misfit_limit
        if len(misfits) >= 10:
            usual, high = np.quantile(misfits, [0.5, 0.95])
            limit = max(float(usual + 2 * (high - usual)), LEAST_MISFIT_LIMIT)
        return replace(self, calibration=Calibration.fit(scores, kinds[tested], USUAL_GAP), misfit_limit=limit)

    def _scores(self, examples: Sequence[Frames]) -> tuple[Floats, Floats]:
        """(segments, types), from the frames alone, and with all else."""
        fits = self.chains.score(examples)
        timing = DURATION_WEIGHT * self.durations.scores(examples) if self.durations else 0.0
        return fits, fits + timing - self.rarity

    def _usual_scores(self) -> Floats:
        """The log density per frame of what each type's own model would generate."""
        chains = self.chains
        frames, densities = 1 / (1 - chains.stay), -0.5 * (np.log(2 * np.pi * chains.variances) + 1).sum(axis=1)
        return np.add.reduceat(frames * densities, chains.firsts) / chains.lengths
