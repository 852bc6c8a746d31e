"""The syllable types, each with its key, colour, example and count."""

from typing import Literal

from PySide6.QtCore import QPoint, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QPainter

from ortolan.core.songs import Role
from ortolan.gui import theme
from ortolan.gui.drawing import draw_text
from ortolan.gui.rows import RowList
from ortolan.gui.views.types import Types
from ortolan.gui.widgets import STRETCH, Panel, button, column, label, row

_KEY_RIGHT = 34
_EXAMPLE_WIDTH = 58
_TALLEST, _SHORTEST = 50, 36


class TypeList(RowList):
    def __init__(self, types: Types) -> None:
        super().__init__(row_height=_TALLEST)
        self._types = types
        self._shown: list[object] = []
        self.names: list[str] = []
        self.empty_text = "No types yet.\n\nSelect a syllable and press a letter or digit. Each new one makes a type."
        types.changed.connect(self._renew)
        types.thumbnails.ready.connect(self.redraw)
        self._renew()

    def set_count(self, count: int) -> None:
        self.row_height = min(max(self.viewport().height() // max(count, 1), _SHORTEST), _TALLEST)
        super().set_count(count)

    def part_at(self, point: QPoint) -> Literal["key", "example", "name"]:
        return "key" if point.x() < _KEY_RIGHT else "example" if point.x() < _KEY_RIGHT + _EXAMPLE_WIDTH else "name"

    def describe_row(self, row: int) -> str:
        each = self._types.by_name[self.names[row]]
        return (
            f"{each.name}: {each.confirmed:,} confirmed, {each.proposed:,} proposed\n"
            "Click the key to label the selection, or the picture to hear it.\nRight-click to rename or merge."
        )

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        colours, each = theme.current(), self._types.by_name[self.names[row]]
        self.highlight(painter, rect, row)
        self._types.paint_key(painter, QRectF(5, rect.center().y() - 11, 24, 24), each.name)
        example = QRectF(_KEY_RIGHT + 2, rect.top() + 2, _EXAMPLE_WIDTH, rect.height() - 4)
        self._types.paint_example(painter, example, each.name)
        title = ", ".join(
            filter(None, [each.name * (each.name != each.key), None if each.role is Role.SONG else each.role])
        )
        lines = [(title, colours.text)] * bool(title)
        if title and each.proposed:  # There may be room for only two lines.
            lines.append((f"{each.confirmed:,} + {each.proposed:,} prop.", colours.muted))
        else:
            lines.append((f"{each.confirmed:,} confirmed", colours.muted if title else colours.text))
            lines += [(f"{each.proposed:,} proposed", colours.muted)] * bool(each.proposed)
        painter.setFont(theme.font(0.92))
        metrics, left = painter.fontMetrics(), int(example.right()) + 8
        lines = lines[: max(rect.height() // metrics.height(), 1)]
        top = rect.center().y() + 1 - len(lines) * metrics.height() // 2
        for place, (text, ink) in enumerate(lines):
            draw_text(
                painter, QRect(left, top + place * metrics.height(), rect.width() - left, metrics.height()), text, ink
            )

    def _renew(self) -> None:
        types, before = self._types, self._shown
        self._shown = [(each, types.examples.get(name)) for name, each in types.by_name.items()]
        if self.names != list(types.by_name):
            self.names = list(types.by_name)
            self.set_count(len(self.names))
        else:
            for place in range(self.count):
                if before[place] != self._shown[place]:
                    self.viewport().update(self.rect_of(place))


class RepertoirePanel(Panel):
    zero_switched = Signal(bool)
    """Whether `0` is to be a type."""

    def __init__(self, types: Types) -> None:
        super().__init__()
        self.list = TypeList(types)
        self._zero_is_type = False
        self._zero = label(role="muted")
        self.zero_button = button("Change", lambda: self.zero_switched.emit(not self._zero_is_type), "link")
        self.zero_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        heading = row(5, label("Repertoire", "heading"))
        self.setLayout(column(heading, self.list, row(5, self._zero, STRETCH, self.zero_button, spacing=0), margin=7))
        self.set_zero(None)

    def set_zero(self, is_type: bool | None) -> None:
        """How `0` in imported `.not.mat` files is read; None if there was none."""
        self._zero_is_type = bool(is_type)
        self._zero.setText("Imported 0 is a type" if is_type else "Imported 0 is no label")
        self._zero.setToolTip("In .not.mat files, 0 often marks a segment that nobody labelled.")
        self._zero.setVisible(is_type is not None)
        self.zero_button.setVisible(is_type is not None)
