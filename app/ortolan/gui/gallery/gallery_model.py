"""The tiles on show: fetched, compared and sorted off the GUI thread, and kept in their places as they change."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal

from ortolan.core.project_syllables import Indices, ProjectSyllables
from ortolan.dsp.bands import Floats
from ortolan.features.gallery.gallery import Order, TileEmbedding, in_order
from ortolan.gui.context import Context, either
from ortolan.gui.gallery.selection import TileSelection
from ortolan.gui.gallery.snapshot import GallerySnapshot, TileSource
from ortolan.gui.job_runner import JobRunner
from ortolan.gui.widgets import delayed

_DERIVED_EVERY_MS = 1500
NEED_EMBEDDING = (Order.ODDNESS, Order.SIMILARITY)


class GalleryModel(QObject):
    changed = Signal()
    arranged = Signal()
    """The tiles are in a new order, so the view goes back to the top."""

    def __init__(self, parent: QObject, context: Context) -> None:
        super().__init__(parent)
        self._context, self._gallery = context, context.workspace.gallery
        self.selection, self.comparing = TileSelection(self), JobRunner(self, context)
        self.source, self.order = TileSource(), Order.CONFIDENCE
        self._display = GallerySnapshot.of(ProjectSyllables.of([], context.workspace.project.vocabulary), None)
        self._outdated: frozenset[int] | None = frozenset()
        self._fetching: frozenset[int] | None = frozenset()
        self.scale_s = 0.2
        self.loading = False
        self.in_use = False
        """Once the user has scrolled or selected, nothing is sorted again unasked."""
        self._embedding: TileEmbedding | None = None
        self._like: ProjectSyllables | None = None
        self._must_sort = self._held = self._overdue = self._may_compare = False
        self._due = delayed(self, self.reload, _DERIVED_EVERY_MS)

    @property
    def tiles(self) -> ProjectSyllables:
        return self._display.tiles

    @property
    def positions(self) -> Floats:
        return self._display.positions

    @property
    def selected(self) -> ProjectSyllables:
        return self.tiles.take(self.selection.chosen)

    def open(self, source: TileSource) -> None:
        self.comparing.cancel()
        self.source, self._embedding, self._like, self._may_compare = source, None, None, True
        self.loading = True
        nothing = np.zeros(0, np.intp)
        self._show(self._display.rearranged(nothing), nothing)
        self.sort(Order.CONFIDENCE if self.order is Order.SIMILARITY else self.order)

    def sort(self, order: Order, like: ProjectSyllables | None = None) -> None:
        self.order, self._like, self._must_sort = order, like or self._like, True
        self._may_compare |= order in NEED_EMBEDDING and not self.comparing.running
        self.reload()

    def bring_forward(self, chosen: NDArray[np.bool_]) -> None:
        """Select these and put them first, so that what is selected on the map can be seen."""
        order = np.argsort(~chosen, kind="stable")
        self.in_use = True
        self._show(self._display.rearranged(order), order)
        self.selection.set(chosen[order], 0)
        self.arranged.emit()

    def drop_strays(self, decided: Indices) -> None:
        self._show(*self._display.without_strays(self._gallery, self.source, decided))

    def hold(self, held: bool) -> None:
        """While the user drags, the tiles stay as they are."""
        self._held, self.in_use = held, True
        if not held and self._overdue:
            self.reload()

    def outdate(self, recordings: frozenset[int] | None, urgent: bool) -> None:
        """These recordings have changed, or with None any may have. While a model labels, that is not urgent."""
        self._outdated = either(self._outdated, recordings)
        if urgent:
            self.reload()
        elif not self._due.isActive():
            self._due.start()

    def reload(self) -> None:
        self._due.stop()
        self._overdue, self._fetching, self._outdated = False, either(self._fetching, self._outdated), frozenset()
        before, gallery, source, embedding = self._display, self._gallery, self.source, self._embedding
        order, like = self.order, self._like

        def sort() -> tuple[GallerySnapshot, Indices]:
            tiles = in_order(source.fetch(gallery), order, embedding, like, one_kind=source.row is not None)
            return GallerySnapshot.of(tiles, embedding), before.tiles.find(tiles)

        renew = partial(before.renewed, gallery, source, embedding, self._fetching)
        load = sort if self._must_sort or not (self.in_use and self.tiles) else renew
        self._context.threads.run(load, partial(self._take, before), replaces="gallery")

    def stop(self) -> None:
        self._due.stop()
        self.comparing.cancel()
        self._context.threads.drop("gallery")

    def _take(self, before: GallerySnapshot, after: tuple[GallerySnapshot, Indices]) -> None:
        if self._held:
            self._overdue = True
            return
        display, came_from = after
        resorted = display.arrangement is not before.arrangement
        if before is not self._display or (resorted and self.in_use and not self._must_sort and self.tiles):
            self.reload()  # The user began to work while this was being sorted.
            return
        if resorted:
            scale_s, self._must_sort = display.tiles.time_scale_s(), False
            if self.loading or not 0.85 < scale_s / self.scale_s < 1.15:  # A new scale redraws every tile.
                self.scale_s = scale_s
        self.loading, self._fetching = False, frozenset()
        self._show(display, came_from)
        if resorted:
            self.arranged.emit()
            self.in_use = bool(self.selection.chosen.any())
        if (unknown := int((~display.compared).sum())) and self._may_compare:
            self._compare(None if 2 * unknown > len(self.tiles) else self._embedding)

    def _show(self, display: GallerySnapshot, came_from: Indices) -> None:
        self._display = display
        self.selection.follow(came_from)
        self.changed.emit()

    def _compare(self, known: TileEmbedding | None) -> None:
        # It stays off if the job fails or the user cancels it.
        self._may_compare = False
        preview = self.comparing.later(self._take_embedding)
        work = partial(self._gallery.compare, self.tiles, known=known, preview=preview)
        self.comparing.start("Comparing sounds", work, self._compared)

    def _compared(self, embedding: TileEmbedding) -> None:
        self._may_compare = True
        self._take_embedding(embedding)

    def _take_embedding(self, embedding: TileEmbedding) -> None:
        self._embedding = embedding
        # Whoever asked for likeness to a tile has it selected, and is waiting for this.
        waiting = self.order is Order.SIMILARITY and self._like and self.selection.chosen.sum() == len(self._like)
        self._must_sort |= bool(waiting and self._like and (self._like.find(self.selected) >= 0).all())
        self.outdate(None, urgent=True)
