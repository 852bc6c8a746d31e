import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import ortolan
from ortolan.cli.commands import run
from ortolan.core.errors import BadFile
from ortolan.project.authors import set_author
from ortolan.project.overlay import within
from tests.support.projects import decisions, propose, rows, tree
from tests.support.songs import write_bird, write_song

VERSION_1 = Path(__file__).parents[1] / "fixtures/version1/project"


@pytest.fixture
def colony(tmp_path):
    """Two birds that were never opened. The second calls its types by capitals."""
    write_bird(tmp_path / "colony/red", labelled=2, unlabelled=1)
    write_bird(tmp_path / "colony/blue", labelled=2, unlabelled=1)
    for file in (tmp_path / "colony/blue").glob("*.csv"):
        header, _, body = file.read_text().partition("\n")
        file.write_text(f"{header}\n{body.upper()}")
    return tmp_path / "colony"


def command(*words):
    with pytest.raises(SystemExit) as ended:
        run([str(word) for word in words])
    return ended.value.code


def test_each_bird_has_a_row_and_none_is_locked_or_changed(colony):
    set_author("first")
    with ortolan.open_project(colony / "red") as red:
        propose(red, last := red.recording("song2.wav").id, [(0.1, 0.2, "a"), (0.3, 0.4, "b")], confidence=0.5)
        red.edit.add(last, (1, 1.1), "a")
        share = 1 - red.recording(last).info.duration_s / sum(one.info.duration_s for one in red.recordings())
    write_song(colony / "red/new/song.wav", 5)
    (colony / "red/broken.wav").write_text("no audio")
    shutil.copytree(VERSION_1, colony / "room 2/old")
    write_song(colony / "damaged/song.wav", 0)
    (colony / "damaged/project.ortolan").write_text("not a project" * 100)
    before = tree(colony)
    quick = {row.name: row for row in ortolan.open_colony(colony).status(quick=True)}
    full = {row.name: row for row in ortolan.open_colony(colony).status()}
    assert tree(colony) == before
    assert list(full) == ["blue", "damaged", "red", "room 2/old"]
    assert quick["red"][3:9] == full["red"][3:9] == (1, 3, pytest.approx(share, abs=0.05), 2, None, "first")
    assert [row.new_audio for row in full.values()] == [3, None, 1, 0]
    assert ("damaged" in full["damaged"].problem, full["blue"].is_project) == (True, False)
    old = quick["room 2/old"]
    assert (old.doubts, old[3:6]) == (None, pytest.approx(full["room 2/old"][3:6]))
    assert 0 < old.checked < 1 and full["room 2/old"].doubts is not None
    with ortolan.open_project(colony / "red") as red:  # As a colleague would have it open.
        red.edit.check(red.recording("song2.wav").id)
        red.wait()
        assert ortolan.open_colony(colony).status(quick=True)[2].doubts is None
        assert ortolan.open_colony(colony).status()[2].doubts == 0
        assert "another Ortolan window" in str(ortolan.open_colony(colony).learn("red").problems[0])


def test_the_audited_error_is_shown_while_the_audit_holds(colony):
    with ortolan.open_project(colony / "red", jobs=1) as red:
        red.learning.learn()
        stretch = red.audit.start(seed=0).next
        wrong = red.syllables(stretch.recording).where(within(red.syllables(stretch.recording).rows, [stretch.span]))[0]
        red.edit.label({stretch.recording: [wrong]}, "z")
        red.audit.confirm(stretch)
        error = red.audit.report().estimate.error
    assert ortolan.open_colony(colony).status(quick=True)[1].audited_error == error > 0
    with ortolan.open_project(colony / "red") as red:
        red.learning.frozen = False
    assert ortolan.open_colony(colony).status()[1].audited_error is None


def test_one_table_tags_a_colony_whose_birds_have_files_of_one_name(colony):
    (table := colony / "tags.csv").write_text("file,drug\nred/song0.wav,saline\nblue\\song1.wav,muscimol\n")
    for name, expected in {"red": ["saline", None, None], "blue": [None, "muscimol", None]}.items():
        with ortolan.open_project(colony / name) as bird:
            bird.metadata.import_tags(table)
            assert [bird.recording(f"song{number}.wav").tags.get("drug") for number in range(3)] == expected


