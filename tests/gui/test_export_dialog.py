import pytest
from PySide6.QtCore import QPoint

from ortolan.gui.dialogs.export import ExportDialog
from tests.support.projects import rows
from tests.support.songs import write_bird

RADIO = QPoint(8, 8)


def open_dialog(user):
    user.press("Ctrl+E")
    return user.shown(ExportDialog)


@pytest.mark.parametrize(("answer", "replaced"), [("Replace", True), ("Keep them, export the rest", False)])
def test_the_labs_files_are_replaced_only_when_the_user_says_so(open_window, tmp_path, answer, replaced):
    write_bird(tmp_path, labelled=1, unlabelled=1)
    theirs = tmp_path / "song0.wav.csv"
    before = theirs.read_bytes()
    user = open_window(tmp_path)
    user.type("z")
    dialog = open_dialog(user)
    user.click(dialog.beside, RADIO)
    user.until(dialog.main_button.isEnabled)
    user.click(dialog.main_button)
    assert "song0.wav.csv" in user.answer("Cancel")
    assert theirs.read_bytes() == before
    user.click(dialog.main_button)
    user.answer(answer)
    user.until(lambda: user.status.startswith("Exported"))
    assert (tmp_path / "song1.wav.csv").exists()
    assert (theirs.read_bytes() != before) is replaced
    assert [backup.read_bytes() for backup in tmp_path.glob("*.bak")] == [before] * replaced
    assert user.workspace.problems() == []


def test_it_says_what_a_format_cannot_hold_and_when_nothing_is_checked(open_window, tmp_path):
    write_bird(tmp_path, labelled=0, unlabelled=1)
    user = open_window(tmp_path)
    user.press("F2")
    user.type("whistle")
    user.press("Return")
    dialog = open_dialog(user)
    dialog.format.setCurrentIndex(dialog.format.findData("notmat"))
    user.until(lambda: "'whistle' as 'w'" in dialog.notes.toPlainText())
    user.click(dialog.checked, RADIO)
    user.until(lambda: "Nothing is checked" in dialog.summary.text())
    assert not dialog.main_button.isEnabled()
    dialog.reject()


def test_it_keeps_to_a_tag_and_adds_songs_and_authors(open_window, tmp_path):
    write_bird(tmp_path / "bird", labelled=2, unlabelled=0)
    user = open_window(tmp_path / "bird")
    user.workspace.edit.set_tags([user.workspace.recording("song1.wav").id], "context", "directed")
    dialog = open_dialog(user)
    dialog.only.setCurrentText("context=directed")
    for box in (dialog.derived["songs"], dialog.authors):
        user.click(box, RADIO)
    user.until(dialog.main_button.isEnabled)
    user.click(dialog.main_button)
    user.until(lambda: user.status.startswith("Exported 1 file"))
    written = rows(tmp_path / "bird labels" / "song1.wav.csv")
    assert {row["tier"] for row in written} == {"syllables", "songs (derived)"}
    assert all(row["decided_at"] for row in written if row["tier"] == "syllables")
