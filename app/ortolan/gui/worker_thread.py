"""Slow calls run on other threads, and their results come back on the GUI thread."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from ortolan.core.errors import Cancelled, OrtolanError

Result = TypeVar("Result")


class WorkerThreads(QObject):
    """After `close`, nothing more is delivered, so callbacks never meet deleted widgets."""

    failed = Signal(str)
    """The text of an `OrtolanError` that its caller did not ask to handle."""
    _posted = Signal(object)

    def __init__(self, parent: QObject, threads: int = 4) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(threads, "ortolan-worker")
        self._closed = False
        self._latest: dict[str, object] = {}
        self._running = 0
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return self._running == 0

    def run(
        self,
        work: Callable[[], Result],
        done: Callable[[Result], Any] | None = None,
        failed: Callable[[OrtolanError], Any] | None = None,
        *,
        replaces: str = "",
    ) -> None:
        """Call `work` on another thread, then `done` or `failed` on this one. Other exceptions are raised here.

        Of calls with the same `replaces`, only the last one answers, and earlier ones that have not begun never do.
        """
        if self._closed:
            return
        ticket = object()
        if replaces:
            self._latest[replaces] = ticket

        def wanted() -> bool:
            return not replaces or self._latest.get(replaces) is ticket

        def finish(result: Any, error: Exception | None) -> None:
            self._running -= 1
            if error is not None and not isinstance(error, OrtolanError):
                raise error
            if not wanted():
                return
            if error is None:
                if done:
                    done(result)
            elif failed:
                failed(error)
            elif not isinstance(error, Cancelled):
                self.failed.emit(str(error))

        def call() -> None:
            try:
                self.post(partial(finish, work() if wanted() else None, None))
            except Exception as error:
                self.post(partial(finish, None, error))

        self._running += 1
        self._pool.submit(call)

    def drop(self, replaces: str) -> None:
        """Take no answer from the outstanding call of that name."""
        self._latest.pop(replaces, None)

    def post(self, call: Callable[[], Any]) -> None:
        """From any thread: make a call on the GUI thread, soon and in order."""
        if not self._closed:
            self._posted.emit(call)

    def close(self) -> None:
        self._closed = True
        self._pool.shutdown(cancel_futures=True)

    def _deliver(self, call: Callable[[], Any]) -> None:
        if not self._closed:
            call()
