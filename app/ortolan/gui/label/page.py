"""The Label tab: it lays out its parts and connects them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QSplitter, QWidget

from ortolan.core.edits import Change, Place, Topic
from ortolan.core.syllable_table import REJECTED, UNLABELLED
from ortolan.core.wording import counted
from ortolan.gui.actions import Action
from ortolan.gui.context import Context
from ortolan.gui.label.batch_bar import BatchBar
from ortolan.gui.label.display_popup import DisplayPopup
from ortolan.gui.label.editing import Editing
from ortolan.gui.label.header import RecordingHeader
from ortolan.gui.label.navigator import Navigator
from ortolan.gui.label.recordings_panel import RecordingsPanel
from ortolan.gui.label.repertoire_panel import RepertoirePanel
from ortolan.gui.label.segmentation_bar import SegmentationBar
from ortolan.gui.label.selection_panel import SelectionPanel
from ortolan.gui.label.thresholding import Thresholding
from ortolan.gui.label.type_commands import TypeCommands
from ortolan.gui.pages import Page
from ortolan.gui.prompt import FocusReturn, Prompt
from ortolan.gui.views.lanes import Lanes
from ortolan.gui.widgets import Panel, column, delayed
from ortolan.project.recordings import Recording

_RELIST_MS = 500
"""Listing costs in proportion to the list, so a long one waits longer, up to this."""
_MOST_ACCEPTED_AT_ONCE = 5000
_IDLE_MS = 120
_LANE_MENU = ("play", "", "accept", "name", "clear", "", "add", "split", "merge", "", "reject", "lift", "rejections")
_RECORDING_MENU = ("done", "reopen", "", "note", "exclude")


class LabelPage(Page):
    def __init__(self, context: Context, table: Sequence[Action]) -> None:
        super().__init__(context, table)
        self._workspace = workspace = context.workspace
        self.recordings = RecordingsPanel(workspace)
        self.header, self.lanes = RecordingHeader(self.commands, context.player), Lanes(context)
        self.segmentation = SegmentationBar()
        self.repertoire = RepertoirePanel(context.types)
        self.selection = SelectionPanel(self.lanes.track, context.types, self._take_guess)
        self.batch = BatchBar(context)
        self.recordings.add_notice(self.batch)
        self._lay_out()
        self.prompt, self.display = Prompt(self), DisplayPopup(self, self.lanes.picture)
        self.navigator = Navigator(context, self.lanes)
        self._editing = Editing(context, self.navigator, self.lanes)
        self._thresholding = Thresholding(context, self.navigator, self.lanes, self.segmentation)
        TypeCommands(context, self.repertoire, self.prompt, self._editing.label)
        bar = self.segmentation
        FocusReturn(self, self.recordings.search, bar.threshold, bar.gap, bar.duration)
        self._relist = delayed(self, self._list_recordings)
        self._idle = delayed(self, self._work_ahead, _IDLE_MS)
        self._connect()
        self._bind()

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
        if topics & Topic.SETTINGS or change.recordings is None or id_ in change.recordings:
            self._thresholding.refresh()
            self.navigator.refresh()
        if self.navigator.id is None:
            waiting = "Looking for recordings…" if self._workspace.activities.current else "No recording can be read."
            self.lanes.picture.show(None, waiting)

    def typed(self, label: str) -> None:
        self._editing.label(label)

    def return_to(self, place: Place) -> bool:
        self.navigator.open(*place)
        return True

    def leave(self) -> None:
        self._relist.stop()
        self._idle.stop()
        self.context.preferences.setValue("label/splitter", self._splitter.saveState())
        self.context.preferences.set_display(self._workspace.folder, self.lanes.picture.display)
        if recording := self.navigator.recording:
            self.context.preferences.set_last_recording(self._workspace.folder, recording.path)

    def _lay_out(self) -> None:
        centre = column(self.header, self.lanes, self.segmentation, margin=(1, 8, 9, 7), grow=self.lanes)
        self._centre, side = Panel(centre), QWidget()
        self._centre.setEnabled(False)
        side.setLayout(column(self.repertoire, self.selection, grow=self.repertoire))
        side.setMinimumWidth(180)
        self._splitter = QSplitter(handleWidth=6, childrenCollapsible=False)
        for index, part in enumerate((self.recordings, self._centre, side)):
            self._splitter.addWidget(part)
            self._splitter.setStretchFactor(index, index == 1)
        if not self._splitter.restoreState(self.context.preferences.state("label/splitter")):
            self._splitter.setSizes([236, 880, 216])
        self.setLayout(column(self._splitter))
        self.lanes.picture.set_display(self.context.preferences.display(self._workspace.folder))

    def _connect(self) -> None:
        self.lanes.timeline.changed.connect(self._workspace.learning.make_way)
        self.navigator.opened.connect(self._opened)
        self.navigator.refreshed.connect(self._describe)
        self.batch.changed.connect(self.recordings.set_batch)
        self.context.batch_wanted.connect(self.batch.open)
        self.recordings.chosen.connect(self.navigator.open)
        self.recordings.menu_wanted.connect(partial(self.show_menu, _RECORDING_MENU))
        self.lanes.gestures.menu_wanted.connect(partial(self.show_menu, _LANE_MENU))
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
        bind(done=on(self._mark_done), reopen=on(lambda one: project.reopen(one.id)), note=on(self._ask_for_note))
        bind(exclude=on(lambda one: project.set_excluded([one.id], not one.excluded)))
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
        self.commands.ignore_repeats("done", "exclude", "play")

    def _list_recordings(self) -> None:
        self.recordings.renew()
        if self.navigator.id is None and (recordings := self._workspace.recordings()):
            last = self.context.preferences.last_recording(self._workspace.folder)
            self.navigator.open(max(recordings, key=lambda one: (one.path == last, one.usable)).id)

    def _opened(self) -> None:
        self.context.player.stop()
        self.prompt.dismiss()
        self._centre.setEnabled(True)
        self.recordings.list.set_current(self.navigator.id)
        self._thresholding.refresh()
        self._idle.start()

    def _describe(self) -> None:
        if recording := self.navigator.recording:
            unlabelled, total = self._counts()
            count = counted(total, "segment" if unlabelled == total > 0 else "syllable")
            if self._workspace.views.lacks_segments(recording.id):
                count = "finding segments…"
            elif 0 < unlabelled < total:
                count = f"{total - unlabelled:,} of {total:,} labelled"
            self.header.describe(recording, self.navigator.rec, count)
            self.commands["exclude"].setChecked(recording.excluded)

    def _counts(self) -> tuple[int, int]:
        """The syllables without a label, and all that are not rejected."""
        states = np.ascontiguousarray(self.lanes.track.table.rows["state"])
        return int(np.count_nonzero(states == UNLABELLED)), int(np.count_nonzero(states != REJECTED))

    def _work_ahead(self) -> None:
        if (following := self.recordings.neighbour(1)) is not None:
            self.navigator.prepare(following)

    def _turn(self, step: int) -> None:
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

    def _mark_done(self, recording: Recording) -> None:
        if recording.problem or self.lanes.picture.problem:
            self.context.warn(f"{recording.name} cannot be read, so it cannot be checked.")
            return
        if self._workspace.views.lacks_segments(recording.id):
            self.context.say("Its segments are still being found, so it cannot be marked done yet.")
            return
        blank, total = self._counts()
        if total > _MOST_ACCEPTED_AT_ONCE:
            self.context.say(f"Accepting {total:,} syllables…")
            self.context.threads.run(partial(self._workspace.edit.check, recording.id))
        else:
            self._workspace.edit.check(recording.id)
        if blank == total:
            self.context.warn(f"{recording.name} is marked done with no song in it. Ctrl+Z undoes that.")
        elif blank:
            self.context.say(
                f"Done, with {counted(blank, 'segment')} left blank: Ortolan learns to ignore such sounds."
            )
        self.navigator.open(self.recordings.neighbour(1) or recording.id)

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

    def _show_rejections(self) -> None:
        self.navigator.show_rejections = self.commands["rejections"].isChecked()
        self.navigator.refresh()

    def _adjust(self, recording: Recording) -> None:
        self.display.open_under(self.header.display_button, recording.channel, recording.info.channels)
