"""What `0` means in a project's `.not.mat` files: labs use it both for "no label" and as a type."""

from collections import Counter

from ortolan.core.spans import WHOLE
from ortolan.core.syllables import State, Syllable
from ortolan.project.draft import Draft
from ortolan.project.project import Project

ZERO = "0"


def looks_like_type(labels: Counter[str]) -> bool | None:
    """True if the other labels are mostly digits; None if there are no others to judge by."""
    others = [(label.isdecimal(), count) for label, count in labels.items() if label not in ("", ZERO)]
    return 2 * sum(count for digit, count in others if digit) > sum(count for _, count in others) if others else None


def as_decided(syllable: Syllable, is_type: bool) -> Syllable:
    """The mark stays either way, so that the decision can be changed."""
    label, state = (ZERO, State.CONFIRMED) if is_type else ("", State.UNLABELLED)
    return syllable._replace(label=label, state=state, mark=ZERO)


def decide(project: Project, draft: Draft, is_type: bool) -> None:
    """Turn every `0` that nobody has touched. A file with no other label is checked only if `0` is one."""
    draft.set("zero_is_type", is_type)
    query = "SELECT DISTINCT recording FROM syllables WHERE json_extract(details, '$.mark') = ?"
    for (recording,) in project.store.read(query, ZERO):
        stored = project.stored(recording)[:]
        zeros = [each for each in stored if each == as_decided(each, not is_type)]
        for each in zeros:
            draft.replace(recording, each, as_decided(each, is_type))
        if zeros and sum(each.is_decision for each in stored) == (0 if is_type else len(zeros)):
            draft.set("checked", [list(WHOLE)] if is_type else None, recording)
