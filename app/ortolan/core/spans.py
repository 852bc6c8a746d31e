"""Stretches of time, and arithmetic on sets of them."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Span = tuple[float, float]
"""Start and stop, in seconds."""

WHOLE: Span = (0.0, math.inf)
"""All of a recording, whatever its length."""
SHORT_RECORDING_S = 60.0
"""A recording up to this long is seen whole: one key, or a file with labels, checks all of it."""


def union(spans: Iterable[Span]) -> tuple[Span, ...]:
    """The same time as sorted spans that neither overlap nor touch."""
    merged: list[Span] = []
    for start, stop in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(stop, merged[-1][1]))
        elif stop > start:
            merged.append((start, stop))
    return tuple(merged)


def intersect(span: Span, spans: Sequence[Span]) -> list[Span]:
    """The parts of `span` inside `spans`, which must be a `union`."""
    start, stop = span
    parts = []
    for index in range(bisect_right(spans, start, key=lambda other: other[1]), len(spans)):
        if spans[index][0] >= stop:
            break
        parts.append((max(start, spans[index][0]), min(stop, spans[index][1])))
    return parts


def subtract(span: Span, spans: Sequence[Span]) -> list[Span]:
    """The parts of `span` outside `spans`, which must be a `union`."""
    edges = [span[0], *(edge for part in intersect(span, spans) for edge in part), span[1]]
    return [(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True) if stop > start]


def contains(spans: Sequence[Span], time_s: float) -> bool:
    """Whether a moment lies in `spans`, which must be a `union`."""
    index = bisect_right(spans, time_s, key=lambda span: span[0])
    return index > 0 and time_s <= spans[index - 1][1]


def length(spans: Iterable[Span]) -> float:
    return sum(stop - start for start, stop in spans)


def shared_s(first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
    """The time that two spans have in common. Arrays of spans (..., 2) broadcast against each other."""
    first, second = np.asarray(first, float), np.asarray(second, float)
    return np.maximum(np.minimum(first[..., 1], second[..., 1]) - np.maximum(first[..., 0], second[..., 0]), 0)


def overlap(first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
    """Intersection over union: 0 for spans that are apart, and 1 for the same span or point."""
    first, second = np.asarray(first, float), np.asarray(second, float)
    joint = np.maximum(first[..., 1], second[..., 1]) - np.minimum(first[..., 0], second[..., 0])
    return np.divide(shared_s(first, second), joint, out=np.ones(np.shape(joint)), where=joint > 0)


def overlapping_pairs(first: NDArray[Any], second: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The indices of every two spans that overlap. Both arrays (n, 2) are in order of start."""

    def starting_within(outer: NDArray[Any], inner: NDArray[Any], side: Literal["left", "right"]) -> list[NDArray[Any]]:
        begin = np.searchsorted(inner[:, 0], outer[:, 0], side)
        counts = np.maximum(np.searchsorted(inner[:, 0], outer[:, 1]) - begin, 0)
        steps = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        return [np.repeat(np.arange(len(outer)), counts), np.repeat(begin, counts) + steps]

    (a, b), (d, c) = starting_within(first, second, "left"), starting_within(second, first, "right")
    return np.concatenate([a, c]), np.concatenate([b, d])


def share_inside(bounds_s: NDArray[np.float64], union: Sequence[Span]) -> NDArray[np.float64]:
    """How much of each segment lies in a `spans.union`."""
    if not union:
        return np.zeros(len(bounds_s))
    edges_s = np.array(union)
    passed_s = np.cumsum(np.diff(edges_s) * (0, 1))
    return np.diff(np.interp(bounds_s, edges_s.ravel(), passed_s))[:, 0] / np.maximum(np.diff(bounds_s)[:, 0], 1e-9)
