import json
import shutil
from collections import Counter, defaultdict
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from sklearn.metrics import cohen_kappa_score

import ortolan
from ortolan.api.comparing import compare_with
from ortolan.cli.commands import run
from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.syllables import State
from ortolan.features.compare.blind_sample import SAMPLE_INDEX, free_folder
from ortolan.features.review.ranking import ReviewReason
from ortolan.project.authors import set_author
from tests.support.corpus import CORPUS, needs_shared
from tests.support.opinions import second_opinion, write_table
from tests.support.projects import decisions, rows, tree
from tests.support.songs import song, write_bird


@pytest.fixture
def two(tmp_path):
    write_bird(tmp_path / "bird", labelled=2, unlabelled=1)
    return tmp_path / "bird", write_table(tmp_path / "second.csv", second_opinion())


def test_the_command_lists_each_kind_of_difference_and_changes_nothing(two, tmp_path, capsys):
    before, truth = tree(two[0]), song(0)[1]
    with pytest.raises(SystemExit, match="0"):
        run(["compare", *map(str, two), "--out", str(tmp_path / "out")])
    assert (tmp_path / "out" / "differences.csv").read_text().startswith("file,onset_s,offset_s,first,second,kind\n")
    found = rows(tmp_path / "out" / "differences.csv")
    assert [(row["first"], row["second"], row["kind"]) for row in found] == [
        ("", "y", "only_second"),
        (truth[1].label, "x", "label"),
        (truth[3].label, truth[3].label, "bounds"),
        (truth[5].label, "", "only_first"),
    ]
    assert (found[1]["file"], float(found[1]["onset_s"])) == ("song0.wav", pytest.approx(truth[1].onset_s, abs=1e-5))
    (figures,) = rows(tmp_path / "out" / "agreement.csv")
    assert float(figures["agreement"]) == pytest.approx((len(truth) - 2) / (len(truth) + 1), abs=1e-5)
    assert float(figures["onset_median_ms"]) == pytest.approx(9, abs=0.01)
    assert {row["first"]: row["second: x"] for row in rows(tmp_path / "out" / "confusion.csv")}[truth[1].label] == "1"
    said = capsys.readouterr()
    assert "4 differences" in said.out
    assert "1 recording that the other has not labelled" in said.err
    assert tree(two[0]) == before


def test_kappa_is_that_of_scikit_learn(tmp_path):
    rng = np.random.default_rng(0)
    first = rng.choice(["a", "b", "c", ""], 300, p=[0.6, 0.2, 0.15, 0.05])
    second = np.where(rng.random(300) < 0.3, rng.choice(["a", "b", "d", ""], 300), first)
    files = [
        write_table(tmp_path / name, [(f"{n % 3}.wav", n / 10, n / 10 + 0.05, x) for n, x in enumerate(side) if x])
        for name, side in (("first.csv", first), ("second.csv", second))
    ]
    comparison, both, either = (
        ortolan.compare(*files).comparison,
        (first != "") & (second != ""),
        (first + second) != "",
    )
    assert comparison.kappa == pytest.approx(cohen_kappa_score(first[both], second[both]))
    assert comparison.kappa_of_all == pytest.approx(cohen_kappa_score(first[either], second[either]))
    assert len(comparison.differences) == (first != second).sum()


@needs_shared
def test_bird0_against_its_second_annotation():
    first, second = defaultdict(list), defaultdict(list)
    for sequence in ElementTree.parse(CORPUS / "songs/Bird0/Annotation.xml").iter("Sequence"):
        for note in sequence.iter("Note"):
            start = int(sequence.findtext("Position")) + int(note.findtext("Position"))
            bounds = start, start + int(note.findtext("Length"))
            first[f"Wave/{sequence.findtext('WaveFileName')}"].append((*bounds, note.findtext("Label")))
    for row in rows(CORPUS / "Bird0-second-annotation.csv"):
        second[row["file"]].append((*(round(32000 * float(row[key])) for key in ("onset_s", "offset_s")), row["label"]))
    expected, pairs = Counter(), []
    for name, theirs in second.items():
        met = [(a, b) for a in first[name] for b in theirs if min(a[1], b[1]) > max(a[0], b[0])]
        expected["only_first"] += len(set(first[name]) - {a for a, _ in met})
        expected["only_second"] += len(set(theirs) - {b for _, b in met})
        expected["label"] += sum(a[2] != b[2] for a, b in met)
        expected["bounds"] += sum(a[2] == b[2] and max(abs(a[0] - b[0]), abs(a[1] - b[1])) > 320 for a, b in met)
        pairs += [(a[2], b[2]) for a, b in met]
    for own in (CORPUS / "songs/Bird0", CORPUS / "songs/Bird0/Annotation.xml"):
        comparison = ortolan.compare(own, CORPUS / "Bird0-second-annotation.csv").comparison
        assert Counter(each.kind for each in comparison.differences) == +expected
        assert comparison.kappa == pytest.approx(cohen_kappa_score(*zip(*pairs, strict=True)))


