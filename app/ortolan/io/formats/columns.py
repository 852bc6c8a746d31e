"""What the columns of an annotation table mean. Every table format reads and writes its rows through here."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from ortolan.core.syllables import Annotation, State, Syllable
from ortolan.io.export.manifest import proposal
from ortolan.io.formats.base import SourceFile, labelled
from ortolan.io.tables import Table, TableHeader, find_header, key_of
from ortolan.io.text import number

NO_COLUMN = "(none)"
SAMPLES = 0.0
"""In place of a unit's length in seconds."""

_UNITS = {
    **dict.fromkeys(["s", "sec", "secs", "seconds", ""], 1.0),
    **dict.fromkeys(["ms", "msec", "milliseconds"], 0.001),
    **dict.fromkeys(["sample", "samples", "samplesamples", "ind", "inds", "hz"], SAMPLES),
}


def _time_keys(*words: str) -> dict[str, float]:
    """Keys such as `onsetms` and `starttimes`, with their units; those in seconds first."""
    return {word + time + unit: unit_s for unit, unit_s in _UNITS.items() for word in words for time in ("", "time")}


ONSET = _time_keys("onset", "onsets", "begin", "start", "tstart", "tmin", "xmin", "mint")
OFFSET = _time_keys("offset", "offsets", "end", "stop", "tend", "tstop", "tmax", "xmax", "maxt")
DURATION = _time_keys("duration", "dur", "delta", "length")
FILE = (
    *("notatedpath", "file", "filename", "soundfiles", "soundfile", "audiofile", "audiopath", "sourcefile"),
    *("wavfile", "filepath", "audiofilename", "recording"),
)
_SURE_LABEL = ("label", "labels", "annotation")
_LIKELY_LABEL = (
    *("syllable", "syllables", "syllabletype", "syllablelabel", "syl", "name", "species", "class", "soundtype"),
    *("calltype", "commonname", "speciescode", "type", "category", "element", "elm", "note", "call", "text", "tag"),
)
_NEVER_LABEL = re.compile(r"^(selection|view|channel|selec|)$|path|file|date|time|clock|hz$|^ortolan")
_REMARKS = re.compile("comment|notes|remark|observer|annotator|individual|bird|site")
_LOW = {"lowfreqhz": 1, "lowhz": 1, "lowfreq": 1, "minfreqhz": 1, "bottomfreq": 1000}
_HIGH = {"highfreqhz": 1, "highhz": 1, "highfreq": 1, "maxfreqhz": 1, "topfreq": 1000}
_STATES = {state.value: state for state in State} | {"unlabeled": State.UNLABELLED}
_PLACEHOLDERS = ("-", "0")


def has_times(keys: tuple[str, ...]) -> bool:
    return any(key in ONSET for key in keys) and any(key in OFFSET or key in DURATION for key in keys)


@lru_cache(maxsize=1)
def _header_in(start: str) -> TableHeader | None:
    return find_header(start, has_times)


def header_of(source: SourceFile) -> TableHeader | None:
    """Looked for once, however many formats ask."""
    return _header_in(source.text[:100_000])


@lru_cache(maxsize=64)
def _time_columns(keys: tuple[str, ...]) -> tuple[tuple[int, float], tuple[int, float], bool]:
    """The onset's column and unit, the same for the offset or duration, and whether it is a duration."""
    onset, offset, duration = (
        next(((keys.index(key), unit_s) for key, unit_s in known.items() if key in keys), None)
        for known in (ONSET, OFFSET, DURATION)
    )
    second = offset or duration
    assert onset and second
    return onset, second, offset is None


