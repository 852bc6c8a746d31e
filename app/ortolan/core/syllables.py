"""A syllable, and everything that is written down about one recording."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import repeat
from operator import itemgetter, lt
from typing import Any, NamedTuple

from ortolan.core.spans import Span

DOUBTFUL_BELOW = 0.9
"""A proposal with less confidence is highlighted, and Tab stops at it."""
SAME_BOUNDS_S = 0.010
"""Two people's bounds that lie so close are no difference."""
USER_COLUMNS = "columns"
"""Where `Syllable.extra` holds the user's own columns."""

Band = tuple[float | None, float | None]
"""The lowest and highest frequency. Some files give only one."""


class State(StrEnum):
    UNLABELLED = "unlabelled"
    PROPOSED = "proposed"
    CONFIRMED = "confirmed"
    REJECTED = "rejected"
    """A person said that this sound is not a syllable."""


class Syllable(NamedTuple):
    """One sound in a recording. A tuple, because projects hold hundreds of thousands."""

    onset_s: float
    offset_s: float
    label: str = ""
    state: State = State.UNLABELLED
    confidence: float | None = None
    """For a proposal, the probability that it is right."""
    guesses: tuple[tuple[str, float], ...] = ()
    """For a proposal, the likeliest types with their probabilities, best first."""
    unfamiliar: bool = False
    """For a proposal, whether it is unlike every taught type."""
    id: int = 0
    """Unique in its project and stable through edits; 0 until it is stored."""
    pinned: bool = False
    """A person set these bounds, so nothing automatic moves them."""
    placeholder: str = ""
    """What stood for "no label" in the imported file, such as `-` or `0`."""
    band_hz: Band | None = None
    extra: Mapping[str, Any] | None = None
    """What else its imported row held, as JSON data under the format's name, and the user's own columns."""
    channel: int | None = None
    """Counted from 0. None is whichever channel the recording is labelled on."""
    marked: bool = False
    """A *mark*: the model hears this sound in a song and cannot name it. It is unlabelled, and a doubt."""
    edit: int = 0
    """The id of the `EditRecord` that says who decided this, when and how; 0 if that is not known."""

    @property
    def span(self) -> Span:
        return self.onset_s, self.offset_s

    @property
    def middle_s(self) -> float:
        return (self.onset_s + self.offset_s) / 2

    @property
    def is_decision(self) -> bool:
        return self.pinned or self.state in (State.CONFIRMED, State.REJECTED)

    @property
    def is_doubtful(self) -> bool:
        unsure = self.unfamiliar or (self.confidence or 0.0) < DOUBTFUL_BELOW
        return self.marked or (self.state is State.PROPOSED and unsure)


@dataclass(frozen=True)
class Annotation:
    """The syllables of one recording, in order of time."""

    syllables: Sequence[Syllable] = ()
    """A tuple, except on its way from a project to an export, when it is still a `SyllableTable`."""
    checked: tuple[Span, ...] | None = None
    """The spans that a person has been through; None if the source does not say."""
    extras: Mapping[str, Any] = field(default_factory=dict)
    """What else the imported file held (tiers, variables, column order), as JSON data under the format's name."""
    tiers: Mapping[str, "Annotation"] = field(default_factory=dict)
    """The other tiers, by name."""


class OtherVersion(NamedTuple):
    """Someone else's decision on a sound, which differs from the stored one and waits to be settled."""

    onset_s: float
    offset_s: float
    label: str
    state: State
    """Rejected also where they checked the place and have nothing there."""
    author: str = ""
    time: str = ""
    source: str = ""
    """The file that it came from."""
    band_hz: Band | None = None
    channel: int | None = None

    @property
    def span(self) -> Span:
        return self.onset_s, self.offset_s


def in_time_order(syllables: Iterable[Syllable]) -> tuple[Syllable, ...]:
    onsets = list(map(itemgetter(0), rows := tuple(syllables)))
    return rows if all(map(lt, onsets, onsets[1:])) else tuple(sorted(rows, key=itemgetter(0, 1)))


def syllables_from(count: int, **fields: Iterable[Any] | None) -> list[Syllable]:
    """Rows from a column for each field that is not at its default. This is several times faster than row by row."""
    defaults = Syllable._field_defaults
    columns = [
        repeat(defaults.get(name), count) if (cells := fields.get(name)) is None else cells for name in Syllable._fields
    ]
    return list(map(tuple.__new__, repeat(Syllable), zip(*columns, strict=True)))


def columns_of(rows: Iterable[Syllable]) -> dict[str, Any]:
    """The reverse of `syllables_from`: a tuple for each field."""
    return dict(zip(Syllable._fields, list(zip(*rows, strict=True)) or repeat(()), strict=False))
