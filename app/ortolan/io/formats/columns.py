"""What the columns of an annotation table mean. Every table format reads its rows through here."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ortolan.core.syllables import USER_COLUMNS, Annotation, Band, State, Syllable, syllables_from
from ortolan.io.formats import tiers
from ortolan.io.formats.base import SourceFile
from ortolan.io.formats.column_choice import label_column, names_audio
from ortolan.io.formats.column_names import FILE, HIGH, LOW
from ortolan.io.formats.column_states import Stated, proposal_in, proposed_cells, stated
from ortolan.io.formats.column_times import TimeColumns, read_times, time_columns
from ortolan.io.tables import Table, TableHeader, from_text, read_table, without_bare_na
from ortolan.io.text import grouping_sign, number, tidy, unclear_sign

SELECTION = "selection"
"""The key in a row's `extra` of the number that its table gave it."""

_PLACEHOLDERS = ("-", "0")
_MISSING = ("NA", "NaN", "nan", "#N/A", "<NA>")
"""How R, MATLAB, pandas and spreadsheets write a missing value."""
_NOTHING_HEARD = "nocall"
"""The row that BirdNET writes for a recording in which it found nothing."""


def table_of(source: SourceFile, header: TableHeader, *, quoting: bool = True) -> Table:
    """The cells as they were meant: R's NA is blank, and a formula's stand-in is the text that it stood for."""
    text = source.text
    table = read_table(source.path, without_bare_na(text, header) if quoting else text, header, quoting=quoting)
    if not source.in_manifest and table.find(["state", "ortolanstate"]) is None:
        for word in (word for word in _MISSING if word in text):
            # NA can be a label, unless it also stands among numbers.
            among = (set(cells) - {word, ""} for cells in table.columns if word in cells)
            if not word.isalpha() or any(cells and None not in map(number, cells) for cells in among):
                table.columns = [["" if cell == word else cell for cell in cells] for cells in table.columns]
    if "'" in text:
        table.columns = [escaped(cells, from_text) if "'" in "".join(cells) else cells for cells in table.columns]
        table.header = header._replace(names=tuple(map(from_text, header.names)))
    return table


