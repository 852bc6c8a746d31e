"""Project files of every released format open whole. `full.json` is what the release that saved each one showed."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import ortolan
from ortolan.project.storage import backups
from ortolan.project.storage.schema import FORMAT_VERSION
from tests.project.whole_project import described
from tests.support.projects import tree

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
OLD = FIXTURES / "version1" / "full.ortolan"


def lay_out(folder, version=1):
    shutil.copytree(FIXTURES / "version1" / "project", folder, ignore=shutil.ignore_patterns("*.csv", "*.mat"))
    shutil.copy(FIXTURES / f"version{version}" / "full.ortolan", folder / "project.ortolan")
    return json.loads((FIXTURES / f"version{version}" / "full.json").read_text(encoding="utf-8"))


def shown(folder):
    with ortolan.open_project(folder) as workspace:
        return described(workspace)


def ask(file, query):
    with closing(sqlite3.connect(file)) as database:
        return database.execute(query).fetchone()[0]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_project_opens_whole_and_stays_so(tmp_path, version):
    expected = lay_out(folder := tmp_path / "bird", version)
    assert shown(folder) == shown(folder) == expected
    assert ask(folder / "project.ortolan", "PRAGMA user_version") == FORMAT_VERSION


def test_the_old_file_is_kept_and_can_be_restored(tmp_path):
    expected = lay_out(folder := tmp_path / "bird")
    with ortolan.open_project(folder) as workspace:
        workspace.edit.set_note(workspace.recordings()[0].id, "later")
    (kept,) = [each for each in backups.restorable(folder / "project.ortolan") if "format1" in each.path.name]
    assert kept.path.read_bytes() == OLD.read_bytes()
    backups.restore(folder / "project.ortolan", kept.path)
    assert shown(folder) == expected


def test_commands_do_not_migrate(tmp_path):
    lay_out(folder := tmp_path / "bird")
    before = tree(folder)
    assert len(ortolan.export(folder, tmp_path / "out").files) == 3
    assert tree(folder) == before


@pytest.mark.skipif(sys.platform == "win32", reason="a folder's mode does not protect it there")
def test_in_a_read_only_folder_it_is_migrated_once_that_can_be_written(tmp_path):
    expected = lay_out(folder := tmp_path / "bird")
    (folder / ".project.ortolan.lock").touch()
    before = tree(folder)
    folder.chmod(0o555)
    with ortolan.open_project(folder) as workspace:
        assert described(workspace) == expected
        workspace.edit.set_note(workspace.recording("day1/song0.flac").id, "later")
    expected["recordings"]["day1/song0.flac"]["settings"][0] = "later"
    assert (shown(folder), tree(folder)) == (expected, before)
    folder.chmod(0o755)
    assert shown(folder) == expected
    assert ask(folder / "project.ortolan", "SELECT value FROM settings WHERE value LIKE '%later%'") == '"later"'


def test_edits_that_the_old_release_rescued_return(tmp_path):
    expected = lay_out(folder := tmp_path / "bird")
    rescue = backups.rescue_file(folder / "project.ortolan", ask(OLD, "SELECT token FROM meta"))
    rescue.parent.mkdir(parents=True)
    with closing(sqlite3.connect(shutil.copy(OLD, rescue))) as database, database:
        database.execute("""UPDATE settings SET value = '"rescued"' WHERE key = 'note'""")
    expected["recordings"]["day2/new.flac"]["settings"][0] = "rescued"
    assert (shown(folder), rescue.exists(), shown(folder)) == (expected, False, expected)


DIE_WHILE_WRITING = """
import os, sqlite3, sys
import ortolan

class Dying(sqlite3.Connection):
    def backup(self, target, **options):
        if not target.execute("PRAGMA database_list").fetchone()[2].endswith("project.ortolan"):
            return super().backup(target, **options)
        target.execute("PRAGMA cache_size = 1")
        super().backup(target, pages=1, progress=lambda _, left, total: left > total * share or os._exit(9))

connect, share = sqlite3.connect, float(sys.argv[2])
sqlite3.connect = lambda *given, **options: connect(*given, **options, factory=Dying)
ortolan.open_project(sys.argv[1]).close()
"""


@pytest.mark.parametrize("left", [0.5, 0])
def test_a_kill_in_mid_migration_loses_nothing(tmp_path, left):
    expected = lay_out(folder := tmp_path / "bird")
    assert subprocess.run([sys.executable, "-c", DIE_WHILE_WRITING, folder, str(left)]).returncode == 9
    assert shown(folder) == expected


def test_a_backup_holds_the_decisions_and_the_model_in_use_only(tmp_path):
    expected = lay_out(folder := tmp_path / "bird")
    with ortolan.open_project(folder) as workspace:
        workspace.edit.reopen(workspace.recording("day1/song0.flac").id)
        workspace.undo()
    backup = backups.list_backups(folder / "project.ortolan")[0].path
    assert [ask(backup, f"SELECT count(*) FROM {table}") for table in ("models", "proposals")] == [1, 0]
    backups.restore(folder / "project.ortolan", backup)
    with ortolan.open_project(folder, jobs=1) as workspace:
        workspace.learning.refresh()
        assert described(workspace)["recordings"] == expected["recordings"]
