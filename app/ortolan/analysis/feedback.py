"""Joining EvTAF's feedback events to syllables: hits, escapes and catches."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis.song_dataset import CATCH, ESCAPE, HIT, InferredEvent, RecordingCoverage, SongDataset
from ortolan.analysis.successors import Successors
from ortolan.core import spans
from ortolan.core.syllable_table import Rows
from ortolan.io.audio.evtaf import Rec

_EARLY_S, _LATE_S = 0.005, 0.03
"""How far outside its syllable an event may lie. Detection takes time, and loud feedback blurs the bounds."""


class _Event(NamedTuple):
    """One that lies within no named syllable."""

    time_s: float
    kind: int
    after: int
    """The recording's last row of song before it, or -1."""
    near: int
    """The row that it belongs to unless another syllable is missing there, or -1."""


def with_feedback(dataset: SongDataset, feedback_s: float) -> SongDataset:
    """Fills in the rows' `feedback` and `masked`. A target is a type with any event that day."""
    joined: dict[int, RecordingCoverage] = {}
    for _, own in dataset.by_individual():
        if not (logged := _with_events(own)):
            continue
        for source, part in logged:
            rows = own.rows[part]
            rows["masked"] |= under_feedback(source.rec, rows["onset_s"], rows["offset_s"], feedback_s)
        successors = Successors(replace(own))  # A new one, whose `sung` has the masks.
        left = {source.id: _join(source, own.rows[part], successors.unlikely[part]) for source, part in logged}
        for _, day in own.by_day():
            kinds, labels = day.rows["feedback"], day.rows["label"]
            events, inferred = Counter(labels[kinds > 0].tolist()), set()
            for source, part in _with_events(day):
                found, unmatched = _infer(source, day.rows[part], left[source.id], successors, events)
                joined[source.id] = source._replace(inferred_events=found, unmatched_events=unmatched)
                inferred |= {each.label for each in found}
            targets = np.isin(labels, [*np.unique(labels[kinds > 0]), *inferred])
            kinds[day.per_row([one.rec is not None for one in day.sources]) & (kinds == 0) & targets] = ESCAPE
    return replace(dataset, sources=tuple(joined.get(one.id, one) for one in dataset.sources))


def _with_events(dataset: SongDataset) -> list[tuple[RecordingCoverage, slice]]:
    parts = {source.id: part for source, part in dataset.by_source()}
    return [(one, parts.get(one.id, slice(0))) for one in dataset.sources if one.rec and one.rec.feedback]


def _events(rec: Rec | None) -> tuple[NDArray[np.float64], NDArray[Any]]:
    """Their times in order, and their kinds."""
    assert rec
    events = sorted(rec.feedback)
    kinds = [CATCH if rec.is_catch or event.is_catch else HIT for event in events]
    return np.array([event.time_s for event in events]), np.array(kinds)


def under_feedback(
    rec: Rec | None, onsets_s: NDArray[Any], offsets_s: NDArray[Any], feedback_s: float
) -> NDArray[np.bool_]:
    """Which sounds had noise played over them."""
    if not (rec and rec.feedback):
        return np.zeros(len(onsets_s), bool)
    times_s, kinds = _events(rec)
    noise_s = times_s[kinds == HIT]
    return np.searchsorted(noise_s, offsets_s) > np.searchsorted(noise_s + feedback_s, onsets_s)


def _join(source: RecordingCoverage, rows: Rows, unlikely: NDArray[np.bool_]) -> list[_Event]:
    """Gives each event to the syllable that it falls in, and returns the others."""
    times_s, kinds = _events(source.rec)

    def last_before(candidates: NDArray[np.bool_], early_s: float, late_s: float) -> NDArray[np.intp]:
        if not len(places := np.flatnonzero(candidates & ~unlikely)):
            return np.full(len(times_s), -1)
        places = places[np.argsort(rows["onset_s"][places], kind="stable")]
        before = np.searchsorted(rows["onset_s"][places], times_s + early_s, "right") - 1
        return np.where((before >= 0) & (times_s <= rows["offset_s"][places[before]] + late_s), places[before], -1)

    def owners(early_s: float, late_s: float) -> NDArray[np.intp]:
        # A neighbour's call can overlap the target, and only song is aimed at while there is any.
        sung = last_before(rows["in_song"], early_s, late_s)
        return sung if (sung >= 0).all() else np.where(sung >= 0, sung, last_before(~rows["in_song"], early_s, late_s))

    within = owners(0, 0)
    for row, kind in zip(within[within >= 0].tolist(), kinds[within >= 0].tolist(), strict=True):
        _give(rows, row, kind)
    if (within >= 0).all():
        return []
    columns = times_s, kinds, last_before(rows["in_song"], _EARLY_S, np.inf), owners(_EARLY_S, _LATE_S)
    return list(map(_Event, *(each[within < 0].tolist() for each in columns)))


def _give(rows: Rows, row: int, kind: int) -> None:
    if rows["feedback"][row] != HIT:
        rows["feedback"][row] = kind
    rows["masked"][row] |= kind == HIT


def _infer(
    source: RecordingCoverage, rows: Rows, left: list[_Event], successors: Successors, events: Mapping[int, int]
) -> tuple[tuple[InferredEvent, ...], int]:
    """The events on syllables that have no name, and how many more, in the audio that counts, fit no syllable.

    Noise is what keeps a syllable from being named, so to leave these out would lower every hit rate.
    """
    found: list[InferredEvent] = []
    unmatched, last_offset_s = 0, 0.0
    for time_s, kind, after, near in left:
        counts, usual = spans.contains(source.covered, time_s), None
        if counts and after >= 0:
            label, offset_s = int(rows["label"][after]), float(rows["offset_s"][after])
            if found and found[-1].after == after:
                if time_s <= last_offset_s:  # A second event on one syllable.
                    continue
                label, offset_s = found[-1].label, last_offset_s
            usual = successors.after(label, events)
        if usual and usual.onset_s + _EARLY_S <= time_s - offset_s <= usual.latest_offset_s + _LATE_S:
            # It needs room. An event that may be the last syllable's, come late, needs a sound there too.
            next_s = rows["onset_s"][after + 1 : after + 2].min(initial=np.inf)
            room = next_s - offset_s > (usual.onset_s + usual.offset_s) / 2
            if next_s < time_s - _EARLY_S or (room and (near < 0 or rows["open_after"][after])):
                found.append(InferredEvent(after, usual.label, kind, time_s))
                last_offset_s = max(offset_s + usual.offset_s, time_s)
                continue
        if near >= 0:
            _give(rows, near, kind)
        unmatched += near < 0 and counts
    return tuple(found), unmatched


class HitCounts(NamedTuple):
    hits: int
    escapes: int
    catches: int
    hit_rate: float
    """The share that set off the detector. A catch did, although its feedback was withheld."""
    inferred: int
    """Those of the hits and catches that were told by their place in the sequence."""

    @classmethod
    def of(cls, dataset: SongDataset, places: NDArray[np.intp]) -> "HitCounts":
        hits, escapes, catches = np.bincount(dataset.rows["feedback"][places], minlength=4)[
            [HIT, ESCAPE, CATCH]
        ].tolist()
        rate = (hits + catches) / (hits + escapes + catches or np.nan)
        return cls(hits, escapes, catches, rate, int(dataset.rows["inferred"][places].sum()))
