"""Everything in one recording that could be put to a person, as one small array."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ortolan.core import syllable_table
from ortolan.core.songs import song_starts
from ortolan.core.spans import overlap, overlapping_pairs, union
from ortolan.core.syllable_table import CONFIRMED, PROPOSED, Rows, SyllableTable, take
from ortolan.core.syllables import OtherVersion
from ortolan.features.compare.matching import could_be_one
from ortolan.features.review.outlier_scores import UNKNOWN
from ortolan.learn.evaluation.held_out import LabelError
from ortolan.project.overlay import Derived, bounds, on_channel, unclaimed, within
from ortolan.project.project import Project
from ortolan.project.recordings import Recording
from ortolan.project.settings import REVIEWED, SONG_GAP

Candidates = NDArray[Any]

SETTLED, PROPOSAL, UNFAMILIAR, MARK, MISS, LABEL, BLANK, STRETCH, VERSION = range(9)
"""Kinds of candidate. A settled one is a person's label, which only shows what is usual. The last four are disputes:
of a person's label, of a sound that they left blank, of several such sounds in a row, and by another person."""

CANDIDATE = np.dtype(
    [
        ("onset_s", "f8"),
        ("offset_s", "f8"),
        ("recording", "i4"),
        ("label", "i4"),
        ("rival", "i4"),
        ("before", "i4"),
        ("after", "i4"),
        ("confidence", "f4"),
        ("risk", "f4"),
        ("individual", "i2"),
        ("kind", "u1"),
    ],
    align=True,
)
"""Labels are vocabulary codes. `rival` is the likeliest other type, and `before` and `after` are 0 at a song's ends
and `UNKNOWN` beside a mark. `confidence` is the model's in its own guess, and `risk` the chance that what the user
sees here is wrong."""

_SAME_SOUND = 0.5
_DISPUTED_ABOVE = 0.5
_UNHEARD_RISK = 0.05
_LEAST_MARK_RISK = 0.3
"""A mark is a hole in the song even where no type fits it."""
_SHORTEST_STRETCH, _LONGEST_STRETCH = 3, 12


join = partial(syllable_table.join, dtype=CANDIDATE)


class CandidateFinder:
    """Makes the candidates of one project's recordings."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._individuals: dict[str, int] = {}

    def candidates(
        self,
        recording: Recording,
        table: SyllableTable,
        derived: Derived | None,
        unseen: Callable[[], list[int]] = list,
        label_errors: Sequence[LabelError] = (),
    ) -> Candidates:
        """`table` includes the rejections. `unseen` gives the ids of labels that are newer than the model."""
        rows = take(table.rows, _is_offered(table.rows) | (table.rows["state"] == CONFIRMED))
        candidates = _shown(rows, gap_s := self._project.setting(SONG_GAP), here := on_channel(rows, recording.channel))
        if (open_ := candidates["kind"] == SETTLED).any():
            open_ &= ~within(rows, self._project.setting(REVIEWED, recording.id))
            open_ &= here & (rows["offset_s"] > rows["onset_s"])
            if derived is not None:
                _dispute(candidates, rows, open_, derived)
                if (disputed := candidates["kind"] == LABEL).any():
                    candidates["kind"][disputed & np.isin(rows["id"], unseen())] = SETTLED
            self._add_label_errors(candidates, open_, label_errors)
        if derived is not None:
            misses, checked = unanswered(derived.misses, table, recording.channel), recording.checked
            parts = [candidates, _unshown(take(misses, ~within(misses, checked)) if checked else misses, MISS)]
            if checked:
                heard = take(derived.found, within(derived.found, checked) & (derived.found["state"] == PROPOSED))
                parts.append(_blanks(unanswered(heard, table, recording.channel), table, gap_s))
            candidates = join(parts)
        candidates["recording"] = recording.id
        candidates["individual"] = self._individuals.setdefault(recording.individual, len(self._individuals))
        return candidates

    def of_versions(self, recording: int, versions: Sequence[OtherVersion]) -> Candidates:
        """`rival` is the other person's label. Either of the two may be right."""
        candidates = np.zeros(len(versions), CANDIDATE)
        candidates["onset_s"], candidates["offset_s"] = np.transpose([each.span for each in versions])
        candidates["rival"] = [self._project.vocabulary.code(each.label) for each in versions]
        candidates["recording"], candidates["kind"], candidates["risk"] = recording, VERSION, 0.5
        return candidates

    def _add_label_errors(
        self, candidates: Candidates, open_: NDArray[np.bool_], label_errors: Sequence[LabelError]
    ) -> None:
        code = self._project.vocabulary.code
        for label_error in label_errors:
            index = int(np.searchsorted(candidates["onset_s"], label_error.span[0]))
            if index < len(candidates) and open_[index] and candidates["label"][index] == code(label_error.label):
                candidates["kind"][index], candidates["rival"][index] = LABEL, code(label_error.suggestion)
                candidates["risk"][index] = candidates["confidence"][index] = label_error.confidence


