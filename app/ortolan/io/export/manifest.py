"""The record of what was exported to a folder, so that a proposal never comes back as a person's label.

It is one JSON line a file. A line is appended before its file is put in place, and the line that it supersedes goes
only when the export ends, so after a kill at any moment the file on disk matches one of them.
"""

import base64
import hashlib
import json
import math
import os
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ortolan.core.errors import BadFile
from ortolan.core.spans import Span, union
from ortolan.core.syllables import State, Syllable

MANIFEST_NAME = "ortolan-manifest.jsonl"
VERSION = 1
MAX_MANIFEST_BYTES = 1 << 30
MAX_PROPOSALS = 5_000_000
"""In one recording."""
_STEPS = 10_000
"""Times and confidences are kept to 1 in this many, which is enough to know a row again."""
_COLUMNS = 5
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError, zlib.error)


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


class Record(NamedTuple):
    """What one recording's rows cannot say for themselves."""

    path: str
    name: str
    """What the file calls the recording; empty in a file of its own."""
    stamp: str
    checked: tuple[Span, ...] | None
    rejected: tuple[Syllable, ...]
    pinned: tuple[Span, ...]
    """Bounds set by a person on syllables that are not confirmed."""
    blanks: Mapping[str, str]
    """The texts that stand for "no label", each with the placeholder that it was imported as."""
    types: tuple[str, ...]
    packed: str
    """The proposals, compressed."""

    def proposals(self, file: Path) -> list[Syllable]:
        if not self.packed:
            return []
        try:
            data = zlib.decompressobj().decompress(base64.b64decode(self.packed), MAX_PROPOSALS * _COLUMNS * 8)
            steps, lengths, types, confidences, unfamiliar = np.frombuffer(data, "<i8").reshape(_COLUMNS, -1)
            onsets = np.cumsum(steps)
            columns = (onsets / _STEPS, (onsets + lengths) / _STEPS, types, confidences / _STEPS, unfamiliar > 0)
            return [
                proposal(onset, offset, self.types[kind], sure, unfamiliar=novel)
                for onset, offset, kind, sure, novel in zip(*(column.tolist() for column in columns), strict=True)
            ]
        except _MALFORMED:
            raise _damaged(file) from None


def proposal(onset_s: float, offset_s: float, label: str, sure: float | None, unfamiliar: bool = False) -> Syllable:
    """A proposal as a file gives it. What is no probability is no confidence."""
    confidence = sure if 0 <= (sure or 0) <= 1 else None
    return Syllable(onset_s, offset_s, label, State.PROPOSED, confidence=confidence, unfamiliar=unfamiliar)


def pack_proposals(proposals: Sequence[Syllable]) -> tuple[tuple[str, ...], str]:
    """The `types` and `packed` of a record."""
    if not proposals:
        return (), ""
    fields = attrgetter("onset_s", "offset_s", "label", "confidence", "unfamiliar")
    onsets, offsets, labels, confidences, unfamiliar = zip(*map(fields, proposals), strict=True)
    types = {label: index for index, label in enumerate(dict.fromkeys(labels))}
    table = np.empty((_COLUMNS, len(proposals)), "<i8")
    table[[0, 1, 3]] = np.rint(np.array([onsets, offsets, [-1 if c is None else c for c in confidences]]) * _STEPS)
    table[1] -= table[0]
    table[0, 1:] = np.diff(table[0])
    table[2], table[4] = [types[label] for label in labels], unfamiliar
    return tuple(types), base64.b64encode(zlib.compress(table.tobytes(), 1)).decode()


class ManifestEntry(NamedTuple):
    """One exported file."""

    file: str = ""
    format: str = ""
    digest: str = ""
    origin: str = ""
    time: float = 0.0
    names: Mapping[str, str] = {}
    """The true label behind each alias."""
    answers: Mapping[str, str] = {}
    """What a reader would otherwise have to guess, such as which column or tier holds the labels."""
    records: tuple[Record, ...] = ()

    @property
    def paths(self) -> set[str]:
        return {record.path for record in self.records}

    def line(self) -> bytes:
        records = [_without_empty(_record_as_json(record)) for record in self.records]
        fields = _without_empty({"version": VERSION, **self._asdict(), "records": records})
        return json.dumps(fields, separators=(",", ":")).encode() + b"\n"


def _without_empty(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value or (key == "checked" and value is not None)}


def _record_as_json(record: Record) -> dict[str, Any]:
    checked = record.checked and [[start, None if stop == math.inf else stop] for start, stop in record.checked]
    return {**record._asdict(), "checked": checked, "rejected": [(*row.span, row.label) for row in record.rejected]}


def _texts(mapping: Mapping[str, Any]) -> dict[str, str]:
    return {key: str(value) for key, value in mapping.items()}


def _spans(spans: Iterable[Any]) -> tuple[Span, ...]:
    return tuple((float(start), math.inf if stop is None else float(stop)) for start, stop in spans)


def _parse_record(fields: dict[str, Any]) -> Record:
    return Record(
        str(fields["path"]),
        str(fields.get("name", "")),
        str(fields.get("stamp", "")),
        union(_spans(fields["checked"])) if "checked" in fields else None,
        tuple(Syllable(float(a), float(b), str(label), State.REJECTED) for a, b, label in fields.get("rejected", ())),
        _spans(fields.get("pinned", ())),
        _texts(fields.get("blanks", {})),
        tuple(map(str, fields.get("types", ()))),
        str(fields.get("packed", "")),
    )


