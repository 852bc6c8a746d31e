"""Finding the export that a file came from, by its name, its content or its rows."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.errors import BadFile
from ortolan.core.syllables import Syllable
from ortolan.io.export.manifest_entries import (
    EARLIER,
    MANIFEST_NAME,
    ManifestEntry,
    Record,
    damaged,
    parse_entry,
    proposal,
    unpacked_table,
)
from ortolan.io.export.remembered import exported_folders, name_key

__all__ = ["MANIFEST_NAME", "Exported", "Manifests", "proposal"]

MAX_MANIFEST_BYTES = 1 << 30
_COPIES = "*" + MANIFEST_NAME.replace(".", "*.")
"""Sync tools add words to the name of a copy that two computers changed at once."""
_NEAR_S = 0.0007
_ROWS_LOOKED_UP = 16
_MOST_FOUND_BY_ROWS = 8


class Exported(NamedTuple):
    entry: ManifestEntry
    record: Record


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _by_file(entries: Iterable[ManifestEntry]) -> dict[str, list[ManifestEntry]]:
    found = defaultdict(list)
    for entry in entries:
        found[_folded(entry.file)].append(entry)
    return found


class _Manifest:
    """One folder's. Earlier exports and conflicted copies are read only when a file is not as it was last written."""

    def __init__(self, path: Path) -> None:
        self.path, self.signature, self.damaged = path, _signature(path), False
        self.latest = _by_file(self._read(path, earlier=False) if self.signature else ())

    @cached_property
    def entries(self) -> list[ManifestEntry]:
        """Oldest first."""
        found = [entry for entries in self.latest.values() for entry in entries]
        with suppress(OSError):
            for path in self.path.parent.glob(_COPIES):
                if not path.name.startswith("."):
                    found += [*self._read(path, earlier=True), *(() if path == self.path else self._read(path, False))]
        return sorted(found, key=lambda entry: entry.time)

    @cached_property
    def by_file(self) -> dict[str, list[ManifestEntry]]:
        return _by_file(self.entries)

    @cached_property
    def by_digest(self) -> dict[str, ManifestEntry]:
        return {entry.digest: entry for entry in self.entries}

    @cached_property
    def by_recording(self) -> dict[str, list[Exported]]:
        found = defaultdict(list)
        for entry in self.entries:
            for record in entry.records:
                found[_folded(record.path)].append(Exported(entry, record))
        return found

    def with_proposals_at(self, rows: Sequence[Syllable]) -> list[Exported]:
        """The exports that proposed the most of a sample of these rows, whatever their names."""
        exports, (onsets, offsets, owners) = self._proposals
        votes: Counter[float] = Counter()
        sample = rows[:: len(rows) // _ROWS_LOOKED_UP + 1]
        for row in sample if exports else ():
            near = slice(*np.searchsorted(onsets, [row.onset_s - _NEAR_S, row.onset_s + _NEAR_S]))
            votes.update(owners[near][abs(offsets[near] - row.offset_s) <= _NEAR_S].tolist())
        fewest = max(2, len(sample) // 4)
        return [exports[int(owner)] for owner, times in votes.most_common(_MOST_FOUND_BY_ROWS) if times >= fewest]

    @cached_property
    def _proposals(self) -> tuple[list[Exported], NDArray[Any]]:
        """With the onset, offset and export of every proposal, in order of onset."""
        exports = [each for alike in self.by_recording.values() for each in alike if each.record.packed]
        parts = [np.zeros((3, 0))]
        for owner, each in enumerate(exports):
            with suppress(BadFile):  # It is reported for the file that it belongs to.
                table = unpacked_table(self.path, each.record.packed)
                parts.append(np.vstack([table[:2], np.full(table.shape[1], owner)]))
        table = np.hstack(parts)
        return exports, np.ascontiguousarray(table[:, np.argsort(table[0])])

    def _read(self, path: Path, earlier: bool) -> Iterator[ManifestEntry]:
        try:
            if path.stat().st_size > MAX_MANIFEST_BYTES:
                raise OSError
            with path.open("rb") as lines:
                for line in lines:
                    if line.startswith(EARLIER) != earlier:
                        continue
                    if entry := parse_entry(line):
                        yield entry
                    elif (
                        line.endswith(b"\n") and line.strip()
                    ):  # A kill cuts only the last line, whose file never came.
                        self.damaged = True
        except OSError:
            self.damaged = True


class Manifests:
    """The manifests in and above any file's folder, in other `folders`, and where this user exported its like."""

    def __init__(self) -> None:
        self.folders: list[Path] = []
        self._loaded: dict[Path, _Manifest] = {}
        self._chains: dict[Path, list[tuple[Path, str]]] = {}
        self._elsewhere: list[_Manifest] | None = None
        self._current: set[Path] = set()

    def expire(self) -> None:
        """Call it after reading files. An export that is running may have just announced and written them."""
        self._current.clear()

    def recorded(self, file: Path) -> list[ManifestEntry]:
        """The latest entries under this file's name, newest first. After a killed export there can be two."""
        return self._named(file, [(each.latest, prefix) for each, prefix in self._above(file)])

    def latest(self, folder: Path) -> list[ManifestEntry]:
        """The latest entries of the folder's own manifest."""
        return [entry for entries in self._above(folder / MANIFEST_NAME)[0][0].latest.values() for entry in entries]

    def entries(self, file: Path, digest: str) -> list[ManifestEntry]:
        """The one entry that has this content; else all that were ever written under its name, newest first."""
        for refresh in (False, True):
            above = self._above(file, refresh)
            if same := [entry for entry in self.recorded(file) if entry.digest == digest]:
                return same[:1]
        entries = self._named(file, [(each.by_file, prefix) for each, prefix in above])
        renamed = (each.by_digest[digest] for each in self._in_reach(file) if digest in each.by_digest)
        same = [entry for entry in entries if entry.digest == digest]
        return (same or [entry for entry in renamed if any(record.packed for record in entry.records)])[:1] or entries

    def alike(self, file: Path, recording: str, rows: Sequence[Syllable]) -> list[Exported]:
        """The exports under any name that are of this recording, or that proposed some of these rows."""
        parts, found = _folded(recording).split("/"), []
        for each in self._in_reach(file, recording):
            if each.entries:
                found += [one for at in range(len(parts)) for one in each.by_recording.get("/".join(parts[at:]), ())]
                found += each.with_proposals_at(rows)
        return list({id(each.record): each for each in found}.values())

    def check_undamaged(self, file: Path) -> None:
        """Raise `BadFile` if a damaged manifest may have held this file's entry."""
        if any(manifest.damaged for manifest, _ in self._above(file)):
            raise damaged(file)

    def _in_reach(self, file: Path, recording: str = "") -> list[_Manifest]:
        if self._elsewhere is None:
            self._elsewhere = [each for folder in self.folders if (each := self._load(folder / MANIFEST_NAME)).entries]
        folders = (folder for name in (file.name, recording) for folder in self._exported.get(name_key(name), ()))
        remembered = (self._load(folder / MANIFEST_NAME) for folder in folders)
        return list(dict.fromkeys([*(each for each, _ in self._above(file)), *self._elsewhere, *remembered]))

    @cached_property
    def _exported(self) -> dict[str, list[Path]]:
        return exported_folders()

    @staticmethod
    def _named(file: Path, indices: list[tuple[dict[str, list[ManifestEntry]], str]]) -> list[ManifestEntry]:
        entries = []
        for by_file, prefix in indices:
            alike = by_file.get(_folded(prefix + file.name), []) if by_file else []
            entries += reversed([entry for entry in alike if entry.file == prefix + file.name] or alike)
        return sorted(entries, key=lambda entry: -entry.time)

    def _above(self, file: Path, refresh: bool = False) -> list[tuple[_Manifest, str]]:
        """Each manifest, with the way from its folder down to the file's."""
        if (chain := self._chains.get(file.parent)) is None:
            folder = Path(os.path.abspath(file.parent))  # noqa: PTH100 - links are left alone, as an export leaves them
            chain = self._chains[file.parent] = [
                (top / MANIFEST_NAME, "".join(f"{part}/" for part in folder.relative_to(top).parts))
                for top in (folder, *folder.parents)
            ]
        return [(self._load(path, refresh), prefix) for path, prefix in chain]

    def _load(self, path: Path, refresh: bool = False) -> _Manifest:
        known = self._loaded.get(path)
        if known is None or (refresh and path not in self._current):
            self._current.add(path)
            if known is None or known.signature != _signature(path):
                known = self._loaded[path] = _Manifest(path)
        return known


def _signature(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
