"""Writing files so that a crash leaves the old one or the new one, never half of each."""

import os
import secrets
from pathlib import Path

from ortolan.core.errors import BadFile

PARTIAL_SUFFIX = ".ortolan-partial"


def write_atomically(path: Path, data: bytes, *, sync: bool = True) -> None:
    """Replace `path` whole. Without `sync` it is safe from a kill but not a power cut, which suits bulk output."""
    partial = path.with_name(f".{secrets.token_hex(6)}{PARTIAL_SUFFIX}")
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
