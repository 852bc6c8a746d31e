"""The sound in question beside examples of the top guesses, all on one time scale."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from statistics import median
from typing import NamedTuple

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from ortolan.api.workspace import Workspace
from ortolan.core.errors import BadFile
from ortolan.core.project_syllables import band_of
from ortolan.core.syllable_table import GUESSES
from ortolan.core.wording import confidence_text
from ortolan.dsp.envelope import Band
from ortolan.features.review.items import ReviewItem
from ortolan.features.review.ranking import ReviewReason
from ortolan.gui import theme
from ortolan.gui.drawing import draw_bar
from ortolan.gui.keyboard import native
from ortolan.gui.views.timeline import GUTTER
from ortolan.gui.views.types import Example, Types
from ortolan.gui.widgets import Tooltips

_TILE_WIDTH, _TILE_HEIGHT, _GAP = 104, 76, 5
_GUESS_WIDTH = 104
_NEAREST = "Nearest", "Second", "Third"
_ON_A_STRETCH = (
    "Enter confirms the outlined labels, and Delete says that none of these sounds is a syllable.\n"
    "To correct one first, click it and type its label."
)


class Guess(NamedTuple):
    name: str
    chance: float | None
    note: str = ""
    """What is said in place of a chance."""
    sound: Example | None = None
    """For a person's version: the sound as they bounded it."""


def sound_of(workspace: Workspace, item: ReviewItem) -> Example | None:
    """On its own channel. None if the recording cannot be read."""
    with suppress(BadFile):
        return Example(item.recording, workspace.project.sound(item.recording, item.syllables[0].channel), item.span)
    return None


def window_for(length_s: float) -> float:
    """A tile's width for a sound so long. It comes in steps, so that the examples' pictures serve again."""
    return float(1.4 ** math.ceil(math.log(max(1.15 * length_s, 0.002), 1.4)))


def _length_s(sound: Example) -> float:
    return sound.span[1] - sound.span[0]


class GuessComparison(QWidget):
    chosen = Signal(object)
    """A `Guess`."""
    played = Signal(object, object)
    """An `Example`, and its band or None."""

    def __init__(self, types: Types) -> None:
        super().__init__()
        self._types, self._thumbnails = types, types.thumbnails
        self.sound: Example | None = None
        self.guesses: Sequence[Guess] = ()
        self.examples: Mapping[str, Sequence[Example]] = {}
        self.band_hz: Band | None = None
        """Of the sound in question, if it is a box."""
        self._instead = ""
        self._lengths_s: dict[str, float] = {}
        self.setFixedHeight(GUESSES * (_TILE_HEIGHT + _GAP) - _GAP)
        self.setMouseTracking(True)
        self._thumbnails.ready.connect(self.update)
        Tooltips(self, self._describe)

    def present_item(self, workspace: Workspace, item: ReviewItem) -> None:
        sound = sound_of(workspace, item) if len(item.syllables) == 1 else None
        guesses = [Guess(*guess) for guess in item.guesses]
        if not item.has_odds:
            guesses = [Guess(each.name, None, note) for each, note in zip(guesses, _NEAREST, strict=False)]
        if item.other and sound:
            theirs = sound._replace(span=item.other.span)
            guesses = [Guess(item.label, None, "Here", sound), Guess(item.other.label, None, "Theirs", theirs)]
        elif item.label and (item.reason is ReviewReason.DISPUTED_LABEL or not guesses):
            guesses.insert(0, Guess(item.label, None, "Labelled"))
        self.sound, self.guesses, self.band_hz = sound, guesses[:GUESSES] if sound else (), band_of(item.rows[0])
        self._instead = native(_ON_A_STRETCH) * (len(item.syllables) > 1)
        self.update()

    def set_examples(self, examples: Mapping[str, Sequence[Example]]) -> None:
        self.examples = examples
        self._lengths_s = {name: median(map(_length_s, each)) for name, each in examples.items() if each}
        self.update()

    def window_s(self, sound: Example) -> float:
        """Just enough for the sound and its likeliest types, so that short notes fill their tiles."""
        usual_s = max([0, *(self._lengths_s.get(guess.name, 0) for guess in self.guesses[:2])])
        longest_s = max(map(_length_s, [sound, *(guess.sound for guess in self.guesses if guess.sound)]))
        return window_for(max(longest_s, min(usual_s, 2.5 * _length_s(sound))))

    def guess_rect(self, row: int) -> QRectF:
        return QRectF(GUTTER + _TILE_WIDTH + 22, row * (_TILE_HEIGHT + _GAP), _GUESS_WIDTH, _TILE_HEIGHT)

    def tiles(self) -> Iterator[tuple[QRectF, Example]]:
        """The sound itself, then as many examples as fit."""
        for row, guess in enumerate(self.guesses):
            area = self.guess_rect(row)
            if sound := guess.sound or (self.sound if row == 0 else None):
                yield QRectF(GUTTER, area.top(), _TILE_WIDTH, _TILE_HEIGHT), sound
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
            if not any(guess.sound for guess in self.guesses):
                painter.drawText(caption, Qt.AlignmentFlag.AlignHCenter, f"This sound\n{length_ms:,.0f} ms")
            for row, guess in enumerate(self.guesses):
                self._paint_guess(painter, self.guess_rect(row), guess)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for rect, example in reversed(list(self.tiles())):  # The newest request is served first.
                is_item = rect.left() == GUTTER
                window_s, band_hz = self.window_s(self.sound), self.band_hz if is_item else None
                self._thumbnails.paint(painter, rect, example.sound, example.span, window_s, band_hz=band_hz)
                painter.setPen(QPen(colours.accent, 2) if is_item else QPen(colours.line, 1))
                painter.drawRect(rect.adjusted(is_item, is_item, -1, -1))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        over = self._at(event.position()) is not None
        self.setCursor(Qt.CursorShape.PointingHandCursor if over else Qt.CursorShape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (target := self._at(event.position())):
            if isinstance(target, Guess):
                self.chosen.emit(target)
            else:
                self.played.emit(target, self.band_hz if event.position().x() < self.guess_rect(0).left() else None)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The second click would answer the next item unseen."""

    def _describe(self, point: QPoint) -> str:
        target = self._at(QPointF(point))
        if isinstance(target, Guess):
            return "Click to choose this version" if target.sound else f"Click to label it {target.name}"
        return "Click to play" * bool(target)

    def _at(self, point: QPointF) -> Guess | Example | None:
        guesses = (guess for row, guess in enumerate(self.guesses) if self.guess_rect(row).contains(point))
        return next(guesses, None) or next((example for rect, example in self.tiles() if rect.contains(point)), None)

    def _paint_guess(self, painter: QPainter, rect: QRectF, guess: Guess) -> None:
        colours, known, middle = theme.current(), self._types.by_name.get(guess.name), rect.center().y()
        self._types.paint_key(painter, QRectF(rect.left(), middle - 14, 28, 28), guess.name or "×")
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
            name = painter.fontMetrics().elidedText(
                guess.name or "No label", Qt.TextElideMode.ElideRight, int(rect.width()) - 8
            )
            painter.drawText(QPointF(rect.left(), middle + 30), name)
        if guess.name and self.examples and not self.examples.get(guess.name):
            painter.drawText(QPointF(rect.right(), middle + 5), "No examples yet")
