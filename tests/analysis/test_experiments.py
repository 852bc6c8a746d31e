from dataclasses import replace

import numpy as np
import pytest

from ortolan.analysis import experiment_tables, syntax, tables
from ortolan.analysis.collecting import collect
from ortolan.analysis.conditions import Condition
from ortolan.analysis.motifs import guess_roles
from ortolan.analysis.renditions import MeasureChoices, TypeInContext, statistics
from ortolan.analysis.song_dataset import Basis, RecordingCoverage
from ortolan.core.songs import Role
from ortolan.core.syllable_table import COLUMNS, CONFIRMED
from ortolan.io.audio.evtaf import Feedback, Rec
from tests.support.singing import dataset, sung

PAUSE = " " * 6
ROLES = {"x": Role.CALL, "i": Role.INTRODUCTORY}


def column(song, name, key):
    return tables.by_day(song, name)[key].tolist()


def log(hits=(), catches=(), catch_song=False):
    """Events 20 ms into the sounds at these places."""
    events = [Feedback(1.02 + 0.1 * at, kind) for kind, places in (("FB", hits), ("catch", catches)) for at in places]
    return Rec(32_000, 1, None, None, catch_song, tuple(events))


def test_calls_make_no_song_and_no_transition_but_are_counted():
    song = dataset(f"x{PAUSE}xiiaxb{PAUSE}xx", roles=ROLES)
    assert [column(song, "days", key) for key in ("songs", "calls", "syllables", "transitions")] == [[1], [5], [9], [3]]
    assert column(song, "songs", "variant") == ["iiab"]
    assert column(song, "syllables", "previous_label") == ["", "", "", "i", "i", "", "a", "", ""]
    assert column(song, "syllables", "song") == [0, 0, 1, 1, 1, 0, 1, 0, 0]
    assert column(song, "types", "role") == ["song", "song", "introductory", "call"]


def test_only_calls():
    song = dataset("xx", roles=ROLES)
    assert [len(column(song, name, "basis")) for name in ("songs", "transitions", "syllables")] == [0, 0, 2]
    assert column(song, "days", "songs") == [0]


BOUTS = "iiiabbcdabcd", "iiabcdabcdiabbcdab", f"x{PAUSE}iiiiabcd{PAUSE}x{PAUSE}xx"


def test_roles_are_guessed_until_a_person_says():
    assert guess_roles(dataset(*BOUTS)) == ROLES
    assert guess_roles(dataset(*BOUTS, roles={"x": Role.SONG})) == {"i": Role.INTRODUCTORY}
    assert guess_roles(dataset("xabcd", "abxcdx", "x", "x", *["abcd"] * 3)) == {"x": Role.CALL}
    assert guess_roles(dataset("abab", *["ab"] * 9)) == {}
    assert guess_roles(dataset(*["aab", "cb", "ggb", "hhhdf"] * 4)) == {}
    assert guess_roles(dataset("aaabb", "aaabbb", "aaaabb")) == {}


def test_motifs_and_introductory_notes_per_bout():
    song = dataset(*BOUTS, roles=ROLES)
    assert (column(song, "songs", "motifs"), column(song, "songs", "introductory_notes")) == ([2, 3, 1], [3, 2, 4])
    assert column(song, "days", "motif") == ["abcd"]
    assert column(song, "days", "motif_ms") == pytest.approx([(4 * 360 + 2 * 460) / 6])
    assert column(dataset(*BOUTS, roles=ROLES, motifs=["bbc"]), "songs", "motifs") == [1, 1, 0]
    assert column(dataset("abcab_cabc", motifs=["abc"]), "songs", "motifs") == [2]


