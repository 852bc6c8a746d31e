"""The list from which a gallery is chosen: all types, each type, and the sounds without one."""

from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QPainter

from ortolan.features.gallery.gallery import Show
from ortolan.gui import theme
from ortolan.gui.drawing import RIGHT, draw_text
from ortolan.gui.rows import RowList
from ortolan.gui.views.types import Types

Kind = str | Show
"""A type's name, or else `Show.ALL`, `Show.UNLABELLED` or `Show.REJECTED`."""


def kind_title(kind: Kind) -> str:
    return kind if isinstance(kind, str) else "All types" if kind is Show.ALL else kind.value


class KindList(RowList):
    def __init__(self, types: Types) -> None:
        super().__init__(row_height=36)
        self._types = types
        self.kinds: list[Kind] = []
        self._current: Kind | None = None
        types.changed.connect(self._renew)
        types.thumbnails.cache.ready.connect(self._picture_came)
        self._renew()

    def set_current(self, kind: Kind | None) -> None:
        self._current = kind
        if kind in self.kinds:
            self.reveal(self.kinds.index(kind))
        self.redraw()

    def describe_row(self, row: int) -> str:
        each = self._types.by_name.get(kind) if isinstance(kind := self.kinds[row], str) else None
        return f"{each.name}: {each.confirmed:,} confirmed, {each.proposed:,} proposed" if each else ""

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        colours, kind = theme.current(), self.kinds[row]
        self.highlight(painter, rect, row, kind == self._current)
        text, area, counted = kind_title(kind), rect.adjusted(7, 0, -7, 0), list(self._types.by_name.values())
        if isinstance(kind, str):
            self._types.paint_key(painter, QRectF(5, rect.top() + 6, 24, 24), kind)
            self._types.paint_example(painter, QRectF(35, rect.top() + 2, 42, rect.height() - 4), kind)
            counted = [self._types.by_name[kind]]
            text, area = "" if counted[0].key == kind else kind, area.adjusted(76, 0, 0, 0)
        total = sum(each.confirmed + each.proposed for each in counted)
        count = "" if kind in (Show.UNLABELLED, Show.REJECTED) else f"{total:,}"
        taken = draw_text(painter, area, count, colours.muted, 0.95, align=RIGHT)
        draw_text(painter, area.adjusted(0, 0, -taken - 4, 0), text, colours.text)

    def _renew(self) -> None:
        self.kinds = [Show.ALL, *self._types.by_name, Show.UNLABELLED, Show.REJECTED]
        self.set_count(len(self.kinds))

    def _picture_came(self, key: tuple[object, ...]) -> None:
        # Hundreds of tiles arrive through the same cache, and none of them concerns this list.
        if any(key[1] == example.span for example in self._types.examples.values()):
            self.redraw()
