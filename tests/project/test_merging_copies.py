"""Merging after the two copies have gone separate ways in more than their labels."""

import shutil

import pytest

import ortolan
from ortolan.project import settings
from tests.project.test_copies import SLOTS, edit, held, put
from tests.support.songs import write_bird, write_song


@pytest.fixture
def both(folder, tmp_path):
    edit(folder, a=0, b=1)
    with ortolan.open_project(shutil.copytree(folder, tmp_path / "other")) as two, ortolan.open_project(folder) as one:
        yield one, two


def merge(ours, theirs):
    theirs.wait()
    return ours.merge_copy(theirs.folder)


def test_a_merge_that_was_undone_can_be_made_again(both):
    one, two = both
    put(two, 2, "c")
    merge(one, two)
    one.undo()
    put(one, 3, "d")
    merge(one, two)
    assert held(one) == ("abcd", "")


def test_merging_back_settles_no_difference(both):
    one, two = both
    put(one, 0, "x")
    put(two, 0, "y")
    merge(one, two)
    merge(two, one)
    assert (held(one), held(two)) == (("xb", "y"), ("yb", "x"))


def test_merging_again_and_again_stores_each_edit_about_once(both):
    one, two = both
    for number in range(12):
        put(two, 2, str(number))
        merge(one, two)
    assert len(one.project.store.edit_records()) < 30


@pytest.mark.parametrize(
    ("ours", "theirs", "their_a", "expected"),
    [
        (["ax"], ["ay"], "y", "xbx"),
        (["ax"], ["ay", "yz"], "z", "xbx"),
        (["by"], ["ay"], "y", "aya"),
        (["ax", "ba"], ["ay"], "y", "xax"),
        (["bx"], ["ab"], "b", "xxx"),
        (["at", "ba", "tb"], [], "a", "bab"),
        ([], ["at", "ba", "tb"], "b", "bab"),
    ],
)
def test_a_type_stays_one_type_whatever_each_side_calls_it(both, ours, theirs, their_a, expected):
    one, two = both
    for side, renames in zip(both, (ours, theirs), strict=True):
        for old, new in renames:
            side.repertoire.rename(old, new)
    put(two, 2, their_a)
    merge(one, two)
    assert held(one) == (expected, "")
    put(two, 3, their_a)
    merge(one, two)
    assert held(one) == (expected + expected[-1], "")


def test_our_role_for_a_type_follows_their_new_name(both):
    one, two = both
    one.repertoire.set_role("a", "call")
    two.repertoire.rename("a", "stack")
    merge(one, two)
    assert one.repertoire.roles() == {"stack": "call"}


@pytest.mark.parametrize("mover", [0, 1])
def test_labels_follow_audio_that_one_side_has_renumbered(both, mover):
    one, two = both
    put(two, 2, "c")
    put(two, 4, "z", "song1.wav")
    for old, new in ((1, 2), (0, 1)):
        (both[mover].folder / f"song{old}.wav").rename(both[mover].folder / f"song{new}.wav")
    both[mover].scan()
    merge(one, two)
    assert [held(one, name)[0] for name in sorted(each.path for each in one.recordings())] == ["abc", "z"]


def test_labels_of_their_new_audio_under_an_old_name_are_kept_apart(both):
    one, two = both
    (two.folder / "song0.wav").rename(two.folder / "old.wav")
    write_song(two.folder / "song0.wav", 77)
    two.scan()
    put(two, 4, "z")
    merge(one, two)
    assert sorted(held(one, each.path)[0] for each in one.recordings()) == ["", "ab", "z"]


def test_boxes_at_one_time_are_told_apart(both):
    one, two = both
    song, bands = one.recording("song1.wav").id, [(500, 1000), (4000, 6000)]
    for band in bands:
        one.edit.add(song, SLOTS[0], "a", band)
    merge(two, one)
    two.edit.label({song: two.project.stored(song)[:1]}, "b")
    merge(one, two)
    assert sorted(held(one, "song1.wav")[0]) == ["a", "b"]
    for side, label in zip(both, "xy", strict=True):
        side.edit.label({song: side.project.stored(song)}, label)
    merge(one, two)
    assert held(one, "song1.wav") == ("xx", "yy")


def test_their_old_check_does_not_vouch_for_labels_that_we_took_away(both):
    one, two = both
    song = one.recording("song0.wav").id
    one.edit.check(song)
    merge(two, one)
    one.edit.reopen(song)
    one.edit.clear_labels({song: one.project.stored(song)[:2]})
    merge(one, two)
    assert one.project.setting(settings.CHECKED, song) == ()


def test_times_on_another_scale_are_not_taken(both):
    one, two = both
    one.project.remember(settings.EXPANSION, 10.0, one.recording("song1.wav").id)
    put(two, 0, "z", "song1.wav")
    with pytest.raises(ortolan.BadFile, match="time expansion"):
        merge(one, two)


def test_corrections_of_imported_labels_return_from_the_backup_of_a_lost_project(tmp_path):
    write_bird(folder := tmp_path / "taught", labelled=1, unlabelled=0)
    with ortolan.open_project(folder) as workspace:
        song = workspace.recordings()[0].id
        workspace.edit.label({song: workspace.syllables(song)[:2]}, "x")
        corrected = held(workspace)
    (folder / "project.ortolan").unlink()
    with ortolan.open_project(folder) as workspace:
        workspace.merge_copy(workspace.copies.lost.path)
        assert held(workspace) == corrected


def test_a_conflicted_copy_that_cannot_be_read_is_named(folder):
    edit(folder, a=0)
    (copy := folder / "project (conflicted copy).ortolan").write_bytes((folder / "project.ortolan").read_bytes()[:5000])
    with ortolan.open_project(folder) as workspace:
        workspace.scan()
        assert [each.path for each in workspace.notices()] == [copy]
