from dataclasses import replace

import numpy as np
import pytest

from ortolan.core.errors import OrtolanError
from ortolan.core.sound import ArraySound, duration_s
from ortolan.core.spans import contains, union
from ortolan.learn.evaluation import held_out
from ortolan.learn.evaluation.held_out import (
    NOTHING,
    HeldOutReport,
    HeldOutSound,
    SongResult,
    plan_folds,
    score_quickly,
    score_song,
)
from ortolan.learn.evaluation.learning_curve import LearningCurve, LearningCurves, plan_curve, run_draw
from ortolan.learn.labeller import TrainingRecording
from ortolan.learn.methods import train
from tests.support.songs import recording


def evaluate_quickly(training_data):
    results = [song for fold in plan_folds(training_data, quick=True) for song in score_quickly(None, fold)]
    return HeldOutReport.of("auto", training_data, results, quick=True)


def evaluate(training_data):
    results = []
    for fold in plan_folds(training_data):
        labeller = train(fold.taught)
        results += [score_song(labeller, *tested, {}) for tested in fold.tested]
    return HeldOutReport.of("auto", training_data, results)


def changed(song, index, **changes):
    """The training recording with one syllable changed, or without it."""
    syllables = list(song.syllables)
    syllables[index : index + 1] = [syllables[index]._replace(**changes)] if changes else []
    return replace(song, syllables=tuple(syllables))


@pytest.mark.parametrize("test", [evaluate, evaluate_quickly])
def test_a_wrong_label_a_stray_letter_and_an_omission_are_found(test):
    songs = [recording(seed) for seed in range(5)]
    places = [[each.label for each in song.syllables].index(label) for song, label in zip(songs, "abc", strict=False)]
    slipped = [
        changed(songs[0], places[0], label="c"),
        changed(songs[1], places[1], label="q"),
        changed(songs[2], places[2]),
    ]
    report = test(slipped + songs[3:])
    assert ("quick test" in report.summary) == (test is evaluate_quickly)
    assert {(label_error.recording, label_error.label, label_error.suggestion) for label_error in report.slips} == {
        ("song0.wav", "c", "a"),
        ("song1.wav", "q", "b"),
        ("song2.wav", NOTHING, "c"),
    }
    assert [case.span for case in report.cells["c", "a"]] == [songs[0].syllables[places[0]].span]
    assert report.syllables == sum(len(song.syllables) for song in songs) - 1
    assert 3 <= report.edits <= 5
    assert {score.label: score.advice for score in report.needing_examples()}["q"] == "only 1 example"


def test_a_quick_test_has_not_heard_a_type_that_only_the_held_out_song_has():
    songs = [recording(seed, labels="abc" * 5) for seed in range(2)] + [recording(2, labels="abcf" * 5)]
    report = evaluate_quickly(songs)
    assert (report.examples["f"], report.count("f", "f"), report.count("a", "a")) == (5, 0, 15)


