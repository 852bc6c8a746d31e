"""A few figures about a project, read in milliseconds without opening, locking or migrating it."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ortolan.core.edits import PROJECT, SYLLABLES, EditOrigin
from ortolan.core.errors import BadFile
from ortolan.project.recordings import GONE
from ortolan.project.storage.database import connect, one
from ortolan.project.storage.schema import APPLICATION_ID, FORMAT_VERSION, DamagedProject
from ortolan.project.storage.store import Store

SUMMARY = "summary"
"""Its row in the settings. It is no setting, since writing it is no edit."""
_WAIT_S = 2
_STORED = f"SELECT value FROM settings WHERE tier = {SYLLABLES} AND scope = {PROJECT} AND name = '{SUMMARY}'"
_STATE = "SELECT revision, last_id, (SELECT count(*) FROM proposals) FROM meta"
_RECORDINGS = "SELECT count(DISTINCT substr(time, 1, 10)), count(*), total(frames / rate_hz) FROM recordings"
_CHECKED_S = (
    "SELECT total(min(stop_s, frames / rate_hz) - start_s) FROM checked_spans JOIN recordings ON id = recording "
    f"WHERE tier = {SYLLABLES} AND kind = 'checked'"
)
_CHECKED_1 = "SELECT value, frames / rate_hz FROM settings JOIN recordings ON id = scope WHERE key = 'checked'"
_LAST_EDIT = f"SELECT author, time FROM edits WHERE origin != '{EditOrigin.IMPORTED}' ORDER BY id DESC LIMIT 1"


class ProjectSummary(NamedTuple):
    days: int = 0
    recordings: int = 0
    checked: float = 0.0
    """The share of the audio."""
    doubts: int | None = None
    """None if they have not been counted. The other figures are then rough."""
    audited_error: float | None = None
    """None without an audit of the present proposals."""


class Glance(NamedTuple):
    summary: ProjectSummary
    last_editor: str = ""
    last_edit: str = ""
    """ISO date and time."""


def read_summary(path: Path) -> Glance:
    """What was stored when the project was last closed, or if it has changed since, what its tables show at once."""
    with _reading(path) as (database, version):
        if version == 1:
            return Glance(_rough(database, version))
        stored = json.loads(next(database.execute(_STORED), ("{}",))[0])
        is_current = stored.get("state") == list(database.execute(_STATE).fetchone())
        summary = ProjectSummary(**stored["summary"]) if is_current else _rough(database, version)
        return Glance(summary, *next(database.execute(_LAST_EDIT), ()))


def recording_paths(path: Path) -> set[str]:
    with _reading(path) as (database, _):
        return {found for (found,) in database.execute("SELECT path FROM recordings")}


def is_summarised(store: Store) -> bool:
    return _stored(store).get("state") == _state(store)


def write_summary(store: Store, summary: ProjectSummary) -> None:
    if _stored(store) != (new := {"state": _state(store), "summary": summary._asdict()}):
        row = SYLLABLES, PROJECT, SUMMARY, json.dumps(new)
        store.file.write([("INSERT OR REPLACE INTO settings VALUES (?, ?, ?, ?)", [row])])


def _stored(store: Store) -> Any:
    return next((json.loads(text) for (text,) in store.file.read(_STORED)), {})


def _state(store: Store) -> list[int]:
    """As `_STATE` gives it of the file. The copy in memory holds no proposals."""
    revision, last_id, _ = store.file.read(_STATE)[0]
    return [
        revision,
        last_id,
        sum(len(store.models(tier).made_by) for (tier,) in store.file.read("SELECT tier FROM tiers")),
    ]


def _rough(database: sqlite3.Connection, version: int) -> ProjectSummary:
    days, recordings, audio_s = database.execute(f"{_RECORDINGS} WHERE problem != ?", (GONE,)).fetchone()
    if version == 1:
        rows = database.execute(_CHECKED_1).fetchall()
        spans = zip(json.loads(f"[{','.join(text for text, _ in rows)}]"), rows, strict=True)
        checked_s = sum(min(stop, end) - start for own, (_, end) in spans for start, stop in own)
    else:
        checked_s = one(database, _CHECKED_S)
    return ProjectSummary(days, recordings, round(min(checked_s / (audio_s or 1), 1), 9))


@contextmanager
def _reading(path: Path) -> Iterator[tuple[sqlite3.Connection, int]]:
    try:
        with closing(connect(path, _WAIT_S, may_write=False)) as database:
            if one(database, "PRAGMA application_id") != APPLICATION_ID:
                raise sqlite3.DatabaseError("it is empty, or not an Ortolan project")
            if (version := one(database, "PRAGMA user_version")) > FORMAT_VERSION:
                raise BadFile(path, "was saved by a later version of Ortolan. Update Ortolan to open it.")
            yield database, version
    except sqlite3.OperationalError as error:
        raise BadFile(path, f"cannot be read: {error}") from error
    except (sqlite3.Error, ValueError, TypeError, KeyError, AttributeError) as error:
        raise DamagedProject.because(path, error) from error
