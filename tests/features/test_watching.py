import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

import ortolan
from ortolan.api.workspace import Workspace
from ortolan.features.watch import arrivals
from tests.support.planted import MOTIF, plant, planted_project, small_model
from tests.support.projects import rows
from tests.support.singing import write_rec
from tests.support.songs import song, write_song


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(arrivals, "monotonic", lambda: Watch.now)


class Watch:
    """`ortolan watch`, on a `clock` that the test moves."""

    now = 0.0

    def __init__(self, folder, out, **options):
        folder.mkdir(exist_ok=True)
        self.out = out
        self.watcher = ortolan.watch(folder, small_model(), out, jobs=1, **options)

    def after(self, seconds=arrivals.SETTLE_S):
        assert self.watcher.step() is None
        Watch.now += seconds
        return self.watcher.step()

    def written(self, seconds=arrivals.SETTLE_S):
        outcome = self.after(seconds)
        return sorted(file.name for file in outcome.files) if outcome else []


@pytest.mark.parametrize("beside", [False, True])
def test_only_new_and_fully_written_recordings_are_labelled(tmp_path, beside, clock):
    folder = tmp_path / "bird"
    watch = Watch(folder, folder if beside else tmp_path / "out")
    assert watch.after() is None
    write_song(folder / "one.wav", 1)
    assert watch.written(0.5) == []
    assert watch.written() == ["one.wav.csv"]
    syllables = write_song(folder / "day 2" / "two.wav", 2, labels=MOTIF)
    whole = (folder / "day 2" / "two.wav").read_bytes()
    (folder / "day 2" / "two.wav").write_bytes(whole[: len(whole) // 2])
    assert watch.written(10) == []
    (folder / "day 2" / "two.wav").write_bytes(whole)
    outcome = watch.after()
    assert (outcome.files, outcome.up_to_date, outcome.problems) == ([watch.out / "day 2" / "two.wav.csv"], 0, [])
    assert float(rows(outcome.files[0])[-1]["offset_s"]) >= syllables[-1].onset_s
    assert watch.after() is None


def test_a_cbin_waits_for_its_rec_and_a_broken_file_is_named_once(tmp_path, clock):
    watch = Watch(folder := tmp_path / "bird", tmp_path / "out")
    samples = song(1)[0].samples
    (folder / "a.cbin").write_bytes((samples * 32767).astype(">i2").tobytes())
    (folder / "bad.wav").write_bytes(b"not audio")
    assert watch.written(20) == []
    (folder / "a.rec").write_text(f"ADFREQ = 32000\nChans = 1\nSamples = {len(samples)}\n")
    assert [file.name for file in watch.watcher.step().files] == ["a.cbin.csv"]
    assert [problem.path.name for problem in watch.after(arrivals.PATIENCE_S).problems] == ["bad.wav"]
    write_song(folder / "b.wav", 2)
    assert watch.after().problems == []


def test_labels_that_arrive_later_pass_through_and_a_lost_folder_comes_back(tmp_path, clock):
    watch = Watch(folder := tmp_path / "bird", tmp_path / "out")
    write_song(folder / "one.wav", 1)
    watch.after()
    (folder / "one.wav.csv").write_text("onset_s,offset_s,label\n1,1.1,mine\n")
    assert [row["label"] for row in rows(*watch.after().files)] == ["mine"]
    folder.rename(tmp_path / "away")
    assert len(watch.watcher.step().problems) == 1
    assert watch.watcher.step() is None
    (tmp_path / "away").rename(folder)
    write_song(folder / "two.wav", 2)
    assert watch.written() == ["two.wav.csv"]


def test_one_file_for_all_recordings_keeps_the_earlier_ones(tmp_path, clock):
    watch = Watch(folder := tmp_path / "bird", tmp_path / "out", format="generic-seq")
    for seed in (1, 2):
        write_song(folder / f"song{seed}.wav", seed)
        (file,) = watch.after().files
    assert "song1.wav" in file.read_text()
    assert "song2.wav" in file.read_text()


def test_the_command_line_warns_once_of_drift_from_days_that_an_earlier_run_labelled(tmp_path, clock):
    folder, out = tmp_path / "bird", tmp_path / "out"

    def record(day, numbers, **voice):
        for number in numbers:
            write_song(folder / f"bird_202403{day:02}_0800{number:02}.wav", number % 2, labels=MOTIF * 3, **voice)

    record(1, range(4))
    assert Watch(folder, out).after().notes == []
    watch = Watch(folder, out)
    assert watch.after().up_to_date == 4
    record(2, range(8), pitch=1.2)
    assert sum("Confidence has fallen" in note for note in watch.after().notes) == 1
    record(2, [9], pitch=1.2)
    assert watch.after().notes == []


@pytest.mark.skipif(os.name == "nt", reason="it sends Ctrl+C as a POSIX signal")
def test_the_command_runs_until_ctrl_c(tmp_path):
    small_model().save(model := tmp_path / "m.ortolan-model")
    (folder := tmp_path / "bird").mkdir()
    script = "import signal; signal.signal(2, signal.default_int_handler); import ortolan.__main__"
    words = [sys.executable, "-c", script, "watch", folder, "--model", model, "--out", tmp_path / "out"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline().startswith("Watching")
            write_song(folder / "new.wav", 1)
            assert "new.wav.csv" in process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 0
        finally:
            process.kill()


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_watched_project_labels_arrivals_and_watches_again_when_reopened(tmp_path, monkeypatch):
    monkeypatch.setattr(arrivals, "SETTLE_S", 0.05)
    monkeypatch.setattr(arrivals, "LOOK_EVERY_S", 0.02)
    with planted_project(tmp_path, songs=1)[0] as workspace:
        workspace.watching.on = True
    with Workspace(tmp_path, jobs=1) as workspace:
        workspace.start().join()
        write_song(tmp_path / "new.wav", 3)
        until(lambda: len(workspace.recordings()) == 2)
        until(lambda: workspace.views.summary(workspace.recording("new.wav").id).proposed)
        workspace.watching.on = False
        write_song(tmp_path / "later.wav", 4)
        time.sleep(0.4)
        assert len(workspace.recordings()) == 2


def two_days_of_copies(workspace):
    for name in (f"bird_2024030{day}_08000{number}.wav" for day in (1, 2) for number in range(3)):
        shutil.copyfile(workspace.folder / "song0.wav", workspace.folder / name)
    workspace.scan()
    return [one for one in workspace.recordings() if one.day.startswith("2024")]


def test_reviewing_the_first_day_does_not_make_the_next_look_like_drift(tmp_path):
    workspace, truth = planted_project(tmp_path, songs=1, labels=MOTIF * 4)
    with workspace:
        (syllables,) = truth.values()
        ids = [one.id for one in two_days_of_copies(workspace)]

        def doubt(recordings, count):
            for id_ in recordings:
                plant(workspace, id_, syllables, {i: {"chances": {"a": 0.6}} for i in range(count)})

        doubt(ids, 10)
        for id_ in ids[:3]:
            workspace.edit.accept({id_: workspace.syllables(id_)[:10]})
        assert workspace.watching.drift() == []
        workspace.learning.start_from(small_model())
        doubt(ids[:3], 10)
        doubt(ids[3:], 30)
        assert len(workspace.watching.drift()) == 1
        assert any("Confidence has fallen" in str(notice) for notice in workspace.notices())


@pytest.mark.parametrize(("kind", "warnings"), [("FB", 0), ("catch", 1)])
def test_doubts_under_feedback_noise_are_no_drift(tmp_path, kind, warnings):
    workspace, truth = planted_project(tmp_path, songs=1, labels=MOTIF * 6)
    with workspace:
        (syllables,) = truth.values()
        for one in two_days_of_copies(workspace):
            targets = range(0, len(syllables), 10) if one.day.endswith("2") else ()
            write_rec(tmp_path / one.path, [(syllables[index].onset_s + 0.01, kind) for index in targets])
            plant(workspace, one.id, syllables, {index: {"chances": {"a": 0.6}} for index in targets})
        assert len(workspace.watching.drift()) == warnings
