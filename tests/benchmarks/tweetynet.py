"""Ortolan beside TweetyNet, on the same files and cores: `python -m tests.benchmarks.tweetynet VAK_PYTHON [BIRD...]`.

VAK_PYTHON is the interpreter of an environment with the vak package. The birds are those with WAV files.
"""

import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from tests.benchmarks.timing import fill, ortolan_command, place
from tests.support.corpus import splits, truth

HOURS = 1


def peer_command(python, *words):
    started = time.perf_counter()
    subprocess.run([python, "-I", Path(__file__).with_name("tweetynet_peer.py"), *words], check=True)
    return time.perf_counter() - started


def error(out, names):
    wrong = 0
    for number, name in enumerate(names):
        with (out / f"{number}_{Path(name).name}.csv").open() as file:
            found = [row["label"] for row in csv.DictReader(file)]
        wrong += Levenshtein.distance(found, [each.label for each in truth()[name]])
    return 100 * wrong / sum(len(truth()[name]) for name in names)


def compare(python, bird, scratch):
    split, taught, songs = splits()[bird], scratch / "taught", scratch / "songs"
    draw = [split["pool"][index] for index in split["draws"]["3"][0]]
    for name in draw:
        place(name, taught, labelled=True)
    our_training = ortolan_command("train", taught, "-o", scratch / "ours").seconds
    for name in [name for name in split["pool"] if name not in draw][:2]:
        place(name, taught / "validation", labelled=True)
    training = peer_command(python, "train", taught, scratch / "theirs")
    fill(songs, split["test"], HOURS)
    our_labelling = ortolan_command("label", songs, "--model", scratch / "ours", "--out", scratch / "a").seconds
    labelling = peer_command(python, "label", songs, scratch / "theirs", scratch / "b")
    print(
        f"{bird}: training {our_training:.2f} s against {training:.0f} s, {training / our_training:.0f} times as fast"
    )
    print(f"  an hour: {our_labelling:.2f} s against {labelling:.0f} s, {labelling / our_labelling:.0f} times as fast")
    print(
        f"  syllable error: {error(scratch / 'a', split['test']):.2f} against {error(scratch / 'b', split['test']):.2f}"
    )


if __name__ == "__main__":
    for bird in sys.argv[2:] or ["Bird0", "G402"]:
        with tempfile.TemporaryDirectory() as place_:
            compare(sys.argv[1], bird, Path(place_))
