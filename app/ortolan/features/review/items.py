"""A ranked case as a person meets it: the syllables that an answer decides, and why it is asked."""

from typing import NamedTuple

import numpy as np

from ortolan.core.edits import Place
from ortolan.core.spans import Span, contains
from ortolan.core.syllable_table import CONFIRMED, PROPOSED, Rows, Sheet, merge, take
from ortolan.core.syllables import State, Syllable
from ortolan.features.review import candidates as kinds
from ortolan.features.review.candidates import REVIEWED, Cases
from ortolan.features.review.outlier_scores import Habits
from ortolan.features.review.ranking import Reason, departures
from ortolan.project.overlay import SLIGHT_OVERLAP, bounds, uncovered, within
from ortolan.project.project import Project
from ortolan.project.views import Views

_EXAMPLES_EACH = 4
"""From one recording."""


class Item(NamedTuple):
    recording: int
    span: Span
    syllables: tuple[Syllable, ...]
    """One, except in a stretch that was left blank."""
    reason: Reason
    explanation: str
    guesses: tuple[tuple[str, float], ...]
    """The model's, best first."""
    risk: float
    """Roughly, the chance that the labels are wrong here."""
    case: Cases
    rows: Rows
    """`syllables`, as the rows of a sheet."""

    @property
    def place(self) -> Place:
        return Place(self.recording, self.span)

    @property
    def label(self) -> str:
        """What accepting confirms; blank for a stretch."""
        return self.syllables[0].label if len(self.syllables) == 1 else ""

    def shown_in(self, sheet: Sheet) -> Sheet:
        """The sheet with the item as it was asked, in place of whatever undecided lies there now."""
        part = sheet.touching(self.span)
        near = sheet.with_rows(sheet.rows[part])
        asked = uncovered(take(self.rows, self.rows["state"] == PROPOSED), bounds(near.rows)[near.decided])
        if not len(asked) or near[:] == list(self.syllables):
            return sheet
        apart = (near.offsets_s <= asked["onset_s"][0]) | (near.onsets_s >= asked["offset_s"][-1])
        kept = sheet.rows[: part.start], take(near.rows, apart | near.decided), sheet.rows[part.stop :]
        return sheet.with_rows(merge(*kept, asked))


class ItemMaker:
    def __init__(self, project: Project, views: Views) -> None:
        self._project, self._views = project, views

    @staticmethod
    def place(case: Cases) -> Place:
        return Place(int(case["recording"][0]), (float(case["onset_s"][0]), float(case["offset_s"][0])))

    def make(self, case: Cases, reason: Reason, habits: Habits | None) -> Item | None:
        """From an array of one case. None if an edit or a new model has settled it since it was ranked."""
        recording, span = self.place(case)
        if not self._project.recording(recording).usable:
            return None
        sheet = self._views.sheet(recording, rejections=True)
        rows = self._rows(recording, span, int(case["kind"][0]), sheet)
        if not len(rows) or (reason is Reason.DISPUTED_LABEL and rows["label"][0] != case["label"][0]):
            return None
        syllables, names = tuple(sheet.with_rows(rows)), sheet.vocabulary.names
        guesses = syllables[0].guesses if len(syllables) == 1 else ()
        if reason is Reason.DISPUTED_LABEL and case["rival"][0]:
            guesses = ((names[case["rival"][0]], round(float(case["confidence"][0]), 4)),)
        explanation = _explain(reason, syllables, guesses, case, habits, names)
        item = Item(recording, span, syllables, reason, explanation, guesses, float(case["risk"][0]), case, rows)
        return item if self.is_open(item) else None

    def is_open(self, item: Item) -> bool:
        described, stored = self._project.recording(item.recording), self._project.stored(item.recording)
        if not described.usable:
            return False
        if item.reason is Reason.DISPUTED_LABEL:
            (asked,), reviewed = item.syllables, self._project.setting(REVIEWED, item.recording) or ()
            return asked in stored.overlapping(item.span) and not contains(reviewed, asked.middle_s)
        if item.reason is not Reason.DISPUTED_BLANK and contains(described.checked, sum(item.span) / 2):
            return False
        return any(not _is_answered(each, stored) for each in item.syllables)

    def _rows(self, recording: int, span: Span, kind: int, sheet: Sheet) -> Rows:
        if kind in (kinds.PROPOSAL, kinds.UNFAMILIAR, kinds.LABEL):
            rows = sheet.rows[sheet.touching(span)]
            same = (rows["onset_s"] == span[0]) & (rows["offset_s"] == span[1])
            return take(rows, same & (rows["state"] == (CONFIRMED if kind == kinds.LABEL else PROPOSED)))[:1]
        if (derived := self._views.derived(recording)) is None:
            return sheet.rows[:0]
        near = sheet.with_rows(sheet.rows[sheet.touching((span[0] - 1, span[1] + 1))])
        source = derived.misses if kind == kinds.MISS else derived.found
        first, last = np.searchsorted(source["onset_s"], (span[0] - 1, span[1]))
        source = take(source[first:last], within(source[first:last], [span]))
        return kinds.unclaimed(source, near)[: None if kind == kinds.STRETCH else 1]


