"""Long work for the gallery, shown and cancelled in the status bar."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from ortolan.core.progress import Progress
from ortolan.gui.context import Context
from ortolan.tasks.job import Job

Result = TypeVar("Result")


class JobRunner(QObject):
    """One job at a time. Only the latest one answers, on the GUI thread."""

    changed = Signal()
    """It has started, or ended in any way."""

    def __init__(self, parent: QObject, context: Context) -> None:
        super().__init__(parent)
        self._context = context
        self._job: Job | None = None
        self._ticket = object()

    @property
    def running(self) -> bool:
        return self._job is not None

    def start(self, title: str, work: Callable[[Progress], Result], done: Callable[[Result], Any]) -> None:
        self.cancel()
        answer, end = self.later(done), self.later(self._end)

        def run(progress: Progress) -> None:
            try:
                answer(work(progress))
            finally:
                end(None)

        self._job = self._context.workspace.activities.start(title, run)
        self.changed.emit()

    def later(self, call: Callable[[Result], Any]) -> Callable[[Result], None]:
        """For the job's thread: have `call` made on the GUI thread, unless this job is cancelled by then."""
        ticket = self._ticket

        def unless_cancelled(result: Result) -> None:
            if ticket is self._ticket:
                call(result)

        return lambda result: self._context.background.post(partial(unless_cancelled, result))

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
            self._job, self._ticket = None, object()

    def _end(self, _: None) -> None:
        self._job = None
        self.changed.emit()
