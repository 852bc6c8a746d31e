"""The stored events: each layer's are read when first asked for, and then kept up to date."""

import json
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ortolan.core.edits import Edit, Layer
from ortolan.core.syllable_table import (
    COLUMNS,
    STATE_CODES,
    Details,
    DetailsById,
    SyllableTable,
    Vocabulary,
    join,
    merge,
    take,
)
from ortolan.core.syllables import State, Syllable, columns_of
from ortolan.project.storage.schema import Statement

_SHARED_FROM = 2000
_PLAIN = "id, onset_s, offset_s, label, state, pinned, edit"
_DETAILS = ", ".join(Details._fields)
_IN_LAYER = "FROM events WHERE recording = ? AND tier = ?"
_INSERT = f"INSERT OR REPLACE INTO events (recording, tier, revision, {_PLAIN}) VALUES "
_WIDTH, _ROWS_A_STATEMENT = 10, 40
_STATE_NAMES = {state: state.value for state in State}
_ADD_DETAILS = (
    f"UPDATE events SET ({_DETAILS}) = ({', '.join('?' * len(Details._fields))}) "
    "WHERE recording = ? AND tier = ? AND id = ?"
)
_RENAME = (
    "UPDATE events SET label = ?, revision = ? "
    "WHERE recording = ? AND tier = ? AND id IN (SELECT value FROM json_each(?))"
)


class Events:
    """Call it with the store's lock held, except for the queries that keep nothing."""

    def __init__(self, read: Callable[..., list[Any]]) -> None:
        self._read = read
        self._tables: dict[Layer, SyllableTable] = {}
        self.vocabulary = Vocabulary()

    def cached(self, layer: Layer) -> SyllableTable | None:
        return self._tables.get(layer)

    def table(self, layer: Layer) -> SyllableTable:
        if layer not in self._tables:
            records, details = self._read(f"SELECT {_PLAIN} {_IN_LAYER}", *layer), {}
            if records:
                query = f"SELECT id, {_DETAILS} {_IN_LAYER} AND coalesce({_DETAILS}) IS NOT NULL"
                details = {id_: Details(*rest) for id_, *rest in self._read(query, *layer)}
            self._tables[layer] = self._table(list(zip(*records, strict=True)), details)
        return self._tables[layer]

    def recordings(self, tier: int, placeholder: str | None = None) -> set[int]:
        """Those that have any event, or any with this placeholder."""
        inner = (
            "SELECT 1 FROM events WHERE recording = recordings.id AND tier = ?1 AND (?2 IS NULL OR placeholder = ?2)"
        )
        return {id_ for (id_,) in self._read(f"SELECT id FROM recordings WHERE EXISTS ({inner})", tier, placeholder)}

    def any_in(self, recording: int) -> bool:
        """In any tier."""
        return bool(self._read("SELECT 1 FROM events WHERE recording = ? LIMIT 1", recording))

    def has_label(self, layer: Layer, label: str) -> bool:
        query = f"SELECT 1 {_IN_LAYER} AND label = ? AND state = ? LIMIT 1"
        return bool(self._read(query, *layer, label, State.CONFIRMED.value))

    def labels(self, tier: int) -> set[str]:
        return {name for (name,) in self._read("SELECT DISTINCT label FROM events WHERE tier = ?", tier)} - {""}

    def written_after(self, layer: Layer, revision: int) -> list[int]:
        """The ids of the events that a later edit wrote."""
        return [id_ for (id_,) in self._read(f"SELECT id {_IN_LAYER} AND revision > ?", *layer, revision)]

    def statements(self, edit: Edit, revision: int) -> Iterator[Statement]:
        for layer, syllables in edit.removed.items():
            # Inserting a row replaces the one with its id.
            if gone := {each.id for each in syllables} - {each.id for each in edit.added.get(layer, ())}:
                yield f"DELETE {_IN_LAYER} AND id = ?", [(*layer, id_) for id_ in gone]
        values: list[Any] = []
        details: list[tuple[Any, ...]] = []
        for layer, syllables in edit.added.items():
            fields, part = columns_of(syllables), [*layer, revision, *[None] * (_WIDTH - 3)] * len(syllables)
            for place, column in enumerate(_plain(fields), 3):
                part[place::_WIDTH] = column
            values += part
            details += [(*each, *layer, id_) for id_, each in _details(syllables, fields).items()]
        yield from _insertions(values)
        yield _ADD_DETAILS, details
        yield _RENAME, [(each.new, revision, *each.layer, json.dumps(each.ids)) for each in edit.renamed]

    def update(self, edit: Edit) -> None:
        for layer in {*edit.removed, *edit.added} & self._tables.keys():
            added = edit.added.get(layer, ())
            fields = columns_of(added)
            old, new = self._tables[layer], self._table(_plain(fields), _details(added, fields))
            gone = [each.id for each in (*edit.removed.get(layer, ()), *added)]
            if len(gone) >= len(old) and set(gone).issuperset(old.rows["id"].tolist()):
                self._tables[layer] = new
                continue
            details = _updated(old.details, dict.fromkeys(gone) | dict(new.details)) if old.details else new.details
            # Only the stretch that the edit touches is sorted again, since a layer can hold 100,000 events.
            lost = np.flatnonzero(np.isin(old.rows["id"], gone))
            edges = np.concatenate([lost, lost + 1, np.searchsorted(old.onsets_s, new.onsets_s, "right")])
            first, stop = (edges.min(), edges.max()) if len(edges) else (0, 0)
            kept = take(old.rows[first:stop], ~np.isin(old.rows["id"][first:stop], gone))
            self._tables[layer] = old.spliced(
                first, stop, SyllableTable(merge(kept, new.rows), self.vocabulary, details)
            )
        for layer, ids, _, name in edit.renamed:
            if (table := self._tables.get(layer)) is not None:
                rows = join([table.rows])
                rows["label"][np.isin(rows["id"], ids)] = self.vocabulary.code(name)
                self._tables[layer] = table.with_rows(rows)

    def _table(self, columns: Sequence[Sequence[Any]], details: Mapping[int, Details]) -> SyllableTable:
        rows = np.zeros(len(columns[0]) if columns else 0, COLUMNS)
        if not len(rows):
            return SyllableTable(rows, self.vocabulary)
        ids, rows["onset_s"], rows["offset_s"], labels, states, rows["pinned"], rows["edit"] = columns
        rows["id"], rows["confidence"] = ids, np.nan
        codes = {label: self.vocabulary.code(label) for label in dict.fromkeys(labels)}
        rows["label"], rows["state"] = [codes[label] for label in labels], [STATE_CODES[state] for state in states]
        if details:
            has, found = np.isin(rows["id"], list(details)), [details[id_] for id_ in ids if id_ in details]
            rows["confidence"][has] = np.array([each.confidence for each in found], float)
            rows["band_hz"][has] = [(each.low_hz or 0, each.high_hz or 0) for each in found]
            rows["channel_number"][has] = [0 if each.channel is None else min(each.channel + 1, 255) for each in found]
        order = np.lexsort((rows["id"], rows["offset_s"], rows["onset_s"]))
        return SyllableTable(take(rows, order), self.vocabulary, details)


