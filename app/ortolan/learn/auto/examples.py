"""The table of examples that a model is fitted to, and keeps in order to adapt later."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ortolan.dsp.bands import Floats

MISCUT, NOISE = -2, -1
"""The two kinds of "not a syllable": song with the wrong bounds, and any other sound. They index the last columns."""


class Examples(NamedTuple):
    vectors: Floats
    kinds: NDArray[np.int16]
    """A type's index, MISCUT or NOISE."""
    weights: Floats
    groups: NDArray[np.int32]
    """Examples of one group are alike, so they are held out together."""
    plain: NDArray[np.bool_]
    """As it was recorded, rather than a variant."""
    corrections: Floats
    """What takes a candidate's bounds to the person's (n, 2), in typical lengths; NaN where there is no such pair."""
    inherited: NDArray[np.bool_]
    """From the individual, day or microphone that the model is being adapted away from."""
    disturbed: NDArray[np.bool_]
    """From a copy with drift, echoes or other sounds, which does not show how a usual rendition sounds."""
    bands: Floats
    """The frequency bounds that the person drew (n, 2), on the scale of `boxes.to_scale`, or NaN."""

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: NDArray[Any]) -> Self:
        return type(self)(*(column[rows] for column in self))

    def sample(self, count: int, plain_first: bool = False) -> NDArray[np.intp]:
        """The rows most worth having: weighty ones, and more of a rare kind than its share."""
        rng, rank = np.random.default_rng(0), np.empty(len(self.kinds))
        for kind in np.unique(self.kinds):
            rows = np.flatnonzero(self.kinds == kind)
            rank[rows] = (rng.permutation(len(rows)) + 0.5) / np.sqrt(len(rows) * (3 if kind < 0 else 1))
        if plain_first:
            rank[self.plain & (self.kinds >= 0)] /= 20
        return np.sort(np.argsort(rank / self.weights**2, kind="stable")[:count])

    def pack(self) -> dict[str, NDArray[Any]]:
        """With each feature in one byte."""
        low = self.vectors.min(axis=0)
        step = np.maximum(np.ptp(self.vectors, axis=0), 1e-6) / np.float32(255)
        return self._asdict() | {
            "vectors": np.rint((self.vectors - low) / step).astype(np.uint8),
            "corrections": np.nan_to_num(self.corrections),
            "corrected": ~np.isnan(self.corrections[:, :1]),
            "bands": np.nan_to_num(self.bands),
            "boxed": ~np.isnan(self.bands[:, :1]),
            "low": low,
            "step": step,
        }

    @classmethod
    def unpack(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(*(arrays[name] for name in cls._fields))._replace(
            vectors=arrays["vectors"] * arrays["step"] + arrays["low"],
            corrections=np.where(arrays["corrected"], arrays["corrections"], np.float32(np.nan)),
            bands=np.where(arrays["boxed"], arrays["bands"], np.float32(np.nan)),
        )
