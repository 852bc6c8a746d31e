"""vak's CSV for many recordings, whose columns and their order are fixed."""

from collections.abc import Iterable

from ortolan.core.syllables import Annotation, State
from ortolan.io.formats import columns, plain_csv
from ortolan.io.formats.base import ExportItem, Format, SourceFile, TargetFile
from ortolan.io.formats.simple_seq import spell_for_pandas
from ortolan.io.tables import find_header, quoted, read_table

_HEADER = b"label,onset_s,offset_s,notated_path,annot_path,sequence,annotation\n"
_BOOKKEEPING = ("annotpath", "sequence", "annotation", "onsetsample", "offsetsample", "onsethz", "offsethz")


def _is_generic(keys: tuple[str, ...]) -> bool:
    return "label" in keys and ("notatedpath" in keys or {"filename", "onsethz"} <= set(keys))


def _recognises(source: SourceFile) -> bool:
    header = columns.header_of(source) or find_header(source.text, _is_generic)
    return header is not None and _is_generic(header.keys)


def _read(source: SourceFile) -> dict[str, Annotation]:
    header = columns.header_of(source)
    if header is None:
        raise source.bad("has no time columns: it needs onset_s and offset_s, or onset_sample and offset_sample")
    table = columns.Columns(source, read_table(source.path, source.text, header), "csv")
    names = table.take(columns.FILE)
    if not names:
        return {}
    times = table.times(names)
    for key in _BOOKKEEPING:
        table.take([key])
    return table.annotations(table.syllables(*times, label_key="label"), names)


def _write(item: ExportItem, target: TargetFile) -> bytes:
    rows = item.annotation.syllables
    # vak opens annot_path to find the labels again, so it must lead to this very file.
    rest = f"{quoted(target.name)},{quoted(str(target.path.absolute()))},0,{target.index}"
    return columns.lines(
        [plain_csv.label_column(rows), *plain_csv.time_columns(rows), [rest] * len(rows)], ","
    ).encode()


def _losses(item: ExportItem) -> Iterable[str]:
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
