"""Make the manual's pictures by doing the first project in a real window: `python -m tests.pictures`."""

import os
import tempfile
import time
from pathlib import Path

from PySide6.QtTest import QTest

from ortolan.features.demo import demo_folder, demo_songs
from ortolan.gui import application, theme
from ortolan.gui.dialogs.export import ExportDialog
from tests.support.labelling import current, label_song
from tests.support.window import User

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"


class Waiter:
    """The little of pytest-qt's bot that `User` needs."""

    def wait(self, milliseconds):
        for _ in range(0, milliseconds, 10):
            QTest.qWait(1)
            time.sleep(0.009)

    def waitUntil(self, condition, timeout):
        deadline = time.monotonic() + timeout / 1000
        while not condition():
            assert time.monotonic() < deadline
            self.wait(10)


def photograph(user, name, widget=None):
    user.settle()
    user.view.status.clear_message()
    user.qtbot.wait(2500)
    assert (widget or user.window).grab().save(str(IMAGES / f"{name}.png"))


def main(scratch):
    os.environ["ORTOLAN_HOME"] = str(scratch / "home")
    application.start()
    truth = {Path(path).name: syllables for path, (_, syllables) in demo_songs()}
    user = User(Waiter(), demo_folder(scratch / "Demo finch"))
    user.settle()
    if theme.current().name == "dark":
        user.press("Ctrl+Shift+T")
    for number in range(3):
        label_song(user, truth[current(user)])
        if number == 0:
            user.press("Ctrl+0")
            photograph(user, "labelled")
        user.press("Ctrl+Return")
        user.settle()
    user.press("Ctrl+L")
    user.settle()
    user.press("Tab")
    photograph(user, "doubt")
    for tab in ("Review", "Gallery", "Results"):
        user.view.open_tab(tab)
        photograph(user, tab.lower())
    user.view.open_tab("Label")
    user.press("Ctrl+Shift+T")
    photograph(user, "window")
    user.press("Ctrl+Shift+T", "Ctrl+E")
    dialog = user.shown(ExportDialog)
    dialog.format.setCurrentIndex(dialog.format.findData("notmat"))
    dialog.folder.setText("Demo finch labels")
    photograph(user, "export", dialog)
    dialog.reject()
    user.close()


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as place:
        main(Path(place))
