"""Results kept in the user's cache folder. If they cannot be read or written, the work is simply done again."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ortolan.core.errors import BadFile
from ortolan.io.files import write_atomically


class FileCache(NamedTuple):
    """A file for each key, so that worker processes share it without a lock. A key's `repr` must identify it."""

    folder: Path
    most_bytes: int

    def get(self, key: object) -> bytes:
        """Empty if there is none. The caller must allow for damage."""
        data, path = b"", self._path(key)
        with suppress(OSError):
            data = path.read_bytes()
            os.utime(path)
        return data

    def put(self, key: object, data: bytes) -> None:
        with suppress(BadFile):
            write_atomically(self._path(key), data, sync=False)

    def trim(self) -> None:
        """Keep what was used last, up to the limit."""
        with suppress(OSError), os.scandir(self.folder) as entries:
            kept_bytes = 0
            for entry in sorted(entries, key=lambda entry: -entry.stat().st_mtime_ns):
                kept_bytes += entry.stat().st_size
                if kept_bytes > self.most_bytes:
                    Path(entry).unlink(missing_ok=True)

    def _path(self, key: object) -> Path:
        return self.folder / hashlib.sha256(repr(key).encode()).hexdigest()[:32]
