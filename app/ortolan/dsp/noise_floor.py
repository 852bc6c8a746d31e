"""The background noise of a recording, estimated from its quiet moments."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ortolan.dsp.bands import Floats

TINY = np.float32(1e-30)
STEADY = 1.2
"""Changes of the background by less than this, in natural logarithms of power (5 dB), are taken for chance."""
SILENCED = 10
"""A fall by more is digital silence."""
CELLS_PER_STEP = 3


def noise_floor(power: Floats, cell: int, reach: int = 0) -> tuple[Floats, Floats | None]:
    """The background's spectrum, from `power` (frames, bands) averaged over `cell` frames at a time.

    With a `reach`, also how it changes (one row for `CELLS_PER_STEP` cells), or None if it is steady. Only what
    lasts longer than twice `reach` frames counts as a change of the background, such as a fan, rain or insects.
    """
    cell = min(cell, len(power))
    count = len(power) // cell
    cells = np.full(cell, 1 / cell, np.float32) @ power[: count * cell].reshape(count, cell, -1)
    level = np.log(cells + TINY).mean(axis=1)
    # Long digital silence is padding, not background. Between the syllables of a gated recording it is short.
    usable = _spread(cells.max(axis=1) > 0, 4, np.maximum)
    if not usable.any():
        return np.zeros(power.shape[1], np.float32), None
    rank = int(usable.sum()) // 10
    low = np.partition(level[usable], rank)[rank]
    quiet = usable & (level <= low + 0.25)
    spectrum = cells[quiet].mean(axis=0)
    if not reach or count * cell < 4 * reach or not spectrum.any():
        return spectrum, None
    return spectrum, _local_floor(cells, quiet, spectrum, max(reach // (cell * CELLS_PER_STEP), 1))


def _local_floor(cells: Floats, quiet: NDArray[np.bool_], spectrum: Floats, reach: int) -> Floats | None:
    """The background (steps, bands), or None if it is always `spectrum`, which is that of the `quiet` cells."""
    steps, bands = len(cells) // CELLS_PER_STEP, cells.shape[1]
    smooth = cells[: steps * CELLS_PER_STEP] @ _smoothing(bands)
    lowest = np.minimum.reduce([smooth[first::CELLS_PER_STEP] for first in range(CELLS_PER_STEP)])
    # A running minimum and then a running maximum remove the sounds, and leave changes where they were.
    lowest = _spread(_spread(lowest, reach, np.minimum), reach, np.maximum) + TINY
    # A minimum lies below the mean, by as much as it does in the quiet cells.
    usual = lowest.take(np.flatnonzero(quiet) // CELLS_PER_STEP, axis=0, mode="clip").mean(axis=0)
    spectrum = spectrum + TINY
    rise = np.log(lowest * np.clip(spectrum / usual, 1, 8)) - np.log(spectrum)
    rise[rise.max(axis=1) < -SILENCED] = 0
    if np.abs(rise).max() < STEADY:
        return None
    return spectrum * np.exp(rise * np.clip(2 * np.abs(rise) / STEADY - 1, 0, 1))


@cache
def _smoothing(bands: int) -> Floats:
    weights = np.maximum(2 - np.abs(np.arange(bands)[:, None] - np.arange(bands)), 0)
    return (weights / weights.sum(axis=0)).astype(np.float32)


def _spread(values: NDArray[Any], reach: int, choose: np.ufunc) -> NDArray[Any]:
    """The extreme of each row and its `reach` neighbours on either side."""
    values, width = values.take(np.arange(-reach, len(values) + reach), axis=0, mode="clip"), 1
    while (shift := min(width, 2 * reach + 1 - width)) > 0:
        values, width = choose(values[shift:], values[:-shift]), width + shift
    return values
