"""Choosing recordings by day, folder or tag, and a type in its context."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from ortolan.analysis.conditions import EVERYTHING, Condition, folders, listed_condition, tags
from ortolan.analysis.figures.canvas import fitted
from ortolan.analysis.renditions import TypeInContext, common_contexts
from ortolan.analysis.song_dataset import SongDataset
from ortolan.core.errors import OrtolanError
from ortolan.gui.context import Context
from ortolan.gui.widgets import choice, label, row, tooltip

_MOST_LISTED = 500
_ANYWHERE = "Anywhere"


def refill(box: QComboBox, items: Sequence[tuple[str, Any]]) -> None:
    """Set its texts and their data without a signal, keeping the choice where that still exists."""
    if list(items) != [(box.itemText(index), box.itemData(index)) for index in range(box.count())]:
        with QSignalBlocker(box):
            before = box.currentData()
            box.clear()
            for text, data in items:
                box.addItem(text, data)
            box.setCurrentIndex(max(box.findData(before), 0))


def wide_choice(characters: int, texts: Sequence[str] = ()) -> QComboBox:
    box = choice(texts)
    box.setMinimumContentsLength(characters)
    return box


def tag_choices(dataset: SongDataset) -> list[tuple[str, str]]:
    listed = tags(one for one in dataset.sources if one.covered)[:_MOST_LISTED]
    return [(f"{name}: {value}", f"tag:{name}\n{value}") for name, value in listed]


class ConditionChooser(QWidget):
    """All days, a sub-folder, a tag, or a day and optionally a last day."""

    changed = Signal()

    def __init__(self, none: str = "", everything: bool = True, with_tags: bool = True) -> None:
        """`none` is the text for choosing nothing, if that is allowed."""
        super().__init__()
        self._always = [(none, "")] * bool(none) + [(EVERYTHING.name, "all")] * everything
        self._with_tags, self._days = with_tags, list[str]()
        self.first, self.last, self._until = wide_choice(11), wide_choice(9), label("to", "muted")
        self.setLayout(row(self.first, self._until, self.last))
        self.first.currentIndexChanged.connect(self._first_changed)
        self.last.currentIndexChanged.connect(self.changed)

    @property
    def condition(self) -> Condition | None:
        return listed_condition(self.first.currentData() or "", self.last.currentData() or "")

    def offer(self, dataset: SongDataset) -> None:
        self._days = dataset.days
        inside = folders(one for one in dataset.sources if one.covered)[:_MOST_LISTED]
        items = self._always + (tag_choices(dataset) if self._with_tags else [])
        items += [(day, f"day:{day}") for day in self._days]
        refill(self.first, items + [(f"Folder {name}", f"folder:{name}") for name in inside if len(inside) > 1])
        self._offer_last_days()

    @property
    def state(self) -> str:
        return f"{self.first.currentData() or ''}\t{self.last.currentData() or ''}"

    def restore(self, state: str) -> None:
        """Without a signal."""
        first, _, last = state.rpartition("\t")
        with QSignalBlocker(self):
            self.first.setCurrentIndex(max(self.first.findData(first), 0))
            self.last.setCurrentIndex(max(self.last.findData(last), 0))

    def _first_changed(self) -> None:
        refill(self.last, [])
        self._offer_last_days()
        self.changed.emit()

    def _offer_last_days(self) -> None:
        kind, _, first = self.first.currentData().partition(":")
        refill(self.last, [(day, day) for day in self._days if kind == "day" and day >= first])
        for widget in (self._until, self.last):
            widget.setVisible(self.last.count() > 1)


class TypeChooser(QWidget):
    """A type, and the sequence that it must stand in. The project remembers each type's sequence."""

    changed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._results = context, context.workspace.results
        self._dataset: SongDataset | None = None
        self.chosen = TypeInContext("")
        self.type, self.sequence = wide_choice(9), wide_choice(9)
        self.sequence.setEditable(True)
        self.sequence.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.sequence.setCompleter(None)  # type: ignore[arg-type]
        self.sequence.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.sequence.setToolTip(tooltip("Choose or type a sequence: e[e] is the second e of ee, and ? is any type"))
        self.setLayout(row(label("Type", "muted"), self.type, label("in", "muted"), self.sequence, grow=self.sequence))
        self.type.currentIndexChanged.connect(self._type_changed)
        self.sequence.activated.connect(self._sequence_given)
        if edit := self.sequence.lineEdit():
            edit.editingFinished.connect(self._sequence_given)

    def offer(self, dataset: SongDataset, names: Sequence[str], chosen: str = "") -> None:
        """It always ends in `changed`."""
        self._dataset, counts = dataset, dict(zip(dataset.types, dataset.type_counts.tolist(), strict=True))
        refill(self.type, [(f"{fitted(name, 200)}  ({counts[name]:,})", name) for name in names if counts[name]])
        with QSignalBlocker(self.type):
            self.choose(chosen)
        self._type_changed()

    def choose(self, name: str) -> None:
        if (index := self.type.findData(name)) >= 0:
            self.type.setCurrentIndex(index)

    def _type_changed(self) -> None:
        if (dataset := self._dataset) and (name := self.type.currentData()):
            try:
                self.chosen = self._results.in_context(self._results.choice(f"context {name}") or name, dataset)
            except OrtolanError:  # One of its types is gone.
                self.chosen = TypeInContext(name)
            self._context.threads.run(
                lambda: common_contexts(dataset, name), self._list, replaces=f"contexts {id(self)}"
            )
            self._show_sequence()
            self.changed.emit()

    def _list(self, contexts: list[TypeInContext]) -> None:
        if not self.sequence.hasFocus():
            refill(self.sequence, [(text, text) for text in (_ANYWHERE, *(each.name for each in contexts))])
            self._show_sequence()

    def _show_sequence(self) -> None:
        self.sequence.setEditText(self.chosen.name if self.chosen.before or self.chosen.after else _ANYWHERE)

    def _sequence_given(self) -> None:
        text = self.sequence.currentText().strip()
        try:
            if (
                self._dataset
                and self.chosen.label
                and self.chosen
                != (
                    chosen := self._results.in_context(
                        self.chosen.label if text in ("", _ANYWHERE) else text, self._dataset
                    )
                )
            ):
                self._results.remember_choice(f"context {chosen.label}", chosen.name)
                with QSignalBlocker(self.type):
                    self.choose(chosen.label)
                self._type_changed()
        except OrtolanError as error:
            self._context.warn(str(error))
        self._show_sequence()
