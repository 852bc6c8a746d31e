import os
import time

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
