"""The sound under review, in its context, with the Label tab's ways of correcting it."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from ortolan.core.edits import Place
from ortolan.core.spans import Span
from ortolan.core.syllable_table import SyllableTable
from ortolan.core.syllables import OtherVersion
from ortolan.gui import theme
from ortolan.gui.context import Context
from ortolan.gui.drawing import CENTRE, draw_rounded, draw_text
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

    def present(
        self,
        place: Place,
        adjust: Callable[[SyllableTable], SyllableTable] | None = None,
        other: OtherVersion | None = None,
    ) -> None:
        """Centre a place. `adjust` changes what the project has there into what is shown; `other` is drawn on top."""
        info, (start_s, stop_s) = self._workspace.recording(place.recording).info, self._around(place)
        self.id, self.shown, self._adjust = place.recording, place, adjust
        self._context.player.stop()
        self.lanes.clear()
        self._timeline.reset(info.frames, info.rate_hz, start_s, stop_s - start_s)
        self._highlight.frame(place.span, other)
        self.refresh()

    def dismiss(self, text: str) -> None:
        self.id = self.shown = None
        self.lanes.clear(text)
        self._highlight.frame((0.0, 0.0))

    def work_ahead(self, place: Place) -> None:
        if self._workspace.recording(place.recording).usable:
            sound = self._workspace.sound(place.recording)
            self.lanes.picture.stop_preparing()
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
        self._other: OtherVersion | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        lanes.installEventFilter(self)
        lanes.timeline.changed.connect(self.update)

    def frame(self, span: Span, other: OtherVersion | None = None) -> None:
        self._span, self._other = span, other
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
            if self._other:
                self._paint_other(painter, self._other)

    def _paint_other(self, painter: QPainter, other: OtherVersion) -> None:
        colours, plot = theme.current(), self._lanes.plot_of(other.channel)
        area = plot.geometry()
        top, bottom = 1.0, area.height() - 2.0
        if other.band_hz and other.band_hz[1]:
            bottom, top = (min(max(plot.y_of(edge or 0), top), bottom) for edge in other.band_hz)
        left, right = (self._lanes.timeline.x(edge, self.width()) for edge in other.span)
        painter.setClipRect(area.adjusted(GUTTER, 0, 0, 0))
        painter.setPen(QPen(colours.alarm, 1.5, Qt.PenStyle.DashLine))
        if other.label:
            painter.drawRect(QRectF(left, area.top() + top, right - left, bottom - top))
        text = f"Theirs: {other.label[:40] or 'no label'}"
        painter.setFont(theme.font(0.95, True))
        tag = QRectF(right + 3, area.top() + 3, painter.fontMetrics().horizontalAdvance(text) + 14, 20)
        draw_rounded(painter, tag, colours.panel)
        draw_text(painter, tag, text, colours.alarm, align=CENTRE)
