"""How much one individual sang, and what."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ortolan.analysis import syntax
from ortolan.analysis.figures.canvas import Canvas, Figure, fitted, name_days, name_slots, text_width
from ortolan.analysis.song_dataset import SongDataset

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_TYPES = 40
"""A figure shows only the commonest types. The tables have all."""
_MOST_SONG_TYPES = 12

Colours = Mapping[str, int]


class Overview:
    def __init__(self, dataset: SongDataset, colours: Colours) -> None:
        parts, codes = [part for _, part in dataset.by_day()], dataset.commonest(MOST_TYPES)
        self._days, self._songs = dataset.days, [int(part.rows["starts_song"].sum()) for part in parts]
        self._rates = [syntax.rates(part).songs_per_clock_hour for part in parts]
        self._entropies = [syntax.transitions(part).entropy_bits for part in parts]
        self._counts = {dataset.types[code]: int(dataset.type_counts[code]) for code in codes}
        self._colours, self._remark = colours, only_commonest(dataset, len(codes))

    def draw(self, canvas: Canvas) -> None:
        self.days(canvas, 0.5)
        self.types(canvas)

    def days(self, canvas: Canvas, share: float = 1) -> None:
        songs, rates, entropies = panels = canvas.panels(3, share=share)
        songs.bar(range(len(self._days)), self._songs, min(0.7, 0.2 * len(self._days)), color=canvas.theme["accent"])
        for axes, values in ((rates, self._rates), (entropies, self._entropies)):
            axes.plot(values, "o-", color=canvas.theme["accent"], markersize=7 if len(values) < 40 else 3)
        for axes in panels:
            name_days(axes, self._days)
        _from_zero(canvas, songs, "Songs", self._days, self._songs, "{:,} songs")
        _from_zero(canvas, rates, "Songs an hour", self._days, self._rates, "{:,.1f} songs an hour")
        _from_zero(canvas, entropies, "Transition entropy (bits)", self._days, self._entropies, "{:.3f} bits")
        if np.isnan(self._rates).all():
            canvas.say(
                "Known once all of a day’s\nrecordings count, with proposals\nor checked, and have true times.", rates
            )

    def types(self, canvas: Canvas) -> None:
        (axes,), names, counts = canvas.panels(), list(self._counts), list(self._counts.values())
        colours = [canvas.type_colour(self._colours[name]) for name in names]
        axes.bar(range(len(names)), counts, min(0.7, 0.06 * len(names)), color=colours)
        name_slots(axes, names, skip=False)
        _from_zero(canvas, axes, f"Syllables of each type{self._remark}", names, counts, "{:,} syllables")


def _from_zero(
    canvas: Canvas, axes: "Axes", title: str, names: Sequence[str], values: Sequence[float], tip: str
) -> None:
    axes.set(title=title, ylim=(0, 1.08 * np.nan_to_num(values).max() or 1))
    if isinstance(values[0], int):
        axes.locator_params("y", integer=True)
        axes.yaxis.set_major_formatter("{x:,.0f}")
    for place in np.flatnonzero(np.isfinite(values)).tolist():
        canvas.tip(axes, (place - 0.5, place + 0.5), axes.get_ylim(), f"{names[place]}: {tip.format(values[place])}")


def song_types(kinds: Sequence[syntax.SongType]) -> Figure:
    title = "Song types" if len(kinds) <= _MOST_SONG_TYPES else f"The commonest of {len(kinds):,} song types"
    shown = [(kind.text, kind.songs, len(kind.variants)) for kind in kinds[:_MOST_SONG_TYPES]]
    return Figure("song-types", title, 24 * max(len(shown), 1), partial(_song_types, shown))


def _song_types(kinds: Sequence[tuple[str, int, int]], canvas: Canvas) -> None:
    if not kinds:
        canvas.say("No song is whole: each has an unlabelled sound or unchecked audio in or beside it.")
        return
    texts = [fitted(text, 0.6 * canvas.width) for text, _, _ in kinds]
    (axes,) = canvas.panels(margins=(max(map(text_width, texts)) + 16, 0, 170, 0))
    bars = axes.barh(range(len(kinds)), [songs for _, songs, _ in kinds], 0.6, color=canvas.theme["accent"])
    notes = [f"{songs:,}" + f" in {variants:,} variants" * (variants > 1) for _, songs, variants in kinds]
    axes.bar_label(bars, notes, padding=6, color=canvas.theme["muted"])
    axes.set_ylim(len(kinds) - 0.5, -0.5)
    axes.set_axis_off()
    for place, text in enumerate(texts):
        canvas.write(canvas.left, axes.transData.transform((0, place))[1], text, "text", family="monospace")


def only_commonest(dataset: SongDataset, shown: int, sung: bool = False) -> str:
    present = len(dataset.commonest(len(dataset.types), sung))
    return f" (the {shown} commonest of {present:,} types)" if shown < present else ""
