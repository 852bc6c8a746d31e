"""The four ways in which Praat stores a TextGrid: long, short, chronological and binary."""

import math
import re
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ortolan.io.formats.base import SourceFile
from ortolan.io.formats.tiers import MAX_TIERS
from ortolan.io.text import decimal, decimals

INTERVALS, POINTS = "IntervalTier", "TextTier"
BINARY_START = b"ooBinaryFile\x08TextGrid"
_CHRONOLOGICAL = "Praat chronological TextGrid text file"
_TOKEN = re.compile(
    # Words are decoration, and are passed over in one stride: the long form is mostly words.
    r'(?:[^-+.\d"!\[]++|\[[^\]\n"]{0,20}\]|![^\n]*+)*+'
    r'("(?:[^"]++|"")*+"|[-+]?\.?\d[\d.,]*+(?:[eE][-+]?\d++)?|[\s\S]|\Z)'
)

Entry = tuple[float, float, str]


class PraatTier(NamedTuple):
    kind: str
    name: str
    start_s: float
    stop_s: float
    entries: list[Entry]
    """A point's two times are the same."""


class TextGrid(NamedTuple):
    start_s: float
    stop_s: float
    tiers: list[PraatTier]


class _Text:
    """Long and short files are the same sequence of numbers and quoted strings."""

    def __init__(self, text: str) -> None:
        tokens = _TOKEN.findall(text.replace("\r\n", "\n").replace("\r", "\n"))
        if '"' in tokens:
            raise ValueError("a quote is never closed")
        self._tokens = [token for token in tokens if len(token) > 1 or token.isdigit()]
        self._at = 0

    def more(self) -> bool:
        return self._at < len(self._tokens)

    def _take(self, count: int) -> list[str]:
        tokens = self._tokens[self._at : self._at + count]
        self._at += count
        if len(tokens) < count:
            raise ValueError("it ends before all its entries are given")
        return tokens

    @staticmethod
    def _numbers(tokens: list[str]) -> list[float]:
        try:
            return list(map(float, " ".join(tokens).replace(",", ".").split(" "))) if tokens else []
        except ValueError:
            raise ValueError("it has text where a number should be") from None

    @staticmethod
    def _strings(tokens: list[str]) -> list[str]:
        if any(token[0] != '"' for token in set(tokens)):
            raise ValueError("it has a number where a text should be")
        return list(map({token: token[1:-1].replace('""', '"') for token in set(tokens)}.__getitem__, tokens))

    def number(self) -> float:
        return self._numbers(self._take(1))[0]

    def count(self) -> int:
        count = self.number()
        if not 0 <= count < 1 << 31:
            raise ValueError(f"it gives {count:g} as a count")
        return int(count)

    def string(self) -> str:
        return self._strings(self._take(1))[0]

    kind = string

    def entries(self, kind: str, count: int) -> list[Entry]:
        step = 3 if kind == INTERVALS else 2
        tokens = self._take(step * count)
        starts = self._numbers(tokens[::step])
        stops = self._numbers(tokens[1::step]) if kind == INTERVALS else starts
        return list(zip(starts, stops, self._strings(tokens[step - 1 :: step]), strict=True))


class _Binary:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = len(BINARY_START)

    def take(self, count: int) -> bytes:
        self._at += count
        if self._at > len(self._data):
            raise ValueError("it ends before all its entries are given")
        return self._data[self._at - count : self._at]

    def number(self) -> float:
        return struct.unpack(">d", self.take(8))[0]

    def count(self) -> int:
        return int.from_bytes(self.take(4))

    def kind(self) -> str:
        return self.take(self.take(1)[0]).decode("latin-1")

    def string(self) -> str:
        length = int.from_bytes(self.take(2))
        if length != 0xFFFF:
            return self.take(length).decode("latin-1")
        units = bytearray()
        for _ in range(int.from_bytes(self.take(2))):  # The length counts characters, and some take two units.
            unit = self.take(2)
            units += unit + self.take(2) if 0xD8 <= unit[0] <= 0xDB else unit
        return units.decode("utf-16-be", "replace")

    def entries(self, kind: str, count: int) -> list[Entry]:
        return [
            (start := self.number(), self.number() if kind == INTERVALS else start, self.string()) for _ in range(count)
        ]


