"""Work that ends up in another copy of the project file comes back, and none of it is lost."""

import errno
import os
import random
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest

import ortolan
from ortolan.project import settings
from ortolan.project.storage import backups
from tests.project.test_migration import lay_out
from tests.project.whole_project import described
from tests.support.projects import labels, rows

SLOTS = [(0.5 + index / 4, 0.625 + index / 4) for index in range(8)]


def put(workspace, slot, label, name="song0.wav"):
    song = workspace.recording(name).id
    if there := [each for each in workspace.project.stored(song) if each.span == SLOTS[slot]]:
        workspace.edit.label({song: there}, label)
    else:
        workspace.edit.add(song, SLOTS[slot], label)


def edit(folder, **by_label):
    with ortolan.open_project(folder) as workspace:
        for label, slot in by_label.items():
            put(workspace, slot, label)


def held(workspace, name="song0.wav"):
    song = workspace.recording(name).id
    others = workspace.project.setting(settings.OTHER_VERSIONS, song)
    return labels(workspace.project.stored(song)), labels(others)


def reopened(folder):
    with ortolan.open_project(folder) as workspace:
        return held(workspace)


@pytest.mark.parametrize("changed_since", [False, True])
def test_edits_made_after_the_open_folder_was_renamed_return(folder, tmp_path, changed_since, monkeypatch):
    workspace = ortolan.open_project(folder)
    put(workspace, 0, "a")
    workspace.wait()
    renamed = folder.rename(tmp_path / "renamed")
    put(workspace, 1, "b")
    with pytest.raises(ortolan.OrtolanError, match="kept on this computer"):
        workspace.close()
    if changed_since:
        with monkeypatch.context() as elsewhere:
            elsewhere.setenv("ORTOLAN_HOME", str(tmp_path / "another computer"))
            edit(renamed, c=2)
    assert reopened(renamed) == reopened(renamed) == ("abc" if changed_since else "ab", "")


def test_unsaved_edits_reach_a_copy_of_the_folder_and_still_the_original(folder, tmp_path):
    workspace = ortolan.open_project(folder)
    workspace.wait()
    folder.rename(tmp_path / "away")
    put(workspace, 0, "a")
    with suppress(ortolan.OrtolanError):
        workspace.close()
    (tmp_path / "away").rename(folder)
    assert reopened(shutil.copytree(folder, tmp_path / "copy")) == reopened(folder) == ("a", "")


def test_a_conflicted_copy_is_merged_once_and_commands_see_it(folder, tmp_path):
    edit(folder, a=0)
    other = shutil.copytree(folder, tmp_path / "other")
    edit(folder, b=1, x=3)
    edit(other, c=2, y=3, A=0)
    shutil.copy(other / "project.ortolan", folder / "project (conflicted copy 2027-01-04).ortolan")
    outcome = ortolan.convert(folder, tmp_path / "out")
    assert [row["label"] for row in rows(tmp_path / "out" / "song0.wav.csv")] == list("Abcx")
    assert any("conflicted copy" in note for note in outcome.notes)
    with ortolan.open_project(folder) as workspace:
        assert held(workspace) == ("Abcx", "y")
        assert "1 difference" in workspace.notices()[0].cause
        workspace.undo()
    assert (reopened(folder), list(folder.glob("project (*"))) == (("abx", ""), [])


def test_a_saved_copy_in_the_folder_does_not_undo_a_restore(folder):
    edit(folder, a=0)
    earlier = backups.list_backups(folder / "project.ortolan")[0].path
    with ortolan.open_project(folder) as workspace:
        put(workspace, 1, "b")
        workspace.save_copy(folder / "project 2.ortolan")
    backups.restore(folder / "project.ortolan", earlier)
    with ortolan.open_project(folder) as workspace:
        assert (held(workspace), workspace.notices()) == (("a", ""), [])


def test_the_backups_of_a_lost_project_file_are_offered_and_never_rotated_away(folder):
    edit(folder, a=0)
    (folder / "project.ortolan").unlink()
    for round_ in range(backups.KEEP_LATEST + 1):
        with ortolan.open_project(folder) as workspace:
            assert "backup with work" in workspace.notices()[0].cause
            put(workspace, 1, str(round_))
    with ortolan.open_project(folder) as workspace:
        workspace.merge_copy(workspace.copies.lost.path)
        assert (held(workspace), workspace.notices()) == (("a4", ""), [])
        workspace.undo()
        workspace.copies.decline_lost()
    with ortolan.open_project(folder) as workspace:
        assert workspace.notices() == []


@pytest.mark.skipif(sys.platform == "win32", reason="a folder's mode does not protect it there")
def test_a_project_put_where_one_was_opened_read_only_has_the_work_of_both(folder, tmp_path):
    other = shutil.copytree(folder, tmp_path / "other")
    folder.chmod(0o555)
    edit(folder, a=0)
    folder.chmod(0o755)
    edit(other, b=1)
    shutil.copy(other / "project.ortolan", folder)
    assert reopened(folder) == reopened(folder) == ("ab", "")


