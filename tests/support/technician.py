"""A simulated technician, who knows the true labels and has only the window's edits."""

from ortolan.core.spans import overlap
from ortolan.core.syllables import State
from ortolan.learn.evaluation.metrics import pair

SAME_BOUNDS = 0.7
"""Bounds that overlap the true ones by so much are left as they are, as a person would leave them."""


class Technician:
    def __init__(self, workspace, truth):
        """`truth` has the true syllables by the id of their recording."""
        self.workspace, self.truth = workspace, truth

    def touched(self, recording, span):
        return [each for each in self.truth[recording] if overlap(each.span, span) > 0]

    def answer(self, item):
        review, touched = self.workspace.review, self.touched(item.recording, item.span)
        if not touched:
            review.reject(item)
        elif len(touched) > 1 or overlap(touched[0].span, item.span) < SAME_BOUNDS:
            self.correct(*item.place)
            if review.is_open(item):
                review.skip(item)
        elif touched[0].label == item.label:
            review.accept(item)
        else:
            review.relabel(item, touched[0].label)

    def correct(self, recording, span):
        """Put right the true syllables that a span touches, and reject what else is proposed inside it."""
        edit, table, touched = self.workspace.edit, self.workspace.syllables(recording), self.touched(recording, span)
        for true, found in pair(touched, table.overlapping(span)):
            if true and found and overlap(true.span, found.span) >= SAME_BOUNDS:
                edit.label({recording: [found]}, true.label)
            elif true and not any(each.is_decision for each in table.overlapping((true.middle_s, true.middle_s))):
                edit.add(recording, true.span, true.label)
        if left := [e for e in self.workspace.syllables(recording).overlapping(span) if e.state is State.PROPOSED]:
            edit.reject(
                {
                    recording: [
                        each for each in left if not self.touched(recording, (each.middle_s, each.middle_s + 1e-6))
                    ]
                }
            )
