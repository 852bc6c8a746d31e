"""Spectrograms for the eye: bytes on a decibel scale, at a cost that follows the picture and not the recording."""

import numpy as np
import scipy  # Its `fft` is slow to load, and does so on first use.
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ortolan.core.sound import Samples, Sound, read_padded

FLOOR_DB = -150.0
"""The level of byte 0. Byte 255 is a full-scale tone, at 0 dB."""
DB_PER_STEP = -FLOOR_DB / 255

MOST_FRAMES_PER_COLUMN = 4096
"""A first look at a wider column takes only this much of its middle, so that ten hours draw as fast as two minutes."""

_WORTH_A_SEEK = 16_384
_CONTRAST_STRETCHES = 64
_LEAST_CONTRAST_DB = 30.0


def default_fft_size(rate_hz: float) -> int:
    return 512 if rate_hz > 20_000 else 256


def default_band_hz(rate_hz: float) -> tuple[float, float]:
    """The range of birdsong, above the rumble of a room; everything for recordings that were made for ultrasound."""
    if rate_hz > 100_000:
        return 0.0, rate_hz / 2
    return (400.0, min(max(rate_hz / 3, 11_000.0), 16_000.0)) if rate_hz >= 22_000 else (0.0, rate_hz / 2)


def columns(
    sound: Sound, start: int, count: int, hop: int, fft_size: int, most_frames: int = MOST_FRAMES_PER_COLUMN
) -> NDArray[np.uint8]:
    """Bytes of shape (fft_size // 2 + 1, count), where column i covers the `hop` frames from `start + i * hop`.

    A wide column holds the maximum over its spectra, because a mean would fade short calls away.
    """
    step = min(hop, fft_size // 2)
    spectra = min(hop, most_frames) // step
    length = (spectra - 1) * step + fft_size
    stretches = _stretches(sound, start + (hop - length) // 2, count, hop, length)
    return _bytes(np.abs(_spectra(stretches, fft_size, step)).max(axis=1))


def _spectra(stretches: Samples, fft_size: int, step: int) -> NDArray[np.complex64]:
    window = np.hanning(fft_size + 1)[:-1].astype(np.float32)
    frames = sliding_window_view(stretches, fft_size, axis=1)[:, ::step]
    return scipy.fft.rfft(frames * (window * (2 / window.sum())), overwrite_x=True)


def _bytes(magnitude: NDArray[np.float32]) -> NDArray[np.uint8]:
    level_db = 20 * np.log10(np.fmax(magnitude, np.float32(10 ** (FLOOR_DB / 20))))
    steps = np.clip((level_db - FLOOR_DB) / DB_PER_STEP + 0.5, 0, 255)
    return np.ascontiguousarray(steps.astype(np.uint8).T)


def _stretches(sound: Sound, start: int, count: int, hop: int, length: int) -> Samples:
    """`count` rows of `length` frames that start `hop` apart: in one read, unless most of it would go unused."""
    if hop <= length + _WORTH_A_SEEK:
        samples = read_padded(sound, start, start + (count - 1) * hop + length)
        return sliding_window_view(samples, length)[::hop]
    return np.stack([read_padded(sound, first, first + length) for first in range(start, start + count * hop, hop)])


def mean_db(image: NDArray[np.uint8]) -> NDArray[np.float64]:
    """The level of each row's mean power."""
    power = 10 ** ((FLOOR_DB + DB_PER_STEP * np.arange(256)) / 10)
    return 10 * np.log10(power[image].mean(axis=1))


def contrast(image: NDArray[np.uint8]) -> tuple[int, int]:
    """The bytes to show as darkest and brightest: just above the background, and the loudest sound."""
    above_hum = image[len(image) // 32 :]
    heard = above_hum[:, above_hum.max(axis=0) > 0]
    if not heard.size:
        return 0, 255
    # The background is judged in the quieter columns, since song can fill most of a recording.
    background = np.percentile(np.percentile(heard, 75, axis=0), 15)
    loudest = np.percentile(heard.max(axis=0), 99)
    low = max(background, loudest - 75 / DB_PER_STEP)
    return round(low), min(round(max(loudest, low + _LEAST_CONTRAST_DB / DB_PER_STEP)), 255)


def recording_contrast(sound: Sound, fft_size: int) -> tuple[int, int]:
    """One contrast for a whole recording, from stretches spread over it, so that panning does not flicker."""
    stretches = spread_stretches(sound, _CONTRAST_STRETCHES, 4 * fft_size)
    return contrast(_bytes(np.abs(_spectra(stretches, fft_size, fft_size // 2)).reshape(-1, fft_size // 2 + 1)))


def spread_stretches(sound: Sound, count: int, length: int) -> Samples:
    """Up to `count` rows of `length` frames, from all over a recording."""
    count = min(count, max(sound.frames // length, 1))
    return _stretches(sound, 0, count, max((sound.frames - length) // max(count - 1, 1), 1), length)


def rows_in_band(band_hz: tuple[float, float], rate_hz: float, fft_size: int) -> slice:
    """The rows of `columns` that cover a band; never none."""
    bin_hz = rate_hz / fft_size
    low = min(int(band_hz[0] / bin_hz), fft_size // 2 - 1)
    return slice(low, max(min(int(np.ceil(band_hz[1] / bin_hz)), fft_size // 2), low + 1) + 1)
