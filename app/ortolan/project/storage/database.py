"""Making, reading and writing whole project files."""

import os
import sqlite3
import uuid
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ortolan.core.edits import SYLLABLES
from ortolan.core.errors import BadFile
from ortolan.io.files import replacing
from ortolan.project.storage.migrations import from_version_1
from ortolan.project.storage.schema import APPLICATION_ID, FORMAT_VERSION, SCHEMA, DamagedProject, Statement


def in_memory() -> sqlite3.Connection:
    return sqlite3.connect(":memory:", check_same_thread=False)


def connect(path: Path, timeout_s: float, options: str = "mode=rw") -> sqlite3.Connection:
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


def load_database(path: Path) -> tuple[sqlite3.Connection, int]:
    """A checked copy in memory, in today's format, so that reading never waits for the drive; and the file's format."""
    try:
        path.stat()
        with closing(connect(path, 30)) as disk:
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
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN):
            raise BadFile(path, f"cannot be read: {error}") from error
        raise DamagedProject.because(path, error) from error
    return database, version


def save_database(database: sqlite3.Connection, path: Path) -> None:
    """Replace a file that nobody has open, and close `database`. Other threads run meanwhile."""
    with closing(database), replacing(path) as partial:
        try:
            with closing(connect(partial, 0, "mode=rwc&nolock=1")) as disk:
                disk.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
                database.backup(disk)
        except sqlite3.Error as error:
            raise BadFile(path, f"cannot be written: {error}") from error


def _objects(database: sqlite3.Connection) -> set[tuple[str]]:
    return set(database.execute("SELECT name FROM sqlite_master WHERE type != 'index'"))
