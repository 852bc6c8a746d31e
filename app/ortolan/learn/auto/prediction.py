"""From the evidence on a block's candidates to rows, each with its probability of being right."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.sound import Sound, duration_s
from ortolan.dsp.bands import Floats
from ortolan.learn.auto.blocks import normalise, read_blocks
from ortolan.learn.auto.candidates import Bounds
from ortolan.learn.auto.combiner import Combiner, logit, shared_combiner
from ortolan.learn.auto.decoder import decode
from ortolan.learn.auto.detector import TOUCHING
from ortolan.learn.auto.evidence import Evidence, evidence_for
from ortolan.learn.auto.network import sigmoid
from ortolan.learn.auto.second_look import look_again
from ortolan.learn.auto.voice import Voice

CLIPPED_TRUST = 0.8
"""People label some of the sounds that a recording cuts off, and leave others."""
NAMED_FROM, FOUND_FROM = 0.45, 0.35
"""A guess that is less likely to be right is not proposed. With one type there is no wrong name to fear."""
REACHES = np.array([[3], [25]])
"""Typical lengths over which the other rows show whether the singer is there."""


class Reading(NamedTuple):
    """The decoded rows of a block, in order of time."""

    chosen: NDArray[np.intp]
    """The candidate behind each."""
    bounds_s: Bounds
    probabilities: NDArray[np.float64]
    """Of each type (rows, types)."""
    sung: NDArray[np.floating]
    """The probability that each lies on a syllable, whatever its name and bounds."""
    named: NDArray[np.bool_]


class Naming(NamedTuple):
    """What a voice says of given segments."""

    probabilities: NDArray[np.float64]
    presence: NDArray[np.float64]
    """The log odds that each is one of its syllables."""
    unfamiliar: NDArray[np.bool_]


def name_segments(sound: Sound, bounds_s: Bounds, voice: Voice) -> Naming:
    """Each segment is taken to be a syllable. One that lies outside the recording is unfamiliar, and any type."""
    count, types, limit = len(bounds_s), len(voice.types), voice.scorer.unfamiliar_from
    combiner = shared_combiner(types)
    named = Naming(np.full((count, types), 1 / types), np.zeros(count), np.ones(count, bool))
    inside = (bounds_s[:, 1] >= 0) & (bounds_s[:, 0] < duration_s(sound))
    middles_s = np.clip(bounds_s, 0, duration_s(sound)).mean(axis=1)
    for block in read_blocks(sound, voice.frontend, np.column_stack([middles_s, middles_s]).tolist()):
        own = inside & (middles_s >= block.own[0]) & (middles_s < block.own[1])
        evidence = evidence_for(normalise(block), bounds_s[own], voice)
        shares, rows = np.exp(evidence.naming(combiner.naming)), np.arange(len(evidence.bounds_s))
        trust = shares.max(axis=1) * np.where(evidence.segments.novelty.min(axis=1) > limit / 2, NAMED_FROM, 1)
        if voice.templates and (look := look_again(evidence, voice, rows, shares, np.column_stack([trust, trust]))):
            shares[look.rows] = look.naming(combiner.renaming)
        novelty = evidence.segments.novelty[rows, shares.argmax(axis=1)]
        # The stranger a sound, the less it means that it is nearer to one type than to another.
        guessing = sigmoid(5 * (novelty[:, None] - limit - 0.5))
        named.probabilities[own] = (1 - guessing) * shares + guessing / types
        named.presence[own], named.unfamiliar[own] = evidence.segments.presence, novelty > limit
    return named


def read(evidence: Evidence, voice: Voice, combiner: Combiner) -> Reading:
    if evidence.frames is None:
        segments = evidence.segments
        chosen, probabilities, named = decode(evidence.bounds_s, segments.naming + segments.presence[:, None])
        probabilities[segments.clipped[chosen]] *= CLIPPED_TRUST
        return Reading(chosen, evidence.bounds_s[chosen], probabilities, probabilities.sum(axis=1), named)
    chosen, shares, inputs = decode_rows(evidence, voice, combiner)
    chances = sigmoid(combiner.rows.logits(inputs))
    if look := look_again(evidence, voice, chosen, shares, chances):
        shares[look.rows] = renamed = look.naming(combiner.renaming)
        chances[look.rows] = sigmoid(combiner.doubts.logits(np.hstack([inputs[look.rows], look.inputs(renamed)])))
    right, sung = chances.T
    right = np.where(evidence.segments.clipped[chosen], np.minimum(right, CLIPPED_TRUST), right)
    # The other types share what is left of the chance that it is a syllable, but none overtakes the best.
    best = shares.max(axis=1, keepdims=True)
    rest = np.minimum(np.maximum(sung - right, 0)[:, None] / (1.01 - best), 0.99 * right[:, None] / best)
    probabilities = np.where(shares == best, right[:, None], shares * rest)
    reading = Reading(
        chosen,
        evidence.bounds_s[chosen],
        probabilities,
        sung,
        right > (NAMED_FROM if len(voice.types) > 1 else FOUND_FROM),
    )
    return _joined(reading, voice) if voice.detector and voice.detector.phrases and len(chosen) else reading


def _joined(reading: Reading, voice: Voice) -> Reading:
    """Pieces of one phrase as one row, which is as sure as its surest piece."""
    bounds_s, kinds = reading.bounds_s, reading.probabilities.argmax(axis=1)
    apart = (bounds_s[1:, 0] - bounds_s[:-1, 1] > TOUCHING * voice.frontend.typical_s) | (np.diff(kinds) != 0)
    apart |= np.minimum(reading.sung[1:], reading.sung[:-1]) < 0.5
    runs = np.split(np.arange(len(kinds)), np.flatnonzero(apart) + 1)
    surest = [run[reading.probabilities[run].max(axis=1).argmax()] for run in runs]
    joined_s = np.array([(bounds_s[run[0], 0], bounds_s[run[-1], 1]) for run in runs])
    return Reading._make(column[surest] for column in reading)._replace(bounds_s=joined_s)


def decode_rows(
    evidence: Evidence, voice: Voice, combiner: Combiner
) -> tuple[NDArray[np.intp], NDArray[np.float64], Floats]:
    """The best candidates that do not overlap, their shares of each type, and the inputs of `Combiner.rows`."""
    naming = evidence.naming(combiner.naming)
    inputs = evidence.for_presence(naming)
    presence = combiner.candidates.logits(inputs)
    cores_s = _cores(evidence.bounds_s, voice)
    order = np.argsort(cores_s[:, 1], kind="stable")
    chosen, probabilities, _ = decode(cores_s[order], (naming + presence)[order])
    chosen, total = order[chosen], probabilities.sum(axis=1)
    shares = probabilities / total[:, None]
    own = sigmoid(presence[chosen, 0])
    times = evidence.bounds_s[chosen].mean(axis=1) / voice.frontend.typical_s
    values = np.array([own, own * own])
    columns = [presence[chosen, 0] / 3, logit(total) / 3, logit(shares.max(axis=1)) / 3]
    counts, squares = _around(values, times)
    columns += [*np.log(counts + 0.3), *logit((squares + 0.25) / (counts + 0.5)) / 2]
    return chosen, shares, np.hstack([inputs[chosen], np.array(columns, np.float32).T])


def _cores(bounds_s: Bounds, voice: Voice) -> Bounds:
    """The parts that no other syllable can share. The detector may put the ends of touching ones a step apart."""
    assert voice.detector is not None
    slack_s = voice.detector.step * voice.frontend.layout.hop_s + voice.overlap_s / 2
    return bounds_s + np.minimum(slack_s, 0.25 * (bounds_s[:, 1:] - bounds_s[:, :1])) * (1, -1)


def _around(values: Floats, times: NDArray[np.float64]) -> NDArray[np.float64]:
    """The sums of `values` (kinds, rows) over the other rows within each reach, on either side alike."""
    sums = np.zeros((len(values), len(times) + 1))
    np.cumsum(values, axis=1, out=sums[:, 1:])
    return sums[:, times.searchsorted(times + REACHES)] - sums[:, times.searchsorted(times - REACHES)] - values[:, None]
