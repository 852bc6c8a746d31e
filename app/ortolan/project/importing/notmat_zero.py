"""What `0` means in `.not.mat` files: labs use it both for "no label" and as a type."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ortolan.core.syllables import Annotation, State, Syllable
from ortolan.io.importing.reading import AnnotationFile
from ortolan.io.importing.vouching import vouched_spans
from ortolan.project.editing.draft import Draft
from ortolan.project.project import Project
from ortolan.project.settings import CHECKED

ZERO = "0"
_NEIGHBOURS = 50
"""So many recordings that are in the project already tell what their folder's labels are like."""


class ZeroGuess:
    """`0` is a type among digits. Each bird has its own alphabet, so the nearest folder with other labels decides."""

    def __init__(self, files: Iterable[AnnotationFile], project: Project | None = None) -> None:
        self._labels: dict[Path, Counter[bool]] = defaultdict(Counter)
        self.seen = False
        for file in (each for each in files if each.format == "notmat"):
            for annotation in (*file.annotations.values(), *file.unpaired.values()):
                self.seen |= ZERO in (labels := Counter(row.label for row in annotation.syllables))
                self._add(file.path.parent, labels)
        if project and self.seen:
            taken, worked_on = Counter[Path](), project.with_syllables()
            for one in (one for one in project.recordings() if one.id in worked_on):
                taken[folder := (project.folder / one.path).parent] += 1
                if taken[folder] <= _NEIGHBOURS:
                    self._add(folder, Counter(row.label for row in project.stored(one.id)))

    def is_type(self, file: Path) -> bool | None:
        """None if there are no other labels to judge by."""
        digits = next((self._labels[folder] for folder in file.parents if self._labels[folder].total()), None)
        return None if digits is None else digits[True] > digits[False]

    def _add(self, folder: Path, labels: Counter[str]) -> None:
        digits = Counter[bool]()
        for label in labels.keys() - {"", ZERO}:
            digits[label.isdecimal()] += labels[label]
        for each in (folder, *folder.parents):
            self._labels[each].update(digits)


def as_decided(syllable: Syllable, is_type: bool) -> Syllable:
    """The placeholder stays either way, so that the decision can be changed."""
    label, state = (ZERO, State.CONFIRMED) if is_type else ("", State.UNLABELLED)
    return syllable._replace(label=label, state=state, placeholder=ZERO)


def read_as_decided(reading: AnnotationFile, annotation: Annotation, is_type: bool) -> Annotation:
    """One of a file's annotations. An unchanged export of a project already says what its `0` is."""
    if reading.format != "notmat" or (reading.own_export and reading.origin):
        return annotation
    rows = (
        as_decided(each, is_type) if each.label == ZERO and each.state is State.CONFIRMED else each
        for each in annotation.syllables
    )
    return replace(annotation, syllables=tuple(rows))


def decide(draft: Draft, recordings: Iterable[int], is_type: bool) -> None:
    """Turn every `0` that nobody has touched. A file with no other label is checked only if `0` is one."""
    for recording in recordings:
        stored = draft.project.stored(recording)[:]
        zeros = [each for each in stored if each == as_decided(each, not is_type)]
        for each in zeros:
            draft.replace(recording, each, as_decided(each, is_type), credit=False)
        if zeros and sum(each.is_decision for each in stored) == (0 if is_type else len(zeros)):
            turned = Annotation(tuple(as_decided(each, is_type) for each in zeros))
            draft.set(CHECKED, vouched_spans(turned, draft.project.recording(recording).info.duration_s), recording)
