"""Setting the segmentation, and previewing it on the stretch that is on screen."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QPoint

from ortolan.core.errors import OrtolanError
from ortolan.core.sound import Sound
from ortolan.core.spans import Span
from ortolan.dsp.envelope import Band
from ortolan.dsp.segmentation import Segmentation, segment
from ortolan.gui.context import Context
from ortolan.gui.label.navigator import Navigator
from ortolan.gui.label.segmentation_bar import SegmentationBar
from ortolan.gui.prompt import Prompt
from ortolan.gui.views.lanes import Lanes
from ortolan.gui.views.timeline import band_text, parse_band

_MOST_PREVIEWED_FRAMES = 4_000_000
_MARGIN_FRAMES = 32_000
_QUICK_FRAMES = 2_000_000
"""A shorter recording is segmented whole before anyone would miss its segments."""


class Thresholding(QObject):
    def __init__(
        self, context: Context, navigator: Navigator, lanes: Lanes, bar: SegmentationBar, prompt: Prompt
    ) -> None:
        super().__init__(lanes)
        self._context, self._navigator, self._lanes, self._bar = context, navigator, lanes, bar
        self._workspace, self._prompt = context.workspace, prompt
        self._previewed: object = None
        self._previewing = self._choosing = False
        lanes.envelope.dragged.connect(self._drag)
        lanes.envelope.dropped.connect(self._drop)
        lanes.timeline.changed.connect(self._preview)
        bar.edited.connect(self._apply)
        bar.automatic.connect(lambda: self._suggest(bar.settings.band_hz))
        bar.band_wanted.connect(self._ask_for_band)
        bar.for_all.connect(self._apply_to_all)

    def refresh(self) -> None:
        """Before the navigator's own refresh, which shows the result."""
        if (recording := self._navigator.recording) is None or self._lanes.envelope.dragging:
            return
        settings = self._workspace.views.segmentation(recording.id)
        self._bar.setEnabled(settings is not None)
        self._lanes.envelope.set_threshold(settings.threshold_db if settings else None)
        self._lanes.picture.set_envelope_band(settings.band_hz if settings else None)
        if settings:
            self._bar.set_settings(settings)
        elif recording.usable and not self._choosing and not self._workspace.views.lacks_segments(recording.id):
            self._choosing = True
            choose = partial(self._workspace.segmenting.settings, recording.id)
            self._context.threads.run(choose, failed=lambda _: None)  # The spectrogram already says why.
        if self._workspace.views.lacks_segments(recording.id):
            self._preview()
        else:
            self._navigator.provisional = self._previewed = None

    def _drag(self, threshold_db: float) -> None:
        self._bar.set_settings(replace(self._bar.settings, threshold_db=threshold_db))
        self._preview()

    def _drop(self) -> None:
        if (id_ := self._navigator.id) and self._bar.settings != self._workspace.views.segmentation(id_):
            self._apply()
        else:
            self.refresh()
            self._navigator.refresh()

    def _apply(self) -> None:
        if (recording := self._navigator.recording) is None:
            return
        self._workspace.edit.set_segmentation(self._bar.settings, recording.id)
        if recording.done:
            self._context.say("This recording is done, so its syllables stay. Reopen it to segment it again.")
        elif self._workspace.views.derived(recording.id):
            self._context.say("The proposals stay. Segments at these settings are added where there is none.")
        else:
            self._context.say("Segmented this recording. “Use for all” applies the settings to the others.")

    def _apply_to_all(self) -> None:
        said = "Every recording now has these settings. Your labels and bounds are as they were."
        apply = partial(self._workspace.edit.set_segmentation, self._bar.settings)
        self._context.threads.run(apply, lambda _: self._context.say(said))

    def _ask_for_band(self) -> None:
        swept = self._lanes.track.measured or self._lanes.track.selected_region
        band_hz = (swept and swept.band_hz) or self._bar.settings.band_hz
        question = (
            "The frequencies that the threshold listens to, such as 0.2-0.8 kHz. Blank is the usual band of song."
        )
        near = self._bar.band_button.mapToGlobal(QPoint(-150, -110))
        self._prompt.ask(
            question,
            band_text(band_hz) if band_hz else "",
            lambda text: self._context.attempt(partial(self._take_band, text)),
            near,
            width=320,
        )

    def _take_band(self, text: str) -> None:
        band_hz, highest_hz = parse_band(text) if text else None, self._lanes.spectrogram.highest_hz
        if band_hz and band_hz[0] >= highest_hz:
            raise OrtolanError(
                f"This recording has nothing above {highest_hz / 1000:g} kHz, and {text} is {band_text(band_hz)}."
            )
        self._suggest(band_hz)

    def _suggest(self, band_hz: Band | None) -> None:
        """Another band has other levels, so it gets its own threshold."""

        def take(id_: int, suggested: Segmentation) -> None:
            if id_ == self._navigator.id:
                self._bar.set_settings(suggested)
                self._apply()

        if (id_ := self._navigator.id) is not None:
            self._context.threads.run(partial(self._workspace.segmenting.suggest, id_, band_hz), partial(take, id_))

    def _wants_preview(self, id_: int) -> bool:
        if self._lanes.envelope.dragging:
            return True
        is_long = self._workspace.recording(id_).info.frames > _QUICK_FRAMES
        return is_long and self._bar.isEnabled() and self._workspace.views.lacks_segments(id_)

    def _preview(self) -> None:
        """One at a time, and then again if anything has moved: a fast drag still sees results."""
        id_, sound, timeline = self._navigator.id, self._lanes.picture.sound, self._lanes.timeline
        if self._previewing or id_ is None or sound is None or not self._wants_preview(id_):
            return
        wanted = sound, self._bar.settings, timeline.span
        if wanted != self._previewed and timeline.width_s * sound.rate_hz <= _MOST_PREVIEWED_FRAMES:
            self._previewing, self._previewed = True, wanted
            self._context.threads.run(partial(_segments_around, *wanted), partial(self._show, id_), self._fail)

    def _show(self, id_: int, segments: list[Span]) -> None:
        self._previewing = False
        if id_ == self._navigator.id and self._wants_preview(id_):
            self._navigator.provisional = segments
            self._navigator.refresh()
        self._preview()

    def _fail(self, error: OrtolanError) -> None:
        self._previewing = False


def _segments_around(sound: Sound, settings: Segmentation, span: Span) -> list[Span]:
    """Without those that the stretch's own ends cut short."""
    margin_s, slack_s = _MARGIN_FRAMES / sound.rate_hz, settings.min_gap_s + 1 / sound.rate_hz
    start_s, stop_s = span[0] - margin_s, span[1] + margin_s
    found = segment(sound, settings, (start_s, stop_s))
    return [each for each in found if start_s + slack_s < each[0] and each[1] < stop_s - slack_s]
