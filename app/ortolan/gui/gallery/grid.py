"""A scrolling grid of tiles that costs the same for fifty as for fifty thousand."""

import numpy as np
from PySide6.QtCore import QPoint, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QFrame

from ortolan.gui import theme
from ortolan.gui.gallery.gallery_model import GalleryModel
from ortolan.gui.gallery.tile import CAPTION_HEIGHT, TilePainter
from ortolan.gui.widgets import Tooltips

_WIDTHS = (60, 74, 90, 114, 150, 200)
_MARGIN = 4
_ADDING = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier


class TileGrid(QAbstractScrollArea):
    activated = Signal()
    menu_wanted = Signal(QPoint)

    def __init__(self, model: GalleryModel, tiles: TilePainter) -> None:
        super().__init__()
        self._model, self._selection, self._painter = model, model.selection, tiles
        self.columns, self._cell, self._size = 1, QSize(1, 1), 3
        self._press: QPoint | None = None
        self._pointer, self._band, self._kept = QPoint(), QRect(), self._selection.chosen
        self._painted: tuple[bytes, int | None] = (b"", None)
        self._rolling = QTimer(self, interval=30)
        self._rolling.timeout.connect(self._roll)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        model.changed.connect(self._lay_out)
        model.arranged.connect(lambda: self.verticalScrollBar().setValue(0))
        model.selection.changed.connect(self._repaint_selection)
        tiles.stale.connect(self.viewport().update)
        Tooltips(self.viewport(), self._describe)

    @property
    def per_page(self) -> int:
        return self.columns * max(self.viewport().height() // self._cell.height(), 1)

    def rect_of(self, index: int) -> QRect:
        line, place = divmod(index, self.columns)
        top = line * self._cell.height() - self.verticalScrollBar().value()
        return QRect(QPoint(place * self._cell.width(), top), self._cell)

    def reveal(self, index: int | None) -> None:
        if index is not None:
            bar, rect = self.verticalScrollBar(), self.rect_of(index)
            bar.setValue(bar.value() + min(rect.top(), max(rect.bottom() + 1 - self.viewport().height(), 0)))

    def put_at_top(self, index: int) -> None:
        self.verticalScrollBar().setValue(index // self.columns * self._cell.height())

    def note_seen(self) -> None:
        """The tiles of which at least half is in sight."""
        half = self._cell.height() // 2
        shown = self._within(self.viewport().rect().adjusted(0, half, 0, -half))
        self._selection.seen[shown.start : shown.stop] = True

    def zoom(self, steps: int) -> None:
        self._size = min(max(self._size + steps, 0), len(_WIDTHS) - 1)
        self._lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, tiles, area = theme.current(), self._model.tiles, event.rect()
        if area == self.viewport().rect():
            self._painter.start_afresh()
        with QPainter(self.viewport()) as painter:
            painter.fillRect(area, colours.panel)
            painter.setFont(theme.font(0.88))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            # Backwards, because the picture that is asked for last is drawn first.
            for index in reversed(self._within(area)):
                if not (cell := self.rect_of(index)).intersects(area):
                    continue
                if self._selection.chosen[index]:
                    painter.fillRect(cell.adjusted(1, 1, -1, -1), colours.accent)
                elif index == self._selection.current:
                    painter.fillRect(cell.adjusted(2, 2, -2, -2), colours.faint)
                inner = cell.adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
                picture = inner.adjusted(0, 0, 0, -CAPTION_HEIGHT)
                caption = inner.adjusted(0, picture.height(), 0, 0)
                painter.fillRect(caption, colours.selected if self._selection.chosen[index] else colours.panel)
                self._painter.picture(painter, picture, tiles, index, self._model.scale_s)
                self._painter.caption(painter, caption, tiles, index)
                if self._selection.chosen[index]:
                    tick = QRect(picture.right() - 13, picture.top(), 14, 14)
                    painter.fillRect(tick, colours.accent)
                    painter.setPen(QPen(colours.on_accent, 2))
                    painter.drawPolyline([tick.topLeft() + QPoint(x, y) for x, y in ((4, 6), (7, 9), (12, 3))])
            if not self._band.isNull():
                painter.setPen(colours.accent)
                painter.setBrush(theme.faded(colours.accent, 0.15))
                painter.drawRect(self._band.translated(0, -self.verticalScrollBar().value()))
        self._painted = self._selection_in_sight()
        self.note_seen()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self._model.in_use = True
        self.viewport().scroll(0, dy)
        self._painted = (b"", None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(int(np.sign(event.angleDelta().y())))
        else:
            super().wheelEvent(event)

    def _describe(self, point: QPoint) -> str:
        return "" if (index := self._index_at(point)) is None else self._painter.describe(self._model.tiles, index)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        point, adding = event.position().toPoint(), bool(event.modifiers() & _ADDING)
        self._press, self._kept = point + QPoint(0, self.verticalScrollBar().value()), self._selection.chosen & adding
        self._model.hold(True)
        if (index := self._index_at(point)) is not None:
            self._selection.pick(index, event.modifiers())
        elif not adding:
            self._selection.set_all(False)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position().toPoint()
        if self._press is not None:
            moved = self._pointer + QPoint(0, self.verticalScrollBar().value()) - self._press
            if self._rolling.isActive() or moved.manhattanLength() >= QApplication.startDragDistance():
                if not self._rolling.isActive():
                    self._rolling.start()
                self._stretch_band()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._press, self._band = None, QRect()
        self._rolling.stop()
        self._model.hold(False)
        self.viewport().update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._index_at(event.position().toPoint()) is not None:
            self.activated.emit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if (index := self._index_at(event.pos())) is not None:
            if self._selection.chosen[index]:
                self._selection.set(self._selection.chosen, index)
            else:
                self._selection.pick(index)
            self.menu_wanted.emit(event.globalPos())

    def _stretch_band(self) -> None:
        if self._press is None or len(self._kept) != len(self._selection.chosen):
            return
        self._band = band = QRect.span(self._press, self._pointer + QPoint(0, self.verticalScrollBar().value()))
        lines, places = np.divmod(np.arange(len(self._kept)), self.columns)
        width, height = self._cell.width(), self._cell.height()
        covered = (lines >= band.top() // height) & (lines <= band.bottom() // height)
        covered &= (places >= band.left() // width) & (places <= band.right() // width)
        self._selection.set(self._kept | covered, int(covered.argmax()) if covered.any() else self._selection.current)
        self.viewport().update()

    def _roll(self) -> None:
        """A band that is dragged past the top or bottom scrolls."""
        if beyond := min(self._pointer.y(), 0) or max(self._pointer.y() - self.viewport().height(), 0):
            self.verticalScrollBar().setValue(self.verticalScrollBar().value() + beyond)
            self._stretch_band()

    def _lay_out(self) -> None:
        bar, room, in_use = self.verticalScrollBar(), self.viewport().size(), self._model.in_use
        before, first = self._cell, bar.value() // self._cell.height() * self.columns
        self.columns = max(room.width() // _WIDTHS[self._size], 1)
        self._cell = QSize(max(room.width() // self.columns, 1), round(0.8 * _WIDTHS[self._size]) + CAPTION_HEIGHT + 4)
        lines = -(-len(self._model.tiles) // self.columns)
        bar.setRange(0, max(lines * self._cell.height() - room.height(), 0))
        bar.setPageStep(room.height())
        bar.setSingleStep(self._cell.height() // 3)
        if self._cell != before:
            bar.setValue(first // self.columns * self._cell.height())
        self._model.in_use = in_use
        self.viewport().update()

    def _selection_in_sight(self) -> tuple[bytes, int | None]:
        shown = self._within(self.viewport().rect())
        return self._selection.chosen[shown.start : shown.stop].tobytes(), self._selection.current

    def _repaint_selection(self) -> None:
        """A step of the selection repaints two tiles, not all."""
        (before, was_current), (now, current) = self._painted, self._selection_in_sight()
        if len(before) != len(now):
            self.viewport().update()
            return
        first = self._within(self.viewport().rect()).start
        changed = [first + place for place, (old, new) in enumerate(zip(before, now, strict=True)) if old != new]
        for index in {*changed, was_current, current}:
            if index is not None:
                self.viewport().update(self.rect_of(index))

    def _within(self, area: QRect) -> range:
        offset, height = self.verticalScrollBar().value(), self._cell.height()
        first, last = (area.top() + offset) // height, (area.bottom() + offset) // height
        return range(first * self.columns, min((last + 1) * self.columns, len(self._model.tiles)))

    def _index_at(self, point: QPoint) -> int | None:
        line = (point.y() + self.verticalScrollBar().value()) // self._cell.height()
        place = point.x() // self._cell.width()
        index = line * self.columns + place
        return index if 0 <= place < self.columns and 0 <= index < len(self._model.tiles) else None
