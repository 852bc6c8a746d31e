"""The speed of `hmm` on the corpus, on one core: `python -m tests.benchmarks.hmm [label] [adapt] [train]`.

Each is given in CPU time and in wall time, with the reading of the audio and without the importing of libraries.
"""

import sys
import threading
import time
from itertools import cycle, islice

import psutil
from threadpoolctl import threadpool_limits

from ortolan.core.sound import duration_s
from ortolan.learn.adaptation import adapt
from ortolan.learn.methods import train
from tests.support import corpus


def timed(work, *arguments):
    cpu_s, wall_s = time.process_time(), time.perf_counter()
    result = work(*arguments)
    return result, time.process_time() - cpu_s, time.perf_counter() - wall_s


def songs(bird, part, count=None):
    """With `count`, the recordings repeat as often as needed."""
    names = corpus.splits()[bird][part]
    return [corpus.recording(name) for name in islice(cycle(names), count or len(names))]


def label():
    for bird in corpus.splits():
        for preset in ("fitted", "paper"):
            model, test = train(songs(bird, "pool", 3), "hmm", {"preset": preset}), songs(bird, "test")
            _, cpu_s, wall_s = timed(list, (model.propose(each.sound) for each in test))
            audio_s = sum(duration_s(each.sound) for each in test)
            print(f"label {bird}, {preset}: {audio_s / cpu_s:.0f} x real time (wall {audio_s / wall_s:.0f} x)")


def adapt_on_30():
    for bird in corpus.splits():
        base, taught = train(songs(bird, "pool", 3), "hmm"), songs(bird, "test", 30)
        _, cpu_s, wall_s = timed(adapt, base, taught, True)
        syllables = sum(len(each.syllables) for each in taught)
        print(
            f"adapt {bird}, 30 songs, {syllables} syllables, with the comparison: {cpu_s:.2f} s (wall {wall_s:.2f} s)"
        )


def train_on_2000():
    taught, sizes, finished = songs("gy6or6", "test", 2000), [], threading.Event()

    def watch():
        while not finished.wait(0.05):
            sizes.append(psutil.Process().memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    _, cpu_s, wall_s = timed(train, taught, "hmm")
    finished.set()
    hours = sum(duration_s(each.sound) for each in taught) / 3600
    print(f"train on 2,000 songs, {hours:.1f} h: {cpu_s:.1f} s (wall {wall_s:.1f} s), {max(sizes) / 1e6:.0f} MB")


if __name__ == "__main__":
    benchmarks = {"label": label, "adapt": adapt_on_30, "train": train_on_2000}
    train(songs("gy6or6", "pool", 1), "hmm")
    with threadpool_limits(1):
        for name in sys.argv[1:] or benchmarks:
            benchmarks[name]()