def test_a_later_format_costs_only_its_row(colony):
    ortolan.open_project(colony / "red").close()
    with closing(sqlite3.connect(colony / "red/project.ortolan")) as database:
        database.execute("PRAGMA user_version = 99")
    assert ["later version" in row.problem for row in ortolan.open_colony(colony).status()] == [False, True]


def test_each_bird_is_labelled_with_its_own_model(colony, tmp_path):
    write_bird(colony / "unlabelled", labelled=0, unlabelled=1)
    outcome = ortolan.open_colony(colony, jobs=1).learn()
    assert [each.path.name for each in outcome.problems] == ["unlabelled"]
    assert [row.doubts is None for row in ortolan.open_colony(colony).status(quick=True)] == [False] * 3
    assert command("label", colony, "--out", tmp_path / "label") == 1
    ortolan.open_colony(colony).export(tmp_path / "export", ["red", "blue"])
    for out in ("label", "export"):
        red, blue = (
            "".join(row["label"] for row in rows(tmp_path / out / b / "song2.wav.csv")) for b in ("red", "blue")
        )
        assert red.islower() and blue == red.upper()


def test_no_model_is_made_of_two_birds(colony, model_file, tmp_path):
    assert "(blue, red) were taken for one bird" in ortolan.train(colony, method="knn").notes[-1]
    ortolan.open_project(colony / "red").close()
    for refused in (lambda: ortolan.train(colony), lambda: ortolan.adapt(model_file, colony)):
        with pytest.raises(BadFile, match=r"is a colony \(blue, red\)"):
            refused()


def test_splitting_gives_each_bird_its_own_work(colony):
    write_song(colony / "loose.wav", 7)
    with ortolan.open_project(colony) as whole:
        whole.edit.add(id_ := whole.recording("red/song2.wav").id, (0.1, 0.2), "z")
        whole.edit.set_tags([id_], "drug", "saline")
        whole.edit.set_note(loose := whole.recording("loose.wav").id, "whose?")
        before = decisions(whole)
    with pytest.raises(BadFile, match="is one project"):
        ortolan.open_colony(colony)
    with pytest.raises(BadFile, match=r"loose\.wav.*no bird’s folder"):
        ortolan.open_colony(colony, split=True)
    assert not list(colony.glob("*/project.ortolan"))
    with ortolan.open_project(colony) as whole:
        whole.edit.set_note(loose, "")
    assert "1 recording outside" in str(ortolan.open_colony(colony, split=True).problems[0])
    assert [row.recordings for row in ortolan.open_colony(colony).status(quick=True)] == [3, 3]
    for name in ("blue", "red"):
        with ortolan.open_project(colony / name) as bird:
            assert decisions(bird) == {path.partition("/")[2]: work for path, work in before.items() if name in path}
            assert all(each.name.isupper() == (name == "blue") for each in bird.repertoire.types())
            assert not bird.imports.offers
    assert bird.recording("song2.wav").tags == {"drug": "saline"}
    assert (colony / "project.ortolan.split").exists()


def test_the_commands_for_tags_times_and_the_colony(colony, tmp_path, capsys):
    red, out = colony / "red", tmp_path / "table.csv"
    assert command("recordings", red) == 0
    assert "file_date" in capsys.readouterr().out and not (red / "project.ortolan").exists()
    assert command("tag", red, "context=directed", "dose==1", "--only", "*[1]*") != 0
    assert command("tag", red, "context=directed", "dose==1", "--only", "SONG1.*", "--out", out) == 0
    assert command("tag", colony / "blue", "--table", out) == 0
    assert command("recordings", colony / "blue", "--only", "dose==1", "--start", "2024-05-01 06:30") == 0
    assert command("recordings", colony / "blue", "--only", "2024-05-01", "--shift", "-1h", "--out", out) == 0
    assert [(row["file"], row["time"], row["dose"]) for row in rows(out)] == [
        ("song1.wav", "2024-05-01 05:30:00", "'=1")
    ]
    assert command("colony", colony, "--out", out) == 0
    assert [(row["bird"], row["days"], row["new_audio"]) for row in rows(out)] == [
        ("blue", "2", "0"),
        ("red", "1", "0"),
    ]
    assert len(list(tmp_path.glob("*.bak"))) == 2
