import numpy as np
import pytest
import soundfile

import ortolan
from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.syllables import State, Syllable
from ortolan.features.labelling.sequence_search import parse_sequence
from ortolan.project.importing import batch_lists
from tests.support.projects import decide, decisions, labels, propose

NAMES = ("mon/one.wav", "mon/Same.wav", "tue/Same.wav", "tue/two words.wav")


@pytest.fixture
def workspace(tmp_path):
    for number, name in enumerate(NAMES):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        soundfile.write(tmp_path / name, np.zeros(40_000 + number), 8000)
    with ortolan.open_project(tmp_path) as opened:
        yield opened


def placed(text):
    """A syllable each tenth of a second; a space is a pause of that length."""
    return [(0.1 * place, 0.1 * place + 0.05, label) for place, label in enumerate(text) if label != " "]


def write(workspace, name, text, done=True):
    id_ = workspace.recording(name).id
    blank = {"label": "", "state": State.UNLABELLED, "pinned": True}
    syllables = [Syllable(*each, State.CONFIRMED) for each in placed(text)]
    decide(workspace, id_, [each._replace(**blank) if each.label == "_" else each for each in syllables])
    if done:
        workspace.edit.check(id_)
    return id_


@pytest.mark.parametrize("text", ["ab?", "a b ?", " a, b, ? ", "a-b-?", "a->b->?"])
def test_a_sequence_reads_however_it_is_typed(text):
    assert parse_sequence(text, "abc") == ("a", "b", None)


def test_long_names_and_signs_are_labels():
    types = ["a", "b", "ab", "long call", "-"]
    assert parse_sequence("ab a b long call-", types) == ("ab", "a", "b", "long call", "-")


@pytest.mark.parametrize(("text", "cause"), [("ax", "no type x"), ("aB", "There is b"), ("a" * 500, "up to 200")])
def test_a_bad_sequence_says_why(text, cause):
    with pytest.raises(OrtolanError, match=cause):
        parse_sequence(text, "ab")


def test_no_match_spans_a_hole(workspace):
    first = write(workspace, NAMES[0], "aba_ba      bba")
    write(workspace, NAMES[1], "bab", done=False)
    matches = workspace.finding.find("ab")
    assert [matches.place(index) for index in range(len(matches))] == [(first, (0.0, pytest.approx(0.15)))]
    assert len(workspace.finding.find("a?b")) == 0
    assert len(workspace.finding.find("")) == 0
    assert matches.context(0, 9) == range(6)


def test_relabelling_by_context_is_one_edit(workspace):
    own, other = write(workspace, NAMES[0], "abbcbab"), workspace.recording(NAMES[1]).id
    propose(workspace, other, placed("babb"))
    before, matches = decisions(workspace), workspace.finding.find("ab")
    assert (len(matches), len(workspace.finding.find("ab", confirmed_only=True))) == (3, 2)
    assert workspace.finding.relabel(matches, 1, "x") == 3
    assert [labels(workspace.syllables(id_)) for id_ in (own, other)] == ["axbcbax", "baxb"]
    workspace.undo()
    assert decisions(workspace) == before


def test_only_what_was_previewed_and_still_matches_is_relabelled(workspace):
    id_ = write(workspace, NAMES[0], "ababcb")
    matches, table = workspace.finding.find("ab"), workspace.syllables(id_)
    workspace.edit.label({id_: [table[1]]}, "y")
    workspace.edit.label({id_: [table[4]]}, "a")
    assert workspace.finding.relabel(matches, 1, "x") == 1
    assert labels(workspace.syllables(id_)) == "ayaxab"


def read(workspace, name, data):
    (workspace.folder / name).write_bytes(data)
    batch = batch_lists.read_batch_list(workspace.folder / name, workspace.folder, workspace.recordings())
    return [workspace.recording(id_).path for id_ in batch.recordings], batch.unknown, batch.ambiguous


@pytest.mark.parametrize(
    "data",
    [
        b"two words.wav\nSame.wav\n",
        b'\r\n"TWO WORDS.WAV"  \r\n\r\nsame.wav.not.mat\r\nSame.wav',
        "two words\r./Same.rec".encode("utf-16"),
        b"Z:\\lab\\tue\\two words.wav\n/mnt/birds/TUE/Same.wav\n",
    ],
)
def test_a_batch_list_reads_as_people_save_it(workspace, data):
    assert read(workspace, "tue/batch.txt.keep", data) == ([NAMES[3], NAMES[2]], [], [])


def test_lines_that_cannot_be_placed_are_reported(workspace):
    found = read(workspace, "batch", b"one.wav\nSame.wav\ngone.cbin\nmon/Same.wav\n")
    assert found == ([NAMES[0], NAMES[1]], ["gone.cbin"], ["Same.wav"])


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"\n", "is empty"), (b"x.cbin", "no recording"), (b"Same.wav", "several folders"), (b"a" * 99, "too large")],
)
def test_a_useless_batch_list_says_why(workspace, monkeypatch, data, cause):
    monkeypatch.setattr(batch_lists, "MOST_BYTES", 50)
    with pytest.raises(BadFile, match=f"batch: .*{cause}"):
        read(workspace, "batch", data)
