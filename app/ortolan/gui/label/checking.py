"""Saying that a recording or a stretch of it is right. That covers only what the user could see."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QObject

from ortolan.core import spans
from ortolan.core.spans import SHORT_RECORDING_S, Span
from ortolan.core.syllable_table import REJECTED, UNLABELLED
from ortolan.core.wording import counted
from ortolan.gui.context import MOST_EDITED_AT_ONCE, Context
from ortolan.gui.keyboard import native
from ortolan.gui.label.navigator import Navigator
from ortolan.gui.views.lanes import Lanes
from ortolan.gui.views.timeline import length_text
from ortolan.gui.widgets import delayed
from ortolan.project.overlay import within
from ortolan.project.recordings import Recording

_GLANCE_MS = 200
"""What scrolls past more quickly was not seen."""


class Checking(QObject):
    def __init__(
        self, context: Context, navigator: Navigator, lanes: Lanes, following: Callable[[], int | None]
    ) -> None:
        super().__init__(lanes)
        self._context, self._navigator, self._lanes, self._following = context, navigator, lanes, following
        self._edit = context.workspace.edit
        self._seen: dict[int, tuple[Span, ...]] = {}
        self._glance = delayed(self, self.note_view, _GLANCE_MS)
        lanes.timeline.changed.connect(self._glance.start)
        lanes.picture.changed.connect(self._picture_changed)

    def note_view(self) -> None:
        if (id_ := self._navigator.id) is not None and (view := self._legible_view()):
            self._seen[id_] = spans.union([*self._seen.get(id_, ()), view])

    def has_seen(self, span: Span) -> bool:
        """Whether the user has had all of a stretch on screen, or the recording is too short for that to matter."""
        if (recording := self._navigator.recording) is None or not self._navigator.is_long:
            return True
        self.note_view()
        return not spans.subtract(span, self._seen.get(recording.id, ()))

    def mark_done(self, recording: Recording) -> None:
        if not self._is_ready(recording):
            return
        if recording.info.duration_s <= SHORT_RECORDING_S or recording.done:
            self._check(recording, [spans.WHOLE], partial(self._finish, recording))
            return
        self.note_view()
        whole, seen = (0.0, recording.info.duration_s), self._seen.get(recording.id, ())
        unchecked = [part for span in seen for part in spans.subtract(span, recording.checked)]
        left = [
            span for span in spans.subtract(whole, spans.union([*seen, *recording.checked])) if span[1] - span[0] > 1e-6
        ]
        if not left:
            self._check(recording, [spans.WHOLE], partial(self._finish, recording))
        elif unchecked or self._legible_view():
            self._check(recording, unchecked, partial(self._go_on, unchecked, left))
        elif self._lanes.timeline.width_s > SHORT_RECORDING_S:
            self._context.say(
                "Too much is on screen to check. Zoom in to a minute or less, or Shift+drag over a stretch."
            )

    def check_stretch(self, recording: Recording) -> None:
        if stretch := self._stretch(recording):
            self._check(recording, [stretch], lambda *_: self._said("checked", stretch))

    def mark_empty(self, recording: Recording) -> None:
        if (stretch := self._stretch(recording)) and self._context.attempt(
            partial(self._edit.mark_empty, recording.id, stretch)
        ):
            self._said("empty", stretch)

    def _picture_changed(self) -> None:
        if not self._glance.isActive():
            self._glance.start()

    def _legible_view(self) -> Span | None:
        lanes = self._lanes
        is_drawn = lanes.isVisible() and lanes.spectrogram.complete and not self._navigator.loading
        return lanes.timeline.span if is_drawn and lanes.timeline.width_s <= SHORT_RECORDING_S else None

    def _stretch(self, recording: Recording) -> Span | None:
        """The one that was swept out, else the view."""
        if not self._is_ready(recording):
            return None
        if self._lanes.spectrogram.scanning:
            self._context.say("Short sounds may still be missing from the picture. Try again in a moment.")
            return None
        stretch = self._lanes.track.measured.span if self._lanes.track.measured else self._legible_view()
        if stretch is None:
            self._context.say("Shift+drag over the stretch first, or zoom in to a minute or less.")
        return stretch

    def _is_ready(self, recording: Recording) -> bool:
        if recording.problem or self._lanes.picture.problem:
            self._context.warn(f"{recording.name} cannot be read, so it cannot be checked.")
        elif self._navigator.loading or self._context.workspace.views.lacks_segments(recording.id):
            self._context.say("Its segments are still being found, so it cannot be marked done yet.")
        else:
            return True
        return False

    def _check(self, recording: Recording, stretches: list[Span], then: Callable[[int, int], None]) -> None:
        """`then` gets the number of sounds there that have no label, and of all that are not rejected."""
        rows = self._lanes.track.table.rows
        states = rows["state"][within(rows, stretches)]
        blank, total = int(np.count_nonzero(states == UNLABELLED)), int(np.count_nonzero(states != REJECTED))
        check = partial(self._edit.check, recording.id, stretches[0] if len(stretches) == 1 else stretches)
        if total > MOST_EDITED_AT_ONCE:
            self._context.exclusively(f"Accepting {total:,} syllables…", check, lambda _: then(blank, total))
        elif not stretches or self._context.attempt(check):
            then(blank, total)

    def _finish(self, recording: Recording, blank: int, total: int) -> None:
        if blank == total:
            self._context.warn(f"{recording.name} is marked done with no song in it. {native('Ctrl+Z')} undoes that.")
        elif blank:
            self._context.say(
                f"Done, with {counted(blank, 'segment')} left blank: Ortolan learns to ignore such sounds."
            )
        self._navigator.open(self._following() or recording.id)

    def _go_on(self, checked: list[Span], left: list[Span], blank: int, total: int) -> None:
        timeline = self._lanes.timeline
        start_s = next((span for span in left if span[1] > timeline.span[0]), left[0])[0]
        self._navigator.refresh()
        self._navigator.show_from(start_s)
        done = f"Checked the {length_text(spans.length(checked))} that you have had on screen. " * bool(checked)
        self._context.say(f"{done}This is what comes next, of {length_text(spans.length(left))} still to check.")

    def _said(self, state: str, stretch: Span) -> None:
        self._navigator.refresh()
        self._lanes.track.select(None, cursor_s=stretch[1])
        self._context.say(f"{length_text(stretch[1] - stretch[0])} marked as {state}. {native('Ctrl+Z')} undoes it.")
