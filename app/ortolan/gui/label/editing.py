"""Turning keys and gestures into edits of the syllables on screen."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QPoint

from ortolan.core.edits import SYLLABLES
from ortolan.core.errors import OrtolanError
from ortolan.core.spans import Span, shared_s
from ortolan.core.syllables import State, Syllable
from ortolan.dsp.segmentation import quietest_moment_s
from ortolan.gui.context import MOST_EDITED_AT_ONCE, Context
from ortolan.gui.keyboard import native
from ortolan.gui.label.navigator import Navigator
from ortolan.gui.prompt import Prompt
from ortolan.gui.views.lanes import Lanes
from ortolan.gui.views.track import Region, find
from ortolan.project.editing.editor import Selection

_USUAL_LENGTH_S = 0.05


class Editing(QObject):
    """Each edit is made and shown at once, so that the next key meets its result."""

    def __init__(self, context: Context, navigator: Navigator, lanes: Lanes) -> None:
        super().__init__(lanes)
        self._context, self._navigator, self._lanes = context, navigator, lanes
        self._edit, self._track, self._timeline = context.workspace.edit, lanes.track, lanes.timeline
        self.has_seen: Callable[[Span], bool] = lambda span: True
        lanes.gestures.drawn.connect(self.add)
        lanes.gestures.moved.connect(self.move)
        lanes.gestures.free_span = self._free_span

    def label(self, name: str) -> None:
        if (swept := self._track.measured) and shared_s(swept.span, self._timeline.span):
            self._label_stretch(swept, name)
        else:
            self._decide(lambda selection, seen: self._edit.label(selection, name, seen))
        if name not in self._context.types.by_name:
            self._context.renew_types()

    def ask_for_label(self, prompt: Prompt, answer: Callable[[str], Any]) -> None:
        if not (chosen := [Syllable(*self._track.measured.span)] if self._track.measured else self._track.selection):
            self._context.say("Select a syllable to label it.")
            return
        first, strip = chosen[0], self._lanes.strip
        self._timeline.reveal(first.span)
        near = strip.mapToGlobal(QPoint(int(self._timeline.x(first.onset_s, strip.width())), strip.height()))
        prompt.ask("Label", first.label, answer, near, list(self._context.types.by_name), width=200)

    def accept(self) -> None:
        self._decide(self._edit.accept)

    def reject(self) -> None:
        self._decide(self._edit.reject)

    def clear(self) -> None:
        self._decide(lambda selection, _: self._edit.clear_labels(selection), advance=False)

    def lift(self) -> None:
        if any(each.state is State.REJECTED for each in self._track.selection):
            self._decide(lambda selection, _: self._edit.lift_rejections(selection), advance=False)
        else:
            self._context.say(native("Select a rejection first. Ctrl+R shows them."))

    def set_column(self, name: str, value: str, advance: bool) -> None:
        self._decide(lambda selection, _: self._edit.set_column(selection, name, value), advance)

    def add(self, region: Region, label: str = "") -> None:
        self._reshape(lambda id_: self._edit.add(id_, region.span, label, region.band_hz, region.channel))

    def add_here(self) -> None:
        """Of the usual length: around the cursor if that is in a gap, else just after the selection."""
        track, table = self._track, self._track.table
        near = table.touching(self._timeline.span)
        lengths_s = (table.offsets_s - table.onsets_s)[near]
        length_s = float(np.median(lengths_s)) if len(lengths_s) else min(_USUAL_LENGTH_S, self._timeline.width_s / 8)
        if span := track.selected_span:
            onset_s = span[1] + length_s / 10
        else:
            onset_s = (sum(self._timeline.span) / 2 if track.cursor_s is None else track.cursor_s) - length_s / 2
        following = table.onsets_s[table.onsets_s > onset_s + length_s / 10][:1].tolist()
        span = max(onset_s, 0), min([onset_s + length_s, *following, self._timeline.duration_s])
        self._reshape(lambda id_: self._edit.add(id_, self._edit.free_span(id_, span)))

    def move(self, syllable: Syllable, region: Region) -> None:
        self._reshape(lambda id_: self._edit.move(id_, syllable, region.span, region.band_hz))

    def nudge(self, onset_pixels: int, offset_pixels: int) -> None:
        def move(one: Syllable, span: Span, id_: int) -> Syllable:
            return self._edit.move(id_, one, span if self._track.has_boxes else self._edit.free_span(id_, span, one))

        if one := self._one("move its bounds"):
            pixel_s = self._timeline.seconds(1, self._lanes.strip.width())
            span = one.onset_s + onset_pixels * pixel_s, one.offset_s + offset_pixels * pixel_s
            if span[0] < span[1]:
                self._reshape(partial(move, one, span))

    def split(self) -> None:
        if not (one := self._one("split it")) or (id_ := self._navigator.id) is None:
            return
        cursor_s = self._track.cursor_s
        if cursor_s is not None and one.onset_s < cursor_s < one.offset_s:
            self._split_at(id_, one.span, cursor_s)
        else:
            workspace = self._context.workspace
            self._context.threads.run(
                lambda: quietest_moment_s(workspace.sound(id_), one.span), partial(self._split_at, id_, one.span)
            )

    def merge(self) -> None:
        if self.chosen():
            chosen = self._track.selected
            parts = self._track.table[chosen.start : max(chosen.stop, chosen.start + 2)]
            self._reshape(lambda id_: self._edit.merge(id_, parts))

    def _label_stretch(self, swept: Region, name: str) -> None:
        with suppress(OrtolanError):  # There is no room at all.
            if swept.band_hz or self._track.has_boxes or self._free_span(swept, None, swept.span[0]) == swept.span:
                self.add(swept, name)
                return
        self._context.say(
            native("The stretch runs across a label, so nothing changed. To overlap it, Ctrl+drag on the strip.")
        )

    def _free_span(self, region: Region, moved: Syllable | None, anchor_s: float) -> Span:
        if (id_ := self._navigator.id) is None:
            return region.span
        return self._edit.free_span(id_, region.span, moved, region.channel, anchor_s)

    def _split_at(self, id_: int, span: Span, at_s: float) -> None:
        # The dip was looked for on a worker thread, and the user may have gone on meanwhile.
        if id_ == self._navigator.id and (one := [e for e in self._track.table.overlapping(span) if e.span == span]):
            still_there = self._track.selected_span == span
            self._reshape(lambda id_: self._edit.split(id_, one[0], at_s)[0], select=still_there)

    def _decide(self, decide: Callable[[Selection, Span | None], Any], advance: bool = True) -> None:
        if not (chosen := self.chosen()) or (id_ := self._navigator.id) is None:
            return
        if len(chosen) > 1 and not self.has_seen((chosen[0].offset_s, max(chosen[-1].onset_s, chosen[0].offset_s))):
            self._context.say("Part of the selection has not been on screen at a minute or less, so nothing changed.")
            return
        # A gap counts as checked only where its sounds were offered, as segments that the project has heard of or
        # as proposals. Events that are all drawn by hand may be drawn in any order.
        is_drawn = self._track.has_boxes or self._context.tier != SYLLABLES
        is_offered = self._navigator.provisional is None and (not is_drawn or self._context.workspace.learning.current)
        seen = self._timeline.span if is_offered else None
        after = self._track.selected.stop
        starts_with_it = after < len(self._track.table) and self._track.table.onsets_s[after] == chosen[-1].onset_s
        alongside = self._track.region_of(after) if starts_with_it else None
        if len(chosen) > MOST_EDITED_AT_ONCE:
            done = f"Changed {len(chosen):,} syllables. {native('Ctrl+Z')} undoes it."
            self._context.exclusively(
                "Changing the selection…", lambda: decide({id_: chosen}, seen), lambda _: self._context.say(done)
            )
        elif self._context.attempt(lambda: decide({id_: chosen}, seen)):
            self._navigator.refresh()
            if advance and alongside and (index := find(self._track.table, alongside)) is not None:
                self._navigator.select(index)
            elif advance:
                self._navigator.select_after(chosen[-1].span)

    def _reshape(self, change: Callable[[int], Syllable], select: bool = True) -> None:
        if (id_ := self._navigator.id) is None:
            return

        def apply() -> None:
            new = change(id_)
            self._navigator.refresh()
            if select:
                found = np.flatnonzero(self._track.table.rows["id"] == new.id)
                self._track.select(int(found[0]) if len(found) else self._track.table.nearest(new.span))

        self._context.attempt(apply)

    def _one(self, purpose: str) -> Syllable | None:
        if len(chosen := self.chosen()) > 1:
            self._context.say(f"Select one syllable to {purpose}.")
        return chosen[0] if len(chosen) == 1 else None

    def chosen(self) -> list[Syllable]:
        """The selection, provided that the user can see it."""
        if not self._track.selected:
            self._context.say("Nothing is selected. Click a syllable, or use the arrow keys.")
        return [] if self._navigator.reveal_lost_selection() else self._track.selection
