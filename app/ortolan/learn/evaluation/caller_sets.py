"""Dealing an individual's songs into the training, adaptation and test sets of the individuals experiment."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ortolan.core.songs import Song, split_songs
from ortolan.core.spans import Span, subtract, union
from ortolan.core.syllables import in_time_order
from ortolan.learn.labeller import TrainingRecording


class SongInRecording(NamedTuple):
    """One song, and the recording that it is in."""

    recording: TrainingRecording
    song: Song

    @property
    def span(self) -> Span:
        onset_s, offset_s = self.song.span
        margin_s = self.recording.song_gap_s / 2
        return max(onset_s - margin_s, 0.0), offset_s + margin_s


def at_most(songs: list[SongInRecording], most: int, by_song: bool) -> list[SongInRecording]:
    """So many of each song type, or in all where song types are not scored.

    The order is random but repeatable, so that the first few are a fair sample.
    """
    kept, counts = [], Counter[tuple[str, ...]]()
    for one in random.Random(0).sample(songs, len(songs)):
        kind = one.song.song_type if by_song else ()
        counts[kind] += 1
        if counts[kind] <= most:
            kept.append(one)
    return kept


def split_in_halves(songs: list[SongInRecording]) -> tuple[list[SongInRecording], list[SongInRecording]]:
    """Adaptation songs, in the order given, and test songs, with each song type in both where it can be."""
    ranks = sorted(range(len(songs)), key=lambda index: songs[index].song.song_type)
    return [songs[index] for index in sorted(ranks[::2])], [songs[index] for index in ranks[1::2]]


def as_training_data(songs: Sequence[SongInRecording]) -> list[TrainingRecording]:
    """Training recordings that hold these songs, and nothing of the other songs in their recordings."""
    by_recording = defaultdict(list)
    for one in songs:
        by_recording[id(one.recording)].append(one)
    training_data = []
    for each in by_recording.values():
        recording, kept = each[0].recording, {one.song.span for one in each}
        hidden = union(
            SongInRecording(recording, song).span
            for song in split_songs(recording.syllables, recording.song_gap_s)
            if song.span not in kept
        )
        training_data.append(
            replace(
                recording,
                syllables=in_time_order([syllable for one in each for syllable in one.song.syllables]),
                checked=tuple(part for span in recording.checked for part in subtract(span, hidden)),
            )
        )
    return training_data
