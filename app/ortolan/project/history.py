"""What a project's tiers share: one history of edits, and one set of listeners."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ortolan.core.edits import Change, Edit
from ortolan.project.storage.store import Store

UNDO_STEPS = 5000

Listener = Callable[[Change], None]


class History:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.listeners: list[Listener] = []
        self.done: deque[Edit] = deque(maxlen=UNDO_STEPS)
        self.undone: list[Edit] = []
        self.edited: set[int] = set()
        """The recordings whose decisions undo or redo may change."""
        self.held: list[Change] = []
        """To be told when the outermost `changing` ends."""
        self._depth = 0

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Let nothing come between reading and writing; announce the changes afterwards."""
        held: list[Change] = []
        try:
            with self._store.unchanging():
                self._depth += 1
                try:
                    yield
                finally:
                    self._depth -= 1
                    if not self._depth:
                        held, self.held = self.held, []
        finally:
            for change in held:
                self.tell(change)

    def tell(self, change: Change) -> None:
        """Announce what outdates no cache, without waiting for other threads."""
        for listener in list(self.listeners):
            listener(change)
