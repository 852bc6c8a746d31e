"""What Windows does otherwise, as far as it can be acted out on any system."""

import errno
import os
from pathlib import Path

import pytest

import ortolan
from ortolan.io import files
from ortolan.project.storage import location
from tests.support.songs import write_song


def hold_open(monkeypatch, attempts):
    def replace(self, target):
        if next(refusals, None) is None:
            return really(self, target)
        error = PermissionError(errno.EACCES, "Access is denied", str(self), None, str(target))
        error.winerror = 5
        raise error

    refusals, really = iter(range(attempts)), Path.replace
    monkeypatch.setattr(Path, "replace", replace)


def test_a_file_that_a_virus_scanner_holds_for_a_moment_is_still_replaced(tmp_path, monkeypatch):
    hold_open(monkeypatch, 2)
    files.write_atomically(tmp_path / "x.csv", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


def test_a_file_that_stays_open_elsewhere_is_named_with_that_cause(tmp_path, monkeypatch):
    (tmp_path / "x.csv").write_bytes(b"old")
    hold_open(monkeypatch, 1000)
    with pytest.raises(ortolan.BadFile, match="open in another program"):
        files.write_atomically(tmp_path / "x.csv", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_share_that_only_claims_to_be_writable_opens_as_read_only(folder, monkeypatch):
    def refusing(self, mode="r", *more, **others):
        if self.parent == folder and "r" not in mode:
            raise PermissionError(errno.EACCES, "Access is denied")
        return really(self, mode, *more, **others)

    really = Path.open
    monkeypatch.setattr(Path, "open", refusing)
    with ortolan.open_project(folder) as workspace:
        assert workspace.project.store.path.parent == location.private_folder(folder)


def test_a_command_does_not_try_out_whether_it_could_write(folder, tmp_path):
    os.utime(folder, ns=(0, 0))
    ortolan.segment(folder, tmp_path / "out")
    assert folder.stat().st_mtime_ns == 0


@pytest.mark.parametrize("name", ["$RECYCLE.BIN", "System Volume Information", "#recycle", "@eaDir"])
def test_a_drives_own_folders_hold_no_recordings(folder, name):
    write_song(folder / name / "deleted.wav", 1)
    with ortolan.open_project(folder) as workspace:
        assert len(workspace.recordings()) == 2
