"""A project's recordings, decisions and settings. Every change goes through here, and is announced once."""

from collections.abc import Callable, Iterable, MutableSequence, Sequence
from pathlib import Path
from typing import Any

from ortolan.core.edits import PROJECT, SYLLABLES, Change, Edit, Layer, Scope, Setting, SettingKey, Topic, Value
from ortolan.core.errors import BadFile
from ortolan.core.syllable_table import SyllableTable
from ortolan.io.audio.files import AudioFile
from ortolan.project import settings
from ortolan.project.duplicates import Duplicates
from ortolan.project.history import History, Listener
from ortolan.project.recordings import GONE, FileFacts, Recording, describe
from ortolan.project.storage import location
from ortolan.project.storage.store import KnownFile, Store

_DECIDED = {settings.CHECKED, settings.REVIEWED, settings.OTHER_VERSIONS}
_SHAPE_EVERY_VIEW = {
    settings.RENAMES,
    settings.SEGMENTATION,
    settings.AUTOMATIC_SEGMENTATION,
    settings.SONG_GAP,
    settings.CUTOFF,
}


class Project:
    """One tier of a project, by default its syllables.

    Safe to use from any thread. Listeners are called on the thread that made the change, once it is complete.
    """

    def __init__(self, folder: Path, store: Store, tier: int = SYLLABLES, beside: "Project | None" = None) -> None:
        self.folder, self.store, self.tier = folder, store, tier
        self.vocabulary, self.models = store.events.vocabulary, store.models(tier)
        self._history: History = beside._history if beside else History(store)
        self._tiers: dict[int, Project] = beside._tiers if beside else {}
        self.listeners, self.edited = self._history.listeners, self._history.edited
        self.changing, self.tell = self._history.changing, self._history.tell
        self.invalidators: list[Listener] = []
        """Called at once, before any other change, so that no cache is left stale."""
        self._recordings: dict[int, Recording] = {}
        self._duplicates = Duplicates()
        self._describe(store.files)
        self._order: list[int] | None = None
        self._ids: dict[str, int] | None = None
        self._tiers[tier] = self
        store.file.on_status = lambda: self.tell(Change(Topic.SAVING))

    def on_tier(self, tier: int) -> "Project":
        if tier in self._tiers:
            return self._tiers[tier]
        with self.store.unchanging():
            return self._tiers.get(tier) or Project(self.folder, self.store, tier, self)

    def tier_names(self) -> dict[int, str]:
        """By id, in the order in which they were added."""
        return self.store.tier_names

    @property
    def revision(self) -> int:
        return self.store.revision

    def recordings(self, gone: bool = False) -> list[Recording]:
        """In order of individual, time and path."""
        if (order := self._order) is None:
            with self.store.unchanging():
                ordered = sorted(self._recordings.values(), key=lambda one: (one.individual, one.info.time, one.path))
                order = self._order = [recording.id for recording in ordered]
        ordered = [self._recordings[id_] for id_ in order]
        return ordered if gone else [recording for recording in ordered if recording.facts.problem != GONE]

    def recording(self, id_: int) -> Recording:
        return self._recordings[id_]

    def recording_at(self, path: str) -> Recording | None:
        with self.store.unchanging():
            if self._ids is None:
                self._ids = {one.path: one.id for one in self.recordings()}
            return self._recordings[self._ids[path]] if path in self._ids else None

    def sound(self, id_: int, channel: int | None = None) -> AudioFile:
        """By default on the channel that the recording is labelled on."""
        recording = self._recordings[id_]
        if recording.problem:
            raise BadFile(self.folder / recording.path, recording.problem)
        return AudioFile(self.folder / recording.path, recording.info, recording.channel_of(channel))

    def key(self, setting: Setting[Any], scope: Scope = PROJECT) -> SettingKey:
        return SettingKey(setting, self.tier if setting.by_tier else SYLLABLES, scope)

    def layer(self, recording: int) -> Layer:
        return Layer(recording, self.tier)

    def setting(self, setting: Setting[Value], scope: Scope = PROJECT) -> Value:
        if setting is settings.EXTRAS:
            return self.store.setting(self.key(setting, scope))
        # A plain tuple finds the same entry as a `SettingKey`, and describing a recording asks for fifteen.
        key: Any = setting, self.tier if setting.by_tier else SYLLABLES, scope
        return self.store.settings.get(key, setting.default)

    def stored(self, recording: int) -> SyllableTable:
        """The decisions, and the imported rows that are none."""
        if (table := self.store.events.cached(self.layer(recording))) is not None:
            return table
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
        """In any tier."""
        checked = any(self.store.setting(SettingKey(settings.CHECKED, tier, recording)) for tier in self.tier_names())
        return bool(checked or self._recordings[recording].note or self.store.events.any_in(recording))

    def announce(self, change: Change) -> None:
        with self.changing():
            for invalidate in self.invalidators:
                invalidate(change)
            self._history.held.append(change._replace(tier=self.tier))

    def apply(self, edit: Edit, undoable: bool = True, known: Iterable[KnownFile] = ()) -> None:
        """Make an edit. An import adds the files that are now `known`."""
        with self.changing():
            if (known := list(known)) or edit:
                self._write(edit, known)
            if edit and undoable:
                self._history.done.append(edit)
                self._history.undone.clear()
                self.edited.update(layer.recording for layer in edit.layers)
                self.edited.update(int(key.scope) for key in edit.settings if key.setting is settings.CHECKED)

    def remember(self, setting: Setting[Value], value: Value, scope: Scope = PROJECT) -> None:
        """Change a setting outside the history of edits."""
        with self.changing():
            if (before := self.setting(setting, scope)) != value:
                self.apply(Edit("", settings={self.key(setting, scope): (before, value)}), undoable=False)

    def undo(self) -> Edit | None:
        return self._step(self._history.done, self._history.undone, Edit.inverse)

    def redo(self) -> Edit | None:
        return self._step(self._history.undone, self._history.done, lambda edit: edit)

    @property
    def undo_title(self) -> str | None:
        return _last(self._history.done).title or None

    @property
    def redo_title(self) -> str | None:
        return _last(self._history.undone).title or None

    @property
    def undo_size(self) -> int:
        return _last(self._history.done).size

    @property
    def redo_size(self) -> int:
        return _last(self._history.undone).size

    def put_files(self, files: Iterable[tuple[int | None, FileFacts]], quiet: bool = False) -> None:
        """Add recordings, or update those whose id is given. Be `quiet` only if nothing that is shown changes."""
        with self.changing():
            if by_id := {id_ or self.store.new_id(): facts for id_, facts in files}:
                self.store.put_files(by_id)
                for tier in list(self._tiers.values()):
                    tier._describe(by_id)
                    if not quiet:
                        tier._order = tier._ids = None
                        tier.announce(Change(Topic.RECORDINGS, frozenset(by_id)))

    def _step(
        self, source: MutableSequence[Edit], target: MutableSequence[Edit], turn: Callable[[Edit], Edit]
    ) -> Edit | None:
        with self.changing():
            if not source:
                return None
            self._write(turn(source[-1]))
            target.append(source.pop())
            return target[-1]

    def _write(self, edit: Edit, known: Iterable[KnownFile] = ()) -> None:
        self.store.write(edit, known)
        for tier in list(self._tiers.values()):
            if (change := tier._take_in(edit)).topics != Topic.SAVING or tier is self:
                tier.announce(change)

    def _take_in(self, edit: Edit) -> Change:
        touched = {layer.recording for layer in edit.layers if layer.tier == self.tier}
        topics, described, shared = Topic.SAVING | (Topic.DECISIONS if touched else Topic(0)), set[int](), set()
        for setting, tier, scope in edit.settings:
            if setting.by_tier and tier != self.tier and setting not in (settings.TIER_NAME, settings.TIER_HIDDEN):
                continue
            if isinstance(scope, str) or scope == PROJECT:
                topics |= Topic.SETTINGS
                shared.add(setting)
            else:
                topics |= Topic.DECISIONS if setting in _DECIDED else Topic.RECORDINGS
                described.add(scope)
        if shared & settings.SHAPE_EVERY_RECORDING:
            described, topics = set(self._recordings), topics | Topic.RECORDINGS
        if topics & Topic.RECORDINGS:
            self._order = None
        self._describe(described)
        if shared & (settings.SHAPE_EVERY_RECORDING | _SHAPE_EVERY_VIEW):
            return Change(topics | Topic.DERIVED, None)
        return Change(topics, frozenset(touched | described))

    def _describe(self, ids: Iterable[int]) -> None:
        described = {id_: describe(id_, self.store.files[id_], self.setting) for id_ in ids}
        self._recordings.update(self._duplicates.marked(described, self._recordings))


def _last(edits: Sequence[Edit]) -> Edit:
    """Without the lock, which a large edit holds for a while."""
    try:
        return edits[-1]
    except IndexError:
        return Edit("")


def load_project(folder: Path, persist: bool) -> Project:
    """The project of exactly this folder, or a new one. Unless it is to `persist`, changes stay in memory."""
    return Project(folder, Store(location.project_file(folder, persist), persist))
