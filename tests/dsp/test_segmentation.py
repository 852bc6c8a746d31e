import numpy as np
import pytest

from ortolan import OrtolanError
from ortolan.core.sound import ArraySound
from ortolan.dsp import segmentation
from ortolan.dsp.segmentation import Segmentation, choose_segmentation, quietest_moment_s, segment
from tests.support.audio import open_audio
from tests.support.corpus import CORPUS, needs_shared
from tests.support.songs import song


@pytest.mark.parametrize("voice", [{}, {"rate_hz": 44100, "noise_db": -70}, {"rate_hz": 250_000, "pitch": 12}])
def test_the_automatic_threshold_finds_the_syllables(voice):
    sound, truth = song(1, distractions=False, **voice)
    found = segment(sound, choose_segmentation([sound]))
    np.testing.assert_allclose(found, [each.span for each in truth], atol=0.005)


def test_chunks_leave_no_seams(monkeypatch):
    sound, settings = song(2)[0], Segmentation(-50)
    whole = segment(sound, settings)
    monkeypatch.setattr(segmentation, "CHUNK_FRAMES", 3001)
    assert segment(sound, settings) == whole


@pytest.mark.parametrize(
    "samples", [np.zeros(0), np.zeros(5), np.zeros(9000), np.random.default_rng(0).normal(size=64000)]
)
def test_silence_and_plain_noise_have_no_segments(samples):
    sound = ArraySound(samples.astype(np.float32), 32000)
    assert segment(sound, choose_segmentation([sound])) == []


def test_the_automatic_threshold_parts_syllables_that_an_echo_joins():
    rng, time_s = np.random.default_rng(0), np.arange(6 * 32000) / 32000
    in_motif, since_s = (time_s % 2 > 1), time_s % 0.125
    level_db = np.where(since_s < 0.09, -20, -48) * in_motif - 90 * ~in_motif
    samples = 10 ** (level_db / 20) * np.sin(2 * np.pi * 3000 * time_s) + rng.normal(0, 5e-4, len(time_s))
    sound = ArraySound(samples.astype(np.float32), 32000)
    assert len(segment(sound, choose_segmentation([sound]))) == 3 * 8


def test_the_automatic_settings_keep_the_brief_notes_of_a_trill():
    rng, time_s = np.random.default_rng(0), np.arange(2 * 32000) / 32000
    notes = (time_s > 1) & (time_s % 0.025 < 0.01)
    samples = 0.1 * notes * np.sin(2 * np.pi * 3000 * time_s) + rng.normal(0, 5e-4, len(time_s))
    sound = ArraySound(samples.astype(np.float32), 32000)
    assert len(segment(sound, choose_segmentation([sound]))) == 40


def test_two_joined_syllables_split_in_their_gap():
    sound, truth = song(1)
    assert (
        truth[6].offset_s - 0.003
        < quietest_moment_s(sound, (truth[6].onset_s, truth[7].offset_s))
        < truth[7].onset_s + 0.003
    )


@pytest.mark.parametrize("values", [(np.nan,), (-50, -1), (-50, 0, np.inf)])
def test_impossible_settings_are_refused(values):
    with pytest.raises(OrtolanError):
        Segmentation(*values)


@needs_shared
def test_bounds_are_those_of_evfuncs():
    evfuncs = pytest.importorskip("evfuncs")
    path = sorted(CORPUS.glob("songs/gy6or6/*/*.cbin"))[0]
    raw, rate_hz = evfuncs.load_cbin(path)
    expected = np.transpose(evfuncs.segment_song(evfuncs.smooth_data(raw, rate_hz), rate_hz, 1500, 0.01, 0.006))
    found = segment(open_audio(path), Segmentation(10 * np.log10(1500 / 32768**2), 0.006, 0.01))
    np.testing.assert_allclose(found, expected, atol=0.001)
