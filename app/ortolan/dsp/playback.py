"""A stretch of a recording as blocks for a sound device: resampled, filtered, shifted down, and loud enough to hear."""

from collections.abc import Iterator

import numpy as np

from ortolan.core.sound import Samples, Sound, read_padded
from ortolan.core.spans import Span
from ortolan.dsp import spectrogram
from ortolan.dsp.envelope import Band

HIGHEST_AUDIBLE_HZ = 16_000.0

_UNIT = 1024
_UNITS_PER_BLOCK = 4
_FADE_S = 0.002
_EDGE_BINS = 24
_GAIN_FROM_FRAMES = 1 << 19
_MOST_GAIN, _MOST_GAIN_IN_A_BAND = 10.0, 100.0
_HETERODYNE_PITCH_HZ = 4000.0


def blocks(
    sound: Sound, span: Span, rate_hz: float, band_hz: Band | None = None, carrier_hz: float = 0.0
) -> Iterator[Samples]:
    """A stretch at another sample rate, without what lies outside the band or above the new Nyquist frequency.

    With a carrier it is heterodyned, as in a bat detector: each frequency is heard as its distance from the carrier.
    """
    start, stop = (round(time_s * sound.rate_hz) for time_s in span)
    opening = np.nan_to_num(sound.read(start, min(stop, start + _GAIN_FROM_FRAMES)))
    peak = np.abs(_filtered(opening, sound.rate_hz, band_hz)).max(initial=1e-9)
    gain = min(0.7 / float(peak), _MOST_GAIN_IN_A_BAND if band_hz else _MOST_GAIN)
    unit = max(round(_UNIT * sound.rate_hz / rate_hz), 1)
    fade = max(_FADE_S * sound.rate_hz, 1)
    for first in range(start, stop, _UNITS_PER_BLOCK * unit):
        # A spare unit on each side takes the FFT's wrap-around, so that blocks join without a click.
        frames = np.arange(first - unit, first + (_UNITS_PER_BLOCK + 1) * unit)
        samples = np.nan_to_num(read_padded(sound, int(frames[0]), int(frames[-1]) + 1))
        faded = samples * np.clip(np.minimum(frames - start, stop - frames) / fade, 0, 1)
        heard = _filtered(faded, sound.rate_hz, band_hz)
        if carrier_hz:
            heard = 2 * heard * np.cos(2 * np.pi * carrier_hz / sound.rate_hz * frames)
        resampled = np.fft.irfft(np.fft.rfft(heard), (_UNITS_PER_BLOCK + 2) * _UNIT) * (gain * _UNIT / unit)
        yield np.clip(resampled[_UNIT:-_UNIT], -1, 1).astype(np.float32)


def heterodyne_carrier_hz(sound: Sound, span: Span, band_hz: Band) -> float:
    """A carrier that brings the frequency that stands out most in a band down to an easy pitch."""
    start, stop = (round(time_s * sound.rate_hz) for time_s in span)
    size, count = 512, 256
    image = spectrogram.columns(sound, start, count, max((stop - start) // count, 1), size).astype(float)
    rows = spectrogram.rows_in_band(band_hz, sound.rate_hz, size)
    # A steady whine is loud too, so what rises above its own background counts twice.
    standing_out = 2 * image[rows].max(axis=1) - np.median(image[rows], axis=1)
    return max((rows.start + int(standing_out.argmax())) * sound.rate_hz / size - _HETERODYNE_PITCH_HZ, 0.0)


def _filtered(samples: Samples, rate_hz: float, band_hz: Band | None) -> Samples:
    """The band passes whole. Its edges slope outwards, because a sheer one would ring from block to block."""
    if band_hz is None or not len(samples):
        return samples
    frequencies = np.fft.rfftfreq(len(samples), 1 / rate_hz)
    outside_hz = np.maximum(band_hz[0] - frequencies, frequencies - band_hz[1])
    slope = np.clip(outside_hz * len(samples) / (_EDGE_BINS * rate_hz), 0, 1)
    return np.fft.irfft(np.fft.rfft(samples) * np.cos(slope * np.pi / 2) ** 2, len(samples)).astype(np.float32)
