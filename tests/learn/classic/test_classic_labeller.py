import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from ortolan.core.errors import OrtolanError
from ortolan.core.proposals import Proposals
from ortolan.core.sound import ArraySound
from ortolan.core.syllables import State, Syllable
from ortolan.learn.classic.calibrated import CalibratedClassifier, FeatureExamples, fair_sample
from ortolan.learn.classic.classifiers import CLASSIFIERS
from ortolan.learn.classic.features import FEATURE_SETS
from ortolan.learn.evaluation.metrics import pair
from ortolan.learn.labeller import TrainingRecording
from ortolan.learn.methods import train
from ortolan.learn.model_file import Model
from tests.support.naming import name_recording
from tests.support.songs import recording


@cache
def trained(method):
    return train([recording(0), recording(1), recording(2)], method)


def wrong(pairs):
    return sum(not one.is_right for one in pairs)


@pytest.mark.parametrize("method", CLASSIFIERS)
def test_raw_audio_is_labelled_without_the_call_and_the_knock(method):
    test = recording(3)
    pairs = pair(test.syllables, trained(method).propose(test.sound).syllables())
    assert all(one.true and one.found for one in pairs)
    assert wrong(pairs) <= 2


@pytest.mark.parametrize("method", CLASSIFIERS)
def test_a_stored_model_gives_the_same_proposals_and_so_does_training_again(method):
    model, sound = Model.of(trained(method)), recording(3).sound
    expected = trained(method).propose(sound).rows
    assert (Model(model.data).labeller.propose(sound).rows == expected).all()
    assert (pickle.loads(pickle.dumps(trained(method))).propose(sound).rows == expected).all()
    assert Model.of(trained.__wrapped__(method)).data == model.data


@pytest.mark.parametrize("features", FEATURE_SETS)
@pytest.mark.parametrize("method", CLASSIFIERS)
def test_any_classifier_pairs_with_any_feature_set(method, features):
    def examples(seed):
        bounds_s = np.array([each.span for each in recording(seed).syllables])
        table = FEATURE_SETS[features].describe(recording(seed).sound, 32_000, bounds_s, bounds_s)
        return FeatureExamples(
            table, np.array([each.label for each in recording(seed).syllables]), np.full(len(table), seed)
        )

    classifier = CalibratedClassifier.train(
        method, FeatureExamples(*map(np.concatenate, zip(*map(examples, range(3)), strict=True)))
    )
    test = examples(3)
    assert test.features.shape[1] == int(features)
    assert (
        np.mean(np.array(classifier.types)[classifier.probabilities(test.features).argmax(axis=1)] == test.labels) > 0.9
    )


def test_the_option_chooses_the_features_and_a_wrong_one_is_explained():
    assert train([recording(0)], "knn", {"features": 20}).state()[1]["examples.features"].shape[1] == 20
    with pytest.raises(OrtolanError, match="one of 536, 532, 20, 10"):
        train([recording(0)], "knn", {"features": "7"})
    with pytest.raises(OrtolanError, match="no option called 'states'"):
        train([recording(0)], "knn", {"states": 3})


def test_the_arrays_decide_as_scikit_learns_own_estimators_do():
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.svm import SVC

    random = np.random.default_rng(0)
    points, classes, test = random.normal(size=(90, 4)), np.arange(90) % 3, random.normal(size=(200, 4))
    for method, setting, estimator in [
        ("svm-rbf", (10, 2), OneVsRestClassifier(SVC(C=10, gamma=0.5))),
        ("knn", (5,), KNeighborsClassifier(5, weights="distance")),
    ]:
        _, fit, score = CLASSIFIERS[method]
        chosen = score(fit(points, classes, setting), test).argmax(axis=1)
        assert (chosen == estimator.fit(points, classes).predict(test)).all()


def test_stretches_join_into_the_whole():
    labeller, sound = trained("knn"), recording(3).sound
    parts = [labeller.propose(sound, span) for span in [(0, 2.03), (2.03, 3.1), (3.1, 99)]]
    joined, whole = Proposals.join(parts).rows, labeller.propose(sound).rows
    assert (joined[["onset_s", "guesses"]] == whole[["onset_s", "guesses"]]).all()
    assert joined["probabilities"] == pytest.approx(whole["probabilities"], abs=1e-3)


def test_a_lone_segment_is_named_with_the_neighbours_that_the_model_hears():
    test = recording(3)
    lone = [replace(test, syllables=(each,)) for each in test.syllables[4:14]]
    assert sum(wrong(name_recording(trained("knn"), each)) for each in lone) <= 1


def test_recordings_at_different_rates_teach_and_are_labelled_alike():
    labeller = train([recording(0), recording(1, rate_hz=44_100), recording(2, rate_hz=48_000)], "svm-rbf")
    assert wrong(name_recording(labeller, recording(3, rate_hz=44_100))) == 0


def test_a_recording_that_lacks_the_upper_frequencies_is_not_misnamed():
    assert wrong(name_recording(trained("svm-rbf"), recording(3, rate_hz=16_000))) == 0


@pytest.mark.parametrize("method", CLASSIFIERS)
@pytest.mark.parametrize("labels", ["a", "aaa", "ab", "aaaab"])
def test_one_type_or_one_example_is_enough(method, labels):
    labeller = train([recording(0, labels=labels)], method)
    pairs = name_recording(labeller, recording(1, labels=labels))
    assert pairs[0].is_right
    assert all(0 < one.found.confidence <= 1 for one in pairs)


@pytest.mark.parametrize("method", CLASSIFIERS)
def test_digital_silence_and_points_never_give_nan(method):
    silence = ArraySound(np.zeros(32_000, np.float32), 32_000)
    odd = (Syllable(0.1, 0.2, "s", State.CONFIRMED), Syllable(0.5, 0.5005, "t", State.CONFIRMED))
    labeller = train([recording(0), TrainingRecording(silence, odd)], method)
    bounds_s = [(0.0, 0.0), (0.1, 0.1005), (0.9, 1.5)]
    named = labeller.name(silence, bounds_s).syllables()
    assert [each.span for each in named] == bounds_s
    assert all(0 <= each.confidence <= 1 for each in named)
    assert trained(method).propose(silence).syllables() == []
    assert labeller.name(silence, []).syllables() == []


def test_adapting_pools_the_examples_and_gains_types():
    def other(seed):
        song = recording(seed, pitch=1.35)
        return replace(
            song, syllables=tuple(each._replace(label=each.label.replace("c", "new")) for each in song.syllables)
        )

    adapted = Model(Model.of(trained("svm-rbf")).data).labeller.adapt([other(4), other(5)], supervised=True)
    assert wrong(name_recording(adapted, other(6))) <= 1 < wrong(name_recording(trained("svm-rbf"), other(6)))
    assert wrong(name_recording(adapted, recording(3))) <= 1


def test_adapting_without_labels_learns_from_sure_proposals_and_survives_silence():
    base = trained("svm-linear")
    adapted = base.adapt([TrainingRecording(recording(4).sound, checked=())], supervised=False)
    assert len(adapted.state()[1]["examples.classes"]) > len(base.state()[1]["examples.classes"])
    assert wrong(name_recording(adapted, recording(3))) == 0
    silent = TrainingRecording(ArraySound(np.zeros(9000, np.float32), 32_000), checked=())
    assert base.adapt([silent], supervised=False).types == base.types


def test_common_types_give_way_to_rare_ones():
    labels = np.array(["a"] * 1000 + ["b"] * 3)
    assert sorted(labels[fair_sample(labels, 10)]) == ["a"] * 7 + ["b"] * 3
