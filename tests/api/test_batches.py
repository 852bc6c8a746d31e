import os
import signal
from contextlib import closing

import numpy as np
import pytest
import soundfile

import ortolan
from ortolan.features.labelling import prediction
from ortolan.tasks import pool
from tests.support.projects import rows
from tests.support.songs import song, write_bird, write_song


@pytest.fixture
def bird(tmp_path):
    write_bird(tmp_path / "bird", labelled=0, unlabelled=6)
    return tmp_path / "bird"


def outputs(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


def test_the_number_of_jobs_changes_nothing(bird, model_file, tmp_path, monkeypatch):
    ortolan.label(bird, model_file, tmp_path / "inline")
    monkeypatch.setattr(pool, "_WORTH_WORKERS_FRAMES", 0)
    ortolan.label(bird, model_file, tmp_path / "three", jobs=3)
    assert outputs(tmp_path / "inline") == outputs(tmp_path / "three") != {}


def test_a_recording_that_fails_in_a_worker_costs_no_other_of_its_group(bird, tmp_path, monkeypatch):
    def lose_one(stage, done, total):
        if stage == "Reading recordings" and done == total - 1:
            (bird / "song1.wav").unlink()

    monkeypatch.setattr(pool.Pool, "unless_small", lambda self, frames: self)
    outcome = ortolan.segment(bird, tmp_path / "out", jobs=1, progress=lose_one)
    assert [problem.path for problem in outcome.problems] == [bird / "song1.wav"]
    assert len(outputs(tmp_path / "out")) == 5


def test_a_long_recording_in_parts_gives_the_same_syllables(model_file, tmp_path, monkeypatch):
    (tmp_path / "bird").mkdir()
    soundfile.write(tmp_path / "bird" / "x.wav", np.concatenate([song(seed)[0].samples for seed in range(4)]), 32000)
    ortolan.label(tmp_path / "bird", model_file, tmp_path / "whole")
    monkeypatch.setattr(prediction, "PART_S", 3.3)
    ortolan.label(tmp_path / "bird", model_file, tmp_path / "parts")
    whole, parts = (
        [list(row.values())[:3] for row in rows(tmp_path / name / "x.wav.csv")] for name in ("whole", "parts")
    )
    assert whole == parts != []


@pytest.mark.parametrize("with_queue", [False, True])
def test_a_batch_resumes_and_redoes_only_what_is_outdated(bird, model_file, tmp_path, monkeypatch, with_queue):
    def counting(models, request):
        heard.append(request.sound.path.name)
        return label_recording(models, request)

    def stop_half_way(stage, done, total):
        if stage == "Labelling" and done == 3:
            raise ortolan.Cancelled

    def run(model, **more):
        heard.clear()
        ortolan.label(bird, model, tmp_path / "out", queue=tmp_path / "queue.csv" if with_queue else None, **more)
        return heard

    heard, label_recording = [], prediction.label_recording
    monkeypatch.setattr(prediction, "label_recording", counting)
    with pytest.raises(ortolan.Cancelled):
        run(model_file, progress=stop_half_way)
    assert len(run(model_file)) == 3
    write_song(bird / "song2.wav", 9)
    assert run(model_file) == ["song2.wav"]
    ortolan.label(bird, model_file, tmp_path / "afresh")
    assert outputs(tmp_path / "out") == outputs(tmp_path / "afresh")
    assert len(run(ortolan.Model.load(model_file).renamed({"a": "z"}))) == 6


def test_output_inside_the_folder_is_up_to_date_the_second_time(bird, model_file):
    assert [ortolan.label(bird, model_file, bird / "labels").up_to_date for _ in range(2)] == [0, 6]


def test_a_cluster_that_loses_a_worker_gives_a_local_runs_output(model_file, tmp_path):
    distributed = pytest.importorskip("distributed")
    write_bird(tmp_path / "bird", labelled=0, unlabelled=6)
    for copy in range(60):
        os.link(tmp_path / "bird" / f"song{copy % 6}.wav", tmp_path / "bird" / f"copy{copy}.wav")
    ortolan.label(tmp_path / "bird", model_file, tmp_path / "local")
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**settings) as cluster, closing(distributed.Client(cluster)) as client:
        victims = list(client.run(os.getpid).values())[:1]

        def kill_in_mid_run(stage, done, total):
            if stage == "Labelling" and done >= 2 and victims:
                os.kill(victims.pop(), getattr(signal, "SIGKILL", signal.SIGTERM))

        address = cluster.scheduler_address
        outcome = ortolan.label(
            tmp_path / "bird", model_file, tmp_path / "far", scheduler=address, progress=kill_in_mid_run
        )
    assert (victims, outcome.problems) == ([], [])
    assert outputs(tmp_path / "far") == outputs(tmp_path / "local")


def test_the_demo_is_made_once_and_has_no_labels(tmp_path):
    folder = ortolan.demo_folder(tmp_path / "demo")
    stamps = {path: path.stat().st_mtime_ns for path in folder.rglob("*.wav")}
    with ortolan.open_project(ortolan.demo_folder(folder)) as workspace:
        assert len({one.day for one in workspace.recordings()}) == 3
        assert (workspace.repertoire.types(), len(workspace.recordings())) == ([], len(stamps))
    assert stamps == {path: path.stat().st_mtime_ns for path in folder.rglob("*.wav")}