def _updated(details: DetailsById, changes: dict[int, Details | None]) -> DetailsById:
    """A large mapping is shared rather than copied, until its changes have grown large too."""
    earlier, base = details.maps if isinstance(details, ChainMap) else ({}, details)
    changes = {**earlier, **changes}
    if len(base) > _SHARED_FROM > len(changes):
        return ChainMap(changes, base)  # type: ignore[arg-type]
    return {id_: each for id_, each in {**base, **changes}.items() if each}


def _plain(fields: Mapping[str, Any]) -> list[Sequence[Any]]:
    """The columns of `_PLAIN`, of types that SQLite takes without adapting them."""
    states, pinned = list(map(_STATE_NAMES.get, fields["state"])), list(bytes(map(bool, fields["pinned"])))
    return [fields["id"], fields["onset_s"], fields["offset_s"], fields["label"], states, pinned, fields["edit"]]


def _insertions(values: list[Any]) -> Iterator[Statement]:
    """Many rows to a statement, since the thread that saves must wait for the GIL after each one."""
    start = 0
    for rows in (_ROWS_A_STATEMENT, 1):
        size, marks = rows * _WIDTH, f"({', '.join('?' * _WIDTH)})"
        if starts := range(start, len(values) - size + 1, size):
            yield _INSERT + ", ".join([marks] * rows), [values[first : first + size] for first in starts]
            start += size * len(starts)


def _details(syllables: Sequence[Syllable], fields: Mapping[str, Any]) -> dict[int, Details]:
    rare, count = ("placeholder", "band_hz", "extra", "confidence", "channel"), len(syllables)
    if all(fields[name].count(Syllable._field_defaults[name]) == count for name in rare):
        return {}
    return {each.id: details for each in syllables if (details := Details.of(each))}
