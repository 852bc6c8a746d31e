"""What the benchmarks of whole commands share."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from itertools import cycle
from typing import NamedTuple

import psutil

from ortolan.io.audio.files import probe
from tests.support.corpus import CORPUS, truth


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of resident memory, summed over the command and its workers."""


def ortolan_command(*words):
    started = time.perf_counter()
    process, peak = psutil.Popen([sys.executable, "-m", "ortolan", *map(str, words)], stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children()]))
        with suppress(psutil.TimeoutExpired):
            if process.wait(0.1):
                sys.exit(f"ortolan {words[0]} failed")
    return Cost(time.perf_counter() - started, peak / 1e6)


def place(name, folder, prefix="", labelled=False, root=CORPUS):
    """Put a corpus recording in a folder, as a link to one private copy."""
    folder.mkdir(parents=True, exist_ok=True)
    source = root / name
    for file in filter(os.path.exists, (source, source.with_suffix(".rec"))):
        if not (private := folder.parent / f".{file.name}").exists():
            shutil.copyfile(file, private)
        os.link(private, folder / f"{prefix}{file.name}")
    if labelled:
        rows = "".join(f"{each.onset_s},{each.offset_s},{each.label}\n" for each in truth(root)[name])
        (folder / f"{prefix}{source.name}.csv").write_text(f"onset_s,offset_s,label\n{rows}")
    return folder / f"{prefix}{source.name}"


def fill(folder, names, hours):
    """Copies of corpus recordings, and their length in seconds."""
    seconds = 0
    for number, name in enumerate(cycle(names)):
        if seconds >= 3600 * hours:
            break
        seconds += probe(place(name, folder, f"{number}_")).duration_s
    return seconds
