"""Where Ortolan keeps what belongs to the user rather than to a project, and where its own resources are."""

import os
from pathlib import Path
from typing import Literal

from platformdirs import PlatformDirs


def user_folder(kind: Literal["config", "data", "cache", "log"]) -> Path:
    """The folder may not exist yet. `ORTOLAN_HOME` moves all four."""
    if home := os.environ.get("ORTOLAN_HOME"):
        return Path(home) / kind
    return getattr(PlatformDirs("Ortolan", appauthor=False), f"user_{kind}_path")


def resource(name: str) -> Path:
    return _shipped("resources") / name


def manual_folder() -> Path:
    return _shipped("docs")


def _shipped(folder: str) -> Path:
    """It is inside the package once installed, and beside `app/` in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / folder if (package / folder).is_dir() else package.parents[1] / folder
