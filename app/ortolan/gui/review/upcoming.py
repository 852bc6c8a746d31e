"""The list of the items that come next."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QPainter

from ortolan.features.review.items import ReviewItem
from ortolan.gui import theme
from ortolan.gui.rows import RowList
from ortolan.gui.views.types import Example, Types


class Upcoming(RowList):
    """The first row is the item on screen."""

    def __init__(self, types: Types, sound_of: Callable[[ReviewItem], Example | None]) -> None:
        super().__init__(46)
        self._types, self._sound_of = types, sound_of
        self.items: Sequence[ReviewItem] = ()
        self.window_s: Callable[[Example], float] = lambda _: 0.2
        types.thumbnails.ready.connect(self._repaint)

    def set_items(self, items: Sequence[ReviewItem]) -> None:
        self.items = items
        self.set_count(len(items))

    def describe_row(self, row: int) -> str:
        return self.items[row].explanation

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        colours, item = theme.current(), self.items[row]
        if row in (0, self.hovered):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colours.raised if row else colours.selected)
            painter.drawRoundedRect(rect.adjusted(0, 1, 0, -1), 5, 5)
        if sound := self._sound_of(item):
            picture = QRectF(5, rect.top() + 4, 50, rect.height() - 8)
            self._types.thumbnails.paint(painter, picture, sound.sound, sound.span, self.window_s(sound))
        if item.label:
            self._types.paint_key(painter, QRectF(rect.right() - 28, rect.center().y() - 10, 22, 22), item.label)
        text = rect.adjusted(64, 0, -34, 0)
        lines = (item.reason.capitalize(), 1.0, colours.text, 20), (_detail(item), 0.88, colours.muted, 36)
        for words, scale, colour, baseline in lines:
            painter.setFont(theme.font(scale))
            painter.setPen(colour)
            words = painter.fontMetrics().elidedText(words, Qt.TextElideMode.ElideRight, text.width())
            painter.drawText(text.left(), text.top() + baseline, words)

    def _repaint(self) -> None:
        self.viewport().update()


def _detail(item: ReviewItem) -> str:
    if len(item.syllables) > 1:
        return f"{len(item.syllables)} sounds"
    likely = [f"{name}: {min(chance, 0.99):.0%}" for name, chance in item.guesses[:2] if chance >= 0.005]
    return "    ".join(likely) or "Faint evidence" * bool(item.guesses)
