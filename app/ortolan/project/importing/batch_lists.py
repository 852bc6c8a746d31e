"""evsonganaly's batch lists: text files that name one recording a line."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ortolan.core.errors import BadFile
from ortolan.io.text import decode, split_lines
from ortolan.project.recordings import Recording

MOST_BYTES = 32 << 20

_COMPANIONS = (".not.mat", ".rec", ".tmp")


class BatchList(NamedTuple):
    path: Path
    recordings: list[int]
    """In the list's order, each once."""
    unknown: list[str]
    """Lines that name no recording of the project."""
    ambiguous: list[str]
    """Lines that fit recordings in several folders, none of them the list's own."""


class RecordingNames:
    """Finds the recordings that a list names. Its paths may be those of another computer."""

    def __init__(self, recordings: Sequence[Recording], folder: Path, listed_in: Path) -> None:
        self._by_name: dict[str, list[Recording]] = defaultdict(list)
        self._by_path = {recording.path: recording for recording in recordings}
        for recording in recordings:
            for name in {recording.name.casefold(), PurePosixPath(recording.name).stem.casefold()}:
                self._by_name[name].append(recording)
        self._folder = folder
        self._home = listed_in.parent.relative_to(folder).parts if listed_in.is_relative_to(folder) else None

    def find(self, line: str) -> list[Recording]:
        """Several if they fit equally well."""
        if not (parts := _parts(line)):
            return []
        if exact := self._by_path.get("/".join((*(self._home or ()), *parts))):
            return [exact] if self._home is not None or parts[1:] else self._alike(parts)
        return self._alike(parts)

    def _alike(self, parts: tuple[str, ...]) -> list[Recording]:
        return _best(self._by_name.get(parts[-1].casefold(), []), parts, self._home, self._folder)


def read_batch_list(path: Path | str, folder: Path, recordings: Sequence[Recording]) -> BatchList:
    """Match a list to the recordings of the project in `folder`."""
    path = Path(path).resolve()
    names, result = RecordingNames(recordings, folder, path), BatchList(path, [], [], [])
    lines = (line.strip(" \t,;\"'") for line in split_lines(read_text(path, "batch list")))
    for line in dict.fromkeys(filter(None, lines)):
        if len(fitting := names.find(line)) == 1:
            result.recordings.append(fitting[0].id)
        else:
            (result.ambiguous if fitting else result.unknown).append(line)
    if result.recordings:
        return result._replace(recordings=list(dict.fromkeys(result.recordings)))
    if result.ambiguous:
        raise BadFile(path, f"names {result.ambiguous[0]}, which is in several folders. Put the list in the right one.")
    if result.unknown:
        raise BadFile(path, f"names no recording of this project. Its first line is “{result.unknown[0][:80]}”.")
    raise BadFile(path, "is empty.")


def read_text(path: Path, kind: str) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise BadFile(path, f"cannot be read: {error.strerror or error}") from error
    if len(data) > MOST_BYTES:
        raise BadFile(path, f"is too large for a {kind}: the limit is {MOST_BYTES >> 20} MB.")
    if (text := decode(data)) is None or "\0" in text:
        raise BadFile(path, f"is not a text file, which a {kind} is. From a spreadsheet, save it as CSV.")
    return text


def _parts(line: str) -> tuple[str, ...]:
    suffix = next((suffix for suffix in _COMPANIONS if line.casefold().endswith(suffix)), "")
    return PurePosixPath(line[: len(line) - len(suffix)].replace("\\", "/")).parts


def _best(
    named: list[Recording], parts: tuple[str, ...], home: tuple[str, ...] | None, folder: Path
) -> list[Recording]:
    """Of recordings with the line's name, those in the place that it gives, else with most of its folders."""
    if len(named) < 2:
        return named

    def fit(recording: Recording) -> tuple[bool, int, bool]:
        folders = PurePosixPath(recording.path).parts[:-1]
        pairs = zip(reversed(folder.parts + folders), reversed(parts[:-1]), strict=False)
        shared = [*(own.casefold() == given.casefold() for own, given in pairs), False].index(False)
        return home is not None and folders == home + parts[:-1], shared, recording.name == parts[-1]

    fits = [fit(recording) for recording in named]
    best = max(fits)
    return [recording for recording, each in zip(named, fits, strict=True) if each == best]
