"""The Gallery tab: it chooses between a gallery and the suggested types, and hands the keys to whichever shows."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QStackedWidget

from ortolan.core.edits import Change, Place, Topic
from ortolan.core.wording import counted
from ortolan.features.gallery.gallery import Show
from ortolan.gui.actions import Action
from ortolan.gui.context import Context
from ortolan.gui.gallery.browser import Browser
from ortolan.gui.gallery.kinds import Kind, KindList
from ortolan.gui.gallery.suggesting import Suggesting
from ortolan.gui.pages import Page
from ortolan.gui.prompt import Prompt
from ortolan.gui.widgets import Panel, action_button, column, row

_FAR = 10**9
_STEPS = {
    Qt.Key.Key_Left: (-1, 0, 0),
    Qt.Key.Key_Backspace: (-1, 0, 0),
    Qt.Key.Key_Right: (1, 0, 0),
    Qt.Key.Key_Up: (0, -1, 0),
    Qt.Key.Key_Down: (0, 1, 0),
    Qt.Key.Key_PageUp: (0, 0, -1),
    Qt.Key.Key_PageDown: (0, 0, 1),
    Qt.Key.Key_Home: (-_FAR, 0, 0),
    Qt.Key.Key_End: (_FAR, 0, 0),
}
"""Across, down and in pages."""
_TILE_MENU = ("play", "show", "alike", "", "accept", "name", "reject", "lift")
_ROW_MENU = ("play", "", "accept", "name", "reject", "", "split", "merge")


class GalleryPage(Page):
    def __init__(self, context: Context, table: Sequence[Action]) -> None:
        super().__init__(context, table)
        self.kinds = KindList(context.types)
        self.browser, self.suggesting = Browser(context, self.commands), Suggesting(context, self.commands)
        self.suggest_button = action_button(self.commands["suggest"])
        self._stack = QStackedWidget()
        self._stack.addWidget(self.browser)
        self._stack.addWidget(self.suggesting)
        side = Panel(column(self.kinds, self.suggest_button, margin=7))
        side.setFixedWidth(184)
        self.setLayout(row(side, self._stack))
        self.prompt = Prompt(self)
        self._connect()
        self._bind()
        self.open(next(iter(context.types.by_name), Show.ALL))

    @property
    def active(self) -> Browser | Suggesting:
        return self.browser if self._stack.currentWidget() is self.browser else self.suggesting

    def open(self, kind: Kind) -> None:
        self.browser.open(kind)
        self._switch(self.browser, kind)

    def refresh(self, change: Change) -> None:
        if change.topics & Topic.RECORDINGS:
            self.browser.filters.renew()
        elif change.topics & Topic.DECISIONS:
            self.browser.filters.due.start()
        if self.active is self.suggesting:
            if change.topics & (Topic.DECISIONS | Topic.SETTINGS | Topic.RECORDINGS):
                self.suggesting.refresh()
        elif change.topics & (Topic.DECISIONS | Topic.DERIVED | Topic.RECORDINGS):
            urgent = change.recordings is None or bool(change.topics & Topic.DECISIONS)
            self.browser.model.outdate(change.recordings, urgent)
        if change.topics & Topic.MODELS:
            self.next_step_changed.emit()

    def typed(self, label: str) -> None:
        self.active.label(label)

    def return_to(self, place: Place) -> bool:
        """An edit of many tiles has no one place, and is best seen where it was made."""
        return True

    def next_step(self) -> str:
        if self.active is self.suggesting and (waiting := self.suggesting.open_rows):
            return f"name {counted(waiting, 'more row')}, or press Delete for one that is noise."
        if not self.context.types.by_name:
            return "press Suggest types, or label 3 songs in Label." * (self.active is self.browser)
        if self.active is self.suggesting or self.context.workspace.learning.current is None:
            return "press Learn and label."
        return "select the tiles that do not belong, and type their label or press Delete." * self.browser.has_proposals

    def leave(self) -> None:
        self.browser.stop()
        self.suggesting.runner.cancel()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := _STEPS.get(Qt.Key(event.key())):
            self.active.step(*step, event.modifiers())
        elif not event.isAutoRepeat():  # A key that is held down would decide tiles faster than anyone can look.
            super().keyPressEvent(event)

    def _connect(self) -> None:
        self.kinds.pressed.connect(lambda row, _: self.open(self.kinds.kinds[row]))
        self.browser.back_wanted.connect(self._suggest)
        self.browser.grid.menu_wanted.connect(partial(self.show_menu, _TILE_MENU))
        self.browser.model.changed.connect(self.next_step_changed)
        self.suggesting.changed.connect(self.next_step_changed)
        self.suggesting.row_wanted.connect(self.browser.open_row)
        self.suggesting.row_wanted.connect(lambda: self._switch(self.browser, None))
        self.suggesting.list.menu_wanted.connect(self._show_row_menu)

    def _bind(self) -> None:
        bind, browser = self.commands.bind, self.browser
        bind(accept=lambda: self.active.accept(), reject=lambda: self.active.reject(), lift=browser.lift)
        bind(name=self._ask_for_label, split=self.suggesting.split, merge=self.suggesting.merge, suggest=self._suggest)
        bind(select_all=lambda: self.active.selection.set_all(True), deselect=self._escape, play=self._play)
        bind(next_type=partial(self._turn, 1), previous_type=partial(self._turn, -1))
        bind(show=lambda: self.active.look_closer(), alike=browser.sort_by_similarity)
        bind(sort=lambda: browser.model.sort(browser.model.order))
        bind(larger=partial(browser.grid.zoom, 1), smaller=partial(browser.grid.zoom, -1))
        self.commands.ignore_repeats("accept", "reject", "play")

    def _switch(self, part: Browser | Suggesting, kind: Kind | None) -> None:
        self._stack.setCurrentWidget(part)
        self.kinds.set_current(kind)
        grid = part is self.browser
        self.commands.enable(
            split=not grid, merge=not grid, lift=grid, alike=grid, sort=grid, larger=grid, smaller=grid
        )
        self.setFocus()
        self.next_step_changed.emit()

    def _suggest(self) -> None:
        """Rows that are there stay, with whatever merging and splitting was done to them."""
        self.browser.stop()
        self._switch(self.suggesting, None)
        self.suggest_button.setText("Suggested types")
        if self.suggesting.suggested is None and not self.suggesting.runner.running:
            self.suggesting.start()
        self.suggesting.refresh()

    def _turn(self, step: int) -> None:
        kinds, current = self.kinds.kinds, self.browser.kind
        self.open(kinds[(kinds.index(current) + step) % len(kinds) if current in kinds else 0])

    def _play(self) -> None:
        if self.context.player.is_playing:
            self.context.player.stop()
        else:
            self.active.play()

    def _escape(self) -> None:
        if self.context.player.is_playing:
            self.context.player.stop()
        elif self.active.selection.chosen.any():
            self.active.selection.set_all(False)
        elif self.browser.model.source.row is not None:
            self._suggest()

    def _ask_for_label(self) -> None:
        near, active = self._stack.mapToGlobal(QPoint(200, 44)), self.active
        self.prompt.ask("Label", "", lambda name: name and active.label(name), near, list(self.context.types.by_name))

    def _show_row_menu(self, index: int, where: QPoint) -> None:
        if not self.suggesting.selection.chosen[index]:
            self.suggesting.selection.pick(index)
        self.show_menu(_ROW_MENU, where)
