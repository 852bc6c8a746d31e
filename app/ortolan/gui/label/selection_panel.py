"""What is selected, and the model's top guesses for it."""

from collections.abc import Callable, Sequence
from pathlib import PurePath

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QPainter

from ortolan.core.spans import Span
from ortolan.core.syllable_table import GUESSES
from ortolan.core.syllables import State, Syllable
from ortolan.core.wording import confidence_text, counted
from ortolan.gui import theme
from ortolan.gui.context import Context
from ortolan.gui.drawing import draw_bar, draw_text
from ortolan.gui.keyboard import native
from ortolan.gui.rows import RowList
from ortolan.gui.views.strip import describe
from ortolan.gui.views.timeline import band_text, clock, length_text
from ortolan.gui.views.track import Track
from ortolan.gui.views.types import Types
from ortolan.gui.widgets import ElidedLabel, Panel, column, row, set_role
from ortolan.project.authors import author

_ROW_HEIGHT = 36
_WORTH_SHOWING = 0.05
_HINTS = {
    State.UNLABELLED: "Press a letter or digit to label it, or Delete if it is not a syllable.",
    State.CONFIRMED: "Press another key to change its label.",
    State.REJECTED: "Shift+Delete lifts the rejection, and a label replaces it.",
    State.PROPOSED: "Enter accepts it.",
}


class GuessList(RowList):
    def __init__(self, types: Types) -> None:
        super().__init__(_ROW_HEIGHT)
        self._types = types
        self.guesses: Sequence[tuple[str, float | None]] = ()
        self.setFixedHeight(GUESSES * _ROW_HEIGHT)
        types.thumbnails.ready.connect(self.redraw)

    def set_guesses(self, guesses: Sequence[tuple[str, float | None]], otherwise: str) -> None:
        if (guesses, otherwise) != (self.guesses, self.empty_text):
            self.guesses, self.empty_text = guesses, otherwise
            self.set_count(len(guesses))

    def describe_row(self, row: int) -> str:
        name = self.guesses[row][0]
        return f"Click to label the selection {name}" if name else "Click, or press Delete, if it is not a syllable"

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        colours, (name, chance) = theme.current(), self.guesses[row]
        known = self._types.by_name.get(name)
        self.highlight(painter, rect, row)
        if name:
            self._types.paint_key(painter, QRectF(5, rect.center().y() - 11, 24, 24), name)
            self._types.paint_example(painter, QRectF(36, rect.top() + 2, 58, rect.height() - 4), name)
        else:
            theme.icon("reject").paint(painter, 8, rect.center().y() - 8, 18, 18)
            painter.setFont(theme.font(0.92))
            painter.setPen(colours.muted)
            painter.drawText(rect.adjusted(36, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, "Not a\nsyllable")
        bar = QRectF(102, rect.bottom() - 9, rect.width() - 108, 4)
        if chance is not None:
            draw_bar(painter, bar, chance)
        text = (("Nearest" if row == 0 else "") if chance is None else confidence_text(chance)) + (
            "" if known and known.key == name else f"  {name}"
        )
        draw_text(painter, bar.adjusted(0, -20, 0, -4), text.strip(), colours.text, 0.92)


class SelectionPanel(Panel):
    def __init__(self, context: Context, track: Track, answer: Callable[[str], None]) -> None:
        """`answer` gets the guess that was clicked. A blank one is "not a syllable"."""
        super().__init__()
        self._track, self._store = track, context.workspace.project.store
        self.title, self.times, self.more = ElidedLabel("strong"), ElidedLabel("muted"), ElidedLabel("muted")
        self.list = GuessList(context.types)
        self.setLayout(
            column(row(5, column(self.title, self.times, self.more, spacing=1)), self.list, margin=7, spacing=3)
        )
        self.list.pressed.connect(lambda row, _: answer(self.list.guesses[row][0]))
        track.pointed.connect(self._renew)
        self._renew()

    def _renew(self) -> None:
        track = self._track
        region = track.dragged_region or track.measured or track.selected_region
        one = track.table[track.selected.start] if len(track.selected) == 1 else None
        self.times.setText(f"{_length(region.span)} at {clock(region.span[0], 3)} s" if region else "")
        self.more.setText(band_text(region.band_hz) if region and region.band_hz else "")
        self.more.setVisible(track.has_boxes or bool(track.measured or self.more.text()))
        set_role(self.title, "doubt" if one and one.is_doubtful else "strong")
        if track.measured:
            self.title.setText("Stretch")
            band_hz, hint = (
                track.measured.band_hz,
                "Space plays it, and a key labels it. Right-click for more.",
            )
            self.list.set_guesses((), f"{band_hz[1] - band_hz[0]:,.0f} Hz wide. {hint}" if band_hz else hint)
        elif one:
            self.title.setText(f"Confirmed: {one.label}" if one.state is State.CONFIRMED else describe(one))
            # The odds among the taught types say little about a sound that is none of them.
            unlike = one.unfamiliar or one.marked
            guesses = [(name, None) for name, _ in one.guesses] if unlike else _with_remainder(one.guesses)
            self.list.set_guesses(guesses, f"{self._author(one)}{native(_HINTS[one.state])}")
        elif track.selected:
            self.title.setText(counted(len(track.selected), "syllable"))
            self.list.set_guesses((), native("A key labels them all, Enter accepts them, and Ctrl+J merges them."))
        else:
            self.title.setText("Nothing selected")
            self.list.set_guesses((), "Click a syllable, or press Right.")

    def _author(self, one: Syllable) -> str:
        """Whoever works alone is not told that the work is theirs."""
        record = self._store.edit_record(one.edit) if one.edit else None
        if record is None or record.author in ("", author()):
            return ""
        how = f"Imported from {PurePath(record.source).name}" if record.source else record.origin.capitalize()
        return f"{how} by {record.author}, {record.time[:16].replace('T', ' ')}.\n"


def _with_remainder(guesses: Sequence[tuple[str, float]]) -> list[tuple[str, float]]:
    """What the guesses lack of 1 is "not a syllable", a blank name, unless further types could share it."""
    rest = 1 - sum(chance for _, chance in guesses)
    if not guesses or rest < _WORTH_SHOWING or (len(guesses) == GUESSES and guesses[-1][1] > rest / 10):
        return list(guesses)
    return [guesses[0], *sorted([*guesses[1:], ("", rest)], key=lambda guess: -guess[1])][:GUESSES]


def _length(span: Span) -> str:
    duration_s = span[1] - span[0]
    return (
        f"{duration_s * 1000:.1f} ms"
        if duration_s < 0.02
        else f"{duration_s:.3f} s"
        if 2 <= duration_s < 60
        else length_text(duration_s)
    )
