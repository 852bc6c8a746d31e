"""Tables of experiments: measures and hit rates by day or hour, pitch contours, and who shares which song type."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from ortolan.analysis import syntax
from ortolan.analysis.conditions import Condition
from ortolan.analysis.feedback import HitCounts
from ortolan.analysis.pitch import Contours
from ortolan.analysis.renditions import (
    USUAL_CHOICES,
    MeasureChoices,
    Places,
    RenditionStatistics,
    TypeInContext,
    baseline_of,
    change,
    periods,
    statistics,
)
from ortolan.analysis.song_dataset import MEASURES, SongDataset
from ortolan.analysis.tables import Table

_Groups = Iterator[tuple[tuple[Any, ...], Places]]


def measures(
    dataset: SongDataset,
    chosen: Sequence[TypeInContext],
    choices: MeasureChoices = USUAL_CHOICES,
    hourly: bool = False,
    conditions: Sequence[Condition] = (),
    only: Iterable[str] = MEASURES,
) -> Table:
    """A row for each individual, type, measure and period; or condition, if there are any."""
    rows, wanted = [], list(only)
    for individual, own in dataset.with_inferred.by_individual():
        for each in chosen:
            groups = list(_groups(own, places := each.rows_in(own), hourly, conditions))
            for measure in (measure for measure in wanted if np.isfinite(own.rows[measure][places]).any()):
                baseline = baseline_of(own, places, measure, choices.baseline)
                for group, members in groups:
                    found = statistics(own, members, measure, choices.percentile)
                    shift = change(found, baseline, measure)
                    rows.append((individual, *group, each.name, measure, *found, choices.percentile, *shift))
    names = "label", "measure", *RenditionStatistics._fields, "percentile", "change", "change_percent", "change_sd"
    return _table(dataset, ("individual", *_grouping(hourly, conditions), *names), rows)


def feedback(
    dataset: SongDataset,
    contexts: Sequence[TypeInContext] = (),
    hourly: bool = False,
    conditions: Sequence[Condition] = (),
) -> Table:
    """A row for each individual, target and period. The targets in these `contexts` have rows too."""
    rows = []
    for individual, own in dataset.with_inferred.by_individual():
        for each in dict.fromkeys([*map(TypeInContext, own.targets), *contexts]):
            places = each.rows_in(own)
            for group, members in _groups(own, places[own.rows["feedback"][places] > 0], hourly, conditions):
                rows.append((individual, *group, each.name, *HitCounts.of(own, members)))
    return _table(dataset, ("individual", *_grouping(hourly, conditions), "label", *HitCounts._fields), rows)


def pitch_contours(dataset: SongDataset, contours: Mapping[tuple[str, str], Contours]) -> Table:
    """`contours` are by individual and type."""
    rows = [
        (
            individual,
            found.days[row],
            label,
            found.recordings[row],
            found.onsets_s[row],
            found.times_ms[column],
            found.pitches_hz[row, column],
        )
        for (individual, label), found in contours.items()
        for row, column in np.argwhere(np.isfinite(found.pitches_hz)).tolist()
    ]
    return _table(dataset, ("individual", "day", "label", "recording", "onset_s", "time_ms", "pitch_hz"), rows)


def song_types_by_individual(dataset: SongDataset) -> dict[str, dict[str, int]]:
    """How often each individual sang each song type. The most widely shared come first."""
    counts: dict[str, dict[str, int]] = defaultdict(dict)
    for individual, own in dataset.by_individual():
        for kind in syntax.song_types(own):
            counts[kind.text][individual] = kind.songs
    return dict(sorted(counts.items(), key=lambda item: (-len(item[1]), -sum(item[1].values()), item[0])))


def shared_song_types(dataset: SongDataset) -> Table:
    """A row for each song type, and a column of counts for each individual."""
    names = dataset.individuals
    counts = song_types_by_individual(dataset).items()
    rows = [(text, len(own), *(own.get(name, 0) for name in names)) for text, own in counts]
    return _table(dataset, ("song_type", "individuals", *(f"songs_{name}" for name in names)), rows)


def song_sharing(dataset: SongDataset) -> Table:
    """A row for each pair of individuals. `sharing` is twice the shared song types over the sum of theirs."""
    own: dict[str, set[str]] = {name: set() for name in dataset.individuals}
    for text, counts in song_types_by_individual(dataset).items():
        for name in counts:
            own[name].add(text)
    rows = []
    for (first, ours), (second, theirs) in combinations(own.items(), 2):
        shared = sorted(ours & theirs)
        sharing = 2 * len(shared) / (len(ours) + len(theirs) or np.nan)
        rows.append((first, second, len(ours), len(theirs), len(shared), sharing, ", ".join(shared)))
    return _table(dataset, ("first", "second", "first_types", "second_types", "shared", "sharing", "song_types"), rows)


def _grouping(hourly: bool, conditions: Sequence[Condition]) -> tuple[str, ...]:
    return ("condition",) if conditions else ("day", "hour") if hourly else ("day",)


def _groups(dataset: SongDataset, places: Places, hourly: bool, conditions: Sequence[Condition]) -> _Groups:
    for condition in conditions:
        yield (condition.name,), places[dataset.per_row([condition.holds(one) for one in dataset.sources])[places]]
    for day, hour, members in () if conditions else periods(dataset, places, hourly):
        yield (day, hour) if hourly else (day,), members


def _table(dataset: SongDataset, names: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> Table:
    columns = [*zip(*rows, strict=True), (dataset.basis.value,) * len(rows)] if rows else [()] * (len(names) + 1)
    arrays = (np.array(each, object if not each or isinstance(each[0], str) else None) for each in columns)
    return dict(zip((*names, "basis"), arrays, strict=True))
