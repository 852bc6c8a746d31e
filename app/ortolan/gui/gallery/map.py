"""The tiles as dots, with alike sounds close together, and a lasso."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyqtgraph import colormap
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QResizeEvent
from PySide6.QtWidgets import QApplication, QWidget

from ortolan.features.gallery.gallery import inside
from ortolan.gui import theme
from ortolan.gui.context import Context
from ortolan.gui.drawing import RIGHT, draw_text
from ortolan.gui.gallery.gallery_model import GalleryModel

_BORDER = 14
_MOST_DOTS = 20_000
"""More would only lie on top of these. The lasso takes them all."""
_MOST_NAMES = 40


class SoundMap(QWidget):
    clicked = Signal()

    def __init__(self, model: GalleryModel, context: Context) -> None:
        super().__init__()
        self._model, self._types, self._workspace = model, context.types, context.workspace
        self._by_day = False
        self._dots: QImage | None = None
        self._lasso: list[QPointF] = []
        self.setMinimumHeight(160)
        self.setCursor(Qt.CursorShape.CrossCursor)
        for signal in (model.changed, model.comparing.changed):
            signal.connect(self._redraw)
        model.selection.changed.connect(self.update)

    def colour_by_day(self, on: bool) -> None:
        self._by_day = bool(on)
        self._redraw()

    def point_of(self, index: int) -> QPointF:
        return QPointF(*self._on_screen(self._model.positions[index]).tolist())

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, model = theme.current(), self._model
        if self._dots is None:
            self._dots = self._draw_all()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.drawImage(0, 0, self._dots)
            chosen = self._placed(np.flatnonzero(model.selection.chosen))
            if len(chosen) > 1:
                painter.drawImage(0, 0, self._draw(chosen, np.full(len(chosen), colours.text.rgba(), np.uint32)))
            if model.selection.current is not None and len(self._placed(np.array([model.selection.current]))):
                painter.setPen(QPen(colours.text, 1.6))
                painter.drawEllipse(self.point_of(model.selection.current), 6, 6)
            painter.setPen(QPen(colours.accent, 1.5))
            painter.setBrush(theme.faded(colours.accent, 0.15))
            painter.drawPolygon(QPolygonF(self._lasso), Qt.FillRule.WindingFill)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._redraw()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._redraw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._lasso = [event.position()]
            self._model.hold(True)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._lasso and (event.position() - self._lasso[-1]).manhattanLength() > 2:
            self._lasso.append(event.position())
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._lasso:
            return
        model, lasso, self._lasso = self._model, [*self._lasso, event.position()], []
        spots, extent = self._on_screen(model.positions), QPolygonF(lasso).boundingRect()
        if extent.width() + extent.height() < QApplication.startDragDistance():
            away = np.nan_to_num(np.hypot(*(spots - [lasso[0].x(), lasso[0].y()]).T), nan=np.inf)
            if away.min(initial=np.inf) < _BORDER:
                model.selection.pick(int(away.argmin()), event.modifiers() & Qt.KeyboardModifier.ControlModifier)
                self.clicked.emit()
        else:
            adding = event.modifiers() != Qt.KeyboardModifier.NoModifier
            chosen = inside(spots, ((point.x(), point.y()) for point in lasso)) | (model.selection.chosen & adding)
            model.bring_forward(chosen) if chosen.any() else model.selection.set_all(False)
        model.hold(False)
        self.update()

    def _redraw(self) -> None:
        self._dots = None
        self.update()

    def _on_screen(self, positions: NDArray[Any]) -> NDArray[Any]:
        return _BORDER + positions * (np.array([self.width(), self.height()], np.float32) - 2 * _BORDER)

    def _placed(self, indices: NDArray[np.intp]) -> NDArray[np.intp]:
        indices = indices[~np.isnan(self._model.positions[indices, 0])]
        return indices[:: len(indices) // _MOST_DOTS + 1]

    def _draw_all(self) -> QImage:
        colours, tiles = theme.current(), self._model.tiles
        shown = self._placed(np.arange(len(tiles)))
        if self._by_day and len(shown):
            return self._draw_days(shown)
        shown = shown[np.argsort(tiles.doubtful[shown], kind="stable")]  # Doubts go on top.
        labels = tiles.rows["label"][shown]
        inks = np.array([self._colour(name).rgba() for name in tiles.vocabulary.names], np.uint32)
        image = self._draw(shown, np.where(tiles.doubtful[shown], np.uint32(colours.doubt.rgba()), inks[labels]))
        with QPainter(image) as painter:
            if not len(shown) and len(tiles):
                text = "Comparing sounds…" if self._model.comparing.running else ""
                painter.setPen(colours.muted)
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, text)
            codes = np.flatnonzero(np.bincount(labels, minlength=1)[1:]) + 1
            for code in codes if 1 < len(codes) <= _MOST_NAMES else ():
                spots = self._on_screen(self._model.positions[shown[labels == code]])
                x, y = spots[np.abs(spots - np.median(spots, axis=0)).sum(axis=1).argmin()].tolist()
                beside = QRectF(x + (6 if x < self.width() - 24 else -22), max(y - 22, 0), 16, 18)
                self._types.paint_key(painter, beside, tiles.vocabulary.names[code])
        return image

    def _draw_days(self, shown: NDArray[np.intp]) -> QImage:
        """From dark to light, which needs no colour vision. Shuffled, or the last day would hide the rest."""
        shown = np.random.default_rng(0).permutation(shown)
        ids, of_id = np.unique(self._model.tiles.recordings[shown], return_inverse=True)
        days, of_day = np.unique([self._workspace.recording(id_).day for id_ in ids.tolist()], return_inverse=True)
        ramp = [colormap.get("viridis").mapToQColor(share) for share in np.linspace(0.15, 0.9, len(days))]
        image = self._draw(shown, np.array([colour.rgba() for colour in ramp], np.uint32)[of_day[of_id]])
        with QPainter(image) as painter:
            legend, step = QRectF(0, self.height() - _BORDER, self.width(), _BORDER), self.width() / 3 / len(days)
            for place, colour in enumerate(ramp):
                painter.fillRect(QRectF(self.width() / 3 + place * step, legend.top() + 4, step + 1, 7), colour)
            draw_text(painter, legend, days[0], theme.current().muted, 0.85)
            draw_text(painter, legend, days[-1], theme.current().muted, align=RIGHT)
        return image

    def _colour(self, name: str) -> QColor:
        colour = self._types.colour(name)
        return colour.darker(125) if name in self._types.by_name and theme.current().name == "light" else colour

    def _draw(self, indices: NDArray[np.intp], inks: NDArray[np.uint32]) -> QImage:
        """Dots set pixel by pixel, since a painter takes tens of milliseconds for as many."""
        ratio = self.devicePixelRatioF()
        width, height = max(round(self.width() * ratio), 1), max(round(self.height() * ratio), 1)
        pixels = np.zeros(width * height, np.uint32)
        radius = ratio * (2.3 if len(self._model.tiles) < 1000 else 1.5 if len(self._model.tiles) < 8000 else 1.0)
        down, right = np.mgrid[-int(radius) : int(radius) + 1, -int(radius) : int(radius) + 1]
        disc = (down * width + right)[np.hypot(down, right) <= radius]
        xs, ys = (self._on_screen(self._model.positions[indices]) * ratio).astype(np.intp).T
        pixels[np.clip((ys * width + xs)[:, None] + disc, 0, len(pixels) - 1)] = inks[:, None]
        image = QImage(pixels.data, width, height, QImage.Format.Format_ARGB32_Premultiplied).copy()
        image.setDevicePixelRatio(ratio)
        return image
