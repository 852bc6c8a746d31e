import json
import pickle
import tracemalloc
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from ortolan.core.errors import OrtolanError
from ortolan.core.proposals import Kind, Proposals
from ortolan.core.songs import song_type
from ortolan.core.sound import ArraySound, duration_s
from ortolan.core.syllables import State, Syllable
from ortolan.dsp.resampling import at_rate
from ortolan.learn.hmm import labeller
from ortolan.learn.hmm.labeller import HmmLabeller
from ortolan.learn.labeller import TrainingRecording
from ortolan.learn.methods import train
from tests.support import corpus
from tests.support.mistakes import mistakes
from tests.support.naming import name_recording
from tests.support.songs import recording

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
STRANGER = {"pitch": 1.3, "tempo": 1.1}


@pytest.fixture(scope="module")
def model():
    return train([recording(seed) for seed in range(3)], "hmm")


def with_samples(test, change):
    return replace(test, sound=ArraySound(change(test.sound.samples).astype(np.float32), test.sound.rate_hz))


def is_finite(trained):
    data, arrays = trained.state()
    return bool(json.dumps(data, allow_nan=False)) and all(np.isfinite(each).all() for each in arrays.values())


def test_it_finds_and_names_syllables_and_leaves_out_calls(model):
    test = recording(10)
    found = model.propose(test.sound).syllables()
    assert [one.label for one in found] == [one.label for one in test.syllables]
    assert np.array([one.span for one in found]) == pytest.approx(
        np.array([one.span for one in test.syllables]), abs=0.008
    )
    assert np.median([one.confidence for one in found]) > 0.95


def test_no_order_of_syllables_is_preferred(model):
    assert mistakes(model, recording(11, labels="fedcbaifbdaec")) == 0


@pytest.mark.parametrize("gain", [0.1, 4.0])
def test_gain_does_not_matter(model, gain):
    assert mistakes(model, with_samples(recording(10), lambda samples: gain * samples)) == 0


@pytest.mark.parametrize("rate_hz", [48_000, 22_050, 12_000])
def test_other_sample_rates_work_even_below_the_band(model, rate_hz):
    assert model.frontend.grid.band_hz[1] > 6000
    assert mistakes(model, replace(recording(10), sound=at_rate(recording(10).sound, rate_hz))) <= 1


def test_training_on_mixed_rates_and_refusing_a_rate_far_too_low():
    mixed = train([recording(0), recording(1, rate_hz=44_100), recording(2, rate_hz=22_050)], "hmm")
    assert mistakes(mixed, recording(10)) == 0
    with pytest.raises(OrtolanError, match="nothing above 1,000 Hz"):
        mixed.propose(ArraySound(np.zeros(2000, np.float32), 2000))


def test_the_window_and_band_follow_the_species(model):
    small = {"rate_hz": 128_000, "pitch": 4.0, "tempo": 3.0}
    other = train([recording(seed, **small) for seed in range(2)], "hmm")
    assert other.frontend.grid.window_s < 0.6 * model.frontend.grid.window_s
    assert other.frontend.grid.band_hz[1] > 3 * model.frontend.grid.band_hz[1]
    assert mistakes(other, recording(10, **small)) == 0


def test_the_paper_preset():
    paper = train([recording(seed) for seed in range(3)], "hmm", {"preset": "paper"})
    assert (paper.frontend.grid, paper.frontend.grid.hop_s) == (((400, 7200), 0.005), 0.0025)
    assert paper.classifier.chains.means.shape == (15 * len(paper.types), 39)
    assert mistakes(paper, recording(10)) <= 1


def test_stretches_join_to_the_whole_in_flat_memory(model):
    def peak_bytes(copies):
        sound = with_samples(recording(10), lambda samples: np.tile(samples, copies)).sound
        tracemalloc.start()
        count, peak = len(model.propose(sound).syllables()), tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert count == copies * len(recording(10).syllables)
        return peak

    assert peak_bytes(48) < 1.2 * peak_bytes(24)
    sound = with_samples(recording(10), lambda samples: np.tile(samples, 12)).sound
    whole = model.propose(sound).rows
    cuts = [0, whole["onset_s"][5], whole["onset_s"][200] + 0.01, 50.0, np.inf]
    joined = Proposals.join([model.propose(sound, span) for span in pairwise(cuts)]).rows
    assert joined[["onset_s", "offset_s"]].tolist() == whole[["onset_s", "offset_s"]].tolist()
    assert joined["probabilities"] == pytest.approx(whole["probabilities"], abs=1e-4)