class Columns:
    """Takes from a table the columns that Ortolan understands; what is left is kept for an export."""

    def __init__(self, source: SourceFile, table: Table, format: str) -> None:
        self.source = source
        self.table = table
        self.format = format
        self.label_name = ""
        self._used: set[int] = {index for index, key in enumerate(table.header.keys[:1]) if not key}

    def take(self, keys: Iterable[str]) -> Sequence[str] | None:
        column = self.table.find(keys)
        if column is None:
            return None
        self._used.add(column)
        return self.table.columns[column]

    def times(self, names: Sequence[str] | None) -> tuple[list[float], list[float]]:
        """In seconds. `names` gives each row's recording, whose rate is needed for times in samples."""
        first, second, is_duration = _time_columns(self.table.header.keys)
        self.source.single = names is None or len(set(names)) == 1
        onsets, offsets = self._seconds(*first, names), self._seconds(*second, names)
        if is_duration:
            offsets = [onset + duration for onset, duration in zip(onsets, offsets, strict=True)]
        if any(map(float.__gt__, onsets, offsets)):
            row = next(row for row, onset in enumerate(onsets) if onset > offsets[row])
            raise self.table.bad_row(row, f"the syllable ends ({offsets[row]:g}) before it begins ({onsets[row]:g})")
        return onsets, offsets

    def _seconds(self, column: int, unit_s: float, names: Sequence[str] | None) -> list[float]:
        self._used.add(column)
        values = self.table.numbers(column)
        if unit_s == SAMPLES:
            names = names or [""] * len(values)
            rates = {name: self.source.rate_hz(name) for name in set(names)}
            return [value / rates[name] for value, name in zip(values, names, strict=True)]
        return values if unit_s == 1 else [value / round(1 / unit_s) for value in values]

    def syllables(self, onsets: list[float], offsets: list[float], label_key: str = "") -> list[Syllable]:
        """One for each row, with all that the remaining columns say."""
        states, confidences = self._states()
        bands = self._bands()
        labels = self.take([label_key]) if label_key else self._labels()
        rows = labelled(onsets, offsets, labels or [""] * len(onsets))
        if states:
            rows = self._with_states(rows, states, confidences)
        if bands:
            rows = [row._replace(band_hz=band) for row, band in zip(rows, bands, strict=True)]
        if left := [(name, cells) for name, cells in self._left() if any(cells)]:
            for index, row in enumerate(rows):
                if extra := {name: cells[index] for name, cells in left if cells[index]}:
                    rows[index] = row._replace(extra={self.format: extra})
        return rows

    def annotations(
        self, rows: list[Syllable], names: Sequence[str] | None, kept: Mapping[str, Any] = {}
    ) -> dict[str, Annotation]:
        """The rows by recording, with the names of the columns that were left and anything else to be `kept`."""
        columns = [name for name, _ in self._left()]
        leftovers = {**({"columns": columns} if columns else {}), **kept}
        grouped: dict[str, list[Syllable]] = {} if names else {"": rows}
        for name, row in zip(names or (), rows, strict=False):
            grouped.setdefault(name, []).append(row)
        if "" in grouped and len(grouped) > 1 and names:
            raise self.table.bad_row(names.index(""), "the recording's name is missing")
        extras = {self.format: leftovers} if leftovers else {}
        return {name: Annotation(tuple(group), None, extras) for name, group in grouped.items()}

    def _left(self) -> list[tuple[str, Sequence[str]]]:
        left: dict[str, Sequence[str]] = {}
        for index, (name, cells) in enumerate(zip(self.table.header.names, self.table.columns, strict=True)):
            if index not in self._used and (name or any(cells)):
                left[name if name and name not in left else f"{name or 'column'} {index + 1}"] = cells
        return list(left.items())

    def _labels(self) -> Sequence[str] | None:
        header, columns = self.table.header, self.table.columns
        free = [index for index, key in enumerate(header.keys) if index not in self._used]
        answer = self.source.answers.get("label_column", "")
        named = [index for index in free if answer and header.keys[index] == key_of(answer)]
        known = [index for key in _SURE_LABEL + _LIKELY_LABEL for index in free if header.keys[index] == key]
        sure = [index for index in known if header.keys[index] in _SURE_LABEL]
        chosen: int | None
        if answer == NO_COLUMN and not sure:
            chosen = None
        elif named or (len(sure) == 1 and (any(columns[sure[0]]) or header.keys[sure[0]] == "label")):
            chosen = (named or sure)[0]
        else:
            chosen = self._ask_for_labels(free, known)
        if chosen is None:
            return None
        self._used.add(chosen)
        self.label_name = header.names[chosen]
        return columns[chosen]

    def _ask_for_labels(self, free: list[int], known: list[int]) -> int | None:
        header, columns = self.table.header, self.table.columns
        filled = [index for index in known if any(columns[index])]
        others = [index for index in free if index not in known and not _NEVER_LABEL.search(header.keys[index])]
        textual = [index for index in others if any(cell and number(cell) is None for cell in columns[index])]
        plausible = [index for index in textual if not _REMARKS.search(header.keys[index])]
        if len(filled) == 1 and not plausible:
            return filled[0]
        if not filled and not textual:
            return known[0] if known else None
        options = {header.names[index]: index for index in [*filled, *textual, *others]}
        guess = next((header.names[index] for index in filled + plausible), NO_COLUMN)
        return options.get(
            self.source.ask("label_column", "Which column holds the labels?", [*options, NO_COLUMN], guess)
        )

    def _states(self) -> tuple[list[State | None], Sequence[str] | None]:
        """A lab's own column called `state` is left alone."""
        column = self.table.find(["ortolanstate", "state"])
        if column is None:
            ours = self.table.header.keys == ("onsets", "offsets", "label", "confidence")
            confidences = self.table.columns[-1]
            if ours and all(0 <= (number(cell) or 0) <= 1 and len(cell) <= len("0.1234") for cell in confidences):
                return [None] * len(confidences), self.take(["confidence"])
            return [], None
        cells = self.table.columns[column]
        meanings = {cell: _STATES.get(cell.strip().lower()) for cell in set(cells)}
        if any(meanings) and not any(meanings.values()):
            return [], None
        self._used.add(column)
        prefix = self.table.header.keys[column].removesuffix("state")
        return [meanings[cell] for cell in cells], self.take([prefix + "confidence"])

    def _with_states(
        self, rows: list[Syllable], states: list[State | None], confidences: Sequence[str] | None
    ) -> list[Syllable]:
        for index, (row, state) in enumerate(zip(rows, states, strict=True)):
            # Only proposals are given a confidence, so it still tells them if their state was cleared.
            if row.label and (
                state is State.PROPOSED or (state is None and confidences and confidences[index].strip())
            ):
                rows[index] = proposal(*row.span, row.label, number(confidences[index]) if confidences else None)
            elif state is State.CONFIRMED:
                self.source.vouched.add(row.span)
            elif state is State.REJECTED:
                rows[index] = row._replace(state=state)
            elif state is State.UNLABELLED and row.label in _PLACEHOLDERS:
                rows[index] = Syllable(*row.span, placeholder=row.label)
        return rows

    def _bands(self) -> list[tuple[float | None, float | None] | None]:
        low, high = (next((key for key in known if key in self.table.header.keys), "") for known in (_LOW, _HIGH))
        if not (low and high):
            return []
        lows, highs = self._frequencies(low, _LOW[low]), self._frequencies(high, _HIGH[high])
        return [None if band == (None, None) else band for band in zip(lows, highs, strict=True)]

    def _frequencies(self, key: str, unit_hz: float) -> list[float | None]:
        self.take([key])
        return [value and value * unit_hz for value in self.table.optional_numbers(self.table.header.keys.index(key))]


