"""The sound in question beside examples of the top guesses, all on one time scale."""

import math
from collections.abc import Iterator, Mapping, Sequence
from statistics import median
from typing import NamedTuple

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from ortolan.core.proposals import GUESSES
from ortolan.core.wording import confidence_text
from ortolan.gui import theme
from ortolan.gui.drawing import draw_bar
from ortolan.gui.views.timeline import GUTTER
from ortolan.gui.views.types import Example, Types
from ortolan.gui.widgets import Tooltips

_TILE_WIDTH, _TILE_HEIGHT, _GAP = 104, 76, 5
_GUESS_WIDTH = 104


class Guess(NamedTuple):
    name: str
    chance: float | None
    note: str = ""
    """What is said in place of a chance."""


def window_for(length_s: float) -> float:
    """A tile's width for a sound so long. It comes in steps, so that the examples' pictures serve again."""
    return float(1.4 ** math.ceil(math.log(max(1.15 * length_s, 0.002), 1.4)))


def _length_s(sound: Example) -> float:
    return sound.span[1] - sound.span[0]


class GuessComparison(QWidget):
    chosen = Signal(str)
    played = Signal(object)
    """An `Example`."""

    def __init__(self, types: Types) -> None:
        super().__init__()
        self._types, self._thumbnails = types, types.thumbnails
        self.sound: Example | None = None
        self.guesses: Sequence[Guess] = ()
        self.examples: Mapping[str, Sequence[Example]] = {}
        self._instead = ""
        self._lengths_s: dict[str, float] = {}
        self.setFixedHeight(GUESSES * (_TILE_HEIGHT + _GAP) - _GAP)
        self.setMouseTracking(True)
        self._thumbnails.ready.connect(self.update)
        Tooltips(self, self._describe)

    def present(self, sound: Example | None, guesses: Sequence[Guess], instead: str = "") -> None:
        self.sound, self.guesses, self._instead = sound, guesses[:GUESSES], instead
        self.update()

    def set_examples(self, examples: Mapping[str, Sequence[Example]]) -> None:
        self.examples = examples
        self._lengths_s = {name: median(map(_length_s, each)) for name, each in examples.items() if each}
        self.update()

    def window_s(self, sound: Example) -> float:
        """Just enough for the sound and its likeliest types, so that short notes fill their tiles."""
        usual_s = max([0, *(self._lengths_s.get(guess.name, 0) for guess in self.guesses[:2])])
        return window_for(max(_length_s(sound), min(usual_s, 2.5 * _length_s(sound))))

    def guess_rect(self, row: int) -> QRectF:
        return QRectF(GUTTER + _TILE_WIDTH + 22, row * (_TILE_HEIGHT + _GAP), _GUESS_WIDTH, _TILE_HEIGHT)

    def tiles(self) -> Iterator[tuple[QRectF, Example]]:
        """The sound itself, then as many examples as fit."""
        for row, guess in enumerate(self.guesses):
            area = self.guess_rect(row)
            if self.sound and row == 0:
                yield QRectF(GUTTER, area.top(), _TILE_WIDTH, _TILE_HEIGHT), self.sound
            room = int((self.width() - area.right() + _GAP) // (_TILE_WIDTH + _GAP))
            others = [each for each in self.examples.get(guess.name, ()) if each != self.sound]
            for place, example in enumerate(others[: max(room, 0)]):
                left = area.right() + place * (_TILE_WIDTH + _GAP)
                yield QRectF(left, area.top(), _TILE_WIDTH, _TILE_HEIGHT), example

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.setPen(colours.muted)
            if self.sound is None:
                painter.drawText(self.rect().adjusted(GUTTER, 0, 0, 0), Qt.TextFlag.TextWordWrap, self._instead)
                return
            caption = QRectF(GUTTER, _TILE_HEIGHT + 5, _TILE_WIDTH, 40)
            length_ms = 1000 * (self.sound.span[1] - self.sound.span[0])
            painter.drawText(caption, Qt.AlignmentFlag.AlignHCenter, f"This sound\n{length_ms:,.0f} ms")
            for row, guess in enumerate(self.guesses):
                self._paint_guess(painter, self.guess_rect(row), guess)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for rect, example in reversed(list(self.tiles())):  # The newest request is served first.
                self._thumbnails.paint(painter, rect, example.sound, example.span, self.window_s(self.sound))
                is_item = example is self.sound
                painter.setPen(QPen(colours.accent, 2) if is_item else QPen(colours.line, 1))
                painter.drawRect(rect.adjusted(is_item, is_item, -1, -1))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        over = self._at(event.position()) is not None
        self.setCursor(Qt.CursorShape.PointingHandCursor if over else Qt.CursorShape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (target := self._at(event.position())):
            self.chosen.emit(target.name) if isinstance(target, Guess) else self.played.emit(target)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The second click would answer the next item unseen."""

    def _describe(self, point: QPoint) -> str:
        target = self._at(QPointF(point))
        return f"Click to label it {target.name}" if isinstance(target, Guess) else "Click to play" * bool(target)

    def _at(self, point: QPointF) -> Guess | Example | None:
        guesses = (guess for row, guess in enumerate(self.guesses) if self.guess_rect(row).contains(point))
        return next(guesses, None) or next((example for rect, example in self.tiles() if rect.contains(point)), None)

    def _paint_guess(self, painter: QPainter, rect: QRectF, guess: Guess) -> None:
        colours, known, middle = theme.current(), self._types.by_name.get(guess.name), rect.center().y()
        self._types.paint_key(painter, QRectF(rect.left(), middle - 14, 28, 28), guess.name)
        bar = QRectF(rect.left() + 36, middle + 8, rect.width() - 46, 4)
        painter.setFont(theme.font(1.0))
        painter.setPen(colours.text)
        if guess.chance is None:
            painter.drawText(QPointF(bar.left(), middle + 5), guess.note)
        else:
            draw_bar(painter, bar, guess.chance)
            painter.drawText(QPointF(bar.left(), middle + 2), confidence_text(guess.chance))
        painter.setPen(colours.muted)
        if not known or known.key != guess.name:
            name = painter.fontMetrics().elidedText(guess.name, Qt.TextElideMode.ElideRight, int(rect.width()) - 8)
            painter.drawText(QPointF(rect.left(), middle + 30), name)
        if self.examples and not self.examples.get(guess.name):
            painter.drawText(QPointF(rect.right(), middle + 5), "No examples yet")
