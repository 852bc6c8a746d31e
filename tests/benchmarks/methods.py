"""Every method on over 30 types, in CPU seconds: `python -m tests.benchmarks.methods [SONGS] [METHOD ...]`.

The four finches of the corpus stand for one repertoire, with so many songs of each: by default 1.
"""

import sys
import time
from dataclasses import replace

from threadpoolctl import threadpool_limits

from ortolan.core.sound import duration_s
from ortolan.learn.adaptation import adapt
from ortolan.learn.methods import METHODS, labeller_class, train
from tests.support import corpus


def songs(part, count):
    chosen = []
    for bird, split in corpus.splits().items():
        for song in map(corpus.recording, split[part][:count]):
            syllables = tuple(each._replace(label=f"{bird} {each.label}") for each in song.syllables)
            chosen.append(replace(song, syllables=syllables))
    return chosen


def timed(work, *arguments):
    started = time.process_time()
    return work(*arguments), time.process_time() - started


def main(count="1", *methods):
    taught, new = songs("pool", int(count)), songs("test", 1)
    labels = [each.label for song in taught for each in song.syllables]
    print(f"{len(taught)} songs, {len(labels):,} syllables, {len(set(labels))} types")
    for method in methods or METHODS:
        labeller_class(method)
        model, train_s = timed(train, taught, method)
        _, label_s = timed(list, (model.propose(song.sound) for song in new))
        _, adapt_s = timed(adapt, model, new, True)
        pace = sum(duration_s(song.sound) for song in new) / label_s
        print(f"{method}: train {train_s:.1f} s, label {pace:.0f} x real time, adapt {adapt_s:.1f} s", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
