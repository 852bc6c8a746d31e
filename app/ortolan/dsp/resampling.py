"""A sound as if it had been recorded at another rate."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ortolan.core.sound import Samples, Sound, read_padded

_FILTER_REACH = 16
"""More samples, at the lower rate, than the anti-aliasing filter reaches to each side."""


@dataclass(frozen=True)
class _Resampled:
    source: Sound
    rate_hz: float

    @property
    def frames(self) -> int:
        return round(self.source.frames * self.rate_hz / self.source.rate_hz)

    def read(self, start: int = 0, stop: int | None = None) -> Samples:
        from scipy.signal import resample_poly

        start, stop = max(start, 0), self.frames if stop is None else min(stop, self.frames)
        if stop <= start:
            return np.empty(0, np.float32)
        exact = self.rate_hz / self.source.rate_hz
        up, down = Fraction(exact).limit_denominator(2000).as_integer_ratio()
        # Starting on a whole period of both rates makes adjoining reads join without a seam.
        reach = -(-_FILTER_REACH // min(up, down))
        first, periods = start // up - reach, (stop - start) // up + 2 * reach + 2
        source_start = round(first * up / exact)
        samples = resample_poly(read_padded(self.source, source_start, source_start + periods * down), up, down)
        return samples[start - first * up : stop - first * up].astype(np.float32, copy=False)


def at_rate(sound: Sound, rate_hz: float) -> Sound:
    """Resampled piece by piece as it is read."""
    return sound if sound.rate_hz == rate_hz else _Resampled(sound, rate_hz)
