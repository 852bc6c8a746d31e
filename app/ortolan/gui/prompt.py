"""Typing text without a dialog, and without losing the keyboard to a text box."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from ortolan.gui.keyboard import native
from ortolan.gui.widgets import ElidedLabel, Panel, column, label

_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_ERASE = (Qt.Key.Key_Backspace, Qt.Key.Key_Delete)


class FocusReturn(QObject):
    """In the boxes that it watches, plain keys are text and not shortcuts. Enter and Esc give the focus back."""

    def __init__(self, page: QWidget, *boxes: QWidget) -> None:
        super().__init__(page)
        self._page = page
        for box in boxes:
            box.installEventFilter(self)

    def eventFilter(self, box: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel:
            # A zoom that strays over a number must not change it.
            return box is not self._page.focusWidget()
        if not isinstance(event, QKeyEvent):
            return False
        if event.type() == QEvent.Type.ShortcutOverride:
            if not event.modifiers() & Qt.KeyboardModifier.ControlModifier or event.key() in _ENTER + _ERASE:
                event.accept()
                return True
        elif event.type() == QEvent.Type.KeyPress and event.key() in (*_ENTER, Qt.Key.Key_Escape):
            box.event(event)
            self._page.setFocus()
            return True
        return False


class Prompt(Panel):
    """One line that floats over a page until Enter, Esc or a click elsewhere."""

    def __init__(self, page: QWidget) -> None:
        super().__init__(role="floating")
        self.setParent(page)
        self._page = page
        self._answer: Callable[[str], Any] | None = None
        self._question, self.line = label(role="muted", wrap=True), _Line(self)
        self._suggestions: Sequence[str] = ()
        self._hint = ElidedLabel("muted")
        self.setLayout(column(self._question, self.line, self._hint, margin=9))
        self.line.textChanged.connect(self._suggest)
        self.line.returnPressed.connect(self._accept)
        FocusReturn(page, self.line)
        self.hide()

    def ask(
        self,
        question: str,
        text: str,
        answer: Callable[[str], Any],
        near: QPoint | None = None,
        suggestions: Sequence[str] = (),
        width: int = 260,
    ) -> None:
        """`near` is in global coordinates. Without it, the prompt is near the top of the page."""
        self._answer = answer
        self._question.setText(question)
        self._suggestions = suggestions
        self._hint.setVisible(bool(suggestions))
        self.line.setText(text)
        self._suggest()
        self.line.selectAll()
        self.resize(width, max(self.heightForWidth(width), self.minimumSizeHint().height()))
        room = self._page.size() - self.size()
        corner = QPoint(room.width() // 2, 90) if near is None else self._page.mapFromGlobal(near)
        self.move(min(max(corner.x(), 0), room.width()), min(max(corner.y(), 0), room.height()))
        self.show()
        self.raise_()
        self.line.setFocus()

    def dismiss(self) -> None:
        self._answer = None
        if self.line.hasFocus():
            self._page.setFocus()
        self.hide()

    def complete(self) -> None:
        self.line.setText(self._completion() or self.line.text())

    def _completion(self) -> str:
        typed = self.line.text()
        return next(
            (each for each in self._suggestions if each.startswith(typed) and len(each) > max(len(typed), 1)), ""
        )

    def _suggest(self) -> None:
        self._hint.setText(
            f"Tab gives {longer}" if (longer := self._completion()) else native("Enter applies, Esc cancels")
        )

    def _accept(self) -> None:
        answer = self._answer
        self.dismiss()
        if answer:
            answer(self.line.text().strip())


class _Line(QLineEdit):
    def __init__(self, prompt: Prompt) -> None:
        super().__init__()
        self._prompt = prompt

    def focusNextPrevChild(self, next: bool) -> bool:
        self._prompt.complete()
        return True

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason):
            self._prompt.dismiss()
