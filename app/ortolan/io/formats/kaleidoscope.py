"""Kaleidoscope's `cluster.csv` and `id.csv`, and the like from BirdNET and PyHa. `OFFSET` is a start. Read only."""

from ortolan.core.syllables import Annotation, State
from ortolan.io.formats.base import Format, SourceFile
from ortolan.io.formats.column_names import header_of
from ortolan.io.formats.column_times import TimeColumns
from ortolan.io.formats.columns import Columns, table_of
from ortolan.io.tables import TableHeader, find_header

_AUTOMATIC = ("autoid", "top1match", "commonname")
_NO_GUESS = ("NoID", "Noise")


def _fits(keys: tuple[str, ...]) -> bool:
    return "offset" in keys and "duration" in keys and ("infile" in keys or "manualid" in keys)


def _header(source: SourceFile) -> TableHeader | None:
    return find_header(source.text, _fits) if source.suffix in (".csv", ".tsv", ".txt") else None


def _recognises(source: SourceFile) -> bool:
    """A table with a proper start and end is read by those."""
    return header_of(source) is None and "offset" in source.text[:10_000].lower() and _header(source) is not None


def _read(source: SourceFile) -> dict[str, Annotation]:
    if (header := _header(source)) is None:
        raise source.bad("lacks the columns IN FILE, OFFSET and DURATION")
    found = Columns(source, table_of(source, header))
    found.names, folders = found.take(["infile"]), found.take(["folder"])
    found.take(["indir"])
    if found.names and folders:
        pairs = zip(folders, found.names, strict=True)
        found.names = [f"{folder}/{name}" if folder and name else name for folder, name in pairs]
    onsets, offsets = found.times(TimeColumns(header.keys.index("offset"), 1, header.keys.index("duration"), 1, True))
    blank = [""] * len(onsets)
    manual, column = found.take(["manualid"]) or blank, found.table.find(_AUTOMATIC)
    automatic = blank if column is None else found.table.columns[column]
    labels = [
        own.strip() or ("" if guess in _NO_GUESS else guess) for own, guess in zip(manual, automatic, strict=True)
    ]
    # For bats, Fmin and Fmax are means over the pulses of a pass, and bound nothing.
    bands = None if "fc" in header.keys else found.bands({"fmin": 1}, {"fmax": 1})
    if column is not None and not all(map(str.strip, manual)):
        source.scored = found.unchecked = True
    rows = found.syllables(onsets, offsets, labels, first_channel=0, bands=bands)
    for index, own in enumerate(manual if column is not None else ()):
        if own.strip():
            rows[index] = rows[index]._replace(state=State.CONFIRMED, confidence=None)
            source.vouched.add(rows[index].span)
    return found.annotations(rows)


FORMAT = Format("kaleidoscope", "Kaleidoscope results", ".csv", _recognises, _read)
