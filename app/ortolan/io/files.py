"""Writing files so that a crash leaves the old one or the new one, never half of each."""

import errno
import os
import secrets
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ortolan.core.errors import BadFile

PARTIAL_SUFFIX = ".ortolan-partial"

_HELD_OPEN = (5, 32)
"""Windows' errors for replacing a file that is open. A virus scanner or indexer soon lets go; Excel does not."""
_PAUSES_S = (0.01, 0.03, 0.1, 0.2)
_HAS_LOCKS: dict[Path, bool] = {}
"""By folder. Each is tried once, since closing a file drops the locks that SQLite holds on it."""


def _partial_prefix(path: Path) -> str:
    """Short however long the name is, since Windows limits whole paths."""
    return f".{zlib.crc32(os.fsencode(path.name)):08x}"


def remove_partial_files(path: Path) -> None:
    """Clear what a killed `write_atomically` of `path` left. No one may be writing it now."""
    for partial in path.parent.glob(f"{_partial_prefix(path)}*{PARTIAL_SUFFIX}"):
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes, *, sync: bool = True, make_folder: bool = True) -> None:
    """Replace `path` whole. Without `sync` it is safe from a kill but not a power cut, which suits bulk output."""
    with replacing(path, sync=sync, make_folder=make_folder) as partial:
        partial.write_bytes(data)


@contextmanager
def replacing(path: Path, *, sync: bool = True, make_folder: bool = True) -> Iterator[Path]:
    """A file to write, which then takes the place of `path`."""
    partial = path.with_name(f"{_partial_prefix(path)}{secrets.token_hex(4)}{PARTIAL_SUFFIX}")
    try:
        if make_folder:
            path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            if sync:
                with partial.open("r+b") as file:
                    os.fsync(file.fileno())
            _replace(partial, path)
        except BaseException:
            partial.unlink(missing_ok=True)
            raise
    except OSError as error:
        cause = error.strerror or error
        if _is_held_open(error) and error.filename2 is not None:
            cause = "it is open in another program, or read-only"
        raise BadFile(path, f"cannot be written: {cause}") from error


def can_lock(file: Path) -> bool:
    """Whether the drive of this existing file has locks. Some cluster and network drives refuse them all."""
    if sys.platform != "win32" and file.parent not in _HAS_LOCKS:
        import fcntl

        with file.open("rb") as opened:
            try:
                fcntl.lockf(opened, fcntl.LOCK_SH | fcntl.LOCK_NB)
                fcntl.flock(opened, fcntl.LOCK_SH | fcntl.LOCK_NB)
                _HAS_LOCKS[file.parent] = True
            except OSError as error:
                _HAS_LOCKS[file.parent] = error.errno in (errno.EACCES, errno.EAGAIN)  # Someone holds one.
    return _HAS_LOCKS.get(file.parent, True)


def _replace(partial: Path, path: Path) -> None:
    for pause_s in _PAUSES_S:
        try:
            partial.replace(path)
            return
        except OSError as error:
            if not _is_held_open(error):
                raise
        time.sleep(pause_s)
    partial.replace(path)


def _is_held_open(error: OSError) -> bool:
    return getattr(error, "winerror", None) in _HELD_OPEN
