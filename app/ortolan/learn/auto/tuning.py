"""The band, window and time scale of an animal, fitted from its labelled syllables."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import scipy.fft

from ortolan.core.errors import OrtolanError
from ortolan.core.sound import Sound, duration_s, read_padded
from ortolan.dsp.bands import BandLayout
from ortolan.learn.labeller import Lesson

BANDS = 40
WINDOW = 0.008
HOPS = 4


@dataclass(frozen=True)
class Tuning:
    layout: BandLayout
    typical_s: float
    """The median length of a syllable, which is the unit of every other time."""
    shortest_s: float
    longest_s: float

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(**{**data, "layout": BandLayout(**data["layout"])})


def labelled_bounds(lesson: Lesson) -> tuple[np.ndarray, list[str]]:
    """Bounds (n, 2) and labels of the syllables that have some length inside the recording."""
    end_s = duration_s(lesson.sound)
    kept = [s for s in lesson.syllables if min(s.offset_s, end_s) > max(s.onset_s, 0)]
    return np.clip(np.array([s.span for s in kept]).reshape(-1, 2), 0, end_s), [s.label for s in kept]


def fit_tuning(lessons: Sequence[Lesson]) -> Tuning:
    spans = [(lesson.sound, *span) for lesson in lessons for span in labelled_bounds(lesson)[0].tolist()]
    if not spans:
        raise OrtolanError("No labelled syllable has any length inside its recording, so there is nothing to learn.")
    lengths_s = np.array([offset_s - onset_s for _, onset_s, offset_s in spans])
    typical_s = float(np.median(lengths_s))
    low_hz, high_hz = _fit_band(spans[:: -(-len(spans) // 100)], typical_s)
    window_s = WINDOW * 2.0 ** round(np.log2(np.sqrt(typical_s / 0.07 * 9000 / high_hz)))
    layout = BandLayout(low_hz, high_hz, high_hz / 4, BANDS, window_s, window_s / HOPS)
    return Tuning(layout, typical_s, float(np.quantile(lengths_s, 0.02)), float(lengths_s.max()))


def _fit_band(spans: list[tuple[Sound, float, float]], typical_s: float) -> tuple[float, float]:
    nyquist_hz = min(sound.rate_hz for sound, *_ in spans) / 2
    grid_hz = np.linspace(0, nyquist_hz, 257)
    total = np.full(len(grid_hz), 1e-12)
    for sound, onset_s, offset_s in spans:
        samples = read_padded(sound, int(onset_s * sound.rate_hz), int(offset_s * sound.rate_hz) + 2)
        power = np.abs(scipy.fft.rfft(np.diff(samples) * np.hanning(len(samples) - 1))) ** 2
        share = np.interp(grid_hz, np.linspace(0, sound.rate_hz / 2, len(power)), np.cumsum(power))
        total += share / max(share[-1], 1e-30)
    high_hz = min(1.1 * float(np.interp(0.95, total / total[-1], grid_hz)), 0.95 * nyquist_hz)
    return high_hz / 25, high_hz
