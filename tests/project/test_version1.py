"""Files of format version 1 open whole. They were made once, on generated songs, and are never made again."""

import json
import shutil
from pathlib import Path

import pytest
from rapidfuzz.distance import Levenshtein

import ortolan
from tests.support.projects import labels
from tests.support.songs import song

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures" / "version1"


def described(workspace):
    recordings = {
        one.path: {
            "checked": [[start, min(stop, 99)] for start, stop in one.checked],
            "note": one.note,
            "syllables": [
                [*each[:5], each.pinned, each.placeholder] for each in workspace.syllables(one.id, rejections=True)
            ],
        }
        for one in workspace.recordings()
    }
    return {"recordings": recordings, "types": [list(each)[:5] for each in workspace.repertoire.types()]}


def test_the_project(tmp_path):
    folder = shutil.copytree(FIXTURES / "project", tmp_path / "project")
    with ortolan.open_project(folder) as workspace:
        assert described(workspace) == json.loads((FIXTURES / "project.json").read_text(encoding="utf-8"))
        assert (workspace.problems(), workspace.learning.stale()) == ([], [])
        assert "long name" in workspace.learning.model().types
        assert workspace.learning.model().labeller.propose(song(7, 16_000, "abab")[0]).syllables()


@pytest.mark.parametrize("method", ["auto", "svm-rbf", "svm-linear", "knn", "hmm"])
def test_the_models(method):
    model = ortolan.Model.load(FIXTURES / f"{method}.ortolan-model")
    found = model.labeller.propose(song(7, 16_000, "abbaab", distractions=False)[0]).syllables()
    assert (model.method, model.types) == (method, ("a", "b"))
    assert Levenshtein.distance(labels(found), "abbaab") <= 1
