"""Above the lanes: which recording this is, its tools, and anything that should be known about it."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from ortolan.core.spans import SHORT_RECORDING_S
from ortolan.gui import theme
from ortolan.gui.actions import Actions
from ortolan.gui.label.recording_list import day_text, length_text
from ortolan.gui.player import SPEEDS, Player
from ortolan.gui.views.timeline import GUTTER
from ortolan.gui.widgets import ElidedLabel, Panel, Part, button, column, menu_button, row, tool_button, tooltip
from ortolan.io.audio.evtaf import Rec
from ortolan.project.recordings import Recording


class RecordingHeader(QWidget):
    vouched = Signal()

    def __init__(self, commands: Actions, player: Player) -> None:
        super().__init__()
        self._commands, self._player = commands, player
        self._is_done = self._was_playing = False
        self._remedy = commands["note"].trigger
        self.name, self.facts = ElidedLabel("strong", Qt.TextElideMode.ElideMiddle), ElidedLabel("muted")
        self.speed = menu_button("Playback speed")
        self.speed.menu().addAction("Automatic", partial(player.set_speed, None))
        for speed in SPEEDS:
            self.speed.menu().addAction(f"{speed:g} ×", partial(player.set_speed, speed))
        self.speed.menu().addAction("Heterodyne, for ultrasound", partial(player.set_speed, 1.0, True))
        self._tools = {name: tool_button(commands[name]) for name in ("box", "measure")}
        self._has_boxes = False
        for name in self._tools:
            commands[name].toggled.connect(self._show_tools)
        self.display_button = tool_button(commands["display"])
        self.done_button = button("", lambda: commands["reopen" if self._is_done else "done"].trigger())
        self.done_button.setMinimumWidth(self.fontMetrics().horizontalAdvance("Mark done") + 32)
        self.notice, self.remedy_button = ElidedLabel(), button("", lambda: self._remedy(), "link")
        self._banner = Panel(row(6, self.notice, self.remedy_button, margin=2, grow=self.notice), "notice")
        edits = [tool_button(commands[name]) for name in ("accept", "split", "merge", "reject")]
        looks = tool_button(commands["whole"]), self.display_button, tool_button(commands["note"])
        tools: list[Part] = [
            tool_button(commands["play"]),
            self.speed,
            12,
            *self._tools.values(),
            *edits,
            12,
            *looks,
            10,
            self.done_button,
        ]
        title = column(self.name, self.facts, spacing=1)
        self.setLayout(
            column(row(title, *tools, spacing=1, grow=title), self._banner, margin=(GUTTER, 0, 0, 0), spacing=5)
        )
        player.speed_changed.connect(self._show_speed)
        player.moved.connect(self._show_playing)
        self._show_speed()
        self._show_tools()
        self._banner.hide()

    def describe(self, recording: Recording, rec: Rec | None, syllables: str, has_boxes: bool) -> None:
        self._has_boxes |= has_boxes  # The next recording has none yet, and needs the tools most.
        self._show_tools()
        info, commands = recording.info, self._commands
        # What matters least comes last, where a narrow window cuts the line.
        facts = [syllables, "catch trial" * bool(rec and rec.is_catch), recording.individual]
        facts += [f"{day_text(recording.day)} {info.time:%H:%M}", length_text(info.duration_s)]
        facts += [f"channel {recording.channel + 1}" * (info.channels > 1), f"{info.rate_hz / 1000:g} kHz"]
        self.name.setText(recording.name)
        self.facts.setText("  ·  ".join(filter(None, facts)))
        self.facts.setToolTip(tooltip(f"{self.facts.text()}\nThe time is from {info.time_source}."))
        self._is_done = recording.done
        self.done_button.setText(
            "Reopen" if self._is_done else "Check" if info.duration_s > SHORT_RECORDING_S else "Mark done"
        )
        self.done_button.setToolTip(commands["reopen" if self._is_done else "done"].toolTip())
        if recording.excluded:
            notice = "Excluded: nothing is learned from it, proposed for it or exported."
            remedy, self._remedy = "Include", commands["exclude"].trigger
        elif recording.audio_changed:
            notice = "The audio changed after it was labelled, so its labels teach nothing for now."
            remedy, self._remedy = "The labels still fit", self.vouched.emit
        else:
            notice = "  ·  ".join(filter(None, [recording.note, info.notice and f"This file {info.notice}"]))
            remedy, self._remedy = "Edit note" * bool(recording.note), commands["note"].trigger
        self.notice.setText(notice)
        self.remedy_button.setText(remedy)
        self._banner.setVisible(bool(notice))

    def _show_speed(self) -> None:
        self.speed.setText("Het." if self._player.heterodyne else f"{self._player.speed:g}×")

    def _show_tools(self) -> None:
        """Whoever uses no boxes sees no tool for them."""
        for name, tool in self._tools.items():
            tool.setVisible(self._has_boxes or self._commands[name].isChecked())

    def _show_playing(self) -> None:
        if self._player.is_playing != self._was_playing:
            self._was_playing = self._player.is_playing
            self._commands["play"].setIcon(theme.icon("stop" if self._was_playing else "play"))
