"""Starting the window."""

import ctypes
import gc
import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication

from ortolan.gui import theme
from ortolan.gui.collector import Collector
from ortolan.gui.shell.crashes import CrashReporter

_SWITCH_INTERVAL_S = 0.0005
_ABOVE_NORMAL_PRIORITY_CLASS = 0x8000


def run(folder: Path | None) -> int:
    """Show the window, on a folder or else the welcome screen, until it is closed. Returns the exit status."""
    application = start()
    from ortolan.gui.shell.window import MainWindow  # With the collector off, modules load faster.

    gc.freeze()
    window = MainWindow(folder)
    reporter = CrashReporter(window)
    reporter.refused.connect(window.warn)
    window.show()
    try:
        return application.exec()
    finally:
        reporter.close()


def start() -> QApplication:
    application = QApplication.instance() or QApplication(sys.argv[:1])
    assert isinstance(application, QApplication)
    if application.findChild(Collector):
        return application
    application.setApplicationName("Ortolan")
    application.setDesktopFileName("ortolan")
    application.setWindowIcon(theme.application_icon())
    if sys.platform == "win32":
        # The window goes before its workers, which do not inherit this. The handle -1 is this process.
        ctypes.windll.kernel32.SetPriorityClass(ctypes.c_void_p(-1), _ABOVE_NORMAL_PRIORITY_CLASS)
    # A frame gives up the GIL many times, and would wait the default 5 ms for each while another thread is busy.
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    Collector(application)
    gc.freeze()
    return application
