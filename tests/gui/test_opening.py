import sys
import threading

import pytest
import scipy.io
from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog, QMessageBox, QPushButton

from ortolan.gui.dialogs.problems import ProblemsDialog
from ortolan.gui.dialogs.raw_layout import RawLayoutDialog
from ortolan.gui.shell.crashes import CrashReporter, log_file
from ortolan.project.importing import scanning
from tests.support.labelling import current, labels, listed
from tests.support.songs import song, write_bird, write_song
from tests.support.window import LEFT, PLAIN


def write_cbin(path, rec=""):
    (song(0)[0].samples * 32767).astype(">i2").tofile(path)
    if rec:
        path.with_suffix(".rec").write_text(rec)


def test_by_menu_by_drop_and_from_the_recent_list(open_window, tmp_path, monkeypatch):
    truth = write_bird(tmp_path / "R&D", labelled=1, unlabelled=0)
    write_bird(tmp_path / "other", labelled=0, unlabelled=2)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "R&D"))
    user = open_window()
    user.press("Ctrl+O")
    user.settle()
    assert labels(user) == [each.label for each in truth["song0.wav"]]

    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(tmp_path / "other" / "song1.wav")])
    drop = QDropEvent(QPointF(9, 9), Qt.DropAction.MoveAction | Qt.DropAction.CopyAction, data, LEFT, PLAIN)
    user.window.dropEvent(drop)
    user.until(lambda: user.workspace.folder.name == "other")
    user.settle()
    assert (current(user), drop.dropAction()) == ("song1.wav", Qt.DropAction.CopyAction)

    user.press("Ctrl+W")
    user.until(lambda: user.window.welcome.isVisible())
    links = user.window.welcome.findChildren(QPushButton)
    user.click([each for each in links if each.text() == "R&&D"][-1])
    user.settle()
    assert user.workspace.folder.name == "R&D"


def test_the_first_recording_shows_while_the_others_are_still_being_read(open_window, tmp_path, monkeypatch):
    write_bird(tmp_path, labelled=1, unlabelled=2)
    slow_drive, identify = threading.Event(), scanning.identify

    def slowly(path, *more):
        assert path.name == "song0.wav" or slow_drive.wait(30)
        return identify(path, *more)

    monkeypatch.setattr(scanning, "identify", slowly)
    user = open_window(tmp_path, settle=False)
    try:
        user.until(lambda: user.view and user.page.lanes.spectrogram.complete and any(labels(user)))
        assert listed(user) == ["song0.wav"]
    finally:
        slow_drive.set()
    user.until(lambda: len(listed(user)) == 3)


def test_an_empty_folder_is_refused_and_the_open_project_stays(open_window, tmp_path):
    write_bird(tmp_path / "bird", labelled=0, unlabelled=1)
    (tmp_path / "empty").mkdir()
    user = open_window(tmp_path / "bird")
    user.window.open(tmp_path / "empty")
    user.until(lambda: "has no recordings" in user.status)
    assert str(tmp_path / "empty") in user.status
    assert current(user) == "song0.wav"


def test_closing_while_a_folder_opens_leaves_it_free(open_window, tmp_path):
    write_bird(tmp_path, labelled=0, unlabelled=1)
    open_window(tmp_path, settle=False).close()
    assert current(open_window(tmp_path)) == "song0.wav"


def test_bad_files_are_listed_with_their_causes_and_raise_no_pop_up(open_window, tmp_path):
    write_song(tmp_path / "good.wav", 0)
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.flac").write_text("not sound")
    write_cbin(tmp_path / "alone.cbin")
    user = open_window(tmp_path)
    user.until(lambda: user.view.status.problems.text() == "3 files could not be read")
    assert user.window.isActiveWindow()
    user.click(user.view.status.problems)
    dialog = user.shown(ProblemsDialog)
    for problem in user.workspace.problems():
        assert f"{problem.path.name}\n{problem.cause}" in dialog.text.toPlainText()
    user.click(dialog.layout_button)
    question = user.shown(RawLayoutDialog)
    question.channels.setValue(1)
    question.accept()
    user.until(lambda: sorted(listed(user)) == ["alone.cbin", "good.wav"])
    assert user.workspace.recording("alone.cbin").info.frames == song(0)[0].frames


