"""Judging a labeller's names apart from its bounds."""

from ortolan.learn.evaluation.metrics import Pair


def name_recording(labeller, recording):
    named = labeller.name(recording.sound, [syllable.span for syllable in recording.syllables]).syllables()
    return [Pair(true, found) for true, found in zip(recording.syllables, named, strict=True)]