@pytest.mark.parametrize("frames", [0, 1, 50, 32_000])
def test_digital_silence_has_no_syllables_and_can_be_named(model, frames):
    sound = ArraySound(np.zeros(frames, np.float32), 32_000)
    assert model.propose(sound).syllables() == []
    bounds = [(0.0, 0.0), (0.1, 0.1004), (0.2, 0.3), (5.0, 6.0)]
    named = model.name(sound, bounds).syllables()
    assert [one.span for one in named] == bounds
    assert all(one.is_doubtful and 0 <= one.confidence <= 1 for one in named)


def test_song_between_digital_silence_and_broken_samples(model):
    test = recording(10)
    samples = np.concatenate([test.sound.samples, np.zeros(64_000, np.float32)])
    samples[:8000], samples[100] = 0, np.nan
    assert mistakes(model, with_samples(test, lambda _: samples)) == 0


def test_a_sound_of_no_taught_type_is_unfamiliar():
    known = train([recording(seed, labels="iabcd" * 4) for seed in range(3)], "hmm")
    pairs = name_recording(known, recording(10, labels="abecdeab"))
    assert [one.found.unfamiliar for one in pairs] == [one.true.label == "e" for one in pairs]
    assert all(one.found.confidence < 0.9 for one in pairs if one.true.label == "e")


def test_one_example_of_each_type_is_enough_but_gives_no_certainty():
    few = train([recording(0, labels="abc")], "hmm")
    pairs = name_recording(few, recording(10, labels="cabbac"))
    assert all(one.is_right and one.found.confidence < 0.99 for one in pairs)
    assert mistakes(train([recording(0, labels="a")], "hmm"), recording(10, labels="aaa", distractions=False)) == 0


@pytest.mark.parametrize("preset", ["fitted", "paper"])
@pytest.mark.parametrize("gain", [0.0, 1.0])
def test_odd_labels_and_silent_audio_never_give_a_nan(preset, gain):
    spans = {"point": (0.5, 0.5), "tiny": (1.0, 1.001), "overlap": (1.0, 1.4), "late": (900.0, 901.0)}
    odd = tuple(Syllable(*span, label, State.CONFIRMED) for label, span in spans.items())
    taught = replace(with_samples(recording(0), lambda samples: gain * samples), syllables=odd)
    trained = train([taught], "hmm", {"preset": preset})
    for each in (trained, trained.adapt([recording(1), taught], True), trained.adapt([taught], False)):
        assert is_finite(each)
        assert np.isfinite(each.propose(recording(10).sound).rows["probabilities"]).all()


