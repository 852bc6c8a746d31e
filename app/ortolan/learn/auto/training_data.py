"""What a set of training recordings teaches: which sounds are which type, and which are known not to be syllables."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ortolan.core import spans
from ortolan.core.sound import ArraySound, Sound, duration_s
from ortolan.core.spans import Span
from ortolan.learn.auto.blocks import BlockCache
from ortolan.learn.auto.candidates import Bounds
from ortolan.learn.auto.frontend import SyllableClip
from ortolan.learn.labeller import TrainingRecording

BLANK = ""
"""The type of the syllables that people leave unlabelled on purpose."""
PAUSE = 4.0
"""The longest gap within a song, in typical lengths."""
REPEATS = 4
SCATTERED = 3
"""A checked span with no more syllables than this is an answer to a question, which counts for more."""


@dataclass(frozen=True, eq=False)
class ClippedRecording:
    """One training recording, cut to its recording."""

    sound: Sound
    bounds_s: Bounds
    labels: tuple[str, ...]
    bands_hz: NDArray[np.float64]
    rejected: tuple[Span, ...]
    checked: tuple[Span, ...]
    blanks_s: Bounds
    song_gap_s: float
    cache: BlockCache

    @classmethod
    def of(cls, recording: TrainingRecording, cache: BlockCache) -> Self:
        whole = (0.0, duration_s(recording.sound))
        inside = (each for each in recording.syllables if min(each.offset_s, whole[1]) > max(each.onset_s, 0))
        kept = sorted(inside, key=lambda each: (each.span, each.label))
        bounds_s = np.clip(np.array([each.span for each in kept], float).reshape(-1, 2), *whole)
        bands_hz = np.array([each.band_hz or (None, None) for each in kept], float).reshape(-1, 2)
        bands_hz[~(bands_hz[:, 1] > np.maximum(bands_hz[:, 0], 0))] = np.nan
        rejected, checked = (
            tuple(spans.intersect(whole, spans.union(each))) for each in (recording.rejected, recording.checked)
        )
        blanks_s = np.reshape(np.clip(sorted(recording.blanks), *whole), (-1, 2))
        blanks_s = blanks_s[blanks_s[:, 1] > blanks_s[:, 0]]
        return cls(
            recording.sound,
            bounds_s,
            tuple(each.label for each in kept),
            bands_hz,
            rejected,
            checked,
            blanks_s,
            recording.song_gap_s,
            cache,
        )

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

    def only(self, types: Collection[str]) -> Self:
        """With the syllables of other types as sound that is known not to be wanted."""
        own = np.isin(self.labels, list(types))
        return replace(self._taking(own), checked=spans.union([*self.checked, *self._taking(~own).labelled]))

    def hiding(self, types: Collection[str]) -> Self:
        """As if nobody had looked at the syllables of these types."""
        hidden = np.isin(self.labels, list(types))
        return self._taking(~hidden)._unchecking(spans.union(map(tuple, self.bounds_s[hidden].tolist())))

    def adding(self, bounds_s: Bounds, label: str) -> Self:
        more = replace(
            self,
            bounds_s=np.vstack([self.bounds_s, bounds_s]),
            labels=self.labels + (label,) * len(bounds_s),
            bands_hz=np.vstack([self.bands_hz, np.full(bounds_s.shape, np.nan)]),
        )
        return more._taking(np.argsort(more.bounds_s[:, 0], kind="stable"))

    def in_series(self) -> Self:
        """A made-up recording in which its syllables follow one another closely, several times over."""
        rate_hz, rng = self.sound.rate_hz, np.random.default_rng(0)
        rows = np.tile(np.arange(len(self.labels)), REPEATS)
        middles_s = (self.bounds_s[:-1, 1] + self.bounds_s[1:, 0]) / 2
        room_s = np.column_stack([np.append(0, middles_s), np.append(middles_s, duration_s(self.sound))])[rows]
        bounds_s = self.bounds_s[rows]
        cuts = np.clip(
            bounds_s + np.diff(bounds_s) * rng.uniform(0.15, 0.6, bounds_s.shape) * (-1, 1),
            room_s[:, :1],
            room_s[:, 1:],
        )
        cuts = (cuts * rate_hz).astype(int)
        sound = ArraySound(np.concatenate([self.sound.read(*cut) for cut in cuts.tolist()]), rate_hz)
        moved_s = bounds_s + (np.cumsum(np.diff(cuts))[:, None] - cuts[:, 1:]) / rate_hz
        whole = ((0.0, duration_s(sound)),)
        return replace(
            self._taking(rows),
            sound=sound,
            bounds_s=moved_s.clip(*whole[0]),
            rejected=(),
            checked=whole,
            cache=BlockCache(),
        )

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
        return self._unchecking(spans.union(stretch for stretch, held in zip(stretches, holds, strict=True) if held))

    def _taking(self, rows: NDArray[Any]) -> Self:
        labels = tuple(np.array(self.labels, object)[rows])
        return replace(self, bounds_s=self.bounds_s[rows], labels=labels, bands_hz=self.bands_hz[rows])

    def _unchecking(self, union: Sequence[Span]) -> Self:
        return replace(self, checked=tuple(part for span in self.checked for part in spans.subtract(span, union)))


def clip_recordings(training_data: Sequence[TrainingRecording]) -> list[ClippedRecording]:
    cache = BlockCache()
    return [clipped for each in training_data if (clipped := ClippedRecording.of(each, cache)).known]


def clips(recordings: Sequence[ClippedRecording]) -> list[SyllableClip]:
    return [
        SyllableClip(recording.sound, onset_s, offset_s, label, tuple(band_hz))
        for recording in recordings
        for (onset_s, offset_s), label, band_hz in zip(
            recording.bounds_s.tolist(), recording.labels, recording.bands_hz.tolist(), strict=True
        )
    ]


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
