"""Suggested types as rows of tiles."""

from collections.abc import Iterator

from PySide6.QtCore import QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen

from ortolan.core.wording import counted
from ortolan.features.gallery.suggestions import NOISE, SHOWN, Suggested
from ortolan.gui import theme
from ortolan.gui.drawing import draw_text
from ortolan.gui.gallery.selection import TileSelection
from ortolan.gui.gallery.tile import TilePainter
from ortolan.gui.rows import RowList
from ortolan.gui.views.types import Types

_HEAD_WIDTH = 170
_LINES, _TILE_HEIGHT, _GAP = 2, 74, 3
_PER_LINE = SHOWN // _LINES


class SuggestedRows(RowList):
    """Every sound that an answer decides is in sight, on a time scale that suits its row."""

    def __init__(self, selection: TileSelection, tiles: TilePainter, types: Types) -> None:
        super().__init__(row_height=_LINES * (_TILE_HEIGHT + _GAP) + 13)
        self._selection, self._tiles, self._types = selection, tiles, types
        self._suggested: Suggested | None = None
        self._answers: list[str | None] = []
        self._scales_s: list[float] = []
        for signal in (selection.changed, tiles.stale, types.changed):
            signal.connect(self.redraw)

    def present(self, suggested: Suggested, answers: list[str | None]) -> None:
        self._suggested, self._answers = suggested, answers
        self._scales_s = [suggested.tiles.take(row.shown).time_scale_s() for row in suggested.rows]
        self.set_count(len(suggested.rows))

    def tile_at(self, row: int, point: QPoint) -> int | None:
        """An index into the suggestion's tiles."""
        return next((index for area, index in self._shown(self.rect_of(row), row) if area.contains(point)), None)

    def note_seen(self) -> None:
        """The rows whose tiles are all in sight."""
        for row in range(self.count):
            self._selection.seen[row] |= self.viewport().rect().contains(self.rect_of(row).adjusted(0, 20, 0, -20))

    def describe_row(self, row: int) -> str:
        return "An answer covers the tiles shown.\nDouble-click a tile to hear it, or the name to see every tile."

    def paintEvent(self, event: QPaintEvent) -> None:
        if event.rect() == self.viewport().rect():
            self._tiles.start_afresh()
        super().paintEvent(event)
        self.note_seen()

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        assert self._suggested is not None
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        self.highlight(painter, rect, row, self._selection.chosen[row])
        self._paint_head(painter, rect, row)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setOpacity(0.4 if self._answers[row] == NOISE else 1)
        for area, index in self._shown(rect, row):
            self._tiles.picture(painter, area, self._suggested.tiles, index, self._scales_s[row])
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
        line = QRect(52, rect.center().y() - 27, _HEAD_WIDTH - 58, 19)
        sounds = counted(len(one.clear) + len(one.unclear), "sound")
        draw_text(painter, line, f"{len(one.shown)} of {sounds}", colours.text, 0.9)
        draw_text(painter, line.translated(0, 19), note, ink)
        draw_text(painter, line.translated(0, 38), f"{1000 * self._scales_s[row]:,.0f} ms a tile", colours.muted)

    def _shown(self, rect: QRect, row: int) -> Iterator[tuple[QRect, int]]:
        assert self._suggested is not None
        width = max((rect.width() - _HEAD_WIDTH - _GAP) // _PER_LINE, _GAP + 1)
        for place, index in enumerate(self._suggested.rows[row].shown.tolist()):
            line, across = divmod(place, _PER_LINE)
            top = rect.top() + 8 + line * (_TILE_HEIGHT + _GAP)
            yield QRect(_HEAD_WIDTH + across * width, top, width - _GAP, _TILE_HEIGHT), index
