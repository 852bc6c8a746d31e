"""The Deep Audio Segmenter's `x_annotations.csv`."""

from ortolan.core.syllables import Annotation, State
from ortolan.io.formats import columns, plain_csv
from ortolan.io.formats.base import ExportItem, Format, SourceFile, TargetFile
from ortolan.io.formats.simple_seq import spell_for_pandas
from ortolan.io.tables import quoted, read_table
from ortolan.io.text import number

_NO_TIME = ("", "nan", "na")


def _recognises(source: SourceFile) -> bool:
    header = columns.header_of(source)
    return header is not None and {"name", "startseconds", "stopseconds"} <= set(header.keys)


def _read(source: SourceFile) -> dict[str, Annotation]:
    header = columns.header_of(source)
    if header is None or not _recognises(source):
        raise source.bad("lacks the columns name, start_seconds and stop_seconds")
    table = read_table(source.path, source.text, header)
    names, starts, stops = (table.columns[header.keys.index(key)] for key in ("name", "startseconds", "stopseconds"))
    timed = [row for row, start in enumerate(starts) if start.strip().lower() not in _NO_TIME or number(stops[row])]
    unused = {}
    if len(timed) < len(starts):  # A row without a start only declares a type; its stop says of which kind.
        unused = {names[row]: stops[row] for row in sorted(set(range(len(starts))) - set(timed))}
        table = table.only(timed)
    found = columns.Columns(source, table, "das")
    rows = found.syllables(*found.times(None), label_key="name")
    return found.annotations(rows, None, {"unused": unused} if unused else {})


def _write(item: ExportItem, target: TargetFile) -> bytes:
    rows = item.annotation.syllables
    starts, stops = plain_csv.time_columns(rows)
    own = {"name": plain_csv.label_column(rows), "start_seconds": starts, "stop_seconds": stops}
    if any(row.state is State.PROPOSED for row in rows):
        own["confidence"], own["state"] = columns.state_columns(rows)
    used = {row.label for row in rows}
    unused = item.annotation.extras.get("das", {}).get("unused", {})
    declared = "".join(f"{quoted(name)},,{quoted(stop)}\n" for name, stop in unused.items() if name not in used)
    return plain_csv.as_csv(own, item.annotation, "das") + declared.encode()


FORMAT = Format(
    "das",
    "DAS",
    "_annotations.csv",
    _recognises,
    _read,
    _write,
    by_stem=True,
    spell=spell_for_pandas,
    blank="-",
    holds_states=True,
    units_in_doubt=True,
)
