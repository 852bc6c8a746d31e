"""Putting a fitted scorer to work: proposals for a normalised block, and names for given segments."""

from collections.abc import Sequence

import numpy as np

from ortolan.core.proposals import Proposals
from ortolan.core.sound import Sound, duration_s
from ortolan.dsp.bands import Floats
from ortolan.learn.auto.blocks import NormalisedBlock, normalise, read_blocks
from ortolan.learn.auto.candidates import Bounds, find_candidates
from ortolan.learn.auto.decoder import Decoding, decode
from ortolan.learn.auto.features import describe
from ortolan.learn.auto.frontend import Frontend
from ortolan.learn.auto.scorer import UNFAMILIAR, Scorer, Scores

CLIPPED_TRUST = 0.8
"""People label some of the sounds that a recording cuts off, and leave others."""


def decode_block(normalised: NormalisedBlock, frontend: Frontend, scorer: Scorer) -> tuple[Bounds, Scores, Decoding]:
    """The candidates, the scores on each, and the best reading of them."""
    bounds_s = find_candidates(normalised, frontend)
    scores = _weigh(normalised, bounds_s, frontend, scorer)
    return bounds_s, scores, decode(bounds_s, scores.log_odds)


def predict(normalised: NormalisedBlock, frontend: Frontend, scorer: Scorer, types: Sequence[str]) -> Proposals:
    bounds_s, scores, (chosen, probabilities, offered) = decode_block(normalised, frontend, scorer)
    probabilities[scores.clipped[chosen]] *= CLIPPED_TRUST
    bounds_s = _corrected(bounds_s[chosen], scores.corrections[chosen] * frontend.typical_s, normalised)
    return Proposals.from_probabilities(types, bounds_s, probabilities, scores.novelty[chosen] > UNFAMILIAR, offered)


def name_segments(
    sound: Sound, bounds_s: Bounds, frontend: Frontend, scorer: Scorer, types: Sequence[str]
) -> Proposals:
    """Each segment is taken to be a syllable. One that lies outside the recording is unfamiliar, and any type."""
    probabilities, unfamiliar = np.full((len(bounds_s), len(types)), 1 / len(types)), np.ones(len(bounds_s), bool)
    inside = (bounds_s[:, 1] >= 0) & (bounds_s[:, 0] < duration_s(sound))
    middles_s = np.clip(bounds_s, 0, duration_s(sound)).mean(axis=1)
    for block in read_blocks(sound, frontend, np.column_stack([middles_s, middles_s]).tolist()):
        own = inside & (middles_s >= block.own[0]) & (middles_s < block.own[1])
        scores = _weigh(normalise(block), bounds_s[own], frontend, scorer)
        # The stranger a sound, the less it means that it is nearer to one type than to another.
        guessing = 1 / (1 + np.exp(5 * (UNFAMILIAR + 0.5 - scores.novelty[:, None])))
        probabilities[own] = (1 - guessing) * np.exp(scores.naming) + guessing / len(types)
        unfamiliar[own] = scores.novelty > UNFAMILIAR
    return Proposals.from_probabilities(types, bounds_s, probabilities, unfamiliar)


def _weigh(normalised: NormalisedBlock, bounds_s: Bounds, frontend: Frontend, scorer: Scorer) -> Scores:
    return scorer.weigh(scorer.evidence(describe(normalised, bounds_s, frontend)))


def _corrected(bounds_s: Bounds, corrections_s: Floats, normalised: NormalisedBlock) -> Bounds:
    """Bounds moved to where the person would have put them, but never past the middle of a gap."""
    start_s, stop_s = normalised.block.own
    fences_s = np.concatenate(
        [[start_s], (bounds_s[:-1, 1] + bounds_s[1:, 0]) / 2, [min(stop_s, normalised.block.end_s)]]
    )
    most_s = np.diff(bounds_s) / 3
    return np.clip(bounds_s + np.clip(corrections_s, -most_s, most_s), fences_s[:-1, None], fences_s[1:, None])
