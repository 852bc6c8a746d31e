"""Laying out a lane of events so that those that overlap do not hide each other."""

from ortolan.core.spans import Span


def stacked(bounds_s: list[Span], most: int) -> list[tuple[int, int]]:
    """Events that overlap share the height. For each, its level from the top, and how many levels there are."""
    levels: list[int] = []
    counts: list[int] = []
    ends_s: list[float] = []
    for onset_s, offset_s in bounds_s:
        # Files round their times, so neighbours that touch may seem to overlap by a hair.
        onset_s += 0.05 * (offset_s - onset_s)
        if all(end_s <= onset_s for end_s in ends_s):
            counts += [len(ends_s)] * (len(levels) - len(counts))
            ends_s = []
        free = [level for level, end_s in enumerate(ends_s) if end_s <= onset_s]
        if not free and len(ends_s) < most:
            free, ends_s = [len(ends_s)], [*ends_s, offset_s]
        levels.append(level := free[0] if free else ends_s.index(min(ends_s)))
        ends_s[level] = max(ends_s[level], offset_s)
    counts += [len(ends_s)] * (len(levels) - len(counts))
    return list(zip(levels, counts, strict=True))