def _tiers(values: _Text | _Binary) -> Iterator[PraatTier]:
    """Each tier's heading, read only when it is asked for, since its entries may come before the next."""
    if (count := values.count()) > MAX_TIERS:
        raise ValueError(f"it has {count:,} tiers, and the limit is {MAX_TIERS:,}")
    for _ in range(count):
        if (kind := values.kind()) not in (INTERVALS, POINTS):
            raise ValueError(f"'{kind[:40]}' is no kind of tier")
        yield PraatTier(kind, values.string(), values.number(), values.number(), [])


def _tier_by_tier(values: _Text | _Binary) -> list[PraatTier]:
    return [tier._replace(entries=values.entries(tier.kind, values.count())) for tier in _tiers(values)]


def _in_order_of_time(values: _Text) -> list[PraatTier]:
    tiers = list(_tiers(values))
    while values.more():
        if not 1 <= (number := values.count()) <= len(tiers):
            raise ValueError(f"it has an entry for tier {number}, which does not exist")
        tiers[number - 1].entries.extend(values.entries(tiers[number - 1].kind, 1))
    return tiers


def _parse(source: SourceFile) -> TextGrid:
    if source.data.startswith(BINARY_START):
        binary = _Binary(source.data)
        return TextGrid(binary.number(), binary.number(), _tier_by_tier(binary) if binary.take(1)[0] else [])
    values = _Text(source.text)
    if (kind := values.string() if values.more() else "") == _CHRONOLOGICAL:
        return TextGrid(values.number(), values.number(), _in_order_of_time(values))
    if not kind.startswith("ooTextFile") or values.string() != "TextGrid":
        raise ValueError("it does not begin as one")
    grid = TextGrid(values.number(), values.number(), _tier_by_tier(values) if values.more() else [])
    if values.more():
        raise ValueError("it has more entries than its counts say, and Praat would not show them all")
    return grid


def read_grid(source: SourceFile) -> TextGrid:
    """With only the entries that have a text."""
    try:
        grid = _parse(source)
    except ValueError as error:
        raise source.bad(f"is not a valid TextGrid: {error}") from None
    tiers = [tier._replace(entries=[entry for entry in tier.entries if entry[2].strip()]) for tier in grid.tiers]
    spans = [grid[:2], *(tier[2:4] for tier in tiers), *(entry[:2] for tier in tiers for entry in tier.entries)]
    if not math.isfinite(sum(map(sum, spans))):
        raise source.bad("is not a valid TextGrid: one of its times is not a number")
    return grid._replace(tiers=tiers)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _with_gaps(tier: PraatTier) -> Sequence[tuple[str, str, str]]:
    """An interval tier has no holes. Times are compared as written: an empty interval makes Praat lose the next."""
    filled, reached = [], decimal(tier.start_s)
    starts, stops = decimals([entry[0] for entry in tier.entries]), decimals([entry[1] for entry in tier.entries])
    for (start_s, _, text), start, stop in zip(tier.entries, starts, stops, strict=True):
        if start != reached and start_s > float(reached):
            filled.append((reached, start, '""'))
        reached = stop
        filled.append((start, reached, _quoted(text)))
    if float(stop := decimal(tier.stop_s)) > float(reached) or not filled:
        filled.append((reached, stop, '""'))
    return filled


def grid_text(grid: TextGrid) -> str:
    """The long form, which every program reads."""
    parts = [
        f'File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = {decimal(grid.start_s)}\n'
        f"xmax = {decimal(grid.stop_s)}\ntiers? <exists>\nsize = {len(grid.tiers)}\nitem []:\n"
    ]
    for place, tier in enumerate(grid.tiers, 1):
        parts.append(
            f'    item [{place}]:\n        class = "{tier.kind}"\n        name = {_quoted(tier.name)}\n'
            f"        xmin = {decimal(tier.start_s)}\n        xmax = {decimal(tier.stop_s)}\n"
        )
        if tier.kind == INTERVALS:
            intervals = _with_gaps(tier)
            parts.append(f"        intervals: size = {len(intervals)}\n")
            parts += [
                f"        intervals [{index}]:\n            xmin = {start}\n            xmax = {stop}\n"
                f"            text = {text}\n"
                for index, (start, stop, text) in enumerate(intervals, 1)
            ]
        else:
            parts.append(f"        points: size = {len(tier.entries)}\n")
            parts += [
                f"        points [{index}]:\n            number = {decimal(time_s)}\n"
                f"            mark = {_quoted(text)}\n"
                for index, (time_s, _, text) in enumerate(tier.entries, 1)
            ]
    return "".join(parts)
