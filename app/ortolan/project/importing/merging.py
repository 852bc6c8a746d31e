"""Putting an annotation file's content into a recording, without undoing work that the file has not seen."""

from itertools import product
from typing import NamedTuple

from ortolan.core import spans
from ortolan.core.spans import WHOLE, Span
from ortolan.core.syllables import Annotation, State, Syllable
from ortolan.project.editing.draft import Draft
from ortolan.project.project import Project
from ortolan.project.settings import CHECKED, EXTRAS

_SAME_WITHIN_SAMPLES = 0.51
_SAME_WITHIN_HZ = 0.1

_MatchKey = tuple[int, int, str, State]


class Origin(NamedTuple):
    """Which state of which project an export was made from. It is kept in the manifest, as text."""

    project: str = ""
    revision: int = 0
    checked_only: bool = False

    def __str__(self) -> str:
        return f"{self.project}:{self.revision}:{self.checked_only:d}" if self.project else ""

    @classmethod
    def of(cls, project: Project, checked_only: bool) -> "Origin":
        return cls(*state, checked_only) if (state := project.store.saved_state()) else cls()

    @classmethod
    def within(cls, project: Project, text: str) -> "Origin":
        """Blank, unless the export was this project's."""
        match text.split(":"):
            case [identity, revision, checked_only] if revision.isdecimal():
                if project.store.has_been(identity, int(revision)):
                    return cls(identity, int(revision), checked_only == "1")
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
    later = set(
        project.store.events.written_after(project.layer(recording), origin.revision) if stored and not replace else ()
    )
    exported = spans.union(annotation.checked or ()) if origin.checked_only else (WHOLE,)
    silent = set() if replace or origin.project else _not_spoken_for(stored, annotation)
    unseen = [
        each
        for each in stored
        if (each.id in later and each.is_decision)
        or (origin.checked_only and not spans.contains(exported, each.middle_s))
        or each.id in silent
    ]
    kept, described = {each.id for each in unseen}, project.recording(recording)
    checked_here, checked_there = () if replace else described.checked, spans.union(annotation.checked or ())
    rate_hz = described.info.rate_hz
    taken = spans.union(each.span for each in unseen)
    present: dict[_MatchKey, list[Syllable]] = {}
    for each in reversed(stored):  # So that rows alike in all but their other columns pair off in order.
        present.setdefault(_match_key(each, rate_hz), []).append(each)
    added = amended = overruled = 0
    for each in annotation.syllables:
        if present and (old := _take_same(present, each, rate_hz)):
            if old.id not in kept and (new := _with_details(old, each)) != old:
                draft.replace(recording, old, new)
                amended += 1
        elif each.state is State.PROPOSED and origin.project:
            continue  # The project has its own proposals.
        elif each.state is State.PROPOSED and _only_in(checked_here, checked_there, each.middle_s):
            continue
        elif taken and spans.intersect(each.span, taken):
            overruled += each.is_decision
        else:
            draft.add(recording, each)
            added += 1
    gone = [each for same in present.values() for each in same if each.id not in kept]
    draft.remove(recording, gone)
    labelled = any(each.state is State.CONFIRMED for each in annotation.syllables)
    if replace:
        draft.set(CHECKED, (), recording)
    draft.check(recording, annotation.checked if annotation.checked is not None else [WHOLE] if labelled else [])
    if annotation.extras:
        draft.set(EXTRAS, {**draft.get(EXTRAS, recording), **annotation.extras}, recording)
    return Merged(added + amended, len(gone) + amended, overruled)


def _not_spoken_for(stored: list[Syllable], annotation: Annotation) -> set[int]:
    """The ids of the decisions in places where the file says that nobody has been."""
    if annotation.checked is None or not stored:
        return set()
    checked = spans.union(annotation.checked)
    decided = spans.union(each.span for each in annotation.syllables if each.is_decision)
    return {
        each.id
        for each in stored
        if each.is_decision and not spans.contains(checked, each.middle_s) and not spans.intersect(each.span, decided)
    }


def _only_in(these: tuple[Span, ...], those: tuple[Span, ...], time_s: float) -> bool:
    return spans.contains(these, time_s) and not spans.contains(those, time_s)


def _with_details(old: Syllable, new: Syllable) -> Syllable:
    """A format that has no place for frequency bounds or other columns leaves them as they are."""
    extra = {**(old.extra or {}), **new.extra} if new.extra else old.extra
    edges = zip(old.band_hz or (None, None), new.band_hz or (None, None), strict=True)
    moved = any(abs((before or 0) - (after or 0)) > _SAME_WITHIN_HZ for before, after in edges)
    return old._replace(band_hz=new.band_hz if new.band_hz and moved else old.band_hz, extra=extra)


def _match_key(syllable: Syllable, rate_hz: float) -> _MatchKey:
    return round(syllable.onset_s * rate_hz), round(syllable.offset_s * rate_hz), syllable.label, syllable.state


def _take_same(present: dict[_MatchKey, list[Syllable]], row: Syllable, rate_hz: float) -> Syllable | None:
    """Formats keep times to the nearest sample, and their rounding can tip one over to the next."""
    onset, offset, label, state = _match_key(row, rate_hz)
    for early, late in product((0, -1, 1), repeat=2):
        if same := present.get((onset + early, offset + late, label, state)):
            apart_s = max(abs(same[-1].onset_s - row.onset_s), abs(same[-1].offset_s - row.offset_s))
            if not (early or late) or apart_s * rate_hz < _SAME_WITHIN_SAMPLES:
                return same.pop()
    return None
