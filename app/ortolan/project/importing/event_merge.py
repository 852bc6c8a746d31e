"""Merging the decisions of two copies of one tier, so that neither side's are lost."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ortolan.core import spans
from ortolan.core.edits import EditOrigin, EditRecord
from ortolan.core.syllable_table import CONFIRMED, SyllableTable
from ortolan.core.syllables import SAME_BOUNDS_S, OtherVersion, State, Syllable
from ortolan.project.editing.draft import Draft
from ortolan.project.overlay import compete, covers
from ortolan.project.project import Project
from ortolan.project.settings import CHECKED, IMPORTED, MERGED_LINEAGE, OTHER_VERSIONS, Spans


def known_lineage(project: Project) -> dict[str, int]:
    """Of the project itself, and of all that was merged into it."""
    return later_of(project.store.lineage(), dict(project.setting(MERGED_LINEAGE)))


def later_of(first: dict[str, int], second: dict[str, int]) -> dict[str, int]:
    return {identity: max(first.get(identity, -1), second.get(identity, -1)) for identity in first | second}


class CopySide:
    """One copy, and which of its decisions the other has seen: those it may have changed on purpose."""

    def __init__(self, project: Project, other: Project) -> None:
        self.project, self.records = project, project.store.edit_records()
        known_there, own, there = (
            set(other.store.edit_records().values()),
            project.store.lineage(),
            known_lineage(other),
        )
        self._seen = [id_ for id_, record in self.records.items() if record in known_there]
        digests = {each.path: each.digest for each in other.store.known_files()}
        alike = {each.path for each in project.store.known_files() if digests.get(each.path) == each.digest}
        self.of_shared_files = [
            id_
            for id_, record in self.records.items()
            if record.origin is EditOrigin.IMPORTED and record.source in alike
        ]
        """The edits that imported a file which the other copy knows too, with the same content."""
        self._shared_revision = max((min(own[key], there[key]) for key in own.keys() & there), default=0)

    def news(self, recording: int) -> NDArray[np.bool_]:
        """Which stored rows are decisions that the other copy has not seen."""
        table, events = self.project.stored(recording), self.project.store.events
        seen = np.isin(table.rows["edit"], self._seen)
        if self._shared_revision and (anonymous := table.rows["edit"] == 0).any():
            # Without an author, only its revision dates a row. Revision 0 is any file's, whenever it was imported.
            layer = self.project.layer(recording)
            older = set(events.written_after(layer, 0)) - set(events.written_after(layer, self._shared_revision))
            seen |= anonymous & np.isin(table.rows["id"], list(older))
        return table.decided & ~seen


class EventMerge:
    """Their new decisions are taken, unless ours there are new too: then theirs wait in Review as other versions."""

    def __init__(self, draft: Draft, other: Project, names: dict[str, str], source: str) -> None:
        """`names` gives our name for each of their types that we have renamed."""
        self._draft, self._names, self._source = draft, names, source
        self._ours, self._theirs = CopySide(draft.project, other), CopySide(other, draft.project)
        self._channel = 0
        """That of the recording being merged."""
        self.counts: Counter[str] = Counter()
        """Of the decisions that were `taken`, and of the `differences`."""

    def merge(self, ours: int, theirs: int) -> None:
        """One recording, by its id on each side."""
        draft, other = self._draft, self._theirs.project
        mine, their_table = draft.project.stored(ours), other.stored(theirs)
        # Projects that began as one know the same edits, though each may hold only its own recordings' share of them.
        news = self._theirs.news(theirs) if len(mine) else their_table.decided
        checked_here, checked_there = draft.get(CHECKED, ours), other.setting(CHECKED, theirs)
        self._channel = draft.project.recording(ours).channel
        waiting = [each._replace(label=self._name(each.label)) for each in other.setting(OTHER_VERSIONS, theirs)]
        if news.any() or checked_here != checked_there or not len(mine):
            unseen = self._ours.news(ours)
            if other.setting(IMPORTED, theirs):
                unseen &= ~np.isin(mine.rows["edit"], self._ours.of_shared_files)
            # What still waits in their Review is nothing that they have overruled.
            my_news = {*mine.rows["id"][unseen].tolist(), *(one.id for each in waiting for one in _held(mine, each))}
            versions = [self._take(ours, mine, their_table, each, my_news) for each in their_table.where(news)]
            if news.any() and my_news:
                versions += self._left_blank(mine, their_table, my_news, theirs)
            self._add_versions(ours, [each for each in versions if each])
            for each in their_table.where(~their_table.decided):
                fresh = not len(mine) or (
                    spans.contains(checked_there, each.middle_s) > spans.contains(checked_here, each.middle_s)
                )
                if fresh and not mine.overlapping(each.span):
                    draft.add(ours, self._as_ours(each))
            draft.check(ours, checked_there if news.any() else _still_true(checked_there, their_table, mine))
        if len(mine) and their_table.details:
            self._take_columns(ours, mine, their_table.where(~news))
        lacking = [each for each in waiting if all(draft.changes(ours, one) for one in _held(mine, each))]
        self._add_versions(ours, lacking)

    def _take(
        self, recording: int, mine: SyllableTable, their_table: SyllableTable, theirs: Syllable, my_news: set[int]
    ) -> OtherVersion | None:
        draft, new = self._draft, self._as_ours(theirs)
        under = self._rivals(mine, new)
        # What they still have beside it is an overlap that they meant.
        kept_there = [each for each in their_table.overlapping(new.span) if each.id != theirs.id]
        rivals = [each for each in under if each.is_decision and not any(self._same(each, one) for one in kept_there)]
        if any(self._same(each, theirs) and (each.id in my_news or _alike(each, new)) for each in rivals):
            return None
        left_blank = (
            my_news and not rivals and new.label and spans.contains(draft.get(CHECKED, recording), new.middle_s)
        )
        if left_blank or any(each.id in my_news for each in rivals):
            record = self._theirs.records.get(theirs.edit)
            about = (record.author, record.time) if record else ("", "")
            return OtherVersion(*new.span, new.label, new.state, *about, self._source, new.band_hz, new.channel)
        draft.remove(recording, [*rivals, *(each for each in under if not each.is_decision)])
        draft.add(recording, new, credit=False)
        self.counts["taken"] += 1
        return None

    def _left_blank(
        self, mine: SyllableTable, their_table: SyllableTable, my_news: set[int], theirs: int
    ) -> list[OtherVersion | None]:
        """Our new labels where they too have been at work, and have checked that there is nothing."""
        checked, last = self._theirs.project.setting(CHECKED, theirs), int(their_table.rows["edit"].max())
        record = self._theirs.records.get(last)
        about = (record.author, record.time) if record else ("", "")
        return [
            OtherVersion(*each.span, "", State.REJECTED, *about, self._source, each.band_hz, each.channel)
            for each in mine
            if each.id in my_news and each.label and spans.contains(checked, each.middle_s)
            if not any(one.is_decision for one in their_table.overlapping(each.span))
        ]

    def _take_columns(self, recording: int, mine: SyllableTable, their_table: SyllableTable) -> None:
        """Filling in a column makes no new decision, so these rows count as seen."""
        filled = {_place(each): each.extra for each in their_table if each.extra}
        for each in mine if filled else ():
            extra = _with_missing(each.extra or {}, filled.get(_place(each)) or {})
            if extra != (each.extra or {}) and not self._draft.changes(recording, each):
                self._draft.replace(recording, each, each._replace(extra=extra), credit=False)
                self.counts["taken"] += 1

    def _add_versions(self, recording: int, versions: list[OtherVersion]) -> None:
        before = self._draft.get(OTHER_VERSIONS, recording)
        known = {(_place(each), each.label, each.state) for each in before}
        if new := [each for each in versions if (_place(each), each.label, each.state) not in known]:
            self._draft.set(OTHER_VERSIONS, (*before, *new), recording)
            self.counts["differences"] += len(new)

    def _rivals(self, table: SyllableTable, new: Syllable) -> list[Syllable]:
        channel = self._channel
        near = table[table.touching(new.span)] if len(table) else []
        return [each for each in near if covers(each, new, channel) or covers(new, each, channel) or _alike(each, new)]

    def _same(self, ours: Syllable, theirs: Syllable) -> bool:
        apart_s = max(abs(ours.onset_s - theirs.onset_s), abs(ours.offset_s - theirs.offset_s))
        named_alike = (ours.label, ours.state) == (self._name(theirs.label), theirs.state)
        return apart_s <= SAME_BOUNDS_S and named_alike and compete(ours, theirs, self._channel)

    def _name(self, label: str) -> str:
        return self._names.get(label, label)

    def _as_ours(self, theirs: Syllable) -> Syllable:
        record: EditRecord | None = self._theirs.records.get(theirs.edit)
        return theirs._replace(
            id=0, label=self._name(theirs.label), edit=self._draft.record_id(record) if record else 0
        )


def _place(event: Syllable | OtherVersion) -> tuple[object, ...]:
    return event.span, event.band_hz, event.channel


def _alike(first: Syllable, second: Syllable) -> bool:
    return _place(first) == _place(second)


def _held(table: SyllableTable, version: OtherVersion) -> list[Syllable]:
    """The decisions that say what it says."""
    found = (each for each in table.overlapping(version.span) if each.is_decision and _place(each) == _place(version))
    return [each for each in found if (each.label, each.state) == (version.label, version.state)]


def _still_true(checked: Spans, theirs: SyllableTable, ours: SyllableTable) -> list[spans.Span]:
    """Without the spans from which we have since taken a label away: we have reopened those."""
    gone = [
        each.middle_s
        for each in theirs.where(theirs.rows["state"] == CONFIRMED)
        if not any(one.state in (State.CONFIRMED, State.REJECTED) for one in ours.overlapping(each.span))
    ]
    return [span for span in checked if not any(span[0] <= middle_s < span[1] for middle_s in gone)]


def _with_missing(ours: Any, theirs: Any) -> Any:
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        return ours
    return theirs | {key: _with_missing(value, theirs.get(key)) for key, value in ours.items()}
