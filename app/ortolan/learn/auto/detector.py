"""The frame detector: where syllables start and end, also where the envelope has no dip to show it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.dsp.bands import Floats
from ortolan.learn.auto.blocks import NormalisedBlock, PowerBlock
from ortolan.learn.auto.candidates import Bounds
from ortolan.learn.auto.frame_features import active_features
from ortolan.learn.auto.frontend import Frontend
from ortolan.learn.auto.network import INSIDE, OFFSET, ONSET, Network, sigmoid

SILENT = np.float32(-7)
"""The logits where there is only steady background."""
LEAST_EDGE = 0.04
LEVELS = np.array([0.12, 0.5, 0.85])
"""Where the probability of being inside a syllable crosses one of these, a syllable may start or end."""
ENDS_PER_START = 5
IMPLAUSIBLE, CLEARLY_BETTER = -2.5, 1.6
RIVALS = 6
SAME_CUT = 0.8
LOGIT, EDGE = 3, 4
"""What is summed over steps beside the three chances: the logit of INSIDE, and the chance of either bound."""
SAMPLED = np.linspace(0.06, 0.94, 10)[:, None]
"""Where in a candidate its types are read."""
SETTLING = 3
"""Steps over which types are averaged on either side of a possible change."""
TOUCHING = 0.2
"""The widest gap within a run of phrases, in typical lengths."""


class Shortlist(NamedTuple):
    """The candidates that are worth describing."""

    bounds_s: Bounds
    is_pulse: NDArray[np.bool_]
    """Whether dips of the envelope cut it out."""
    support: Floats
    """How well the steps support its bounds, and how far they agree on its type."""
    types: Floats
    """The log share of its steps that each type has."""

    def clearly_cut(self) -> NDArray[np.bool_]:
        inside, _, _, onset, offset, _, _, breaks, _ = self.support.T
        return (inside > 0.7) & (np.minimum(onset, offset) > -0.7) & (breaks < -0.7)


class FrameScores(NamedTuple):
    """The detector's view of one block."""

    start_s: float
    """Where the first step begins."""
    step_s: float
    logits: Floats
    chances: Floats
    """Of INSIDE, ONSET and OFFSET (steps, 3)."""
    types: Floats
    """Each type's probability (steps, types), were the step in a syllable."""

    def shortlist(self, pulses_s: Bounds, block: PowerBlock, frontend: Frontend) -> Shortlist:
        """The envelope's candidates and the detector's own, without the cuts that are clearly wrong."""
        own_s = np.clip(self._candidates(), block.own[0], min(block.own[1], block.end_s))
        lengths_s = own_s[:, 1] - own_s[:, 0]
        bounds_s = np.vstack(
            [pulses_s, own_s[(lengths_s > 0.4 * frontend.shortest_s) & (lengths_s < 4 * frontend.longest_s)]]
        )
        is_pulse, measures = np.arange(len(bounds_s)) < len(pulses_s), self._measures(bounds_s)
        inside, _, _, onset, offset, _, _, breaks = measures.T
        scores = 5 * inside - 2.5 + 0.6 * (onset + offset) - 1.5 * np.maximum(breaks, -0.5) + is_pulse
        keep = np.flatnonzero(scores > IMPLAUSIBLE)
        keep = keep[np.argsort(bounds_s[keep, 0] + bounds_s[keep, 1], kind="stable")]

        # Each is compared with its neighbours. Of two that are the same cut, the envelope's has the finer bounds.
        rivals = keep.take(np.arange(len(keep)) + np.arange(-RIVALS, RIVALS + 1)[:, None], mode="clip")
        onsets_s, offsets_s = bounds_s.T
        lengths_s = offsets_s - onsets_s
        shared_s = np.minimum(offsets_s[keep], offsets_s[rivals]) - np.maximum(onsets_s[keep], onsets_s[rivals])
        beaten = np.zeros(len(scores), bool)
        beaten[keep] = np.any((shared_s > 0.4 * lengths_s[keep]) & (scores[rivals] > scores[keep] + CLEARLY_BETTER), 0)
        same = shared_s * (1 + SAME_CUT) > SAME_CUT * (lengths_s[keep] + lengths_s[rivals])
        doubled = np.any(same & (is_pulse & ~beaten)[rivals], axis=0) & ~is_pulse[keep]
        keep = keep[~beaten[keep] & ~doubled]
        return self._with_types(bounds_s[keep], is_pulse[keep], measures[keep])

    def given(self, bounds_s: Bounds) -> Shortlist:
        return self._with_types(bounds_s, np.ones(len(bounds_s), bool), self._measures(bounds_s))

    def _candidates(self) -> Bounds:
        """Each likely start with the next few likely ends."""
        inside = np.concatenate([[0], self.chances[:, INSIDE], [0]])
        level = LEVELS.searchsorted(inside)
        starts = _edges(self.chances[:, ONSET], (level[1:] > level[:-1]).nonzero()[0])
        ends = _edges(self.chances[:, OFFSET], (level[1:] < level[:-1]).nonzero()[0])
        following = np.searchsorted(ends, starts + 0.75)[:, None] + np.arange(ENDS_PER_START)
        start, end = np.nonzero(following < len(ends))
        return self.start_s + self.step_s * np.column_stack([starts[start], ends[following[start, end]]])

    def _with_types(self, bounds_s: Bounds, is_pulse: NDArray[np.bool_], measures: Floats) -> Shortlist:
        times_s = bounds_s[:, 0] + (bounds_s[:, 1] - bounds_s[:, 0]) * SAMPLED
        steps = np.clip((times_s - self.start_s) / self.step_s, 0, len(self.types) - 1).astype(np.intp)
        weights = self.chances[steps, INSIDE] + np.float32(0.02)
        shares = np.einsum("sn,snt->nt", weights / weights.sum(axis=0), self.types[steps])
        return Shortlist(bounds_s, is_pulse, np.column_stack([measures, shares.max(axis=1)]), np.log(shares + 0.01))

    def _measures(self, bounds_s: Bounds) -> Floats:
        """How far inside a syllable each segment is (mean, mean logit, weakest third), the evidence for its onset and
        its offset, how far inside one its flanks are, and the evidence for bounds within it."""
        count = len(self.chances)
        first, stop = np.rint((bounds_s.T - self.start_s) / self.step_s).astype(np.intp)
        first = np.minimum(np.maximum(first, 0), count - 1)
        stop = np.minimum(np.maximum(stop, first + 1), count)
        length = stop - first
        third = -(-length // 3)
        middle = (first + stop - third) // 2
        sums = np.zeros((5, count + 1))
        sums[:3, 1:], sums[LOGIT, 1:] = self.chances.T, self.logits[:, INSIDE].clip(-6, 6)
        sums[EDGE] = sums[ONSET] + sums[OFFSET]
        stretches = [
            (INSIDE, first, stop),
            (LOGIT, first, stop),
            (INSIDE, first, first + third),
            (INSIDE, middle, middle + third),
            (INSIDE, stop - third, stop),
            (ONSET, first - 2, first + 2),
            (OFFSET, stop - 2, stop + 2),
            (INSIDE, first - 3, first),
            (INSIDE, stop, stop + 3),
            (EDGE, first + 2, np.maximum(stop - 2, first + 2)),
        ]
        rows, starts, ends = zip(*stretches, strict=True)
        before, after = sums.cumsum(axis=1)[np.array(rows)[:, None], np.array([starts, ends]).clip(0, count)]
        inside, logits, *thirds, onset, offset, leading, trailing, breaks = after - before
        measures = [
            inside / length,
            logits / length / 3,
            np.minimum.reduce(thirds) / third,
            np.log(onset + 0.02),
            np.log(offset + 0.02),
            leading / 3,
            trailing / 3,
            np.log(breaks + 0.1),
        ]
        return np.array(measures, np.float32).T


class Detector(NamedTuple):
    network: Network
    step: int
    """Frames of the front end in each of its own."""
    least_rise: float
    """Of `cell_rises`, below which it does not listen."""
    absent: tuple[int, ...] = ()
    """Types that its latest training lacked. It says nothing against them."""
    phrases: bool = False
    """Whether each label covers a whole run of one type, so that two of a type never touch."""

    def scores(self, normalised: NormalisedBlock) -> FrameScores:
        active, features = active_features(normalised, self.step, self.least_rise)
        own_logits, naming = self.network.logits(features)
        types = np.exp(np.clip(naming, -25, 25))
        types /= types @ np.ones((types.shape[1], 1), np.float32)
        if self.absent:
            types[:, self.absent] = types.max(axis=1, keepdims=True)
        logits, all_types = (
            np.full((len(active), 3), SILENT),
            np.full((len(active), types.shape[1]), 1 / types.shape[1], np.float32),
        )
        logits[active], all_types[active] = own_logits, types
        block, chances = normalised.block, sigmoid(logits)
        if self.phrases:
            changes = _type_changes(all_types) * chances[:, INSIDE]
            np.maximum(chances[:, ONSET:], changes[:, None], out=chances[:, ONSET:])
        return FrameScores(block.start_s - block.hop_s / 2, self.step * block.hop_s, logits, chances, all_types)


def _type_changes(types: Floats) -> Floats:
    """How much the types after each step differ from those before it, where they differ more than nearby."""
    sums = types.take(np.arange(-SETTLING - 1, len(types) + SETTLING), axis=0, mode="clip").cumsum(axis=0)
    means = (sums[SETTLING:] - sums[:-SETTLING]) / SETTLING
    changes = np.abs(means[SETTLING + 1 :] - means[: -SETTLING - 1]).sum(axis=1) / 2
    nearby = changes.take(np.arange(len(changes)) + np.arange(-2, 3)[:, None], mode="clip").max(axis=0)
    return np.where(changes < nearby, 0, changes**2)


def _edges(chances: Floats, crossings: NDArray[np.intp]) -> NDArray[np.float64]:
    """In steps: the peaks of `chances`, and those `crossings` that have no peak near them."""
    padded = np.concatenate([[0], chances, [0]])
    at = np.flatnonzero((chances > LEAST_EDGE) & (chances >= padded[:-2]) & (chances > padded[2:]))
    peaks = at + 0.5 + (padded[at + 2] - padded[at]) / (padded[at] + padded[at + 1] + padded[at + 2])
    alone = crossings[peaks.searchsorted(crossings - 2) == peaks.searchsorted(crossings + 2)]
    return np.sort(np.concatenate([peaks, alone[:1], alone[1:][alone[1:] > alone[:-1] + 1]]))
