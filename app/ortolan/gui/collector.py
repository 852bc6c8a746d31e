"""Garbage collection on the GUI thread, at times when nobody feels it."""

import gc
import time

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication

_YOUNG_EVERY_MS = 200
_ALL_WHILE_AWAY_S, _ALL_AT_THE_LATEST_S = 30, 900


class Collector(QTimer):
    """Left to itself, Python would collect on any thread, and a Qt object that dies off the GUI thread can crash.

    Going through all of a large project takes a tenth of a second, so that waits until another program is in front.
    """

    def __init__(self, application: QGuiApplication) -> None:
        super().__init__(application)
        gc.disable()
        self._all_collected = time.monotonic()
        self.timeout.connect(self._collect)
        self.start(_YOUNG_EVERY_MS)

    def _collect(self) -> None:
        is_away = QGuiApplication.applicationState() != Qt.ApplicationState.ApplicationActive
        if time.monotonic() - self._all_collected > (_ALL_WHILE_AWAY_S if is_away else _ALL_AT_THE_LATEST_S):
            self._all_collected = time.monotonic()
            gc.collect()
        elif gc.get_count()[0] > gc.get_threshold()[0]:
            gc.collect(1)
