import os

import pytest

import ortolan
from ortolan.tasks import cluster as running
from tests.support import chores
from tests.support.songs import write_bird

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster():
    """It has no workers yet."""
    settings = {"n_workers": 0, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(processes=False, protocol="tcp", **settings) as made:
        yield made


def test_a_run_waits_for_its_first_worker_and_ends_after_its_last(cluster, model_file, tmp_path, monkeypatch, caplog):
    def start_late_and_end_early(stage, done, total):
        if not steps and "has no workers" in caplog.text:
            steps.append(cluster.scale(1))
        elif len(steps) == 1 and stage == "Labelling" and done >= 2:
            steps.append(cluster.scale(0))

    monkeypatch.setattr(running, "WAIT_FOR_NEW_WORKER_S", 0)
    monkeypatch.setattr(running, "CONNECT_TIMEOUT_S", 2)
    bird, out, steps = tmp_path / "bird", tmp_path / "out", []
    write_bird(bird, labelled=0, unlabelled=1)
    for copy in range(39):
        os.link(bird / "song0.wav", bird / f"copy{copy}.wav")
    with pytest.raises(ortolan.OrtolanError, match=r"All workers have ended.*is kept"):
        ortolan.label(bird, model_file, out, scheduler=cluster.scheduler_address, progress=start_late_and_end_early)
    written = len(list(out.glob("*.csv")))
    assert 2 <= written < 40
    assert ortolan.label(bird, model_file, out).up_to_date == written
    assert len(list(out.glob("*.csv"))) == 40


def test_a_queue_that_never_starts_a_worker_is_given_up(cluster, monkeypatch):
    monkeypatch.setattr(running, "WAIT_FOR_FIRST_WORKER_S", 0)
    with running.Cluster(cluster.scheduler_address) as runner, pytest.raises(ortolan.OrtolanError, match="No worker"):
        list(runner.map(chores.act, 1, [1]))
