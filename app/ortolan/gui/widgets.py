"""Small widgets in the window's style. All show text as it is, never as markup."""

import html
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDoubleSpinBox,
    QFileDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QMessageBox,
    QPushButton,
    QSizePolicy,
    QStyledItemDelegate,
    QToolButton,
    QToolTip,
    QVBoxLayout,
    QWidget,
)

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
STRETCH = None
Part = QWidget | QLayout | int | None
"""For `row` and `column`: a number is a gap in pixels, and `STRETCH` or the part to `grow` takes the spare room."""
Margin = int | tuple[int, int, int, int]
"""All round, or left, top, right and bottom."""


def label(text: str = "", role: str = "", wrap: bool = False, align: Qt.AlignmentFlag = _LEFT) -> QLabel:
    """Roles are those of `resources/themes/window.qss`: muted, heading, title, strong, doubt, alarm and so on."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap, alignment=align)
    widget.setProperty("role", role)
    return widget


def set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.update()


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is markup, so users' text has to be escaped markup."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


class Tooltips(QObject):
    """Gives a widget tooltips that depend on where the pointer is."""

    def __init__(self, widget: QWidget, describe: Callable[[QPoint], str]) -> None:
        super().__init__(widget)
        self._describe = describe
        widget.installEventFilter(self)

    def eventFilter(self, widget: QObject, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and isinstance(widget, QWidget):
            QToolTip.showText(event.globalPos(), tooltip(self._describe(event.pos())), widget)
        return isinstance(event, QHelpEvent)


def delayed(parent: QObject, call: Any, interval_ms: int = 0) -> QTimer:
    """A timer that makes a call, or emits a signal, once after each `start`. Starting it again postpones that."""
    timer = QTimer(parent, singleShot=True, interval=interval_ms)
    timer.timeout.connect(call)
    return timer


def start_within(timer: QTimer, interval_ms: int) -> None:
    """Start a timer, unless it is due sooner."""
    if not 0 <= timer.remainingTime() <= interval_ms:
        timer.start(interval_ms)


def menu_text(text: str) -> str:
    """Users' text for a menu or button, where a lone ampersand would vanish."""
    return text.replace("&", "&&")


def button(text: str, clicked: Callable[[], Any], role: str = "", help: str = "") -> QPushButton:
    """It takes no focus from a click, so that typing goes on labelling."""
    widget = QPushButton(text)
    widget.setToolTip(tooltip(help))
    widget.setProperty("role", role)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.setCursor(Qt.CursorShape.PointingHandCursor)
    widget.clicked.connect(lambda: clicked())
    return widget


def action_button(action: QAction, role: str = "") -> QPushButton:
    widget = button(action.text(), action.trigger, role)
    widget.setToolTip(action.toolTip())
    return widget


def tool_button(action: QAction, with_text: bool = False) -> QToolButton:
    widget = QToolButton()
    widget.setDefaultAction(action)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    if with_text:
        widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return widget


def menu_button(help: str) -> QToolButton:
    """Fill its `menu()`."""
    widget = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    widget.setToolTip(help)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.setMenu(QMenu(widget))
    return widget


def choice(texts: Iterable[str] = ()) -> QComboBox:
    """It takes no focus from a click, and its longest text does not widen it."""
    box = QComboBox(minimumContentsLength=6, maxVisibleItems=20)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    box.setItemDelegate(QStyledItemDelegate(box))
    box.view().setMinimumWidth(150)
    box.addItems(list(texts))
    return box


def set_choices(box: QComboBox, texts: Mapping[Any, str]) -> None:
    """Offer these values under their texts. The choice stays if it is among them."""
    if list(texts) != [box.itemData(index) for index in range(box.count())]:
        chosen = box.currentData()
        box.clear()
        for value, text in texts.items():
            box.addItem(text, value)
        box.setCurrentIndex(max(box.findData(chosen), 0))


def number_box(least: float, most: float, suffix: str, step: float = 1.0, decimals: int = 1) -> QDoubleSpinBox:
    """It reports a value when typing ends, not digit by digit."""
    box = QDoubleSpinBox(decimals=decimals, minimum=least, maximum=most, suffix=suffix, singleStep=step)
    box.setKeyboardTracking(False)
    box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    return box


def row(*parts: Part, margin: Margin = 0, spacing: int = 6, grow: Part = None) -> QBoxLayout:
    return _fill(QHBoxLayout(), parts, margin, spacing, grow)


def column(*parts: Part, margin: Margin = 0, spacing: int = 6, grow: Part = None) -> QBoxLayout:
    return _fill(QVBoxLayout(), parts, margin, spacing, grow)


def _fill(layout: QBoxLayout, parts: tuple[Part, ...], margin: Margin, spacing: int, grow: Part) -> QBoxLayout:
    layout.setContentsMargins(*((margin, margin, margin, margin) if isinstance(margin, int) else margin))
    layout.setSpacing(spacing)
    for part in parts:
        if part is STRETCH:
            layout.addStretch(1)
        elif isinstance(part, int):
            layout.addSpacing(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part, part is grow)
        else:
            layout.addWidget(part, part is grow)
    return layout


class Panel(QFrame):
    """A rounded card."""

    def __init__(self, layout: QLayout | None = None, role: str = "panel") -> None:
        super().__init__()
        self.setProperty("role", role)
        if layout is not None:
            self.setLayout(layout)


class ElidedLabel(QLabel):
    """One line that shortens to fit the room that it is given. A new text costs no new layout."""

    def __init__(self, role: str = "", mode: Qt.TextElideMode = Qt.TextElideMode.ElideRight) -> None:
        super().__init__()
        self._text = ""
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._mode = mode

    def setText(self, text: str) -> None:
        if text != self._text:
            self._text = text
            self.setToolTip(tooltip(text))
            self.update()

    def text(self) -> str:
        return self._text

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    minimumSizeHint = sizeHint

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(" ".join(self._text.splitlines()), self._mode, self.width())
            painter.drawText(self.contentsRect(), self.alignment(), text)


def choose_file(
    parent: QWidget, title: str, start: Path, kinds: str, chosen: Callable[[Path], Any], saving: bool = False
) -> None:
    """It returns at once, and calls `chosen` unless the user cancels. A name without an ending gets its kind's."""
    dialog = QFileDialog(parent.window(), title, str(start), kinds)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if saving:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(start.suffix)
        dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(kind.rpartition(".")[2].rstrip(")")))
    else:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    dialog.open()


def ask(parent: QWidget, question: str, detail: str, answers: dict[str, Callable[[], Any]], more: str = "") -> None:
    """Offer some answers and Cancel, which is the default. It returns at once, and calls the answer that is chosen."""
    box = QMessageBox(parent)
    box.setWindowTitle("Ortolan")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{question}\n\n{detail}".strip())
    box.setDetailedText(more)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for text, answer in answers.items():
        choice = box.addButton(menu_text(text), QMessageBox.ButtonRole.AcceptRole)
        choice.clicked.connect(lambda _=False, answer=answer: answer())
    box.setDefaultButton(box.addButton("Cancel" if answers else "Close", QMessageBox.ButtonRole.RejectRole))
    box.open()
