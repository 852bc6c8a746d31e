"""One recording on a shared time axis: overview, ruler, spectrograms, label strip, waveform and envelope."""

from collections.abc import Mapping

from PySide6.QtWidgets import QWidget

from ortolan.core.sound import Sound
from ortolan.core.spans import Span
from ortolan.core.syllable_table import SyllableTable
from ortolan.gui.context import Context
from ortolan.gui.views.gestures import Gestures, Wheel
from ortolan.gui.views.overview import OverviewLane
from ortolan.gui.views.plots import EnvelopeView, WaveformView
from ortolan.gui.views.ruler import Ruler
from ortolan.gui.views.sound_image import SoundImage
from ortolan.gui.views.spectrogram import SpectrogramView
from ortolan.gui.views.strip import LabelStrip
from ortolan.gui.views.timeline import Timeline, around
from ortolan.gui.views.track import Track
from ortolan.gui.widgets import column

_FRAMES_AROUND = 64_000


class Lanes(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        timeline, track = Timeline(self), Track(self, context.types)
        picture = SoundImage(self, context.tiles, context.scans)
        self._context, self.timeline, self.picture, self.track = context, timeline, picture, track
        # Requests are served newest first, so the spectrogram is made last: it then asks last.
        self.envelope, self.waveform = EnvelopeView(timeline, picture), WaveformView(timeline, picture)
        self.overview, self.ruler = OverviewLane(timeline, picture, track), Ruler(timeline)
        self.strip = LabelStrip(timeline, track)
        self.spectrogram = SpectrogramView(timeline, picture, track)
        self.channels: dict[int, SpectrogramView] = {}
        """The other channels that are on show, under the recording's own."""
        self._spare: list[SpectrogramView] = []
        self._spectrograms, self.strips = column(self.spectrogram, spacing=2), column(self.strip, spacing=0)
        layout = column(
            self.overview, self.ruler, self._spectrograms, self.strips, self.waveform, self.envelope, spacing=0
        )
        for part, stretch in ((self.waveform, 1), (self.envelope, 1)):
            layout.setStretchFactor(part, stretch)
            part.setMinimumHeight(44)
            part.setMaximumHeight(190)
        layout.setStretchFactor(self._spectrograms, 3)
        self.setLayout(layout)
        self.waveform.hide()
        self.wheel, self.gestures = Wheel(timeline), Gestures(timeline, track)
        for lane in (self.overview, self.ruler, self.envelope.viewport(), self.waveform.viewport()):
            lane.installEventFilter(self.wheel)
        self._take_mouse(self.strip)
        self._take_mouse(self.spectrogram.viewport())
        context.player.moved.connect(self._follow)
        picture.changed.connect(self._share_display)

    def clear(self, text: str = "") -> None:
        self.gestures.cancel()
        for plot in self.channels.values():
            plot.picture.show(None)
        self.picture.show(None, text)
        self.track.clear()

    def show_channels(self, own: int, others: Mapping[int, Sound]) -> None:
        """Channels count from 0."""
        if list(others) != list(self.channels):
            plots = [*self.channels.values(), *self._spare]
            plots += [self._new_channel() for _ in range(len(others) - len(plots))]
            self.channels, self._spare = dict(zip(others, plots, strict=False)), plots[len(others) :]
            for plot in plots:
                plot.setVisible(plot not in self._spare)
        self.spectrogram.set_channel(None, own, named=bool(others))
        for channel, plot in self.channels.items():
            plot.set_channel(channel, own, named=True)
            plot.picture.show(others[channel])
        self._share_display()

    def plot_of(self, channel: int | None) -> SpectrogramView:
        return self.spectrogram if channel is None else self.channels.get(channel, self.spectrogram)

    def _new_channel(self) -> SpectrogramView:
        picture = SoundImage(self, self._context.tiles, self._context.scans)
        plot = SpectrogramView(self.timeline, picture, self.track)
        self._spectrograms.addWidget(plot)
        self._take_mouse(plot.viewport())
        return plot

    def _take_mouse(self, lane: QWidget) -> None:
        lane.setMouseTracking(True)
        lane.installEventFilter(self.wheel)
        lane.installEventFilter(self.gestures)

    def _share_display(self) -> None:
        for plot in self.channels.values():
            plot.picture.set_display(self.picture.display)
            plot.picture.include(self.picture.band_hz)

    def _follow(self, sound: Sound | None, time_s: float | None) -> None:
        plots = [self.spectrogram, *self.channels.values()]
        before_s, (_, stop_s) = self.spectrogram.playhead_s, self.timeline.span
        time_s = time_s if any(sound == plot.picture.sound for plot in plots) else None
        for plot in plots:
            plot.set_playhead(time_s)
        if time_s is not None and before_s is not None and before_s <= stop_s < time_s:
            self.timeline.show(stop_s)


class Excerpt(Lanes):
    """A sound in its context, to look at and not to edit."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.overview.hide()
        self.envelope.hide()
        for lane in (self.strip, self.spectrogram.viewport()):
            lane.removeEventFilter(self.gestures)

    def present(self, sound: Sound, span: Span, table: SyllableTable) -> None:
        """Centre a span and frame it, whether or not it is one of the table's syllables."""
        self.clear()
        start_s, stop_s = around(span, min(_FRAMES_AROUND / sound.rate_hz, 2.0), sound.frames / sound.rate_hz)
        self.timeline.reset(sound.frames, sound.rate_hz, start_s, stop_s - start_s)
        self.picture.show(sound)
        self.spectrogram.set_channel(None, getattr(sound, "channel", 0), named=False)
        self.track.show(table, ())
        self.picture.include(self.track.boxes_band_hz)
        if (index := table.nearest(span)) is not None and self.track.span_of(index) == span:
            self.track.select(index)
        else:
            self.track.drag(span)
