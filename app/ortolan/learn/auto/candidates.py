"""Every likely way to cut a scene into syllables.

The envelope is cut at its dips into pulses. A candidate is a run of neighbouring pulses, so both the merged and the
split reading of a sound are on offer.
"""

import numpy as np
from numpy.typing import NDArray

from ortolan.learn.auto.scene import Scene
from ortolan.learn.auto.tuning import Tuning

Bounds = NDArray[np.float64]
"""Onsets and offsets (n, 2), in seconds."""

AUDIBLE_DB = 2.5
DIP_DB = 4.0
EDGE_DB = 8.0
DEPTH_DB = 30.0
GAP = 0.35
MOST_PULSES = 8


def find_candidates(scene: Scene, tuning: Tuning) -> Bounds:
    pulses = _pulses(scene)
    joinable = np.r_[0, np.cumsum(pulses[1:, 0] - pulses[:-1, 1] > GAP * tuning.typical_s)]
    runs = []
    for extra in range(MOST_PULSES):
        first = np.flatnonzero(joinable[extra:] == joinable[: max(len(joinable) - extra, 0)])[: len(pulses)]
        runs.append(np.column_stack([pulses[first, 0], pulses[first + extra, 1]]))
    bounds = np.concatenate(runs)
    length_s = bounds[:, 1] - bounds[:, 0]
    bounds = bounds[
        (length_s >= 0.5 * tuning.shortest_s) & (length_s <= 1.4 * tuning.longest_s + tuning.layout.window_s)
    ]
    return bounds[np.lexsort(bounds.T)]


def _pulses(scene: Scene) -> Bounds:
    level = np.r_[-np.inf, np.where(scene.envelope_db > AUDIBLE_DB, scene.envelope_db, -np.inf), -np.inf]
    rising = level[1:] > level[:-1]
    heights = level[1:-1][rising[:-1] & ~rising[1:]]
    if not len(heights):
        return np.empty((0, 2))
    dips = np.r_[np.flatnonzero(rising & ~np.r_[False, rising[:-1]]), len(level) - 1]
    while True:
        left, right = level[dips[:-1]], level[dips[1:]]
        leftward = left >= right
        higher = np.where(leftward, np.r_[0, heights[:-1]] >= heights, np.r_[heights[1:], 0] > heights)
        minor = np.flatnonzero(higher & (heights - np.maximum(left, right) < DIP_DB))
        if not len(minor):
            break
        heights, dips = np.delete(heights, minor), np.delete(dips, minor + ~leftward[minor])
    edge_db = np.maximum(np.minimum(EDGE_DB, (heights + AUDIBLE_DB) / 2), heights - DEPTH_DB)
    above = dips[0] + np.flatnonzero(level[dips[0] : dips[-1]] >= np.repeat(edge_db, np.diff(dips)))
    first = above[np.searchsorted(above, dips[:-1])]
    last = above[np.searchsorted(above, dips[1:]) - 1]
    return scene.start_s + scene.hop_s * (np.column_stack([first - 0.5, last + 0.5]) - 1)


def overlaps(first: Bounds, second: Bounds) -> NDArray[np.float64]:
    """Shared time over joint time (first, second)."""
    shared = np.minimum(first[:, 1:], second[:, 1]) - np.maximum(first[:, :1], second[:, 0])
    joint = np.maximum(first[:, 1:], second[:, 1]) - np.minimum(first[:, :1], second[:, 0])
    return np.maximum(shared, 0) / np.maximum(joint, 1e-9)
