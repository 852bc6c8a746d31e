"""Limiting a song's labels to the song types that people have labelled."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ortolan.core.songs import split_songs
from ortolan.learn.hmm.chains import Floats, Indices
from ortolan.learn.labeller import TrainingRecording

SongTypes = tuple[tuple[str, ...], ...]

MOST_SONG_TYPES = 500


def known_song_types(training_data: Sequence[TrainingRecording], earlier: SongTypes = ()) -> SongTypes:
    """The commonest first, and the new before the earlier."""
    counts = Counter(
        song.song_type for recording in training_data for song in split_songs(recording.syllables, recording.song_gap_s)
    )
    return tuple(dict.fromkeys([*(song_type for song_type, _ in counts.most_common()), *earlier]))[:MOST_SONG_TYPES]


def constrain(probabilities: Floats, song_types: Sequence[Sequence[int]]) -> Floats | None:
    """One song's (syllables, types) probabilities, as a variant of one of these; None if it is too short for all.

    Each entry is scored by the best whole song that agrees with it, so the likeliest labels always spell a known type.
    """
    fitting = [song_type for song_type in song_types if len(song_type) <= len(probabilities)]
    if not fitting:
        return None
    kinds, sizes = np.concatenate(fitting), np.array([len(song_type) for song_type in fitting])
    scores, ends = np.log(probabilities + 1e-12)[:, kinds], np.cumsum(sizes)
    forward = _best_scores(scores, ends - sizes)
    backward = _best_scores(scores[::-1, ::-1], len(kinds) - ends)[::-1, ::-1]
    through = forward + backward - scores
    best = np.column_stack(
        [through[:, kinds == kind].max(axis=1, initial=-np.inf) for kind in range(probabilities.shape[1])]
    )
    weights = np.exp(best - best.max(axis=1, keepdims=True))
    return weights * (probabilities.sum(axis=1) / weights.sum(axis=1))[:, None]


def _best_scores(scores: Floats, firsts: Indices) -> Floats:
    best = np.full(scores.shape, -np.inf)
    best[0, firsts] = scores[0, firsts]
    for row in range(1, len(scores)):
        moved = np.roll(best[row - 1], 1)
        moved[firsts] = -np.inf
        best[row] = np.maximum(best[row - 1], moved) + scores[row]
    return best
