"""Fitting a voice to people's labels, alone or together with what an earlier voice remembers."""

from collections.abc import Sequence

import numpy as np

from ortolan.core.progress import Progress
from ortolan.learn.auto.augmentation import intruders, pitch_warp
from ortolan.learn.auto.detector import TOUCHING, Detector
from ortolan.learn.auto.detector_training import fit_detector
from ortolan.learn.auto.drift import FEWEST, FEWEST_TYPES, MOST, best_pitch
from ortolan.learn.auto.effort import FULL, Effort
from ortolan.learn.auto.examples import MISCUT, NOISE, Examples
from ortolan.learn.auto.features import warped
from ortolan.learn.auto.frontend import Frontend, fit_frontend
from ortolan.learn.auto.labelled_blocks import LabelledBlock, labelled_blocks
from ortolan.learn.auto.sampling import gather
from ortolan.learn.auto.scorer import fit_scorer
from ortolan.learn.auto.templates import Templates
from ortolan.learn.auto.training_data import ClippedRecording, clips, most_informative
from ortolan.learn.auto.voice import Voice

DETECTOR_SYLLABLES = 1500
DETECTOR_FRAMES = 150_000
"""Of the front end, from recordings with labels. Half as many again come from the others."""
REMEMBERED = 5000
"""Examples that a model keeps, at about 600 bytes each."""
NEW_WEIGHT = 4.0
"""Of a person's label for the new individual, against an inherited example."""
FEWEST_FOR_A_SERIES = 3
"""Fewer syllables cannot show how one sounds between two others."""
FEWEST_JOINS = 8
SHORTEST_PHRASE_S = 0.3


def train_voice(
    recordings: Sequence[ClippedRecording], frontend: Frontend, progress: Progress, effort: Effort
) -> Voice:
    types = tuple(sorted({label for recording in recordings for label in recording.labels}))
    if sum(len(recording.labels) for recording in recordings) < FEWEST_FOR_A_SERIES:
        recordings = [*recordings, *(each.in_series() for each in recordings if each.labels)]
    blocks = _sample_blocks(recordings, types, frontend)
    others = intruders([sound for block in blocks for sound in block.other_sounds(frontend)], frontend)
    detector = fit_detector(blocks, others, frontend, len(types), progress, effort)
    detector = detector._replace(phrases=_are_phrases(blocks, frontend))
    examples = gather(recordings, types, frontend, detector, others, effort.copies, progress)
    measures = _overlap_s(blocks), recordings[0].song_gap_s
    templates = Templates.of(blocks, frontend)
    scorer = fit_scorer(examples, len(types), progress, effort)
    return Voice(types, frontend, detector, templates, scorer, _memory(examples), *measures)


def adapt_voice(voice: Voice, recordings: Sequence[ClippedRecording], progress: Progress) -> Voice:
    labels = {label for recording in recordings for label in recording.labels}
    frontend = voice.frontend.covering(fit_frontend(clips(recordings), progress)) if labels else voice.frontend
    types = tuple(sorted(labels.union(voice.types)))
    blocks = _sample_blocks(recordings, types, frontend)
    others = intruders([sound for block in blocks for sound in block.other_sounds(frontend)], frontend)
    detector = voice.detector
    if labels and (detector or labels.issuperset(voice.types)):
        start = detector and _with_types(detector, voice.types, types)
        detector = fit_detector(blocks, others, frontend, len(types), progress, FULL, start)
    templates = Templates.of(blocks, frontend) if detector else None
    if templates and voice.templates:
        templates = templates.replacing(voice.templates, np.searchsorted(types, voice.types))
    new = gather(recordings, types, frontend, detector, others, FULL.copies, progress)
    examples = _inherit(_remembered(voice, new), voice.types, new, types)
    measures = max(voice.overlap_s, _overlap_s(blocks)), recordings[0].song_gap_s
    scorer = fit_scorer(examples, len(types), progress, FULL)
    return Voice(types, frontend, detector, templates, scorer, _memory(examples), *measures)


def _memory(examples: Examples) -> dict[str, np.ndarray]:
    return examples.take(examples.sample(REMEMBERED, True)).pack()


def _remembered(voice: Voice, new: Examples) -> Examples:
    """At the pitch of the new syllables, so that a type that they lack moves with the others."""
    old, vectors = Examples.unpack(voice.memory), new.vectors[new.plain & (new.kinds >= 0)]
    if len(voice.types) < FEWEST_TYPES or len(vectors) < FEWEST:
        return old
    vectors = vectors[:: -(-len(vectors) // (4 * MOST))]
    pitch = best_pitch(vectors, voice.scorer.novelty_model.novelty(vectors), voice)[0]
    return old._replace(vectors=warped(old.vectors, pitch_warp(voice.frontend.layout, pitch)[None]))


def _inherit(old: Examples, old_types: Sequence[str], new: Examples, types: Sequence[str]) -> Examples:
    """Old examples with people's new ones. If those name any syllable, the old ones only advise."""
    kinds = np.array([*map(types.index, old_types), MISCUT, NOISE], np.int16)[old.kinds]
    inherited = np.full(len(kinds), np.any(new.kinds >= 0))
    old = old._replace(kinds=kinds, inherited=inherited, weights=np.ones_like(old.weights))
    return Examples.join([old, new._replace(weights=np.full_like(new.weights, NEW_WEIGHT))])


def _with_types(detector: Detector, old_types: Sequence[str], types: Sequence[str]) -> Detector:
    network, placing = detector.network, np.equal.outer(old_types, types).astype(np.float32)
    return detector._replace(
        network=network._replace(naming=network.naming @ placing, naming_bias=network.naming_bias @ placing)
    )


def _sample_blocks(
    recordings: Sequence[ClippedRecording], types: Sequence[str], frontend: Frontend
) -> list[LabelledBlock]:
    """As many blocks as the detector can use, with the rare types and the answers to questions among them."""
    sung = most_informative(recordings, DETECTOR_SYLLABLES)
    others = sorted(
        (each for each in recordings if each not in sung), key=lambda each: (not each.rejected, len(each.labels))
    )
    blocks: list[LabelledBlock] = []
    for group, budget in (
        (sung, DETECTOR_FRAMES),
        ([each for each in others if each.rejected or not each.labels], DETECTOR_FRAMES // 2),
    ):
        for block in (block for each in group for block in labelled_blocks(each, types, frontend)):
            blocks.append(block)
            if (budget := budget - len(block.block.power)) < 0:
                break
    return blocks


def _overlap_s(blocks: Sequence[LabelledBlock]) -> float:
    overlaps_s = np.concatenate(
        [[], *((each.bounds_s[:-1, 1] - each.bounds_s[1:, 0])[~np.isnan(each.bands_hz[1:, 0])] for each in blocks)]
    )
    overlaps_s = overlaps_s[overlaps_s > 0]
    return float(np.quantile(overlaps_s, 0.9)) if len(overlaps_s) > 1 else 0.0


def _are_phrases(blocks: Sequence[LabelledBlock], frontend: Frontend) -> bool:
    """Long labels that mostly touch, and never touch one of their own type."""
    gaps_s = np.concatenate([each.bounds_s[1:, 0] - each.bounds_s[:-1, 1] for each in blocks])
    repeats = np.concatenate([np.diff(each.kinds) == 0 for each in blocks])[gaps_s < TOUCHING * frontend.typical_s]
    common = len(repeats) >= max(FEWEST_JOINS, len(gaps_s) / 2)
    return bool(common and repeats.mean() < 0.03 and frontend.typical_s > SHORTEST_PHRASE_S)
