"""Making, reading and writing whole project files."""

import os
import sqlite3
import uuid
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from ortolan.core.edits import SYLLABLES
from ortolan.core.errors import BadFile
from ortolan.io.files import can_lock, replacing
from ortolan.project.storage.migrations import LINEAGE_1, from_version_1
from ortolan.project.storage.schema import APPLICATION_ID, FORMAT_VERSION, SCHEMA, DamagedProject, Statement

_OF_THE_DRIVE = sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY


class FileState(NamedTuple):
    """Where a project file stands in the history of edits that it shares with its copies."""

    identity: str
    revision: int
    lineage: dict[str, int]
    """The last revision of each identity that it has had, the present one included."""

    def is_within(self, lineage: Mapping[str, int]) -> bool:
        return self.revision <= lineage.get(self.identity, -1)


def state_of(database: sqlite3.Connection) -> FileState:
    identity, revision = database.execute("SELECT identity, revision FROM meta").fetchone()
    past = LINEAGE_1 if one(database, "PRAGMA user_version") == 1 else "SELECT * FROM lineage"
    return FileState(identity, revision, dict(database.execute(past)) | {identity: revision})


def file_state(path: Path) -> FileState | None:
    """None if it cannot be read as a project."""
    try:
        with closing(_open(path, 0, "mode=ro&nolock=1")) as disk:
            return state_of(disk)
    except (sqlite3.Error, TypeError):
        return None


def in_memory() -> sqlite3.Connection:
    return sqlite3.connect(":memory:", check_same_thread=False)


def connect(path: Path, timeout_s: float, may_write: bool = True) -> sqlite3.Connection:
    # Without locks, a reader would take a writer's journal for what a crash left, and undo its transaction.
    options = "mode=rw" if can_lock(path) else f"mode={'rw' if may_write else 'ro'}&nolock=1"
    return _open(path, timeout_s, options)


def _open(path: Path, timeout_s: float, options: str) -> sqlite3.Connection:
    name = quote(os.fsencode(path.absolute().as_posix()))
    uri = f"file://{'' if name.startswith('/') else '/'}{name}?{options}"
    return sqlite3.connect(uri, timeout=timeout_s, isolation_level=None, uri=True)


def execute(database: sqlite3.Connection, statements: Iterable[Statement]) -> None:
    for sql, rows in statements:
        database.executemany(sql, rows)


def one(database: sqlite3.Connection, query: str) -> Any:
    return database.execute(query).fetchone()[0]


def new_database() -> sqlite3.Connection:
    database = in_memory()
    database.executescript(SCHEMA)
    with database:
        database.execute("INSERT INTO meta VALUES (?, ?, 0, 0)", (uuid.uuid4().hex, uuid.uuid4().hex))
        database.execute("INSERT INTO tiers VALUES (?, 'syllables', NULL)", (SYLLABLES,))
    return database


def load_database(path: Path, may_write: bool = False) -> tuple[sqlite3.Connection, int]:
    """A checked copy in memory, in today's format, so that reading never waits for the drive; and the file's format."""
    try:
        path.stat()
        with closing(connect(path, 30, may_write)) as disk:
            disk.execute("BEGIN")
            if one(disk, "PRAGMA application_id") != APPLICATION_ID:
                raise sqlite3.DatabaseError("it is empty, or not an Ortolan project")
            if (version := one(disk, "PRAGMA user_version")) > FORMAT_VERSION:
                raise BadFile(path, "was saved by a later version of Ortolan. Update Ortolan to open it.")
            disk.backup(database := in_memory())
        if (verdict := one(database, "PRAGMA quick_check(1)")) != "ok":
            raise sqlite3.DatabaseError(verdict)
        if version == 1:
            from_version_1(database)
        with closing(new_database()) as blank:
            if _objects(database) != _objects(blank) or one(database, "SELECT count(*) FROM meta") != 1:
                raise sqlite3.DatabaseError("its tables are not those of a project")
    except OSError as error:
        raise BadFile(path, f"cannot be read: {error.strerror}") from error
    except (sqlite3.Error, ValueError, TypeError) as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _OF_THE_DRIVE:
            raise BadFile(path, f"cannot be read: {error}") from error
        raise DamagedProject.because(path, error) from error
    return database, version


def save_database(database: sqlite3.Connection, path: Path) -> None:
    """Replace a file that nobody has open, and close `database`. Other threads run meanwhile."""
    with closing(database), replacing(path) as partial:
        try:
            with closing(_open(partial, 0, "mode=rwc&nolock=1")) as disk:
                disk.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
                database.backup(disk)
        except sqlite3.Error as error:
            raise BadFile(path, f"cannot be written: {error}") from error


def _objects(database: sqlite3.Connection) -> set[tuple[str]]:
    return set(database.execute("SELECT name FROM sqlite_master WHERE type != 'index'"))
