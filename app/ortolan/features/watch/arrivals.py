"""Telling which files of a watched folder are fully written."""

from pathlib import Path
from time import monotonic

from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress
from ortolan.io.audio.files import RawLayout, probe
from ortolan.project.importing.listing import Stat, list_folder

SETTLE_S = 2.0
"""How long a file must stay the same."""
PATIENCE_S = 60.0
"""The same for audio that looks unfinished. It is then taken as it is, so that a real fault gets reported."""
LOOK_EVERY_S = 1.0

_PAUSE_PER_LISTING = 20


class Arrivals:
    """It goes by its own clock, since a network drive's may be hours off."""

    def __init__(self, root: Path, under: str = "") -> None:
        self.root, self._under = root, under
        self._waiting: dict[str, tuple[Stat, float]] = {}
        self.settled: dict[str, Stat] = {}
        """Audio and annotation files, as they were when they settled."""
        self.audio: set[str] = set()
        """Which of the paths at the last look are audio."""
        self.pause_s = LOOK_EVERY_S
        """Until the next look. A large folder on a slow drive gets longer, so that it stays usable for the recorder."""

    def look(self, layout: RawLayout | None, progress: Progress) -> set[str]:
        """The paths that have settled or vanished since the last look. Raises `BadFile` if the folder is unreadable."""
        started = monotonic()
        listing, now = list_folder(self.root, self._under, progress), monotonic()
        self.pause_s = min(max(LOOK_EVERY_S, _PAUSE_PER_LISTING * (now - started)), PATIENCE_S)
        files, self.audio = listing.audio | listing.annotations, set(listing.audio)
        changed = self.settled.keys() - files.keys()
        self.settled = {path: stat for path, stat in self.settled.items() if files.get(path) == stat}
        earlier, self._waiting = self._waiting, {}
        for path in files.keys() - self.settled.keys():
            progress("Watching", 0, 0)
            stat, since = earlier.get(path, (None, now))
            since = since if stat == files[path] else now
            if now - since >= PATIENCE_S or (now - since >= SETTLE_S and self._is_whole(path, layout)):
                self.settled[path] = files[path]
                changed.add(path)
            else:
                self._waiting[path] = files[path], since
        return changed

    def is_settled(self, path: str, stat: Stat) -> bool:
        return self.settled.get(path) == stat

    def _is_whole(self, path: str, layout: RawLayout | None) -> bool:
        """Whether the audio is as long as its header says, which for a `.cbin` is the `.rec` that comes after it."""
        try:
            return path not in self.audio or not probe(self.root / path, layout).notice
        except BadFile:
            return False
