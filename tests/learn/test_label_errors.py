"""Which held-out mistakes are put down to the person's label, and which to the model."""

import pytest

from ortolan.learn.evaluation.held_out import HeldOutReport, HeldOutSound


@pytest.mark.parametrize(("taken_for_a", "listed"), [(1, 1), (12, 0)])
def test_a_slip_is_found_in_a_type_that_only_one_song_has(taken_for_a, listed):
    def sounds(count, found, suspect):
        return [HeldOutSound("song.wav", (at, at + 0.1), "b", found, 0.99 * suspect, suspect) for at in range(count)]

    cells = {("b", "a"): sounds(taken_for_a, "a", True), ("b", ""): sounds(20 - taken_for_a, "", False)}
    assert len(HeldOutReport("auto", 6, 6, 20, {"a": 100, "b": 20}, cells, []).slips) == listed
