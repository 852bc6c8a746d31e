"""Worker processes for work that holds the GIL.

The standard pools cannot stop a running call, lose every task when one worker dies, and rerun the user's script.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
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

KEEP_MEMORY = dict.fromkeys(("MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_"), str(32 << 20))
"""Or glibc hands a block's arrays back to the system, and the next block waits for fresh pages."""

POLL_S = 0.05
_NICENESS = 4
"""Beside a busy program, a worker still gets three tenths of a core. On Windows, where any lower priority gets next to
nothing, workers keep theirs and the window raises its own."""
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
        environment = (
            os.environ | ONE_THREAD | KEEP_MEMORY | ({} if frozen else {"PYTHONPATH": os.pathsep.join(sys.path)})
        )
        flags = getattr(subprocess, "CREATE_NO_WINDOW", 0)
        pipe = subprocess.PIPE
        # In a group of its own, Ctrl+C does not reach it before it has started to ignore that.
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, env=environment, creationflags=flags, process_group=0
        )
        if low_priority and hasattr(os, "setpriority"):
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self.process.pid, os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS)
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


@dataclass(eq=False)
class _Batch:
    function: Callable[..., Any]
    shared: object
    progress: Progress | None
    waiting: deque[Any] = field(default_factory=deque)
    workers: set[_Worker] = field(default_factory=set)
    done: queue.SimpleQueue[tuple[Any, Any]] = field(default_factory=queue.SimpleQueue)


class Pool:
    """At most `jobs` worker processes, shared by all batches and kept warm between them.

    A worker that ends a task goes to the batch that has the fewest, so a new batch waits for one task and not for a
    whole batch. No worker waits for a caller, so a caller may use the pool while it reads a batch's results.
    `low_priority` workers give way to the window.
    """

    def __init__(self, jobs: int | None = None, low_priority: bool = False) -> None:
        if jobs is not None and jobs < 1:
            raise OrtolanError("The number of jobs must be 1 or more.")
        self.jobs, self._low_priority = jobs or default_jobs(), low_priority
        self._idle: list[_Worker] = []
        self._batches: list[_Batch] = []
        """The one that was served last comes last."""
        self._threads: list[threading.Thread] = []
        self._serving = 0
        self._lock = threading.Lock()
        self._closed = False

    def run(self, function: Callable[..., Result], *arguments: Any, progress: Progress = no_progress) -> Result:
        """Call `function(*arguments, progress=...)` in a worker. Cancelling through `progress` ends it at once."""
        latest = ["", 0, 0]

        def note(stage: str, done: int, total: int) -> None:
            latest[:] = stage, done, total

        ((_, result),) = self.map(function, None, [arguments], lambda: progress(*latest), note)  # type: ignore[arg-type]
        if isinstance(result, Exception):
            raise result
        return result

    def map(
        self,
        function: Callable[[Shared, Task], Result],
        shared: Shared,
        tasks: Iterable[Task],
        poll: Callable[[], None] = lambda: None,
        progress: Progress | None = None,
    ) -> Iterator[tuple[Task, Result | Exception]]:
        """With `progress`, each task is a tuple of arguments, as for `run`."""
        # Tasks are drawn on the caller's thread, one ahead for each worker, so that no worker waits for the caller.
        batch, remaining, running = _Batch(function, shared, progress), iter(tasks), 0
        with self._lock:
            self._batches.insert(0, batch)
        try:
            while True:
                for task in islice(remaining, 2 * self.jobs - running):
                    self._submit(batch, task)
                    running += 1
                if not running:
                    return
                poll()
                finished = None
                with suppress(queue.Empty):
                    finished = batch.done.get(timeout=POLL_S)
                if self._closed:
                    raise Cancelled
                if finished:
                    running -= 1
                    yield finished
        finally:
            self._stop(batch)

    def unless_small(self, frames: int) -> Runner:
        """For a command: the pool, unless starting processes would take longer than it saves on this much audio."""
        return Inline() if frames < _WORTH_WORKERS_FRAMES else self

    def close(self) -> None:
        with self._lock:
            idle, self._idle, self._closed = self._idle, [], True
            batches = list(self._batches)
        for batch in batches:
            self._stop(batch)
        for worker in idle:
            worker.end()
        for thread in self._threads:
            thread.join()

    def _submit(self, batch: _Batch, task: Any) -> None:
        with self._lock:
            batch.waiting.append(task)
            if self._serving < self.jobs and not self._closed:
                self._serving += 1
                thread = threading.Thread(target=self._serve, name="ortolan-pool", daemon=True)
                thread.start()
                self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]

    def _stop(self, batch: _Batch) -> None:
        with self._lock:
            if batch in self._batches:
                self._batches.remove(batch)
            for worker in batch.workers:
                worker.process.kill()
                worker.process.wait()

    def _serve(self) -> None:
        """On a thread: pass one task after another to a worker, until none waits."""
        while True:
            with self._lock:
                if self._closed or not (waiting := [batch for batch in self._batches if batch.waiting]):
                    self._serving -= 1
                    return
                batch = min(waiting, key=lambda batch: len(batch.workers))
                self._batches.remove(batch)
                self._batches.append(batch)
                task = batch.waiting.popleft()
                try:
                    batch.workers.add(worker := self._free_worker())
                except Exception as error:
                    batch.done.put((task, error))
                    continue
            try:
                result = worker.call(batch.function, batch.shared, task, batch.progress)
            except Exception as error:
                result = error
            with self._lock:
                batch.workers.remove(worker)
                if self._closed or worker.process.poll() is not None:
                    worker.end()
                else:
                    self._idle.append(worker)
            batch.done.put((task, result))

    def _free_worker(self) -> _Worker:
        while self._idle:
            if (worker := self._idle.pop()).process.poll() is None:
                return worker
            worker.end()
        return _Worker(self._low_priority)
