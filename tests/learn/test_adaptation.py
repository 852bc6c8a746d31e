from dataclasses import replace
from types import SimpleNamespace

import pytest

from ortolan.core.errors import Cancelled, OrtolanError
from ortolan.learn.adaptation import Choice, adapt
from ortolan.learn.hmm.labeller import HmmLabeller
from ortolan.learn.labeller import TrainingRecording
from ortolan.learn.methods import train
from tests.support.mistakes import mistakes
from tests.support.songs import recording


@pytest.fixture(scope="module")
def base():
    return train([recording(seed) for seed in range(3)], "hmm")


def relabelled(each, names):
    return replace(each, syllables=tuple(one._replace(label=names.get(one.label, one.label)) for one in each.syllables))


def unlabelled(each):
    return TrainingRecording(each.sound, checked=(), segments=tuple(one.span for one in each.syllables))


def spoil_adaptation(monkeypatch):
    """Adapting now gives a model that mixes its types up."""
    monkeypatch.setattr(HmmLabeller, "adapt", lambda self, *_: replace(self, types=self.types[1:] + self.types[:1]))


@pytest.mark.parametrize("method", ["hmm", "auto", "knn"])
def test_a_few_labels_serve_a_new_individual(method):
    start, test = train([recording(seed) for seed in range(2)], method), recording(10, pitch=1.5)
    result = adapt(start, [recording(seed, pitch=1.5) for seed in (4, 5)], True)
    assert result.choice is not Choice.ORIGINAL
    assert mistakes(result.labeller, test) <= 2 < mistakes(start, test)


def test_a_tie_goes_to_the_adapted_model_even_within_one_recording(base):
    result = adapt(base, [recording(4)], True)
    assert result.choice is Choice.ADAPTED
    assert f"Using the adapted model: it made 0 mistakes on {len(recording(4).syllables)} held-out" in result.summary


def test_one_label_is_enough(base):
    result = adapt(base, [relabelled(recording(4, labels="a"), {"a": "new"})], True)
    assert "new" in result.labeller.types
    assert "too few to compare" in result.summary


def test_the_original_is_kept_when_adapting_harms(base, monkeypatch):
    spoil_adaptation(monkeypatch)
    result = adapt(base, [recording(4)], True)
    assert (result.labeller, result.choice) == (base, Choice.ORIGINAL)
    assert result.summary.startswith("Using the original model")


def test_new_labels_alone_win_when_the_others_fail(base, monkeypatch):
    spoil_adaptation(monkeypatch)
    taught = [relabelled(recording(seed, labels="abc" * 5), {"a": "x", "b": "y"}) for seed in (4, 5)]
    result = adapt(base, taught, True)
    assert (result.choice, result.labeller.types) == (Choice.OWN, ("c", "x", "y"))
    assert result.summary.endswith("It does not know a, b, d, e, f, i.")


def test_held_out_syllables_are_neither_taught_nor_taken_for_noise(base, monkeypatch):
    seen = []
    monkeypatch.setattr(HmmLabeller, "adapt", lambda self, training_data, *_: seen.append(training_data[0]) or self)
    whole = recording(4)
    adapt(base, [whole], True)
    hidden = [(one, fold) for fold in seen[:-1] for one in whole.syllables if one not in fold.syllables]
    assert sorted(one for one, _ in hidden) == list(whole.syllables)
    assert not any(start < one.middle_s < stop for one, fold in hidden for start, stop in fold.checked)
    assert seen[-1] is whole


def test_without_labels_a_sound_adaptation_passes_the_guard(base):
    result = adapt(
        base, [unlabelled(recording(seed, pitch=1.03)) for seed in (4, 5)], False, {"mllr_mode": "incremental"}
    )
    assert (result.choice, result.labeller.options) == (Choice.ADAPTED, {"mllr_mode": "incremental"})


def test_without_labels_the_guard_refuses_a_model_that_overturns_sure_proposals(base, monkeypatch):
    spoil_adaptation(monkeypatch)
    for taught in (unlabelled(recording(4)), TrainingRecording(recording(4).sound)):
        result = adapt(base, [taught], False)
        assert (result.labeller, result.choice) == (base, Choice.ORIGINAL)
        assert "that it was sure of" in result.summary


def test_without_labels_a_model_cannot_teach_itself_a_strange_song(base):
    result = adapt(base, [unlabelled(recording(4, pitch=0.4, tempo=0.6))], False)
    assert result.labeller is base
    assert "sure of nothing" in result.summary


def test_nothing_to_adapt_to(base):
    with pytest.raises(OrtolanError, match="no labelled syllables"):
        adapt(base, [unlabelled(recording(4))], True)
    with pytest.raises(OrtolanError, match="no recordings"):
        adapt(base, [], False)


def test_it_can_be_cancelled(base):
    def cancel(stage, done, total):
        if done:
            raise Cancelled

    with pytest.raises(Cancelled):
        adapt(base, [recording(4)], True, progress=cancel)


def test_the_original_is_kept_even_when_adapting_harms_only_two_syllables(base, monkeypatch):
    class Slipping:
        types, propose = base.types, base.propose

        def name(self, sound, bounds_s):
            named = base.name(sound, bounds_s)
            first = named.rows["onset_s"] <= recording(4).syllables[1].onset_s
            named.rows["guesses"][first] = named.rows["guesses"][first, ::-1]
            return named

    monkeypatch.setattr(HmmLabeller, "adapt", lambda *_: Slipping())
    assert adapt(base, [recording(4)], True).choice is Choice.ORIGINAL


def test_one_syllable_that_is_wrong_twice_over_does_not_undo_adaptation(base, monkeypatch):
    def misnaming(proposals):
        rows, (onset_s, offset_s) = proposals.rows, recording(4).syllables[1].span
        own = (rows["onset_s"] < offset_s) & (rows["offset_s"] > onset_s)
        rows["guesses"][own] = rows["guesses"][own, ::-1]
        return proposals

    slipping = SimpleNamespace(
        types=base.types,
        name=lambda *given: misnaming(base.name(*given)),
        propose=lambda *given: misnaming(base.propose(*given)),
    )
    monkeypatch.setattr(HmmLabeller, "adapt", lambda *_: slipping)
    result = adapt(base, [recording(4)], True)
    assert result.choice is Choice.ADAPTED
    assert "it made 1 mistake on" in result.summary
