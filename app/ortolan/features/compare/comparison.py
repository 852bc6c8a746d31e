"""Comparing two people's labels: agreement, Cohen's kappa, bounds, confusions and the list of differences."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.edits import EditRecord
from ortolan.core.errors import OrtolanError
from ortolan.core.project_syllables import Indices
from ortolan.core.spans import Span
from ortolan.core.syllable_table import CONFIRMED, PROPOSED, REJECTED, Rows, join, take
from ortolan.core.wording import counted
from ortolan.features.compare.label_sets import LabelledRecording, LabelSet, same_audio
from ortolan.features.compare.matching import match, same_bounds
from ortolan.project.overlay import bounds

MOST_TYPES = 2000


class DifferenceKind(StrEnum):
    LABEL = "label"
    ONLY_FIRST = "only_first"
    ONLY_SECOND = "only_second"
    BOUNDS = "bounds"


KINDS = tuple(DifferenceKind)


class Difference(NamedTuple):
    file: str
    span: Span
    """The first person's, if they have a label there."""
    first: str
    second: str
    kind: DifferenceKind


@dataclass(frozen=True, eq=False)
class Differences:
    """In order of recording and time, with an entry in each array. Indexing gives a `Difference`."""

    files: Sequence[str]
    types: Sequence[str]
    recordings: Indices
    """Of `files`."""
    first: Rows
    """Labels are indices of `types`. Where a person has none, their row has label 0 and the other's bounds."""
    second: Rows
    kinds: Indices
    """Of `KINDS`."""

    def __len__(self) -> int:
        return len(self.kinds)

    def __getitem__(self, index: int) -> Difference:
        first, second = self.first[index], self.second[index]
        span, labels = (float(first["onset_s"]), float(first["offset_s"])), (first["label"], second["label"])
        names = self.types[labels[0]], self.types[labels[1]]
        return Difference(self.files[self.recordings[index]], span, *names, KINDS[self.kinds[index]])

    def count(self, kind: DifferenceKind) -> int:
        return int((self.kinds == KINDS.index(kind)).sum())


@dataclass(frozen=True, eq=False)
class Comparison:
    first: str
    second: str
    types: Sequence[str]
    """Blank, which stands for no label, and then the labels in order."""
    confusion: NDArray[np.int64]
    """How many sounds got each two `types`, with the first person's down the side."""
    shifts_ms: NDArray[np.float64]
    """How much later the second person's onset and offset lie (n, 2), for each sound that both labelled."""
    differences: Differences
    notes: Sequence[str]
    """What was left out."""
    second_records: Mapping[int, EditRecord]

    @property
    def sounds(self) -> int:
        """That either labelled."""
        return int(self.confusion.sum())

    @property
    def agreement(self) -> float:
        """The share of all `sounds` that have the same label."""
        return float(np.trace(self.confusion)) / self.sounds

    @property
    def label_agreement(self) -> float:
        """The same, of the sounds that both labelled."""
        return float(np.trace(self.confusion)) / len(self.shifts_ms) if len(self.shifts_ms) else math.nan

    @property
    def kappa(self) -> float:
        """Cohen's, of the sounds that both labelled. NaN if both used just one and the same label."""
        return _kappa(self.confusion[1:, 1:])

    @property
    def kappa_of_all(self) -> float:
        """With "no label" as one more category."""
        return _kappa(self.confusion)

    def shift_ms(self, percentile: float) -> tuple[float, float]:
        """How far apart onsets lie, and offsets, in either direction."""
        apart_ms = np.percentile(np.abs(self.shifts_ms), percentile, axis=0) if len(self.shifts_ms) else [math.nan] * 2
        return float(apart_ms[0]), float(apart_ms[1])


def compare_labels(first: LabelSet, second: LabelSet) -> Comparison:
    """A label that only one person has is a difference only where the other has checked, or rejected the sound."""
    for side in (first, second):
        if not any(CONFIRMED in one.rows["state"] or one.checked for one in side.recordings):
            raise OrtolanError(f"{side.name} has no labels by a person. Proposals are not compared.")
    pairs = [pair for pair in same_audio(first, second) if all(map(_has_work, pair))]
    if not pairs:
        named = (f"{side.name} has {next(filter(_has_work, side.recordings)).path}" for side in (first, second))
        raise OrtolanError(f"No recording was labelled by both. For example, {' and '.join(named)}.")
    # Recordings are laid end to end, so that all are matched at once.
    lengths_s = np.array([max(one.rows["offset_s"].max(initial=0) for one in pair) + 1 for pair in pairs])
    starts_s = np.r_[0, np.cumsum(lengths_s + 2)[:-1]]
    ours, theirs = (_Side(recordings, starts_s, lengths_s) for recordings in zip(*pairs, strict=True))
    types = _share_types((ours, first), (theirs, second))
    own, other = match(ours.end_to_end(), theirs.end_to_end())
    only_ours, only_theirs = ours.unmatched(own, theirs), theirs.unmatched(other, ours)

    lone = take(ours.rows, only_ours), take(theirs.rows, only_theirs)
    rows = (
        join([take(ours.rows, own), lone[0], _blank(lone[1])]),
        join([take(theirs.rows, other), _blank(lone[0]), lone[1]]),
    )
    if not len(rows[0]):
        raise OrtolanError("The two have labelled the same recordings, but no stretch of them was checked by both.")
    recordings = np.r_[ours.recordings[own], ours.recordings[only_ours], theirs.recordings[only_theirs]]
    confusion = np.bincount(rows[0]["label"] * len(types) + rows[1]["label"], minlength=len(types) ** 2)
    shifts_ms = 1000 * (bounds(rows[1]) - bounds(rows[0]))[: len(own)]
    differences = _differences([one.path for one, _ in pairs], types, recordings, *rows)
    notes = [*ours.left_out(first, len(own) + len(only_ours)), *theirs.left_out(second, len(own) + len(only_theirs))]
    figures = confusion.reshape(len(types), -1), shifts_ms
    return Comparison(first.name, second.name, types, *figures, differences, notes, second.records)


