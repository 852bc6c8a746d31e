"""What the user sees: the decisions, plus whatever is derived that no decision covers."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.proposals import Kind, Proposals
from ortolan.core.songs import song_starts
from ortolan.core.spans import Span, overlap, overlapping_pairs, shared_s
from ortolan.core.syllable_table import (
    COLUMNS,
    PROPOSED,
    REJECTED,
    UNLABELLED,
    Rows,
    SyllableTable,
    Vocabulary,
    join,
    merge,
    take,
)
from ortolan.core.syllables import Syllable

SLIGHT_OVERLAP = 0.3
"""Up to this share of a proposal is trimmed off where a decision overlaps it. With more, it is hidden."""

_OFFER = ("label", "confidence", "guesses", "probabilities", "unfamiliar", "marked", "state")


class Derived(NamedTuple):
    """A model's output for one recording, under the types' present names."""

    found: Rows
    """Proposals, and unlabelled rows for the marks and blanks."""
    misses: Rows
    """Sounds that the model left out without being sure."""
    named: Rows
    """Names for unlabelled segments whose bounds are given."""


def derive(found: Proposals, named: Proposals, vocabulary: Vocabulary, names: Mapping[str, str]) -> Derived:
    codes = np.array([*(vocabulary.code(names.get(name, name)) for name in found.types), 0])
    offered = found.rows["kind"] != Kind.MISS
    parts = take(found.rows, offered), take(found.rows, ~offered), named.rows
    return Derived(*(_proposal_rows(rows, codes) for rows in parts))


def segment_rows(bounds_s: Sequence[Span]) -> Rows:
    rows = np.zeros(len(bounds_s), COLUMNS)
    rows["onset_s"], rows["offset_s"] = np.reshape(bounds_s, (-1, 2)).T
    return rows


def overlay(
    stored: SyllableTable, checked: Sequence[Span], derived: Derived | None, segments: Rows | None, channel: int = 0
) -> SyllableTable:
    """Rejections are included. Imported rows that are no decisions yield to proposals, outside checked spans.

    What is derived belongs to `channel`, so events on other channels neither hide it nor yield to it.
    """
    if derived is None and segments is None:
        return stored
    rows, decided, spans = stored.rows, stored.decided, np.reshape(checked, (-1, 2))
    if derived is not None and segments is None and not (len(rows) or checked):
        return stored.with_rows(derived.found)
    here = on_channel(rows, channel)
    parts = [rows]
    if derived is not None:
        inside = within(rows, checked)
        keep = decided | inside | ~here
        unnamed = ((rows["state"] == UNLABELLED) & ~inside & here)[keep]
        parts = [
            offer_names(take(rows, keep), unnamed, derived),
            unclaimed(derived.found, take(rows, decided & here), spans),
        ]
    if segments is not None:
        taken = (bounds(part)[on_channel(part, channel)] for part in parts)
        parts.append(uncovered(segments, np.concatenate([spans, *taken])))
    return stored.with_rows(merge(*parts))


def with_cutoff(table: SyllableTable, cutoff: float, song_gap_s: float) -> SyllableTable:
    """Proposals with less confidence become marks if their song has anything surer, and else are left out."""
    if (
        not cutoff
        or not (low := (table.rows["state"] == PROPOSED) & (table.rows["confidence"] < np.float32(cutoff))).any()
    ):
        return table
    rows = join([table.rows])
    sounds = np.flatnonzero(rows["state"] != REJECTED)
    songs, in_song = np.cumsum(song_starts(bounds(rows)[sounds], song_gap_s)), np.zeros(len(rows), bool)
    in_song[sounds] = np.isin(songs, songs[(~low & (rows["label"] != 0))[sounds]])
    rows["state"][low], rows["label"][low], rows["marked"][low] = UNLABELLED, 0, True
    return table.with_rows(take(rows, ~low | in_song | rows["pinned"]))


def on_channel(rows: Rows, channel: int) -> NDArray[np.bool_]:
    return (rows["channel_number"] == 0) | (rows["channel_number"] == channel + 1)


def unclaimed(rows: Rows, decisions: Rows, checked: NDArray[Any]) -> Rows:
    """The rows that neither covers. A box claims no other box that lies at other frequencies."""
    boxed, boxes = rows["band_hz"][:, 1] > 0, decisions["band_hz"][:, 1] > 0
    if not (boxed.any() and boxes.any()):
        return uncovered(rows, np.concatenate([bounds(decisions), checked]))
    plain = uncovered(take(rows, ~boxed), np.concatenate([bounds(decisions), checked]))
    rows, drawn = (
        merge(uncovered(take(rows, boxed), np.concatenate([bounds(decisions)[~boxes], checked]))),
        take(decisions, boxes),
    )
    own, other = overlapping_pairs(spans := bounds(rows), bounds(drawn))
    covered = shared_s(spans[own], bounds(drawn)[other]) > SLIGHT_OVERLAP * np.diff(spans[own])[:, 0]
    covered &= same_range(rows["band_hz"][own], drawn["band_hz"][other])
    return merge(plain, take(rows, ~np.isin(np.arange(len(rows)), own[covered])))


def same_range(first_hz: NDArray[Any], second_hz: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether bands (..., 2) share more than a little of the narrower."""
    narrower = np.minimum(np.diff(first_hz), np.diff(second_hz))[..., 0]
    return shared_s(first_hz, second_hz) >= SLIGHT_OVERLAP * narrower


