"""The Results tab: whose song, on what basis, and the section that shows it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QAbstractSpinBox, QFileDialog, QStackedWidget, QTabBar

from ortolan.analysis.conditions import EVERYTHING, Condition, listed_condition
from ortolan.analysis.figures import catalogue
from ortolan.analysis.song_dataset import MEASURES, Basis, SongDataset
from ortolan.core.edits import Change, Topic
from ortolan.core.songs import Role
from ortolan.core.wording import counted
from ortolan.features.results.rendering import FILE_KINDS, save_figure
from ortolan.features.results.report_options import ReportOptions
from ortolan.features.results.results import SONG_GAP_RANGE_S, Results
from ortolan.gui.actions import Action
from ortolan.gui.context import Context
from ortolan.gui.job_runner import run_job
from ortolan.gui.keyboard import native
from ortolan.gui.pages import Page
from ortolan.gui.prompt import FocusReturn
from ortolan.gui.results.choosers import ConditionChooser, refill, tag_choices, wide_choice
from ortolan.gui.results.feedback import FeedbackSection
from ortolan.gui.results.individuals import IndividualsSection
from ortolan.gui.results.measures import MeasuresSection
from ortolan.gui.results.overview import OverviewSection
from ortolan.gui.results.report_dialog import ReportDialog
from ortolan.gui.results.roles_dialog import RolesDialog
from ortolan.gui.results.section import Section, Subject, show_value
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
from ortolan.project.settings import CUTOFF

_NOTHING = {
    Basis.CHECKED: "No song is checked yet.\nMark recordings done with Ctrl+Enter in Label, or include the proposals.",
    Basis.PROPOSALS: "There are no labels or proposals yet.\nLabel a few songs, then press Learn and label.",
}
_ROLE_TEXTS = {Role.CALL: "a call", Role.INTRODUCTORY: "an introductory note"}
_Collected = tuple[SongDataset, SongDataset, dict[str, Subject], dict[str, Role]]
"""Everything, what the filters leave, each individual of that, and the guessed roles."""
_WHILE_LABELLING_MS = 3000
"""Proposals arrive many times a second, and nobody can read results that change as often."""


class ResultsPage(Page):
    def __init__(self, context: Context, table: Sequence[Action]) -> None:
        super().__init__(context, table)
        self.overview, self.songs = OverviewSection(context), SongsSection(context)
        self.syntax, self.measures = SyntaxSection(context), MeasuresSection(context)
        self.feedback, self.individuals = FeedbackSection(context), IndividualsSection(context)
        sections = {"Overview": self.overview, "Songs": self.songs, "Syntax": self.syntax, "Measures": self.measures}
        sections |= {"Feedback": self.feedback, "Individuals": self.individuals}
        self._sections: list[Section] = list(sections.values())
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self._stack = QStackedWidget()
        self.empty = label("Collecting syllables…", "muted", True, Qt.AlignmentFlag.AlignCenter)
        self._stack.addWidget(self.empty)
        self._stack.setContentsMargins(14, 10, 14, 8)
        for title, section in sections.items():
            index = self.tabs.addTab(title)
            if section in (self.feedback, self.individuals):
                self.tabs.setTabVisible(index, False)
            self._stack.addWidget(section)
        self.individual, self.basis = wide_choice(10), wide_choice(15, [each.capitalize() for each in Basis])
        self.basis.setCurrentIndex(max(self.basis.findText(context.workspace.results.choice("basis")), 0))
        self.tag, self.days = wide_choice(12), ConditionChooser(with_tags=False)
        self.cutoff = number_box(0, 99, " %", 5, 0)
        self.cutoff.setToolTip(tooltip("A proposal with less confidence does not count, and is a hole in its song"))
        self._cutoff_title = label("Cut-off", "muted")
        self.warning, self.advice = ElidedLabel("alarm"), ElidedLabel("doubt")
        self.roles_button = button("Roles…", self.commands["roles"].trigger, help=self.commands["roles"].toolTip())
        self.advice_button = button("Set roles…", self.commands["roles"].trigger, "link")
        for each in (
            self.individual,
            self.tag,
            self.cutoff,
            self._cutoff_title,
            self.warning,
            self.advice,
            self.advice_button,
        ):
            each.hide()
        self.song_gap = number_box(1000 * SONG_GAP_RANGE_S[0], 1000 * SONG_GAP_RANGE_S[1], " ms", 50, 0)
        self.song_gap.setToolTip(tooltip("A longer silence ends a song"))
        self.coverage = ElidedLabel("muted")
        self.open_report = button("Open the report", self._open_report, "link")
        self.open_report.hide()
        self.save_button = button("Save figure…", self.commands["save_figure"].trigger)
        self.report_button = action_button(self.commands["report"])
        top = row(self.tabs, STRETCH, self.individual, self.tag, self.days, self.basis, margin=(0, 4, 14, 0))
        settings = self._cutoff_title, self.cutoff, label("Song gap", "muted"), self.song_gap, self.roles_button, 8
        buttons = self.save_button, self.report_button
        bottom = row(self.coverage, *settings, *buttons, margin=(14, 0, 14, 8), grow=self.coverage)
        notices = column(self.warning, row(self.advice_button, self.advice, grow=self.advice), margin=(14, 4, 14, 0))
        parts = top, notices, self._stack, row(STRETCH, self.open_report, margin=(14, 0, 14, 0)), bottom
        self.setLayout(column(Panel(column(*parts, margin=2, spacing=0, grow=self._stack))))
        self._guesses: dict[str, Role] = {}
        self._dataset: SongDataset | None = None
        self._subjects: dict[str, Subject] = {}
        self._report_page = Path()
        self._later = delayed(self, self._collect, _WHILE_LABELLING_MS)
        self.commands.bind(report=self._write_report, save_figure=self._choose_figure_file)
        self.commands.bind(roles=lambda: RolesDialog(self, context, self._guesses).open())
        self.tabs.currentChanged.connect(self._show)
        self.individual.currentIndexChanged.connect(self._show)
        for signal in (self.basis.currentIndexChanged, self.tag.currentIndexChanged, self.days.changed):
            signal.connect(self._collect)
        self.basis.currentTextChanged.connect(partial(context.workspace.results.remember_choice, "basis"))
        self.cutoff.valueChanged.connect(
            lambda share: context.attempt(partial(context.workspace.edit.set_cutoff, share / 100))
        )
        self.song_gap.valueChanged.connect(
            lambda ms: context.attempt(partial(context.workspace.results.set_song_gap, ms / 1000))
        )
        FocusReturn(
            self, *self.findChildren(QAbstractSpinBox), self.measures.chooser.sequence, self.feedback.chooser.sequence
        )

    @property
    def section(self) -> Section:
        return self._sections[self.tabs.currentIndex()]

    @property
    def _proposals(self) -> bool:
        return list(Basis)[self.basis.currentIndex()] is Basis.PROPOSALS

    @property
    def _subject(self) -> Subject | None:
        return self._subjects.get(self.individual.currentData())

    @property
    def _only(self) -> Condition:
        days = self.days.condition or EVERYTHING
        if not (tagged := listed_condition(self.tag.currentData() or "")):
            return days
        return tagged if days == EVERYTHING else days._replace(name=f"{days.name}, {tagged.name}", tags=tagged.tags)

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
        if self._subject and self.section is self.overview and not self._proposals:
            dataset = self._subject.dataset
            if left := len({one.day for one in dataset.sources}) - len(dataset.days):
                return (
                    f"choose Proposals included, at the top right, to see {counted(left, 'day')} with nothing checked."
                )
        return self.section.ADVICE if self._subject else ""

    def leave(self) -> None:
        self._later.stop()

    def _collect(self) -> None:
        self._later.stop()
        collect = partial(_collect, self.context.workspace.results, self._proposals, self._only)
        self.context.threads.run(collect, self._collected, replaces="dataset")

    def _collected(self, result: _Collected) -> None:
        unfiltered, self._dataset, self._subjects, self._guesses = result
        only, dataset = self._only, self._dataset
        self.days.offer(unfiltered)
        refill(self.tag, [("All tags", ""), *tag_choices(unfiltered)])
        self.tag.setVisible(self.tag.count() > 1)
        if only != self._only:  # That day or tag is gone.
            self._collect()
        refill(self.individual, [(name or "(top folder)", name) for name in self._subjects])
        self.individual.setVisible(any(self._subjects))
        show_value(self.song_gap, 1000 * dataset.song_gap_s)
        show_value(self.cutoff, 100 * self.context.workspace.project.setting(CUTOFF))
        self.warning.setText("These numbers count proposals for recordings that the model does not fit.")
        self.warning.setToolTip(tooltip(" ".join(dataset.warnings)))
        guessed = (f"{name} looks like {_ROLE_TEXTS[role]}" for name, role in self._guesses.items())
        self.advice.setText(f"{', and '.join(guessed)}. Until you say so, every type counts as song.")
        for widgets, shown in (
            ((self.cutoff, self._cutoff_title), self._proposals),
            ((self.warning,), dataset.warnings),
            ((self.advice, self.advice_button), self._guesses),
        ):
            for each in widgets:
                each.setVisible(bool(shown))
        nothing = native(_NOTHING[dataset.basis])
        self.empty.setText(f"No syllables count in {only.name}." if len(unfiltered.rows) else nothing)
        self._show()

    def _show(self) -> None:
        subject = self._subject
        for index, section in enumerate(self._sections):
            # Qt forgets to lay the tabs out again if a later call changes nothing.
            if subject and section.applies(subject) != self.tabs.isTabVisible(index):
                self.tabs.setTabVisible(index, section.applies(subject))
                self.tabs.updateGeometry()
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
            chosen = (section.chooser.chosen for section in (self.measures, self.feedback))
            options = ReportOptions(
                dataset.basis is Basis.PROPOSALS,
                conditions,
                only=self._only,
                ignore_repeats=dataset.ignore_repeats,
                contexts=[each.name for each in chosen if (each.before or each.after) and len(each.rows_in(dataset))],
                plots=[name for name in MEASURES if name == self.measures.measure.currentData()],
                **self.measures.choices._asdict(),
            )
            ReportDialog(self, self.context, options, dataset.coverage, self._offer_report).open()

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


def _collect(results: Results, proposals: bool, only: Condition) -> _Collected:
    unfiltered = results.singing(proposals, ignore_repeats=bool(results.choice("ignore repeats")))
    dataset = unfiltered if only == EVERYTHING else replace(unfiltered.where(only.holds), only=only.name)
    colours = results.colours(dataset)
    subjects = {name: Subject(own, colours, dataset) for name, own in dataset.by_individual() if len(own.rows)}
    for each in subjects.values():
        _ = each.dataset.targets, each.dataset.coverage  # Worked out here, so that the window does not wait.
    return unfiltered, dataset, subjects, results.guess_roles(unfiltered)
