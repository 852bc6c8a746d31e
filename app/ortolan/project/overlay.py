"""What the user sees: the decisions, plus whatever is derived that no decision covers."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.proposals import Kind, Proposals
from ortolan.core.spans import Span, overlap, shared_s
from ortolan.core.syllable_table import COLUMNS, PROPOSED, UNLABELLED, Rows, SyllableTable, Vocabulary, merge, take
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
    rows, offered = _proposal_rows(found, codes), found.rows["kind"] != Kind.MISS
    return Derived(take(rows, offered), take(rows, ~offered), _proposal_rows(named, codes))


def segment_rows(bounds_s: Sequence[Span]) -> Rows:
    rows = np.zeros(len(bounds_s), COLUMNS)
    rows["onset_s"], rows["offset_s"] = np.reshape(bounds_s, (-1, 2)).T
    return rows


def overlay(
    stored: SyllableTable, checked: Sequence[Span], derived: Derived | None, segments: Rows | None
) -> SyllableTable:
    """Rejections are included. Imported rows that are no decisions yield to proposals, outside checked spans."""
    rows, decided = stored.rows, stored.decided
    blocked = np.concatenate([bounds(rows)[decided], np.reshape(checked, (-1, 2))])
    parts = [rows]
    if derived is not None:
        inside = within(rows, checked)
        kept = take(rows, decided | inside)
        unnamed = (kept["state"] == UNLABELLED) & ~inside[decided | inside]
        parts = [offer_names(kept, unnamed, derived), uncovered(derived.found, blocked)]
    if segments is not None:
        parts.append(uncovered(segments, np.concatenate([blocked, *(bounds(part) for part in parts)])))
    return stored.with_rows(merge(*parts) if len(parts) > 1 else rows)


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


def covers(decision: Syllable, other: Syllable) -> bool:
    return bool(shared_s(decision.span, other.span) > SLIGHT_OVERLAP * (other.offset_s - other.onset_s))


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


def _proposal_rows(proposals: Proposals, codes: NDArray[Any]) -> Rows:
    source = proposals.rows
    rows = np.zeros(len(source), COLUMNS)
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
