"""A sound in its context, for tabs that show one syllable at a time."""

from collections.abc import Mapping

from PySide6.QtWidgets import QWidget

from ortolan.core.sound import Sound
from ortolan.core.spans import Span
from ortolan.core.syllable_table import SyllableTable
from ortolan.gui.player import Player
from ortolan.gui.views.cache import AsyncCache
from ortolan.gui.views.gestures import Wheel
from ortolan.gui.views.picture import SoundImage
from ortolan.gui.views.plots import SpectrogramView
from ortolan.gui.views.ruler import Ruler
from ortolan.gui.views.strip import LabelStrip
from ortolan.gui.views.timeline import Timeline
from ortolan.gui.views.track import NO_SYLLABLES, Track
from ortolan.gui.widgets import column

_FRAMES_AROUND = 64_000


class Excerpt(QWidget):
    """Ruler, spectrogram and label strip. The wheel zooms and pans, and playback moves a cursor over it."""

    def __init__(self, tiles: AsyncCache, player: Player) -> None:
        super().__init__()
        self.timeline, self.picture, self.track = Timeline(self), SoundImage(self, tiles), Track(self)
        self.ruler = Ruler(self.timeline)
        self.spectrogram = SpectrogramView(self.timeline, self.picture, self.track)
        self.strip = LabelStrip(self.timeline, self.track)
        self.setLayout(column(self.ruler, self.spectrogram, self.strip, spacing=0))
        Wheel(self.timeline, self.ruler, self.spectrogram.viewport(), self.strip)
        player.moved.connect(self._follow)

    def present(
        self, sound: Sound, span: Span, table: SyllableTable = NO_SYLLABLES, colours: Mapping[str, int] | None = None
    ) -> None:
        """Centre a span and frame it, whether or not it is one of the table's syllables."""
        self.picture.show(None)
        start_s, stop_s = self._around(sound, span)
        self.timeline.reset(sound.frames, sound.rate_hz, start_s, stop_s - start_s)
        self.picture.show(sound)
        self.track.set_colours(colours or {})
        self.track.clear()
        self.track.show(table, ())
        if (index := table.nearest(span)) is not None and self.track.span_of(index) == span:
            self.track.select(index)
        else:
            self.track.drag(span)

    def prepare(self, sound: Sound, span: Span) -> None:
        """Work ahead on what will be presented next."""
        self.picture.prepare(sound, self._around(sound, span), self.spectrogram.pixels)

    def _around(self, sound: Sound, span: Span) -> Span:
        duration_s = sound.frames / sound.rate_hz
        width_s = min(max(min(_FRAMES_AROUND / sound.rate_hz, 2.0), 1.5 * (span[1] - span[0])), duration_s)
        start_s = min(max((span[0] + span[1] - width_s) / 2, 0), duration_s - width_s)
        return start_s, start_s + width_s

    def _follow(self, sound: Sound | None, time_s: float | None) -> None:
        self.spectrogram.set_playhead(time_s if sound == self.picture.sound else None)
