"""Projects of generated songs, and ways to look at them."""

import csv

import numpy as np

from ortolan.core.proposals import Proposals
from ortolan.core.syllables import State
from ortolan.learn.model_file import Model
from ortolan.project.settings import RENAMES
from ortolan.project.storage.models import GENERAL, StoredProposals


def rows(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def labels(syllables):
    return "".join(each.label or "_" for each in syllables)


def decisions(workspace):
    """All of people's work, by recording."""
    return {
        one.path: ([each for each in workspace.project.stored(one.id) if each.is_decision], one.checked, one.note)
        for one in workspace.recordings()
    }


def tree(folder):
    """Every file's content, to show that nothing was touched."""
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class _Fixed:
    """Stands for a trained labeller where a test needs proposals at exact places."""

    method, state_version, strays, needs_noise = "auto", 1, (), False

    def __init__(self, types):
        self.types = types

    def state(self):
        return {}, {}


def propose(workspace, recording, found, confidence=0.95):
    """Give a recording proposals (onset, offset, label), as from a new model."""
    project, types = workspace.project, tuple(sorted({label for *_, label in found}) or "a")
    renames = project.setting(RENAMES)
    record = project.models.add({GENERAL: Model.of(_Fixed(types))}, project.revision, renames, False, set())
    chances = np.array([[confidence * (label == name) for name in types] for *_, label in found])
    block = Proposals.from_probabilities(types, np.array([row[:2] for row in found]), chances)
    named = Proposals(types, block.rows[:0])
    workspace.views.put_proposals(
        recording, StoredProposals(record.id, project.recording(recording).stamp, block, named)
    )


def states(syllables):
    marks = {State.UNLABELLED: "u", State.PROPOSED: "p", State.CONFIRMED: "c", State.REJECTED: "r"}
    return "".join(marks[each.state] for each in syllables)


def decide(workspace, recording, syllables):
    """Store the syllables that are decisions, with their labels and states, as one edit."""
    with workspace.edit.drafting("Label") as draft:
        workspace.edit.decide_in(draft, recording, [each for each in syllables if each.is_decision])
