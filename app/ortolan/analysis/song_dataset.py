"""The syllables that results are made from, as columns that know where each sequence is unbroken."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core import spans
from ortolan.core.songs import SONG_GAP_S, separator, song_starts
from ortolan.core.spans import Span
from ortolan.core.syllable_table import COLUMNS, CONFIRMED, PROPOSED, REJECTED, UNLABELLED, Rows, take
from ortolan.core.wording import counted

ROW = np.dtype(
    [
        ("onset_s", "f8"),
        ("offset_s", "f8"),
        ("recording", "i8"),
        ("label", "i4"),  # A place in `SongDataset.types`.
        ("confidence", "f4"),
        ("duration_ms", "f4"),
        ("gap_ms", "f4"),  # To the next syllable, if that follows.
        ("amplitude_db", "f4"),
        ("spectral_entropy", "f4"),
        ("pitch_hz", "f4"),
        ("proposed", "?"),
        ("starts_song", "?"),
        ("follows", "?"),  # It comes straight after the row before, so the two make a transition.
        ("open_before", "?"),  # An unlabelled sound or audio that was left out hides what came before it.
        ("open_after", "?"),
    ],
    align=True,
)
SOUND_MEASURES = ("amplitude_db", "spectral_entropy", "pitch_hz")
MEASURES = {
    "duration_ms": "Duration (ms)",
    "gap_ms": "Gap to the next (ms)",
    "amplitude_db": "Amplitude (dB)",
    "spectral_entropy": "Spectral entropy",
    "pitch_hz": "Fundamental frequency (Hz)",
}


class Basis(StrEnum):
    CHECKED = "checked song only"
    PROPOSALS = "proposals included"


class RecordingCoverage(NamedTuple):
    """A recording, and how much of it counts."""

    id: int
    path: str
    individual: str
    time: datetime
    duration_s: float
    covered: tuple[Span, ...]
    tags: Mapping[str, str] = {}

    @property
    def day(self) -> str:
        return self.time.date().isoformat()

    @property
    def covered_s(self) -> float:
        return spans.length(spans.intersect((0.0, self.duration_s), self.covered))

    @property
    def whole(self) -> bool:
        return any(start <= 0 and stop >= self.duration_s for start, stop in self.covered)


@dataclass(frozen=True, eq=False)
class SongDataset:
    """`sources` are in order of individual and time, and `rows` follow them. Unknown measures are NaN."""

    basis: Basis
    song_gap_s: float
    types: tuple[str, ...]
    sources: tuple[RecordingCoverage, ...]
    counts: NDArray[np.intp]
    """How many rows each source has."""
    rows: Rows

    @cached_property
    def individuals(self) -> list[str]:
        return list(dict.fromkeys(one.individual for one in self.sources if one.covered))

    @cached_property
    def days(self) -> list[str]:
        return sorted({one.day for one in self.sources if one.covered})

    @cached_property
    def type_counts(self) -> NDArray[np.intp]:
        return np.bincount(self.rows["label"], minlength=len(self.types))

    @cached_property
    def separator(self) -> str:
        return separator(self.types)

    @cached_property
    def coverage(self) -> str:
        """One sentence that says what the results rest on."""
        used, proposed = sum(bool(one.covered) for one in self.sources), int(self.rows["proposed"].sum())
        share = f", {proposed:,} of them unchecked proposals," if self.basis is Basis.PROPOSALS else ""
        syllables = counted(len(self.rows), "syllable")
        recordings = f"{used:,} of {counted(len(self.sources), 'recording')}"
        return f"{self.basis.capitalize()}: {syllables}{share} from {recordings}."

    def where(self, wanted: Callable[[RecordingCoverage], bool]) -> "SongDataset":
        """Some whole recordings."""
        chosen = np.array([wanted(one) for one in self.sources], bool)
        if chosen.all():
            return self
        sources = tuple(one for one, keep in zip(self.sources, chosen, strict=True) if keep)
        rows = self.rows.take(np.flatnonzero(np.repeat(chosen, self.counts)))
        return replace(self, sources=sources, counts=self.counts[chosen], rows=rows)

    def by_individual(self) -> Iterator[tuple[str, "SongDataset"]]:
        return self._runs(lambda one: one.individual)

    def by_day(self) -> Iterator[tuple[tuple[str, str], "SongDataset"]]:
        """Each (individual, day) of which anything counts."""
        return self._runs(lambda one: (one.individual, one.day))

    def by_source(self) -> Iterator[tuple[RecordingCoverage, slice]]:
        """Each recording that has syllables, with its rows."""
        for source, count, stop in zip(self.sources, self.counts.tolist(), self._edges[1:], strict=True):
            if count:
                yield source, slice(stop - count, stop)

    def per_row(self, values: Sequence[Any]) -> NDArray[Any]:
        """A value for each source, repeated for each of its rows."""
        return np.repeat(values, self.counts)

    def rows_of(self, label: str) -> NDArray[np.intp]:
        return np.flatnonzero(self.rows["label"] == (self.types.index(label) if label in self.types else -1))

    def commonest(self, most: int) -> list[int]:
        """The codes of the types that occur, in order of name, without the rarest if there are more than `most`."""
        order = np.argsort(-self.type_counts, kind="stable")[:most]
        return sorted(order[self.type_counts[order] > 0].tolist())

    @cached_property
    def _edges(self) -> list[int]:
        return [0, *np.cumsum(self.counts).tolist()]

    def _runs(self, key: Callable[[RecordingCoverage], Any]) -> Iterator[tuple[Any, "SongDataset"]]:
        stop = 0
        for value, run in groupby(self.sources, key):
            sources = tuple(run)
            first, stop = stop, stop + len(sources)
            if any(one.covered for one in sources):
                rows = self.rows[self._edges[first] : self._edges[stop]]
                yield value, replace(self, sources=sources, counts=self.counts[first:stop], rows=rows)


def collect(
    recordings: Sequence[tuple[RecordingCoverage, Rows]],
    names: Sequence[str],
    basis: Basis,
    song_gap_s: float = SONG_GAP_S,
) -> SongDataset:
    """From each recording's table rows, whose label codes are places in `names`.

    Sounds without a usable label stay in view until the songs are cut, so that they leave holes and not false joins.
    """
    sources = tuple(source for source, _ in recordings)
    raw = np.dtype((np.void, COLUMNS.itemsize))
    sounds = np.concatenate([np.zeros(0, raw), *(rows.view(raw) for _, rows in recordings)]).view(COLUMNS)
    lengths = [len(rows) for _, rows in recordings]
    stretch, near_start, near_stop = _stretches(sources, lengths, sounds, song_gap_s)
    # Threshold segments have no id. They are only a view, which exists for the recordings that were lately on screen.
    transient = (sounds["state"] == UNLABELLED) & (sounds["id"] == 0)
    counting = np.flatnonzero((stretch >= 0) & (sounds["state"] != REJECTED) & ~transient)
    sounds, owner = take(sounds, counting), np.repeat(np.arange(len(sources)), lengths)[counting]
    stretch, near_start, near_stop = stretch[counting], near_start[counting], near_stop[counting]

    first = song_starts(np.column_stack([sounds["onset_s"], sounds["offset_s"]]), song_gap_s, owner)
    named = (sounds["state"] == CONFIRMED) | ((sounds["state"] == PROPOSED) & (basis is Basis.PROPOSALS))
    named &= sounds["label"] > 0
    follows = ~first & named & np.roll(named, 1) & (stretch == np.roll(stretch, 1))
    leads, last = np.roll(follows, -1), np.roll(first, -1)
    gaps_s = np.where(leads, np.roll(sounds["onset_s"], -1) - sounds["offset_s"], np.nan)

    kept = take(sounds, named)
    present = sorted(np.flatnonzero(np.bincount(kept["label"])).tolist(), key=names.__getitem__)
    codes = np.zeros(len(names), np.int32)
    codes[present] = np.arange(len(present))
    rows = np.zeros(len(kept), ROW)
    rows["onset_s"], rows["offset_s"], rows["label"] = kept["onset_s"], kept["offset_s"], codes[kept["label"]]
    rows["recording"] = np.array([one.id for one in sources], np.int64)[owner[named]]
    rows["proposed"] = kept["state"] == PROPOSED
    rows["confidence"] = np.where(rows["proposed"], kept["confidence"], np.nan)
    rows["duration_ms"], rows["gap_ms"] = 1000 * (kept["offset_s"] - kept["onset_s"]), 1000 * gaps_s[named]
    for measure in SOUND_MEASURES:
        rows[measure] = np.nan
    rows["starts_song"] = np.diff(np.cumsum(first)[named], prepend=0) > 0
    rows["follows"] = follows[named]
    rows["open_before"] = (~follows & (~first | near_start))[named]
    rows["open_after"] = (~leads & (~last | near_stop))[named]
    counts = np.bincount(owner[named], minlength=len(sources))
    return SongDataset(basis, song_gap_s, tuple(names[code] for code in present), sources, counts, rows)


def _stretches(
    sources: Sequence[RecordingCoverage], lengths: Sequence[int], sounds: Rows, gap_s: float
) -> tuple[NDArray[np.intp], NDArray[np.bool_], NDArray[np.bool_]]:
    """Which covered span holds each sound (-1 for none), and whether its song could go on in audio left out."""
    stretch = np.zeros(len(sounds), np.intp)
    near_start, near_stop = np.zeros((2, len(sounds)), bool)
    stop = 0
    for source, length in zip(sources, lengths, strict=True):
        part, stop = slice(stop, stop + length), stop + length
        if not source.covered:
            stretch[part] = -1
        elif not source.whole:
            onsets, offsets = sounds["onset_s"][part], sounds["offset_s"][part]
            starts, stops = np.transpose(source.covered)
            middles = (onsets + offsets) / 2
            index = np.searchsorted(starts, middles, "right") - 1
            stretch[part] = np.where(middles <= stops[index], index, -1)
            near_start[part] = onsets - np.where(starts > 0, starts, -math.inf)[index] <= gap_s
            near_stop[part] = np.where(stops < source.duration_s, stops, math.inf)[index] - offsets <= gap_s
    return stretch, near_start, near_stop
