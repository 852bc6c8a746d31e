"""Narrowing a gallery to an individual, a day, a tag or an author. Each choice appears once there is one to make."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from ortolan.analysis.conditions import Condition, tags
from ortolan.api.workspace import Workspace
from ortolan.gui.context import Context
from ortolan.gui.gallery.snapshot import TileSource
from ortolan.gui.widgets import STRETCH, choice, delayed, row, set_choices

_RENEW_AFTER_MS = 1500


class TileFilters(QWidget):
    changed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._boxes = self.individual, self.day, self.tag, self.author = choice(), choice(), choice(), choice()
        self._tags: dict[str, tuple[str, str]] = {}
        self.due = delayed(self, self.renew, _RENEW_AFTER_MS)
        for box in self._boxes:
            box.setMinimumContentsLength(13)
            box.activated.connect(self.changed)
            box.hide()
        self.setLayout(row(*self._boxes, STRETCH))

    @property
    def narrows(self) -> bool:
        return any(box.currentIndex() > 0 for box in self._boxes)

    def applied_to(self, source: TileSource) -> TileSource:
        individual, day, tag, author = (box.currentData() for box in self._boxes)
        only = Condition("", ((day, day),) if day else (), tags=(self._tags[tag],) if tag else ())
        return replace(source, individual=individual, only=only, author=author)

    def renew(self) -> None:
        workspace = self._context.workspace
        self._context.threads.run(lambda: _choices(workspace), self._offer, replaces="gallery filters")

    def _offer(self, choices: tuple[list[str], list[str], dict[str, tuple[str, str]], list[str]]) -> None:
        before, self._tags = [box.currentData() for box in self._boxes], choices[2]
        for box, values, noun in zip(self._boxes, choices, ("individual", "day", "tag", "author"), strict=True):
            set_choices(box, {None: f"Any {noun}"} | {value: value for value in values})
            box.setVisible(len(values) > (box is not self.tag) or box.currentIndex() > 0)
        if before != [box.currentData() for box in self._boxes]:
            self.changed.emit()


def _choices(workspace: Workspace) -> tuple[list[str], list[str], dict[str, tuple[str, str]], list[str]]:
    recordings = [one for one in workspace.recordings() if one.usable]
    individuals, days = sorted({one.individual for one in recordings} - {""}), sorted({one.day for one in recordings})
    return individuals, days, {" = ".join(tag): tag for tag in tags(recordings)}, workspace.gallery.authors()
