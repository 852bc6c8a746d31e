"""Each syllable's amplitude and spectral entropy, and the average spectrogram of a type."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ortolan.core.errors import BadFile
from ortolan.core.sound import Samples, Sound, read_padded
from ortolan.core.spans import Span
from ortolan.dsp.envelope import song_band_hz
from ortolan.dsp.spectrogram import default_band_hz

_HOP_S = 0.008
_LONGEST_S = 30.0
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


def amplitude_and_entropy(sound: Sound, bounds_s: NDArray[Any]) -> NDArray[np.float32]:
    """For (n, 2) bounds: RMS in dB of full scale, and the entropy of the power spectrum from 0 to 1 (white noise).

    Both are within the song band, so that hum and rumble do not count. A point or digital silence gives NaN.
    """
    excess_s = np.maximum(np.diff(bounds_s) - _LONGEST_S, 0) / 2
    bounds = np.rint(np.clip((bounds_s + excess_s * [1, -1]) * sound.rate_hz, 0, sound.frames)).astype(np.int64)
    hop = scipy.fft.next_fast_len(max(round(_HOP_S * sound.rate_hz), 8), real=True)
    low, high = (round(edge_hz * 2 * hop / sound.rate_hz) for edge_hz in song_band_hz(sound.rate_hz))
    # The squares of half-overlapping sine windows add up to one, so the spectra hold exactly the syllable's energy.
    window = np.sin(np.pi * (np.arange(2 * hop) + 0.5) / (2 * hop)).astype(np.float32)
    table = np.empty((len(bounds), 2), np.float32)
    for batch, pieces in excerpts(sound, bounds):
        lengths = np.diff(bounds[batch]).ravel()
        edges = np.concatenate([[0], np.cumsum(-(-lengths // hop) + 1)])
        spaced = np.zeros((edges[-1] + 1) * hop, np.float32)
        for start, piece in zip(((edges[:-1] + 1) * hop).tolist(), pieces, strict=True):
            # A recorder's offset from zero would become a click at each end.
            np.subtract(piece, piece.sum() / max(len(piece), 1), out=spaced[start : start + len(piece)])
        spectra = scipy.fft.rfft(sliding_window_view(spaced, 2 * hop)[::hop] * window, overwrite_x=True)
        power = np.add.reduceat(np.square(np.abs(spectra[:, low : high + 1])), edges[:-1])
        energy = power.sum(axis=1)
        energy[energy == 0] = np.nan
        shares = power / energy[:, None]
        table[batch, 0] = 10 * np.log10(energy / (hop * np.maximum(lengths, 1)))
        table[batch, 1] = -(shares * np.log(np.maximum(shares, 1e-30))).sum(axis=1) / np.log(power.shape[1])
    return table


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
    length_s = float(np.clip(np.percentile([stop - start for _, (start, stop) in renditions], 90), 0.01, _LONGEST_S))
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
