"""Judging a labeller's names apart from its bounds."""

from ortolan.learn.evaluation.metrics import Pair


def name_lesson(labeller, lesson):
    named = labeller.name(lesson.sound, [syllable.span for syllable in lesson.syllables]).syllables()
    return [Pair(true, found) for true, found in zip(lesson.syllables, named, strict=True)]
