"""Keeps the status bar true to the project."""

from PySide6.QtCore import QObject

from ortolan.api.workspace import Workspace
from ortolan.core.edits import Change, Topic
from ortolan.core.errors import OrtolanError
from ortolan.gui.context import Context
from ortolan.gui.dialogs.problems import FileProblems
from ortolan.gui.dialogs.raw_layout import RawLayoutDialog
from ortolan.gui.keyboard import native
from ortolan.gui.shell.status_bar import StatusBar
from ortolan.gui.widgets import delayed, start_within
from ortolan.tasks.job import Job

_SUMMARY_EVERY_MS, _SUMMARY_WHILE_BUSY_MS = 300, 1500


class StatusUpdater(QObject):
    def __init__(self, context: Context, status: StatusBar) -> None:
        super().__init__(context)
        self._context, self._status = context, status
        self._page_advice = self._project_advice = ""
        self._learning: Job | None = None
        self._asked_for_layout = False
        self._summary_due = delayed(self, self._summarise)
        context.changed.connect(self._refresh)
        context.said.connect(status.say)
        context.warned.connect(status.warn)
        context.pointed.connect(status.read_out)
        status.cancel.connect(self._cancel)

    def set_advice(self, text: str) -> None:
        """A tab's own next step, which goes before the project's."""
        self._page_advice = text
        self._advise()

    def follow(self, context: Context) -> None:
        """The advice is for the tier on show."""
        self._context = context
        self._summary_due.start(_SUMMARY_EVERY_MS)

    def await_proposals(self, job: Job) -> None:
        self._learning = job
        self._status.clear_message()
        self._advise()

    def _refresh(self, change: Change) -> None:
        workspace = self._context.workspace
        saving = workspace.save_status
        self._status.set_saved(saving.saved, saving.problem)
        start_within(self._summary_due, _SUMMARY_WHILE_BUSY_MS if workspace.activities.current else _SUMMARY_EVERY_MS)
        if change.topics & Topic.ACTIVITY:
            self._status.set_progress(*(workspace.activities.current or ("", 0, 0)))
            errors = workspace.activities.take_errors()
            for error in sorted(errors, key=lambda error: not isinstance(error, OrtolanError)):
                if not isinstance(error, OrtolanError):
                    raise error
                self._status.warn(str(error))

    def _summarise(self) -> None:
        # Both go through every recording, which is too slow for the GUI thread in a big project.
        if self._learning and not self._learning.running:
            self._learning = None
        self._context.threads.run(lambda: _summary(self._context.workspace), self._show_summary, replaces="summary")

    def _show_summary(self, summary: tuple[str, FileProblems, bool]) -> None:
        self._project_advice, found, is_empty = summary
        self._advise()
        self._status.set_problems(found.headline)
        if is_empty and found.lack_rec and not self._asked_for_layout:
            self._asked_for_layout = True
            RawLayoutDialog(self._status, self._context.workspace, found.lack_rec).open()

    def _advise(self) -> None:
        waiting = "proposals are on their way, and you can go on working." if self._learning else ""
        self._status.set_next_step(self._page_advice or waiting or self._project_advice)

    def _cancel(self) -> None:
        self._context.workspace.activities.cancel()
        self._status.say("Cancelled. Nothing that you did is lost.")


def _summary(workspace: Workspace) -> tuple[str, FileProblems, bool]:
    is_empty = not (workspace.recordings() or workspace.activities.current)
    return native(workspace.next_step()), FileProblems(workspace.problems(), workspace.notices()), is_empty
