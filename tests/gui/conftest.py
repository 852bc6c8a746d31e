import gc
import threading

import pytest

from tests.support.window import User


@pytest.fixture
def open_window(qtbot):
    """`open_window(folder)` gives a `User` at a settled window. No thread may outlive the windows."""
    threads, users = set(threading.enumerate()), []
    # As in the application, Qt objects are collected on the GUI thread only.
    gc.disable()

    def open_(folder=None, settle=True):
        users.append(User(qtbot, folder))
        if folder and settle:
            users[-1].settle()
        return users[-1]

    yield open_
    for user in users:
        user.close()
    gc.collect(0)
    gc.enable()
    assert set(threading.enumerate()) <= threads
