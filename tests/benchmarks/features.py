"""Tachibana's features on one core, against a target of 1,000 times real time.

python -m tests.benchmarks.features
"""

import time

import numpy as np
from threadpoolctl import threadpool_limits

from ortolan.core.sound import ArraySound, duration_s
from ortolan.learn.classic.features import FEATURE_SETS
from tests.support import corpus, songs


def report(title, training_data, rate_hz=None):
    """Audio is in memory beforehand. The strict figure counts only the time inside syllables."""
    work = [
        (ArraySound(one.sound.read(), one.sound.rate_hz), np.array([each.span for each in one.syllables]))
        for one in training_data
        if one.syllables
    ]
    audio_s = sum(duration_s(sound) for sound, _ in work)
    syllables_s = sum(np.diff(bounds_s).sum() for _, bounds_s in work)
    for name in ("536", "10"):
        times_s = []
        for _ in range(3):
            started = time.process_time()
            for sound, bounds_s in work:
                FEATURE_SETS[name].describe(sound, rate_hz or sound.rate_hz, bounds_s, bounds_s)
            times_s.append(time.process_time() - started)
        speeds = f"{audio_s / min(times_s):7,.0f} x real time, {syllables_s / min(times_s):6,.0f} x the syllables alone"
        print(f"{title:32} {name:>3} features {speeds}", flush=True)


def main():
    with threadpool_limits(1):
        for rate_hz in (22_050, 32_000, 48_000):
            report(f"generated, {rate_hz} Hz", [songs.recording(seed, rate_hz=rate_hz) for seed in range(8)])
        report("generated, 48000 to 32000 Hz", [songs.recording(seed, rate_hz=48_000) for seed in range(8)], 32_000)
        for bird, split in corpus.splits().items() if corpus.CORPUS.is_dir() else ():
            report(bird, map(corpus.recording, split["test"]))


if __name__ == "__main__":
    main()
