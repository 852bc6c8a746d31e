import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication, QFileDialog

from ortolan.core.proposals import Kind, Proposals
from ortolan.core.syllables import State
from ortolan.features.review.ranking import ReviewReason
from ortolan.project.storage.models import StoredProposals
from tests.support.opinions import second_opinion, write_table
from tests.support.planted import plant, planted_project
from tests.support.songs import write_bird, write_song

DOUBTS = {
    1: {"chances": {"b": 0.4, "f": 0.35}},
    7: {"chances": {"c": 0.6, "d": 0.3}},
    13: {"chances": {"d": 0.8, "e": 0.1}},
}


@pytest.fixture
def reviewing(open_window, tmp_path):
    def open_(changes=DOUBTS):
        workspace, truth = planted_project(tmp_path, songs=3)
        with workspace:
            first = next(iter(truth))
            plant(workspace, first, truth[first], changes(truth[first]) if callable(changes) else changes)
        user = open_window(tmp_path)
        user.view.open_tab("Review")
        user.until(lambda: user.page.queue.item or user.page.queue.empty.button.isVisible())
        return user, user.page.queue, first, truth[first]

    return open_


def decisions(user, recording):
    return [(each.label, each.state) for each in user.workspace.project.stored(recording)]


def test_one_key_answers_and_moves_on_and_undo_comes_back(reviewing):
    user, queue, first, song = reviewing()
    user.until(lambda: [item.span for item in queue.list.items] == [song[index].span for index in DOUBTS])
    assert [guess.name for guess in queue.comparison.guesses[:2]] == ["b", "f"]
    user.type("f")
    user.press("Del")
    assert queue.item.span == song[13].span
    user.press("Ctrl+Z")
    assert queue.item.span == queue.item_view.lanes.track.selected_span == song[7].span
    user.press("Ctrl+Shift+Z", "Return")
    assert decisions(user, first) == [("f", State.CONFIRMED), ("", State.REJECTED), ("d", State.CONFIRMED)]
    assert user.workspace.recording(first).checked == ()
    user.until(lambda: queue.empty.title.text() == "No doubts are left")
    user.press("Return", "Del")
    user.type("x")
    assert len(decisions(user, first)) == 3
    user.click(queue.empty.button)
    assert user.page.mode is user.page.audit


def test_the_item_on_screen_stays_while_the_queue_reorders(reviewing):
    user, queue, first, song = reviewing()
    plant(user.workspace, first, song, {1: {"chances": {"f": 1.0}}, 18: {"chances": {"d": 0.3}}})
    user.until(lambda: len(queue.list.items) > 1 and queue.list.items[1].span == song[18].span)
    assert queue.item.span == song[1].span
    assert [each.label for each in queue.item_view.lanes.track.selection] == ["b"]
    user.press("Return")
    assert decisions(user, first) == [("b", State.CONFIRMED)]
    assert queue.item.span == song[18].span


def test_skipping_going_back_and_changing_an_answer(reviewing):
    user, queue, first, song = reviewing()
    user.press("Tab", "Return", "Shift+Tab")
    assert (queue.item.span, queue.title.text()) == (song[7].span, "Answered")
    user.type("d")
    user.press("Tab")
    assert decisions(user, first) == [("d", State.CONFIRMED)]
    user.until(lambda: queue.empty.title.text() == "Only skipped items are left")
    user.click(queue.empty.button)
    user.until(lambda: queue.item and queue.item.span == song[1].span)


def test_a_possible_miss_is_accepted_by_a_click_on_its_guess(reviewing):
    user, queue, first, song = reviewing({19: {"chances": {"e": 0.4, "d": 0.1}, "offered": False}})
    assert queue.item.reason is ReviewReason.POSSIBLE_MISS
    user.until(lambda: len(list(queue.comparison.tiles())) > 5)
    user.click(queue.comparison, queue.comparison.guess_rect(0).center().toPoint())
    answered = user.workspace.syllables(first)[19]
    assert (answered.span, answered.label, answered.state) == (song[19].span, song[19].label, song[19].state)


