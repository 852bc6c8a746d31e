import os

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def private_user_folders(tmp_path_factory, monkeypatch):
    """Keep settings, caches and logs out of the real user's folders."""
    monkeypatch.setenv("ORTOLAN_HOME", str(tmp_path_factory.mktemp("home")))