def test_syntax_can_ignore_repeats_and_phrases_are_measured():
    song = replace(dataset("aaabbaaaaacc_b"), ignore_repeats=True)
    table = tables.by_day(song, "transitions")
    assert list(zip(table["from"] + table["to"], table["probability"], strict=True)) == [
        ("ab", 0.5),
        ("ac", 0.5),
        ("ba", 1),
    ]
    phrases = tables.by_day(song, "phrases")
    assert [phrases[key].tolist() for key in ("label", "count", "syllables_mean")] == [["a", "b"], [2, 1], [4, 2]]
    assert phrases["duration_ms_mean"] == pytest.approx([360, 160])


def test_a_false_start_does_not_lower_the_means_per_song():
    song = dataset(PAUSE.join(["iiabcabc", "i", "iiabcabc"]), roles=ROLES)
    assert column(song, "days", "motifs_per_song") == column(song, "days", "introductory_notes_per_song") == [2]


def test_feedback_is_joined_to_syllables():
    song = dataset(
        sung("abab_ab", rec=log(hits=[1, 4], catches=[6])),
        sung("abab", time="2024-05-01T09:00", rec=log(hits=[3], catch_song=True)),
        sung("ab", time="2024-05-01T09:30"),
        sung("ab", time="2024-05-02T09:00", rec=log()),
    )
    kinds = column(song, "syllables", "feedback")
    assert kinds == ["", "hit", "", "escape", "", "catch", "", "escape", "", "catch", "", "", "", ""]
    assert np.flatnonzero(song.rows["masked"]).tolist() == [1, 2, 4]
    assert (column(song, "days", "unmatched_feedback"), column(song, "days", "catch_songs")) == ([1, 0], [1, 0])
    hourly = experiment_tables.feedback(song, hourly=True)
    assert (hourly["hour"].tolist(), hourly["hit_rate"].tolist()) == ([8, 9], [2 / 3, 1 / 2])
    assert experiment_tables.feedback(song)["hit_rate"].tolist() == [3 / 5]
    assert column(song, "transitions", "count")[0] == 6


BASELINE = sung("abcd" * 12, time="2024-04-30T08:00")


@pytest.mark.parametrize("under_noise", ["C", "_", " ", "A"], ids=["named", "a mark", "nothing", "misnamed"])
def test_the_hit_rate_does_not_rest_on_what_the_model_makes_of_the_noise(under_noise):
    text = f"AB{under_noise}D" * 3 + "ABCD" * 2
    song = dataset(BASELINE, sung(text, rec=log([2, 6, 10], [14])), basis=Basis.PROPOSALS, feedback_s=0.03)
    song.rows["pitch_hz"][song.rows_of("c")[-2:]] = 2000, 2100
    table = experiment_tables.feedback(song, [TypeInContext("c", ("b",), ("d",))])
    assert table["label"].tolist() == ["c", "b[c]d"]
    assert [table[key].tolist() for key in ("hits", "catches", "escapes")] == [[3, 3], [1, 1], [1, 1]]
    assert table["inferred"][0] == (0 if under_noise == "C" else 3)
    assert column(song, "days", "syllables")[1] == sum(map(str.isalpha, text))
    found = experiment_tables.measures(song, [TypeInContext("c")], only=["pitch_hz"])
    assert (found["n"][1], found["mean"][1]) == (2, 2020)


def test_events_are_inferred_only_where_the_song_has_a_place_for_them():
    def counts(text, hits, baseline=BASELINE, catches=()):
        song = dataset(baseline, sung(text, rec=log(hits, catches)))
        table = experiment_tables.feedback(song)
        return dict(zip(table["label"], table["hits"].tolist(), strict=True)), song.sources[1].unmatched_events

    assert counts("a__d", [1, 2]) == ({"b": 1, "c": 1}, 0)
    assert counts("ab_d", [2, 2.2]) == ({"c": 1}, 0)
    assert counts("ab_d", [1.6]) == ({"b": 1}, 0), "It came late, and before c would start."
    assert counts("ab    _", [6]) == ({}, 1)
    branching = sung("abac" * 12, time="2024-04-30T08:00")
    assert counts("a_", [1], branching) == ({}, 1)
    assert counts("a_ac", [1], branching, catches=[3]) == ({"c": 1}, 0)


