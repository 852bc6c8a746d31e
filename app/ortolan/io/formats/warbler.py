"""warbleR's selection table, as R's `write.csv` saves it: one table for all recordings, with frequencies in kHz."""

import json

from ortolan.io.formats import cells, plain_csv, tiers
from ortolan.io.formats.base import ExportItem, Format, SourceFile, TargetFile
from ortolan.io.formats.column_names import header_of
from ortolan.io.formats.simple_seq import spell_for_pandas
from ortolan.io.tables import quoted

_OWN = ("sound.files", "channel", "selec", "start", "end", "bottom.freq", "top.freq", "label")
_BANDS = ("bottom.freq", "top.freq")


def _recognises(source: SourceFile) -> bool:
    header = header_of(source)
    return header is not None and {"soundfiles", "selec", "start", "end"} <= set(header.keys)


def _write(item: ExportItem, target: TargetFile) -> bytes:
    rows = cells.Rows(item)
    selections = list(map(cells.for_csv, rows.selections(whole=False)))
    columns = ([quoted(target.name)] * len(selections), rows.channels(), selections, rows.onsets, rows.offsets)
    bands = rows.bounds(0, unit_hz=1000), rows.bounds(1, unit_hz=1000)
    own: cells.Cells = dict(zip(_OWN, (*columns, *bands, rows.labels), strict=True))
    own |= rows.tiers(target) | rows.guesses(always=True)
    return json.dumps(own | rows.user_columns([*own, "proposed"])).encode()


def _join(parts: list[bytes]) -> bytes:
    table = cells.stacked([json.loads(part) for part in parts], {"tier": tiers.MAIN})
    # warbleR refuses a table whose frequency columns are empty.
    unused = [] if any(any(table[name]) for name in _BANDS) else _BANDS
    return cells.table_bytes({name: column for name, column in table.items() if name not in unused})


FORMAT = Format(
    "warbler",
    "warbleR selection table",
    "",
    _recognises,
    plain_csv.FORMAT.parse,
    _write,
    shared_name="selection_table.csv",
    join=_join,
    spell=spell_for_pandas,
    holds_states=True,
    holds_bands=True,
    holds_columns=True,
    holds_channels=True,
    held_tiers=tiers.all_tiers,
    losses=cells.formula_losses,
    playback_time=True,
    drawn_by_hand=True,
)
