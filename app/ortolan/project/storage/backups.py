"""Rotating copies of the project file, and going back to one."""

import shutil
import sqlite3
import uuid
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ortolan.core.errors import BadFile
from ortolan.io.files import replacing, write_atomically
from ortolan.project.storage import location
from ortolan.project.storage.database import load_database, save_database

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


def restorable(project_file: Path) -> list[Backup]:
    """The backups, the file from before a migration, and any copies with edits that were not saved. Newest first."""
    others = [*rescue_files(project_file), *(project_file.parent / BACKUP_FOLDER).glob("format*.ortolan")]
    dated = [Backup(path, datetime.fromtimestamp(path.stat().st_mtime)) for path in others]
    return sorted([*list_backups(project_file), *dated], key=lambda backup: backup.time, reverse=True)


def list_backups(project_file: Path) -> list[Backup]:
    """Newest first."""
    found = []
    for path in (project_file.parent / BACKUP_FOLDER).glob("*.ortolan"):
        with suppress(ValueError):
            found.append(Backup(path, datetime.strptime(path.stem, _TIME_FORMAT)))
    return sorted(found, key=lambda backup: backup.time, reverse=True)


def back_up(project_file: Path, database: sqlite3.Connection) -> None:
    """Add a backup, then keep the latest few and the last of each recent working day."""
    save_database(database, project_file.parent / BACKUP_FOLDER / f"{datetime.now():{_TIME_FORMAT}}.ortolan")
    backups = list_backups(project_file)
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
    finally:
        claim.release()
    if backup in rescue_files(project_file):
        backup.unlink()
    return kept
