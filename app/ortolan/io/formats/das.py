"""The Deep Audio Segmenter's `x_annotations.csv`."""

from ortolan.core.syllables import Annotation
from ortolan.io.formats import cells
from ortolan.io.formats.base import ExportItem, Format, SourceFile, TargetFile
from ortolan.io.formats.column_names import FILE, header_of
from ortolan.io.formats.columns import Columns, table_of
from ortolan.io.formats.simple_seq import spell_for_pandas
from ortolan.io.text import number

_NO_TIME = ("", "nan", "na")


def _recognises(source: SourceFile) -> bool:
    header = header_of(source)
    return header is not None and {"name", "startseconds", "stopseconds"} <= set(header.keys)


def _read(source: SourceFile) -> dict[str, Annotation]:
    header = header_of(source)
    if header is None or not _recognises(source):
        raise source.bad("lacks the columns name, start_seconds and stop_seconds")
    table = table_of(source, header)
    names, starts, stops = (table.columns[header.keys.index(key)] for key in ("name", "startseconds", "stopseconds"))
    timed = [row for row, start in enumerate(starts) if start.strip().lower() not in _NO_TIME or number(stops[row])]
    unused = {}
    if len(timed) < len(starts):  # A row without a start only declares a type; its stop says of which kind.
        unused = {names[row]: stops[row] for row in sorted(set(range(len(starts))) - set(timed))}
        table = table.only(timed)
    found = Columns(source, table)
    found.find_names()
    rows = found.syllables(*found.times(), found.take(["name"]), first_channel=0)
    return found.annotations(rows, {"das": {"unused": unused}} if unused else {})


def _write(item: ExportItem, target: TargetFile) -> bytes:
    rows = cells.Rows(item)
    own: cells.Cells = {"name": rows.labels, "start_seconds": rows.onsets, "stop_seconds": rows.offsets}
    own |= rows.stated_channels(first=0) | rows.guesses()
    used = {row.label for row in rows.rows}
    unused = item.annotation.extras.get("das", {}).get("unused", {})
    declared = [f"{cells.for_csv(name)},,{cells.for_csv(stop)}\n" for name, stop in unused.items() if name not in used]
    return cells.table_bytes(own | rows.user_columns([*own, *FILE])) + "".join(declared).encode()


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
    holds_columns=True,
    holds_channels=True,
    losses=cells.formula_losses,
    units_in_doubt=True,
)
