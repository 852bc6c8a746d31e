"""Checksums of whole files. A fingerprint samples a file, so it can miss an edit, or match a file that differs.

Reading every byte of every recording would make opening slow, so they are taken only where it matters: of audio that
people have labelled, and of audio that seems to be a copy.
"""

import math
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress, no_progress
from ortolan.io.audio.files import checksum
from ortolan.project.project import Project
from ortolan.project.recordings import Recording


def seeming_copies(recordings: Iterable[Recording]) -> list[Recording]:
    present = [one for one in recordings if not one.problem]
    counts = Counter(one.facts.fingerprint for one in present)
    return [one for one in present if counts[one.facts.fingerprint] > 1]


def labelled(project: Project) -> list[Recording]:
    """Those that were edited since opening come first."""
    lacking = [one for one in project.recordings() if not (one.facts.checksum or one.problem)]
    with_syllables = project.with_syllables() if lacking else set()
    found = [one for one in lacking if one.checked or one.id in with_syllables or one.id in project.edited]
    return sorted(found, key=lambda one: one.id not in project.edited)


def take_checksums(
    project: Project,
    recordings: Iterable[Recording],
    progress: Progress = no_progress,
    most_bytes: float = math.inf,
    quiet: bool = False,
) -> None:
    """Of those that lack one, and are still as the last scan found them. If `quiet`, no change is announced."""
    wanted = [one for one in recordings if not one.facts.checksum]
    by_file: dict[tuple[object, ...], str] = {}  # Links to one file are read once.
    taken: list[tuple[Recording, str]] = []
    try:
        for done, one in enumerate(wanted):
            path, facts = project.folder / one.path, one.facts
            with suppress(OSError, BadFile):  # The next scan says what is wrong with it.
                if facts.size > most_bytes:
                    continue
                status = path.stat()
                key = status.st_dev, status.st_ino or one.path, facts.fingerprint
                if (status.st_size, status.st_mtime_ns) != (facts.size, facts.modified_ns):
                    continue
                if key not in by_file:
                    by_file[key] = checksum(path, partial(progress, "Comparing recordings", done, len(wanted)))
                    most_bytes -= facts.size
                taken.append((one, by_file[key]))
    finally:
        with project.changing():
            current = [(one, found) for one, found in taken if project.recording(one.id).facts == one.facts]
            project.put_files(((one.id, one.facts._replace(checksum=found)) for one, found in current), quiet)
