"""Songs: runs of syllables between long gaps. `aaabb` is a variant of the song type `ab` (Tao et al. 2008)."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from ortolan.core.spans import Span
from ortolan.core.syllables import Syllable

SONG_GAP_S = 0.5
"""A longer silence ends a song."""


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


def song_slices(spans: Sequence[Span], gap_s: float = SONG_GAP_S) -> list[slice]:
    """Which of the spans, in order of onset, make up each song."""
    starts: list[int] = []
    latest_s = -math.inf
    for index, (onset_s, offset_s) in enumerate(spans):
        if not starts or onset_s - latest_s > gap_s:
            starts.append(index)
        latest_s = max(latest_s, offset_s)  # imported syllables may overlap
    return [slice(start, stop) for start, stop in pairwise([*starts, len(spans)])]


def split_songs(syllables: Sequence[Syllable], gap_s: float = SONG_GAP_S) -> list[Song]:
    """The songs of one recording, from its syllables in order of onset."""
    return [Song(tuple(syllables[part])) for part in song_slices([syllable.span for syllable in syllables], gap_s)]


def separator(types: Iterable[str]) -> str:
    """What to join labels with, so that `a`, `b` never reads like `ab`. Give the whole repertoire."""
    types = list(types)
    if all(len(label) == 1 for label in types):
        return ""
    return " | " if any(" " in label for label in types) else " "
