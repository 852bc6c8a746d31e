"""Random edits, undo, redo, retraining and reopening, against a list of slots that is too simple to be wrong."""

import random

import pytest

import ortolan
from ortolan.project import views
from tests.support.projects import labels, propose, states

SLOTS = [(0.5 + index / 4, 0.625 + index / 4) for index in range(10)]


@pytest.fixture(autouse=True)
def as_if_hours_long(monkeypatch):
    monkeypatch.setattr(views, "LONG_FROM", 0)


class Simple:
    def __init__(self):
        self.decided, self.done = {}, False
        self.past, self.future = [], []
        self.proposed = {}

    def change(self, decided, done):
        if (decided, done) != (self.decided, self.done):
            self.past.append((self.decided, self.done))
            self.decided, self.done, self.future = decided, done, []

    def step(self, source, target):
        if source:
            target.append((self.decided, self.done))
            self.decided, self.done = source.pop()

    def shown(self):
        proposed = {} if self.done else {slot: (label, "p") for slot, label in self.proposed.items()}
        return dict(sorted((proposed | self.decided).items()))


def act(rng, workspace, song, simple):
    expected, table = simple.shown(), workspace.syllables(song, rejections=True)
    picked = [each for each in table if rng.random() < 0.3]
    slots, selection, label = [each.span for each in picked], {song: picked}, rng.choice(["a", "b", "01", "é <b>"])
    accepted = {slot: (name, "c") for slot, (name, state) in expected.items() if state == "p"}
    match rng.choice(["label", "accept", "reject", "lift", "add", "done", "reopen", "undo", "undo", "redo", "retrain"]):
        case "label":
            workspace.edit.label(selection, label)
            simple.change(simple.decided | dict.fromkeys(slots, (label, "c")), simple.done)
        case "accept":
            workspace.edit.accept(selection)
            simple.change(simple.decided | {slot: accepted[slot] for slot in slots if slot in accepted}, simple.done)
        case "reject":
            workspace.edit.reject(selection)
            simple.change(simple.decided | dict.fromkeys(slots, ("", "r")), simple.done)
        case "lift":
            workspace.edit.lift_rejections(selection)
            kept = {slot: row for slot, row in simple.decided.items() if slot not in slots or row[1] != "r"}
            simple.change(kept, simple.done)
        case "add" if free := [slot for slot in SLOTS if simple.decided.get(slot, "  ")[1] != "c"]:
            workspace.edit.add(song, slot := rng.choice(free), label)
            simple.change(simple.decided | {slot: (label, "c")}, simple.done)
        case "done":
            workspace.edit.check(song)
            simple.change(simple.decided | accepted, True)
        case "reopen":
            workspace.edit.reopen(song)
            simple.change(simple.decided, False)
        case "undo":
            workspace.undo()
            simple.step(simple.past, simple.future)
        case "redo":
            workspace.redo()
            simple.step(simple.future, simple.past)
        case "retrain":
            simple.proposed = {slot: rng.choice("abc") for slot in SLOTS if rng.random() < 0.7}
            propose(workspace, song, [(*slot, name) for slot, name in simple.proposed.items()])


@pytest.mark.parametrize("seed", range(6))
def test_the_project_agrees_with_a_simple_model(folder, seed):
    rng, simple, last = random.Random(seed), Simple(), []
    for _ in range(5):
        with ortolan.open_project(folder) as workspace:
            song = workspace.recording("song0.wav").id
            assert workspace.syllables(song, rejections=True)[:] == last
            simple.past, simple.future = [], []
            for _ in range(60):
                act(rng, workspace, song, simple)
                last = workspace.syllables(song, rejections=True)[:]
                assert {each.span: (each.label, states([each])) for each in last} == simple.shown()
                assert len(last) == len(simple.shown())


@pytest.mark.parametrize("seed", range(6))
def test_free_hand_edits_never_overlap_and_all_undo(workspace, song, seed):
    def drag_new(span, label):
        workspace.edit.add(song, workspace.edit.free_span(song, span), label)

    def drag_bounds(one, span):
        workspace.edit.move(song, one, workspace.edit.free_span(song, span, one))

    rng, history = random.Random(seed), [[]]
    propose(workspace, song, [(*slot, "a") for slot in SLOTS])
    for _ in range(150):
        table = workspace.syllables(song)
        one, start = rng.choice(table), rng.uniform(0, 3)
        edits = [
            (drag_new, (start, start + rng.uniform(0, 0.4)), rng.choice(["", "x"])),
            (drag_bounds, one, (one.onset_s + rng.gauss(0, 0.1), one.offset_s + rng.gauss(0, 0.1))),
            (workspace.edit.split, song, one, rng.uniform(*one.span)),
            (workspace.edit.merge, song, [one]),
            (workspace.edit.label, {song: [one]}, "y", (0, 9)),
            (workspace.edit.clear_labels, {song: [one]}),
            (workspace.edit.reject, {song: [one] * (len(table) > 3)}),
        ]
        edit, *arguments = rng.choice(edits)
        revision = workspace.project.revision
        try:
            edit(*arguments)
        except ortolan.OrtolanError:
            assert workspace.project.revision == revision
        if workspace.project.revision != revision:
            history.append(workspace.project.stored(song)[:])
        shown = workspace.syllables(song, rejections=True)
        assert shown[:] == workspace.views.table_with(song, [])[:]
        assert (shown.onsets_s[1:] >= shown.offsets_s[:-1]).all(), labels(shown)
    for expected in history[-2::-1]:
        workspace.undo()
        assert workspace.project.stored(song)[:] == expected
