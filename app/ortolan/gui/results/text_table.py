"""A table of ready-made texts, whose first column names the row."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QFont, QFontDatabase
from PySide6.QtWidgets import QHeaderView, QTableView

from ortolan.gui.widgets import tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
Rows = Sequence[Sequence[str]]

_ROOT = QModelIndex()
_LONGEST_TEXT = 2000


def _alignment(column: int) -> Qt.AlignmentFlag:
    return (Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft) | Qt.AlignmentFlag.AlignVCenter


class _Model(QAbstractTableModel):
    def __init__(self, parent: QTableView, meanings: Mapping[str, str]) -> None:
        super().__init__(parent)
        self._headings = list(meanings.items())
        self.rows: Rows = ()
        self.first_font: QFont | None = None

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._headings)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        text = self.rows[index.row()][index.column()][:_LONGEST_TEXT]
        if role == Role.FontRole and not index.column():
            return self.first_font
        if role == Role.ToolTipRole and len(text) > 40:
            return tooltip("\n".join(text[start : start + 80] for start in range(0, len(text), 80)))
        return {Role.DisplayRole: text, Role.TextAlignmentRole: _alignment(index.column())}.get(Role(role))

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        heading, meaning = self._headings[section]
        answers = {Role.DisplayRole: heading, Role.ToolTipRole: tooltip(meaning)}
        return _alignment(section) if role == Role.TextAlignmentRole else answers.get(Role(role))


class TextTable(QTableView):
    chosen = Signal(int)

    def __init__(self, meanings: Mapping[str, str]) -> None:
        """`meanings` has each column's heading with its tip."""
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self._model = _Model(self, meanings)
        self.setModel(self._model)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        header = self.horizontalHeader()
        header.setSectionsClickable(False)
        header.setHighlightSections(False)
        header.setMinimumSectionSize(self.fontMetrics().horizontalAdvance("0000-00-00") + 16)
        for column, heading in enumerate(meanings):
            header.resizeSection(column, self.fontMetrics().horizontalAdvance(heading) + 24)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.selectionModel().currentRowChanged.connect(self._moved)

    def show_sequences(self) -> None:
        """The first texts are long: put them after the numbers, with their letters in line."""
        self._model.first_font = font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(self.font().pointSizeF())
        self.horizontalHeader().moveSection(0, self._model.columnCount() - 1)
        self.setStyleSheet("QTableView::item, QHeaderView::section { padding-left: 14px; }")

    @property
    def rows(self) -> Rows:
        return self._model.rows

    def present(self, rows: Rows) -> None:
        """The selection stays on the row with the same first text."""
        if rows != self.rows:
            selected = self.rows[self.currentIndex().row()][0] if self.currentIndex().isValid() else None
            self._model.beginResetModel()
            self._model.rows = rows
            self._model.endResetModel()
            self.selectRow(next((index for index, row in enumerate(rows) if row[0] == selected), -1))

    def _moved(self, index: QModelIndex) -> None:
        if index.isValid():
            self.chosen.emit(index.row())
