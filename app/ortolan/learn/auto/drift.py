"""How far the pitch and tempo of a block's song have moved from what was taught, so that both can be undone."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ortolan.dsp.bands import Floats
from ortolan.learn.auto.augmentation import pitch_warp
from ortolan.learn.auto.blocks import NormalisedBlock
from ortolan.learn.auto.detector import Shortlist
from ortolan.learn.auto.features import LENGTH, traits, warped
from ortolan.learn.auto.frontend import Frontend
from ortolan.learn.auto.scorer import SegmentScores
from ortolan.learn.auto.voice import Voice

PITCHES = np.exp([-0.2, -0.15, -0.11, -0.07, 0.07, 0.11, 0.15, 0.2]).tolist()
FEWEST, MOST = 6, 20
"""Of the clearest candidates, from which it is judged."""
FEWEST_TYPES = 3
"""Fewer would let any other animal's sound be moved until it fits."""
USUAL, FITTING, CLEAR_GAIN = 0.25, 0.7, 0.13
"""Mean novelties: that needs no search, that a drift must reach, and by which it must beat none."""
LEAST_TEMPO, MOST_TEMPO = 0.07, 0.3


class Drift(NamedTuple):
    """As ratios of frequencies and of lengths."""

    pitch: float = 1.0
    length: float = 1.0

    def undone(self, normalised: NormalisedBlock, frontend: Frontend) -> tuple[NormalisedBlock, Frontend]:
        levels = normalised.levels @ pitch_warp(frontend.layout, 1 / self.pitch)
        return replace(normalised, levels=levels), frontend.stretched(self.length)


def find_drift(vectors: Floats, scores: SegmentScores, frames: Shortlist, voice: Voice) -> Drift:
    # The detector chooses them, since it is the less put off by drift.
    clear = frames.clearly_cut().nonzero()[0]
    if len(voice.types) < FEWEST_TYPES or len(clear) < FEWEST:
        return Drift()
    clear = clear[:: -(-len(clear) // MOST)]
    vectors, novelty, model = vectors[clear], scores.novelty[clear], voice.scorer.novelty_model
    middle = len(clear) // 2
    if _misfit(novelty) < USUAL:
        return Drift()
    pitch, novelty = best_pitch(vectors, novelty, voice)
    kinds = novelty.argmin(axis=1)
    if _misfit(novelty) > FITTING or len(set(kinds.tolist())) < FEWEST_TYPES:
        return Drift()
    low, longer, high = np.sort(traits(vectors)[:, LENGTH] - model.trait_means[kinds, LENGTH])[
        [middle // 2, middle, -1 - middle // 2]
    ]
    agreed = max(LEAST_TEMPO, 0.7 * (high - low)) < abs(longer) < MOST_TEMPO
    return Drift(pitch, float(np.exp(longer)) if agreed else 1.0)


def best_pitch(vectors: Floats, novelty: Floats, voice: Voice) -> tuple[float, Floats]:
    """The ratio by which these sounds lie above what was taught, or 1, and their novelty once it is undone."""
    warps = np.array([pitch_warp(voice.frontend.layout, 1 / each) for each in PITCHES])
    tried = voice.scorer.novelty_model.novelty(warped(vectors, warps)).reshape(len(PITCHES), *novelty.shape)
    best = int(_misfit(tried).argmin())
    return (PITCHES[best], tried[best]) if _misfit(tried[best]) < _misfit(novelty) - CLEAR_GAIN else (1.0, novelty)


def _misfit(novelty: Floats) -> Floats:
    """From the novelty (..., sounds, types). One strange sound counts only so far."""
    return np.minimum(novelty.min(axis=-1), 1.5).mean(axis=-1)
