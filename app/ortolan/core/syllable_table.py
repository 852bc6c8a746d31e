"""The syllables of one recording as columns, so that 200,000 cost little more than 80."""

import json
import math
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from ortolan.core.spans import Span
from ortolan.core.syllables import DOUBTFUL_BELOW, State, Syllable, syllables_from

GUESSES = 3
"""The likeliest types that are kept for each proposal."""
Rows = NDArray[Any]

STATES = (State.UNLABELLED, State.PROPOSED, State.CONFIRMED, State.REJECTED)
UNLABELLED, PROPOSED, CONFIRMED, REJECTED = range(4)
STATE_CODES = {state: code for code, state in enumerate(STATES)}

COLUMNS = np.dtype(
    [
        ("onset_s", "f8"),
        ("offset_s", "f8"),
        ("id", "i4"),
        ("edit", "i4"),
        ("label", "i4"),
        ("confidence", "f4"),
        ("guesses", "i4", (GUESSES,)),
        ("probabilities", "f4", (GUESSES,)),
        ("band_hz", "f4", (2,)),
        ("state", "u1"),
        ("channel_number", "u1"),
        ("marked", "?"),
        ("pinned", "?"),
        ("unfamiliar", "?"),
    ],
    align=True,
)
"""Labels and guesses are codes of a `Vocabulary`, where 0 is blank. `confidence` is NaN where a proposal has none.
`band_hz` is (0, 0) where there is none, and `channel_number` counts from 1, with 0 for the recording's own."""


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
    return rows.view(f"V{rows.itemsize}")


def take(rows: Rows, chosen: NDArray[Any]) -> Rows:
    """`rows[chosen]`."""
    return rows.take(chosen.nonzero()[0] if chosen.dtype == bool else chosen)


def join(parts: Iterable[Rows], dtype: np.dtype[Any] = COLUMNS) -> Rows:
    """One array of the parts as they come."""
    return np.concatenate([as_bytes(part) for part in (np.zeros(0, dtype), *parts)]).view(dtype)


def merge(*parts: Rows) -> Rows:
    """One array in order of onset, from parts in any order."""
    return in_order(join(parts))


def in_order(rows: Rows) -> Rows:
    return take(rows, rows["onset_s"].argsort(kind="stable"))


class Details(NamedTuple):
    """The stored fields that few syllables have, exactly as they were given. Each is a column of the project file."""

    placeholder: str | None
    confidence: float | None
    channel: int | None
    low_hz: float | None
    high_hz: float | None
    extra: str | None
    """JSON."""

    @classmethod
    def of(cls, each: Syllable) -> "Details | None":
        if not (each.placeholder or each.band_hz or each.extra) and each.confidence is None and each.channel is None:
            return None
        (low_hz, high_hz), extra = each.band_hz or (None, None), json.dumps(each.extra) if each.extra else None
        return cls(each.placeholder or None, each.confidence, each.channel, low_hz, high_hz, extra)

    def added_to(self, each: Syllable) -> Syllable:
        return each._replace(
            placeholder=self.placeholder or "",
            confidence=each.confidence if self.confidence is None else self.confidence,
            channel=self.channel,
            band_hz=None if self.low_hz is None and self.high_hz is None else (self.low_hz, self.high_hz),
            extra=json.loads(self.extra) if self.extra else None,
        )


DetailsById = Mapping[int, Details | None]


class SyllableTable(Sequence[Syllable]):
    """A snapshot in order of onset. Read `rows` for speed; indexing makes `Syllable`s on demand."""

    def __init__(self, rows: Rows, vocabulary: Vocabulary, details: DetailsById | None = None) -> None:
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
        return iter(self[:] if len(self.rows) else ())

    def pieces(self, size: int) -> Iterator[list[Syllable]]:
        """For a file: about `size` at a time, without guesses. Those that start together stay together."""
        start = 0
        while start < len(self.rows):
            stop = start + size
            while stop < len(self.rows) and self.rows["onset_s"][stop] == self.rows["onset_s"][stop - 1]:
                stop += 1
            yield self._syllables(self.rows[start:stop], with_guesses=False)
            start = stop

    def with_rows(self, rows: Rows) -> "SyllableTable":
        return SyllableTable(rows, self.vocabulary, self.details)

    def spliced(self, start: int, stop: int, new: "SyllableTable") -> "SyllableTable":
        """With `new`, and its details, in place of some rows. Columns that are worked out already are carried over."""
        table = new.with_rows(join([self.rows[:start], new.rows, self.rows[stop:]]))
        for name in {"onsets_s", "offsets_s", "doubtful"} & vars(self).keys():
            known = getattr(self, name)
            vars(table)[name] = np.concatenate([known[:start], getattr(new, name), known[stop:]])
        return table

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
        return (self.rows["state"] == PROPOSED) & ~sure | self.rows["marked"]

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

    def _syllables(self, rows: Rows, with_guesses: bool = True) -> list[Syllable]:
        name_of, states = self.vocabulary.names.__getitem__, rows["state"].tolist()
        plain = ("onset_s", "offset_s", "id", "edit", "pinned", "unfamiliar", "marked")
        fields: dict[str, Any] = {name: rows[name].tolist() for name in plain}
        fields.update(label=map(name_of, rows["label"].tolist()), state=map(STATES.__getitem__, states))
        if PROPOSED in states:
            pairs = zip(_rounded(rows["confidence"]), states, strict=True)
            fields["confidence"] = [None if state != PROPOSED or math.isnan(sure) else sure for sure, state in pairs]
        if with_guesses and any(codes := rows["guesses"].ravel().tolist()):
            ranked = zip(map(name_of, codes), _rounded(rows["probabilities"].ravel()), strict=True)
            fields["guesses"] = guesses = list(zip(*[ranked] * GUESSES, strict=True))
            if not all(codes):
                fields["guesses"] = [tuple(filter(itemgetter(0), each)) if each[0][0] else () for each in guesses]
        syllables = syllables_from(len(rows), **fields)
        if self.details:
            syllables = [more.added_to(each) if (more := self.details.get(each.id)) else each for each in syllables]
        for index in np.logical_or(rows["band_hz"][:, 1], rows["channel_number"]).nonzero()[0].tolist():
            each, (low_hz, high_hz) = syllables[index], rows["band_hz"][index].astype(float).round(1).tolist()
            band_hz = each.band_hz or ((low_hz, high_hz) if high_hz else None)
            number = int(rows["channel_number"][index])
            syllables[index] = each._replace(band_hz=band_hz, channel=number - 1 if number else None)
        return syllables


def _rounded(chances: NDArray[Any]) -> list[float]:
    return (np.rint(chances.astype(float) * 1e4) / 1e4).tolist()
