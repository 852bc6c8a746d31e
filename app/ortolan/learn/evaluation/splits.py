"""Labelled songs as units that can be taught or held out, even when many share one long recording."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, TypeVar

from ortolan.core.songs import split_songs
from ortolan.core.sound import duration_s
from ortolan.core.spans import WHOLE, Span, intersect, subtract, union
from ortolan.core.syllables import Syllable
from ortolan.learn.labeller import TrainingRecording

LONGEST_SONG_FILE_S = 60.0
"""A shorter recording is held out whole, as the one bout that triggered it."""

Item = TypeVar("Item")


class LabelledSong(NamedTuple):
    recording: int
    span: Span
    """The song and its share of the silence around it."""
    syllables: tuple[Syllable, ...]


def labelled_songs(training_data: Sequence[TrainingRecording]) -> list[LabelledSong]:
    several = sum(bool(recording.syllables) for recording in training_data) > 1
    songs = []
    for index, recording in enumerate(training_data):
        if not recording.syllables:
            continue
        if several and duration_s(recording.sound) <= LONGEST_SONG_FILE_S:
            songs.append(LabelledSong(index, WHOLE, recording.syllables))
            continue
        bouts = split_songs(recording.syllables, recording.song_gap_s)
        edges = [0.0, *((before.span[1] + after.span[0]) / 2 for before, after in pairwise(bouts)), math.inf]
        for bout, (start, stop) in zip(bouts, pairwise(edges), strict=True):
            span = max(start, bout.span[0] - LONGEST_SONG_FILE_S), min(stop, bout.span[1] + LONGEST_SONG_FILE_S)
            songs.append(LabelledSong(index, span, tuple(bout.syllables)))
    return songs


def only(
    training_data: Sequence[TrainingRecording] | Mapping[int, TrainingRecording],
    songs: Iterable[LabelledSong],
    left_out: Collection[str] = (),
) -> list[TrainingRecording]:
    """The training data as if nobody had looked at anything but these songs, nor at the types that are left out."""
    by_recording: dict[int, list[LabelledSong]] = defaultdict(list)
    for song in songs:
        by_recording[song.recording].append(song)
    kept = []
    for index, own in sorted(by_recording.items()):
        recording, syllables = training_data[index], [each for song in sorted(own) for each in song.syllables]
        hidden = union(each.span for each in syllables if each.label in left_out)
        seen = [part for span in union(song.span for song in own) for part in subtract(span, hidden)]
        kept.append(
            replace(
                recording,
                syllables=tuple(each for each in syllables if each.label not in left_out),
                rejected=tuple(span for span in recording.rejected if intersect(span, seen)),
                checked=tuple(part for span in recording.checked for part in intersect(span, seen)),
                segments=(),
            )
        )
    return kept


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most `most` of them, evenly spaced."""
    count = min(len(items), most)
    return [items[index * len(items) // count] for index in range(count)]
