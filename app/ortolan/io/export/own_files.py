"""A set of derived files, such as a report, written under the same rules as an export."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ortolan.core.errors import BadFile
from ortolan.io.export.journal import Journal, cannot_write, open_journal
from ortolan.io.export.manifest import MANIFEST_NAME, ManifestEntry, digest_of, parse_entry
from ortolan.io.export.writing import Written, back_up
from ortolan.io.files import write_atomically

CLIPS_INDEX = "ortolan-clips.csv"
"""Lists a folder's clips, and tells a project that they are no recordings."""


class InTheWay(BadFile):
    """A file that only `overwrite` replaces."""


class OwnFiles:
    def __init__(self, folder: Path, kind: str, journal: Journal, overwrite: bool) -> None:
        self.written = Written()
        self._folder, self._kind, self._journal, self._overwrite = folder, kind, journal, overwrite
        self._earlier: dict[str, set[str]] = {}
        self._current: set[str] = set()
        self._inside: dict[Path, bool] = {}
        with (folder / MANIFEST_NAME).open("rb") as lines:
            for entry in map(parse_entry, lines):
                if entry and entry.format == kind:
                    self._earlier.setdefault(entry.file, set()).add(entry.digest)

    def put(self, name: str, data: bytes) -> None:
        """Write a file under the folder. A failure costs that file only, and is added to the problems."""
        file, digest = self._folder / name, digest_of(data)
        self.keep(name)
        try:
            if not self._is_inside(file):
                raise BadFile(file.parent, "is a link that leads outside the export folder")
            if os.path.lexists(file) and not self._is_own(name):
                if not self._overwrite:
                    raise InTheWay(file, "was left as it is: Ortolan did not write it, or it was edited since")
                self.written.backups.append(back_up(file))
            with self._journal.announcing(
                ManifestEntry(name, self._kind, digest, "", round(time.time(), 3), {}, {}, ())
            ):
                write_atomically(file, data, sync=False)
        except BadFile as problem:
            self.written.problems.append(problem)
        else:
            self.written.files[file] = digest

    def keep(self, name: str) -> None:
        """Leave an earlier file in place, although it could not be made this time."""
        self._current.add(name.casefold())

    def keep_all(self) -> None:
        self._earlier = {}

    def remove_leftovers(self) -> None:
        """Unchanged files of an earlier run would pass for part of this one, such as a clip under its old label."""
        for name in self._earlier:
            file = self._folder / name
            if name.casefold() not in self._current and self._is_inside(file) and self._is_own(name):
                with suppress(OSError):
                    file.unlink()
                    file.parent.rmdir()

    def _is_inside(self, file: Path) -> bool:
        if file.parent not in self._inside:
            self._inside[file.parent] = Path(os.path.realpath(file.parent)).is_relative_to(self._folder.resolve())
        return self._inside[file.parent]

    def _is_own(self, name: str) -> bool:
        try:
            return name in self._earlier and digest_of((self._folder / name).read_bytes()) in self._earlier[name]
        except OSError:
            return False


@contextmanager
def own_files(folder: Path, kind: str, overwrite: bool) -> Iterator[OwnFiles]:
    """Replace the folder's files of this `kind` with those that the block puts. Raises `BadFile` for the folder."""
    with open_journal(folder) as journal:
        try:
            files = OwnFiles(folder, kind, journal, overwrite)
            yield files
        except OSError as error:
            raise cannot_write(folder / MANIFEST_NAME, error) from error
        files.remove_leftovers()
