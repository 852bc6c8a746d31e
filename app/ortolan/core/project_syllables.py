"""Syllables from many recordings as one table, in any order."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ortolan.core.edits import Place
from ortolan.core.spans import overlap
from ortolan.core.syllable_table import Rows, SyllableTable, Vocabulary, join, take
from ortolan.core.syllables import Syllable

Indices = NDArray[np.intp]

_RECORDINGS_APART_S = 2.0**22
"""Longer than any recording, so that one number gives both a recording and a time in it."""
_MOST_STACKED = 4
"""Events at one moment, as boxes or on other channels."""
_SAME_BAND = 0.5


def band_of(row: Any) -> tuple[float, float] | None:
    low_hz, high_hz = row["band_hz"].tolist()
    return (low_hz, high_hz) if high_hz else None


class ProjectSyllables:
    """A snapshot. `rows` are those of a `SyllableTable`, and `recordings` gives the id of each one's recording."""

    def __init__(self, recordings: NDArray[np.int64], rows: Rows, vocabulary: Vocabulary) -> None:
        self.recordings, self.rows, self.vocabulary = recordings, rows, vocabulary

    @classmethod
    def of(cls, parts: Sequence[tuple[int, Rows]], vocabulary: Vocabulary) -> "ProjectSyllables":
        ids = np.repeat(np.array([id_ for id_, _ in parts], np.int64), [len(rows) for _, rows in parts])
        return cls(ids, join(rows for _, rows in parts), vocabulary)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: NDArray[Any]) -> "ProjectSyllables":
        return ProjectSyllables(self.recordings[chosen], take(self.rows, chosen), self.vocabulary)

    @cached_property
    def durations_s(self) -> NDArray[np.float64]:
        return self.rows["offset_s"] - self.rows["onset_s"]

    @cached_property
    def bounds_s(self) -> NDArray[np.float64]:
        return np.column_stack([self.rows["onset_s"], self.rows["offset_s"]])

    @cached_property
    def doubtful(self) -> NDArray[np.bool_]:
        return self._table.doubtful

    def syllable(self, index: int) -> Syllable:
        return self._table[index]

    def place(self, index: int) -> Place:
        row = self.rows[index]
        return Place(int(self.recordings[index]), (float(row["onset_s"]), float(row["offset_s"])))

    def channel(self, index: int) -> int | None:
        """None for the recording's own."""
        return number - 1 if (number := int(self.rows["channel_number"][index])) else None

    def selection(self) -> dict[int, list[Syllable]]:
        """As the editor takes them."""
        selection = defaultdict(list)
        for recording, syllable in zip(self.recordings.tolist(), self._table, strict=True):
            selection[recording].append(syllable)
        return dict(selection)

    def find(self, others: "ProjectSyllables") -> Indices:
        """Where each of `others` is in this table, or -1. A new model may have moved its bounds a little."""
        if not len(self):
            return np.full(len(others), -1)
        order, wanted = self._in_time_order, others._middles
        after = np.searchsorted(self._middles[order], wanted)
        stacked = self.rows["band_hz"].any() or self.rows["channel_number"].any()
        reach = _MOST_STACKED if stacked else 1
        either = order[np.clip(after[:, None] + np.arange(-reach, reach), 0, len(self) - 1)]
        moved_s = np.abs(self._middles[either] - wanted[:, None])
        moved_s += np.abs(self.durations_s[either] - others.durations_s[:, None]) / 2
        if stacked:
            ours_hz, theirs_hz = self.rows["band_hz"][either], others.rows["band_hz"][:, None]
            apart = (ours_hz[..., 1] * theirs_hz[..., 1] > 0) & (overlap(ours_hz, theirs_hz) < _SAME_BAND)
            moved_s[apart | (self.rows["channel_number"][either] != others.rows["channel_number"][:, None])] = np.inf
        best = either[np.arange(len(either)), moved_s.argmin(axis=1)]
        return np.where(moved_s.min(axis=1) <= others.durations_s / 4, best, -1)

    def time_scale_s(self) -> float:
        """A width in which nearly all fit, so that a few run-on segments do not shrink the rest."""
        return max(1.25 * float(np.percentile(self.durations_s, 97)), 0.01) if len(self) else 0.2

    @cached_property
    def _table(self) -> SyllableTable:
        return SyllableTable(self.rows, self.vocabulary)

    @cached_property
    def _middles(self) -> NDArray[np.float64]:
        return self.recordings * _RECORDINGS_APART_S + self.rows["onset_s"] + self.durations_s / 2

    @cached_property
    def _in_time_order(self) -> Indices:
        return np.argsort(self._middles)
