import sqlite3

import pytest
from PySide6.QtCore import QPoint, QUrl
from PySide6.QtWidgets import QFileDialog

import ortolan
from ortolan.gui.dialogs.importing import ImportDialog
from ortolan.gui.dialogs.manual import ManualDialog
from ortolan.gui.dialogs.restore import RestoreDialog
from ortolan.project.storage import writer
from tests.support.projects import labels
from tests.support.songs import write_bird


@pytest.fixture
def folder(tmp_path):
    write_bird(tmp_path / "bird", labelled=0, unlabelled=2)
    return tmp_path / "bird"


def stored(user, name="song0.wav"):
    return user.workspace.project.stored(user.workspace.recording(name).id)


def previewed(user):
    dialog = user.shown(ImportDialog)
    user.until(dialog.main_button.isEnabled)
    return dialog


def test_rival_and_ambiguous_files_are_previewed_and_imported_as_one_edit(open_window, folder):
    (folder / "song0.wav.csv").write_text("onset_s,offset_s,label\n1,1.1,a\n")
    (folder / "song0.txt").write_text("1\t1.1\t<b>\n1.2\t1.3\tc\n")
    (folder / "song1.wav.csv").write_text("onset_s,offset_s,label\n1000,1100,m\n")
    user = open_window(folder)
    assert "3 annotation files" in user.view.banners.offers.text.text()
    user.click(user.view.banners.offers.button)
    dialog = previewed(user)
    assert dialog.summary.text().startswith("3 syllables will be added")
    assert dialog.answers["time_unit"].currentText() == "milliseconds"
    dialog.preferred.setCurrentIndex(dialog.preferred.findData("csv"))
    user.click(previewed(user).main_button)
    user.settle()
    assert (labels(stored(user)), (*stored(user, "song1.wav")[0].span, stored(user, "song1.wav")[0].label)) == (
        "a",
        (1.0, 1.1, "m"),
    )
    assert not user.view.banners.isVisible()
    user.activate(user.window)
    user.press("Ctrl+Z")
    assert len(stored(user)) == len(stored(user, "song1.wav")) == 0


def test_a_file_picked_by_hand_goes_to_the_chosen_recording(open_window, folder, tmp_path, monkeypatch):
    (file := tmp_path / "my labels.txt").write_text("1\t1.1\tx\n")
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(file)], ""))
    user = open_window(folder)
    user.press("Ctrl+I")
    previewed(user).recording.setCurrentText("song1.wav")
    user.click(previewed(user).main_button)
    user.settle()
    assert (labels(stored(user)), labels(stored(user, "song1.wav"))) == ("", "x")


def test_a_lost_drive_shows_at_once_and_a_copy_can_be_saved(open_window, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "RETRY_S", 0.02)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "copy.ortolan"), ""))
    user = open_window(folder)
    folder.rename(tmp_path / "away")
    user.press("Right")
    user.type("k")
    user.until(user.view.banners.saving.isVisible)
    user.click(user.view.banners.saving.button)
    user.until((tmp_path / "copy.ortolan").exists)
    assert sqlite3.connect(tmp_path / "copy.ortolan").execute("SELECT label FROM events").fetchall() == [("k",)]
    (tmp_path / "away").rename(folder)
    user.until(lambda: user.view.status.saved.text() == "Saved" and not user.view.banners.isVisible())


def test_a_damaged_project_offers_its_backups(open_window, folder):
    with ortolan.open_project(folder) as workspace:
        workspace.edit.add(workspace.recording("song0.wav").id, (1.0, 1.1), "a")
    (folder / "project.ortolan").write_bytes(b"damaged")
    user = open_window()
    user.window.open(folder)
    user.click(user.shown(RestoreDialog).restore_button)
    user.settle()
    assert labels(stored(user)) == "a"


def test_the_guide_opens_offline_and_its_links_work(open_window):
    user = open_window()
    user.press("Shift+F1")
    pages = user.shown(ManualDialog).pages
    assert "One finch" in pages.toPlainText()
    pages.anchorClicked.emit(QUrl("reference/keys.md"))
    assert "Ctrl+Enter" in pages.toPlainText() and pages.source().fileName() == "keys.md"
    pages.anchorClicked.emit(QUrl("#gallery"))
    assert pages.cursorForPosition(QPoint(5, 10)).block().text() == "Gallery"
    for page in ("methods.md", "python.md", "../guides/finch.md"):
        pages.anchorClicked.emit(QUrl(page))
        document = pages.document()
        assert document.size().height() > pages.height()
        blocks = map(document.findBlockByNumber, range(document.blockCount()))
        assert [block.text() for block in blocks if block.text() and not block.layout().lineCount()] == []


def test_f1_shows_the_keys(open_window):
    user = open_window()
    user.press("F1")
    assert "Ctrl+Enter" in user.shown(ManualDialog).pages.toPlainText()


def test_backups_are_offered_when_the_project_file_is_gone(open_window, tmp_path):
    write_bird(tmp_path, labelled=0, unlabelled=1)
    user = open_window(tmp_path)
    user.type("k")
    user.close()
    (tmp_path / "project.ortolan").unlink()
    user = open_window(tmp_path)
    assert user.view.banners.lost.isVisible() and not len(stored(user))
    user.click(user.view.banners.lost.button)
    user.settle()
    assert labels(stored(user)) == "k" and not user.view.banners.lost.isVisible()
