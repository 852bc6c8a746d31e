"""Results as tidy tables: one row an observation, with its individual, its day and what it rests on."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis import syntax
from ortolan.analysis.conditions import Condition
from ortolan.analysis.song_dataset import MEASURES, SongDataset
from ortolan.core.errors import OrtolanError

Table = dict[str, NDArray[Any]]
"""Columns by name. Text columns hold Python strings, and NaN is unknown."""

_SUMMARIES = ("n", "mean", "sd", "median")


def _texts(values: Iterable[str]) -> NDArray[Any]:
    return np.array(list(values), object)


def _names(dataset: SongDataset, codes: NDArray[Any]) -> NDArray[Any]:
    return _texts(dataset.types)[codes]


def _days(day: SongDataset) -> Table:
    found, kinds = syntax.songs(day), syntax.song_types(day)
    row = {
        "recordings": len(day.sources),
        "recordings_used": sum(bool(one.covered) for one in day.sources),
        "audio_used_s": float(sum(one.covered_s for one in day.sources)),
        "syllables": len(day.rows),
        "proposed": day.rows["proposed"].sum(),
        "songs": len(found.first),
        "whole_songs": found.whole.sum(),
        "song_types": len(kinds),
        "song_variants": sum(len(kind.variants) for kind in kinds),
        **syntax.rates(day)._asdict(),
        "transitions": day.rows["follows"].sum(),
        "transition_entropy_bits": syntax.transitions(day).entropy_bits,
    }
    return {name: np.array([value]) for name, value in row.items()}


def _types(part: SongDataset) -> Table:
    rows, counts, moves = part.rows, part.type_counts, syntax.transitions(part)
    codes = np.flatnonzero(counts)
    ends = np.roll(rows["starts_song"], -1) & ~rows["open_after"]
    flags = {"proposed": rows["proposed"], "song_starts": rows["starts_song"] & ~rows["open_before"], "song_ends": ends}
    table = {"label": _names(part, codes), "count": counts[codes], "share": counts[codes] / max(len(rows), 1)}
    table |= {name: np.bincount(rows["label"][flag], minlength=len(counts))[codes] for name, flag in flags.items()}
    table |= {"transitions": moves.leaving[codes], "transition_entropy_bits": moves.entropy_by_type[codes]}
    by_type = np.split(np.argsort(rows["label"], kind="stable"), np.cumsum(counts[codes]))[:-1]
    for measure in MEASURES:
        values = rows[measure].astype(float)
        summaries = np.array([summary(values[members]) for members in by_type]).reshape(-1, len(_SUMMARIES))
        table |= {f"{measure}_{name}": column for name, column in zip(_SUMMARIES, summaries.T, strict=True)}
        table[f"{measure}_n"] = table[f"{measure}_n"].astype(int)
    return table


def summary(values: NDArray[Any]) -> tuple[int, float, float, float]:
    """The number, mean, standard deviation and median of those that are known."""
    known = np.sort(values[np.isfinite(values)]).astype(float)
    if not (count := len(known)):
        return 0, np.nan, np.nan, np.nan
    return count, known.mean(), known.std(ddof=1) if count > 1 else np.nan, known[[(count - 1) // 2, count // 2]].mean()


def _transitions(part: SongDataset) -> Table:
    moves = syntax.transitions(part)
    pair = {"from": _names(part, moves.first), "to": _names(part, moves.second)}
    return pair | {"count": moves.counts, "probability": moves.probability}


def _repeats(part: SongDataset) -> Table:
    runs = syntax.repeats(part)
    share = runs.counts / np.bincount(runs.label, runs.counts)[runs.label]
    return {"label": _names(part, runs.label), "length": runs.length, "count": runs.counts, "share": share}


def _song_types(part: SongDataset) -> Table:
    kinds = syntax.song_types(part)
    counts = np.array([kind.songs for kind in kinds], int)
    return {
        "song_type": _texts(kind.text for kind in kinds),
        "count": counts,
        "share": counts / max(counts.sum(), 1),
        "variants": np.array([len(kind.variants) for kind in kinds], int),
    }


def _song_variants(part: SongDataset) -> Table:
    rows = [(kind.text, text, len(songs)) for kind in syntax.song_types(part) for text, songs in kind.variants.items()]
    counts = np.array([row[2] for row in rows], int)
    texts = {"song_type": _texts(row[0] for row in rows), "variant": _texts(row[1] for row in rows)}
    return texts | {"count": counts, "share": counts / max(counts.sum(), 1)}


def _places(part: SongDataset, rows: NDArray[np.intp]) -> Table:
    """The recording, clock time and song of these rows. Songs are numbered within their recording."""
    owner = part.per_row(range(len(part.sources))).astype(int)[rows]
    started = np.concatenate([[0], np.cumsum(part.rows["starts_song"])])
    after = np.rint(part.rows["onset_s"][rows] * 1000).astype("timedelta64[ms]")
    return {
        "recording": _texts(one.path for one in part.sources)[owner],
        "time": np.array([one.time for one in part.sources], "datetime64[ms]")[owner] + after,
        "song": started[rows + 1] - started[np.cumsum(part.counts) - part.counts][owner],
    }


def _songs(part: SongDataset) -> Table:
    found = syntax.songs(part)
    kinds, variants = np.full((2, len(found.first)), "", object)
    for kind in syntax.song_types(part):
        for text, members in kind.variants.items():
            kinds[members], variants[members] = kind.text, text
    return _places(part, found.first) | {
        "onset_s": found.onset_s,
        "offset_s": found.offset_s,
        "syllables": found.syllables,
        "proposed": np.add.reduceat(part.rows["proposed"].astype(int), found.first),
        "whole": found.whole,
        "song_type": kinds,
        "variant": variants,
    }


def _syllables(part: SongDataset) -> Table:
    rows = part.rows
    labels = _names(part, rows["label"])
    return _places(part, np.arange(len(rows))) | {
        "onset_s": rows["onset_s"],
        "offset_s": rows["offset_s"],
        "label": labels,
        "state": _texts(["confirmed", "proposed"])[rows["proposed"].astype(int)],
        "confidence": rows["confidence"],
        "next_label": np.where(np.roll(rows["follows"], -1), np.roll(labels, -1), ""),
        **{measure: rows[measure] for measure in MEASURES},
    }


TABLES: dict[str, Callable[[SongDataset], Table]] = {
    "days": _days,
    "types": _types,
    "transitions": _transitions,
    "repeats": _repeats,
    "song_types": _song_types,
    "song_variants": _song_variants,
    "songs": _songs,
    "syllables": _syllables,
}
COMPARED = ("types", "transitions", "repeats", "song_types")


def by_day(dataset: SongDataset, name: str) -> Table:
    """One of `TABLES`, for each individual and day."""
    parts = [(individual, day, part) for (individual, day), part in dataset.by_day()]
    return _stacked(dataset, name, "day", parts)


def by_condition(dataset: SongDataset, name: str, conditions: Sequence[Condition]) -> Table:
    """One of `COMPARED`, for each individual and condition."""
    parts = [
        (individual, condition.name, own.where(condition.holds))
        for individual, own in dataset.by_individual()
        for condition in conditions
    ]
    return _stacked(dataset, name, "condition", parts)


def _stacked(dataset: SongDataset, name: str, grouping: str, parts: list[tuple[str, str, SongDataset]]) -> Table:
    if name not in TABLES:
        raise OrtolanError(f"There is no table called {name!r}. Choose one of {', '.join(TABLES)}.")
    columns = defaultdict(list)
    for individual, group, part in parts or [("", "", dataset)]:
        table = TABLES[name](part)
        count = len(next(iter(table.values()))) if parts else 0
        for key, text in (("individual", individual), (grouping, group)):
            columns[key].append(_texts([text]).repeat(count))
        for key, values in table.items():
            columns[key].append(values[:count])
        columns["basis"].append(_texts([str(dataset.basis)]).repeat(count))
    return {key: np.concatenate(values) for key, values in columns.items()}
