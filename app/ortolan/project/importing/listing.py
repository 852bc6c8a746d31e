"""The files under a project's folder."""

import os
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress, no_progress
from ortolan.io.audio.files import AUDIO_SUFFIXES, UNREAD_SUFFIXES
from ortolan.io.export.own_files import CLIPS_INDEX
from ortolan.io.importing.reading import may_be_annotation
from ortolan.project.storage.location import has_project

MAX_FILES = 2_000_000
SYSTEM_FOLDERS = {"$recycle.bin", "system volume information", "#recycle", "#snapshot", "@eadir", "@recycle"}
"""What Windows and network drives keep at the top of a drive or in any folder: deleted files, copies and indexes."""


class Stat(NamedTuple):
    size: int
    modified_ns: int


@dataclass
class Listing:
    """Paths are relative to the project's folder, and sorted."""

    audio: dict[str, Stat] = field(default_factory=dict)
    annotations: dict[str, Stat] = field(default_factory=dict)
    projects: list[Path] = field(default_factory=list)
    """Folders with a project of their own, which were not entered."""
    problems: list[BadFile] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """Audio of kinds that Ortolan does not read. Unless it has been converted, it is among the problems too."""


def list_folder(root: Path, under: str = "", progress: Progress = no_progress, enter: Container[Path] = ()) -> Listing:
    """Search `root / under`, following links but skipping hidden names and exported clips.

    `under` is blank or ends in a slash. Projects inside it are only listed, except those to `enter`.
    """
    listing = Listing()
    for folder, files in _walk(root, under, listing, progress, enter):
        for entry in sorted(files, key=lambda entry: entry.name):
            _add(listing, folder, entry)
    converted = {path.rpartition(".")[0] for path in listing.audio} if listing.unread else set()
    for stem, _, kind in (path.rpartition(".") for path in listing.unread):
        if stem not in converted and f"{stem}.{kind}" not in converted:
            cause = f"is {kind.upper()} audio, which Ortolan does not read. Convert it to WAV or FLAC."
            listing.problems.append(BadFile(root / f"{stem}.{kind}", cause))
    return listing


def audio_paths(root: Path) -> list[str]:
    """The audio that `list_folder` would find, in no order. It is far quicker, as it asks nothing about each file."""
    suffixes, found = tuple(AUDIO_SUFFIXES), _walk(root, "", Listing(), no_progress, ())
    return [folder + entry.name for folder, files in found for entry in files if entry.name.lower().endswith(suffixes)]


def _walk(
    root: Path, under: str, listing: Listing, progress: Progress, enter: Container[Path]
) -> Iterator[tuple[str, list[os.DirEntry[str]]]]:
    """Each folder to search, with its files. The projects and problems that it meets go to `listing`."""
    waiting, visited, seen = [under], set(), 0
    while waiting:
        folder = waiting.pop()
        progress("Finding recordings", len(listing.audio), 0)
        if (real := os.path.realpath(root / folder)) in visited:
            continue
        visited.add(real)
        if folder != under and root / folder not in enter and has_project(root / folder):
            listing.projects.append(root / folder)
            continue
        try:
            with os.scandir(root / folder) as found:
                entries = [entry for entry in found if entry.name[0] != "."]
        except OSError as error:
            problem = BadFile(root / folder, f"cannot be read: {error.strerror}")
            if folder == under:
                raise problem from error
            listing.problems.append(problem)
            continue
        if folder != under and any(entry.name == CLIPS_INDEX for entry in entries):
            continue
        if (seen := seen + len(entries)) > MAX_FILES:
            raise BadFile(root / under, f"holds more than the limit of {MAX_FILES:,} files. Open a folder inside it.")
        inner = {entry.name for entry in entries if _is_folder(entry)}
        yield folder, [entry for entry in entries if entry.name not in inner] if inner else entries
        waiting += [f"{folder}{name}/" for name in sorted(inner, reverse=True) if name.lower() not in SYSTEM_FOLDERS]


def _is_folder(entry: os.DirEntry[str]) -> bool:
    """If that cannot be told, or the name is no text, `_add` says why."""
    try:
        return entry.is_dir() and bool(entry.name.encode())
    except (OSError, UnicodeEncodeError):
        return False


def _add(listing: Listing, folder: str, entry: os.DirEntry[str]) -> None:
    suffix = f".{entry.name.rpartition('.')[2].lower()}"
    is_audio = suffix in AUDIO_SUFFIXES
    try:
        entry.name.encode()
        entry.is_dir()  # It raises for a folder that cannot be entered.
        if suffix in UNREAD_SUFFIXES:
            listing.unread.append(folder + entry.name)
        elif is_audio or may_be_annotation(entry.name):
            status = entry.stat()
            if entry.is_file():
                files = listing.audio if is_audio else listing.annotations
                files[folder + entry.name] = Stat(status.st_size, status.st_mtime_ns)
    except UnicodeEncodeError:
        shown = entry.path.encode(errors="replace").decode()
        listing.problems.append(BadFile(shown, "has a name that is not valid text. Rename it."))
    except OSError as error:
        listing.problems.append(BadFile(entry.path, f"cannot be read: {error.strerror}"))
