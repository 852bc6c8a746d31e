"""A measure of one type over days, and the average spectrogram on which its pitch window is marked."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis.acoustics import Average
from ortolan.analysis.figures.axes import TICK_SIZE, Axes, name_days, padded, plot_area, ticks
from ortolan.analysis.figures.drawing import Area, Box, Dots, Drawing, Line, Picture, Points, Text, fitted
from ortolan.analysis.figures.overview import Colours
from ortolan.analysis.pitch import PitchWindow
from ortolan.analysis.song_dataset import SongDataset
from ortolan.analysis.tables import summary

DOTS_NOTE = "A dot is a syllable, placed by its time within the day. Bars are each day’s median and quartiles."
COLUMNS = 3
_MOST_DOTS = 6000
_SPOT = 10


class Series:
    """The renditions of one type by one individual that have this measure."""

    def __init__(self, dataset: SongDataset, label: str, measure: str, colours: Colours) -> None:
        chosen = dataset.rows_of(label)
        self._renditions, self._colour, self._days = len(chosen), colours.get(label, 0), dataset.days
        chosen = chosen[np.isfinite(dataset.rows[measure][chosen])]
        self.label, self.rows = label, dataset.rows.take(chosen)
        self._values = self.rows[measure]
        places = {day: index for index, day in enumerate(self._days)}
        starts = [
            (places.get(one.day, 0), 3600 * one.time.hour + 60 * one.time.minute + one.time.second)
            for one in dataset.sources
        ]
        self._day, clock_s = np.array(starts)[dataset.per_row(range(len(starts)))[chosen]].T
        self._clock_s = clock_s + self.rows["onset_s"]

    @property
    def facts(self) -> str:
        count, mean, deviation, _ = summary(self._values)
        among = f"{count:,}" if count == self._renditions else f"{count:,} of {self._renditions:,}"
        decimals = 3 if abs(mean) < 2 else 1
        spread = f", mean {mean:,.{decimals}f}, SD {deviation:,.{decimals}f}".replace("-", "−")
        return f"n = {among}{spread if count > 1 else ''}"

    def draw(self, drawing: Drawing, area: Area) -> None:
        name = fitted(self.label, 90)
        if not len(self.rows):
            drawing.say(area, f"{name}: none of {self._renditions:,} could be measured.")
            return
        axes = plot_area(drawing, area, (0, len(self._days)), padded(self._values), f"{name}: {self.facts}")
        days, firsts, day_of = np.unique(self._day, return_index=True, return_inverse=True)
        dawn_s, dusk_s = (end.reduceat(self._clock_s, firsts)[day_of] for end in (np.minimum, np.maximum))
        from_middle = (self._clock_s - (dawn_s + dusk_s) / 2) / np.maximum(dusk_s - dawn_s, 1e-3)
        points = axes.points(self._day + 0.5 + 0.8 * from_middle, self._values)
        shown = _thinned(points, min(_MOST_DOTS, round(area.width * area.height / 40)))
        radius = 2.8 if len(points) < 1500 and area.width > 400 else 1.8
        drawing.add(Dots(points[shown], radius, self._colour, 0.7))
        drawing.syllables.append((points[shown], self.rows.take(shown)))
        half = min(0.3 * axes.area.width / len(self._days), 22)
        for day, values in zip(days.tolist(), np.split(self._values, firsts[1:]), strict=True):
            x, (low, middle, high) = axes.x(day + 0.5), axes.y(np.percentile(values, [25, 50, 75]))
            drawing.add(Line(np.array([(x, low), (x, high)]), "text", min(1.5, half)))
            drawing.add(Line(np.array([(x - half, middle), (x + half, middle)]), "text", 2))
        if half > 10:
            for edge in axes.x(np.arange(1, len(self._days))):
                drawing.segment((edge, axes.area.top), (edge, axes.area.bottom))
        name_days(drawing, axes, self._days)


def over_days(series: Sequence[Series], drawing: Drawing, area: Area) -> None:
    drawing.add(Text(area.left, area.bottom - 6, fitted(DOTS_NOTE, 1.2 * area.width, 11), "start", "muted", TICK_SIZE))
    panels = area.inset(bottom=20).grid(len(series), min(len(series), COLUMNS), 14)
    for one, panel in zip(series, panels, strict=True):
        one.draw(drawing, panel)


def _thinned(points: Points, most: int) -> NDArray[np.intp]:
    """A fair sample, which shows where dots are dense, and a dot for each spot that it misses, so outliers stay."""
    across, down = (points // _SPOT).astype(np.int64).T
    order = np.random.default_rng(0).permutation(len(points))
    firsts = np.unique(((across << 20) + down)[order], return_index=True)[1]
    return np.union1d(order[:most], order[firsts])


def spectrogram(average: Average, window: PitchWindow | None, drawing: Drawing, area: Area) -> Axes:
    axes = Axes(area.inset(44, 6, 6, 38), average.span_ms, (0, average.top_hz))
    inner = axes.area
    drawing.add(
        Picture(inner, average.image),
        Text(area.left + 6, inner.centre[1], "Frequency (kHz)", "middle", "muted", TICK_SIZE, upwards=True),
        Text(inner.centre[0], inner.bottom + 30, "Time from onset (ms)", "middle", "muted", TICK_SIZE),
    )
    for value, text in ticks((0, average.top_hz / 1000), inner.height / 30).items():
        drawing.segment((inner.left - 4, axes.y(1000 * value)), (inner.left, axes.y(1000 * value)), "faint")
        drawing.add(Text(inner.left - 7, axes.y(1000 * value), text, "end", "muted", TICK_SIZE))
    for value, text in ticks(average.span_ms, inner.width / 40).items():
        drawing.segment((axes.x(value), inner.bottom), (axes.x(value), inner.bottom + 4), "faint")
        drawing.add(Text(axes.x(value), inner.bottom + 13, text, "middle", "muted", TICK_SIZE))
    if window:
        left, right = axes.x(np.clip([window.start_ms, window.stop_ms], *axes.across))
        top, bottom = axes.y(np.clip([window.high_hz, window.low_hz], *axes.up))
        corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)])
        drawing.add(Box(Area(left, top, right - left, bottom - top), "accent", 0.1))
        drawing.add(Line(corners, "panel", 4, 0.8), Line(corners, "accent", 2))
    return axes
