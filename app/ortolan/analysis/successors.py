"""What a bird sings after each type, and when. It tells which syllable lies under a noise."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis.song_dataset import SongDataset

_RARE, _USUALLY = 0.01, 2 / 3
_FEWEST = 10
"""Transitions from a type, before anything is taken to be usual after it."""


class Successor(NamedTuple):
    label: int
    onset_s: float
    """The median, counted from the offset of the syllable before. So are the others."""
    offset_s: float
    latest_offset_s: float


class Successors:
    """Of one individual whose rows are masked already. A proposal under noise is no evidence."""

    def __init__(self, dataset: SongDataset) -> None:
        rows, self._types = dataset.sung, len(dataset.types)
        guessed = rows["masked"] & rows["proposed"]
        later = np.flatnonzero(rows["follows"])
        pairs = rows["label"][later - 1].astype(np.intp) * self._types + rows["label"][later]
        clear = np.flatnonzero(~guessed[later])
        clear = clear[np.argsort(pairs[clear], kind="stable")]
        self._pairs, self._later, self._rows = pairs[clear], later[clear], rows
        self.unlikely = np.zeros(len(dataset.rows), bool)
        """Proposals under noise that make a transition which the bird does not sing."""
        self.unlikely[dataset.sung_at[later[guessed[later]]]] = self._shares(pairs[guessed[later]]) < _RARE
        self._timed, self._following = cache(self._time), cache(self._follow)

    def after(self, label: int, events: Mapping[int, int]) -> Successor | None:
        """Of the types that follow it, the one with the most `events`; without any, the one that usually does."""
        shares = self._following(label)
        best = max(shares, key=lambda each: (events.get(each, 0), shares[each]), default=None)
        if best is None or not (events.get(best) or shares[best] >= _USUALLY):
            return None
        return self._timed(label * self._types + best)

    def _follow(self, label: int) -> dict[int, float]:
        shares = self._shares(label * self._types + np.arange(self._types))
        return {code: share for code, share in enumerate(shares.tolist()) if share >= _RARE}

    def _shares(self, pairs: NDArray[np.intp]) -> NDArray[np.float64]:
        """Each pair's share of the transitions from its first type; NaN if those are few."""
        firsts = pairs - pairs % self._types
        start, stop, low, high = np.searchsorted(self._pairs, [firsts, firsts + self._types, pairs, pairs + 1])
        return (high - low) / np.where(stop - start >= _FEWEST, stop - start, np.nan)

    def _time(self, pair: int) -> Successor:
        later = self._later[slice(*np.searchsorted(self._pairs, [pair, pair + 1]))]
        onsets_s, offsets_s = (
            self._rows[key][later] - self._rows["offset_s"][later - 1] for key in ("onset_s", "offset_s")
        )
        return Successor(pair % self._types, float(np.median(onsets_s)), *np.percentile(offsets_s, [50, 99]).tolist())