def test_boxes_are_matched_by_frequency_and_a_split_syllable_is_two_differences(tmp_path):
    header = "file,onset_s,offset_s,label,low_freq_hz,high_freq_hz"
    first = [("1.wav", 1, 2, "a", 500, 900), ("1.wav", 1, 2, "b", 3000, 5000), ("1.wav", 3, 4, "c", 500, 900)]
    second = [("1.wav", 1, 2, "b", 500, 900), ("1.wav", 1, 2, "a", 3000, 5000)]
    second += [("1.wav", 3, 3.4, "c", 500, 900), ("1.wav", 3.5, 4, "d", 500, 900)]
    files = write_table(tmp_path / "a.csv", first, header), write_table(tmp_path / "b.csv", second, header)
    found = [(each.first, each.second, each.kind) for each in ortolan.compare(*files).comparison.differences]
    assert sorted(found) == [("", "d", "only_second"), ("a", "b", "label"), ("b", "a", "label"), ("c", "c", "bounds")]


def test_two_files_that_name_no_audio_are_of_one_recording(tmp_path):
    (tmp_path / "ann.txt").write_text("1\t1.1\ta\n2\t2.1\tb\n")
    (tmp_path / "bo.txt").write_text("1\t1.1\ta\n2\t2.1\t=c\n")
    ortolan.compare(tmp_path / "ann.txt", tmp_path / "bo.txt", tmp_path / "out")
    assert [(row["first"], row["second"]) for row in rows(tmp_path / "out" / "differences.csv")] == [("b", "'=c")]


def test_what_cannot_be_compared_is_said(two, tmp_path):
    with pytest.raises(BadFile, match="does not exist"):
        ortolan.compare(two[0], tmp_path / "gone.csv")
    with pytest.raises(OrtolanError, match=r"No recording was labelled by both.*other\.wav"):
        ortolan.compare(two[0], write_table(tmp_path / "other.csv", [("other.wav", 1, 2, "a")]))
    guesses = write_table(
        tmp_path / "g.csv", [("song0.wav", 1, 2, "a", "proposed")], "file,onset_s,offset_s,label,state"
    )
    with pytest.raises(OrtolanError, match="no labels by a person"):
        ortolan.compare(two[0], guesses)


def test_a_colleagues_copy_is_compared_only_where_they_worked(tmp_path):
    write_bird(tmp_path / "bird", labelled=1, unlabelled=0)
    (tmp_path / "copy").mkdir()
    shutil.copy(tmp_path / "bird" / "song0.wav", tmp_path / "copy" / "renamed.wav")
    ortolan.open_project(tmp_path / "bird").close()
    truth = song(0)[1]
    set_author("Second")
    with ortolan.open_project(tmp_path / "copy") as copy:
        id_ = copy.recordings()[0].id
        copy.edit.add(id_, truth[0].span, "x")
        copy.edit.check(id_, (0, truth[1].offset_s))
    comparison = ortolan.compare(tmp_path / "bird", tmp_path / "copy" / "project.ortolan", review=True).comparison
    assert [each.kind for each in comparison.differences] == ["label", "only_first"]
    assert f"{len(truth) - 2} labels in audio that the other has not checked" in comparison.notes[0]
    with ortolan.open_project(tmp_path / "bird") as bird:
        assert "Second has “x”" in bird.review.head()[0].explanation


