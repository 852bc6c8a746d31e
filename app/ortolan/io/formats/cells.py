"""The cells of an annotation table. Every table format writes its rows through here."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import compress, count
from operator import itemgetter
from typing import Any

from ortolan.core.syllables import USER_COLUMNS, State, Syllable, columns_of
from ortolan.io.formats import tiers
from ortolan.io.formats.base import ExportItem, TargetFile
from ortolan.io.formats.column_names import is_score_key
from ortolan.io.formats.column_states import proposed_cell, proposed_cells
from ortolan.io.formats.columns import SELECTION, escaped, lines
from ortolan.io.tables import as_text, key_of, on_one_line, quoted
from ortolan.io.text import decimal, decimals, is_whole

Cells = dict[str, Sequence[str]]
_EARLIER_KEYS = ("csv", "das", "raven")
"""Projects of format 1 keep imported columns under the name of their file's format."""


@lru_cache(maxsize=1024)
def for_csv(cell: str) -> str:
    """R and others tell the text NA from a missing value by its quotes."""
    return '"NA"' if cell == "NA" else quoted(as_text(cell))


@lru_cache(maxsize=1024)
def for_tabs(cell: str) -> str:
    return as_text(on_one_line(cell))


class Rows:
    """The rows of all of an item's tiers, and their cells. `escape` makes a cell of a user's text."""

    def __init__(self, item: ExportItem, escape: Callable[[str], str] = for_csv) -> None:
        self.item, self._escape = item, escape
        annotation = item.annotation
        self.rows: Sequence[Syllable] = annotation.syllables
        if annotation.tiers:
            self.rows = [row for tier in (annotation, *annotation.tiers.values()) for row in tier.syllables]
        self._fields = columns_of(self.rows)
        self.onsets, self.offsets = decimals(self._field("onset_s")), decimals(self._field("offset_s"))
        self.labels = escaped(self._field("label"), escape)
        self.has_guesses = State.PROPOSED in self._field("state") or any(self._field("marked"))
        self._own = self._user_columns()

    def _field(self, name: str) -> Sequence[Any]:
        return self._fields[name]

    def states(self) -> tuple[Sequence[str], Sequence[str]]:
        """The cells for confidence and state."""
        proposed, states = State.PROPOSED, self._field("state")
        pairs = zip(self._field("confidence"), states, strict=True)
        return ["" if sure is None or state is not proposed else f"{sure:.4f}" for sure, state in pairs], states

    def proposed(self, name: str = "proposed") -> Cells:
        """What was proposed, so that an edit made elsewhere shows from the file alone."""
        if not self.has_guesses:
            return {}
        labels = self._field("label")
        cells = proposed_cells(self.onsets, self.offsets, labels, self._field("state"))
        if tuple(self.labels) != labels:
            cells = [self._escape(cell) for cell in cells]
        for index in compress(count(), self._field("marked")):
            cells[index] = cells[index] or proposed_cell(self.onsets[index], self.offsets[index], "")
        return {name: cells}

    def guesses(self, names: tuple[str, str, str] = ("confidence", "state", "proposed"), always: bool = False) -> Cells:
        """The three columns, if they say anything. Without a state, a user's scores would pass for a detector's."""
        if not (always or self.has_guesses or any(is_score_key(key_of(name)) for name in self._own)):
            return {}
        return dict(zip(names, self.states(), strict=False)) | self.proposed(names[2])

    def bounds(self, side: int, default: str = "", unit_hz: float = 1) -> list[str]:
        if not any(self._field("band_hz")):
            return [default] * len(self.rows)
        return [
            default if not row.band_hz or (bound := row.band_hz[side]) is None else decimal(bound / unit_hz)
            for row in self.rows
        ]

    def bands(self) -> Cells:
        if not any(self._field("band_hz")):
            return {}
        return {"low_freq_hz": self.bounds(0), "high_freq_hz": self.bounds(1)}

    def tiers(self, target: TargetFile, name: str = "tier", always: bool = False) -> Cells:
        annotation = self.item.annotation
        if not (annotation.tiers or always):
            return {}
        main = tiers.main_name(annotation)
        if main != tiers.MAIN:
            target.answers["tier"] = main
        cells: list[str] = []
        for tier, each in {main: annotation, **annotation.tiers}.items():
            cells += [self._escape(tier)] * len(each.syllables)
        return {name: cells}

    def channels(self, first: int = 1) -> list[str]:
        usual = str(self.item.channel + first)
        return [usual if channel is None else str(channel + first) for channel in self._field("channel")]

    def stated_channels(self, first: int = 1) -> Cells:
        """The column, unless all rows are on the first channel or none says."""
        if set(self._field("channel")) <= {None} or set(cells := self.channels(first)) == {str(first)}:
            return {}
        return {"channel": cells}

    def selections(self, whole: bool = True) -> list[str]:
        """Each row keeps the number that it was imported with, and new rows follow the highest."""
        if not any(self._field("extra")):
            return list(map(str, range(1, len(self.rows) + 1)))
        kept = [row.extra.get(SELECTION, "").strip() if row.extra else "" for row in self.rows]
        numbers = [int(cell) for cell in kept if is_whole(cell) and len(cell) < 10]
        fresh, seen = map(str, count(max([0, *numbers]) + 1)), {""}
        for index, cell in enumerate(kept):
            if cell in seen or (whole and not (cell.isdecimal() and len(cell) < 10 and int(cell))):
                kept[index] = next(fresh)
            seen.add(cell)
        return kept

    def _user_columns(self) -> dict[str, list[str]]:
        extras = self.item.annotation.extras
        names = dict.fromkeys(extras.get(USER_COLUMNS, ()))
        for key in _EARLIER_KEYS:
            names.update(dict.fromkeys(extras.get(key, {}).get("columns", ())))
        keys = set().union(*filter(None, self._field("extra"))) & {USER_COLUMNS, *_EARLIER_KEYS}
        if not names and not keys:
            return {}
        owns: list[dict[str, str]] = [{} for _ in self.rows]
        for key in (*_EARLIER_KEYS, USER_COLUMNS):
            for own, row in zip(owns, self.rows if key in keys else (), strict=False):
                own.update((row.extra or {}).get(key, ()))
        for own in owns:
            names.update(dict.fromkeys(own))
        return {name: [str(own.get(name, "")) for own in owns] for name in names}

    def user_columns(self, taken: Iterable[str]) -> Cells:
        """Under names that will not be read as any of those `taken`."""
        keys = {"tier", *map(key_of, taken)}
        return {
            f"{name} (imported)" if key_of(name) in keys else name: escaped(cells, self._escape)
            for name, cells in self._own.items()
        }


def table_bytes(cells: Mapping[str, Sequence[str]], separator: str = ",") -> bytes:
    header = separator.join(map(for_csv if separator == "," else for_tabs, cells))
    return f"{header}\n{lines(cells.values(), separator)}".encode()


def stacked(tables: Sequence[Cells], defaults: Mapping[str, str] = {}) -> Cells:
    """The tables of several recordings as one, with every column that any of them has."""
    names = dict.fromkeys(name for table in tables for name in table)
    whole: dict[str, list[str]] = {name: [] for name in names}
    for table in tables:
        length = len(next(iter(table.values())))
        for name in names:
            whole[name] += table.get(name) or [defaults.get(name, "")] * length
    return dict(whole)


def formula_losses(item: ExportItem) -> Iterable[str]:
    for label in sorted(set(map(itemgetter(2), item.annotation.syllables))):
        if len(label) > 1 and as_text(label) != label:
            yield f"A spreadsheet would run {label!r} as a formula, so it is written as {as_text(label)!r}."
