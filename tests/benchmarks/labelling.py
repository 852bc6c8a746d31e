"""Whole commands beside their baselines: `python -m tests.benchmarks.labelling [PART...]`.

The parts are label, train, retrain, wide, background, scale, long and segment. `long` needs 3 GB of scratch space.
"""

import csv
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import scipy.fft
import soundfile
from numpy.lib.stride_tricks import sliding_window_view
from rapidfuzz.distance import Levenshtein

from ortolan.dsp.segmentation import Segmentation, segment
from ortolan.features.labelling.training import train_model
from ortolan.tasks.pool import Inline, Pool
from tests.benchmarks import field
from tests.benchmarks.timing import fill, ortolan_command, place
from tests.support.audio import open_audio
from tests.support.corpus import CORPUS, sets, splits


def bare_stft_speed(names):
    """Times real time on one core: read, Hann window of 256, hop 64, magnitude. The best of five passes."""
    sounds, window, times = [open_audio(CORPUS / name) for name in names], np.hanning(256).astype(np.float32), []
    for _ in range(5):
        started = time.perf_counter()
        for sound in sounds:
            np.abs(scipy.fft.rfft(sliding_window_view(sound.read(), 256)[::64] * window))
        times.append(time.perf_counter() - started)
    return sum(sound.info.duration_s for sound in sounds) / min(times)


def trained(scratch, bird, songs=3):
    folder = scratch / f"{bird}-{songs}"
    for number, name in enumerate(islice(cycle(splits()[bird]["pool"] + splits()[bird]["test"]), songs)):
        place(name, folder, f"{number}_", labelled=True)
    return folder / "m.ortolan-model", ortolan_command("train", folder, "-o", folder / "m.ortolan-model")


def label_hours(scratch, bird, model, hours):
    seconds = fill(folder := scratch / f"{bird}-{hours}h", splits()[bird]["test"], hours)
    return seconds, ortolan_command("label", folder, "--model", model, "--out", scratch / f"{folder.name}-out")


def label(scratch):
    for bird, split in splits().items():
        seconds, cost = label_hours(scratch, bird, trained(scratch, bird)[0], 5)
        speed, bare = seconds / cost.seconds, bare_stft_speed(split["test"])
        print(f"{bird}, 5 h: {speed:.0f} x real time, {speed / bare:.2f} of STFT {bare:.0f} x, {cost.megabytes:.0f} MB")


def train(scratch):
    for bird in splits():
        costs = {songs: trained(scratch, bird, songs)[1] for songs in (3, 6, 300)}
        print(
            bird, *(f"{songs} songs: {cost.seconds:.2f} s, {cost.megabytes:.0f} MB;" for songs, cost in costs.items())
        )


def retrain(_):
    """In a process that has trained before, as the window's worker has: three songs, and ten answers elsewhere."""
    for name, draws, tests in sets([CORPUS]):
        answers = [
            replace(each, syllables=each.syllables[number + 3 :][:1], checked=())
            if number % 3
            else replace(each, syllables=(), rejected=((0.0, 0.08),), checked=())
            for number, each in enumerate((tests * 2)[:10])
        ]
        with closing(Pool(1)) as pool:
            times = []
            for taught in (draws[1], draws[0], draws[0] + answers):
                started = time.perf_counter()
                pool.run(train_model, taught, "auto", {})
                times.append(time.perf_counter() - started)
        print(f"{name}: three songs {times[1]:.2f} s; with ten answers {times[2]:.2f} s")


def wide(scratch):
    """Training on one core, and `label` on an hour of each wide set and of outdoor noise."""

    def speed(name, names):
        seconds = fill(scratch / name, names, 1)
        cost = ortolan_command("label", scratch / name, "--model", scratch / "model", "--out", scratch / f"{name}-out")
        return (
            f"{seconds / cost.seconds:.0f} x real time, {seconds / cost.seconds / bare_stft_speed(names):.2f} of STFT"
        )

    for name, draws, tests in sets([CORPUS / "wide"]):
        started = time.perf_counter()
        Inline().run(train_model, draws[0], "auto", {}).save(scratch / "model")
        training = f"trained in {time.perf_counter() - started:.1f} s"
        print(f"{name}: {training};", speed(name, [f"wide/{each.name}" for each in tests]))
        if name == "flycatcher":
            noise = [path.relative_to(CORPUS) for path in sorted(CORPUS.glob("field/noise/nips4b*"))]
            print("  on background:", speed("noise", noise))


