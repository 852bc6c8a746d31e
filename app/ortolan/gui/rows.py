"""A scrolling list whose rows are painted by hand, and cost nothing while out of sight."""

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from ortolan.gui import theme
from ortolan.gui.drawing import draw_rounded
from ortolan.gui.widgets import Tooltips


class RowList(QAbstractScrollArea):
    """It never takes the focus, so that typing goes on labelling. Subclasses paint and describe their rows."""

    pressed = Signal(int, QPoint)
    double_clicked = Signal(int, QPoint)
    menu_wanted = Signal(int, QPoint)

    def __init__(self, row_height: int) -> None:
        super().__init__()
        self.row_height, self.count, self.empty_text = row_height, 0, ""
        self.hovered: int | None = None
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.viewport().setMouseTracking(True)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.verticalScrollBar().setSingleStep(row_height)
        Tooltips(self.viewport(), lambda point: "" if (row := self._row_at(point)) is None else self.describe_row(row))

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        raise NotImplementedError

    def describe_row(self, row: int) -> str:
        return ""

    def set_count(self, count: int) -> None:
        self.count = count
        self.verticalScrollBar().setRange(0, max(count * self.row_height - self.viewport().height(), 0))
        self.verticalScrollBar().setPageStep(self.viewport().height())
        self.redraw()

    def redraw(self) -> None:
        self.viewport().update()

    def highlight(self, painter: QPainter, rect: QRect, row: int, current: bool = False) -> None:
        """The background of a row that is current or under the pointer."""
        if current or row == self.hovered:
            colours = theme.current()
            draw_rounded(painter, rect.adjusted(0, 1, 0, -1), colours.selected if current else colours.raised)

    def rect_of(self, row: int) -> QRect:
        top = row * self.row_height - self.verticalScrollBar().value()
        return QRect(0, top, self.viewport().width(), self.row_height)

    def reveal(self, row: int) -> None:
        """Scroll until a row and its neighbours are in sight."""
        bar, top = self.verticalScrollBar(), (row - 1) * self.row_height
        bar.setValue(min(max(bar.value(), top + 3 * self.row_height - self.viewport().height()), top))

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, offset, area = theme.current(), self.verticalScrollBar().value(), event.rect()
        with QPainter(self.viewport()) as painter:
            painter.fillRect(area, colours.panel)
            last = min((area.bottom() + offset) // self.row_height, self.count - 1)
            for row in range((area.top() + offset) // self.row_height, last + 1):
                self.paint_row(painter, self.rect_of(row), row)
            if not self.count:
                painter.setPen(colours.muted)
                flags = Qt.AlignmentFlag.AlignTop | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect().adjusted(6, 8, -6, 0), flags, self.empty_text)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.set_count(self.count)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._hover(None)
        return super().viewportEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self._row_at(event.position().toPoint()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if event.button() == Qt.MouseButton.LeftButton and (row := self._row_at(point)) is not None:
            self.pressed.emit(row, point)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if event.button() == Qt.MouseButton.LeftButton and (row := self._row_at(point)) is not None:
            self.double_clicked.emit(row, point)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if (row := self._row_at(event.pos())) is not None:
            self.menu_wanted.emit(row, event.globalPos())

    def _row_at(self, point: QPoint) -> int | None:
        row = (point.y() + self.verticalScrollBar().value()) // self.row_height
        return row if 0 <= row < self.count else None

    def _hover(self, row: int | None) -> None:
        if row != self.hovered:
            for each in (self.hovered, row):
                if each is not None:
                    self.viewport().update(self.rect_of(each))
            self.hovered = row
