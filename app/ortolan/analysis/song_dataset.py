"""The syllables that results are made from, as columns that know where each sequence is unbroken."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core import spans
from ortolan.core.songs import Role, separator
from ortolan.core.spans import Span
from ortolan.core.syllable_table import Rows, take
from ortolan.core.wording import counted
from ortolan.io.audio.evtaf import Rec

SPECTRAL_MEASURES = {
    "amplitude_db": "Amplitude (dB)",
    "spectral_entropy": "Spectral entropy",
    "peak_freq_hz": "Peak frequency (Hz)",
    "lowest_freq_hz": "Lowest frequency (Hz)",
    "highest_freq_hz": "Highest frequency (Hz)",
    "bandwidth_hz": "Bandwidth (Hz)",
    "snr_db": "Signal to noise (dB)",
    "wiener_entropy": "Wiener entropy",
    "frequency_modulation_deg": "Frequency modulation (°)",
    "goodness_of_pitch": "Goodness of pitch",
}
SOUND_MEASURES = (*SPECTRAL_MEASURES, "pitch_hz")
MEASURES = {
    "duration_ms": "Duration (ms)",
    "gap_ms": "Gap to the next (ms)",
    "pitch_hz": "Fundamental frequency (Hz)",
    **SPECTRAL_MEASURES,
    "phrase_ms": "Phrase duration (ms)",
    "phrase_syllables": "Syllables in the phrase",
    "motif_ms": "Motif duration (ms)",
}
"""Those of a phrase or motif belong to its first syllable."""
FEEDBACK = ("", "hit", "escape", "catch")
NO_TARGET, HIT, ESCAPE, CATCH = range(4)
ROW = np.dtype(
    [
        ("onset_s", "f8"),
        ("offset_s", "f8"),
        ("recording", "i8"),
        ("label", "i4"),  # A place in `SongDataset.types`.
        ("confidence", "f4"),
        ("band_hz", "f4", (2,)),  # (0, 0) unless it is a box.
        *((measure, "f4") for measure in MEASURES),
        ("channel", "u1"),
        ("feedback", "u1"),  # A place in `FEEDBACK`.
        ("masked", "?"),  # By feedback or another sound, so its own sound is not measured.
        ("proposed", "?"),
        ("inferred", "?"),  # Only in `SongDataset.with_inferred`.
        ("in_song", "?"),  # Not a call or other. The flags below are among these rows only.
        ("starts_song", "?"),
        ("follows", "?"),  # It comes straight after the row before, so the two make a transition.
        ("open_before", "?"),  # An unlabelled sound or audio that was left out hides what came before it.
        ("open_after", "?"),
    ],
    align=True,
)


class Basis(StrEnum):
    CHECKED = "checked song only"
    PROPOSALS = "proposals included"


class InferredEvent(NamedTuple):
    """Feedback on a syllable without a name, whose type is told by its place in the sequence."""

    after: int
    """The row before it, counted within the recording."""
    label: int
    kind: int
    time_s: float


class RecordingCoverage(NamedTuple):
    """A recording, and how much of it counts."""

    id: int
    path: str
    individual: str
    time: datetime
    duration_s: float
    covered: tuple[Span, ...]
    tags: Mapping[str, str] = {}
    channel: int = 0
    """That of the events that name none."""
    channels: int = 1
    dated_by_file: bool = False
    """Its time is only the file's date."""
    rec: Rec | None = None
    """EvTAF's log of feedback."""
    stands_for_s: float = 0.0
    """The time until the day's next recording starts; NaN if their times cannot be true."""
    unmatched_events: int = 0
    """Feedback, in the audio that counts, that fits no syllable."""
    inferred_events: tuple[InferredEvent, ...] = ()

    @property
    def day(self) -> str:
        return self.time.date().isoformat()

    @property
    def covered_s(self) -> float:
        return self.duration_s if self.whole else spans.length(spans.intersect((0.0, self.duration_s), self.covered))

    @property
    def whole(self) -> bool:
        return any(start <= 0 and stop >= self.duration_s for start, stop in self.covered)


