import numpy as np
import pytest

from ortolan.learn.calibration import Calibration, assign_folds, held_out_scores


def noisy_scores(count, scale, seed):
    random = np.random.default_rng(seed)
    truth = random.integers(4, size=count)
    return scale * (2 * np.eye(4)[truth] + random.normal(size=(count, 4))), truth


@pytest.mark.parametrize("scale", [0.001, 1, 5000])
def test_confidence_matches_the_share_that_is_right_on_any_scale(scale):
    calibration = Calibration.fit(*noisy_scores(1500, scale, 0))
    scores, truth = noisy_scores(20000, scale, 1)
    probabilities = calibration.probabilities(scores)
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    assert (probabilities.argmax(axis=1) == scores.argmax(axis=1)).all()
    for low, high in [(0.4, 0.6), (0.6, 0.8), (0.85, 0.95), (0.95, 1)]:
        chosen = (confidence > low) & (confidence <= high)
        assert confidence[chosen].mean() == pytest.approx(right[chosen].mean(), abs=0.04)


def test_more_faultless_examples_give_more_confidence_but_never_certainty():
    def confidence(count):
        truth = np.arange(count) % 3
        return Calibration.fit(np.eye(3)[truth], truth).probabilities(np.eye(3)).max()

    assert confidence(3) < 0.95
    assert 0.99 < confidence(300) < 1


def test_types_with_one_example_cannot_be_tested_and_still_get_probabilities():
    classes = np.arange(3)
    folds = assign_folds(classes, np.zeros(3, int))
    scores = held_out_scores(lambda train, test: (classes[train], np.ones((len(test), len(train)))), folds, 3)
    assert np.isneginf(np.diag(scores)).all()
    probabilities = Calibration.fit(scores, classes).probabilities(np.array([[1, 0, -np.inf], [-np.inf] * 3]))
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert 0.5 < probabilities[0, 0] < 0.95
    assert probabilities[0, 2] == 0


def test_folds_hold_out_whole_songs_except_for_a_type_that_only_one_song_has():
    classes = np.array([0, 0, 0, 0, 0, 0, 1, 1])
    folds = assign_folds(classes, np.array([7, 7, 8, 8, 9, 9, 9, 9]))
    assert folds[:6].tolist() == [0, 0, 1, 1, 2, 2]
    assert folds[6] != folds[7]
