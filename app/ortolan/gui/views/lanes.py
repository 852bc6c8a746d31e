"""One recording on a shared time axis: overview, ruler, spectrogram, label strip and envelope."""

from PySide6.QtWidgets import QWidget

from ortolan.core.sound import Sound
from ortolan.core.spans import Span
from ortolan.core.syllable_table import SyllableTable
from ortolan.gui.context import Context
from ortolan.gui.views.gestures import Gestures, Wheel
from ortolan.gui.views.overview import Overview
from ortolan.gui.views.plots import EnvelopeView, SpectrogramView
from ortolan.gui.views.ruler import Ruler
from ortolan.gui.views.sound_image import SoundImage
from ortolan.gui.views.strip import LabelStrip
from ortolan.gui.views.timeline import Timeline, around
from ortolan.gui.views.track import Track
from ortolan.gui.widgets import column

_FRAMES_AROUND = 64_000


class Lanes(QWidget):
    def __init__(self, context: Context, editable: bool = True) -> None:
        super().__init__()
        timeline, picture, track = Timeline(self), SoundImage(self, context.tiles), Track(self, context.types)
        self.timeline, self.picture, self.track = timeline, picture, track
        # Requests are served newest first, so the spectrogram is made last: it then asks last.
        self.envelope = EnvelopeView(timeline, picture)
        self.overview, self.ruler = Overview(timeline, picture, track), Ruler(timeline)
        self.strip = LabelStrip(timeline, track)
        self.spectrogram = SpectrogramView(timeline, picture, track)
        layout = column(self.overview, self.ruler, self.spectrogram, self.strip, self.envelope, spacing=0)
        layout.setStretchFactor(self.spectrogram, 3)
        layout.setStretchFactor(self.envelope, 1)
        self.spectrogram.setMinimumHeight(140)
        self.envelope.setMinimumHeight(70)
        self.envelope.setMaximumHeight(190)
        self.setLayout(layout)
        Wheel(timeline, self.overview, self.ruler, self.spectrogram.viewport(), self.strip, self.envelope.viewport())
        context.player.moved.connect(self._follow)
        self.gestures = Gestures(timeline, track, self.strip, self.spectrogram.viewport(), editable)

    def clear(self, text: str = "") -> None:
        self.gestures.cancel()
        self.picture.show(None, text)
        self.track.clear()

    def _follow(self, sound: Sound | None, time_s: float | None) -> None:
        before_s, (_, stop_s) = self.spectrogram.playhead_s, self.timeline.span
        time_s = time_s if sound == self.picture.sound else None
        self.spectrogram.set_playhead(time_s)
        if time_s is not None and before_s is not None and before_s <= stop_s < time_s:
            self.timeline.show(stop_s)


class Excerpt(Lanes):
    """A sound in its context, to look at and not to edit."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, editable=False)
        self.overview.hide()
        self.envelope.hide()
        self.spectrogram.setMinimumHeight(0)

    def present(self, sound: Sound, span: Span, table: SyllableTable) -> None:
        """Centre a span and frame it, whether or not it is one of the table's syllables."""
        self.clear()
        start_s, stop_s = around(span, min(_FRAMES_AROUND / sound.rate_hz, 2.0), sound.frames / sound.rate_hz)
        self.timeline.reset(sound.frames, sound.rate_hz, start_s, stop_s - start_s)
        self.picture.show(sound)
        self.track.show(table, ())
        if (index := table.nearest(span)) is not None and self.track.span_of(index) == span:
            self.track.select(index)
        else:
            self.track.drag(span)
