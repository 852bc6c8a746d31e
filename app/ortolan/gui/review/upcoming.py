"""The list of the items that come next."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QPainter

from ortolan.core.project_syllables import band_of
from ortolan.core.wording import confidence_text
from ortolan.features.review.items import ReviewItem
from ortolan.gui import theme
from ortolan.gui.context import Context
from ortolan.gui.drawing import draw_text
from ortolan.gui.review.comparison import sound_of, window_for
from ortolan.gui.review.wording import title
from ortolan.gui.rows import RowList


class Upcoming(RowList):
    """The first row is the item on screen."""

    def __init__(self, context: Context) -> None:
        super().__init__(46)
        self._types, self._workspace = context.types, context.workspace
        self.items: Sequence[ReviewItem] = ()
        context.thumbnails.ready.connect(self.redraw)

    def set_items(self, items: Sequence[ReviewItem]) -> None:
        self.items = items
        self.set_count(len(items))

    def describe_row(self, row: int) -> str:
        return self.items[row].explanation

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        colours, item = theme.current(), self.items[row]
        self.highlight(painter, rect, row, row == 0)
        if sound := sound_of(self._workspace, item):
            picture = QRectF(5, rect.top() + 4, 50, rect.height() - 8)
            window_s, band_hz = window_for(sound.span[1] - sound.span[0]), band_of(item.rows[0])
            self._types.thumbnails.paint(painter, picture, sound.sound, sound.span, window_s, band_hz=band_hz)
        if item.label:
            self._types.paint_key(painter, QRectF(rect.right() - 28, rect.center().y() - 10, 22, 22), item.label)
        line = QRect(64, rect.top() + 6, rect.width() - 98, 18)
        draw_text(painter, line, title(item), colours.text, 1.0)
        draw_text(painter, line.translated(0, 17), _detail(item), colours.muted, 0.88)


def _detail(item: ReviewItem) -> str:
    if len(item.syllables) > 1:
        return f"{len(item.syllables)} sounds"
    if item.other:
        return "Other bounds" if item.other.label == item.label else f"Theirs: {item.other.label or 'no label'}"
    if not item.has_odds:
        return f"Nearest: {item.guesses[0][0]}" if item.guesses else ""
    likely = [f"{name}: {confidence_text(chance)}" for name, chance in item.guesses[:2] if chance >= 0.01]
    return "    ".join(likely) or "Faint evidence" * bool(item.guesses)
