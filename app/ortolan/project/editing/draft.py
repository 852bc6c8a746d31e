"""Building one edit out of many small steps."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from ortolan.core import spans
from ortolan.core.edits import (
    PROJECT,
    Edit,
    EditOrigin,
    EditRecord,
    Layer,
    Place,
    Renaming,
    Scope,
    Setting,
    SettingKey,
    Value,
)
from ortolan.core.spans import Span
from ortolan.core.syllables import State, Syllable, columns_of, in_time_order, syllables_from
from ortolan.project.authors import author
from ortolan.project.project import Project
from ortolan.project.settings import CHECKED, Spans


class Draft:
    """Use it within `project.changing()`, so that what it reads still holds when it is applied."""

    def __init__(self, project: Project, title: str, origin: EditOrigin = EditOrigin.TYPED) -> None:
        self._project, self._title = project, title
        self._removed: dict[Layer, dict[int, Syllable]] = defaultdict(dict)
        self._added: dict[Layer, list[Syllable]] = defaultdict(list)
        self._values: dict[SettingKey, Any] = {}
        self._renamed: list[Renaming] = []
        self._records: dict[EditRecord, int] = {}
        self.record = EditRecord(author(), datetime.now().astimezone().isoformat(), origin)
        """What decisions are credited to from here on, unless they have an `edit` already."""
        self.new_tiers: dict[str, int] = {}
        """The ids of the tiers that it adds, by their names in lower case."""
        self.place: Place | None = None

    @property
    def project(self) -> Project:
        """On the tier that is being edited."""
        return self._project

    @contextmanager
    def on_tier(self, tier: int) -> Iterator[Project]:
        before, self._project = self._project, self._project.on_tier(tier)
        try:
            yield self._project
        finally:
            self._project = before

    def record_id(self, record: EditRecord) -> int:
        if record not in self._records:
            self._records[record] = self._project.store.new_id()
        return self._records[record]

    def rename(self, recording: int, ids: list[int], old: str, new: str) -> None:
        """Of events that the draft does not change otherwise. They stay their authors' decisions."""
        if ids:
            self._renamed.append(Renaming(self._project.layer(recording), ids, old, new))

    def remove(self, recording: int, syllables: Iterable[Syllable]) -> None:
        """Give them as they are stored, since undo puts them back."""
        self._removed[self._project.layer(recording)].update((each.id, each) for each in syllables)

    def add(self, recording: int, syllable: Syllable, credit: bool = True) -> Syllable:
        edit = syllable.edit or (self.record_id(self.record) if credit and syllable.is_decision else 0)
        syllable = syllable._replace(id=syllable.id or self._project.store.new_id(), edit=edit)
        self._added[self._project.layer(recording)].append(syllable)
        return syllable

    def add_all(self, recording: int, syllables: Sequence[Syllable]) -> None:
        """As `add` for each, and many times quicker for rows that are new, as a file's are."""
        fields = columns_of(syllables)
        if any(fields["id"]) or any(fields["edit"]):
            for each in syllables:
                self.add(recording, each)
            return
        all_decided = fields["state"].count(State.CONFIRMED) == len(syllables)
        decided = [True] * len(syllables) if all_decided else [each.is_decision for each in syllables]
        if any(decided):
            fields["edit"] = map((0, self.record_id(self.record)).__getitem__, decided)
        fields["id"] = self._project.store.new_ids(len(syllables))
        self._added[self._project.layer(recording)] += syllables_from(len(syllables), **fields)

    def replace(self, recording: int, old: Syllable, new: Syllable, credit: bool = True) -> None:
        """Without `credit` it stays its author's decision."""
        if old != new:
            self.remove(recording, [old])
            self.add(recording, new._replace(edit=0) if credit else new, credit)

    def replace_all(self, recording: int, old: Iterable[Syllable], new: Iterable[Syllable]) -> None:
        """The `new` have the ids of the `old`, and stay their authors' decisions."""
        self.remove(recording, old)
        self._added[self._project.layer(recording)] += new

    def changes(self, recording: int, syllable: Syllable) -> bool:
        return syllable.id in self._removed.get(self._project.layer(recording), ())

    def get(self, setting: Setting[Value], scope: Scope = PROJECT) -> Value:
        key = self._project.key(setting, scope)
        return self._values[key] if key in self._values else self._project.store.setting(key)

    def set(self, setting: Setting[Value], value: Value, scope: Scope = PROJECT) -> None:
        self._values[self._project.key(setting, scope)] = value

    def check(self, recording: int, more: Iterable[Span], kind: Setting[Spans] = CHECKED) -> None:
        self.set(kind, spans.union([*self.get(kind, recording), *more]), recording)

    def edit(self) -> Edit:
        removed = {key: tuple(by_id.values()) for key, by_id in self._removed.items() if by_id}
        added = {key: in_time_order(syllables) for key, syllables in self._added.items() if syllables}
        pairs = {key: (self._project.store.setting(key), new) for key, new in self._values.items()}
        changed = {key: (before, after) for key, (before, after) in pairs.items() if before != after}
        records = {id_: record for record, id_ in self._records.items()}
        return Edit(self._title, removed, added, changed, self.place, records, tuple(self._renamed), self._project.tier)


@contextmanager
def drafting(
    project: Project, title: str, origin: EditOrigin = EditOrigin.TYPED, undoable: bool = True
) -> Iterator[Draft]:
    """Whatever is put in the draft becomes one edit, unless an error is raised."""
    with project.changing():
        yield (draft := Draft(project, title, origin))
        project.apply(draft.edit(), undoable)
