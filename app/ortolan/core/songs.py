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
    # Sounds may overlap, so a silence starts at the latest offset so far.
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


def separator(types: Iterable[str]) -> str:
    """What to join labels with, so that `a`, `b` never reads like `ab`. Give the whole repertoire."""
    types = list(types)
    if all(len(label) == 1 for label in types):
        return ""
    return " | " if any(" " in label for label in types) else " "
