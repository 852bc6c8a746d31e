"""Running a job, which the status bar shows and can cancel, and delivering its result to the window."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from ortolan.core.errors import Cancelled, OrtolanError
from ortolan.core.progress import Progress
from ortolan.gui.context import Context
from ortolan.tasks.job import Job

Result = TypeVar("Result")


class JobRunner(QObject):
    """One job at a time. Only the latest one answers, on the GUI thread."""

    changed = Signal()
    """A job has started, or has ended by any means but `cancel`."""

    def __init__(self, parent: QObject, context: Context) -> None:
        super().__init__(parent)
        self._context = context
        self.job: Job | None = None
        self._ticket = object()

    @property
    def running(self) -> bool:
        return self.job is not None

    def start(
        self,
        title: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], Any] = lambda result: None,
        failed: Callable[[OrtolanError], Any] | None = None,
    ) -> None:
        """Without `failed`, an error goes to the status bar. A job that the user cancels calls neither."""
        self.cancel()
        end = self.later(self._end)

        def run(progress: Progress) -> None:
            answer = None
            try:
                answer = partial(done, work(progress))
            except OrtolanError as error:
                if failed is None or isinstance(error, Cancelled):
                    raise
                answer = partial(failed, error)
            finally:
                end(answer)

        self.job = self._context.workspace.activities.start(title, run)
        self.changed.emit()

    def later(self, call: Callable[[Result], Any]) -> Callable[[Result], None]:
        """For the thread of the next job: have `call` made on the GUI thread, unless `cancel` comes first."""
        ticket = self._ticket

        def unless_cancelled(result: Result) -> None:
            if ticket is self._ticket:
                call(result)

        return lambda result: self._context.threads.post(partial(unless_cancelled, result))

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()
            self.job, self._ticket = None, object()

    def _end(self, answer: Callable[[], Any] | None) -> None:
        self.job = None
        if answer:
            answer()
        self.changed.emit()


def run_job(context: Context, title: str, work: Callable[[Progress], Result], done: Callable[[Result], Any]) -> None:
    """A job that no later one replaces, and that outlives the dialog that started it."""
    runner = JobRunner(context, context)
    runner.start(title, work, done)
    runner.changed.connect(runner.deleteLater)
