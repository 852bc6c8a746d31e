"""The amplitude envelope that evsonganaly thresholds: band-pass, square, smooth."""

from functools import lru_cache
from typing import Any

import numpy as np
import scipy  # Its `fft` is slow to load, and does so on first use.
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ortolan.core.sound import Samples, Sound, read_padded

Band = tuple[float, float]
"""Lowest and highest frequency, in Hz."""

SMOOTHING_S = 0.002
SILENCE_DB = -140.0
"""The level given to digital silence."""

_ORDER = 512
_FFT_SIZE = 8192
_ULTRASONIC_RATE_HZ = 150_000


def song_band_hz(rate_hz: float) -> tuple[float, float]:
    """The birdsong band, unless the rate shows that the sound is ultrasonic, or is too low to hold it."""
    if rate_hz >= _ULTRASONIC_RATE_HZ:
        return 15_000.0, 0.45 * rate_hz
    high_hz = min(10_000.0, 0.475 * rate_hz)
    return high_hz / 20, high_hz


@lru_cache(maxsize=16)
def _band_pass_spectrum(rate_hz: float, band_hz: Band) -> NDArray[np.complex64]:
    """A Hamming-window filter run forwards and backwards, which delays by exactly `_ORDER` samples."""
    low, high = (2 * edge / rate_hz for edge in band_hz)
    lags = np.arange(_ORDER + 1) - _ORDER / 2
    taps = (high * np.sinc(high * lags) - low * np.sinc(low * lags)) * np.hamming(_ORDER + 1)
    taps /= taps @ np.cos(np.pi * lags * (low + high) / 2)
    return (scipy.fft.rfft(taps, _FFT_SIZE) ** 2).astype(np.complex64)


def envelope(sound: Sound, start: int, stop: int, band_hz: Band | None = None) -> Samples:
    """Smoothed power for each of the frames `start` to `stop`. Adjoining stretches join without a seam.

    A `band_hz` takes the place of the song band. It is cut to what the sample rate holds.
    """
    count = max(min(stop, sound.frames) - start, 0)
    smoothing_s = SMOOTHING_S / getattr(sound, "expansion", 1)  # Sound that had to be slowed has briefer calls.
    if band_hz:
        high_hz = min(band_hz[1], sound.rate_hz / 2)
        band_hz = min(band_hz[0], 0.99 * high_hz), high_hz
        smoothing_s = max(smoothing_s, 2 / sum(band_hz))  # A whole cycle, or a low tone's power would ripple.
    width = max(round(sound.rate_hz * smoothing_s), 1)
    step = _FFT_SIZE - 2 * _ORDER
    blocks = -(-(count + width) // step)
    first = start - width // 2 - _ORDER
    samples = read_padded(sound, first, first + blocks * step + 2 * _ORDER)
    spectra = scipy.fft.rfft(sliding_window_view(samples, _FFT_SIZE)[::step])
    spectra *= _band_pass_spectrum(sound.rate_hz, band_hz or song_band_hz(sound.rate_hz))
    filtered = scipy.fft.irfft(spectra, overwrite_x=True)[:, 2 * _ORDER :]
    power = _moving_sum(np.square(filtered).ravel()[1 : count + width], width)
    power *= np.float32(1 / width)
    return power


def _moving_sum(values: Samples, width: int) -> Samples:
    """Of each `width` neighbours, by doubling the window: quicker than a cumulative sum, and it cannot drift."""
    total, length = values, 1
    for bit in f"{width:b}"[1:]:
        total, length = total[:-length] + total[length:], 2 * length
        if bit == "1":
            total = total[:-1]
            total += values[length:]
            length += 1
    return total


def to_db(power: NDArray[Any]) -> NDArray[Any]:
    return 10 * np.log10(np.maximum(power, 10 ** (SILENCE_DB / 10)))
