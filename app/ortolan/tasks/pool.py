"""Worker processes for work that holds the GIL.

The standard pools cannot stop a running call, lose every task when one worker dies, and rerun the user's script.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, Protocol, TypeVar

from threadpoolctl import threadpool_limits

from ortolan.core.errors import Cancelled, OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.tasks.worker import WORKER_FLAG

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
"""With one thread, sums are made in the same order whatever the machine's cores, and workers do not compete."""

POLL_S = 0.05
_MOST_JOBS_BY_DEFAULT = 8
_WORTH_WORKERS_FRAMES = 20_000_000


class WorkerDied(OrtolanError):
    def __str__(self) -> str:
        return "The worker process stopped without an answer, perhaps for lack of memory."


class Runner(Protocol):
    """Where a batch runs. Functions must be importable, and their arguments and results picklable."""

    def map(
        self,
        function: Callable[[Shared, Task], Result],
        shared: Shared,
        tasks: Iterable[Task],
        poll: Callable[[], None] = ...,
    ) -> Iterator[tuple[Task, Result | Exception]]:
        """Yield each task with its result or error as it ends. Tasks are drawn only as workers come free.

        `poll` is called while waiting, and stops the batch by raising.
        """
        ...


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_JOBS_BY_DEFAULT)


class Inline:
    """Runs in the caller's thread: for work too small to repay starting a process."""

    def run(self, function: Callable[..., Result], *arguments: Any, progress: Progress = no_progress) -> Result:
        with threadpool_limits(1):
            return function(*arguments, progress=progress)

    def map(
        self,
        function: Callable[[Shared, Task], Result],
        shared: Shared,
        tasks: Iterable[Task],
        poll: Callable[[], None] = lambda: None,
    ) -> Iterator[tuple[Task, Result | Exception]]:
        with threadpool_limits(1):
            for task in tasks:
                poll()
                try:
                    result: Result | Exception = function(shared, task)
                except Exception as error:
                    result = error
                yield task, result


