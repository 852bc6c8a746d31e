"""The examples of the pages on recordings and colonies run."""

import shlex

import pytest

import ortolan
from ortolan.cli.commands import run
from tests.docs.test_examples import blocks
from tests.support.projects import rows
from tests.support.songs import write_bird, write_song


def follow(page):
    for line in "".join(blocks(page, "sh")).splitlines():
        with pytest.raises(SystemExit) as ended:
            run(shlex.split(line)[1:])
        assert ended.value.code == 0, line
    exec("\n".join(blocks(page, "python")), {})


def test_recordings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in (4, 5):
        write_song(tmp_path / "new" / f"{seed}.wav", seed)
    follow("recordings.md")
    assert [tuple(row.values()) for row in rows(tmp_path / "tags.csv")] == [
        ("4.wav", "directed", "4"),
        ("5.wav", "", "5"),
    ]


def test_colony(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("red", "blue"):
        write_bird(tmp_path / "birds" / name, labelled=1, unlabelled=1)
    ortolan.open_project("birds").close()
    follow("colony.md")
    assert [len(list(tmp_path.glob(f"{out}/*/*.csv"))) for out in ("labels", "exported", "checked")] == [4, 4, 1]
