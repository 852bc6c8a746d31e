"""The confusion matrix, whose cells can be opened."""

import math
from typing import Any

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from ortolan.core.wording import counted
from ortolan.features.evaluation.tables import confusion_table, describe_cell, matrix_cells
from ortolan.gui import theme
from ortolan.gui.results.text_table import Index, Role, TextModel, TextTable
from ortolan.gui.widgets import tooltip
from ortolan.learn.evaluation.held_out import HeldOutReport

_WIDEST_LABEL = 110


class _MatrixModel(TextModel):
    """Column 0 is hidden, since the rows' headings show it."""

    def show(self, report: HeldOutReport) -> None:
        self._report, self._cells = report, matrix_cells(report)
        self._totals = [sum(report.count(*cell) for cell in row) for row in self._cells]
        table = confusion_table(report)
        self.reset(table.rows, [(name, name) for name in table.header])

    def cell(self, index: Index) -> tuple[str, str] | None:
        """None unless it holds any syllable."""
        row, column = self._cells[index.row()], index.column() - 1
        return row[column] if 0 <= column < len(row) and self._report.count(*row[column]) else None

    def alignment(self, column: int) -> Qt.AlignmentFlag:
        return Qt.AlignmentFlag.AlignCenter

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) if index.isValid() and self.cell(index) else Qt.ItemFlag.ItemIsEnabled

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role in (Role.BackgroundRole, Role.ToolTipRole) and (cell := self.cell(index)):
            count, colours = self._report.count(*cell), theme.current()
            if role == Role.ToolTipRole:
                return tooltip(f"{describe_cell(*cell)}: {counted(count, 'sound')}")
            if cell[0] == cell[1]:
                return theme.faded(colours.good, 0.18)
            share = count / (self._totals[index.row()] if cell[0] else max(self._totals))
            return theme.faded(colours.alarm, 0.25 + 0.45 * math.sqrt(share))
        return super().data(index, role)


class _CellDelegate(QStyledItemDelegate):
    """The open cell is outlined, since a tint would be lost among the cells' own."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(QPen(theme.current().text, 2))
            painter.drawRect(option.rect.adjusted(1, 1, -1, -1))


class ConfusionMatrix(TextTable):
    _model: _MatrixModel
    opened = Signal(str, str)
    """The cell's true and found labels."""

    def __init__(self) -> None:
        super().__init__(model=_MatrixModel)
        self.setShowGrid(True)
        self.setSelectionBehavior(self.SelectionBehavior.SelectItems)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCornerButtonEnabled(False)
        self.setStyleSheet("QTableCornerButton::section { background: transparent; border: none; }")
        self.horizontalHeader().setMinimumSectionSize(20)
        self.verticalHeader().setMaximumWidth(_WIDEST_LABEL)
        self.verticalHeader().show()
        self.setItemDelegate(_CellDelegate(self))
        self.clicked.connect(self._open)
        self.activated.connect(self._open)
        self._widths: list[int] = []

    def present_report(self, report: HeldOutReport) -> None:
        self._model.show(report)
        self.hideColumn(0)
        # The error comes first, where many types cannot push it out of sight.
        header = self.horizontalHeader()
        for column in range(header.count()):
            header.moveSection(header.visualIndex(column), column)
        header.moveSection(header.count() - 1, 1)
        advance = self.fontMetrics().horizontalAdvance
        _, *columns = zip((name for name, _ in self._model.headings), *self.rows, strict=True)
        self._widths = [min(advance(max(column, key=len)) + 16, _WIDEST_LABEL) for column in columns]
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        """Cells grow into spare room, up to a comfortable size."""
        if not self._widths:
            return
        line, types = self.fontMetrics().height(), len(self._widths) - 2
        even = min((self.viewport().width() - sum(self._widths[types:])) // max(types, 1), 4 * line)
        if sum(max(width, even) for width in self._widths) > self.viewport().width():
            even = 0
        for column, width in enumerate(self._widths, 1):
            self.setColumnWidth(column, max(width, even))
        self.verticalHeader().setDefaultSectionSize(
            min(max(self.viewport().height() // (types + 1), line + 8), 2 * line + 4)
        )

    def _open(self, index: QModelIndex) -> None:
        if cell := self._model.cell(index):
            self.opened.emit(*cell)
