"""A measure of one type by the clock, its pitch contours, and the average spectrogram."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis.acoustics import Average, spread
from ortolan.analysis.figures.canvas import Canvas, clock_places, fitted, name_clock
from ortolan.analysis.figures.overview import Colours
from ortolan.analysis.pitch import Contours, PitchWindow
from ortolan.analysis.renditions import (
    USUAL_CHOICES,
    MeasureChoices,
    RenditionStatistics,
    TypeInContext,
    baseline_of,
    fair_sample,
    percentiles,
    periods,
    statistics,
)
from ortolan.analysis.song_dataset import CATCH, SongDataset
from ortolan.core.syllable_table import take
from ortolan.core.wording import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Marked = Mapping[str, tuple[Average, PitchWindow | None]]


class Series:
    """The renditions of one type by one individual that have this measure. Only about `most` become dots."""

    def __init__(
        self,
        dataset: SongDataset,
        chosen: TypeInContext,
        measure: str,
        colours: Colours,
        choices: MeasureChoices = USUAL_CHOICES,
        hourly: bool = False,
        most: int = 6000,
    ) -> None:
        dataset = dataset.with_inferred
        places = chosen.rows_in(dataset)
        known = places[np.isfinite(dataset.rows[measure][places])]
        self._colour, self._measure, self._percentile = colours.get(chosen.label, 0), measure, choices.percentile
        self._title = f"{fitted(chosen.name, 90)}: {_facts(statistics(dataset, places, measure), len(places))}"
        self.rows, self.hourly = dataset.rows[:0], hourly
        if len(known):
            x = clock_places(dataset.times[known])
            shown = _thinned(x, dataset.rows[measure][known], most)
            self._x, self.rows = x[shown], take(dataset.rows, known[shown])
            # Of the whole dataset, so that all panels have one clock.
            self._limits = clock_places(np.array([dataset.times.min(), dataset.times.max()])).tolist()
            self._only_day = dataset.days[0] if len(dataset.days) == 1 else ""
            self._baseline = baseline_of(dataset, places, measure, choices.baseline)
            bars = []
            for _, _, members in periods(dataset, places, hourly):
                values, weights, escapes_only = fair_sample(dataset, members, measure)
                if len(values) and not escapes_only:
                    sung = clock_places(dataset.times[members])
                    bars.append([sung.min(), sung.max(), *percentiles(values, weights, [25, 50, 75, self._percentile])])
            self._bars = np.reshape(bars, (-1, 6))

    def draw(self, canvas: Canvas, axes: "Axes") -> None:
        if not len(self.rows):
            canvas.say(self._title, axes)
            return
        values, theme, catch = self.rows[self._measure], canvas.theme, self.rows["feedback"] == CATCH
        size = 5.6 if len(values) < 1500 and axes.bbox.width > 400 else 3.6
        style: dict[str, Any] = {"alpha": 0.7, "rasterized": len(values) > 500}
        axes.plot(
            self._x[~catch], values[~catch], "o", color=canvas.type_colour(self._colour), markersize=size, **style
        )
        if catch.any():
            axes.plot(self._x[catch], values[catch], "^", color=theme["doubt"], markersize=size + 2, **style)
        name_clock(axes, self._limits[0], self._limits[1], whole_days=not self._only_day)
        first, last, low, middle, high, wanted = self._bars.T
        centre = (first + last) / 2
        half = np.maximum((last - first) / 2, (4 if self.hourly else 7) * np.ptp(axes.get_xlim()) / axes.bbox.width)
        axes.vlines(centre, low, high, theme["text"], linewidth=1.2, zorder=3)
        axes.hlines(middle, centre - half, centre + half, theme["text"], linewidth=2, zorder=3)
        if self._percentile != 50:
            axes.hlines(wanted, centre - half, centre + half, theme["alarm"], ":", linewidth=2, zorder=3)
        if self._baseline.n:
            axes.axhline(self._baseline.mean, color=theme["muted"], linestyle="--", linewidth=1)
        margin = max(0.06 * np.ptp(values), 0.002 * abs(values.max()), 0.001)
        axes.set_ylim(values.min() - margin, values.max() + margin)
        narrow = axes.bbox.width < 400
        title = re.sub(", SD [^ ]*(?=, CV)", "", self._title) if narrow else self._title
        axes.set_title(fitted(title, 1.4 * axes.bbox.width), x=-40 / axes.bbox.width, size=9.5 if narrow else 11)
        canvas.syllables.append((canvas.on_screen(axes, self._x, values), self.rows))

    def legend(self) -> list[str]:
        parts = [f"Dots: syllables. Bars: each {'hour' if self.hourly else 'day'}’s median and quartiles."]
        if len(self.rows):
            parts += [f"The day is {self._only_day}."] * bool(self._only_day)
            parts += ["Triangles: catches."] * bool((self.rows["feedback"] == CATCH).any())
            parts += [f"Dotted: percentile {self._percentile:g}."] * (self._percentile != 50)
            parts += ["Dashed: the baseline’s mean."] * bool(self._baseline.n)
        return parts


def over_days(series: Sequence[Series], canvas: Canvas) -> None:
    canvas.footnote(" ".join(dict.fromkeys(part for one in series for part in one.legend())))
    for one, axes in zip(series, canvas.panels(len(series)), strict=True):
        one.draw(canvas, axes)


def pitch_contours(contours: Mapping[str, Contours], canvas: Canvas) -> None:
    from matplotlib import colormaps

    canvas.footnote("Thin lines: a sample of renditions. Thick lines: each day’s median, where most have a pitch.")
    panels = canvas.panels(len(contours), 2, margins=(60, 26, 70, 42))
    for (name, found), axes in zip(contours.items(), panels, strict=True):
        if not np.isfinite(found.pitches_hz).any():
            canvas.say(f"{fitted(name, 90)}: no pitch was found in the window’s range.", axes)
            continue
        days = sorted(set(found.days))
        named = set(spread(np.arange(len(days)), 8).tolist())
        for index, day in enumerate(days):
            own, colour = (
                found.pitches_hz[np.array(found.days) == day],
                colormaps["plasma"](0.2 + 0.6 * index / max(len(days) - 1, 1)),
            )
            voiced, median = np.isfinite(own).mean(axis=0) > 0.5, np.full(len(found.times_ms), np.nan)
            median[voiced] = np.nanmedian(own[:, voiced], axis=0)
            joined = np.column_stack([own, np.full(len(own), np.nan)]).ravel()
            axes.plot(
                np.tile([*found.times_ms, np.nan], len(own)), joined, c=colour, lw=0.6, alpha=0.3, rasterized=True
            )
            marks: dict[str, Any] = {
                "marker": "osv^DP<>"[index % 8],
                "markevery": 0.15,
                "label": day[5:] if index in named else None,
            }
            axes.plot(found.times_ms, median, color=colour, linewidth=2, zorder=3, **marks)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1.2, fontsize=10, borderaxespad=0.2)
        title = f"{fitted(name, 90)}: {counted(len(found.days), 'rendition')}"
        axes.set(title=title, xlabel="Time from onset (ms)", ylabel="Hz")


def _facts(found: RenditionStatistics, renditions: int) -> str:
    if not found.n:
        return f"none of {renditions:,} could be measured."
    among = f"{found.n:,}" + f" of {renditions:,}" * (found.n < renditions) + " (escapes only)" * found.escapes_only
    mean, deviation = (value_text(each, found.mean) for each in (found.mean, found.sd))
    scatter = f", mean {mean}, SD {deviation}" + f", CV {100 * found.cv:.1f} %" * math.isfinite(found.cv)
    return f"n = {among}{scatter * (found.n > 1)}"


def value_text(value: float, typical: float) -> str:
    """With as many decimals as suit a measure of this size."""
    return f"{value:,.{3 if abs(typical) < 10 else 1}f}".replace("-", "−") if math.isfinite(value) else "–"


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
