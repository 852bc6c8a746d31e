"""Every likely way to cut a normalised block into syllables.

The envelope is cut at its dips into pulses. A candidate is a run of neighbouring pulses, so both the merged and the
split reading of a sound are on offer.
"""

import numpy as np
from numpy.typing import NDArray

from ortolan.learn.auto.blocks import NormalisedBlock
from ortolan.learn.auto.frontend import Frontend

Bounds = NDArray[np.float64]
"""Onsets and offsets (n, 2), in seconds."""

AUDIBLE_DB = 2.5
DIP_DB = 5.0
"""A dip this deep parts two pulses."""
EDGE_DB = 8.0
"""Where a pulse starts and ends, unless it is too faint to reach well above this."""
WIDEST_GAP = 0.35
"""Within a syllable, in typical lengths."""
MOST_PULSES = 6
"""Longer runs, as in trills, start and end only at the clearest breaks."""
READINGS = {-np.inf: MOST_PULSES, 0.02: 2, 0.07: 2, 0.2: 2, WIDEST_GAP: 1}
"""Gaps up to each width do not part pieces, and so many pieces in a row may be one syllable."""
BRIDGED, PIECES = np.array(list(READINGS)), np.array(list(READINGS.values()))


def find_candidates(normalised: NormalisedBlock, frontend: Frontend) -> Bounds:
    """Those inside the block's own part, in order of offset."""
    pulses = find_pulses(normalised)
    start_s, stop_s = normalised.block.own
    pulses = pulses.clip(start_s, min(stop_s, normalised.block.end_s))
    pulses = pulses[pulses[:, 1] > pulses[:, 0]]
    if not len(pulses):
        return pulses
    gaps_s = pulses[1:, 0] - pulses[:-1, 1]
    longest_s = 1.5 * frontend.longest_s + 2 * frontend.layout.window_s
    last, first = np.divmod(np.unique(_runs(gaps_s / frontend.typical_s)), len(pulses))
    bounds = np.column_stack([pulses[first, 0], pulses[last, 1]])
    length_s = bounds[:, 1] - bounds[:, 0]
    return bounds[(length_s >= 0.5 * frontend.shortest_s) & (length_s <= longest_s * (1 + (first == last)))]


def _runs(gaps: NDArray[np.float64]) -> NDArray[np.intp]:
    """Each run of pieces in all the `READINGS`, as its last pulse times the number of pulses plus its first."""
    gaps = np.concatenate([gaps, [np.inf]])
    reading, lasts = np.nonzero(gaps > BRIDGED[:, None])
    firsts = np.concatenate([[0], lasts[:-1] + 1]) % len(gaps)
    ends = gaps[lasts] > WIDEST_GAP
    phrases = ends.cumsum() - ends
    extra = np.arange(MOST_PULSES)
    reach = np.minimum(np.arange(len(lasts))[:, None] + extra, len(lasts) - 1)
    possible = (phrases[reach] == phrases[:, None]) & (extra < PIECES[reading, None])
    return (lasts[reach] * len(gaps) + firsts[:, None])[possible]


def find_pulses(normalised: NormalisedBlock) -> Bounds:
    level = np.full(len(normalised.envelope_db) + 2, -np.inf, np.float32)
    np.copyto(level[1:-1], normalised.envelope_db, where=normalised.envelope_db > AUDIBLE_DB)
    rising = level[1:] > level[:-1]
    peaks = level[1:-1][rising[:-1] & ~rising[1:]]
    if not len(peaks):
        return np.empty((0, 2))
    dips = np.concatenate([rising[:1], rising[1:] & ~rising[:-1], [True]]).nonzero()[0]
    # A peak joins a higher neighbour across a shallow dip, until only deep dips are left.
    while True:
        left, right = level[dips[:-1]], level[dips[1:]]
        leftward = left >= right
        beside = np.concatenate([[0], peaks, [0]])
        lower = np.where(leftward, beside[:-2] >= peaks, beside[2:] > peaks)
        shallow = lower & (peaks - np.maximum(left, right) < DIP_DB)
        if not len(minor := shallow.nonzero()[0]):
            break
        kept = np.ones(len(dips), bool)
        kept[minor + ~leftward[minor]] = False
        peaks, dips = peaks[~shallow], dips[kept]
    edges_db = np.minimum(EDGE_DB, (peaks + AUDIBLE_DB) / 2)
    above = dips[0] + np.flatnonzero(level[dips[0] : dips[-1]] >= edges_db.repeat(dips[1:] - dips[:-1]))
    at = np.searchsorted(above, dips)
    # `level` leads the frames by one, and a frame reaches half a hop to either side.
    return normalised.block.start_s + normalised.block.hop_s * np.column_stack(
        [above[at[:-1]] - 1.5, above[at[1:] - 1] - 0.5]
    )
