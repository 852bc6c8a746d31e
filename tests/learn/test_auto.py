import pickle
from dataclasses import replace
from functools import cache
from itertools import count

import numpy as np
import pytest

from ortolan.core import spans
from ortolan.core.errors import Cancelled, OrtolanError
from ortolan.core.proposals import Kind, Proposals
from ortolan.core.sound import ArraySound, duration_s
from ortolan.core.syllables import Syllable
from ortolan.learn.auto.labeller import AutoLabeller
from ortolan.learn.evaluation.metrics import pair
from ortolan.learn.labeller import TrainingRecording
from tests.support import corpus
from tests.support.songs import recording, song

RATE_HZ = 32_000


def train(training_data):
    return AutoLabeller.train(training_data, "auto", {})


@cache
def trained(**voice):
    return train([recording(seed, **voice) for seed in range(3)])


def error(model, songs):
    pairs = [one for sound, truth in songs for one in pair(truth, model.propose(sound).syllables())]
    return np.mean([not one.is_right for one in pairs])


def unheard(**voice):
    return [song(seed, **voice) for seed in (10, 11, 12)]


def sound_of(samples):
    return ArraySound(np.asarray(samples, np.float32), RATE_HZ)


def without_type(taught, label):
    """The training recording of someone who has not come to that type yet."""
    hidden = spans.union(each.span for each in taught.syllables if each.label == label)
    kept = tuple(each for each in taught.syllables if each.label != label)
    return replace(taught, syllables=kept, checked=tuple(spans.subtract((0, 1e6), hidden)))


def test_three_songs_teach_names_and_bounds():
    sound, truth = song(10)
    found = trained().propose(sound).syllables()
    assert [each.label for each in found] == [each.label for each in truth]
    assert np.abs(np.subtract([each.span for each in found], [each.span for each in truth])).max() < 0.01
    assert np.median([each.confidence for each in found]) > 0.99


def test_the_order_of_syllables_does_not_decide_their_names():
    labels = "".join(np.random.default_rng(0).choice(trained().types, 40))
    assert error(trained(), [song(5, labels=labels)]) == 0


@pytest.mark.parametrize("gain", [0.01, 10])
def test_gain_does_not_matter(gain):
    assert error(trained(), [(sound_of(sound.samples * gain), truth) for sound, truth in unheard()]) == 0


@pytest.mark.parametrize("voice", [{"noise_db": -36}, {"noise_db": -400}, {"rate_hz": 44_100}, {"rate_hz": 22_050}])
def test_other_noise_and_sample_rates(voice):
    assert error(trained(), unheard(**voice)) < 0.03


def test_training_files_may_differ_in_rate():
    model = train([recording(0), recording(1, rate_hz=48_000), recording(2, rate_hz=22_050)])
    assert error(model, unheard()) == 0


def test_a_fan_that_starts_in_mid_recording_is_background():
    songs = [song(10), song(11), song(12, noise_db=-42), song(13, noise_db=-42)]
    found = trained().propose(sound_of(np.concatenate([sound.samples for sound, _ in songs]))).syllables()
    assert [each.label for each in found] == [each.label for _, truth in songs for each in truth]


def test_band_and_window_follow_an_ultrasonic_voice():
    voice = {"rate_hz": 250_000, "pitch": 10, "tempo": 2}
    model = train([recording(seed, **voice) for seed in range(2)])
    assert model.voices[0].frontend.layout.high_hz > 50_000
    assert model.voices[0].frontend.layout.window_s <= 0.002
    assert error(model, [song(10, **voice)]) == 0
    with pytest.raises(OrtolanError, match="nothing above 16,000 Hz"):
        model.propose(song(10)[0])


def test_a_long_recording_gives_what_its_songs_give_and_so_do_its_parts():
    songs = [song(seed) for seed in range(10, 16)] * 4
    sound = sound_of(np.concatenate([each.samples for each, _ in songs]))
    whole = trained().propose(sound)
    assert [each.label for each in whole.syllables()] == [each.label for _, truth in songs for each in truth]
    edges_s = np.linspace(0, duration_s(sound), 8)
    parts = [trained().propose(sound, (start_s, stop_s)) for start_s, stop_s in np.c_[edges_s[:-1], edges_s[1:]]]
    assert np.array_equal(Proposals.join(parts).rows, whole.rows)
    assert np.all(whole.rows["onset_s"][1:] >= whole.rows["offset_s"][:-1])


def test_training_is_repeatable_and_a_model_survives_storage():
    sound, model = song(10)[0], trained()
    copies = [
        train([recording(seed) for seed in range(3)]),
        AutoLabeller.from_state(*model.state(), model.state_version),
        pickle.loads(pickle.dumps(model)),
    ]
    for copy in copies:
        assert np.array_equal(copy.propose(sound).rows, model.propose(sound).rows)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("samples", [[], [0.5], np.zeros(RATE_HZ), np.full(5000, np.nan)])
