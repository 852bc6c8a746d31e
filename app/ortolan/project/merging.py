"""Putting an annotation file's content into a recording, without undoing work that the file has not seen."""

from typing import NamedTuple

from ortolan.core import spans
from ortolan.core.spans import WHOLE
from ortolan.core.syllables import Annotation, State, Syllable
from ortolan.project.draft import Draft
from ortolan.project.project import Project


class Origin(NamedTuple):
    """Which state of which project an export was made from. It is kept in the manifest, as text."""

    project: str = ""
    revision: int = 0
    checked_only: bool = False

    def __str__(self) -> str:
        return f"{self.project}:{self.revision}:{self.checked_only:d}" if self.project else ""

    @classmethod
    def of(cls, project: Project, checked_only: bool) -> "Origin":
        if project.store.persist:
            return cls(project.identity, project.revision, checked_only)
        # A command's own changes stay in memory, so the project file will number its next edits from here.
        return (
            cls(project.identity, project.revision_at_opening, checked_only) if project.store.path.exists() else cls()
        )

    @classmethod
    def within(cls, project: Project, text: str) -> "Origin":
        """Blank, unless the export was this project's."""
        match text.split(":"):
            case [project.identity, revision, checked_only] if revision.isdecimal():
                return cls(project.identity, int(revision), checked_only == "1")
        return cls()


class Merged(NamedTuple):
    added: int = 0
    removed: int = 0
    overruled: int = 0
    """Rows of the file that gave way to later decisions in the project."""


def merge_into(
    project: Project, draft: Draft, recording: int, annotation: Annotation, origin: Origin, replace: bool
) -> Merged:
    """The file wins, except against decisions made here since `origin`. With `replace` it wins against those too."""
    stored = project.stored(recording)[:] if project.has_work(recording) else []
    query = "SELECT id FROM syllables WHERE recording = ? AND revision > ?"
    later = {id_ for (id_,) in project.store.read(query, recording, origin.revision)} if stored and not replace else ()
    exported = spans.union(annotation.checked or ()) if origin.checked_only else (WHOLE,)
    unseen = [
        each
        for each in stored
        if (each.id in later and each.is_decision)
        or (origin.checked_only and not spans.contains(exported, each.middle_s))
    ]
    taken = spans.union(each.span for each in unseen)
    present: dict[tuple[object, ...], list[Syllable]] = {}
    for each in stored:
        present.setdefault(_essence(each), []).append(each)
    added = overruled = 0
    for each in annotation.syllables:
        if present and (same := present.get(_essence(each))):
            same.pop()
        elif each.state is State.PROPOSED and origin.project:
            continue  # The project has its own proposals.
        elif taken and spans.intersect(each.span, taken):
            overruled += each.is_decision
        else:
            draft.add(recording, each)
            added += 1
    kept = {each.id for each in unseen}
    gone = [each for same in present.values() for each in same if each.id not in kept]
    draft.remove(recording, gone)
    labelled = any(each.state is State.CONFIRMED for each in annotation.syllables)
    if replace:
        draft.set("checked", None, recording)
    draft.check(recording, annotation.checked if annotation.checked is not None else [WHOLE] if labelled else [])
    if annotation.extras:
        draft.set("extras", {**(draft.get("extras", recording) or {}), **annotation.extras}, recording)
    return Merged(added, len(gone), overruled)


def _essence(syllable: Syllable) -> tuple[object, ...]:
    return round(syllable.onset_s, 5), round(syllable.offset_s, 5), syllable.label, syllable.state
