"""One recording on a shared time axis: overview, ruler, spectrogram, label strip and envelope."""

from PySide6.QtWidgets import QWidget

from ortolan.core.sound import Sound
from ortolan.gui.player import Player
from ortolan.gui.views.cache import AsyncCache
from ortolan.gui.views.gestures import Gestures, Wheel
from ortolan.gui.views.overview import Overview
from ortolan.gui.views.picture import SoundImage
from ortolan.gui.views.plots import EnvelopeView, SpectrogramView
from ortolan.gui.views.ruler import Ruler
from ortolan.gui.views.strip import LabelStrip
from ortolan.gui.views.timeline import Timeline
from ortolan.gui.views.track import Track
from ortolan.gui.widgets import column


class Lanes(QWidget):
    def __init__(self, tiles: AsyncCache, player: Player) -> None:
        super().__init__()
        timeline, picture, track = Timeline(self), SoundImage(self, tiles), Track(self)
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
        self.gestures = Gestures(timeline, track, self.strip, self.spectrogram.viewport())
        player.moved.connect(self._follow)

    def _follow(self, sound: Sound | None, time_s: float | None) -> None:
        before_s, (_, stop_s) = self.spectrogram.playhead_s, self.timeline.span
        time_s = time_s if sound == self.picture.sound else None
        self.spectrogram.set_playhead(time_s)
        if time_s is not None and before_s is not None and before_s <= stop_s < time_s:
            self.timeline.show(stop_s)
