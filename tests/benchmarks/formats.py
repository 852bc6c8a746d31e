"""Export and import in each format, and audio headers and random reads.

python -m tests.benchmarks.formats [--files 5000] [FORMAT ... | pairing | audio]
"""

import argparse
import struct
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from ortolan.core.syllables import Annotation, State, Syllable
from ortolan.io.audio.files import fingerprint, probe
from ortolan.io.export.writing import ExportItem, write_annotations
from ortolan.io.importing.reading import Catalogue, read_annotation_file
from tests.support.annotations import INFO, RATE_HZ, WRITABLE
from tests.support.audio import open_audio

SYLLABLES_A_FILE = 80


@contextmanager
def timed(what):
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    yield
    print(f"{what:48} {time.perf_counter() - wall_s:6.2f} s  (CPU {time.process_time() - cpu_s:.2f} s)", flush=True)


def songs(rng):
    """Mostly proposals, which are the most work: they go through the manifest too."""
    for index in range(100):
        bounds = (np.cumsum(rng.integers(600, 3000, 2 * SYLLABLES_A_FILE)) / RATE_HZ).reshape(-1, 2).tolist()
        labels, confidences = rng.choice(list("abcdefghij"), len(bounds)).tolist(), rng.random(len(bounds)).tolist()
        yield Annotation(
            tuple(
                Syllable(*span, label, State.PROPOSED, sure) if index % 10 else Syllable(*span, label, State.CONFIRMED)
                for span, label, sure in zip(bounds, labels, confidences, strict=True)
            )
        )


def annotations(format, files, folder):
    pool = list(songs(np.random.default_rng(0)))
    items = [ExportItem(f"day{index // 500}/bird_{index}.wav", INFO, pool[index % len(pool)]) for index in range(files)]
    with timed(f"{format}: export {files:,} recordings"):
        written = write_annotations(format, items, folder)
    with timed(f"{format}: import {files * SYLLABLES_A_FILE:,} syllables"):
        catalogue = Catalogue(folder, {item.path: INFO for item in items})
        readings = (read_annotation_file(path, catalogue) for path in written.files)
        count = sum(len(found.syllables) for reading in readings for found in reading.annotations.values())
    assert count == files * SYLLABLES_A_FILE


def pairing(files, folder):
    layouts = {
        "bird{}/labels": "bird{}/audio",
        "labels/bird{}/day1": "audio/bird{}/day1",
        "elsewhere/{}b": "audio/bird{}",
    }
    for labels, audio in layouts.items():
        with timed(f"pair {files:,} namesakes in {labels.format('N')}"):
            catalogue = Catalogue(folder, {f"{audio.format(bird)}/001.wav": INFO for bird in range(files)})
            found = [catalogue.candidates(folder / labels.format(bird) / "001.txt") for bird in range(files)]
        assert sum(len(each) == 1 for each in found) == (0 if "elsewhere" in labels else files)


def audio(files, folder):
    rng = np.random.default_rng(0)
    for suffix in (".wav", ".flac"):
        soundfile.write(folder / f"song{suffix}", rng.normal(0, 0.05, 10 * RATE_HZ), RATE_HZ)
        paths = [folder / f"bird_{index}{suffix}" for index in range(files)]
        for path in paths:
            path.hardlink_to(folder / f"song{suffix}")
        with timed(f"probe {files:,} {suffix} files"):
            assert all(probe(path).frames == 10 * RATE_HZ for path in paths)
    with timed(f"fingerprint {files:,} files"):
        assert len({fingerprint(path) for path in paths}) == 1
    frames = 10 * 3600 * 96000
    with (folder / "long.wav").open("wb") as file:
        file.write(b"RIFF\0\0\0\0WAVEfmt " + struct.pack("<IHHIIHH", 16, 1, 1, 96000, 192000, 2, 16) + b"data\0\0\0\0")
        file.truncate(44 + 2 * frames)
    with timed("open an unfinished 10-hour WAV, 1,000 x 1 s"):
        sound = open_audio(folder / "long.wav")
        assert all(len(sound.read(start, start + 96000)) == 96000 for start in rng.integers(frames - 96000, size=1000))


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("parts", nargs="*", default=[*WRITABLE, "pairing", "audio"])
    options.add_argument("--files", type=int, default=5000)
    args = options.parse_args()
    for part in args.parts:
        with tempfile.TemporaryDirectory() as folder:
            if part in ("pairing", "audio"):
                {"pairing": pairing, "audio": audio}[part](args.files, Path(folder))
            else:
                annotations(part, args.files, Path(folder))


if __name__ == "__main__":
    main()
