import numpy as np
import pytest

from ortolan.core.sound import ArraySound
from ortolan.dsp import spectrogram

RATE_HZ = 32_000


def decibels(image):
    return image * spectrogram.DB_PER_STEP + spectrogram.FLOOR_DB


def call_at(start, frames=64_000):
    samples = np.zeros(frames, np.float32)
    samples[start : start + 800] = 0.1 * np.sin(2 * np.pi * 4000 * np.arange(800) / RATE_HZ)
    return ArraySound(samples, RATE_HZ)


@pytest.mark.parametrize("hop", [16, 256, 4096])
def test_a_short_call_keeps_its_place_pitch_and_level_at_any_zoom(hop):
    image = spectrogram.columns(call_at(30_000), 0, 64_000 // hop, hop, 512)
    row, column = np.unravel_index(image.argmax(), image.shape)
    assert row * RATE_HZ / 512 == 4000
    assert 30_000 - hop <= column * hop <= 30_800
    assert decibels(image.max()) == pytest.approx(-20, abs=0.6)


def test_tiles_join_without_a_seam():
    sound = call_at(6000)
    halves = [spectrogram.columns(sound, start, 100, 64, 512) for start in (0, 6400)]
    assert np.array_equal(np.hstack(halves), spectrogram.columns(sound, 0, 200, 64, 512))


def test_ten_hours_cost_no_more_reading_than_the_screen_needs():
    class Endless:
        rate_hz, frames, frames_read = RATE_HZ, 36_000 * RATE_HZ, 0

        def read(self, start, stop):
            self.frames_read += stop - start
            return np.zeros(stop - start, np.float32)

    sound = Endless()
    assert spectrogram.columns(sound, 0, 256, sound.frames // 256, 512).shape == (257, 256)
    assert sound.frames_read < 256 * 5000


def test_contrast_follows_the_gain_and_survives_silence_and_nan():
    noisy = call_at(30_000).samples + np.random.default_rng(0).normal(0, 1e-3, 64_000).astype(np.float32)
    loud, quiet = (spectrogram.recording_contrast(ArraySound(noisy * gain, RATE_HZ), 512) for gain in (1, 0.1))
    assert decibels(np.array(loud)) - decibels(np.array(quiet)) == pytest.approx(20, abs=1)
    for value in (0, np.nan):
        assert spectrogram.recording_contrast(ArraySound(np.full(99, value, np.float32), RATE_HZ), 512) == (0, 255)
