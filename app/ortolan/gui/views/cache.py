"""A bounded cache that fills itself off the GUI thread."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from ortolan.core.errors import OrtolanError
from ortolan.gui.worker_thread import WorkerThreads

_ENTRY_BYTES = 1000
_MOST_WAITING = 600


class AsyncCache(QObject):
    """Ask while painting, and paint again on `ready`. The newest request is served first.

    What is not urgent gets one thread at a time, so that on a slow drive it never stands in the way of what is.
    """

    ready = Signal(object)
    """The key whose value, or failure, has arrived."""

    def __init__(self, parent: QObject, budget_bytes: int, threads: int = 3) -> None:
        super().__init__(parent)
        self._threads = WorkerThreads(self, threads)
        self._free_threads = threads
        self._lock = threading.Lock()
        """For the requests and the count of free threads. Values belong to the GUI thread."""
        self._budget_bytes = budget_bytes
        self.used_bytes = 0
        self._values: OrderedDict[object, Any] = OrderedDict()
        self._waiting: OrderedDict[object, tuple[Callable[[], Any], object, bool]] = OrderedDict()
        self._making: set[object] = set()
        self._working_ahead = False
        self._failed: list[object] = []

    def get(self, key: object, make: Callable[[], Any], asker: object = None, urgent: bool = True) -> Any:
        """The value, or the `OrtolanError` that `make` raised, or None for now."""
        if key in self._values:
            self._values.move_to_end(key)
            return self._values[key]
        with self._lock:
            if key not in self._making and (urgent or key not in self._waiting):
                self._waiting[key] = make, asker, urgent
                self._waiting.move_to_end(key, last=urgent)
                if len(self._waiting) > _MOST_WAITING:
                    self._waiting.popitem(last=False)
                if self._free_threads and (urgent or not self._working_ahead):
                    self._free_threads -= 1
                    self._threads.run(self._serve)
        return None

    def peek(self, key: object) -> Any:
        return self._values.get(key)

    def withdraw(self, asker: object) -> None:
        """Forget what a view asked for and has not begun, when the view has moved on."""
        with self._lock:
            for key in [key for key, (_, who, _) in self._waiting.items() if who is asker]:
                del self._waiting[key]

    def forget_failures(self) -> None:
        """Try again what failed: the drive may be back."""
        while self._failed:
            if isinstance(self._values.get(key := self._failed.pop()), OrtolanError):
                self.used_bytes -= _size(self._values.pop(key))

    def close(self) -> None:
        with self._lock:
            self._waiting.clear()
        self._threads.close()

    def _serve(self) -> None:
        """Each thread takes the next request itself, so that it never waits for the GUI thread to finish a frame."""
        urgent = True
        while True:
            with self._lock:
                if not urgent:
                    self._working_ahead = False
                newest = next(reversed(self._waiting.values()), None)
                if newest is None or (self._working_ahead and not newest[2]):
                    self._free_threads += 1
                    return
                key, (make, _, urgent) = self._waiting.popitem()
                self._working_ahead |= not urgent
                self._making.add(key)
            self._threads.post(partial(self._store, key, _value_or_error(make)))

    def _store(self, key: object, value: Any) -> None:
        with self._lock:
            self._making.discard(key)
        is_bug = isinstance(value, Exception) and not isinstance(value, OrtolanError)
        self._values[key] = OrtolanError("This could not be drawn.") if is_bug else value
        self.used_bytes += _size(value)
        if isinstance(value, Exception):
            self._failed.append(key)
        while self.used_bytes > self._budget_bytes and len(self._values) > 1:
            self.used_bytes -= _size(self._values.popitem(last=False)[1])
        self.ready.emit(key)
        if is_bug:
            raise value


def _value_or_error(make: Callable[[], Any]) -> Any:
    try:
        return make()
    except OrtolanError as error:
        return OrtolanError(str(error))  # without the traceback, which would keep audio alive
    except Exception as error:
        return error


def _size(value: Any) -> int:
    return _ENTRY_BYTES + (value.sizeInBytes() if hasattr(value, "sizeInBytes") else getattr(value, "nbytes", 0))
