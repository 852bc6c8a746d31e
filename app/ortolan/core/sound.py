"""One channel of audio, read piece by piece so that length does not matter."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]


class Sound(Protocol):
    """Implementations can be pickled for worker processes, and read from several threads."""

    @property
    def rate_hz(self) -> float: ...

    @property
    def frames(self) -> int: ...

    def read(self, start: int = 0, stop: int | None = None) -> Samples:
        """Frames `start` to `stop` on a scale of -1 to 1, cut to what exists. The caller must not change them."""
        ...


@dataclass(frozen=True, eq=False)
class ArraySound:
    """A sound held in memory."""

    samples: Samples
    rate_hz: float

    @property
    def frames(self) -> int:
        return len(self.samples)

    def read(self, start: int = 0, stop: int | None = None) -> Samples:
        return self.samples[max(start, 0) : None if stop is None else max(stop, 0)]


def duration_s(sound: Sound) -> float:
    return sound.frames / sound.rate_hz


def read_padded(sound: Sound, start: int, stop: int) -> Samples:
    """Exactly `stop - start` frames, with silence outside the recording."""
    samples = sound.read(max(start, 0), max(stop, 0))
    if len(samples) == stop - start:
        return samples
    padded = np.zeros(stop - start, np.float32)
    lead = max(-start, 0)
    padded[lead : lead + len(samples)] = samples
    return padded
