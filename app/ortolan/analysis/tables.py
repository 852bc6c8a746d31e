"""Results as tidy tables: one row an observation, with its individual, its day and what it rests on."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis import syntax
from ortolan.analysis.conditions import Condition
from ortolan.analysis.song_dataset import FEEDBACK, MEASURES, SongDataset
from ortolan.core.errors import OrtolanError
from ortolan.core.songs import Role

Table = dict[str, NDArray[Any]]
"""Columns by name. Text columns hold Python strings, and NaN is unknown."""

_SUMMARIES = ("n", "mean", "sd", "median")
_FIRST_MEASURES = ["duration_ms", "gap_ms", "amplitude_db", "spectral_entropy", "pitch_hz"]
_LATER_MEASURES = [measure for measure in MEASURES if measure not in _FIRST_MEASURES]


def _texts(values: Iterable[str]) -> NDArray[Any]:
    return np.array(list(values), object)


def _names(dataset: SongDataset, codes: NDArray[Any]) -> NDArray[Any]:
    return _texts(dataset.types)[codes]


def _days(day: SongDataset) -> Table:
    found, kinds, moves = syntax.songs(day), syntax.song_types(day), syntax.transitions(day)
    motifs = day.motifs.get(day.sources[0].individual, ()) if day.sources else ()
    introductory = day.has_role(Role.INTRODUCTORY).any()
    bouts = found.whole & (found.introductory_notes < found.syllables)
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
        "transitions": moves.counts.sum(),
        "transition_entropy_bits": moves.entropy_bits,
        "calls": day.type_counts[day.has_role(Role.CALL)].sum(),
        "introductory_notes_per_song": _mean(found.introductory_notes[bouts]) if introductory else np.nan,
        "motif": ", ".join(map(day.separator.join, motifs)),
        "motifs_per_song": _mean(found.motifs[bouts]) if motifs else np.nan,
        "motif_ms": _mean(day.rows["motif_ms"][np.isfinite(day.rows["motif_ms"])]),
        "catch_songs": _in_catch_song(day)[day.sung_at[found.first]].sum(),
        "unmatched_feedback": sum(one.unmatched_events for one in day.sources),
    }
    return {name: np.array([value], object if isinstance(value, str) else None) for name, value in row.items()}


def _mean(values: NDArray[Any]) -> float:
    return float(values.mean(dtype=float)) if len(values) else np.nan


def _in_catch_song(part: SongDataset) -> NDArray[np.bool_]:
    return part.per_row([bool(one.rec and one.rec.is_catch) for one in part.sources]).astype(bool)


def _types(part: SongDataset) -> Table:
    rows, counts, moves = part.sung, part.type_counts, syntax.transitions(part)
    codes = np.flatnonzero(counts)
    ends = np.roll(rows["starts_song"], -1) & ~rows["open_after"]
    flags = {"song_starts": rows["starts_song"] & ~rows["open_before"], "song_ends": ends}
    table = {"label": _names(part, codes), "count": counts[codes], "share": counts[codes] / max(len(part.rows), 1)}
    table["proposed"] = np.bincount(part.rows["label"][part.rows["proposed"]], minlength=len(counts))[codes]
    table |= {name: np.bincount(rows["label"][flag], minlength=len(counts))[codes] for name, flag in flags.items()}
    table |= {"transitions": moves.leaving[codes], "transition_entropy_bits": moves.entropy_by_type[codes]}
    by_type = np.split(np.argsort(part.rows["label"], kind="stable"), np.cumsum(counts[codes]))[:-1]
    for measure in _FIRST_MEASURES + _LATER_MEASURES:
        values = part.rows[measure].astype(float)
        summaries = np.array([summary(values[members]) for members in by_type]).reshape(-1, len(_SUMMARIES))
        table |= {f"{measure}_{name}": column for name, column in zip(_SUMMARIES, summaries.T, strict=True)}
        table[f"{measure}_n"] = table[f"{measure}_n"].astype(int)
    return table | {"role": _texts(str(part.roles.get(part.types[code], Role.SONG)) for code in codes)}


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


def _phrases(part: SongDataset) -> Table:
    """Those that touch no hole."""
    rows = part.sung[["label", "phrase_syllables", "phrase_ms"]][np.isfinite(part.sung["phrase_ms"])]
    codes, counts = np.unique(rows["label"], return_counts=True)
    table = {"label": _names(part, codes), "count": counts}
    by_type = np.split(np.argsort(rows["label"], kind="stable"), np.cumsum(counts))[:-1]
    for name, measure in (("syllables", "phrase_syllables"), ("duration_ms", "phrase_ms")):
        summaries = np.array([summary(rows[measure][members])[1:] for members in by_type]).reshape(-1, 3)
        table |= {f"{name}_{kind}": column for kind, column in zip(_SUMMARIES[1:], summaries.T, strict=True)}
    return table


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
    """The recording, clock time and song of these rows. Songs are numbered within their recording; a call has 0."""
    owner = part.per_row(range(len(part.sources))).astype(int)[rows]
    started = np.concatenate([[0], np.cumsum(part.rows["starts_song"])])
    numbers = started[rows + 1] - started[np.cumsum(part.counts) - part.counts][owner]
    return {
        "recording": _texts(one.path for one in part.sources)[owner],
        "time": part.times[rows],
        "song": numbers * part.rows["in_song"][rows],
    }


def _tags(part: SongDataset, rows: NDArray[np.intp]) -> Table:
    names = sorted({name for one in part.sources for name in one.tags})
    return {f"tag_{name}": part.per_row(_texts(one.tags.get(name, "") for one in part.sources))[rows] for name in names}


def _songs(part: SongDataset) -> Table:
    found = syntax.songs(part)
    kinds, variants = np.full((2, len(found.first)), "", object)
    for kind in syntax.song_types(part):
        for text, members in kind.variants.items():
            kinds[members], variants[members] = kind.text, text
    return _places(part, first := part.sung_at[found.first]) | {
        "onset_s": found.onset_s,
        "offset_s": found.offset_s,
        "syllables": found.syllables,
        "proposed": np.add.reduceat(part.sung["proposed"].astype(int), found.first),
        "whole": found.whole,
        "song_type": kinds,
        "variant": variants,
        "introductory_notes": found.introductory_notes,
        "motifs": found.motifs,
        "catch": _in_catch_song(part)[first],
        **_tags(part, first),
    }


def _syllables(part: SongDataset) -> Table:
    rows = part.rows
    labels, every = _names(part, rows["label"]), np.arange(len(rows))
    previous, following = np.full((2, len(rows)), "", object)
    later = np.flatnonzero(part.sung["follows"])
    earlier, later = part.sung_at[later - 1], part.sung_at[later]
    previous[later], following[earlier] = labels[earlier], labels[later]
    return _places(part, every) | {
        "onset_s": rows["onset_s"],
        "offset_s": rows["offset_s"],
        "label": labels,
        "state": _texts(["confirmed", "proposed"])[rows["proposed"].astype(int)],
        "confidence": rows["confidence"],
        "next_label": following,
        **{measure: rows[measure] for measure in _FIRST_MEASURES},
        "previous_label": previous,
        "feedback": _texts(FEEDBACK)[rows["feedback"]],
        "masked": rows["masked"],
        "channel": rows["channel"].astype(int) + 1,
        **{measure: rows[measure] for measure in _LATER_MEASURES},
        **_tags(part, every),
    }


TABLES: dict[str, Callable[[SongDataset], Table]] = {
    "days": _days,
    "types": _types,
    "transitions": _transitions,
    "repeats": _repeats,
    "phrases": _phrases,
    "song_types": _song_types,
    "song_variants": _song_variants,
    "songs": _songs,
    "syllables": _syllables,
}
COMPARED = ("types", "transitions", "repeats", "phrases", "song_types")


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


def by_individual(dataset: SongDataset) -> Table:
    """As the table of days, over all the days of each individual."""
    parts = [(individual, own.days[0], own) for individual, own in dataset.by_individual()]
    table = _stacked(dataset, "days", "first_day", parts)
    own = [part for _, _, part in parts]
    more = {"days": [len(part.days) for part in own], "types": [np.count_nonzero(part.type_counts) for part in own]}
    return {"individual": table["individual"]} | {key: np.array(values, int) for key, values in more.items()} | table


def _stacked(dataset: SongDataset, name: str, grouping: str, parts: list[tuple[str, str, SongDataset]]) -> Table:
    if name not in TABLES:
        raise OrtolanError(f"There is no table called {name!r}. Choose one of {', '.join(TABLES)}.")
    made = []
    for individual, group, part in parts or [("", "", dataset)]:
        table = TABLES[name](part)
        count = len(next(iter(table.values()))) if parts else 0
        table = {"individual": _same(individual, count), grouping: _same(group, count), **table}
        made.append(
            {key: values[:count] for key, values in table.items()} | {"basis": _same(dataset.basis.value, count)}
        )
    return stack(made)


def stack(made: Sequence[Table]) -> Table:
    """One under the other. A tag that some lack is blank there."""
    made = [each for each in made if len(each["basis"])] or made[:1]
    keys = *dict.fromkeys(key for table in made for key in table if key != "basis"), "basis"
    columns = ([each[key] if key in each else _same("", len(each["basis"])) for each in made] for key in keys)
    return dict(zip(keys, map(np.concatenate, columns), strict=True)) if len(made) > 1 else made[0]


def _same(text: str, count: int) -> NDArray[Any]:
    return _texts([text]).repeat(count)
