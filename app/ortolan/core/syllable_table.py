"""The syllables of one recording as columns, so that 200,000 cost little more than 80."""

import json
import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from ortolan.core.proposals import GUESSES
from ortolan.core.spans import Span
from ortolan.core.syllables import DOUBTFUL_BELOW, State, Syllable

Rows = NDArray[Any]

STATES = (State.UNLABELLED, State.PROPOSED, State.CONFIRMED, State.REJECTED)
UNLABELLED, PROPOSED, CONFIRMED, REJECTED = range(4)
STATE_CODES = {state: code for code, state in enumerate(STATES)}

COLUMNS = np.dtype(
    [
        ("onset_s", "f8"),
        ("offset_s", "f8"),
        ("id", "i8"),
        ("label", "i4"),
        ("confidence", "f4"),
        ("guesses", "i4", (GUESSES,)),
        ("probabilities", "f4", (GUESSES,)),
        ("state", "u1"),
        ("pinned", "?"),
        ("unfamiliar", "?"),
    ],
    align=True,
)
"""Labels and guesses are codes of a `Vocabulary`, where 0 is blank. `confidence` is NaN where a proposal has none."""

_BYTES = np.dtype((np.void, COLUMNS.itemsize))


class Vocabulary:
    """Numbers for labels, shared by all the tables of a project. It only grows, so codes stay valid."""

    def __init__(self) -> None:
        self.names = [""]
        self._codes = {"": 0}
        self._lock = threading.Lock()

    def code(self, name: str) -> int:
        if name not in self._codes:
            with self._lock:
                if name not in self._codes:
                    self.names.append(name)
                    self._codes[name] = len(self.names) - 1
        return self._codes[name]


def as_bytes(rows: Rows) -> NDArray[np.void]:
    """Copying and comparing rows as plain bytes is several times faster than field by field."""
    return rows.view(_BYTES)


def take(rows: Rows, chosen: NDArray[Any]) -> Rows:
    """`rows[chosen]`."""
    return as_bytes(rows).take(np.flatnonzero(chosen) if chosen.dtype == bool else chosen).view(COLUMNS)


def join(parts: Sequence[Rows]) -> Rows:
    """One array of the parts as they come."""
    return np.concatenate([as_bytes(part) for part in parts]).view(COLUMNS)


def merge(*parts: Rows) -> Rows:
    """One array in order of onset, from parts in any order."""
    rows = join(parts)
    return take(rows, np.argsort(rows["onset_s"], kind="stable"))


def details_text(syllable: Syllable) -> str | None:
    """The fields that few syllables have, as JSON."""
    details = {name: value for name in ("placeholder", "band_hz", "extra") if (value := getattr(syllable, name))}
    if "placeholder" in details:
        details["mark"] = details.pop("placeholder")
    if syllable.confidence is not None:
        details["confidence"] = syllable.confidence
    return json.dumps(details) if details else None


class SyllableTable(Sequence[Syllable]):
    """A snapshot in order of onset. Read `rows` for speed; indexing makes `Syllable`s on demand."""

    def __init__(self, rows: Rows, vocabulary: Vocabulary, details: Mapping[int, str] | None = None) -> None:
        self.rows = rows
        self.vocabulary = vocabulary
        self.details = details or {}

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> Syllable: ...

    @overload
    def __getitem__(self, index: slice) -> list[Syllable]: ...

    def __getitem__(self, index: int | slice) -> Syllable | list[Syllable]:
        if isinstance(index, slice):
            return self._syllables(self.rows[index])
        return self._syllables(self.rows[[index]])[0]

    def __iter__(self) -> Iterator[Syllable]:
        return iter(self[:])

    def with_rows(self, rows: Rows) -> "SyllableTable":
        return SyllableTable(rows, self.vocabulary, self.details)

    def where(self, chosen: NDArray[Any]) -> "SyllableTable":
        return self.with_rows(take(self.rows, chosen))

    @cached_property
    def onsets_s(self) -> NDArray[np.float64]:
        return np.ascontiguousarray(self.rows["onset_s"])

    @cached_property
    def offsets_s(self) -> NDArray[np.float64]:
        return np.ascontiguousarray(self.rows["offset_s"])

    @cached_property
    def doubtful(self) -> NDArray[np.bool_]:
        sure = (self.rows["confidence"] >= np.float32(DOUBTFUL_BELOW)) & ~self.rows["unfamiliar"]
        return (self.rows["state"] == PROPOSED) & ~sure

    @property
    def decided(self) -> NDArray[np.bool_]:
        return (self.rows["state"] >= CONFIRMED) | self.rows["pinned"]

    def touching(self, span: Span) -> slice:
        """The shortest run of indices that holds every syllable touching `span`."""
        first = int(np.searchsorted(self._reach_s, span[0]))
        return slice(first, max(first, int(np.searchsorted(self.onsets_s, span[1], "right"))))

    def overlapping(self, span: Span) -> list[Syllable]:
        return [each for each in self[self.touching(span)] if each.onset_s < span[1] and each.offset_s > span[0]]

    def nearest(self, span: Span) -> int | None:
        """The index of the syllable most like `span`: how a selection is found again in a newer table."""
        if not len(self):
            return None
        return int(np.argmin(np.abs(self.onsets_s - span[0]) + np.abs(self.offsets_s - span[1])))

    @cached_property
    def _reach_s(self) -> NDArray[np.float64]:
        return np.maximum.accumulate(self.offsets_s)

    def _syllables(self, rows: Rows) -> list[Syllable]:
        names, syllables = self.vocabulary.names, []
        plain = (
            rows[name].tolist() for name in ("onset_s", "offset_s", "id", "label", "state", "pinned", "unfamiliar")
        )
        chances = (rows[name].astype(float).round(4).tolist() for name in ("confidence", "probabilities"))
        columns = zip(*plain, *chances, rows["guesses"].tolist(), strict=True)
        for onset, offset, id_, label, state, pinned, unfamiliar, confidence, odds, codes in columns:
            guesses: tuple[tuple[str, float], ...] = ()
            if state != PROPOSED or math.isnan(confidence):
                confidence = None
            else:
                guesses = tuple([(names[code], chance) for code, chance in zip(codes, odds, strict=True) if code])
            each = Syllable(onset, offset, names[label], STATES[state], confidence, guesses, unfamiliar, id_, pinned)
            if id_ in self.details:
                details = json.loads(self.details[id_])
                if "mark" in details:
                    details["placeholder"] = details.pop("mark")
                if "band_hz" in details:
                    details["band_hz"] = tuple(details["band_hz"])
                each = each._replace(**details)
            syllables.append(each)
        return syllables
