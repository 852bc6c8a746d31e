"""Which of some tiles or rows are selected."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Qt, Signal


class TileSelection(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.chosen: NDArray[np.bool_] = np.zeros(0, bool)
        self.current: int | None = None
        """Where the keys step from."""
        self.seen: NDArray[np.bool_] = np.zeros(0, bool)
        """Which have been on screen. A key decides no others."""
        self._anchor = 0

    @property
    def indices(self) -> list[int]:
        return np.flatnonzero(self.chosen).tolist()

    def set(self, chosen: NDArray[np.bool_], current: int | None) -> None:
        self.chosen, self.current, self._anchor = chosen, current, current or 0
        self.changed.emit()

    def set_all(self, chosen: bool) -> None:
        self.set(np.full(len(self.chosen), chosen), self.current)

    def pick(self, index: int, held: Qt.KeyboardModifier = Qt.KeyboardModifier.NoModifier) -> None:
        """As a click does: Shift takes a range, and Ctrl adds or takes away."""
        if not len(self.chosen):
            return
        index = min(max(index, 0), len(self.chosen) - 1)
        keep = bool(held & Qt.KeyboardModifier.ControlModifier)
        chosen = self.chosen.copy() if keep else np.zeros_like(self.chosen)
        if held & Qt.KeyboardModifier.ShiftModifier and self.current is not None:
            chosen[min(self._anchor, index) : max(self._anchor, index) + 1] = True
        else:
            chosen[index], self._anchor = not chosen[index], index
        self.chosen, self.current = chosen, index
        self.changed.emit()

    def step(self, by: int, held: Qt.KeyboardModifier) -> None:
        self.pick(0 if self.current is None else self.current + by, held & Qt.KeyboardModifier.ShiftModifier)

    def follow(self, came_from: NDArray[Any]) -> None:
        """The items are now those that had these indices, where -1 is new. What has gone selects nothing else."""
        chosen, self.seen = (np.append(each, False)[came_from] for each in (self.chosen, self.seen))
        current = None
        if self.current is not None and len(came_from):
            onward = np.where(came_from >= self.current, came_from, len(self.chosen))
            current = int(onward.argmin()) if onward.min() < len(self.chosen) else len(came_from) - 1
        self.set(chosen, current)
