"""Whether recordings fit the model that labelled them, judged from its proposals alone."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ortolan.core.proposals import Kind

FEWEST_SOUNDS = 12
"""Fewer say too little."""
MOST_UNLIKE = 0.5

NEEDS_NOISE = (
    "The model has been shown almost no background sound, so it may take wind, insects or other callers for syllables. "
    "Mark a recording or a stretch without song as checked, or reject a few false proposals, and train again."
)
"""What to tell the user of a model whose `needs_noise` is set."""


class Fit(NamedTuple):
    """Counts for one recording, or for any number together."""

    sounds: int = 0
    """Proposed syllables and marks."""
    unlike: int = 0
    """Those of them that are marks or unfamiliar."""

    @classmethod
    def of(cls, rows: NDArray[Any]) -> Self:
        """From `Proposals.rows`."""
        marks, named = rows["kind"] == Kind.MARK, rows["kind"] == Kind.SYLLABLE
        return cls(int(np.sum(marks | named)), int(np.sum(marks | (named & rows["unfamiliar"]))))

    @classmethod
    def total(cls, fits: Iterable[Self]) -> Self:
        return cls(*map(sum, zip(*fits, strict=True)))

    @property
    def is_poor(self) -> bool:
        return self.sounds >= FEWEST_SOUNDS and self.unlike > MOST_UNLIKE * self.sounds

    def warning(self, subject: str = "these recordings") -> str:
        """A sentence for the user, or nothing if they fit."""
        if not self.is_poor:
            return ""
        return (
            f"The model does not fit {subject}: {100 * self.unlike // self.sounds}% of the sounds are unlike what it "
            "was taught. It may be another bird, a song that has changed, or new noise. Label a few of these songs and "
            "train again before you rely on any number."
        )
