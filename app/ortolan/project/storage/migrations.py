"""Bringing a copy in memory of an older project file up to today's format."""

import json
import sqlite3

import numpy as np

from ortolan.core.proposals import ROW, Proposals
from ortolan.project.storage.schema import SCHEMA

_TABLES_1 = "meta", "recordings", "syllables", "settings", "sources", "models", "model_files", "proposals"
_ROW_1 = np.dtype(
    [
        ("onset_s", "<f8"),
        ("offset_s", "<f8"),
        ("guesses", "<i2", (3,)),
        ("probabilities", "<f4", (3,)),
        ("unfamiliar", "?"),
        ("kind", "u1"),
    ]
)
LINEAGE_1 = "SELECT substr(key, 5), CAST(value AS INTEGER) FROM settings WHERE key GLOB 'was:*'"
_TYPE_COLUMNS = {"key": "key", "colour": "colour", "pitch": "pitch_windows"}


def from_version_1(database: sqlite3.Connection) -> None:
    """Everything goes to the tier of syllables, with no known author."""
    database.executescript("".join(f"ALTER TABLE {name} RENAME TO old_{name};" for name in _TABLES_1) + SCHEMA)
    database.executescript("""
        INSERT INTO tiers VALUES (0, 'syllables', NULL);
        INSERT INTO meta SELECT * FROM old_meta;
        INSERT INTO recordings (id, path, size, modified_ns, fingerprint, rate_hz, frames, channels, time, notice,
            expansion, problem) SELECT * FROM old_recordings;
        INSERT INTO sources SELECT * FROM old_sources;
        INSERT INTO models SELECT 0, * FROM old_models;
        INSERT INTO model_files SELECT 0, * FROM old_model_files;
        INSERT INTO events (recording, tier, id, onset_s, offset_s, label, state, pinned, edit, revision)
            SELECT recording, 0, id, onset_s, offset_s, label, state, pinned, 0, revision FROM old_syllables;
    """)
    # SQLite's own JSON functions refuse the NaN that Python may have written, and round numbers.
    detailed = database.execute("SELECT details, recording, id FROM old_syllables WHERE details IS NOT NULL")
    database.executemany(
        "UPDATE events SET placeholder = ?, confidence = ?, low_hz = ?, high_hz = ?, extra = ? "
        "WHERE recording = ? AND tier = 0 AND id = ?",
        ((*_details(json.loads(text)), recording, id_) for text, recording, id_ in detailed),
    )
    for scope, key, text in database.execute("SELECT * FROM old_settings"):
        _move_setting(database, scope, key, text)
    for recording, model, stamp, types, *blobs in database.execute("SELECT * FROM old_proposals"):
        found, named = (_proposals(json.loads(types), blob).to_bytes() for blob in blobs)
        database.execute("INSERT INTO proposals VALUES (0, ?, ?, ?, ?, ?)", (recording, model, stamp, found, named))
    database.executescript(
        "".join(f"DROP TABLE old_{name};" for name in _TABLES_1) + "PRAGMA auto_vacuum = FULL; VACUUM"
    )


def _details(details: dict[str, object]) -> tuple[object, ...]:
    band_hz, extra = details.get("band_hz") or (None, None), details.get("extra")
    return details.get("mark"), details.get("confidence"), *band_hz, json.dumps(extra) if extra else None  # type: ignore[misc]


def _move_setting(database: sqlite3.Connection, scope: int, key: str, text: str) -> None:
    prefix, colon, name = key.partition(":")
    if key in ("checked", "reviewed", "pauses"):
        rows = [(scope, key, *span) for span in json.loads(text)]
        database.executemany("INSERT OR REPLACE INTO checked_spans VALUES (?, 0, ?, ?, ?)", rows)
    elif colon and prefix == "was":
        database.execute("INSERT INTO lineage VALUES (?, ?)", (name, int(text)))
    elif colon and prefix in _TYPE_COLUMNS:
        value = text if prefix == "pitch" else json.loads(text)
        database.execute("INSERT OR IGNORE INTO types (tier, name) VALUES (0, ?)", (name,))
        database.execute(f"UPDATE types SET {_TYPE_COLUMNS[prefix]} = ? WHERE name = ?", (value, name))
    else:
        database.execute("INSERT INTO settings VALUES (0, ?, ?, ?)", (scope, key, text))


def _proposals(types: list[str], blob: bytes) -> Proposals:
    old = np.frombuffer(blob, _ROW_1)
    rows = np.zeros(len(old), ROW)
    for name in _ROW_1.names or ():
        rows[name] = old[name]
    return Proposals(tuple(types), rows)
