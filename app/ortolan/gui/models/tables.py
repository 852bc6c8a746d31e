"""Tables of results, and the confusion matrix whose cells can be opened."""

import math
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from ortolan.core.wording import counted
from ortolan.features.evaluation.tables import TextRows, confusion_table, describe_cell, matrix_cells
from ortolan.gui import theme
from ortolan.gui.widgets import tooltip
from ortolan.learn.evaluation.held_out import HeldOutReport

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_ROOT = QModelIndex()
_WIDEST_LABEL = 110


class _TableModel(QAbstractTableModel):
    """The first column of a `TextRows` heads its rows."""

    def __init__(self, parent: QTableView, table: TextRows) -> None:
        super().__init__(parent)
        self.table = table

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.table.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.table.header) - 1

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == Role.DisplayRole:
            return self.table.rows[index.row()][index.column() + 1]
        return Qt.AlignmentFlag.AlignCenter if role == Role.TextAlignmentRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role not in (Role.DisplayRole, Role.ToolTipRole):
            return None
        across = orientation == Qt.Orientation.Horizontal
        text = self.table.header[section + 1] if across else self.table.rows[section][0]
        return text if role == Role.DisplayRole else tooltip(text)


class _MatrixModel(_TableModel):
    def __init__(self, parent: QTableView, report: HeldOutReport) -> None:
        super().__init__(parent, confusion_table(report))
        self._report, self._cells = report, matrix_cells(report)
        self._totals = [sum(report.count(*cell) for cell in row) for row in self._cells]

    def cell(self, index: Index) -> tuple[str, str] | None:
        """None unless it holds any syllable."""
        row = self._cells[index.row()]
        return row[index.column()] if index.column() < len(row) and self._report.count(*row[index.column()]) else None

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


class TableView(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setCornerButtonEnabled(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setStyleSheet("QTableCornerButton::section { background: transparent; border: none; }")
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
            header.setSectionsClickable(False)
            header.setHighlightSections(False)
            header.setTextElideMode(Qt.TextElideMode.ElideRight)
            header.setMinimumSectionSize(20)
        self.verticalHeader().setMaximumWidth(_WIDEST_LABEL)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)

    def present(self, table: TextRows) -> None:
        self._replace_model(_TableModel(self, table))
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)

    def _replace_model(self, model: _TableModel) -> None:
        old = self.model()
        self.setModel(model)
        if old is not None:
            old.deleteLater()


class ConfusionMatrix(TableView):
    opened = Signal(str, str)
    """The cell's true and found labels."""

    def __init__(self) -> None:
        super().__init__()
        self.setShowGrid(True)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setTabKeyNavigation(False)
        self.setItemDelegate(_CellDelegate(self))
        self.clicked.connect(self._open)
        self.activated.connect(self._open)
        self._widths: list[int] = []

    def present_report(self, report: HeldOutReport) -> None:
        model = _MatrixModel(self, report)
        self._replace_model(model)
        advance = self.fontMetrics().horizontalAdvance
        _, *columns = zip(model.table.header, *model.table.rows, strict=True)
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
        for column, width in enumerate(self._widths):
            self.setColumnWidth(column, max(width, even))
        self.verticalHeader().setDefaultSectionSize(
            min(max(self.viewport().height() // (types + 1), line + 8), 2 * line + 4)
        )

    def _open(self, index: QModelIndex) -> None:
        model = self.model()
        if isinstance(model, _MatrixModel) and (cell := model.cell(index)):
            self.opened.emit(*cell)
