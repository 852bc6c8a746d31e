"""The manual's examples run."""

import re
import shlex
from pathlib import Path

import pytest

from ortolan.cli.commands import run
from tests.support.songs import write_bird, write_song

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def lab(tmp_path, monkeypatch):
    write_bird(tmp_path / "taught", labelled=3, unlabelled=0)
    for seed in (4, 5):
        write_song(tmp_path / "new" / f"{seed}.wav", seed)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def blocks(page, language):
    return re.findall(
        rf"```{language}\n(.*?)```", (ROOT / "docs" / "reference" / page).read_text(encoding="utf-8"), re.DOTALL
    )


def test_the_commands(lab):
    for line in "".join(blocks("commands.md", "sh")).splitlines():
        with pytest.raises(SystemExit) as ended:
            run(shlex.split(line)[1:])
        assert ended.value.code == 0, line
    assert {"labels", "queue.csv", "for-raven", "segments", "checked"} < {path.name for path in lab.iterdir()}


def test_the_python_api(lab):
    exec("\n".join(blocks("scripting.md", "python")), {})
    assert (len(list(lab.glob("labels/*.not.mat"))), len(list(lab.glob("checked/*.csv")))) == (2, 1)
