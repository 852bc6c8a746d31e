"""Hit rates by the clock, and individuals side by side."""

from typing import TYPE_CHECKING

import numpy as np

from ortolan.analysis.figures.canvas import Canvas, clock_places, fitted, name_clock, text_width
from ortolan.analysis.tables import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_TARGETS = 4
_ACROSS = {
    "songs": "Songs",
    "songs_per_clock_hour": "Songs an hour",
    "syllables_per_song_s": "Syllables a second",
    "transition_entropy_bits": "Entropy (bits)",
    "motifs_per_song": "Motifs a song",
    "motif_ms": "Motif (ms)",
}


def hit_rates(by_day: Table, by_hour: Table, labels: list[str], canvas: Canvas) -> None:
    """From one individual's tables of feedback, a panel for each of the `labels`."""
    canvas.footnote("Hits and catches, in per cent of the renditions. Dots: hours, larger for more song. Bars: days.")
    for label, axes in zip(labels, canvas.panels(len(labels), 2), strict=True):
        days, hours = (
            {key: values[table["label"] == label] for key, values in table.items()} for table in (by_day, by_hour)
        )
        if len(days["day"]):
            _hit_rate(canvas, axes, label, days, hours)
        else:
            canvas.say(f"{fitted(label, 90)} was no target.", axes)


def _hit_rate(canvas: Canvas, axes: "Axes", label: str, days: Table, hours: Table) -> None:
    day_starts = clock_places(days["day"].astype("datetime64[D]"))
    x = clock_places(hours["day"].astype("datetime64[D]")) + (hours["hour"] + 0.5) / 24
    renditions = hours["hits"] + hours["escapes"] + hours["catches"]
    axes.hlines(100 * days["hit_rate"], day_starts + 0.02, day_starts + 0.98, canvas.theme["text"], linewidth=2)
    sizes = 14 + 70 * renditions / renditions.max()
    axes.scatter(x, 100 * hours["hit_rate"], sizes, canvas.theme["accent"], linewidths=0, zorder=3)
    axes.set(title=f"{fitted(label, 200)}: hit rate (%)", ylim=(-5, 105))
    name_clock(axes, x.min(), x.max())
    for place, day, hour, rate, count in zip(
        x, hours["day"], hours["hour"], hours["hit_rate"], renditions, strict=True
    ):
        canvas.tip(
            axes, (place - 1 / 48, place + 1 / 48), (-5, 105), f"{day} {hour:02}:00: {100 * rate:.1f} % of {count:,}"
        )


def across_individuals(table: Table, canvas: Canvas) -> None:
    """A row for each individual, and a panel for each column of `table` that any of them has."""
    shown = {key: title for key, title in _ACROSS.items() if np.isfinite(table[key]).any()}
    names = [fitted(name or "(top folder)", 160) for name in table["individual"]]
    left, margin = canvas.left, max(map(text_width, names))
    canvas.left, canvas.width = left + margin, canvas.width - margin
    panels = canvas.panels(len(shown), len(shown), margins=(12, 26, 12, 24))
    for (key, title), axes in zip(shown.items(), panels, strict=True):
        axes.barh(range(len(names)), np.nan_to_num(table[key]), 0.6, color=canvas.theme["accent"])
        axes.set(ylim=(len(names) - 0.5, -0.5), yticks=[])
        axes.set_title(title, size=10)
        axes.locator_params("x", nbins=2)
        axes.grid(axis="x")
        for place, value in enumerate(table[key].tolist()):
            if np.isnan(value):
                axes.text(0, place, " unknown", va="center", size=10, color=canvas.theme["muted"])
                continue
            canvas.tip(axes, axes.get_xlim(), (place - 0.5, place + 0.5), f"{names[place]}: {value:,.5g}")
    for place, name in enumerate(names):
        canvas.write(left, panels[0].transData.transform((0, place))[1], name, "text")
