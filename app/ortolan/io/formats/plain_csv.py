"""Ortolan's own CSV, and any other table with onsets and offsets."""

from collections.abc import Mapping, Sequence

from ortolan.core.syllables import Annotation, Syllable
from ortolan.io.formats import columns
from ortolan.io.formats.base import ExportItem, Format, SourceFile, TargetFile
from ortolan.io.tables import TableHeader, find_header, key_of, quoted, read_table
from ortolan.io.text import decimal, number, split_lines

_OWN_REPORTS = ({"file", "reason"}, {"recording", "individual"})
"""Tables with these columns are Ortolan's review queue and results, not anyone's labels."""


def _recognises(source: SourceFile) -> bool:
    if header := columns.header_of(source):
        keys = set(header.keys)
        if source.picked:
            return True
        if any(report <= keys for report in _OWN_REPORTS):
            return False
        if keys & set(columns.FILE):
            return True
        # A log of sessions also has a start and an end, so vague names count only beside a label or a recording.
        return not keys & {"start", "starttime", "begin"} or "label" in keys or source.pair() is not None
    if source.suffix not in (".csv", ".tsv"):
        return False
    if source.picked or (recording := source.pair()) is None:
        return source.picked
    if not source.data:
        return True
    named_for_audio = source.path.stem.casefold() == recording.rpartition("/")[2].casefold()
    return named_for_audio or bool(_without_header(source) or find_header(source.text, _has_onset_and_label))


def _has_onset_and_label(keys: tuple[str, ...]) -> bool:
    return "label" in keys and any(key in columns.ONSET for key in keys)


def _without_header(source: SourceFile) -> TableHeader | None:
    """Three columns that begin with a rising pair of numbers are onset, offset and label."""
    first = next((line for line in split_lines(source.text[:1000]) if line.strip()), "")
    for separator in "\t;,":
        cells = first.split(separator)
        if len(cells) == 3:
            onset, offset = (number(cell.strip('"')) for cell in cells[:2])
            if onset is not None and offset is not None and onset <= offset:
                names = ("onset_s", "offset_s", "label")
                return TableHeader(0, separator, names, tuple(map(key_of, names)), f"{separator} " in first)
    return None


def _read(source: SourceFile) -> dict[str, Annotation]:
    header = columns.header_of(source) or _without_header(source)
    if header is None:
        if not source.data.strip():
            raise source.bad("is empty")
        raise source.bad("has no columns for both onset and offset; name them onset_s and offset_s in a header row")
    table = columns.Columns(source, read_table(source.path, source.text, header), "csv")
    names = table.take(columns.FILE)
    return table.annotations(table.syllables(*table.times(names)), names)


def time_columns(rows: Sequence[Syllable]) -> tuple[list[str], list[str]]:
    return [decimal(row.onset_s) for row in rows], [decimal(row.offset_s) for row in rows]


def label_column(rows: Sequence[Syllable]) -> Sequence[str]:
    return columns.escaped([row.label for row in rows], quoted)


def as_csv(own: Mapping[str, Sequence[str]], annotation: Annotation | None = None, format: str = "") -> bytes:
    """A table of these columns, then those that `annotation` was imported with as `format`."""
    extra = columns.extra_columns(annotation, format, set(map(key_of, own))) if annotation else {}
    header = ",".join(map(quoted, [*own, *extra]))
    cells = [*own.values(), *(columns.escaped(cells, quoted) for cells in extra.values())]
    return f"{header}\n{columns.lines(cells, ',')}".encode()


def _write(item: ExportItem, target: TargetFile) -> bytes:
    rows = item.annotation.syllables
    cells = (*time_columns(rows), label_column(rows), *columns.state_columns(rows))
    own = dict(zip(("onset_s", "offset_s", "label", "confidence", "state"), cells, strict=True))
    if any(row.band_hz for row in rows):
        for side, name in enumerate(("low_freq_hz", "high_freq_hz")):
            bounds = [row.band_hz[side] if row.band_hz else None for row in rows]
            own[name] = ["" if bound is None else decimal(bound) for bound in bounds]
    return as_csv(own, item.annotation, "csv")


FORMAT = Format(
    "csv", "CSV", ".csv", _recognises, _read, _write, holds_states=True, holds_bands=True, units_in_doubt=True
)
