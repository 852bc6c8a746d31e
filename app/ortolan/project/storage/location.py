"""Where a folder's project file is, and who may write to it."""

import errno
import hashlib
import os
import secrets
import stat
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from ortolan.core.errors import BadFile
from ortolan.io.files import can_lock
from ortolan.io.places import user_folder
from ortolan.project.storage.schema import PROJECT_FILE


class ProjectInUse(BadFile):
    """Another window or command is writing to this project."""


class HoldsProjects(BadFile):
    """A folder with projects inside it. The user opens one of them, or combines them."""

    def __init__(self, folder: Path, projects: list[Path]) -> None:
        names = ", ".join(project.relative_to(folder).as_posix() for project in projects)
        super().__init__(folder, f"holds projects of its own ({names}). Open one of them, or combine them.")
        self.projects = projects


def private_folder(path: Path) -> Path:
    """A place in the user's data folder that is found again by `path`."""
    name = hashlib.sha256(os.fsencode(os.path.normcase(path))).hexdigest()[:20]
    return user_folder("data") / "projects" / name


def project_file(folder: Path, to_write: bool = False) -> Path:
    """The file that holds the project of exactly this folder. `to_write` finds a place for a new one."""
    beside, private = folder / PROJECT_FILE, private_folder(folder) / PROJECT_FILE
    if os.path.exists(beside):  # noqa: PTH110 - a folder closed to us raises nothing here
        return beside
    return private if private.exists() or (to_write and not is_writable(folder)) else beside


def is_writable(folder: Path) -> bool:
    # An administrator's account should respect a read-only mode. On Windows that only marks a customised folder.
    if os.name != "nt" and not folder.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
        return False
    trial = folder / f".{secrets.token_hex(8)}"  # `os.access` knows nothing of a share's permissions.
    try:
        trial.open("xb").close()
        trial.unlink()
    except OSError as error:
        return error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS)
    return True


def has_project(folder: Path) -> bool:
    return any(os.path.exists(place / PROJECT_FILE) for place in (folder, private_folder(folder)))  # noqa: PTH110


def enclosing_project(folder: Path) -> Path | None:
    return next((place for place in (folder, *folder.parents) if has_project(place)), None)


def lock(path: Path) -> BaseFileLock:
    """Claim a project file. The system drops the lock when the process ends, so none goes stale."""
    for folder in (path.parent, private_folder(path.parent)):
        claim = FileLock(folder / f".{path.name}.lock", thread_local=False)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            Path(claim.lock_file).touch()
            if not can_lock(Path(claim.lock_file)):
                continue
            claim.acquire(timeout=0)
        except Timeout:
            raise ProjectInUse(path, "is open in another Ortolan window or command. Close that one first.") from None
        except OSError:
            continue  # The folder is read-only, or its drive has no locks. The writer's token check still holds.
        break
    return claim
