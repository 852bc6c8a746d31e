"""Go through the window's features on songs of 30 types, and time each.

    python -m tests.benchmarks.tour [--format flac] [--rate 44100] [--recordings 60] [--minutes 20] [--delay-ms 0]

Beside the songs is one recording of `--minutes`. `--delay-ms` slows each opening of audio by the window's process.
A line gives the time until all is drawn, and the longest turn of the event loop, on the clock and in CPU time.
"""

import argparse
import os
import tempfile
import threading
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import soundfile
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QDialog

from ortolan.dsp.synthesis import TYPES, generate_song
from ortolan.gui import application
from ortolan.gui.worker_thread import WorkerThreads
from tests.benchmarks.window import Bench

_SONGS, _LABELLED, _TYPES = 6, 3, 30


def song_of_many_types(seed, rate_hz):
    """The generator's few types, at several pitches."""
    parts, rows, start_s = [], [], 0
    for voice, first in enumerate(range(0, _TYPES, len(TYPES))):
        labels = TYPES[: _TYPES - first] * 2
        pitch = 0.7 * 1.2**voice * (8 if rate_hz > 100_000 else 1)
        sound, syllables = generate_song(10 * seed + voice, rate_hz, labels, pitch, distractions=False)
        parts.append(sound.samples)
        rows += [f"{start_s + each.onset_s},{start_s + each.offset_s},{each.label}{voice}\n" for each in syllables]
        start_s += sound.frames / rate_hz
    return np.concatenate(parts), "onset_s,offset_s,label\n" + "".join(rows)


def build(folder, suffix, rate_hz, recordings, minutes):
    folder.mkdir(parents=True)
    paths = [
        folder / f"bird_202605{1 + number // 500:02}_0{number % 500 // 60}{number % 60:02}00.{suffix}"
        for number in range(recordings)
    ]
    for seed, path in enumerate(paths[:_SONGS]):
        samples, table = song_of_many_types(seed, rate_hz)
        soundfile.write(path, samples, rate_hz)
        if seed < _LABELLED:
            path.with_name(f"{path.name}.csv").write_text(table, encoding="utf-8")
    for number, path in enumerate(paths[_SONGS:]):
        os.link(paths[_LABELLED + number % (_SONGS - _LABELLED)], path)
    if minutes:
        with soundfile.SoundFile(folder / f"long_20260601_000000.{suffix}", "w", rate_hz, 1) as file:
            for _ in range(round(60 * minutes * rate_hz / len(samples))):
                file.write(samples)


class Tour(Bench):
    def step(self, title, act, done=None):
        turns = []

        def turn(call):
            clock, cpu = time.perf_counter(), time.thread_time()
            call()
            turns.append((time.perf_counter() - clock, time.thread_time() - cpu))

        began = time.perf_counter()
        turn(act)
        turn(QApplication.processEvents)
        while not (done or self.at_rest)():
            time.sleep(0.002)
            turn(QApplication.processEvents)
        stall_ms, cpu_ms = 1000 * np.max(turns, axis=0)
        print(
            f"  {title:<34}{time.perf_counter() - began:7.2f} s; stall {stall_ms:4.0f} ms, CPU {cpu_ms:4.0f} ms",
            flush=True,
        )

    def at_rest(self):
        timers = (each for each in self.window.findChildren(QTimer) if each.isSingleShot())
        if self.workspace.activities.current or any(0 <= each.remainingTime() <= 50 for each in timers):
            return False
        return all(each.idle for each in self.window.findChildren(WorkerThreads))

    def command(self, name, done=None):
        """Any dialog that it opens is closed again."""
        action = next(
            each[name] for each in self.window.view.active_commands() if name in (row.name for row in each.table)
        )
        self.step(action.text(), action.trigger, done)
        for dialog in self.window.findChildren(QDialog):
            dialog.reject()

    def label_tab(self):
        def sharp():
            return self.lanes.spectrogram.complete and self.lanes.envelope.complete

        self.time("next recording, at once", 0, lambda _: self.press("PgDown"), 10, sharp)
        self.time("next recording, after 0.5 s", 0, lambda _: self.press("PgDown"), 6, sharp, 0.5)
        for name in ("whole", "whole", "waveform", "waveform", "spectrum", "spectrum", "table", "table", "split"):
            self.command(name)
        for name in ("next_doubt", "pin", "pin", "tags", "times", "find_sequence", "export", "problems", "done"):
            self.command(name)
        longest = max(self.workspace.recordings(), key=lambda one: one.info.frames)
        timeline = self.lanes.timeline
        self.step("open the longest recording", lambda: self.page.navigator.open(longest.id), sharp)
        self.time("jump in it", 0, lambda n: timeline.show(timeline.duration_s * (n + 1) / 7), 6, sharp)
        self.command("whole", sharp)
        self.step("until every sample is scanned", lambda: None)
        self.command("whole", sharp)

    def other_tabs(self):
        view = self.window.view
        self.step("Review", lambda: view.open_tab("Review"))
        for name in ("accept", "skip", "switch"):
            self.command(name)
        self.step("Gallery", lambda: view.open_tab("Gallery"))
        for name in ("next_type", "select_all", "suggest"):
            self.command(name)
        self.step("Results", lambda: view.open_tab("Results"))
        self.step("with proposals", lambda: view.page.basis.setCurrentIndex(1))
        for index in (1, 2, 3):
            self.step(view.page.tabs.tabText(index), lambda index=index: view.page.tabs.setCurrentIndex(index))
        self.command("report")
        self.step("Models", lambda: view.open_tab("Models"))


def slow_drive(suffix, delay_s):
    def slowly(path, *given, open_=Path.open, **named):
        if path.suffix == f".{suffix}":
            assert threading.current_thread() is not threading.main_thread(), "The window waits for the drive."
            time.sleep(delay_s)
        return open_(path, *given, **named)

    return patch.object(Path, "open", slowly)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", default="flac")
    for name, default in {"rate": 44_100, "recordings": 60, "minutes": 20, "delay-ms": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--keep", type=Path, help="build the project here, or use the one that is")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ORTOLAN_HOME"] = scratch
        if not (folder := asked.keep or Path(scratch) / "bird").exists():
            build(folder, asked.format, asked.rate, asked.recordings, asked.minutes)
        application.start()
        with slow_drive(asked.format, asked.delay_ms / 1000):
            tour = Tour(folder)
            if not tour.workspace.learning.current:
                tour.command("learn")
            tour.label_tab()
            tour.other_tabs()
            tour.window.close()


if __name__ == "__main__":
    main()
