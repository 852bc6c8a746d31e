import numpy as np

from ortolan.core.proposals import Proposals


def test_an_unfamiliar_sound_is_never_sure():
    bounds_s, chances = np.array([[0, 1], [1, 2], [2, 3]]), np.array([[0, 1], [0, 1], [0.4, 0.1]])
    found = Proposals.from_probabilities("ab", bounds_s, chances, np.array([False, True, True])).syllables()
    assert [(each.label, each.confidence) for each in found] == [("b", 1.0), ("b", 0.89), ("a", 0.4)]
