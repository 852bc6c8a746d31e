"""The lanes of the tiers besides the one that is being edited: the other drawn ones, and the derived ones."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QMouseEvent

from ortolan.core.edits import Place
from ortolan.core.spans import Span
from ortolan.core.syllable_table import SyllableTable
from ortolan.gui.context import Context
from ortolan.gui.label.navigator import Navigator
from ortolan.gui.views.lanes import Lanes
from ortolan.gui.views.strip import LabelStrip
from ortolan.gui.views.track import Region, Track
from ortolan.gui.widgets import delayed
from ortolan.project.editing.tiers import DerivedTier

_AFTER_EDITS_MS = 200
_SCREENS_AROUND = 5
_Key = int | DerivedTier


class TierLanes(QObject):
    """A click on a drawn tier's lane switches to it. A click on a derived event sweeps it out, to play or measure."""

    def __init__(self, context: Context, navigator: Navigator, lanes: Lanes) -> None:
        super().__init__(lanes)
        self._context, self._navigator, self._lanes = context, navigator, lanes
        self._derived: set[DerivedTier] = set()
        self._order: list[tuple[_Key, str]] = []
        self.strips: dict[_Key, LabelStrip] = {}
        self._kept: dict[int, tuple[SyllableTable, SyllableTable]] = {}
        self._derived_span = 0.0, 0.0
        self._due = delayed(self, self._load, _AFTER_EDITS_MS)
        navigator.opened.connect(self._opened)
        lanes.timeline.changed.connect(self._view_moved)

    def show_derived(self, tier: DerivedTier, shown: bool) -> None:
        self._derived = self._derived | {tier} if shown else self._derived - {tier}
        self.arrange()

    def arrange(self) -> None:
        """After the tiers have changed."""
        own, lanes = self._context.tier, self._lanes
        order: list[tuple[_Key, str]]
        order = [
            (each.id, each.name) for each in self._context.workspace.tiers.all() if each.id == own or not each.hidden
        ]
        order += [(each, each.name.lower()) for each in DerivedTier if each in self._derived]
        if order == self._order:
            return
        self._order = order
        for key in self.strips.keys() - dict(order).keys():
            self.strips.pop(key).deleteLater()
        for place, (key, name) in enumerate(order):
            strip = lanes.strip if key == own else self.strips.get(key) or self._new_strip(key)
            strip.name = name * (len(order) > 1)
            lanes.strips.insertWidget(place, strip)
            strip.update()
        self._load()

    def outdate(self) -> None:
        if self.strips and not self._due.isActive():
            self._due.start()

    def eventFilter(self, strip: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QMouseEvent) and isinstance(strip, LabelStrip)):
            return False
        if event.type() == QEvent.Type.MouseButtonRelease and event.button() == Qt.MouseButton.LeftButton:
            key = next(key for key, each in self.strips.items() if each is strip)
            index = strip.track.at(self._lanes.timeline.time_s(event.position().x(), strip.width()))
            span = None if index is None else strip.track.span_of(index)
            if not isinstance(key, DerivedTier):
                self._context.show_tier(key, span and self._navigator.id and Place(self._navigator.id, span))
            elif span:
                self._lanes.track.measure(Region(span))
        return True

    def _new_strip(self, key: _Key) -> LabelStrip:
        types = (self._context.main if isinstance(key, DerivedTier) else self._context.on_tier(key)).types
        strip = self.strips[key] = LabelStrip(self._lanes.timeline, track := Track(self, types), narrow=True)
        track.setParent(strip)
        strip.setCursor(Qt.CursorShape.PointingHandCursor)
        strip.installEventFilter(self._lanes.wheel)
        strip.installEventFilter(self)
        return strip

    def _opened(self) -> None:
        for strip in self.strips.values():
            strip.track.clear()
        self._load()

    def _view_moved(self) -> None:
        start_s, stop_s = self._lanes.timeline.span
        if self._derived and not self._derived_span[0] <= start_s < stop_s <= self._derived_span[1]:
            self._load()

    def _load(self) -> None:
        if (id_ := self._navigator.id) is None:
            return
        (start_s, stop_s), margin_s = self._lanes.timeline.span, _SCREENS_AROUND * self._lanes.timeline.width_s
        self._derived_span = start_s - margin_s, stop_s + margin_s
        for key in self.strips:
            read = partial(self._read, key, id_, self._derived_span)
            self._context.threads.run(read, partial(self._take, key), lambda _: None, replaces=f"lane {key}")

    def _read(self, key: _Key, id_: int, span: Span) -> tuple[SyllableTable, tuple[Span, ...]]:
        main = self._context.main.workspace
        if isinstance(key, DerivedTier):
            return main.tiers.derived(id_, key, span), ()
        workspace = main.on_tier(key)
        table = workspace.syllables(id_)
        if (kept := self._kept.get(key)) is None or kept[0] is not table:
            # Every tier starts from the same threshold segments, which say nothing in a lane that is only looked at.
            kept = self._kept[key] = table, table.where((table.rows["label"] > 0) | table.doubtful | table.decided)
        return kept[1], workspace.recording(id_).checked

    def _take(self, key: _Key, found: tuple[SyllableTable, tuple[Span, ...]]) -> None:
        if (strip := self.strips.get(key)) and (strip.track.table is not found[0] or strip.track.checked != found[1]):
            strip.track.show(*found)
