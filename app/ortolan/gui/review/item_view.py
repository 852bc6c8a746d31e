"""The sound under review, in its context, with the Label tab's ways of correcting it."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from ortolan.core.edits import Place
from ortolan.core.spans import Span
from ortolan.core.syllable_table import SyllableTable
from ortolan.gui import theme
from ortolan.gui.context import Context
from ortolan.gui.label.editing import Editing
from ortolan.gui.label.navigator import Navigator
from ortolan.gui.views.lanes import Lanes
from ortolan.gui.views.timeline import GUTTER, around, clock

_CONTEXT_S, _MOST_CONTEXT_FRAMES = 1.8, 90_000


class ItemView(Navigator):
    """It never `open`s a recording, because the one that is open in Label is to be segmented and labelled first."""

    def __init__(self, context: Context, highlight_opacity: float) -> None:
        self.lanes = lanes = Lanes(context)
        super().__init__(context, lanes)
        self._highlight = _Highlight(lanes, highlight_opacity)
        self._adjust: Callable[[SyllableTable], SyllableTable] | None = None
        self.editing = Editing(context, self, lanes)
        self.shown: Place | None = None
        self.show_rejections = True
        lanes.overview.hide()

    @property
    def caption(self) -> str:
        return f"{self.recording.path} at {clock(self.shown.span[0], 2)} s" if self.recording and self.shown else ""

    def present(self, place: Place, adjust: Callable[[SyllableTable], SyllableTable] | None = None) -> None:
        """Centre a place. `adjust` changes what the project has there into what is shown."""
        info, (start_s, stop_s) = self._workspace.recording(place.recording).info, self._around(place)
        self.id, self.shown, self._adjust = place.recording, place, adjust
        self._context.player.stop()
        self.lanes.clear()
        self._timeline.reset(info.frames, info.rate_hz, start_s, stop_s - start_s)
        self._highlight.frame(place.span)
        self.refresh()

    def work_ahead(self, place: Place) -> None:
        if self._workspace.recording(place.recording).usable:
            sound = self._workspace.sound(place.recording)
            self.lanes.picture.prepare(sound, self._around(place), self.lanes.spectrogram.pixels)

    def follow_display(self) -> None:
        """Take up the contrast and frequency range that the user chose in Label."""
        display = self._context.preferences.display(self._workspace.folder)
        if display != self.lanes.picture.display:
            self.lanes.picture.set_display(display)

    def can_be_judged(self) -> bool:
        """Whether the sound and the selection are there to be seen. If not, the user is told."""
        if problem := self.lanes.picture.problem:
            self._context.warn(problem)
        return not (problem or self.reveal_lost_selection())

    def _table(self, id_: int) -> SyllableTable:
        table = super()._table(id_)
        return self._adjust(table) if self._adjust else table

    def _around(self, place: Place) -> Span:
        info = self._workspace.recording(place.recording).info
        return around(place.span, min(_CONTEXT_S, _MOST_CONTEXT_FRAMES / info.rate_hz), info.duration_s)


class _Highlight(QWidget):
    """Leads the eye to the place: a bar above it, and perhaps all else faded."""

    def __init__(self, lanes: Lanes, opacity: float) -> None:
        super().__init__(lanes)
        self._lanes, self._opacity, self._span = lanes, opacity, (0.0, 0.0)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        lanes.installEventFilter(self)
        lanes.timeline.changed.connect(self.update)

    def frame(self, span: Span) -> None:
        self._span = span
        self.update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(watched, QWidget):
            self.setGeometry(watched.rect())
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, width, top = theme.current(), self.width(), self._lanes.spectrogram.y()
        left, right = (min(max(self._lanes.timeline.x(edge, width), GUTTER), width) for edge in self._span)
        with QPainter(self) as painter:
            painter.fillRect(QRectF(left, top - 4, right - left, 4), colours.accent)
            if self._opacity:
                shade = theme.faded(colours.panel, self._opacity)
                painter.fillRect(QRectF(GUTTER, top, left - GUTTER, self.height()), shade)
                painter.fillRect(QRectF(right, top, width - right, self.height()), shade)
