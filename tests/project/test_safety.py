import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

import ortolan
from ortolan.project.settings import OTHER_VERSIONS
from ortolan.project.storage import backups, database, writer
from ortolan.project.storage.location import HoldsProjects, ProjectInUse
from ortolan.project.storage.schema import DamagedProject
from tests.support.kills import kill_many
from tests.support.projects import decisions, labels, tree
from tests.support.songs import write_bird, write_song


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(writer, "RETRY_S", 0.02)


def label_once(folder, label="a", name="song0.wav", span=(1.0, 1.1)):
    with ortolan.open_project(folder) as workspace:
        workspace.edit.add(workspace.recording(name).id, span, label)
        return decisions(workspace)


def labels_of(folder, name="song0.wav"):
    with ortolan.open_project(folder) as workspace:
        return labels(workspace.syllables(workspace.recording(name).id))


def on_connecting(patch, pragma):
    """Make the drive of the project file misbehave."""

    def connect(*arguments):
        disk = database.connect(*arguments)
        disk.execute(pragma)
        return disk

    patch.setattr(writer, "connect", connect)


def close_while_the_drive_is_away(workspace, song, folder, tmp_path):
    workspace.wait()
    folder.rename(tmp_path / "away")
    workspace.edit.add(song, (1.0, 1.1), "a")
    with pytest.raises(ortolan.OrtolanError, match="kept on this computer"):
        workspace.close()
    (tmp_path / "away").rename(folder)


def test_a_moved_project_opens_and_so_does_a_folder_inside_it(folder, tmp_path):
    write_song(folder / "day2" / "x.wav", 5)
    work = label_once(folder)
    moved = folder.rename(tmp_path / "élève #1")
    with ortolan.open_project(moved / "day2") as workspace:
        assert (workspace.folder, decisions(workspace)) == (moved, work)


def test_renamed_and_swapped_audio_keeps_its_labels(folder):
    label_once(folder, "a"), label_once(folder, "b", "song1.wav")
    (folder / "day").mkdir()
    (folder / "song1.wav").rename(folder / "day" / "new.wav")
    (folder / "song0.wav").rename(folder / "song1.wav")
    write_song(folder / "song0.wav", 7)
    assert [labels_of(folder, name) for name in ("song0.wav", "song1.wav", "day/new.wav")] == ["", "a", "b"]


def test_missing_audio_keeps_its_labels_until_it_returns(folder, tmp_path):
    work = label_once(folder)
    for name in ("song0.wav", "song1.wav"):
        (folder / name).rename(tmp_path / name)
    with ortolan.open_project(folder) as workspace:
        assert decisions(workspace) == {"song0.wav": work["song0.wav"]}
        assert "song0.wav: is missing" in str(workspace.problems()[0])
        (tmp_path / "song0.wav").rename(folder / "song0.wav")
        workspace.scan()
        assert (workspace.problems(), len(workspace.learning.training_data())) == ([], 1)


def test_changed_audio_is_noticed_and_teaches_nothing_until_vouched_for(folder):
    label_once(folder)
    write_song(folder / "song0.wav", 7)
    with ortolan.open_project(folder) as workspace:
        assert "has changed" in workspace.notices()[0].cause
        assert not workspace.learning.training_data()
        workspace.edit.vouch_for_labels(workspace.recording("song0.wav").id)
        assert labels(workspace.learning.training_data()[0].syllables) == "a"


@pytest.mark.skipif(sys.platform == "win32", reason="a folder's mode does not protect it there")
def test_a_read_only_folder_is_left_alone_and_its_project_found_again(folder):
    before = tree(folder)
    folder.chmod(0o555)
    try:
        label_once(folder)
        assert (labels_of(folder), tree(folder)) == ("a", before)
    finally:
        folder.chmod(0o755)


def test_a_second_writer_is_refused_but_commands_can_read(workspace, song, folder, tmp_path):
    workspace.edit.add(song, (1.0, 1.1), "a")
    workspace.wait()
    with pytest.raises(ProjectInUse):
        ortolan.open_project(folder)
    assert len(ortolan.convert(folder, tmp_path / "out").files) == 1


