import csv

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPoint

from ortolan.core.syllables import State
from ortolan.gui.dialogs.export import ExportDialog
from ortolan.project import authors
from tests.support.songs import write_bird
from tests.support.window import CONTROL, SHIFT


@pytest.fixture
def user(open_window, tmp_path):
    write_bird(tmp_path / "bird", labelled=1, unlabelled=1)
    user = open_window(tmp_path / "bird")
    user.until(lambda: user.page.lanes.spectrogram.complete)
    return user


def events(user):
    return [each for each in user.page.lanes.track.table if each.is_decision]


def add_tier(user, name):
    user.view.commands["add_tier"].trigger()
    user.enter(name)
    user.settle()


def test_boxes_an_overlap_and_two_tiers_go_to_raven_and_back(user, open_window, tmp_path):
    syllables = events(user)
    assert not user.view.tiers.chooser.isVisible()
    add_tier(user, "female")
    assert user.view.tiers.chooser.isVisible() and events(user) == []
    user.sweep((0.7, 2000), (1.3, 4000), CONTROL)
    user.type("k")
    user.sweep((1.0, 6000), (1.5, 3000), CONTROL)
    user.type("m")
    drawn = events(user)
    assert user.page.navigator.recording.checked == ()
    assert [each.label for each in drawn] == ["k", "m"]
    assert np.array([each.span for each in drawn]) == pytest.approx(np.array([(0.7, 1.3), (1.0, 1.5)]), abs=0.005)
    assert np.array([each.band_hz for each in drawn]) == pytest.approx(np.array([(2000, 4000), (3000, 6000)]), abs=50)
    user.press("Ctrl+Up")
    assert events(user) == syllables

    user.press("Ctrl+E")
    dialog = user.shown(ExportDialog)
    dialog.format.setCurrentIndex(dialog.format.findData("raven"))
    dialog.folder.setText(str(tmp_path / "again"))
    user.until(dialog.main_button.isEnabled)
    user.click(dialog.main_button)
    user.settle()
    user.close()
    tables = (tmp_path / "again").glob("song0*.txt")
    rows = [row for path in tables for row in csv.DictReader(path.read_text().splitlines(), delimiter="\t")]
    assert {"k", "m", "a"} <= {row["Annotation"] for row in rows}
    (tmp_path / "again" / "song0.wav").write_bytes((tmp_path / "bird" / "song0.wav").read_bytes())

    user = open_window(tmp_path / "again")
    assert [each.label for each in events(user)] == [each.label for each in syllables]
    user.press("Ctrl+Down")
    user.settle()
    assert user.view.tiers.chooser.currentText() == "Tier: female"
    for back, before in zip(events(user), drawn, strict=True):
        assert (back.label, back.state) == (before.label, State.CONFIRMED)
        assert [*back.span, *back.band_hz] == pytest.approx([*before.span, *before.band_hz], rel=1e-4)


def test_a_box_is_resized_and_moved_and_a_plain_drag_pans(user):
    add_tier(user, "calls")
    user.sweep((1.0, 3000), (1.4, 5000), CONTROL)
    user.sweep((1.4, 5000), (1.6, 7000))
    (box,) = events(user)
    assert box.span == pytest.approx((1.0, 1.6), abs=0.005) and box.band_hz == pytest.approx((3000, 7000), abs=50)
    user.sweep((1.3, 5000), (1.5, 6000), CONTROL)
    (moved,) = events(user)
    assert moved.span == pytest.approx((1.2, 1.8), abs=0.01) and moved.band_hz == pytest.approx((4000, 8000), abs=80)
    user.sweep((1.5, 6000), (1.2, 6000))
    assert events(user) == [moved] and user.page.lanes.timeline.span[0] == pytest.approx(0.3, abs=0.01)
    user.press("Ctrl+Up", "Ctrl+Z")
    assert user.view.tiers.chooser.currentText() == "Tier: calls" and events(user) == [box]


def test_boxes_with_the_same_times_are_told_apart(user):
    add_tier(user, "calls")
    for band in ((1000, 3000), (5000, 8000)):
        user.sweep((0.3, band[0]), (0.6, band[1]), CONTROL)
    user.click(user.page.lanes.spectrogram.viewport(), user.point(0.45, 2000))
    user.type("l")
    user.click(user.page.lanes.spectrogram.viewport(), user.point(0.45, 6000))
    user.type("h")
    assert {each.label: round(each.band_hz[0], -3) for each in events(user)} == {"l": 1000, "h": 5000}
    strip, picked = user.page.lanes.strip, set()
    strip.repaint()
    for y in (12, 38):
        user.click(strip, QPoint(user.point(0.45, 0).x(), y))
        picked.add(user.page.lanes.track.selection[0].label)
    assert picked == {"l", "h"}


def test_on_the_strip_an_overlap_takes_ctrl(user):
    strip, first = user.page.lanes.strip, events(user)[0]
    start, stop = (QPoint(user.point(time_s, 0).x(), 15) for time_s in (first.onset_s - 0.15, first.middle_s))
    user.drag(strip, start, stop)
    assert events(user)[0].offset_s == pytest.approx(first.onset_s, abs=1e-4) and "Ctrl" in user.status
    user.press("Ctrl+Z")
    user.drag(strip, start, stop, held=CONTROL)
    assert events(user)[0].offset_s == pytest.approx(first.middle_s, abs=0.004) and events(user)[1] == first


