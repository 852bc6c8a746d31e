"""Make the guides' pictures in a real window: `python -m tests.pictures [GUIDE...]`."""

import os
import sys
import tempfile
import time
from itertools import groupby
from pathlib import Path

from PIL import Image
from PySide6.QtTest import QTest

import ortolan
from ortolan.features.demo import demo_folder, demo_songs
from ortolan.gui import application, theme
from ortolan.gui.dialogs.export import ExportDialog
from tests.pictures import songs
from tests.support.labelling import current, label_song
from tests.support.window import CONTROL, SHIFT, User

IMAGES = Path(__file__).resolve().parents[2] / "docs" / "images"


class Waiter:
    """The little of pytest-qt's bot that `User` needs."""

    def wait(self, milliseconds):
        for _ in range(0, milliseconds, 10):
            QTest.qWait(1)
            time.sleep(0.009)


class Photographer(User):
    def __init__(self, folder):
        super().__init__(Waiter(), folder)
        self.window.resize(1366, 768)
        self.settle()
        if theme.current().name == "dark":
            self.press("Ctrl+Shift+T")

    def photograph(self, name, widget=None):
        if self.view:
            self.settle()
            self.view.status.clear_message()
        self.qtbot.wait(1500)
        path = IMAGES / f"{name}.png"
        assert (widget or self.window).grab().save(str(path))
        # A palette makes the file a third of the size, and the manual comes with the program.
        Image.open(path).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE).save(path, optimize=True)

    def do(self, *keys):
        for key in keys:
            self.press(key)
            self.settle()

    def results(self, title):
        self.view.open_tab("Results")
        self.settle()
        self.page.basis.setCurrentText("Proposals included")
        self.settle()
        tabs = self.page.tabs
        tabs.setCurrentIndex([tabs.tabText(index) for index in range(tabs.count())].index(title))
        self.settle()
        return self.page.section


def finch(scratch):
    truth = {Path(path).name: syllables for path, (_, syllables) in demo_songs()}
    user = Photographer(demo_folder(scratch / "Demo finch"))
    for number in range(3):
        label_song(user, truth[current(user)])
        if number == 0:
            user.press("Ctrl+0")
            user.photograph("finch-labelled")
        user.do("Ctrl+Return")
    user.do("Ctrl+L", "Tab")
    user.photograph("finch-doubt")
    user.view.open_tab("Gallery")
    user.photograph("finch-gallery")
    user.press("Ctrl+E")
    dialog = user.shown(ExportDialog)
    dialog.format.setCurrentIndex(dialog.format.findData("notmat"))
    dialog.folder.setText("Demo finch labels")
    user.photograph("finch-export", dialog)
    dialog.reject()
    return user


def feedback(scratch):
    songs.write_feedback(folder := scratch / "Feedback")
    user = Photographer(folder)
    user.do("Ctrl+L")
    user.workspace.results.set_pitch_window("b", "8-28ms,1800-2800Hz")
    user.workspace.results.set_roles({"i": "introductory"})
    user.results("Feedback")
    user.photograph("feedback-hits")
    measures = user.results("Measures")
    measures.percentile.setValue(70)
    measures.baseline.first.setCurrentText("2026-05-04")
    measures.baseline.last.setCurrentText("2026-05-05")
    user.photograph("feedback-pitch")
    return user


def canary(scratch):
    truth = songs.write_canary(folder := scratch / "Canary")
    user = Photographer(folder)
    user.do("Ctrl+0")
    for number in range(len(truth)):
        for place, (label, (*phrase,)) in enumerate(groupby(truth[current(user)], lambda each: each.label)):
            user.sweep((phrase[0].onset_s - 0.03, 5000), (phrase[-1].offset_s + 0.01, 5000), SHIFT)
            if (number, place) == (0, 3):
                user.photograph("canary-phrases")
            user.type(label)
        user.do("Ctrl+Return")
    user.results("Syntax")
    user.photograph("canary-syntax")
    return user


def field(scratch):
    truth = songs.write_field(folder := scratch / "Marsh")
    user = Photographer(folder)
    user.do("Ctrl+0")
    for number in range(3):
        for each in truth[current(user)]:
            user.sweep((each.onset_s, 2700), (each.offset_s, 10_000), CONTROL)
            user.type("w")
        if number == 0:
            user.photograph("field-boxes")
        user.do("Ctrl+Return")
    user.do("Ctrl+L")
    user.view.open_tab("Review")
    user.photograph("field-review")
    return user


def population(scratch):
    songs.write_population(folder := scratch / "Buntings")
    user = Photographer(folder)
    user.photograph("population-question", user.view.subfolders)
    user.click(user.view.subfolders.individuals_button)
    user.results("Individuals")
    user.photograph("population-sharing")
    return user


def colony(scratch):
    songs.write_colony(folder := scratch / "Colony")
    ortolan.open_project(folder).close()
    ortolan.open_colony(folder, split=True).learn(["blue 12", "green 7", "red 31"])
    ortolan.sample(folder / "blue 12", sample := scratch / "blue 12-sample-1", seed=0)
    with ortolan.open_project(folder / "blue 12") as first, ortolan.open_project(sample) as second:
        second.learning.start_from(first.learning.model())
        second.learning.refresh()
        for clip in second.recordings():
            second.edit.label({clip.id: [each for each in second.syllables(clip.id) if each.label == "d"][:1]}, "f")
            second.edit.check(clip.id)
    user = Photographer(folder / "blue 12")
    user.view.open_tab("Review")
    user.page.switch.setCurrentIndex(2)
    user.page.compare.start(sample)
    user.photograph("colony-compare")
    user.window.open(folder)
    user.until(lambda: user.window.colony and not user.view and user.window.colony.table.birds)
    user.until(lambda: not user.window.colony.busy)
    user.photograph("colony-birds")
    return user


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        os.environ["ORTOLAN_HOME"] = str(Path(place) / "home")
        application.start()
        for guide in (finch, feedback, canary, field, population, colony):
            if guide.__name__ in sys.argv or len(sys.argv) == 1:
                guide(Path(place)).close()
