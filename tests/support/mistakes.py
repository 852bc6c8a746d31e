"""Counting what a labeller gets wrong."""

from ortolan.learn.evaluation.metrics import pair


def mistakes(labeller, test):
    """Missed, extra and misnamed syllables in a training recording's raw audio."""
    return sum(not one.is_right for one in pair(test.syllables, labeller.propose(test.sound).syllables()))
