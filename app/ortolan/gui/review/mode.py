"""What the queue and the audit have in common: a side panel, and the item or else a line that says what to do."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QPushButton, QStackedWidget, QWidget

from ortolan.core.edits import Change, Place
from ortolan.gui.context import Context
from ortolan.gui.review.item_view import ItemView
from ortolan.gui.widgets import STRETCH, ElidedLabel, Part, button, column, label, row


class Mode(QStackedWidget):
    advice_changed = Signal()

    def __init__(self, context: Context, highlight_opacity: float) -> None:
        super().__init__()
        self.context, self.workspace = context, context.workspace
        self.item_view = ItemView(context, highlight_opacity)
        self.side, self.empty, self.work = QWidget(), Empty(), QWidget()
        self.title, self.explanation = label(role="title"), ElidedLabel()
        self.caption = ElidedLabel("muted", Qt.TextElideMode.ElideLeft)
        self.advice = ""
        """The rest of the line that starts with "Next:"."""
        self.addWidget(self.empty)
        self.addWidget(self.work)
        self.item_view.lanes.gestures.activated.connect(self.item_view.play)

    @property
    def is_working(self) -> bool:
        return self.currentWidget() is self.work

    def lay_out(self, below: QWidget | None, *buttons: QPushButton | None) -> None:
        heading = row(self.title, 6, self.explanation, margin=(12, 0, 0, 0), grow=self.explanation)
        footer = row(*buttons, 8, self.caption, margin=(12, 0, 0, 0), grow=self.caption)
        parts: list[Part] = [heading, self.item_view.lanes, *([below] if below else []), footer]
        self.work.setLayout(column(*parts, margin=(1, 10, 12, 10), spacing=8, grow=self.item_view.lanes))

    def advise(self, text: str) -> None:
        if text != self.advice:
            self.advice = text
            self.advice_changed.emit()

    def refresh(self, change: Change) -> None:
        raise NotImplementedError

    def accept(self) -> None:
        raise NotImplementedError

    def label(self, name: str) -> None:
        self.item_view.editing.label(name)

    def reject(self) -> None:
        self.item_view.editing.reject()

    def return_to(self, place: Place) -> bool:
        raise NotImplementedError


class Empty(QWidget):
    """Says why there is nothing to check, and offers the next step."""

    def __init__(self) -> None:
        super().__init__()
        self.title, self.text = label(role="title"), label(role="muted", wrap=True)
        self._act: Callable[[], Any] | None = None
        self.button = button("", lambda: self._act and self._act(), "primary")
        for each in (self.title, self.text):
            each.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.text.setFixedWidth(480)
        lines = (row(STRETCH, each, STRETCH) for each in (self.title, self.text, self.button))
        self.setLayout(column(STRETCH, *lines, STRETCH, 40, spacing=12))

    def say(self, title: str, text: str = "", action: str = "", act: Callable[[], Any] | None = None) -> None:
        self._act = act
        self.title.setText(title)
        self.text.setText(text)
        self.text.setFixedHeight(self.text.heightForWidth(self.text.width()) if text else 0)
        self.button.setText(action)
        self.button.setVisible(bool(action))
