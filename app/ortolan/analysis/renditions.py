"""The renditions of a type, anywhere or in a context, and their statistics by day or hour."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis.conditions import Condition
from ortolan.analysis.song_dataset import CATCH, HIT, SOUND_MEASURES, SongDataset
from ortolan.core.errors import OrtolanError

Places = NDArray[np.intp]
_LOGARITHMIC = ("amplitude_db", "snr_db", "wiener_entropy")
"""Their zero is arbitrary, so no ratio of them means anything."""


class TypeInContext(NamedTuple):
    """A type where it comes straight after and before others. None is any type."""

    label: str
    before: tuple[str | None, ...] = ()
    after: tuple[str | None, ...] = ()

    @property
    def name(self) -> str:
        """As `e[e]`, the second e of ee."""
        if not (self.before or self.after):
            return self.label
        gap = " " * any(len(each or "") > 1 for each in (*self.before, self.label, *self.after))
        return gap.join(each or "?" for each in (*self.before, f"[{self.label}]", *self.after))

    def rows_in(self, dataset: SongDataset) -> Places:
        if not (self.before or self.after):
            return dataset.rows_of(self.label)
        rows, pattern = dataset.sung, (*self.before, self.label, *self.after)
        first = np.arange(max(len(rows) - len(pattern) + 1, 0))
        for step, label in enumerate(pattern):
            if label is not None:
                first = first[
                    rows["label"][first + step] == (dataset.types.index(label) if label in dataset.types else -1)
                ]
            if step:
                first = first[rows["follows"][first + step]]
        return dataset.sung_at[first + len(self.before)]


def common_contexts(dataset: SongDataset, label: str, most: int = 4) -> list[TypeInContext]:
    """After each of the types that most often lead to it, then before each of those that it most often leads to."""
    labels, follows = dataset.sung["label"], dataset.sung["follows"][1:]
    first, second, code = labels[:-1][follows], labels[1:][follows], dataset.types.index(label)

    def commonest(codes: NDArray[Any]) -> list[tuple[str]]:
        counts = np.bincount(codes)
        return [(dataset.types[each],) for each in np.argsort(-counts, kind="stable")[:most] if counts[each]]

    contexts = [TypeInContext(label, before) for before in commonest(first[second == code])]
    return contexts + [TypeInContext(label, (), after) for after in commonest(second[first == code])]


def periods(dataset: SongDataset, chosen: Places, hourly: bool) -> Iterator[tuple[str, int | None, Places]]:
    """These rows by their recording's day, and by the clock's hour, counted from that day's start."""
    days = dataset.row_days[chosen]
    hours = (dataset.times[chosen] - days).astype("timedelta64[h]").astype(int) * hourly
    order = np.lexsort((hours, days))
    edges = np.flatnonzero((np.diff(days[order]).astype(int) != 0) | (np.diff(hours[order]) != 0)) + 1
    for part in np.split(order, edges) if len(chosen) else ():
        yield str(days[part[0]]), int(hours[part[0]]) if hourly else None, chosen[part]


class RenditionStatistics(NamedTuple):
    n: int
    mean: float
    sd: float
    cv: float
    median: float
    at_percentile: float
    escapes_only: bool
    """The hits were masked, and no catch stands for them, so what was measured is no fair sample."""


class MeasureChoices(NamedTuple):
    percentile: float = 50.0
    baseline: Condition | None = None
    """The recordings that change is counted from."""


USUAL_CHOICES = MeasureChoices()


def check_percentile(percentile: float) -> float:
    if not 0 <= percentile <= 100:
        raise OrtolanError(f"A percentile is from 0 to 100, not {percentile:g}.")
    return percentile


def fair_sample(dataset: SongDataset, chosen: Places, measure: str) -> tuple[NDArray[Any], NDArray[Any], bool]:
    """The known values, their weights, and whether they are of escapes only.

    Feedback masks exactly the renditions on one side of a threshold, so the catches also stand for the hits.
    """
    values, kinds = dataset.rows[measure][chosen].astype(float), dataset.rows["feedback"][chosen]
    known = np.isfinite(values)
    hits = np.count_nonzero(kinds == HIT) if measure in SOUND_MEASURES else 0
    weights = np.where(kinds[known] == CATCH, 1 + hits / max(int(np.count_nonzero(kinds == CATCH)), 1), 1.0)
    return values[known], weights, bool(hits and not (kinds[known] == CATCH).any())


def percentiles(values: NDArray[Any], weights: NDArray[Any], wanted: list[float]) -> list[float]:
    """As numpy's, if each value were repeated by its weight."""
    order = np.argsort(values)
    last = np.cumsum(weights[order]) - 1
    ranks = np.column_stack([last - weights[order] + 1, last]).ravel()
    return np.interp(np.array(wanted) / 100 * last[-1], ranks, values[order].repeat(2)).tolist()


def statistics(dataset: SongDataset, chosen: Places, measure: str, percentile: float = 50) -> RenditionStatistics:
    values, weights, escapes_only = fair_sample(dataset, chosen, measure)
    if not (count := len(values)):
        return RenditionStatistics(0, math.nan, math.nan, math.nan, math.nan, math.nan, escapes_only)
    mean = float(np.average(values, weights=weights))
    sd = math.sqrt(np.average((values - mean) ** 2, weights=weights) * count / (count - 1)) if count > 1 else math.nan
    median, wanted = percentiles(values, weights, [50, percentile])
    return RenditionStatistics(
        count, mean, sd, ratio(sd, mean, measure), median, math.nan if escapes_only else wanted, escapes_only
    )


def baseline_of(dataset: SongDataset, chosen: Places, measure: str, baseline: Condition | None) -> RenditionStatistics:
    inside = dataset.per_row([baseline.holds(one) for one in dataset.sources])[chosen] if baseline else slice(0)
    return statistics(dataset, chosen[inside], measure)


def change(now: RenditionStatistics, baseline: RenditionStatistics, measure: str) -> tuple[float, float, float]:
    """Of the mean: in the measure's unit, in per cent, and in the baseline's standard deviations."""
    shift = math.nan if now.escapes_only or baseline.escapes_only else now.mean - baseline.mean
    return shift, 100 * ratio(shift, baseline.mean, measure), shift / baseline.sd if baseline.sd else math.nan


def ratio(part: float, mean: float, measure: str) -> float:
    return part / mean if mean > 0 and measure not in _LOGARITHMIC else math.nan