def test_song_left_unlabelled_is_not_learnt_as_noise():
    halves = [replace(each, syllables=each.syllables[: len(each.syllables) // 2]) for each in map(recording, range(3))]
    hasty, test = train(halves, "hmm"), recording(10)
    assert mistakes(hasty, test) == 0
    assert min(one.confidence for one in hasty.propose(test.sound).syllables()) > 0.8


def test_a_rejected_sound_is_not_proposed():
    def without_f(each):
        kept = tuple(one for one in each.syllables if one.label != "f")
        return replace(
            each, syllables=kept, rejected=tuple(one.span for one in each.syllables if one.label == "f"), checked=()
        )

    taught = train([without_f(recording(seed, labels="abfcdf" * 3)) for seed in range(2)], "hmm")
    assert mistakes(taught, without_f(recording(10, labels="afbfcd", distractions=False))) == 0


def test_decoding_can_be_limited_to_known_song_types():
    limited = train(
        [recording(seed, labels=each) for seed, each in enumerate(["aaabb", "ccdd", "aabbb", "cddd"])],
        "hmm",
        {"song_types_only": "yes"},
    )
    sound = recording(10, labels="aabdb", distractions=False).sound
    assert [one.label for one in limited.with_options({"song_types_only": False}).propose(sound).syllables()] == list(
        "aabdb"
    )
    found = limited.propose(sound).syllables()
    assert song_type(one.label for one in found) == ("a", "b")
    assert found[3].is_doubtful
    assert limited.propose(sound, (found[3].onset_s, duration_s(sound))).syllables()[0].label == "b"


def test_adaptation_serves_a_new_individual_with_types_that_only_one_side_has():
    base = train(
        [recording(seed, labels="bcdefi" * 4, pitch=pitch) for seed, pitch in enumerate([0.9, 1.0, 1.1])], "hmm"
    )
    adapted = base.adapt([recording(seed, labels="abcdf" * 3, **STRANGER) for seed in (5, 6)], True)
    test = recording(10, labels="abcdfi" * 3, **STRANGER)
    assert adapted.types == tuple("abcdefi")
    assert mistakes(base, test) > 3
    assert mistakes(adapted, test) <= 1
    assert ("a", "b", "c", "d", "f") * 3 in adapted.song_types


def test_unsupervised_adaptation_finds_its_own_segments(model):
    test = recording(10, pitch=1.08)
    adapted = model.adapt(
        [TrainingRecording(recording(seed, pitch=1.08).sound, checked=()) for seed in range(4, 9)], False
    )
    before, after = (sum(one.found.unfamiliar for one in name_recording(each, test)) for each in (model, adapted))
    assert after < before / 2
    assert mistakes(adapted, test) == 0


def test_state_and_pickle_give_the_same_proposals(model):
    data, arrays = model.state()
    sound = recording(10).sound
    for copy in (HmmLabeller.from_state(json.loads(json.dumps(data)), arrays, 1), pickle.loads(pickle.dumps(model))):
        assert copy.propose(sound).rows.tobytes() == model.propose(sound).rows.tobytes()


@pytest.mark.parametrize(
    "typed", ["500-8000", " 500 – 8000 Hz", "500,8000", "500 to 8000", [500, 8000], "[500.0, 8000.0]"]
)
def test_a_band_can_be_typed_in_many_ways(typed):
    assert HmmLabeller.OPTIONS[1].parse(typed) == [500, 8000]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"band_hz": "400-20000"}, r"song0.wav holds nothing above 16,000 Hz"),
        ({"band_hz": "7200-400"}, "the lower first"),
        ({"band_hz": "0-400"}, "above 0"),
        ({"band_hz": 400}, "two frequencies"),
        ({"states": 0}, "from 1 to 50"),
        ({"window_ms": "long"}, "a number"),
        ({"preset": "tao"}, "one of fitted, paper"),
        ({"colour": 1}, "no option called 'colour'"),
    ],
)
def test_settings_that_cannot_work_say_why(options, message):
    with pytest.raises(OrtolanError, match=message):
        train([recording(0)], "hmm", options)


def test_a_trained_model_keeps_its_features(model):
    with pytest.raises(OrtolanError, match="fixed once a model is trained"):
        model.with_options({"band_hz": "500-8000"})


@corpus.needs_shared
def test_real_song_from_raw_audio():
    split = corpus.splits()["gy6or6"]
    trained = train([corpus.recording(split["pool"][index]) for index in split["draws"]["3"][0]], "hmm")
    tests = [corpus.recording(name) for name in split["test"][:5]]
    assert sum(mistakes(trained, test) for test in tests) < 0.03 * sum(len(test.syllables) for test in tests)


def test_a_syllable_that_the_decoder_leaves_out_is_a_possible_miss(model, monkeypatch):
    decode = labeller.decode
    monkeypatch.setattr(labeller, "decode", lambda *arguments: np.delete(decode(*arguments), 6, axis=0))
    (miss,) = model.propose(recording(10).sound).syllables(Kind.MISS)
    true = recording(10).syllables[6]
    assert (miss.label, miss.middle_s) == (true.label, pytest.approx(true.middle_s, abs=0.01))
    assert 0.1 < miss.confidence < 0.5


def test_loose_bounds_do_not_stretch_a_syllable_over_a_long_silence():
    def loose(seed):
        parts = [recording(seed + index, labels=label, distractions=False) for index, label in enumerate("abab")]
        starts_s = np.cumsum([0, *(duration_s(part.sound) for part in parts)])
        syllables = [
            one._replace(onset_s=one.onset_s + start_s - 0.04, offset_s=one.offset_s + start_s + 0.04)
            for part, start_s in zip(parts, starts_s, strict=False)
            for one in part.syllables
        ]
        return TrainingRecording(
            ArraySound(np.concatenate([part.sound.samples for part in parts]), 32_000), tuple(syllables)
        )

    assert mistakes(train([loose(0), loose(4)], "hmm"), loose(10)) == 0
