"""The measures of each syllable's spectrum, in the order of `SPECTRAL_MEASURES`."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import scipy  # Its `fft` is slow to load, and does so on first use.
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ortolan.analysis.acoustics import LONGEST_S, excerpts
from ortolan.analysis.song_dataset import SPECTRAL_MEASURES
from ortolan.core.sound import Samples, Sound, read_padded
from ortolan.dsp.envelope import song_band_hz

_HOP_S = 0.008
_ENERGY_SHARES = 0.05, 0.95
"""Below the lowest and the highest frequency, as in Raven's Freq 5% and Freq 95%."""
_BACKGROUND_S, _BACKGROUND_FRAMES, _QUIETEST = 10.0, 100, 10
_TAPERED_S = 409 / 44_100
"""Sound Analysis Pro's frame."""
_HIGHEST_FUNDAMENTAL_HZ = 1830.0
_TINY = 1e-30

# Once it has freed a block this large, glibc reuses freed memory. Fresh pages for each batch double the time taken.
np.empty(30 << 20, np.uint8)


def spectral_measures(
    sound: Sound, bounds_s: NDArray[Any], bands_hz: NDArray[Any] | None = None
) -> NDArray[np.float32]:
    """For (n, 2) bounds, a row each. A point or digital silence gives NaN.

    Each is measured in its box's band, or where that is (0, 0) in the song band, so that hum and rumble do not count.
    """
    excess_s = np.maximum(np.diff(bounds_s) - LONGEST_S, 0) / 2
    bounds = np.rint(np.clip((bounds_s + excess_s * [1, -1]) * sound.rate_hz, 0, sound.frames)).astype(np.int64)
    bands_hz = np.zeros((len(bounds), 2)) if bands_hz is None else bands_hz
    bands = np.where(bands_hz[:, 1:] > 0, bands_hz, song_band_hz(sound.rate_hz)) / sound.rate_hz
    hop = scipy.fft.next_fast_len(max(round(_HOP_S * sound.rate_hz), 8), real=True)
    # The squares of half-overlapping sine windows add up to one, so the spectra hold exactly the syllable's energy.
    window = np.sin(np.pi * (np.arange(2 * hop) + 0.5) / (2 * hop)).astype(np.float32)
    blocks, block_of = np.unique(bounds[:, 0] // round(_BACKGROUND_S * sound.rate_hz), return_inverse=True)
    backgrounds = np.array([_background(sound, block, window) for block in blocks.tolist()])
    table = np.empty((len(bounds), len(SPECTRAL_MEASURES)), np.float32)
    for batch, pieces in excerpts(sound, bounds):
        lengths = np.diff(bounds[batch]).ravel()
        edges = np.concatenate([[0], np.cumsum(-(-lengths // hop) + 1)])
        spaced, starts = np.zeros((edges[-1] + 1) * hop, np.float32), (edges[:-1] + 1) * hop
        for start, piece in zip(starts.tolist(), pieces, strict=True):
            # A recorder's offset from zero would become a click at each end.
            np.subtract(piece, piece.sum() / max(len(piece), 1), out=spaced[start : start + len(piece)])
        inside = _in_band(bands[batch], 2 * hop)
        power = np.add.reduceat(_power(sliding_window_view(spaced, 2 * hop)[::hop] * window), edges[:-1]) * inside
        energy = power.sum(axis=1)
        silent = energy == 0
        energy[silent] = 1
        shares, level = power / energy[:, None], energy / (hop * np.maximum(lengths, 1))
        entropy = -(shares * np.log(np.maximum(shares, _TINY))).sum(axis=1) / np.log(np.maximum(inside.sum(axis=1), 2))
        peak, lowest, highest = (bins * sound.rate_hz / (2 * hop) for bins in _frequency_bins(shares))
        noise = (backgrounds[block_of[batch]] * inside).sum(axis=1) / hop**2
        snr_db = 10 * np.log10(level / np.where(noise > 0, noise, np.nan))
        tapered = _multitaper(spaced, starts, lengths, bands[batch], sound.rate_hz)
        columns = 10 * np.log10(level), entropy, peak, lowest, highest, highest - lowest, snr_db, *tapered
        table[batch] = np.where(silent[:, None], np.nan, np.column_stack(columns))
    return table


def _power(frames: NDArray[Any]) -> NDArray[np.float32]:
    return np.square(np.abs(scipy.fft.rfft(frames, overwrite_x=True)))


def _in_band(bands: NDArray[Any], size: int) -> NDArray[np.bool_]:
    """For bands in cycles a sample, the bins of a transform of this size."""
    bins, (low, high) = np.arange(size // 2 + 1), np.rint(bands * size).T
    return (bins >= low[:, None]) & (bins <= high[:, None])


def _frequency_bins(shares: NDArray[Any]) -> list[NDArray[Any]]:
    """The peak, lowest and highest of each spectrum, between bins."""
    levels = np.log(np.maximum(np.pad(shares, ((0, 0), (1, 1))), _TINY))
    before, here, after = levels[:, :-2], levels[:, 1:-1], levels[:, 2:]
    # A parabola through each summit, since a harmonic that falls between bins would lose to a weaker one.
    summit = (here >= before) & (here >= after) & (np.minimum(before, after) > -60)
    shift = (after - before) / np.maximum(2 * (2 * here - before - after), 1e-6) * summit
    rows, peak = np.arange(len(shares)), (here + (after - before) * shift / 4).argmax(axis=1)
    found, below = [peak + shift[rows, peak]], np.cumsum(shares, axis=1)
    for share in _ENERGY_SHARES:
        reached = (below >= share).argmax(axis=1)
        found.append(reached + 0.5 - (below[rows, reached] - share) / np.maximum(shares[rows, reached], 1e-9))
    return found


def _background(sound: Sound, block: int, window: Samples) -> NDArray[Any]:
    """The mean spectrum of the quietest tenth of a stretch. Stretches are fixed, so no label changes it."""
    length = min(round(_BACKGROUND_S * sound.rate_hz), sound.frames)
    start = min(block * length, sound.frames - length)
    frames = sliding_window_view(read_padded(sound, start, start + max(length, len(window))), len(window))
    frames = frames[np.linspace(0, len(frames) - 1, _BACKGROUND_FRAMES).astype(int)]
    power = _power((frames - frames.mean(axis=1, keepdims=True)) * window)
    loudness = power @ _in_band(np.array([song_band_hz(sound.rate_hz)]) / sound.rate_hz, len(window))[0]
    return power[np.argsort(loudness)[:_QUIETEST]].mean(axis=0)


@lru_cache(maxsize=8)
def _tapers(size: int) -> NDArray[np.float32]:
    from scipy.signal.windows import dpss

    return dpss(size, 1.5, 2).astype(np.float32)


def _multitaper(
    samples: Samples, starts: NDArray[Any], lengths: NDArray[Any], bands: NDArray[Any], rate_hz: float
) -> Sequence[NDArray[Any]]:
    """Wiener entropy, frequency modulation and goodness of pitch as in Sound Analysis Pro: means over frames."""
    size = scipy.fft.next_fast_len(max(round(_TAPERED_S * rate_hz), 16), real=True)
    room = np.maximum(lengths - size, 0)
    counts = -(-room // (size // 2)) + 1
    owner, firsts = np.repeat(np.arange(len(counts)), counts), np.cumsum(counts) - counts
    along = (np.arange(len(owner)) - firsts[owner]) * room[owner] // np.maximum(counts - 1, 1)[owner]
    frames = sliding_window_view(np.pad(samples, (0, size)), size)[starts[owner] + along]
    first, second = (scipy.fft.rfft(frames * taper, overwrite_x=True) for taper in _tapers(size))
    magnitude = np.maximum(np.abs(first), np.float32(1e-15))
    cepstrum = scipy.fft.irfft(np.log(magnitude), size)
    goodness = cepstrum[:, min(max(int(rate_hz / _HIGHEST_FUNDAMENTAL_HZ), 1), size // 2 - 1) : size // 2].max(axis=1)
    inside = _in_band(bands, size)
    anywhere = np.flatnonzero(inside.any(axis=0)).tolist() or [0]
    used = slice(anywhere[0], anywhere[-1] + 1)
    first, second, weights = first[:, used], second[:, used], inside[:, used].astype(np.float32)[owner]
    power, bins = np.square(magnitude[:, used]) + np.square(np.abs(second)), np.maximum(weights.sum(axis=1), 1)
    log_mean = np.log(np.maximum(np.einsum("ij,ij->i", power, weights) / bins, _TINY))
    wiener = np.einsum("ij,ij->i", np.log(power), weights) / bins - log_mean
    # The two tapers' cross-spectrum holds the derivatives of power by time and by frequency.
    cross = first * second.conj() * weights
    angle = np.arctan2(np.maximum((-cross.real).max(axis=1), 0), np.maximum(cross.imag.max(axis=1), 0))
    measurable = (lengths >= size // 2) & (inside.sum(axis=1) >= 3)
    means = (np.add.reduceat(each, firsts) / counts for each in (wiener, np.degrees(angle), goodness))
    return [np.where(measurable, each, np.nan) for each in means]
