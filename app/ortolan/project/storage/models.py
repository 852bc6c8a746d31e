"""A project's trained models, and the proposals that they made."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from ortolan.core.proposals import Proposals
from ortolan.learn.model_file import Model
from ortolan.project.settings import Rename, renames
from ortolan.project.storage.schema import Statement
from ortolan.project.storage.working_copy import WorkingCopy

GENERAL = ""
"""The key of the model that serves individuals without one of their own."""
KEEP_MODELS = 8

_PUT_MODEL = "INSERT OR REPLACE INTO models VALUES (?, ?, ?)"
_PUT_FILE = "INSERT OR REPLACE INTO model_files VALUES (?, ?, ?, ?)"
_PUT_PROPOSALS = "INSERT OR REPLACE INTO proposals VALUES (?, ?, ?, ?, ?, ?)"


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
    renames: tuple[Rename, ...]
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
    tokens = {rename.token for rename in those}
    return [rename for rename in these if rename.token not in tokens]


class Models:
    """One tier's. They are held beside the working copy, so that labelling does not hold up its snapshots."""

    def __init__(self, file: WorkingCopy, tier: int) -> None:
        self._file, self._tier = file, tier
        self.records: dict[int, ModelRecord] = {}
        """Replaced, never changed, so that any thread can read it."""
        self.made_by: dict[int, tuple[int, str]] = {}
        """The (model, stamp) of each recording's proposals."""
        self.data: dict[int, dict[str, bytes]] = {}
        """Each training's model files, by individual."""
        self.blobs: dict[int, tuple[bytes, bytes]] = {}

    def add(
        self, files: Mapping[str, Model], revision: int, renames: Sequence[Rename], automatic: bool, keep: set[int]
    ) -> ModelRecord:
        """Store a training, and drop the oldest ones that nothing uses, automatic ones first."""
        types = sorted({name for model in files.values() for name in model.types})
        summaries = {individual: model.summary for individual, model in files.items()}
        created, method = datetime.now().isoformat(timespec="seconds"), files[GENERAL].method
        with self._file.lock:
            id_ = max(self.records, default=0) + 1
            record = ModelRecord(id_, created, method, types, summaries, revision, tuple(renames), automatic)
            used = keep | {model for model, _ in self.made_by.values()} | set(sorted(self.records)[-2:])
            spare = sorted(set(self.records) - used, key=lambda old: (not self.records[old].automatic, old))
            dropped = spare[: max(len(self.records) + 1 - KEEP_MODELS, 0)]
            self.data = {key: old for key, old in self.data.items() if key not in dropped}
            self.data[id_] = {individual: model.data for individual, model in files.items()}
            gone = [(self._tier, old) for old in dropped]
            statements: list[Statement] = [
                ("DELETE FROM models WHERE tier = ? AND id = ?", gone),
                ("DELETE FROM model_files WHERE tier = ? AND model = ?", gone),
                *self._inserts(record),
            ]
            self._file.write(statements, file_only=True)
            self.records = {key: old for key, old in self.records.items() if key not in dropped} | {id_: record}
        return record

    def files(self, id_: int) -> dict[str, Model]:
        return {key: Model(data, f"model {id_} of {self._file.path}") for key, data in self.data.get(id_, {}).items()}

    def block(self, recording: int) -> StoredProposals | None:
        with self._file.lock:
            if recording not in self.made_by:
                return None
            return StoredProposals(*self.made_by[recording], *map(Proposals.from_bytes, self.blobs[recording]))

    def put_block(self, recording: int, block: StoredProposals) -> None:
        made_by, blobs = (block.model, block.stamp), (block.found.to_bytes(), block.named.to_bytes())
        with self._file.lock:
            self._file.write([(_PUT_PROPOSALS, [(self._tier, recording, *made_by, *blobs)])], file_only=True)
            self.made_by[recording], self.blobs[recording] = made_by, blobs

    def statements(self, only: Collection[int] | None) -> Iterator[Statement]:
        """What puts everything in a database, or else `only` these models: proposals can be made again."""
        for record in self.records.values():
            if only is None or record.id in only:
                yield from self._inserts(record)
        if only is None:
            yield _PUT_PROPOSALS, [(self._tier, id_, *self.made_by[id_], *blobs) for id_, blobs in self.blobs.items()]

    def _inserts(self, record: ModelRecord) -> Iterator[Statement]:
        facts = {key: value for key, value in record._asdict().items() if key != "id"}
        yield _PUT_MODEL, [(self._tier, record.id, json.dumps(facts))]
        yield _PUT_FILE, [(self._tier, record.id, *file) for file in self.data[record.id].items()]


def load_models(file: WorkingCopy) -> dict[int, Models]:
    """By tier."""
    tiers: dict[int, Models] = {}
    for tier, id_, text in file.take_out("models"):
        facts, models = json.loads(text), tiers.setdefault(tier, Models(file, tier))
        models.records[id_], models.data[id_] = ModelRecord(id_, **facts | {"renames": renames(facts["renames"])}), {}
    for tier, id_, individual, data in file.take_out("model_files"):
        tiers[tier].data[id_][individual] = data
    for tier, recording, model, stamp, found, named in file.take_out("proposals"):
        tiers[tier].made_by[recording], tiers[tier].blobs[recording] = (model, stamp), (found, named)
    return tiers
