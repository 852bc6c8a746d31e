"""The order of the review queue, and each item's reason. The window, the command line and Python all rank here."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.syllable_table import take
from ortolan.core.syllables import DOUBTFUL_BELOW
from ortolan.features.review import candidates as kinds
from ortolan.features.review.candidates import Candidates, join
from ortolan.features.review.outlier_scores import Codes, OutlierModel

LEAST_RISK = 0.002
"""What is less likely to be wrong is left out of the queue."""

_BLOCK = 20_000
_OUTLIERS_FROM = 100_000
_RISK_FLOOR = 0.002
"""About the share of sure proposals that are wrong: where an odd duration or a rare transition starts from."""
_UNFAMILIAR_RISK = 0.1
_ODD_FROM, _ODD_LIFT = (2.0, 5.0, 10.0), (1.0, 8.0, 30.0)
"""How standard deviations of duration multiply the odds of an error."""
_USUAL_SHARE, _MOST_RARE_LIFT = 0.15, 10.0
"""A neighbour that is rarer than this share multiplies the odds by how much rarer it is."""
_ODD_REASON, _RARE_REASON = 3.0, 0.05
_DURATION_STEP = 0.35
_LEAST_WEIGHT = 0.25
"""The weight of the hundredth near-duplicate. It must not fall further: a systematic error is still an error."""


class ReviewReason(StrEnum):
    LOW_CONFIDENCE = "low confidence"
    UNFAMILIAR = "unfamiliar sound"
    MARK = "unnamed sound"
    POSSIBLE_MISS = "possible miss"
    ODD_DURATION = "odd duration"
    RARE_TRANSITION = "rare transition"
    DISPUTED_LABEL = "disputed label"
    DISPUTED_BLANK = "disputed blank"
    TWO_VERSIONS = "two versions"


REASONS = tuple(ReviewReason)
_REASON_OF_KIND = {
    kinds.UNFAMILIAR: ReviewReason.UNFAMILIAR,
    kinds.MARK: ReviewReason.MARK,
    kinds.MISS: ReviewReason.POSSIBLE_MISS,
    kinds.LABEL: ReviewReason.DISPUTED_LABEL,
    kinds.BLANK: ReviewReason.DISPUTED_BLANK,
    kinds.STRETCH: ReviewReason.DISPUTED_BLANK,
    kinds.VERSION: ReviewReason.TWO_VERSIONS,
}
_REASON_CODES = np.array(
    [REASONS.index(_REASON_OF_KIND.get(kind, ReviewReason.LOW_CONFIDENCE)) for kind in range(kinds.VERSION + 1)],
    np.uint8,
)


class Ranking(NamedTuple):
    """The most urgent first."""

    candidates: Candidates
    """Their `risk` now takes the singer's habits into account."""
    reasons: NDArray[np.uint8]
    """Indices of `REASONS`."""
    outliers: OutlierModel | None


def rank(parts: Iterable[Candidates], answered: Candidates | None = None) -> Ranking:
    """Rank the candidates of some recordings, which are gone through twice and never held all at once.

    Ties keep the order of `parts`. Near-duplicates of what was lately `answered` wait their turn too.
    """
    outliers = _learn_outliers(parts)
    weighed = [_weigh(block, outliers) for block in _blocks(parts)]
    candidates, reasons = join(each[0] for each in weighed), np.concatenate([each[1] for each in weighed])
    order = np.argsort(-candidates["risk"], kind="stable")
    earlier = _duplicate_keys(join([]) if answered is None else answered)
    turns = _turns(np.concatenate([earlier, _duplicate_keys(candidates)[order]]))[len(earlier) :]
    urgency = candidates["risk"][order] * (_LEAST_WEIGHT + (1 - _LEAST_WEIGHT) / (1 + turns))
    urgency[candidates["kind"][order] == kinds.VERSION] = np.inf  # No model can settle these.
    order = order[np.argsort(-urgency, kind="stable")]
    return Ranking(take(candidates, order), reasons[order], outliers)


