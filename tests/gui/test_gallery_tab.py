import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from ortolan.dsp.segmentation import Segmentation
from ortolan.features.gallery.gallery import Show
from ortolan.gui.dialogs.find_sequence import FindDialog
from tests.support.projects import decisions, labels, propose
from tests.support.songs import song, write_bird
from tests.support.window import LEFT, PLAIN, SHIFT

CONTROL = Qt.KeyboardModifier.ControlModifier


def propose_truth(user, number, confidence):
    found = [(*each.span, each.label) for each in song(number)[1]]
    propose(user.workspace, user.workspace.recording(f"song{number}.wav").id, found, confidence)


@pytest.fixture
def user(open_window, tmp_path):
    """At the gallery of `b`, with one labelled song and two with proposals."""
    write_bird(tmp_path / "bird", labelled=1, unlabelled=2)
    user = open_window(tmp_path / "bird")
    propose_truth(user, 1, 0.6)
    propose_truth(user, 2, 0.95)
    user.settle()
    user.view.open_tab("Gallery")
    user.press("Tab")
    user.settle()
    return user


def places(user):
    tiles = user.page.browser.model.tiles
    return [tiles.place(index) for index in range(len(tiles))]


def click_tile(user, index, held=PLAIN):
    grid = user.page.browser.grid
    user.click(grid.viewport(), grid.rect_of(index).center(), held)


def test_selecting_relabelling_and_undoing(user):
    browser, before, order = user.page.browser, decisions(user.workspace), places(user)
    click_tile(user, 1)
    click_tile(user, 4, SHIFT)
    click_tile(user, 2, CONTROL)
    assert browser.selection.indices == [1, 3, 4]
    user.type("x")
    user.settle()
    assert places(user) == [order[0], order[2], *order[5:]]
    assert not browser.selection.indices
    user.press("Ctrl+Z")
    user.settle()
    assert (places(user), decisions(user.workspace)) == (order, before)

    grid = browser.grid
    user.drag(grid.viewport(), grid.rect_of(1).center(), grid.rect_of(grid.columns + 2).center())
    assert browser.selection.indices == [1, 2, grid.columns + 1, grid.columns + 2]
    user.press("Del")
    assert len(user.workspace.gallery.tiles(show=Show.REJECTED)) == 4


def test_fast_keys_and_new_proposals_never_move_the_selection(user):
    browser, order = user.page.browser, places(user)
    user.press("Right", "Return")
    user.type("xy")
    propose_truth(user, 2, 0.1)
    user.settle()
    assert places(user) == [order[0], *order[3:]]
    assert browser.model.selected.place(0) == order[3]
    assert [user.workspace.gallery.tiles(name).place(0) for name in "xy"] == order[1:3]
    user.press("Ctrl+R")
    user.settle()
    assert places(user)[0].recording == user.workspace.recording("song2.wav").id
    user.press("Ctrl+G")
    assert user.page.lanes.track.selected_span == order[3].span


def test_select_all_decides_a_screen_at_a_time(user):
    user.page.open(Show.ALL)
    user.settle()
    browser, count = user.page.browser, lambda: len(user.workspace.gallery.tiles(show=Show.REJECTED))
    order, screen = places(user), browser.grid.per_page + browser.grid.columns
    assert len(order) > screen
    user.press("Ctrl+A", "Del")
    first = count()
    assert 0 < first <= screen
    assert "not been on screen" in user.status
    assert (browser.model.selected.place(0), len(browser.model.selected)) == (order[first], len(order) - first)
    user.press("Del")
    assert first < count() <= 2 * screen


def test_a_tag_narrows_the_gallery_and_the_map_shows_days(user):
    browser, tagged = user.page.browser, user.workspace.recording("song1.wav").id
    assert not browser.filters.tag.isVisible()
    user.workspace.edit.set_tags([tagged], "context", "directed")
    user.until(browser.filters.tag.isVisible)
    QTest.keyClick(browser.filters.tag, Qt.Key.Key_Down)
    user.settle()
    assert {place.recording for place in places(user)} == {tagged}
    by_type = browser.map.grab().toImage()
    browser.colouring.setCurrentText("By day")
    assert browser.map.grab().toImage() != by_type


def test_the_lasso_selects_a_type_and_brings_it_forward(user):
    user.click(user.page.kinds.viewport(), user.page.kinds.rect_of(0).center())
    user.settle()
    browser = user.page.browser
    tiles = browser.model.tiles
    wanted = np.flatnonzero(tiles.rows["label"] == tiles.vocabulary.code("c"))
    spots = np.array([browser.map.point_of(index).toTuple() for index in wanted])
    (left, top), (right, bottom) = spots.min(axis=0).astype(int) - 4, spots.max(axis=0).astype(int) + 4
    QTest.mousePress(browser.map, LEFT, PLAIN, QPoint(left, top))
    for corner in ((right, top), (right, bottom), (left, bottom)):
        QTest.mouseMove(browser.map, QPoint(*corner))
    user.release(browser.map, QPoint(left, bottom))
    assert browser.selection.indices == list(range(len(wanted)))
    assert {browser.model.tiles.syllable(index).label for index in browser.selection.indices} == {"c"}

    user.press("End", "Ctrl+D")
    chosen = browser.model.selected
    user.settle()
    assert places(user)[0] == chosen.place(0)
    assert browser.model.tiles.syllable(1).label == chosen.syllable(0).label


