import numpy as np
import pytest

from ortolan.analysis.acoustics import amplitude_and_entropy, average_spectrogram
from ortolan.analysis.pitch import PitchWindow, pitch_hz
from ortolan.core.errors import OrtolanError
from ortolan.core.sound import ArraySound
from tests.support import praat
from tests.support.corpus import needs_shared

MIDDLE = np.array([[0.1, 0.2]])


def tone(hz, rate_hz=32_000, harmonics=(1,), level=0.1, noise=0.0, sweep_hz_s=0.0, seconds=0.3):
    time_s = np.arange(round(seconds * rate_hz)) / rate_hz
    phase = 2 * np.pi * (hz * time_s + sweep_hz_s * time_s**2 / 2)
    samples = level * sum(np.sin(k * phase + k) for k in harmonics if k * hz < rate_hz / 2)
    return ArraySound((samples + np.random.default_rng(0).normal(0, noise, len(time_s))).astype(np.float32), rate_hz)


@pytest.mark.parametrize("rate_hz", [22_050, 32_000, 44_100, 96_000])
@pytest.mark.parametrize("hz", [123.4, 587.3, 2345.6, 7040.0])
@pytest.mark.parametrize("harmonics", [(1,), (1, 2, 3, 4)])
def test_pitch_of_tones(hz, rate_hz, harmonics):
    sound = tone(hz, rate_hz, harmonics, noise=0.003)
    assert pitch_hz(sound, MIDDLE, PitchWindow(30, 60, 0.7 * hz, 1.4 * hz))[0] == pytest.approx(hz, rel=0.002)


def test_pitch_of_ultrasound_a_missing_fundamental_and_a_wide_range():
    assert pitch_hz(tone(71_000, 300_000), MIDDLE, PitchWindow(5, 9, 5e4, 9e4)) == pytest.approx([71_000], rel=0.002)
    stack = tone(610, harmonics=range(3, 10), noise=0.01)
    assert pitch_hz(stack, MIDDLE, PitchWindow(20, 60, 400, 900)) == pytest.approx([610], rel=0.002)
    for sound, hz in ((stack, 610), (tone(2500, harmonics=(1, 2), noise=0.01), 2500)):
        assert pitch_hz(sound, MIDDLE, PitchWindow(20, 60, 200, 8000)) == pytest.approx([hz], rel=0.002)


def test_pitch_is_measured_in_the_window_despite_hum():
    sweep = tone(2000, sweep_hz_s=5000)
    sound = ArraySound(sweep.samples + tone(50, level=0.6).samples + np.float32(0.2), 32_000)
    found = pitch_hz(sound, np.array([[0.1, 0.2], [0.0, 0.1]]), PitchWindow(20, 40, 1500, 3500))
    assert found == pytest.approx([2650, 2150], rel=0.002)


def test_no_pitch_is_made_up():
    window = PitchWindow(30, 60, 1500, 3000)
    assert np.isnan(
        pitch_hz(tone(2000, level=0, noise=0.1, seconds=5), np.arange(40)[:, None] / 10 + MIDDLE, window)
    ).all()
    assert np.isnan(pitch_hz(tone(2000, level=0), MIDDLE, window))
    assert np.isnan(pitch_hz(tone(2000), np.array([[0.1, 0.12], [0.1, 0.1], [9, 9.1]]), window)).all()
    assert np.isnan(pitch_hz(tone(2000), MIDDLE, PitchWindow(30, 60, 20_000, 30_000)))


@needs_shared
@pytest.mark.skipif(not praat.PRAAT, reason="Praat is not installed")
@pytest.mark.parametrize("bird", ["gy6or6", "G402"])
def test_pitch_agrees_with_praat(bird, tmp_path):
    pairs = praat.compare(bird, tmp_path, most=15)
    assert len(pairs) >= 2
    for label, (ours, theirs) in pairs.items():
        assert np.isfinite(ours).sum() > 0.7 * np.isfinite(theirs).sum(), label
        assert np.nanmedian(np.abs(ours / theirs - 1)) < 0.01, label


@pytest.mark.parametrize("text", ["20-40ms,2000-2600Hz", " 0,02 - 0.04 s; 2–2,6 kHz", "20-40 ms, 2000-2600 Hz"])
def test_a_window_as_people_type_it(text):
    assert PitchWindow.parse(text) == PitchWindow(20, 40, 2000, 2600)


@pytest.mark.parametrize("text", ["20-40,2000-2600", "40-20ms,2000-2600Hz", "20-40ms,2-3Hz", "20-40ms,900-900Hz"])
def test_a_window_that_cannot_work(text):
    with pytest.raises(OrtolanError, match="pitch window"):
        PitchWindow.parse(text)


@pytest.mark.parametrize("rate_hz", [32_000, 44_100, 96_000])
def test_amplitude_and_entropy(rate_hz):
    pure = tone(3000, rate_hz)
    humming = ArraySound(pure.samples + tone(50, rate_hz).samples + np.float32(0.3), rate_hz)
    stack, noise = tone(1000, rate_hz, range(1, 9)), tone(1, rate_hz, level=0, noise=0.1)
    decibels, entropies = np.vstack([amplitude_and_entropy(each, MIDDLE) for each in (pure, humming, stack, noise)]).T
    assert decibels[:3] == pytest.approx(10 * np.log10([0.005, 0.005, 0.04]), abs=0.1)
    assert entropies[0] < 0.25
    assert entropies[2] - entropies[0] == pytest.approx(np.log(8) / np.log(153), abs=0.02)
    assert 0.97 < entropies[3] <= 1


def test_each_syllable_is_measured_alone_wherever_it_lies():
    sound = tone(3000, seconds=80)
    sound.samples[32_000 * 70 :] *= 0.1
    sound.samples[:3200] = 0
    bounds = np.array([[70, 70.05], [69.95, 70], [1, 69], [5, 5], [0, 0.1], [90, 91], [79.95, 85]])
    decibels = amplitude_and_entropy(sound, bounds)[:, 0]
    assert np.allclose(decibels, [-43, -23, -23, np.nan, np.nan, np.nan, -43], atol=0.1, equal_nan=True)


def test_the_average_lines_renditions_up_across_sample_rates():
    sweeps = [tone(hz, rate_hz, sweep_hz_s=20_000) for hz, rate_hz in ((1000, 32_000), (2000, 44_100))]
    average = average_spectrogram([(sweeps[0], (0.1, 0.2)), (sweeps[1], (0.05, 0.15))])
    rows, columns = average.image.shape
    assert (1 - average.image[:, columns // 2].argmax() / rows) * average.top_hz == pytest.approx(4000, abs=80)
