import shutil
import subprocess
import sys

import pytest
import scipy.io
import soundfile

import ortolan
from ortolan.api.training import gather_training_data
from ortolan.cli.commands import run
from tests.support.corpus import CORPUS, needs_shared
from tests.support.projects import rows, tree
from tests.support.songs import song, write_bird, write_song


@pytest.fixture
def command(capsys):
    def call(*words):
        with pytest.raises(SystemExit) as ended:
            run([str(word) for word in words])
        code, printed = ended.value.code, capsys.readouterr()
        return (1, code) if isinstance(code, str) else (code, printed.out + printed.err)

    return call


def text(path):
    return "".join(row["label"] for row in rows(path))


def test_train_then_label_without_qt_or_heavy_libraries(tmp_path):
    truth = write_bird(bird := tmp_path / "bird", labelled=3, unlabelled=1)
    truth["day 2/fast.flac"] = write_song(bird / "day 2" / "fast.flac", 8, rate_hz=44100)
    truth["quiet.wav"] = write_song(bird / "quiet.wav", 9, labels=())
    before, model, out = tree(bird), tmp_path / "m.ortolan-model", tmp_path / "out"
    script = "import sys; sys.modules.update(PySide6=None, sklearn=None, hmmlearn=None); import ortolan.__main__"
    for words in (["train", bird, "-o", model], ["label", bird, "--model", model, "--out", out]):
        subprocess.run([sys.executable, "-c", script, *words], check=True)
    assert tree(bird) == before
    for name, syllables in truth.items():
        assert text(out / f"{name}.csv") == "".join(each.label for each in syllables), name
    assert [rows(out / f"song{n}.wav.csv")[0]["state"] for n in (0, 3)] == ["confirmed", "proposed"]
    assert (out / "quiet.wav.csv").read_text().strip() == "onset_s,offset_s,label,confidence,state"


def test_segment_then_keep_segments_names_exactly_those(command, model_file, tmp_path):
    write_song(tmp_path / "bird" / "x.wav", 5)
    assert command("segment", tmp_path / "bird", "--out", tmp_path / "bird", "--min-gap-ms", 4)[0] == 0
    given = rows(tmp_path / "bird" / "x.wav.csv")
    assert command("label", tmp_path / "bird", "--model", model_file, "-o", tmp_path / "out", "--keep-segments")[0] == 0
    named = rows(tmp_path / "out" / "x.wav.csv")
    assert [(row["onset_s"], row["offset_s"]) for row in named] == [(row["onset_s"], row["offset_s"]) for row in given]
    assert text(tmp_path / "bird" / "x.wav.csv") == "" and all(row["label"] for row in named)


def test_bad_files_are_named_and_the_rest_go_on(command, model_file, tmp_path):
    bird = tmp_path / "bird"
    write_bird(bird, labelled=0, unlabelled=2)
    (bird / "empty.wav").touch()
    (bird / "text.flac").write_text("not audio")
    (bird / "cut.wav").write_bytes((bird / "song0.wav").read_bytes()[:30])
    (bird / "song1.wav.csv").write_text("onset_s,offset_s,label\n1,oops,a\n")
    (song(4)[0].samples * 32768).astype(">i2").tofile(bird / "raw.cbin")
    words = "label", bird, "--model", model_file, "--out", tmp_path / "out"
    code, printed = command(*words)
    assert code == 1
    assert all(part in printed for part in ("empty.wav: is empty", "text.flac:", "cut.wav:", "raw.rec", "oops"))
    assert [path.name for path in (tmp_path / "out").glob("*.csv")] == ["song0.wav.csv"]
    command(*words, "--rate", 32000, "--channels", 1)
    assert text(tmp_path / "out" / "raw.cbin.csv") == "".join(each.label for each in song(4)[1])


def test_mistakes_get_a_plain_message(command, model_file, tmp_path):
    write_song(tmp_path / "bird" / "x.wav", 5)
    (tmp_path / "empty").mkdir()
    label = "label", tmp_path / "bird", "--out", tmp_path / "out", "--model"
    for words, message in [
        (("train", tmp_path / "empty", "-o", tmp_path / "m"), "empty: has no recordings"),
        (("train", tmp_path / "bird", "-o", tmp_path / "m"), "bird: has no labelled syllables"),
        (("train", tmp_path / "nowhere", "-o", tmp_path / "m"), "nowhere: does not exist"),
        (("train", model_file.parent, "-o", tmp_path / "bird" / "x.wav"), "x.wav: exists"),
        (("train", model_file.parent, "-o", tmp_path / "m", "--method", "magic"), "no method called"),
        ((*label, tmp_path / "bird" / "x.wav"), "not an Ortolan model"),
        ((*label, model_file, "--format", "docx"), "docx"),
        ((*label, model_file, "--channel", 2), "has no channel 2"),
        (("lable",), "neither a folder nor a command"),
    ]:
        code, printed = command(*words)
        assert code == 1 and message in printed, printed


