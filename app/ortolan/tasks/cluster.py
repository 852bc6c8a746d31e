"""Running a batch on a Dask cluster whose workers see the recordings at the same paths."""

import logging
import queue
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, Self

from threadpoolctl import threadpool_limits

from ortolan import __version__
from ortolan.core.errors import OrtolanError
from ortolan.tasks.pool import POLL_S, Result, Shared, Task

CONNECT_TIMEOUT_S = 10
WAIT_FOR_FIRST_WORKER_S = 24 * 3600.0
"""A job may stand in a queue for hours."""
WAIT_FOR_NEW_WORKER_S = 120.0
"""Once all workers have ended: time for one to restart, or for the queue's next job to begin."""
_COUNT_WORKERS_EVERY_S = 1.0
_TASKS_IN_FLIGHT = 1000
_RESUME = "What was written is kept. Run the command again to resume."

log = logging.getLogger(__name__)


class Cluster:
    """A `Runner`. Dask moves the tasks of a worker that dies to the others."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise OrtolanError("A cluster needs Dask: install Ortolan with its extra, `.[cluster]`.") from error
        try:
            self._client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise OrtolanError(f"There is no Dask scheduler at {address}: {error}") from error
        self._address, self._had_workers, self._counted = address, False, 0.0
        self._give_up_at: float | None = None

    def map(
        self,
        function: Callable[[Shared, Task], Result],
        shared: Shared,
        tasks: Iterable[Task],
        poll: Callable[[], None] = lambda: None,
    ) -> Iterator[tuple[Task, Result | Exception]]:
        # As a task, not scattered data, it can be made again if the worker that held it dies.
        held = self._client.submit(_Opaque(shared).open, pure=False)
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        running: dict[Any, Task] = {}
        remaining = iter(tasks)
        try:
            while True:
                for task in islice(remaining, _TASKS_IN_FLIGHT - len(running)):
                    future = self._client.submit(_call, function, held, _Opaque(task), __version__, pure=False)
                    running[future] = task
                    future.add_done_callback(finished.put)
                if not running:
                    return
                poll()
                if self._client.status != "running":
                    raise OrtolanError(f"The Dask scheduler was lost. {_RESUME}")
                try:
                    future = finished.get(timeout=POLL_S)
                except queue.Empty:
                    self._check_workers()
                    continue
                self._had_workers, self._give_up_at = True, None
                yield running.pop(future), self._outcome(future, poll)
        finally:
            if running and self._client.status == "running":
                self._client.cancel(list(running))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def _outcome(self, future: Any, poll: Callable[[], None]) -> Any:
        """A result is fetched from its worker. If that has just ended, another has to make it again."""
        while True:
            try:
                return future.result(timeout=CONNECT_TIMEOUT_S)
            except Exception as error:
                if future.status == "error" or not isinstance(error, TimeoutError):
                    return error
            poll()
            self._check_workers()

    def _check_workers(self) -> None:
        if (now := time.monotonic()) < self._counted + _COUNT_WORKERS_EVERY_S:
            return
        self._counted = now
        try:
            workers = self._client.nthreads()
        except OSError as error:
            raise OrtolanError(f"The Dask scheduler was lost. {_RESUME}") from error
        if workers:
            self._had_workers, self._give_up_at = True, None
        elif self._give_up_at is None:
            patience_s = WAIT_FOR_NEW_WORKER_S if self._had_workers else WAIT_FOR_FIRST_WORKER_S
            self._give_up_at = now + patience_s
            until = time.strftime("%A %H:%M", time.localtime(time.time() + patience_s))
            log.warning("The cluster at %s has no workers. Waiting for one until %s.", self._address, until)
        elif now > self._give_up_at:
            what = "All workers have ended" if self._had_workers else "No worker has started"
            raise OrtolanError(f"{what} on the cluster at {self._address}. {_RESUME}")


class _Opaque:
    """Keeps Dask from taking tuples and mappings apart in search of futures."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def open(self) -> Any:
        return self._value


def _call(function: Callable[[Any, Any], Any], shared: Any, task: _Opaque, version: str) -> Any:
    if version != __version__:
        raise OrtolanError(f"A worker has Ortolan {__version__}, not {version}.")
    threadpool_limits(1)
    return function(shared, task.open())
