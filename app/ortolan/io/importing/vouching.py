"""Whose a file's labels are, and which stretches it vouches for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ortolan.core import spans
from ortolan.core.errors import OrtolanError
from ortolan.core.songs import song_starts
from ortolan.core.spans import SHORT_RECORDING_S, WHOLE, Span
from ortolan.core.syllables import Annotation, State, Syllable
from ortolan.io.formats.base import Choices, SourceFile

LABELS_ARE, PEOPLE, GUESSES = "labels_are", "people", "guesses"
CHECKED, AROUND_LABELS, EMPTY_TABLES, THROUGHOUT = "checked", "around-labels", "empty-tables", "throughout"
"""Two answers that the user may give unasked, each followed by its values."""

MARGIN_S = 1.0
LONGEST_PAUSE_S = 5.0
"""Between labels that are further apart, a song may have been passed over."""


def checked_answers(choices: Choices) -> Mapping[str, str]:
    for key, values in ((LABELS_ARE, (PEOPLE, GUESSES)), (CHECKED, (AROUND_LABELS, EMPTY_TABLES, THROUGHOUT))):
        if choices.answers.get(key, values[0]) not in values:
            raise OrtolanError(f"{key} cannot be {choices.answers[key]!r}. Choose one of {', '.join(values)}.")
    return {**choices.answers, LABELS_ARE: PEOPLE, CHECKED: THROUGHOUT} if choices.all_checked else choices.answers


def as_the_user_says(source: SourceFile, annotation: Annotation, has_tiers: bool) -> Annotation:
    """One tier of a file. Where it has proposals, it vouches only for what it says it does."""
    whose, how_far = source.answers.get(LABELS_ARE), source.answers.get(CHECKED)
    rows, checked = annotation.syllables, annotation.checked
    proposed = State.PROPOSED in [row.state for row in rows]
    if whose == GUESSES:
        guesses = (row._replace(state=State.PROPOSED) if row.state is State.CONFIRMED else row for row in rows)
        return replace(annotation, syllables=tuple(guesses), checked=())
    if whose == PEOPLE and proposed:
        rows = tuple(_accepted(row) if row.state is State.PROPOSED else row for row in rows)
        checked = None
    elif proposed:
        return replace(annotation, checked=checked or ())
    # What `segment` or `label` left empty was not checked by anyone, unless the user points at the file.
    speaks = (checked is None or whose == PEOPLE or source.picked) and (rows or not has_tiers)
    if speaks and (how_far == THROUGHOUT or (how_far == EMPTY_TABLES and not rows)):
        checked = (WHOLE,)
    return replace(annotation, syllables=rows, checked=checked)


def vouched_spans(annotation: Annotation, duration_s: float, holes: Sequence[Span] = ()) -> tuple[Span, ...]:
    """What the file says; else all of a short recording with labels, and of a long one the stretches near them."""
    checked = annotation.checked
    if checked is None:
        confirmed = State.CONFIRMED
        labelled = [row for row in annotation.syllables if row.state is confirmed]
        checked = (WHOLE,) if labelled and duration_s <= SHORT_RECORDING_S else _around(labelled, duration_s)
    gaps = spans.union(holes)
    return spans.union(part for span in checked for part in spans.subtract(span, gaps))


def _accepted(row: Syllable) -> Syllable:
    return row._replace(state=State.CONFIRMED, confidence=None, unfamiliar=False)


def _around(labelled: Sequence[Syllable], duration_s: float) -> tuple[Span, ...]:
    bounds_s = np.array([[row.onset_s for row in labelled], [row.offset_s for row in labelled]]).T
    bounds_s = bounds_s[np.argsort(bounds_s[:, 0], kind="stable")]
    firsts = np.flatnonzero(song_starts(bounds_s, LONGEST_PAUSE_S))
    starts, stops = bounds_s[firsts, 0] - MARGIN_S, np.maximum.reduceat(bounds_s[:, 1], firsts) + MARGIN_S
    return tuple(zip(starts.clip(0).tolist(), np.where(stops < duration_s, stops, WHOLE[1]).tolist(), strict=True))
