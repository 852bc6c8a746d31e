import math
import re
from collections import Counter
from itertools import groupby, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ortolan.analysis import syntax, tables
from ortolan.analysis.conditions import parse_condition
from ortolan.analysis.song_dataset import Basis
from ortolan.core.errors import OrtolanError
from tests.support.singing import dataset, sung

PAUSE = " " * 6


def moves(song):
    found = syntax.transitions(song)
    return {song.types[a] + song.types[b]: count for a, b, count in zip(*found[:3], strict=True)}


def runs(song):
    return {song.types[label] * length: count for label, length, count in zip(*syntax.repeats(song), strict=True)}


def variants(song):
    return {text: len(songs) for kind in syntax.song_types(song) for text, songs in kind.variants.items()}


def test_no_transition_crosses_a_pause_a_recording_or_a_hole():
    assert moves(dataset(f"ab{PAUSE}cd", "ef_gh")) == {"ab": 1, "cd": 1, "ef": 1, "gh": 1}


def test_a_rejected_sound_is_no_hole():
    assert moves(dataset("a!b")) == {"ab": 1}


def test_a_proposal_is_a_hole_unless_proposals_count():
    assert moves(dataset("abCd")) == {"ab": 1}
    both = dataset("abCd", basis=Basis.PROPOSALS)
    assert moves(both) == {"ab": 1, "bc": 1, "cd": 1}
    assert both.coverage == "Proposals included: 4 syllables, 1 of them unchecked proposals, from 1 of 1 recording."


def test_no_transition_crosses_audio_that_was_left_out_even_if_nothing_is_known_there():
    song = dataset(sung("abcde", [(0, 1.17), (1.19, 1.37)]), sung("xyz", []))
    assert moves(song) == {"ab": 1, "cd": 1}
    assert song.coverage == "Checked song only: 4 syllables from 1 of 2 recordings."
    assert np.allclose(song.rows["gap_ms"], [40, np.nan, 40, np.nan], equal_nan=True)


def test_a_song_or_run_that_may_go_on_unseen_has_no_variant_or_length():
    text = f"aabb{PAUSE * 2}aabbb"
    assert variants(dataset(sung(text, [(0, 2.0)]))) == {"aabb": 1}
    cut = dataset(sung(text, [(0, 1.4), (2.55, math.inf)]))
    assert (variants(cut), runs(cut)) == ({}, {"aa": 1, "bbb": 1})
    assert len(syntax.songs(cut).first) == 2


def test_song_types_count_each_run_once():
    kinds = syntax.song_types(dataset("aaabb", "ab", "aaabb", "ba", "a_b"))
    assert [(kind.text, kind.songs, kind.variants) for kind in kinds] == [
        ("ab", 3, {"aaabb": [0, 2], "ab": [1]}),
        ("ba", 1, {"ba": [3]}),
    ]


def test_entropy():
    found = syntax.transitions(dataset("abacabac", "d"))
    assert np.allclose(found.entropy_by_type, [1, 0, 0, np.nan], equal_nan=True)
    assert found.entropy_bits == pytest.approx(4 / 7)
    assert found.matrix([0, 2]).tolist() == [[0, 2], [1, 0]]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.text("aabc_", min_size=1, max_size=7), max_size=4), max_size=3))
def test_against_plain_counting(recordings):
    song = dataset(*(PAUSE.join(songs) for songs in recordings))
    songs = [text for each in recordings for text in each if text.strip("_")]
    pairs = (a + b for text in songs for a, b in pairwise(text))
    assert moves(song) == Counter(pair for pair in pairs if "_" not in pair)
    assert variants(song) == Counter(text for text in songs if "_" not in text)
    assert len(syntax.songs(song).first) == len(songs)
    expected = Counter()
    for text in songs:
        groups = ["^", *("".join(run) for _, run in groupby(text)), "$"]
        expected.update(groups[at] for at in range(1, len(groups) - 1) if "_" not in "".join(groups[at - 1 : at + 2]))
    assert runs(song) == expected
    for name in tables.TABLES:
        assert len({len(column) for column in tables.by_day(song, name).values()}) == 1


def test_no_rate_rests_on_which_recordings_were_checked():
    def day(checked):
        return dataset(*(sung("ab", [(0, 9)] * (at in checked), f"2024-05-01T08:{at}0") for at in range(4)))

    assert syntax.rates(day(range(4))) == pytest.approx((3600 / 2.2, 4 * 3600 / 1802.2, 10))
    assert syntax.rates(day((0, 2))) == pytest.approx((math.nan, math.nan, 10), nan_ok=True)


def test_files_that_were_all_copied_at_once_have_no_clock_rate():
    day = dataset(*(sung("ab", time="2024-05-01T08:00") for _ in range(3)))
    assert math.isnan(syntax.rates(day).songs_per_clock_hour)


def test_days_and_individuals_stay_apart():
    song = dataset(
        sung(f"ab{PAUSE}ab", individual="one"),
        sung("ac", time="2024-05-02T23:00", individual="one"),
        sung("ba", individual="two"),
    )
    table = tables.by_day(song, "transitions")
    assert list(zip(*(table[key] for key in ("individual", "day", "from", "to", "count")), strict=True)) == [
        ("one", "2024-05-01", "a", "b", 2),
        ("one", "2024-05-02", "a", "c", 1),
        ("two", "2024-05-01", "b", "a", 1),
    ]
    songs, types = tables.by_day(song, "songs"), tables.by_day(song, "types")
    assert (songs["song"].tolist(), str(songs["time"][1])) == ([1, 2, 1, 1], "2024-05-01T08:00:01.800")
    assert (types["song_starts"].tolist(), types["song_ends"].tolist()) == ([2, 0, 1, 0, 0, 1], [0, 2, 0, 1, 1, 0])


WEEK = dataset(*(sung("ab", time=f"2024-05-0{day}T08:00", path=f"bird/{'AB'[day > 2]}/x.wav") for day in range(1, 5)))


@pytest.mark.parametrize(
    ("text", "name", "days"),
    [
        ("2024-5-2", "2024-5-2", "2"),
        ("drug = 2024-05-04..2024-05-02", "drug", "234"),
        ("2024-05-01, bird\\b\\", "2024-05-01, bird\\b\\", "134"),
        ("saline=a", "saline", "12"),
    ],
)
def test_conditions_as_people_type_them(text, name, days):
    condition = parse_condition(text, WEEK.sources)
    assert (condition.name, "".join(day[-1] for day in WEEK.where(condition.holds).days)) == (name, days)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("C", "nor a sub-folder"), ("", "nor a"), ("2024-13-01", "no day"), ("2024-06-01", "2024-05-01 to 2024-05-04")],
)
def test_a_condition_that_means_nothing(text, cause):
    with pytest.raises(OrtolanError, match=re.escape(cause)):
        parse_condition(text, WEEK.sources)
