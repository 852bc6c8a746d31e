import csv
import time

import pytest

import ortolan
from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.proposals import Kind
from ortolan.core.syllables import State
from ortolan.features.review.queue import RETRAIN_EVERY
from ortolan.features.review.ranking import ReviewReason
from ortolan.learn.evaluation.held_out import LabelError
from tests.support.planted import plant, planted_project, small_model
from tests.support.songs import write_bird, write_song


class Bird:
    def __init__(self, folder):
        self.workspace, self.truth = planted_project(folder)
        self.review, self.ids = self.workspace.review, list(self.truth)
        self.first, self.song = self.ids[0], self.truth[self.ids[0]]

    def plant(self, changes, recording=None):
        plant(self.workspace, recording or self.first, self.truth[recording or self.first], changes)

    def doubt(self, index, confidence=0.6, recording=None):
        self.plant({index: {"chances": {self.song[index].label: confidence, "f": (1 - confidence) / 2}}}, recording)

    def learn(self):
        """As if a model had been trained on the decisions so far."""
        self.workspace.learning.start_from(small_model())

    def label_by_hand(self, syllables):
        for each in syllables:
            self.workspace.edit.add(self.first, each.span, each.label)


@pytest.fixture
def bird(tmp_path):
    bird = Bird(tmp_path)
    with bird.workspace:
        yield bird


def test_faultless_proposals_make_an_empty_queue(bird):
    assert bird.review.head(10) == []
    assert bird.review.outlook().total == 0


def test_a_mark_is_an_item_that_can_be_named_or_left_blank(bird):
    mark = {"chances": {"b": 0.3}, "offered": Kind.MARK}
    bird.plant({1: mark, 6: mark, 13: {"offered": Kind.BLANK}})
    named, blank = [item for item in bird.review.head(10) if item.span[1] < bird.song[11].onset_s]
    assert (named.reason, named.label, named.guesses[0][0]) == (ReviewReason.MARK, "", "b")
    assert bird.review.outlook().counts[ReviewReason.MARK] == 2
    bird.review.relabel(named, "b")
    bird.review.accept(blank)
    table = bird.workspace.syllables(bird.first)
    assert (table[1].state, table[6].state, table.doubtful.any()) == (State.CONFIRMED, State.UNLABELLED, False)
    assert not bird.review.is_open(blank)
    bird.workspace.undo()
    assert bird.review.head()[0].place == blank.place


def test_a_skipped_sound_stays_away_when_a_new_model_moves_its_bounds(bird):
    bird.doubt(1)
    bird.review.skip(bird.review.head()[0])
    onset_s, offset_s = bird.song[1].span
    bird.plant({1: {"chances": {"b": 0.5}, "span": (onset_s + 0.002, offset_s)}})
    assert (bird.review.head(), bird.review.skipped) == ([], 1)


def test_the_outlook_counts_errors_and_not_slight_doubts(bird):
    bird.plant({index: {"chances": {each.label: 0.99 if index > 1 else 0.1}} for index, each in enumerate(bird.song)})
    outlook = bird.review.outlook()
    assert (outlook.total, round(outlook.expected_errors), outlook.worth_checking) == (20, 2, 2)


def test_each_reason_for_a_proposal(bird):
    onset_s, offset_s = bird.song[11].span
    bird.plant(
        {
            1: {"chances": {"b": 0.55, "f": 0.4}},
            4: {"chances": {"e": 0.99}, "unfamiliar": True},
            11: {"chances": {"b": 0.995}, "span": (onset_s, onset_s + (offset_s - onset_s) / 3)},
            19: {"chances": {"e": 0.2}, "offered": False},
        }
    )
    bird.plant({7: {"chances": {"a": 0.995}, "span": bird.truth[bird.ids[1]][5].span}, 5: None, 6: None}, bird.ids[1])
    bird.plant({5: None, 6: {"chances": {"b": 0.995}}}, bird.ids[2])
    items = {item.place: item for item in bird.review.head(50)}
    expected = {
        1: ReviewReason.LOW_CONFIDENCE,
        4: ReviewReason.UNFAMILIAR,
        11: ReviewReason.ODD_DURATION,
        19: ReviewReason.POSSIBLE_MISS,
    }
    own = {place.span[0]: item for place, item in items.items() if place.recording == bird.first}
    assert {index: own[bird.song[index].onset_s].reason for index in expected} == expected
    assert next(iter(items.values())).guesses[:2] == (("b", 0.55), ("f", 0.4))
    assert "short for “b”" in own[onset_s].explanation
    rare = items[bird.ids[2], bird.truth[bird.ids[2]][6].span]
    assert (rare.reason, rare.label) == (ReviewReason.RARE_TRANSITION, "b")
    assert rare.risk > 0.01
    assert "“b” follows “e”" in rare.explanation
    assert [item.reason for item in bird.review.head(9, ReviewReason.POSSIBLE_MISS)] == [ReviewReason.POSSIBLE_MISS]