@dataclass(frozen=True, eq=False)
class SongDataset:
    """`sources` are in order of individual and time, and `rows` follow them. Unknown measures are NaN."""

    basis: Basis
    song_gap_s: float
    types: tuple[str, ...]
    sources: tuple[RecordingCoverage, ...]
    counts: NDArray[np.intp]
    """How many rows each source has."""
    rows: Rows
    roles: Mapping[str, Role] = field(default_factory=dict)
    """Those that a person has set."""
    motifs: Mapping[str, Sequence[tuple[str, ...]]] = field(default_factory=dict)
    """By individual."""
    ignore_repeats: bool = False
    """Whether a run of one type counts as one step in transitions."""
    only: str = ""
    """The condition that chose its recordings."""
    warnings: tuple[str, ...] = ()
    """What must be known before any number is read."""
    notes: tuple[str, ...] = ()
    """The guesses that the numbers rest on."""

    @cached_property
    def sung(self) -> Rows:
        """The rows that sequences are made of."""
        return self.rows if self.rows["in_song"].all() else take(self.rows, self.rows["in_song"])

    @cached_property
    def sung_at(self) -> NDArray[np.intp]:
        """Their places among all the rows."""
        return np.flatnonzero(self.rows["in_song"])

    @cached_property
    def with_inferred(self) -> "SongDataset":
        """With a row, unmeasured, for each inferred event. It is for hit rates and fair samples, and not for syntax."""
        events = [(index, *each) for index, one in enumerate(self.sources) for each in one.inferred_events]
        if not events:
            return replace(self)  # Not itself, which would be a cycle that holds the rows in memory.
        owner, after, labels, kinds, times_s = map(np.array, zip(*events, strict=True))
        edges = np.array(self._edges)
        places = edges[owner] + after + 1
        added, rows = self.rows[places - 1], self.rows.copy()
        for measure in MEASURES:
            added[measure] = np.nan
        added["label"], added["feedback"], added["onset_s"], added["offset_s"] = labels, kinds, times_s, times_s
        added["inferred"] = added["masked"] = added["follows"] = True
        added["starts_song"] = False
        later = places.clip(max=len(rows) - 1)
        waits_s = np.where(places < edges[owner + 1], rows["onset_s"][later] - times_s, np.inf)
        rows["follows"][later[waits_s <= self.song_gap_s]] = True
        misnamed = (waits_s < 0) & (rows["feedback"][later] != HIT) & (np.diff(places, prepend=-1) != 0)
        rows[places[misnamed]] = added[misnamed]
        return replace(
            self,
            sources=tuple(one._replace(inferred_events=()) for one in self.sources),
            counts=self.counts + np.bincount(owner[~misnamed], minlength=len(self.counts)),
            rows=np.insert(rows, places[~misnamed], added[~misnamed]),
        )

    @cached_property
    def targets(self) -> list[str]:
        """The types that got feedback, most often first."""
        labels, kinds = self.with_inferred.rows["label"], self.with_inferred.rows["feedback"]
        events = np.bincount(labels[np.isin(kinds, (HIT, CATCH))], minlength=len(self.types))
        aimed = np.unique(labels[kinds != NO_TARGET]).tolist()
        return [self.types[code] for code in sorted(aimed, key=lambda code: -events[code])]

    @cached_property
    def row_days(self) -> NDArray[np.datetime64]:
        """The day on which each row's recording starts."""
        return self.per_row(np.array([one.day for one in self.sources], "datetime64[D]"))

    @cached_property
    def times(self) -> NDArray[np.datetime64]:
        """Of each row's onset, by the clock."""
        starts = self.per_row(np.array([one.time for one in self.sources], "datetime64[ms]"))
        return starts + np.rint(1000 * self.rows["onset_s"]).astype("timedelta64[ms]")

    @cached_property
    def individuals(self) -> list[str]:
        return list(dict.fromkeys(one.individual for one in self.sources if one.covered))

    @cached_property
    def days(self) -> list[str]:
        return sorted({one.day for one in self.sources if one.covered})

    @cached_property
    def type_counts(self) -> NDArray[np.intp]:
        return np.bincount(self.rows["label"], minlength=len(self.types))

    @cached_property
    def separator(self) -> str:
        return separator(self.types)

    @cached_property
    def coverage(self) -> str:
        """One sentence that says what the results rest on."""
        used, proposed = sum(bool(one.covered) for one in self.sources), int(self.rows["proposed"].sum())
        share = f", {proposed:,} of them unchecked proposals," if self.basis is Basis.PROPOSALS else ""
        only = self.only and f" of {self.only}"
        repeats = " Transitions ignore repeats." * self.ignore_repeats
        syllables = counted(len(self.rows), "syllable")
        recordings = f"{used:,} of {counted(len(self.sources), 'recording')}"
        return f"{self.basis.capitalize()}: {syllables}{share} from {recordings}{only}.{repeats}"

    def where(self, wanted: Callable[[RecordingCoverage], bool]) -> "SongDataset":
        """Some whole recordings."""
        chosen = np.array([wanted(one) for one in self.sources], bool)
        if chosen.all():
            return self
        sources = tuple(one for one, keep in zip(self.sources, chosen, strict=True) if keep)
        rows = take(self.rows, np.repeat(chosen, self.counts))
        return replace(self, sources=sources, counts=self.counts[chosen], rows=rows)

    def under(self, bird: str) -> "SongDataset":
        """As one bird of a colony, whose name its individuals take."""
        names = {one.individual: "/".join(filter(None, (bird, one.individual))) for one in self.sources}
        sources = tuple(one._replace(individual=names[one.individual]) for one in self.sources)
        return replace(
            self, sources=sources, motifs={names.get(name, name): each for name, each in self.motifs.items()}
        )

    def by_individual(self) -> Iterator[tuple[str, "SongDataset"]]:
        return self._runs(lambda one: one.individual)

    def by_day(self) -> Iterator[tuple[tuple[str, str], "SongDataset"]]:
        """Each (individual, day) of which anything counts."""
        return iter(self._days)

    def by_source(self) -> Iterator[tuple[RecordingCoverage, slice]]:
        """Each recording that has syllables, with its rows."""
        for source, count, stop in zip(self.sources, self.counts.tolist(), self._edges[1:], strict=True):
            if count:
                yield source, slice(stop - count, stop)

    def per_row(self, values: Sequence[Any] | NDArray[Any]) -> NDArray[Any]:
        """A value for each source, repeated for each of its rows."""
        return np.repeat(values, self.counts)

    def rows_of(self, label: str) -> NDArray[np.intp]:
        return np.flatnonzero(self.rows["label"] == (self.types.index(label) if label in self.types else -1))

    def has_role(self, role: Role) -> NDArray[np.bool_]:
        """By type code."""
        return np.array([self.roles.get(name, Role.SONG) == role for name in self.types], bool)

    def commonest(self, most: int, sung: bool = False) -> list[int]:
        """The codes of the types that occur, in order of name, without the rarest if there are more than `most`."""
        counts = np.bincount(self.sung["label"], minlength=len(self.types)) if sung else self.type_counts
        order = np.argsort(-counts, kind="stable")[:most]
        return sorted(order[counts[order] > 0].tolist())

    @cached_property
    def _days(self) -> list[tuple[tuple[str, str], "SongDataset"]]:
        """Kept, so that all tables share what is worked out for a day."""
        runs = self._runs(lambda one: (one.individual, one.time.date()))
        return [((individual, day.isoformat()), part) for (individual, day), part in runs]

    @cached_property
    def _edges(self) -> list[int]:
        return [0, *np.cumsum(self.counts).tolist()]

    def _runs(self, key: Callable[[RecordingCoverage], Any]) -> Iterator[tuple[Any, "SongDataset"]]:
        stop = 0
        for value, run in groupby(self.sources, key):
            sources = tuple(run)
            first, stop = stop, stop + len(sources)
            if any(one.covered for one in sources):
                rows = self.rows[self._edges[first] : self._edges[stop]]
                yield value, replace(self, sources=sources, counts=self.counts[first:stop], rows=rows)
