"""The arrows between nodes on a ring, and where their numbers go."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis.figures.drawing import Colour, Drawing, Line, Points

Point = NDArray[Any]


class Arc(NamedTuple):
    path: Points
    spots: Points
    """Where its number may go."""


def bow(start: Point, end: Point, centre: Point, radius: float, onwards: bool) -> Arc:
    """From rim to rim.

    The step `onwards` to the next node follows the ring. Others dip inside it, clear of the nodes between, and keep
    to their left, so that the arrow back takes another way.
    """
    (across, down), middle = end - start, (start + end) / 2
    left = np.array([down, -across])
    control = middle + 0.08 * left + (0 if onwards else 0.45 * (centre - middle))
    along = np.linspace(0, 1, 100)[:, None]
    path = (1 - along) ** 2 * start + 2 * along * (1 - along) * control + along**2 * end
    clear = (np.hypot(*(path - start).T) > radius) & (np.hypot(*(path - end).T) > radius + 2)
    spots = path[[50]] + 15 * left / np.hypot(*left) if onwards else path[[40, 50, 32, 60, 24, 68]]
    return Arc(path[clear][::-3][::-1] if clear.sum() > 6 else path, spots)


def loop(place: Point, outwards: Point, radius: float) -> Arc:
    angles = math.atan2(outwards[1], outwards[0]) + np.linspace(-2.5, 2.35, 30)
    path = place + 1.55 * radius * outwards + 0.8 * radius * np.column_stack([np.cos(angles), np.sin(angles)])
    return Arc(path, place + outwards[None] * (2.35 * radius + 11))


def clear_spots(curves: Sequence[Arc]) -> list[Point]:
    """For each curve, the spot that is clearest of the numbers before it, and then of the other curves."""
    chosen: list[Point] = []
    for curve in curves:
        paths = [other.path for other in curves if other is not curve]
        room = 2 * _distances(curve.spots, chosen, 24) + _distances(curve.spots, paths, 12)
        chosen.append(curve.spots[room.argmax()])
    return chosen


def _distances(spots: Points, obstacles: Sequence[Points], enough: float) -> NDArray[Any]:
    points = np.vstack([np.zeros((0, 2)), *obstacles])
    return np.linalg.norm(spots[:, None] - points, axis=2).min(axis=1, initial=enough)


def draw(drawing: Drawing, path: Points, share: float, colour: Colour) -> None:
    width, tip = 0.8 + 3 * share, path[-1]
    head = 6 + 1.2 * width
    base = np.flatnonzero(np.hypot(*(path - tip).T) >= 0.8 * head).max(initial=0)
    direction = (tip - path[base]) / max(np.hypot(*(tip - path[base])), 1e-6)
    back, wing = tip - head * direction, 0.45 * head * np.array([direction[1], -direction[0]])
    shaft = np.vstack([path[:base], tip - 0.9 * head * direction])
    drawing.add(Line(shaft, colour, width), Line(np.array([tip, back + wing, back - wing]), colour, 0))
