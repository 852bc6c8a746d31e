"""The list of recordings under their days, each with its status and the number of syllables to check."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from os.path import commonprefix
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPen

from ortolan.core.wording import counted
from ortolan.gui import theme
from ortolan.gui.drawing import RIGHT, draw_text
from ortolan.gui.rows import RowList
from ortolan.gui.views.timeline import clock
from ortolan.io.audio.recording_time import TimeSource
from ortolan.project.recordings import Recording
from ortolan.project.views import Status, Summary

STATUS_TEXT = {
    Status.NEW: "Not labelled",
    Status.STARTED: "Partly checked",
    Status.PROPOSED: "Proposed",
    Status.SONGLESS: "No song",
    Status.DONE: "Done",
    Status.EXCLUDED: "Excluded",
    Status.UNREADABLE: "Cannot be read",
}

_CUT_AT_FRONT = Qt.TextElideMode.ElideLeft
_GUESSED = TimeSource.FILE_DATE, TimeSource.FOLDER, TimeSource.UNKNOWN


class Heading(NamedTuple):
    text: str
    recordings: int


def day_text(day: str) -> str:
    known = date.fromisoformat(day)
    return f"{known.day} {known:%b %Y}"


class RecordingList(RowList):
    """Rows are headings and ids. What they show is looked up while painting, so a change costs one repaint."""

    def __init__(self, recording: Callable[[int], Recording], summary: Callable[[int], Summary | None]) -> None:
        super().__init__(row_height=26)
        self._recording, self._summary = recording, summary
        self.rows: Sequence[Heading | int] = ()
        self.current: int | None = None
        self.selected: set[int] = set()
        """Those that a command is for, if they are more than the current one."""
        self.held = Qt.KeyboardModifier.NoModifier
        """The keys that were down at the latest click."""
        self._places: dict[Heading | int, int] = {}
        self._shown: dict[int, object] = {}

    def set_rows(self, rows: Sequence[Heading | int]) -> None:
        if rows != self.rows:
            self.rows, self._places = rows, {each: place for place, each in enumerate(rows)}
            self.set_count(len(rows))

    def set_current(self, recording: int | None) -> None:
        before, self.current = self.current, recording
        if recording in self._places:
            self.reveal(self._places[recording])
        for each in (before, recording):
            if each in self._places:
                self.viewport().update(self.rect_of(self._places[each]))

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self.viewport().scroll(dx, dy)  # Only the rows that come into sight are painted.

    def select(self, ids: Iterable[int]) -> None:
        self.selected = set(ids)
        self.redraw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.held = event.modifiers()
        super().mousePressEvent(event)

    def refresh(self) -> None:
        """Repaint the rows in sight that would look different."""
        first = self.verticalScrollBar().value() // self.row_height
        for row in range(first, min(first + self.viewport().height() // self.row_height + 2, self.count)):
            if isinstance(id_ := self.rows[row], int) and self._shown.get(id_) != self._looks(id_):
                self.viewport().update(self.rect_of(row))

    def describe_row(self, row: int) -> str:
        if isinstance(id_ := self.rows[row], Heading):
            return "Click to select these recordings"
        recording, summary = self._recording(id_), self._summary(id_)
        info, original = recording.info, recording.copy_of
        lines = [
            f"{recording.path}, {length_text(info.duration_s)}",
            f"{info.time:%Y-%m-%d %H:%M:%S}, from {info.time_source}",
            ", ".join(map("=".join, recording.tags.items())),
            "" if original is None else f"The same audio as {self._recording(original).path}, which counts instead",
        ]
        if summary:
            syllables = counted(summary.confirmed.total() + summary.proposed.total(), "syllable")
            lines.append(f"{STATUS_TEXT[summary.status]}: {syllables}, {summary.doubts:,} to check")
        return "\n".join(filter(None, [*lines, recording.problem, recording.note]))

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        colours, item = theme.current(), self.rows[row]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if isinstance(item, Heading):
            draw_text(painter, rect.adjusted(6, 5, -50, 0), item.text, colours.muted, 0.92, True, elide=_CUT_AT_FRONT)
            draw_text(painter, rect.adjusted(0, 5, -8, 0), f"{item.recordings:,}", colours.muted, 0.92, align=RIGHT)
            return
        name, status, doubts, noted = self._shown[item] = self._looks(item)
        self.highlight(painter, rect, row, item in self.selected if self.selected else item == self.current)
        paint_status(painter, QPointF(13, rect.center().y() + 1), status)
        right = rect.right() - 7
        if doubts:
            right -= (
                draw_text(painter, rect.adjusted(0, 0, -8, 0), f"{doubts:,} ?", colours.doubt, 0.9, True, RIGHT) + 6
            )
        if noted:
            theme.icon("note").paint(painter, right - 13, rect.center().y() - 6, 14, 14)
            right -= 18
        font = theme.font()
        font.setStrikeOut(status is Status.EXCLUDED)
        painter.setFont(font)
        ink = colours.muted if status in (Status.EXCLUDED, Status.SONGLESS) else colours.text
        if painter.fontMetrics().horizontalAdvance(name) > rect.width() - 64:
            name = self.short_name(row)
        draw_text(painter, QRect(26, rect.top(), right - 26, rect.height()), name, ink)

    def short_name(self, row: int) -> str:
        """For a name that does not fit: its clock time if that is known, then where it differs from its neighbours."""
        near = [each for each in self.rows[max(row - 2, 0) : row + 3] if isinstance(each, int)]
        id_ = self.rows[row]
        assert isinstance(id_, int)
        recording = self._recording(id_)
        name, others = _stem(recording), [_stem(self._recording(each)) for each in near if each != id_]
        if recording.info.time_source in _GUESSED:
            return from_difference(name, others)
        return f"{recording.info.time:%H:%M:%S}  {from_difference(name, others)}"

    def _looks(self, id_: int) -> tuple[str, Status | None, int, bool]:
        recording, summary = self._recording(id_), self._summary(id_)
        status, doubts = (summary.status, summary.doubts) if summary else (None, 0)
        return _stem(recording), status, doubts, bool(recording.note)


def _stem(recording: Recording) -> str:
    return recording.name.rpartition(".")[0]


def from_difference(name: str, others: Sequence[str]) -> str:
    """The name from the word in which it first differs from the other that is most like it."""
    shared = max((commonprefix([name, other]) for other in others if other != name), key=len, default="")  # noqa: RUF071
    start = len(re.sub(r"[^\W_]*$", "", shared[:-1] if shared == name else shared))
    return "…" * bool(start) + name[start:]


def length_text(duration_s: float) -> str:
    return f"{duration_s:.1f} s" if duration_s < 59.9 else clock(duration_s)


def paint_status(painter: QPainter, centre: QPointF, status: Status | None) -> None:
    """Each status has a shape of its own, so that colour is never the only signal."""
    colours, disc = theme.current(), QRectF(centre.x() - 5, centre.y() - 5, 10, 10)

    def stroke(*points: tuple[float, float]) -> None:
        painter.drawPolyline([centre + QPointF(*point) for point in points])

    painter.setBrush(Qt.BrushStyle.NoBrush)
    if status is Status.DONE:
        painter.setPen(QPen(colours.good, 2))
        stroke((-4.5, 0.5), (-1.5, 3.5), (4.5, -3.5))
    elif status is Status.UNREADABLE:
        painter.setPen(QPen(colours.alarm, 2))
        stroke((-4, -4), (4, 4))
        stroke((-4, 4), (4, -4))
    elif status is Status.SONGLESS:
        painter.setPen(QPen(colours.muted, 1.5))
        stroke((-4, 0), (4, 0))
    elif status is not None:
        colour = {Status.STARTED: colours.good, Status.PROPOSED: colours.accent}.get(status, colours.faint)
        painter.setPen(QPen(colour, 1.3))
        painter.drawEllipse(disc)
        painter.setBrush(colour)
        if status is Status.STARTED:
            painter.drawPie(disc, 90 * 16, 180 * 16)
        elif status is Status.PROPOSED:
            painter.drawEllipse(centre, 1.2, 1.2)
        elif status is Status.EXCLUDED:
            stroke((-3.5, 3.5), (3.5, -3.5))
