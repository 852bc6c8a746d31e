"""Output that replaces only what Ortolan wrote and no one has edited since. Exports and reports both go through it."""

import os
import time
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ortolan.core.errors import BadFile
from ortolan.io.export.journal import Journal, cannot_write, open_journal
from ortolan.io.export.manifest import Manifests
from ortolan.io.export.manifest_entries import MANIFEST_NAME, ManifestEntry, digest_of
from ortolan.io.files import write_atomically

CLIPS_INDEX = "ortolan-clips.csv"
"""Lists a folder's clips, and tells a project that they are no recordings."""


class InTheWay(BadFile):
    """A file that only `overwrite` replaces."""


@dataclass
class Written:
    files: dict[Path, str] = field(default_factory=dict)
    """Each file with the digest of its content, as `AnnotationFile.digest` gives it."""
    problems: list[BadFile] = field(default_factory=list)
    backups: list[Path] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)
    """What the format dropped or changed, in sentences."""


class Obstacle(NamedTuple):
    """Why a file cannot simply be replaced."""

    cause: str = ""
    """If blank, a backup is enough, and no one need be asked."""


NOT_OURS = Obstacle("Ortolan did not write it, or it was edited since")


class OutputFolder:
    """What stands in a folder before output is written. Only files of these `kinds` count as Ortolan's own."""

    def __init__(self, path: Path, kinds: Container[str]) -> None:
        self.path, self._kinds = path, kinds
        self.manifests = Manifests()
        self._inside: dict[Path, bool] = {}

    def check_inside(self, file: Path) -> None:
        if (folder := file.parent) not in self._inside:
            self._inside[folder] = Path(os.path.realpath(folder)).is_relative_to(self.path.resolve())
        if not self._inside[folder]:
            raise BadFile(folder, "is a link that leads outside the export folder")

    def own_entry(self, file: Path) -> ManifestEntry | None:
        """The file's entry if it is as Ortolan wrote it."""
        if entries := [entry for entry in self.manifests.recorded(file) if entry.format in self._kinds]:
            with suppress(OSError):
                digest = digest_of(file.read_bytes())
                return next((entry for entry in entries if entry.digest == digest), None)
        return None

    def in_the_way(self, file: Path) -> bool:
        return os.path.lexists(file) and self.own_entry(file) is None


class OwnFiles:
    """Writes files of one `kind`. A failure costs that file only, and is added to the problems."""

    def __init__(self, folder: OutputFolder, kind: str, journal: Journal, overwrite: bool) -> None:
        self.written = Written()
        self._folder, self._kind, self._journal, self._overwrite = folder, kind, journal, overwrite
        # This also reads the manifest before this run's own lines make it longer.
        self._earlier = {entry.file for entry in folder.manifests.latest(folder.path) if entry.format == kind}
        self._current: set[str] = set()
        self._made: set[str] = set()

    def put(self, name: str, data: bytes) -> None:
        file = self._folder.path / name
        try:
            self._folder.check_inside(file)
        except BadFile as problem:
            self.written.problems.append(problem)
        else:
            self.replace(name, data, ManifestEntry(), NOT_OURS if self._folder.in_the_way(file) else None)

    def replace(self, name: str, data: bytes, entry: ManifestEntry, obstacle: Obstacle | None) -> None:
        """For an export, which checks its own paths, describes its rows and knows what is in its way."""
        file, folder, digest = self._folder.path / name, name.rpartition("/")[0], digest_of(data)
        entry = entry._replace(file=name, format=self._kind, digest=digest, time=round(time.time(), 3))
        self.keep(name)
        try:
            if obstacle and obstacle.cause and not self._overwrite:
                raise InTheWay(file, f"was left as it is: {obstacle.cause}")
            if obstacle:
                self.written.backups.append(back_up(file))
            with self._journal.announcing(entry):
                write_atomically(file, data, sync=len(entry.paths) > 1, make_folder=folder not in self._made)
            self._made.add(folder)
        except BadFile as problem:
            self._made.discard(folder)
            self.written.problems.append(problem)
        except OSError as error:
            raise cannot_write(self._folder.path / MANIFEST_NAME, error) from error
        else:
            self.written.files[file] = digest

    def keep(self, name: str) -> None:
        """Leave an earlier file in place, although it could not be made this time."""
        self._current.add(name.casefold())

    def keep_all(self) -> None:
        self._earlier.clear()

    def remove_leftovers(self) -> None:
        """Unchanged files of an earlier run would pass for part of this one, such as a clip under its old label."""
        for file in (self._folder.path / name for name in self._earlier if name.casefold() not in self._current):
            with suppress(OSError, BadFile):
                self._folder.check_inside(file)
                if self._folder.own_entry(file):
                    file.unlink()
                    file.parent.rmdir()


@contextmanager
def own_files(folder: Path, kind: str, overwrite: bool) -> Iterator[OwnFiles]:
    """Replace the folder's files of this `kind` with those that the block puts. Raises `BadFile` for the folder."""
    with open_journal(folder) as journal:
        yield (files := OwnFiles(OutputFolder(folder, {kind}), kind, journal, overwrite))
        files.remove_leftovers()


def back_up(file: Path) -> Path:
    """Keep the file as `NAME.bak`, or `NAME.2.bak` and so on: an earlier backup is never replaced."""
    names = (f"{file.name}{f'.{number}' if number > 1 else ''}.bak" for number in count(1))
    backup = next(path for path in map(file.with_name, names) if not os.path.lexists(path))
    try:
        backup.hardlink_to(file)
    except OSError:  # Memory sticks and many network drives have no links.
        try:
            write_atomically(backup, file.read_bytes())
        except OSError as error:
            raise BadFile(file, f"was left as it is, since it cannot be backed up: {error.strerror}") from error
    return backup
