"""Do the main job with an installed or bundled `ortolan`, with no Python on its path: `smoke_test.py EXECUTABLE`."""

import csv
import os
import plistlib
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import soundfile

from ortolan.dsp.synthesis import generate_song
from ortolan.learn.methods import METHODS

WAIT_S = 120
COPIES = 120
"""Enough audio that the command starts worker processes."""


def write_songs(folder: Path) -> str:
    """Three labelled songs and copies of a fourth, whose labels are returned."""
    folder.mkdir()
    for seed in range(4):
        sound, syllables = generate_song(seed)
        for name in [f"taught{seed}"] if seed < 3 else [f"new{copy}" for copy in range(COPIES)]:
            soundfile.write(folder / f"{name}.wav", sound.samples, round(sound.rate_hz))
        if seed < 3:
            with (folder / f"taught{seed}.wav.csv").open("w", newline="") as file:
                csv.writer(file).writerows([("onset_s", "offset_s", "label"), *(each[:3] for each in syllables)])
    return "".join(each.label for each in syllables)


def environment(scratch: Path) -> dict[str, str]:
    kept = ("DISPLAY", "XAUTHORITY", "QT_QPA_PLATFORM", "SYSTEMROOT", "TEMP", "HOME", "USERPROFILE", "LOCALAPPDATA")
    inherited = {name: os.environ[name] for name in kept if name in os.environ}
    return inherited | {"PATH": str(scratch), "ORTOLAN_HOME": str(scratch / "home")}


def double_clicked(executable: Path) -> Path:
    """The executable that opens the window."""
    bundle = executable.parent.with_name("Info.plist")
    if bundle.exists() and (name := plistlib.loads(bundle.read_bytes())["CFBundleExecutable"]) != "ortolan-window":
        sys.exit(f"The Mac bundle launches {name}.")
    return executable.with_stem("ortolan-window")


def recordings_in(project: Path) -> int:
    if project.exists():
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(project)) as database:
            return database.execute("SELECT count(*) FROM recordings").fetchone()[0]
    return 0


@contextmanager
def open_window(executable: Path, scratch: Path) -> Iterator[None]:
    """The window, once it has opened the demo. It must stay open, and log no error."""
    project = scratch / "home" / "data" / "Demo finch" / "project.ortolan"
    with subprocess.Popen([double_clicked(executable), "demo"], env=environment(scratch), cwd=scratch) as window:
        try:
            deadline = time.monotonic() + WAIT_S
            while window.poll() is None and time.monotonic() < deadline and not recordings_in(project):
                time.sleep(0.2)
            yield
            still_open = window.poll() is None
        finally:
            window.kill()
    errors = "".join(log.read_text(encoding="utf-8") for log in (scratch / "home" / "log").glob("*"))
    if not still_open or not recordings_in(project) or "Traceback" in errors:
        sys.exit(f"The window did not open the demo. {errors}")


def main(executable: Path, scratch: Path) -> None:
    def run(*words: str) -> None:
        subprocess.run([executable, *words], env=environment(scratch), cwd=scratch, check=True, timeout=WAIT_S)

    expected = write_songs(scratch / "bírd")
    for method in METHODS:
        run("train", "bírd", "-o", f"{method}.ortolan-model", "--method", method)
    run("label", "bírd", "--model", "auto.ortolan-model", "--out", "labelled", "--queue", "queue.csv")
    with (scratch / "labelled" / "new0.wav.csv").open() as file:
        if (found := "".join(row["label"] for row in csv.DictReader(file))) != expected:
            sys.exit(f"Labelled {found}, not {expected}.")
    run("export", "bírd", "--out", "exported", "--format", "notmat", "--checked-only")
    if len(list((scratch / "exported").glob("*.not.mat"))) != 3:
        sys.exit("The export is incomplete.")
    run("report", "bírd", "--out", "report", "--pdf")
    if not all((scratch / "report" / "figures" / f"days.{kind}").exists() for kind in ("png", "svg", "pdf")):
        sys.exit("The report lacks figures.")
    with open_window(executable, scratch):
        time.sleep(3)
    print("Trained, labelled, exported, reported, and opened the window.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        main(Path(sys.argv[1]).absolute(), Path(place))
