"""What figures are drawn on: panels laid out in pixels, a theme's colours, and the parts that answer the pointer."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rich.cells import cell_len, set_cell_size

if TYPE_CHECKING:
    import matplotlib.figure
    from matplotlib.axes import Axes

_LETTER_WIDTH = 6.6
Draw = Callable[["Canvas"], object]
"""It is sent to a worker, so it must be picklable, and should hold summaries rather than whole datasets."""


class Figure(NamedTuple):
    name: str
    """Safe in a file's name."""
    title: str
    height: float
    draw: Draw


class Rendered(NamedTuple):
    """A figure for a screen. Places are counted from the top left."""

    pixels: NDArray[np.uint8] = np.zeros((0, 0, 4), np.uint8)
    tips: Sequence[tuple[list[float], str]] = ()
    """Left, top, width and height, with what to say when the pointer is there."""
    syllables: Sequence[tuple[NDArray[Any], NDArray[Any]]] = ()
    """The places of the dots that stand for syllables, with their rows."""
    returned: Any = None
    """By the function that drew it."""


class Canvas:
    """A pixel is one of matplotlib's points, counted from the bottom left. Its own layouts would draw twice."""

    def __init__(self, figure: "matplotlib.figure.Figure", theme: dict[str, Any], margin: float) -> None:
        self.figure, self.theme = figure, theme
        self.left = self.bottom = margin
        self.width, self.top = figure.bbox.width - 2 * margin, figure.bbox.height - margin
        self.tips: list[tuple[list[float], str]] = []
        self.syllables: list[tuple[NDArray[Any], NDArray[Any]]] = []

    def type_colour(self, index: int) -> str:
        return self.theme["types"][index % len(self.theme["types"])]

    def write(self, x: float, y: float, text: str, colour: str = "muted", **style: Any) -> None:
        x, y = self.figure.transFigure.inverted().transform((x, y))
        self.figure.text(x, y, text, color=self.theme[colour], va="center", **style)

    def heading(self, text: str, colour: str = "muted", size: float = 11, **style: Any) -> None:
        self.write(self.left, self.top - 8, fitted(text, self.width * 12.5 / size), colour, size=size, **style)
        self.top -= 2 * size

    def footnote(self, text: str) -> None:
        self.write(self.left, self.bottom + 7, fitted(text, 1.25 * self.width), size=10)
        self.bottom += 20

    def say(self, message: str, axes: "Axes | None" = None) -> None:
        """In place of a figure or panel that has nothing to show."""
        axes = axes or self.panels()[0]
        axes.set_axis_off()
        axes.text(0.5, 0.5, message, ha="center", va="center", color=self.theme["muted"], transform=axes.transAxes)

    def panels(
        self, count: int = 1, columns: int = 3, share: float = 1, margins: Sequence[float] = (52, 26, 20, 28)
    ) -> list["Axes"]:
        """A grid in the top `share` of the room that remains. `margins` are each panel's left, top, right, bottom."""
        columns, (left, top, right, bottom) = min(count, columns), margins
        width, height = self.width / columns, share * (self.top - self.bottom) / math.ceil(count / columns)
        panels, (across, up) = [], self.figure.bbox.size
        for row, column in (divmod(index, columns) for index in range(count)):
            x, y = self.left + column * width + left, self.top - (row + 1) * height + bottom
            size = max(width - left - right, 1) / across, max(height - top - bottom, 1) / up
            panels.append(axes := self.figure.add_axes((x / across, y / up, *size)))
            axes.locator_params(nbins=max(min(int(height / 45), 7), 4), steps=[1, 2, 5, 10])
            axes.xaxis.set_label_coords(0.5, -24 / axes.bbox.height)
            axes.yaxis.set_label_coords((14 - left) / axes.bbox.width, 0.5)
        self.top -= share * (self.top - self.bottom)
        return panels

    def on_screen(self, axes: "Axes", x: Any, y: Any) -> NDArray[Any]:
        """Data as (n, 2) pixels from the top left. Set the axes' limits first."""
        return axes.transData.transform(np.column_stack([x, y])) * [1, -1] + [0, self.figure.bbox.height]

    def tip(self, axes: "Axes", x: Any, y: Any, text: str) -> None:
        """For the rectangle between two x and two y."""
        corners = self.on_screen(axes, x, y)
        self.tips.append(([*corners.min(axis=0).tolist(), *np.ptp(corners, axis=0).tolist()], text))


def name_slots(axes: "Axes", names: Sequence[str], skip: bool = True) -> None:
    """Name the places 0, 1, 2 and so on. Where they are crowded, `skip` some, or else shorten all."""
    slot = axes.bbox.width / len(names)
    every = math.ceil((max(map(text_width, names)) + 6) / slot) if skip else 1
    axes.set_xticks(range(0, len(names), every), [fitted(name, every * slot) for name in names[::every]])
    axes.set_xlim(-0.5, len(names) - 0.5)


def name_days(axes: "Axes", days: Sequence[str]) -> None:
    """Without the year, where there is no room for it and it is always the same."""
    crowded = axes.bbox.width / len(days) < text_width(days[0]) + 6
    name_slots(axes, [day[5:] for day in days] if crowded and days[0][:4] == days[-1][:4] else days)


def clock_places(times: NDArray[np.datetime64]) -> NDArray[np.float64]:
    """In days, as matplotlib counts them."""
    return (times - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")


def name_clock(axes: "Axes", first: float, last: float, whole_days: bool = True) -> None:
    """One clock, from `first` to `last`, or from the midnight before to the one after."""
    from matplotlib import dates

    locator = dates.AutoDateLocator(minticks=2, maxticks=max(int(axes.bbox.width / 70), 5))
    locator.intervald[dates.DAILY] = [1, 2, 4, 7, 14, 31]  # With these, some step suits every span.
    forms = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
    larger = ["", "%b %Y", "%d %b", "%d %b", "%H:%M", "%H:%M"]
    margin = max(0.04 * (last - first), 3 / 86_400)
    axes.set_xlim((math.floor(first), math.floor(last) + 1) if whole_days else (first - margin, last + margin))
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, None, forms, None, larger, show_offset=False))
    axes.tick_params("x", length=3, pad=3)


def text_width(text: str) -> float:
    """Roughly, since an SVG's font is the viewer's."""
    return _LETTER_WIDTH * cell_len(text)


def fitted(text: str, width: float) -> str:
    """Users' text on one line, shortened if need be. A label of only spaces stays visible."""
    text = "".join(letter if letter.isprintable() else " " for letter in text[:400])
    text = f"“{text}”" if text.isspace() else text
    if text_width(text) <= width:
        return text
    kept = set_cell_size(text, max(int(width / _LETTER_WIDTH) - 1, 0)).rstrip()
    return f"{kept}…" if kept else text[:1]
