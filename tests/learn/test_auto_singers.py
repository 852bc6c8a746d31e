"""The default labeller beyond clean finch song: marks, blanks, phrases, boxes, disturbance and honesty."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from ortolan.core import spans
from ortolan.core.proposals import Kind
from ortolan.core.syllables import Syllable, in_time_order
from ortolan.learn.adaptation import Choice, adapt
from ortolan.learn.fit import Fit
from ortolan.learn.labeller import TrainingRecording
from ortolan.learn.model_file import Model
from tests.learn.test_auto import RATE_HZ, error, sound_of, train, trained, unheard
from tests.support.songs import recording, song

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"


def bounds_of(rows, *kinds):
    rows = rows[np.isin(rows["kind"], kinds)]
    return np.column_stack([rows["onset_s"], rows["offset_s"]])


def whistles(notes, seed, length_s=None):
    """A recording of (onset_s, offset_s, label, low_hz, high_hz), each a sweep through its box."""
    rng = np.random.default_rng(seed)
    samples = rng.normal(0, 0.002, int((length_s or max(note[1] for note in notes) + 0.5) * RATE_HZ))
    for onset_s, offset_s, _, low_hz, high_hz in notes:
        pitch_hz = np.linspace(1.05 * low_hz, high_hz / 1.05, int((offset_s - onset_s) * RATE_HZ))
        ramp = np.minimum(np.minimum(np.arange(len(pitch_hz)), np.arange(len(pitch_hz))[::-1]) / 30, 1)
        samples[int(onset_s * RATE_HZ) :][: len(ramp)] += 0.1 * ramp * np.sin(2 * np.pi * np.cumsum(pitch_hz) / RATE_HZ)
    boxes = [Syllable(*note[:3], band_hz=note[3:]) for note in notes]
    return TrainingRecording(sound_of(samples), in_time_order(boxes))


def series(seed, label, band_hz, length_s, period_s, count):
    rng = np.random.default_rng(seed)
    onsets_s = 0.4 + period_s * (np.arange(count) + rng.uniform(0, 0.25, count))
    return [(start, start + length_s, label, *np.multiply(band_hz, rng.normal(1, 0.03)).tolist()) for start in onsets_s]


def test_a_syllable_under_noise_is_named_or_marked_and_its_neighbours_keep_their_names():
    sound, truth = song(10)
    samples, hit = sound.samples.copy(), [each for each in truth if each.label == "d"]
    for each in hit:
        start, stop = int((each.onset_s - 0.005) * RATE_HZ), int((each.offset_s + 0.005) * RATE_HZ)
        samples[start:stop] = np.random.default_rng(0).normal(0, 0.5, stop - start)
    proposals = trained().propose(sound_of(samples))
    shown_s, found = bounds_of(proposals.rows, Kind.SYLLABLE, Kind.MARK), proposals.syllables()
    assert all(spans.overlap(each.span, shown_s).max() > 0.5 for each in truth)
    assert [each.label for each in found if not each.is_doubtful] == [each.label for each in truth if each not in hit]


def test_cage_noise_and_calls_away_from_song_get_no_mark():
    assert not any(len(bounds_of(trained().propose(sound).rows, Kind.MARK)) for sound, _ in unheard())


def test_where_one_target_is_labelled_the_rest_is_blank_and_no_doubt():
    def target_only(taught):
        blanks = tuple(each.span for each in taught.syllables if each.label != "c")
        return replace(taught, syllables=tuple(each for each in taught.syllables if each.label == "c"), blanks=blanks)

    model, (sound, truth) = train([target_only(recording(seed)) for seed in range(3)]), song(10)
    proposals = model.propose(sound)
    assert model.types == ("c",)
    assert [each.is_doubtful for each in proposals.syllables()] == [False for each in truth if each.label == "c"]
    assert len(bounds_of(proposals.rows, Kind.BLANK)) > 0.9 * sum(each.label != "c" for each in truth)
    assert len(bounds_of(proposals.rows, Kind.MARK)) == 0


def test_phrases_are_labelled_whole():
    def phrased(seed):
        rng = np.random.default_rng(seed)
        sound, notes = song(
            seed, labels="".join(label * int(rng.integers(5, 9)) for label in rng.permutation(list("abdef")).tolist())
        )
        runs = [list(run) for _, run in groupby(notes, key=lambda each: each.label)]
        return sound, tuple(run[0]._replace(offset_s=run[-1].offset_s) for run in runs)

    model = train([TrainingRecording(*phrased(seed)) for seed in range(4)])
    assert error(model, map(phrased, (10, 11, 12))) == 0


def test_syllables_that_touch_are_parted():
    def joined(seed):
        rng, bands = np.random.default_rng(seed), {"a": (2000, 2600), "b": (3000, 3300), "c": (3800, 5000)}
        edges_s = 0.4 + np.cumsum(rng.uniform(0.08, 0.11, 16))
        labels = np.array(list("abc"))[np.cumsum(rng.integers(1, 3, 15)) % 3].tolist()
        return whistles([(*edges_s[i : i + 2], label, *bands[label]) for i, label in enumerate(labels)], seed)

    test = joined(9)
    assert error(train([joined(seed) for seed in range(3)]), [(test.sound, test.syllables)]) == 0


def test_singers_in_different_ranges_overlap_and_get_their_boxes():
    def low(seed):
        return series(seed, "low", (1200, 1900), 0.3, 0.7, 7)

    def high(seed):
        return series(seed, "high", (4500, 7000), 0.12, 0.33, 14)

    model = train([whistles(notes(seed), seed) for seed in range(2) for notes in (low, high)])
    duet = whistles(low(5) + high(6), 5)
    found = Model.of(model).labeller.propose(duet.sound).syllables()
    for label in model.types:
        true, own = ([each for each in side if each.label == label] for side in (duet.syllables, found))
        assert len(own) == len(true)
        assert spans.overlap([each.span for each in true], [each.span for each in own]).min() > 0.6
        assert spans.overlap([each.band_hz for each in true], [each.band_hz for each in own]).mean() > 0.75


def test_without_boxes_there_are_no_frequency_bounds():
    assert not trained().propose(song(10)[0]).rows["band_hz"].any()


@pytest.mark.parametrize("disturbance", ["echo", "insect", "silence"])
def test_disturbances_that_training_never_had(disturbance):
    sound, truth = song(10)
    samples, times_s = sound.samples.astype(float), np.arange(sound.frames) / RATE_HZ
    if disturbance == "echo":
        samples += sum(0.25 * 0.7**turn * np.roll(samples, 331 * turn + 173) for turn in range(8))
    elif disturbance == "insect":
        samples += 0.02 * np.sin(2 * np.pi * 6500 * times_s) * np.sin(2 * np.pi * 7 * times_s) ** 2
    else:
        samples[(times_s < truth[0].onset_s - 0.05) | (times_s > truth[-1].offset_s + 0.05)] = 0
    shown_s = bounds_of(trained().propose(sound_of(samples)).rows, Kind.SYLLABLE, Kind.MARK)
    assert all(spans.overlap(each.span, shown_s).max() > 0.5 for each in truth)
    assert error(trained(), [(sound_of(samples), truth)]) < 0.1


def test_another_birds_song_gets_no_likely_proposal_and_a_warning():
    own, other = (trained().propose(song(10, **voice)[0]) for voice in ({}, {"pitch": 1.45, "tempo": 0.8}))
    assert all(each.is_doubtful for each in other.syllables())
    assert (Fit.of(own.rows).is_poor, Fit.of(other.rows).is_poor) == (False, True)


def test_a_stray_letter_is_set_aside():
    taught = recording(0)
    slipped = tuple(each._replace(label="x") if index == 6 else each for index, each in enumerate(taught.syllables))
    model = Model.of(train([replace(taught, syllables=slipped), recording(1), recording(2)]))
    assert (model.strays, model.types) == (("x",), trained().types)
    assert error(model.labeller, unheard()) == 0


def test_it_asks_for_noise_until_it_has_been_taught_some():
    songs = series(0, "song", (3000, 4500), 0.15, 1.0, 5)
    others = [(8 + 2 * i, 8.1 + 2 * i + 0.03 * (i % 5), "", 2600 + 90 * i, 3300 + 90 * i) for i in range(16)]
    taught = replace(whistles(songs + others, 0), syllables=whistles(songs, 0).syllables, checked=((0, 6),))
    assert Model.of(train([taught])).needs_noise
    assert not train([replace(taught, checked=(spans.WHOLE,))]).needs_noise
    assert not trained().needs_noise


def test_adapting_without_labels_changes_nothing_and_says_so():
    result = adapt(trained(), [TrainingRecording(song(4)[0], checked=())], supervised=False)
    assert (result.labeller, result.choice) == (trained(), Choice.ORIGINAL)
    assert "gains nothing" in result.summary


def test_adapting_keeps_a_type_that_the_new_labels_lack():
    adapted = trained().adapt([recording(4, labels="iiabbcdf" * 3, pitch=0.9)], supervised=True)
    assert error(adapted, [song(5, labels="iabcde" * 3, pitch=0.9)]) == 0


@pytest.mark.parametrize("version", ["version1", "version2"])
def test_released_models_label_and_adapt(version):
    model = Model.load(FIXTURES / version / "auto.ortolan-model").labeller
    test = [song(10, labels=model.types * 3)]
    assert error(model, test) == 0
    assert error(model.adapt([recording(4, labels=model.types * 3)], supervised=True), test) == 0


@pytest.mark.filterwarnings("error")
def test_adapting_to_a_recorder_that_lacks_the_upper_bands():
    adapted = trained().adapt([recording(4, rate_hz=12_000)], supervised=True)
    assert error(adapted, [song(4, rate_hz=12_000)]) == 0


def test_slight_drift_raises_few_doubts_and_no_warning():
    proposals = trained().propose(song(10, pitch=1.07, noise_db=-48)[0])
    assert np.mean([each.is_doubtful for each in proposals.syllables()]) < 0.35
    assert not Fit.of(proposals.rows).is_poor


@pytest.mark.parametrize("drift", [0.83, 1.16])
def test_a_song_that_has_drifted_as_a_whole_is_named_without_doubts(drift):
    drifted = song(10, labels="iabcdef" * 4, pitch=drift, tempo=drift)
    assert error(trained(), [drifted]) == 0
    assert np.mean([each.is_doubtful for each in trained().propose(drifted[0]).syllables()]) < 0.2


def test_a_syllable_is_named_from_the_start_that_noise_leaves_clear():
    sound, truth = song(10, labels="abcdef" * 5)
    samples, rng = sound.samples.copy(), np.random.default_rng(0)
    for each in truth[::5]:
        start, stop = int((0.7 * each.onset_s + 0.3 * each.offset_s) * RATE_HZ), int(each.offset_s * RATE_HZ)
        samples[start:stop] += rng.normal(0, 0.3, stop - start)
    assert error(trained(), [(sound_of(samples), truth)]) <= 1 / len(truth)


def test_a_hiss_in_some_bands_that_starts_in_mid_recording_is_background():
    sound, truth = song(10, labels="iabcdef" * 3)
    samples = np.concatenate(
        [np.random.default_rng(0).normal(0, sound.samples[:2000].std(), 12 * RATE_HZ), sound.samples]
    )
    hiss = sosfilt(
        butter(6, (4500, 7000), "bandpass", fs=RATE_HZ, output="sos"),
        np.random.default_rng(1).normal(0, 0.006, len(samples)),
    )
    samples[6 * RATE_HZ :] += hiss[6 * RATE_HZ :]
    proposals = trained().propose(sound_of(samples))
    assert bounds_of(proposals.rows, Kind.SYLLABLE, Kind.MARK)[0, 0] > 12
    assert [each.label for each in proposals.syllables()] == [each.label for each in truth]


@pytest.mark.parametrize("pitch", [0.9, 1.12])
def test_a_type_that_the_new_labels_lack_moves_with_the_others(pitch):
    adapted = trained().adapt([recording(4, labels="iiabbcdf" * 4, pitch=pitch)], supervised=True)
    found = adapted.propose(song(5, labels="iabcde" * 3, pitch=pitch)[0]).syllables()
    assert [each.label for each in found if not each.is_doubtful] == list("iabcde" * 3)