def test_the_lock_of_a_killed_process_clears_itself(folder):
    code = "import ortolan, os, sys; workspace = ortolan.open_project(sys.argv[1]); os._exit(0)"
    subprocess.run([sys.executable, "-c", code, folder], check=True)
    assert label_once(folder)


@pytest.mark.skipif(sys.platform == "win32", reason="an open lock file cannot be deleted there")
def test_without_locks_another_writers_edit_is_still_not_overwritten(folder):
    first = ortolan.open_project(folder)
    first.wait()
    (folder / ".project.ortolan.lock").unlink()
    label_once(folder, "theirs")
    first.edit.add(first.recording("song0.wav").id, (1.0, 1.1), "mine")
    with pytest.raises(ortolan.OrtolanError, match="another window or program"):
        first.close()
    with ortolan.open_project(folder) as workspace:
        song = workspace.recording("song0.wav").id
        assert labels(workspace.syllables(song)) == "theirs"
        assert [each.label for each in workspace.project.setting(OTHER_VERSIONS, song)] == ["mine"]


def test_edits_wait_for_a_drive_that_went_away(workspace, song, folder, tmp_path):
    workspace.wait()
    folder.rename(tmp_path / "away")
    workspace.edit.add(song, (1.0, 1.1), "a")
    workspace.wait()
    status = workspace.save_status
    assert (status.saved, status.rescued, "project.ortolan" in status.problem) == (False, True, True)
    (tmp_path / "away").rename(folder)
    workspace.wait()
    assert workspace.save_status == (False, "", False)
    workspace.close()
    assert labels_of(folder) == "a"


def test_edits_that_could_not_be_saved_return_at_the_next_opening(workspace, song, folder, tmp_path):
    close_while_the_drive_is_away(workspace, song, folder, tmp_path)
    assert labels_of(folder) == labels_of(folder) == "a"


def test_a_project_that_cannot_be_written_gathers_edits_until_it_can(folder, monkeypatch):
    label_once(folder, "a")
    with monkeypatch.context() as patch:
        on_connecting(patch, "PRAGMA query_only = 1")
        for label, onset in (("b", 2.0), ("c", 3.0)):
            with pytest.raises(ortolan.OrtolanError, match="kept on this computer"):
                label_once(folder, label, span=(onset, onset + 0.1))
    assert labels_of(folder) == labels_of(folder) == "abc"
    assert backups.rescue_files(folder / "project.ortolan") == []


def test_a_script_that_never_closes_keeps_its_edits(folder):
    code = "import ortolan, sys; work = ortolan.open_project(sys.argv[1]); "
    code += "work.edit.add(work.recording('song0.wav').id, (1, 2), 'a')"
    subprocess.run([sys.executable, "-c", code, folder], check=True)
    assert labels_of(folder) == "a"


def test_a_full_disk_is_reported_and_a_copy_can_be_saved_elsewhere(workspace, song, folder, tmp_path, monkeypatch):
    workspace.wait()
    with monkeypatch.context() as patch:
        on_connecting(patch, "PRAGMA max_page_count = 1")
        workspace.edit.set_note(song, "long " * 9000)
        workspace.wait()
        assert "full" in workspace.save_status.problem
        workspace.save_copy(tmp_path / "copy.ortolan")
    workspace.close()
    (folder / "project.ortolan").unlink()
    backups.restore(folder / "project.ortolan", tmp_path / "copy.ortolan")
    with ortolan.open_project(folder) as reopened:
        assert reopened.recording(song).note == "long " * 9000


