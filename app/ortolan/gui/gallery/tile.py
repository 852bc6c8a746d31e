"""How one syllable looks as a tile: its spectrogram, and under it its label and state."""

from functools import partial

from PySide6.QtCore import QObject, QRect, QRectF, Signal
from PySide6.QtGui import QPainter, QPen

from ortolan.core.errors import BadFile
from ortolan.core.project_syllables import ProjectSyllables, band_of
from ortolan.core.sound import Sound
from ortolan.core.syllable_table import CONFIRMED, PROPOSED, REJECTED
from ortolan.core.wording import confidence_text
from ortolan.gui import theme
from ortolan.gui.context import Context
from ortolan.gui.drawing import RIGHT, draw_text
from ortolan.gui.views.timeline import clock
from ortolan.gui.widgets import delayed

CAPTION_HEIGHT = 17

_REPAINT_EVERY_MS = 40
_MOST_SOUNDS = 2000


class TilePainter(QObject):
    stale = Signal()
    """A picture that was missing may be there now."""

    def __init__(self, parent: QObject, context: Context) -> None:
        super().__init__(parent)
        self._context = context
        self._sounds: dict[tuple[int, int | None], tuple[object, Sound | None]] = {}
        self._due = delayed(self, self.stale, _REPAINT_EVERY_MS)
        self.waiting = False
        context.thumbnails.ready.connect(self._picture_came)

    def start_afresh(self) -> None:
        """Before painting a whole view: pictures that have scrolled away are no longer wanted."""
        self.waiting = False
        self._context.thumbnails.cache.withdraw(self)

    def sound(self, tiles: ProjectSyllables, index: int) -> Sound | None:
        """On the tile's own channel."""
        key = int(tiles.recordings[index]), tiles.channel(index)
        recording = self._context.workspace.recording(key[0])
        known, sound = self._sounds.get(key, (None, None))
        if known is not recording:
            if len(self._sounds) > _MOST_SOUNDS:
                self._sounds.clear()
            try:
                sound = self._context.workspace.project.sound(*key)
            except BadFile:
                sound = None
            self._sounds[key] = recording, sound
        return sound

    def play(self, tiles: ProjectSyllables, index: int) -> None:
        (recording, span), context = tiles.place(index), self._context
        sound = partial(context.workspace.project.sound, recording, tiles.channel(index))
        context.attempt(lambda: context.player.play(sound(), span, band_of(tiles.rows[index])))

    def describe(self, tiles: ProjectSyllables, index: int) -> str:
        one, recording = tiles.syllable(index), self._context.workspace.recording(int(tiles.recordings[index]))
        guesses = ", ".join(f"{label} {confidence_text(chance)}" for label, chance in one.guesses if chance >= 0.01)
        if one.guesses and (one.unfamiliar or one.marked):
            guesses = f"nearest to {one.guesses[0][0]}"
        state = guesses or ", ".join(filter(None, [one.label, one.state.value]))
        length = f"{1000 * (one.offset_s - one.onset_s):.0f} ms"
        where = f"{recording.name} at {clock(one.onset_s, 2)}, {recording.day}"
        return f"{state}{', unfamiliar' * one.unfamiliar}  ·  {length}\n{where}"

    def picture(self, painter: QPainter, rect: QRect, tiles: ProjectSyllables, index: int, scale_s: float) -> None:
        span, sound, band_hz = tiles.place(index).span, self.sound(tiles, index), band_of(tiles.rows[index])
        image = self._context.thumbnails.image(sound, span, scale_s, self, band_hz) if sound else None
        if image is None:
            self.waiting = True
            painter.fillRect(rect, theme.current().raised)
        else:
            painter.drawImage(rect, image)
            painter.setPen(theme.current().line)
            painter.drawRect(rect.adjusted(0, 0, -1, -1))

    def caption(self, painter: QPainter, rect: QRect, tiles: ProjectSyllables, index: int) -> None:
        """Solid is confirmed and outlined is proposed, as in the label strip."""
        colours, row = theme.current(), tiles.rows[index]
        name, state = tiles.vocabulary.names[row["label"]], row["state"]
        colour = self._context.types.colour(name)
        ink, note, text_area = colours.text, "", rect.adjusted(5, 0, -4, 0)
        if state == CONFIRMED:
            painter.fillRect(rect, colour)
            ink = theme.INK_ON_TYPE
        elif state == PROPOSED:
            painter.setPen(QPen(colour, 1.5))
            painter.drawRect(QRectF(rect).adjusted(0.75, 0.75, -0.75, -0.75))
            note = confidence_text(row["confidence"]) if row["confidence"] >= 0 else ""
            note = "unfamiliar" if row["unfamiliar"] else note
        else:
            ink, name = colours.muted, "rejected" if state == REJECTED else "–"
        if state == PROPOSED or row["marked"]:
            doubtful = tiles.doubtful[index]
            colour = colours.alarm if row["unfamiliar"] else colours.doubt if doubtful else colours.muted
            taken = draw_text(painter, text_area, f"? {note}" if doubtful else note, colour, align=RIGHT)
            text_area.adjust(0, 0, -taken - 3, 0)
        draw_text(painter, text_area, name, ink)

    def _picture_came(self) -> None:
        if self.waiting and not self._due.isActive():
            self._due.start()
