"""The paper's four feature sets."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.sound import Sound
from ortolan.dsp.nicholson import acoustic_features, neighbour_features
from ortolan.dsp.resampling import at_rate
from ortolan.dsp.segment_frames import Table
from ortolan.dsp.tachibana import DURATION, relative_to_level, tachibana_features


class FeatureSet(NamedTuple):
    title: str
    measure: Callable[[Sound, NDArray[Any]], Table]
    first_column: int
    has_neighbours: bool

    def describe(self, sound: Sound, rate_hz: float, bounds_s: NDArray[Any], sequence_s: NDArray[Any]) -> Table:
        """A row for each segment (n, 2), with its neighbours taken from `sequence_s`.

        The features are defined in samples, so every recording is brought to one rate.
        """
        with np.errstate(all="ignore"):  # Floating-point recordings can hold NaN.
            table = self.measure(at_rate(sound, rate_hz), bounds_s)[:, self.first_column :]
        if self.has_neighbours:
            table = np.hstack([table, neighbour_features(bounds_s, sequence_s)])
        return np.nan_to_num(table, posinf=0, neginf=0)


def _levelled(sound: Sound, bounds_s: NDArray[Any]) -> Table:
    return relative_to_level(tachibana_features(sound, bounds_s))


FEATURE_SETS = {
    "536": FeatureSet("536: Tachibana's, with neighbours", _levelled, 0, True),
    "532": FeatureSet("532: Tachibana's", _levelled, 0, False),
    "20": FeatureSet("20: Tachibana's acoustic features", _levelled, DURATION, False),
    "10": FeatureSet("10: Nicholson's, with neighbours", acoustic_features, 0, True),
}
PAPERS_SET = {"svm-rbf": "536", "svm-linear": "536", "knn": "10"}