def test_tiers_are_lanes_that_can_be_clicked_renamed_hidden_and_removed(user):
    view, first = user.view, events(user)[0]
    add_tier(user, "calls")
    user.click(user.page.tiers.strips[0], QPoint(user.point(first.middle_s, 0).x(), 10))
    assert user.page.lanes.track.selection == [first]
    user.press("Ctrl+Down")
    view.commands["rename_tier"].trigger()
    user.enter("<b>hers")
    view.commands["hide_tier"].trigger()
    user.settle()
    assert view.context.tier == 0 and not user.page.tiers.strips
    assert view.tiers.chooser.itemText(1) == "Tier: <b>hers (hidden)"
    view.show_tier(view.tiers.chooser.itemData(1))
    view.commands["remove_tier"].trigger()
    user.answer("Remove")
    user.settle()
    assert view.context.tier == 0 and not view.tiers.chooser.isVisible()


def test_derived_tiers_and_a_named_motif(user):
    page, labels = user.page, [each.label for each in events(user)]
    page.navigator.select(labels.index("a"))
    user.press("Shift+Right", "Shift+Right", "Ctrl+Shift+M")
    user.enter("opening")
    page.commands["songs"].trigger()
    user.settle()
    shown = {key: [each.label for each in strip.track.table] for key, strip in page.tiers.strips.items()}
    assert set(shown["motifs"]) == {"opening"} and shown["songs"][0].startswith("i")


def test_a_drawn_tier_is_learned_and_reviewed_like_syllables(user):
    song = events(user)
    add_tier(user, "trills")
    for each in song:
        if each.label == "c":
            user.workspace.edit.add(user.page.navigator.id, each.span, "t")
    user.press("Ctrl+Return", "Ctrl+L")
    user.settle()
    assert user.page.navigator.recording.name == "song1.wav"
    assert {each.label for each in user.page.lanes.track.table if each.state is State.PROPOSED} == {"t"}
    assert user.view.context.main.workspace.learning.current is None
    for tab in ("Review", "Gallery", "Results", "Models"):
        user.view.open_tab(tab)
        user.settle()
        assert list(user.page.context.types.by_name) == ["t"]


def test_each_channel_shows_its_own_events(open_window, tmp_path):
    soundfile.write(tmp_path / "pair.wav", np.random.default_rng(0).normal(0, 0.01, (96_000, 2)), 32_000)
    user = open_window(tmp_path)
    lanes = user.page.lanes
    assert not lanes.channels
    user.press("Ctrl+Shift+C")
    user.settle()
    user.sweep((1.0, 3000), (1.4, 5000), CONTROL, lanes.channels[1])
    user.type("f")
    user.press("Ctrl+Shift+C")
    assert [(each.label, each.channel) for each in events(user)] == [("f", 1)]
    rows = lanes.track.table.rows[lanes.track.table.decided]
    assert lanes.channels[1].shows(rows).all() and not lanes.spectrogram.shows(rows).any()


def test_the_table_sorts_selects_and_holds_columns_of_ones_own(user):
    table, track = user.page.table, user.page.lanes.track

    def cell(row, title):
        return table.model().index(row, table.titles.index(title))

    user.page.commands["add_column"].trigger()
    user.enter("quality")
    user.press("Home")
    for value in ("10", "9"):
        user.press("F3")
        user.enter(value)
    user.settle()
    table.sortByColumn(table.titles.index("quality"), table.horizontalHeader().sortIndicatorOrder())
    user.settle()
    assert [cell(row, "quality").data() for row in range(3)] == ["9", "10", ""]
    user.click(table.viewport(), table.visualRect(cell(0, "Start")).center())
    assert track.head == 1 and track.selection[0].extra["columns"] == {"quality": "9"}


def test_someone_elses_decision_names_them(user):
    authors.set_author("colleague")
    user.press("Home")
    user.type("z")
    user.press("Home")
    assert "colleague" not in user.page.selection.list.empty_text
    user.view.commands["author"].trigger()
    user.enter("third")
    user.press("End", "Home")
    assert "by colleague" in user.page.selection.list.empty_text


def test_a_shift_drag_measures_and_a_key_labels_the_stretch(user):
    user.sweep((1.0, 3000), (1.5, 5000), SHIFT)
    region = user.page.lanes.track.measured
    assert region.span == pytest.approx((1.0, 1.5), abs=0.005) and user.page.selection.title.text() == "Stretch"
    assert user.page.selection.times.text().startswith(f"{1000 * (region.span[1] - region.span[0]):.0f} ms")
    user.type("p")
    (phrase,) = [each for each in events(user) if each.label == "p"]
    assert [*phrase.span, *phrase.band_hz] == pytest.approx([*region.span, *region.band_hz], rel=1e-4)


def test_a_box_can_start_at_the_edge_of_the_selected_segment(user):
    before, (onset_s, offset_s) = events(user), user.page.lanes.track.selected_span
    user.sweep((onset_s, 2000), (offset_s + 0.02, 5000), CONTROL)
    assert [each.band_hz for each in events(user) if each not in before] == [pytest.approx((2000, 5000), abs=50)]


def test_swept_phrases_touch_and_do_not_overlap_by_accident(user):
    add_tier(user, "phrases by hand")
    for label, start, stop in [("p", 0.5, 1.0), ("q", 0.99, 1.5), ("r", 1.3, 1.8)]:
        user.sweep((start, 3000), (stop, 3400), SHIFT)  # No hand draws a level line.
        user.type(label)
    first, second = events(user)
    assert (first.label, second.label, first.band_hz, second.band_hz) == ("p", "q", None, None)
    assert first.offset_s == second.onset_s
    assert "runs across" in user.status
