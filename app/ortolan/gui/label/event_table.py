"""The events of the open recording as a sortable table, with columns of the user's own."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QApplication, QTableView

from ortolan.core.edits import EditRecord
from ortolan.core.syllable_table import PROPOSED, STATES, SyllableTable
from ortolan.core.syllables import USER_COLUMNS
from ortolan.core.wording import confidence_text
from ortolan.gui.context import Context
from ortolan.gui.label.navigator import Navigator
from ortolan.gui.views.timeline import clock
from ortolan.gui.views.track import NO_SYLLABLES, Track, find, region_in
from ortolan.gui.widgets import delayed

LABEL = "Label"
BUILT_IN = (
    "Start",
    "Length (ms)",
    LABEL,
    "State",
    "Confidence",
    "Low (Hz)",
    "High (Hz)",
    "Channel",
    "Decided by",
    "When",
)

_AFTER_EDITS_MS = 150
_CELLS_MEASURED, _WIDEST_COLUMN = 20, 240
_Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class _Column(NamedTuple):
    title: str
    values: NDArray[Any]
    """What it sorts by. NaN is an empty cell, and comes last."""
    text: Callable[[Any], str]
    editable: bool = False


class _Contents(NamedTuple):
    table: SyllableTable
    columns: Sequence[_Column]
    order: NDArray[np.intp]


def _text_column(title: str, codes: NDArray[Any], texts: Sequence[str], editable: bool = False) -> _Column:
    """Each row has the text at its code. Numbers sort as numbers, before other texts."""

    def key(text: str) -> tuple[float, str]:
        with suppress(ValueError):
            return float(np.nan_to_num(float(text), nan=np.inf)), text
        return np.inf, text.casefold()

    ordered = sorted(set(texts), key=key)
    rank = {text: place if text else np.nan for place, text in enumerate(ordered)}
    return _Column(
        title, np.array([rank[text] for text in texts], float)[codes], lambda place: ordered[int(place)], editable
    )


def _contents(
    table: SyllableTable, own: Sequence[str], records: Mapping[int, EditRecord], sort: tuple[str, bool]
) -> _Contents:
    rows = table.rows
    lows, highs = np.where(rows["band_hz"][:, 1] > 0, rows["band_hz"].T, np.nan)
    edits, by_edit = np.unique(np.where(rows["state"] == PROPOSED, 0, rows["edit"]), return_inverse=True)
    decided = [records.get(edit) if edit else None for edit in edits.tolist()]
    columns = [
        _Column("Start", table.onsets_s, lambda time_s: clock(time_s, 3)),
        _Column("Length (ms)", 1000 * (table.offsets_s - table.onsets_s), "{:,.0f}".format),
        _text_column(LABEL, rows["label"], list(table.vocabulary.names), editable=True),
        _text_column("State", np.where(rows["marked"], len(STATES), rows["state"]), [*STATES, "mark"]),
        _Column("Confidence", np.where(rows["state"] == PROPOSED, rows["confidence"], np.nan), confidence_text),
        _Column("Low (Hz)", lows, "{:,.0f}".format),
        _Column("High (Hz)", highs, "{:,.0f}".format),
        _Column("Channel", np.where(rows["channel_number"] > 0, rows["channel_number"], np.nan), "{:.0f}".format),
    ]
    columns = [each for place, each in enumerate(columns) if place < 4 or not np.isnan(each.values).all()]
    cells = {
        id_: json.loads(each.extra).get(USER_COLUMNS, {})
        for id_, each in list(table.details.items())
        if each and each.extra and USER_COLUMNS in each.extra
    }
    ids = rows["id"].tolist()
    for name in dict.fromkeys([*own, *(name for each in cells.values() for name in each)]):
        texts = [str(cells[id_].get(name, "")) if id_ in cells else "" for id_ in ids]
        columns.append(_text_column(name, np.arange(len(ids)), texts, editable=True))
    if any(decided):
        columns.append(_text_column("Decided by", by_edit, [each.author if each else "" for each in decided]))
        columns.append(
            _text_column("When", by_edit, [each.time[:16].replace("T", " ") if each else "" for each in decided])
        )
    title, descending = sort
    values = next((each.values for each in columns if each.title == title), table.onsets_s)
    return _Contents(table, columns, np.argsort(-values if descending else values, kind="stable"))


class _Model(QAbstractTableModel):
    contents = _Contents(NO_SYLLABLES, (), np.zeros(0, np.intp))

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return len(self.contents.order)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(self.contents.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        wanted = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.contents.columns[section].title if wanted else None

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        column = self.contents.columns[index.column()]
        value = float(column.values[self.contents.order[index.row()]])
        return "" if np.isnan(value) else column.text(value)


class EventTable(QTableView):
    """It follows the selection and never takes the focus, so that typing goes on labelling."""

    edit_wanted = Signal(str, QPoint)
    """The title of a column, and where its cell is on the screen."""

    def __init__(self, context: Context, navigator: Navigator, track: Track) -> None:
        super().__init__()
        self._context, self._navigator, self._track = context, navigator, track
        self._model, self._sort = _Model(self), ("Start", False)
        self._recording: int | None = None
        self._due = delayed(self, self.renew, _AFTER_EDITS_MS)
        self.setModel(self._model)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        header.setStretchLastSection(True)
        header.sortIndicatorChanged.connect(self._sort_by)
        self.pressed.connect(self._select)
        self.doubleClicked.connect(self._edit)
        track.changed.connect(self._outdate)
        track.pointed.connect(self._follow)
        self.hide()

    @property
    def titles(self) -> list[str]:
        return [each.title for each in self._model.contents.columns]

    def renew(self) -> None:
        if not self.isHidden():
            context = self._context
            own, table, sort = context.preferences.columns(context.workspace.folder), self._track.table, self._sort
            records = context.workspace.project.store.edit_records
            context.threads.run(
                lambda: _contents(table, own, records(), sort),
                partial(self._take, self._navigator.id),
                replaces="events",
            )

    def setVisible(self, visible: bool) -> None:
        super().setVisible(visible)
        self.renew()

    def _outdate(self) -> None:
        if not (self.isHidden() or self._due.isActive()):
            self._due.start()

    def _take(self, recording: int | None, contents: _Contents) -> None:
        scrolled, header = self.verticalScrollBar().value(), self.horizontalHeader()
        before = self._recording, self.titles
        self._model.beginResetModel()
        self._model.contents, self._recording = contents, recording
        self._model.endResetModel()
        if before != (recording, self.titles):
            self._fit_columns()
        title, descending = self._sort
        with QSignalBlocker(header):
            order = Qt.SortOrder.DescendingOrder if descending else Qt.SortOrder.AscendingOrder
            header.setSortIndicator(self.titles.index(title) if title in self.titles else 0, order)
        self.verticalScrollBar().setValue(scrolled)
        self._follow(scroll=False)

    def _fit_columns(self) -> None:
        """Qt's own fit leaves room for an arrow in every heading, and the last columns would be out of sight."""
        width = self.fontMetrics().horizontalAdvance
        for place, (title, values, text, _) in enumerate(self._model.contents.columns):
            filled = values[~np.isnan(values)]
            cells = [text(float(value)) for value in filled[:: len(filled) // _CELLS_MEASURED + 1]]
            self.setColumnWidth(place, min(max([width(title) + 14, *map(width, cells)]) + 14, _WIDEST_COLUMN))

    def _follow(self, scroll: bool = True) -> None:
        if self.isHidden():
            return
        table, _, order = self._model.contents
        head = self._track.head
        if (index := None if head is None else find(table, self._track.region_of(head))) is None:
            self.clearSelection()
        elif not self.selectionModel().isRowSelected(row := int((order == index).argmax())):
            self.setAutoScroll(scroll)
            self.selectRow(row)

    def _sort_by(self, column: int, order: Qt.SortOrder) -> None:
        self._sort = self.titles[column], order == Qt.SortOrder.DescendingOrder
        self.verticalScrollBar().setValue(0)
        self.renew()

    def _select(self, cell: QModelIndex) -> None:
        table, _, order = self._model.contents
        extend = bool(QApplication.keyboardModifiers() & Qt.KeyboardModifier.ShiftModifier) and self._sort[0] == "Start"
        index = find(self._track.table, region_in(table, int(order[cell.row()])))
        if index is not None and self._recording == self._navigator.id:
            self._navigator.select(index, extend)

    def _edit(self, cell: QModelIndex) -> None:
        if (column := self._model.contents.columns[cell.column()]).editable:
            self.edit_wanted.emit(column.title, self.viewport().mapToGlobal(self.visualRect(cell).topLeft()))
        else:
            self._navigator.play()
