import pytest

import ortolan
from tests.support.songs import write_bird


@pytest.fixture
def folder(tmp_path):
    """Two songs without labels."""
    write_bird(tmp_path / "bird", labelled=0, unlabelled=2)
    return tmp_path / "bird"


@pytest.fixture
def workspace(folder):
    with ortolan.open_project(folder) as opened:
        yield opened


@pytest.fixture
def song(workspace):
    return workspace.recording("song0.wav").id
