"""Every annotation format, by its `--format` name."""

from ortolan.core.errors import OrtolanError
from ortolan.io.formats import (
    audacity,
    das,
    elan,
    generic_seq,
    htk,
    kaleidoscope,
    koumura,
    mlf,
    notmat,
    plain_csv,
    raven,
    simple_seq,
    sonic_visualiser,
    textgrid,
    unread,
    warbler,
    whisperseg,
    yarden,
)
from ortolan.io.formats.base import Format, SourceFile

FORMATS: dict[str, Format] = {
    format.name: format
    for format in (
        *(plain_csv.FORMAT, notmat.FORMAT, audacity.FORMAT, raven.FORMAT, raven.COMBINED, textgrid.FORMAT),
        *(elan.FORMAT, sonic_visualiser.FORMAT, warbler.FORMAT, simple_seq.FORMAT, generic_seq.FORMAT, das.FORMAT),
        *(htk.FORMAT, mlf.FORMAT, koumura.FORMAT, yarden.FORMAT, kaleidoscope.FORMAT, whisperseg.FORMAT),
    )
}
SUFFIXES = (".csv", ".tsv", ".txt", ".mat", ".textgrid", ".lab", ".mlf", ".xml", ".eaf", ".svl", ".json")

_RECOGNITION_ORDER = (
    *(notmat, yarden, textgrid, mlf, koumura, elan, sonic_visualiser, whisperseg),
    *(warbler, raven, das, generic_seq, kaleidoscope, htk, audacity, plain_csv, unread),
)
"""From the most particular signs to the most general."""


def may_be_annotation(name: str) -> bool:
    """By the name alone. Hidden files, such as the `._` twins of macOS, and Office's lock files are not."""
    lower = name.lower()
    return (lower.endswith(SUFFIXES) or unread.by_name(lower)) and not name.rpartition("/")[2].startswith((".", "~$"))


def recognise(source: SourceFile) -> Format | None:
    is_read = source.picked or source.suffix in SUFFIXES
    modules = _RECOGNITION_ORDER if is_read and source.suffix not in unread.KINDS else (unread,)
    return next((module.FORMAT for module in modules if module.FORMAT.recognises(source)), None)


def writable_format(name: str) -> Format:
    format = FORMATS.get(name)
    if format is None or not format.writable:
        choices = ", ".join(name for name, other in FORMATS.items() if other.writable)
        fault = f"{format.title} can only be read" if format else f"There is no format called '{name}'"
        raise OrtolanError(f"{fault}. Choose one of: {choices}.")
    return format
