"""The label strip: colour is the type, solid is confirmed, outlined is proposed, and a flag marks a doubt."""

import numpy as np
from PySide6.QtCore import QLineF, QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from ortolan.core import spans
from ortolan.core.spans import Span
from ortolan.core.stacking import stacked
from ortolan.core.syllable_table import CONFIRMED, PROPOSED, REJECTED, UNLABELLED
from ortolan.core.syllables import State, Syllable
from ortolan.core.wording import confidence_text
from ortolan.gui import theme
from ortolan.gui.drawing import CENTRE, draw_rounded, draw_text
from ortolan.gui.views.timeline import GUTTER, Timeline
from ortolan.gui.views.track import Track, spread
from ortolan.gui.widgets import Tooltips

HEIGHT = 54
_TOP, _BOX_HEIGHT = 5, 28
_FLAG, _NARROW = 12, 12
_ALARM_BELOW = 0.5
_PIXELS_FOR_DETAIL = 5
_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip


def describe(syllable: Syllable) -> str:
    if syllable.marked:
        return "Heard in song, not named"
    if syllable.state is State.PROPOSED:
        confidence = "" if syllable.confidence is None else f", {confidence_text(syllable.confidence)} sure"
        return "Unfamiliar sound" if syllable.unfamiliar else f"Proposed{confidence}"
    return {State.CONFIRMED: "Confirmed", State.REJECTED: "Not a syllable"}.get(syllable.state, "No label yet")


def doubt_colour(confidence: float | None, unfamiliar: bool) -> QColor:
    colours = theme.current()
    return colours.alarm if unfamiliar or not (confidence or 0) >= _ALARM_BELOW else colours.doubt


