"""How far a syllable departs from its singer's habits: in its duration, and in what comes before and after it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.int64]

UNKNOWN = -1
"""A neighbour that has no name. No transition is judged across it."""
FEWEST_RENDITIONS = 20
"""A type with fewer has no habits to depart from."""

_LEAST_SPREAD = 0.04
"""Of log durations, so that the grain of the bounds does not make a stereotyped type look erratic."""
_QUANTILES = (0.05, 0.5, 0.95)
_DEVIATIONS_TO_QUANTILE = 1.645


class OutlierModel:
    """Learnt from a sample of syllables. Types are whole numbers below 2 ** 31, and so are their neighbours."""

    def __init__(self, types: Codes, durations_s: NDArray[Any], before: Codes, after: Codes) -> None:
        self._types = _Tally(types)
        self._before, self._after = _Tally(_pairs(types, before)), _Tally(_pairs(types, after))
        lengths = _log(durations_s)
        lengths = lengths[np.lexsort((lengths, types))]
        counts = self._types.counts
        starts = np.cumsum(counts) - counts
        low, middle, high = (lengths[starts + np.rint(share * (counts - 1)).astype(int)] for share in _QUANTILES)
        # Each side has its own spread: introductory notes, for one, have a long tail of short renditions.
        spreads = np.maximum(np.array([middle - low, high - middle]) / _DEVIATIONS_TO_QUANTILE, _LEAST_SPREAD)
        self._middle, (self._below, self._above) = middle, spreads

    def oddness(self, types: Codes, durations_s: NDArray[Any]) -> NDArray[np.float64]:
        """How many standard deviations each log duration lies above its type's median; negative if below."""
        place = self._types.place(types)
        excess = _log(durations_s) - self._middle[place]
        deviations = excess / np.where(excess < 0, self._below[place], self._above[place])
        return np.where(self._types.count(types) >= FEWEST_RENDITIONS, deviations, 0.0)

    def usualness(self, types: Codes, before: Codes, after: Codes) -> NDArray[np.float64]:
        """The share of each type's renditions that have the same neighbour before (row 0) and after (row 1)."""
        renditions = self._types.count(types)
        alike = np.array([self._before.count(_pairs(types, before)), self._after.count(_pairs(types, after))])
        judged = (renditions >= FEWEST_RENDITIONS) & (np.array([before, after]) != UNKNOWN)
        return np.where(judged, np.maximum(alike, 1) / np.maximum(renditions, 1), 1.0)


class _Tally:
    def __init__(self, keys: Codes) -> None:
        self.keys, self.counts = np.unique(keys, return_counts=True)

    def place(self, keys: Codes) -> NDArray[np.intp]:
        return np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)

    def count(self, keys: Codes) -> NDArray[np.intp]:
        place = self.place(keys)
        return np.where(self.keys[place] == keys, self.counts[place], 0)


def _pairs(types: Codes, neighbours: Codes) -> Codes:
    return types << 32 | neighbours


def _log(durations_s: NDArray[Any]) -> NDArray[np.float64]:
    return np.log(np.maximum(durations_s, 1e-4))
