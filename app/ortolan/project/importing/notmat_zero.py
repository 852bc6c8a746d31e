"""What `0` means in a project's `.not.mat` files: labs use it both for "no label" and as a type."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from ortolan.core.spans import WHOLE
from ortolan.core.syllables import Annotation, State, Syllable
from ortolan.io.importing.reading import AnnotationFile
from ortolan.project.editing.draft import Draft
from ortolan.project.project import Project
from ortolan.project.settings import CHECKED, ZERO_IS_TYPE

ZERO = "0"


def marks_in(readings: Iterable[AnnotationFile]) -> Counter[str]:
    """The labels in those of the files that are `.not.mat`."""
    notmat = (each for each in readings if each.format == "notmat")
    annotations = (one for each in notmat for one in (*each.annotations.values(), *each.unpaired.values()))
    return Counter(syllable.label for annotation in annotations for syllable in annotation.syllables)


def looks_like_type(labels: Counter[str]) -> bool | None:
    """True if the other labels are mostly digits; None if there are no others to judge by."""
    others = [(label.isdecimal(), count) for label, count in labels.items() if label not in ("", ZERO)]
    return 2 * sum(count for digit, count in others if digit) > sum(count for _, count in others) if others else None


def as_decided(syllable: Syllable, is_type: bool) -> Syllable:
    """The placeholder stays either way, so that the decision can be changed."""
    label, state = (ZERO, State.CONFIRMED) if is_type else ("", State.UNLABELLED)
    return syllable._replace(label=label, state=state, placeholder=ZERO)


def is_type_in(project: Project, recording: int) -> bool:
    """Whatever was decided for `.not.mat` files, a `0` that the recording already has as a label stays one."""
    return bool(project.setting(ZERO_IS_TYPE)) or project.store.events.has_label(project.layer(recording), ZERO)


def read_as_decided(reading: AnnotationFile, annotation: Annotation, is_type: bool) -> Annotation:
    """One of a file's annotations. An unchanged export of a project already says what its `0` is."""
    if reading.format != "notmat" or (reading.own_export and reading.origin):
        return annotation
    rows = (
        as_decided(each, is_type) if each.label == ZERO and each.state is State.CONFIRMED else each
        for each in annotation.syllables
    )
    return replace(annotation, syllables=tuple(rows))


def decide(project: Project, draft: Draft, is_type: bool) -> None:
    """Turn every `0` that nobody has touched. A file with no other label is checked only if `0` is one."""
    draft.set(ZERO_IS_TYPE, is_type)
    for recording in project.store.events.recordings(project.tier, placeholder=ZERO):
        stored = project.stored(recording)[:]
        zeros = [each for each in stored if each == as_decided(each, not is_type)]
        for each in zeros:
            draft.replace(recording, each, as_decided(each, is_type), credit=False)
        if zeros and sum(each.is_decision for each in stored) == (0 if is_type else len(zeros)):
            draft.set(CHECKED, (WHOLE,) if is_type else (), recording)
