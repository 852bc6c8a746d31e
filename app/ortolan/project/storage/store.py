"""What a project file holds, read and written by name. Nothing outside this package uses SQL or the lock."""

import json
import shutil
import sqlite3
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from ortolan.core.edits import PROJECT, SYLLABLES, Edit, EditOrigin, EditRecord, Scope, Setting, SettingKey, Value
from ortolan.core.errors import BadFile, OrtolanError
from ortolan.io.audio.files import AudioInfo
from ortolan.io.audio.recording_time import TimeSource
from ortolan.io.files import replacing
from ortolan.project import settings
from ortolan.project.recordings import FileFacts
from ortolan.project.storage.database import execute, file_state, save_database
from ortolan.project.storage.events import Events
from ortolan.project.storage.models import Models, load_models
from ortolan.project.storage.schema import PROJECT_FILE, DamagedProject, Statement
from ortolan.project.storage.setting_tables import read_settings, write_setting
from ortolan.project.storage.working_copy import WorkingCopy

_SOURCES = "INSERT OR REPLACE INTO sources VALUES (?, ?, ?, ?)"


class KnownFile(NamedTuple):
    """An annotation file that was imported, exported or declined."""

    path: str
    size: int
    modified_ns: int
    digest: str


class Store:
    def __init__(self, path: Path, persist: bool, with_rescued: bool = True) -> None:
        """Unless it is to `persist`, the file is only read, if it exists, and changes stay in memory."""
        self.path, self.persist = path, persist
        self.file = file = WorkingCopy(path, persist, with_rescued)
        try:
            ((self.identity, self.revision, self._last_id),) = file.read("SELECT identity, revision, last_id FROM meta")
            self.revision_at_opening = self.revision
            self._lineage: dict[str, int] = dict(file.read("SELECT * FROM lineage"))
            self.settings = read_settings(file.read)
            """Those that differ from their defaults, but for the extras."""
            self.tier_names = self._tier_names()
            self.files = {id_: _facts(*row) for id_, *row in file.read("SELECT * FROM recordings")}
            self.events = Events(file.read)
            self._models = load_models(file)
            file.models = self._model_statements
            if persist:
                file.start_writing()
        except BaseException as error:
            file.close()
            if isinstance(error, ValueError | TypeError | KeyError | sqlite3.Error):
                raise DamagedProject.because(path, error) from error
            raise

    def unchanging(self) -> AbstractContextManager[object]:
        """Within it, no other thread writes."""
        return self.file.lock

    def models(self, tier: int) -> Models:
        return self._models.setdefault(tier, Models(self.file, tier))

    def setting(self, key: SettingKey) -> Any:
        if key.setting is not settings.EXTRAS:
            return self.settings.get(key, key.setting.default)
        query = "SELECT value FROM settings WHERE tier = ? AND scope = ? AND name = ?"
        rows = self.file.read(query, key.tier, key.scope, key.setting.name)
        return json.loads(rows[0][0]) if rows else {}

    def scopes(self, setting: Setting[Value], tier: int) -> dict[Scope, Value]:
        """Wherever it is set."""
        return {
            key.scope: value
            for key, value in self.settings.copy().items()
            if key.setting is setting and key.tier == tier
        }

    def edit_record(self, id_: int) -> EditRecord | None:
        return self._edit_records("WHERE id = ?", id_).get(id_)

    def edit_records(self) -> dict[int, EditRecord]:
        return self._edit_records()

    def known_files(self) -> list[KnownFile]:
        return [KnownFile(*row) for row in self.file.read("SELECT * FROM sources")]

    def has_been(self, identity: str, revision: int) -> bool:
        """Whether the project file went through this state, as opposed to a copy or a version lost to a restore."""
        with self.file.lock:
            if identity == self.identity:
                return revision <= self._saved_revision
            return revision <= self._lineage.get(identity, -1)

    def lineage(self) -> dict[str, int]:
        """The last revision of each identity that the project has had."""
        with self.file.lock:
            return self._lineage | {self.identity: self._saved_revision}

    def saved_state(self) -> tuple[str, int] | None:
        """The identity and revision that the project file has, or soon will; None if there is no file."""
        has_file = self.persist or self.path.exists()
        with self.file.lock:
            return (self.identity, self._saved_revision) if has_file else None

    def new_id(self) -> int:
        return self.new_ids(1)[0]

    def new_ids(self, count: int) -> range:
        with self.file.lock:
            self._last_id += count
            return range(self._last_id - count + 1, self._last_id + 1)

    def write(self, edit: Edit, known: Iterable[KnownFile] = ()) -> None:
        """One transaction."""
        with self.file.lock:
            revision = self.revision + 1
            # Copies of a project number their edits alike, so each opening's edits go under a new identity.
            past = {self.identity: self.revision} if self.persist and self.revision == self.revision_at_opening else {}
            identity = uuid.uuid4().hex if past else self.identity
            records = [(id_, *record) for id_, record in edit.records.items()]
            statements: list[Statement] = [
                *self.events.statements(edit, revision),
                *(each for key, (_, value) in edit.settings.items() for each in write_setting(key, value)),
                ("DELETE FROM edits WHERE id = ?", [record[:1] for record in records])
                if _takes_back_a_merge(edit)
                else ("INSERT OR REPLACE INTO edits VALUES (?, ?, ?, ?, ?)", records),
                ("INSERT OR REPLACE INTO lineage VALUES (?, ?)", list(past.items())),
                ("UPDATE meta SET identity = ?, revision = ?, last_id = ?", [(identity, revision, self._last_id)]),
                (_SOURCES, list(known)),
            ]
            try:
                self.file.write(statements, is_edit=True)
            except UnicodeEncodeError as error:
                raise OrtolanError(f"{error.object!r} holds a character that cannot be stored.") from error
            self.identity, self.revision = identity, revision
            self._lineage.update(past)
            self.events.update(edit)
            for key, (_, value) in edit.settings.items():
                if value == key.setting.default or key.setting is settings.EXTRAS:
                    self.settings.pop(key, None)
                else:
                    self.settings[key] = value
            if any(key.setting is settings.TIER_NAME for key in edit.settings):
                self.tier_names = self._tier_names()

    def put_known_files(self, known: Iterable[KnownFile]) -> None:
        self.file.write([(_SOURCES, list(known))])

    def put_files(self, files: Mapping[int, FileFacts]) -> None:
        rows = [(id_, *_row(facts)) for id_, facts in files.items()]
        with self.file.lock:
            insert = f"INSERT OR REPLACE INTO recordings VALUES ({', '.join('?' * len(rows[0]))})"
            self.file.write([(insert, rows), ("UPDATE meta SET last_id = ?", [(self._last_id,)])])
            self.files.update(files)

    def save_copy(self, path: Path) -> None:
        """It replaces only another copy, and keeps that beside it if it has work that this project lacks."""
        if path.is_file() and path.stat().st_size:
            if path.name == PROJECT_FILE or not (state := file_state(path)):
                raise BadFile(path, "exists, and is not a saved copy. Choose another name.")
            if not state.is_within(self.lineage()):
                with replacing(path.with_name(f"{path.name}.{state.identity[:8]}-{state.revision}.bak")) as partial:
                    shutil.copyfile(path, partial)
        with (copy := self.file.snapshot(True)):
            execute(copy, write_setting(SettingKey(settings.IS_SAVED_COPY, SYLLABLES, PROJECT), True))
        save_database(copy, path)

    @property
    def _saved_revision(self) -> int:
        """A command's own changes stay in memory, so the project file will number its next edits from its opening."""
        return self.revision if self.persist else self.revision_at_opening

    def _edit_records(self, condition: str = "", *parameters: object) -> dict[int, EditRecord]:
        rows = self.file.read(f"SELECT * FROM edits {condition}", *parameters)
        return {id_: EditRecord(author, time, EditOrigin(how), source) for id_, author, time, how, source in rows}

    def _tier_names(self) -> dict[int, str]:
        return dict(self.file.read("SELECT tier, name FROM tiers WHERE name IS NOT NULL ORDER BY tier"))

    def _model_statements(self, everything: bool) -> Iterator[Statement]:
        for tier, models in list(self._models.items()):
            in_use = {self.setting(SettingKey(each, tier, PROJECT)) for each in (settings.MODEL, settings.BASE_MODEL)}
            yield from models.statements(None if everything else in_use)


def _takes_back_a_merge(edit: Edit) -> bool:
    """Then its records go too, or the next merge would take their decisions for ones that were dropped on purpose."""
    before, after = edit.settings.get(SettingKey(settings.MERGED_LINEAGE, SYLLABLES, PROJECT), ({}, {}))
    return any(after.get(identity, -1) < revision for identity, revision in before.items())


def _row(facts: FileFacts) -> tuple[Any, ...]:
    info = facts.info
    sound = info.rate_hz, info.frames, info.channels, info.time.isoformat(), info.notice, info.expansion
    return (
        facts.path,
        facts.size,
        facts.modified_ns,
        facts.fingerprint,
        *sound,
        facts.problem,
        info.time_source.name,
        facts.checksum,
    )


def _facts(path: str, size: int, modified_ns: int, fingerprint: str, *rest: Any) -> FileFacts:
    rate_hz, frames, channels, time, notice, expansion, problem, time_source, checksum = rest
    info = AudioInfo(rate_hz, frames, channels, datetime.fromisoformat(time), notice, expansion)
    info = info._replace(time_source=TimeSource[time_source or "UNKNOWN"])
    return FileFacts(path, size, modified_ns, fingerprint, info, problem, checksum or "")
