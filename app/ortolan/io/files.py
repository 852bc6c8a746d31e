"""Writing files so that a crash leaves the old one or the new one, never half of each."""

import os
import secrets
import zlib
from pathlib import Path

from ortolan.core.errors import BadFile

PARTIAL_SUFFIX = ".ortolan-partial"


def _partial_prefix(path: Path) -> str:
    """Short however long the name is, since Windows limits whole paths."""
    return f".{zlib.crc32(os.fsencode(path.name)):08x}"


def remove_partial_files(path: Path) -> None:
    """Clear what a killed `write_atomically` of `path` left. No one may be writing it now."""
    for partial in path.parent.glob(f"{_partial_prefix(path)}*{PARTIAL_SUFFIX}"):
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes, *, sync: bool = True) -> None:
    """Replace `path` whole. Without `sync` it is safe from a kill but not a power cut, which suits bulk output."""
    partial = path.with_name(f"{_partial_prefix(path)}{secrets.token_hex(4)}{PARTIAL_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(data)
                if sync:
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(path)
        except BaseException:
            partial.unlink(missing_ok=True)
            raise
    except OSError as error:
        raise BadFile(path, f"cannot be written: {error.strerror or error}") from error
