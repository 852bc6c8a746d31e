"""Tiers, boxes, channels, marks and the cut-off."""

import random

import numpy as np
import pytest
import soundfile

import ortolan
from ortolan.core.proposals import Kind, Proposals
from ortolan.core.spans import overlapping_pairs
from ortolan.project import views
from ortolan.project.storage.models import StoredProposals
from tests.support.projects import labels, propose, states
from tests.support.songs import write_song

LOW, HIGH = (1000.0, 2000.0), (5000.0, 7000.0)


def hear(workspace, song, found):
    """Proposals from (onset, offset, label, confidence, kind, band)."""
    propose(workspace, song, [(0, 1, "a"), (1, 2, "b")])
    onsets, offsets, names, sure, kinds, bands = map(np.array, zip(*found, strict=True))
    chances = (names[:, None] == np.array(["a", "b"])) * sure[:, None]
    block = Proposals.from_probabilities("ab", np.c_[onsets, offsets], chances, False, kinds, bands)
    old = workspace.project.models.block(song)
    workspace.views.put_proposals(song, StoredProposals(old.model, old.stamp, block, old.named))


def sing(workspace, song, text, start=0.1):
    for index, label in enumerate(text):
        if label != " ":
            workspace.edit.add(song, (start + index / 8, start + index / 8 + 0.1), label.strip("_"))


def test_a_tier_has_its_own_events_types_and_checks_in_one_history(folder):
    with ortolan.open_project(folder) as workspace:
        song = workspace.recording("song0.wav").id
        workspace.edit.add(song, (1.0, 1.1), "a")
        calls = workspace.on_tier(workspace.tiers.add("calls"))
        calls.edit.add(song, (0.9, 1.2), "stack")
        calls.edit.check(song)
        assert (workspace.recording(song).done, calls.recording(song).done) == (False, True)
        workspace.tiers.rename("Calls", "female")
        workspace.tiers.remove("female")
        assert ([tier.name for tier in workspace.tiers.all()], len(calls.syllables(song))) == (["syllables"], 0)
        assert workspace.undo().tier == calls.project.tier
        with pytest.raises(ortolan.OrtolanError, match="already"):
            workspace.tiers.add("FEMALE")
    with ortolan.open_project(folder) as workspace:
        tiers = workspace, workspace.on_tier("female")
        assert [[each.name for each in tier.repertoire.types()] for tier in tiers] == [["a"], ["stack"]]
        assert tiers[1].recording(song).done


def test_a_drawn_tier_is_learned_without_touching_the_syllables(tmp_path):
    truth = {f"{seed}.wav": write_song(tmp_path / f"{seed}.wav", seed, labels="iiabbcabbc") for seed in range(4)}
    with ortolan.open_project(tmp_path, jobs=1) as workspace:
        notes = workspace.on_tier(workspace.tiers.add("notes"))
        for name in list(truth)[:3]:
            for each in truth[name]:
                notes.edit.add(notes.recording(name).id, each.span, each.label.upper())
            notes.edit.check(notes.recording(name).id)
        notes.learning.learn()
        last = workspace.recording("3.wav").id
        assert (labels(notes.syllables(last)), workspace.learning.current) == ("IIABBCABBC", None)
        assert not any(each.label for each in workspace.syllables(last))


def test_songs_phrases_and_motifs_follow_the_syllables(workspace, song):
    sing(workspace, song, "iabbkab     a_b")
    workspace.repertoire.set_role("k", "call")
    workspace.tiers.name_motif(["a", "b"], "M")

    def derived(tier, *span):
        return [(each.label, round(each.onset_s, 3)) for each in workspace.tiers.derived(song, tier, *span)]

    assert derived("songs") == [("iabab", 0.1), ("a?b", 1.6)]
    assert derived("songs", (1.86, 1.87)) == [("a?b", 1.6)]
    assert [label for label, _ in derived("phrases")] == list("iababab")
    workspace.repertoire.rename("a", "x")
    assert derived("motifs") == [("M", 0.225), ("M", 0.725)]
    assert len(workspace.tiers.derived(workspace.recording("song1.wav").id, "songs")) == 0


def test_a_box_is_stored_as_drawn_and_hides_only_proposals_at_its_frequencies(folder):
    with ortolan.open_project(folder) as workspace:
        song = workspace.recording("song0.wav").id
        hear(workspace, song, [(1.0, 1.2, "a", 0.95, Kind.SYLLABLE, LOW), (1.1, 1.3, "b", 0.95, Kind.SYLLABLE, HIGH)])
        workspace.edit.add(song, (1.0, 1.25), "x", band_hz=(2100.123, 900.456))
        assert labels(workspace.syllables(song)) == "xb"
        workspace.edit.accept({song: workspace.syllables(song)[1:]})
    with ortolan.open_project(folder) as workspace:
        shown = [(each.span, each.band_hz, each.state) for each in workspace.syllables(song)]
        assert shown == [((1.0, 1.25), (900.456, 2100.123), "confirmed"), ((1.1, 1.3), HIGH, "confirmed")]


