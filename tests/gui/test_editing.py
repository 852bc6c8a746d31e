import pytest
from PySide6.QtCore import QPoint

from ortolan.core.syllables import State
from tests.support.labelling import current, labels, point, selected, shown
from tests.support.songs import write_bird
from tests.support.window import SHIFT


@pytest.fixture
def user(open_window, tmp_path):
    write_bird(tmp_path / "bird", labelled=0, unlabelled=2)
    return open_window(tmp_path / "bird")


def test_characters_label_and_advance_and_check_the_gaps(user):
    user.type("aB7+")
    assert labels(user)[:5] == ["a", "B", "7", "+", ""]
    assert selected(user) == shown(user)[4:5]
    assert list(user.page.lanes.track.checked) == [(shown(user)[0].onset_s, shown(user)[3].offset_s)]
    user.press("Backspace", "Left", "Shift+Right")
    user.type("c")
    assert labels(user)[:5] == ["a", "B", "c", "c", ""]
    user.press("Left", "Ctrl+Backspace")
    assert labels(user)[:5] == ["a", "B", "c", "", ""]


def test_a_key_too_many_changes_nothing(user):
    user.press("End")
    user.type("ab")
    assert labels(user)[-1] == "a"
    assert "Nothing is selected" in user.status
    user.press("Backspace")
    assert selected(user) == shown(user)[-1:]


def test_a_selection_out_of_sight_is_shown_and_not_labelled(user):
    user.wheel(user.page.lanes.strip, QPoint(400, 10), 6)
    user.wheel(user.page.lanes.strip, QPoint(400, 10), -20, SHIFT)
    user.type("a")
    assert set(labels(user)) == {""}
    user.type("a")
    assert labels(user)[0] == "a"


def test_undo_returns_to_the_edit_in_another_recording(user):
    user.press("Right", "Right")
    span = selected(user)[0].span
    user.type("a")
    user.press("PgDown", "Ctrl+Z")
    user.settle()
    assert (current(user), (*selected(user)[0].span, selected(user)[0].label)) == ("song0.wav", (*span, ""))
    user.press("Ctrl+Shift+Z")
    assert (*selected(user)[0].span, selected(user)[0].label) == (*span, "a")


def test_split_at_the_dip_undoes_a_merge_and_at_the_cursor_obeys_it(user):
    first, second = shown(user)[:2]
    user.press("Ctrl+J", "Ctrl+K")
    user.settle()
    assert first.offset_s - 0.005 < shown(user)[0].offset_s == shown(user)[1].onset_s < second.onset_s + 0.005
    last = shown(user)[4]
    user.click(user.page.lanes.spectrogram.viewport(), point(user, last.middle_s))
    user.press("Ctrl+K")
    assert selected(user)[0].span == pytest.approx((last.onset_s, last.middle_s), abs=0.003)


def test_bounds_move_by_mouse_and_key(user):
    before = shown(user)[0]
    user.drag(user.page.lanes.strip, point(user, before.onset_s), point(user, before.onset_s - 0.05))
    moved = shown(user)[0]
    assert moved.span == pytest.approx((before.onset_s - 0.05, before.offset_s), abs=0.003)
    user.press("Ctrl+Right", "Ctrl+Shift+Left")
    assert moved.onset_s < shown(user)[0].onset_s < shown(user)[0].offset_s < moved.offset_s


def test_escape_abandons_a_drag(user):
    before, strip = shown(user), user.page.lanes.strip
    user.drag(strip, point(user, before[0].onset_s), point(user, before[0].onset_s - 0.05), release=False)
    user.press("Esc")
    user.release(strip, point(user, before[0].onset_s - 0.05))
    assert shown(user) == before


def test_dragging_along_syllables_selects_them_and_insert_adds_one(user):
    before = shown(user)
    user.drag(user.page.lanes.strip, point(user, before[1].middle_s), point(user, before[3].middle_s))
    assert selected(user) == before[1:4]
    user.press("End", "Ins")
    assert shown(user)[:-1] == before
    assert selected(user)[0].onset_s > before[-1].offset_s


def test_rejections_hide_show_and_lift(user):
    before = shown(user)
    user.press("Del")
    assert shown(user) == before[1:]
    assert selected(user) == before[1:2]
    user.press("Ctrl+R", "Left")
    assert selected(user)[0].state is State.REJECTED
    user.press("Shift+Del")
    assert shown(user) == before


def test_a_long_name_gets_a_key_and_text_boxes_give_the_keys_back(user):
    user.press("F2")
    user.type("intro <b>")
    user.press("Left", "Del", "Return")
    user.settle()
    user.type(user.view.context.types.by_name["intro <b"].key)
    user.press("Ctrl+F")
    user.type("x")
    user.press("Backspace", "Esc", "F2")
    user.type("never")
    user.press("Esc")
    user.type("q")
    assert labels(user)[:4] == ["intro <b", "intro <b", "q", ""]


def test_a_suggested_name_is_taken_only_when_it_is_picked(user):
    for keys in ("intro", "in", "i"):
        user.press("F2")
        user.type(keys)
        if keys == "i":
            user.press("Tab")
        user.press("Return")
        user.settle()
    user.type("z")
    assert labels(user)[:5] == ["intro", "in", "in", "z", ""]


def test_types_are_renamed_and_merged_from_the_repertoire(user):
    user.type("abc")
    user.settle()
    types = user.page.repertoire.list
    user.right_click(types.viewport(), types.rect_of(0).center())
    user.choose("Rename…")
    user.type("x")
    user.press("Return")
    user.settle()
    assert types.names == ["b", "c", "x"]
    user.right_click(types.viewport(), types.rect_of(0).center())
    user.choose("Merge into", "c")
    user.settle()
    user.click(types.viewport(), types.rect_of(1).topLeft() + QPoint(15, 15))
    assert labels(user)[:4] == ["x", "c", "c", "x"]


def test_the_threshold_previews_before_it_is_dropped_and_spares_labels(user):
    user.type("a")
    user.settle()
    envelope, before = user.page.lanes.envelope, shown(user)
    user.until(lambda: envelope.complete)
    settings = [user.workspace.views.segmentation(one.id) for one in user.workspace.recordings()]
    top = QPoint(300, 0)
    user.drag(envelope.viewport(), QPoint(300, round(envelope.y(settings[0].threshold_db))), top, release=False)
    user.until(lambda: shown(user) == before[:1])
    assert user.workspace.project.undo_title == "Label a"
    user.release(envelope.viewport(), top)
    user.settle()
    assert shown(user) == before[:1]
    assert user.workspace.views.segmentation(user.workspace.recording("song1.wav").id) == settings[1]
    user.click(user.page.segmentation.automatic_button)
    user.settle()
    assert len(shown(user)) == len(before)


def test_a_selection_that_vanishes_does_not_jump_to_another_sound(user):
    user.type("a")
    (chosen,), bar = selected(user), user.page.segmentation
    bar.duration.setValue(900)
    user.settle()
    assert selected(user) == []
    bar.duration.setValue(20)
    user.settle()
    assert selected(user) == [chosen]


def test_a_typed_minimum_duration_drops_short_segments(user):
    before, box = shown(user), user.page.segmentation.duration
    user.click(box)
    user.press("Ctrl+A")
    user.type("70")
    user.press("Return")
    user.settle()
    assert shown(user) == [each for each in before if each.offset_s - each.onset_s > 0.07] != before
    assert user.page.hasFocus()