def test_a_single_type_with_a_single_example_trains(command, tmp_path):
    write_song(tmp_path / "bird" / "one.wav", 1, labelled=True, labels="a")
    write_song(tmp_path / "bird" / "new.wav", 2, labels="aaa")
    assert command("train", tmp_path / "bird", "-o", tmp_path / "m")[0] == 0
    assert command("label", tmp_path / "bird", "--model", tmp_path / "m", "--out", tmp_path / "out")[0] == 0
    assert text(tmp_path / "out" / "new.wav.csv") == "aaa"


def test_an_edited_output_is_replaced_only_with_overwrite(command, model_file, tmp_path):
    write_song(tmp_path / "bird" / "x.wav", 5)
    words, file = ("label", tmp_path / "bird", "--model", model_file, "--out", tmp_path), tmp_path / "x.wav.csv"
    command(*words)
    file.write_text("mine")
    assert (command(*words)[0], file.read_text()) == (1, "mine")
    assert command(*words, "--overwrite")[0] == 0
    assert (tmp_path / "x.wav.csv.bak").read_text() == "mine" != file.read_text()


def test_a_folder_inside_a_project_uses_the_projects_labels(command, model_file, tmp_path):
    for day in ("one", "two"):
        write_song(tmp_path / "bird" / day / "x.wav", len(day) + (day == "two"))
    with ortolan.open_project(tmp_path / "bird") as workspace:
        workspace.edit.add(workspace.recording("two/x.wav").id, (0.5, 0.6), "Z")
    assert command("label", tmp_path / "bird" / "two", "--model", model_file, "--out", tmp_path / "out")[0] == 0
    assert [(path.name, text(path)[0]) for path in (tmp_path / "out").rglob("*.csv")] == [("x.wav.csv", "Z")]


def test_a_channel_can_be_chosen(command, model_file, tmp_path):
    sound, truth = song(5)
    (tmp_path / "bird").mkdir()
    soundfile.write(tmp_path / "bird" / "x.wav", list(zip(0 * sound.samples, sound.samples, strict=True)), 32000)
    for channel, expected in ((1, ""), (2, "".join(each.label for each in truth))):
        command("label", tmp_path / "bird", "--model", model_file, "--out", tmp_path, "--channel", channel)
        assert text(tmp_path / "x.wav.csv") == expected


@needs_shared
@pytest.mark.parametrize("bird", ["gy6or6", "bl26lb16", "G402"])
def test_every_corpus_notmat_survives_import_and_export(tmp_path, bird):
    folder = shutil.copytree(CORPUS / "songs" / bird, tmp_path / bird, copy_function=shutil.copyfile)
    for place in [folder, *folder.glob("*/")]:
        place.chmod(0o755)
    ortolan.open_project(folder).close()
    with ortolan.open_project(folder) as workspace:
        assert not workspace.exporting.write("notmat", tmp_path / "out").problems
        assert "0" not in {
            each.label for recording in workspace.learning.training_data() for each in recording.syllables
        }
    sources = list(folder.rglob("*.not.mat"))
    assert sources
    for source in sources:
        before, after = (scipy.io.loadmat(path) for path in (source, tmp_path / "out" / source.relative_to(folder)))
        assert list(after["labels"]) == list(before["labels"])
        for name in ("onsets", "offsets", "threshold", "min_int", "min_dur"):
            assert after[name].ravel() == pytest.approx(before[name].ravel(), rel=1e-12), (source, name)


def test_keep_segments_names_points_and_many_segments_that_start_together(command, model_file, tmp_path):
    write_song(tmp_path / "bird" / "x.wav", 5)
    given = [(2, 2.1), (1, 1), (1, 1), *((1, 1 + n / 10) for n in range(6, 0, -1)), (7.9, 8.2)]
    (tmp_path / "bird" / "x.wav.csv").write_text("onset_s,offset_s,label\n" + "".join(f"{a},{b},\n" for a, b in given))
    assert command("label", tmp_path / "bird", "--model", model_file, "-o", tmp_path / "out", "--keep-segments")[0] == 0
    named = rows(tmp_path / "out" / "x.wav.csv")
    assert [(float(row["onset_s"]), float(row["offset_s"])) for row in named if row["label"]] == sorted(given)


