"""Where a folder's project file is, and who may write to it."""

import hashlib
import os
import stat
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from ortolan.core.errors import BadFile
from ortolan.io.places import user_folder
from ortolan.project.schema import PROJECT_FILE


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


def project_file(folder: Path) -> Path:
    """The file that holds, or would hold, the project of exactly this folder."""
    beside, private = folder / PROJECT_FILE, private_folder(folder) / PROJECT_FILE
    return private if private.exists() or not (beside.exists() or is_writable(folder)) else beside


def is_writable(folder: Path) -> bool:
    # The mode counts too, so that an administrator's account respects a folder that was made read-only.
    return os.access(folder, os.W_OK) and bool(folder.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))


def has_project(folder: Path) -> bool:
    return any(os.path.exists(place / PROJECT_FILE) for place in (folder, private_folder(folder)))  # noqa: PTH110


def enclosing_project(folder: Path) -> Path | None:
    return next((place for place in (folder, *folder.parents) if has_project(place)), None)


def lock(path: Path) -> BaseFileLock:
    """Claim a project file. The system drops the lock when the process ends, so none goes stale."""
    for folder in (path.parent, private_folder(path.parent)):
        claim = FileLock(folder / f".{path.name}.lock", thread_local=False)
        try:
            claim.acquire(timeout=0)
        except Timeout:
            raise ProjectInUse(path, "is open in another Ortolan window or command. Close that one first.") from None
        except (NotImplementedError, OSError):
            continue  # The folder is read-only, or its drive has no locks. The writer's token check still holds.
        break
    return claim