def test_each_channel_teaches_its_own_events(tmp_path):
    soundfile.write(tmp_path / "x.wav", np.zeros((32_000, 2)) + np.array([0.25, 0.5]), 16_000)
    with ortolan.open_project(tmp_path) as workspace:
        song = workspace.recording("x.wav").id
        propose(workspace, song, [(1.0, 1.1, "a")])
        workspace.edit.add(song, (1.0, 1.1), "x", channel=1)
        assert sorted(labels(workspace.syllables(song))) == ["a", "x"]
        workspace.edit.check(song)
        taught = [(one.sound.read(0, 1)[0], labels(one.syllables)) for one in workspace.learning.training_data()]
        assert taught == [(0.25, "a"), (0.5, "x")]


def test_marks_are_doubts_and_stay_as_segments_when_checked(workspace, song):
    kinds = Kind.SYLLABLE, Kind.MARK, Kind.BLANK
    hear(
        workspace,
        song,
        [(at, at + 0.1, "a", 0.95, kind, (0, 0)) for at, kind in zip((1.0, 1.2, 1.4), kinds, strict=True)],
    )
    assert (labels(shown := workspace.syllables(song)), shown.doubtful.tolist()) == ("a__", [False, True, False])
    workspace.edit.check(song)
    assert (states(workspace.project.stored(song)), workspace.syllables(song).doubtful.any()) == ("cuu", False)


def test_below_the_cutoff_a_proposal_is_a_mark_in_song_and_nothing_elsewhere(workspace, song):
    hear(
        workspace,
        song,
        [(at, at + 0.1, "a", sure, Kind.SYLLABLE, (0, 0)) for at, sure in ((1, 0.95), (1.2, 0.6), (2.5, 0.6))],
    )
    workspace.edit.set_cutoff(0.7)
    assert [(each.label, each.marked) for each in workspace.syllables(song)] == [("a", False), ("", True)]
    workspace.undo()
    assert labels(workspace.syllables(song)) == "aaa"


def test_an_empty_stretch_rejects_its_proposals_and_spares_labels(workspace, song):
    propose(workspace, song, [(1.0, 1.1, "a"), (2.0, 2.1, "a")])
    workspace.edit.mark_empty(song, (0.5, 1.5))
    assert (states(workspace.syllables(song, True)), workspace.recording(song).checked) == ("rp", ((0.5, 1.5),))
    workspace.edit.accept({song: workspace.syllables(song)[:]})
    with pytest.raises(ortolan.OrtolanError, match="1 label"):
        workspace.edit.mark_empty(song)


def test_filling_in_a_column_confirms_nothing(workspace, song):
    propose(workspace, song, [(1.0, 1.1, "a")])
    workspace.edit.set_column({song: workspace.syllables(song)[:]}, "quality", "poor")
    assert [(each.state, each.extra) for each in workspace.syllables(song)] == [
        ("proposed", {"columns": {"quality": "poor"}})
    ]


@pytest.mark.parametrize("seed", range(4))
def test_overlaying_only_the_edited_stretch_gives_the_same_with_overlapping_boxes(workspace, song, seed, monkeypatch):
    monkeypatch.setattr(views, "LONG_FROM", 0)
    rng = random.Random(seed)

    def box():
        return (start := rng.uniform(0, 2.5), start + rng.uniform(0.01, 0.15)), rng.choice([LOW, HIGH, None])

    hear(
        workspace, song, [(*span, "a", 0.9, Kind.SYLLABLE, band or (0, 0)) for span, band in (box() for _ in range(30))]
    )
    for _ in range(40):
        span, band = box()
        if rng.random() < 0.3:
            workspace.undo()
        else:
            workspace.edit.add(song, span, "x", band)
        shown, whole = workspace.syllables(song, True), workspace.views.table_with(song, [])
        assert sorted(map(repr, shown)) == sorted(map(repr, whole))


def test_overlapping_pairs_are_those_that_a_double_loop_finds():
    rng = np.random.default_rng(0)
    first, second = (
        np.sort(rng.integers(0, 40, 30))[:, None] + np.c_[np.zeros(30), rng.integers(1, 6, 30)] for _ in "ab"
    )
    expected = [(i, j) for i, a in enumerate(first) for j, b in enumerate(second) if a[0] < b[1] and b[0] < a[1]]
    assert sorted(zip(*overlapping_pairs(first, second), strict=True)) == expected