def departures(candidates: Candidates, outliers: OutlierModel) -> tuple[NDArray[Any], NDArray[Any]]:
    """`OutlierModel.oddness` and `OutlierModel.usualness` of some candidates."""
    types, durations_s, before, after = _traits(candidates)
    return outliers.oddness(types, durations_s), outliers.usualness(types, before, after)


def _blocks(parts: Iterable[Candidates]) -> Iterator[Candidates]:
    waiting, count = [], 0
    for part in parts:
        waiting.append(part)
        if (count := count + len(part)) >= _BLOCK:
            yield join(waiting)
            waiting, count = [], 0
    yield join(waiting)


def _learn_outliers(parts: Iterable[Candidates]) -> OutlierModel | None:
    """From a sample spread over all the recordings, which is thinned out whenever it gets too large."""
    sample, rng, share = join([]), np.random.default_rng(0), 1.0
    for block in _blocks(parts):
        sung = (block["kind"] <= kinds.PROPOSAL) | (block["kind"] == kinds.LABEL)
        sample = join([sample, take(block, sung & (rng.random(len(block)) < share))])
        while len(sample) > _OUTLIERS_FROM:
            sample, share = take(sample, rng.random(len(sample)) < 0.5), share / 2
    return OutlierModel(*_traits(sample)) if len(sample) else None


def _traits(candidates: Candidates) -> tuple[Codes, NDArray[Any], Codes, Codes]:
    labels, individuals, before, after = (
        candidates[column].astype(np.int64) for column in ("label", "individual", "before", "after")
    )
    return individuals << 18 | labels, candidates["offset_s"] - candidates["onset_s"], before, after


def _weigh(candidates: Candidates, outliers: OutlierModel | None) -> tuple[Candidates, NDArray[np.uint8]]:
    candidates = take(candidates, candidates["kind"] != kinds.SETTLED)
    kind, risk = candidates["kind"], candidates["risk"].astype(float)
    reasons = _REASON_CODES[kind]
    risk = np.where(kind == kinds.UNFAMILIAR, np.maximum(risk, _UNFAMILIAR_RISK), risk)
    if outliers is not None:
        oddness, usualness = departures(candidates, outliers)
        deviations, share = np.abs(oddness), usualness.min(axis=0)
        odd, rare = np.interp(deviations, _ODD_FROM, _ODD_LIFT), np.clip(_USUAL_SHARE / share, 1, _MOST_RARE_LIFT)
        proposal = kind == kinds.PROPOSAL
        sure = proposal & (candidates["confidence"] >= np.float32(DOUBTFUL_BELOW))
        is_odd, is_rare = sure & (deviations >= _ODD_REASON), sure & (share <= _RARE_REASON)
        reasons[is_rare] = REASONS.index(ReviewReason.RARE_TRANSITION)
        reasons[is_odd & ~(is_rare & (rare > odd))] = REASONS.index(ReviewReason.ODD_DURATION)
        raised = np.maximum(risk, _RISK_FLOOR * (is_odd | is_rare)) * odd * rare
        risk = np.where(proposal, raised / (raised + 1 - risk), risk)
    candidates["risk"] = np.minimum(risk, 1)
    return take(candidates, risk >= LEAST_RISK), reasons[risk >= LEAST_RISK]


def _duplicate_keys(candidates: Candidates) -> NDArray[np.uint64]:
    """Equal for near-duplicates: one individual's same question about sounds of like length in the same place."""
    steps = np.rint(np.log(np.maximum(candidates["offset_s"] - candidates["onset_s"], 1e-4) / 1e-4) / _DURATION_STEP)
    keys = steps.astype(np.uint64)
    for column in ("individual", "kind", "label", "rival", "before"):
        keys = keys * np.uint64(1_000_003) + candidates[column].astype(np.uint64)
    return keys


def _turns(keys: NDArray[np.uint64]) -> NDArray[np.intp]:
    """How many equal keys come before each."""
    order = np.argsort(keys, kind="stable")
    ordered, turns = keys[order], np.empty(len(keys), np.intp)
    turns[order] = np.arange(len(keys)) - np.searchsorted(ordered, ordered)
    return turns
