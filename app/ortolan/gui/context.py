"""What the tabs of one open project share."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from ortolan.api.workspace import Workspace
from ortolan.core.edits import Change, Place, Topic
from ortolan.core.errors import OrtolanError
from ortolan.gui.player import Player
from ortolan.gui.preferences import Preferences
from ortolan.gui.views.cache import AsyncCache
from ortolan.gui.views.scans import Scans
from ortolan.gui.views.sound_image import TILE_BUDGET_BYTES
from ortolan.gui.views.thumbnails import Thumbnails
from ortolan.gui.views.types import Example, Types, example_at
from ortolan.gui.widgets import delayed, start_within
from ortolan.gui.worker_thread import WorkerThreads

MOST_EDITED_AT_ONCE = 2000
"""An edit of more events is made `exclusively`."""

_CHANGES_EVERY_MS = 40
_NEW_EXAMPLES_MS, _BETTER_EXAMPLES_MS = 150, 1500
_NOTHING = Change(Topic(0))


class Context(QObject):
    """There is one for each tier. Pages take it whole, and hand their widgets only the parts that those need."""

    changed = Signal(object)
    """A `Change` that sums up the latest ones: on the GUI thread, and at most 25 times a second."""
    said = Signal(str)
    """A passing message for the status bar. Routine work raises no pop-up."""
    warned = Signal(str)
    place_wanted = Signal(object)
    tab_wanted = Signal(str)
    batch_wanted = Signal(object)
    """The path of a batch list that was opened or dropped in place of a folder."""
    tier_wanted = Signal(int, object)
    """A tier's id, and a `Place` in it or None."""
    pointed = Signal(str)
    """What is under the pointer."""
    busy_changed = Signal(bool)

    def __init__(self, parent: QObject, workspace: Workspace, preferences: Preferences) -> None:
        super().__init__(parent)
        self.workspace, self.preferences, self.tier = workspace, preferences, workspace.project.tier
        self.main: Context = parent if isinstance(parent, Context) else self
        """That of the tier of syllables, which owns the others, what they share, and the signals to the shell."""
        main = self.main
        self.say, self.warn, self.read_out = main.said.emit, main.warned.emit, main.pointed.emit
        self.show_in_label, self.open_tab = main.place_wanted.emit, main.tab_wanted.emit
        self.show_tier = main.tier_wanted.emit
        self.threads = WorkerThreads(self)
        self.tiles: AsyncCache = AsyncCache(self, TILE_BUDGET_BYTES) if main is self else main.tiles
        self.scans: Scans = Scans(self) if main is self else main.scans
        self.thumbnails: Thumbnails = Thumbnails(self) if main is self else main.thumbnails
        self.player: Player = Player(self) if main is self else main.player
        self.types = Types(self, self.thumbnails)
        self.is_busy = False
        self.label_view: tuple[int, Place] | None = None
        """The tier whose Label tab was last on show, and what it showed."""
        self.threads.failed.connect(main.warned)
        if main is self:
            self.player.failed.connect(self.warned)
        self._tiers = {self.tier: self}
        self._lock = threading.Lock()
        self._pending = _NOTHING
        self._pause = delayed(self, self._deliver, _CHANGES_EVERY_MS)
        self._examples_due = delayed(self, self._renew_examples)
        workspace.listen(self._collect)
        self._collect(Change(Topic.COUNTS | Topic.SETTINGS))

    def on_tier(self, tier: int) -> "Context":
        main = self.main
        if tier not in main._tiers:
            main._tiers[tier] = Context(main, main.workspace.on_tier(tier), self.preferences)
        return main._tiers[tier]

    def exclusively(self, doing: str, edit: Callable[[], Any], done: Callable[[Any], Any]) -> None:
        """Make a large edit on a worker thread. It holds the project, so until it ends the window only paints."""

        def work() -> Any:
            try:
                return edit()
            finally:
                self.threads.post(partial(self.main._set_busy, False))

        self.main._set_busy(True)
        self.say(doing)
        self.threads.run(work, done)

    def attempt(self, edit: Callable[[], Any]) -> bool:
        """Make a quick edit, and say why if it is refused. Give slow ones to `threads`."""
        try:
            edit()
        except OrtolanError as error:
            self.warn(str(error))
            return False
        return True

    def renew_types(self) -> None:
        before, types = self.types.by_name, self.workspace.repertoire.types(wait=False)
        if moved := [each for each in types if each.key and before.get(each.name, each).key != each.key]:
            self.say(" ".join(f"The key for {each.name} is now {each.key}." for each in moved))
        self.types.set_types(types)

    def close(self) -> None:
        """Raises `OrtolanError` if edits could not be written."""
        for each in self._tiers.values():
            each._pause.stop()
            each._examples_due.stop()
            each.threads.close()
        for part in (self.player, self.tiles, self.scans, self.thumbnails.cache):
            part.close()
        self.workspace.close()

    def _set_busy(self, busy: bool) -> None:
        self.is_busy = busy
        self.busy_changed.emit(busy)
        for each in self._tiers.values():
            each._wake()

    def _collect(self, change: Change) -> None:
        with self._lock:
            before = self._pending
            self._pending = Change(before.topics | change.topics, either(before.recordings, change.recordings))
        if before is _NOTHING:
            self.threads.post(self._wake)

    def _wake(self) -> None:
        # Decisions wait for the pause, so that the key that made one is painted before the rest catches up.
        if not self._pause.isActive():
            self._pause.start(_CHANGES_EVERY_MS if self._pending.topics & Topic.DECISIONS else 0)

    def _deliver(self) -> None:
        if self.main.is_busy:
            return
        with self._lock:
            change, self._pending = self._pending, _NOTHING
        if change is _NOTHING:
            return
        self._pause.start(_CHANGES_EVERY_MS)
        if change.topics & (Topic.COUNTS | Topic.SETTINGS | Topic.DECISIONS):
            self.renew_types()
            lacking = self.types.by_name.keys() != self.types.examples.keys()
            moved = change.topics & (Topic.SETTINGS | Topic.DECISIONS | Topic.RECORDINGS | Topic.MODELS)
            if lacking or moved:
                start_within(self._examples_due, _NEW_EXAMPLES_MS if lacking else _BETTER_EXAMPLES_MS)
        self.changed.emit(change)

    def _renew_examples(self) -> None:
        names = list(self.types.by_name)
        self.threads.run(lambda: _examples(self.workspace, names), self.types.set_examples, replaces="examples")


def either(first: frozenset[int] | None, second: frozenset[int] | None) -> frozenset[int] | None:
    """The recordings of two changes together. None is "any"."""
    return None if first is None or second is None else first | second


def _examples(workspace: Workspace, names: list[str]) -> dict[str, Example]:
    found = {name: example_at(workspace, workspace.repertoire.example(name)) for name in names}
    return {name: example for name, example in found.items() if example}
