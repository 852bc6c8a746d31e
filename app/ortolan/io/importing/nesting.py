"""A table in which some labels, such as `song`, span the others."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ortolan.core.syllables import SAME_BOUNDS_S, Annotation, Syllable
from ortolan.io.formats.base import SourceFile

NESTED, TWO_TIERS, ONE_TIER = "nested", "two-tiers", "one-tier"
OUTER_TIER = "songs"


def split_if_nested(source: SourceFile, annotation: Annotation) -> Annotation:
    """Only on the user's word, since a long call can lie over another bird's syllables too."""
    rows = annotation.syllables
    if not any(row.offset_s > later.offset_s - SAME_BOUNDS_S for row, later in pairwise(rows)):
        return annotation
    onsets, offsets = np.array([row.span for row in rows]).T
    first, last = np.searchsorted(onsets, onsets - SAME_BOUNDS_S), np.searchsorted(onsets, offsets)
    ends = np.sort(offsets)
    within = np.minimum(last - first, np.searchsorted(ends, offsets + SAME_BOUNDS_S) - np.searchsorted(ends, onsets))
    spanning = Counter(row.label for row, count in zip(rows, within.tolist(), strict=True) if count > 2)
    counts = Counter(row.label for row in rows)
    outer = {label for label, times in spanning.items() if label and 2 * times > counts[label]}
    outer = {label for label in outer if _spans_their_frequencies(rows, label)}
    if not outer or 2 * sum(counts[label] for label in outer) > len(rows):
        return annotation
    text = f"The labels {', '.join(map(repr, sorted(outer)[:3]))} span others. Should they be a tier of their own?"
    source.ask(NESTED, text, (TWO_TIERS, ONE_TIER), TWO_TIERS)
    if source.answers.get(NESTED) != TWO_TIERS:
        return annotation
    above = Annotation(tuple(row for row in rows if row.label in outer), annotation.checked)
    return replace(
        annotation, syllables=tuple(row for row in rows if row.label not in outer), tiers={OUTER_TIER: above}
    )


def _spans_their_frequencies(rows: Sequence[Syllable], label: str) -> bool:
    """Another species' long call has a box at frequencies of its own."""
    own, others = (
        [row.band_hz for row in rows if row.band_hz and (row.label == label) is side] for side in (True, False)
    )
    if not (own and others):
        return True
    low_hz, high_hz = np.median(np.nan_to_num(np.array(own, float)), axis=0)
    middles_hz = np.nan_to_num(np.array(others, float)).mean(axis=1)
    return bool(np.mean((low_hz <= middles_hz) & (middles_hz <= high_hz)) > 0.9)