class _Worker:
    def __init__(self, low_priority: bool) -> None:
        frozen = getattr(sys, "frozen", False)
        # The windowed executable of the standalone app has no standard streams on Windows.
        console = str(Path(sys.executable).with_stem("ortolan"))
        command = [console, WORKER_FLAG] if frozen else [sys.executable, "-P", "-m", "ortolan.tasks.worker"]
        environment = os.environ | ONE_THREAD | ({} if frozen else {"PYTHONPATH": os.pathsep.join(sys.path)})
        flags = getattr(subprocess, "CREATE_NO_WINDOW", 0) | low_priority * getattr(
            subprocess, "IDLE_PRIORITY_CLASS", 0
        )
        pipe = subprocess.PIPE
        # In a group of its own, Ctrl+C does not reach it before it has started to ignore that.
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, env=environment, creationflags=flags, process_group=0
        )
        if low_priority and hasattr(os, "setpriority"):
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self.process.pid, 10)
        self._shared: object = object()

    def call(self, function: Callable[..., Any], shared: object, task: Any, progress: Progress | None) -> Any:
        assert self.process.stdin and self.process.stdout
        is_new, self._shared = shared is not self._shared, shared
        message = function, is_new, shared if is_new else None, task, progress is not None
        try:
            pickle.dump(message, self.process.stdin, pickle.HIGHEST_PROTOCOL)
            self.process.stdin.flush()
            while (answer := pickle.load(self.process.stdout))[0] == "progress":
                (progress or no_progress)(*answer[1])
        except (OSError, EOFError, pickle.UnpicklingError):
            self.process.kill()
            self.process.wait()
            raise WorkerDied from None
        if answer[0] == "error":
            raise answer[1]
        return answer[1]

    def end(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:
            pass


class Pool:
    """Keeps up to `jobs` workers warm between batches. `low_priority` workers give way to the window."""

    def __init__(self, jobs: int | None = None, low_priority: bool = False) -> None:
        if jobs is not None and jobs < 1:
            raise OrtolanError("The number of jobs must be 1 or more.")
        self.jobs, self._low_priority = jobs or default_jobs(), low_priority
        self._idle: list[_Worker] = []
        self._lock = threading.Lock()
        self._closed = False

    def run(self, function: Callable[..., Result], *arguments: Any, progress: Progress = no_progress) -> Result:
        """Call `function(*arguments, progress=...)` in a worker. Cancelling through `progress` ends it at once."""
        latest = ["", 0, 0]

        def note(stage: str, done: int, total: int) -> None:
            latest[:] = stage, done, total

        ((_, result),) = self._map(function, None, [arguments], lambda: progress(*latest), note)  # type: ignore[arg-type]
        if isinstance(result, Exception):
            raise result
        return result

    def map(
        self,
        function: Callable[[Shared, Task], Result],
        shared: Shared,
        tasks: Iterable[Task],
        poll: Callable[[], None] = lambda: None,
    ) -> Iterator[tuple[Task, Result | Exception]]:
        return self._map(function, shared, tasks, poll, None)

    def unless_small(self, frames: int) -> Runner:
        """For a command: the pool, unless starting processes would take longer than it saves on this much audio."""
        return Inline() if frames < _WORTH_WORKERS_FRAMES else self

    def close(self) -> None:
        with self._lock:
            idle, self._idle, self._closed = self._idle, [], True
        for worker in idle:
            worker.end()

    def _map(
        self,
        function: Callable[..., Any],
        shared: object,
        tasks: Iterable[Any],
        poll: Callable[[], None],
        progress: Progress | None,
    ) -> Iterator[tuple[Any, Any]]:
        # Tasks are drawn on the caller's thread, one ahead for each worker, so that no worker waits for the caller.
        batch, remaining, running = _Batch(self, function, shared, progress), iter(tasks), 0
        try:
            while True:
                for task in islice(remaining, 2 * self.jobs - running):
                    batch.submit(task)
                    running += 1
                if not running:
                    return
                poll()
                if self._closed:
                    raise Cancelled
                with suppress(queue.Empty):
                    finished = batch.done.get(timeout=POLL_S)
                    running -= 1
                    yield finished
        finally:
            batch.stop()

    def borrow(self) -> _Worker:
        with self._lock:
            while self._idle:
                if (worker := self._idle.pop()).process.poll() is None:
                    return worker
                worker.end()
        return _Worker(self._low_priority)

    def give_back(self, worker: _Worker) -> None:
        with self._lock:
            if not self._closed and len(self._idle) < self.jobs:
                self._idle.append(worker)
                return
        worker.end()


class _Batch:
    """One thread for each worker in use, which feeds it tasks and replaces it if it dies."""

    def __init__(self, pool: Pool, function: Callable[..., Any], shared: object, progress: Progress | None) -> None:
        self._pool, self._function, self._shared, self._progress = pool, function, shared, progress
        self.done: queue.SimpleQueue[tuple[Any, Any]] = queue.SimpleQueue()
        self._todo: queue.SimpleQueue[list[Any]] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._busy: set[_Worker] = set()
        self._lock = threading.Lock()
        self._stopped = False

    def submit(self, task: Any) -> None:
        self._todo.put([task])
        if len(self._threads) < self._pool.jobs:
            self._threads.append(threading.Thread(target=self._drive, name="ortolan-pool", daemon=True))
            self._threads[-1].start()

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for worker in self._busy:
                worker.process.kill()
                worker.process.wait()
        for _ in self._threads:
            self._todo.put([])
        for thread in self._threads:
            thread.join()

    def _drive(self) -> None:
        worker = None
        while (job := self._todo.get()) and not self._stopped:
            try:
                worker = worker or self._pool.borrow()
                with self._lock:
                    if self._stopped:
                        break
                    self._busy.add(worker)
                result = worker.call(self._function, self._shared, job[0], self._progress)
            except Exception as error:
                result = error
            with self._lock:
                self._busy.discard(worker)
            if worker and worker.process.poll() is not None:
                worker.end()
                worker = None
            self.done.put((job[0], result))
        if worker:
            self._pool.give_back(worker)