def unanswered(rows: Rows, table: SyllableTable, channel: int) -> Rows:
    """Those of a model's rows where the table has no decision, proposal or mark."""
    if not len(rows):
        return rows
    claims = take(table.rows, (table.decided | _is_offered(table.rows)) & on_channel(table.rows, channel))
    return unclaimed(rows, claims, np.zeros((0, 2)))


def _is_offered(rows: Rows) -> NDArray[np.bool_]:
    return (rows["state"] == PROPOSED) | rows["marked"]


def _best_match(rows: Rows, among: Rows) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """For each row, the index of the one in `among` that overlaps it best, and their common over their joint length."""
    own, other = overlapping_pairs(bounds(rows), bounds(among))
    shares = overlap(bounds(rows)[own], bounds(among)[other]) * could_be_one(rows, own, among, other)
    best, most, order = np.zeros(len(rows), np.intp), np.zeros(len(rows)), np.lexsort((-shares, own))
    order = order[np.unique(own[order], return_index=True)[1]]
    best[own[order]], most[own[order]] = other[order], shares[order]
    return best, most


def _new(rows: Rows) -> Candidates:
    candidates = np.zeros(len(rows), CANDIDATE)
    for column in ("onset_s", "offset_s", "label", "confidence"):
        candidates[column] = rows[column]
    candidates["rival"] = rows["guesses"][:, 1]
    return candidates


def _shown(rows: Rows, gap_s: float, here: NDArray[np.bool_]) -> Candidates:
    """Only the rows that are `here`, on the channel that is labelled, make a sequence."""
    candidates = _new(rows)
    # A proposal that came from a file without its confidence is as doubtful as can be known.
    risks = 1 - rows["confidence"]
    candidates["risk"] = np.where(risks == risks, risks, 0.5)
    candidates["kind"] = np.where(
        rows["state"] == PROPOSED, np.where(rows["unfamiliar"], UNFAMILIAR, PROPOSAL), SETTLED
    )
    if (marked := rows["marked"]).any():
        candidates["kind"][marked], candidates["confidence"][marked] = MARK, np.nan
        candidates["rival"][marked] = rows["guesses"][marked, 0]
        candidates["risk"][marked] = np.maximum(rows["probabilities"][marked].sum(axis=1), _LEAST_MARK_RISK)
    sung = np.flatnonzero(here)
    in_song, labels = ~song_starts(bounds(rows)[sung], gap_s)[1:], np.where(marked, UNKNOWN, rows["label"])[sung]
    candidates["before"][sung[1:]], candidates["after"][sung[:-1]] = labels[:-1] * in_song, labels[1:] * in_song
    candidates["before"][~here] = candidates["after"][~here] = UNKNOWN
    return candidates


def _unshown(rows: Rows, kind: int) -> Candidates:
    candidates = _new(rows)
    candidates["kind"], candidates["risk"] = kind, rows["probabilities"].sum(axis=1)
    return candidates


def _dispute(candidates: Candidates, rows: Rows, open_: NDArray[np.bool_], derived: Derived) -> None:
    """Mark in place the labels on sounds that the model gives another name, or does not hear at all."""
    index, share = _best_match(rows, derived.found)
    unheard = open_ & (share == 0) & (_best_match(rows, derived.misses)[1] == 0)
    candidates["kind"][unheard], candidates["risk"][unheard], candidates["confidence"][unheard] = (
        LABEL,
        _UNHEARD_RISK,
        np.nan,
    )
    if len(derived.found):
        heard = take(derived.found, index)
        other = open_ & (share >= _SAME_SOUND) & (heard["label"] != candidates["label"]) & ~heard["unfamiliar"]
        other &= heard["confidence"] > _DISPUTED_ABOVE
        candidates["kind"][other], candidates["rival"][other] = LABEL, heard["label"][other]
        candidates["risk"][other] = candidates["confidence"][other] = heard["confidence"][other]


def _blanks(heard: Rows, table: SyllableTable, gap_s: float) -> Candidates:
    """A run of sounds with no decision between them is one question, since someone stopped half way."""
    singles = _unshown(take(heard, ~heard["unfamiliar"] & (heard["confidence"] > _DISPUTED_ABOVE)), BLANK)
    if len(heard) < _SHORTEST_STRETCH:
        return singles
    decisions_before = np.searchsorted(table.onsets_s[table.rows["state"] >= CONFIRMED], heard["onset_s"])
    apart = song_starts(bounds(heard), gap_s)[1:] | (np.diff(decisions_before) > 0)
    runs = [run for run in np.split(heard, np.flatnonzero(apart) + 1) if len(run) >= _SHORTEST_STRETCH]
    pieces = [piece for run in runs for piece in np.array_split(run, -(-len(run) // _LONGEST_STRETCH))]
    stretches = np.zeros(len(pieces), CANDIDATE)
    stretches["kind"] = STRETCH
    stretches["onset_s"] = [piece["onset_s"][0] for piece in pieces]
    stretches["offset_s"] = [piece["offset_s"][-1] for piece in pieces]
    stretches["risk"] = stretches["confidence"] = [piece["confidence"].mean() for piece in pieces]
    return join([stretches, take(singles, ~within(singles, union(map(tuple, bounds(stretches).tolist()))))])
