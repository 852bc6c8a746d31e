"""Kill a busy project at a random moment, then check what is left: `python -m tests.support.kills 200`."""

import itertools
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import ortolan
from ortolan.project.settings import NOTE
from tests.support.songs import write_bird

ROOT = Path(__file__).resolve().parents[2]
EDITED = "song3.wav"
FORMATS = "csv", "notmat", "generic-seq"


def work_until_killed(folder):
    """Edit, train and export all at once, and print each edit's number once it shows as saved."""
    workspace = ortolan.open_project(folder)
    song = workspace.recording(EDITED).id

    def train():
        while True:
            workspace.learning.learn()
            workspace.learning.model().save(folder / "saved.ortolan-model")

    def export():
        for format in itertools.cycle(FORMATS):
            assert not (problems := workspace.exporting.write(format, folder.parent / "out").problems), list(
                map(str, problems)
            )

    for call in (train, export):
        threading.Thread(target=call, daemon=True).start()
    for number in itertools.count(int(workspace.recording(song).note or 0) + 1):
        with workspace.edit.drafting("Two things at once") as draft:
            draft.remove(song, workspace.project.stored(song))
            draft.add(song, ortolan.Syllable(0.5, 0.6, str(number), ortolan.State.CONFIRMED))
            draft.set(NOTE, str(number), song)
        while not workspace.save_status.saved:
            time.sleep(0.001)
        print(number, flush=True)


def kill_once(folder, rng, longest_s):
    command = [sys.executable, "-m", "tests.support.kills", "--victim", folder]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as victim:
        first = victim.stdout.readline()
        time.sleep(rng.uniform(0, longest_s))
        victim.kill()
        printed, errors = victim.stdout.read(), victim.stderr.read()
    assert first and not errors, errors
    saved = int((first + printed).split("\n")[-2])
    with ortolan.open_project(folder) as workspace:
        recording = workspace.recording(EDITED)
        assert int(recording.note) in (saved, saved + 1)
        assert [each.label for each in workspace.project.stored(recording.id)] == [recording.note]
        assert not workspace.problems()
        out, unsaved = folder.parent / "out", str(int(recording.note) + 1)
        for file in out.glob("[!.]*"):
            if file.suffix in (".csv", ".mat"):
                assert workspace.imports.read_many([file])[0].own_export, file
        # An export can hold an edit that was not yet saved. That is then its only copy, which no export may replace.
        if kept := [each.path for format in FORMATS for each in workspace.exporting.write(format, out).problems]:
            assert int(recording.note) == saved
            assert all(f",{unsaved}," in path.read_text() for path in kept if path.name == f"{EDITED}.csv")
            assert not any(path.name.startswith(("song0", "song1", "song2")) for path in kept)
            shutil.rmtree(out)
        for record in workspace.learning.history[:1]:
            assert workspace.learning.model(record.id).labeller.types
    if (folder / "saved.ortolan-model").exists():
        assert ortolan.Model.load(folder / "saved.ortolan-model").labeller.types


def kill_many(scratch, count, longest_s=2.0):
    write_bird(scratch / "bird", labelled=3, unlabelled=3)
    rng = random.Random(0)
    for _ in range(count):
        kill_once(scratch / "bird", rng, longest_s)
    with ortolan.open_project(scratch / "bird") as workspace:
        return int(workspace.recording(EDITED).note), max((each.id for each in workspace.learning.history), default=0)


if __name__ == "__main__":
    if sys.argv[1] == "--victim":
        work_until_killed(Path(sys.argv[2]))
    with tempfile.TemporaryDirectory() as place:
        edits, models = kill_many(Path(place), int(sys.argv[1]))
    print(f"{sys.argv[1]} kills during {edits} edits and {models} trainings: no saved edit lost, no half-written file")
