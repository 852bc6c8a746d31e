"""From recordings to examples of segments, in bounded memory however many there are."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ortolan.core.progress import Progress
from ortolan.core.spans import overlap, share_inside, shared_s
from ortolan.dsp.bands import Floats
from ortolan.learn.auto.augmentation import disturb, vary
from ortolan.learn.auto.blocks import NormalisedBlock, normalise
from ortolan.learn.auto.boxes import to_scale
from ortolan.learn.auto.candidates import Bounds, find_candidates
from ortolan.learn.auto.detector import Detector
from ortolan.learn.auto.examples import MISCUT, NOISE, Examples
from ortolan.learn.auto.features import describe
from ortolan.learn.auto.frontend import Frontend
from ortolan.learn.auto.labelled_blocks import ANSWER_WEIGHT, LabelledBlock, labelled_blocks
from ortolan.learn.auto.training_data import ClippedRecording, most_informative

MOST_EXAMPLES = 14_000
VARIED_SYLLABLES = 700
"""Beyond this many, real syllables show more than variants would."""
VARIED_ANSWERS = 40
"""Recordings of scattered decisions that are varied as well."""
FEW_SYLLABLES = 40
RIGHT_OVERLAP, WRONG_OVERLAP = 0.88, 0.8
JITTER = 0.08
"""How far a variant's given bounds stray, in lengths."""
HASTE = 0.8
"""How far the rhythm within a variant's syllables strays."""
FALSE_CUTS = 0.25
"""Made-up wrong cuts for each syllable."""
OTHER_CUTS = 2
"""For each syllable, candidates that are examples although the detector would drop them."""
CLIPPINGS = 0.15
DISTURBED_WEIGHT = 0.5
GROUP = 30
"""Typical lengths within which examples are held out together."""


def gather(
    recordings: Sequence[ClippedRecording],
    types: Sequence[str],
    frontend: Frontend,
    detector: Detector | None,
    others: Sequence[Floats],
    copies: tuple[int, int],
    progress: Progress,
) -> Examples:
    """Examples from each recording, and from `copies` of it: so many varied, and so many disturbed with `others`."""
    rng = np.random.default_rng(0)
    copied = set(most_informative(recordings, VARIED_SYLLABLES))
    copied.update([each for each in recordings if each.rejected or each.answers().all()][-VARIED_ANSWERS:])
    few = sum(len(recording.labels) for recording in recordings) < FEW_SYLLABLES
    varied, disturbed = np.multiply(copies, 3 if few else 1)
    parts: list[Examples] = []
    groups = 0
    for done, recording in enumerate(recordings):
        for truth in labelled_blocks(recording, types, frontend):
            block = truth.block
            for copy in range(1 + (varied + disturbed) * (recording in copied)):
                progress("Learning", done, len(recordings))
                if copy > varied:
                    changed, stretched = disturb(block, truth.bounds_s, frontend, others, rng)
                    part = _disturbed_examples(normalise(changed), truth, stretched, detector, rng)
                elif copy:
                    changed = vary(block, truth.bounds_s, frontend.layout, copy + done, copy % 4 == 0, rng)
                    part = _examples(normalise(changed), truth, frontend, detector, False, rng)
                else:
                    part = _examples(normalise(block), truth, frontend, detector, True, rng)
                parts.append(part._replace(groups=part.groups + np.int32(groups)))
            groups += int(len(block.power) * block.hop_s / (GROUP * frontend.typical_s)) + 1
            if sum(len(part.kinds) for part in parts) > 1.5 * MOST_EXAMPLES:
                parts = [_thinned(parts)]
    return _thinned(parts)


def _thinned(parts: list[Examples]) -> Examples:
    examples = Examples.join(parts)
    return examples if len(examples.kinds) <= MOST_EXAMPLES else examples.take(examples.sample(MOST_EXAMPLES))


