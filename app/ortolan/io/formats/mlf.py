"""HTK's master label file: the `.lab` files of many recordings in one."""

import re

from ortolan.core.syllables import Annotation
from ortolan.io.formats import htk
from ortolan.io.formats.base import ExportItem, Format, SourceFile, TargetFile
from ortolan.io.text import split_lines

_START = "#!MLF!#"
_WINDOWS_PATH = re.compile(r'"(?:[A-Za-z]:|\.|\*)\\[^\\]')


def _recognises(source: SourceFile) -> bool:
    return source.suffix == ".mlf" or source.text[:100].lstrip().startswith(_START)


def _pattern(line: str) -> tuple[str, str]:
    if _WINDOWS_PATH.match(line):  # Its backslashes are not escapes.
        line = line.replace("\\", "/")
    return htk.name_and_rest(line)


def _read(source: SourceFile) -> dict[str, Annotation]:
    lines = split_lines(source.text)
    bare = [line.strip() for line in lines]
    if _START not in bare:
        raise source.bad(f"is not a master label file: it does not begin with {_START}")
    found: dict[str, Annotation] = {}
    at = bare.index(_START) + 1
    while at < len(lines):
        line, at = bare[at], at + 1
        if line in ("", _START):
            continue
        name, rest = _pattern(line)
        if rest.startswith(("->", "=>")):
            source.notes.append("Entries that only point to other folders are not followed.")
            continue
        if rest or not name:
            raise source.bad(f"line {at}: a file's name in quotes should stand here")
        try:
            end = bare.index(".", at)
        except ValueError:
            raise source.bad(f"is cut short: the labels of {name} do not end with a line holding one dot") from None
        if name in found:
            source.notes.append(f"{name} is listed twice. As in HTK, the first counts.")
        else:
            found[name] = htk.read_lines(source, lines[at:end], at + 1, name)
        at = end + 1
    return found


def _write(item: ExportItem, target: TargetFile) -> bytes:
    name = re.sub(r'["\\]', r"\\\g<0>", target.name).replace("\n", "\\012").replace("\r", "\\015")
    return f'"{name}"\n{htk.label_lines(item, target)}.\n'.encode()


FORMAT = Format(
    "mlf",
    "HTK master label file",
    ".lab",
    _recognises,
    _read,
    _write,
    by_stem=True,
    shared_name="labels.mlf",
    join=lambda parts: b"".join([f"{_START}\n".encode(), *parts]),
    inner_name=lambda name: f"*/{name}",
    blank="-",
    extras_of="htk",
    held_tiers=htk.held_tiers,
    units_in_doubt=True,
)