def test_a_folder_of_nothing_but_headerless_files_asks_at_once(open_window, tmp_path):
    write_cbin(tmp_path / "alone.cbin")
    user = open_window(tmp_path)
    user.press("a", "Tab", "Space", "Ctrl+Return", "Ctrl+0", "Ins", "PgDown", "Ctrl+K", "End")
    user.shown(RawLayoutDialog).accept()
    user.until(lambda: user.page.navigator.recording)


def test_audio_that_vanishes_says_so_and_cannot_be_marked_done(open_window, tmp_path):
    write_bird(tmp_path, labelled=0, unlabelled=4)
    user = open_window(tmp_path)
    (tmp_path / "song3.wav").unlink()  # The two before it are read ahead.
    user.until(lambda: len(listed(user)) == 4)
    user.press("PgDown", "PgDown", "PgDown")
    user.until(lambda: "song3.wav" in user.page.lanes.picture.problem)
    user.press("Ctrl+Return")
    assert not user.workspace.recording("song3.wav").done


def test_labels_of_changed_audio_can_be_vouched_for(open_window, tmp_path):
    write_song(tmp_path / "song.wav", 0, labelled=True)
    user = open_window(tmp_path)
    write_song(tmp_path / "song.wav", 1)
    user.press("F5")
    user.until(lambda: "audio changed" in user.page.header.notice.text())
    user.click(user.page.header.remedy_button)
    assert not user.workspace.recording("song.wav").audio_changed


def test_learning_without_labels_says_why_not(open_window, tmp_path):
    write_bird(tmp_path, labelled=0, unlabelled=1)
    user = open_window(tmp_path)
    user.click(user.view.learn_button)
    user.until(lambda: user.view.status.line.property("role") == "doubt")
    assert "label" in user.status.lower()


def test_work_shows_its_progress_and_can_be_cancelled_while_editing_goes_on(open_window, tmp_path):
    write_bird(tmp_path, labelled=0, unlabelled=1)
    user = open_window(tmp_path)

    def endless(progress):
        while True:
            progress("Labelling", 1840, 5000)
            threading.Event().wait(0.01)

    user.workspace.activities.start("Labelling", endless)
    user.until(lambda: user.view.status.stage.text() == "Labelling 1,840 of 5,000")
    user.type("a")
    user.click(user.view.status.cancel_button)
    user.until(lambda: not user.view.status.cancel_button.isVisible())
    assert labels(user)[0] == "a"


def test_feedback_marks_and_the_meaning_of_zero(open_window, tmp_path):
    rec = "ADFREQ = 32000\nChans = 1\nFeedback information:\n\n500 msec : wn.wav : Templ = 0\n900 msec : catch\n"
    write_cbin(tmp_path / "x.cbin", rec)
    notmat = {"labels": "a0", "onsets": [[100.0], [300.0]], "offsets": [[200.0], [400.0]], "Fs": 32000.0}
    scipy.io.savemat(tmp_path / "x.cbin.not.mat", notmat)
    user = open_window(tmp_path)
    assert [(each.time_s, each.hollow) for each in user.page.lanes.ruler.events] == [(0.5, False), (0.9, True)]
    assert labels(user) == ["a", ""]
    user.click(user.page.repertoire.zero_button)
    user.settle()
    assert labels(user) == ["a", "0"]


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_error_gives_one_dialog_and_a_log_and_the_window_goes_on(open_window, tmp_path):
    write_bird(tmp_path, labelled=0, unlabelled=1)
    user, hook = open_window(tmp_path), sys.excepthook
    reporter = CrashReporter(user.window)
    try:
        for _ in range(3):
            QTimer.singleShot(0, lambda: 1 / 0)
        assert str(log_file()) in user.answer("Close")
        user.activate(user.window)
    finally:
        reporter.close()
    assert sys.excepthook is hook
    assert not any(box.isVisible() for box in user.window.findChildren(QMessageBox))
    assert "ZeroDivisionError" in log_file().read_text()
    user.type("a")
    assert labels(user)[0] == "a"
