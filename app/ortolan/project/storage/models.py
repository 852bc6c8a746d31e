"""A project's trained models, and the proposals that they made."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from ortolan.core.proposals import ROW, Proposals
from ortolan.learn.model_file import Model
from ortolan.project.storage.store import Store
from ortolan.project.storage.writer import Statement

GENERAL = ""
"""The key of the model that serves individuals without one of their own."""
KEEP_MODELS = 8

Rename = Sequence[Any]
"""[unique token, old name, new name, whether it merged two types]."""


class ModelRecord(NamedTuple):
    """One training: a general model, and perhaps one adapted to each individual."""

    id: int
    created: str
    """ISO date and time."""
    method: str
    types: list[str]
    summaries: dict[str, str]
    """How each of its models was made, by individual."""
    revision: int
    """The project's revision when the decisions were read."""
    renames: list[Rename]
    """The project's renames at that moment."""
    automatic: bool
    """Made by automatic retraining, rather than asked for."""


class StoredProposals(NamedTuple):
    model: int
    stamp: str
    found: Proposals
    named: Proposals


def present_names(record: ModelRecord, renames: Sequence[Rename]) -> dict[str, str]:
    """What a model's types are called now, given the renames that were made or undone since its training."""
    undone = [(new, old) for _, old, new, merged in _lacking(record.renames, renames)[::-1] if not merged]
    names = {name: name for name in record.types}
    for old, new in undone + [(old, new) for _, old, new, _ in _lacking(renames, record.renames)]:
        names = {own: new if name == old else name for own, name in names.items()}
    return names


def _lacking(these: Sequence[Rename], those: Sequence[Rename]) -> list[Rename]:
    tokens = {rename[0] for rename in those}
    return [rename for rename in these if rename[0] not in tokens]


_STORED = np.dtype([field for field in ROW.descr if field[0] != "band_hz"])


def _rows(blob: bytes) -> Any:
    stored = np.frombuffer(blob, _STORED)
    rows = np.zeros(len(stored), ROW)
    rows[list(_STORED.names or ())] = stored
    return rows


class Models:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.records = {id_: ModelRecord(id_, **json.loads(facts)) for id_, facts in store.read("SELECT * FROM models")}
        """Replaced, never changed, so that any thread can read it."""
        self.made_by = {row[0]: row[1:] for row in store.read("SELECT recording, model, stamp FROM proposals")}
        """The (model, stamp) of each recording's proposals."""

    def add(
        self, files: Mapping[str, Model], revision: int, renames: list[Rename], automatic: bool, keep: set[int | None]
    ) -> ModelRecord:
        """Store a training, and drop the oldest ones that nothing uses, automatic ones first."""
        types = sorted({name for model in files.values() for name in model.types})
        summaries = {individual: model.summary for individual, model in files.items()}
        created = datetime.now().isoformat(timespec="seconds")
        with self._store.lock:
            id_ = max(self.records, default=0) + 1
            record = ModelRecord(id_, created, files[GENERAL].method, types, summaries, revision, renames, automatic)
            used = keep | {model for model, _ in self.made_by.values()} | set(sorted(self.records)[-2:])
            spare = sorted(set(self.records) - used, key=lambda old: (not self.records[old].automatic, old))
            dropped = [(old,) for old in spare[: max(len(self.records) + 1 - KEEP_MODELS, 0)]]
            facts = {key: value for key, value in record._asdict().items() if key != "id"}
            statements: list[Statement] = [
                ("DELETE FROM models WHERE id = ?", dropped),
                ("DELETE FROM model_files WHERE model = ?", dropped),
                ("INSERT INTO models VALUES (?, ?)", [(id_, json.dumps(facts))]),
                ("INSERT INTO model_files VALUES (?, ?, ?)", [(id_, key, model.data) for key, model in files.items()]),
            ]
            self._store.write(statements)
            self.records = {key: old for key, old in self.records.items() if (key,) not in dropped} | {id_: record}
        return record

    def files(self, id_: int) -> dict[str, Model]:
        rows = self._store.read("SELECT individual, data FROM model_files WHERE model = ?", id_)
        return {individual: Model(data, f"model {id_} of {self._store.path}") for individual, data in rows}

    def block(self, recording: int) -> StoredProposals | None:
        if recording not in self.made_by:
            return None
        query = "SELECT model, stamp, types, found, named FROM proposals WHERE recording = ?"
        ((model, stamp, types, *blobs),) = self._store.read(query, recording)
        found, named = (Proposals(tuple(json.loads(types)), _rows(blob)) for blob in blobs)
        return StoredProposals(model, stamp, found, named)

    def put_block(self, recording: int, block: StoredProposals) -> None:
        blobs = (
            np.array(each.rows[list(_STORED.names or ())], _STORED).tobytes() for each in (block.found, block.named)
        )
        row = (recording, block.model, block.stamp, json.dumps(block.found.types), *blobs)
        with self._store.lock:
            self._store.write([("INSERT OR REPLACE INTO proposals VALUES (?, ?, ?, ?, ?, ?)", [row])])
            self.made_by[recording] = block.model, block.stamp
