"""Importing and exporting a whole project in each format: `python -m tests.benchmarks.projects [FILES [FORMAT...]]`."""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

import ortolan
from ortolan.io.formats.registry import FORMATS

SYLLABLES_A_FILE = 80


def add_audio(folder, files):
    for number in range(files):
        path = folder / f"day{number // 500}" / f"song{number}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        if number % 500 == 0:
            soundfile.write(original := path, np.zeros(12 * 32000), 32000)
        else:
            os.link(original, path)


def timed(work):
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    return work(), f"{time.perf_counter() - wall_s:.1f} s (CPU {time.process_time() - cpu_s:.1f} s)"


def opened(folder):
    workspace = ortolan.open_project(folder)
    workspace.wait()
    return workspace


def main(scratch, files, formats):
    add_audio(scratch / "source", files)
    assert ortolan.open_project  # Loading the code is no part of any figure.
    rng = np.random.default_rng(0)
    for path in (scratch / "source").rglob("*.wav"):
        onsets = np.arange(SYLLABLES_A_FILE) * 4500 + rng.integers(0, 999, SYLLABLES_A_FILE)
        rows = zip(onsets / 32000, (onsets + 3000) / 32000, rng.choice(list("abcdefg"), len(onsets)), strict=True)
        Path(f"{path}.csv").write_text("onset_s,offset_s,label\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows))
    first, first_s = timed(lambda: opened(scratch / "source"))
    first.close()
    print(f"First import of a lab's own CSV files: {first_s}    target {files / 2500:g} s")
    source, reopen_s = timed(lambda: opened(scratch / "source"))
    print(f"{files} files, {files * SYLLABLES_A_FILE} syllables: reopening and rescanning {reopen_s}")
    with source:
        _, held_s = timed(lambda: source.metadata.set_expansion(10, [one.id for one in source.recordings()[:2500]]))
        print(f"Setting time expansion for {min(files, 2500) * SYLLABLES_A_FILE:,} decisions: {held_s}")
        source.undo()
        source.wait()
        for format in formats:
            _, export_s = timed(lambda format=format: source.exporting.write(format, scratch / format))
            add_audio(scratch / format, files)
            copy, import_s = timed(lambda format=format: opened(scratch / format))
            with copy:
                assert sum(each.confirmed for each in copy.repertoire.types()) == files * SYLLABLES_A_FILE
            print(f"{format:12} export {export_s}, import {import_s}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        count = int(sys.argv[1]) if sys.argv[1:] else 5000
        main(Path(place), count, sys.argv[2:] or [name for name, format in FORMATS.items() if format.writable])
