"""Accuracy against the number of training songs."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QMenu, QPushButton

from ortolan.analysis.figures.accuracy import AccuracyChart, AccuracyCurve, draw_charts
from ortolan.core.progress import Progress
from ortolan.gui.context import Context
from ortolan.gui.models.experiment_view import ExperimentView
from ortolan.gui.results.figure_view import FigureView
from ortolan.gui.widgets import STRETCH, choice, column, label, menu_text, row, tooltip
from ortolan.learn.classic.features import FEATURE_SETS, PAPERS_SET
from ortolan.learn.evaluation.learning_curve import LearningCurves
from ortolan.learn.methods import METHODS

_LONGEST_LIST = 18


class CurveView(ExperimentView[LearningCurves]):
    def __init__(self, context: Context) -> None:
        purpose = "Models learn from 3, 6, 9 … of your songs, five times over, and name the syllables of others."
        super().__init__(context, "Will labelling more songs pay?", purpose)
        self.left_out: set[str] = set()
        self.methods = {name: QCheckBox(name) for name in METHODS}
        for name, box in self.methods.items():
            box.setToolTip(tooltip(METHODS[name].title))
            box.clicked.connect(self.refresh)
        self._own_method = ""
        self.features = choice(["Usual features"])
        for name in FEATURE_SETS:
            self.features.addItem(f"{name} features", name)
        self.features.setMinimumContentsLength(12)
        self.features.setToolTip(tooltip("One set of features for the SVMs and nearest neighbours alike"))
        self.features.activated.connect(self.refresh)
        self.leave_out = QPushButton()
        self.leave_out.setMenu(QMenu(self))
        self.leave_out.menu().aboutToShow.connect(self._list_types)
        self.chart, self.setup = FigureView(context.threads), label(role="muted", wrap=True)
        self.body.setLayout(column(self.chart, self.setup))
        boxes = self.methods.values()
        for control in (*boxes, self.leave_out):
            control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.lay_out(4, row(label("Compare", "heading"), *boxes, STRETCH, self.features, self.leave_out, spacing=12))

    def conditions(self) -> object:
        return super().conditions(), self._chosen(), self.features.currentData(), sorted(self.left_out)

    def refresh(self) -> None:
        if (own := self.context.workspace.learning.method) != self._own_method:
            for name in {own, self._own_method} - {""}:
                self.methods[name].setChecked(name == own)
            self._own_method = own
        self.left_out &= {name for name, each in self.context.types.by_name.items() if each.confirmed}
        names = ", ".join(sorted(self.left_out))
        shown = names if len(names) <= _LONGEST_LIST else f"{len(self.left_out)} types"
        self.leave_out.setText(menu_text(f"Without {shown}" if names else "Leave out types"))
        self.features.setEnabled(any(method in PAPERS_SET for method in self._chosen()))
        super().refresh()

    def experiment(self) -> Callable[[Progress], LearningCurves]:
        features = self.features.currentData() if self.features.isEnabled() else None
        options = {"features": features} if features else {}
        return partial(self.evaluator.learning_curves, self._chosen(), options, sorted(self.left_out))

    def present(self, result: LearningCurves) -> None:
        headline, _, detail = result.verdict.partition(": ")
        self.headline.setText(headline)
        self.detail.setText(detail[:1].upper() + detail[1:])
        self.setup.setText(f"{result.setup} Bars show one standard deviation.")
        curves = [AccuracyCurve(one.method, result.sizes, one.accuracies.tolist()) for one in result.curves]
        chart = AccuracyChart("Training songs", curves, [str(size) for size in result.sizes])
        self.chart.present(partial(draw_charts, "Accuracy, averaged over types (%)", [chart]))

    def _chosen(self) -> list[str]:
        """The project's own comes first, so that the verdict is about it."""
        chosen = [name for name, box in self.methods.items() if box.isChecked()] or [self._own_method]
        return sorted(chosen, key=lambda name: name != self._own_method)

    def _list_types(self) -> None:
        menu = self.leave_out.menu()
        menu.clear()
        for name, each in self.context.types.by_name.items():
            if each.confirmed:
                action = menu.addAction(menu_text(name))
                action.setCheckable(True)
                action.setChecked(name in self.left_out)
                action.triggered.connect(partial(self._toggle_type, name))

    def _toggle_type(self, name: str) -> None:
        self.left_out ^= {name}
        self.refresh()
