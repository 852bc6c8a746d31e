"""Comparing the project with a second person's labels, and drawing a sample for them to label blind."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from ortolan.api.comparing import ComparisonOutcome, compare_with
from ortolan.api.workspace import Workspace
from ortolan.core.edits import Change, Place, Topic
from ortolan.core.errors import OrtolanError
from ortolan.core.progress import Progress
from ortolan.core.wording import counted
from ortolan.features.compare.blind_sample import USUAL_SYLLABLES, free_folder, write_sample
from ortolan.features.compare.comparison import Comparison
from ortolan.features.compare.settling import other_versions, send_to_review
from ortolan.features.compare.tables import summary, write_comparison
from ortolan.features.outcome import Outcome
from ortolan.gui.context import Context
from ortolan.gui.job_runner import JobRunner, run_job
from ortolan.gui.keyboard import native
from ortolan.gui.review.compare_tables import AgreementMatrix, DifferenceList
from ortolan.gui.review.mode import Mode
from ortolan.gui.widgets import STRETCH, button, column, label, number_box, row
from ortolan.io.export.writing import Written

_WHAT_IT_IS = (
    "Choose a colleague’s annotation file, project or folder on the left. You get the agreement, Cohen’s kappa and "
    "every difference, and no label changes.\n\n"
    "For the figure that papers report, draw a blind sample. A second person opens that folder, labels it and marks "
    "each clip done. Then compare with the folder."
)
_TABLES_HEIGHT = 300


def _send(workspace: Workspace, comparison: Comparison) -> None:
    send_to_review(workspace.project, comparison)
    workspace.review.update()


class CompareMode(Mode):
    settling_wanted = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context, highlight_opacity=0.0)
        self.comparison: Comparison | None = None
        self._runner = JobRunner(self, context)
        self.matrix, self.list = AgreementMatrix(), DifferenceList()
        self.agreement, self.figures = label(role="hero"), label(wrap=True, align=Qt.AlignmentFlag.AlignTop)
        self.notes = label(role="muted", wrap=True, align=Qt.AlignmentFlag.AlignTop)
        self.notes.setMinimumHeight(1)
        self.sample_size = number_box(10, 100_000, " syllables", step=100, decimals=0)
        self.sample_size.setValue(USUAL_SYLLABLES)
        self.sample_size.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.settle_button = button(native("Settle in the queue  (Enter)"), self.accept, "primary")
        self.save_button = button("Save the tables…", partial(self._pick, "Save the tables in", self.save))
        tables = QWidget()
        tables.setFixedHeight(_TABLES_HEIGHT)
        matrix = column(label("Here (down) and theirs (across)", "heading"), self.matrix, spacing=2)
        tables.setLayout(
            row(matrix, column(label("Differences", "heading"), self.list, spacing=2), margin=(12, 0, 0, 0), spacing=14)
        )
        self.lay_out(tables, self.settle_button, self.save_button, button("Play", self.item_view.play))
        self.item_view.lanes.envelope.hide()
        sources = row(button("A file…", self.pick_file), button("A folder…", self.pick_folder))
        sample = row(self.sample_size, button("Draw…", self.pick_sample_folder))
        parts = label("Compare with", "heading"), sources, 4, self.agreement, self.figures, self.notes
        self.side.setLayout(column(*parts, STRETCH, label("Blind sample for a second person", "heading"), sample))
        self.list.selectionModel().currentRowChanged.connect(self._show_difference)
        self._runner.changed.connect(self._describe)
        self._problem = ""
        self._describe()

    def refresh(self, change: Change) -> None:
        if change.topics & (Topic.DECISIONS | Topic.RECORDINGS | Topic.SETTINGS):
            self.item_view.refresh()

    def pick_file(self) -> None:
        self._pick("Compare with an annotation or project file", self.start, QFileDialog.FileMode.ExistingFile)

    def pick_folder(self) -> None:
        self._pick("Compare with a folder", self.start)

    def pick_sample_folder(self) -> None:
        self._pick("Choose where to put the sample", self.draw_sample)

    def start(self, second: Path) -> None:
        self.comparison, self._problem = None, ""
        self._runner.start("Comparing", partial(compare_with, self.workspace, second), self._take, self._refuse)

    def draw_sample(self, out: Path) -> None:
        """`out` gets a new folder for it, unless it is empty."""
        project, syllables = self.workspace.project, int(self.sample_size.value())

        def draw(progress: Progress) -> Outcome:
            return write_sample(project, free_folder(out, project), syllables, progress=progress)

        def done(outcome: Outcome) -> None:
            self.context.say(f"{outcome.notes[0]} A second person can now open {outcome.files[0].parent} and label it.")

        run_job(self.context, "Drawing a sample", draw, done)

    def save(self, out: Path) -> None:
        def done(written: Written) -> None:
            if written.problems:
                self.context.warn(str(written.problems[0]))
            else:
                self.context.say(f"Wrote {', '.join(file.name for file in written.files)} in {out}.")

        if self.comparison:
            self.context.threads.run(partial(write_comparison, self.comparison, out), done)

    def accept(self) -> None:
        if self.comparison and self.comparison.differences:
            self.context.threads.run(
                partial(_send, self.workspace, self.comparison), lambda _: self.settling_wanted.emit()
            )

    def label(self, name: str) -> None:
        self.context.say(
            native("Press Enter to settle the differences in the queue, where both versions are kept until then.")
        )

    def reject(self) -> None:
        self.label("")

    def step(self, by: int) -> None:
        if self.comparison:
            self.list.selectRow(min(max(self.list.currentIndex().row() + by, 0), len(self.comparison.differences) - 1))

    def return_to(self, place: Place) -> bool:
        return False

    def _pick(
        self, title: str, use: Callable[[Path], None], kind: QFileDialog.FileMode = QFileDialog.FileMode.Directory
    ) -> None:
        dialog = QFileDialog(self, title, str(self.workspace.folder.parent), fileMode=kind)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(lambda name: use(Path(name)))
        dialog.open()

    def _take(self, outcome: ComparisonOutcome) -> None:
        assert outcome.comparison
        self.comparison = comparison = outcome.comparison
        self.agreement.setText(f"{comparison.agreement:.2%} agree")
        self.figures.setText("\n\n".join(summary(comparison)[:-1]))
        self.notes.setText("\n".join([*comparison.notes, *map(str, outcome.problems[:3])]))
        self.title.setText(counted(len(comparison.differences), "difference"))
        self.explanation.setText(f"from {comparison.second}. Their version is dashed.")
        self.settle_button.setEnabled(bool(comparison.differences))
        self.matrix.show_comparison(comparison)
        self.list.show_comparison(comparison)
        self.item_view.dismiss("The two agree everywhere.")
        self.caption.setText("")
        self.list.selectRow(0)

    def _refuse(self, error: OrtolanError) -> None:
        self._problem = "\n\n".join([str(error), *getattr(error, "__notes__", [])[:3]])

    def _show_difference(self) -> None:
        if self.comparison and (index := self.list.currentIndex().row()) >= 0:
            difference = self.comparison.differences[index]
            if recording := self.workspace.project.recording_at(difference.file):
                (other,) = other_versions(self.comparison, slice(index, index + 1))
                self.item_view.present(Place(recording.id, difference.span), other=other)
                self.item_view.lanes.track.select(None, cursor_s=min(difference.span[0], other.onset_s))
                self.caption.setText(self.item_view.caption)

    def _describe(self) -> None:
        self.setCurrentWidget(self.work if self.comparison else self.empty)
        for part in (self.agreement, self.figures, self.notes):
            part.setVisible(self.comparison is not None)
        if self._runner.running:
            self.empty.say("Comparing…")
        elif self._problem:
            self.empty.say("They could not be compared", self._problem)
        else:
            self.empty.say("How well do two people agree?", _WHAT_IT_IS)
        if self.comparison:
            self.advise(
                "save the tables"
                + native(", then press Enter to settle the differences") * bool(self.comparison.differences)
                + "."
            )
        else:
            self.advise("choose a colleague’s labels to compare with, or draw a blind sample.")
