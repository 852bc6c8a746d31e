import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import psutil
import pytest

from ortolan.core.errors import BadFile, Cancelled
from ortolan.tasks.pool import Pool, WorkerDied
from tests.support import chores


@pytest.fixture
def pool():
    made = Pool(2)
    yield made
    made.close()


def test_a_dead_worker_or_an_error_costs_one_task(pool):
    results = dict(pool.map(chores.act, 10, [1, "die", 2, "bad", 3, "bug", "print", 4]))
    assert [results[task] for task in (1, 2, 3, 4, "print")] == [11, 12, 13, 14, None]
    assert isinstance(results["die"], WorkerDied) and isinstance(results["bad"], BadFile)
    assert "ZeroDivisionError" in str(results["bug"])


def test_cancelling_ends_a_call_that_never_reports_again(pool):
    def cancel_once_running(stage, done, total):
        if stage:
            workers.append(done)
            raise Cancelled

    workers = []
    with pytest.raises(Cancelled):
        pool.run(chores.report_then_hang, progress=cancel_once_running)
    assert workers[0] != os.getpid() and not psutil.pid_exists(workers[0])
    assert dict(pool.map(chores.act, 1, [1])) == {1: 2}


def test_tasks_are_drawn_only_as_workers_come_free(pool):
    endless = iter(range(10**9))
    results = pool.map(chores.act, 0, endless)
    next(results)
    time.sleep(0.1)
    results.close()
    assert next(endless) <= 4


def test_batches_at_the_same_time_share_the_workers(pool):
    together = threading.Barrier(3)

    def tasks():
        together.wait()
        yield from range(20)

    with ThreadPoolExecutor(3) as threads:
        batches = list(threads.map(lambda _: dict(pool.map(chores.process_id, None, tasks())), range(3)))
    assert [len(batch) for batch in batches] == [20, 20, 20]
    assert len({worker for batch in batches for worker in batch.values()}) <= 2


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_call_is_served_during_an_endless_batch_and_closing_ends_that(jobs):
    pool, started = Pool(jobs), threading.Event()

    def label_for_ever():
        for _ in pool.map(chores.process_id, None, count()):
            started.set()

    with ThreadPoolExecutor(1) as threads:
        batch = threads.submit(label_for_ever)
        started.wait()
        try:
            assert pool.run(chores.double, 21) == 42
        finally:
            pool.close()
        assert isinstance(batch.exception(), Cancelled)


def test_a_batch_may_use_the_pool_for_its_tasks_and_its_results():
    pool = Pool(1)
    tasks = (pool.run(chores.double, number) for number in range(4))
    assert [pool.run(chores.double, result) for _, result in pool.map(chores.act, 1, tasks)] == [2, 6, 10, 14]
    pool.close()
