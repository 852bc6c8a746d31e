"""A measure of one type over days, and the average spectrogram on which its pitch window is marked."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis.acoustics import Average
from ortolan.analysis.figures.canvas import Canvas, fitted, name_days
from ortolan.analysis.figures.overview import Colours
from ortolan.analysis.pitch import PitchWindow
from ortolan.analysis.song_dataset import SongDataset
from ortolan.analysis.tables import summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Marked = Mapping[str, tuple[Average, PitchWindow | None]]


class Series:
    """The renditions of one type by one individual that have this measure. Only about `most` become dots."""

    def __init__(self, dataset: SongDataset, label: str, measure: str, colours: Colours, most: int = 6000) -> None:
        renditions = dataset.rows_of(label)
        chosen = renditions[np.isfinite(dataset.rows[measure][renditions])]
        self._colour, self._days, self._measure = colours.get(label, 0), dataset.days, measure
        values = dataset.rows[measure][chosen]
        places = {day: index for index, day in enumerate(self._days)}
        starts = [
            (places.get(one.day, 0), 3600 * one.time.hour + 60 * one.time.minute + one.time.second)
            for one in dataset.sources
        ]
        day, clock_s = np.array(starts)[dataset.per_row(range(len(starts)))[chosen]].T
        self._title, self.rows = f"{fitted(label, 90)}: {_facts(values, len(renditions))}", dataset.rows[:0]
        if len(chosen):
            clock_s = clock_s + dataset.rows["onset_s"][chosen]
            self._sung, firsts, day_of = np.unique(day, return_index=True, return_inverse=True)
            first_s, last_s = (end.reduceat(clock_s, firsts)[day_of] for end in (np.minimum, np.maximum))
            x = day + 0.8 * (clock_s - (first_s + last_s) / 2) / np.maximum(last_s - first_s, 1e-3)
            self._quartiles = np.array([np.percentile(part, [25, 50, 75]) for part in np.split(values, firsts[1:])])
            shown = _thinned(x, values, most)
            self._x, self.rows = x[shown], dataset.rows.take(chosen[shown])

    def draw(self, canvas: Canvas, axes: "Axes") -> None:
        if not len(self.rows):
            canvas.say(self._title, axes)
            return
        values, many = self.rows[self._measure], len(self.rows) > 500
        size = 5.6 if len(values) < 1500 and axes.bbox.width > 400 else 3.6
        axes.plot(self._x, values, "o", ms=size, color=canvas.type_colour(self._colour), alpha=0.7, rasterized=many)
        (low, middle, high), half = self._quartiles.T, min(0.3, 22 * len(self._days) / axes.bbox.width)
        axes.vlines(self._sung, low, high, canvas.theme["text"], linewidth=1.5, zorder=3)
        axes.hlines(middle, self._sung - half, self._sung + half, canvas.theme["text"], linewidth=2, zorder=3)
        margin = max(0.06 * np.ptp(values), 0.002 * abs(values.max()), 0.001)
        axes.set_ylim(values.min() - margin, values.max() + margin)
        axes.set_title(self._title, x=-40 / axes.bbox.width, size=10 if axes.bbox.width < 400 else 11)
        name_days(axes, self._days)
        canvas.syllables.append((canvas.on_screen(axes, self._x, values), self.rows))


def over_days(series: Sequence[Series], canvas: Canvas) -> None:
    canvas.footnote("A dot is a syllable, placed by its time within the day. Bars are each day’s median and quartiles.")
    for one, axes in zip(series, canvas.panels(len(series)), strict=True):
        one.draw(canvas, axes)


def _facts(values: NDArray[Any], renditions: int) -> str:
    count, mean, deviation, _ = summary(values)
    among, decimals = f"{count:,}" + f" of {renditions:,}" * (count < renditions), 3 if abs(mean) < 2 else 1
    spread = f", mean {mean:,.{decimals}f}, SD {deviation:,.{decimals}f}".replace("-", "−")
    return f"n = {among}{spread * (count > 1)}" if count else f"none of {renditions:,} could be measured."


def _thinned(x: NDArray[Any], y: NDArray[Any], most: int) -> NDArray[np.intp]:
    """A fair sample, which shows where dots are dense, and a dot for each cell of a grid, so that outliers stay."""
    across, up = (((each - each.min()) / (np.ptp(each) or 1) * most**0.5 * 0.7).astype(int) for each in (x, y))
    order = np.random.default_rng(0).permutation(len(x))
    firsts = np.unique(((across << 20) + up)[order], return_index=True)[1]
    return np.unique(np.concatenate([order[:most], order[firsts], [y.argmin(), y.argmax()]]))


def spectrograms(marked: Marked, canvas: Canvas) -> NDArray[Any]:
    """Returns the top left and bottom right of the last panel on a screen."""
    panels = canvas.panels(len(marked), margins=(44, 26 if any(marked) else 6, 12, 42))
    for (label, (average, window)), axes in zip(marked.items(), panels, strict=True):
        extent, colour_map = (*average.span_ms, 0, average.top_hz / 1000), canvas.theme.get("spectrogram", "gray_r")
        axes.imshow(average.image, colour_map, aspect="auto", interpolation="bilinear", vmin=0, vmax=255, extent=extent)
        axes.set(xlabel="Time from onset (ms)", ylabel="Frequency (kHz)", autoscale_on=False)
        axes.set_title(label and f"{fitted(label, 60)}: {window}", size=10, x=-36 / axes.bbox.width)
        axes.tick_params(length=3, pad=3, grid_alpha=0)
        if window:
            corners = (window.start_ms, window.stop_ms), window.low_hz / 1000, window.high_hz / 1000
            for colour, width in (("panel", 4), ("accent", 2)):
                axes.fill_between(*corners, facecolor="none", edgecolor=canvas.theme[colour], linewidth=width)
    return canvas.on_screen(axes, average.span_ms, (average.top_hz / 1000, 0))