def test_a_merge_brings_tiers_renames_notes_columns_and_authors(folder, tmp_path):
    edit(folder, a=0, b=1)
    other = shutil.copytree(folder, tmp_path / "other")
    ortolan.set_author("second")
    with ortolan.open_project(other) as theirs:
        song = theirs.recording("song0.wav").id
        theirs.repertoire.rename("a", "x")
        put(theirs, 2, "b")
        put(theirs.on_tier(theirs.tiers.add("calls")), 0, "k")
        theirs.edit.set_column({song: theirs.project.stored(song)[:1]}, "quality", "good")
        theirs.edit.set_note(song, "theirs")
    ortolan.set_author("first")
    with ortolan.open_project(folder) as ours:
        ours.repertoire.rename("b", "y")
        ours.edit.set_note(song, "ours")
        assert ours.merge_copy(other).differences == 0
        stored = ours.project.stored(song)
        assert (held(ours), held(ours.on_tier("calls"))) == (("xyy", ""), ("k", ""))
        assert (stored[0].extra, ours.recording(song).note) == ({"columns": {"quality": "good"}}, "ours; theirs")
        assert ours.project.store.edit_record(stored[2].edit).author == "second"
        assert not ours.merge_copy(other).changed


def test_a_project_of_other_recordings_is_refused(workspace, tmp_path):
    lay_out(tmp_path / "another")
    with pytest.raises(ortolan.BadFile, match="other recordings"):
        workspace.merge_copy(tmp_path / "another")


@pytest.mark.parametrize("seed", range(4))
def test_random_work_on_two_copies_is_never_lost_in_merging(folder, tmp_path, seed):
    rng, count = random.Random(seed), 0
    edit(folder, first=0)
    other = shutil.copytree(folder, tmp_path / "other")
    with ortolan.open_project(folder) as one, ortolan.open_project(other) as two:
        seen = {one: {"first"}, two: {"first"}}
        for _ in range(60):
            ours, theirs = rng.sample([one, two], 2)
            if rng.random() < 0.75:
                put(ours, rng.randrange(len(SLOTS)), label := f"n{(count := count + 1)}")
                seen[ours].add(label)
                continue
            song = ours.recording("song0.wav").id
            before = [{each.label for each in side.project.stored(song)} for side in (ours, theirs)]
            theirs.wait()
            ours.merge_copy(theirs.folder)
            stored, waiting = ours.project.stored(song), ours.project.setting(settings.OTHER_VERSIONS, song)
            assert (before[0] - seen[theirs]) <= {each.label for each in stored}
            assert (before[1] - seen[ours]) <= {each.label for each in (*stored, *waiting)}
            assert len({each.span for each in stored}) == len(stored)
            seen[ours] |= seen[theirs]


def test_combining_keeps_each_birds_settings_model_and_audit_apart(tmp_path):
    expected = lay_out(tmp_path / "lab" / "blue")
    lay_out(tmp_path / "lab" / "red")
    with ortolan.open_project(tmp_path / "lab" / "red") as red:
        red.results.set_pitch_window("a", "10-30ms,1000-1500Hz")
        red.edit.set_segmentation(ortolan.Segmentation(-33.0))
    with ortolan.open_project(tmp_path / "lab", combine=True) as lab:
        now = described(lab, "blue")
        assert {path[5:]: own for path, own in now["recordings"].items() if "blue" in path} == expected["recordings"]
        assert (now["results"], now["audit"][:2]) == (expected["results"], expected["audit"][:2])
        assert [each[:2] for each in now["types"]] == [each[:2] for each in expected["types"]]
        assert lab.results.pitch_window("a", "red") == ortolan.PitchWindow(10, 30, 1000, 1500)
        assert lab.segmenting.settings(lab.recording("red/day2/new.flac").id).threshold_db == -33
        assert {one.individual for one in lab.recordings()} == {"blue", "red"}
        assert (len(lab.project.setting(settings.OTHER_AUDITS)), lab.learning.stale()) == (1, [])


NO_LOCKS = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
static int refuse(void) { errno = atoi(getenv("LOCK_ERROR")); return -1; }
int flock(int file, int operation) { return refuse(); }
int refusing(int file, int command, void *argument) {
    if (command == F_SETLK || command == F_SETLKW || command == F_GETLK) return refuse();
    return ((int (*)(int, int, ...))dlsym(RTLD_NEXT, "fcntl"))(file, command, argument);
}
int fcntl(int, int, ...) __attribute__((alias("refusing")));
int fcntl64(int, int, ...) __attribute__((alias("refusing")));
"""
WORK = """
import sys, ortolan
for onset, label in enumerate("ab"):
    with ortolan.open_project(sys.argv[1]) as workspace:
        workspace.edit.add(workspace.recording("song0.wav").id, (onset, onset + 0.1), label)
        workspace.wait()
        assert workspace.save_status.saved and not ortolan.convert(sys.argv[1], sys.argv[2]).problems
"""


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="it replaces calls of Linux's C library")
@pytest.mark.parametrize("error", ["ENOSYS", "EOPNOTSUPP", "ENOLCK"])
def test_a_drive_whose_locks_fail_saves_all_the_same(folder, tmp_path, error):
    library = tmp_path / "nolocks.so"
    subprocess.run(
        ["cc", "-w", "-shared", "-fPIC", "-xc", "-o", library, "-", "-ldl"], input=NO_LOCKS.encode(), check=True
    )
    environment = os.environ | {"LD_PRELOAD": str(library), "LOCK_ERROR": str(getattr(errno, error))}
    subprocess.run([sys.executable, "-c", WORK, folder, tmp_path / "out"], env=environment, check=True)
    assert (folder / "project.ortolan").read_bytes().count(b"confirmed") == 2
    assert reopened(folder) == ("ab", "")
