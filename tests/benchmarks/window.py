"""Time the real window on 5,000 recordings with 400,000 syllables, and on one 10-hour recording.

    python -m tests.benchmarks.window [--recordings N] [--hours H] [--keep FOLDER]

It uses the screen if there is one; QT_QPA_PLATFORM=offscreen needs none, and QT_SCALE_FACTOR=2 tries 200 %.
Each line gives the median and 95th percentile on the clock, and the GUI thread's own CPU time.
"""

import argparse
import gc
import os
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

_SONGS = 20
_FILES_A_DAY = 700


def bouts(folder):
    """Write three labelled songs, and return other songs of 80 syllables."""
    from ortolan.dsp.synthesis import TYPES
    from tests.support.songs import song, write_song

    for seed in range(3):
        write_song(folder / "labelled" / f"bird_20260520_{seed:06}.wav", seed, labelled=True)
    order = tuple(list(TYPES)[place % len(TYPES)] for place in range(80))
    return [song(100 + seed, labels=order, pitch=1 + seed / 200)[0] for seed in range(_SONGS)]


def propose(folder, sounds, contents):
    """Give recordings the proposals of the `sounds` that they are made of, so that each is labelled only once."""
    from ortolan.api.workspace import open_project
    from ortolan.core.proposals import Proposals
    from ortolan.project.storage.models import StoredProposals

    with open_project(folder) as workspace:
        model = workspace.learning.train().id
        found = [workspace.learning.model().labeller.propose(sound) for sound in sounds]
        for recording in workspace.recordings():
            parts, start_s = [], 0
            for index in contents.get(recording.name, ()):
                parts.append(Proposals(found[index].types, found[index].rows.copy()))
                for edge in ("onset_s", "offset_s"):
                    parts[-1].rows[edge] += start_s
                start_s += sounds[index].frames / sounds[index].rate_hz
            if parts:
                none = Proposals(parts[0].types, parts[0].rows[:0])
                workspace.views.put_proposals(
                    recording.id, StoredProposals(model, recording.stamp, Proposals.join(parts), none)
                )
        workspace.learning.refresh()


def build_week(folder, count):
    import soundfile

    sounds, paths = bouts(folder), []
    for number in range(count - 3):
        day, minute = divmod(number, _FILES_A_DAY)
        paths.append(folder / f"day{day}" / f"bird_202605{day + 2:02}_{6 + minute // 60:02}{minute % 60:02}00.wav")
        paths[-1].parent.mkdir(exist_ok=True)
        if number < _SONGS:
            soundfile.write(paths[-1], sounds[number].samples, 32_000)
        else:
            os.link(paths[number % _SONGS], paths[-1])
    propose(folder, sounds, {path.name: [number % _SONGS] for number, path in enumerate(paths)})


def build_night(folder, hours):
    import soundfile

    sounds, name, order = bouts(folder), "bird_20260501_000000.wav", []
    with soundfile.SoundFile(folder / name, "w", 32_000, 1, format="RF64") as file:
        samples = [(sound.samples * 32767).astype("int16") for sound in sounds]
        while file.frames < hours * 3600 * 32_000:
            order.append(len(order) % _SONGS)
            file.write(samples[order[-1]])
    propose(folder, sounds, {name: order})


