"""More evidence on the rows that are in doubt: the taught renditions, and like sounds in the same block.

Both would cost too much for every candidate. Neither knows the order of the song.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.dsp.bands import Floats
from ortolan.learn.auto.combiner import logit, weigh_types
from ortolan.learn.auto.evidence import Evidence
from ortolan.learn.auto.templates import Matches
from ortolan.learn.auto.voice import Voice

SETTLED_FROM, HOPELESS_BELOW = 0.96, 0.03
SHARPNESS = np.array([1.0, 4.0], np.float32)
"""Of the two likenesses between rows, against that of the finder's kernel."""


class SecondLook(NamedTuple):
    rows: NDArray[np.intp]
    shares: NDArray[np.floating]
    """Of each type, at the first look."""
    novelty: Floats
    matches: Matches
    votes: NDArray[np.floating]
    """The weight of the other rows that are like each one (likenesses, rows, types), by their types."""
    alike: Floats
    """That weight whether they are syllables or not (likenesses, rows)."""

    def for_types(self) -> tuple[Floats, Floats]:
        """As `Evidence.for_types`."""
        gains, votes = self.matches.gains, self.votes
        conditions = np.column_stack([np.ones(len(gains)), self.matches.covered, np.clip(self.novelty, 0, 2)])
        behind = 10 * (gains - gains.max(axis=1, keepdims=True))
        parts = [np.log(self.shares + 1e-3) / 3, np.arcsinh(behind), np.arcsinh(5 * behind) / 2, *np.log(votes + 0.1)]
        return conditions.astype(np.float32), np.stack(parts, axis=2, dtype=np.float32)

    def naming(self, weights: Floats) -> Floats:
        return np.exp(weigh_types(*self.for_types(), weights))

    def inputs(self, shares: Floats) -> Floats:
        """What `Combiner.doubts` is told, beside what `Combiner.rows` was."""
        best, matches = (np.arange(len(shares)), shares.argmax(axis=1)), self.matches
        gain, votes = matches.gains[best], self.votes[:, *best]
        columns = [
            logit(shares[best]) / 3,
            logit(self.shares[best]) / 3,
            np.arcsinh(3 * gain),
            2 * np.clip(gain / (matches.energy + 0.05), -0.5, 1),
            2 * matches.covered,
            *np.log(self.alike + 0.1) / 2,
            *logit((votes + 0.1) / (self.alike + 0.2)) / 2,
        ]
        return np.array(columns, np.float32).T


def look_again(
    evidence: Evidence, voice: Voice, chosen: NDArray[np.intp], shares: NDArray[np.floating], chances: Floats
) -> SecondLook | None:
    """`chances` (rows, 2) are the first look's, of being right and of lying on a syllable. None if all is clear."""
    assert voice.templates is not None
    right, sung = chances.T
    rows = np.flatnonzero((right < SETTLED_FROM) & (sung > HOPELESS_BELOW))
    if not len(rows):
        return None
    points = evidence.segments.points[chosen]
    squares = np.einsum("nd,nd->n", points, points)
    distances = squares[rows, None] + squares - 2 * points[rows] @ points.T
    distances[np.arange(len(rows)), rows] = np.inf
    likeness = np.exp(-np.minimum(SHARPNESS[:, None, None] * distances, 20))
    matches = voice.templates.match(
        evidence.normalised, evidence.bounds_s[chosen[rows]], evidence.frontend, shares.shape[1]
    )
    novelty = evidence.segments.novelty[chosen[rows]].min(axis=1)
    return SecondLook(rows, shares[rows], novelty, matches, likeness @ (shares * right[:, None]), likeness.sum(axis=2))
