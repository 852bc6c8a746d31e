"""Songs: runs of syllables between long gaps. `aaabb` is a variant of the song type `ab` (Tao et al. 2008)."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ortolan.core.spans import Span
from ortolan.core.syllables import Syllable

SONG_GAP_S = 0.5
"""A longer silence ends a song, unless the project has a gap of its own."""


class Role(StrEnum):
    """What a type is to the singer. Calls and others make no song and no transition."""

    SONG = "song"
    INTRODUCTORY = "introductory"
    CALL = "call"
    OTHER = "other"


class Song(NamedTuple):
    syllables: tuple[Syllable, ...]

    @property
    def span(self) -> Span:
        return self.syllables[0].onset_s, max(syllable.offset_s for syllable in self.syllables)

    @property
    def variant(self) -> tuple[str, ...]:
        """Every label in order."""
        return tuple(syllable.label for syllable in self.syllables)

    @property
    def song_type(self) -> tuple[str, ...]:
        return song_type(self.variant)


def song_type(variant: Iterable[str]) -> tuple[str, ...]:
    """The labels with each run of repeats counted once."""
    return tuple(label for label, _ in groupby(variant))


def song_starts(bounds_s: ArrayLike, gap_s: float, recordings: NDArray[Any] | None = None) -> NDArray[np.bool_]:
    """Which sounds start a song. `bounds_s` (n, 2) are in order of onset, within each run of equal `recordings`."""
    onsets_s, offsets_s = np.reshape(bounds_s, (-1, 2)).T
    starts = np.ones(len(onsets_s), bool)
    firsts = np.zeros(0, int) if recordings is None else np.flatnonzero(np.diff(recordings)) + 1
    reach_s = offsets_s
    # Sounds may overlap, so a silence starts at the latest offset so far.
    if not np.isin(np.flatnonzero(offsets_s[1:] < offsets_s[:-1]) + 1, firsts).all():
        reach_s = np.concatenate([np.maximum.accumulate(part) for part in np.split(offsets_s, firsts)])
    starts[1:] = onsets_s[1:] - reach_s[:-1] > gap_s
    starts[firsts] = True
    return starts


def song_slices(bounds_s: ArrayLike, gap_s: float = SONG_GAP_S) -> list[slice]:
    """Which of one recording's sounds, in order of onset, make up each song."""
    starts = song_starts(bounds_s, gap_s)
    return [slice(start, stop) for start, stop in pairwise([*np.flatnonzero(starts).tolist(), len(starts)])]


def split_songs(syllables: Sequence[Syllable], gap_s: float = SONG_GAP_S) -> list[Song]:
    """The songs of one recording, from its syllables in order of onset."""
    return [Song(tuple(syllables[part])) for part in song_slices([syllable.span for syllable in syllables], gap_s)]


def phrase_starts(labels: NDArray[Any], follows: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Where each run of one type starts. `follows` says which sounds come straight after the one before."""
    return np.flatnonzero(~follows | (labels != np.roll(labels, 1)))


def find_motifs(labels: NDArray[Any], follows: NDArray[np.bool_], motifs: Iterable[Sequence[int]]) -> NDArray[np.intp]:
    """Shape (3, n): the start, stop and motif of each. Of two that overlap, the earlier or else the longer stands."""
    parts = [np.zeros((3, 0), np.intp)]
    for number, motif in enumerate(motifs):
        first = np.flatnonzero(labels[: max(len(labels) - len(motif) + 1, 0)] == motif[0])
        for step, label in enumerate(motif[1:], 1):
            first = first[(labels[first + step] == label) & follows[first + step]]
        parts.append(np.array([first, first + len(motif), np.full(len(first), number)]))
    found = np.hstack(parts)
    found = found[:, np.lexsort((-found[1], found[0]))]
    if (found[0, 1:] >= found[1, :-1]).all():
        return found
    apart: list[list[int]] = []
    for each in found.T.tolist():
        if not apart or each[0] >= apart[-1][1]:
            apart.append(each)
    return np.array(apart, np.intp).T


def separator(types: Iterable[str]) -> str:
    """What to join labels with, so that `a`, `b` never reads like `ab`. Give the whole repertoire."""
    types = list(types)
    if all(len(label) == 1 for label in types):
        return ""
    return " | " if any(" " in label for label in types) else " "
