"""Adding to a folder's manifest while an export runs."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ortolan.core.errors import BadFile
from ortolan.io.export.manifest_entries import EARLIER, MANIFEST_NAME, ManifestEntry, Record, parse_entry
from ortolan.io.files import can_lock, remove_partial_files, write_atomically

_LOCK_NAME = ".ortolan-export.lock"
LOCK_WAIT_S = 5
MOST_EARLIER_BYTES = 256 << 20
"""Past this, the oldest of the earlier exports are forgotten."""


class Journal:
    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path = path
        self._file = file
        self._lines: dict[str, list[int]] = {}
        self._superseded: dict[int, frozenset[int] | None] = {}
        """The lines that go, each with the records that a later line repeats; None if its file never came."""
        self._count = 0
        file.seek(0)
        whole_bytes, last = 0, None
        for line in file:
            entry = None if line.startswith(EARLIER) and line.endswith(b"\n") else parse_entry(line)
            if not line.endswith(b"\n"):
                if entry is None:
                    file.truncate(whole_bytes)
                    break
                file.write(b"\n")
            if entry:
                self._lines.setdefault(entry.file, []).append(self._count)
                last = entry
            self._count += 1
            whole_bytes += len(line)
        file.seek(0, os.SEEK_END)
        # An export can have been killed in writing only the manifest, or the file that it last announced.
        with suppress(OSError, ValueError):
            remove_partial_files(path)
            if last and (path.parent / last.file).resolve().is_relative_to(path.parent.resolve()):
                remove_partial_files(path.parent / last.file)

    @contextmanager
    def announcing(self, entry: ManifestEntry) -> Iterator[None]:
        """Record `entry`, for the block to put its file in place. A failure to record raises `OSError`."""
        self._file.write(entry.line())
        self._file.flush()
        line, self._count = self._count, self._count + 1
        try:
            yield
        except BadFile:
            self._superseded[line] = None
            raise
        if earlier := self._lines.get(entry.file):
            self._superseded.update(dict.fromkeys(earlier, frozenset(map(_content, entry.records))))
        self._lines[entry.file] = [line]

    def finish(self) -> None:
        with self._file:
            os.fsync(self._file.fileno())
            self._file.seek(0)
            lines = [self._kept(*each) for each in enumerate(self._file)] if self._superseded else []
        excess = sum(len(line) for line in lines if line.startswith(EARLIER)) - MOST_EARLIER_BYTES
        for number, line in enumerate(lines):
            if excess > 0 and line.startswith(EARLIER):
                excess, lines[number] = excess - len(line), b""
        if any(lines):
            write_atomically(self._path, b"".join(lines))
        elif self._count == len(self._superseded):
            self._path.unlink()

    def _kept(self, number: int, line: bytes) -> bytes:
        """Someone may still have a superseded file open, or a copy of it, so its rows are remembered."""
        if number not in self._superseded:
            return line
        if (repeated := self._superseded[number]) is None or (entry := parse_entry(line)) is None:
            return b""
        records = tuple(record for record in entry.records if _content(record) not in repeated)
        return entry._replace(records=records).line(earlier=True) if records else b""


def _content(record: Record) -> int:
    return hash(repr(record._replace(stamp="")))


@contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    """The folder's manifest, for one export at a time. The lock ends with its process, so it is never stale."""
    from filelock import FileLock, Timeout

    path, lock = folder / MANIFEST_NAME, folder / _LOCK_NAME
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if link := next(filter(Path.is_symlink, (path, lock)), None):
                raise BadFile(link, "is a link, and an export writes only inside its folder")
            lock.touch()
            held = FileLock(lock, timeout=LOCK_WAIT_S)
            if can_lock(lock):
                held.acquire()
            stack.callback(_remove, lock)
            stack.callback(held.release)
            journal = Journal(path, stack.enter_context(path.open("a+b")))
        except Timeout:
            raise BadFile(folder, "another export is writing to this folder; try again when it has finished") from None
        except OSError as error:
            raise cannot_write(folder, error) from error
        try:
            yield journal
        finally:
            try:
                journal.finish()
            except OSError as error:
                raise cannot_write(path, error) from error


def cannot_write(path: Path, error: OSError) -> BadFile:
    return BadFile(path, f"cannot be written: {error.strerror or error}")


def _remove(lock: Path) -> None:
    with suppress(OSError):
        lock.unlink()
