from itertools import combinations, pairwise

import numpy as np
import pytest

from ortolan.core.spans import overlap
from ortolan.learn.auto.decoder import SAME_SYLLABLE, decode


@pytest.mark.parametrize("seed", range(10))
def test_it_agrees_with_counting_every_reading(seed):
    rng = np.random.default_rng(seed)
    bounds = np.cumsum(rng.uniform((0, 0.3), (4, 1.5), (8, 2)), axis=1)
    bounds = bounds[np.argsort(bounds[:, 1])]
    log_odds = rng.normal(0.5, 2, (8, 1))
    sets = [list(chosen) for size in range(9) for chosen in combinations(range(8), size)]
    readings = [each for each in sets if all(bounds[a, 1] <= bounds[b, 0] for a, b in pairwise(each))]
    weights = np.exp([log_odds[each].sum() for each in readings])

    chosen, probabilities, offered = decode(bounds, log_odds)
    assert chosen[offered].tolist() == readings[weights.argmax()]
    for index, probability in zip(chosen, probabilities[:, 0], strict=True):
        holds = [np.any(overlap(bounds[each], bounds[index]) > SAME_SYLLABLE) for each in readings]
        assert probability == pytest.approx(weights[holds].sum() / weights.sum())


def test_a_likely_split_lowers_the_confidence_of_the_whole():
    bounds = np.array([[0, 0.45], [0, 1], [0.55, 1]])
    decoding = decode(bounds, np.array([[4.9], [10], [4.9]]))
    assert decoding.chosen.tolist() == [1]
    assert 0.5 < decoding.probabilities[0, 0] < 0.6


def test_a_sound_that_is_left_out_is_a_possible_miss():
    decoding = decode(np.array([[0.0, 1], [2, 3], [4, 5]]), np.array([[8.0], [-1], [-20]]))
    assert decoding.offered.tolist() == [True, False]
    assert decoding.probabilities[1, 0] == pytest.approx(1 / (1 + np.e))
