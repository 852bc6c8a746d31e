"""Line charts of a model's accuracy."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ortolan.analysis.figures.canvas import Canvas

_COLOURS = (0, 5, 1, 2, 4)
"""Places in the palette of types that are far apart."""


class AccuracyCurve(NamedTuple):
    name: str
    x: Sequence[float]
    draws: Sequence[Sequence[float]]
    """Each draw's accuracies, from 0 to 1. Several show as faint points, with bars of one standard deviation."""


class AccuracyChart(NamedTuple):
    x_title: str
    curves: Sequence[AccuracyCurve]
    ticks: Sequence[str] = ()
    """A name for each x."""


def draw_charts(y_title: str, charts: Sequence[AccuracyChart], canvas: Canvas) -> None:
    """Side by side, under the first one's legend."""
    panels = canvas.panels(len(charts), margins=(56, 32, 14, 42))
    for (x_title, curves, ticks), axes in zip(charts, panels, strict=True):
        for index, curve in enumerate(curves):
            x, draws = np.array(curve.x, float), 100 * np.array(curve.draws)
            colour, mean = canvas.type_colour(_COLOURS[index % 5]), draws.mean(axis=0)
            if len(draws) > 1:
                x += (index - (len(curves) - 1) / 2) * 0.008 * max(np.ptp(x), 1)  # So that no bar hides another.
                axes.plot(x, draws.T, "o", color=colour, alpha=0.4, markersize=4)
                axes.errorbar(x, mean, draws.std(axis=0, ddof=1), fmt="none", color=colour, linewidth=1)
            axes.plot(x, mean, marker="osvDP"[index % 5], color=colour, linewidth=2, markersize=8, label=curve.name)
        lowest = min(100 * np.min([np.min(curve.draws) for curve in curves]), 99)
        axes.set(xlabel=x_title, ylim=(lowest - 0.06 * (100 - lowest), 100 + 0.06 * (100 - lowest)))
        axes.locator_params("x", integer=True)
        if ticks:
            axes.set_xticks(curves[0].x, ticks)
    panels[0].set_ylabel(y_title)
    canvas.figure.legend(*panels[0].get_legend_handles_labels(), loc="upper center", ncols=5, borderaxespad=0)