def test_a_drive_that_hangs_is_reported(workspace, song, monkeypatch):
    workspace.wait()
    reported, connect = threading.Event(), writer.connect
    workspace.listen(lambda _: workspace.save_status.problem and reported.set())
    monkeypatch.setattr(writer, "STALLED_S", 0.01)
    monkeypatch.setattr(writer, "connect", lambda *arguments: reported.wait(20) and connect(*arguments))
    workspace.edit.add(song, (1.0, 1.1), "a")
    workspace.wait()
    assert reported.is_set() and workspace.save_status.saved


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:6000], lambda data: b"text", lambda data: data[:4096] + b"\xff" * len(data)],
)
def test_a_damaged_project_is_never_overwritten_and_a_backup_restores_it(folder, damage):
    label_once(folder)
    file = folder / "project.ortolan"
    file.write_bytes(broken := damage(file.read_bytes()))
    with pytest.raises(DamagedProject):
        ortolan.open_project(folder)
    assert file.read_bytes() == broken
    assert backups.restore(file, backups.list_backups(file)[0].path).read_bytes() == broken
    assert labels_of(folder) == "a"


def test_a_project_from_a_later_version_is_refused_untouched(folder):
    label_once(folder)
    with closing(sqlite3.connect(folder / "project.ortolan")) as file:
        file.execute("PRAGMA user_version = 3")
    before = tree(folder)
    with pytest.raises(ortolan.BadFile, match="later version"):
        ortolan.open_project(folder)
    assert tree(folder) == before


def test_backups_keep_the_latest_and_one_a_day(tmp_path):
    place, project = tmp_path / backups.BACKUP_FOLDER, tmp_path / "project.ortolan"
    database.save_database(database.new_database(), project)
    database.save_database(database.new_database(), place / "2019-01-01_09-00-00-000000.ortolan")  # Another project's.
    for day in range(1, 13):
        for hour in (9, 17):
            shutil.copy(project, place / f"2020-01-{day:02}_{hour:02}-00-00-000000.ortolan")
    backups.back_up(project, database.load_database(project)[0])
    older = [(each.time.day, each.time.hour) for each in backups.list_backups(project)[1:]]
    assert older == [(12, 17), (12, 9), (11, 17), (10, 17), (9, 17), (8, 17), (7, 17), (1, 9)]


def test_a_folder_of_projects_asks_first_and_combining_keeps_all_work(tmp_path):
    lab = tmp_path / "lab"
    for bird in "ab":
        write_bird(lab / bird, labelled=0, unlabelled=1)
        label_once(lab / bird, bird)
    with pytest.raises(HoldsProjects) as raised:
        ortolan.open_project(lab)
    assert raised.value.projects == [lab / "a", lab / "b"]
    ortolan.open_project(lab, combine=True).close()
    assert [labels_of(lab / "a", f"{bird}/song0.wav") for bird in "ab"] == ["a", "b"]


def test_a_project_moved_into_another_is_pointed_out_and_can_be_taken_in(folder, tmp_path):
    label_once(folder)
    write_song(tmp_path / "other" / "x.wav", 9)
    label_once(tmp_path / "other", "x", "x.wav")
    shutil.move(tmp_path / "other", folder)
    with ortolan.open_project(folder) as workspace:
        assert workspace.inner_projects == [folder / "other"]
        workspace.combine()
    assert labels_of(folder, "other/x.wav") == "x"


def test_kills_lose_no_saved_edit_and_leave_no_half_written_file(tmp_path):
    edits, _ = kill_many(tmp_path, 4, longest_s=1.0)
    assert edits >= 4


def test_a_listener_that_fails_does_not_stop_the_saving(folder):
    def failing(change):
        if threading.current_thread().name == "ortolan-writer":
            failed.set()
            raise RuntimeError("a script's mistake")

    failed = threading.Event()
    with ortolan.open_project(folder) as workspace:
        song = workspace.recording("song0.wav").id
        workspace.listen(failing)
        workspace.edit.add(song, (1.0, 1.1), "a")
        assert failed.wait(10)
        workspace.edit.add(song, (2.0, 2.1), "b")
    assert labels_of(folder) == "ab"


def test_a_command_sees_edits_that_are_waiting_for_the_next_opening(workspace, song, folder, tmp_path):
    close_while_the_drive_is_away(workspace, song, folder, tmp_path)
    ortolan.convert(folder, tmp_path / "out")
    assert "1.1,a" in (tmp_path / "out" / "song0.wav.csv").read_text()