def test_two_syllables_taken_for_one_are_split_and_named_in_place(reviewing):
    def merged(song):
        return {1: {"chances": {"b": 0.3}, "span": (song[1].onset_s, song[2].offset_s)}, 2: None, 13: DOUBTS[13]}

    user, queue, first, song = reviewing(merged)
    user.press("Ctrl+K")
    user.until(lambda: len(decisions(user, first)) == 2)
    user.type("bc")
    assert decisions(user, first) == [("b", State.CONFIRMED), ("c", State.CONFIRMED)]
    assert queue.item.span != (song[1].onset_s, song[2].offset_s)


def test_a_neighbour_can_be_corrected_without_answering_the_item(reviewing):
    user, queue, first, song = reviewing()
    user.press("Right")
    user.type("x")
    assert user.workspace.syllables(first)[2].label == "x"
    assert queue.item.span == queue.item_view.lanes.track.selected_span == song[1].span
    user.press("Ctrl+G")
    assert user.page.lanes.track.selected_span == song[1].span
    user.press("Return")
    user.settle()
    user.view.open_tab("Review")
    assert queue.item.span != song[1].span


def test_one_sound_of_a_blank_stretch_is_corrected_and_the_rest_confirmed(reviewing):
    user, queue, first, song = reviewing({})
    for each in song[:15]:
        user.workspace.edit.add(first, each.span, each.label)
    plant(user.workspace, first, song, dict.fromkeys(range(15, 20)))
    user.workspace.edit.check(first)
    plant(user.workspace, first, song)
    user.until(lambda: queue.item)
    assert len(queue.item.syllables) == 5
    user.type("x")
    assert len(decisions(user, first)) == 15
    lanes = queue.item_view.lanes
    user.click(lanes.strip, QPoint(round(lanes.timeline.x(song[17].middle_s, lanes.strip.width())), 15))
    user.type("x")
    user.press("Return")
    assert decisions(user, first)[15:] == [(label, State.CONFIRMED) for label in "abxde"]


def test_a_mark_is_named_by_a_key(reviewing):
    user, queue, first, _ = reviewing({1: {"chances": {"b": 0.3}, "offered": Kind.MARK}})
    assert (queue.title.text(), queue.comparison.guesses[0][:3]) == ("Unnamed sound", ("b", None, "Nearest"))
    user.type("b")
    assert decisions(user, first) == [("b", State.CONFIRMED)]


def test_comparing_and_settling_with_one_key_each(open_window, tmp_path):
    write_bird(tmp_path / "bird", labelled=1, unlabelled=0)
    user = open_window(tmp_path / "bird")
    user.view.open_tab("Review")
    user.page.commands["compare_file"].trigger()
    user.activate(user.shown(QFileDialog))
    user.type(str(write_table(tmp_path / "second.csv", second_opinion())))
    user.press("Return")
    user.until(lambda: user.page.compare.comparison)
    user.activate(user.window)
    assert user.page.compare.title.text() == "4 differences"
    assert not user.window.grab().isNull()
    user.press("Return")
    queue, id_ = user.page.queue, user.workspace.recordings()[0].id
    user.until(lambda: user.page.mode is queue and queue.item)
    assert [(guess.name, guess.note) for guess in queue.comparison.guesses] == [("", "Here"), ("y", "Theirs")]
    before = decisions(user, id_)
    user.press("Return", "Shift+Return", "Ctrl+Z")
    assert queue.item.other.label == "x"
    user.press("Shift+Return")
    user.type("z")
    user.press("Shift+Return")
    user.settle()
    assert queue.item is None
    changed = {1: ("x", State.CONFIRMED), 3: ("z", State.CONFIRMED), 5: ("", State.REJECTED)}
    assert decisions(user, id_) == [("", State.REJECTED), *(changed.get(at, old) for at, old in enumerate(before))]


def test_of_two_boxes_at_one_time_the_doubtful_one_is_answered(reviewing):
    user, queue, first, song = reviewing({})
    bands_hz, chances = np.array([(500, 900), (3000, 5000)]), np.array([(1, 0), (0.3, 0.6)])
    found = Proposals.from_probabilities("ab", np.array([song[1].span] * 2), chances, band_hz=bands_hz)
    model, stamp = user.workspace.learning.current.id, user.workspace.recording(first).stamp
    user.workspace.views.put_proposals(
        first, StoredProposals(model, stamp, found, Proposals(found.types, found.rows[:0]))
    )
    user.until(lambda: queue.item)
    assert len(queue.item_view.lanes.track.table) == 2
    assert not user.window.grab().isNull()
    user.type("c")
    shown = {(each.label, each.state, each.band_hz) for each in user.workspace.syllables(first)}
    assert shown == {("a", State.PROPOSED, (500, 900)), ("c", State.CONFIRMED, (3000, 5000))}


