"""Making a `SongDataset` from the rows of a project's recordings."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis.feedback import with_feedback
from ortolan.analysis.motifs import with_motifs
from ortolan.analysis.song_dataset import MEASURES, ROW, Basis, RecordingCoverage, SongDataset
from ortolan.core.songs import SONG_GAP_S, Role, song_starts
from ortolan.core.syllable_table import CONFIRMED, PROPOSED, REJECTED, Rows, join, take

_LEAST_OVERLAP_S = 0.002
"""Bounds that were rounded, or drawn to touch, overlap by less."""
_MOST_COMPARED = 32


def collect(
    recordings: Sequence[tuple[RecordingCoverage, Rows]],
    names: Sequence[str],
    basis: Basis,
    song_gap_s: float = SONG_GAP_S,
    roles: Mapping[str, Role] = {},
    motifs: Sequence[Sequence[str]] = (),
    feedback_s: float = 0.1,
) -> SongDataset:
    """From each recording's table rows, whose label codes are places in `names`.

    Sounds without a usable label stay in view until the songs are cut, so that they leave holes and not false joins.
    """
    sources, lengths = _with_clock([source for source, _ in recordings]), [len(rows) for _, rows in recordings]
    sounds, owner = join(rows for _, rows in recordings), np.repeat(np.arange(len(sources)), lengths)
    stretch, near_start, near_stop = _stretches(sources, lengths, sounds, song_gap_s)
    channel, number = np.repeat([one.channel for one in sources], lengths).astype(int), sounds["channel_number"]
    channel = np.where(
        (number > 0) & (number <= np.repeat([one.channels for one in sources], lengths)), number - 1, channel
    )
    # Each channel of a recording is a sequence of its own, since it may hold another singer.
    track = owner << 8 | channel
    counting = np.flatnonzero((stretch >= 0) & (sounds["state"] != REJECTED))
    counting = counting[np.argsort(track[counting], kind="stable")]
    if not np.array_equal(counting, np.arange(len(sounds))):
        sounds, track = take(sounds, counting), track[counting]

    named = (sounds["state"] == CONFIRMED) | ((sounds["state"] == PROPOSED) & (basis is Basis.PROPOSALS))
    named &= sounds["label"] > 0
    apart = np.array([roles.get(name) in (Role.CALL, Role.OTHER) for name in names], bool)
    in_song = ~(named & apart[sounds["label"]])
    kept, sung = sounds if named.all() else take(sounds, named), counting[in_song]
    present = sorted(np.flatnonzero(np.bincount(kept["label"])).tolist(), key=names.__getitem__)
    codes = np.zeros(len(names), np.int32)
    codes[present] = np.arange(len(present))

    unmeasured = np.zeros(1, ROW)
    unmeasured[list(MEASURES)] = np.nan
    rows = take(unmeasured, np.zeros(len(kept), np.intp))
    for name in ("onset_s", "offset_s", "band_hz"):
        rows[name] = kept[name]
    rows["label"], rows["channel"], rows["in_song"] = codes[kept["label"]], track[named] & 255, in_song[named]
    rows["recording"] = np.array([one.id for one in sources], np.int64)[track[named] >> 8]
    rows["proposed"], rows["masked"] = kept["state"] == PROPOSED, _overlapped(sounds, track)[named]
    rows["confidence"] = np.where(rows["proposed"], kept["confidence"], np.nan)
    rows["duration_ms"] = 1000 * (kept["offset_s"] - kept["onset_s"])
    bounds_s = np.column_stack([sounds["onset_s"], sounds["offset_s"]])[in_song]
    first = song_starts(bounds_s, song_gap_s, track[in_song])
    links = _links(bounds_s, named[in_song], first, stretch[sung], near_start[sung], near_stop[sung])
    for name, values in links.items():
        rows[name][rows["in_song"]] = values
    counts = np.bincount(track[named] >> 8, minlength=len(sources))
    dataset = SongDataset(basis, song_gap_s, tuple(names[code] for code in present), sources, counts, rows, roles)
    return with_motifs(with_feedback(dataset, feedback_s), motifs)


def _links(
    bounds_s: NDArray[Any],
    named: NDArray[np.bool_],
    first: NDArray[np.bool_],
    stretch: NDArray[np.intp],
    near_start: NDArray[np.bool_],
    near_stop: NDArray[np.bool_],
) -> dict[str, NDArray[Any]]:
    """The columns that join each named sound to its neighbours."""
    follows = ~first & named & np.roll(named, 1) & (stretch == np.roll(stretch, 1))
    leads, last = np.roll(follows, -1), np.roll(first, -1)
    return {
        "gap_ms": 1000 * np.where(leads, np.roll(bounds_s[:, 0], -1) - bounds_s[:, 1], np.nan)[named],
        "starts_song": np.diff(np.cumsum(first)[named], prepend=0) > 0,
        "follows": follows[named],
        "open_before": (~follows & (~first | near_start))[named],
        "open_after": (~leads & (~last | near_stop))[named],
    }


def _overlapped(sounds: Rows, track: NDArray[Any]) -> NDArray[np.bool_]:
    """Which share time with another sound of their track, and frequencies too if both are boxes."""
    onsets_s, offsets_s, (low_hz, high_hz) = sounds["onset_s"], sounds["offset_s"], sounds["band_hz"].T
    found, first = np.zeros(len(sounds), bool), np.arange(len(sounds))
    for lag in range(1, _MOST_COMPARED + 1):
        first = first[first + lag < len(sounds)]
        first = first[
            (track[first + lag] == track[first]) & (onsets_s[first + lag] < offsets_s[first] - _LEAST_OVERLAP_S)
        ]
        second = first + lag
        clear = np.maximum(low_hz[first], low_hz[second]) >= np.minimum(high_hz[first], high_hz[second])
        clear &= (high_hz[first] > 0) & (high_hz[second] > 0)
        found[first[~clear]] = found[second[~clear]] = True
    # A sound that spans still more is taken to mask them all.
    along_s = track * (offsets_s.max(initial=0) + 1) + onsets_s
    stops = np.searchsorted(along_s, (along_s + offsets_s - onsets_s)[first] - _LEAST_OVERLAP_S)
    starts = np.minimum(first + _MOST_COMPARED + 1, stops)
    depth = np.bincount(starts, minlength=len(sounds) + 1) - np.bincount(stops, minlength=len(sounds) + 1)
    return found | (np.cumsum(depth)[:-1] > 0)


def _with_clock(sources: Sequence[RecordingCoverage]) -> tuple[RecordingCoverage, ...]:
    """Recorders that wait for sound keep little else, so a recording stands for the time until the next one."""
    timed = []
    for _, run in groupby(sources, lambda one: (one.individual, one.time.date())):
        day = list(run)
        waits_s = [(later.time - one.time).total_seconds() for one, later in pairwise(day)] + [0.0]
        # If the recordings would overlap, these are the times at which they were copied.
        true = sum(waits_s) >= sum(one.duration_s for one in day[:-1]) / 2
        for one, wait_s in zip(day, waits_s, strict=True):
            timed.append(one._replace(stands_for_s=max(wait_s, one.duration_s) if true else math.nan))
    return tuple(timed)


def _stretches(
    sources: Sequence[RecordingCoverage], lengths: Sequence[int], sounds: Rows, gap_s: float
) -> tuple[NDArray[np.intp], NDArray[np.bool_], NDArray[np.bool_]]:
    """Which covered span holds each sound (-1 for none), and whether its song could go on in audio left out."""
    stretch = np.zeros(len(sounds), np.intp)
    near_start, near_stop = np.zeros((2, len(sounds)), bool)
    stop = 0
    for source, length in zip(sources, lengths, strict=True):
        part, stop = slice(stop, stop + length), stop + length
        if not source.covered:
            stretch[part] = -1
        elif not source.whole:
            onsets, offsets = sounds["onset_s"][part], sounds["offset_s"][part]
            starts, stops = np.transpose(source.covered)
            middles = (onsets + offsets) / 2
            index = np.searchsorted(starts, middles, "right") - 1
            stretch[part] = np.where(middles <= stops[index], index, -1)
            near_start[part] = onsets - np.where(starts > 0, starts, -math.inf)[index] <= gap_s
            near_stop[part] = np.where(stops < source.duration_s, stops, math.inf)[index] - offsets <= gap_s
    return stretch, near_start, near_stop