@pytest.mark.parametrize(
    ("answer", "label", "state"),
    [("accept", "c", State.CONFIRMED), ("relabel", "=x y", State.CONFIRMED), ("reject", "", State.REJECTED)],
)
@pytest.mark.parametrize("offered", [True, False])
def test_an_answer_decides_only_its_syllable_and_can_be_undone(bird, answer, label, state, offered):
    bird.plant({2: {"chances": {"c": 0.4}, "offered": offered}})
    (item,) = bird.review.head(1)
    getattr(bird.review, answer)(item, *[label] * (answer == "relabel"))
    (stored,) = bird.workspace.project.stored(bird.first)
    assert (stored.span, stored.label, stored.state) == (bird.song[2].span, label, state)
    assert bird.workspace.recording(bird.first).checked == ()
    assert item.place not in [each.place for each in bird.review.head(50)]
    assert bird.workspace.undo().place == item.place
    assert bird.review.head(1)[0].place == item.place
    assert not bird.workspace.project.has_work(bird.first)


def test_an_answer_never_overrules_a_decision_made_since(bird):
    bird.doubt(2)
    (item,) = bird.review.head()
    bird.workspace.edit.label({bird.first: item.syllables}, "x")
    assert not bird.review.is_open(item)
    with pytest.raises(OrtolanError, match="decided"):
        bird.review.reject(item)
    assert bird.workspace.syllables(bird.first)[2].label == "x"


def test_an_answer_goes_to_what_was_shown_though_the_model_changed(bird):
    bird.doubt(2)
    (item,) = bird.review.head()
    bird.plant({2: {"chances": {"f": 1.0}}})
    assert item.shown_in(bird.workspace.syllables(bird.first))[2].label == "c"
    bird.review.accept(item)
    assert bird.workspace.syllables(bird.first)[2][2:4] == ("c", State.CONFIRMED)


def test_checked_spans_and_excluded_recordings_leave_the_queue(bird):
    bird.plant({2: {"chances": {"c": 0.3}, "offered": False}, 7: {"chances": {"c": 0.5}}})
    bird.doubt(3, recording=bird.ids[1])
    assert {item.recording for item in bird.review.head(50)} == set(bird.ids[:2])
    bird.workspace.edit.check(bird.first)
    bird.workspace.edit.set_excluded([bird.ids[1]], True)
    assert bird.review.head(50) == []


def test_a_label_is_disputed_once_the_model_has_seen_it_and_only_until_it_is_kept(bird, tmp_path):
    bird.workspace.edit.label({bird.first: bird.workspace.syllables(bird.first)[3:4]}, "a")
    assert bird.review.head(9, ReviewReason.DISPUTED_LABEL) == []
    bird.learn()
    bird.plant({})
    (item,) = bird.review.head(9, ReviewReason.DISPUTED_LABEL)
    assert (item.label, item.guesses) == ("a", (("d", 1.0),))
    bird.review.accept(item)
    assert bird.review.head(9, ReviewReason.DISPUTED_LABEL) == []
    bird.workspace.undo()
    bird.review.accept(*bird.review.head(9, ReviewReason.DISPUTED_LABEL))
    bird.workspace.close()
    with ortolan.open_project(tmp_path) as reopened:
        assert reopened.review.head(9, ReviewReason.DISPUTED_LABEL) == []
        assert reopened.syllables(bird.first)[3].label == "a"


def test_slips_from_a_held_out_test_join_the_queue(bird):
    bird.workspace.edit.check(bird.first)
    label_errors = [
        LabelError("song0.wav", bird.song[index].span, label, "f", 0.95, "") for index, label in ((0, "a"), (1, "z"))
    ]
    bird.review.note_label_errors(label_errors)
    (item,) = bird.review.head(9)
    assert (item.reason, item.span, item.guesses) == (ReviewReason.DISPUTED_LABEL, bird.song[0].span, (("f", 0.95),))
    bird.review.relabel(item, "f")
    assert bird.review.head(9, ReviewReason.DISPUTED_LABEL) == []
    assert bird.workspace.syllables(bird.first)[0].label == "f"


def test_song_left_blank_is_one_question_and_a_rejection_is_none(bird):
    bird.plant(dict.fromkeys(range(20)))
    bird.label_by_hand([each for index, each in enumerate(bird.song[:12]) if index not in (2, 5)])
    bird.workspace.edit.reject({bird.first: [bird.song[5]._replace(state=State.PROPOSED)]})
    bird.workspace.edit.check(bird.first)
    bird.plant({})
    stretch, single = sorted(bird.review.head(9), key=lambda item: -len(item.syllables))
    assert stretch.reason is single.reason is ReviewReason.DISPUTED_BLANK
    assert (single.span, stretch.span) == (bird.song[2].span, (bird.song[12].onset_s, bird.song[19].offset_s))
    bird.review.accept(stretch)
    bird.review.reject(single)
    assert "".join(each.label for each in bird.workspace.syllables(bird.first)) == "abdebcdeabcdeabcde"
    assert bird.review.head(9) == []


