"""All that a voice's models say about the candidates of one block, laid out for the combiner."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.spans import Span
from ortolan.dsp.bands import Floats
from ortolan.learn.auto.blocks import NormalisedBlock
from ortolan.learn.auto.boxes import to_hz
from ortolan.learn.auto.candidates import Bounds, find_candidates
from ortolan.learn.auto.combiner import weigh_types
from ortolan.learn.auto.detector import Shortlist
from ortolan.learn.auto.drift import Drift, find_drift
from ortolan.learn.auto.examples import MISCUT, NOISE
from ortolan.learn.auto.features import LENGTH, LEVEL, describe
from ortolan.learn.auto.frontend import Frontend
from ortolan.learn.auto.scorer import SegmentScores, surprise
from ortolan.learn.auto.voice import Voice


class Evidence(NamedTuple):
    bounds_s: Bounds
    segments: SegmentScores
    frames: Shortlist | None
    """None for a voice without a detector."""
    own: Span
    """The part of the recording that the block answers for."""
    normalised: NormalisedBlock
    frontend: Frontend
    """These two are as the candidates were described, with any drift undone."""
    bands_hz: NDArray[np.float64]

    def for_types(self) -> tuple[Floats, Floats]:
        """The conditions (n, 2) under which the evidence for each type (n, types, 4) is weighed."""
        assert self.frames is not None
        segments = self.segments
        novelty = np.clip(segments.novelty.min(axis=1), 0, 2)
        conditions = np.column_stack([np.ones_like(novelty), novelty])
        parts: list[NDArray[np.floating]] = [
            segments.naming / 4,
            2 * segments.found[:, :MISCUT],
            self.frames.types,
            -segments.novelty,
        ]
        return conditions, np.stack(parts, axis=2)

    def naming(self, weights: Floats) -> Floats:
        """The log probability of each type (n, types), if the candidate is a syllable."""
        if self.frames is None:
            return self.segments.naming
        return weigh_types(*self.for_types(), weights)

    def for_presence(self, naming: Floats) -> Floats:
        """The inputs of `Combiner.candidates`."""
        assert self.frames is not None
        segments, best = self.segments, (np.arange(len(naming)), naming.argmax(axis=1))
        deviations = segments.deviations[:, *best]
        columns = [
            np.clip(segments.presence / 6, -3, 3),
            2 * segments.found[best] - 1,
            2 * segments.found[:, NOISE],
            np.clip(segments.novelty[best], -1, 3),
            *(np.sqrt(surprise(np.minimum(sign * deviations[LENGTH], 0))) for sign in (1, -1)),
            np.arcsinh(deviations[LEVEL]) / 2,
            np.log(1.001 - np.exp(naming[best])) / 3 + 1,
            segments.clipped,
            self.frames.types[best] / 2,
            self.frames.is_pulse,
        ]
        return np.hstack([np.array(columns, np.float32).T, self.frames.support])


def find_evidence(normalised: NormalisedBlock, voice: Voice) -> Evidence:
    """About the block's candidates."""
    bounds_s = find_candidates(normalised, voice.frontend)
    if voice.detector is None:
        return _evidence(normalised, bounds_s, None, voice)
    frames = voice.detector.scores(normalised).shortlist(bounds_s, normalised.block, voice.frontend)
    return _evidence(normalised, frames.bounds_s, frames, voice)


def evidence_for(normalised: NormalisedBlock, bounds_s: Bounds, voice: Voice) -> Evidence:
    """About given segments."""
    if voice.detector is None:
        return _evidence(normalised, bounds_s, None, voice)
    frames = voice.detector.scores(normalised).given(bounds_s)
    return _evidence(normalised, bounds_s, frames, voice)


def _evidence(normalised: NormalisedBlock, bounds_s: Bounds, frames: Shortlist | None, voice: Voice) -> Evidence:
    block, frontend = normalised.block, voice.frontend
    scores = voice.scorer.scores(vectors := describe(normalised, bounds_s, frontend))
    drift = find_drift(vectors, scores, frames, voice) if frames else Drift()
    if drift != Drift():
        normalised, frontend = drift.undone(normalised, frontend)
        scores = voice.scorer.scores(describe(normalised, bounds_s, frontend))
    own = block.own[0], min(block.own[1], block.end_s)
    return Evidence(
        bounds_s, scores, frames, own, normalised, frontend, drift.pitch * to_hz(scores.bands, frontend.layout)
    )