def parse_entry(line: bytes) -> ManifestEntry | None:
    """None if the line is damaged, or from a later version."""
    try:
        fields = json.loads(line)
        if fields["version"] != VERSION:
            return None
        return ManifestEntry(
            str(fields["file"]),
            str(fields["format"]),
            str(fields["digest"]),
            str(fields.get("origin", "")),
            float(fields["time"]),
            _texts(fields.get("names", {})),
            _texts(fields.get("answers", {})),
            tuple(map(_parse_record, fields.get("records", ()))),
        )
    except _MALFORMED:
        return None


def _damaged(file: Path) -> BadFile:
    return BadFile(
        file,
        f"the {MANIFEST_NAME} in or above its folder is damaged or from a later version of Ortolan, so proposals "
        "cannot be told from people's labels. Export again, or remove the manifest to take the file as it stands",
    )


@dataclass
class _Manifest:
    signature: tuple[int, int] | None = None
    damaged: bool = False
    by_file: dict[str, list[ManifestEntry]] = field(default_factory=lambda: defaultdict(list))
    by_digest: dict[str, ManifestEntry] = field(default_factory=dict)
    """Files with proposals, which are known again under another name."""
    moved: dict[str, list[ManifestEntry]] | None = None
    """Files with proposals that have left their place, by their bare name. It is filled on first use."""


def _load(path: str, signature: tuple[int, int] | None) -> _Manifest:
    manifest = _Manifest(signature)
    if signature is None:
        return manifest
    if signature[0] > MAX_MANIFEST_BYTES:
        return _Manifest(signature, damaged=True)
    try:
        with Path(path).open("rb") as lines:
            for line in lines:
                if entry := parse_entry(line):
                    manifest.by_file[entry.file.casefold()].append(entry)
                    if any(record.packed for record in entry.records):
                        manifest.by_digest[entry.digest] = entry
                elif line.endswith(b"\n") and line.strip():  # A kill can cut only the last line, whose file never came.
                    manifest.damaged = True
    except OSError:
        manifest.damaged = True
    return manifest


class Manifests:
    """The manifests in and above any file's folder, each read once."""

    def __init__(self) -> None:
        self._loaded: dict[str, _Manifest] = {}
        self._chains: dict[Path, list[tuple[str, str]]] = {}

    def recorded(self, file: Path) -> list[ManifestEntry]:
        """The entries under this file's name, newest first."""
        return self._entries(file, self._above(file, refresh=False))

    def of_kind(self, folder: Path, kind: str) -> list[ManifestEntry]:
        """The entries with this `format` in the folder's own manifest."""
        own = (manifest for manifest, prefix in self._above(folder / MANIFEST_NAME, refresh=False) if not prefix)
        return [entry for each in own for entries in each.by_file.values() for entry in entries if entry.format == kind]

    def entries(self, file: Path, digest: str) -> list[ManifestEntry]:
        """The one entry that has this content; else the entries that the file may have been edited from."""
        for refresh in (False, True):
            above = self._above(file, refresh)
            entries = self._entries(file, above)
            if same := [entry for entry in entries if entry.digest == digest]:
                return same[:1]
        if renamed := [manifest.by_digest[digest] for manifest, _ in above if digest in manifest.by_digest]:
            return renamed[:1]
        return entries

    def moved(self, file: Path) -> list[ManifestEntry]:
        """Entries with proposals for files of this name that are no longer in their place, so may be this one."""
        found = []
        for manifest, prefix in self._above(file, refresh=False):
            if manifest.moved is None:
                manifest.moved = defaultdict(list)
                top = Path(os.path.abspath(file)).parents[prefix.count("/")]  # noqa: PTH100 - as in `_above`
                for entry in (entry for entries in manifest.by_file.values() for entry in entries):
                    if any(record.packed for record in entry.records) and not os.path.lexists(top / entry.file):
                        manifest.moved[entry.file.rpartition("/")[2].casefold()].append(entry)
            found += manifest.moved.get(file.name.casefold(), [])
        return found

    def check_undamaged(self, file: Path) -> None:
        """Raise `BadFile` if a damaged manifest may have held this file's entry."""
        if any(manifest.damaged for manifest, _ in self._above(file, refresh=False)):
            raise _damaged(file)

    def _entries(self, file: Path, above: list[tuple[_Manifest, str]]) -> list[ManifestEntry]:
        entries = []
        for manifest, prefix in above:
            alike = manifest.by_file.get((prefix + file.name).casefold(), [])
            entries += reversed([entry for entry in alike if entry.file == prefix + file.name] or alike)
        return sorted(entries, key=lambda entry: -entry.time)

    def _above(self, file: Path, refresh: bool) -> list[tuple[_Manifest, str]]:
        """Each manifest, with the way from its folder down to the file's."""
        parent = file.parent
        if (chain := self._chains.get(parent)) is None:
            folder = Path(os.path.abspath(parent))  # noqa: PTH100 - links are left alone, as an export leaves them
            chain = self._chains[parent] = [
                (str(top / MANIFEST_NAME), "".join(f"{part}/" for part in folder.relative_to(top).parts))
                for top in (folder, *folder.parents)
            ]
        for path, _ in chain:
            if refresh or path not in self._loaded:
                signature = _signature(path)
                if path not in self._loaded or self._loaded[path].signature != signature:
                    self._loaded[path] = _load(path, signature)
        return [(self._loaded[path], prefix) for path, prefix in chain if self._loaded[path].signature]


def _signature(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116 - called several times a file, where a Path would cost more than the call
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
