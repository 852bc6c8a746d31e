"""One gallery: its grid, map and controls, and the decisions that are made on its tiles."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from ortolan.core.project_syllables import ProjectSyllables
from ortolan.core.syllable_table import PROPOSED, REJECTED
from ortolan.core.wording import counted
from ortolan.features.gallery.gallery import Order, Show
from ortolan.gui.actions import Actions
from ortolan.gui.context import MOST_EDITED_AT_ONCE, Context
from ortolan.gui.gallery.filters import TileFilters
from ortolan.gui.gallery.gallery_model import NEED_EMBEDDING, GalleryModel
from ortolan.gui.gallery.grid import TileGrid
from ortolan.gui.gallery.kinds import Kind, kind_title
from ortolan.gui.gallery.map import SoundMap
from ortolan.gui.gallery.snapshot import TileSource
from ortolan.gui.gallery.tile import TilePainter
from ortolan.gui.keyboard import native
from ortolan.gui.views.lanes import Excerpt
from ortolan.gui.widgets import (
    STRETCH,
    ElidedLabel,
    Panel,
    button,
    choice,
    column,
    delayed,
    label,
    row,
    tool_button,
)

_FILTERS = (Show.ALL, Show.PROPOSED, Show.DOUBTFUL, Show.CONFIRMED)
_CONTEXT_AFTER_MS = 90
_CONTEXT_IN_TILES = 5


class Browser(QSplitter):
    back_wanted = Signal()

    def __init__(self, context: Context, commands: Actions) -> None:
        super().__init__(handleWidth=6, childrenCollapsible=False)
        self._context, self._gallery, self._commands = context, context.workspace.gallery, commands
        self.kind: Kind = Show.ALL
        self.model, self.tiles = GalleryModel(self, context), TilePainter(self, context)
        self.selection = self.model.selection
        self.grid, self.map = TileGrid(self.model, self.tiles), SoundMap(self.model, context)
        self.excerpt = Excerpt(context)
        self.title, self.tally, self.detail = ElidedLabel("title"), ElidedLabel("muted"), label(role="muted")
        self.filter, self.order = choice(each.value for each in _FILTERS), choice(each.value for each in Order)
        self.filters, self.colouring = TileFilters(context), choice(("By type", "By day"))
        self.back = button("Back to the rows", self.back_wanted.emit)
        self.advice = label(role="muted", wrap=True, align=Qt.AlignmentFlag.AlignCenter)
        self.suggest = button("Suggest types", commands["suggest"].trigger, "primary")
        self._where = ElidedLabel("muted", Qt.TextElideMode.ElideMiddle)
        self._stack = QStackedWidget()
        self._context_due = delayed(self, self._show_context, _CONTEXT_AFTER_MS)
        self._lay_out()
        for signal in (self.model.changed, self.model.comparing.changed, self.selection.changed):
            signal.connect(self._describe)
        self.selection.changed.connect(self._picked)
        self.filter.activated.connect(lambda: self.open(self.kind))
        self.filters.changed.connect(lambda: self.open(self.kind) if self.model.source.row is None else None)
        self.colouring.currentIndexChanged.connect(self.map.colour_by_day)
        self.order.activated.connect(self._reorder)
        self.grid.activated.connect(self.play)
        self.map.clicked.connect(self._reveal)

    @property
    def has_proposals(self) -> bool:
        return PROPOSED in self.model.tiles.rows["state"]

    def open(self, kind: Kind) -> None:
        self.kind, typed = kind, isinstance(kind, str) or kind is Show.ALL
        show = kind if isinstance(kind, Show) and not typed else _FILTERS[self.filter.currentIndex()]
        source = self.filters.applied_to(TileSource(kind if isinstance(kind, str) else None, show))
        self._open(source, kind_title(kind) if isinstance(kind, Show) else f"Type {kind}", typed)

    def open_row(self, tiles: ProjectSyllables, title: str) -> None:
        self.model.order = Order.ODDNESS
        self._open(TileSource(row=tiles), title, typed=False)

    def label(self, name: str) -> None:
        self._decide(lambda tiles: self._gallery.label(tiles, name), f"labelled {name}")

    def accept(self) -> None:
        selected = self.model.selected
        if selected and not selected.rows["label"].any():
            self._context.say("There is no label to accept. Type one.")
        else:
            self._decide(self._gallery.accept, "accepted")

    def reject(self) -> None:
        self._decide(self._gallery.reject, "rejected")

    def lift(self) -> None:
        if REJECTED in self.model.selected.rows["state"]:
            self._decide(self._gallery.lift_rejections, "no longer rejected")
        else:
            self._context.say("Select a rejection first. They are under Not syllables.")

    def step(self, across: int, down: int, pages: int, held: Qt.KeyboardModifier) -> None:
        self.selection.step(across + down * self.grid.columns + pages * self.grid.per_page, held)
        self._reveal()

    def play(self) -> None:
        if (index := self._current()) is not None:
            self.tiles.play(self.model.tiles, index)

    def look_closer(self) -> None:
        if (index := self._current()) is not None:
            self._context.show_in_label(self.model.tiles.place(index))

    def sort_by_similarity(self) -> None:
        if selected := self.model.selected:
            self.model.sort(Order.SIMILARITY, selected)
        else:
            self._context.say("Select a tile first, and the ones most like it will follow.")
        self.order.setCurrentText(self.model.order.value)

    def stop(self) -> None:
        self._context_due.stop()
        self.filters.due.stop()
        self.model.stop()

    def _open(self, source: TileSource, title: str, typed: bool) -> None:
        self.title.setText(title)
        self.filter.setVisible(typed)
        self.back.setVisible(source.row is not None)
        self.model.open(source)
        self.filters.setVisible(source.row is None)
        self.order.setCurrentText(self.model.order.value)

    def _lay_out(self) -> None:
        empty = QWidget()
        empty.setLayout(column(STRETCH, self.advice, 8, row(STRETCH, self.suggest, STRETCH), STRETCH, margin=40))
        self._stack.addWidget(self.grid)
        self._stack.addWidget(empty)
        for box, characters in ((self.filter, 19), (self.order, 14)):
            box.setMinimumContentsLength(characters)
        top = row(4, self.title, self.back, self.filter, self.order, grow=self.title)
        tools = [tool_button(self._commands[name], with_text=True) for name in ("accept", "reject", "play", "show")]
        bottom = row(4, self.tally, *tools, spacing=2, grow=self.tally)
        self.addWidget(Panel(column(top, self.filters, self._stack, bottom, margin=7)))
        self.excerpt.setFixedHeight(190)
        self.detail.setMinimumWidth(1)
        hint = label("Alike sounds lie close. Circle some to select them.", "muted", wrap=True)
        above = Panel(
            column(
                row(label("Map", "heading"), STRETCH, self.colouring),
                self.map,
                hint,
                margin=9,
                spacing=2,
                grow=self.map,
            )
        )
        song = Panel(
            column(label("In its song", "heading"), self.excerpt, self.detail, self._where, margin=9, spacing=2)
        )
        side = QWidget(minimumWidth=240)
        side.setLayout(column(above, song, grow=above))
        self.addWidget(side)
        self._needing_tiles = side, self.order, *tools
        self.setStretchFactor(0, 1)
        self.setSizes([820, 330])

    def _decide(self, decide: Callable[[ProjectSyllables], None], report: str) -> None:
        """Only for the selected tiles that have been on screen. The others stay selected, and are shown next."""
        selection = self.selection
        if not selection.chosen.any():
            self._context.say("Nothing is selected. Click a tile, or drag over several.")
            return
        self.grid.note_seen()
        decided, unseen = np.flatnonzero(selection.chosen & selection.seen), selection.chosen & ~selection.seen
        tiles, left = self.model.tiles.take(decided), int(unseen.sum())
        done = f"{counted(len(tiles), 'tile')} {report}. {native('Ctrl+Z')} undoes it."
        if left:
            done = f"{counted(len(tiles), 'tile')} {report}. The other {left:,} had not been on screen, and come next."
        if len(tiles) > MOST_EDITED_AT_ONCE:
            doing = f"Changing {counted(len(tiles), 'tile')}…"
            self._context.exclusively(doing, lambda: decide(tiles), lambda _: self._context.say(done))
        elif not tiles or self._context.attempt(lambda: decide(tiles)):
            self._context.say(done)
        else:
            return
        if len(tiles) == 1 and not left and decided[0] + 1 < len(self.model.tiles):
            selection.pick(int(decided[0]) + 1)
            self._reveal()
            return
        selection.set(unseen, int(unseen.argmax()) if left else selection.current)
        if 0 < len(tiles) <= MOST_EDITED_AT_ONCE and (left or len(tiles) > 1):
            self.model.drop_strays(decided)
        if left:
            self.grid.put_at_top(int(selection.chosen.argmax()))

    def _current(self) -> int | None:
        if self.selection.current is None:
            self._context.say("Click a tile first.")
        return self.selection.current

    def _reveal(self) -> None:
        self.grid.reveal(self.selection.current)

    def _reorder(self) -> None:
        order = Order(self.order.currentText())
        if order is Order.SIMILARITY:
            self.sort_by_similarity()
        else:
            self.selection.set(self.selection.chosen & False, None)
            self.model.sort(order)

    def _picked(self) -> None:
        self.model.in_use |= bool(self.selection.chosen.any())
        self._context_due.start()

    def _show_context(self) -> None:
        tiles, index = self.model.tiles, self.selection.current
        sound = None if index is None else self.tiles.sound(tiles, index)
        if index is None or sound is None:
            self.excerpt.clear("Click a tile.")
            self.detail.setText("")
            self._where.setText("")
            return
        recording, span = tiles.place(index)
        self.excerpt.present(sound, span, self._context.workspace.syllables(recording))
        width_s = max(_CONTEXT_IN_TILES * self.model.scale_s, 1.5 * (span[1] - span[0]))
        self.excerpt.timeline.show((span[0] + span[1] - width_s) / 2, width_s)
        what, _, where = self.tiles.describe(tiles, index).rpartition("\n")
        self.detail.setText(what)
        self._where.setText(where)

    def _describe(self) -> None:
        model, chosen = self.model, int(self.selection.chosen.sum())
        parts = [f"{chosen:,} of {len(model.tiles):,} selected" if chosen else counted(len(model.tiles), "tile")]
        if model.order in NEED_EMBEDDING and model.comparing.running:
            parts.append("still comparing, so not yet in order")
        else:
            parts.append(f"each {1000 * model.scale_s:.0f} ms wide")
        self.tally.setText("  ·  ".join(parts) if model.tiles else "")
        self._stack.setCurrentIndex(not (model.tiles or model.loading))
        for part in self._needing_tiles if not model.loading else ():
            part.setVisible(bool(model.tiles))
        if not model.tiles:
            self.advice.setText(self._advice())
            self.suggest.setVisible(not self._context.types.by_name or self.kind is Show.UNLABELLED)

    def _advice(self) -> str:
        show = self.model.source.show
        if self.filters.narrows:
            return "Nothing here fits the filters above."
        if show is Show.REJECTED:
            return "Nothing has been rejected. Select tiles that are not syllables, and press Delete."
        if not self._context.types.by_name:
            return (
                "This bird has no labels yet.\n\n"
                "Ortolan can sort its sounds into types for you to name. Or label three songs in the Label tab."
            )
        if show is Show.UNLABELLED:
            return "No unlabelled segment is known. To look for types that you have missed, let Ortolan suggest some."
        if show is Show.CONFIRMED:
            return native(
                "None of these is confirmed yet. Show the proposed ones, select those that are right, and press Enter."
            )
        if show is not Show.ALL and self._context.workspace.learning.current is None:
            return "There are no proposals yet. Press Learn and label."
        if show is not Show.ALL:
            return f"None of these is {show.value.lower()} any more. Press Tab for the next type."
        return native("No syllable has this label any more. Choose another type on the left, or press Ctrl+Z.")
