"""Which types share a voice. One voice is one sound at a time, so types that may sound together need separate ones."""

from collections.abc import Sequence
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ortolan.core.proposals import ROW, Kind
from ortolan.core.songs import song_starts
from ortolan.core.spans import overlap, shared_s
from ortolan.core.syllable_table import join, take
from ortolan.learn.auto.training_data import ClippedRecording

MOST_VOICES = 3
SIMULTANEOUS = 0.5
"""Two syllables sound together if they share this much of the shorter one."""
OFTEN = 0.1
SAME_RANGE = 0.6
"""Bands that overlap by less, on a logarithmic scale, tell two sounds apart."""
FEWEST_BOXES = 3
SAME_SOUND = 0.3
"""Rows of two voices are one sound if the product of their overlaps in time and in frequency is higher."""


def group_types(recordings: Sequence[ClippedRecording]) -> list[set[str]]:
    """Types are parted if their boxes lie in different ranges, and they are sung at once or never in one song."""
    types, counts = np.unique([label for each in recordings for label in each.labels], return_counts=True)
    together, linked = np.zeros((2, len(types), len(types)))
    boxes: list[list[NDArray[np.float64]]] = [[] for _ in types]
    for recording in recordings:
        if np.isnan(recording.bands_hz).all():
            continue
        kinds, bounds_s = np.searchsorted(types, recording.labels), recording.bounds_s
        for kind, band_hz in zip(kinds, recording.bands_hz, strict=True):
            boxes[kind] += [] if np.isnan(band_hz[0]) else [band_hz]
        lengths_s = np.diff(bounds_s)[:, 0]
        for lag in range(1, 5):
            shared = shared_s(bounds_s[:-lag], bounds_s[lag:]) / np.minimum(lengths_s[:-lag], lengths_s[lag:])
            np.add.at(together, (kinds[:-lag], kinds[lag:]), shared > SIMULTANEOUS)
        np.add.at(linked, (kinds[:-1], kinds[1:]), ~song_starts(bounds_s, recording.song_gap_s)[1:])
    boxed = np.array([len(each) >= FEWEST_BOXES for each in boxes])
    ranges = np.log(np.array([np.median(each, axis=0) if each else (1, 1) for each in boxes]) + 100)
    differ = (overlap(ranges[:, None], ranges) < SAME_RANGE) & np.outer(boxed, boxed)
    at_once = differ & (together + together.T >= np.maximum(OFTEN * np.minimum.outer(counts, counts), 2))

    # Types that are linked through songs are one singer's. Singers stay together unless all their ranges differ.
    singer = (linked + linked.T + np.eye(len(types))) > 0
    for _ in range(len(types).bit_length()):
        singer = singer @ singer
    apart = at_once | ~(singer @ ~differ @ singer)
    voices: list[list[int]] = []
    for kind in np.argsort(-counts, kind="stable").tolist():
        if all(apart[kind, voice].any() for voice in voices) and len(voices) < MOST_VOICES:
            voices.append([kind])
        else:
            min(voices, key=lambda voice: (apart[kind, voice].sum(), differ[kind, voice].mean())).append(kind)
    return [set(types[voice].tolist()) for voice in voices]


def without_duplicates(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """All voices' rows. A sound that several claim goes to the surest, and one voice's syllable is no other's doubt."""
    keep = [np.ones(len(rows), bool) for rows in parts]
    for own, other in permutations(range(len(parts)), 2):
        rows, rivals = parts[own], parts[other][parts[other]["kind"] != Kind.MISS]
        if not len(rivals):
            continue
        rivals = rivals.take(
            np.searchsorted(rivals["onset_s"], rows["onset_s"]) + np.arange(-2, 3)[:, None], mode="clip"
        )
        in_time = overlap(*(np.stack([each["onset_s"], each["offset_s"]], axis=-1) for each in (rows, rivals)))
        in_band = overlap(rows["band_hz"], rivals["band_hz"])
        in_band[(rows["band_hz"][:, 1] == 0) | (rivals["band_hz"][..., 1] == 0)] = 1
        surer = rivals["probabilities"][..., 0] > rows["probabilities"][:, 0]
        keep[own] &= ~np.any(surer & (in_time * in_band > SAME_SOUND), axis=0)
    return join(map(take, parts, keep), ROW)
