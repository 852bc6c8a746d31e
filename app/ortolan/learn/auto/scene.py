"""A stretch of a recording, heard against its own background noise so that gain does not matter."""

from dataclasses import dataclass

import numpy as np

from ortolan.dsp.bands import Floats
from ortolan.learn.auto.tuning import Tuning

KAPPA = 3.0
RANGE = 1e6


@dataclass(frozen=True, eq=False)
class Scene:
    start_s: float
    hop_s: float
    envelope_db: Floats
    """Each frame's level above the background."""
    sums: Floats
    """Running sums (frames + 1, bands) of the compressed band levels."""


def noise_floor(power: Floats) -> Floats:
    count = len(power) // 8
    cells = power[: count * 8].reshape(count, 8, -1).mean(axis=1) if count else power
    level = np.log(cells + 1e-30).mean(axis=1)
    floor = cells[level <= np.quantile(level, 0.1) + 0.25].mean(axis=0)
    return floor + np.float32(max(float(np.quantile(cells.mean(axis=1), 0.99)) / RANGE, 1e-24))


def hear(power: Floats, start_s: float, hop_s: float, tuning: Tuning) -> Scene:
    floor = noise_floor(power)
    middle = np.median(floor)
    weights = 1 / (floor + middle)
    envelope = power @ (weights / (weights @ floor))
    envelope = np.convolve(envelope, np.array([0.25, 0.5, 0.25], np.float32))[1:-1]
    levels = power * (2 * weights / np.float32(KAPPA))
    levels += 1
    np.log(levels, out=levels)
    sums = np.zeros((len(power) + 1, power.shape[1]), np.float32)
    np.cumsum(levels, axis=0, out=sums[1:])
    return Scene(start_s, hop_s, 10 * np.log10(np.maximum(envelope, np.float32(0.1))), sums)
