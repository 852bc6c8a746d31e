"""Songs, transitions and repeats. Give one individual's singing: a label may be another sound in another bird."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import wraps
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis.song_dataset import SongDataset
from ortolan.core.songs import Role, phrase_starts

Counts = NDArray[np.intp]
Values = NDArray[np.float64]
_Found = TypeVar("_Found")


def _kept(find: Callable[[SongDataset], _Found]) -> Callable[[SongDataset], _Found]:
    """For as long as the dataset lives, since several tables and figures ask for the same."""
    known: WeakKeyDictionary[SongDataset, _Found] = WeakKeyDictionary()

    @wraps(find)
    def kept(dataset: SongDataset) -> _Found:
        if dataset not in known:
            known[dataset] = find(dataset)
        return known[dataset]

    return kept


class Transitions(NamedTuple):
    """Each pair of type codes that occurs. A repeat is a transition from a type to itself, unless ignored."""

    first: Counts
    second: Counts
    counts: Counts
    leaving: Counts
    """By type code, all the transitions from it."""

    @property
    def probability(self) -> Values:
        return self.counts / self.leaving[self.first]

    @property
    def entropy_by_type(self) -> Values:
        """In bits; NaN for a type that nothing follows."""
        chance = self.probability
        bits = np.bincount(self.first, chance * np.log2(1 / chance), len(self.leaving))
        return np.where(self.leaving > 0, bits, np.nan)

    @property
    def entropy_bits(self) -> float:
        """The mean over types, weighted by their transitions."""
        total = self.counts.sum()
        return float(self.counts @ np.log2(1 / self.probability) / total) if total else math.nan

    def matrix(self, codes: Sequence[int]) -> Counts:
        """Counts among these types, from row to column."""
        place = np.full(len(self.leaving), len(codes))
        place[list(codes)] = np.arange(len(codes))
        table = np.zeros((len(codes) + 1, len(codes) + 1), np.intp)
        table[place[self.first], place[self.second]] = self.counts
        return table[:-1, :-1]


@_kept
def transitions(dataset: SongDataset) -> Transitions:
    labels, follows = dataset.sung["label"].astype(np.intp), dataset.sung["follows"][1:]
    if dataset.ignore_repeats:
        follows = follows & (labels[1:] != labels[:-1])
    first, second, count = count_pairs(labels[:-1][follows], labels[1:][follows])
    return Transitions(first, second, count, np.bincount(labels[:-1][follows], minlength=len(dataset.types)))


class Repeats(NamedTuple):
    """How often each type came so many times in a row."""

    label: Counts
    length: Counts
    counts: Counts


class Runs(NamedTuple):
    """Phrases: each run of one type, even of one syllable."""

    first: Counts
    """A place in `SongDataset.sung`."""
    length: Counts
    label: Counts
    whole: NDArray[np.bool_]
    """It touches no hole, so its length is known."""


@_kept
def runs(dataset: SongDataset) -> Runs:
    rows = dataset.sung
    first = phrase_starts(rows["label"], rows["follows"])
    lengths = np.diff(first, append=len(rows))
    whole = ~rows["open_before"][first] & ~rows["open_after"][first + lengths - 1]
    return Runs(first, lengths, rows["label"][first].astype(np.intp), whole)


def repeats(dataset: SongDataset) -> Repeats:
    found = runs(dataset)
    return Repeats(*count_pairs(found.label[found.whole], found.length[found.whole]))


def count_pairs(first: Counts, second: Counts) -> tuple[Counts, Counts, Counts]:
    base = second.max(initial=0) + 1
    codes = first * base + second
    if codes.max(initial=0) < 2 * len(codes):  # Counting is then quicker than sorting.
        count = np.bincount(codes)
        pairs = np.flatnonzero(count)
        count = count[pairs]
    else:
        pairs, count = np.unique(codes, return_counts=True)
    return pairs // base, pairs % base, count


class Songs(NamedTuple):
    first: Counts
    """Each song's first syllable, as a place in `SongDataset.sung`."""
    syllables: Counts
    onset_s: Values
    offset_s: Values
    whole: NDArray[np.bool_]
    """No hole lies in it or beside it, so its sequence is known."""
    introductory_notes: Counts
    """Before its first syllable of another role."""
    motifs: Counts


@_kept
def songs(dataset: SongDataset) -> Songs:
    rows = dataset.sung
    first = np.flatnonzero(rows["starts_song"])
    lengths, broken = (
        np.diff(first, append=len(rows)),
        np.logical_or.reduceat(rows["open_before"] | rows["open_after"], first),
    )
    others = np.append(np.flatnonzero(~dataset.has_role(Role.INTRODUCTORY)[rows["label"]]), len(rows))
    notes = np.minimum(others[np.searchsorted(others, first)] - first, lengths)
    motifs = np.add.reduceat(np.isfinite(rows["motif_ms"]).astype(np.intp), first)
    return Songs(
        first, lengths, rows["onset_s"][first], np.maximum.reduceat(rows["offset_s"], first), ~broken, notes, motifs
    )


class SongType(NamedTuple):
    text: str
    songs: int
    variants: dict[str, list[int]]
    """The songs of each variant, as places in `Songs`. The commonest variant is first."""


@_kept
def song_types(dataset: SongDataset) -> list[SongType]:
    """Of the whole songs, commonest first."""
    found, join = songs(dataset), dataset.separator.join
    names, phrases, whole = np.array(dataset.types, object), runs(dataset), np.flatnonzero(found.whole)
    labels, steps = names[dataset.sung["label"]].tolist(), names[phrases.label].tolist()
    edges = np.column_stack([found.first, found.first + found.syllables])[whole]
    by_variant: dict[tuple[str, ...], tuple[tuple[str, ...], list[int]]] = {}
    places = np.column_stack([whole, edges, np.searchsorted(phrases.first, edges)])
    for song, first, stop, first_step, stop_step in places.tolist():
        by_variant.setdefault(tuple(labels[first:stop]), (tuple(steps[first_step:stop_step]), []))[1].append(song)
    by_type: dict[tuple[str, ...], dict[str, list[int]]] = defaultdict(dict)
    for variant, (kind, members) in sorted(by_variant.items(), key=lambda item: -len(item[1][1])):
        by_type[kind].setdefault(join(variant), []).extend(members)
    kinds = [SongType(join(kind), sum(map(len, variants.values())), variants) for kind, variants in by_type.items()]
    return sorted(kinds, key=lambda kind: (-kind.songs, kind.text))


class Rates(NamedTuple):
    songs_per_audio_hour: float
    songs_per_clock_hour: float
    syllables_per_song_s: float


def rates(day: SongDataset) -> Rates:
    """Of one individual's day. People choose what they check, so songs an hour are unknown until all of it counts."""
    rows = day.sung
    count = rows["starts_song"].sum() if all(one.whole for one in day.sources) else math.nan
    return Rates(
        _ratio(3600 * count, sum(one.duration_s for one in day.sources)),
        _ratio(3600 * count, sum(one.stands_for_s for one in day.sources)),
        _ratio(1000 * rows["follows"].sum(), np.nansum((rows["duration_ms"] + rows["gap_ms"]).astype(float))),
    )


def _ratio(top: float, bottom: float) -> float:
    return float(top / bottom) if bottom > 0 else math.nan
