import ctypes
import subprocess
import sys
from pathlib import Path

import pytest

import ortolan
from ortolan.cli import main

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="only Windows starts programs without streams")


def broken():
    raise RuntimeError("no demo")


@pytest.mark.parametrize(
    ("word", "cause"),
    [("--version", None), ("nowhere", "neither a folder"), ("--unknown", "No such option"), ("demo", "no demo")],
)
def test_only_a_failure_is_shown_in_a_box(word, cause, monkeypatch):
    boxes = []
    monkeypatch.setattr(ctypes.windll.user32, "MessageBoxW", lambda _, text, *__: boxes.append(text))
    monkeypatch.setattr(ortolan, "demo_folder", broken)
    for name, value in {"stdout": None, "stderr": None, "argv": ["ortolan-window", word]}.items():
        monkeypatch.setattr(sys, name, value)
    with pytest.raises(SystemExit) as ending:
        main()
    assert bool(ending.value.code) == bool(cause)
    assert [cause in box for box in boxes] == ([True] if cause else [])


def test_workers_answer_a_program_without_a_console(tmp_path):
    script = (
        "import operator, pathlib, sys; from ortolan.tasks.pool import Pool; pool = Pool(1)\n"
        "pathlib.Path(sys.argv[1]).write_text(str(list(pool.map(operator.add, 2, [3])))); pool.close()"
    )
    subprocess.run([Path(sys.executable).with_name("pythonw.exe"), "-c", script, tmp_path / "answer"], check=True)
    assert (tmp_path / "answer").read_text() == "[(3, 5)]"