def background(scratch):
    """One hour of outdoor noise in one file, with a hermit's song every 15 s."""
    sound, truth = field.noisy_recording(np.random.default_rng(0))
    Inline().run(train_model, [field.five_songs(sound, truth)], "auto", {}).save(scratch / "model")
    (scratch / "hour").mkdir()
    soundfile.write(scratch / "hour/hour.wav", sound.samples, field.RATE_HZ)
    soundfile.write(scratch / "minute.wav", sound.samples[: 60 * field.RATE_HZ], field.RATE_HZ)
    speed = (
        3600
        / ortolan_command("label", scratch / "hour", "--model", scratch / "model", "--out", scratch / "out").seconds
    )
    bare = bare_stft_speed([scratch / "minute.wav"])
    print(f"An hour of background: {speed:.0f} x real time, {speed / bare:.2f} of STFT")


def scale(scratch):
    model = trained(scratch, "G402")[0]
    for hours in (1, 10):
        seconds, cost = label_hours(scratch, "G402", model, hours)
        print(
            f"G402, {hours} h: {cost.seconds:.1f} s, {seconds / cost.seconds:.0f} x real time, {cost.megabytes:.0f} MB"
        )


def long(scratch):
    def labels(path):
        with path.open() as file:
            return [row["label"] for row in csv.DictReader(file)]

    names, model = splits()["gy6or6"]["test"], trained(scratch, "gy6or6")[0]
    pieces = [place(name, scratch / "pieces") for name in names]
    ortolan_command("label", scratch / "pieces", "--model", model, "--out", scratch / "pieces-out")
    (scratch / "one").mkdir()
    expected = []
    with soundfile.SoundFile(scratch / "one" / "day.wav", "w", 32000, 1, "PCM_16") as file:
        for piece in cycle(pieces):
            if file.frames >= 10 * 3600 * 32000:
                break
            file.write((open_audio(piece).read() * 32768).astype(np.int16))
            expected += labels(scratch / "pieces-out" / f"{piece.name}.csv")
    cost = ortolan_command("label", scratch / "one", "--model", model, "--out", scratch / "one-out")
    differences = Levenshtein.distance(labels(scratch / "one-out" / "day.wav.csv"), expected, score_hint=100)
    print(f"One 10 h recording: {36000 / cost.seconds:.0f} x real time, {cost.megabytes:.0f} MB;", end=" ")
    print(f"{differences} of {len(expected)} syllables differ from those of the separate files")


def segmentation(_):
    import evfuncs

    ours_s = theirs_s = close = bounds = 0
    for path in sorted(CORPUS.glob("songs/*/*/*.cbin")):
        started = time.perf_counter()
        raw, rate_hz = evfuncs.load_cbin(path)
        expected = np.concatenate(evfuncs.segment_song(evfuncs.smooth_data(raw, rate_hz), rate_hz, 1500, 0.01, 0.006))
        between = time.perf_counter()
        found = np.ravel(segment(open_audio(path), Segmentation(10 * np.log10(1500 / 32768**2), 0.006, 0.01)))
        ours_s, theirs_s = ours_s + time.perf_counter() - between, theirs_s + between - started
        close += (np.abs(expected[:, None] - found).min(axis=1) <= 0.001).sum()
        bounds += max(len(expected), len(found))
    print(f"Segmentation: {theirs_s / ours_s:.0f} times evfuncs; {close / bounds:.2%} of {bounds} bounds within 1 ms")


PARTS = {
    "label": label,
    "train": train,
    "retrain": retrain,
    "wide": wide,
    "background": background,
    "scale": scale,
    "long": long,
    "segment": segmentation,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as place_:
            PARTS[part](Path(place_))
