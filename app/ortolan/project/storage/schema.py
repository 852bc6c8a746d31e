"""The layout of `project.ortolan`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ortolan.core.errors import BadFile

PROJECT_FILE = "project.ortolan"
FORMAT_VERSION = 2
APPLICATION_ID = int.from_bytes(b"ORTO")

Statement = tuple[str, Sequence[Sequence[Any]]]
"""SQL, and the rows of parameters to run it with. Running it twice must do no more than running it once."""

SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
-- `token` changes with each transaction on disk, so that a writer can tell when another has been there.
-- `identity` changes with the first edit of each opening, and `lineage` holds each earlier one's last revision.
CREATE TABLE meta (identity TEXT NOT NULL, token TEXT NOT NULL, revision INTEGER NOT NULL, last_id INTEGER NOT NULL);
CREATE TABLE lineage (identity TEXT PRIMARY KEY, revision INTEGER NOT NULL);
CREATE TABLE recordings (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL, size INTEGER, modified_ns INTEGER, fingerprint TEXT,
    rate_hz REAL, frames INTEGER, channels INTEGER, time TEXT, notice TEXT, expansion REAL, problem TEXT,
    time_source TEXT, checksum TEXT
);
-- Recordings that are not listed here go by their sub-folder, if sub-folders are individuals.
CREATE TABLE individuals (recording INTEGER PRIMARY KEY, individual TEXT);
CREATE TABLE tags (recording INTEGER, name TEXT, value TEXT NOT NULL, PRIMARY KEY (recording, name));
CREATE TABLE tiers (tier INTEGER PRIMARY KEY, name TEXT, hidden INTEGER);
CREATE TABLE types (
    tier INTEGER, name TEXT, key TEXT, colour INTEGER, role TEXT, pitch_windows TEXT, PRIMARY KEY (tier, name)
);
CREATE TABLE edits (
    id INTEGER PRIMARY KEY, author TEXT NOT NULL, time TEXT NOT NULL, origin TEXT NOT NULL, source TEXT NOT NULL
);
-- `edit` is 0 where the author is not known. `revision` is that of the edit that last wrote the row; format 1 gave 0 to
-- the rows of a lab's own files.
CREATE TABLE events (
    recording INTEGER, tier INTEGER, id INTEGER, onset_s REAL NOT NULL, offset_s REAL NOT NULL, label TEXT NOT NULL,
    state TEXT NOT NULL, pinned INTEGER NOT NULL, edit INTEGER NOT NULL, revision INTEGER NOT NULL,
    placeholder TEXT, confidence REAL, channel INTEGER, low_hz REAL, high_hz REAL, extra TEXT,
    PRIMARY KEY (recording, tier, id)
) WITHOUT ROWID;
-- `kind` is checked, reviewed or pauses.
CREATE TABLE checked_spans (
    recording INTEGER, tier INTEGER, kind TEXT, start_s REAL, stop_s REAL NOT NULL,
    PRIMARY KEY (recording, tier, kind, start_s)
) WITHOUT ROWID;
-- `scope` is a recording's id, or 0 for the project. `value` is JSON, of the type that `project/settings.py` gives.
CREATE TABLE settings (tier INTEGER, scope INTEGER, name TEXT, value TEXT NOT NULL, PRIMARY KEY (tier, scope, name));
-- Annotation files that were imported, exported or declined.
CREATE TABLE sources (path TEXT PRIMARY KEY, size INTEGER, modified_ns INTEGER, digest TEXT);
CREATE TABLE models (tier INTEGER, id INTEGER, facts TEXT NOT NULL, PRIMARY KEY (tier, id));
CREATE TABLE model_files (
    tier INTEGER, model INTEGER, individual TEXT, data BLOB NOT NULL, PRIMARY KEY (tier, model, individual)
);
CREATE TABLE proposals (
    tier INTEGER, recording INTEGER, model INTEGER NOT NULL, stamp TEXT NOT NULL, found BLOB NOT NULL,
    named BLOB NOT NULL, PRIMARY KEY (tier, recording)
);
"""


class DamagedProject(BadFile):
    """A project file that is left untouched. A backup can be restored in its place."""

    @classmethod
    def because(cls, path: Path, error: Exception) -> "DamagedProject":
        return cls(path, f"is damaged ({error}). It was left as it is; restore a backup.")
