"""A figure as a list of shapes, in pixels from the top left."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple
from unicodedata import east_asian_width

import numpy as np
from numpy.typing import NDArray

Colour = str | int
"""The name of a theme's colour, `ON_TYPE`, or a place in the palette of types."""
ON_TYPE = "on_type"
Points = NDArray[Any]
"""Shape (n, 2)."""
TEXT_SIZE = 12.0


class Area(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2

    def inset(self, left: float = 0, top: float = 0, right: float = 0, bottom: float = 0) -> "Area":
        width, height = max(self.width - left - right, 1), max(self.height - top - bottom, 1)
        return Area(self.left + left, self.top + top, width, height)

    def grid(self, count: int, columns: int, gap: float = 20) -> list["Area"]:
        rows = -(-count // columns)
        across, down = (self.width + gap) / columns, (self.height + gap) / max(rows, 1)
        places = (divmod(index, columns) for index in range(count))
        return [Area(self.left + x * across, self.top + y * down, across - gap, down - gap) for y, x in places]

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom


class Box(NamedTuple):
    area: Area
    colour: Colour
    opacity: float = 1.0


class Line(NamedTuple):
    points: Points
    colour: Colour
    width: float = 1.0
    """With no width, the shape is filled."""
    opacity: float = 1.0


class Dots(NamedTuple):
    points: Points
    radius: float
    colour: Colour
    opacity: float = 1.0


class Text(NamedTuple):
    x: float
    y: float
    """The middle of the letters."""
    text: str
    anchor: Literal["start", "middle", "end"] = "start"
    colour: Colour = "text"
    size: float = TEXT_SIZE
    bold: bool = False
    upwards: bool = False


class Picture(NamedTuple):
    area: Area
    levels: NDArray[np.uint8]
    """From silence to the loudest sound."""


Shape = Box | Line | Dots | Text | Picture


@dataclass
class Drawing:
    width: float
    height: float
    shapes: list[Shape] = field(default_factory=list)
    tips: list[tuple[Area, str]] = field(default_factory=list)
    """What to say when the pointer is over a part."""
    syllables: list[tuple[Points, NDArray[Any]]] = field(default_factory=list)
    """Dots that stand for syllables, with their rows."""

    def add(self, *shapes: Shape) -> None:
        self.shapes += shapes

    def segment(self, start: tuple[float, float], end: tuple[float, float], colour: Colour = "line") -> None:
        self.add(Line(np.array([start, end]), colour))

    def say(self, area: Area, message: str) -> None:
        """Stand in for a figure that has nothing to show."""
        self.add(Text(*area.centre, fitted(message, area.width), "middle", "muted"))


Draw = Callable[[Drawing, Area], object]


class Figure(NamedTuple):
    name: str
    """Safe in a file's name."""
    title: str
    height: float
    draw: Draw


def text_width(text: str, size: float = TEXT_SIZE) -> float:
    """A generous guess, since the font is the viewer's."""
    return size * sum(1.0 if letter in "mwMW@%" or east_asian_width(letter) in "WF" else 0.6 for letter in text)


def fitted(text: str, width: float, size: float = TEXT_SIZE) -> str:
    """On one line, shortened if need be. A label of only spaces stays visible."""
    text = "".join(letter if letter.isprintable() else " " for letter in text[:400])
    text = f"“{text}”" if text.isspace() else text
    if text_width(text, size) <= width:
        return text
    room = np.searchsorted(np.cumsum([text_width(letter, size) for letter in text]), width - size)
    return text[:room] + "…" if room else text[:1]
