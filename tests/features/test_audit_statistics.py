import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ortolan.features.audit.statistics import FEWEST_SYLLABLES, MOST_SYLLABLES, Estimate, StretchErrors, cut, draw
from ortolan.features.watch.drift import Tally, drift_warnings
from tests.benchmarks.review import audits, population

CLEAN, ONE_WRONG, QUIET = (
    StretchErrors(False, 10, 0, 0, 0),
    StretchErrors(False, 10, 1, 0, 0),
    StretchErrors(True, 0, 0, 0, 0),
)


@settings(max_examples=60, deadline=None)
@given(st.lists(st.sampled_from([0.0, 0.02, 0.3, 1.1, 40.0]), max_size=60), st.sampled_from([0.01, 0.5, 90.0]))
def test_stretches_cover_all_and_cut_no_syllable(gaps_s, tail_s):
    offsets = 5 + np.cumsum(np.array(gaps_s) + 0.0625)
    bounds, stop_s = np.column_stack([offsets - 0.0625, offsets]), max(offsets, default=5) + tail_s
    edges = cut((5.0, stop_s), bounds, 0.07)
    assert (edges[0], edges[-1]) == (5.0, stop_s)
    assert 0 < np.diff(edges).min() <= np.diff(edges).max() < 10
    assert not ((bounds[:, :1] + 1e-9 < edges) & (edges < bounds[:, 1:] - 1e-9)).any()
    assert np.diff(np.searchsorted(bounds.mean(axis=1), edges)).max() <= MOST_SYLLABLES


@pytest.mark.parametrize(("quiet", "share"), [(0, 0), (100, 0.1), (9000, 0.2)])
def test_silence_is_sampled_but_does_not_swamp_the_draw(quiet, share):
    is_quiet = np.arange(900 + quiet) < quiet
    order = draw(is_quiet, np.random.default_rng(0))
    assert sorted(order) == list(range(len(is_quiet)))
    assert is_quiet[order[:100]].mean() == pytest.approx(share, abs=0.011)


def test_findings_are_the_fewest_edits():
    assert StretchErrors.of(["a", "b", "c", "x", "d"], ["a", "q", "c", "d", "ee"])[:2] == (False, 5)
    assert StretchErrors.of(["a", "b", "x", "c"], ["a", "q", "c"])[2:] == (1, 0, 1)
    assert StretchErrors.of([], ["a", "b"]) == (True, 2, 0, 2, 0)


@pytest.mark.parametrize(("errors", "limits"), [(0, (0, 3.689)), (10, (4.795, 18.390))])
def test_lone_errors_give_the_exact_poisson_interval(errors, limits):
    estimate = Estimate.of([ONE_WRONG] * errors + [CLEAN] * (100 - errors), 5000, 0)
    assert estimate.error == pytest.approx(errors / 1000)
    assert 1000 * np.array(estimate.interval) == pytest.approx(limits, abs=0.001)


def test_a_miss_in_thinned_silence_counts_for_all_that_it_stands_for():
    findings = [CLEAN] * 80 + [QUIET] * 19 + [StretchErrors(True, 1, 0, 1, 0)]
    assert Estimate.of(findings, 1000, 10_000).error == pytest.approx(500 / 10_500)
    assert Estimate.of([QUIET], 10, 10) is None


def test_how_much_more_gives_the_wanted_width():
    def after(syllables):
        return Estimate.of(([ONE_WRONG] + [CLEAN] * 9) * round(syllables / 100), 10**6, 0)

    assert after(1000 + after(1000).more_for(0.005)).width == pytest.approx(0.005, rel=0.02)
    assert after(1000).more_for(0.02) == 0
    assert after(100).more_for(0.5) == FEWEST_SYLLABLES - 100


def test_the_interval_covers_the_truth_when_errors_come_in_clusters():
    rng = np.random.default_rng(1)
    _, covered, width = audits(population(rng, 0.01, True, 30, songs=400), rng, count=300)
    assert covered >= 0.93
    assert width < 0.02


def days(*doubtful, individual=""):
    return [Tally(individual, f"2024-03-0{day}", 80, n) for day, counts in enumerate(doubtful, 1) for n in counts]


def test_drift_is_a_clear_rise_on_the_latest_day():
    usual, bad = [2, 3, 4, 3, 2, 4], [14, 18, 12, 20, 16, 16]
    (warning,) = drift_warnings(days(usual, usual, bad, individual="red") + days(bad, bad, individual="blue"))
    assert "for red: 20% of syllables are doubtful on 2024-03-03, against 4% on 2024-03-01" in warning
    assert drift_warnings(days(usual, bad, usual)) == []
    assert drift_warnings(days(usual, [2, 3, 4, 3, 2, 80])) == []
    assert drift_warnings(days(usual, bad[:2])) == []