def test_a_quick_test_does_not_learn_unfinished_song_as_noise():
    halves = [replace(song, syllables=song.syllables[: len(song.syllables) // 2]) for song in map(recording, range(4))]
    report = evaluate_quickly(halves)
    assert {each.recording for each in report.unfinished} == {song.name for song in halves}
    assert report.syllable_error < 0.1


def test_song_that_the_person_did_not_get_to_is_pointed_out_and_is_no_error():
    half = replace(recording(0), syllables=recording(0).syllables[:15])
    result = score_song(train([recording(1), recording(2), recording(3)]), half, (0, 99), {})
    assert result.edits == 0
    assert [label_error.span[0] for label_error in result.unfinished] == [
        pytest.approx(recording(0).syllables[15].onset_s, abs=0.02)
    ]


def test_a_type_that_is_mostly_misnamed_needs_examples_and_is_not_blamed_on_the_person():
    outcomes = [("a", "b")] * 9 + [("a", "a")] * 3 + [("b", "b")] * 10 + [("b", NOTHING)] * 2 + [(NOTHING, "b")]
    cases = [HeldOutSound("x", (at, at + 1), *cell, 0.95, cell == ("a", "b")) for at, cell in enumerate(outcomes)]
    report = replace(HeldOutReport.of("auto", [], [SongResult(cases, 12, [])]), examples={"a": 12, "b": 12})
    assert report.slips == []
    assert report.types == [("a", 12, 12, 9, 0, "often taken for b"), ("b", 12, 12, 0, 2, "often missed")]
    assert report.syllable_error == 0.5
    assert report.summary.startswith("9 misnamed, 2 missed and 1 extra, among 24 syllables")


def test_songs_of_one_long_recording_are_held_out_without_leaking():
    syllables, start_s = [], 0.0
    for song in map(recording, range(3)):
        syllables += [s._replace(onset_s=s.onset_s + start_s, offset_s=s.offset_s + start_s) for s in song.syllables]
        start_s += duration_s(song.sound)
    sound = ArraySound(np.concatenate([recording(seed).sound.samples for seed in range(3)]), 32_000)
    folds = plan_folds([TrainingRecording(sound, tuple(syllables))])
    assert len(folds) == 3
    for (taught,), ((tested, _),) in folds:
        assert sorted(taught.syllables + tested.syllables) == syllables
        assert not any(contains(union(taught.checked), each.middle_s) for each in tested.syllables)


def test_folds_are_bounded_and_one_song_is_too_few():
    folds = plan_folds([replace(recording(0, labels="abcd" * 10), name=str(number)) for number in range(3000)])
    assert [len(fold.taught) for fold in folds] == [held_out.MOST_TAUGHT] * held_out.FOLDS
    assert len({song.name for fold in folds for song, _ in fold.tested}) == held_out.MOST_TESTED
    assert not any({song.name for song in fold.taught} & {song.name for song, _ in fold.tested} for fold in folds)
    with pytest.raises(OrtolanError, match="At least two labelled songs"):
        plan_folds([recording(0)])


def test_the_curve_trains_on_one_day_and_tests_on_the_others():
    days = ["Monday"] * 14 + ["Tuesday"] * 5 + ["Friday"] * 4
    plan = plan_curve([replace(recording(0), day=day) for day in days])
    assert plan.sizes == (3, 6, 9, 12)
    assert len({tuple(song.recording for song in draw[:3]) for draw in plan.draws}) == 5
    assert {days[song.recording] for draw in plan.draws for song in draw} == {"Monday"}
    assert [[song.recording for song in test] for test in plan.tests] == [list(range(14, 23))] * 5


def test_with_one_day_the_curve_tests_on_the_songs_that_were_not_drawn():
    plan = plan_curve([recording(seed) for seed in range(4)])
    assert plan.sizes == (1, 2, 3)
    for draw, test in zip(plan.draws, plan.tests, strict=True):
        assert sorted(song.recording for song in [*draw, *test]) == [0, 1, 2, 3]


@pytest.mark.parametrize("method", ["auto", "svm-linear"])
def test_leaving_out_types_that_cannot_be_told_apart_raises_the_curve(method):
    def muddled(seed):
        song = recording(seed, labels="abcbbabbcbbb")
        marks = np.random.default_rng(seed).permutation(list("xy" * 6))
        labels = [mark if each.label == "b" else each.label for each, mark in zip(song.syllables, marks, strict=True)]
        return replace(
            song, syllables=tuple(s._replace(label=str(x)) for s, x in zip(song.syllables, labels, strict=True))
        )

    training_data = [muddled(seed) for seed in range(3)]
    assert max(run_draw(plan_curve(training_data), (method, {}, 0))) < 0.95
    assert run_draw(plan_curve(training_data, "xy"), (method, {}, 0)) == [1, 1]
    with pytest.raises(OrtolanError, match="No syllable is labelled 'z'"):
        plan_curve(training_data, "z")


@pytest.mark.parametrize(
    ("last", "words"),
    [([0.99] * 5, "should still pay"), ([0.951] * 5, "unlikely to pay"), ([1, 1, 1, 0.9, 0.9], "may pay")],
)
def test_the_verdict_compares_the_last_doubling(last, words):
    accuracies = np.column_stack([[0.8] * 5, [0.95] * 5, [0.95] * 5, last])
    verdict = LearningCurves((3, 6, 9, 12), [LearningCurve("knn", accuracies)], "").verdict
    assert words in verdict
    assert "from 6 to 12 songs" in verdict
