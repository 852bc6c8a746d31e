"""The layout of `project.ortolan`, and reading one safely."""

import sqlite3
import uuid
from contextlib import closing
from pathlib import Path
from typing import Any

from ortolan.core.errors import BadFile

PROJECT_FILE = "project.ortolan"
FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"ORTO")

_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
-- `token` changes with each transaction on disk, so that a writer can tell when another has been there.
-- `identity` changes with the first edit of each opening. The setting `was:IDENTITY` is an earlier one's last revision.
CREATE TABLE meta (identity TEXT NOT NULL, token TEXT NOT NULL, revision INTEGER NOT NULL, last_id INTEGER NOT NULL);
CREATE TABLE recordings (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL, size INTEGER, modified_ns INTEGER, fingerprint TEXT,
    rate_hz REAL, frames INTEGER, channels INTEGER, time TEXT, notice TEXT, expansion REAL, problem TEXT
);
-- `revision` is that of the edit that last wrote the row, or that of the file it came from: 0 for a lab's own.
CREATE TABLE syllables (
    recording INTEGER, id INTEGER, onset_s REAL NOT NULL, offset_s REAL NOT NULL, label TEXT NOT NULL,
    state TEXT NOT NULL, pinned INTEGER NOT NULL, details TEXT, revision INTEGER NOT NULL,
    PRIMARY KEY (recording, id)
) WITHOUT ROWID;
-- `scope` is a recording's id, or 0 for the project; `value` is JSON.
CREATE TABLE settings (scope INTEGER, key TEXT, value TEXT NOT NULL, PRIMARY KEY (scope, key));
-- Annotation files that were imported, exported or declined.
CREATE TABLE sources (path TEXT PRIMARY KEY, size INTEGER, modified_ns INTEGER, digest TEXT);
CREATE TABLE models (id INTEGER PRIMARY KEY, facts TEXT NOT NULL);
CREATE TABLE model_files (model INTEGER, individual TEXT, data BLOB NOT NULL, PRIMARY KEY (model, individual));
CREATE TABLE proposals (
    recording INTEGER PRIMARY KEY, model INTEGER NOT NULL, stamp TEXT NOT NULL, types TEXT NOT NULL,
    found BLOB NOT NULL, named BLOB NOT NULL
);
"""
TABLES = {"meta", "recordings", "syllables", "settings", "sources", "models", "model_files", "proposals"}


class DamagedProject(BadFile):
    """A project file that is left untouched. A backup can be restored in its place."""


def new_database() -> sqlite3.Connection:
    database = _in_memory()
    database.executescript(_SCHEMA)
    database.execute("INSERT INTO meta VALUES (?, ?, 0, 0)", (uuid.uuid4().hex, uuid.uuid4().hex))
    database.commit()
    return database


def load_database(path: Path) -> sqlite3.Connection:
    """A checked copy in memory, so that reading never waits for the drive."""
    database = _in_memory()
    try:
        path.stat()
        with closing(sqlite3.connect(path, timeout=30)) as disk:
            disk.execute("BEGIN")
            application, version = (_one(disk, f"PRAGMA {name}") for name in ("application_id", "user_version"))
            if application != APPLICATION_ID:
                raise sqlite3.DatabaseError("it is empty, or not an Ortolan project")
            if version > FORMAT_VERSION:
                raise BadFile(path, "was saved by a later version of Ortolan. Update Ortolan to open it.")
            disk.backup(database)
        if (verdict := _one(database, "PRAGMA quick_check(1)")) != "ok":
            raise sqlite3.DatabaseError(verdict)
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type != 'index'")}
        if tables != TABLES or _one(database, "SELECT count(*) FROM meta") != 1:
            raise sqlite3.DatabaseError("its tables are not those of a project")
    except OSError as error:
        raise BadFile(path, f"cannot be read: {error.strerror}") from error
    except (sqlite3.Error, UnicodeDecodeError) as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN):
            raise BadFile(path, f"cannot be read: {error}") from error
        raise DamagedProject(path, f"is damaged ({error}). It was left as it is; restore a backup.") from error
    return database


def _in_memory() -> sqlite3.Connection:
    return sqlite3.connect(":memory:", check_same_thread=False)


def _one(database: sqlite3.Connection, query: str) -> Any:
    return database.execute(query).fetchone()[0]
