"""Every annotation format, by its `--format` name."""

from ortolan.core.errors import OrtolanError
from ortolan.io.formats import notmat, plain_csv
from ortolan.io.formats.base import Format, Source

_MODULES = (plain_csv, notmat)
FORMATS: dict[str, Format] = {module.FORMAT.name: module.FORMAT for module in _MODULES}

_RECOGNITION_ORDER = ("notmat", "csv")
"""From the most particular signs to the most general."""


def recognise(source: Source) -> Format | None:
    return next((FORMATS[name] for name in _RECOGNITION_ORDER if FORMATS[name].recognises(source)), None)


def writable_format(name: str) -> Format:
    format = FORMATS.get(name)
    if format is None or not format.writable:
        choices = ", ".join(name for name, other in FORMATS.items() if other.writable)
        fault = f"{format.title} can only be read" if format else f"There is no format called '{name}'"
        raise OrtolanError(f"{fault}. Choose one of: {choices}.")
    return format
