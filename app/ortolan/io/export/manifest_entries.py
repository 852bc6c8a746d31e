"""The record of what was exported to a folder, so that a proposal never comes back as a person's label.

It is one JSON line a file. A line is appended before its file is put in place, and the line that it supersedes is
marked as earlier only when the export ends, so after a kill at any moment the file on disk matches one of them.
"""

import base64
import hashlib
import json
import math
import zlib
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.errors import BadFile
from ortolan.core.spans import Span, union
from ortolan.core.syllables import State, Syllable, in_time_order

MANIFEST_NAME = "ortolan-manifest.jsonl"
VERSION = 1
EARLIER = b'{"earlier":true,'
MAX_PROPOSALS = 5_000_000
"""In one recording."""
_STEPS = 10_000
"""Times and confidences are kept to 1 in this many, which is enough to know a row again."""
_COLUMNS = 5
_SCALES = np.array([[_STEPS], [_STEPS], [1], [_STEPS], [1]], float)
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError, zlib.error)


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


class Record(NamedTuple):
    """The rows of one recording in one tier as they were written, and what they cannot say for themselves."""

    path: str
    name: str = ""
    """What the file calls the recording; empty in a file of its own."""
    stamp: str = ""
    checked: tuple[Span, ...] | None = None
    rejected: tuple[Syllable, ...] = ()
    pinned: tuple[Span, ...] = ()
    """Bounds set by a person on syllables that are not confirmed."""
    blanks: Mapping[str, str] = {}
    """The texts that stand for "no label", each with the placeholder that it was imported as."""
    types: tuple[str, ...] = ()
    packed: str = ""
    """The proposals, compressed."""
    other_types: tuple[str, ...] = ()
    others: str = ""
    """The confirmed and unlabelled rows, likewise."""
    complete: bool = False
    """False in a manifest of Ortolan 0.1, which has no `others`."""
    tier: str = ""
    audio: str = ""
    """The recording's fingerprint, if it is known."""

    @property
    def may_hold_decisions(self) -> bool:
        return bool(any(self.other_types) or self.checked or self.rejected or self.pinned or not self.complete)

    def with_rows(self, rows: Sequence[Syllable]) -> "Record":
        """`rows` are in order of time, with their true labels, and include the rejections."""
        return self.with_pieces([rows])

    def with_pieces(self, pieces: Iterable[Sequence[Syllable]]) -> "Record":
        """`with_rows`, for rows that come a stretch at a time."""
        proposed, rejection, proposals, others = State.PROPOSED, State.REJECTED, _Packer(), _Packer()
        rejected: list[Syllable] = []
        pinned: list[Span] = []
        for rows in pieces:
            proposals.add([row for row in rows if row.state is proposed])
            others.add([row for row in rows if row.state is not proposed and row.state is not rejection])
            rejected += [row for row in rows if row.state is rejection]
            pinned += [row.span for row in rows if row.pinned and row.state in (proposed, State.UNLABELLED)]
        return self._replace(
            types=tuple(proposals.types),
            packed=proposals.packed(),
            other_types=tuple(others.types),
            others=others.packed(),
            rejected=tuple(rejected),
            pinned=tuple(pinned),
            complete=True,
        )

    def proposals(self, file: Path) -> list[Syllable]:
        rows = _unpacked(file, self.types, self.packed)
        return [proposal(onset, offset, label, sure, unfamiliar=novel) for onset, offset, label, sure, novel in rows]

    def rows(self, file: Path) -> list[Syllable]:
        """In order of time."""
        others = [
            Syllable(onset, offset, label, State.CONFIRMED if label else State.UNLABELLED)
            for onset, offset, label, *_ in _unpacked(file, self.other_types, self.others)
        ]
        return list(in_time_order(others + self.proposals(file))) if others else self.proposals(file)


def unpacked_table(file: Path, packed: str) -> NDArray[np.float64]:
    """Shape (5, n): onset, offset, index of the type, confidence, and whether it is unfamiliar."""
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(packed), MAX_PROPOSALS * _COLUMNS * 8)
        table = np.frombuffer(data, "<i8").reshape(_COLUMNS, -1).astype(float)
    except _MALFORMED:
        raise damaged(file) from None
    table[0] = np.cumsum(table[0])
    table[1] += table[0]
    table[[0, 1, 3]] /= _STEPS
    return table


def _unpacked(file: Path, types: Sequence[str], packed: str) -> Iterable[tuple[float, float, str, float, bool]]:
    if not packed:
        return ()
    onsets, offsets, kinds, confidences, unfamiliar = unpacked_table(file, packed).tolist()
    try:
        return zip(
            onsets, offsets, [types[int(kind)] for kind in kinds], confidences, map(bool, unfamiliar), strict=True
        )
    except IndexError:
        raise damaged(file) from None


def proposal(onset_s: float, offset_s: float, label: str, sure: float | None, unfamiliar: bool = False) -> Syllable:
    """A proposal as a file gives it. What is no probability is no confidence."""
    confidence = sure if 0 <= (sure or 0) <= 1 else None
    return Syllable(onset_s, offset_s, label, State.PROPOSED, confidence=confidence, unfamiliar=unfamiliar)


class _Packer:
    """Makes the `types` and `packed` of a record, or its `other_types` and `others`."""

    def __init__(self) -> None:
        self.types: dict[str, int] = {}
        self._parts: list[NDArray[np.int64]] = []
        self._last_onset = 0

    def add(self, rows: Sequence[Syllable]) -> None:
        if not rows:
            return
        fields = attrgetter("onset_s", "offset_s", "label", "confidence", "unfamiliar")
        onsets, offsets, labels, confidences, unfamiliar = zip(*map(fields, rows), strict=True)
        for label in dict.fromkeys(labels):
            self.types.setdefault(label, len(self.types))
        sure = [-1 if confidence is None else confidence for confidence in confidences]
        values = np.array([onsets, offsets, list(map(self.types.get, labels)), sure, unfamiliar], float)
        table = np.rint(values * _SCALES).astype("<i8")
        starts = table[0].copy()
        table[1] -= starts
        table[0, 1:] -= starts[:-1]
        table[0, 0] -= self._last_onset
        self._last_onset = int(starts[-1])
        self._parts.append(table)

    def packed(self) -> str:
        if not self._parts:
            return ""
        return base64.b64encode(zlib.compress(np.concatenate(self._parts, axis=1).data, 1)).decode()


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
    state: str = ""
    """A state of a project that held all of its decisions, as in `origin`. Commands such as `label` set only this."""

    @property
    def paths(self) -> set[str]:
        return {record.path for record in self.records}

    def line(self, earlier: bool = False) -> bytes:
        """An `earlier` one begins with `EARLIER`, so that it can be passed over unparsed."""
        records = [_without_empty(_record_as_json(record)) for record in self.records]
        fields = _without_empty({"earlier": earlier, "version": VERSION, **self._asdict(), "records": records})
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
        tuple(map(str, fields.get("other_types", ()))),
        str(fields.get("others", "")),
        bool(fields.get("complete")),
        str(fields.get("tier", "")),
        str(fields.get("audio", "")),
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
            str(fields.get("state", fields.get("origin", ""))),
        )
    except _MALFORMED:
        return None


def damaged(file: Path) -> BadFile:
    return BadFile(
        file,
        f"the {MANIFEST_NAME} in or above its folder is damaged or from a later version of Ortolan, so proposals "
        "cannot be told from people's labels. Export again, or remove the manifest to take the file as it stands",
    )
