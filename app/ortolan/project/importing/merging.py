"""Putting an annotation file's content into a recording, without undoing work that the file has not seen."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import product
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ortolan.core import spans
from ortolan.core.edits import EditOrigin, EditRecord, Layer
from ortolan.core.spans import Span
from ortolan.core.syllables import SAME_BOUNDS_S, USER_COLUMNS, Annotation, OtherVersion, State, Syllable
from ortolan.io.importing.restoring import Lineage
from ortolan.io.importing.vouching import vouched_spans
from ortolan.project.editing.draft import Draft
from ortolan.project.importing.origins import Origin
from ortolan.project.overlay import covers
from ortolan.project.recordings import Recording
from ortolan.project.settings import CHANNEL, CHECKED, EXTRAS, OTHER_VERSIONS

AUTHOR, DECIDED_AT = "author", "decided_at"
"""The columns in which an export names who decided, and when."""
_SAME_WITHIN_SAMPLES = 0.51
_SAME_WITHIN_HZ = 0.1

_MatchKey = tuple[int, int, str, State, int]


class Merged(NamedTuple):
    added: int = 0
    removed: int = 0
    overruled: int = 0
    """Differences between two people's decisions. The version that gave way is kept, to be settled in Review."""


class Incoming(NamedTuple):
    """One tier of one recording in a file."""

    annotation: Annotation
    lineage: Lineage | None = None
    """Given if the rows come from an export."""
    known: bool = False
    """Whether an earlier version of the file was imported."""
    holes: Sequence[Span] = ()
    has_states: bool = False
    disowned: bool = False
    """Whether the user says that it holds guesses, so that what it gave as labels before is taken back."""


class _Standing(Enum):
    SEEN = auto()
    """The file's author had this row before them, so may change or delete it."""
    IMPORTED = auto()
    TYPED = auto()


@dataclass(eq=False, slots=True)
class _Held:
    row: Syllable
    record: EditRecord | None
    standing: _Standing = _Standing.SEEN
    stored: Syllable | None = None


