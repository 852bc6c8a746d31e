"""Generated songs, as training recordings and as files."""

import csv
from functools import cache

import soundfile

from ortolan.dsp.synthesis import generate_song
from ortolan.learn.labeller import TrainingRecording

song = cache(generate_song)


def recording(seed, **voice):
    return TrainingRecording(*song(seed, **voice), name=f"song{seed}.wav")


def write_song(path, seed, labelled=False, **voice):
    """Write a song, with its labels beside it if `labelled`, and return its true syllables."""
    sound, syllables = song(seed, **voice)
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, sound.samples, round(sound.rate_hz))
    if labelled:
        with path.with_name(f"{path.name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("onset_s", "offset_s", "label"), *(each[:3] for each in syllables)])
    return syllables


def write_bird(folder, labelled=3, unlabelled=3):
    """Write `song0.wav` and so on, the first ones with labels, and return the true syllables by file name."""
    names = [f"song{seed}.wav" for seed in range(labelled + unlabelled)]
    return {name: write_song(folder / name, seed, seed < labelled) for seed, name in enumerate(names)}
