from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest

from ortolan.core.errors import OrtolanError
from ortolan.learn import methods
from ortolan.learn.evaluation import caller_experiment
from ortolan.learn.evaluation.caller_experiment import run_caller_experiment
from tests.support.songs import recording

VARIANTS = ["aabb", "aaab", "ccd", "abbb", "cdd", "aab"]


def individual(name, pitch, variants=VARIANTS):
    songs = [recording(seed, labels=each, pitch=pitch, distractions=False) for seed, each in enumerate(variants)]
    return [replace(song, individual=name) for song in songs]


def test_the_figures_and_the_table_agree_and_adaptation_helps():
    result = run_caller_experiment(individual("low", 0.7) + individual("high", 1.3))
    assert result.measure == "song-type accuracy"
    assert [(row.individual, row.adaptation_songs, row.test_songs) for row in result.individuals] == [
        ("high", 3, 3),
        ("low", 3, 3),
    ]
    assert (result.total.song_types, result.total.types) == (("ab", "cd"), tuple("abcd"))
    assert result.total.independent < 0.6 < result.total.adapted
    assert result.error_cut > 0.5
    curves = {curve.system: curve for curve in result.curves}
    assert len(curves) == 5
    adapted = curves[caller_experiment.ADAPTED]
    assert [round(100 * share) for share in adapted.shares] == list(range(0, 101, 10))
    assert adapted.songs == (0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 3)
    assert (adapted.accuracy[0], adapted.accuracy[-1]) == (result.total.independent, result.total.adapted)
    assert [(step.song_type, step.count) for step in result.song_types] == [("ab", 4), ("cd", 2)]
    assert result.song_types[-1].dependent == result.total.dependent


def test_no_model_hears_its_test_songs_and_unique_songs_are_scored_by_syllable(monkeypatch):
    trained, train = [], methods.train
    monkeypatch.setattr(
        methods, "train", lambda training_data, *rest: trained.append(training_data) or train(training_data, *rest)
    )
    training_data = individual("one", 1.0, ["abcd", "badc", "cdab", "dcba"]) + individual("two", 1.1, ["acbd"])
    result = run_caller_experiment(training_data)
    assert result.measure == "syllable accuracy"
    assert [row.individual for row in result.individuals] == ["one"]
    assert [[each.individual for each in taught] for taught in trained] == [["two"], ["one"], ["one", "one"]]


def test_each_set_has_at_most_30_songs_of_an_individual_and_song_type(monkeypatch):
    def songs(name, **counts):
        made = {labels: recording(0, labels=labels, distractions=False) for labels in counts}
        return [replace(made[labels], individual=name) for labels, count in counts.items() for _ in range(count)]

    class Deaf:
        method, adapts_without_labels = "hmm", False

        def adapt(self, *_):
            return self

        def propose(self, *_):
            return SimpleNamespace(syllables=list)

    def train(training_data, *_):
        trained.append(Counter((each.individual, each.syllables[0].label) for each in training_data))
        return Deaf()

    trained = []
    monkeypatch.setattr(methods, "train", train)
    result = run_caller_experiment(songs("one", ab=100, cd=70, ef=8) + songs("two", ab=2))
    assert [(row.adaptation_songs, row.test_songs) for row in result.individuals] == [(64, 64), (1, 1)]
    assert trained[1] == {("one", "a"): 30, ("one", "c"): 30, ("one", "e"): 8}
    assert {("one", "a"): 30, ("one", "c"): 30, ("one", "e"): 4} in trained[2:]


def test_one_individual_is_refused():
    with pytest.raises(OrtolanError, match="at least two individuals"):
        run_caller_experiment(individual("only", 1.0))
