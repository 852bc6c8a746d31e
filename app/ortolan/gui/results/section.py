"""What the Results tab asks of each of its sections, and the choice of days that some of them offer."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from ortolan.analysis.conditions import EVERYTHING, Condition, folders
from ortolan.analysis.figures.canvas import Figure
from ortolan.analysis.figures.overview import Colours
from ortolan.analysis.song_dataset import SongDataset
from ortolan.gui.context import Context
from ortolan.gui.widgets import choice, label, row

_MOST_FOLDERS = 500


class Subject(NamedTuple):
    """One individual's singing, of which there is some."""

    dataset: SongDataset
    colours: Colours


class Section(QWidget):
    ADVICE = ""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        self.subject: Subject | None = None
        self.figure: Figure | None = None
        """The one to save."""

    def present(self, subject: Subject) -> None:
        if subject is not self.subject:
            self.subject = subject
            self.renew(subject)

    def renew(self, subject: Subject) -> None:
        raise NotImplementedError

    def typed(self, name: str) -> None:
        """The key of this type was pressed."""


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


class ConditionChooser(QWidget):
    """All days, a sub-folder, or a day and optionally a last day."""

    changed = Signal()

    def __init__(self, optional: bool = False) -> None:
        super().__init__()
        self._optional, self._days = optional, list[str]()
        self.first, self.last, self._until = wide_choice(11), wide_choice(9), label("to", "muted")
        self.setLayout(row(self.first, self._until, self.last))
        self.first.currentIndexChanged.connect(self._first_changed)
        self.last.currentIndexChanged.connect(self.changed)

    @property
    def condition(self) -> Condition | None:
        kind, _, first = (self.first.currentData() or "").partition(":")
        if kind == "day":
            last = self.last.currentData()
            return Condition(first if last == first else f"{first} to {last}", ((first, last),))
        return Condition(first, folders=(first,)) if kind == "folder" else EVERYTHING if kind else None

    def offer(self, dataset: SongDataset) -> None:
        self._days = dataset.days
        inside = folders(one for one in dataset.sources if one.covered)[:_MOST_FOLDERS]
        items = [("Nothing", "")] * self._optional + [(EVERYTHING.name, "all")]
        items += [(day, f"day:{day}") for day in self._days]
        refill(self.first, items + [(f"Folder {name}", f"folder:{name}") for name in inside if len(inside) > 1])
        self._offer_last_days()

    def _first_changed(self) -> None:
        refill(self.last, [])
        self._offer_last_days()
        self.changed.emit()

    def _offer_last_days(self) -> None:
        kind, _, first = self.first.currentData().partition(":")
        refill(self.last, [(day, day) for day in self._days if kind == "day" and day >= first])
        for widget in (self._until, self.last):
            widget.setVisible(self.last.count() > 1)
