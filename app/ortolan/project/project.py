"""A project's recordings, decisions and settings. Every change goes through here, and is announced once."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ortolan.core.edits import PROJECT, SYLLABLES, Change, Edit, Layer, Scope, Setting, SettingKey, Topic, Value
from ortolan.core.errors import BadFile
from ortolan.core.syllable_table import SyllableTable
from ortolan.io.audio.files import AudioFile
from ortolan.project import settings
from ortolan.project.recordings import GONE, FileFacts, Recording
from ortolan.project.storage import location
from ortolan.project.storage.store import KnownFile, Store

UNDO_STEPS = 5000

Listener = Callable[[Change], None]

_DECIDED = {settings.CHECKED, settings.REVIEWED}
_SHAPE_EVERY_RECORDING = {settings.CHANNEL, settings.INDIVIDUALS_DEPTH}
_SHAPE_EVERY_VIEW = {settings.RENAMES, settings.SEGMENTATION, settings.AUTOMATIC_SEGMENTATION, settings.SONG_GAP}


class Project:
    """Safe to use from any thread. Listeners are called on the thread that made the change, once it is complete."""

    def __init__(self, folder: Path, store: Store) -> None:
        self.folder, self.store, self.tier = folder, store, SYLLABLES
        self.vocabulary, self.models = store.events.vocabulary, store.models(self.tier)
        self.listeners: list[Listener] = []
        self.invalidators: list[Listener] = []
        """Called at once, before any other thread can look, so that no cache is ever seen stale."""
        self._recordings = {id_: self._describe(id_) for id_ in store.files}
        self._order: list[int] | None = None
        self._ids: dict[str, int] | None = None
        self._undo: deque[Edit] = deque(maxlen=UNDO_STEPS)
        self._redo: list[Edit] = []
        self.edited: set[int] = set()
        """The recordings whose decisions undo or redo may change."""
        self._held: list[Change] | None = None
        store.file.on_status = lambda: self.tell(Change(Topic.SAVING))

    @property
    def revision(self) -> int:
        return self.store.revision

    def recordings(self, gone: bool = False) -> list[Recording]:
        """In order of individual, time and path."""
        with self.store.unchanging():
            if self._order is None:
                ordered = sorted(self._recordings.values(), key=lambda one: (one.individual, one.info.time, one.path))
                self._order = [recording.id for recording in ordered]
            ordered = [self._recordings[id_] for id_ in self._order]
        return ordered if gone else [recording for recording in ordered if recording.facts.problem != GONE]

    def recording(self, id_: int) -> Recording:
        return self._recordings[id_]

    def recording_at(self, path: str) -> Recording | None:
        with self.store.unchanging():
            if self._ids is None:
                self._ids = {one.path: one.id for one in self.recordings()}
            return self._recordings[self._ids[path]] if path in self._ids else None

    def sound(self, id_: int) -> AudioFile:
        recording = self._recordings[id_]
        if recording.problem:
            raise BadFile(self.folder / recording.path, recording.problem)
        return AudioFile(self.folder / recording.path, recording.info, recording.channel)

    def key(self, setting: Setting[Any], scope: Scope = PROJECT) -> SettingKey:
        return SettingKey(setting, self.tier if setting.by_tier else SYLLABLES, scope)

    def layer(self, recording: int) -> Layer:
        return Layer(recording, self.tier)

    def setting(self, setting: Setting[Value], scope: Scope = PROJECT) -> Value:
        return self.store.setting(self.key(setting, scope))

    def stored(self, recording: int) -> SyllableTable:
        """The decisions, and the imported rows that are none."""
        with self.store.unchanging():
            return self.store.events.table(self.layer(recording))

    def snapshot(self, recording: int) -> tuple[Recording, SyllableTable]:
        """A recording and what is `stored` for it, as they were at one moment."""
        with self.store.unchanging():
            return self._recordings[recording], self.stored(recording)

    def with_syllables(self) -> set[int]:
        """The ids of the recordings that have anything stored, found without loading it."""
        return self.store.events.recordings(self.tier)

    def has_work(self, recording: int) -> bool:
        described = self._recordings[recording]
        return bool(described.checked or described.note or self.store.events.any_in(recording))

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Let nothing come between reading and writing; announce the changes afterwards."""
        held: list[Change] = []
        try:
            with self.store.unchanging():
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
        """Announce what outdates no cache, without waiting for other threads."""
        for listener in list(self.listeners):
            listener(change)

    def apply(
        self,
        edit: Edit,
        undoable: bool = True,
        known: Iterable[KnownFile] = (),
        backdated: Mapping[int, int] | None = None,
    ) -> None:
        """Make an edit. An import adds the files that are now `known`, and the revisions that they have seen."""
        with self.changing():
            if (known := list(known)) or edit:
                self._write(edit, known, backdated)
            if edit and undoable:
                self._undo.append(edit)
                self._redo.clear()
                self.edited.update(layer.recording for layer in (*edit.removed, *edit.added))
                self.edited.update(int(key.scope) for key in edit.settings if key.setting is settings.CHECKED)

    def remember(self, setting: Setting[Value], value: Value, scope: Scope = PROJECT) -> None:
        """Change a setting outside the history of edits."""
        with self.changing():
            if (before := self.setting(setting, scope)) != value:
                self.apply(Edit("", settings={self.key(setting, scope): (before, value)}), undoable=False)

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
        with self.store.unchanging():
            return self._undo[-1].title if self._undo else None

    @property
    def redo_title(self) -> str | None:
        with self.store.unchanging():
            return self._redo[-1].title if self._redo else None

    def put_files(self, files: Iterable[tuple[int | None, FileFacts]]) -> None:
        """Add recordings, or update those whose id is given."""
        with self.changing():
            if by_id := {id_ or self.store.new_id(): facts for id_, facts in files}:
                self.store.put_files(by_id)
                self._recordings.update({id_: self._describe(id_) for id_ in by_id})
                self._order = self._ids = None
                self.announce(Change(Topic.RECORDINGS, frozenset(by_id)))

    def _write(self, edit: Edit, known: Iterable[KnownFile] = (), backdated: Mapping[int, int] | None = None) -> None:
        self.store.write(edit, known, backdated)
        touched = {layer.recording for layer in (*edit.removed, *edit.added)}
        topics, described, shared = Topic.SAVING | (Topic.DECISIONS if touched else Topic(0)), set[int](), set()
        for setting, _, scope in edit.settings:
            if isinstance(scope, str) or scope == PROJECT:
                topics |= Topic.SETTINGS
                shared.add(setting)
            else:
                topics |= Topic.DECISIONS if setting in _DECIDED else Topic.RECORDINGS
                described.add(scope)
        if shared & _SHAPE_EVERY_RECORDING:
            described, topics = set(self._recordings), topics | Topic.RECORDINGS
        if topics & Topic.RECORDINGS:
            self._order = None
        self._recordings.update({id_: self._describe(id_) for id_ in described})
        everywhere = shared & (_SHAPE_EVERY_RECORDING | _SHAPE_EVERY_VIEW)
        self.announce(
            Change(topics | Topic.DERIVED, None) if everywhere else Change(topics, frozenset(touched | described))
        )

    def _describe(self, id_: int) -> Recording:
        get, facts = self.setting, self.store.files[id_]
        folders, depth = facts.path.split("/")[:-1], get(settings.INDIVIDUALS_DEPTH)
        channel = get(settings.CHANNEL, id_)
        return Recording(
            id_,
            facts,
            individual=get(settings.INDIVIDUAL, id_) or (folders[depth - 1] if 0 < depth <= len(folders) else ""),
            channel=min((get(settings.CHANNEL) or 0) if channel is None else channel, facts.info.channels - 1),
            checked=get(settings.CHECKED, id_),
            note=get(settings.NOTE, id_),
            excluded=get(settings.EXCLUDED, id_),
            segmentation=get(settings.SEGMENTATION, id_),
            audio_changed=get(settings.AUDIO_CHANGED, id_),
            tags=get(settings.TAGS, id_),
        )


def load_project(folder: Path, persist: bool) -> Project:
    """The project of exactly this folder, or a new one. Unless it is to `persist`, changes stay in memory."""
    return Project(folder, Store(location.project_file(folder, persist), persist))
