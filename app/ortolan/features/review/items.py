"""A ranked candidate as a person meets it: the syllables that an answer decides, and why it is asked."""

from typing import NamedTuple

import numpy as np

from ortolan.core.edits import Place
from ortolan.core.spans import Span, contains
from ortolan.core.syllable_table import CONFIRMED, PROPOSED, Rows, SyllableTable, merge, take
from ortolan.core.syllables import OtherVersion, State, Syllable
from ortolan.core.wording import confidence_text
from ortolan.features.compare.label_sets import as_rows
from ortolan.features.review import candidates as kinds
from ortolan.features.review import versions
from ortolan.features.review.candidates import Candidates
from ortolan.features.review.outlier_scores import OutlierModel
from ortolan.features.review.ranking import ReviewReason, departures
from ortolan.project.overlay import bounds, compete, covers, on_channel, uncovered, within
from ortolan.project.project import Project
from ortolan.project.settings import OTHER_VERSIONS, REVIEWED
from ortolan.project.views import Views

_EXAMPLES_EACH = 4
"""From one recording."""


class ReviewItem(NamedTuple):
    recording: int
    span: Span
    syllables: tuple[Syllable, ...]
    """One, except in a stretch that was left blank."""
    reason: ReviewReason
    explanation: str
    guesses: tuple[tuple[str, float], ...]
    """The model's, best first."""
    risk: float
    """Roughly, the chance that the labels are wrong here."""
    candidate: Candidates
    rows: Rows
    """`syllables`, as the rows of a table."""
    other: OtherVersion | None = None
    """Someone else's version. If this project has nothing there, `syllables` holds a blank segment."""

    @property
    def place(self) -> Place:
        return Place(self.recording, self.span)

    @property
    def label(self) -> str:
        """What accepting confirms; blank for a stretch or a mark."""
        return self.syllables[0].label if len(self.syllables) == 1 else ""

    @property
    def has_odds(self) -> bool:
        """Whether the guesses' probabilities mean much. For a sound like no type, they only say which is nearest."""
        return self.reason not in (ReviewReason.UNFAMILIAR, ReviewReason.MARK)

    def is_same_sound(self, other: "ReviewItem") -> bool:
        """A new model may ask about the same sound with slightly other bounds."""
        if self.recording != other.recording or self.other != other.other:
            return False
        together = self.span == other.span or (self.span[0] < other.span[1] and other.span[0] < self.span[1])
        return together and compete(self.syllables[0], other.syllables[0])

    def shown_in(self, table: SyllableTable) -> SyllableTable:
        """The table with the item as it was asked, in place of whatever undecided lies there now."""
        part = table.touching(self.span)
        near = table.with_rows(table.rows[part])
        rivals = np.array([any(compete(each, own) for own in self.syllables) for each in near], bool)
        asked = uncovered(take(self.rows, self.rows["state"] < CONFIRMED), bounds(near.rows)[near.decided & rivals])
        if not len(asked) or all(each in near[:] for each in self.syllables):
            return table
        apart = ~rivals | (near.offsets_s <= asked["onset_s"][0]) | (near.onsets_s >= asked["offset_s"].max())
        kept = table.rows[: part.start], take(near.rows, apart | near.decided), table.rows[part.stop :]
        return table.with_rows(merge(*kept, asked))


