"""What a person can do to syllables and recordings. Each call is one undoable edit."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from ortolan.core import spans
from ortolan.core.edits import PROJECT, EditOrigin, Place, Setting, Value
from ortolan.core.errors import OrtolanError
from ortolan.core.spans import WHOLE, Span, shared_s
from ortolan.core.syllables import State, Syllable, in_time_order
from ortolan.dsp.segmentation import Segmentation
from ortolan.project.editing.draft import Draft, drafting
from ortolan.project.overlay import covers, cut_afresh, within
from ortolan.project.project import Project
from ortolan.project.settings import AUDIO_CHANGED, CHANNEL, CHECKED, EXCLUDED, INDIVIDUALS_DEPTH, NOTE, SEGMENTATION
from ortolan.project.views import Views

Selection = Mapping[int, Sequence[Syllable]]
"""Syllables as a view showed them, by the id of their recording."""

SHORTEST_S = 0.001
MAX_LABEL_LENGTH = 200


def check_label(label: str) -> None:
    if not 0 < len(label) <= MAX_LABEL_LENGTH:
        raise OrtolanError(f"A label must have 1 to {MAX_LABEL_LENGTH} characters.")


class Editor:
    """`seen` is the stretch on screen in Label. With it, deciding syllables in a row checks the gaps between them."""

    def __init__(self, project: Project, views: Views) -> None:
        self._project, self._views = project, views
        self.drafting = partial(drafting, project)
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

    def add(self, recording: int, span: Span, label: str = "") -> Syllable:
        """Draw a syllable. It stops short of neighbouring decisions, and lifts rejections under it."""
        with self.drafting("Add syllable") as draft:
            drawn = Syllable(*self._fit(recording, span), label, State.CONFIRMED if label else State.UNLABELLED)
            return self._draw(draft, recording, drawn)

    def move(self, recording: int, syllable: Syllable, span: Span) -> Syllable:
        """Set bounds by hand. That confirms no proposed label."""
        with self.drafting("Move bound") as draft:
            (old,) = self._take_out(draft, recording, [syllable])
            onset, offset = self._fit(recording, span, old)
            return self._draw(draft, recording, old._replace(onset_s=onset, offset_s=offset), old.span)

    def split(self, recording: int, syllable: Syllable, at_s: float) -> tuple[Syllable, Syllable]:
        """The first part keeps a person's label, and the second waits for one."""
        if not syllable.onset_s + SHORTEST_S <= at_s <= syllable.offset_s - SHORTEST_S:
            raise OrtolanError("A syllable can only be split inside its bounds.")
        with self.drafting("Split") as draft:
            (old,) = self._take_out(draft, recording, [syllable])
            at_s = self._on_sample(recording, at_s)
            second = self._draw(draft, recording, Syllable(at_s, old.offset_s), old.span)
            return self._draw(draft, recording, old._replace(offset_s=at_s), old.span), second

    def merge(self, recording: int, syllables: Sequence[Syllable]) -> Syllable:
        """Join the syllables, or a single one with the next. The first label that a person gave stays."""
        with self.drafting("Merge") as draft:
            table = self._views.table(recording)
            if len(syllables) == 1:
                following = int(np.searchsorted(table.onsets_s, syllables[0].onset_s, "right"))
                syllables = [*syllables, *table[following : following + 1]]
            if len(syllables) < 2:
                raise OrtolanError("There is no following syllable to merge with.")
            old = self._take_out(draft, recording, in_time_order(list(syllables)))
            kept = next((each for each in old if each.state is State.CONFIRMED), old[0])
            joined = kept._replace(onset_s=old[0].onset_s, offset_s=max(each.offset_s for each in old))
            return self._draw(draft, recording, joined)

    def check(self, recording: int, span: Span = WHOLE) -> None:
        """Accept the proposals in a stretch and mark it checked. For the whole recording, that makes it done."""
        with self.drafting("Mark done" if span == WHOLE else "Mark checked", EditOrigin.ACCEPTED) as draft:
            table = self._views.table(recording)
            inside = table.where(within(table.rows, [span]))[:]
            self._change(draft, recording, inside, _accepted)
            for each in inside:  # What the model heard and left unnamed stays a segment, so no sequence skips it.
                if each.state is State.UNLABELLED and not each.id and (each.marked or each.guesses):
                    draft.add(recording, _as(each, State.UNLABELLED))
            self._check(draft, recording, [span])
            draft.place = _place(recording, inside[-1:]) or Place(recording, (span[0], span[0]))

    def reopen(self, recording: int) -> None:
        self._set("Reopen", CHECKED, (), [recording])

    def set_note(self, recording: int, note: str) -> None:
        self._set("Note", NOTE, note, [recording])

    def set_excluded(self, recordings: Iterable[int], excluded: bool) -> None:
        self._set("Exclude" if excluded else "Include", EXCLUDED, excluded, recordings)

    def vouch_for_labels(self, recording: int) -> None:
        """Say that the labels still fit audio that has changed."""
        self._set("Keep labels", AUDIO_CHANGED, False, [recording])

    def set_channel(self, channel: int, recording: int | None = None) -> None:
        """Counted from 0, for one recording or else all."""
        if channel < 0:
            raise OrtolanError("There is no channel before the first.")
        with self.drafting("Channel") as draft:
            self._set_for(draft, CHANNEL, channel, recording)

    def set_individuals(self, subfolders: bool, under: str = "") -> None:
        """Whether the sub-folders of `under`, which is blank or ends in a slash, are individuals."""
        self._set("Individuals", INDIVIDUALS_DEPTH, under.count("/") + 1 if subfolders else 0, [PROJECT])

    def set_segmentation(self, settings: Segmentation, recording: int | None = None) -> None:
        """Cut one recording afresh, or else all. Decisions and checked spans stay as they are."""
        with self.drafting("Segment") as draft:
            self._set_for(draft, SEGMENTATION, settings, recording)
            for id_ in self._project.with_syllables() if recording is None else [recording]:
                described = self._project.recording(id_)
                if not described.done:
                    stored = self._project.stored(id_)
                    draft.remove(id_, stored.where(cut_afresh(stored, described.checked)))

    def _set(self, title: str, key: Setting[Value], value: Value, scopes: Iterable[int]) -> None:
        with self.drafting(title) as draft:
            for scope in scopes:
                draft.set(key, value, scope)
                draft.place = None if scope == PROJECT else Place(scope, (0.0, 0.0))

    def _set_for(self, draft: Draft, key: Setting[Value | None], value: Value, recording: int | None) -> None:
        draft.set(key, value, recording or PROJECT)
        if recording is None:
            for described in self._project.recordings():
                if self._project.setting(key, described.id) is not None:
                    draft.set(key, None, described.id)
        else:
            draft.place = Place(recording, (0.0, 0.0))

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
                under = stored.overlapping(new.span) if len(stored) else []
                # A queue or gallery may still show a proposal that a person has since decided otherwise.
                if any(each.is_decision and covers(each, new) for each in under):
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
        """Store hand-set bounds over whatever lay there, but not over imported overlaps that were there `before`.

        Of a person's other syllables, only those that it swallows go: not points, and none that reaches beyond it.
        """
        for each in self._project.stored(recording).overlapping(syllable.span):
            swallowed = syllable.onset_s <= each.onset_s < each.offset_s <= syllable.offset_s
            if each.is_decision and each.state is not State.REJECTED and not swallowed:
                continue
            if before is None or each.offset_s <= before[0] or each.onset_s >= before[1]:
                draft.remove(recording, [each])
        draft.place = Place(recording, syllable.span)
        confirmed, syllable = syllable.state is State.CONFIRMED, syllable._replace(edit=0)
        return draft.add(recording, syllable._replace(pinned=True) if confirmed else _pinned(syllable))

    def _fit(self, recording: int, span: Span, moved: Syllable | None = None) -> Span:
        duration_s = self._project.recording(recording).info.duration_s
        fixed = moved.span if moved else ()
        onset, offset = (
            edge if edge in fixed else self._on_sample(recording, min(max(edge, 0.0), duration_s))
            for edge in sorted(span)
        )
        in_the_way = [
            each.span
            for each in self._project.stored(recording).overlapping((onset, offset))
            if each.is_decision and each.state is not State.REJECTED
            if not (moved and (each.id == moved.id or shared_s(each.span, moved.span) > 0))
        ]
        free = spans.subtract((onset, offset), spans.union(in_the_way))
        anchor = moved.span if moved else (onset, offset)
        best = max(free, key=lambda part: float(shared_s(part, anchor)), default=(0.0, 0.0))
        if best[1] - best[0] < SHORTEST_S:
            raise OrtolanError("There is no room for a syllable there.")
        return best

    def _on_sample(self, recording: int, time_s: float) -> float:
        rate_hz = self._project.recording(recording).info.rate_hz
        return round(time_s * rate_hz) / rate_hz


def _as(syllable: Syllable, state: State, label: str = "") -> Syllable:
    return syllable._replace(state=state, label=label, confidence=None, guesses=(), unfamiliar=False, marked=False)


def _accepted(syllable: Syllable) -> Syllable | None:
    return _as(syllable, State.CONFIRMED, syllable.label) if syllable.label else None


def _pinned(syllable: Syllable) -> Syllable:
    return _as(syllable, State.UNLABELLED)._replace(pinned=True)


def _place(recording: int, syllables: Sequence[Syllable]) -> Place | None:
    return Place(recording, syllables[0].span) if syllables else None
