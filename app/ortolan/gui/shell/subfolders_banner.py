"""The one line that asks what sub-folders are, when they do not look like days."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from ortolan.core.edits import Change, Topic
from ortolan.features.colony.birds import listed
from ortolan.gui.context import Context
from ortolan.gui.widgets import ElidedLabel, Panel, button, column, row


class SubfoldersBanner(QWidget):
    separate = Signal()
    """They are separate birds, so the project is to become a colony."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self.text = context, ElidedLabel("doubt")
        self.one_button = button(
            "One bird", lambda: self._explain(False), help="They share types, and are counted as one"
        )
        self.individuals_button = button(
            "Individuals that share types", lambda: self._explain(True), help="One repertoire, with results for each"
        )
        self.separate_button = button(
            "Separate birds", self.separate.emit, help="A colony: each has its own types and model. Labels are kept"
        )
        answers = self.one_button, self.individuals_button, self.separate_button
        self.setLayout(column(Panel(row(6, self.text, *answers, margin=6, grow=self.text)), margin=(8, 0, 8, 6)))
        self.hide()
        context.changed.connect(self._refresh)

    def _refresh(self, change: Change) -> None:
        if change.topics & (Topic.RECORDINGS | Topic.SETTINGS):
            self._context.threads.run(
                self._context.workspace.metadata.unexplained_subfolders, self._ask_about, replaces="subfolders"
            )

    def _ask_about(self, names: list[str]) -> None:
        self.text.setText(f"What are the sub-folders {listed(names)}?")
        self.setVisible(bool(names))

    def _explain(self, individuals: bool) -> None:
        self._context.threads.run(lambda: self._context.workspace.metadata.explain_subfolders(individuals))
