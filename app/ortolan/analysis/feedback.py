"""Joining EvTAF's feedback events to syllables: hits, escapes and catches."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis.song_dataset import CATCH, ESCAPE, HIT, RecordingCoverage, SongDataset
from ortolan.core import spans
from ortolan.core.syllable_table import Rows

_EARLY_S, _LATE_S = 0.005, 0.03
"""How far outside its syllable an event may lie. Detection takes time, and loud feedback blurs the bounds."""


def with_feedback(dataset: SongDataset, feedback_s: float) -> SongDataset:
    """Fills in the rows' `feedback` and `masked`. A target is a type with any event that day."""
    parts = {source.id: part for source, part in dataset.by_source()}
    sources = tuple(
        one._replace(unmatched_events=_join(one, dataset.rows[parts.get(one.id, slice(0))], feedback_s))
        if one.rec and one.rec.feedback
        else one
        for one in dataset.sources
    )
    for _, day in dataset.by_day() if dataset.rows["feedback"].any() else ():
        kinds, labels = day.rows["feedback"], day.rows["label"]
        logged = day.per_row([one.rec is not None for one in day.sources])
        kinds[logged & (kinds == 0) & np.isin(labels, np.unique(labels[kinds > 0]))] = ESCAPE
    return replace(dataset, sources=sources)


def _join(source: RecordingCoverage, rows: Rows, feedback_s: float) -> int:
    """Returns how many events, in the audio that counts, fell on no row."""
    assert source.rec
    times_s = np.array([event.time_s for event in source.rec.feedback])
    played = np.array([not (source.rec.is_catch or event.is_catch) for event in source.rec.feedback])
    # A neighbour's call can overlap the target, and only song is aimed at while there is any.
    matched = np.zeros(len(times_s), bool)
    for early_s, late_s in ((0.0, 0.0), (_EARLY_S, _LATE_S)):
        for candidates in (np.flatnonzero(rows["in_song"]), np.flatnonzero(~rows["in_song"])):
            if not len(candidates) or matched.all():
                continue
            candidates = candidates[np.argsort(rows["onset_s"][candidates], kind="stable")]
            before = np.searchsorted(rows["onset_s"][candidates], times_s + early_s, "right") - 1
            found = ~matched & (before >= 0) & (times_s <= rows["offset_s"][candidates[before]] + late_s)
            rows["feedback"][candidates[before[found & ~played]]] = CATCH
            rows["feedback"][candidates[before[found & played]]] = HIT
            matched |= found
    noise_s = np.sort(times_s[played])
    began, ended = np.searchsorted(noise_s, rows["offset_s"]), np.searchsorted(noise_s + feedback_s, rows["onset_s"])
    rows["masked"] |= (began > ended) | (rows["feedback"] == HIT)
    return sum(spans.contains(source.covered, time_s) for time_s in times_s[~matched].tolist())


class HitCounts(NamedTuple):
    hits: int
    escapes: int
    catches: int
    hit_rate: float
    """The share that set off the detector. A catch did, although its feedback was withheld."""

    @classmethod
    def of(cls, kinds: NDArray[Any]) -> "HitCounts":
        hits, escapes, catches = np.bincount(kinds, minlength=4)[[HIT, ESCAPE, CATCH]].tolist()
        return cls(hits, escapes, catches, (hits + catches) / (hits + escapes + catches or np.nan))