class ItemMaker:
    def __init__(self, project: Project, views: Views) -> None:
        self._project, self._views = project, views

    @staticmethod
    def place(candidate: Candidates) -> Place:
        return Place(int(candidate["recording"][0]), (float(candidate["onset_s"][0]), float(candidate["offset_s"][0])))

    def make(self, candidate: Candidates, reason: ReviewReason, outliers: OutlierModel | None) -> ReviewItem | None:
        """From an array of one candidate. None if an edit or a new model has settled it since it was ranked."""
        recording, span = self.place(candidate)
        if not self._project.recording(recording).usable:
            return None
        if reason is ReviewReason.TWO_VERSIONS:
            return self._of_version(candidate)
        table = self._views.table(recording, rejections=True)
        rows = self._rows(candidate, table)
        if not len(rows):
            return None
        syllables, names = tuple(table.with_rows(rows)), table.vocabulary.names
        guesses = syllables[0].guesses if len(syllables) == 1 else ()
        if reason is ReviewReason.DISPUTED_LABEL and candidate["rival"][0]:
            guesses = ((names[candidate["rival"][0]], round(float(candidate["confidence"][0]), 4)),)
        explanation = _explain(reason, syllables, guesses, candidate, outliers, names)
        item = ReviewItem(
            recording, span, syllables, reason, explanation, guesses, float(candidate["risk"][0]), candidate, rows
        )
        return item if self.is_open(item) else None

    def is_open(self, item: ReviewItem) -> bool:
        described, stored = self._project.recording(item.recording), self._project.stored(item.recording)
        if not described.usable:
            return False
        if item.other:
            listed = item.other in self._project.setting(OTHER_VERSIONS, item.recording)
            return listed and versions.differs(self._project, item.recording, item.other)
        if item.reason is ReviewReason.DISPUTED_LABEL:
            (asked,), reviewed = item.syllables, self._project.setting(REVIEWED, item.recording)
            return asked in stored.overlapping(item.span) and not contains(reviewed, asked.middle_s)
        if item.reason is not ReviewReason.DISPUTED_BLANK and contains(described.checked, sum(item.span) / 2):
            return False
        return any(not _is_answered(each, stored, described.channel) for each in item.syllables)

    def _of_version(self, candidate: Candidates) -> ReviewItem | None:
        project, (recording, span) = self._project, self.place(candidate)
        wanted = span, project.vocabulary.names[candidate["rival"][0]]
        listed = (each for each in project.setting(OTHER_VERSIONS, recording) if (each.span, each.label) == wanted)
        if (other := next((each for each in listed if versions.differs(project, recording, each)), None)) is None:
            return None
        blank = Syllable(*span, band_hz=other.band_hz, channel=other.channel)
        own = next(iter(versions.rivals(project, recording, other)), blank)
        if own.state is State.PROPOSED:  # Keeping it must not pass an imported guess off as a label.
            own = own._replace(label="", state=State.UNLABELLED)
        rows, reason = as_rows([own], project.vocabulary), ReviewReason.TWO_VERSIONS
        explanation = _explain_version(own, other)
        return ReviewItem(recording, own.span, (own,), reason, explanation, (), 0.5, candidate, rows, other)

    def _rows(self, candidate: Candidates, table: SyllableTable) -> Rows:
        (recording, span), kind = self.place(candidate), int(candidate["kind"][0])
        if kind in (kinds.PROPOSAL, kinds.UNFAMILIAR, kinds.MARK, kinds.LABEL):
            rows = table.rows[table.touching(span)]
            same = (rows["onset_s"] == span[0]) & (rows["offset_s"] == span[1]) & (rows["label"] == candidate["label"])
            state = CONFIRMED if kind == kinds.LABEL else PROPOSED
            return take(rows, same & (rows["marked"] if kind == kinds.MARK else rows["state"] == state))[:1]
        if (derived := self._views.derived(recording)) is None:
            return table.rows[:0]
        near = table.with_rows(table.rows[table.touching((span[0] - 1, span[1] + 1))])
        source = derived.misses if kind == kinds.MISS else derived.found
        first, last = np.searchsorted(source["onset_s"], (span[0] - 1, span[1]))
        source = take(source[first:last], within(source[first:last], [span]))
        source = kinds.unanswered(source, near, self._project.recording(recording).channel)
        return source if kind == kinds.STRETCH else take(source, source["label"] == candidate["label"])[:1]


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
                    table = views.table(one.id)
                    wanted = (table.rows["label"] == table.vocabulary.code(name)) & (table.rows["state"] == state)
                    spans = bounds(table.rows)[wanted & ~table.doubtful & on_channel(table.rows, one.channel)]
                    for span in spans[:: max(len(spans) // _EXAMPLES_EACH, 1)][: min(lacking, _EXAMPLES_EACH)].tolist():
                        found.setdefault(name, []).append(Place(one.id, tuple(span)))
    return found


def _is_answered(asked: Syllable, stored: SyllableTable, channel: int) -> bool:
    for each in stored.overlapping(asked.span):
        awaits_name = each.id == asked.id and each.state is State.UNLABELLED
        if each.is_decision and not awaits_name and covers(each, asked, channel):
            return True
    return False


def _explain_version(own: Syllable, other: OtherVersion) -> str:
    who = other.author or other.source or "Someone else"
    if other.state is not State.CONFIRMED:
        return f"It is “{own.label}” here, but {who} has no label for it."
    if not own.label:
        return f"It has no label here, but {who} has “{other.label}”."
    if own.label != other.label:
        return f"It is “{own.label}” here, but {who} has “{other.label}”."
    shifts_s = ("starts", other.onset_s - own.onset_s), ("ends", other.offset_s - own.offset_s)
    moves = (
        f"{verb} {1000 * abs(s):,.0f} ms {'later' if s > 0 else 'earlier'}" for verb, s in shifts_s if abs(s) >= 0.001
    )
    return f"Both have “{own.label}”, but that of {who} {' and '.join(moves)}."


def _explain(
    reason: ReviewReason,
    syllables: tuple[Syllable, ...],
    guesses: tuple[tuple[str, float], ...],
    candidate: Candidates,
    outliers: OutlierModel | None,
    names: list[str],
) -> str:
    label, sure = f"“{syllables[0].label}”", confidence_text(guesses[0][1]) if guesses else ""
    match reason:
        case ReviewReason.UNFAMILIAR:
            return f"It is unlike every type that you taught. The nearest is {label}."
        case ReviewReason.MARK:
            return "The model hears this sound in a song, and cannot name it."
        case ReviewReason.POSSIBLE_MISS:
            return f"This sound got no label, but it may be {label}."
        case ReviewReason.DISPUTED_LABEL if guesses:
            return f"A person labelled it {label}, but it sounds like “{guesses[0][0]}” ({sure} sure)."
        case ReviewReason.DISPUTED_LABEL:
            return f"A person labelled it {label}, but the model hears no syllable here."
        case ReviewReason.DISPUTED_BLANK if len(syllables) > 1:
            return f"This stretch was checked and left blank, but {len(syllables)} sounds in it are like song."
        case ReviewReason.DISPUTED_BLANK:
            return f"It was checked and left blank, but it sounds like {label} ({sure} sure)."
        case ReviewReason.ODD_DURATION if outliers:
            length = "long" if departures(candidate, outliers)[0][0] > 0 else "short"
            return f"At {(syllables[0].offset_s - syllables[0].onset_s) * 1000:.0f} ms, it is {length} for {label}."
        case ReviewReason.RARE_TRANSITION if outliers:
            shares = departures(candidate, outliers)[1][:, 0]
            side = int(shares.argmin())
            other = names[candidate[("before", "after")[side]][0]]
            does = (f"follows “{other}”", f"comes before “{other}”") if other else ("starts a song", "ends a song")
            return f"Here {label} {does[side]}, as it does {confidence_text(shares[side])} of the time."
    if not guesses:
        return f"It was proposed as {label} in an imported file."
    rival = f"; it may be “{guesses[1][0]}”" if len(guesses) > 1 and guesses[1][1] >= (1 - guesses[0][1]) / 2 else ""
    return f"The model is {sure} sure that it is {label}{rival}."