class Columns:
    """Takes from a table the columns that Ortolan understands. The rest become the user's own columns.

    Set `names`, then call `times`, which may leave rows out, then `syllables` and `annotations`.
    """

    def __init__(self, source: SourceFile, table: Table) -> None:
        self.source = source
        self.table = table
        self.names: Sequence[str] | None = None
        """Each row's recording."""
        self.label_name = ""
        self.grouping = ""
        self.unchecked = False
        """Whether the table is a list of guesses, which vouches for no stretch of audio."""
        self._used: set[int] = {index for index, key in enumerate(table.header.keys[:1]) if not key}
        self._times: tuple[Sequence[str], Sequence[str]] = (), ()
        self._tiers: Sequence[str] | None = None
        self._copies: Sequence[Syllable | None] | None = None

    def take(self, keys: Iterable[str]) -> Sequence[str] | None:
        column = self.table.find(keys)
        if column is None:
            return None
        self._used.add(column)
        return self.table.columns[column]

    def find_names(self) -> None:
        """The column of recordings, by its name or else by what it holds."""
        self.names = self.take(FILE)
        if self.names is None and self.table.lines and not self.source.in_manifest:
            keys = self.table.header.keys
            self.names = self.take(
                key for key, cells in zip(keys, self.table.columns, strict=True) if names_audio(self.source, key, cells)
            )

    def times(self, at: TimeColumns | None = None) -> tuple[list[float], list[float]]:
        """In seconds."""
        at = at or time_columns(self.table.header.keys)
        self._used |= {at.first, at.second}
        self.source.single = self.names is None or len(set(self.names)) == 1
        onsets, offsets, sound, self.grouping = read_times(self.source, self.table, at, self.names)
        if sound is not None:
            self.table, self.names = self.table.only(sound), self.names and [self.names[row] for row in sound]
        self._times = self.table.columns[at.first], self.table.columns[at.second]
        return onsets, offsets

    def syllables(
        self,
        onsets: list[float],
        offsets: list[float],
        labels: Sequence[str] | None = None,
        *,
        first_channel: int = 1,
        bands: Sequence[Band | None] | None = None,
    ) -> list[Syllable]:
        """One for each row, with all that the remaining columns say."""
        said = stated(self.table)
        self._used |= said.used
        self._tiers, selections = self.take(["tier"]), self.take(["selection", "selec"])
        channels, bands = self._channels(first_channel), bands or self.bands(LOW, HIGH)
        labels = labels or self._labels(said.scores is not None and said.states is None) or [""] * len(onsets)
        states, confidences = self._states(said, labels, onsets, offsets)
        rows = syllables_from(
            len(onsets),
            onset_s=onsets,
            offset_s=offsets,
            label=labels,
            state=states,
            confidence=confidences,
            band_hz=bands,
            channel=channels,
            extra=self._extras(selections),
        )
        if said.states and State.UNLABELLED in said.states:
            for index, state in enumerate(said.states):
                if state is State.UNLABELLED and labels[index] in _PLACEHOLDERS:
                    rows[index] = rows[index]._replace(label="", state=state, placeholder=labels[index])
        if said.proposed is not None:
            untouched = list(said.proposed) == proposed_cells(*self._times, labels, states)
            proposed = State.PROPOSED
            self._copies = (
                [row if row[3] is proposed else None for row in rows]
                if untouched
                else self._what_was_proposed(said, rows)
            )
        return rows

    def _states(
        self, said: Stated, labels: Sequence[str], onsets: list[float], offsets: list[float]
    ) -> tuple[list[State], list[float | None] | None]:
        proposed, confirmed, unlabelled = State.PROPOSED, State.CONFIRMED, State.UNLABELLED
        states = [confirmed if label else unlabelled for label in labels]
        if said.states is None and said.scores is None and said.proposed is None and not self.unchecked:
            return states, None
        if said.states == states and unlabelled not in states:  # A person's labels, as an export writes them.
            self.source.vouched.update(zip(onsets, offsets, strict=True))
            return states, None
        for row, state in enumerate(said.states or [None] * len(labels)):
            if state is None:  # A score or a record of the proposal still tells it, if its state was cleared.
                guessed = self.unchecked or said.is_scored(row) or (said.proposed and said.proposed[row].strip())
                state = proposed if guessed else None
            if (state is proposed and labels[row]) or state is State.REJECTED:
                states[row] = state
            elif state is confirmed:
                self.source.vouched.add((onsets[row], offsets[row]))
        if said.scores is None:
            return states, None
        if said.states is None and said.proposed is None:
            self.source.scored = self.unchecked = True
        return states, [
            sure if state is proposed else None for sure, state in zip(said.confidences(), states, strict=True)
        ]

    def _what_was_proposed(self, said: Stated, rows: list[Syllable]) -> list[Syllable | None]:
        """Also tells the marks among `rows`."""
        copies: list[Syllable | None] = []
        for index, (cell, row) in enumerate(zip(said.proposed or (), rows, strict=True)):
            copy = proposal_in(cell, row.confidence) or (row if row.state is State.PROPOSED else None)
            if copy and not copy.label:
                rows[index], copy = row._replace(marked=row.state is State.UNLABELLED), None
            copies.append(copy)
        return copies

    def _extras(self, selections: Sequence[str] | None) -> list[dict[str, Any] | None] | None:
        left = [(name, cells) for name, cells in self._left() if any(cells)]
        if not left:
            return None if selections is None else [{SELECTION: cell} if cell else None for cell in selections]
        extras: list[dict[str, Any] | None] = []
        for row in range(len(self.table.lines)):
            own = {name: cells[row] for name, cells in left if cells[row]}
            extra: dict[str, Any] = {SELECTION: selections[row]} if selections and selections[row] else {}
            extras.append(extra | {USER_COLUMNS: own} if own else extra or None)
        return extras

    def annotations(
        self, rows: list[Syllable], kept: Mapping[str, Any] = {}, main: str | None = None
    ) -> dict[str, Annotation]:
        """The rows by recording and tier. `kept` joins their extras, and `main` is the tier of the syllables."""
        if not rows and self.source.exported and "" not in self.source.exported:
            return {}  # A table for many recordings, none of which has a row.
        columns = [name for name, _ in self._left()]
        extras = {**({USER_COLUMNS: columns} if columns else {}), **kept}
        in_tier = self._tiers and escaped(self._tiers, tidy)
        if in_tier and main is None:
            main = tiers.main_in_table(self.source, list(dict.fromkeys(in_tier)))
        places: dict[tuple[str, str], Sequence[int]] = {("", ""): range(len(rows))}
        if in_tier or (self.names and len(set(self.names)) > 1):
            grouped: dict[tuple[str, str], list[int]] = {}
            for row, (name, tier) in enumerate(
                zip(self.names or [""] * len(rows), in_tier or [""] * len(rows), strict=True)
            ):
                grouped.setdefault((name, "" if tier == main else tier), []).append(row)
            places = dict(grouped)
        elif self.names:
            places = {(self.names[0], ""): range(len(rows))}
        if self.names and "" in self.names and any(self.names):
            raise self.table.bad_row(self.names.index(""), "the recording's name is missing")
        found: dict[str, dict[str, Annotation]] = {}
        for (name, tier), place in places.items():
            group = rows if len(places) == 1 else [rows[row] for row in place]
            if self.source.scored:
                group = [row for row in group if row.label != _NOTHING_HEARD]
            found.setdefault(name, {})[tier] = Annotation(tuple(group), () if self.unchecked else None)
            if self._copies is not None:
                self.source.recorded[name, tier] = [copy for row in place if (copy := self._copies[row])]
        if main and main != tiers.MAIN:
            extras[tiers.MAIN_NAME] = main
        return {name: tiers.joined(each, extras) for name, each in found.items()}

    def _left(self) -> list[tuple[str, Sequence[str]]]:
        left: dict[str, Sequence[str]] = {}
        for index, (name, cells) in enumerate(zip(self.table.header.names, self.table.columns, strict=True)):
            if index not in self._used and (name or any(cells)):
                left[name if name and name not in left else f"{name or 'column'} {index + 1}"] = cells
        return list(left.items())

    def _labels(self, scored: bool) -> Sequence[str] | None:
        if (column := label_column(self.source, self.table, self._used, scored)) is None:
            return None
        self._used.add(column)
        self.label_name = self.table.header.names[column]
        return self.table.columns[column]

    def _channels(self, first: int) -> list[int | None] | None:
        """A column that does not count the audio's channels stays a column of the user's."""
        if (column := self.table.find(["channel"])) is None:
            return None
        cells, everywhere = self.table.columns[column], ("", "-1", "-1.0")
        values = {cell: number(cell) for cell in set(cells) if cell.strip() not in everywhere}
        infos = [info for name in set(self.names or [""]) if (info := self.source.info(name))]
        count = max((info.channels for info in infos), default=1024)
        counted = {cell: int(value) - first for cell, value in values.items() if value is not None and value % 1 == 0}
        if len(counted) < len(values) or not all(0 <= channel < count for channel in counted.values()):
            if infos and any(channel >= count for channel in counted.values()):
                self.source.notes.append(f"Some rows are on a channel that the audio lacks: it has {count}.")
            return None
        self._used.add(column)
        only_one = (count == 1 or not infos) and not any(counted.values())
        return None if only_one else list(map(counted.get, cells))

    def bands(self, lows: Mapping[str, float], highs: Mapping[str, float]) -> list[Band | None] | None:
        """From the first of these keys, each with its unit in Hz."""
        low, high = (next((key for key in known if key in self.table.header.keys), "") for known in (lows, highs))
        if not (low and high):
            return None
        cells = [*(self.take([low]) or ()), *(self.take([high]) or ())]
        sign = unclear_sign(cells)
        # No sound lies below 10 Hz, so `3,266` is thousands there even if the times do not show it.
        inaudible = sign and lows[low] == 1 and all((number(cell) or 0) < 10 for cell in cells if sign in cell)
        grouping = grouping_sign(cells) or (sign if inaudible else self.grouping)
        bounds = (
            [
                value and round(value * unit_hz, 6)
                for value in self.table.optional_numbers(self.table.header.keys.index(key), grouping)
            ]
            for key, unit_hz in ((low, lows[low]), (high, highs[high]))
        )
        return [None if band == (None, None) else band for band in zip(*bounds, strict=True)]


def escaped(cells: Sequence[str], escape: Callable[[str], str]) -> Sequence[str]:
    return list(map({cell: escape(cell) for cell in set(cells)}.__getitem__, cells))


def lines(columns: Iterable[Iterable[str]], separator: str) -> str:
    text = "\n".join(map(separator.join, zip(*columns, strict=True)))
    return text and text + "\n"
