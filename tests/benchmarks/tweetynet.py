"""Ortolan beside TweetyNet, in CPU time on the same files: `python -m tests.benchmarks.tweetynet VAK_PYTHON [SET...]`.

VAK_PYTHON is the interpreter of an environment with the vak package. The sets are those with WAV or FLAC files.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks.timing import fill, place
from tests.support.corpus import CORPUS, splits, truth

HOURS = 0.25
ORTOLAN = sys.executable, "-m", "ortolan"


def cpu_s(*words):
    before = sum(os.times()[2:4])
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL, env=os.environ | {"OMP_NUM_THREADS": "1"})
    return sum(os.times()[2:4]) - before


def compare(python, name, scratch):
    root = CORPUS if name in splits() else CORPUS / "wide"
    split, taught, songs = splits(root)[name], scratch / "taught", scratch / "songs"
    draw = [split["pool"][index] for index in (split["draws"].get("3") or split["draws"]["few"])[0]]
    for each in draw:
        place(each, taught, labelled=True, root=root)
    ours = [cpu_s(*ORTOLAN, "train", taught, "-o", scratch / "ours")]
    for each in [each for each in split["pool"] if each not in draw][:2]:
        place(each, taught / "validation", labelled=True, root=root)
    lengths_s = [one.offset_s - one.onset_s for each in draw for one in truth(root)[each]]
    hop = "256" if np.median(lengths_s) > 0.15 or name == "mouse" else "64"
    peer = python, "-I", Path(__file__).with_name("tweetynet_peer.py")
    theirs = [cpu_s(*peer, "train", taught, scratch / "theirs", hop)]
    fill(songs, [(root / each).relative_to(CORPUS) for each in split["test"]], HOURS)
    ours.append(cpu_s(*ORTOLAN, "label", songs, "--model", scratch / "ours", "--out", scratch / "a", "--jobs", "1"))
    theirs.append(cpu_s(*peer, "label", songs, scratch / "theirs", scratch / "b", hop))
    for work, own_s, peer_s in zip(("training", f"{HOURS} h of labelling"), ours, theirs, strict=True):
        print(f"{name}, {work}: {own_s:.2f} s against {peer_s:.0f} s, {peer_s / own_s:.0f} times as fast", flush=True)


if __name__ == "__main__":
    for name in sys.argv[2:] or ["Bird0", "canary-syllables", "flycatcher"]:
        with tempfile.TemporaryDirectory() as place_:
            compare(sys.argv[1], name, Path(place_))
