"""vak's CSV for one recording: exactly onset, offset and label."""

from ortolan.io.formats import cells, plain_csv
from ortolan.io.formats.base import ExportItem, Format, TargetFile

_MISSING_TO_PANDAS = frozenset(
    {"NA", "N/A", "n/a", "#NA", "#N/A", "#N/A N/A", "<NA>", "None", "NULL", "null", "NaN", "nan", "-NaN", "-nan"}
    | {"1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}
)


def spell_for_pandas(label: str) -> str:
    """vak and DAS read with pandas, which would take these for missing values."""
    return label + "_" if label in _MISSING_TO_PANDAS else label


def _write(item: ExportItem, target: TargetFile) -> bytes:
    rows = cells.Rows(item)
    return cells.table_bytes({"onset_s": rows.onsets, "offset_s": rows.offsets, "label": rows.labels})


FORMAT = Format(
    "simple-seq",
    "vak simple-seq",
    ".csv",
    plain_csv.FORMAT.recognises,
    plain_csv.FORMAT.parse,
    _write,
    spell=spell_for_pandas,
    blank="-",
    read_by_vak=True,
    losses=cells.formula_losses,
    reads_as="csv",
)
