"""Raven's selection tables."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from ortolan.core.syllables import Annotation, State, Syllable
from ortolan.io.formats import columns, plain_csv
from ortolan.io.formats.base import ExportItem, Format, SourceFile, TargetFile
from ortolan.io.tables import Table, key_of, on_one_line, read_table
from ortolan.io.text import decimal, number

_FILE_OFFSET = ("fileoffsets", "fileoffset")
_FIRST_SAMPLE = ("begfilesampsamples", "begfilesamp")
_TOP_HZ = "top_hz"
_COARSEST_OFFSET_S = 0.001
"""Raven rounds File Offset to this."""


def _recognises(source: SourceFile) -> bool:
    header = columns.header_of(source)
    return header is not None and {"begintimes", "endtimes"} <= set(header.keys)


def _one_row_a_selection(table: Table) -> Table:
    """Raven repeats a selection for each view, with that view's measurements. Joined tables reuse numbers."""
    identity = [table.find([key]) for key in ("selection", "begintimes", "endtimes", "beginfile", "channel")]
    if identity[0] is None or len(set(table.columns[identity[0]])) == len(table.lines):
        return table
    first: dict[tuple[str, ...], int] = {}
    merged = [list(column) for column in table.columns]
    for row, key in enumerate(zip(*(table.columns[column] for column in identity if column is not None), strict=True)):
        if (earlier := first.setdefault(key, row)) != row:
            for column in merged:
                column[earlier] = column[earlier] or column[row]
    return Table(table.path, table.header, list(merged), table.lines).only(list(first.values()))


def _read(source: SourceFile) -> dict[str, Annotation]:
    header = columns.header_of(source)
    if header is None:
        raise source.bad("lacks the columns Begin Time (s) and End Time (s)")
    quoting = header.quoted or header.separator != "\t"
    table = _one_row_a_selection(read_table(source.path, source.text, header, quoting=quoting))
    found = columns.Columns(source, table, "raven")
    names = _names(found)
    onsets, offsets = _within_files(found, names, *found.times(names))
    for key in ("selection", "view"):
        found.take([key])
    if (channel := table.find(["channel"])) is not None and set(table.columns[channel]) <= {"1"}:
        found.take(["channel"])
    rows = found.syllables(onsets, offsets)
    kept = {"label_column": found.label_name} if found.label_name not in ("", "Annotation") else {}
    return {
        name: _without_full_bands(source, name, annotation)
        for name, annotation in found.annotations(rows, names, kept).items()
    }


def _names(found: columns.Columns) -> Sequence[str] | None:
    """Begin Path stays among the extra columns, so that it is written back."""
    names, column = found.take(["beginfile"]), found.table.find(["beginpath"])
    paths = () if column is None else found.table.columns[column]
    if not (names and any(names)):
        names = [re.split(r"[/\\]", path)[-1] for path in paths]
    if all(paths) and len(set(paths)) > len(set(names)):  # Files of one name in several folders.
        return paths
    return names if any(names) else None


def _within_files(
    found: columns.Columns, names: Sequence[str] | None, begins: list[float], ends: list[float]
) -> tuple[list[float], list[float]]:
    """Begin Time runs on through all the files of a table. It is the finer figure, so it serves where it can."""
    table, source = found.table, found.source
    offset_column, sample_column = table.find(_FILE_OFFSET), table.find(_FIRST_SAMPLE)
    found.take(_FILE_OFFSET)
    offset_column, sample_column = (
        column if column is not None and all(table.columns[column]) else None
        for column in (offset_column, sample_column)
    )
    if names is None:
        return begins, ends
    starts = None if offset_column is None else table.numbers(offset_column)
    if source.single and (starts is None or not _all_shifted(begins, starts)):
        return begins, ends
    infos = {name: source.info(name) for name in set(names)}
    rates = {name: info.rate_hz / info.expansion for name, info in infos.items() if info}
    if sample_column is not None and len(rates) == len(infos):
        starts = [sample / rates[name] for sample, name in zip(table.numbers(sample_column), names, strict=True)]
    if starts is None:
        if any(info and begin > info.duration_s for begin, info in zip(begins, map(infos.get, names), strict=True)):
            raise source.bad("covers several recordings but has no File Offset column; add it in Raven and save again")
        return begins, ends
    return starts, [start + (end - begin) for start, begin, end in zip(starts, begins, ends, strict=True)]