def add_boxes(folder, count):
    """Two more tiers in the long recording: one with overlapping boxes, and one with a tenth as many events."""
    from ortolan.api.workspace import open_project
    from ortolan.core.syllables import State, Syllable

    with open_project(folder) as workspace:
        if len(workspace.tiers.all()) > 1:
            return
        night = max(workspace.recordings(), key=lambda one: one.info.frames)
        for name, number in (("boxes", count), ("bouts", count // 10)):
            step_s = night.info.duration_s / (number + 2)
            with workspace.on_tier(workspace.tiers.add(name)).edit.drafting("Draw") as draft:
                for index in range(number):
                    band_hz = (1000.0 + 2500 * (index % 3), 3000.0 + 2500 * (index % 3)) if name == "boxes" else None
                    span = index * step_s, (index + (1.4 if band_hz else 0.8)) * step_s
                    draft.add(
                        night.id, Syllable(*span, "klm"[index % 3], State.CONFIRMED, pinned=True, band_hz=band_hz)
                    )


def first_spectrogram(folder):
    """Run in a new process: the application, until the spectrogram is complete. Prints the time then."""
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from ortolan.gui import application

    def look():
        window = next(each for each in QApplication.topLevelWidgets() if hasattr(each, "view"))
        if window.view and window.view.page.lanes.spectrogram.complete:
            window.repaint()
            print(time.time(), time.process_time())
            timer.stop()
            window.close()

    timer = QTimer(application.start(), interval=2, timeout=look)
    timer.start()
    application.run(folder)


def time_start(folder):
    runs = []
    for _ in range(3):
        began = time.time()
        command = [sys.executable, "-m", "tests.benchmarks.window", "--first-spectrogram", folder]
        shown, cpu_s = map(float, subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
        runs.append((shown - began, cpu_s))
    clock_s, cpu_s = sorted(runs)[1]
    print(f"  {'start to first spectrogram':<44}{clock_s:7.2f} s, median of 3; CPU {cpu_s:.2f} s    target 1.5 s")


class Bench:
    def __init__(self, folder):
        from ortolan.gui.shell.window import MainWindow

        self.window = MainWindow(folder)
        self.window.showNormal()
        self.window.resize(1366, 700)
        self.window.activateWindow()
        self.until(lambda: self.window.view and self.window.view.page.lanes.spectrogram.complete)
        self.page, self.workspace = self.window.view.page, self.window.view.context.workspace
        self.lanes = self.page.lanes
        self.until(lambda: not self.workspace.activities.current and not self.workspace.views.outdated())
        self.workspace.learning.automatic = False
        self.rest(0.5)

    def until(self, condition):
        from PySide6.QtWidgets import QApplication

        QApplication.processEvents()
        while not condition():
            time.sleep(0.0005)
            QApplication.processEvents()
        QApplication.processEvents()

    def rest(self, seconds):
        end = time.perf_counter() + seconds
        self.until(lambda: time.perf_counter() > end)

    def press(self, key):
        from PySide6.QtGui import QKeySequence
        from PySide6.QtTest import QTest

        combination = QKeySequence(key)[0]
        QTest.keyClick(self.page, combination.key(), combination.keyboardModifiers())

    def drawn(self):
        return self.lanes.spectrogram.complete and len(self.lanes.track.table)

    def time(self, title, target_ms, act, times, done=lambda: True, pause_s=0.03):
        """From the input until `done`, and painted."""
        import numpy as np

        rows = []
        for number in range(times):
            clock, cpu = time.perf_counter(), time.thread_time()
            act(number)
            self.until(done)
            rows.append((time.perf_counter() - clock, time.thread_time() - cpu))
            self.rest(pause_s)
        (median, cpu_median), (worst, cpu_worst) = 1000 * np.percentile(rows, (50, 95), axis=0)
        figures = f"{median:7.1f} {worst:7.1f} ms; CPU {cpu_median:5.1f} {cpu_worst:5.1f} ms"
        print(f"  {title:<44}{figures}" + f"    target {target_ms} ms" * bool(target_ms), flush=True)

    def time_editing(self, when=""):
        timeline = self.lanes.timeline
        self.press("Home")
        self.time(f"label key to paint{when}", 16, lambda n: self.press("abc"[n % 3]), 70, pause_s=0.1)
        self.press("Home")
        self.time(f"pan frame{when}", 16, lambda n: timeline.pan(0.04 if n % 100 < 50 else -0.04), 100, pause_s=0.01)
        middle_s = sum(timeline.span) / 2
        self.time(f"zoom frame{when}", 16, lambda n: timeline.zoom(1.25 if n % 20 < 10 else 0.8, middle_s), 80)

    def time_stalls(self):
        """The longest turn of the event loop through a whole training and labelling, and then cancelling each."""
        activities, turns = self.workspace.activities, [time.perf_counter()]
        self.press("Ctrl+L")
        self.until(lambda: turns.append(time.perf_counter()) or not activities.current)
        longest_ms = 1000 * max(later - turn for turn, later in pairwise(turns))
        print(f"  learn and label: {turns[-1] - turns[0]:.1f} s, longest stall {longest_ms:.0f} ms    target 50 ms")
        for stage in ("Fitting", "Labelling"):
            self.press("Ctrl+L")
            self.until(lambda stage=stage: activities.current.stage == stage)
            self.time(f"cancel {stage.lower()}", 500, lambda _: activities.cancel(), 1, lambda: not activities.current)

    @contextmanager
    def learning(self):
        """Keep a model training and labelling."""
        from PySide6.QtCore import QTimer

        again = QTimer(
            interval=50, timeout=lambda: self.workspace.activities.current or self.workspace.learning.start()
        )
        again.start()
        self.rest(1)
        yield
        again.stop()
        self.workspace.activities.cancel()
        self.until(lambda: not self.workspace.activities.current)


def time_week(folder, visits):
    import psutil

    slow_disk = threading.Event()

    def connect(database, *given, connect=sqlite3.connect, **named):
        connection = connect(database, *given, **named)
        if ".ortolan" in str(database):
            connection.set_trace_callback(lambda sql: sql == "COMMIT" and slow_disk.is_set() and time.sleep(0.1))
        return connection

    patch.object(sqlite3, "connect", connect).start()
    bench = Bench(folder)
    counts = bench.workspace.views.known_counts()
    print(f"{len(bench.workspace.recordings()):,} recordings, {sum(each.total() for each in counts):,} syllables")
    bench.time("next recording", 50, lambda _: bench.press("PgDown"), 60, bench.drawn)
    bench.time("next doubt", 50, lambda _: bench.press("Tab"), 40, bench.drawn)
    bench.time("arrow key to paint", 16, lambda n: bench.press("Right" if n % 40 < 20 else "Left"), 80)
    bench.time_editing()
    bench.time("undo", 16, lambda _: bench.press("Ctrl+Z"), 40)
    slow_disk.set()
    bench.press("Home")
    bench.time("label key, disk writes of 100 ms", 16, lambda n: bench.press("abc"[n % 3]), 70, pause_s=0.1)
    slow_disk.clear()
    bench.time("mark done, and next", 50, lambda _: bench.press("Ctrl+Return"), 5, bench.drawn)
    search = bench.page.recordings.search
    bench.time("filter the list", 0, lambda n: search.setText("" if n % 2 else f"0{n}"), 10)
    with bench.learning():
        bench.time("next recording, learning", 30, lambda _: bench.press("PgDown"), 60, bench.drawn)
        bench.time_editing(", learning")
    bench.time_stalls()
    memory_mb = []
    for visit in range(visits):
        bench.press("PgDown")
        bench.until(bench.drawn)
        if (visit + 1) % max(visits // 4, 1) == 0:
            memory_mb.append(f"{psutil.Process().memory_info().rss / 1e6:.0f}")
    print(f"  memory through {visits:,} more recordings: {', '.join(memory_mb)} MB    target under 600, and flat")
    bench.window.close()
    time_start(folder)


def time_night(folder):
    bench = Bench(folder)
    timeline = bench.lanes.timeline
    bench.until(bench.drawn)
    print(f"One recording of {timeline.duration_s / 3600:.1f} hours, {len(bench.lanes.track.table):,} syllables")
    bench.time("jump anywhere", 50, lambda n: timeline.show(timeline.duration_s * (n + 0.5) / 30), 30, bench.drawn)
    bench.time_editing()
    bench.time("zoom right out, until sharp", 0, lambda _: bench.press("Ctrl+0"), 1, bench.drawn)
    middle_s = timeline.duration_s / 2
    bench.time("zoom frame, hours on screen", 16, lambda n: timeline.zoom(1.25 if n % 20 < 10 else 0.8, middle_s), 80)
    bench.press("Ctrl+0")
    bench.time("away and back", 50, lambda n: bench.press("PgUp" if n % 2 else "PgDown"), 20, bench.drawn)
    bench.window.close()
    time_start(folder)


def time_boxes(folder):
    bench = Bench(folder)
    view = bench.window.view
    view.show_tier(bench.workspace.tiers.id_of("boxes"))
    bench.page, bench.lanes = view.page, view.page.lanes
    bench.until(bench.drawn)
    bench.rest(2)

    def drawn():
        return bench.lanes.spectrogram.complete and not view.page.navigator.loading

    print(f"Three tiers, with {len(bench.lanes.track.table):,} boxes in the one on show")
    bench.time("arrow key to paint", 16, lambda n: bench.press("Right"), 40)
    bench.time_editing()
    bench.time("away and back", 50, lambda n: bench.press("PgUp" if n % 2 else "PgDown"), 20, drawn)
    bench.press("Ctrl+T")
    bench.rest(1)
    bench.time("label key, with the table", 16, lambda n: bench.press("abc"[n % 3]), 30, pause_s=0.1)
    bench.press("Ctrl+T")
    view.context.workspace.repertoire.rename("k", "renamed")
    bench.rest(1)
    turns = [time.perf_counter()]
    bench.press("Ctrl+Z")
    bench.until(lambda: turns.append(time.perf_counter()) or view.isEnabled())
    longest_ms = 1000 * max(later - turn for turn, later in pairwise(turns))
    print(f"  undo a rename of a third: {turns[-1] - turns[0]:.2f} s, longest stall {longest_ms:.0f} ms")
    with bench.learning():
        bench.time("away and back, learning", 50, lambda n: bench.press("PgUp" if n % 2 else "PgDown"), 20, drawn)
        bench.time_editing(", learning")
    bench.window.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recordings", type=int, default=5000)
    parser.add_argument("--hours", type=float, default=10)
    parser.add_argument("--keep", type=Path, help="build the projects here, or use those that are")
    parser.add_argument("--first-spectrogram", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.first_spectrogram:
        first_spectrogram(arguments.first_spectrogram)
        return
    from ortolan.gui import application

    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ORTOLAN_HOME"] = scratch
        week, night = ((arguments.keep or Path(scratch)) / name for name in ("week", "night"))
        if arguments.recordings and not week.exists():
            build_week(week, arguments.recordings)
        if arguments.hours and not night.exists():
            build_night(night, arguments.hours)
        gc.collect()
        application.start()
        if arguments.recordings:
            time_week(week, min(1000, arguments.recordings // 2))
        if arguments.hours:
            time_night(night)
            add_boxes(night, round(10_000 * arguments.hours))
            time_boxes(night)


if __name__ == "__main__":
    main()
