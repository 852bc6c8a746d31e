"""From recordings to examples, in bounded memory however many there are."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core import spans
from ortolan.core.progress import Progress
from ortolan.core.spans import Span, overlap
from ortolan.dsp.bands import Floats
from ortolan.learn.auto.augmentation import augment
from ortolan.learn.auto.blocks import NormalisedBlock, PowerBlock, normalise, read_blocks
from ortolan.learn.auto.candidates import Bounds, find_candidates
from ortolan.learn.auto.examples import MISCUT, NOISE, Examples
from ortolan.learn.auto.features import describe
from ortolan.learn.auto.frontend import Frontend
from ortolan.learn.auto.training_data import ClippedRecording, most_informative

MOST_EXAMPLES = 24_000
VARIED_SYLLABLES = 1500
"""Beyond this many, real syllables show more than variants would."""
VARIED_ANSWERS = 40
"""Recordings of scattered decisions that are varied as well."""
FEW_SYLLABLES = 40
ANSWER_WEIGHT = 3.0
RIGHT_OVERLAP, WRONG_OVERLAP = 0.88, 0.8
JITTER = 0.08
"""How far a variant's given bounds stray, in lengths."""
HASTE = 0.8
"""How far the rhythm within a variant's syllables strays."""
FALSE_CUTS = 0.25
"""Made-up wrong cuts for each syllable."""
CLIPPINGS = 0.15
GROUP = 30
"""Typical lengths within which examples are held out together."""

SongFinder = Callable[[ClippedRecording, NormalisedBlock], list[float]]
"""Times at which a normalised block holds song that its recording does not label."""


class _Truth(NamedTuple):
    """What is known about one block."""

    bounds_s: Bounds
    kinds: NDArray[np.int16]
    weights: NDArray[np.float64]
    checked: tuple[Span, ...]
    rejected: tuple[Span, ...]


def gather(
    recordings: Sequence[ClippedRecording],
    types: Sequence[str],
    frontend: Frontend,
    augmented: int,
    find_song: SongFinder | None,
    progress: Progress,
) -> Examples:
    """Examples from each recording, and from as many `augmented` copies as it takes. Every fourth has added noise."""
    rng = np.random.default_rng(0)
    varied = set(most_informative(recordings, VARIED_SYLLABLES))
    varied.update(
        [recording for recording in recordings if recording.rejected or recording.answers().all()][-VARIED_ANSWERS:]
    )
    if sum(len(recording.labels) for recording in recordings) < FEW_SYLLABLES:
        augmented *= 3
    parts: list[Examples] = []
    held = groups = 0
    for done, recording in enumerate(recordings):
        for block, truth in _blocks(recording, types, frontend, find_song):
            for take in range(1 + (augmented if recording in varied else 0)):
                progress("Learning", done, len(recordings))
                changed = (
                    augment(block, truth.bounds_s, frontend.layout, take + done, take % 4 == 0, rng) if take else block
                )
                normalised = normalise(changed)
                part = Examples.join(
                    [
                        _examples(normalised, truth, frontend, take == 0, rng),
                        _clipped_examples(normalised, truth, frontend, rng),
                    ]
                )
                parts.append(part._replace(groups=part.groups + np.int32(groups)))
                held += len(part.kinds)
            groups += int(len(block.power) * block.hop_s / (GROUP * frontend.typical_s)) + 1
            if held > 1.5 * MOST_EXAMPLES:
                parts, held = [_thinned(parts)], MOST_EXAMPLES
    return _thinned(parts)


def _thinned(parts: list[Examples]) -> Examples:
    examples = Examples.join(parts)
    return examples if len(examples.kinds) <= MOST_EXAMPLES else examples.take(examples.sample(MOST_EXAMPLES))


def _blocks(
    recording: ClippedRecording, types: Sequence[str], frontend: Frontend, find_song: SongFinder | None
) -> Iterator[tuple[PowerBlock, _Truth]]:
    """Each block, cut down to the part of it about which something is known."""
    kinds = np.array([types.index(label) for label in recording.labels], np.int16)
    weights = np.where(recording.answers(), ANSWER_WEIGHT, 1.0)
    known, margin_s = recording.known, max(8 * frontend.typical_s, frontend.longest_s)
    for block in read_blocks(recording.sound, frontend, known):
        parts = spans.intersect(block.own, known)
        if not parts:
            continue
        first = max(int((parts[0][0] - margin_s - block.start_s) / block.hop_s), 0)
        stop = int((parts[-1][1] + margin_s - block.start_s) / block.hop_s) + 1
        cut = replace(block, start_s=block.start_s + first * block.hop_s, power=block.power[first:stop])
        checked = (
            recording.without(find_song(recording, normalise(cut))).checked
            if find_song and recording.checked
            else recording.checked
        )
        near = (recording.bounds_s[:, 1] > block.own[0]) & (recording.bounds_s[:, 0] < block.own[1])
        yield cut, _Truth(recording.bounds_s[near], kinds[near], weights[near], checked, recording.rejected)


