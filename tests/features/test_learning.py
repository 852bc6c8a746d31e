import threading

import pytest
from rapidfuzz.distance import Levenshtein

import ortolan
from ortolan.core.edits import Topic
from ortolan.features.labelling import learning
from tests.support.projects import decisions, labels, rows, states
from tests.support.songs import write_bird, write_song


@pytest.fixture
def truth(tmp_path):
    return write_bird(tmp_path / "bird", labelled=3, unlabelled=2)


@pytest.fixture
def workspace(truth, tmp_path):
    with ortolan.open_project(tmp_path / "bird") as opened:
        yield opened


def test_one_call_gives_the_same_proposals_as_the_commands(workspace, truth, model_file, tmp_path):
    before = decisions(workspace)
    workspace.learning.start().join()
    assert decisions(workspace) == before
    ortolan.label(workspace.folder, model_file, tmp_path / "batch")
    workspace.exporting.write("csv", tmp_path / "window")
    for name in truth:
        assert labels(workspace.syllables(workspace.recording(name).id)) == labels(truth[name])
        assert rows(tmp_path / "batch" / f"{name}.csv") == rows(tmp_path / "window" / f"{name}.csv")


def test_edits_and_renames_made_during_training_stand(workspace, truth):
    song = workspace.recording("song3.wav").id
    first = truth["song3.wav"][0]

    def edit_meanwhile(stage, done, total):
        if not workspace.project.has_work(song):
            workspace.edit.add(song, first.span, "mine")
            workspace.repertoire.rename("a", "Z")

    workspace.learning.learn(edit_meanwhile)
    assert labels(workspace.syllables(song)) == "mine" + labels(truth["song3.wav"][1:]).replace("a", "Z")
    assert "Z" in workspace.learning.model().types


def test_corrections_retrain_by_themselves_and_an_earlier_model_can_return(workspace, monkeypatch):
    monkeypatch.setattr(learning, "RETRAIN_AFTER_S", 0.0)
    first = workspace.learning.learn()
    workspace.start().join()
    retrained = threading.Event()
    workspace.listen(lambda change: change.topics & Topic.MODELS and retrained.set())
    song = workspace.recording("song3.wav").id
    workspace.edit.label({song: workspace.syllables(song)[:1]}, "new")
    assert retrained.wait(60)
    workspace.wait()
    assert "new" in workspace.learning.current.types and workspace.learning.stale() == []
    workspace.learning.use(first.id)
    workspace.learning.refresh()
    assert {model for model, _ in workspace.project.models.made_by.values()} == {first.id}


def test_cancelling_leaves_the_project_as_it_was(workspace):
    job = workspace.learning.start()
    job.cancel()
    job.join()
    assert isinstance(job.error, ortolan.Cancelled)
    assert (workspace.learning.current, workspace.activities.take_errors()) == (None, [])
    workspace.learning.start().join()
    assert workspace.learning.current


def test_files_that_vanish_cost_only_themselves(workspace, truth):
    for name in ("song0.wav", "song3.wav"):
        (workspace.folder / name).unlink()
    workspace.learning.learn()
    assert sorted(problem.path.name for problem in workspace.problems()) == ["song0.wav", "song3.wav"]
    assert set(states(workspace.syllables(workspace.recording("song4.wav").id))) == {"p"}


def test_training_without_labels_says_so(tmp_path):
    write_song(tmp_path / "x.wav", 1)
    with ortolan.open_project(tmp_path) as workspace:
        workspace.learning.start().join()
        assert "Label a few songs" in str(workspace.activities.take_errors()[0])


def test_starting_from_a_model_gives_proposals_at_once_and_one_adapted_model_an_individual(model_file, tmp_path):
    voices = {"high": 1.12, "low": 0.9}
    for name, pitch in voices.items():
        write_song(tmp_path / name / "known.wav", 4, labelled=True, pitch=pitch)
    truth = {name: write_song(tmp_path / name / "new.wav", 5, pitch=pitch) for name, pitch in voices.items()}
    with ortolan.open_project(tmp_path) as workspace:
        workspace.edit.set_individuals(True)
        workspace.learning.start_from(ortolan.Model.load(model_file).renamed({"a": "x", "b": "a"}))
        workspace.learning.refresh()
        assert workspace.learning.stale() == []
        assert set(workspace.learning.learn().summaries) == {"", "high", "low"}
        workspace.learning.start_from(model_file)
        workspace.learning.learn()
        for name in voices:
            found = workspace.syllables(workspace.recording(f"{name}/new.wav").id)
            assert Levenshtein.distance(labels(found), labels(truth[name])) <= 2
