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
    with suppress(OSError, KeyError):  # A container's user may have no login name.
        return _chosen(_file()) or getpass.getuser()
    return ""


def set_author(name: str) -> None:
    """For all projects from now on. A blank name goes back to the login name."""
    if len(name := name.strip()) > LONGEST_NAME or not name.isprintable():
        raise OrtolanError(f"A name is one line of up to {LONGEST_NAME} characters.")
    write_atomically(_file(), name.encode())
    _chosen.cache_clear()


def _file() -> Path:
    return user_folder("config") / "author.txt"


@cache
def _chosen(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace").strip() if file.is_file() else ""