class Merger:
    """Any number of files, into one draft. With `replace` a file wins against everything, and keeps nothing else."""

    def __init__(self, draft: Draft, replace: bool) -> None:
        self._draft, self._replace = draft, replace
        self._before: dict[Layer, list[Syllable]] = {}
        self._now: dict[Layer, list[_Held]] = {}
        self._whole: dict[Layer, tuple[Sequence[Syllable], EditRecord]] = {}
        """Rows that had nothing to be merged with, which is the rule in a first import."""
        self._records: dict[int, EditRecord | None] = {0: None}
        self._overruled = 0

    def merge(self, recording: int, incoming: Incoming) -> None:
        """On the draft's tier, and credited to its `record`."""
        draft, project, annotation = self._draft, self._draft.project, incoming.annotation
        described, layer = project.recording(recording), project.layer(recording)
        origin = Origin.within(project, incoming.lineage.origin if incoming.lineage else "")
        checked = vouched_spans(annotation, described.info.duration_s, incoming.holes)
        if first := layer not in self._now:
            self._before[layer] = project.stored(recording)[:] if project.has_work(recording) else []
            self._now[layer] = [_Held(each, self._record(each.edit), stored=each) for each in self._before[layer]]
        held = self._now[layer]
        if earlier := self._whole.pop(layer, None):
            held += [_Held(row, earlier[1]) for row in earlier[0]]
        if held and not (self._replace and first):
            self._rank(held, layer, incoming, origin)
        if not any(each.row.is_decision for each in held) and draft.get(CHANNEL) is None:
            channels = set(map(described.channel_of, {each.channel for each in annotation.syllables}))
            if len(channels) == 1 and described.channel not in channels:
                draft.set(CHANNEL, channels.pop(), recording)
        if self._replace and first:
            draft.set(CHECKED, (), recording)
        step = _Step(draft, described, incoming, origin, checked, self._replace and first)
        if not held and (rows := step.unopposed()) is not None:
            self._whole[layer] = rows, draft.record
        else:
            self._now[layer] = step.run(held)
        if incoming.disowned and held and not any(each.row.state is State.CONFIRMED for each in self._now[layer]):
            draft.set(CHECKED, (), recording)
        waiting = draft.get(OTHER_VERSIONS, recording)
        known = {each[:4] for each in waiting}
        if differences := [each for each in step.differences if each[:4] not in known]:
            draft.set(OTHER_VERSIONS, (*waiting, *differences), recording)
            self._overruled += len(differences)
        if not step.only_edits:
            draft.check(recording, checked)
        if annotation.extras:
            draft.set(EXTRAS, {**draft.get(EXTRAS, recording), **annotation.extras}, recording)

    def finish(self) -> Merged:
        """Put the outcome in the draft."""
        draft, added, removed, own = self._draft, 0, 0, self._draft.record
        for layer, held in self._now.items():
            kept = {each.row.id for each in held if each.row is each.stored}
            with draft.on_tier(layer.tier):
                draft.remove(layer.recording, gone := [each for each in self._before[layer] if each.id not in kept])
                for each in held:
                    if each.row is not each.stored:
                        draft.record = each.record or own
                        draft.add(layer.recording, each.row)
                if layer in self._whole:
                    rows, draft.record = self._whole[layer]
                    draft.add_all(layer.recording, rows)
                    added += len(rows)
            added, removed = added + len(held) - len(kept), removed + len(gone)
        draft.record = own
        return Merged(added, removed, self._overruled)

    def _record(self, edit: int) -> EditRecord | None:
        if edit not in self._records:
            self._records[edit] = self._draft.project.store.edit_record(edit)
        return self._records[edit]

    def _rank(self, held: list[_Held], layer: Layer, incoming: Incoming, origin: Origin) -> None:
        events, source = self._draft.project.store.events, self._draft.record.source
        later = set(events.written_after(layer, origin.revision))
        exported = (incoming.lineage or incoming.has_states) and not incoming.disowned
        sure = origin.project and not (incoming.lineage and incoming.lineage.ambiguous)
        for each in held:
            record, earlier = each.record, each.stored is not None and each.row.id not in later
            # Ortolan 0.1 kept no authors, and gave the rows of a lab's own file the revision 0.
            imported = record.origin is EditOrigin.IMPORTED if record else earlier
            same_file = (record.source == source if record else incoming.known) and not exported
            if (sure and earlier) or (imported and same_file and each.stored):
                each.standing = _Standing.SEEN
            else:
                each.standing = _Standing.IMPORTED if imported else _Standing.TYPED


