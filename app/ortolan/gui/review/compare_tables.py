"""A comparison's confusion matrix and its list of differences."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView

from ortolan.features.compare.comparison import Comparison, DifferenceKind, Differences
from ortolan.gui import theme
from ortolan.gui.results.text_table import Index, Role, TextModel, TextTable
from ortolan.gui.views.timeline import clock

_NONE = "none"
_KINDS = {
    DifferenceKind.LABEL: "Label",
    DifferenceKind.ONLY_FIRST: "Only here",
    DifferenceKind.ONLY_SECOND: "Only theirs",
    DifferenceKind.BOUNDS: "Bounds",
}
_HEADINGS = "Recording", "Time", "Here", "Theirs", "Differs"


class _CountsModel(TextModel):
    """Column 0 is hidden, since the rows' headings show it."""

    def alignment(self, column: int) -> Qt.AlignmentFlag:
        return Qt.AlignmentFlag.AlignCenter

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == Role.BackgroundRole and self.rows[index.row()][index.column()]:
            colours = theme.current()
            return theme.faded(*((colours.good, 0.18) if index.column() == index.row() + 1 else (colours.alarm, 0.35)))
        return super().data(index, role)


class AgreementMatrix(TextTable):
    def __init__(self) -> None:
        super().__init__(model=_CountsModel)
        self.setShowGrid(True)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setStyleSheet("QTableCornerButton::section { background: transparent; border: none; }")
        self.verticalHeader().setStyleSheet("QHeaderView::section { padding: 0 6px; }")  # Or j loses its tail.
        self.horizontalHeader().setMinimumSectionSize(20)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)
        self.verticalHeader().setMaximumWidth(110)
        self.verticalHeader().show()

    def show_comparison(self, comparison: Comparison) -> None:
        order = [*range(1, len(comparison.types)), 0]
        names, counts = [comparison.types[index] or _NONE for index in order], comparison.confusion[order][:, order]
        rows = [
            [name, *(f"{count:,}" * bool(count) for count in row)]
            for name, row in zip(names, counts.tolist(), strict=True)
        ]
        self._model.reset(rows, [(name, name) for name in ("", *names)])
        self.hideColumn(0)
        advance = self.fontMetrics().horizontalAdvance
        for column, (name, most) in enumerate(zip(names, counts.max(axis=0).tolist(), strict=True), 1):
            self.setColumnWidth(column, min(max(advance(name), advance(f"{most:,}")) + 16, 110))


class _DifferenceRows(Sequence[Sequence[str]]):
    """Made as they scroll into sight, since there can be hundreds of thousands."""

    def __init__(self, differences: Differences) -> None:
        self._differences = differences

    def __len__(self) -> int:
        return len(self._differences)

    def __getitem__(self, index: Any) -> Any:
        file, span, first, second, kind = self._differences[index]
        return file, clock(span[0], 2), first, second, _KINDS[kind]


class DifferenceList(TextTable):
    def __init__(self) -> None:
        super().__init__(dict.fromkeys(_HEADINGS, ""))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.horizontalHeader().setMinimumSectionSize(20)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    def show_comparison(self, comparison: Comparison) -> None:
        self._model.reset(_DifferenceRows(comparison.differences), self._model.headings)
        self.setColumnWidth(4, self.fontMetrics().horizontalAdvance(max(_KINDS.values(), key=len)) + 24)
