"""Which recording the lanes show, and where in it the user is."""

import math
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from ortolan.core import spans
from ortolan.core.edits import Place
from ortolan.core.errors import BadFile
from ortolan.core.spans import Span
from ortolan.core.syllable_table import CONFIRMED, SyllableTable
from ortolan.gui.context import Context
from ortolan.gui.views.lanes import Lanes
from ortolan.gui.views.ruler import Marker
from ortolan.gui.views.track import Region
from ortolan.io.audio.evtaf import Rec, read_rec
from ortolan.project.recordings import Recording
from ortolan.project.settings import IMPORTED

_USUAL_WIDTH_S = 2.5
_MOST_FRAMES_AT_FIRST = 200_000
_LONG_EVENTS_IN_VIEW = 4
_ZOOM_STEP = 1.6
_LONG_S = 600.0
_PAGE_OVERLAP = 0.05
_MOST_CHANNELS = 8


class Navigator(QObject):
    opened = Signal()
    refreshed = Signal()

    def __init__(self, context: Context, lanes: Lanes) -> None:
        super().__init__(lanes)
        self._context, self._workspace, self._lanes = context, context.workspace, lanes
        self._timeline, self._track = lanes.timeline, lanes.track
        self.id: int | None = None
        self.rec: Rec | None = None
        self.show_rejections = self.all_channels = False
        self.provisional: list[Span] | None = None
        """Segments of the stretch on screen, shown until those of the whole recording are known."""
        self._width_s: float | None = None
        """The zoom that the user chose."""
        self._shown_width_s = 0.0
        self._whole = self._wants_selection = self.loading = self._moving_view = self._was_imported = False
        lanes.timeline.changed.connect(self._view_moved)

    @property
    def recording(self) -> Recording | None:
        return None if self.id is None else self._workspace.recording(self.id)

    @property
    def is_long(self) -> bool:
        return self._timeline.duration_s > spans.SHORT_RECORDING_S

    @property
    def selection_in_sight(self) -> bool:
        span, (start_s, stop_s) = self._track.selected_span, self._timeline.span
        return span is not None and span[0] <= stop_s and start_s <= span[1]

    def reveal_lost_selection(self) -> bool:
        """Whether the selection was out of sight, in which case a key must not change it."""
        if (span := self._track.selected_span) is None or self.selection_in_sight:
            return False
        self._timeline.reveal(span)
        self._context.say("The selection was out of sight, so nothing changed. Here it is.")
        return True

    def open(self, id_: int, span: Span | None = None) -> None:
        """Show a recording at a syllable, or else where there is work to do. The zoom carries over."""
        if id_ != self.id:
            recording = self._workspace.recording(id_)
            self.id, self.rec, self.provisional = id_, None, None
            self._workspace.focus(id_)
            self._was_imported = self._is_imported
            self._lanes.picture.stop_preparing()
            self._lanes.clear()
            self._lanes.ruler.set_events(())
            self._moving_view = True
            self._timeline.reset(recording.info.frames, recording.info.rate_hz, 0.0, self._width_for(recording))
            self._moving_view, self._wants_selection, self._shown_width_s = False, True, self._timeline.width_s
            self.loading = span is None and recording.info.duration_s > _LONG_S
            if self.loading:
                # Tens of thousands of syllables take a while to load, and the sound need not wait for them.
                self._context.threads.run(partial(self._workspace.syllables, id_), self._loaded, replaces="syllables")
            path = self._workspace.folder / recording.path
            self._context.threads.run(partial(read_rec, path), self._show_rec, lambda _: None, replaces="rec")
            self.opened.emit()
        if span is not None:
            self._wants_selection = self.loading = False
        self.refresh(span)

    def refresh(self, span: Span | None = None) -> None:
        """Take up the project's present state, and select what is at `span`."""
        if (recording := self.recording) is None:
            return
        if not self.loading:
            self._track.show(self._table(recording.id), recording.checked)
        if self._is_imported and not self._was_imported:
            # At a folder's first opening, the sound shows before its labels are read. They may need a wider view.
            self._was_imported = self._moving_view = True
            self._timeline.show(self._timeline.span[0], self._width_for(recording))
            self._moving_view = False
        if span is not None:
            self._point_at(span)
        elif self._wants_selection and len(self._track.table):
            self._select_first_undecided(recording)
        try:
            self._lanes.picture.show(self._workspace.sound(recording.id))
            self._lanes.picture.include(self._track.boxes_band_hz)
            others = {
                each: self._workspace.project.sound(recording.id, each) for each in self._other_channels(recording)
            }
            self._lanes.show_channels(recording.channel, others)
        except BadFile as problem:
            self._lanes.show_channels(recording.channel, {})
            self._lanes.picture.show(None, f"{recording.name} {problem.cause}")
        self.refreshed.emit()

    def prepare(self, id_: int, screens: float) -> None:
        """Work ahead on the first screens and the overview of a recording that will probably be opened soon."""
        recording = self._workspace.recording(id_)
        if recording.usable:
            duration_s = max(recording.info.duration_s, 1e-6)
            width_s = min(self._width_for(recording), duration_s)
            screens = min(duration_s / width_s, screens)
            sound, pixels = self._workspace.sound(id_), screens * self._lanes.spectrogram.pixels
            self._lanes.picture.prepare(sound, (0.0, screens * width_s), pixels, with_envelope=True)
            if duration_s <= spans.SHORT_RECORDING_S:
                self._lanes.picture.prepare(sound, (0.0, duration_s), self._lanes.overview.pixels)

    def select(self, index: int, extend: bool = False) -> None:
        self._wants_selection = False
        self._track.select(index, extend)
        if self._track.head is not None:
            self._timeline.reveal(self._track.span_of(self._track.head))

    def select_after(self, span: Span) -> None:
        """Advance. Past the last syllable nothing is selected, so that a key too many changes nothing."""
        index = int(np.searchsorted(self._track.table.onsets_s, span[0], "right"))
        if index < len(self._track.table):
            self.select(index)
        else:
            self._track.select(None, cursor_s=span[1])

    def step(self, by: int, extend: bool = False) -> None:
        """From the selection or the cursor; if those are out of sight, from the edge of the view."""
        (start_s, stop_s), cursor_s = self._timeline.span, self._track.cursor_s
        if self._track.head is not None and (extend or self.selection_in_sight):
            self.select(self._track.head + by, extend)
        else:
            in_sight = cursor_s is not None and start_s <= cursor_s <= stop_s
            from_s = cursor_s if in_sight and cursor_s else self._timeline.span[by < 0]
            self.select(int(np.searchsorted(self._track.table.onsets_s, from_s)) - (by < 0))

    def show_view(self, id_: int, view: Span) -> None:
        self.open(id_)
        self._timeline.show(view[0], view[1] - view[0])
        if not self.selection_in_sight:
            self._track.select(None)

    def show_from(self, time_s: float) -> None:
        """A little of what came before stays in sight. The first event from there on is selected, if it shows."""
        self._timeline.show(time_s - _PAGE_OVERLAP * self._timeline.width_s)
        onsets_s = self._track.table.onsets_s
        index = int(np.searchsorted(onsets_s, time_s))
        self._track.select(index if index < len(onsets_s) and onsets_s[index] < self._timeline.span[1] else None)

    def page(self, screens: int) -> None:
        self.show_from(
            self._timeline.span[0] + (screens * (1 - _PAGE_OVERLAP) + _PAGE_OVERLAP) * self._timeline.width_s
        )

    def select_all(self) -> None:
        """In a long recording, all that are on screen."""
        near = self._track.table.touching(self._timeline.span if self.is_long else spans.WHOLE)
        if near.stop > near.start:
            self._track.select(near.start)
            self._track.select(near.stop - 1, extend=True)

    def place(self) -> Place | None:
        """Where the user is: at the selection, else the cursor, else the start of the view."""
        if self.id is None:
            return None
        moment_s = self._timeline.span[0] - 1e-9 if self._track.cursor_s is None else self._track.cursor_s
        return Place(self.id, self._track.selected_span or (moment_s, moment_s))

    def play(self, whole_view: bool = False) -> None:
        """The stretch or selection, within its box; else the view from the cursor on. Or stop playing."""
        track, (start_s, stop_s) = self._track, self._timeline.span
        if not whole_view and track.cursor_s is not None and start_s <= track.cursor_s < stop_s:
            start_s = track.cursor_s
        region = (None if whole_view else track.measured or track.selected_region) or Region((start_s, stop_s))
        if sound := self._lanes.plot_of(region.channel).picture.sound:
            self._context.player.toggle(sound, region.span, region.band_hz)

    def zoom(self, steps: int) -> None:
        (start_s, stop_s), span = self._timeline.span, self._track.selected_span
        anchor_s = sum(span) / 2 if span and start_s <= sum(span) / 2 <= stop_s else (start_s + stop_s) / 2
        self._timeline.zoom(_ZOOM_STEP**steps, anchor_s)

    def toggle_whole(self) -> None:
        if (recording := self.recording) is None:
            return
        self._whole, self._moving_view = self._timeline.width_s < self._timeline.duration_s * (1 - 1e-9), True
        if not self._whole and (self._width_s or 0) >= recording.info.duration_s:
            self._width_s = None
        width_s = self._width_for(recording)
        self._timeline.show((self._track.selected_span or (0.0,))[0] - width_s / 2, width_s)
        self._moving_view = False

    @property
    def _is_imported(self) -> bool:
        return self.id is not None and bool(self._workspace.project.setting(IMPORTED, self.id))

    def _other_channels(self, recording: Recording) -> list[int]:
        """Those that have events always show, so that no label lies under the wrong sound."""
        if (count := recording.info.channels) == 1:
            return []
        used = np.flatnonzero(
            np.bincount(self._track.table.rows["channel_number"], minlength=1)[1 : count + 1]
        ).tolist()
        wanted = dict.fromkeys([recording.channel, *used, *range(count * self.all_channels)])
        return sorted(list(wanted)[1:_MOST_CHANNELS])

    def _table(self, id_: int) -> SyllableTable:
        if self.provisional is None:
            return self._workspace.syllables(id_, self.show_rejections)
        table = self._workspace.views.table_with(id_, self.provisional)
        return table if self.show_rejections else table.where(table.rows["state"] <= CONFIRMED)

    def _loaded(self, _: SyllableTable) -> None:
        self.loading = False
        self.refresh()

    def _width_for(self, recording: Recording) -> float:
        if self._whole:
            return recording.info.duration_s
        if self._width_s:
            return self._width_s
        width_s = min(_USUAL_WIDTH_S, _MOST_FRAMES_AT_FIRST / recording.info.rate_hz)
        if recording.info.duration_s <= _LONG_S:
            # Phrases and whole songs need more room. It goes by doublings, so that most recordings get the same.
            rows = self._workspace.syllables(recording.id).rows
            if len(lengths_s := (rows["offset_s"] - rows["onset_s"])[rows["label"] > 0]):
                wanted_s = _LONG_EVENTS_IN_VIEW * float(np.quantile(lengths_s, 0.9))
                width_s *= 2 ** math.ceil(math.log2(max(wanted_s / width_s, 1)))
        return min(width_s, spans.SHORT_RECORDING_S)

    def _select_first_undecided(self, recording: Recording) -> None:
        """That is, neither confirmed nor in a checked span."""
        if self._track.head is not None:
            self._wants_selection = False
            return
        table, (first_open, *_) = self._track.table, spans.subtract(spans.WHOLE, recording.checked) or [(np.inf, 0)]
        waiting = (table.rows["state"] < CONFIRMED) & (table.onsets_s >= first_open[0])
        if not waiting.any() and self._workspace.views.lacks_segments(recording.id):
            return
        self.select(int(waiting.argmax()))

    def _point_at(self, span: Span) -> None:
        if span == (0.0, 0.0):
            if self._track.head is None:
                self._wants_selection = True
                self.refresh()
            return
        table = self._track.table
        near = table.touching(span)
        onsets_s, offsets_s = table.onsets_s[near], table.offsets_s[near]
        same = (onsets_s == span[0]) & (offsets_s == span[1])
        if (found := same if same.any() else spans.shared_s(np.c_[onsets_s, offsets_s], span) > 0).any():
            self.select(near.start + int(found.argmax()))
        else:
            self._track.select(None, cursor_s=span[0])
            self._timeline.reveal(span)

    def _view_moved(self) -> None:
        zoomed = not math.isclose(self._timeline.width_s, self._shown_width_s, rel_tol=1e-6)
        self._shown_width_s = self._timeline.width_s
        if self._moving_view:
            return
        self._wants_selection = False
        if zoomed and self._timeline.width_s < self._timeline.duration_s * (1 - 1e-9):
            self._whole, self._width_s = False, self._timeline.width_s

    def _show_rec(self, rec: Rec | None) -> None:
        self.rec = rec
        if rec:
            markers = [
                Marker(each.time_s, f"{'Catch' if each.is_catch else 'Trigger'}: {each.text}", hollow=each.is_catch)
                for each in rec.feedback
            ]
            self._lanes.ruler.set_events(markers)
            self.refreshed.emit()