class _Step:
    """One file's rows against what one layer holds."""

    def __init__(
        self,
        draft: Draft,
        recording: Recording,
        incoming: Incoming,
        origin: Origin,
        checked: tuple[Span, ...],
        replace: bool,
    ) -> None:
        self._record, self._recording, self._incoming = draft.record, recording, incoming
        self._origin, self._checked, self._replace = origin, checked, replace
        self._checked_here = draft.get(CHECKED, recording.id)
        self.only_edits = bool(origin.project and incoming.lineage and incoming.lineage.complete and not replace)
        """Whether it is this project's export, and every edit to it is known. Nothing else in it is news."""
        self.differences: list[OtherVersion] = []

    def unopposed(self) -> Sequence[Syllable] | None:
        """What `run` would store in an empty layer, all credited to the file; None if it must see each row."""
        rows, proposed = self._incoming.annotation.syllables, State.PROPOSED
        extras = filter(None, map(attrgetter("extra"), rows))
        if self.only_edits or any(DECIDED_AT in extra.get(USER_COLUMNS, ()) for extra in extras):
            return None
        return [row for row in rows if row.state is not proposed or self._wins(_Held(row, None), [])]

    def run(self, held: list[_Held]) -> list[_Held]:
        rows = [self._credited(each) for each in self._incoming.annotation.syllables]
        new, others = self._without_same(rows, held) if held else (rows, [])
        rivals, covered = self._rivals(new, others)
        gone, added = set[_Held](), []
        types = {each.row.label for each in rows if each.row.label}
        # Two files with different types, such as pulses and sines, describe different sounds.
        apart = types.isdisjoint(each.row.label for each in held if each.row.is_decision)
        for each in new:
            against = [other for other in rivals.get(each, ()) if other.row.is_decision]
            if apart and not self._origin.project and each.row.label:
                against = [o for o in against if o.standing is not _Standing.IMPORTED or _near(o.row, each.row)]
            if self._wins(each, against):
                added.append(each)
                gone.update(against, (other for other in rivals.get(each, ()) if not other.row.is_decision))
        gone.update(each for each in others if self._is_dropped(each, each in covered, types))
        return [each for each in held if each not in gone] + added

    def _credited(self, row: Syllable) -> _Held:
        columns = row.extra.get(USER_COLUMNS, {}) if row.extra else {}
        if not (row.extra and DECIDED_AT in columns):
            return _Held(row, self._record)
        rest = {name: text for name, text in columns.items() if name not in (AUTHOR, DECIDED_AT)}
        extra = {name: part for name, part in {**row.extra, USER_COLUMNS: rest}.items() if part}
        # An edit made elsewhere is not the work of the author that its row still names.
        edited = self._incoming.lineage and not self._incoming.lineage.is_unedited(row)
        theirs = self._record._replace(author=columns.get(AUTHOR, ""), time=columns[DECIDED_AT])
        return _Held(row._replace(extra=extra or None), self._record if edited else theirs)

    def _without_same(self, rows: list[_Held], held: list[_Held]) -> tuple[list[_Held], list[_Held]]:
        """What is left of both, once the rows that they share have been given the file's details."""
        present: dict[_MatchKey, list[_Held]] = defaultdict(list)
        for each in reversed(held):  # So that rows alike in all but their other columns pair off in order.
            present[_match_key(each.row, self._recording)].append(each)
        new = []
        for each in rows:
            if (old := _take_same(present, each.row, self._recording)) is None:
                new.append(each)
            elif old.standing is not _Standing.TYPED and (amended := self._amended(old.row, each.row)) != old.row:
                old.row, old.record = amended._replace(edit=0), each.record
        return new, sorted((each for same in present.values() for each in same), key=lambda each: each.row.span)

    def _amended(self, old: Syllable, new: Syllable) -> Syllable:
        """What an export made up for its format, such as Raven's selection numbers, is no news to its project."""
        if not (self._origin.project and self._incoming.lineage):
            return _with_details(old, new)
        own = {name: part for name, part in (new.extra or {}).items() if name == USER_COLUMNS}
        return old if self._incoming.lineage.unedited is None else _with_details(old, new._replace(extra=own))

    def _rivals(self, new: list[_Held], others: list[_Held]) -> tuple[dict[_Held, list[_Held]], set[_Held]]:
        """The held rows that are the same sound as each new one."""
        rivals, channel = defaultdict(list), self._recording.channel
        if new and others:
            # Points have no length to overlap with.
            bounds = (np.array([each.row.span for each in side]) + np.array([0, 1e-6]) for side in (new, others))
            for one, other in zip(*(side.tolist() for side in spans.overlapping_pairs(*bounds)), strict=True):
                row, old = new[one].row, others[other].row
                if covers(row, old, channel) or covers(old, row, channel) or row.span == old.span:
                    rivals[new[one]].append(others[other])
        return rivals, {each for alike in rivals.values() for each in alike}

    def _wins(self, new: _Held, against: list[_Held]) -> bool:
        """Whether a row of the file is stored. Of two people's decisions, the one that gives way is noted."""
        row, lineage = new.row, self._incoming.lineage
        if row.state is State.PROPOSED and self._incoming.disowned and against and not self._origin.project:
            return all(each.standing is _Standing.SEEN for each in against)
        if row.state is State.PROPOSED:
            unchecked = spans.contains(self._checked, row.middle_s) or not spans.contains(
                self._checked_here, row.middle_s
            )
            return not self._origin.project and (self._replace or (unchecked and not against))
        if self.only_edits and lineage and lineage.is_unedited(row):
            # An edit of this file that was imported has been taken back, or saved over by someone else.
            if row.is_decision and any(each.record and each.record.source == self._record.source for each in against):
                self._note([new])
            return False
        unseen = [each for each in against if each.standing is not _Standing.SEEN]
        if not unseen:
            return True
        if not row.is_decision or any(_agree(each.row, row) for each in unseen):
            return False
        wins = row.state is not State.UNLABELLED and all(each.standing is _Standing.IMPORTED for each in unseen)
        self._note(unseen if wins else [new] if row.state is not State.UNLABELLED else [])
        return wins

    def _is_dropped(self, held: _Held, covered: bool, types: set[str]) -> bool:
        """Whether a row goes because the file has nothing like it."""
        row, stated = held.row, self._incoming.annotation.checked
        inside = spans.contains(self._checked, row.middle_s)
        if self._replace or self.only_edits or covered:
            return self._replace
        if not row.is_decision:
            return (self._incoming.known and not self._origin.checked_only) or (inside and bool(row.label))
        if held.standing is _Standing.SEEN:  # No format holds rejections, so a file cannot lift one by its silence.
            whole = not self._origin.checked_only if self._origin.project else stated is None
            return row.state is not State.REJECTED and (whole or inside) and not self._in_hole(row)
        if inside and row.label in types and not (self._origin.project or self._incoming.known):
            self._note([_Held(Syllable(*row.span, state=State.REJECTED, channel=row.channel), self._record)])
        return False

    def _in_hole(self, row: Syllable) -> bool:
        return any(start <= row.middle_s <= stop for start, stop in self._incoming.holes)

    def _note(self, versions: Iterable[_Held]) -> None:
        for each in versions:
            row, who = each.row, (each.record.author, each.record.time, each.record.source) if each.record else ()
            version = OtherVersion(*row.span, row.label, row.state, *who)
            self.differences.append(version._replace(band_hz=row.band_hz, channel=row.channel))


