"""Merging after the two copies have gone separate ways in more than their labels."""

import shutil

import pytest

import ortolan
from ortolan.project import settings
from ortolan.project.storage import backups
from tests.project.test_copies import SLOTS, edit, held, put, reopened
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


def test_projects_that_began_as_one_are_combined_whole(folder, tmp_path):
    edit(folder, a=0, b=1)
    first, second = (shutil.copytree(folder, tmp_path / "colony" / name) for name in ("red", "blue"))
    edit(folder, c=2)
    shutil.copy(folder / "project.ortolan", first / "project (conflicted copy).ortolan")
    with ortolan.open_project(tmp_path / "colony", combine=True) as workspace:
        assert [held(workspace, f"{each.name}/song0.wav")[0] for each in (first, second)] == ["abc", "ab"]


def test_namesakes_that_each_side_recorded_and_labelled_are_kept_apart(both):
    one, two = both
    for slot, side in enumerate(both):
        write_song(side.folder / "new.wav", 70 + slot)
        side.scan()
        put(side, slot, "xy"[slot], "new.wav")
    merge(one, two)
    shutil.copy(two.folder / "new.wav", one.folder / "theirs.wav")
    one.scan()
    assert (held(one, "new.wav"), held(one, "theirs.wav")) == (("x", ""), ("y", ""))


def test_the_unsaved_edits_of_one_bird_do_not_go_to_another_that_was_split_from_it(tmp_path):
    for seed, name in enumerate(("red", "blue")):
        write_song(tmp_path / "all" / name / "song0.wav", seed)
    with ortolan.open_project(tmp_path / "all") as workspace:
        put(workspace, 0, "a", "red/song0.wav")
    ortolan.open_colony(tmp_path / "all", split=True)
    workspace = ortolan.open_project(tmp_path / "all" / "red")
    workspace.wait()
    renamed = workspace.folder.rename(tmp_path / "renamed")
    put(workspace, 1, "b")
    with pytest.raises(ortolan.OrtolanError, match="kept on this computer"):
        workspace.close()
    assert (reopened(tmp_path / "all" / "blue"), reopened(renamed)) == (("", ""), ("ab", ""))


def test_a_saved_copy_destroys_no_other_file(both, tmp_path):
    one, two = both
    put(two, 2, "c")
    two.wait()
    for _ in range(2):
        one.save_copy(tmp_path / "copy.ortolan")
        put(one, 3, "d")
    assert not list(tmp_path.glob("*.bak"))
    two.save_copy(tmp_path / "copy.ortolan")
    two.merge_copy(next(tmp_path.glob("*.bak")))
    assert held(two) == ("abcd", "")
    for taken in (one.folder / "song1.wav", two.folder / "project.ortolan"):
        with pytest.raises(ortolan.BadFile, match="another name"):
            one.save_copy(taken)


def test_a_tier_that_one_side_has_renamed_stays_one_tier(both):
    one, two = both
    put(two.on_tier(two.tiers.add("noise")), 0, "n")
    merge(one, two)
    one.tiers.rename("noise", "cage")
    put(two.on_tier("noise"), 1, "m")
    merge(one, two)
    assert ([each.name for each in one.tiers.all()], held(one.on_tier("cage"))) == (["syllables", "cage"], ("nm", ""))


def test_a_damaged_copy_of_unsaved_edits_does_not_keep_the_project_shut(folder, tmp_path):
    edit(folder, a=0)
    workspace = ortolan.open_project(folder)
    workspace.wait()
    away = folder.rename(tmp_path / "away")
    put(workspace, 1, "b")
    with pytest.raises(ortolan.OrtolanError, match="kept on this computer"):
        workspace.close()
    (rescue,) = backups.rescue_files(away.rename(folder) / "project.ortolan")
    rescue.write_bytes(rescue.read_bytes()[:6000])
    with ortolan.open_project(folder) as workspace:
        assert (held(workspace), [each.path for each in workspace.notices()]) == (("a", ""), [rescue])
