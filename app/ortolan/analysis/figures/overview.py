"""How much one individual sang, and what."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ortolan.analysis import syntax
from ortolan.analysis.figures.axes import from_zero, name_days, name_slots, plot_area
from ortolan.analysis.figures.drawing import Area, Box, Colour, Dots, Drawing, Line, Text, fitted, text_width
from ortolan.analysis.song_dataset import SongDataset

MOST_TYPES = 40
"""A figure shows only the commonest types. The tables have all."""
MOST_SONG_TYPES = 12

Colours = Mapping[str, int]


def days(dataset: SongDataset, drawing: Drawing, area: Area) -> None:
    parts = [part for _, part in dataset.by_day()]
    names, (left, middle, right) = dataset.days, area.grid(3, 3)
    counts = [int(part.rows["starts_song"].sum()) for part in parts]
    axes = plot_area(drawing, left, (0, len(names)), from_zero(counts), "Songs", whole=True)
    bars(drawing, axes.area, axes.y(np.array(counts)), ["accent"] * len(names), _tips(names, counts, ",", "songs"))
    name_days(drawing, axes, names)
    rates = [syntax.rates(part).songs_per_clock_hour for part in parts]
    _trend(drawing, middle, names, rates, "Songs an hour", ",.1f", "songs an hour")
    entropies = [syntax.transitions(part).entropy_bits for part in parts]
    _trend(drawing, right, names, entropies, "Transition entropy (bits)", ".3f", "bits")


def type_counts(dataset: SongDataset, colours: Colours, drawing: Drawing, area: Area) -> None:
    codes = dataset.commonest(MOST_TYPES)
    names, counts = [dataset.types[code] for code in codes], dataset.type_counts[codes]
    title = "Syllables of each type" + only_commonest(dataset, len(codes))
    axes = plot_area(drawing, area, (0, len(names)), from_zero(counts), title, whole=True)
    bars(drawing, axes.area, axes.y(counts), [colours[name] for name in names], _tips(names, counts, ",", "syllables"))
    name_slots(drawing, axes, names, skip=False)


def song_types(dataset: SongDataset, drawing: Drawing, area: Area) -> None:
    kinds = syntax.song_types(dataset)[:MOST_SONG_TYPES]
    if not kinds:
        drawing.say(area, "No song is whole: each has an unlabelled sound or unchecked audio in or beside it.")
        return
    text_room = min(max(text_width(kind.text) for kind in kinds) + 20, 0.65 * area.width)
    step, bar_room = min(area.height / len(kinds), 26), area.width - text_room - 170
    for index, kind in enumerate(kinds):
        y, length = area.top + (index + 0.5) * step, bar_room * kind.songs / kinds[0].songs
        variants = len(kind.variants)
        note = f"{kind.songs:,} in {variants:,} variants" if variants > 1 else f"{kind.songs:,}"
        drawing.add(
            Text(area.left, y, fitted(kind.text, text_room - 12)),
            Box(Area(area.left + text_room, y - 0.3 * step, length, 0.6 * step), "accent"),
            Text(area.left + text_room + length + 6, y, note, colour="muted"),
        )


def only_commonest(dataset: SongDataset, shown: int) -> str:
    present = np.count_nonzero(dataset.type_counts)
    return f" (the {shown} commonest of {present:,} types)" if shown < present else ""


def bars(drawing: Drawing, area: Area, tops: Sequence[float], colours: Sequence[Colour], tips: Sequence[str]) -> None:
    slot = area.width / max(len(tips), 1)
    width = min(0.7 * slot, 48)
    for index, (top, colour, tip) in enumerate(zip(tops, colours, tips, strict=True)):
        drawing.add(Box(Area(area.left + (index + 0.5) * slot - width / 2, top, width, area.bottom - top), colour))
        drawing.tips.append((Area(area.left + index * slot, area.top, slot, area.height), tip))


def _trend(
    drawing: Drawing, area: Area, names: list[str], values: list[float], title: str, form: str, unit: str
) -> None:
    axes = plot_area(drawing, area, (0, len(names)), from_zero(values), title)
    known = np.flatnonzero(np.isfinite(values))
    points = axes.points(known + 0.5, np.array(values)[known])
    drawing.add(Line(points, "accent", 1.5), Dots(points, 3.5 if len(names) < 40 else 1.5, "accent"))
    tips = _tips(names, values, form, unit)
    drawing.tips += [(Area(x - 8, y - 8, 16, 16), tips[day]) for day, (x, y) in zip(known, points, strict=True)]
    name_days(drawing, axes, names)


def _tips(names: Sequence[str], values: Iterable[float], form: str, unit: str) -> list[str]:
    return [f"{name}: {value:{form}} {unit}" for name, value in zip(names, values, strict=True)]
