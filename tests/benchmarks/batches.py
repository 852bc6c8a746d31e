"""What batches cost beside the model: `python -m tests.benchmarks.batches [segment | parent | memory]`."""

import os
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import soundfile

import ortolan
from ortolan.dsp.resampling import at_rate
from tests.benchmarks.labelling import trained
from tests.benchmarks.timing import ortolan_command
from tests.support.audio import open_audio
from tests.support.corpus import CORPUS, splits

BIRD = "gy6or6"


def songs(rate_hz):
    return [at_rate(open_audio(CORPUS / name), rate_hz).read() for name in splits()[BIRD]["test"][:10]]


def write_files(folder, sounds, rate_hz, seconds):
    """Links to the sounds, again and again. Returns how many."""
    folder.mkdir()
    count = round(seconds * rate_hz / np.mean([len(each) for each in sounds]))
    for number in range(count):
        if number < len(sounds):
            soundfile.write(folder / f"{number}.wav", sounds[number], rate_hz)
        else:
            os.link(folder / f"{number % len(sounds)}.wav", folder / f"{number}.wav")
    return count


def segment(scratch, model, hours=5):
    write_files(scratch / "wav", songs(44_100), 44_100, 3600 * hours)
    costs = []
    for command, *more in (["label", "--model", model], ["segment"]):
        before = sum(os.times()[2:4])
        seconds = ortolan_command(command, scratch / "wav", *more, "--out", scratch / command).seconds
        costs.append((seconds, cpu_s := sum(os.times()[2:4]) - before))
        print(f"{command}, {hours} h at 44.1 kHz: {3600 * hours / seconds:,.0f} x real time, {cpu_s:.1f} s of CPU")
    print("segment is {:.2f} times as fast, {:.2f} by CPU time    target 2".format(*np.divide(*costs)))


def parent(scratch, model):
    count = write_files(scratch / "short", [each[32_000:160_000] for each in songs(32_000)], 32_000, 4000)
    label, model = ortolan.label, ortolan.Model.load(model)
    assert model.labeller
    before = time.process_time()
    label(scratch / "short", model, scratch / "short-out")
    print(f"label's own process, {count:,} files of 4 s: {1000 * (time.process_time() - before) / count:.2f} ms a file")


def memory(scratch, model, hours=(1, 4)):
    """`labelling long` does the ten hours themselves."""

    def peak(name):
        return ortolan_command("label", scratch / name, "--model", model, "--out", scratch / f"{name}-out").megabytes

    sounds, peaks = songs(32_000), []
    for length in hours:
        count = write_files(scratch / f"pieces{length}", sounds, 32_000, 3600 * length)
        (scratch / f"one{length}").mkdir()
        with soundfile.SoundFile(scratch / f"one{length}" / "day.wav", "w", 32_000, 1) as file:
            for samples in islice(cycle(sounds), count):
                file.write(samples)
        peaks.append((peak(f"one{length}"), peak(f"pieces{length}")))
        print("{} h: one file {:.0f} MB, its pieces {:.0f} MB    target the same".format(length, *peaks[-1]))
    print("Each further hour: {:.1f} MB and {:.1f} MB".format(*np.diff(peaks, axis=0)[0] / (hours[1] - hours[0])))


PARTS = {"segment": segment, "parent": parent, "memory": memory}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as place:
            PARTS[part](Path(place), trained(Path(place), BIRD)[0])
