"""The tiles on show: fetched, compared and sorted off the GUI thread, and kept in their places as they change."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, QTimer, Signal

from ortolan.api.gallery import Likeness, Order, Show, as_before, in_order
from ortolan.core.tiles import Indices, Tiles
from ortolan.dsp.bands import Floats
from ortolan.gui.context import Context
from ortolan.gui.gallery.errands import Errand
from ortolan.gui.gallery.picks import Picks

_DERIVED_EVERY_MS = 1500
NEED_LIKENESS = (Order.ODDNESS, Order.SIMILARITY)


@dataclass(frozen=True)
class Source:
    label: str | None = None
    show: Show = Show.ALL
    individual: str | None = None
    row: Tiles | None = None
    """The sounds of a suggested type, in place of all the above."""


class _Load(NamedTuple):
    tiles: Tiles
    positions: Floats
    unknown: int
    scale_s: float | None
    """None if the tiles were kept in their places."""
    shown: Tiles
    came_from: Indices


class Shelf(QObject):
    changed = Signal()
    arranged = Signal()
    """The tiles are in a new order, so the view goes back to the top."""

    def __init__(self, parent: QObject, context: Context) -> None:
        super().__init__(parent)
        self._context, self._gallery = context, context.workspace.gallery
        self.picks, self.comparing = Picks(self), Errand(self, context)
        self.source, self.order = Source(), Order.CONFIDENCE
        self.tiles = self._nothing = self._arrangement = Tiles.of([], context.workspace.project.vocabulary)
        self.positions: Floats = np.zeros((0, 2), np.float32)
        """On the map, or NaN."""
        self.scale_s = 0.2
        self.loading = False
        self.in_use = False
        """Once the user has scrolled or selected, nothing is sorted again unasked."""
        self._likeness: Likeness | None = None
        self._like: Tiles | None = None
        self._must_sort = self._held = self._overdue = self._may_compare = False
        self._due = QTimer(self, singleShot=True, interval=_DERIVED_EVERY_MS, timeout=self.reload)

    @property
    def selected(self) -> Tiles:
        return self.tiles.take(self.picks.chosen)

    def open(self, source: Source) -> None:
        self.comparing.cancel()
        self.source, self._likeness, self._like, self._may_compare = source, None, None, True
        self.loading = True
        self._show(self._nothing, self.positions[:0], np.zeros(0, np.intp))
        self.sort(Order.CONFIDENCE if self.order is Order.SIMILARITY else self.order)

    def sort(self, order: Order, like: Tiles | None = None) -> None:
        self.order, self._like, self._must_sort = order, like or self._like, True
        self._may_compare |= order in NEED_LIKENESS and not self.comparing.running
        self.reload()

    def bring_forward(self, chosen: NDArray[np.bool_]) -> None:
        """Select these and put them first, so that what is selected on the map can be seen."""
        order = np.argsort(~chosen, kind="stable")
        self._arrangement, self.in_use = self.tiles.take(order), True
        self._show(self._arrangement, self.positions[order], order)
        self.picks.set(chosen[order], 0)
        self.arranged.emit()

    def hold(self, held: bool) -> None:
        """While the user drags, the tiles stay as they are."""
        self._held, self.in_use = held, True
        if not held and self._overdue:
            self.reload()

    def reload_soon(self) -> None:
        if not self._due.isActive():
            self._due.start()

    def reload(self) -> None:
        self._due.stop()
        self._overdue = False
        before = None if self._must_sort or not self.in_use else self._arrangement
        load = partial(self._load, self.source, self.order, self._likeness, self._like, before, self.tiles)
        self._context.background.run(load, self._take, replaces="gallery")

    def stop(self) -> None:
        self._due.stop()
        self.comparing.cancel()
        self._context.background.drop("gallery")

    def _load(
        self,
        source: Source,
        order: Order,
        likeness: Likeness | None,
        like: Tiles | None,
        before: Tiles | None,
        shown: Tiles,
    ) -> _Load:
        if source.row is None:
            tiles = self._gallery.tiles(source.label, source.show, source.individual)
        else:
            tiles = self._gallery.decided_since(source.row)
        tiles = as_before(tiles, before) if before else in_order(tiles, order, likeness, like)
        positions, unknown = np.full((len(tiles), 2), np.nan, np.float32), len(tiles)
        if likeness:
            positions, unknown = likeness.of(tiles)[1].copy(), int((likeness.tiles.find(tiles) < 0).sum())
        return _Load(tiles, positions, unknown, None if before else tiles.time_scale_s(), shown, shown.find(tiles))

    def _take(self, load: _Load) -> None:
        if self._held:
            self._overdue = True
            return
        if load.shown is not self.tiles or (load.scale_s and self.in_use and not self._must_sort and self.tiles):
            self.reload()  # The user began to work while this was being sorted.
            return
        if load.scale_s:
            self._arrangement, self._must_sort = load.tiles, False
            if not 0.85 < load.scale_s / self.scale_s < 1.15 or self.loading:  # A new scale redraws every tile.
                self.scale_s = load.scale_s
        self.loading = False
        self._show(load.tiles, load.positions, load.came_from)
        if load.scale_s:
            self.arranged.emit()
            self.in_use = bool(self.picks.chosen.any())
        if load.unknown and self._may_compare:
            self._compare(None if 2 * load.unknown > len(load.tiles) else self._likeness)

    def _show(self, tiles: Tiles, positions: Floats, came_from: Indices) -> None:
        self.tiles, self.positions = tiles, positions
        self.picks.follow(came_from)
        self.changed.emit()

    def _compare(self, known: Likeness | None) -> None:
        # It stays off if the job fails or the user cancels it.
        self._may_compare = False
        preview = self.comparing.later(self._take_likeness)
        work = partial(self._gallery.compare, self.tiles, known=known, preview=preview)
        self.comparing.start("Comparing sounds", work, self._compared)

    def _compared(self, likeness: Likeness) -> None:
        self._may_compare = True
        self._take_likeness(likeness)

    def _take_likeness(self, likeness: Likeness) -> None:
        self._likeness = likeness
        # Whoever asked for likeness to a tile has it selected, and is waiting for this.
        waiting = self.order is Order.SIMILARITY and self._like and self.picks.chosen.sum() == len(self._like)
        self._must_sort |= bool(waiting and self._like and (self._like.find(self.selected) >= 0).all())
        self.reload()
