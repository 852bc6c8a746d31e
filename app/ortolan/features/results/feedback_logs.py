"""The `.rec` files beside a project's recordings, each read once."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ortolan.core.errors import BadFile
from ortolan.io.audio.evtaf import Rec, read_rec
from ortolan.project.recordings import Recording


class FeedbackLogs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._known: dict[int, tuple[tuple[str, int, int], Rec | BadFile | None]] = {}

    def read(self, recordings: Sequence[Recording]) -> dict[int, Rec | BadFile | None]:
        """Each folder is listed once, since asking a network drive for thousands of absent files is slow."""
        listings: dict[str, dict[str, os.DirEntry[str]]] = {}
        found = {}
        for recording in recordings:
            inside, _, name = recording.path.rpartition("/")
            with suppress(OSError):  # The audio is then missing too, which is said elsewhere.
                if inside not in listings:
                    listings[inside] = {}
                    listings[inside] = {each.name.lower(): each for each in os.scandir(self._folder / inside)}
                names = (f"{stem}.rec".lower() for stem in (name.rpartition(".")[0], name))
                if entry := next(filter(None, map(listings[inside].get, names)), None):
                    found[recording.id] = self._read(
                        recording, (entry.path, entry.stat().st_size, entry.stat().st_mtime_ns)
                    )
        return found

    def _read(self, recording: Recording, stamp: tuple[str, int, int]) -> Rec | BadFile | None:
        if recording.id not in self._known or self._known[recording.id][0] != stamp:
            try:
                self._known[recording.id] = stamp, read_rec(self._folder / recording.path)
            except BadFile as problem:
                self._known[recording.id] = stamp, problem
        return self._known[recording.id][1]
