"""What a person can do to syllables. Each call is one undoable edit."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import islice, pairwise

import numpy as np

from ortolan.core import spans
from ortolan.core.edits import EditOrigin, Place
from ortolan.core.errors import OrtolanError
from ortolan.core.spans import WHOLE, Span, shared_s
from ortolan.core.syllables import USER_COLUMNS, Band, State, Syllable, in_time_order
from ortolan.core.wording import counted
from ortolan.project.editing.draft import Draft
from ortolan.project.editing.settings_editor import SettingsEditor, check_name
from ortolan.project.overlay import compete, covers, within
from ortolan.project.project import Project
from ortolan.project.views import Views

Selection = Mapping[int, Sequence[Syllable]]
"""Syllables as a view showed them, by the id of their recording."""

SHORTEST_S = 0.001
MAX_LABEL_LENGTH = 200


def check_label(label: str) -> None:
    if not 0 < len(label) <= MAX_LABEL_LENGTH:
        raise OrtolanError(f"A label must have 1 to {MAX_LABEL_LENGTH} characters.")


class Editor(SettingsEditor):
    """`seen` is the stretch on screen in Label. With it, deciding syllables in a row checks the gaps between them."""

    def __init__(self, project: Project, views: Views) -> None:
        super().__init__(project)
        self._views = views
        self._last_decided: Place | None = None

    def label(self, selection: Selection, label: str, seen: Span | None = None) -> None:
        check_label(label)
        self._decide(f"Label {label}", selection, lambda each: _as(each, State.CONFIRMED, label), seen)

    def accept(self, selection: Selection, seen: Span | None = None) -> None:
        """Confirm proposals, or possible misses, under the label that they show."""
        self._decide("Accept", selection, _accepted, seen, EditOrigin.ACCEPTED)

    def reject(self, selection: Selection, seen: Span | None = None) -> None:
        self._decide("Not a syllable", selection, lambda each: _as(each, State.REJECTED), seen)

    def clear_labels(self, selection: Selection) -> None:
        self._decide("Clear label", selection, lambda each: _pinned(each) if each.state is State.CONFIRMED else None)

    def decide_in(self, draft: Draft, recording: int, syllables: Sequence[Syllable]) -> list[Span]:
        """Store each syllable with its label and state. Returns the spans that no other decision was in the way of."""
        self._last_decided = None
        return self._change(draft, recording, syllables, lambda each: _as(each, each.state, each.label))

    def lift_rejections(self, selection: Selection) -> None:
        with self.drafting("Lift rejection") as draft:
            for recording, syllables in selection.items():
                stored = self._stored(recording, syllables).values()
                draft.remove(recording, [each for each in stored if each.state is State.REJECTED])
                draft.place = draft.place or _place(recording, syllables)

    def add(
        self, recording: int, span: Span, label: str = "", band_hz: Band | None = None, channel: int | None = None
    ) -> Syllable:
        """Draw a syllable, or with `band_hz` a box. It is stored as drawn, also across others, and lifts rejections."""
        if label:
            check_label(label)
        if channel is not None and not 0 <= channel < self._project.recording(recording).info.channels:
            raise OrtolanError(f"This recording has no channel {channel + 1}.")
        state = State.CONFIRMED if label else State.UNLABELLED
        with self.drafting("Add box" if band_hz else "Add syllable") as draft:
            drawn = Syllable(*self._fit(recording, span), label, state, band_hz=_band(band_hz), channel=channel)
            return self._draw(draft, recording, drawn)

    def move(self, recording: int, syllable: Syllable, span: Span, band_hz: Band | None = None) -> Syllable:
        """Set bounds by hand, and the frequency bounds if given. That confirms no proposed label."""
        with self.drafting("Move bound") as draft:
            (old,) = self._take_out(draft, recording, [syllable])
            onset, offset = self._fit(recording, span, old.span)
            moved = old._replace(onset_s=onset, offset_s=offset, band_hz=_band(band_hz) or old.band_hz)
            return self._draw(draft, recording, moved, old.span)

    def free_span(
        self,
        recording: int,
        span: Span,
        moved: Syllable | None = None,
        channel: int | None = None,
        anchor_s: float | None = None,
    ) -> Span:
        """The part of `span` that no other decision holds: where a drag stops unless it is meant to overlap."""
        described, stored = self._project.snapshot(recording)
        drawn = moved or Syllable(*span, channel=channel)
        span = min(span), max(span)
        in_the_way = [
            each.span
            for each in stored.overlapping(span)
            if each.is_decision and each.state is not State.REJECTED and compete(each, drawn, described.channel)
            if not (moved and (each.id == moved.id or shared_s(each.span, moved.span) > 0))
        ]
        free = spans.subtract(span, spans.union(in_the_way))
        if anchor_s is not None:
            free = sorted(free, key=lambda part: max(part[0] - anchor_s, anchor_s - part[1]))[:1]
        best = max(free, key=lambda part: float(shared_s(part, moved.span if moved else span)), default=(0.0, 0.0))
        if best[1] - best[0] < SHORTEST_S:
            raise OrtolanError("There is no room for a syllable there.")
        return best

    def split(self, recording: int, syllable: Syllable, at_s: float) -> tuple[Syllable, Syllable]:
        """The first part keeps a person's label, and the second waits for one."""
        if not syllable.onset_s + SHORTEST_S <= at_s <= syllable.offset_s - SHORTEST_S:
            raise OrtolanError("A syllable can only be split inside its bounds.")
        with self.drafting("Split") as draft:
            (old,) = self._take_out(draft, recording, [syllable])
            at_s = self._on_sample(recording, at_s)
            second = self._draw(
                draft, recording, Syllable(at_s, old.offset_s, band_hz=old.band_hz, channel=old.channel), old.span
            )
            return self._draw(draft, recording, old._replace(offset_s=at_s), old.span), second

    def merge(self, recording: int, syllables: Sequence[Syllable]) -> Syllable:
        """Join the syllables, or a single one with the next. The first label that a person gave stays."""
        with self.drafting("Merge") as draft:
            table = self._views.table(recording)
            if len(syllables) == 1:
                first, channel = syllables[0], self._project.recording(recording).channel
                later = range(int(np.searchsorted(table.onsets_s, first.onset_s, "right")), len(table))
                syllables = [first, *islice((table[at] for at in later if compete(table[at], first, channel)), 1)]
            if len(syllables) < 2:
                raise OrtolanError("There is no following syllable to merge with.")
            old = self._take_out(draft, recording, in_time_order(list(syllables)))
            kept = next((each for each in old if each.state is State.CONFIRMED), old[0])
            joined = kept._replace(onset_s=old[0].onset_s, offset_s=max(each.offset_s for each in old))
            if len({self._project.recording(recording).channel_of(each.channel) for each in old}) > 1:
                raise OrtolanError("Syllables on different channels cannot be merged.")
            if edges_hz := [edge for each in old for edge in each.band_hz or () if edge is not None]:
                joined = joined._replace(band_hz=(min(edges_hz), max(edges_hz)) if edges_hz[1:] else kept.band_hz)
            # Of a person's other syllables, only those that it swallows go: not points, and none that reaches beyond.
            between = self._rivals(recording, joined)
            draft.remove(
                recording,
                (each for each in between if joined.onset_s <= each.onset_s < each.offset_s <= joined.offset_s),
            )
            return self._draw(draft, recording, joined)

    def check(self, recording: int, span: Span | Sequence[Span] = WHOLE) -> None:
        """Accept the proposals in some stretches and mark them checked. For the whole recording, that makes it done."""
        if not (checked := spans.union(map(tuple, np.reshape(span, (-1, 2)).astype(float).tolist()))):
            return
        with self.drafting("Mark done" if checked == (WHOLE,) else "Mark checked", EditOrigin.ACCEPTED) as draft:
            table = self._views.table(recording)
            inside = table.where(within(table.rows, checked))[:]
            self._change(draft, recording, inside, _accepted)
            for each in inside:  # What the model heard and left unnamed stays a segment, so no sequence skips it.
                if each.state is State.UNLABELLED and not each.id and (each.marked or each.guesses):
                    draft.add(recording, _as(each, State.UNLABELLED))
            self._check(draft, recording, list(checked))
            draft.place = _place(recording, inside[-1:]) or Place(recording, (checked[0][0], checked[0][0]))

    def mark_empty(self, recording: int, span: Span = WHOLE) -> None:
        """Say that a stretch holds no syllable: it is checked, and what was proposed there is rejected."""
        with self.drafting("Mark empty") as draft:
            table = self._views.table(recording)
            inside = table.where(within(table.rows, [span]))[:]
            if labelled := sum(each.state is State.CONFIRMED for each in inside):
                raise OrtolanError(f"This stretch holds {counted(labelled, 'label')}. Delete those first.")
            heard = [each for each in inside if each.id or each.label or each.marked]
            self._change(draft, recording, heard, lambda each: _as(each, State.REJECTED))
            self._check(draft, recording, [span])
            draft.place = Place(recording, (span[0], span[0]))

    def set_column(self, selection: Selection, name: str, value: str) -> None:
        """Fill in a column of the user's own. A blank value clears it. That confirms no proposed label."""
        name = check_name(name, "column")
        with self.drafting(f"Set {name}") as draft:
            for recording, syllables in selection.items():
                stored = self._stored(recording, syllables)
                for old in (stored.get(each.id, each) for each in syllables if not each.id or each.id in stored):
                    extra = {**(old.extra or {})}
                    columns = {key: text for key, text in (extra.pop(USER_COLUMNS, {}) | {name: value}).items() if text}
                    new = old._replace(extra=extra | ({USER_COLUMNS: columns} if columns else {}) or None)
                    if old.id:
                        draft.replace(
                            recording, old, new._replace(pinned=old.pinned or not old.is_decision), credit=False
                        )
                    elif value:
                        draft.add(recording, _pinned(new))
                draft.place = draft.place or _place(recording, syllables)

    def _decide(
        self,
        title: str,
        selection: Selection,
        change: Callable[[Syllable], Syllable | None],
        seen: Span | None = None,
        origin: EditOrigin = EditOrigin.TYPED,
    ) -> None:
        with self.drafting(title, origin) as draft:
            for recording, syllables in selection.items():
                decided = self._change(draft, recording, syllables, change)
                draft.place = draft.place or _place(recording, syllables)
                if seen is not None and decided:
                    self._check_gaps(draft, recording, sorted(decided), seen)
                else:
                    self._last_decided = None

    def _change(
        self, draft: Draft, recording: int, syllables: Sequence[Syllable], change: Callable[[Syllable], Syllable | None]
    ) -> list[Span]:
        stored, current = self._project.stored(recording), self._stored(recording, syllables)
        decided = []
        for shown in dict.fromkeys(each._replace(extra=None) for each in syllables):
            old = current.get(shown.id)
            new = change(shown if old is None else old._replace(label=shown.label, state=shown.state))
            if new is None or (shown.id and old is None):
                continue
            if old and shown.state is State.PROPOSED and old.state in (State.CONFIRMED, State.REJECTED):
                continue  # The name was offered before a person decided.
            if old is None:
                under = self._rivals(recording, new) if len(stored) else []
                # A queue or gallery may still show a proposal that a person has since decided otherwise.
                if any(
                    each.is_decision and covers(each, new, self._project.recording(recording).channel) for each in under
                ):
                    continue
                draft.remove(recording, [each for each in under if not each.is_decision])
                draft.add(recording, new)
            else:
                draft.replace(recording, old, new)
            decided.append(new.span)
        return decided

    def _check_gaps(self, draft: Draft, recording: int, decided: list[Span], seen: Span) -> None:
        last, self._last_decided = self._last_decided, Place(recording, decided[-1])
        table, checked = self._views.table(recording), []
        if last and last.recording == recording:
            still_decided = self._project.stored(recording).overlapping(last.span)
            if any(each.span == last.span and each.state is not State.UNLABELLED for each in still_decided):
                decided = sorted({*decided, last.span})
        for first, second in pairwise(decided):
            gap = first[1], second[0]
            between = [each for each in table.overlapping(gap) if each.span not in (first, second)]
            if seen[0] <= gap[0] and gap[1] <= seen[1] and all(each.state is State.CONFIRMED for each in between):
                checked.append((first[0], second[1]))
        if checked:
            self._check(draft, recording, checked)

    def _check(self, draft: Draft, recording: int, checked: list[Span]) -> None:
        # Imported rows that proposals were hiding would surface in a checked span, though nobody saw them.
        stored = self._project.stored(recording)
        loose = ~stored.decided
        if loose.any():
            hidden = loose & ~np.isin(stored.rows["id"], self._views.table(recording).rows["id"])
            draft.remove(recording, stored.where(hidden & within(stored.rows, spans.union(checked))))
        draft.check(recording, checked)

    def _stored(self, recording: int, syllables: Sequence[Syllable]) -> dict[int, Syllable]:
        ids = [each.id for each in syllables if each.id]
        if not ids:
            return {}
        stored = self._project.stored(recording)
        return {each.id: each for each in stored.where(np.isin(stored.rows["id"], ids))}

    def _take_out(self, draft: Draft, recording: int, syllables: Sequence[Syllable]) -> list[Syllable]:
        stored = self._stored(recording, syllables)
        draft.remove(recording, stored.values())
        return [stored.get(each.id, each) for each in syllables]

    def _draw(self, draft: Draft, recording: int, syllable: Syllable, before: Span | None = None) -> Syllable:
        """Store hand-set bounds in place of rejections and undecided rows, except those that it overlapped `before`."""
        for each in self._rivals(recording, syllable):
            gives_way = not each.is_decision or each.state is State.REJECTED
            if gives_way and (before is None or each.offset_s <= before[0] or each.onset_s >= before[1]):
                draft.remove(recording, [each])
        draft.place = Place(recording, syllable.span)
        confirmed, syllable = syllable.state is State.CONFIRMED, syllable._replace(edit=0)
        return draft.add(recording, syllable._replace(pinned=True) if confirmed else _pinned(syllable))

    def _rivals(self, recording: int, syllable: Syllable) -> list[Syllable]:
        described, stored = self._project.snapshot(recording)
        return [each for each in stored.overlapping(syllable.span) if compete(each, syllable, described.channel)]

    def _fit(self, recording: int, span: Span, unmoved: Sequence[float] = ()) -> Span:
        """Within the recording, and on samples."""
        duration_s = self._project.recording(recording).info.duration_s
        onset, offset = (
            edge if edge in unmoved else self._on_sample(recording, min(max(edge, 0.0), duration_s))
            for edge in sorted(span)
        )
        if offset - onset < SHORTEST_S:
            raise OrtolanError("A syllable must be at least 1 ms long, and lie within the recording.")
        return onset, offset

    def _on_sample(self, recording: int, time_s: float) -> float:
        rate_hz = self._project.recording(recording).info.rate_hz
        return round(time_s * rate_hz) / rate_hz


def _as(syllable: Syllable, state: State, label: str = "") -> Syllable:
    return syllable._replace(state=state, label=label, confidence=None, guesses=(), unfamiliar=False, marked=False)


def _band(band_hz: Band | None) -> Band | None:
    if band_hz is None:
        return None
    low_hz, high_hz = sorted(max(float(edge or 0), 0.0) for edge in band_hz)
    if not low_hz < high_hz < math.inf:
        raise OrtolanError("A box needs a lowest and a highest frequency that differ.")
    return low_hz, high_hz


def _accepted(syllable: Syllable) -> Syllable | None:
    return _as(syllable, State.CONFIRMED, syllable.label) if syllable.label else None


def _pinned(syllable: Syllable) -> Syllable:
    return _as(syllable, State.UNLABELLED)._replace(pinned=True)


def _place(recording: int, syllables: Sequence[Syllable]) -> Place | None:
    return Place(recording, syllables[0].span) if syllables else None
