"""Rotating copies of the project file, and going back to one."""

import shutil
import sqlite3
import uuid
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ortolan.core.edits import PROJECT, SYLLABLES, SettingKey
from ortolan.core.errors import BadFile
from ortolan.io.files import replacing, write_atomically
from ortolan.io.places import user_folder
from ortolan.project.settings import IS_SAVED_COPY
from ortolan.project.storage import location
from ortolan.project.storage.database import FileState, execute, file_state, load_database, save_database, state_of
from ortolan.project.storage.setting_tables import write_setting

BACKUP_FOLDER = ".ortolan-backups"
KEEP_LATEST = 4
KEEP_DAYS = 7

_TIME_FORMAT = "%Y-%m-%d_%H-%M-%S-%f"


class Backup(NamedTuple):
    path: Path
    time: datetime


def rescue_file(project_file: Path, token: str) -> Path:
    """Where edits wait that belong on top of the project file as it was at `token`."""
    return location.private_folder(project_file.parent) / f"unsaved-{token}.ortolan"


def rescue_files(project_file: Path) -> list[Path]:
    return list(location.private_folder(project_file.parent).glob("unsaved-*.ortolan"))


def _anywhere(pattern: str) -> list[Path]:
    return sorted((user_folder("data") / "projects").glob(f"*/{pattern}.ortolan"))


def find_rescue(project_file: Path, token: str) -> Path | None:
    """The rescued edits for this very state of the file, also if its folder has been renamed or copied since."""
    own = rescue_file(project_file, token)
    return next(filter(Path.exists, [own, _taken(own), *_anywhere(own.stem)]), None)


def stray_rescues(project_file: Path, lineage: Mapping[str, int]) -> list[Path]:
    """All rescued edits that are this project's, whatever state of it they were made on."""
    found = (path for path in _anywhere("unsaved-*") if (state := file_state(path)) and state.lineage.keys() & lineage)
    return sorted({*rescue_files(project_file), *found})


def dispose_of_rescue(project_file: Path, rescue: Path) -> None:
    """Once its edits are in the project file. If they were another folder's, that may still be opened again."""
    with suppress(OSError):
        if rescue.parent == location.private_folder(project_file.parent):
            rescue.unlink()
        else:
            rescue.replace(_taken(rescue))


def _taken(rescue: Path) -> Path:
    return rescue.with_name(f"unsaved-{rescue.stem.removeprefix('unsaved-')}.taken")


def restorable(project_file: Path) -> list[Backup]:
    """The backups, the files that were replaced or merged, and copies with edits that were not saved. Newest first."""
    backups = list_backups(project_file)
    others = {*rescue_files(project_file), *(project_file.parent / BACKUP_FOLDER).glob("*.ortolan")}
    dated = [
        Backup(path, datetime.fromtimestamp(path.stat().st_mtime)) for path in others - {each.path for each in backups}
    ]
    return sorted([*backups, *dated], key=lambda backup: backup.time, reverse=True)


def foreign_backups(
    project_file: Path, lineage: Mapping[str, int], known: dict[Backup, FileState]
) -> dict[Backup, FileState]:
    """Those of states that the project never went through, unless a restore went back on them. Newest first.

    A backup never changes, so each one's state is read once, into `known`.
    """
    restores = (project_file.parent / BACKUP_FOLDER).glob("replaced_*.ortolan")
    since = max((path.stem.removeprefix("replaced_") for path in restores), default="")
    listed = [each for each in list_backups(project_file) if each.path.stem > since]
    known.update((each, state) for each in listed if each not in known and (state := file_state(each.path)))
    return {each: known[each] for each in listed if each in known and not known[each].is_within(lineage)}


def set_aside(copy: Path) -> None:
    """Move a copy that has been merged in among the backups, where it is never rotated away."""
    kept = copy.parent / BACKUP_FOLDER / f"merged_{datetime.now():{_TIME_FORMAT}}.ortolan"
    with suppress(OSError):
        kept.parent.mkdir(exist_ok=True)
        copy.replace(kept)


def list_backups(project_file: Path) -> list[Backup]:
    """Newest first."""
    found = []
    for path in (project_file.parent / BACKUP_FOLDER).glob("*.ortolan"):
        with suppress(ValueError):
            found.append(Backup(path, datetime.strptime(path.stem, _TIME_FORMAT)))
    return sorted(found, key=lambda backup: backup.time, reverse=True)


def back_up(project_file: Path, database: sqlite3.Connection) -> None:
    """Add a backup, then keep the latest few and the last of each recent working day.

    Backups of states that the project never went through may hold work that is nowhere else, so they all stay.
    """
    lineage = state_of(database).lineage
    save_database(database, project_file.parent / BACKUP_FOLDER / f"{datetime.now():{_TIME_FORMAT}}.ortolan")
    backups = [
        each for each in list_backups(project_file) if (state := file_state(each.path)) and state.is_within(lineage)
    ]
    last_of_day = {backup.time.date(): backup for backup in reversed(backups)}
    for backup in set(backups[KEEP_LATEST:]) - set(list(last_of_day.values())[-KEEP_DAYS:]):
        backup.path.unlink(missing_ok=True)


def keep_original(project_file: Path, version: int, token: str) -> None:
    """Before a migration: the file as it is, which the earlier release can still open. It is never rotated away."""
    with replacing(project_file.parent / BACKUP_FOLDER / f"format{version}_{token[:8]}.ortolan") as partial:
        shutil.copyfile(project_file, partial)


def restore(project_file: Path, backup: Path) -> Path | None:
    """Put a backup or saved copy in place of a closed project, and return where the replaced file is kept."""
    with (database := load_database(backup)[0]):
        database.execute("UPDATE meta SET token = ?", (uuid.uuid4().hex,))
        execute(database, write_setting(SettingKey(IS_SAVED_COPY, SYLLABLES, PROJECT), False))
    claim = location.lock(project_file)
    try:
        kept = None
        if project_file.exists():
            kept = project_file.parent / BACKUP_FOLDER / f"replaced_{datetime.now():{_TIME_FORMAT}}.ortolan"
            try:
                write_atomically(kept, project_file.read_bytes())
                # A journal left by a crash belongs to the old file, and would corrupt the new one.
                with suppress(FileNotFoundError):
                    Path(f"{project_file}-journal").replace(f"{kept}-journal")
            except OSError as error:
                raise BadFile(project_file, f"cannot be set aside: {error.strerror}") from error
        save_database(database, project_file)
        (project_file.parent / BACKUP_FOLDER).mkdir(exist_ok=True)
    finally:
        claim.release()
    for rescue in rescue_files(project_file):  # Or they would be merged back in, and undo the restore.
        with suppress(OSError):
            shutil.move(rescue, project_file.parent / BACKUP_FOLDER / rescue.name)
    return kept
