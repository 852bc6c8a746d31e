"""Driving the real window with key and mouse events."""

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu, QMessageBox

from ortolan.gui.shell.window import MainWindow

PLAIN, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier
LEFT = Qt.MouseButton.LeftButton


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

    def until(self, condition, timeout_s=30):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=1000 * timeout_s)

    def settle(self):
        """Wait until the project is open, the background rests, and the window has caught up with it."""
        self.until(lambda: self.view)
        context = self.view.context
        for _ in range(2):
            self.until(lambda: context.background.idle and not self.workspace.activities.current)
            self.workspace.wait()
            self.until(lambda: context.caught_up and context.background.idle)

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

    def drag(self, widget, start, stop, release=True):
        QTest.mousePress(widget, LEFT, PLAIN, start)
        QTest.mouseMove(widget, (start + stop) / 2)
        QTest.mouseMove(widget, stop)
        if release:
            self.release(widget, stop)

    def release(self, widget, point):
        QTest.mouseRelease(widget, LEFT, PLAIN, point)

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
