import gc
import threading

import pytest

from ortolan.features.labelling import learning
from ortolan.gui import keyboard
from tests.support.window import User


@pytest.fixture
def mac():
    """Which keyboard the window has, on any system. Parametrize it to choose a Mac's."""
    return False


@pytest.fixture
def open_window(qtbot, monkeypatch, mac):
    """`open_window(folder)` gives a `User` at a settled window. No thread may outlive the windows."""
    threads, users = set(threading.enumerate()), []
    monkeypatch.setattr(keyboard, "IS_MAC", mac)
    # On a busy machine, the model would retrain between two keys.
    monkeypatch.setattr(learning, "RETRAIN_AFTER_S", 3600)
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
