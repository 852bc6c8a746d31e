"""Transitions and repeats, with two days or conditions side by side."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox

from ortolan.analysis.conditions import Condition
from ortolan.analysis.figures.canvas import Figure
from ortolan.analysis.figures.sequences import SYNTAX_TITLES, ConditionPair
from ortolan.gui.context import Context
from ortolan.gui.results.choosers import ConditionChooser, wide_choice
from ortolan.gui.results.figure_view import FigureView
from ortolan.gui.results.section import Section, Subject
from ortolan.gui.widgets import STRETCH, column, label, row, tooltip


class SyntaxSection(Section):
    ADVICE = "choose two days, folders or tags to see them side by side. Rest the pointer on a number for its counts."

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.kind = wide_choice(14, list(SYNTAX_TITLES.values()))
        self.first, self.second = ConditionChooser(), ConditionChooser("Nothing")
        self.view = FigureView(context.threads)
        self._figures: list[Figure] = []
        bar = row(self.kind, 8, label("of", "muted"), self.first, 8, label("beside", "muted"), self.second, STRETCH)
        self.ignore_repeats = QCheckBox("Ignore repeats")
        self.ignore_repeats.setToolTip(tooltip("A run of one type is one step, as in a canary’s phrases"))
        self.ignore_repeats.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.ignore_repeats.clicked.connect(
            lambda on: context.workspace.results.remember_choice("ignore repeats", "yes" * on)
        )
        bar.addWidget(self.ignore_repeats)
        self.setLayout(column(bar, self.view, spacing=12))
        self.kind.currentIndexChanged.connect(self._draw)
        self.first.changed.connect(self._ask)
        self.second.changed.connect(self._ask)

    @property
    def conditions(self) -> list[Condition]:
        return [condition for chooser in (self.first, self.second) if (condition := chooser.condition)]

    def renew(self, subject: Subject) -> None:
        self.ignore_repeats.setChecked(subject.dataset.ignore_repeats)
        self.first.offer(subject.dataset)
        self.second.offer(subject.dataset)
        self._ask()

    def _ask(self) -> None:
        if self.subject:
            compare = partial(ConditionPair, self.subject.dataset, self.conditions, self.subject.colours)
            self.context.threads.run(compare, self._show, replaces="syntax")

    def _show(self, comparison: ConditionPair) -> None:
        self._figures = comparison.figures()
        self._draw()

    def _draw(self) -> None:
        if self._figures:
            self.figure = self._figures[self.kind.currentIndex()]
            self.view.present(self.figure.draw)
