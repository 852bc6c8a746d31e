import numpy as np
import pytest

from ortolan.core.sound import ArraySound
from ortolan.dsp.nicholson import LONGEST_GAP_S, acoustic_features, neighbour_features
from ortolan.dsp.resampling import at_rate
from ortolan.dsp.tachibana import relative_to_level, tachibana_features
from tests.support.songs import song

RATE_HZ = 32_000


def tone(*frequencies_hz, rate_hz=RATE_HZ):
    time_s = np.arange(round(rate_hz)) / rate_hz
    return ArraySound(sum(0.1 * np.sin(2 * np.pi * f * time_s + 1) for f in frequencies_hz).astype(np.float32), rate_hz)


def by_definition(samples, start, stop):
    """The 532 features, one frame at a time and in double precision."""
    wave = np.diff(samples[start - 1 : stop].astype(float))
    frames = [wave[at : at + 256] * np.hanning(258)[1:-1] for at in range(0, len(wave) - 255, 64)]
    full = np.abs(np.fft.fft(frames)) + 1e-7
    spectra, cepstra = full[:, 1:129], np.fft.ifft(np.log(full)).real[:, 1:129]
    hz, shapes = np.arange(1, 129) * RATE_HZ / 256, []
    for spectrum, cepstrum in zip(spectra, cepstra, strict=True):
        centroid = np.average(hz, weights=spectrum)
        variance, third, fourth = (np.average((hz - centroid) ** power, weights=spectrum) for power in (2, 3, 4))
        period = 5 + cepstrum[4:64].argmax()
        flatness = np.exp(np.log(spectrum).mean()) / spectrum.mean()
        moments = [centroid, variance**0.5, third / variance**1.5, fourth / variance**2]
        pitch = [RATE_HZ / period, cepstrum[period - 1]]
        shapes.append([*moments, flatness, np.polyfit(hz, spectrum, 1)[0], *pitch, 20 * np.log10(spectrum.mean())])

    def means(x):
        x = np.array(x)
        return [*x.mean(axis=0), *np.abs(-2 * x[:-4] - x[1:-3] + x[3:-1] + 2 * x[4:]).mean(axis=0)]

    duration_s, crossings = (stop - start) / RATE_HZ, np.diff(samples[start : stop + 1] < 0).sum()
    return [*means(20 * np.log10(spectra)), *means(cepstra), duration_s, crossings / duration_s, *means(shapes)]


def test_tachibanas_features_follow_their_definition_for_segments_that_overlap():
    sound, syllables = song(0)
    starts = [round(each.onset_s * RATE_HZ / 64) * 64 for each in syllables[4:9]]
    bounds = np.array([(start, start + length) for start in starts for length in (1700, 5000)])[::-1]
    expected = [by_definition(sound.samples, *span) for span in bounds]
    table = tachibana_features(sound, bounds / RATE_HZ)
    assert table.shape == (10, 532)
    assert (np.abs(table - expected) <= 2e-3 * np.abs(expected).max(axis=0)).all()


@pytest.mark.parametrize("measure", [tachibana_features, acoustic_features])
@pytest.mark.parametrize("rate_hz", [4000, 32_000, 300_000])
def test_silence_points_and_segments_beyond_the_end_give_finite_features(measure, rate_hz):
    bounds_s = np.array([(0, 0), (0, 0.001), (0.2, 0.5), (0.99, 1.2), (5, 6)])
    for sound in (ArraySound(np.zeros(rate_hz, np.float32), rate_hz), tone(1000, rate_hz=rate_hz)):
        assert np.isfinite(measure(sound, bounds_s)).all()
        assert len(measure(sound, np.empty((0, 2)))) == 0


def test_relative_to_level_only_the_amplitude_follows_the_gain():
    sound, syllables = song(0)
    bounds_s = np.array([each.span for each in syllables])
    louder = ArraySound(4 * sound.samples, RATE_HZ)
    before, after = (relative_to_level(tachibana_features(each, bounds_s)) for each in (sound, louder))
    assert np.flatnonzero(np.abs(after - before).mean(axis=0) > 0.05 * before.std(axis=0)).tolist() == [522]


def test_acoustic_features_of_a_low_tone_that_turns_into_high_noise():
    noise = np.diff(np.random.default_rng(0).normal(0, 0.05, RATE_HZ + 3), 3).astype(np.float32)
    sound = ArraySound(np.r_[tone(2000).samples, noise], RATE_HZ)
    low, high, changing = acoustic_features(sound, np.array([(0.1, 0.4), (1.1, 1.4), (0.9, 1.1)]))
    assert low[:2] == pytest.approx([0.3, 20 * np.log10(0.1 / np.sqrt(2))], rel=0.01)
    assert low[2] < 2 < 4 < high[2]
    assert low[3] < -30 < 5 < high[3]
    assert changing[4] > 2 and changing[5] > 30


def test_neighbours_stop_at_the_edges_of_a_song():
    sequence_s = np.array([(1.0, 1.1), (1.15, 1.35), (5.0, 5.05)])
    far = LONGEST_GAP_S
    expected = np.array([(0, 0.2, far, 0.05), (0.1, 0, 0.05, far), (0, 0, far, far)])
    assert neighbour_features(sequence_s, sequence_s) == pytest.approx(expected)


@pytest.mark.parametrize("source_hz", [22_050, 44_100, 24_414.0625, 96_000])
def test_a_resampled_sound_is_the_same_tone_in_pieces_as_whole(source_hz):
    sound = at_rate(tone(3000, rate_hz=source_hz), RATE_HZ)
    assert sound.frames == RATE_HZ
    pieces = np.concatenate([sound.read(start, start + 777) for start in range(0, RATE_HZ + 1000, 777)])
    assert pieces[500:-500] == pytest.approx(tone(3000).samples[500:-500], abs=0.04 if source_hz % 1 else 0.001)
