import threading

import numpy as np
import pytest
from PySide6.QtCore import QObject

from ortolan.core.errors import BadFile, OrtolanError
from ortolan.gui.views.cache import AsyncCache
from ortolan.gui.views.timeline import clock
from ortolan.gui.worker_thread import WorkerThreads


@pytest.fixture
def owner(qapp):
    return QObject()


def test_only_the_last_of_its_name_answers_and_on_the_gui_thread(qtbot, owner):
    threads, answers = WorkerThreads(owner), []
    for number in range(5):
        threads.run(lambda n=number: n, lambda n: answers.append((n, threading.current_thread())), replaces="n")
    qtbot.waitUntil(lambda: threads.idle, timeout=60_000)
    threads.run(lambda: 9, answers.append)
    threads.close()
    qtbot.wait(10)
    assert answers == [(4, threading.main_thread())]


def test_the_cache_keeps_to_its_budget_and_retries_failures_when_told(qtbot, owner):
    def fail():
        raise BadFile("x.wav", "is gone")

    cache = AsyncCache(owner, budget_bytes=50_000, threads=1)
    arrived = []
    cache.ready.connect(arrived.append)
    for key in range(40):
        assert cache.get(key, lambda: np.zeros(10_000, np.uint8)) is None
    qtbot.waitUntil(lambda: len(arrived) == 40, timeout=60_000)
    assert sum(cache.peek(key) is not None for key in range(40)) == 4
    cache.get("bad", fail)
    qtbot.waitUntil(lambda: "bad" in arrived, timeout=60_000)
    assert isinstance(cache.get("bad", fail), OrtolanError)
    cache.forget_failures()
    assert cache.peek("bad") is None
    cache.close()


def test_times_read_like_a_clock():
    assert [clock(2.5, 1), clock(59.96, 1), clock(62.5, 2), clock(36_005)] == ["2.5", "1:00.0", "1:02.50", "10:00:05"]
