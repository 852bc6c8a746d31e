"""Suggested types as rows of tiles."""

import numpy as np
from PySide6.QtCore import QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen

from ortolan.core.wording import counted
from ortolan.features.gallery.suggestions import NOISE, Suggested
from ortolan.gui import theme
from ortolan.gui.drawing import draw_text
from ortolan.gui.gallery.selection import TileSelection
from ortolan.gui.gallery.tile import TilePainter
from ortolan.gui.rows import RowList
from ortolan.gui.views.types import Types

_HEAD_WIDTH = 190
_TILE_WIDTH = 74


class SuggestedRows(RowList):
    """A row's tiles are spread evenly over all its sounds, so that a mixed row looks mixed."""

    def __init__(self, selection: TileSelection, tiles: TilePainter, types: Types) -> None:
        super().__init__(row_height=68)
        self._selection, self._tiles, self._types = selection, tiles, types
        self._suggested: Suggested | None = None
        self._answers: list[str | None] = []
        self._scale_s = 0.2
        for signal in (selection.changed, tiles.stale, types.changed):
            signal.connect(self.redraw)

    def present(self, suggested: Suggested, answers: list[str | None]) -> None:
        self._suggested, self._answers, self._scale_s = suggested, answers, suggested.tiles.time_scale_s()
        self.set_count(len(suggested.rows))

    def tile_at(self, row: int, point: QPoint) -> int | None:
        """An index into the suggestion's tiles."""
        shown, place = self._shown(row), (point.x() - _HEAD_WIDTH) // _TILE_WIDTH
        return shown[place] if 0 <= place < len(shown) else None

    def describe_row(self, row: int) -> str:
        unclear = len(self._suggested.rows[row].unclear) if self._suggested else 0
        left = f"\nAnswering leaves out {counted(unclear, 'unclear sound')}, for the model to judge." * bool(unclear)
        return f"Double-click a tile to hear it, or the name to see every tile.{left}"

    def paintEvent(self, event: QPaintEvent) -> None:
        if event.rect() == self.viewport().rect():
            self._tiles.start_afresh()
        super().paintEvent(event)

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        assert self._suggested is not None
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        self.highlight(painter, rect, row, self._selection.chosen[row])
        self._paint_head(painter, rect, row)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setOpacity(0.4 if self._answers[row] == NOISE else 1)
        for place, index in enumerate(self._shown(row)):
            area = QRect(_HEAD_WIDTH + place * _TILE_WIDTH, rect.top() + 4, _TILE_WIDTH - 3, rect.height() - 8)
            self._tiles.picture(painter, area, self._suggested.tiles, index, self._scale_s)
        painter.setOpacity(1)

    def _paint_head(self, painter: QPainter, rect: QRect, row: int) -> None:
        assert self._suggested is not None
        colours, one, answer = theme.current(), self._suggested.rows[row], self._answers[row]
        chip = QRectF(10, rect.center().y() - 15, 32, 32)
        if answer:
            self._types.paint_key(painter, chip, answer)
            note, ink = "Accepted" if len(answer) == 1 else answer, colours.good
        else:
            painter.setPen(QPen(colours.muted, 1.3, Qt.PenStyle.DashLine))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(chip, 5, 5)
            painter.setFont(theme.font(1.1, bold=True))
            painter.drawText(chip, Qt.AlignmentFlag.AlignCenter, "×" if answer == NOISE else one.name[:1] or "?")
            if answer == NOISE:
                note, ink = "Not a syllable", colours.muted
            elif not one.name or not one.in_song:
                note, ink = "Seldom in song" if one.name else "Assorted", colours.doubt
            else:
                note, ink = "Suggested" if len(one.name) == 1 else f"{one.name}?", colours.muted
        line = QRect(52, rect.center().y() - 18, _HEAD_WIDTH - 58, 19)
        draw_text(painter, line, counted(len(one.clear), "sound"), colours.text, 0.95)
        draw_text(painter, line.translated(0, 19), note, ink)

    def _shown(self, row: int) -> list[int]:
        assert self._suggested is not None
        clear = self._suggested.rows[row].clear
        count = min(max((self.viewport().width() - _HEAD_WIDTH) // _TILE_WIDTH, 1), len(clear))
        return clear[np.linspace(0, len(clear) - 1, count).round().astype(int)].tolist()
