"""Driving the real window with key and mouse events."""

import time

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, QTimer, QTimerEvent
from PySide6.QtGui import QContextMenuEvent, QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu, QMessageBox

from ortolan.gui.shell.window import MainWindow
from ortolan.gui.worker_thread import WorkerThreads

PLAIN, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier
CONTROL = Qt.KeyboardModifier.ControlModifier
LEFT = Qt.MouseButton.LeftButton
_PATIENCE_S, _PATIENCE_FOR_JOBS_S = 60, 600
_LONGEST_DEBOUNCE_MS = 2000


class User:
    """Someone at the window. Keys go to whichever widget has the focus, as real ones do."""

    def __init__(self, qtbot, folder=None):
        self.qtbot = qtbot
        self.window = MainWindow(folder)
        self.window.showNormal()
        self.window.resize(1366, 700)
        self.activate(self.window)

    @property
    def view(self):
        return self.window.view

    @property
    def page(self):
        return self.view.page

    @property
    def workspace(self):
        return self.view.context.workspace

    @property
    def status(self):
        return self.view.status.line.text()

    def until(self, condition):
        """Time in which a job runs counts apart, because on a busy machine a job can take any time."""
        started = idle_since = time.monotonic()
        while not condition():
            self.qtbot.wait(10)
            now = time.monotonic()
            if self.window and self.view and self.workspace.activities.current:
                idle_since = now
            assert now - idle_since < _PATIENCE_S and now - started < _PATIENCE_FOR_JOBS_S, "It never happened."

    def choose_file(self, path):
        dialog = self.shown(QFileDialog)
        self.activate(dialog)
        self.press("Ctrl+A")
        self.type(str(path))
        dialog.accept()
        self.activate(self.window)
        self.settle()

    def settle(self):
        """Wait until the project is open, no work is left, and the window shows the outcome."""
        self.until(lambda: self.view)
        calm = 0
        while calm < 2:  # Work that ends can start more.
            calm = calm + 1 if self._at_rest() else 0
            self.until(self._at_rest)
            self.workspace.wait()
            QApplication.processEvents()

    def _at_rest(self):
        """Debounced work is done now, so that it does not matter how fast the test has run."""
        if self.workspace.activities.current:
            return False
        timers = [each for each in self.window.findChildren(QTimer) if each.isSingleShot() and each.isActive()]
        due = [each for each in timers if each.interval() <= _LONGEST_DEBOUNCE_MS]
        for timer in due:
            QApplication.sendEvent(timer, QTimerEvent(timer.timerId()))
        threads = self.window.findChildren(WorkerThreads)
        return not due and all(each.idle for each in threads)

    def activate(self, window):
        window.activateWindow()
        self.until(window.isActiveWindow)

    def press(self, *keys):
        """Keys in Qt's spelling, such as "Ctrl+Z"."""
        for key in keys:
            combination = QKeySequence(key)[0]
            QTest.keyClick(self._focus(), combination.key(), combination.keyboardModifiers())

    def type(self, text):
        for character in text:
            QTest.keyClicks(self._focus(), character)

    def click(self, widget, point=None, held=PLAIN):
        QTest.mouseClick(widget, LEFT, held, point or widget.rect().center())

    def enter(self, text):
        """Answer the prompt that is showing."""
        self.press("Ctrl+A")
        self.type(text)
        self.press("Return")

    def hover(self, widget, point, buttons=Qt.MouseButton.NoButton, held=PLAIN):
        where = QPointF(point), QPointF(widget.mapToGlobal(point))
        QApplication.sendEvent(
            widget, QMouseEvent(QEvent.Type.MouseMove, *where, Qt.MouseButton.NoButton, buttons, held)
        )

    def drag(self, widget, start, stop, release=True, held=PLAIN):
        QTest.mousePress(widget, LEFT, held, start)
        QTest.mouseMove(widget, (start + stop) / 2)
        QTest.mouseMove(widget, stop)
        if release:
            self.release(widget, stop)

    def release(self, widget, point):
        QTest.mouseRelease(widget, LEFT, PLAIN, point)

    def point(self, time_s, hz, plot=None):
        """Where a time and a frequency are on the Label tab's spectrogram."""
        plot = plot or self.page.lanes.spectrogram
        return QPoint(round(self.page.lanes.timeline.x(time_s, plot.width())), round(plot.y_of(hz)))

    def sweep(self, start, stop, held=PLAIN, plot=None):
        """Drag on the spectrogram from one time and frequency to another."""
        plot = plot or self.page.lanes.spectrogram
        self.drag(plot.viewport(), self.point(*start, plot), self.point(*stop, plot), held=held)

    def right_click(self, widget, point):
        QApplication.sendEvent(
            widget, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, widget.mapToGlobal(point))
        )

    def wheel(self, widget, point, notches, held=PLAIN):
        turn, phase = QPoint(0, 120 * notches), Qt.ScrollPhase.NoScrollPhase
        where = QPointF(point), QPointF(widget.mapToGlobal(point))
        QApplication.sendEvent(widget, QWheelEvent(*where, QPoint(), turn, Qt.MouseButton.NoButton, held, phase, False))

    def shown(self, kind):
        """Wait for a dialog or menu of this class."""
        self.until(lambda: any(each.isVisible() for each in self.window.findChildren(kind)))
        return next(each for each in self.window.findChildren(kind) if each.isVisible())

    def answer(self, text):
        """Click a button of the question that is showing, and return the question."""
        box = self.shown(QMessageBox)
        question = box.text()
        self.click(next(each for each in box.buttons() if each.text() == text))
        return question

    def choose(self, *path):
        """Pick an item of the pop-up menu that is showing, or of its sub-menu."""
        menu = top = self.shown(QMenu)
        for text in path:
            action = next(each for each in menu.actions() if each.text() == text)
            menu = action.menu()
        top.close()
        action.trigger()
        self.activate(self.window)

    def close(self):
        if self.window is not None:
            assert self.window.close()
            self.window.deleteLater()
            self.window = None
            self.qtbot.wait(1)

    def _focus(self):
        return QApplication.focusWidget() or self.window
