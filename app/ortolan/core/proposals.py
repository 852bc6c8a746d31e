"""What a model says about one recording, as one block of arrays."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ortolan.core.syllable_table import GUESSES, in_order, join
from ortolan.core.syllables import State, Syllable

MOST_IF_UNFAMILIAR = 0.89
"""Such a sound may be of a type that nobody taught, so it is never sure, also in files that have no flag for it."""


class Kind(IntEnum):
    """What a row says of its sound."""

    MISS = 0
    """Left out without being sure. It is only for the review queue."""
    SYLLABLE = 1
    MARK = 2
    """Heard in a song, but not named. Its guesses are only offered to a person."""
    BLANK = 3
    """Like what people leave without a label on purpose. It is shown and exported unlabelled, and is no doubt."""


ROW = np.dtype(
    [
        ("onset_s", "<f8"),
        ("offset_s", "<f8"),
        ("guesses", "<i2", (GUESSES,)),
        ("probabilities", "<f4", (GUESSES,)),
        ("unfamiliar", "?"),
        ("kind", "u1"),
        ("band_hz", "<f4", (2,)),
    ]
)
"""`guesses` index the types, best first, and are -1 where there are too few. `band_hz` is (0, 0) where there is none.
Project files store this layout."""


@dataclass(frozen=True, eq=False)
class Proposals:
    """Rows in order of onset. They overlap only where their frequency bands tell them apart."""

    types: tuple[str, ...]
    rows: NDArray[Any]

    @classmethod
    def from_probabilities(
        cls,
        types: Sequence[str],
        bounds_s: NDArray[Any],
        probabilities: NDArray[Any],
        unfamiliar: NDArray[np.bool_] | bool = False,
        kind: NDArray[Any] | int = Kind.SYLLABLE,
        band_hz: NDArray[Any] | float = 0,
    ) -> Self:
        """From bounds (n, 2) and each type's probability (n, types). What a row lacks of 1 is "not a syllable"."""
        rows = np.zeros(len(bounds_s), ROW)
        rows["onset_s"], rows["offset_s"] = np.reshape(bounds_s, (-1, 2)).T
        probabilities = np.reshape(probabilities, (len(rows), len(types)))
        best = np.argsort(-probabilities, axis=1, kind="stable")[:, :GUESSES]
        rows["guesses"] = -1
        rows["guesses"][:, : best.shape[1]] = best
        rows["probabilities"][:, : best.shape[1]] = probabilities[np.arange(len(best))[:, None], best]
        rows["unfamiliar"], rows["kind"], rows["band_hz"] = unfamiliar, kind, band_hz
        too_sure = rows["unfamiliar"] & (rows["probabilities"][:, 0] > MOST_IF_UNFAMILIAR)
        rows["probabilities"][too_sure] *= MOST_IF_UNFAMILIAR / rows["probabilities"][too_sure, :1]
        return cls(tuple(types), in_order(rows))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """One block from one model's blocks for stretches of the same recording."""
        if len(parts) == 1:
            return parts[0]
        return cls(parts[0].types, in_order(join((part.rows for part in parts), ROW)))

    def to_bytes(self) -> bytes:
        """A line of JSON with the types, then the rows."""
        return json.dumps(self.types).encode() + b"\n" + self.rows.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        types, _, rows = data.partition(b"\n")
        return cls(tuple(json.loads(types)), np.frombuffer(rows, ROW))

    def syllables(self, kind: Kind = Kind.SYLLABLE) -> list[Syllable]:
        """The rows of one kind. For a miss, the confidence is the probability that it is that type after all."""
        types, rows = self.types, self.rows[self.rows["kind"] == kind]
        columns = (
            rows["onset_s"].tolist(),
            rows["offset_s"].tolist(),
            rows["guesses"].tolist(),
            rows["probabilities"].astype(float).round(4).tolist(),
            rows["unfamiliar"].tolist(),
            rows["band_hz"].astype(float).round(1).tolist(),
        )
        return [
            Syllable(
                onset,
                offset,
                types[guesses[0]],
                State.PROPOSED,
                chances[0],
                tuple([(types[guess], chance) for guess, chance in zip(guesses, chances, strict=True) if guess >= 0]),
                unfamiliar,
                band_hz=(low_hz, high_hz) if high_hz else None,
            )
            for onset, offset, guesses, chances, unfamiliar, (low_hz, high_hz) in zip(*columns, strict=True)
        ]
