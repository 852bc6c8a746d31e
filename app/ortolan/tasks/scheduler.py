"""One quiet thread that does small derived work when it falls due."""

import threading
import time
from collections.abc import Callable

from ortolan.core.errors import Cancelled
from ortolan.core.progress import Progress

ScheduledCall = Callable[[Progress], None]


class Scheduler:
    def __init__(self, on_error: Callable[[Exception], None]) -> None:
        self._on_error = on_error
        self._due: dict[ScheduledCall, float] = {}
        self._wake = threading.Condition()
        self._stopped = self._working = False
        self._thread: threading.Thread | None = None

    def ask(self, call: ScheduledCall, after_s: float = 0.0) -> None:
        """Asking again for a scheduled call that is waiting moves it to the new time."""
        with self._wake:
            if self._thread is None and not self._stopped:
                self._thread = threading.Thread(target=self._run, name="ortolan-scheduler", daemon=True)
                self._thread.start()
            self._due[call] = time.monotonic() + after_s
            self._wake.notify_all()

    def wait(self) -> None:
        """Until nothing is due now."""
        with self._wake:
            self._wake.wait_for(lambda: self._stopped or not (self._working or self._until_next_s() == 0))

    def close(self) -> None:
        with self._wake:
            self._stopped = True
            self._wake.notify_all()
        if self._thread:
            self._thread.join()

    def _until_next_s(self) -> float | None:
        return max(min(self._due.values()) - time.monotonic(), 0) if self._due else None

    def _progress(self, stage: str, done: int, total: int) -> None:
        if self._stopped:
            raise Cancelled

    def _run(self) -> None:
        while True:
            with self._wake:
                self._working = False
                self._wake.notify_all()
                while not self._stopped and (delay := self._until_next_s()) != 0:
                    self._wake.wait(delay)
                if self._stopped:
                    return
                call = min(self._due, key=self._due.__getitem__)
                del self._due[call]
                self._working = True
            try:
                call(self._progress)
            except Cancelled:
                pass
            except Exception as error:
                self._on_error(error)
