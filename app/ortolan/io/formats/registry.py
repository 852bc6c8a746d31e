"""Every annotation format, by its `--format` name."""

from ortolan.core.errors import OrtolanError
from ortolan.io.formats import (
    audacity,
    das,
    generic_seq,
    htk,
    koumura,
    mlf,
    notmat,
    plain_csv,
    raven,
    simple_seq,
    textgrid,
    yarden,
)
from ortolan.io.formats.base import Format, SourceFile

_MODULES = (plain_csv, notmat, audacity, raven, textgrid, simple_seq, generic_seq, das, htk, mlf, koumura, yarden)
FORMATS: dict[str, Format] = {module.FORMAT.name: module.FORMAT for module in _MODULES}

_RECOGNITION_ORDER = (notmat, yarden, textgrid, mlf, koumura, raven, das, generic_seq, htk, audacity, plain_csv)
"""From the most particular signs to the most general."""


def recognise(source: SourceFile) -> Format | None:
    return next((module.FORMAT for module in _RECOGNITION_ORDER if module.FORMAT.recognises(source)), None)


def writable_format(name: str) -> Format:
    format = FORMATS.get(name)
    if format is None or not format.writable:
        choices = ", ".join(name for name, other in FORMATS.items() if other.writable)
        fault = f"{format.title} can only be read" if format else f"There is no format called '{name}'"
        raise OrtolanError(f"{fault}. Choose one of: {choices}.")
    return format
