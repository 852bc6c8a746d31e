"""Exporting: what, how and where, with what the format cannot hold said beforehand."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QComboBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QRadioButton,
    QTextBrowser,
    QWidget,
)

from ortolan.analysis.conditions import tags
from ortolan.core.edits import SYLLABLES
from ortolan.core.wording import counted
from ortolan.features.export.exporting import ExportPlan
from ortolan.gui.context import Context
from ortolan.gui.dialogs.base import PreviewDialog
from ortolan.gui.job_runner import run_job
from ortolan.gui.keyboard import native
from ortolan.gui.widgets import Panel, ask, button, choice, column, label, row
from ortolan.io.export.writing import Written
from ortolan.io.formats.registry import FORMATS
from ortolan.project import settings
from ortolan.project.editing.tiers import DerivedTier

_TYPING_MS = 250
_MOST_LISTED = 200


class ExportRequest(NamedTuple):
    format: str
    folder: Path | None
    checked_only: bool


class ExportDialog(PreviewDialog):
    def __init__(self, parent: QWidget, context: Context) -> None:
        super().__init__(parent, "Export labels", 640, "Export", context.threads)
        self._context = context
        self._exporting = context.workspace.on_tier(SYLLABLES).exporting
        self._plan: ExportPlan | None = None
        self.format = choice()
        for name, each in FORMATS.items():
            if each.writable:
                ending = each.shared_name or each.suffix
                self.format.addItem(each.title if ending in each.title else f"{each.title}  ({ending})", name)
        self.format.setCurrentIndex(max(self.format.findData(context.preferences.text("export/format")), 0))
        self.everything, self.checked = self._either("Everything, proposals included", "Only what has been checked")
        self.to_folder, self.beside = self._either("In a folder", "Beside the audio, where evsonganaly looks")
        project = context.workspace.folder
        usual = str(project.parent / f"{project.name} labels")
        self.folder = QLineEdit(context.workspace.project.setting(settings.EXPORT_FOLDER) or usual)
        self._browse = button("Choose…", self._choose_folder)
        self._browse.setAutoDefault(False)
        self.notes = QTextBrowser()
        self.notes.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.notes.setFixedHeight(8 * self.fontMetrics().height())
        self.notes.document().setDocumentMargin(0)
        form = QFormLayout(horizontalSpacing=16, verticalSpacing=14)
        form.addRow(label("Format", "muted"), self.format)
        form.addRow(label("What", "muted"), column(self.everything, self.checked))
        self.only = self._ask_which_recordings(form)
        self.derived = {tier: QCheckBox(tier.capitalize()) for tier in DerivedTier}
        self.authors = QCheckBox("Who decided, and when")
        form.addRow(label("Add", "muted"), row(*self.derived.values(), self.authors, None, spacing=14))
        self.derived[DerivedTier.MOTIFS].setVisible(bool(context.workspace.on_tier(SYLLABLES).tiers.motifs()))
        form.addRow(label("Where", "muted"), column(self.to_folder, row(22, self.folder, self._browse), self.beside))
        self.lay_out(form, 6, Panel(column(self.summary, self.notes, margin=12)))
        for signal in (self.format.currentIndexChanged, self.everything.toggled, self.to_folder.toggled):
            signal.connect(self._changed)
        for box in (*self.derived.values(), self.authors):
            box.toggled.connect(self._changed)
        self.only.currentIndexChanged.connect(self._changed)
        self.folder.textChanged.connect(self._changed)
        self._changed()

    @property
    def request(self) -> ExportRequest:
        # A bare name goes next to the project, and Windows' "Copy as path" adds quotes.
        typed = self.folder.text().strip().strip('"')
        folder = self._context.workspace.folder.parent / (Path.home() / typed[2:] if typed[:2] == "~/" else typed)
        return ExportRequest(
            self.format.currentData(), None if self.beside.isChecked() else folder, self.checked.isChecked()
        )

    @property
    def contents(self) -> dict[str, Any]:
        derived = [str(tier) for tier, box in self.derived.items() if box.isChecked()]
        return {"only": self.only.currentData(), "derived": derived, "authors": self.authors.isChecked()}

    def accept(self) -> None:
        if self._plan is None:
            return
        if not (conflicts := self._plan.conflicts):
            self._start(overwrite=False)
            return
        ask(
            self,
            f"Replace {counted(len(conflicts), 'file')} with work from elsewhere?",
            f"Such as {conflicts[0].name}. Ortolan did not write them, they were edited since, or they hold labels "
            "that this project lacks. A copy of each replaced file is kept beside it, ending in .bak.",
            {"Replace": partial(self._start, True), "Keep them, export the rest": partial(self._start, False)},
            more="\n".join(map(str, conflicts[:_MOST_LISTED])),
        )

    def _ask_which_recordings(self, form: QFormLayout) -> QComboBox:
        """Shown only if there are tags, or several days."""
        recordings, box = self._context.workspace.recordings(), choice()
        days = sorted({one.day for one in recordings})
        box.addItem("All recordings", "")
        for text in (*map("=".join, tags(recordings)), *(days if len(days) > 1 else ())):
            box.addItem(text, text)
        form.addRow(label("Of", "muted"), box)
        form.setRowVisible(box, box.count() > 1)
        return box

    def _either(self, first: str, second: str) -> tuple[QRadioButton, QRadioButton]:
        group, buttons = QButtonGroup(self), (QRadioButton(first), QRadioButton(second))
        buttons[0].setChecked(True)
        for each in buttons:
            group.addButton(each)
        return buttons

    def _changed(self) -> None:
        self.folder.setEnabled(self.to_folder.isChecked())
        self._browse.setEnabled(self.to_folder.isChecked())
        self._plan = None
        self.notes.clear()
        self.outdate("Looking at what would be written…", _TYPING_MS if self.folder.hasFocus() else 0)

    def preview(self) -> None:
        if self.to_folder.isChecked() and not self.folder.text().strip():
            self.say("Choose a folder.", "doubt")
            return
        self.work_out(partial(self._exporting.plan, *self.request, **self.contents), self._show_plan)

    def _show_plan(self, plan: ExportPlan) -> None:
        if not plan.recordings:
            why = (
                native("Nothing is checked yet. Ctrl+Enter marks a recording done.") if self.checked.isChecked() else ""
            )
            self.say(why or "There are no recordings to export.", "doubt")
            return
        self._plan = plan
        self.say(f"The labels of {counted(plan.recordings, 'recording')} will be written.")
        notes = plan.losses or ["This format holds everything."]
        if plan.conflicts:
            notes = [f"In the way: {counted(len(plan.conflicts), 'file')} from elsewhere. You will be asked.", *notes]
        self.notes.setPlainText("\n".join(f"•  {note}" for note in notes))

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Export to", self.folder.text()):
            self.folder.setText(folder)

    def _start(self, overwrite: bool) -> None:
        context, request = self._context, self.request
        context.preferences.setValue("export/format", request.format)
        if request.folder:
            context.workspace.project.remember(settings.EXPORT_FOLDER, str(request.folder))
        kept = set() if overwrite or not self._plan else {str(path) for path in self._plan.conflicts}
        write = partial(self._exporting.write, *request, overwrite, **self.contents)
        run_job(context, "Exporting", write, partial(_announce, context, request, kept))
        super().accept()


def _announce(context: Context, request: ExportRequest, kept: set[str], written: Written) -> None:
    failed = [problem for problem in written.problems if str(problem.path) not in kept]
    context.workspace.activities.report(failed)
    text = f"Exported {counted(len(written.files), 'file')} "
    text += f"to {request.folder}." if request.folder else "beside the audio."
    if written.backups:
        text += f" Kept {counted(len(written.backups), 'backup')}."
    if kept:
        text += f" Left {counted(len(kept), 'file')} untouched."
    if failed:
        text += f" {counted(len(failed), 'file')} failed: {failed[0]}"
    (context.warn if failed else context.say)(text)