def test_convert_takes_a_folder_without_audio(command, tmp_path):
    for day, label in (("one", "a"), ("two", "b")):
        (tmp_path / "tables" / day).mkdir(parents=True)
        (tmp_path / "tables" / day / "x.flac.csv").write_text(f"onset_s,offset_s,label\n1,2,{label}\n")
    (tmp_path / "tables" / "bad.wav.csv").write_text("onset_s,offset_s,label\n1,oops,a\n")
    (tmp_path / "tables" / "notes.txt").write_text("Fed at noon.")
    for _ in range(2):
        code, printed = command("convert", tmp_path / "tables", "-o", tmp_path / "tables" / "out")
        assert code == 1 and "oops" in printed and "Wrote 2 files" in printed, printed
    assert [text(tmp_path / "tables" / "out" / day / "x.flac.csv") for day in ("one", "two")] == ["a", "b"]


def test_convert_without_audio_asks_which_of_several_files_counts(command, tmp_path):
    (tables := tmp_path / "tables").mkdir()
    (tables / "x.wav.csv").write_text("onset_s,offset_s,label\n1,2,a\n")
    (tables / "x.txt").write_text("1\t2\tb\n")
    code, printed = command("convert", tables, "-o", tmp_path / "out")
    assert code == 1 and "--from" in printed and not list(tmp_path.glob("out/*.csv"))
    assert command("convert", tables, "-o", tmp_path / "out", "--from", "audacity")[0] == 0
    assert text(tmp_path / "out" / "x.wav.csv") == "b"


@pytest.mark.parametrize(
    ("marks", "more", "labelled"), [("a00", (), 1), ("100", (), 3), ("a00", ("--zero", "type"), 3)]
)
def test_convert_of_one_notmat_decides_zero_as_a_folder_does(command, tmp_path, marks, more, labelled):
    variables = {"onsets": [100.0, 300.0, 500.0], "offsets": [200.0, 400.0, 600.0], "labels": marks, "Fs": 32000.0}
    scipy.io.savemat(tmp_path / "x.wav.not.mat", variables)
    assert command("convert", tmp_path / "x.wav.not.mat", "-o", tmp_path / "out", *more)[0] == 0
    assert [row["state"] for row in rows(tmp_path / "out" / "x.wav.csv")].count("confirmed") == labelled


def test_a_path_that_the_system_refuses_gets_a_plain_message(command, model_file, tmp_path):
    long = tmp_path / ("x" * 300)
    for words in (("train", model_file.parent, "-o", long), ("convert", long, "-o", tmp_path), (long,)):
        code, printed = command(*words)
        assert code == 1 and long.name in printed


def test_label_says_what_stands_in_for_a_label(command, model_file, tmp_path):
    write_song(tmp_path / "bird" / "x.wav", 5)
    ortolan.Model.load(model_file).renamed({"a": "trill"}).save(tmp_path / "m")
    printed = command("label", tmp_path / "bird", "--model", tmp_path / "m", "-o", tmp_path, "--format", "notmat")[1]
    assert "trill" in printed


def test_individuals_are_the_sub_folders_of_the_folder_that_was_given(tmp_path):
    for name in ("one", "two"):
        write_song(tmp_path / "lab" / "birds" / name / "x.wav", 1, labelled=True)
    ortolan.open_project(tmp_path / "lab").close()
    read = ortolan.ReadOptions(subfolders_are_individuals=True)
    found = gather_training_data(tmp_path / "lab" / "birds", read, ortolan.Outcome())
    assert [each.individual for each in found] == ["one", "two"]


def test_folders_of_the_same_name_are_different_individuals(tmp_path):
    for name in ("one", "two"):
        write_song(tmp_path / name / "songs" / "x.wav", 1, labelled=True)
    read = ortolan.ReadOptions(subfolders_are_individuals=True)
    found = gather_training_data(sorted(tmp_path.glob("*/songs")), read, ortolan.Outcome())
    assert len({each.individual for each in found}) == 2


def test_an_interruption_while_starting_is_no_crash():
    script = (
        "import sys\n"
        "class Interrupting:\n"
        "    def find_spec(self, name, *_):\n"
        "        if name == 'ortolan.cli.commands': raise KeyboardInterrupt\n"
        "sys.meta_path.insert(0, Interrupting()); import ortolan.__main__"
    )
    ended = subprocess.run([sys.executable, "-c", script, "--version"], capture_output=True, check=False)
    assert (ended.returncode, ended.stderr) == (130, b"")
