"""The envelope and the waveform as the columns of a picture. Like `spectrogram.columns`, each holds a maximum."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ortolan.core.sound import ArraySound, Samples, Sound, read_padded
from ortolan.dsp.envelope import SILENCE_DB, Band, envelope, to_db
from ortolan.dsp.spectrogram import spread_stretches


def envelope_columns(sound: Sound, start: int, count: int, hop: int, band_hz: Band | None, most_frames: int) -> Samples:
    """The highest level in each column, in dB."""

    def power(first: int, stop: int) -> Samples:
        return np.pad(found := envelope(sound, first, stop, band_hz), (0, stop - first - len(found)))

    return to_db(np.nan_to_num(_rows(power, sound, start, count, hop, most_frames).max(axis=1)))


def waveform_columns(sound: Sound, start: int, count: int, hop: int, most_frames: int) -> NDArray[np.float32]:
    """Shape (2, count): how far each column reaches below zero, and how far above."""
    rows = _rows(lambda first, stop: read_padded(sound, first, stop), sound, start, count, hop, most_frames)
    return np.stack([-rows.min(axis=1), rows.max(axis=1)])


def envelope_range_db(sound: Sound, band_hz: Band | None) -> tuple[float, float]:
    sample = ArraySound(np.nan_to_num(spread_stretches(sound, 40, 4096)).ravel(), sound.rate_hz)
    # The joins between stretches click, so only their middles count.
    levels = to_db(envelope(sample, 0, sample.frames, band_hz).reshape(-1, 4096)[:, 512:-512:32])
    levels = levels[levels > SILENCE_DB]
    low, high = np.percentile(levels, (3, 100)) if len(levels) else (-100, -60)
    return float(low) - 4, float(max(high, low + 35)) + 6


def _rows(
    read: Callable[[int, int], Samples], sound: Sound, start: int, count: int, hop: int, most_frames: int
) -> Samples:
    """A row of frames for each column: all of them, or the middle `most_frames`. Past the end there is silence."""
    used, inside = min(hop, most_frames), min(count, max(-(-(sound.frames - start) // hop), 0))
    rows = np.zeros((count, used), np.float32)
    if used == hop:
        rows[:inside] = read(start, start + inside * hop).reshape(-1, hop)
    else:
        for column in range(inside):
            first = start + column * hop + (hop - used) // 2
            rows[column] = read(first, first + used)
    return rows
