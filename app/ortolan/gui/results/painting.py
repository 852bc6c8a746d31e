"""A drawing as an image in the window's colours. It can run on any thread."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPen, QPolygonF

from ortolan.analysis.figures.drawing import ON_TYPE, Box, Colour, Dots, Drawing, Line, Picture, Shape, Text
from ortolan.gui.theme import INK_ON_TYPE, Theme, faded

_BEFORE_ANCHOR = {"start": 0.0, "middle": 0.5, "end": 1.0}


class Look(NamedTuple):
    theme: Theme
    font: QFont
    pixel_ratio: float

    def colour(self, name: Colour, opacity: float = 1.0) -> QColor:
        if isinstance(name, int):
            return faded(self.theme.type_colour(name), opacity)
        return faded(INK_ON_TYPE if name == ON_TYPE else getattr(self.theme, name), opacity)


def image_of(drawing: Drawing, look: Look) -> QImage:
    width, height = (round(length * look.pixel_ratio) for length in (drawing.width, drawing.height))
    image = QImage(width, height, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(look.pixel_ratio)
    image.fill(look.theme.panel)
    with QPainter(image) as painter:
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        for shape in drawing.shapes:
            _paint(painter, shape, look)
    return image


def _paint(painter: QPainter, shape: Shape, look: Look) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    match shape:
        case Box(area, colour, opacity):
            painter.fillRect(QRectF(*area), look.colour(colour, opacity))
        case Line(points, colour, width, opacity):
            if width == 1:  # Through the middle of pixels, so that grid lines are sharp.
                points = np.floor(points) + 0.5
            corners, ink = QPolygonF([QPointF(x, y) for x, y in points.tolist()]), look.colour(colour, opacity)
            if width:
                painter.setPen(QPen(ink, width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
                painter.drawPolyline(corners)
            else:
                painter.setBrush(ink)
                painter.drawPolygon(corners)
        case Dots(points, radius, colour, opacity):
            painter.setBrush(look.colour(colour, opacity))
            for x, y in points.tolist():
                painter.drawEllipse(QPointF(x, y), radius, radius)
        case Text():
            _write(painter, shape, look)
        case Picture(area, levels):
            pixels = np.ascontiguousarray(look.theme.pixels[levels])
            rows, columns = pixels.shape
            painter.drawImage(QRectF(*area), QImage(pixels.data, columns, rows, QImage.Format.Format_RGB32))


def _write(painter: QPainter, text: Text, look: Look) -> None:
    font = QFont(look.font)
    font.setPixelSize(max(round(text.size), 1))
    font.setBold(text.bold)
    painter.setFont(font)
    painter.setPen(look.colour(text.colour))
    painter.translate(text.x, text.y)
    painter.rotate(-90 * text.upwards)
    before = _BEFORE_ANCHOR[text.anchor] * QFontMetricsF(font).horizontalAdvance(text.text)
    painter.drawText(QPointF(-before, 0.35 * text.size), text.text)
    painter.resetTransform()
