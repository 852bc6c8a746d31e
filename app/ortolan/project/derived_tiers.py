"""Songs, phrases and motifs, worked out from one recording's syllables."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ortolan.core.songs import Role, find_motifs, phrase_starts, separator, song_starts, song_type
from ortolan.core.spans import Span
from ortolan.core.syllable_table import (
    COLUMNS,
    CONFIRMED,
    PROPOSED,
    REJECTED,
    UNLABELLED,
    SyllableTable,
    Vocabulary,
    take,
)
from ortolan.project.overlay import bounds, on_channel

HOLE = "?"
"""In a song type, a sound without a label."""

_FIRST_MARGIN = 256


class SongRows:
    """The syllables of the songs that touch a span. Calls and other sounds that make no song are left out."""

    def __init__(self, table: SyllableTable, channel: int, roles: Mapping[str, Role], gap_s: float, span: Span) -> None:
        self._types = [
            table.vocabulary.names[code] for code in np.flatnonzero(np.bincount(table.rows["label"])) if code
        ]
        self._vocabulary, part, margin = table.vocabulary, table.touching(span), _FIRST_MARGIN
        silent = [table.vocabulary.code(name) for name, role in roles.items() if role in (Role.CALL, Role.OTHER)]
        while True:  # Look further and further, until the songs at both ends are whole.
            first, stop = max(part.start - margin, 0), part.stop + margin
            rows = table.rows[first:stop]
            rows = take(rows, (rows["state"] != REJECTED) & on_channel(rows, channel) & ~np.isin(rows["label"], silent))
            starts = song_starts(bounds(rows), gap_s)
            whole_start = first == 0 or (starts[1:] & (rows["onset_s"][1:] <= span[0])).any()
            if whole_start and (stop >= len(table) or (starts[1:] & (rows["onset_s"][1:] > span[1])).any()):
                break
            margin *= 4
        self._rows, self._starts, self._span = rows, starts, span

    def songs(self) -> SyllableTable:
        """Each has its song type as its label. Sounds of which none has a label are no song."""
        firsts, names = np.flatnonzero(self._starts), self._vocabulary.names
        codes, stops = self._rows["label"], np.append(firsts[1:], len(self._rows))[: len(firsts)]
        between = separator(self._types)
        each = [names[code] for code in codes.tolist()]
        sung = [song_type(each[first:stop]) for first, stop in zip(firsts, stops, strict=True)]
        labels = [between.join(name or HOLE for name in song) if any(song) else "" for song in sung]
        return self._table(firsts, stops, labels)

    def phrases(self) -> SyllableTable:
        """Runs of one type."""
        codes, names = self._rows["label"], self._vocabulary.names
        firsts = phrase_starts(codes, ~self._starts)
        stops = np.append(firsts[1:], len(codes))[: len(firsts)]
        return self._table(firsts, stops, [names[code] for code in codes[firsts].tolist()])

    def motifs(self, motifs: Mapping[str, Sequence[str]]) -> SyllableTable:
        names = sorted(motifs)
        codes = [list(map(self._vocabulary.code, motifs[name])) for name in names]
        firsts, stops, found = find_motifs(self._rows["label"], ~self._starts, codes)
        return self._table(firsts, stops, [names[number] for number in found.tolist()])

    def _table(self, firsts: NDArray[np.intp], stops: NDArray[np.intp], labels: list[str]) -> SyllableTable:
        source, vocabulary, rows = self._rows, Vocabulary(), np.zeros(len(firsts), COLUMNS)
        edges = np.column_stack([firsts, stops]).ravel()

        def over_each(reduce: np.ufunc, values: NDArray[np.generic]) -> NDArray[np.generic]:
            return reduce.reduceat(np.append(values, [0]), edges)[::2]

        rows["onset_s"], rows["offset_s"] = source["onset_s"][firsts], over_each(np.maximum, source["offset_s"])
        rows["label"] = [vocabulary.code(label) for label in labels]
        undecided = (source["state"] == PROPOSED) | source["marked"]
        rows["state"] = np.where(over_each(np.maximum, undecided), PROPOSED, CONFIRMED)
        sure = np.where(undecided, np.where(source["state"] == UNLABELLED, 0, source["confidence"]), 1)
        rows["confidence"] = over_each(np.minimum, sure)
        touches = (rows["offset_s"] >= self._span[0]) & (rows["onset_s"] <= self._span[1])
        return SyllableTable(take(rows, touches & (rows["label"] != 0)), vocabulary)
