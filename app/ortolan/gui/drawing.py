"""Text and shapes for the widgets that paint themselves."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from ortolan.gui import theme

LEFT, CENTRE = Qt.AlignmentFlag.AlignVCenter, Qt.AlignmentFlag.AlignCenter
RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight


def draw_text(
    painter: QPainter,
    rect: QRect | QRectF,
    text: str,
    colour: QColor,
    scale: float | None = None,
    bold: bool = False,
    align: Qt.AlignmentFlag = LEFT,
    elide: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
) -> int:
    """One line, shortened to fit. Without a `scale` it keeps the painter's font. Returns the width that it took."""
    if scale:
        painter.setFont(theme.font(scale, bold))
    painter.setPen(colour)
    text = painter.fontMetrics().elidedText(text, elide, int(rect.width())) if len(text) > 1 else text
    painter.drawText(rect, align, text)
    return painter.fontMetrics().horizontalAdvance(text)


def draw_rounded(painter: QPainter, rect: QRect | QRectF, colour: QColor, radius: float = 5) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(rect, radius, radius)


def draw_bar(painter: QPainter, rect: QRectF, share: float) -> None:
    painter.fillRect(rect, theme.current().hover)
    painter.fillRect(rect.adjusted(0, 0, (share - 1) * rect.width(), 0), theme.current().accent)
