"""The table of birds."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from ortolan.features.colony.status import BirdStatus
from ortolan.features.colony.table import COLUMNS, SORTED_BY, status_texts
from ortolan.gui import theme
from ortolan.gui.widgets import tooltip
from ortolan.project.editing.metadata import natural_order

_WORDS = "name", "last_edit"


class _Cell(QTableWidgetItem):
    """It sorts by its figure, not by its text."""

    def __init__(self, bird: str, text: str, value: Any) -> None:
        super().__init__(text)
        self.bird = bird
        self.key = natural_order(value) if isinstance(value, str) else -1 if value is None else value

    def __lt__(self, other: Any) -> bool:
        return bool(self.key < other.key)


class BirdTable(QTableWidget):
    def __init__(self) -> None:
        super().__init__(0, len(COLUMNS))
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.birds: dict[str, BirdStatus] = {}
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 16)
        for column, (heading, meaning) in enumerate(COLUMNS.items()):
            item = QTableWidgetItem(heading)
            item.setToolTip(tooltip(meaning))
            item.setTextAlignment(_alignment(column))
            self.setHorizontalHeaderItem(column, item)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setDefaultSectionSize(self.fontMetrics().horizontalAdvance("Audited error") + 44)
        for field in _WORDS:
            header.setSectionResizeMode(SORTED_BY.index(field), QHeaderView.ResizeMode.Stretch)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)

    def name_at(self, row: int) -> str:
        cell = self.item(row, 0)
        assert isinstance(cell, _Cell)
        return cell.bird

    def selected(self) -> list[str]:
        return [self.name_at(row) for row in sorted(index.row() for index in self.selectionModel().selectedRows())]

    def set_birds(self, birds: Sequence[BirdStatus]) -> None:
        """Birds that stay keep their rows, and so their selection."""
        names = {bird.name for bird in birds}
        for row in reversed(range(self.rowCount())):
            if self.name_at(row) not in names:
                del self.birds[self.name_at(row)]
                self.removeRow(row)
        self.update_birds(birds)

    def update_birds(self, birds: Sequence[BirdStatus]) -> None:
        self.setSortingEnabled(False)
        rows = {self.name_at(row): row for row in range(self.rowCount())}
        for bird in birds:
            if (row := rows.get(bird.name)) is None:
                self.insertRow(row := self.rowCount())
            self.birds[bird.name] = bird
            for column, (text, field) in enumerate(zip(status_texts(bird), SORTED_BY, strict=True)):
                self.setItem(row, column, _cell(bird, column, text, field))
        self.setSortingEnabled(True)


def _cell(bird: BirdStatus, column: int, text: str, field: str) -> _Cell:
    value, colours = getattr(bird, field), theme.current()
    is_counted = field == "new_audio" or (field == "doubts" and bird.is_project)
    cell = _Cell(bird.name, "…" if is_counted and value is None and not bird.problem else text, value)
    cell.setTextAlignment(_alignment(column))
    cell.setToolTip(tooltip(bird.problem or str(bird.folder) * (field == "name")))
    if bird.problem:
        cell.setForeground(colours.alarm)
    elif is_counted and value:
        cell.setForeground(colours.doubt if field == "doubts" else colours.accent)
    elif not value:
        cell.setForeground(colours.muted)
    return cell


def _alignment(column: int) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
    return side | Qt.AlignmentFlag.AlignVCenter