class _Side:
    """One person's labels of the shared recordings."""

    def __init__(self, recordings: Sequence[LabelledRecording], starts_s: NDArray[Any], lengths_s: NDArray[Any]):
        self._count, self._starts_s = len(recordings), starts_s
        rows = join(one.rows for one in recordings)
        places = np.repeat(np.arange(len(recordings)), [len(one.rows) for one in recordings])
        labelled, rejected = rows["state"] == CONFIRMED, rows["state"] == REJECTED
        self.rows, self.recordings = take(rows, labelled), places[labelled]
        # Two people may label one bird on different channels, so channels count only where events name them.
        named = np.bincount(places, rows["channel_number"], len(recordings)) > 0
        usual = (np.array([one.channel + 1 for one in recordings]) * named)[self.recordings]
        self._channels = np.where(self.rows["channel_number"], self.rows["channel_number"], usual)
        self._proposals = int((rows["state"] == PROPOSED).sum())
        checked = np.reshape([(at, *span) for at, one in enumerate(recordings) for span in one.checked], (-1, 3))
        at = checked[:, :1].astype(np.intp)
        checked_s = np.clip(checked[:, 1:], -1, lengths_s[at]) + starts_s[at]
        seen_s = np.r_[checked_s, bounds(rows)[rejected] + starts_s[places[rejected], None]]
        self._seen_s = np.sort(seen_s, axis=0)

    def end_to_end(self) -> Rows:
        rows = join([self.rows])
        for column in ("onset_s", "offset_s"):
            rows[column] += self._starts_s[self.recordings]
        rows["channel_number"] = self._channels
        return rows

    def unmatched(self, matched: Indices, other: "_Side") -> Indices:
        lone = np.delete(np.arange(len(self.rows)), matched)
        middles_s = bounds(take(self.rows, lone)).mean(axis=1) + self._starts_s[self.recordings[lone]]
        return lone[other.has_seen(middles_s)]

    def has_seen(self, times_s: NDArray[Any]) -> NDArray[np.bool_]:
        return np.searchsorted(self._seen_s[:, 0], times_s, "right") > np.searchsorted(self._seen_s[:, 1], times_s)

    def left_out(self, whole: LabelSet, compared: int) -> list[str]:
        counts = (
            (sum(map(_has_work, whole.recordings)) - self._count, "recording", " that the other has not labelled"),
            (len(self.rows) - compared, "label", " in audio that the other has not checked"),
            (self._proposals, "proposal", ""),
        )
        return [f"Left out of {whole.name}: {counted(count, noun)}{why}." for count, noun, why in counts if count]


def _has_work(recording: LabelledRecording) -> bool:
    return bool(recording.checked) or bool((recording.rows["state"] >= CONFIRMED).any())


def _share_types(*sides: tuple[_Side, LabelSet]) -> list[str]:
    """Number both sides' labels alike, in place."""
    used = (whole.vocabulary.names[code] for side, whole in sides for code in np.unique(side.rows["label"]).tolist())
    types = sorted({"", *used})
    if len(types) > MOST_TYPES:
        raise OrtolanError(f"There are {len(types):,} different labels, and the limit is {MOST_TYPES:,}.")
    places = {name: index for index, name in enumerate(types)}
    for side, whole in sides:
        side.rows["label"] = np.array([places.get(name, 0) for name in whole.vocabulary.names])[side.rows["label"]]
    return types


def _blank(rows: Rows) -> Rows:
    blank = join([rows])
    blank["label"], blank["edit"], blank["state"] = 0, 0, REJECTED
    return blank


def _differences(files: list[str], types: list[str], recordings: Indices, first: Rows, second: Rows) -> Differences:
    cases = {
        DifferenceKind.ONLY_FIRST: second["label"] == 0,
        DifferenceKind.ONLY_SECOND: first["label"] == 0,
        DifferenceKind.LABEL: first["label"] != second["label"],
        DifferenceKind.BOUNDS: ~same_bounds(bounds(first), bounds(second)),
    }
    kinds = np.select(list(cases.values()), list(map(KINDS.index, cases)), -1)
    found = np.flatnonzero(kinds >= 0)
    found = found[np.lexsort((first["onset_s"][found], recordings[found]))]
    return Differences(files, types, recordings[found], take(first, found), take(second, found), kinds[found])


def _kappa(confusion: NDArray[np.int64]) -> float:
    """Cohen 1960: the agreement beyond what the two people's frequencies of labels would give by chance."""
    total, chance = int(confusion.sum()), int(confusion.sum(axis=1) @ confusion.sum(axis=0))
    return (total * int(np.trace(confusion)) - chance) / (total**2 - chance) if chance < total**2 else math.nan
