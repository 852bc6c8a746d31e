"""Naming, merging, splitting and rejecting the rows of suggested types."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QApplication

from ortolan.core.errors import OrtolanError
from ortolan.core.wording import counted
from ortolan.features.gallery.suggestions import NOISE, Suggested
from ortolan.gui.actions import Actions
from ortolan.gui.context import Context
from ortolan.gui.gallery.selection import TileSelection
from ortolan.gui.gallery.suggested_rows import SuggestedRows
from ortolan.gui.gallery.tile import TilePainter
from ortolan.gui.job_runner import JobRunner
from ortolan.gui.keyboard import native
from ortolan.gui.widgets import ElidedLabel, Panel, button, column, label, row, tool_button

_HELP = (
    "Type a letter to name the selected row, or Enter to take the one offered. Rows with the same name are one type."
)


class Suggesting(Panel):
    changed = Signal()
    row_wanted = Signal(object, str)
    """A row's tiles and a title, for the grid."""

    def __init__(self, context: Context, commands: Actions) -> None:
        super().__init__()
        self._context, self._suggestions = context, context.workspace.suggestions
        self.suggested: Suggested | None = None
        self.answers: list[str | None] = []
        self.selection, self.tiles = TileSelection(self), TilePainter(self, context)
        self.runner = JobRunner(self, context)
        self.list = SuggestedRows(self.selection, self.tiles, context.types)
        self.count = ElidedLabel("muted")
        self.again = button("Suggest again", self.start)
        help_ = ElidedLabel("muted")
        help_.setText(native(_HELP))
        top = row(4, label("Suggested types", "title"), 10, help_, self.again, grow=help_)
        tools = [tool_button(commands[name], with_text=True) for name in ("accept", "reject", "split", "merge", "play")]
        bottom = row(
            4, self.count, *tools, button("Show every tile", self.look_closer, "link"), spacing=2, grow=self.count
        )
        self.setLayout(column(top, self.list, bottom, margin=7))
        self.list.pressed.connect(self._press)
        self.list.double_clicked.connect(self._double_click)
        self.runner.changed.connect(self._describe)

    @property
    def open_rows(self) -> int:
        """How many wait for an answer. The row of assorted sounds needs none."""
        rows = self.suggested.rows if self.suggested else ()
        return sum(answer is None and bool(one.name) for one, answer in zip(rows, self.answers, strict=True))

    def start(self) -> None:
        self.runner.start("Suggesting types", self._suggestions.types, partial(self._present, at=0))

    def refresh(self) -> None:
        if self.suggested and self._suggestions.is_stale(self.suggested):
            self.suggested, self.answers = None, []
            self.selection.follow(np.zeros(0, np.intp))
            self.list.set_count(0)
            self.start()
        if self.suggested:
            self.suggested = self._suggestions.with_free_names(self.suggested)
            self.answers = self._suggestions.answers(self.suggested)
            self.list.present(self.suggested, self.answers)
        self._describe()

    def label(self, name: str) -> None:
        self._answer(dict.fromkeys(self._chosen(), name))

    def reject(self) -> None:
        self.label(NOISE)

    def accept(self) -> None:
        if not (chosen := self._chosen()) or self.suggested is None:
            return
        rows = self.suggested.rows
        names = {index: rows[index].name for index in chosen if rows[index].name and self.answers[index] is None}
        if names:
            self._answer(names)
        elif self.answers[chosen[0]] is None:
            self._context.say("These sounds are not alike. Press Delete if they are noise, or split the row.")
        else:
            self.step(0, 1, 0, Qt.KeyboardModifier.NoModifier)

    def merge(self) -> None:
        if (chosen := self._chosen()) and self.suggested and self._all_open(chosen):
            try:
                self._present(self._suggestions.merge(self.suggested, chosen), chosen[0])
                self._context.say("Merged. No label has changed, so to take it back, split the row.")
            except OrtolanError as error:
                self._context.say(f"{error} {native('Ctrl+click')} adds a row.")

    def split(self) -> None:
        if len(chosen := self._chosen()) > 1:
            self._context.say("Select one row to split it.")
        elif chosen and self.suggested:
            work = partial(self._suggestions.split, self.suggested, chosen[0])
            self.runner.start("Splitting", work, partial(self._present, at=chosen[0]))

    def step(self, across: int, down: int, pages: int, held: Qt.KeyboardModifier) -> None:
        self.selection.step(across + down + pages * (self.list.height() // self.list.row_height), held)
        self.list.reveal(self.selection.current or 0)

    def play(self) -> None:
        if self.suggested and self.selection.current is not None:
            self.tiles.play(self.suggested.tiles, int(self.suggested.rows[self.selection.current].clear[0]))

    def look_closer(self) -> None:
        """A row has no one song, so it opens in the grid, from where each tile leads to its own."""
        if self.suggested and (index := self.selection.current) is not None:
            one = self.suggested.rows[index]
            title = f"Suggested type {self.answers[index] or one.name}" if one.name else "Assorted sounds"
            self.row_wanted.emit(self.suggested.tiles.take(np.sort(np.r_[one.clear, one.unclear])), title)

    def _present(self, suggested: Suggested, at: int) -> None:
        self.suggested = suggested
        self.selection.seen = np.zeros(len(suggested.rows), bool)
        self.selection.set(np.arange(len(suggested.rows)) == at, at)
        self.refresh()
        if self.suggested:
            self.list.reveal(at)

    def _answer(self, labels: dict[int, str]) -> None:
        if not labels or (suggested := self.suggested) is None:
            return
        self.list.note_seen()
        unseen = [index for index in labels if not self.selection.seen[index]]
        labels = {index: name for index, name in labels.items() if index not in unseen}
        try:
            count = self._suggestions.answer(suggested, labels)
        except OrtolanError as error:
            self._context.warn(str(error))
            return
        self._context.renew_types()
        self.refresh()
        how = "rejected" if NOISE in labels.values() else "labelled"
        if unseen:
            self._context.say(f"{counted(count, 'sound')} {how}. The other rows had not been on screen, and come next.")
            self.selection.set(np.isin(np.arange(len(self.answers)), unseen), unseen[0])
            self.list.verticalScrollBar().setValue(unseen[0] * self.list.row_height)
            return
        done = f"The {counted(count, 'sound')} shown {'was' if count == 1 else 'were'} {how}."
        self._context.say(f"{done} {native('Ctrl+Z')} undoes it.")
        waiting = [index for index, answer in enumerate(self.answers) if answer is None and index > max(labels)]
        if waiting:
            self.selection.pick(waiting[0])
            self.list.reveal(waiting[0])
        else:
            self.selection.set_all(False)

    def _all_open(self, chosen: list[int]) -> bool:
        if answered := any(self.answers[index] is not None for index in chosen):
            self._context.say("One of these rows has its answer already. Give the others the same name to merge them.")
        return not answered

    def _chosen(self) -> list[int]:
        if self.runner.running:
            self._context.say("The rows are about to change. One moment.")
            return []
        if not self.selection.indices:
            self._context.say("Nothing is selected. Click a row.")
        return self.selection.indices

    def _press(self, row: int) -> None:
        self.selection.pick(row, QApplication.keyboardModifiers())

    def _double_click(self, row: int, point: QPoint) -> None:
        if self.suggested and (index := self.list.tile_at(row, point)) is not None:
            self.tiles.play(self.suggested.tiles, index)
        else:
            self.look_closer()

    def _describe(self) -> None:
        self.again.setEnabled(not self.runner.running)
        waiting = "Listening to a sample of the recordings…"
        self.list.empty_text = waiting if self.runner.running else "There are no suggestions. Press Suggest again."
        self.list.redraw()
        if self.suggested:
            tiles, answered = self.suggested.tiles, sum(answer is not None for answer in self.answers)
            sample = f"{counted(len(tiles), 'sound')} from {counted(len(np.unique(tiles.recordings)), 'recording')}"
            self.count.setText(f"{answered} of {counted(len(self.answers), 'row')} answered  ·  {sample}")
        self.changed.emit()
