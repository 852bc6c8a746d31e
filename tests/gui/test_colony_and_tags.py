from datetime import datetime

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

import ortolan
from ortolan.gui.colony.dialogs import ColonyExportDialog, ColonyReportDialog
from ortolan.gui.dialogs.tags import TagsDialog
from ortolan.gui.dialogs.times import ExpansionDialog, TimesDialog
from ortolan.gui.label.recording_list import from_difference
from ortolan.project.authors import set_author
from tests.support.labelling import current, listed
from tests.support.projects import rows
from tests.support.songs import write_bird, write_song
from tests.support.window import SHIFT

CONTROL = Qt.KeyboardModifier.ControlModifier


def colony_at_rest(user):
    user.until(lambda: user.window.colony and not user.view and user.window.colony.table.birds)
    user.until(lambda: not user.window.colony.busy)
    return user.window.colony


def click_bird(user, row):
    table = user.window.colony.table
    user.click(table.viewport(), table.visualItemRect(table.item(row, 0)).center())


def click_row(user, row, **held):
    rows = user.page.recordings.list
    user.click(rows.viewport(), rows.rect_of(row).center(), **held)


def pick(box, text):
    box.setCurrentText(text)
    box.activated.emit(box.currentIndex())


def finish(user, dialog):
    dialog.accept()
    user.settle()
    user.activate(user.window)


def test_from_the_question_to_the_colony_a_bird_and_back(open_window, tmp_path):
    for name in ("bird 9", "bird 10"):
        write_bird(tmp_path / "lab" / name, labelled=2, unlabelled=1)
    user = open_window(tmp_path / "lab")
    assert "bird 10, bird 9" in user.view.subfolders.text.text()
    user.click(user.view.subfolders.separate_button)
    colony = colony_at_rest(user)
    assert [colony.table.name_at(row) for row in (0, 1)] == ["bird 9", "bird 10"]

    click_bird(user, 1)
    user.click(colony.open_button)
    user.settle()
    assert (user.workspace.folder.name, current(user), user.view.subfolders.isVisible()) == (
        "bird 10",
        "song0.wav",
        False,
    )
    user.workspace.edit.set_excluded([user.workspace.recording("song2.wav").id], True)
    write_song(tmp_path / "lab/bird 9/new.wav", 5)
    user.click(next(each for each in user.view.findChildren(QPushButton) if each.text() == "← lab"))
    assert colony_at_rest(user) is colony
    assert (colony.table.item(1, 3).text(), colony.table.item(0, 7).text()) == ("100%", "1")

    click_bird(user, 0)
    user.click(colony.learn_button)
    assert colony_at_rest(user).table.birds["bird 9"].new_audio == 0
    user.click(colony.export_button)
    user.shown(ColonyExportDialog).accept()
    colony_at_rest(user)
    assert rows(tmp_path / "lab labels/bird 9/new.wav.csv")[0]["state"] == "proposed"
    assert not (tmp_path / "lab labels/bird 10").exists()
    colony.table.clearSelection()
    user.click(colony.report_button)
    (dialog := user.shown(ColonyReportDialog)).sound.setChecked(False)
    dialog.accept()
    assert colony_at_rest(user).page_button.isVisible()
    assert sorted(row["individual"] for row in rows(tmp_path / "lab results/tables/individuals.csv")) == [
        "bird 10",
        "bird 9",
    ]

    user.click(colony.combine_button)
    user.answer("Combine all")
    user.settle()
    assert (user.window.colony, {one.individual for one in user.workspace.recordings()}) == (
        None,
        {"bird 9", "bird 10"},
    )


@pytest.mark.parametrize(("answer", "individuals"), [("one_button", {""}), ("individuals_button", {"a", "b"})])
def test_the_question_is_asked_once(answer, individuals, open_window, tmp_path):
    write_song(tmp_path / "a/song.wav", 0)
    write_song(tmp_path / "b/song.wav", 1)
    user = open_window(tmp_path)
    user.click(getattr(user.view.subfolders, answer))
    user.settle()
    assert not user.view.subfolders.isVisible()
    assert {one.individual for one in user.workspace.recordings()} == individuals


def test_tagging_correcting_and_filtering_a_selection(open_window, tmp_path):
    names = [f"r1_{day}_0{hour}0000.wav" for day in ("20240501", "20240502") for hour in (6, 7)]
    for seed, name in enumerate(names):
        write_song(tmp_path / name, seed)
    user = open_window(tmp_path)
    panel = user.page.recordings
    assert not (panel.tag.isVisible() or panel.author.isVisible() or user.view.subfolders.isVisible())
    click_row(user, 5, held=SHIFT)
    click_row(user, 2, held=CONTROL)
    user.press("Ctrl+Shift+A")
    user.activate(dialog := user.shown(TagsDialog))
    user.type("drug\tsaline")
    finish(user, dialog)
    pick(panel.tag, "No drug")
    assert listed(user) == [names[1]]
    pick(panel.tag, "drug: saline")
    assert listed(user) == [names[0], *names[2:]]
    pick(panel.tag, "Any tag")

    click_row(user, 3)
    user.page.commands["times"].trigger()
    dialog = user.shown(TimesDialog)
    assert "4 from the file’s name" in dialog.sources.text()
    dialog.shift.setText("soon")
    user.until(lambda: "not a length of time" in dialog.summary.text())
    dialog.shift.setText("-7h")
    finish(user, dialog)
    assert [one.info.time for one in user.workspace.recordings()[2:]] == [
        datetime(2024, 5, 1, 23),
        datetime(2024, 5, 2),
    ]

    click_row(user, 1)
    user.page.commands["expansion"].trigger()
    (dialog := user.shown(ExpansionDialog)).factor.setValue(10)
    finish(user, dialog)
    assert [one.info.expansion for one in user.workspace.recordings()] == [10, 1, 1, 1]
    user.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    user.settle()
    assert not panel.tag.isVisible()


def test_the_list_filters_by_author(open_window, tmp_path):
    write_bird(tmp_path, labelled=0, unlabelled=3)
    with ortolan.open_project(tmp_path) as workspace:
        for name, one in zip(("first", "second"), workspace.recordings(), strict=False):
            set_author(name)
            workspace.edit.add(one.id, (0.1, 0.2), "a")
    user = open_window(tmp_path)
    assert user.page.recordings.author.isVisible()
    pick(user.page.recordings.author, "second")
    user.settle()
    assert listed(user) == ["song1.wav"]


def test_a_long_name_is_shown_from_where_it_differs():
    assert from_difference("site_north_mic2_final", ["site_north_mic1_final", "site_south"]) == "…mic2_final"
    assert from_difference("first_of_a_long_name", ["second_of_a_long_name"]) == "first_of_a_long_name"
    assert from_difference("song_12", ["song_12 copy", "song_12"]) == "…12"
