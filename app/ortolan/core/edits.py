"""An edit is data, so that undo is one mechanism; a change record tells the views what to refresh."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Flag, auto
from typing import Any, NamedTuple

from ortolan.core.spans import Span
from ortolan.core.syllables import Syllable

PROJECT = 0
"""The scope of settings that belong to no one recording."""


class Place(NamedTuple):
    recording: int
    span: Span


@dataclass(frozen=True)
class Edit:
    """Syllables go by the id of their recording. A changed syllable is removed, and added with the same id."""

    title: str
    removed: Mapping[int, tuple[Syllable, ...]] = field(default_factory=dict)
    added: Mapping[int, tuple[Syllable, ...]] = field(default_factory=dict)
    settings: Mapping[tuple[int, str], tuple[Any, Any]] = field(default_factory=dict)
    """(before, after) by (scope, key), as JSON data. None is "not set"."""
    place: Place | None = None
    """Where it was made, for undo to return to."""

    def __bool__(self) -> bool:
        return bool(self.removed or self.added or self.settings)

    def inverse(self) -> "Edit":
        settings = {key: (after, before) for key, (before, after) in self.settings.items()}
        return Edit(self.title, self.added, self.removed, settings, self.place)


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
