"""Scales, ticks and labels."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis.figures.drawing import Area, Drawing, Text, fitted, text_width
from ortolan.core.spans import Span

TICK_SIZE = 11.0


class Axes(NamedTuple):
    area: Area
    across: Span
    up: Span

    def x(self, value: Any) -> Any:
        return self.area.left + (value - self.across[0]) / (self.across[1] - self.across[0]) * self.area.width

    def y(self, value: Any) -> Any:
        return self.area.bottom - (value - self.up[0]) / (self.up[1] - self.up[0]) * self.area.height

    def points(self, x: Any, y: Any) -> NDArray[Any]:
        return np.column_stack([self.x(np.asarray(x)), self.y(np.asarray(y))])

    def values_at(self, x: float, y: float) -> tuple[float, float]:
        across = np.interp(x, (self.area.left, self.area.right), self.across)
        return float(across), float(np.interp(y, (self.area.top, self.area.bottom), self.up[::-1]))


def ticks(span: Span, most: float, whole: bool = False) -> dict[float, str]:
    """Round values within the span, with their texts."""
    rough = (span[1] - span[0]) / max(most, 2.5)
    power = 10.0 ** math.floor(math.log10(rough))
    step = max(next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough), whole)
    decimals = max(-math.floor(math.log10(step) + 1e-9), 0)
    values = (index * step for index in range(math.ceil(span[0] / step), math.floor(span[1] / step) + 1))
    return {value: f"{value:,.{decimals}f}".replace("-", "−") for value in values}


def padded(values: NDArray[Any]) -> Span:
    low, high = float(values.min()), float(values.max())
    margin = max(0.06 * (high - low), 0.002 * abs(high), 0.001)
    return low - margin, high + margin


def from_zero(values: Any) -> Span:
    return 0.0, 1.08 * float(np.nan_to_num(values).max(initial=0)) or 1.0


def plot_area(drawing: Drawing, area: Area, across: Span, up: Span, title: str = "", whole: bool = False) -> Axes:
    """Draw a title, the vertical scale and its grid, leaving room below for the other scale."""
    if title:
        drawing.add(Text(area.left, area.top + 8, fitted(title, area.width), bold=True))
    axes = Axes(area.inset(48, 26 if title else 6, 6, 22), across, up)
    left, right = axes.area.left, axes.area.right
    for value, text in ticks(up, min(axes.area.height / 20, 4 + axes.area.height / 90), whole).items():
        drawing.segment((left, axes.y(value)), (right, axes.y(value)))
        drawing.add(Text(left - 6, axes.y(value), text, "end", "muted", TICK_SIZE))
    drawing.segment((left, axes.area.bottom), (right, axes.area.bottom), "faint")
    return axes


def name_slots(drawing: Drawing, axes: Axes, names: Sequence[str], skip: bool = True) -> None:
    """Name the slots 0 to 1, 1 to 2 and so on. Where they are crowded, `skip` some, or else shorten all."""
    slot = axes.area.width / max(len(names), 1)
    every = math.ceil((max(text_width(name, TICK_SIZE) for name in names) + 6) / slot) if skip and names else 1
    for index in range(0, len(names), every):
        text = fitted(names[index], every * slot, TICK_SIZE)
        if axes.x(index + 0.5) + text_width(text, TICK_SIZE) / 2 < axes.area.right + 12:
            drawing.add(Text(axes.x(index + 0.5), axes.area.bottom + 12, text, "middle", "muted", TICK_SIZE))


def name_days(drawing: Drawing, axes: Axes, days: Sequence[str]) -> None:
    """Without the year, where there is no room for it and it is always the same."""
    crowded = axes.area.width / len(days) < text_width(days[0], TICK_SIZE) + 6
    name_slots(drawing, axes, [day[5:] for day in days] if crowded and days[0][:4] == days[-1][:4] else days)
