"""An edit is data, so that undo is one mechanism; a change record tells the views what to refresh."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import Flag, StrEnum, auto
from typing import Any, Generic, NamedTuple, TypeVar

from ortolan.core.spans import Span
from ortolan.core.syllables import Syllable

Value = TypeVar("Value")

PROJECT = 0
"""The scope of settings that belong to no one recording."""
SYLLABLES = 0
"""The id of the tier that every project has."""

Scope = int | str
"""`PROJECT`, the id of a recording, or the name of a type."""


@dataclass(frozen=True, eq=False)
class Setting(Generic[Value]):
    """Something besides events that a project stores. `project/settings.py` lists them."""

    name: str
    default: Value
    parse: Callable[[Any], Value] = lambda data: data
    """From the plain data that it is stored as."""
    by_tier: bool = False
    """Whether each tier has its own."""


class SettingKey(NamedTuple):
    setting: Setting[Any]
    tier: int
    scope: Scope


class Layer(NamedTuple):
    """One recording's events in one tier."""

    recording: int
    tier: int


class Place(NamedTuple):
    recording: int
    span: Span


class EditOrigin(StrEnum):
    TYPED = "typed"
    ACCEPTED = "accepted"
    IMPORTED = "imported"


class EditRecord(NamedTuple):
    """Who made some decisions, when and how."""

    author: str
    time: str
    """ISO date and time, with its offset from UTC. It is to the microsecond, which tells edits apart between copies."""
    origin: EditOrigin
    source: str = ""
    """The file that they were imported from."""


class Renaming(NamedTuple):
    """Events whose label alone changes. A type can have hundreds of thousands."""

    layer: Layer
    ids: list[int]
    old: str
    new: str


@dataclass(frozen=True)
class Edit:
    """A changed syllable is removed, and added with the same id."""

    title: str
    removed: Mapping[Layer, tuple[Syllable, ...]] = field(default_factory=dict)
    added: Mapping[Layer, tuple[Syllable, ...]] = field(default_factory=dict)
    settings: Mapping[SettingKey, tuple[Any, Any]] = field(default_factory=dict)
    """Before and after."""
    place: Place | None = None
    """Where it was made, for undo to return to."""
    records: Mapping[int, EditRecord] = field(default_factory=dict)
    """Those that the added syllables are the first to refer to."""
    renamed: tuple[Renaming, ...] = ()
    tier: int = SYLLABLES
    """The one that `place` is in."""

    def __bool__(self) -> bool:
        return bool(self.removed or self.added or self.renamed or self.settings)

    def inverse(self) -> "Edit":
        settings = {key: (after, before) for key, (before, after) in self.settings.items()}
        renamed = tuple(each._replace(old=each.new, new=each.old) for each in reversed(self.renamed))
        return replace(self, removed=self.added, added=self.removed, settings=settings, renamed=renamed)

    @property
    def layers(self) -> set[Layer]:
        return {*self.removed, *self.added, *(each.layer for each in self.renamed)}

    @property
    def size(self) -> int:
        """How many events it changes."""
        renamed = sum(len(each.ids) for each in self.renamed)
        return max(sum(map(len, self.removed.values())), sum(map(len, self.added.values()))) + renamed


class Topic(Flag):
    RECORDINGS = auto()
    """Which recordings there are, or their facts and settings."""
    DECISIONS = auto()
    DERIVED = auto()
    """Proposals or threshold segments."""
    COUNTS = auto()
    """The background has worked out these recordings' summaries, which follows any change to them."""
    SETTINGS = auto()
    MODELS = auto()
    SAVING = auto()
    ACTIVITY = auto()
    NOTICES = auto()
    """Problems with files, or changes on offer."""
    QUEUE = auto()
    """The review queue has a new order."""


class Change(NamedTuple):
    topics: Topic
    recordings: frozenset[int] | None = frozenset()
    """The recordings that look different now; None if any may."""
    tier: int | None = None
    """The tier whose events, proposals or settings changed, where the project says."""
