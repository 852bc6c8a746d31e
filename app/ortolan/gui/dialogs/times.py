"""Correcting when recordings were made, and how much they were slowed."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial

from PySide6.QtWidgets import QWidget

from ortolan.core.errors import OrtolanError
from ortolan.core.wording import counted
from ortolan.gui.context import Context
from ortolan.gui.dialogs.metadata import MetadataDialog, Plan, Scopes, Unfinished, help_text, need, time_text
from ortolan.gui.widgets import label, number_box
from ortolan.io.audio.time_zones import in_zone, parse_shift, parse_time, parse_zone, zone_names
from ortolan.project import settings
from ortolan.project.editing.metadata import MOST_EXPANSION
from ortolan.project.recordings import Recording


class TimesDialog(MetadataDialog):
    def __init__(self, parent: QWidget, context: Context, scopes: Scopes) -> None:
        super().__init__(parent, context, "Recording times", scopes)
        zones = list(zone_names().values())
        self.shift, self.start = self.line("+1h, -2d 30min or -1:30"), self.line("2024-05-01 06:30")
        self.recorder, self.local = self.line("UTC", "UTC", zones), self.line("Europe/Warsaw or UTC+2", words=zones)
        self.add_way("Shift the clock", [("By", self.shift)], self._shift, True)
        self.add_way("Give the true time of the earliest", [("Time", self.start)], self._start, True)
        self.add_way(
            "Change the zone", [("The bird’s", self.local), ("The recorder’s", self.recorder)], self._zone, True
        )
        self.add_pattern_way()
        self.add_way("Take back corrections", [], self._reset, True)
        sources = Counter(one.info.time_source for one in self.workspace.recordings()).most_common()
        told = ", ".join(f"{count:,} from {source}" for source, count in sources)
        self.sources = label(f"Where the times came from: {told}.", "muted", wrap=True)
        self.finish(self.sources)

    def _moved(self, ids: Sequence[int], move: Callable[[Recording], datetime]) -> str:
        ordered = sorted(map(self.workspace.recording, ids), key=lambda one: one.info.time)
        try:
            ends = {
                one.name: f"{time_text(one.info.time)} becomes {time_text(move(one))}"
                for one in (ordered[0], ordered[-1])
            }
        except OverflowError:
            raise OrtolanError("There is no such time.") from None
        return "\n".join([f"{counted(len(ids), 'recording')}:", *ends.values()])

    def _shift(self) -> Callable[[], Plan]:
        ids, text = self.ids, self.shift.text()

        def plan() -> Plan:
            by = parse_shift(need(text.strip()))
            return self._moved(ids, lambda one: one.info.time + by), partial(
                self.workspace.metadata.shift_clock, ids, by
            )

        return plan

    def _start(self) -> Callable[[], Plan]:
        ids, text = self.ids, self.start.text()

        def plan() -> Plan:
            start = parse_time(need(text.strip()))
            by = start - min(self.workspace.recording(id_).info.time for id_ in ids)
            return self._moved(ids, lambda one: one.info.time + by), partial(
                self.workspace.metadata.set_start, ids, start
            )

        return plan

    def _zone(self) -> Callable[[], Plan]:
        ids, names = self.ids, (self.recorder.text().strip(), self.local.text().strip())

        def plan() -> Plan:
            first, second = (parse_zone(need(name)) for name in names)
            text = self._moved(ids, lambda one: in_zone(one.info.time, first, second))
            return text, partial(self.workspace.metadata.change_zone, ids, *names)

        return plan

    def _reset(self) -> Callable[[], Plan]:
        ids = self.ids

        def plan() -> Plan:
            if not (count := sum(bool(self.workspace.project.setting(settings.CLOCK_SHIFT, id_)) for id_ in ids)):
                raise Unfinished("None of these was corrected.")
            text = f"The files’ own times come back for {counted(count, 'recording')}."
            return text, partial(self.workspace.metadata.reset_clock, ids)

        return plan


class ExpansionDialog(MetadataDialog):
    def __init__(self, parent: QWidget, context: Context, scopes: Scopes) -> None:
        super().__init__(parent, context, "Time expansion", scopes)
        self.factor = number_box(1, MOST_EXPANSION, " times", decimals=1)
        self.factor.setKeyboardTracking(True)
        self.factor.setValue(self.workspace.recording(self.ids[0]).info.expansion)
        self.factor.valueChanged.connect(self.changed)
        self.add_way("", [("Slowed", self.factor)], self._expansion, True)
        self.finish(
            help_text("For recorders that slow ultrasound down. Ortolan then works in true time and frequency.")
        )
        self.factor.selectAll()

    def _expansion(self) -> Callable[[], Plan]:
        ids, factor = self.ids, self.factor.value()
        info = self.workspace.recording(ids[0]).info
        rate_hz, is_all = info.rate_hz / info.expansion * factor, len(ids) == len(self.workspace.recordings())
        text = f"The true sample rate is {rate_hz / 1000:g} kHz, and the first lasts {info.frames / rate_hz:.3g} s."
        # Files that state their own expansion keep it, unless they are named one by one.
        stated = any(self.workspace.recording(id_).facts.info.expansion != 1 for id_ in ids)
        change = partial(self.workspace.metadata.set_expansion, factor, None if is_all and not stated else ids)
        return lambda: (f"{text}\nLabels stay on their sounds.", change)
