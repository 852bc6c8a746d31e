"""The frame that every dialog shares."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPushButton, QWidget

from ortolan.gui.widgets import Part, column, label, set_role


class Dialog(QDialog):
    """Show it with `open`, which returns at once. It deletes itself when closed."""

    def __init__(self, parent: QWidget, title: str, width: int) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(width)
        self.buttons = QDialogButtonBox()
        self.buttons.rejected.connect(self.reject)

    def lay_out(self, *parts: Part, dismiss: str = "Cancel") -> None:
        self.buttons.addButton(dismiss, QDialogButtonBox.ButtonRole.RejectRole)
        self.setLayout(column(label(self.windowTitle(), "title"), 4, *parts, 8, self.buttons, margin=18, spacing=8))

    def add_main_button(self, text: str) -> QPushButton:
        """Enter presses it, and it calls `accept`."""
        main = self.buttons.addButton(text, QDialogButtonBox.ButtonRole.AcceptRole)
        main.setDefault(True)
        set_role(main, "primary")
        self.buttons.accepted.connect(self.accept)
        return main
