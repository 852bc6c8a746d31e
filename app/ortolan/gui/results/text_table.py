"""A table of ready-made texts, whose first column names the row."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QFont, QFontDatabase
from PySide6.QtWidgets import QHeaderView, QTableView

from ortolan.gui.widgets import tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
Rows = Sequence[Sequence[str]]

_ROOT = QModelIndex()
_LONGEST_TEXT = 2000
_MEASURED_ROWS = 30


class TextModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.headings: Sequence[tuple[str, str]] = ()
        """Each with its tip."""
        self.rows: Rows = ()
        self.first_font: QFont | None = None

    def reset(self, rows: Rows, headings: Sequence[tuple[str, str]]) -> None:
        self.beginResetModel()
        self.rows, self.headings = rows, headings
        self.endResetModel()

    def alignment(self, column: int) -> Qt.AlignmentFlag:
        return (Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft) | Qt.AlignmentFlag.AlignVCenter

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.headings)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        text = self.rows[index.row()][index.column()][:_LONGEST_TEXT]
        if role == Role.FontRole and not index.column():
            return self.first_font
        if role == Role.ToolTipRole and len(text) > 40:
            return tooltip("\n".join(text[start : start + 80] for start in range(0, len(text), 80)))
        return {Role.DisplayRole: text, Role.TextAlignmentRole: self.alignment(index.column())}.get(Role(role))

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            name = self.rows[section][0]
            return {Role.DisplayRole: name, Role.ToolTipRole: tooltip(name)}.get(Role(role))
        heading, meaning = self.headings[section]
        answers = {Role.DisplayRole: heading, Role.ToolTipRole: tooltip(meaning)}
        return self.alignment(section) if role == Role.TextAlignmentRole else answers.get(Role(role))


class TextTable(QTableView):
    def __init__(self, meanings: Mapping[str, str] = {}, model: type[TextModel] = TextModel) -> None:
        """`meanings` has each column's heading with its tip."""
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self._model = model(self)
        self.setModel(self._model)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setSectionsClickable(False)
            header.setHighlightSections(False)
            header.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.horizontalHeader().setMinimumSectionSize(self.fontMetrics().horizontalAdvance("0000-00-00") + 16)
        self.present((), meanings)

    def fit_rows(self, most: int) -> None:
        """Be as high as its rows, up to so many."""
        lines, heading = min(len(self.rows), most), self.horizontalHeader().sizeHint().height()
        self.setFixedHeight(
            heading + lines * self.verticalHeader().defaultSectionSize() + (2 if lines < len(self.rows) else 12)
        )

    def show_sequences(self) -> None:
        """The first texts are long: put them after the numbers, with their letters in line."""
        self._model.first_font = font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(self.font().pointSizeF())
        self.horizontalHeader().moveSection(0, self._model.columnCount() - 1)
        self.setStyleSheet("QTableView::item, QHeaderView::section { padding-left: 14px; }")

    @property
    def rows(self) -> Rows:
        return self._model.rows

    def present(self, rows: Rows, meanings: Mapping[str, str] = {}) -> None:
        """The selection stays on the row with the same first text."""
        if rows != self.rows or meanings:
            selected = self.rows[self.currentIndex().row()][0] if self.currentIndex().isValid() else None
            self._model.reset(rows, list(meanings.items()) or self._model.headings)
            self.selectRow(next((index for index, row in enumerate(rows) if row[0] == selected), -1))
        for column, (heading, _) in enumerate(self._model.headings):
            texts = [heading, *(row[column][:60] for row in self.rows[:_MEASURED_ROWS])]
            self.setColumnWidth(column, max(map(self.fontMetrics().horizontalAdvance, texts)) + 24)
        if self._model.first_font:
            self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
