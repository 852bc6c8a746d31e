"""What a backup and a migration cost: `python -m tests.benchmarks.storage [SYLLABLES]`."""

import shutil
import sqlite3
import sys
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import ortolan
from ortolan.project.storage import backups

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures" / "version1"


def main(folder, count):
    shutil.copytree(FIXTURES / "project", folder)
    with closing(sqlite3.connect(folder / "project.ortolan")) as database, database:
        rows = ((1000 + n // 80, 10_000 + n, n % 80 / 7, n % 80 / 7 + 0.1) for n in range(count))
        database.executemany("INSERT INTO syllables VALUES (?, ?, ?, ?, 'a', 'confirmed', 0, NULL, 0)", rows)
    for title in ("Open and migrate", "Open"):
        started = time.perf_counter()
        with ortolan.open_project(folder):
            print(f"{title}, {count:,} syllables: {time.perf_counter() - started:.2f} s")
    with ortolan.open_project(folder) as workspace:
        song, waits = workspace.recordings()[0].id, []
        workspace.edit.set_note(song, "The first edit starts a backup.")
        threading.Thread(target=workspace.save_copy, args=[folder.parent / "copy"]).start()
        while not ((folder.parent / "copy").exists() and backups.list_backups(folder / "project.ortolan")):
            started = time.perf_counter()
            time.sleep(0.002)
            workspace.project.has_work(workspace.recordings()[-1].id)
            waits.append(time.perf_counter() - started - 0.002)
    print(f"Longest wait for a read during a backup and a saved copy: {1000 * max(waits):.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch) / "bird", int(sys.argv[1]) if sys.argv[1:] else 3_600_000)
