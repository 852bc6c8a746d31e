"""Further labelling tasks, made from the corpus, so that the shared weights meet more than its fixed draws."""

import csv
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from scipy.signal import resample_poly

from ortolan.core.sound import ArraySound
from ortolan.core.syllables import Syllable
from ortolan.learn.labeller import TrainingRecording
from tests.benchmarks import field
from tests.support import corpus
from tests.support.audio import open_audio

REDRAWS = 3
WITHOUT_SONG = 10
"""Test recordings of a redrawn set that hold none of its events."""


def redrawn(name, draws, tests, rng):
    """The set's recordings shared out anew between training and test."""
    everything = list({each.name: each for each in chain(*draws, tests)}.values())
    sung, others = ([each for each in everything if bool(each.syllables) == wanted] for wanted in (True, False))
    for _ in range(REDRAWS):
        sung = [sung[index] for index in rng.permutation(len(sung))]
        quiet = [others[index] for index in rng.permutation(len(others))[:WITHOUT_SONG]]
        yield name, sung[: len(draws[0])], sung[len(draws[0]) :][:14] + quiet


def caller(folder):
    def recordings(part):
        for path in sorted(folder.glob(f"{part}/*.flac"))[:20]:
            rows = csv.DictReader(Path(f"{path}.csv").read_text().splitlines())
            sung = tuple(Syllable(float(row["onset_s"]), float(row["offset_s"]), row["label"]) for row in rows)
            yield TrainingRecording(open_audio(path), sung)

    return folder.parent.name, list(recordings("adapt")), list(recordings("test"))


def relabelled(recording, names):
    """With only the types in `names`, under their new names."""
    kept = (each._replace(label=names[each.label]) for each in recording.syllables if each.label in names)
    return replace(recording, syllables=tuple(kept))


def far_away(recording, backgrounds, rng):
    """As one type, 0 to 12 dB above outdoor recordings with other birds in them."""
    samples, rate_hz = recording.sound.read(), int(recording.sound.rate_hz)
    level = np.median(
        [samples[int(each.onset_s * rate_hz) : int(each.offset_s * rate_hz)].std() for each in recording.syllables]
    )
    sound = backgrounds[rng.integers(len(backgrounds))].sound
    noise = np.diff(resample_poly(sound.read(), rate_hz, int(sound.rate_hz)))
    samples = samples + np.resize(noise, len(samples)) * level / noise.std() * 10 ** rng.uniform(-0.6, 0)
    merged = relabelled(recording, {each.label: "song" for each in recording.syllables})
    return replace(merged, sound=ArraySound(samples.astype(np.float32), rate_hz))


def hermits(seed, answers):
    sound, truth = field.noisy_recording(np.random.default_rng(seed), 600)
    taught = field.five_songs(sound, truth)
    for _ in range(answers // 10):
        taught = field.answered(taught, field.train([taught]).propose(sound), truth)
    sound, truth = field.noisy_recording(np.random.default_rng(seed + 100), 400)
    return "hermits", [taught], [TrainingRecording(sound, tuple(truth))]


def further_tasks():
    """The set that each comes from, its training recordings and its test recordings."""
    rng, sets = np.random.default_rng(0), {name: (draws, tests) for name, draws, tests in corpus.sets()}
    for name in sorted(corpus.splits(corpus.CORPUS / "wide").keys() - {"two-singers"}):
        yield from redrawn(name, *sets[name], np.random.default_rng(len(name)))
    for species in ("digits", "zebra-finch"):
        yield from (caller(path.parent) for path in sorted(corpus.CORPUS.glob(f"callers/{species}/*/test"))[:3])
    backgrounds = [each for each in sets["great-tit"][1] if not each.syllables]
    for name in corpus.splits():
        draws, tests = sets[name]
        labels = [each.label for recording in draws[0] for each in recording.syllables]
        target = sorted(sorted(set(labels)), key=labels.count)[len(set(labels)) // 2]
        yield name, *([relabelled(each, {target: target}) for each in side] for side in (draws[0], tests[:10]))
        yield name, *([far_away(each, backgrounds, rng) for each in side] for side in (draws[1][:2], tests[:8]))
    for seed in (1, 2, 3):
        yield from (hermits(seed, answers) for answers in (0, 20))
