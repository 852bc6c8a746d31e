"""A colony: a row for each bird, and commands for many of them at once."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QHideEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QWidget

from ortolan.api.colony import Colony
from ortolan.core.errors import Cancelled, OrtolanError
from ortolan.core.progress import Progress
from ortolan.core.wording import counted
from ortolan.features.colony.status import BirdStatus
from ortolan.features.outcome import Outcome
from ortolan.features.results.report import PAGE, ReportOptions
from ortolan.gui.colony.dialogs import ColonyExportDialog, ColonyReportDialog
from ortolan.gui.colony.table import BirdTable
from ortolan.gui.keyboard import native
from ortolan.gui.widgets import STRETCH, ElidedLabel, Panel, ask, button, column, delayed, label, row, set_role
from ortolan.gui.worker_thread import WorkerThreads
from ortolan.io.export.own_files import InTheWay
from ortolan.tasks.job import Job

_MOST_LISTED = 200
COMBINING = (
    "Combine them only if a label means the same sound in each: “a” may be a different syllable for each bird. "
    "Each folder becomes an individual, unless the folders are named like days. All the work in them is kept."
)
_IN_THE_WAY = "What is in their place was edited, or is not Ortolan’s. If you replace it, a .bak copy is kept."
_Work = Callable[..., Outcome]
"""It takes `progress`, and `overwrite` if it writes files."""


class ColonyView(QWidget):
    open_wanted = Signal(Path, bool)
    """A folder, and whether to combine the projects in it."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder, self.table = folder, BirdTable()
        self._colony: Colony | None = None
        self._threads = WorkerThreads(self, threads=1)
        self._jobs: list[Job] = []
        self._counting: Job | None = None
        self._working: Job | None = None
        self._outcome, self._page = Outcome(), Path()
        self._total, self.status = label(role="muted"), ElidedLabel("muted")
        self.open_button = button("Open", self._open, "primary", "Open the selected bird")
        self.learn_button = button("Label", self._learn, help="Label new recordings, each bird with its own model")
        self.export_button, self.report_button = button("Export…", self._export), button("Report…", self._report)
        self.combine_button = button("Combine…", self._combine, "link", "Make one project, if they share their types")
        self.cancel_button = button("Cancel", self._cancel, "link")
        self.details_button = button("Details…", self._show_details, "link")
        self.page_button = button("Open the report", self._open_page, "link")
        for each in (self.cancel_button, self.details_button, self.page_button):
            each.hide()
        commands = self.learn_button, self.export_button, self.report_button, self.open_button
        top = row(label(folder.name, "title"), 6, self._total, STRETCH, self.combine_button, 6, *commands)
        bottom = row(self.status, self.page_button, self.details_button, self.cancel_button, grow=self.status)
        self.setLayout(column(top, Panel(column(self.table, margin=8)), bottom, margin=14, spacing=10))
        self._due = delayed(self, self.refresh)
        self._threads.failed.connect(self.warn)
        self.table.activated.connect(self._open)
        self.table.itemSelectionChanged.connect(self._selection_changed)
        QShortcut(QKeySequence("F5"), self, self.refresh, context=Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self._enable()

    @property
    def busy(self) -> bool:
        return bool(self._due.isActive() or self._counting or self._working or not self._threads.idle)

    def say(self, text: str, role: str = "muted") -> None:
        self.status.setText(text)
        set_role(self.status, role)

    def warn(self, text: str) -> None:
        self.say(text, "alarm")

    def refresh(self) -> None:
        def read() -> tuple[Colony, list[BirdStatus]]:
            return (colony := Colony(self.folder)), colony.status(quick=True)

        self._threads.run(read, self._show_birds, replaces="birds")

    def close_colony(self) -> None:
        self.hide()
        self._threads.close()
        for job in self._jobs:
            job.cancel()
        for job in self._jobs:
            job.join()

    def showEvent(self, event: QShowEvent) -> None:
        self._due.start()
        self.table.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        """Counting would take the cores from the bird that is open."""
        self._due.stop()
        self._threads.drop("birds")
        self._stop_counting()

    def _show_birds(self, found: tuple[Colony, list[BirdStatus]]) -> None:
        self._colony, birds = colony, _ = found
        self.table.set_birds(birds)
        self._total.setText(f"A colony of {counted(len(birds), 'bird')}, each with its own types and model")
        self._enable()
        if not (self._working or self.details_button.isVisible()):
            self._advise()

        def count(progress: Progress) -> None:
            for bird in colony.complete(birds, progress):
                self._threads.post(partial(self._show_counted, colony, bird))

        self._stop_counting()
        self._counting = self._start("Counting", count)

    def _show_counted(self, colony: Colony, bird: BirdStatus) -> None:
        if colony is self._colony:
            self.table.update_birds([bird])

    def _stop_counting(self) -> None:
        if self._counting:
            self._counting.cancel()
            self._counting = None

    def _start(self, title: str, work: Callable[[Progress], Any]) -> Job:
        job = Job(title, work, lambda job: self._threads.post(partial(self._follow, job, job.running)))
        self._jobs = [*(each for each in self._jobs if each.running), job]
        job.start()
        return job

    def _follow(self, job: Job, running: bool) -> None:
        if running:
            if job is self._working:
                stage, done, total = job.activity
                self.say(f"{stage}, {done:,} of {total:,}" if total else f"{stage}…")
            return
        job.join()
        if job is self._counting:
            self._counting = None
        elif job is self._working:
            self._working = None
            self._enable()
            if self.isVisible():
                self.refresh()
        if isinstance(job.error, OrtolanError):
            if not isinstance(job.error, Cancelled):
                self._finish(Outcome(notes=[str(job.error)]), str(job.error), "alarm")
        elif job.error:
            raise job.error

    def _chosen(self) -> list[str]:
        return self.table.selected() or list(self.table.birds)

    def _chosen_text(self) -> str:
        return names[0] if len(names := self._chosen()) == 1 else counted(len(names), "bird")

    def _selection_changed(self) -> None:
        self._enable()
        if not self._working:
            self._advise()

    def _enable(self) -> None:
        count, free = len(self.table.selected()), bool(self._colony and not self._working)
        self.open_button.setEnabled(count == 1)
        self.cancel_button.setVisible(bool(self._working))
        self.combine_button.setEnabled(free)
        buttons = {self.learn_button: "Label {}", self.export_button: "Export {}…", self.report_button: "Report on {}…"}
        for each, text in buttons.items():
            each.setEnabled(free)
            each.setText(text.format(counted(count, "bird") if count else "all"))

    def _advise(self) -> None:
        troubled = [bird for bird in map(self.table.birds.get, self._chosen()) if bird and bird.problem]
        if troubled:
            self.warn(f"{troubled[0].name}: {troubled[0].problem}")
        elif self._colony and self._colony.problems:
            self.warn(str(self._colony.problems[0]))
        else:
            self.say(
                native("Double-click a bird to open it. Select several with Ctrl or Shift to label, export or report.")
            )

    def _open(self) -> None:
        if len(names := self.table.selected()) == 1:
            self.open_wanted.emit(self.table.birds[names[0]].folder, False)

    def _combine(self) -> None:
        question = f"Make one project of all {len(self.table.birds):,} folders?"
        ask(self, question, COMBINING, {"Combine all": lambda: self.open_wanted.emit(self.folder, True)})

    def _learn(self) -> None:
        assert self._colony
        self._work(partial(self._colony.learn, self._chosen()), None)

    def _export(self) -> None:
        colony, names = self._colony, self._chosen()

        def export(folder: Path, format: str, checked_only: bool) -> None:
            assert colony
            self._work(partial(colony.export, folder, names, format=format, checked_only=checked_only), folder)

        ColonyExportDialog(self, self._chosen_text(), self._beside("labels"), export).open()

    def _report(self) -> None:
        colony, names = self._colony, self._chosen()

        def report(folder: Path, proposals: bool, sound: bool) -> None:
            assert colony
            self._work(partial(colony.report, folder, names, ReportOptions(proposals=proposals, sound=sound)), folder)

        ColonyReportDialog(self, self._chosen_text(), self._beside("results"), report).open()

    def _beside(self, what: str) -> Path:
        return self.folder.parent / f"{self.folder.name} {what}"

    def _work(self, work: _Work, out: Path | None) -> None:
        def run(progress: Progress) -> None:
            self._threads.post(partial(self._worked, work, out, work(progress=progress)))

        self._stop_counting()
        self.details_button.hide()
        self.page_button.hide()
        self._working = self._start("Starting", run)
        self._enable()

    def _worked(self, work: _Work, out: Path | None, outcome: Outcome) -> None:
        text = f"Wrote {counted(len(outcome.files), 'file')} to {out}." if out else "Labelling is done."
        if problems := outcome.problems:
            text += f" {counted(len(problems), 'problem')}: {problems[0]}"
        self._finish(outcome, text, "alarm" if problems else "muted")
        if out and out / PAGE in outcome.files:
            self._page = out / PAGE
            self.page_button.show()
        if kept := [str(problem.path) for problem in problems if isinstance(problem, InTheWay)]:
            question = f"{counted(len(kept), 'file')} could not be written, such as {Path(kept[0]).name}."
            answers = {"Replace": lambda: self._work(partial(work, overwrite=True), out)}
            ask(self, question, _IN_THE_WAY, answers, more="\n".join(kept[:_MOST_LISTED]))

    def _finish(self, outcome: Outcome, text: str, role: str) -> None:
        self._outcome = Outcome(problems=outcome.problems, notes=outcome.notes or [text])
        self.details_button.show()
        self.say(text, role)

    def _show_details(self) -> None:
        lines = [*map(str, self._outcome.problems), *self._outcome.notes]
        ask(self, "\n".join(lines[:8]), "", {}, more="\n".join(lines[:_MOST_LISTED]) * (len(lines) > 8))

    def _open_page(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self._page))

    def _cancel(self) -> None:
        if self._working:
            self._working.cancel()
