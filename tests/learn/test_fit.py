import numpy as np

from ortolan.core.proposals import Kind, Proposals
from ortolan.learn.fit import Fit


def rows(kinds, unfamiliar=False):
    bounds_s = np.arange(2 * len(kinds)).reshape(-1, 2)
    return Proposals.from_probabilities("a", bounds_s, np.ones(len(kinds)), unfamiliar, np.array(kinds)).rows


def test_marks_and_unfamiliar_syllables_count_against_the_fit_but_blanks_and_misses_do_not():
    assert Fit.of(rows([Kind.SYLLABLE, Kind.MARK, Kind.BLANK, Kind.MISS])) == (2, 1)
    assert Fit.of(rows([Kind.SYLLABLE, Kind.MARK, Kind.BLANK, Kind.MISS], unfamiliar=True)) == (2, 2)


def test_recordings_too_short_to_judge_are_judged_together():
    short = Fit.of(rows([Kind.SYLLABLE, Kind.MARK, Kind.MARK, Kind.MARK]))
    assert short.warning() == Fit.total([]).warning() == Fit(100, 5).warning() == ""
    assert Fit.total([short] * 5).warning("day 2").startswith("The model does not fit day 2: 75% of the sounds")
