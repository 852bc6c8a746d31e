"""What a model is fitted to: people's labels, what an earlier model remembers, or its own surest proposals."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ortolan.core.progress import Progress
from ortolan.dsp.bands import Floats
from ortolan.learn.auto.blocks import NormalisedBlock
from ortolan.learn.auto.examples import MISCUT, NOISE, Examples
from ortolan.learn.auto.features import SIZE, spectral_shape
from ortolan.learn.auto.frontend import Frontend
from ortolan.learn.auto.prediction import decode_block
from ortolan.learn.auto.sampling import SongFinder, gather
from ortolan.learn.auto.scorer import UNFAMILIAR, fit_scorer
from ortolan.learn.auto.training_data import ClippedRecording, most_informative, unlabelled_song
from ortolan.learn.labeller import Labeller, TrainingRecording

AUGMENTATIONS = 4
SCOUT_SYLLABLES = 400
NEW_WEIGHT = 4.0
"""Of a person's label for the new individual, against an inherited example."""

GUESS_WEIGHT = 0.5
WELL_SEEN = 8
PSEUDO_LABEL_CONFIDENCE = 0.5


def make_examples(
    recordings: Sequence[ClippedRecording], types: Sequence[str], frontend: Frontend, progress: Progress
) -> Examples:
    """Examples from all that is known, except for checked stretches in which someone left a song unlabelled."""
    return gather(recordings, types, frontend, AUGMENTATIONS, _scout(recordings, frontend, progress), progress)


def inherit(old: Examples, old_types: Sequence[str], new: Examples, types: Sequence[str]) -> Examples:
    """Old examples with people's new ones. If those name any syllable, the old ones only advise."""
    kinds = np.array([*map(types.index, old_types), MISCUT, NOISE], np.int16)[old.kinds]
    inherited = np.full(len(kinds), np.any(new.kinds >= 0))
    old = old._replace(kinds=kinds, inherited=inherited, weights=np.ones_like(old.weights))
    return Examples.join([old, new._replace(weights=np.full_like(new.weights, NEW_WEIGHT))])


def spectral_shift(old: Examples, guessed: Examples) -> Floats:
    """What all types differ by in the new recordings, as with another microphone. Wrong guesses hardly touch it."""
    changes = [
        guessed.vectors[guessed.kinds == kind].mean(axis=0) - old.vectors[old.kinds == kind].mean(axis=0)
        for kind in np.unique(guessed.kinds[guessed.kinds >= 0])
    ]
    # Two more types that did not change stand for the doubt that only a few leave.
    return spectral_shape(np.reshape(changes, (-1, SIZE)).sum(axis=0) / (len(changes) + 2)).astype(np.float32)


def with_guesses(old: Examples, guessed: Examples) -> Examples | None:
    """Both together, or None if common types are scarce among the guesses: the others would take their syllables."""
    seen = np.flatnonzero(np.bincount(guessed.kinds[guessed.plain & (guessed.kinds >= 0)]) >= WELL_SEEN)
    if np.isin(old.kinds[old.kinds >= 0], seen).mean() < 0.9:
        return None
    return Examples.join([old, guessed._replace(weights=np.full_like(guessed.weights, GUESS_WEIGHT))])


def pseudo_label(labeller: Labeller, recording: TrainingRecording, progress: Progress) -> TrainingRecording:
    """A training recording of the labeller's own sure answers."""
    progress("Listening", 0, 1)
    found = (
        labeller.name(recording.sound, recording.segments) if recording.segments else labeller.propose(recording.sound)
    )
    sure = tuple(each for each in found.syllables() if (each.confidence or 0) > PSEUDO_LABEL_CONFIDENCE)
    return replace(recording, syllables=sure, checked=(), rejected=())


def _scout(recordings: Sequence[ClippedRecording], frontend: Frontend, progress: Progress) -> SongFinder | None:
    """A quick model that has learnt nothing from long unlabelled stretches, and so can hear song in them."""
    sample = [recording.near_labels(frontend.typical_s) for recording in most_informative(recordings, SCOUT_SYLLABLES)]
    if not sample or not any(recording.checked for recording in recordings):
        return None
    types = sorted({label for recording in sample for label in recording.labels})
    scorer = fit_scorer(gather(sample, types, frontend, 1, None, progress), len(types), progress, folds=2)

    def find_song(recording: ClippedRecording, normalised: NormalisedBlock) -> list[float]:
        bounds_s, scores, decoding = decode_block(normalised, frontend, scorer)
        return unlabelled_song(recording, bounds_s, decoding, scores.novelty < UNFAMILIAR, frontend.typical_s)

    return find_song