def test_near_duplicates_do_not_crowd_the_head(bird):
    for recording in bird.ids[1:]:
        bird.plant({index: {"chances": {"b": 0.5, "f": 0.4}} for index in (1, 6, 11, 16)}, recording)
    bird.doubt(3, confidence=0.7)
    labels = [item.label for item in bird.review.head(50)]
    assert labels.count("b") == 20
    assert 1 <= labels.index("d") <= 3
    for _ in range(4):
        bird.review.accept(answered := bird.review.head()[0])
        labels.remove(answered.label)
    assert "d" not in labels


def test_a_skipped_item_waits(bird):
    bird.doubt(2)
    (item,) = bird.review.head()
    bird.review.skip(item)
    assert bird.review.head() == []
    bird.review.unskip()
    assert bird.review.head()[0].place == item.place


def test_examples_are_peoples_labels_where_there_are_any(bird):
    bird.workspace.edit.accept({bird.first: bird.workspace.syllables(bird.first)[:1]})
    bird.workspace.repertoire.types()
    examples = bird.review.examples(count=6)
    assert examples["a"] == [(bird.first, bird.song[0].span)]
    assert len(examples["b"]) == 6
    assert all(span in [each.span for each in bird.truth[id_][1::5]] for id_, span in examples["b"])


def test_answers_without_a_pause_retrain_and_the_head_is_relabelled_first(bird):
    workspace = bird.workspace
    for recording in bird.ids[3:]:
        bird.plant({i: {"chances": {each.label: 0.5}} for i, each in enumerate(bird.song[:5])}, recording)
    before, workspace.learning.automatic = workspace.learning.current, True
    bird.review.keep_up(workspace.scheduler)
    while not workspace.learning.queue_head:
        time.sleep(0.01)
    assert set(workspace.learning.queue_head) == set(bird.ids[3:])
    for item in bird.review.head(RETRAIN_EVERY):
        bird.review.accept(item)
    workspace.wait()
    assert workspace.learning.current.id > before.id
    assert workspace.learning.stale() == []


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_queue_file_is_the_windows_queue(tmp_path):
    write_bird(folder := tmp_path / "bird", labelled=1, unlabelled=1)
    write_song(folder / "=odd, one.wav", 7, pitch=1.25, tempo=0.8, noise_db=-38)
    labels = folder / "song0.wav.csv"
    labels.write_text("".join(labels.read_text().splitlines(keepends=True)[:12]).replace(",a", ",@a"))
    ortolan.label(folder, small_model(), tmp_path / "out", queue=tmp_path / "queue.csv")
    rows = read(tmp_path / "queue.csv")
    assert ",".join(rows[0]) == "file,onset_s,offset_s,label,confidence,reason,state,proposed"
    assert {"./=odd, one.wav", "song0.wav"} <= {row["file"] for row in rows}
    assert ("'@a", "disputed label") in {(row["label"], row["reason"]) for row in rows}
    assert "disputed blank" in {row["reason"] for row in rows}
    with ortolan.open_project(folder, jobs=1) as workspace:
        workspace.learning.start_from(small_model())
        workspace.learning.refresh()
        items = workspace.review.head(10_000)
        shown = [(workspace.recording(item.recording).path, round(item.span[0], 5), item.reason) for item in items]
    assert shown == [(row["file"].removeprefix("./"), round(float(row["onset_s"]), 5), row["reason"]) for row in rows]


def test_a_queue_file_that_someone_edited_is_replaced_only_on_request(tmp_path):
    write_bird(folder := tmp_path / "bird", labelled=0, unlabelled=1)
    queue, other = tmp_path / "queue.csv", tmp_path / "other.csv"

    def label(path=queue, **options):
        return ortolan.label(folder, small_model(), tmp_path / "out", queue=path, **options)

    assert [label(path).problems for path in (other, queue, queue)] == [[], [], []]
    assert other.read_bytes() == queue.read_bytes()
    queue.write_text("my notes")
    with pytest.raises(BadFile, match="--overwrite"):
        label()
    with pytest.raises(BadFile, match="folder"):
        label(folder)
    assert queue.read_text() == "my notes"
    label(overwrite=True)
    assert (tmp_path / "queue.csv.bak").read_text() == "my notes"
    assert other.read_bytes() == queue.read_bytes()