def _all_shifted(begins: list[float], starts: list[float]) -> bool:
    """Whether the one file came later in a sequence. An edit that leaves File Offset stale shifts only some rows."""
    shifts = [begin - start for begin, start in zip(begins, starts, strict=True)]
    return min(shifts) > _COARSEST_OFFSET_S and max(shifts) - min(shifts) <= 2 * _COARSEST_OFFSET_S


def _without_full_bands(source: SourceFile, name: str, annotation: Annotation) -> Annotation:
    """Raven needs frequency bounds, so a selection of all frequencies is how it says that there are none."""
    info = source.info(name)
    top_hz = number(source.answers.get(_TOP_HZ, "")) or (info and info.rate_hz / info.expansion / 2)
    if not top_hz:
        return annotation
    full = (0.0, top_hz)
    rows = tuple([row._replace(band_hz=None) if row.band_hz == full else row for row in annotation.syllables])
    return Annotation(rows, annotation.checked, annotation.extras)


def _bounds(rows: Sequence[Syllable], side: int, default_hz: float) -> list[str]:
    default = decimal(default_hz)
    return [default if not row.band_hz or (bound := row.band_hz[side]) is None else decimal(bound) for row in rows]


def _write(item: ExportItem, target: TargetFile) -> bytes:
    rows, count = item.annotation.syllables, len(item.annotation.syllables)
    label_name = target.answers["label_column"] = item.annotation.extras.get("raven", {}).get(
        "label_column", "Annotation"
    )
    target.answers[_TOP_HZ] = decimal(item.info.rate_hz / 2)
    begins, ends = plain_csv.time_columns(rows)
    cells: dict[str, Sequence[str]] = {
        "Selection": list(map(str, range(1, count + 1))),
        "View": ["Spectrogram 1"] * count,
        "Channel": [str(item.channel + 1)] * count,
        "Begin Time (s)": begins,
        "End Time (s)": ends,
        "Low Freq (Hz)": _bounds(rows, 0, 0.0),
        "High Freq (Hz)": _bounds(rows, 1, item.info.rate_hz / 2),
        "Begin File": [on_one_line(PurePosixPath(item.path).name)] * count,
        "File Offset (s)": begins,
        on_one_line(label_name): [row.label for row in rows],
    }
    if any(row.state is State.PROPOSED for row in rows):
        cells["Ortolan Confidence"], cells["Ortolan State"] = columns.state_columns(rows)
    extra = columns.extra_columns(item.annotation, "raven", set(map(key_of, cells)) - {"channel"})
    for name, values in extra.items():
        if name == "Channel":
            values = [value or str(item.channel + 1) for value in values]
        cells[on_one_line(name)] = _recomputed(key_of(name), item) or columns.escaped(values, on_one_line)
    return ("\t".join(cells) + "\n" + columns.lines(cells.values(), "\t")).encode()


def _recomputed(key: str, item: ExportItem) -> list[str]:
    """The imported columns that only restate the times, and would go stale when a bound moves."""
    rows = item.annotation.syllables
    if key == "deltatimes":
        return [decimal(row.offset_s - row.onset_s) for row in rows]
    if key in _FIRST_SAMPLE:
        return [str(round(row.onset_s * item.info.rate_hz)) for row in rows]
    return []


def _losses(item: ExportItem) -> Iterable[str]:
    if not item.rate_known and not all(row.band_hz for row in item.annotation.syllables):
        yield f"Without the audio or its sample rate, selections are drawn up to {item.info.rate_hz / 2:.0f} Hz."
    if any(row.band_hz and None in row.band_hz for row in item.annotation.syllables):
        yield "Raven needs both frequency bounds, so a missing one is written as the end of the range."


FORMAT = Format(
    "raven",
    "Raven selection table",
    ".Table.1.selections.txt",
    _recognises,
    _read,
    _write,
    by_stem=True,
    spell=on_one_line,
    holds_states=True,
    holds_bands=True,
    losses=_losses,
    playback_time=True,
    drawn_by_hand=True,
)
