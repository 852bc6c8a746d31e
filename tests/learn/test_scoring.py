import numpy as np

from ortolan.core.sound import ArraySound
from ortolan.core.syllables import Syllable
from ortolan.learn.evaluation.metrics import edit_distance, pair, pair_with_labels, pairs_edit_distance
from ortolan.learn.labeller import TrainingRecording


def labels(pairs):
    return [tuple(side and side.label for side in one) for one in pairs]


def test_pairing_finds_the_right_the_misnamed_the_missed_and_the_extra():
    truth = [Syllable(0, 1, "a"), Syllable(2, 3, "b"), Syllable(4, 5, "c")]
    found = [Syllable(0.1, 1, "a"), Syllable(2, 2.4, "x"), Syllable(2.4, 3, "y"), Syllable(4.9, 6, "c")]
    pairs = pair(truth, found)
    assert labels(pairs) == [("a", "a"), (None, "x"), ("b", "y"), ("c", None), (None, "c")]
    assert [one.is_right for one in pairs] == [True, False, False, False, False]
    assert pairs_edit_distance(pairs) == 2


def test_edit_distance_counts_whole_labels():
    assert edit_distance(["intro", "a", "b"], ["b", "a", "b", "long call"]) == 2
    assert edit_distance(["ab"], ["a", "b"]) == 2


def test_proposals_where_nobody_looked_are_not_errors():
    sound = ArraySound(np.zeros(10, np.float32), 1)
    recording = TrainingRecording(sound, (Syllable(0, 1, "a"),), rejected=((6, 7),), checked=((0, 3),))
    found = [Syllable(0, 1, "a"), Syllable(2, 3, "b"), Syllable(4, 5, "c"), Syllable(6, 7, "d")]
    assert labels(pair_with_labels(recording, found)) == [("a", "a"), (None, "b"), (None, "d")]
