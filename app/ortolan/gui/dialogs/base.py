"""The frame that every dialog shares."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QListWidget, QPushButton, QWidget

from ortolan.core.errors import OrtolanError
from ortolan.gui.widgets import Part, column, delayed, label, set_role
from ortolan.gui.worker_thread import WorkerThreads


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

    def pick_list(self, texts: list[str]) -> QListWidget:
        """A double click on a row calls `accept`."""
        rows = QListWidget()
        rows.setSpacing(3)
        rows.addItems(texts)
        rows.setCurrentRow(0)
        rows.itemDoubleClicked.connect(self.accept)
        return rows

    def add_button(self, text: str, clicked: Callable[[], Any]) -> QPushButton:
        other = self.buttons.addButton(text, QDialogButtonBox.ButtonRole.ActionRole)
        other.setAutoDefault(False)
        other.clicked.connect(lambda: clicked())
        return other

    def add_main_button(self, text: str) -> QPushButton:
        """Enter presses it, and it calls `accept`."""
        main = self.buttons.addButton(text, QDialogButtonBox.ButtonRole.AcceptRole)
        main.setDefault(True)
        set_role(main, "primary")
        self.buttons.accepted.connect(self.accept)
        return main


class PreviewDialog(Dialog):
    """It works out on a worker thread what its main button would do, and enables that once it has said so."""

    def __init__(self, parent: QWidget, title: str, width: int, action: str, threads: WorkerThreads) -> None:
        super().__init__(parent, title, width)
        self.summary, self.main_button = label(role="strong", wrap=True), self.add_main_button(action)
        self._threads, self._due = threads, delayed(self, self.preview)

    def preview(self) -> None:
        raise NotImplementedError

    def work_out(self, work: Callable[[], Any], show: Callable[[Any], None]) -> None:
        self._threads.run(work, show, self._refuse, replaces="preview")

    def outdate(self, waiting: str, after_ms: int = 0) -> None:
        self._threads.drop("preview")
        self.say(waiting, "muted")
        self._due.start(after_ms)

    def say(self, summary: str, role: str = "strong") -> None:
        """Any other role says that there is nothing to do yet."""
        self.main_button.setEnabled(role == "strong")
        self.summary.setText(summary)
        set_role(self.summary, role)

    def done(self, result: int) -> None:
        self._due.stop()
        self._threads.drop("preview")
        super().done(result)

    def _refuse(self, error: OrtolanError) -> None:
        self.say(str(error), "alarm")
