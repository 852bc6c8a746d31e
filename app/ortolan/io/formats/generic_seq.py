"""vak's CSV for many recordings, whose columns and their order are fixed."""

from collections.abc import Iterable

from ortolan.core.syllables import Annotation, State
from ortolan.io.formats import cells
from ortolan.io.formats.base import ExportItem, Format, SourceFile, TargetFile
from ortolan.io.formats.column_names import header_of
from ortolan.io.formats.columns import Columns, lines, table_of
from ortolan.io.formats.simple_seq import spell_for_pandas
from ortolan.io.tables import find_header, quoted

_HEADER = b"label,onset_s,offset_s,notated_path,annot_path,sequence,annotation\n"
_BOOKKEEPING = ("annotpath", "sequence", "annotation", "onsetsample", "offsetsample", "onsethz", "offsethz")


def _is_generic(keys: tuple[str, ...]) -> bool:
    return "label" in keys and ("notatedpath" in keys or {"filename", "onsethz"} <= set(keys))


def _recognises(source: SourceFile) -> bool:
    header = header_of(source) or find_header(source.text, _is_generic)
    return header is not None and _is_generic(header.keys)


def _read(source: SourceFile) -> dict[str, Annotation]:
    header = header_of(source)
    if header is None:
        raise source.bad("has no time columns: it needs onset_s and offset_s, or onset_sample and offset_sample")
    found = Columns(source, table_of(source, header))
    found.find_names()
    if not found.names:
        return {}
    times = found.times()
    for key in _BOOKKEEPING:
        found.take([key])
    return found.annotations(found.syllables(*times, found.take(["label"])))


def _write(item: ExportItem, target: TargetFile) -> bytes:
    rows = cells.Rows(item)
    # vak opens annot_path to find the labels again, so it must lead to this very file.
    rest = f"{quoted(target.name)},{quoted(str(target.path.absolute()))},0,{target.index}"
    return lines([rows.labels, rows.onsets, rows.offsets, [rest] * len(rows.rows)], ",").encode()


def _losses(item: ExportItem) -> Iterable[str]:
    yield from cells.formula_losses(item)
    if all(row.state is State.REJECTED for row in item.annotation.syllables):
        yield "A recording without syllables has no row in generic-seq, so other programs will not see it."


FORMAT = Format(
    "generic-seq",
    "vak generic-seq",
    "",
    _recognises,
    _read,
    _write,
    shared_name="annotations.csv",
    join=lambda parts: b"".join([_HEADER, *parts]),
    spell=spell_for_pandas,
    blank="-",
    read_by_vak=True,
    losses=_losses,
    units_in_doubt=True,
)
