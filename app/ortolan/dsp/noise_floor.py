"""The background noise of a recording, estimated from its quiet moments."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ortolan.dsp.bands import Floats

TINY = np.float32(1e-30)
STEADY = 0.6
"""Changes of the background by less than this, in natural logarithms of power (2.6 dB), are taken for chance."""


def noise_floor(power: Floats, cell: int, reach: int = 0) -> tuple[Floats, Floats | None]:
    """The background's spectrum, from `power` (frames, bands) averaged over `cell` frames at a time.

    With a `reach`, also its gain in each frame, or None if it is steady. Only what lasts longer than twice `reach`
    frames counts as a change of the background, such as a fan that starts.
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
    spectrum = cells[usable & (level <= low + 0.25)].mean(axis=0)
    if not reach or count * cell < 4 * reach or not spectrum.any():
        return spectrum, None
    # A running minimum and then a running maximum remove the sounds, and leave steps where they were.
    rise = _spread(_spread(level, reach // cell, np.minimum), reach // cell, np.maximum) - low
    changed = (np.abs(rise) > STEADY) & (np.abs(rise) < 10)
    if not changed.any():
        return spectrum, None
    gain = np.repeat(np.exp(np.where(changed, rise + np.float32(0.15), 0)), cell)
    return spectrum, np.pad(gain, (0, len(power) - len(gain)), "edge")


def _spread(values: NDArray[Any], reach: int, choose: np.ufunc) -> NDArray[Any]:
    """The extreme of each value and its `reach` neighbours on either side."""
    padded = values.take(np.arange(-reach, len(values) + reach), mode="clip")
    return choose.reduce(sliding_window_view(padded, len(values)), axis=0)