def cut_afresh(stored: SyllableTable, checked: Sequence[Span]) -> NDArray[np.bool_]:
    """The imported segments that give way when a recording is segmented again."""
    return (stored.rows["state"] == UNLABELLED) & ~stored.decided & ~within(stored.rows, checked)


def offer_names(rows: Rows, chosen: NDArray[np.bool_], derived: Derived) -> Rows:
    """Turn the chosen rows into proposals in place: by the name made for their bounds, else the closest proposal's."""
    waiting = np.flatnonzero(chosen)
    named = take(derived.named, np.lexsort((derived.named["offset_s"], derived.named["onset_s"])))
    for source, least_shared in ((named, 1.0), (derived.found, 0.5)):
        if not len(waiting) or not len(source):
            continue
        wanted = bounds(take(rows, waiting))
        # Complex numbers sort by onset and then offset, which tells apart segments that start together.
        after = np.searchsorted(source["onset_s"] + 1j * source["offset_s"], wanted[:, 0] + 1j * wanted[:, 1])
        nearby = np.clip(after[:, None] + np.arange(-1, 3), 0, len(source) - 1)
        shared = overlap(bounds(source)[nearby], wanted[:, None])
        good = shared.max(axis=1) >= least_shared
        best = nearby[np.arange(len(nearby)), shared.argmax(axis=1)][good]
        for column in _OFFER:
            rows[column][waiting[good]] = source[column][best]
        waiting = waiting[~good]
    return rows


def compete(first: Syllable, second: Syllable, channel: int = 0) -> bool:
    """Whether two events at one time would be the same sound. `channel` is that of events that name none."""
    if len({channel if each.channel is None else each.channel for each in (first, second)}) > 1:
        return False
    bands_hz = [(each.band_hz[0] or 0, each.band_hz[1]) for each in (first, second) if each.band_hz and each.band_hz[1]]
    return len(bands_hz) < 2 or bool(same_range(*np.array(bands_hz)))


def covers(decision: Syllable, other: Syllable, channel: int = 0) -> bool:
    much = shared_s(decision.span, other.span) > SLIGHT_OVERLAP * (other.offset_s - other.onset_s)
    return bool(much) and compete(decision, other, channel)


def bounds(rows: Rows) -> NDArray[np.float64]:
    return np.column_stack([rows["onset_s"], rows["offset_s"]])


def within(rows: Rows, spans: Sequence[Span]) -> NDArray[np.bool_]:
    """Which rows have their middle in `spans`, which must be a union."""
    return np.searchsorted(np.ravel(spans), (rows["onset_s"] + rows["offset_s"]) / 2, "right") % 2 == 1


def uncovered(rows: Rows, blocked: NDArray[Any]) -> Rows:
    """The rows that `blocked` (n, 2) leaves free, trimmed where it overlaps them slightly."""
    starts, stops = _union(blocked)
    if not len(starts):
        return rows
    onsets, offsets = rows["onset_s"], rows["offset_s"]
    # Free stretch k lies between stops[k - 1] and starts[k]. A row can only stay in the one that holds its middle.
    free = np.searchsorted(starts, (onsets + offsets) / 2)
    new_onsets = np.maximum(onsets, np.concatenate([[-np.inf], stops])[free])
    new_offsets = np.minimum(offsets, np.concatenate([starts, [np.inf]])[free])
    keep = new_offsets - new_onsets >= (1 - SLIGHT_OVERLAP) * (offsets - onsets)
    kept = take(rows, keep)
    kept["onset_s"], kept["offset_s"] = new_onsets[keep], new_offsets[keep]
    return kept


def _union(spans: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    spans = spans[spans[:, 1] > spans[:, 0]]
    starts, stops = np.sort(spans[:, 0], kind="stable"), np.sort(spans[:, 1], kind="stable")
    apart = np.ones(len(starts) + 1, bool)
    apart[1:-1] = starts[1:] > stops[:-1]
    return starts[apart[:-1]], stops[apart[1:]]


def _proposal_rows(source: NDArray[Any], codes: NDArray[Any]) -> Rows:
    rows = np.zeros(len(source), COLUMNS)
    if not len(rows):
        return rows
    for column in ("onset_s", "offset_s", "unfamiliar", "band_hz"):
        rows[column] = source[column]
    guesses, chances = codes[source["guesses"]], source["probabilities"].copy()
    if len(set(codes.tolist())) < len(codes):
        # Types that were merged since training pool their probabilities.
        for first, second in ((1, 2), (0, 1), (0, 2)):
            same = guesses[:, first] == guesses[:, second]
            chances[same, first] += chances[same, second]
            guesses[same, second], chances[same, second] = 0, 0
        order = np.argsort(-chances, axis=1, kind="stable")
        guesses, chances = np.take_along_axis(guesses, order, 1), np.take_along_axis(chances, order, 1)
    rows["guesses"], rows["probabilities"] = guesses, chances.round(4)
    rows["label"], rows["confidence"], rows["state"] = guesses[:, 0], rows["probabilities"][:, 0], PROPOSED
    if (unnamed := source["kind"] >= Kind.MARK).any():
        rows["label"][unnamed], rows["confidence"][unnamed], rows["state"][unnamed] = 0, 0, UNLABELLED
        rows["marked"] = source["kind"] == Kind.MARK
    return rows
