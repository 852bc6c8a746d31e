"""Running a batch on a Dask cluster whose workers see the recordings at the same paths."""

import queue
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, Self

from threadpoolctl import threadpool_limits

from ortolan import __version__
from ortolan.core.errors import OrtolanError
from ortolan.tasks.pool import POLL_S, Result, Shared, Task

CONNECT_TIMEOUT_S = 10
_TASKS_IN_FLIGHT = 1000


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
                    raise OrtolanError("The Dask scheduler was lost. Run the command again to resume.")
                with suppress(queue.Empty):
                    future = finished.get(timeout=POLL_S)
                    yield running.pop(future), _outcome(future)
        finally:
            if running and self._client.status == "running":
                self._client.cancel(list(running))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()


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


def _outcome(future: Any) -> Any:
    try:
        return future.result()
    except Exception as error:
        return error