def find_examples(project: Project, views: Views, individual: str, count: int) -> dict[str, list[Place]]:
    # A lone answer in the queue was doubtful to begin with, so it makes a poor example.
    usable = [one for one in project.recordings() if one.usable]
    recordings = sorted(usable, key=lambda one: (one.individual != individual, not one.done, not one.checked))
    found: dict[str, list[Place]] = {}
    for state in (CONFIRMED, PROPOSED):
        confirmed = set(found)
        for one in recordings:
            if (summary := views.known_summary(one.id)) is None:
                continue
            for name in summary.confirmed if state == CONFIRMED else summary.proposed:
                if name not in confirmed and (lacking := count - len(found.get(name, ()))):
                    sheet = views.sheet(one.id)
                    wanted = (sheet.rows["label"] == sheet.vocabulary.code(name)) & (sheet.rows["state"] == state)
                    spans = bounds(sheet.rows)[wanted & ~sheet.doubtful]
                    for span in spans[:: max(len(spans) // _EXAMPLES_EACH, 1)][: min(lacking, _EXAMPLES_EACH)].tolist():
                        found.setdefault(name, []).append(Place(one.id, tuple(span)))
    return found


def _is_answered(asked: Syllable, stored: Sheet) -> bool:
    for each in stored.overlapping(asked.span):
        common_s = min(each.offset_s, asked.offset_s) - max(each.onset_s, asked.onset_s)
        awaits_name = each.id == asked.id and each.state is State.UNLABELLED
        if each.is_decision and not awaits_name and common_s > SLIGHT_OVERLAP * (asked.offset_s - asked.onset_s):
            return True
    return False


def _explain(
    reason: Reason,
    syllables: tuple[Syllable, ...],
    guesses: tuple[tuple[str, float], ...],
    case: Cases,
    habits: Habits | None,
    names: list[str],
) -> str:
    label, sure = f"“{syllables[0].label}”", _percent(guesses[0][1]) if guesses else ""
    match reason:
        case Reason.UNFAMILIAR:
            return f"It is unlike every type that you taught. The nearest is {label}."
        case Reason.POSSIBLE_MISS:
            return f"This sound got no label, but it may be {label}."
        case Reason.DISPUTED_LABEL if guesses:
            return f"A person labelled it {label}, but it sounds like “{guesses[0][0]}” ({sure} sure)."
        case Reason.DISPUTED_LABEL:
            return f"A person labelled it {label}, but the model hears no syllable here."
        case Reason.DISPUTED_BLANK if len(syllables) > 1:
            return f"This stretch was checked and left blank, but {len(syllables)} sounds in it are like song."
        case Reason.DISPUTED_BLANK:
            return f"It was checked and left blank, but it sounds like {label} ({sure} sure)."
        case Reason.ODD_DURATION if habits:
            length = "long" if departures(case, habits)[0][0] > 0 else "short"
            return f"At {(syllables[0].offset_s - syllables[0].onset_s) * 1000:.0f} ms, it is {length} for {label}."
        case Reason.RARE_TRANSITION if habits:
            shares = departures(case, habits)[1][:, 0]
            side = int(shares.argmin())
            other = names[case[("before", "after")[side]][0]]
            does = (f"follows “{other}”", f"comes before “{other}”") if other else ("starts a song", "ends a song")
            return f"Here {label} {does[side]}, as it does {_percent(shares[side])} of the time."
    if not guesses:
        return f"It was proposed as {label} in an imported file."
    rival = f"; it may be “{guesses[1][0]}”" if len(guesses) > 1 and guesses[1][1] >= (1 - guesses[0][1]) / 2 else ""
    return f"The model is {sure} sure that it is {label}{rival}."


def _percent(share: float) -> str:
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.0%}"