def test_a_bird_with_no_labels(open_window, tmp_path):
    write_bird(tmp_path, labelled=0, unlabelled=6)
    user = open_window(tmp_path)
    user.view.open_tab("Gallery")
    user.settle()
    assert "no labels yet" in user.page.browser.advice.text()
    user.click(user.page.browser.suggest)
    user.settle()
    rows = user.page.suggesting
    count = len(rows.answers)
    assert rows.answers == [None] * count
    assert not user.workspace.repertoire.types()
    user.press("Shift+Down", "Ctrl+J")
    assert len(rows.answers) == count - 1
    user.press("Ctrl+K")
    user.settle()
    assert len(rows.answers) == count
    user.type("b")
    user.press("Return", "Del")
    assert rows.answers[0] == "b"
    assert rows.answers[1] not in (None, "", "b")
    assert rows.answers[2:4] == ["", None]
    user.press("Ctrl+Z")
    user.settle()
    assert rows.answers[2] is None
    user.press("Ctrl+G")
    user.settle()
    assert len(user.page.browser.model.tiles) >= len(rows.suggested.rows[3].clear)
    user.press("Esc")
    assert user.page.active is rows
    user.press("Ctrl+A", "Del")
    assert (rows.answers[3], rows.answers[-1]) == ("", None)
    before = rows.suggested.survey
    user.workspace.edit.set_segmentation(Segmentation(-45))
    user.until(lambda: rows.suggested and rows.suggested.survey is not before)
    user.press("Ctrl+Shift+L")
    user.settle()
    assert "most to teach" in user.status


def test_finding_and_relabelling_by_context(user):
    user.press("Ctrl+Shift+F")
    dialog = user.shown(FindDialog)
    user.activate(dialog)
    user.type("az")
    user.until(lambda: "no type z" in dialog.summary.text())
    user.press("Backspace")
    user.type("b")
    total = sum(labels(song(number)[1]).count("ab") for number in range(3))
    user.until(lambda: dialog.list.count == total)
    dialog.new_label.setFocus()
    user.type("x")
    before = decisions(user.workspace)
    user.press("Return")
    assert dialog.summary.text().startswith(f"Match 2 of {total}")
    own = labels(song(0)[1]).count("ab")
    left = int(dialog.preview.text().split(". ")[1].split()[0])
    assert 0 < total - own - 2 <= left <= total - own
    assert not dialog.grab().isNull()
    user.settle()
    assert decisions(user.workspace) == before
    user.click(dialog.relabel_button)
    user.until(lambda: dialog.list.count == left)
    assert labels(user.workspace.syllables(user.workspace.recording("song0.wav").id)) == labels(song(0)[1]).replace(
        "ab", "ax"
    )


def test_a_batch_list_narrows_the_recordings(open_window, tmp_path):
    write_bird(tmp_path, labelled=0, unlabelled=3)
    (tmp_path / "batch.keep").write_text("song2.wav\ngone.wav\nsong0.wav\n")
    user = open_window(tmp_path / "batch.keep")
    user.until(user.page.batch.isVisible)
    assert [user.workspace.recording(id_).name for id_ in user.page.recordings.listed] == ["song2.wav", "song0.wav"]
    assert user.page.navigator.recording.name == "song2.wav"
    assert "gone.wav" in user.status
    user.click(user.page.batch.show_all)
    assert len(user.page.recordings.listed) == 3


def test_the_sheet_has_a_row_of_pictures_for_each_type(user, tmp_path):
    user.view.commands["repertoire_sheet"].trigger()
    dialog = user.shown(QFileDialog)
    user.activate(dialog)
    user.press("Ctrl+A")
    user.type(str(tmp_path / "sheet"))
    user.press("Return")
    user.until((tmp_path / "sheet.png").exists)
    image = QImage(str(tmp_path / "sheet.png")).convertToFormat(QImage.Format.Format_Grayscale8)
    pixels = np.array(image.constBits()).reshape(image.height(), -1)[160:, 440 : image.width()]
    inked = (pixels < 250).any(axis=1)
    assert np.count_nonzero(np.diff(inked.astype(int), prepend=0) == 1) == len(user.workspace.repertoire.types())
    assert (pixels < 100).mean() > 0.005
