import numpy as np
import pytest

from ortolan.dsp import gfcc

BAND_HZ = (400.0, 7200.0)


def powers_of(signal, rate_hz, window_s=0.02):
    samples = signal(np.arange(rate_hz // 4) / rate_hz).astype(np.float32)
    starts = np.round(np.arange(10) * 0.01 * rate_hz).astype(np.intp)
    return gfcc.filter_powers(samples, starts, round(window_s * rate_hz), rate_hz, BAND_HZ)


def test_the_greenwood_scale_spans_the_hearing_range():
    low, middle, high = gfcc.greenwood_hz(np.array([0, 0.5, 1]), BAND_HZ)
    assert (low, high) == pytest.approx(BAND_HZ)
    assert middle == pytest.approx(400 / 0.12 * (np.sqrt(7200 * 0.12 / 400 + 0.88) - 0.88))


def test_a_tone_falls_in_its_filter_with_its_power():
    centre_hz = gfcc.filter_edges_hz(BAND_HZ)[11]
    powers, energies = powers_of(lambda time_s: 0.2 * np.sin(2 * np.pi * centre_hz * time_s) + 0.5, 32_000)
    assert (powers.argmax(axis=1) == 10).all()
    assert powers.sum(axis=1) == pytest.approx(0.02, rel=0.02)
    assert energies == pytest.approx(0.02, rel=0.02)


def test_filter_powers_do_not_depend_on_the_sample_rate():
    def chord(time_s):
        return sum(np.sin(2 * np.pi * frequency_hz * time_s) / 50 for frequency_hz in range(450, 7200, 170))

    assert powers_of(chord, 44_100)[0] == pytest.approx(powers_of(chord, 16_000)[0], rel=0.1)


def test_no_filter_is_empty_even_when_narrower_than_a_bin():
    assert (gfcc.filterbank((100.0, 1000.0), 48_000, 128).sum(axis=0) > 0).all()


def test_cepstra_ignore_gain_and_pick_out_a_ripple():
    ripple = np.cos(np.pi * 3 * (np.arange(gfcc.FILTERS) + 0.5) / gfcc.FILTERS).astype(np.float32)[None]
    assert gfcc.cepstra(ripple + 7)[0] == pytest.approx(np.sqrt(13) * np.eye(12)[2], abs=1e-4)


def test_deltas_and_accelerations_are_the_derivatives_of_a_parabola():
    time = np.arange(20, dtype=np.float32)
    _, velocity, acceleration = gfcc.with_dynamics(time[:, None] ** 2)[4:-4].T
    assert velocity == pytest.approx(2 * time[4:-4])
    assert acceleration == pytest.approx(2)