def _examples(
    normalised: NormalisedBlock,
    truth: LabelledBlock,
    frontend: Frontend,
    detector: Detector | None,
    plain: bool,
    rng: np.random.Generator,
) -> Examples:
    """The candidates that the labeller would meet, the person's own segments, and made-up wrong cuts and clippings."""
    found_s = find_candidates(normalised, frontend)
    cuts = OTHER_CUTS * (len(truth.kinds) + 20) * (2 if plain or not detector else 1)
    parts_s = [found_s[rng.permutation(len(found_s))[:cuts]]]
    if detector:
        parts_s.append(detector.scores(normalised).shortlist(found_s, normalised.block, frontend).bounds_s)
    found_s = np.unique(np.vstack(parts_s), axis=0)
    found_s, rows, kinds, weights, corrections_s = _judged(found_s, truth)
    count = len(truth.kinds)
    miscut = np.flatnonzero(rng.random(count) < max(FALSE_CUTS, 2 / (count + 2)))
    shares = rng.uniform(0.35, 0.7, len(miscut)) * np.where(rng.random(len(miscut)) < 0.3, -1.5, 1)
    given_s = truth.bounds_s if plain else _jittered(truth.bounds_s, frontend, rng)
    bounds_s = np.vstack([found_s, given_s, _cut(truth.bounds_s[miscut], shares, rng)[0]])
    vectors = describe(normalised, bounds_s, frontend, 1 if plain else 1 + HASTE * rng.uniform(-1, 1))
    kinds = np.concatenate([kinds, truth.kinds, np.full(len(miscut), MISCUT)])
    weights = np.concatenate([weights, truth.weights, np.ones(len(miscut))])
    examples = _table(normalised, frontend, bounds_s, vectors, kinds, weights, plain)
    examples.corrections[: len(found_s)] = corrections_s / frontend.typical_s
    bands = to_scale(np.vstack([truth.bands_hz, [np.nan, np.nan]]), frontend.layout)
    examples.bands[: len(found_s) + count] = bands[np.append(rows, np.arange(count))]

    chosen = np.flatnonzero(rng.random(count) < CLIPPINGS)
    bounds_s, clipped = _cut(truth.bounds_s[chosen], rng.uniform(0, 0.6, len(chosen)), rng)
    vectors = describe(normalised, bounds_s, frontend, clipped=clipped)
    clippings = _table(normalised, frontend, bounds_s, vectors, truth.kinds[chosen], np.ones(len(chosen)), False)
    return Examples.join([examples, clippings])


def _disturbed_examples(
    normalised: NormalisedBlock,
    truth: LabelledBlock,
    frontend: Frontend,
    detector: Detector | None,
    rng: np.random.Generator,
) -> Examples:
    """Only the candidates that get past the detector. Made-up sounds do not count as noise that people left out."""
    found_s = find_candidates(normalised, frontend)
    if detector:
        found_s = detector.scores(normalised).shortlist(found_s, normalised.block, frontend).bounds_s
    found_s, rows, kinds, weights, _ = _judged(found_s, truth)
    missed = np.setdiff1d(np.arange(len(truth.kinds)), rows)
    bounds_s = np.vstack([found_s, _jittered(truth.bounds_s[missed], frontend, rng)])
    kinds = np.append(np.where(kinds == NOISE, MISCUT, kinds), truth.kinds[missed])
    weights = DISTURBED_WEIGHT * np.append(weights, truth.weights[missed])
    examples = _table(normalised, frontend, bounds_s, describe(normalised, bounds_s, frontend), kinds, weights, False)
    return examples._replace(disturbed=~examples.disturbed)


def _jittered(bounds_s: Bounds, frontend: Frontend, rng: np.random.Generator) -> Bounds:
    return bounds_s + JITTER * np.minimum(np.diff(bounds_s), frontend.typical_s) * rng.normal(size=bounds_s.shape)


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
        disturbed=np.zeros(len(kinds), bool),
        bands=np.full(bounds_s.shape, np.nan, np.float32),
    )


def _judged(
    found_s: Bounds, truth: LabelledBlock
) -> tuple[Bounds, NDArray[np.intp], NDArray[np.int16], NDArray[np.float64], Bounds]:
    """The candidates that are clearly right or wrong: their bounds, syllables (or -1), kinds, weights, corrections."""
    # One more syllable, far away, lets a block without any take the same path.
    true_s = np.vstack([truth.bounds_s, [-2.0, -1.0]])
    nearby = (np.searchsorted(truth.bounds_s[:, 0], found_s.mean(axis=1))[:, None] + np.arange(-2, 2)) % len(true_s)
    overlaps = overlap(found_s[:, None], true_s[nearby])
    nearest, fit = nearby[np.arange(len(nearby)), overlaps.argmax(axis=1)], overlaps.max(axis=1)
    best_fits = np.zeros(len(true_s))
    np.maximum.at(best_fits, nearby, overlaps)
    is_best = (fit == best_fits[nearest]) & (fit > 0.5)
    right = is_best | (fit > RIGHT_OVERLAP)
    covers = shared_s(found_s, true_s[nearest]) > np.diff(true_s)[nearest, 0] / 2
    in_song = covers | (share_inside(found_s, truth.sung) > 0.5)
    rejected = share_inside(found_s, truth.rejected) > 0.5
    decided = in_song | rejected | (share_inside(found_s, truth.checked) > 0.8)
    keep = right | (decided & (fit <= WRONG_OVERLAP * best_fits[nearest]))
    kinds = np.where(right, np.append(truth.kinds, [0])[nearest], np.where(in_song, MISCUT, NOISE))
    weights = np.where(right, np.append(truth.weights, [0])[nearest], np.where(rejected, ANSWER_WEIGHT, 1))
    corrections_s = np.where(is_best[:, None], true_s[nearest] - found_s, np.nan)
    return found_s[keep], np.where(right, nearest, -1)[keep], kinds[keep], weights[keep], corrections_s[keep]