def extra_columns(annotation: Annotation, format: str, taken: Collection[str]) -> dict[str, list[str]]:
    """The cells of an imported file's other columns, by a name that is not among the keys `taken`."""
    rows = annotation.syllables
    names = dict.fromkeys(annotation.extras.get(format, {}).get("columns", ()))
    if not names and not any(row.extra for row in rows):
        return {}
    extras = [(row.extra or {}).get(format, {}) for row in rows]
    for extra in extras:
        names.update(dict.fromkeys(extra))
    return {
        f"{name} (imported)" if key_of(name) in taken else name: [extra.get(name, "") for extra in extras]
        for name in names
    }


def state_columns(rows: Sequence[Syllable]) -> tuple[list[str], list[str]]:
    """The cells for confidence and state."""
    proposed = State.PROPOSED
    confidences = [
        f"{row.confidence:.4f}" if row.state is proposed and row.confidence is not None else "" for row in rows
    ]
    return confidences, [row.state for row in rows]


def escaped(cells: Sequence[str], escape: Callable[[str], str]) -> Sequence[str]:
    spellings = {cell: escape(cell) for cell in set(cells)}
    return [spellings[cell] for cell in cells]


def lines(columns: Iterable[Iterable[str]], separator: str) -> str:
    text = "\n".join(map(separator.join, zip(*columns, strict=True)))
    return text and text + "\n"
