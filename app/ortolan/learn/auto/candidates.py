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


def find_candidates(normalised: NormalisedBlock, frontend: Frontend) -> Bounds:
    """Those inside the block's own part, in order of offset."""
    pulses = find_pulses(normalised)
    start_s, stop_s = normalised.block.own
    pulses = np.clip(pulses, start_s, min(stop_s, normalised.block.end_s))
    pulses = pulses[pulses[:, 1] > pulses[:, 0]]
    if not len(pulses):
        return pulses
    gaps_s = pulses[1:, 0] - pulses[:-1, 1]
    longest_s = 1.5 * frontend.longest_s + 2 * frontend.layout.window_s
    runs = [_runs(gaps_s, -np.inf, WIDEST_GAP * frontend.typical_s, MOST_PULSES)]
    runs += [
        _runs(gaps_s, share * frontend.typical_s, WIDEST_GAP * frontend.typical_s, 2) for share in (0.02, 0.07, 0.2)
    ]
    runs.append(_runs(gaps_s, WIDEST_GAP * frontend.typical_s, np.inf, 1))
    last, first = np.divmod(np.unique(np.concatenate(runs) @ (1, len(pulses))), len(pulses))
    bounds = np.column_stack([pulses[first, 0], pulses[last, 1]])
    length_s = bounds[:, 1] - bounds[:, 0]
    return bounds[(length_s >= 0.5 * frontend.shortest_s) & (length_s <= longest_s * (1 + (first == last)))]


def _runs(gaps_s: NDArray[np.float64], bridged_s: float, widest_s: float, most: int) -> NDArray[np.intp]:
    """First and last pulse of each run of up to `most` pieces, where gaps up to `bridged_s` do not part pieces."""
    breaks = np.flatnonzero(gaps_s > bridged_s)
    firsts, lasts = np.append(0, breaks + 1), np.append(breaks, len(gaps_s))
    phrases = np.append(0, np.cumsum(gaps_s[breaks] > widest_s))
    reach = np.minimum(np.arange(len(firsts))[:, None] + np.arange(most), len(firsts) - 1)
    piece, extra = np.nonzero(phrases[reach] == phrases[:, None])
    return np.column_stack([firsts[piece], lasts[reach[piece, extra]]])


def find_pulses(normalised: NormalisedBlock) -> Bounds:
    level = np.full(len(normalised.envelope_db) + 2, -np.inf, np.float32)
    np.copyto(level[1:-1], normalised.envelope_db, where=normalised.envelope_db > AUDIBLE_DB)
    rising = level[1:] > level[:-1]
    peaks = level[1:-1][rising[:-1] & ~rising[1:]]
    if not len(peaks):
        return np.empty((0, 2))
    dips = np.append(np.flatnonzero(rising & ~np.append(False, rising[:-1])), len(level) - 1)
    # A peak joins a higher neighbour across a shallow dip, until only deep dips are left.
    while True:
        left, right = level[dips[:-1]], level[dips[1:]]
        leftward = left >= right
        beside = np.concatenate([[0], peaks, [0]])
        lower = np.where(leftward, beside[:-2] >= peaks, beside[2:] > peaks)
        minor = np.flatnonzero(lower & (peaks - np.maximum(left, right) < DIP_DB))
        if not len(minor):
            break
        peaks, dips = np.delete(peaks, minor), np.delete(dips, minor + ~leftward[minor])
    edges_db = np.minimum(EDGE_DB, (peaks + AUDIBLE_DB) / 2)
    above = dips[0] + np.flatnonzero(level[dips[0] : dips[-1]] >= np.repeat(edges_db, np.diff(dips)))
    at = np.searchsorted(above, dips)
    # `level` leads the frames by one, and a frame reaches half a hop to either side.
    return normalised.block.start_s + normalised.block.hop_s * np.column_stack(
        [above[at[:-1]] - 1.5, above[at[1:] - 1] - 0.5]
    )
