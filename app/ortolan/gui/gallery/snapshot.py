"""A snapshot of what a gallery shows, and how the next one is made from it. Nothing here touches Qt."""

from collections.abc import Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis.conditions import EVERYTHING, Condition
from ortolan.core.project_syllables import Indices, ProjectSyllables
from ortolan.core.syllable_table import join
from ortolan.dsp.bands import Floats
from ortolan.features.gallery.gallery import Gallery, Show, TileEmbedding


@dataclass(frozen=True)
class TileSource:
    label: str | None = None
    show: Show = Show.ALL
    individual: str | None = None
    only: Condition = EVERYTHING
    author: str | None = None
    row: ProjectSyllables | None = None
    """The sounds of a suggested type, in place of all the above."""

    def fetch(self, gallery: Gallery, among: Set[int] | None = None) -> ProjectSyllables:
        if self.row is None:
            return gallery.tiles(self.label, self.show, self.individual, among, self.only, self.author)
        row = self.row if among is None else self.row.take(np.isin(self.row.recordings, list(among)))
        return gallery.decided_since(row)


class GallerySnapshot(NamedTuple):
    """The methods that fetch also return each new tile's index in this one, or -1."""

    tiles: ProjectSyllables
    positions: Floats
    """On the map, or NaN."""
    compared: NDArray[np.bool_]
    ranks: Indices
    """Each tile's place in the `arrangement`, or the end for a newcomer."""
    arrangement: ProjectSyllables
    """The tiles as they were last sorted. One that leaves and is brought back by undo returns to its place."""

    @classmethod
    def of(cls, tiles: ProjectSyllables, embedding: TileEmbedding | None) -> "GallerySnapshot":
        positions, compared = np.full((len(tiles), 2), np.nan, np.float32), np.zeros(len(tiles), bool)
        if embedding:
            found = embedding.tiles.find(tiles)
            compared = found >= 0
            positions[compared] = embedding.values[found[compared], -2:]
        return cls(tiles, positions, compared, np.arange(len(tiles)), tiles)

    def rearranged(self, order: Indices) -> "GallerySnapshot":
        tiles = self.tiles.take(order)
        return GallerySnapshot(tiles, self.positions[order], self.compared[order], np.arange(len(order)), tiles)

    def without_strays(
        self, gallery: Gallery, source: TileSource, decided: Indices
    ) -> tuple["GallerySnapshot", Indices]:
        """Less the tiles that a decision has just taken elsewhere. That is known much sooner than all its effects."""
        now, kept = gallery.decided_since(self.tiles.take(decided)), np.ones(len(self.tiles), bool)
        if source.row is None:
            kept[decided] = source.show.admits(now)
            if source.label is not None:
                kept[decided] &= now.rows["label"] == now.vocabulary.code(source.label)
        parts = self.tiles.take(kept), self.positions[kept], self.compared[kept], self.ranks[kept]
        return GallerySnapshot(*parts, self.arrangement), np.flatnonzero(kept)

    def renewed(
        self, gallery: Gallery, source: TileSource, embedding: TileEmbedding | None, recordings: Set[int] | None
    ) -> tuple["GallerySnapshot", Indices]:
        """With the tiles of those recordings, or of all, fetched again. Nothing moves under the user's hand."""
        stale = (
            np.ones(len(self.tiles), bool) if recordings is None else np.isin(self.tiles.recordings, list(recordings))
        )
        kept, fresh = self.tiles.take(~stale), GallerySnapshot.of(source.fetch(gallery, recordings), embedding)
        places = self.arrangement.find(fresh.tiles)
        were = np.append(np.flatnonzero(stale), -1)[self.tiles.take(stale).find(fresh.tiles)]
        ranks = np.r_[self.ranks[~stale], np.where(places < 0, len(self.arrangement), places)]
        came_from = np.r_[np.flatnonzero(~stale), were]
        order = np.lexsort((np.where(came_from < 0, len(self.tiles), came_from), ranks))
        ids = np.r_[kept.recordings, fresh.tiles.recordings]
        tiles = ProjectSyllables(ids, join([kept.rows, fresh.tiles.rows]), kept.vocabulary).take(order)
        positions = np.concatenate([self.positions[~stale], fresh.positions])[order]
        compared = np.r_[self.compared[~stale], fresh.compared][order]
        return GallerySnapshot(tiles, positions, compared, ranks[order], self.arrangement), came_from[order]
