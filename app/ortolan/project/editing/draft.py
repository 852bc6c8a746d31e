"""Building one edit out of many small steps."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ortolan.core import spans
from ortolan.core.edits import PROJECT, Edit, Place
from ortolan.core.spans import Span
from ortolan.core.syllables import Syllable, in_time_order
from ortolan.project.project import Project


class Draft:
    """Use it within `project.changing()`, so that what it reads still holds when it is applied."""

    def __init__(self, project: Project, title: str) -> None:
        self._project, self._title = project, title
        self._removed: dict[int, dict[int, Syllable]] = defaultdict(dict)
        self._added: dict[int, list[Syllable]] = defaultdict(list)
        self._values: dict[tuple[int, str], Any] = {}
        self.place: Place | None = None

    def remove(self, recording: int, syllables: Iterable[Syllable]) -> None:
        """Give them as they are stored, since undo puts them back."""
        self._removed[recording].update((each.id, each) for each in syllables)

    def add(self, recording: int, syllable: Syllable) -> Syllable:
        if not syllable.id:
            syllable = syllable._replace(id=self._project.new_id())
        self._added[recording].append(syllable)
        return syllable

    def replace(self, recording: int, old: Syllable, new: Syllable) -> None:
        if old != new:
            self.remove(recording, [old])
            self.add(recording, new)

    def get(self, key: str, scope: int = PROJECT) -> Any:
        return self._values[scope, key] if (scope, key) in self._values else self._project.setting(key, scope)

    def set(self, key: str, value: Any, scope: int = PROJECT) -> None:
        self._values[scope, key] = value

    def check(self, recording: int, checked: Iterable[Span]) -> None:
        before = [(start, stop) for start, stop in self.get("checked", recording) or ()]
        self.set("checked", [list(span) for span in spans.union([*before, *checked])] or None, recording)

    def edit(self) -> Edit:
        removed = {key: tuple(by_id.values()) for key, by_id in self._removed.items() if by_id}
        added = {key: in_time_order(syllables) for key, syllables in self._added.items() if syllables}
        pairs = {(scope, key): (self._project.setting(key, scope), new) for (scope, key), new in self._values.items()}
        settings = {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}
        return Edit(self._title, removed, added, settings, self.place)
