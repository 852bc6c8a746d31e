"""How a syllable type looks in any list: its key on its colour, and an example of its sound."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from PySide6.QtCore import QObject, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter

from ortolan.api.workspace import Workspace
from ortolan.core.edits import Place
from ortolan.core.errors import BadFile
from ortolan.core.sound import Sound
from ortolan.core.spans import Span
from ortolan.gui import theme
from ortolan.gui.drawing import CENTRE, draw_rounded, draw_text
from ortolan.gui.views.thumbnails import Thumbnails
from ortolan.project.editing.repertoire import SyllableType


class Example(NamedTuple):
    recording: int
    sound: Sound
    span: Span


def example_at(workspace: Workspace, place: Place | None) -> Example | None:
    """None if the recording cannot be read."""
    with suppress(BadFile):
        return place and Example(place.recording, workspace.sound(place.recording), place.span)
    return None


def _looks(types: Iterable[SyllableType]) -> list[tuple[str, str, int]]:
    return [(each.name, each.key, each.colour) for each in types]


class Types(QObject):
    """The latest known repertoire, to paint from without asking the project."""

    changed = Signal()
    recoloured = Signal()
    """A type's name, key or colour has changed, and not only its count or example."""

    def __init__(self, parent: QObject, thumbnails: Thumbnails) -> None:
        super().__init__(parent)
        self.by_name: dict[str, SyllableType] = {}
        self.examples: Mapping[str, Example] = {}
        self.thumbnails = thumbnails
        self._window_s = 0.2

    def set_types(self, types: Sequence[SyllableType]) -> None:
        if list(types) != list(self.by_name.values()):
            before, self.by_name = self.by_name, {each.name: each for each in types}
            self.changed.emit()
            if _looks(types) != _looks(before.values()):
                self.recoloured.emit()

    def set_examples(self, examples: Mapping[str, Example]) -> None:
        if examples != self.examples:
            self.examples = examples
            lengths_s = sorted(each.span[1] - each.span[0] for each in examples.values())
            # One time scale for all, so that lengths compare, but not one that a single long type dictates.
            self._window_s = 1.3 * min(lengths_s[-1], 2.5 * lengths_s[len(lengths_s) // 2]) if lengths_s else 0.2
            self.changed.emit()

    def colour(self, name: str) -> QColor:
        known, colours = self.by_name.get(name), theme.current()
        return colours.type_colour(known.colour) if known else colours.muted

    def key(self, name: str) -> str:
        return self.by_name[name].key if name in self.by_name else name * (len(name) == 1)

    def paint_key(self, painter: QPainter, rect: QRectF, name: str) -> None:
        draw_rounded(painter, rect, self.colour(name))
        draw_text(painter, rect, self.key(name), theme.INK_ON_TYPE, 1.1, True, CENTRE)

    def paint_example(self, painter: QPainter, rect: QRectF, name: str) -> None:
        if example := self.examples.get(name):
            self.thumbnails.paint(painter, rect, example.sound, example.span, self._window_s or 0.2)
        else:
            painter.fillRect(rect, theme.current().raised)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(theme.current().line)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(rect.adjusted(0, 0, -1, -1))
