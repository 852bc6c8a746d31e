"""Finding a colony's birds. It reads no file, and does not enter projects."""

import os
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ortolan.core.errors import BadFile
from ortolan.core.wording import counted
from ortolan.features.compare.blind_sample import SAMPLE_INDEX
from ortolan.io.audio.files import AUDIO_SUFFIXES
from ortolan.io.export.own_files import CLIPS_INDEX
from ortolan.project.importing.listing import SYSTEM_FOLDERS
from ortolan.project.importing.subfolders import look_like_days, name_one_bird
from ortolan.project.storage.location import enclosing_project, has_project

_NAMES_SHOWN = 4
_NAMES_SAMPLED = 20


class Birds(NamedTuple):
    birds: dict[str, Path]
    """By their paths within the colony, in order."""
    has_projects: bool
    problems: list[BadFile]
    """Folders that cannot be read, and recordings that are in no bird's folder."""


def find_birds(folder: Path | str) -> Birds:
    """The projects inside a folder, and its other sub-folders with recordings. A project itself has none."""
    root = Path(os.path.realpath(folder))
    if not root.is_dir():
        raise BadFile(folder, "is not a folder." if root.exists() else "does not exist.")
    if enclosing_project(root):
        return Birds({}, False, [])
    problems: list[BadFile] = []
    found, _ = _search(root, problems, set(), is_root=True)
    birds = {path.relative_to(root).as_posix(): path for path in found}
    return Birds(birds, any(map(has_project, found)), problems)


def may_be_birds(folders: Mapping[str, Path]) -> bool:
    """Whether there are several, which look neither like days nor, by their files' names, like one bird."""
    names = (path.name for folder in folders.values() for path in islice(_audio_under(folder), _NAMES_SAMPLED))
    return len(folders) > 1 and not look_like_days(folders) and not name_one_bird(names)


def listed(names: Collection[str]) -> str:
    return ", ".join(islice(names, _NAMES_SHOWN)) + ", …" * (len(names) > _NAMES_SHOWN)


def _is_audio(name: str) -> bool:
    return name[0] != "." and f".{name.rpartition('.')[2].lower()}" in AUDIO_SUFFIXES


def _audio_under(folder: Path) -> Iterator[Path]:
    return (Path(place, name) for place, _, names in os.walk(folder) for name in names if _is_audio(name))


def _search(folder: Path, problems: list[BadFile], visited: set[str], is_root: bool = False) -> tuple[list[Path], bool]:
    """The birds in or under `folder`, and whether any is a project. Without one, the folder itself is the bird."""
    if (real := os.path.realpath(folder)) in visited:
        return [], False
    visited.add(real)
    if not is_root and any(folder.glob(SAMPLE_INDEX)):  # A second person's labels of one of the birds.
        return [], False
    if has_project(folder):
        return [folder], True
    try:
        with os.scandir(folder) as found:
            entries = [entry for entry in found if entry.name[0] != "."]
        inner = sorted((e.name for e in entries if e.is_dir() and e.name.lower() not in SYSTEM_FOLDERS), key=str.lower)
    except OSError as error:
        problems.append(BadFile(folder, f"cannot be read: {error.strerror}"))
        return [], False
    if not is_root and any(entry.name == CLIPS_INDEX for entry in entries):
        return [], False
    results = [_search(folder / name, problems, visited) for name in inner]
    birds, has_projects = [bird for found, _ in results for bird in found], any(has for _, has in results)
    loose = sum(_is_audio(entry.name) for entry in entries)
    if not (is_root or has_projects):
        return [folder] if birds or loose else [], False
    if loose:
        cause = f"has {counted(loose, 'recording')} outside any bird’s folder. They were left out; move them into one."
        problems.append(BadFile(folder, cause))
    return birds, has_projects
