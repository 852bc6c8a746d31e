import numpy as np
import pytest
import scipy.signal

from ortolan.analysis.acoustics import average_spectrogram
from ortolan.analysis.pitch import PitchWindow, pitch_contour, pitch_hz
from ortolan.analysis.song_dataset import SPECTRAL_MEASURES
from ortolan.analysis.spectral import spectral_measures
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
    decibels, entropies = np.vstack(
        [spectral_measures(each, MIDDLE)[:, :2] for each in (pure, humming, stack, noise)]
    ).T
    assert decibels[:3] == pytest.approx(10 * np.log10([0.005, 0.005, 0.04]), abs=0.1)
    assert entropies[0] < 0.25
    assert entropies[2] - entropies[0] == pytest.approx(np.log(8) / np.log(153), abs=0.02)
    assert 0.97 < entropies[3] <= 1


def test_each_syllable_is_measured_alone_wherever_it_lies():
    sound = tone(3000, seconds=80)
    sound.samples[32_000 * 70 :] *= 0.1
    sound.samples[:3200] = 0
    bounds = np.array([[70, 70.05], [69.95, 70], [1, 69], [5, 5], [0, 0.1], [90, 91], [79.95, 85]])
    decibels = spectral_measures(sound, bounds)[:, 0]
    assert np.allclose(decibels, [-43, -23, -23, np.nan, np.nan, np.nan, -43], atol=0.1, equal_nan=True)


def measured(sound, band_hz=(0, 0), bounds_s=MIDDLE):
    return dict(zip(SPECTRAL_MEASURES, spectral_measures(sound, bounds_s, np.array([band_hz]))[0], strict=True))


@pytest.mark.parametrize("rate_hz", [22_050, 44_100, 96_000])
def test_frequencies_of_a_tone_and_a_sweep(rate_hz):
    assert measured(tone(3021, rate_hz))["peak_freq_hz"] == pytest.approx(3021, abs=6)
    sweep = measured(tone(0, rate_hz, sweep_hz_s=30_000))  # From 3 to 6 kHz, with even energy.
    found = [sweep[name] for name in ("lowest_freq_hz", "highest_freq_hz", "bandwidth_hz")]
    assert found == pytest.approx([3150, 5850, 2700], abs=30)


def test_frequencies_agree_with_a_periodogram():
    noise = np.random.default_rng(1).normal(0, 0.1, 64_000)
    samples = scipy.signal.lfilter(*scipy.signal.butter(2, (2000, 5000), "band", fs=32_000), noise).astype(np.float32)
    hz, power = scipy.signal.periodogram(samples[3200:60_800], 32_000)
    below = np.cumsum(power * ((hz >= 500) & (hz <= 10_000)))
    found = measured(ArraySound(samples, 32_000), bounds_s=np.array([[0.1, 1.9]]))
    expected = np.interp([0.05, 0.95], below / below[-1], hz)
    assert [found["lowest_freq_hz"], found["highest_freq_hz"]] == pytest.approx(expected, abs=15)


def test_signal_to_noise_is_against_the_background_in_the_same_band():
    sound = tone(1, level=0, noise=0.01, seconds=3)
    sound.samples[3200:6400] += tone(3000).samples[:3200]
    for band_hz, width_hz in (((0, 0), 9500), ((2000, 4000), 2000)):
        expected = 10 * np.log10(0.005 / (1e-4 * width_hz / 16_000))
        assert measured(sound, band_hz)["snr_db"] == pytest.approx(expected, abs=1.3)


def test_wiener_entropy_modulation_and_goodness_of_pitch():
    noise, pure = measured(tone(1, level=0, noise=0.1)), measured(tone(3000, noise=1e-4))
    stack = measured(tone(600, harmonics=range(1, 26), level=0.02, noise=1e-3))
    # For two tapers, white noise has the expected logarithm of a chi-squared with four degrees of freedom.
    assert noise["wiener_entropy"] == pytest.approx(1 - np.euler_gamma - np.log(2), abs=0.04)
    assert pure["wiener_entropy"] < -5 < stack["wiener_entropy"] < -0.6
    assert stack["goodness_of_pitch"] > 2.5 * max(noise["goodness_of_pitch"], pure["goodness_of_pitch"])
    angles = [measured(tone(1000, sweep_hz_s=slope))["frequency_modulation_deg"] for slope in (0, 10_000, 40_000)]
    assert angles[0] < 1 < 10 < angles[1] < 45 < angles[2] < 90


def test_a_box_is_measured_in_its_own_band():
    both = ArraySound(tone(350).samples + tone(6000, level=0.01).samples, 32_000)
    low, high = measured(both, (200, 600)), measured(both, (5000, 7000))
    assert (low["peak_freq_hz"], high["peak_freq_hz"]) == pytest.approx((350, 6000), abs=8)
    assert (low["amplitude_db"], high["amplitude_db"]) == pytest.approx((-23, -43), abs=0.2)
    assert np.isnan(list(measured(both, (20_000, 30_000)).values())).all()


def test_a_contour_follows_a_sweep_to_the_offset():
    found = pitch_contour(
        tone(2000, sweep_hz_s=5000), (0.1, 0.15), PitchWindow(1, 2, 1500, 3500), np.array([0, 0.04, 0.06])
    )
    assert found == pytest.approx([2500, 2700, np.nan], rel=0.003, nan_ok=True)


def test_the_average_lines_renditions_up_across_sample_rates():
    sweeps = [tone(hz, rate_hz, sweep_hz_s=20_000) for hz, rate_hz in ((1000, 32_000), (2000, 44_100))]
    average = average_spectrogram([(sweeps[0], (0.1, 0.2)), (sweeps[1], (0.05, 0.15))])
    rows, columns = average.image.shape
    assert (1 - average.image[:, columns // 2].argmax() / rows) * average.top_hz == pytest.approx(4000, abs=80)
