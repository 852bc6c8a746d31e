"""What a set of training recordings teaches: which sounds are which type, and which are known not to be syllables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ortolan.core import spans
from ortolan.core.errors import OrtolanError
from ortolan.core.sound import Sound, duration_s
from ortolan.core.spans import Span
from ortolan.learn.auto.candidates import Bounds
from ortolan.learn.auto.decoder import Decoding
from ortolan.learn.auto.frontend import SyllableClip
from ortolan.learn.labeller import TrainingRecording

PAUSE = 4.0
"""The longest gap within a song, in typical lengths."""
SCATTERED = 3
"""A checked span with no more syllables than this is an answer to a question, which counts for more."""


@dataclass(frozen=True, eq=False)
class ClippedRecording:
    """One training recording, cut to its recording."""

    sound: Sound
    bounds_s: Bounds
    labels: tuple[str, ...]
    rejected: tuple[Span, ...]
    checked: tuple[Span, ...]
    individual: str

    @classmethod
    def of(cls, recording: TrainingRecording) -> Self:
        whole = (0.0, duration_s(recording.sound))
        kept = sorted(each[:3] for each in recording.syllables if min(each.offset_s, whole[1]) > max(each.onset_s, 0))
        bounds_s = np.clip(np.array([each[:2] for each in kept], float).reshape(-1, 2), *whole)
        rejected, checked = (
            tuple(spans.intersect(whole, spans.union(each))) for each in (recording.rejected, recording.checked)
        )
        return cls(recording.sound, bounds_s, tuple(each[2] for each in kept), rejected, checked, recording.individual)

    @property
    def labelled(self) -> tuple[Span, ...]:
        return spans.union(map(tuple, self.bounds_s.tolist()))

    @property
    def known(self) -> tuple[Span, ...]:
        return spans.union([*self.checked, *self.rejected, *self.labelled])

    def answers(self) -> NDArray[np.bool_]:
        """Which syllables were decided one at a time, as from a review queue."""
        part = np.searchsorted([start_s for start_s, _ in self.known], self.bounds_s.mean(axis=1))
        return np.bincount(part, minlength=1)[part] <= SCATTERED

    def near_labels(self, typical_s: float) -> Self:
        """Checked only between syllables of one song, where nobody can have given up."""
        songs = spans.union((onset_s, offset_s + PAUSE * typical_s) for onset_s, offset_s in self.labelled)
        songs = tuple((start_s, stop_s - PAUSE * typical_s) for start_s, stop_s in songs)
        return replace(self, checked=tuple(part for song in songs for part in spans.intersect(song, self.checked)))

    def without(self, song_times_s: Sequence[float]) -> Self:
        """No longer checked in those stretches between labels that hold one of the times."""
        labelled = self.labelled
        stretches = [part for span in self.checked for part in spans.subtract(span, labelled)]
        holds = np.diff(np.searchsorted(np.sort(song_times_s), np.reshape(stretches, (-1, 2))))[:, 0] > 0
        left_out = spans.union(stretch for stretch, held in zip(stretches, holds, strict=True) if held)
        return replace(self, checked=tuple(part for span in self.checked for part in spans.subtract(span, left_out)))


def clip_recordings(training_data: Sequence[TrainingRecording]) -> list[ClippedRecording]:
    return [recording for recording in map(ClippedRecording.of, training_data) if recording.known]


def clips(recordings: Sequence[ClippedRecording]) -> list[SyllableClip]:
    found = [
        SyllableClip(recording.sound, onset_s, offset_s, label)
        for recording in recordings
        for (onset_s, offset_s), label in zip(recording.bounds_s.tolist(), recording.labels, strict=True)
    ]
    if not found:
        raise OrtolanError("No labelled syllable has any length inside its recording, so there is nothing to learn.")
    return found


def most_informative(recordings: Sequence[ClippedRecording], syllables: int) -> list[ClippedRecording]:
    """Recordings with about this many syllables in all, taking first those that add most to the rarest types."""
    types = {
        label: index
        for index, label in enumerate(Counter(label for recording in recordings for label in recording.labels))
    }
    counts = np.array(
        [np.bincount([types[label] for label in recording.labels], minlength=len(types)) for recording in recordings]
    )
    sizes, taken = counts.sum(axis=1), np.zeros(len(types))
    if sizes.sum() <= syllables:
        return [recording for recording in recordings if recording.labels]
    # The order is shuffled so that ties do not all go to the first days.
    left, chosen = np.random.default_rng(0).permutation(np.flatnonzero(sizes)), []
    while len(left) and (taken.sum() < syllables or not taken.all()):
        gain = (np.log(taken + counts[left] + 0.1) - np.log(taken + 0.1)).sum(axis=1) / (sizes[left] + 20)
        chosen.append(left[gain.argmax()])
        taken, left = taken + counts[chosen[-1]], np.delete(left, gain.argmax())
    return [recordings[index] for index in sorted(chosen)]


def unlabelled_song(
    recording: ClippedRecording, bounds_s: Bounds, decoding: Decoding, familiar: NDArray[np.bool_], typical_s: float
) -> list[float]:
    """Times at which the model hears song that has no labels: three clear syllables in a row, not all of one type.

    A run of one type may be calls, unless it is long or there is no other type.
    """
    clear = decoding.offered & (decoding.probabilities.max(axis=1) > 0.9) & familiar[decoding.chosen]
    heard_s, kinds = bounds_s[decoding.chosen[clear]], decoding.probabilities[clear].argmax(axis=1)
    decided = spans.union([*recording.labelled, *recording.rejected])
    runs: list[list[int]] = [[]]
    for index, (onset_s, offset_s) in enumerate(heard_s.tolist()):
        is_decided = bool(spans.intersect((onset_s, offset_s), decided))
        if is_decided or (index and onset_s - heard_s[index - 1, 1] > PAUSE * typical_s):
            runs.append([])
        if not is_decided:
            runs[-1].append(index)
    monotone = 3 if decoding.probabilities.shape[1] == 1 else 6
    songs = [run for run in runs if len(run) >= monotone or (len(run) >= 3 and np.ptp(kinds[run]))]
    return [float(heard_s[index].mean()) for run in songs for index in run]
