"""Who the decisions made on this computer are credited to."""

import getpass
from contextlib import suppress
from functools import cache
from pathlib import Path

from ortolan.core.errors import OrtolanError
from ortolan.io.files import write_atomically
from ortolan.io.places import user_folder

LONGEST_NAME = 100


def author() -> str:
    """The name that was set, or else the login name."""
    return _author(_file())


def set_author(name: str) -> None:
    """For all projects from now on. A blank name goes back to the login name."""
    if len(name := name.strip()) > LONGEST_NAME or not name.isprintable():
        raise OrtolanError(f"A name is one line of up to {LONGEST_NAME} characters.")
    write_atomically(_file(), name.encode())
    _author.cache_clear()


def _file() -> Path:
    return user_folder("config") / "author.txt"


@cache
def _author(file: Path) -> str:
    """Every key asks, and both the file and the login name may be on a network."""
    with suppress(OSError, KeyError):  # A container's user may have no login name.
        return (file.is_file() and file.read_text(encoding="utf-8", errors="replace").strip()) or getpass.getuser()
    return ""