class LabelStrip(QWidget):
    """A `narrow` one is for a tier that is only looked at. It has no room for flags."""

    def __init__(self, timeline: Timeline, track: Track, narrow: bool = False) -> None:
        super().__init__()
        self._timeline, self.track, self._narrow = timeline, track, narrow
        self._top, self._box_height = (2, 18) if narrow else (_TOP, _BOX_HEIGHT)
        self.name = ""
        self._levels: dict[int, QRectF] = {}
        """Where the events that share the height were painted, by index."""
        self.setFixedHeight(23 if narrow else HEIGHT)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        for signal in (timeline.changed, track.changed, track.pointed):
            signal.connect(self.update)
        Tooltips(self, self._describe)
        if not narrow:
            track.boxes_changed.connect(self._make_room)

    def stacked_at(self, point: QPointF) -> int | None:
        """The event under a point, where several share the height."""
        found = (index for index, box in self._levels.items() if box.adjusted(-2, 0, 2, 1).contains(point))
        return next((index for index in found if index < len(self.track.table)), None)

    def _make_room(self) -> None:
        """Boxes overlap freely, so they get a third level. It stays, or the lanes would jump between recordings."""
        if self.track.has_boxes:
            self._box_height = _BOX_HEIGHT * 3 // 2
            self.setFixedHeight(HEIGHT + self._box_height - _BOX_HEIGHT)

    def _describe(self, point: QPoint) -> str:
        time_s = self._timeline.time_s(point.x(), self.width())
        if (index := self.track.at(time_s)) is not None:
            return f"{self.track.table[index].label}  {describe(self.track.table[index])}".strip()
        if self._narrow or point.x() < GUTTER:
            return self.name
        return "Checked. " * spans.contains(self.track.checked, time_s) + "Drag here to add a syllable."

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, track, lane = theme.current(), self.track, self.width() - GUTTER
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colours.panel)
            if self.name:
                self._paint_name(painter)
                painter.fillRect(GUTTER, self.height() - 1, lane, 1, colours.line)
            painter.setClipRect(GUTTER, 0, lane, self.height())
            checked = np.reshape(spans.intersect(self._timeline.span, track.checked), (-1, 2))
            for start_s, stop_s in checked[spread(checked[:, 0], self._timeline.span, lane)].tolist():
                box = self._box((start_s, stop_s))
                painter.fillRect(QRectF(box.left(), 0, box.width(), self.height() - 3), theme.faded(colours.good, 0.1))
                painter.fillRect(QRectF(box.left(), self.height() - 4, box.width(), 2), colours.good)
            visible, self._levels = track.table.touching(self._timeline.span), {}
            if (visible.stop - visible.start) * _PIXELS_FOR_DETAIL > lane:
                self._paint_crowded(painter)
            else:
                self._paint_boxes(painter, visible)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not self._narrow:
                self._paint_flags(painter)
            if track.measured:
                painter.fillRect(self._box(track.measured.span), theme.faded(colours.accent, 0.2))
            if span := track.dragged or track.selected_span:
                painter.setPen(QPen(colours.text, 2))
                painter.setBrush(theme.faded(colours.text, 0.15) if track.dragged else Qt.BrushStyle.NoBrush)
                level = (
                    self._levels.get(track.selected.start) if len(track.selected) == 1 and not track.dragged else None
                )
                painter.drawRoundedRect(
                    level.adjusted(-1, -1, 1, 1) if level else self._box(span).adjusted(-2, -3, 2, 3), 5, 5
                )

    def _paint_name(self, painter: QPainter) -> None:
        """A long one is narrowed before it is shortened."""
        colours, room = theme.current(), GUTTER - 4
        painter.save()
        painter.setFont(theme.font(0.78))
        squeeze = min(max(room / (painter.fontMetrics().horizontalAdvance(self.name) + 2), 0.8), 1)
        painter.scale(squeeze, 1)
        ink = colours.muted if self._narrow else colours.accent
        draw_text(painter, QRectF(2, self._top, room / squeeze, self._box_height), self.name, ink)
        painter.restore()

    def _box(self, span: Span) -> QRectF:
        left, right = (min(max(self._timeline.x(edge, self.width()), 0), self.width() + 9) for edge in span)
        return QRectF(round(left), self._top, max(round(right) - round(left), 2), self._box_height)

    def _paint_crowded(self, painter: QPainter) -> None:
        table, colours = self.track.table, theme.current()
        rows = table.rows[spread(table.onsets_s, self._timeline.span, (self.width() - GUTTER) // 3)]
        lefts, rights = (self._timeline.x(rows[edge], self.width()).astype(int) for edge in ("onset_s", "offset_s"))
        inks = {code: self.track.colour(table.vocabulary.names[code]) for code in np.unique(rows["label"]).tolist()}
        inks[0] = colours.faint
        widths, insets = (
            np.clip(rights - lefts, 2, self.width()),
            np.where(rows["state"] == CONFIRMED, 0, self._box_height * 2 // 7),
        )
        for left, width, inset, code in np.column_stack([lefts, widths, insets, rows["label"]]).tolist():
            painter.fillRect(left, self._top + inset, width, self._box_height - 2 * inset, inks[code])

    def _paint_boxes(self, painter: QPainter, visible: slice) -> None:
        table = self.track.table
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(theme.font(0.85 if self._narrow else 1.05, bold=True))
        metrics, written_to = painter.fontMetrics(), [0.0] * (most := 3 if self._box_height > _BOX_HEIGHT else 2)
        rows = table.rows[visible][["onset_s", "offset_s", "label", "state", "confidence", "unfamiliar"]].tolist()
        looks = zip(rows, table.doubtful[visible].tolist(), stacked([row[:2] for row in rows], most), strict=True)
        for index, (row, doubtful, (level, levels)) in enumerate(looks, visible.start):
            onset_s, offset_s, code, state, *confidence = row
            name, box = table.vocabulary.names[code], self._box((onset_s, offset_s))
            if levels > 1:
                step = (box.height() + 1) / levels
                box = QRectF(box.left(), box.top() + level * step, box.width(), step - 1)
                self._levels[index] = QRectF(box)
            colour = doubt_colour(*confidence) if doubtful else self.track.colour(name)
            _paint_box(painter, box, state, colour, doubtful)
            # The name of an event that is longer than the view stays in sight.
            box.setLeft(max(box.left(), min(GUTTER, box.right())))
            if len(name) > 1 and metrics.horizontalAdvance(name) > box.width():
                short = metrics.elidedText(name, Qt.TextElideMode.ElideRight, int(box.width()) + 2)
                name = short if len(short) > 2 or short == name else self.track.key(name)
            reach = metrics.horizontalAdvance(name) / 2
            fits = not (self._narrow and levels > 1)
            if name and fits and 2 * reach <= box.width() + 2 and box.center().x() - reach >= written_to[level]:
                written_to[level] = box.center().x() + reach
                painter.setPen(_ink_on(colour) if state == CONFIRMED else theme.current().text)
                painter.drawText(box, _CENTRED, name)

    def _paint_flags(self, painter: QPainter) -> None:
        table, colours = self.track.table, theme.current()
        visible = table.touching(self._timeline.span)
        doubts = visible.start + np.flatnonzero(table.doubtful[visible])
        middles_s = np.sort((table.onsets_s[doubts] + table.offsets_s[doubts]) / 2)
        painter.setFont(theme.font(0.85, bold=True))
        flagged_to = 0.0
        for place in spread(middles_s, self._timeline.span, self.width() // 4).tolist():
            left = self._timeline.x(float(middles_s[place]), self.width()) - _FLAG / 2
            if left >= flagged_to:
                flagged_to, row = left + _FLAG, table.rows[doubts[place]]
                flag = QRectF(left, _TOP + self._box_height + 4, _FLAG, _FLAG)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(doubt_colour(float(row["confidence"]), bool(row["unfamiliar"])))
                painter.drawEllipse(flag)
                draw_text(painter, flag, "?", colours.panel, align=CENTRE)


def _ink_on(colour: QColor) -> QColor:
    """Songs and motifs are no types, and have the colour of muted text."""
    return theme.current().panel if colour == theme.current().muted else theme.INK_ON_TYPE


def _paint_box(painter: QPainter, box: QRectF, state: int, colour: QColor, doubtful: bool) -> None:
    colours = theme.current()
    if state == CONFIRMED:
        draw_rounded(painter, box, colour, 3)
    elif state == UNLABELLED and doubtful:
        painter.setPen(QPen(colour, 1.6, Qt.PenStyle.DashLine))
        painter.setBrush(theme.faded(colour, 0.2))
        painter.drawRect(box.adjusted(0.75, 0.75, -0.75, -0.75))
    elif state == PROPOSED and box.width() < _NARROW:
        # Sides would run through the letter.
        painter.fillRect(box, theme.faded(colour, 0.3))
        for top in (box.top(), box.bottom() - 2):
            painter.fillRect(QRectF(box.left(), top, box.width(), 2), colour)
    elif state == PROPOSED:
        painter.setPen(QPen(colour, 2 if doubtful else 1.3))
        painter.setBrush(theme.faded(colour, 0.3 if doubtful else 0.14))
        painter.drawRoundedRect(box.adjusted(0.75, 0.75, -0.75, -0.75), 3, 3)
    elif state == REJECTED:
        painter.setPen(QPen(colours.muted, 1))
        painter.drawLines([QLineF(box.topLeft(), box.bottomRight()), QLineF(box.bottomLeft(), box.topRight())])
        painter.setPen(QPen(colours.muted, 1, Qt.PenStyle.DotLine))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(box.adjusted(0.5, 0.5, -0.5, -0.5))
    else:
        painter.setPen(QPen(colours.faint, 1))
        painter.setBrush(colours.hover)
        painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), 3, 3)