@pytest.mark.parametrize("answer", ["accept", "take_other"])
def test_settling_every_difference_leaves_one_persons_labels(two, answer):
    ortolan.open_project(two[0]).close()
    ortolan.compare(*two, review=True)
    with ortolan.open_project(two[0]) as bird:
        before, items = decisions(bird), bird.review.head(10)
        assert [item.reason for item in items] == [ReviewReason.TWO_VERSIONS] * 4
        for item in items:
            getattr(bird.review, answer)(item)
        assert bird.review.head() == []
        left = compare_with(bird, two[1]).comparison.differences
        assert len(left) == (4 if answer == "accept" else 0)
        for _ in items:
            bird.undo()
        assert (decisions(bird), len(bird.review.head(10))) == (before, 4)
        bird.review.relabel(items[0], "z")
        bird.review.reject(items[1])
        bird.edit.reject({items[3].recording: items[3].syllables})
        assert [item.place for item in bird.review.head(10)] == [items[2].place]
        assert [(each.label, each.state) for each in bird.project.stored(items[0].recording)[:3:2]] == [
            ("z", State.CONFIRMED),
            ("", State.REJECTED),
        ]


def test_a_blind_sample_shows_no_labels_and_is_compared_in_place(tmp_path):
    (bird := tmp_path / "bird").mkdir()
    sound, truth = song(0)
    samples, length_s = sound.read(0, sound.frames), sound.frames / sound.rate_hz
    soundfile.write(bird / "long.wav", np.tile(samples, 30), round(sound.rate_hz))
    table = [
        (n * length_s + each.onset_s, n * length_s + each.offset_s, each.label) for n in range(30) for each in truth
    ]
    with ortolan.open_project(bird) as first:
        id_ = first.recordings()[0].id
        with first.edit.drafting("Label") as draft:
            first.edit.decide_in(draft, id_, [ortolan.Syllable(*row, State.CONFIRMED) for row in table])
        first.edit.check(id_)
    with pytest.raises(BadFile, match="inside a project"):
        ortolan.sample(bird, bird / "sample")
    (clip,) = ortolan.sample(bird, tmp_path / "sample", syllables=1, seed=1).files
    with pytest.raises(BadFile, match="in use"):
        ortolan.sample(bird, tmp_path / "sample")
    cut, whole = soundfile.read(clip)[0], soundfile.read(bird / "long.wav")[0]
    start_s = json.loads((clip.parent / SAMPLE_INDEX).read_text())[clip.name][2]
    np.testing.assert_array_equal(cut, whole[round(start_s * sound.rate_hz) :][: len(cut)])
    inside = [(a - start_s, b - start_s, label) for a, b, label in table if 0 < a - start_s < len(cut) / sound.rate_hz]
    with ortolan.open_project(clip.parent) as second:
        assert (second.repertoire.types(), second.problems(), second.notices()) == ([], [], [])
        for onset_s, offset_s, label in inside[1:]:
            second.edit.add(second.recordings()[0].id, (onset_s, offset_s), label)
        second.edit.check(second.recordings()[0].id)
    comparison = ortolan.compare(bird, clip.parent).comparison
    assert comparison.sounds == len(inside) < len(table)
    assert [(each.kind, each.span[0]) for each in comparison.differences] == [
        ("only_first", pytest.approx(inside[0][0] + start_s))
    ]


def test_a_sample_beside_the_birds_gets_its_own_folder_and_is_no_bird(two, tmp_path):
    with ortolan.open_project(two[0]) as bird:
        out = free_folder(tmp_path, bird.project)
    ortolan.sample(two[0], out, syllables=1)
    ortolan.open_project(out).close()
    assert (out.name, [each.name for each in ortolan.open_colony(tmp_path).status()]) == ("bird-sample-1", ["bird"])


def test_commands_merge_a_copy_and_list_what_its_author_did(two, tmp_path, capsys):
    ortolan.open_project(two[0]).close()
    copy = shutil.copytree(two[0], tmp_path / "copy")
    set_author("second")
    with ortolan.open_project(copy) as theirs:
        recording = next(one for one in theirs.recordings() if not one.checked)
        theirs.edit.add(recording.id, (0.01, 0.05), "x")
    for words in (["merge", two[0], copy], ["recordings", two[0], "--only", "author=second"]):
        with pytest.raises(SystemExit, match="0"):
            run(list(map(str, words)))
    said = capsys.readouterr().out
    assert "It added 1 decision." in said
    assert (said.count(".wav"), recording.path in said) == (1, True)
