"""Background work that can be watched and cancelled."""

import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from ortolan.core.errors import Cancelled
from ortolan.core.progress import Progress

_REPORT_EVERY_S = 0.1


class Activity(NamedTuple):
    stage: str
    done: int = 0
    total: int = 0
    """0 while it is unknown."""


class Job:
    """Runs `work(progress)` on a thread of its own. `on_change` is called there, as it advances and when it ends."""

    def __init__(self, title: str, work: Callable[[Progress], Any], on_change: Callable[["Job"], None]) -> None:
        self.activity = Activity(title)
        self.error: Exception | None = None
        self.running = True
        self._work, self._on_change = work, on_change
        self._cancelled = threading.Event()
        self._reported = 0.0
        self._thread = threading.Thread(target=self._run, name=f"ortolan-job {title}", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def cancel(self) -> None:
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def join(self) -> None:
        if self._thread.ident:
            self._thread.join()

    def _progress(self, stage: str, done: int, total: int) -> None:
        if self.cancelled:
            raise Cancelled
        self.activity = Activity(stage or self.activity.stage, done, total)
        if time.monotonic() - self._reported > _REPORT_EVERY_S:
            self._reported = time.monotonic()
            self._on_change(self)

    def _run(self) -> None:
        try:
            self._work(self._progress)
        except Exception as error:
            self.error = error
        self.running = False
        self._on_change(self)