def _near(first: Syllable, second: Syllable) -> bool:
    apart_s = max(abs(first.onset_s - second.onset_s), abs(first.offset_s - second.offset_s))
    return apart_s <= SAME_BOUNDS_S + 1e-9


def _agree(first: Syllable, second: Syllable) -> bool:
    same = (first.label, first.state) == (second.label, second.state)
    return same and (first.state is State.REJECTED or _near(first, second))


def _with_details(old: Syllable, new: Syllable) -> Syllable:
    """A format that has no place for frequency bounds or other columns leaves them as they are."""
    extra = {**(old.extra or {}), **new.extra} if new.extra else old.extra
    edges = zip(old.band_hz or (None, None), new.band_hz or (None, None), strict=True)
    moved = any(abs((before or 0) - (after or 0)) > _SAME_WITHIN_HZ for before, after in edges)
    return old._replace(band_hz=new.band_hz if new.band_hz and moved else old.band_hz, extra=extra)


def _match_key(row: Syllable, recording: Recording) -> _MatchKey:
    onset, offset = round(row.onset_s * recording.info.rate_hz), round(row.offset_s * recording.info.rate_hz)
    return onset, offset, row.label, row.state, recording.channel_of(row.channel)


def _take_same(present: dict[_MatchKey, list[_Held]], row: Syllable, recording: Recording) -> _Held | None:
    """Formats keep times to the nearest sample, and their rounding can tip one over to the next."""
    onset, offset, label, state, channel = _match_key(row, recording)
    for early, late in product((0, -1, 1), repeat=2):
        if same := present.get((onset + early, offset + late, label, state, channel)):
            apart_s = max(abs(same[-1].row.onset_s - row.onset_s), abs(same[-1].row.offset_s - row.offset_s))
            if not (early or late) or apart_s * recording.info.rate_hz < _SAME_WITHIN_SAMPLES:
                return same.pop()
    return None
