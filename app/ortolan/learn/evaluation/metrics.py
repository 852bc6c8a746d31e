"""Comparing proposals with people's labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from ortolan.core.spans import contains, overlap, union
from ortolan.core.syllables import Syllable
from ortolan.learn.labeller import TrainingRecording

LEAST_OVERLAP = 0.3
"""The share of their joint length that two syllables must have in common to be the same sound."""


class Pair(NamedTuple):
    """One sound. Without `true` the proposal is extra, and without `found` the syllable was missed."""

    true: Syllable | None
    found: Syllable | None

    @property
    def is_right(self) -> bool:
        return self.true is not None and self.found is not None and self.true.label == self.found.label

    @property
    def syllable(self) -> Syllable:
        """The person's where there is one."""
        syllable = self.true or self.found
        assert syllable is not None
        return syllable


def pair(truth: Sequence[Syllable], found: Sequence[Syllable]) -> list[Pair]:
    """Every syllable of both sides once, in order of time, matched one to one with the best overlaps first."""
    partner: dict[int, int] = {}
    taken: set[int] = set()
    for _, true_index, found_index in sorted(_overlapping(truth, found), reverse=True):
        if true_index not in partner and found_index not in taken:
            partner[true_index] = found_index
            taken.add(found_index)
    pairs = [Pair(true, found[partner[index]] if index in partner else None) for index, true in enumerate(truth)]
    pairs += [Pair(None, extra) for index, extra in enumerate(found) if index not in taken]
    return sorted(pairs, key=lambda one: one.syllable.span)


def edit_distance(first: Sequence[str], second: Sequence[str]) -> int:
    """The fewest insertions, deletions and substitutions of whole labels between two sequences."""
    codes = {label: code for code, label in enumerate({*first, *second})}
    return Levenshtein.distance([codes[label] for label in first], [codes[label] for label in second])


def pairs_edit_distance(pairs: Sequence[Pair]) -> int:
    return edit_distance([one.true.label for one in pairs if one.true], [one.found.label for one in pairs if one.found])


def pair_with_labels(recording: TrainingRecording, found: Sequence[Syllable]) -> list[Pair]:
    """As `pair`, without the extra proposals that lie where nobody has looked."""
    known = union([*recording.checked, *recording.rejected])
    return [one for one in pair(recording.syllables, found) if one.true or contains(known, one.syllable.middle_s)]


def _overlapping(truth: Sequence[Syllable], found: Sequence[Syllable]) -> list[tuple[float, int, int]]:
    """(overlap, index in truth, index in found) for all that overlap enough, in one sweep through time."""
    sides = (truth, found)
    starts = sorted((one.onset_s, side, index) for side in (0, 1) for index, one in enumerate(sides[side]))
    sounding: list[list[int]] = [[], []]
    met = []
    for onset_s, side, index in starts:
        others = sides[1 - side]
        sounding[1 - side] = [other for other in sounding[1 - side] if others[other].offset_s >= onset_s]
        met += [(other, index) if side else (index, other) for other in sounding[1 - side]]
        sounding[side].append(index)
    bounds_s = np.reshape([(truth[first].span, found[second].span) for first, second in met], (-1, 2, 2))
    shares = overlap(bounds_s[:, 0], bounds_s[:, 1]).tolist()
    return [(share, *indices) for share, indices in zip(shares, met, strict=True) if share >= LEAST_OVERLAP]
