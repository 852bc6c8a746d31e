"""Reading many syllables' sound at once, and the average spectrogram of a type."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import scipy  # Its `fft` is slow to load, and does so on first use.
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ortolan.core.errors import BadFile
from ortolan.core.sound import Samples, Sound, read_padded
from ortolan.core.spans import Span
from ortolan.dsp.spectrogram import default_band_hz

LONGEST_S = 30.0
"""Of a longer sound only the middle is measured, which bounds memory."""
_READ_FRAMES = 1 << 20
_AVERAGE_SHAPE = 220, 180
_AVERAGE_RANGE_DB = 55.0


def excerpts(sound: Sound, bounds: NDArray[np.int64]) -> Iterator[tuple[NDArray[np.intp], list[Samples]]]:
    """The samples of each (start, stop), in batches with their places. A batch costs one read."""
    order = np.argsort(bounds[:, 0], kind="stable")
    starts, sizes, done = bounds[order, 0], np.cumsum(np.diff(bounds[order]).ravel()), 0
    while done < len(order):
        ends = (np.searchsorted(column, column[done] + _READ_FRAMES) for column in (starts, sizes))
        batch = order[done : min(ends)]
        samples = read_padded(sound, int(starts[done]), int(bounds[batch, 1].max()))
        yield batch, [samples[start:stop] for start, stop in (bounds[batch] - starts[done]).tolist()]
        done += len(batch)


class Average(NamedTuple):
    """A type's renditions, lined up at their onsets."""

    image: NDArray[np.uint8]
    """The top row is the highest frequency, and 255 the loudest."""
    span_ms: Span
    top_hz: float
    renditions: int


def average_spectrogram(renditions: Sequence[tuple[Sound, Span]]) -> Average | None:
    """The mean in decibels, so that no loud rendition dominates; None if no rendition can be read."""
    if not renditions:
        return None
    length_s = float(np.clip(np.percentile([stop - start for _, (start, stop) in renditions], 90), 0.01, LONGEST_S))
    start_s, stop_s = -0.08 * length_s, 1.08 * length_s
    top_hz = default_band_hz(min(sound.rate_hz for sound, _ in renditions))[1]
    rows, columns = _AVERAGE_SHAPE
    times_s = start_s + (np.arange(columns) + 0.5) / columns * (stop_s - start_s)
    frequencies_hz = (np.arange(rows)[::-1] + 0.5) / rows * top_hz
    total, count = np.zeros(_AVERAGE_SHAPE), 0
    for sound, (onset_s, _) in renditions:
        size = round(sound.rate_hz * min(120 / top_hz, 0.016))
        starts = np.rint((onset_s + times_s) * sound.rate_hz).astype(int) - size // 2
        try:
            samples = read_padded(sound, starts[0], starts[-1] + size)
        except BadFile:
            continue
        count += 1
        frames = sliding_window_view(samples, size)[starts - starts[0]]
        frames = (frames - frames.mean(axis=1, keepdims=True)) * np.hanning(size).astype(np.float32)
        padded = scipy.fft.next_fast_len(4 * size, real=True)
        bins = np.rint(frequencies_hz * padded / sound.rate_hz).astype(int)
        total += 20 * np.log10(np.abs(scipy.fft.rfft(frames, padded)[:, bins]).T / size + 1e-7)
    if not count:
        return None
    levels_db = total / count
    loudest = levels_db[: -rows // 25].max()  # Above the hum.
    quietest = min(max(np.percentile(levels_db, 20), loudest - _AVERAGE_RANGE_DB), loudest - 10)
    image = np.clip((levels_db - quietest) / (loudest - quietest), 0, 1) ** 1.6 * 255
    return Average(image.astype(np.uint8), (1000 * start_s, 1000 * stop_s), top_hz, count)


def spread(places: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    """At most so many of them, evenly from first to last."""
    return places if len(places) <= most else places[np.linspace(0, len(places) - 1, most).round().astype(int)]
