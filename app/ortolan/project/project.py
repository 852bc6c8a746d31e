"""A project's recordings, decisions and settings. Every change goes through here, and is announced once."""

import json
import sqlite3
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ortolan.core.edits import PROJECT, Change, Edit, Topic
from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.syllable_table import (
    COLUMNS,
    PROPOSED,
    STATE_CODES,
    SyllableTable,
    Vocabulary,
    details_text,
    merge,
    take,
)
from ortolan.core.syllables import Syllable
from ortolan.dsp.segmentation import Segmentation
from ortolan.io.audio.files import AudioFile
from ortolan.project.recordings import GONE, FileFacts, Recording
from ortolan.project.storage import location
from ortolan.project.storage.models import Models
from ortolan.project.storage.schema import DamagedProject
from ortolan.project.storage.store import Store
from ortolan.project.storage.writer import Statement

UNDO_STEPS = 5000

Listener = Callable[[Change], None]

_DECIDED = {"checked", "reviewed"}
_SHAPE_EVERY_RECORDING = {"channel", "individuals"}
_SHAPE_EVERY_VIEW = {"renames", "segmentation", "automatic_segmentation"}


class Project:
    """Safe to use from any thread. Listeners are called on the thread that made the change, outside the lock."""

    def __init__(self, folder: Path, store: Store) -> None:
        self.folder, self.store = folder, store
        self.vocabulary = Vocabulary()
        self.models = Models(store)
        self.listeners: list[Listener] = []
        self.invalidators: list[Listener] = []
        """Called at once and inside the lock, so that no cache is ever seen stale."""
        ((self.identity, self.revision, self._last_id),) = store.read("SELECT identity, revision, last_id FROM meta")
        self.revision_at_opening = self.revision
        self._settings = {
            (scope, key): json.loads(value)
            for scope, key, value in store.read("SELECT * FROM settings WHERE key != 'extras'")
        }
        rows = store.read("SELECT * FROM recordings")
        self._recordings = {row[0]: self._describe(row[0], FileFacts.from_row(row[1:])) for row in rows}
        self._order: list[int] | None = None
        self._ids: dict[str, int] | None = None
        self._tables: dict[int, SyllableTable] = {}
        self._undo: deque[Edit] = deque(maxlen=UNDO_STEPS)
        self._redo: list[Edit] = []
        self.edited: set[int] = set()
        """The recordings whose decisions undo or redo may change."""
        self._held: list[Change] | None = None
        store.on_status = lambda: self.tell(Change(Topic.SAVING))

    def recordings(self, gone: bool = False) -> list[Recording]:
        """In order of individual, time and path."""
        with self.store.lock:
            if self._order is None:
                ordered = sorted(self._recordings.values(), key=lambda one: (one.individual, one.info.time, one.path))
                self._order = [recording.id for recording in ordered]
            ordered = [self._recordings[id_] for id_ in self._order]
        return ordered if gone else [recording for recording in ordered if recording.facts.problem != GONE]

    def recording(self, id_: int) -> Recording:
        return self._recordings[id_]

    def recording_at(self, path: str) -> Recording | None:
        with self.store.lock:
            if self._ids is None:
                self._ids = {one.path: one.id for one in self.recordings()}
            return self._recordings[self._ids[path]] if path in self._ids else None

    def sound(self, id_: int) -> AudioFile:
        recording = self._recordings[id_]
        if recording.problem:
            raise BadFile(self.folder / recording.path, recording.problem)
        return AudioFile(self.folder / recording.path, recording.info, recording.channel)

    def setting(self, key: str, scope: int = PROJECT) -> Any:
        if key == "extras":  # These can be large, and only exports read them.
            rows = self.store.read("SELECT value FROM settings WHERE scope = ? AND key = ?", scope, key)
            return json.loads(rows[0][0]) if rows else None
        return self._settings.get((scope, key))

    def stored(self, recording: int) -> SyllableTable:
        """The decisions, and the imported rows that are none."""
        with self.store.lock:
            if recording not in self._tables:
                query = "SELECT id, onset_s, offset_s, label, state, pinned, details FROM syllables WHERE recording = ?"
                self._tables[recording] = self._table(self.store.read(query, recording))
            return self._tables[recording]

    def with_syllables(self) -> set[int]:
        """The ids of the recordings that have anything stored, found without loading it."""
        query = "SELECT id FROM recordings WHERE EXISTS (SELECT 1 FROM syllables WHERE recording = recordings.id)"
        return {id_ for (id_,) in self.store.read(query)}

    def has_work(self, recording: int) -> bool:
        described = self._recordings[recording]
        query = "SELECT 1 FROM syllables WHERE recording = ? LIMIT 1"
        return bool(described.checked or described.note or self.store.read(query, recording))

    def has_been(self, identity: str, revision: int) -> bool:
        """Whether the project file went through this state, as opposed to a copy or a version lost to a restore."""
        with self.store.lock:
            if identity == self.identity:
                return revision <= (self.revision if self.store.persist else self.revision_at_opening)
            last = self._settings.get((PROJECT, f"was:{identity}"))
            return last is not None and revision <= last

    def new_id(self) -> int:
        with self.store.lock:
            self._last_id += 1
            return self._last_id

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Hold the lock from reading to writing, so that nothing comes between; announce the changes afterwards."""
        held: list[Change] = []
        try:
            with self.store.lock:
                outermost = self._held is None
                self._held = held if outermost else self._held
                try:
                    yield
                finally:
                    self._held = None if outermost else self._held
        finally:
            for change in held:
                self.tell(change)

    def announce(self, change: Change) -> None:
        with self.changing():
            for invalidate in self.invalidators:
                invalidate(change)
            if self._held is not None:
                self._held.append(change)

    def tell(self, change: Change) -> None:
        """Announce what outdates no cache, without waiting for the lock."""
        for listener in list(self.listeners):
            listener(change)

    def apply(self, edit: Edit, undoable: bool = True, also: Sequence[Statement] = ()) -> None:
        """Make an edit, with `also` in the same transaction."""
        with self.changing():
            if edit or also:
                self._write(edit, also)
            if edit and undoable:
                self._undo.append(edit)
                self._redo.clear()
                self.edited.update(edit.removed, edit.added, (id_ for id_, key in edit.settings if key == "checked"))

    def remember(self, key: str, value: Any, scope: int = PROJECT) -> None:
        """Change a setting outside the history of edits."""
        with self.changing():
            if (before := self.setting(key, scope)) != value:
                self.apply(Edit("", settings={(scope, key): (before, value)}), undoable=False)

    def undo(self) -> Edit | None:
        with self.changing():
            if not self._undo:
                return None
            self._write(self._undo[-1].inverse())
            self._redo.append(self._undo.pop())
            return self._redo[-1]

    def redo(self) -> Edit | None:
        with self.changing():
            if not self._redo:
                return None
            self._write(self._redo[-1])
            self._undo.append(self._redo.pop())
            return self._undo[-1]

    @property
    def undo_title(self) -> str | None:
        with self.store.lock:
            return self._undo[-1].title if self._undo else None

    @property
    def redo_title(self) -> str | None:
        with self.store.lock:
            return self._redo[-1].title if self._redo else None

    def put_files(self, files: Iterable[tuple[int | None, FileFacts]]) -> None:
        """Add recordings, or update those whose id is given."""
        with self.changing():
            if by_id := {id_ or self.new_id(): facts for id_, facts in files}:
                rows = [(id_, *facts.row()) for id_, facts in by_id.items()]
                insert = "INSERT OR REPLACE INTO recordings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
                self.store.write([(insert, rows), ("UPDATE meta SET last_id = ?", [(self._last_id,)])])
                self._recordings.update({id_: self._describe(id_, facts) for id_, facts in by_id.items()})
                self._order = self._ids = None
                self.announce(Change(Topic.RECORDINGS, frozenset(by_id)))

    def _write(self, edit: Edit, also: Sequence[Statement] = ()) -> None:
        revision = self.revision + 1
        added = {recording: [_row(each) for each in syllables] for recording, syllables in edit.added.items()}
        gone = [(recording, each.id) for recording, syllables in edit.removed.items() for each in syllables]
        values = {key: None if after is None else json.dumps(after) for key, (_, after) in edit.settings.items()}
        # Copies of a project number their edits alike, so each opening's edits go under a new identity.
        forks = self.store.persist and self.revision == self.revision_at_opening
        identity = uuid.uuid4().hex if forks else self.identity
        past = {(PROJECT, f"was:{self.identity}"): self.revision} if forks else {}
        statements: list[Statement] = [
            ("DELETE FROM syllables WHERE recording = ? AND id = ?", gone),
            (
                "INSERT OR REPLACE INTO syllables VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [(recording, *row, revision) for recording, rows in added.items() for row in rows],
            ),
            ("DELETE FROM settings WHERE scope = ? AND key = ?", list(values)),
            ("INSERT INTO settings VALUES (?, ?, ?)", [(*key, value) for key, value in values.items() if value]),
            ("INSERT OR REPLACE INTO settings VALUES (?, ?, ?)", [(*key, str(last)) for key, last in past.items()]),
            ("UPDATE meta SET identity = ?, revision = ?, last_id = ?", [(identity, revision, self._last_id)]),
            *also,
        ]
        try:
            self.store.write(statements, is_edit=True)
        except UnicodeEncodeError as error:
            raise OrtolanError(f"{error.object!r} holds a character that cannot be stored.") from error
        self.identity, self.revision = identity, revision
        self._settings.update(past)
        touched = {*edit.removed, *edit.added}
        for recording in touched & self._tables.keys():
            self._patch(recording, edit.removed.get(recording, ()), added.get(recording, []))
        self.announce(self._take_settings(values, touched))

    def _take_settings(self, values: Mapping[tuple[int, str], str | None], touched: set[int]) -> Change:
        topics = Topic.SAVING | (Topic.DECISIONS if touched else Topic(0))
        for (scope, key), value in values.items():
            if key != "extras":
                self._settings[scope, key] = value and json.loads(value)
            topics |= Topic.SETTINGS if scope == PROJECT else Topic.DECISIONS if key in _DECIDED else Topic.RECORDINGS
        project_keys = {key for scope, key in values if scope == PROJECT}
        described = {scope for scope, _ in values if scope != PROJECT}
        if project_keys & _SHAPE_EVERY_RECORDING:
            described, self._order = set(self._recordings), None
            topics |= Topic.RECORDINGS
        self._recordings.update({id_: self._describe(id_, self._recordings[id_].facts) for id_ in described})
        everywhere = project_keys & (_SHAPE_EVERY_RECORDING | _SHAPE_EVERY_VIEW)
        return Change(topics | Topic.DERIVED, None) if everywhere else Change(topics, frozenset(touched | described))

    def _patch(self, recording: int, removed: Sequence[Syllable], added: list[tuple[Any, ...]]) -> None:
        old, new = self._tables[recording], self._table(added)
        gone = {each.id for each in removed} | {row[0] for row in added}
        rows = merge(take(old.rows, ~np.isin(old.rows["id"], list(gone))), new.rows)
        details = {**old.details}
        for id_ in gone:
            details.pop(id_, None)
        self._tables[recording] = SyllableTable(rows, self.vocabulary, details | dict(new.details))

    def _table(self, records: list[tuple[Any, ...]]) -> SyllableTable:
        rows = np.zeros(len(records), COLUMNS)
        if not records:
            return SyllableTable(rows, self.vocabulary)
        ids, rows["onset_s"], rows["offset_s"], labels, states, rows["pinned"], texts = zip(*records, strict=True)
        rows["id"] = ids
        rows["label"] = [self.vocabulary.code(label) for label in labels]
        rows["state"] = [STATE_CODES[state] for state in states]
        for index in np.flatnonzero(rows["state"] == PROPOSED):
            rows["confidence"][index] = json.loads(texts[index] or "{}").get("confidence", np.nan)
        details = {id_: text for id_, text in zip(ids, texts, strict=True) if text}
        return SyllableTable(
            take(rows, np.lexsort((rows["id"], rows["offset_s"], rows["onset_s"]))), self.vocabulary, details
        )

    def _describe(self, id_: int, facts: FileFacts) -> Recording:
        get = self._settings.get
        folders, depth = facts.path.split("/")[:-1], int(get((PROJECT, "individuals")) or 0)
        channel = get((id_, "channel"))
        segmentation = get((id_, "segmentation"))
        return Recording(
            id_,
            facts,
            individual=folders[depth - 1] if 0 < depth <= len(folders) else "",
            channel=min((get((PROJECT, "channel")) or 0) if channel is None else channel, facts.info.channels - 1),
            checked=tuple((start, stop) for start, stop in get((id_, "checked")) or ()),
            note=get((id_, "note")) or "",
            excluded=bool(get((id_, "excluded"))),
            segmentation=Segmentation(*segmentation) if segmentation else None,
            audio_changed=bool(get((id_, "audio_changed"))),
        )


def load_project(folder: Path, persist: bool) -> Project:
    """The project of exactly this folder, or a new one. Unless it is to `persist`, changes stay in memory."""
    store = Store(location.project_file(folder, persist), persist)
    try:
        return Project(folder, store)
    except (ValueError, TypeError, sqlite3.Error) as error:
        store.close()
        raise DamagedProject(store.path, f"is damaged ({error}). It was left as it is; restore a backup.") from error


def _row(each: Syllable) -> tuple[Any, ...]:
    return each.id, each.onset_s, each.offset_s, each.label, each.state.value, each.pinned, details_text(each)
