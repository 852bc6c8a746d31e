"""The Label tab: it lays out its parts and connects them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from ortolan.core.edits import SYLLABLES, Change, Place, Topic
from ortolan.core.syllable_table import REJECTED, UNLABELLED
from ortolan.core.wording import counted
from ortolan.gui.actions import Action
from ortolan.gui.context import Context
from ortolan.gui.keyboard import native
from ortolan.gui.label.batch_bar import BatchBar
from ortolan.gui.label.checking import Checking
from ortolan.gui.label.columns import OwnColumns
from ortolan.gui.label.display_popup import DisplayPopup
from ortolan.gui.label.editing import Editing
from ortolan.gui.label.event_table import EventTable
from ortolan.gui.label.header import RecordingHeader
from ortolan.gui.label.navigator import Navigator
from ortolan.gui.label.pinned import PinnedRecording
from ortolan.gui.label.recording_commands import RecordingCommands
from ortolan.gui.label.recordings_panel import RecordingsPanel
from ortolan.gui.label.repertoire_panel import RepertoirePanel
from ortolan.gui.label.segmentation_bar import SegmentationBar
from ortolan.gui.label.selection_panel import SelectionPanel
from ortolan.gui.label.sound_tools import SoundTools
from ortolan.gui.label.spectrum_panel import SpectrumPanel
from ortolan.gui.label.thresholding import Thresholding
from ortolan.gui.label.tier_lanes import TierLanes
from ortolan.gui.label.type_commands import TypeCommands
from ortolan.gui.pages import Page
from ortolan.gui.prompt import FocusReturn, Prompt
from ortolan.gui.views.lanes import Lanes
from ortolan.gui.views.track import MANY_EVENTS
from ortolan.gui.widgets import Panel, column, delayed, row
from ortolan.project.editing.tiers import DerivedTier
from ortolan.project.recordings import Recording
from ortolan.project.settings import CUTOFF

_RELIST_MS = 500
"""Listing costs in proportion to the list, so a long one waits longer, up to this."""
_PAINTED_MS, _IDLE_MS = 5, 200
_SCREENS_AHEAD = 4
_LANE_MENU = ("play", "", "accept", "name", "clear", "", "add", "split", "merge", "", "reject", "lift", "rejections")
_STRETCH_MENU = ("play", "save_sound", "", "check", "empty")
_RECORDING_MENU = ("done", "reopen", "", "note", "exclude", "", "tags", "times", "expansion")


class LabelPage(Page):
    def __init__(self, context: Context, table: Sequence[Action]) -> None:
        super().__init__(context, table)
        self._workspace = workspace = context.workspace
        self.recordings = RecordingsPanel(workspace, context.threads)
        self.header, self.lanes = RecordingHeader(self.commands, context.player), Lanes(context)
        self.segmentation = SegmentationBar()
        self.repertoire = RepertoirePanel(context.types)
        self.selection = SelectionPanel(context, self.lanes.track, self._take_guess)
        self.batch = BatchBar(context)
        self.recordings.add_notice(self.batch)
        self.navigator = Navigator(context, self.lanes)
        self.spectrum, self.table = SpectrumPanel(self.lanes), EventTable(context, self.navigator, self.lanes.track)
        self.pinned: PinnedRecording | None = None
        self._lay_out()
        self.prompt, self.display = Prompt(self), DisplayPopup(self, self.lanes.picture)
        self._editing = Editing(context, self.navigator, self.lanes)
        self._thresholding = Thresholding(context, self.navigator, self.lanes, self.segmentation, self.prompt)
        self._checking = Checking(context, self.navigator, self.lanes, partial(self.recordings.neighbour, 1))
        self._editing.has_seen = self._checking.has_seen
        self._tools = SoundTools(context, self.navigator, self.lanes, self.prompt, self.commands)
        self.tiers = TierLanes(context, self.navigator, self.lanes)
        OwnColumns(context, self.table, self._editing, self.prompt, self.commands)
        TypeCommands(context, self.repertoire, self.prompt, self._editing.label)
        bar = self.segmentation
        FocusReturn(self, self.recordings.search, bar.threshold, bar.gap, bar.duration)
        self._relist = delayed(self, self._list_recordings)
        self._direction = 1
        self._painted = delayed(self, partial(self._work_ahead, 1, 1), _PAINTED_MS)
        self._idle = delayed(self, partial(self._work_ahead, 2, _SCREENS_AHEAD), _IDLE_MS)
        self._describe_due = delayed(self, self._describe, _IDLE_MS)
        self._connect()
        self._bind()
        RecordingCommands(context, self.recordings, self.commands)

    def refresh(self, change: Change) -> None:
        id_, topics = self.navigator.id, change.topics
        if topics & Topic.RECORDINGS or (topics & Topic.COUNTS and self.recordings.follows_summaries):
            if id_ is None:
                self._list_recordings()
            elif not self._relist.isActive():
                self._relist.start(min(len(self.recordings.listed), _RELIST_MS))
        if topics & (Topic.COUNTS | Topic.RECORDINGS):
            self.recordings.list.refresh()
        if topics & Topic.SETTINGS:
            self.repertoire.set_zero(self._workspace.imports.zero_is_type)
            self.tiers.arrange()
        if topics & Topic.SETTINGS or change.recordings is None or id_ in change.recordings:
            self._thresholding.refresh()
            self.navigator.refresh()
            self.tiers.outdate()
        if self.pinned and self.pinned.isVisible() and topics & (Topic.DECISIONS | Topic.DERIVED):
            self.pinned.navigator.refresh()
        if self.navigator.id is None:
            waiting = "Looking for recordings…" if self._workspace.activities.current else "No recording can be read."
            self.lanes.picture.show(None, waiting)

    def typed(self, label: str) -> None:
        self._checking.note_view()
        self._editing.label(label)

    def return_to(self, place: Place) -> bool:
        self.navigator.open(*place)
        return True

    def next_step(self) -> str:
        """The project's own advice counts recordings, and expects segments."""
        if self._workspace.learning.current or self.navigator.id is None:
            return ""
        if self.context.tier != SYLLABLES and not len(self.lanes.track.table):
            return native(
                "drag on the strip to add an event, or Ctrl+drag on the spectrogram to draw a box. Then type its label."
            )
        return (
            native("label all that is on screen and press Ctrl+Enter. After three songs, press Learn and label.")
            * self.navigator.is_long
        )

    def leave(self) -> None:
        for timer in (self._relist, self._painted, self._idle, self._describe_due):
            timer.stop()

    def showEvent(self, event: QShowEvent) -> None:
        """Each tier has a page of its own, which takes up the view from the one before."""
        preferences, (tier, view) = self.context.preferences, self.context.main.label_view or (self.context.tier, None)
        self._splitter.restoreState(preferences.state("label/splitter"))
        self.lanes.picture.set_display(preferences.display(self._workspace.folder))
        self._tools.restore_switches()
        if view and tier != self.context.tier:
            self.navigator.show_view(*view)

    def hideEvent(self, event: QHideEvent) -> None:
        self.context.read_out("")
        self.context.preferences.setValue("label/splitter", self._splitter.saveState())
        if recording := self.navigator.recording:
            self.context.preferences.set_last_recording(self._workspace.folder, recording.path)
            self.context.main.label_view = self.context.tier, Place(recording.id, self.lanes.timeline.span)

    def _lay_out(self) -> None:
        sound, self._beside = QWidget(), row(self.lanes, grow=self.lanes)
        sound.setLayout(column(self._beside, self.segmentation, grow=self._beside))
        above_table = QSplitter(Qt.Orientation.Vertical, handleWidth=6, childrenCollapsible=False)
        above_table.addWidget(sound)
        above_table.addWidget(self.table)
        above_table.setSizes([440, 150])
        self._centre = Panel(column(self.header, above_table, margin=(1, 8, 9, 7), grow=above_table))
        side = QWidget()
        self._centre.setEnabled(False)
        side.setLayout(column(self.repertoire, self.spectrum, self.selection, grow=self.repertoire))
        side.setMinimumWidth(180)
        self._splitter = QSplitter(handleWidth=6, childrenCollapsible=False)
        for index, part in enumerate((self.recordings, self._centre, side)):
            self._splitter.addWidget(part)
            self._splitter.setStretchFactor(index, index == 1)
        self._splitter.setSizes([236, 880, 216])
        self.setLayout(column(self._splitter))

    def _connect(self) -> None:
        self.lanes.timeline.changed.connect(self._workspace.learning.make_way)
        self.navigator.opened.connect(self._opened)
        self.navigator.refreshed.connect(self._refreshed)
        self.batch.changed.connect(self.recordings.set_batch)
        self.context.batch_wanted.connect(self.batch.open)
        self.recordings.chosen.connect(self.navigator.open)
        self.recordings.menu_wanted.connect(partial(self.show_menu, _RECORDING_MENU))
        self.lanes.gestures.menu_wanted.connect(
            lambda where: self.show_menu(_STRETCH_MENU if self.lanes.track.measured else _LANE_MENU, where)
        )
        self.lanes.gestures.activated.connect(self.navigator.play)
        self.display.changed.connect(self.lanes.picture.set_display)
        self.display.changed.connect(partial(self.context.preferences.set_display, self._workspace.folder))
        self.display.channel_chosen.connect(self._set_channel)
        self.header.vouched.connect(self._on_recording(lambda one: self._workspace.edit.vouch_for_labels(one.id)))

    def _bind(self) -> None:
        bind, edit, go = self.commands.bind, self._editing, self.navigator
        bind(accept=edit.accept, reject=edit.reject, clear=edit.clear, lift=edit.lift)
        bind(name=partial(edit.ask_for_label, self.prompt, self._take_label))
        bind(add=edit.add_here, split=edit.split, merge=edit.merge, select_all=go.select_all, deselect=self._escape)
        bind(onset_earlier=partial(edit.nudge, -1, 0), onset_later=partial(edit.nudge, 1, 0))
        bind(offset_earlier=partial(edit.nudge, 0, -1), offset_later=partial(edit.nudge, 0, 1))
        on, project = self._on_recording, self._workspace.edit
        bind(
            done=on(self._checking.mark_done),
            reopen=on(lambda one: project.reopen(one.id)),
            note=on(self._ask_for_note),
        )
        bind(next=partial(go.step, 1), previous=partial(go.step, -1), find=self.recordings.search.setFocus)
        bind(extend_next=partial(go.step, 1, True), extend_previous=partial(go.step, -1, True))
        bind(first=partial(go.select, 0), last=lambda: go.select(len(self.lanes.track.table)))
        bind(next_doubt=partial(self._go_to_doubt, False), previous_doubt=partial(self._go_to_doubt, True))
        bind(next_recording=partial(self._turn, 1), previous_recording=partial(self._turn, -1))
        bind(play=go.play, play_view=partial(go.play, whole_view=True), rejections=self._show_rejections)
        bind(
            zoom_in=partial(go.zoom, 1), zoom_out=partial(go.zoom, -1), whole=go.toggle_whole, display=on(self._adjust)
        )
        bind(batch=self.batch.browse)
        bind(check=on(self._checking.check_stretch), empty=on(self._checking.mark_empty))
        bind(name_motif=self._ask_for_motif, save_sound=on(partial(self._save, False)))
        bind(save_view=on(partial(self._save, True)))
        self.commands["pin"].toggled.connect(self._pin)
        derived = {each.name.lower(): partial(self.tiers.show_derived, each) for each in DerivedTier}
        self._tools.add_switches(spectrum=self.spectrum.setVisible, table=self.table.setVisible, **derived)
        self.commands.ignore_repeats("done", "exclude", "play", "check", "empty")

    def _list_recordings(self) -> None:
        self.recordings.renew()
        if self.navigator.id is None and (recordings := self._workspace.recordings()):
            last = self.context.preferences.last_recording(self._workspace.folder)
            self.navigator.open(max(recordings, key=lambda one: (one.path == last, one.usable)).id)

    def _opened(self) -> None:
        self.context.player.stop()
        if recording := self.navigator.recording:
            self.context.player.expect(recording.info.rate_hz)
        self.context.read_out("")
        self.prompt.dismiss()
        self._centre.setEnabled(True)
        self.recordings.set_current(self.navigator.id)
        self._thresholding.refresh()
        self._painted.start()
        self._idle.start()

    def _refreshed(self) -> None:
        """Counting the syllables of hours would hold up each key, so that waits for a pause."""
        recording = self.navigator.recording
        if len(self.lanes.track.table) > MANY_EVENTS and recording and self.header.name.text() == recording.name:
            self._describe_due.start()
        else:
            self._describe()

    def _describe(self) -> None:
        if recording := self.navigator.recording:
            unlabelled, total, marks = self._counts()
            kind = "syllable" if self.context.tier == SYLLABLES else "event"
            count = counted(total, "segment" if unlabelled == total > 0 else kind)
            if self._workspace.views.lacks_segments(recording.id):
                count = "finding segments…"
            elif 0 < unlabelled < total:
                count = f"{total - unlabelled:,} of {total:,} labelled"
            if marks:
                count += f", {counted(marks, 'mark')}"
            if cutoff := self._workspace.project.setting(CUTOFF):
                count += f"  ·  cut-off {100 * cutoff:g}%"
            self.header.describe(recording, self.navigator.rec, count, self.lanes.track.has_boxes)
            self.next_step_changed.emit()
            self.commands["exclude"].setChecked(recording.excluded)

    def _counts(self) -> tuple[int, int, int]:
        """The syllables without a label, all that are not rejected, and the marks, which are in neither count."""
        rows = self.lanes.track.table.rows
        states, marks = np.ascontiguousarray(rows["state"]), int(np.count_nonzero(rows["marked"]))
        unlabelled, total = (int(np.count_nonzero(each)) - marks for each in (states == UNLABELLED, states != REJECTED))
        return unlabelled, total, marks

    def _work_ahead(self, recordings: int, screens: int) -> None:
        for step in range(1, recordings + 1):
            if (following := self.recordings.neighbour(step * self._direction)) is not None:
                self.navigator.prepare(following, screens)

    def _turn(self, step: int) -> None:
        self._direction = step
        if (id_ := self.recordings.neighbour(step)) is None:
            self.context.say(f"This is the {'last' if step > 0 else 'first'} recording in the list.")
        else:
            self.navigator.open(id_)

    def _go_to_doubt(self, backwards: bool) -> None:
        order, here = self.recordings.listed, self.navigator.place()
        if here and here.recording not in order:
            order = [here.recording, *order]
        if place := self._workspace.next_doubt(here, backwards, order):
            self.navigator.open(*place)
        else:
            self.context.say("There is no doubtful syllable in the listed recordings.")

    def _on_recording(self, act: Callable[[Recording], Any]) -> Callable[[], Any]:
        return lambda: self.navigator.recording and act(self.navigator.recording)

    def _save(self, as_figure: bool, recording: Recording) -> None:
        from ortolan.gui.label.saving import save_selection, save_view

        (save_view if as_figure else save_selection)(self.context, self.lanes, recording)

    def _pin(self, pinned: bool) -> None:
        if self.pinned is None:
            self.pinned = PinnedRecording(self.context, self.lanes, self.commands["pin"].toggle)
            self._beside.addWidget(self.pinned, 1)
        self.pinned.setVisible(pinned)
        if pinned:
            self.pinned.pin(self.navigator)
            self.context.say("This recording stays on the right. Open another to compare them.")

    def _ask_for_motif(self) -> None:
        labels = [each.label for each in self._editing.chosen()]
        if self.context.tier != SYLLABLES or len(labels) < 2 or not all(labels):
            self.context.say("Select two or more labelled syllables in a row, in the tier of syllables.")
            return

        def name_motif(name: str) -> None:
            if name and self.context.attempt(partial(self._workspace.tiers.name_motif, labels, name)):
                self.commands["motifs"].setChecked(True)

        self.prompt.ask(f"Name of the motif {' '.join(labels)}"[:120], "", name_motif)

    def _set_channel(self, channel: int, for_all: bool) -> None:
        edit = partial(self._workspace.edit.set_channel, channel, None if for_all else self.navigator.id)
        self.context.threads.run(edit)

    def _ask_for_note(self, recording: Recording) -> None:
        near, note = self.lanes.mapToGlobal(QPoint(40, 0)), partial(self._workspace.edit.set_note, recording.id)
        self.prompt.ask(f"Note on {recording.name}", recording.note, note, near, width=520)

    def _take_label(self, name: str) -> None:
        self._editing.label(name) if name else self._editing.clear()

    def _take_guess(self, name: str) -> None:
        self._editing.label(name) if name else self._editing.reject()

    def _escape(self) -> None:
        if self.context.player.is_playing or self.lanes.track.dragged:
            self.context.player.stop()
            self.lanes.gestures.cancel()
        else:
            self.lanes.track.select(None)
            self._tools.put_away()

    def _show_rejections(self) -> None:
        self.navigator.show_rejections = self.commands["rejections"].isChecked()
        self.navigator.refresh()

    def _adjust(self, recording: Recording) -> None:
        self.display.open_under(self.header.display_button, recording.channel, recording.info.channels)
