"""The background jobs of a workspace, and what went wrong in them."""

import logging
import threading
from collections.abc import Callable, Iterable
from typing import Any

from ortolan.core.edits import Change, Topic
from ortolan.core.errors import BadFile, Cancelled, OrtolanError
from ortolan.core.progress import Progress
from ortolan.tasks.job import Activity, Job

log = logging.getLogger(__name__)


class Activities:
    def __init__(self, tell: Callable[[Change], None]) -> None:
        self._tell = tell
        self._jobs: list[Job] = []
        self._errors: list[Exception] = []
        self._lock = threading.Lock()
        self._closed = False
        self.problems: dict[str, BadFile] = {}
        """Files that failed in a job, by path. Replaced, never changed."""

    def start(self, title: str, work: Callable[[Progress], Any]) -> Job:
        """Run `work(progress)` in the background. Its progress is shown, and the user can cancel it."""
        job = Job(title, work, self._changed)
        with self._lock:
            if self._closed:
                job.running, job.error = False, Cancelled()
                return job
            self._jobs.append(job)
            job.start()
        self._tell(Change(Topic.ACTIVITY))
        return job

    @property
    def current(self) -> Activity | None:
        """What the newest job is doing."""
        return next((job.activity for job in reversed(self._running()) if job.running), None)

    def cancel(self) -> None:
        """Cancel the job that `current` shows."""
        for job in [job for job in self._running() if job.running][-1:]:
            job.cancel()

    def take_errors(self) -> list[Exception]:
        """What ended jobs since the last call. An `OrtolanError` is a message for the user; anything else, a bug."""
        with self._lock:
            errors, self._errors = self._errors, []
        return errors

    def fail(self, error: Exception) -> None:
        if not isinstance(error, OrtolanError):
            log.error("Background work failed", exc_info=error)
        with self._lock:
            self._errors.append(error)
        self._tell(Change(Topic.ACTIVITY))

    def report(self, problems: Iterable[BadFile]) -> None:
        if news := {str(problem.path): problem for problem in problems}:
            self.problems = self.problems | news
            self._tell(Change(Topic.NOTICES))

    def wait(self) -> None:
        while jobs := self._running():
            jobs[0].join()

    def close(self) -> None:
        with self._lock:
            self._closed = True
        jobs = self._running()
        for job in jobs:
            job.cancel()
        for job in jobs:
            job.join()

    def _running(self) -> list[Job]:
        with self._lock:
            return list(self._jobs)

    def _changed(self, job: Job) -> None:
        if job.error and not isinstance(job.error, Cancelled):
            self.fail(job.error)
        else:
            self._tell(Change(Topic.ACTIVITY))
        if not job.running:
            with self._lock:
                self._jobs.remove(job)
