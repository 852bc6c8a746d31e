"""The Models tab."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from ortolan.core.edits import Change, Topic
from ortolan.gui.actions import Action
from ortolan.gui.context import Context
from ortolan.gui.models.curve_view import CurveView
from ortolan.gui.models.experiment_view import ExperimentView
from ortolan.gui.models.held_out_view import HeldOutView
from ortolan.gui.models.history_panel import HistoryPanel
from ortolan.gui.models.individuals_view import IndividualsView
from ortolan.gui.models.method_panel import MethodPanel
from ortolan.gui.pages import Page
from ortolan.gui.widgets import Panel, column, row

_SIDE_WIDTH = 304


class ModelsPage(Page):
    def __init__(self, context: Context, table: Sequence[Action]) -> None:
        super().__init__(context, table)
        self.method, self.history = MethodPanel(context), HistoryPanel(context)
        self.tabs = QTabBar(drawBase=False, expanding=False)
        self._stack = QStackedWidget()
        self._views: list[ExperimentView[Any]] = [HeldOutView(context), CurveView(context), IndividualsView(context)]
        for title, view in zip(("Accuracy", "Learning curve", "Individuals"), self._views, strict=True):
            self.tabs.addTab(title)
            self._stack.addWidget(view)
        self._tested = False
        side = QWidget()
        side.setLayout(column(self.method, self.history, spacing=8))
        side.setFixedWidth(_SIDE_WIDTH)
        self.setLayout(row(side, Panel(column(self.tabs, self._stack, margin=2, spacing=0)), spacing=8))
        self.commands.bind(test=lambda: self.view.toggle(), options=self.method.edit_options)
        self.commands.bind(start_from=self.history.start_from, save=self.history.save)
        self.tabs.currentChanged.connect(self._stack.setCurrentIndex)
        self.tabs.currentChanged.connect(self.next_step_changed)

    @property
    def view(self) -> ExperimentView[Any]:
        return self._views[self.tabs.currentIndex()]

    def refresh(self, change: Change) -> None:
        if change.topics & (Topic.MODELS | Topic.SETTINGS):
            self.method.refresh()
        self.history.refresh()
        for view in self._views:
            view.edits += bool(change.topics & (Topic.DECISIONS | Topic.RECORDINGS))
            view.refresh()
        accuracy = self._views[0]
        # The first answer comes unasked. After that the user decides, so that a list they work through stays put.
        self._tested |= accuracy.running or accuracy.result is not None
        labelled = any(each.confirmed for each in self.context.types.by_name.values())
        if labelled and not self._tested and not self.context.workspace.activities.current:
            self._tested = True
            accuracy.toggle()
        self.next_step_changed.emit()

    def next_step(self) -> str:
        view = self._views[0]
        if view is not self.view or (report := view.result) is None or view.outdated:
            return ""
        if report.slips:
            return "click each label that looks like a slip, and correct it if it is one."
        if needing := [score.label for score in report.needing_examples()]:
            return f"label more examples of {', '.join(needing)}."
        return ""