def test_catches_stand_for_the_hits_that_feedback_masked():
    pitches = np.random.default_rng(0).normal(2000, 50, 3000)
    low = np.flatnonzero(pitches < np.percentile(pitches, 70))
    for catches, biased in ((low[::8], False), (low[:0], True)):
        song = dataset(sung("a" * 3000, rec=log(np.setdiff1d(low, catches), catches)), feedback_s=0.03)
        song.rows["pitch_hz"] = np.where(song.rows["masked"], np.nan, pitches)
        found = statistics(song, np.arange(3000), "pitch_hz", 70)
        assert found.escapes_only == biased == np.isnan(found.at_percentile)
        assert biased or (found.mean, found.sd, found.at_percentile) == pytest.approx(
            (pitches.mean(), pitches.std(), np.percentile(pitches, 70)), abs=4
        )


def test_a_type_in_context():
    song = dataset(f"deef{PAUSE}e_eeexe", roles=ROLES)
    assert TypeInContext("e", ("e",)).rows_in(song).tolist() == [2, 6, 7, 9]
    assert TypeInContext("e", (None,), ("f",)).rows_in(song).tolist() == [2]
    assert (TypeInContext("e", ("e",)).name, TypeInContext("hi", (None,)).name) == ("e[e]", "? [hi]")


def test_statistics_and_change_from_baseline():
    song = dataset(*(sung("a" * 5, time=f"2024-05-0{day}T08:00") for day in (1, 2)))
    song.rows["duration_ms"] = first = [60, 62, 64, 66, 73] * 2
    song.rows["duration_ms"][5:] += 13
    choices = MeasureChoices(70, Condition("", (("2024-05-01", "2024-05-01"),)))
    table = experiment_tables.measures(song, [TypeInContext("a")], choices, only=["duration_ms"])
    found = [table[key][1] for key in ("cv", "at_percentile", "change", "change_percent", "change_sd")]
    assert found == pytest.approx([5 / 78, np.percentile(first[:5], 70) + 13, 13, 20, 13 / 5])


def boxes(*events):
    rows = np.zeros(len(events), COLUMNS)
    rows["state"], rows["label"] = CONFIRMED, 1
    for key, values in zip(
        ("onset_s", "offset_s", "band_hz", "channel_number"), zip(*events, strict=True), strict=True
    ):
        rows[key] = values
    source = RecordingCoverage(1, *sung("")[1])._replace(channels=2)
    return collect([(source, rows)], ["", "a"], Basis.CHECKED)


def test_what_overlaps_in_time_frequency_and_channel_is_masked():
    song = boxes(
        (0, 1, (1, 2), 0), (0.1, 0.2, (2, 3), 0), (0.5, 0.6, (1, 3), 1), (0.7, 0.8, (0, 0), 2),
        (0.9995, 1.1, (0, 0), 0), (1.2, 1.3, (0, 0), 0), (1.25, 1.4, (5, 6), 0),
    )  # fmt: skip
    assert song.rows[song.rows["masked"]]["onset_s"].tolist() == [0, 0.5, 1.2, 1.25]
    assert syntax.songs(song).syllables.tolist() == [6, 1]
    assert boxes((0, 60, (0, 0), 0), *((at, at + 0.5, (0, 0), 0) for at in range(1, 70))).rows["masked"].sum() == 60


def test_who_shares_which_song_type():
    songs = {"one": ["aab", "ab", "cd"], "two": ["abb", "ef", "gh"], "zed": ["xy"]}
    song = dataset(*(sung(text, individual=name) for name, texts in songs.items() for text in texts))
    table = experiment_tables.shared_song_types(song)
    assert [table[key][0] for key in ("song_type", "individuals", "songs_one", "songs_two", "songs_zed")] == [
        "ab",
        2,
        2,
        1,
        0,
    ]
    assert experiment_tables.song_sharing(song)["sharing"].tolist() == [0.4, 0, 0]
