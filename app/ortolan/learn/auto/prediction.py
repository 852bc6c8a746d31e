"""Putting a fitted judge to work: proposals for a scene, and names for given segments."""

from collections.abc import Sequence

import numpy as np

from ortolan.core.proposals import Proposals
from ortolan.core.sound import Sound, duration_s
from ortolan.dsp.bands import Floats
from ortolan.learn.auto.blocks import Scene, hear, read_blocks
from ortolan.learn.auto.candidates import Bounds, find_candidates
from ortolan.learn.auto.decoder import Reading, decode
from ortolan.learn.auto.features import describe
from ortolan.learn.auto.frontend import Tuning
from ortolan.learn.auto.scorer import UNFAMILIAR, Judge, Verdict

CLIPPED_TRUST = 0.8
"""People label some of the sounds that a recording cuts off, and leave others."""


def read_scene(scene: Scene, tuning: Tuning, judge: Judge) -> tuple[Bounds, Verdict, Reading]:
    """The candidates, the verdict on each, and the best reading of them."""
    bounds_s = find_candidates(scene, tuning)
    verdict = _weigh(scene, bounds_s, tuning, judge)
    return bounds_s, verdict, decode(bounds_s, verdict.log_odds)


def propose_in(scene: Scene, tuning: Tuning, judge: Judge, types: Sequence[str]) -> Proposals:
    bounds_s, verdict, (chosen, probabilities, offered) = read_scene(scene, tuning, judge)
    probabilities[verdict.clipped[chosen]] *= CLIPPED_TRUST
    bounds_s = _corrected(bounds_s[chosen], verdict.corrections[chosen] * tuning.typical_s, scene)
    return Proposals.from_probabilities(
        types, bounds_s, probabilities, verdict.strangeness[chosen] > UNFAMILIAR, offered
    )


def name_segments(sound: Sound, bounds_s: Bounds, tuning: Tuning, judge: Judge, types: Sequence[str]) -> Proposals:
    """Each segment is taken to be a syllable. One that lies outside the recording is unfamiliar, and any type."""
    probabilities, unfamiliar = np.full((len(bounds_s), len(types)), 1 / len(types)), np.ones(len(bounds_s), bool)
    inside = (bounds_s[:, 1] >= 0) & (bounds_s[:, 0] < duration_s(sound))
    middles_s = np.clip(bounds_s, 0, duration_s(sound)).mean(axis=1)
    for block in read_blocks(sound, tuning, np.column_stack([middles_s, middles_s]).tolist()):
        own = inside & (middles_s >= block.own[0]) & (middles_s < block.own[1])
        verdict = _weigh(hear(block), bounds_s[own], tuning, judge)
        # The stranger a sound, the less it means that it is nearer to one type than to another.
        guessing = 1 / (1 + np.exp(5 * (UNFAMILIAR + 0.5 - verdict.strangeness[:, None])))
        probabilities[own] = (1 - guessing) * np.exp(verdict.naming) + guessing / len(types)
        unfamiliar[own] = verdict.strangeness > UNFAMILIAR
    return Proposals.from_probabilities(types, bounds_s, probabilities, unfamiliar)


def _weigh(scene: Scene, bounds_s: Bounds, tuning: Tuning, judge: Judge) -> Verdict:
    return judge.weigh(judge.evidence(describe(scene, bounds_s, tuning)))


def _corrected(bounds_s: Bounds, corrections_s: Floats, scene: Scene) -> Bounds:
    """Bounds moved to where the person would have put them, but never past the middle of a gap."""
    start_s, stop_s = scene.block.own
    fences_s = np.concatenate([[start_s], (bounds_s[:-1, 1] + bounds_s[1:, 0]) / 2, [min(stop_s, scene.block.end_s)]])
    most_s = np.diff(bounds_s) / 3
    return np.clip(bounds_s + np.clip(corrections_s, -most_s, most_s), fences_s[:-1, None], fences_s[1:, None])
