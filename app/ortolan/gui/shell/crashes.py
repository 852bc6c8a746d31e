"""An unexpected error is logged and shown, and the window goes on."""

import logging
import sys
import threading
import traceback
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from ortolan.core.errors import OrtolanError
from ortolan.gui.widgets import ask
from ortolan.io.places import user_folder

_log = logging.getLogger("ortolan")


def log_file() -> Path:
    return user_folder("log") / "ortolan.log"


class CrashReporter(QObject):
    """Takes over Python's hooks for uncaught exceptions until `close`."""

    refused = Signal(str)
    """An `OrtolanError` that nothing caught. It is an answer to the user, not a crash."""
    _crashed = Signal(str, str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._shown: set[str] = set()
        self._hooks = sys.excepthook, threading.excepthook
        self._handler: logging.Handler
        try:
            log_file().parent.mkdir(parents=True, exist_ok=True)
            self._handler = RotatingFileHandler(log_file(), maxBytes=1 << 20, backupCount=2, encoding="utf-8")
        except OSError:
            self._handler = logging.StreamHandler()
        self._handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        _log.addHandler(self._handler)
        self._crashed.connect(self._show, Qt.ConnectionType.QueuedConnection)
        sys.excepthook = self._report
        threading.excepthook = lambda info: self._report(info.exc_type, info.exc_value, info.exc_traceback)

    def close(self) -> None:
        sys.excepthook, threading.excepthook = self._hooks
        _log.removeHandler(self._handler)
        self._handler.close()

    def _report(self, kind: type[BaseException], error: BaseException | None, trace: TracebackType | None) -> None:
        if isinstance(error, OrtolanError):
            self.refused.emit(str(error))
            return
        details = "".join(traceback.format_exception(kind, error, trace))
        _log.error("Unexpected error\n%s", details)
        self._crashed.emit("".join(traceback.format_tb(trace)), details)

    def _show(self, where: str, details: str) -> None:
        # An error in painting would otherwise come back with every frame, and bury the window in dialogs.
        if where not in self._shown and not self._window.findChild(QMessageBox):
            self._shown.add(where)
            advice = (
                "The last action may not have been carried out. Whatever shows as saved is safe, and you can go on "
                f"working.\n\nIf you report this, please include the log:\n{log_file()}"
            )
            ask(self._window, "Something unexpected went wrong.", advice, {}, more=details)
