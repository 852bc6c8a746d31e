import os

import pytest

import ortolan
from tests.support.songs import write_bird

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def private_user_folders(tmp_path_factory, monkeypatch):
    """Keep settings, caches and logs out of the real user's folders."""
    monkeypatch.setenv("ORTOLAN_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(autouse=True)
def workers_at_normal_priority(monkeypatch):
    """On a busy machine they would starve."""
    if hasattr(os, "setpriority"):
        monkeypatch.setattr(os, "setpriority", lambda *_: None)


@pytest.fixture(scope="session")
def model_file(tmp_path_factory):
    """A default model, trained on the generated songs 0 to 2."""
    folder = tmp_path_factory.mktemp("teacher")
    write_bird(folder, labelled=3, unlabelled=0)
    ortolan.train(folder, folder / "bird.ortolan-model")
    return folder / "bird.ortolan-model"
