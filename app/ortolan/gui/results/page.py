"""The Results tab: whose song, on what basis, and the section that shows it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QAbstractSpinBox, QFileDialog, QStackedWidget, QTabBar

from ortolan.analysis.figures import catalogue
from ortolan.analysis.song_dataset import Basis, SongDataset
from ortolan.api.workspace import Workspace
from ortolan.core.edits import Change, Topic
from ortolan.features.results.rendering import FILE_KINDS, save_figure
from ortolan.features.results.results import SONG_GAP_RANGE_S
from ortolan.gui.actions import Action
from ortolan.gui.context import Context
from ortolan.gui.job_runner import run_job
from ortolan.gui.pages import Page
from ortolan.gui.prompt import FocusReturn
from ortolan.gui.results.measures import MeasuresSection
from ortolan.gui.results.overview import OverviewSection
from ortolan.gui.results.report_dialog import ReportDialog
from ortolan.gui.results.section import Section, Subject, refill, wide_choice
from ortolan.gui.results.sequences import SyntaxSection
from ortolan.gui.results.songs import SongsSection
from ortolan.gui.widgets import (
    STRETCH,
    ElidedLabel,
    Panel,
    action_button,
    button,
    column,
    delayed,
    label,
    number_box,
    row,
    set_role,
    tooltip,
)

_NOTHING = {
    Basis.CHECKED: "No song is checked yet.\nMark recordings done with Ctrl+Enter in Label, or include the proposals.",
    Basis.PROPOSALS: "There are no labels or proposals yet.\nLabel a few songs, then press Learn and label.",
}
_WHILE_LABELLING_MS = 3000
"""Proposals arrive many times a second, and nobody can read results that change as often."""


class ResultsPage(Page):
    def __init__(self, context: Context, table: Sequence[Action]) -> None:
        super().__init__(context, table)
        self.overview, self.songs = OverviewSection(context), SongsSection(context)
        self.syntax, self.measures = SyntaxSection(context), MeasuresSection(context)
        sections = {"Overview": self.overview, "Songs": self.songs, "Syntax": self.syntax, "Measures": self.measures}
        self._sections: list[Section] = list(sections.values())
        self.tabs = QTabBar(drawBase=False, expanding=False)
        self._stack = QStackedWidget()
        self.empty = label("Collecting syllables…", "muted", True, Qt.AlignmentFlag.AlignCenter)
        self._stack.addWidget(self.empty)
        self._stack.setContentsMargins(14, 10, 14, 8)
        for title, section in sections.items():
            self.tabs.addTab(title)
            self._stack.addWidget(section)
        self.individual, self.basis = wide_choice(10), wide_choice(15, [each.capitalize() for each in Basis])
        self.individual.hide()
        self.song_gap = number_box(1000 * SONG_GAP_RANGE_S[0], 1000 * SONG_GAP_RANGE_S[1], " ms", 50, 0)
        self.song_gap.setToolTip(tooltip("A longer silence ends a song"))
        self.coverage = ElidedLabel("muted")
        self.open_report = button("Open the report", self._open_report, "link")
        self.open_report.hide()
        self.save_button = button("Save figure…", self.commands["save_figure"].trigger)
        self.report_button = action_button(self.commands["report"])
        gap = label("Song gap", "muted"), self.song_gap
        top = row(self.tabs, STRETCH, self.individual, self.basis, 8, *gap, margin=(0, 4, 14, 0))
        buttons = self.open_report, self.save_button, self.report_button
        bottom = row(self.coverage, *buttons, margin=(14, 0, 14, 8), grow=self.coverage)
        self.setLayout(column(Panel(column(top, self._stack, bottom, margin=2, spacing=0))))
        self._dataset: SongDataset | None = None
        self._subjects: dict[str, Subject] = {}
        self._report_page = Path()
        self._later = delayed(self, self._collect, _WHILE_LABELLING_MS)
        self.commands.bind(report=self._write_report, save_figure=self._choose_figure_file)
        self.tabs.currentChanged.connect(self._show)
        self.individual.currentIndexChanged.connect(self._show)
        self.basis.currentIndexChanged.connect(self._collect)
        self.song_gap.valueChanged.connect(
            lambda ms: context.attempt(partial(context.workspace.results.set_song_gap, ms / 1000))
        )
        FocusReturn(self, *self.findChildren(QAbstractSpinBox))

    @property
    def section(self) -> Section:
        return self._sections[self.tabs.currentIndex()]

    @property
    def _proposals(self) -> bool:
        return list(Basis)[self.basis.currentIndex()] is Basis.PROPOSALS

    @property
    def _subject(self) -> Subject | None:
        return self._subjects.get(self.individual.currentData())

    def refresh(self, change: Change) -> None:
        arrivals = Topic.RECORDINGS | Topic.DECISIONS | (Topic.DERIVED if self._proposals else Topic(0))
        labelling = self._dataset and change.recordings and self.context.workspace.activities.current
        if change.topics & Topic.SETTINGS or (change.topics & arrivals and not labelling):
            self._collect()
        elif change.topics & arrivals and not self._later.isActive():
            self._later.start()

    def typed(self, label: str) -> None:
        self.section.typed(label)

    def next_step(self) -> str:
        return self.section.ADVICE if self._subject else ""

    def leave(self) -> None:
        self._later.stop()

    def _collect(self) -> None:
        self._later.stop()
        collect = partial(_subjects, self.context.workspace, self._proposals)
        self.context.threads.run(collect, self._collected, replaces="dataset")

    def _collected(self, result: tuple[SongDataset, dict[str, Subject]]) -> None:
        self._dataset, self._subjects = result
        refill(self.individual, [(name or "(top folder)", name) for name in self._subjects])
        self.individual.setVisible(any(self._subjects))
        if not self.song_gap.hasFocus():
            with QSignalBlocker(self.song_gap):
                self.song_gap.setValue(1000 * self._dataset.song_gap_s)
        self.empty.setText(_NOTHING[self._dataset.basis])
        self._show()

    def _show(self) -> None:
        subject = self._subject
        self._stack.setCurrentWidget(self.section if subject else self.empty)
        self.coverage.setText(catalogue.caption(subject.dataset) if subject else "")
        set_role(self.coverage, "doubt" if subject and subject.dataset.basis is Basis.PROPOSALS else "strong")
        self.commands.enable(report=bool(subject), save_figure=bool(subject))
        for each in (self.save_button, self.report_button):
            each.setEnabled(bool(subject))
        if subject:
            self.section.present(subject)
        self.next_step_changed.emit()

    def _write_report(self) -> None:
        if dataset := self._dataset:
            conditions = self.syntax.conditions if len(self.syntax.conditions) == 2 else []
            proposals = dataset.basis is Basis.PROPOSALS
            ReportDialog(self, self.context, proposals, dataset.coverage, conditions, self._offer_report).open()

    def _offer_report(self, page: Path) -> None:
        self._report_page = page
        self.open_report.show()

    def _open_report(self) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(self._report_page)):
            self.context.warn(f"No web browser opened it. The report is {self._report_page}.")

    def _choose_figure_file(self) -> None:
        if not (figure := self.section.figure):
            self.context.say("There is no figure to save yet.")
            return
        usual = self.context.workspace.folder.parent / f"{figure.name}.png"
        kinds = ";;".join(f"{kind.upper()} (*.{kind})" for kind in FILE_KINDS)
        name, kind = QFileDialog.getSaveFileName(self, "Save figure", str(usual), kinds)
        if name:
            self.save_figure(
                Path(name if Path(name).suffix[1:].lower() in FILE_KINDS else f"{name}.{kind[:3].lower()}")
            )

    def save_figure(self, path: Path) -> None:
        if (figure := self.section.figure) and (subject := self._subject):
            work = partial(save_figure, figure, catalogue.caption(subject.dataset), path)
            run_job(self.context, "Saving the figure", work, lambda _: self.context.say(f"Saved {path}."))


def _subjects(workspace: Workspace, proposals: bool) -> tuple[SongDataset, dict[str, Subject]]:
    dataset = workspace.results.singing(proposals)
    colours = workspace.results.colours(dataset)
    return dataset, {name: Subject(own, colours) for name, own in dataset.by_individual() if len(own.rows)}