def test_without_a_model_both_sides_say_what_to_do(open_window, tmp_path):
    write_bird(tmp_path, labelled=0, unlabelled=1)
    user = open_window(tmp_path)
    user.view.open_tab("Review")
    user.until(lambda: "Label three songs" in user.page.queue.empty.text.text())
    user.press("Ctrl+U", "Return")
    user.settle()
    assert user.page.audit.empty.title.text() == "Nothing to audit yet"
    user.click(user.page.audit.empty.button)
    assert user.view.tabs.currentIndex() == 0


def test_an_audit_from_start_to_stale(reviewing):
    user, _, _, _ = reviewing({})
    user.press("Ctrl+U")
    audit, lanes = user.page.audit, user.page.audit.item_view.lanes
    user.click(audit.empty.button)
    user.until(lambda: audit.is_working)
    while "Nothing was found" in audit.explanation.text():
        user.press("Return")
    stretch = audit.item_view.shown
    user.press("Right")
    assert stretch.span[0] <= lanes.track.selected_span[0] < stretch.span[1]
    user.type("x")
    user.press("Return")
    assert (audit.report.misnamed, audit.item_view.shown != stretch) == (1, True)
    assert audit.error.text() == f"{audit.report.estimate.error:.2%}"
    assert "more syllables" in audit.more.text()
    assert not audit.copy_button.isVisible()
    user.press("Ctrl+Z")
    assert (audit.item_view.shown, audit.report.misnamed) == (stretch, 0)
    user.press("Ctrl+L")
    user.answer("Cancel")
    user.activate(user.window)
    assert user.workspace.audit.is_current
    user.press("Return", "Ctrl+L")
    user.answer("Relabel")
    user.until(lambda: audit.empty.isVisible() and audit.empty.title.text() == "The audit is stale")


def test_a_missed_syllable_is_drawn_in_the_audit(reviewing):
    user, _, first, song = reviewing({0: None})
    user.press("Ctrl+U")
    audit, lanes = user.page.audit, user.page.audit.item_view.lanes
    user.click(audit.empty.button)
    user.until(lambda: audit.is_working)
    while not (
        audit.item_view.id == first and audit.item_view.shown.span[0] < song[0].middle_s < audit.item_view.shown.span[1]
    ):
        user.press("Return")
    user.drag(lanes.strip, *(QPoint(round(lanes.timeline.x(edge, lanes.strip.width())), 15) for edge in song[0].span))
    user.press("Return")
    assert "no label" in user.status
    user.type("a")
    user.press("Return")
    assert (audit.report.missed, audit.report.misnamed, audit.report.extra) == (1, 0, 0)
    while audit.is_working:
        user.press("Return")
    user.click(audit.copy_button)
    assert "1 missed" in QApplication.clipboard().text()


def test_the_folder_is_watched_from_the_menu(reviewing):
    user, *_ = reviewing()
    user.view.commands["watch"].trigger()
    assert user.workspace.watching.on
    write_song(user.workspace.folder / "new.wav", 1)
    user.until(lambda: len(user.workspace.recordings()) == 4)


def test_a_slip_that_the_model_was_taught_comes_up_unasked(open_window, tmp_path):
    write_bird(tmp_path, labelled=3, unlabelled=0)
    labels = tmp_path / "song1.wav.csv"
    labels.write_text(labels.read_text().replace(",c", ",a", 1))
    user = open_window(tmp_path)
    user.workspace.learning.automatic = False
    user.press("Ctrl+L")
    user.settle()
    user.view.open_tab("Review")
    queue = user.page.queue
    user.until(lambda: queue.item and queue.item.reason is ReviewReason.DISPUTED_LABEL)
    assert [guess.name for guess in queue.comparison.guesses] == ["a", "c"]
    assert queue.accept_button.text().startswith("Keep")
