"""What the Results tab asks of each of its sections."""

from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from ortolan.analysis.figures.canvas import Figure
from ortolan.analysis.figures.overview import Colours
from ortolan.analysis.song_dataset import SongDataset
from ortolan.gui.context import Context


class Subject(NamedTuple):
    """One individual's singing, of which there is some."""

    dataset: SongDataset
    colours: Colours
    everyone: SongDataset
    """With the other individuals."""


def show_value(box: QDoubleSpinBox, value: float) -> None:
    """Without a signal, and not while someone types in it."""
    if not box.hasFocus():
        with QSignalBlocker(box):
            box.setValue(value)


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

    def applies(self, subject: Subject) -> bool:
        """Otherwise its tab is hidden."""
        return True

    def renew(self, subject: Subject) -> None:
        raise NotImplementedError

    def typed(self, name: str) -> None:
        """The key of this type was pressed."""
