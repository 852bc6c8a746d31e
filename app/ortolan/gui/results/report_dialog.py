"""Writing the report: where, and what besides the tables and figures."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QFormLayout, QLineEdit, QWidget

from ortolan.analysis.conditions import Condition
from ortolan.api.reporting import write_report
from ortolan.core.wording import counted
from ortolan.features.outcome import Outcome
from ortolan.features.results.report import PAGE
from ortolan.features.results.report_options import ReportOptions
from ortolan.gui.context import Context
from ortolan.gui.dialogs.base import Dialog
from ortolan.gui.job_runner import run_job
from ortolan.gui.widgets import ask, button, choice, column, label, menu_text, row
from ortolan.io.export.own_files import InTheWay
from ortolan.project import settings

_CLIPS = {"None": 0, "20 of each type": 20, "200 of each type": 200, "Every syllable": None}
_MOST_LISTED = 200
_IN_THE_WAY = "What is in their place was edited, or is not Ortolan’s. If you replace it, a .bak copy is kept."
_Written = Callable[[Path], None]
"""It is told the web page's path."""


class ReportDialog(Dialog):
    def __init__(
        self,
        page: QWidget,
        context: Context,
        options: ReportOptions,
        coverage: str,
        written: _Written,
    ) -> None:
        super().__init__(page, "Write report", 600)
        self._page, self._context, self._written = page, context, written
        self._options, conditions = options, [each for each in options.compare if isinstance(each, Condition)]
        project = context.workspace.folder
        usual = str(project.parent / f"{project.name} results")
        self.folder = QLineEdit(context.workspace.project.setting(settings.REPORT_FOLDER) or usual)
        browse = button("Choose…", self._choose_folder)
        browse.setAutoDefault(False)
        self.sound = QCheckBox("Pitch, amplitude and the other measures that read all the audio")
        self.sound.setChecked(True)
        sides = " beside ".join(condition.name for condition in conditions)
        self.compare = QCheckBox(menu_text(sides) or "Two days or tags side by side, once you choose them in Syntax")
        self.compare.setChecked(bool(conditions))
        self.compare.setEnabled(bool(conditions))
        self.pdf = QCheckBox("Figures as PDF too")
        self.clips = choice(_CLIPS)
        form = QFormLayout(horizontalSpacing=16, verticalSpacing=14)
        form.addRow(label("Folder", "muted"), row(self.folder, browse))
        form.addRow(label("Include", "muted"), column(self.sound, self.compare, self.pdf))
        form.addRow(label("Audio clips", "muted"), self.clips)
        self.write_button = self.add_main_button("Write")
        self.folder.textChanged.connect(lambda text: self.write_button.setEnabled(bool(text.strip())))
        about = label("A web page, CSV tables, and figures as PNG and SVG, for every individual.", "muted", True)
        self.lay_out(label(coverage, "strong", True), about, 6, form)

    def accept(self) -> None:
        folder = self._context.workspace.folder.parent / Path(self.folder.text().strip().strip('"')).expanduser()
        options = replace(
            self._options,
            compare=self._options.compare if self.compare.isChecked() else (),
            clips=_CLIPS[self.clips.currentText()],
            sound=self.sound.isChecked(),
            pdf=self.pdf.isChecked(),
        )
        self._context.workspace.project.remember(settings.REPORT_FOLDER, str(folder))
        _write(self._page, self._context, folder, options, self._written, overwrite=False)
        super().accept()

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Write the report to", self.folder.text()):
            self.folder.setText(folder)


def _write(
    page: QWidget, context: Context, folder: Path, options: ReportOptions, written: _Written, overwrite: bool
) -> None:
    """It outlives the dialog."""

    def finish(outcome: Outcome) -> None:
        kept = [Path(problem.path) for problem in outcome.problems if isinstance(problem, InTheWay)]
        text = f"Wrote {counted(len(outcome.files), 'file')} to {folder}."
        if failed := [problem for problem in outcome.problems if not isinstance(problem, InTheWay)]:
            context.warn(f"{text} {counted(len(failed), 'file')} failed: {failed[0]}")
        else:
            context.say(text)
        if folder / PAGE in outcome.files:
            written(folder / PAGE)
        if kept:
            question = f"The report lacks {counted(len(kept), 'file')}, such as {kept[0].name}."
            answers = {"Replace": lambda: _write(page, context, folder, options, written, overwrite=True)}
            ask(page, question, _IN_THE_WAY, answers, more="\n".join(map(str, kept[:_MOST_LISTED])))

    run_job(context, "Writing the report", partial(write_report, context.workspace, folder, options, overwrite), finish)
