"""The tabs, and what the window asks of each."""

from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu, QWidget

from ortolan.core.edits import Change, Place
from ortolan.gui.actions import Action, Actions, Gesture
from ortolan.gui.context import Context
from ortolan.gui.keyboard import typed_character


class Page(QWidget):
    """A tab's content. It is built when first shown, and holds the keyboard focus while it shows."""

    next_step_changed = Signal()

    def __init__(self, context: Context, table: Sequence[Action]) -> None:
        super().__init__()
        self.context = context
        self.commands = Actions(self, table)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def refresh(self, change: Change) -> None:
        """The project changed. Called only while the page shows, and on showing with all that it missed."""

    def typed(self, label: str) -> None:
        """A bare letter, digit or sign was pressed, which stands for this label."""

    def return_to(self, place: Place) -> bool:
        """An edit made there was undone or redone. Unless the page answers True, the Label tab shows the place."""
        return False

    def next_step(self) -> str:
        """The rest of the line that starts with "Next:"; blank for the project's own advice."""
        return ""

    def show_menu(self, names: Sequence[str], where: QPoint) -> None:
        """Pop up some of the commands. A blank name is a separator."""
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for name in names:
            menu.addAction(self.commands[name]) if name else menu.addSeparator()
        menu.popup(where)

    def leave(self) -> None:
        """The project is about to close."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (text := typed_character(event)) and self.hasFocus():
            self.typed(self.context.workspace.repertoire.label_for_key(text))
        else:
            super().keyPressEvent(event)


class Tab(NamedTuple):
    """`package` in `gui` has `page.py` with the `Page`, and `actions.py` with `ACTIONS` and `GESTURES`."""

    title: str
    package: str
    page: str

    def actions(self) -> Sequence[Action]:
        return import_module(f"ortolan.gui.{self.package}.actions").ACTIONS

    def gestures(self) -> Sequence[Gesture]:
        return import_module(f"ortolan.gui.{self.package}.actions").GESTURES

    def build(self, context: Context) -> Page:
        return getattr(import_module(f"ortolan.gui.{self.package}.page"), self.page)(context, self.actions())


TABS = (
    Tab("Label", "label", "LabelPage"),
    Tab("Review", "review", "ReviewPage"),
    Tab("Gallery", "gallery", "GalleryPage"),
    Tab("Results", "results", "ResultsPage"),
    Tab("Models", "models", "ModelsPage"),
)  # fmt: skip
