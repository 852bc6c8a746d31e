"""Do the main job with an installed or bundled `ortolan`, with no Python on its path: `smoke_test.py EXECUTABLE`."""

import csv
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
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


def recordings_in(project: Path) -> int:
    if project.exists():
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(project)) as database:
            return database.execute("SELECT count(*) FROM recordings").fetchone()[0]
    return 0


def main(executable: Path, scratch: Path) -> None:
    kept = ("DISPLAY", "XAUTHORITY", "QT_QPA_PLATFORM", "SYSTEMROOT", "TEMP", "HOME", "USERPROFILE")
    environment = {name: os.environ[name] for name in kept if name in os.environ}
    environment |= {"PATH": str(scratch), "ORTOLAN_HOME": str(scratch / "home")}

    def run(*words: str) -> None:
        subprocess.run([executable, *words], env=environment, cwd=scratch, check=True, timeout=WAIT_S)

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

    project = scratch / "home" / "data" / "Demo finch" / "project.ortolan"
    with subprocess.Popen([executable, "demo"], env=environment, cwd=scratch) as window:
        deadline = time.monotonic() + WAIT_S
        while window.poll() is None and time.monotonic() < deadline and not recordings_in(project):
            time.sleep(0.2)
        time.sleep(3)
        still_open = window.poll() is None
        window.kill()
    errors = "".join(log.read_text() for log in (scratch / "home" / "log").glob("*"))
    if not still_open or not recordings_in(project) or "Traceback" in errors:
        sys.exit(f"The window did not open the demo. {errors}")
    print("Trained, labelled, exported, reported, and opened the window.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        main(Path(sys.argv[1]).absolute(), Path(place))
