"""A colony of large birds, and changes to all of one's recordings: `python -m tests.benchmarks.colony [BIRDS [FILES]]`.

Times are CPU time of this process, with the clock's time beside them.
"""

import os
import shutil
import sys
import tempfile
import time
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import numpy as np
import soundfile

import ortolan
from tests.support.projects import propose

SYLLABLES_A_FILE = 80


@contextmanager
def timed(what):
    cpu_s, clock_s = time.process_time(), time.perf_counter()
    yield
    print(f"{what}: {time.process_time() - cpu_s:.2f} s ({time.perf_counter() - clock_s:.2f} s)", flush=True)


def write_bird(folder, files):
    """Half is checked, and half has proposals."""
    rng, spans = np.random.default_rng(0), [(step / 100, step / 100 + 0.005) for step in range(SYLLABLES_A_FILE)]
    table = "onset_s,offset_s,label\n" + "".join(f"{onset},{offset},a\n" for onset, offset in spans)
    (folder / "audio").mkdir(parents=True)
    for number in range(files):
        path = folder / "audio" / f"r1_dir_202405{1 + number % 20:02}_060000_{number}.wav"
        soundfile.write(path, rng.normal(0, 0.1, 2000), 2000)
        if number % 2:
            Path(f"{path}.csv").write_text(table)
    with ortolan.open_project(folder) as workspace:
        unchecked = [one for one in workspace.recordings() if not one.done]
        propose(workspace, unchecked[0].id, [(*span, "a") for span in spans], confidence=0.5)
        block = workspace.project.models.block(unchecked[0].id)
        for one in unchecked:
            workspace.views.put_proposals(one.id, block._replace(stamp=one.stamp))
        workspace.repertoire.types()


def show(folder, birds):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtWidgets import QApplication

    from ortolan.gui.shell.window import MainWindow

    application, window = QApplication([]), MainWindow()
    window.show()
    with timed("the window shows every row"):
        window.open(folder)
        while not (window.colony and len(window.colony.table.birds) == birds):
            application.processEvents()
            time.sleep(0.005)
        window.repaint()
    assert all(row.doubts for row in window.colony.table.birds.values())
    with timed("and has counted the new audio"):
        while window.colony.busy:
            application.processEvents()
            time.sleep(0.02)
    assert {row.new_audio for row in window.colony.table.birds.values()} == {0}
    window.close()


def change_all(folder):
    with ortolan.open_project(folder) as workspace:
        ids, table = [one.id for one in workspace.recordings()], folder.parent / "tags.csv"
        table.write_text("file,age\n" + "".join(f"{one.name},{one.id}\n" for one in workspace.recordings()))
        for what, change in {
            "tag all": lambda: workspace.edit.set_tags(ids, "drug", "saline"),
            "a table of tags": lambda: workspace.metadata.import_tags(table),
            "a name pattern": lambda: workspace.metadata.set_name_pattern("{bird}_{context}_%Y%m%d_%H%M%S"),
            "shift the clock": lambda: workspace.metadata.shift_clock(ids, timedelta(hours=1)),
            "change the zone": lambda: workspace.metadata.change_zone(ids, "UTC", "Europe/Warsaw"),
            "time expansion": lambda: workspace.metadata.set_expansion(10),
        }.items():
            with timed(what):
                change()
                workspace.wait()


def main(scratch, birds, files):
    write_bird(bird := scratch / "bird", files)
    for number in range(birds):
        (folder := scratch / "colony" / f"bird{number}").mkdir(parents=True)
        shutil.copyfile(bird / "project.ortolan", folder / "project.ortolan")
        (folder / "audio").symlink_to(bird / "audio")
    print(f"{birds} birds of {files:,} recordings and {files * SYLLABLES_A_FILE:,} syllables")
    with timed("status(quick=True)"):
        ortolan.open_colony(scratch / "colony").status(quick=True)
    show(scratch / "colony", birds)
    change_all(bird)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        os.environ["ORTOLAN_HOME"] = f"{place}/home"
        main(Path(place), *(int(word) for word in [*sys.argv[1:], *["50", "5000"][len(sys.argv) - 1 :]]))
