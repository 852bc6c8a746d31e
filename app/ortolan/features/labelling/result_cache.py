"""A batch's results kept in the user's cache, for outputs that can only be written once all are in."""

import hashlib
import json
import os
import sqlite3
from contextlib import suppress
from pathlib import Path

import numpy as np

from ortolan.core.proposals import ROW, Proposals
from ortolan.features.labelling.prediction import Labelled
from ortolan.io.places import user_folder

KEEP_BATCHES = 4

_SCHEMA = "PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS results (path PRIMARY KEY, stamp, types, found, named)"


class Spool:
    """Disposable: if it cannot be read or written, the work is simply done again."""

    def __init__(self, out: Path) -> None:
        folder = user_folder("cache") / "batches"
        path = folder / hashlib.sha256(os.fsencode(out.resolve())).hexdigest()[:20]
        self._database = sqlite3.connect(":memory:")
        with suppress(OSError, sqlite3.Error):
            folder.mkdir(parents=True, exist_ok=True)
            path.touch()
            for old in sorted(folder.iterdir(), key=lambda each: -each.stat().st_mtime)[KEEP_BATCHES:]:
                old.unlink()
            self._database = sqlite3.connect(path, timeout=0)
            self._database.executescript(_SCHEMA)

    def get(self, path: str, stamp: str) -> Labelled | None:
        query = "SELECT types, found, named FROM results WHERE path = ? AND stamp = ?"
        with suppress(sqlite3.Error, ValueError):
            for types, *blobs in self._database.execute(query, (path, stamp)).fetchall():
                return Labelled(*(Proposals(tuple(json.loads(types)), np.frombuffer(blob, ROW)) for blob in blobs))
        return None

    def put(self, path: str, stamp: str, result: Labelled) -> None:
        row = path, stamp, json.dumps(result.found.types), *(side.rows.tobytes() for side in result)
        with suppress(sqlite3.Error), self._database:
            self._database.execute("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?)", row)

    def close(self) -> None:
        self._database.close()