def test_recordings_with_nothing_in_them(samples):
    assert trained().propose(sound_of(samples)).syllables() == []
    bounds_s = [(0.0, 0.0), (0.0, 0.05), (0.5, 9.0)]
    named = trained().name(sound_of(samples), bounds_s).syllables()
    assert [each.span for each in named] == bounds_s
    assert all(0 < each.confidence <= 1 and each.is_doubtful for each in named)


def test_given_segments_are_named_and_not_moved():
    sound, truth = song(10)
    named = trained().name(sound, [each.span for each in truth]).syllables()
    assert [each[:3] for each in named] == [each[:3] for each in truth]


def test_a_syllable_that_the_recording_cuts_off_is_named_but_doubtful():
    sound, truth = song(10)
    cut = next(each for each in truth if each.label == "c")
    start = int((cut.onset_s + 0.3 * (cut.offset_s - cut.onset_s)) * RATE_HZ)
    first = trained().propose(sound_of(sound.samples[start:])).syllables()[0]
    assert (first.label, first.is_doubtful) == ("c", True)


def test_one_example_of_one_type_finds_its_like():
    assert error(train([recording(1, labels="a")]), [song(2, labels="aaa")]) == 0


def test_a_type_with_one_example_is_not_drowned():
    model = train([recording(0, labels="ab" * 15), recording(1, labels="ab" * 15 + "c")])
    assert error(model, [song(2, labels="abcabcc")]) == 0


def test_an_untaught_type_is_flagged_and_can_be_added():
    model = train([without_type(recording(seed), "c") for seed in range(3)])
    sound, truth = song(10)
    rows = model.propose(sound).rows
    rows = rows[rows["kind"] != Kind.MISS]
    flagged = (rows["kind"] == Kind.MARK) | rows["unfamiliar"]
    bounds_s = np.column_stack([rows["onset_s"], rows["offset_s"]])[flagged]
    assert [spans.overlap(each.span, bounds_s).max() > 0.3 for each in truth] == [each.label == "c" for each in truth]
    assert error(model.adapt([recording(3)], supervised=True), unheard()) == 0


def test_song_that_was_left_unlabelled_is_not_learnt_as_noise():
    begun = [replace(each, syllables=each.syllables[: len(each.syllables) // 2]) for each in map(recording, range(4))]
    model = train([*begun, TrainingRecording(song(5)[0]), TrainingRecording(song(6)[0])])
    assert error(model, [song(0), song(5), *unheard()]) < 0.02


def test_scattered_rejections_teach():
    neighbour = {"labels": "ccc", "pitch": 1.08}
    sound = song(10, **neighbour)[0]
    assert len(trained().propose(sound).syllables()) == 3
    answers = [
        TrainingRecording(each, rejected=(truth[1].span,), checked=())
        for each, truth in (song(seed, **neighbour) for seed in (3, 4, 5))
    ]
    model = train([recording(0), recording(1), recording(2), *answers])
    assert model.propose(sound).syllables() == []
    assert error(model, unheard()) == 0


def test_scattered_labels_alone_teach():
    training_data = [
        replace(each, syllables=each.syllables[seed::5], checked=()) for seed in range(5) for each in [recording(seed)]
    ]
    assert error(train(training_data), unheard(distractions=False)) < 0.03


def test_adapting_to_another_individual():
    voice = {"pitch": 1.3, "tempo": 1.2}
    before = error(trained(), unheard(**voice))
    assert before > 0.1
    assert error(trained().adapt([recording(3, **voice)], supervised=True), unheard(**voice)) < 0.02


@pytest.mark.parametrize("drift", [0.88, 1.1])
def test_drift_in_pitch_and_tempo_needs_no_adapting(drift):
    assert error(trained(), unheard(pitch=drift, tempo=drift)) < 0.03


def test_odd_imported_labels():
    taught = recording(0)
    odd = (Syllable(0.2, 0.2, "point"), Syllable(500, 501, "late"), taught.syllables[3]._replace(offset_s=99.0))
    model = train([replace(taught, syllables=tuple(sorted(taught.syllables + odd))), recording(1), recording(2)])
    assert model.types == trained().types
    assert error(model, unheard()) < 0.03
    with pytest.raises(OrtolanError, match="nothing to learn"):
        train([replace(taught, syllables=odd[:2])])


def test_training_can_be_cancelled():
    calls = count()

    def progress(stage, done, total):
        if next(calls) == 20:
            raise Cancelled

    with pytest.raises(Cancelled):
        AutoLabeller.train([recording(seed) for seed in range(3)], "auto", {}, progress)


@corpus.needs_shared
@pytest.mark.parametrize("bird", ["gy6or6", "bl26lb16", "Bird0", "G402"])
def test_real_birds(bird):
    split = corpus.splits()[bird]
    model = train([corpus.recording(split["pool"][index]) for index in split["draws"]["3"][0]])
    assert error(model, [(each.sound, each.syllables) for each in map(corpus.recording, split["test"])]) < 0.025