def _examples(
    normalised: NormalisedBlock, truth: _Truth, frontend: Frontend, plain: bool, rng: np.random.Generator
) -> Examples:
    """The person's own segments, the candidates that the labeller would meet, and made-up wrong cuts."""
    lengths_s = np.diff(truth.bounds_s)
    jitter_s = (
        0 if plain else JITTER * np.minimum(lengths_s, frontend.typical_s) * rng.normal(size=truth.bounds_s.shape)
    )
    found_s, kinds, weights, corrections_s = _scorer(find_candidates(normalised, frontend), truth)

    victims = np.flatnonzero(rng.random(len(lengths_s)) < max(FALSE_CUTS, 2 / (len(lengths_s) + 2)))
    shares = rng.uniform(0.35, 0.7, len(victims)) * np.where(rng.random(len(victims)) < 0.3, -1.5, 1)

    bounds_s = np.vstack([found_s, truth.bounds_s + jitter_s, _cut(truth.bounds_s[victims], shares, rng)[0]])
    vectors = describe(normalised, bounds_s, frontend, 1 if plain else 1 + HASTE * rng.uniform(-1, 1))
    kinds = np.concatenate([kinds, truth.kinds, np.full(len(victims), MISCUT)])
    weights = np.concatenate([weights, truth.weights, np.ones(len(victims))])
    examples = _table(normalised, frontend, bounds_s, vectors, kinds, weights, plain)
    examples.corrections[: len(found_s)] = corrections_s / frontend.typical_s
    return examples


def _clipped_examples(
    normalised: NormalisedBlock, truth: _Truth, frontend: Frontend, rng: np.random.Generator
) -> Examples:
    """Some syllables as they would be if the recording started or ended in them."""
    chosen = np.flatnonzero(rng.random(len(truth.kinds)) < CLIPPINGS)
    bounds_s, clipped = _cut(truth.bounds_s[chosen], rng.uniform(0, 0.6, len(chosen)), rng)
    vectors = describe(normalised, bounds_s, frontend, clipped=clipped)
    return _table(normalised, frontend, bounds_s, vectors, truth.kinds[chosen], np.ones(len(chosen)), False)


def _cut(bounds_s: Bounds, shares: NDArray[np.float64], rng: np.random.Generator) -> tuple[Bounds, NDArray[np.bool_]]:
    """Each segment less a share of its length at one end, and which end that is."""
    ends = rng.integers(2, size=(len(bounds_s), 1)) == (0, 1)
    return bounds_s + ends * (1, -1) * shares[:, None] * np.diff(bounds_s), ends


def _table(
    normalised: NormalisedBlock,
    frontend: Frontend,
    bounds_s: Bounds,
    vectors: Floats,
    kinds: NDArray[np.integer],
    weights: NDArray[np.float64],
    plain: bool,
) -> Examples:
    return Examples(
        vectors,
        kinds.astype(np.int16),
        weights.astype(np.float32),
        groups=((bounds_s.mean(axis=1) - normalised.block.start_s) / (GROUP * frontend.typical_s)).astype(np.int32),
        plain=np.full(len(kinds), plain),
        corrections=np.full(bounds_s.shape, np.nan, np.float32),
        inherited=np.zeros(len(kinds), bool),
    )


def _scorer(found_s: Bounds, truth: _Truth) -> tuple[Bounds, NDArray[np.int16], NDArray[np.float64], Bounds]:
    """The candidates that are clearly right or wrong, with their kinds, weights and corrections."""
    # One more syllable, far away, lets a block without any take the same path.
    true_s = np.vstack([truth.bounds_s, [-2.0, -1.0]])
    overlaps, shared_s = overlap(found_s[:, None], true_s), spans.shared_s(found_s[:, None], true_s)
    nearest, fit = overlaps.argmax(axis=1), overlaps.max(axis=1)
    best_fit = overlaps.max(axis=0, initial=0)[nearest]
    is_best = (fit == best_fit) & (fit > 0.5)
    right = is_best | (fit > RIGHT_OVERLAP)
    in_song = (
        np.maximum(shared_s.sum(axis=1) / np.diff(found_s)[:, 0], (shared_s / np.diff(true_s)[:, 0]).max(axis=1)) > 0.5
    )
    rejected = _share_inside(found_s, truth.rejected) > 0.5
    decided = in_song | rejected | (_share_inside(found_s, truth.checked) > 0.8)
    keep = right | (decided & (fit <= WRONG_OVERLAP * best_fit))
    kinds = np.where(right, np.pad(truth.kinds, (0, 1))[nearest], np.where(in_song, MISCUT, NOISE))
    weights = np.where(right, np.pad(truth.weights, (0, 1))[nearest], np.where(rejected, ANSWER_WEIGHT, 1))
    corrections_s = np.where(is_best[:, None], true_s[nearest] - found_s, np.nan)
    return found_s[keep], kinds[keep], weights[keep], corrections_s[keep]


def _share_inside(bounds_s: Bounds, union: Sequence[Span]) -> NDArray[np.float64]:
    if not union:
        return np.zeros(len(bounds_s))
    edges_s = np.array(union)
    passed_s = np.cumsum(np.diff(edges_s) * (0, 1))
    return np.diff(np.interp(bounds_s, edges_s.ravel(), passed_s))[:, 0] / np.diff(bounds_s)[:, 0]
