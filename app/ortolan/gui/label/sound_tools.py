"""The Label tab's tools for looking at sound, and the switches for the parts that are hidden until they are wanted."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject

from ortolan.core.errors import OrtolanError
from ortolan.gui.actions import Actions
from ortolan.gui.context import Context
from ortolan.gui.keyboard import native
from ortolan.gui.label.navigator import Navigator
from ortolan.gui.prompt import Prompt
from ortolan.gui.views.gestures import Pointer, Tool
from ortolan.gui.views.lanes import Lanes
from ortolan.gui.views.timeline import length_text, parse_time

_TOOLS = {
    "box": (
        Tool.BOX,
        "Drag to draw a box, then type its label. Drag the selected box to move it. Esc puts the tool away.",
    ),
    "measure": (Tool.MEASURE, "Drag over a stretch to measure it. Space plays it. Esc puts the tool away."),
}


class SoundTools(QObject):
    def __init__(self, context: Context, navigator: Navigator, lanes: Lanes, prompt: Prompt, commands: Actions) -> None:
        super().__init__(lanes)
        self._context, self._navigator, self._lanes, self._prompt, self._commands = (
            context,
            navigator,
            lanes,
            prompt,
            commands,
        )
        self._switches: list[str] = []
        for name in _TOOLS:
            commands[name].toggled.connect(partial(self._pick_up, name))
        commands.bind(
            go_to=self._ask_for_time, next_page=partial(navigator.page, 1), previous_page=partial(navigator.page, -1)
        )
        self.add_switches(
            clock=lambda _: self._show_clock(), waveform=lanes.waveform.setVisible, channels=self._show_channels
        )
        lanes.gestures.hovered.connect(self._read_out)
        lanes.gestures.stopped_short.connect(
            lambda: context.say(native("It stops at its neighbour. To overlap them, hold Ctrl as you start to drag."))
        )
        navigator.refreshed.connect(self._show_clock)

    def add_switches(self, **handlers: Callable[[bool], Any]) -> None:
        """Checkable commands that are remembered for the project, and so hold in every tier."""
        preferences, folder = self._context.preferences, self._context.workspace.folder
        for name, handler in handlers.items():
            self._switches.append(name)
            self._commands[name].toggled.connect(handler)
            self._commands[name].toggled.connect(partial(preferences.set_switch, folder, name))

    def restore_switches(self) -> None:
        for name in self._switches:
            self._commands[name].setChecked(self._context.preferences.switch(self._context.workspace.folder, name))

    def put_away(self) -> None:
        for name in _TOOLS:
            self._commands[name].setChecked(False)

    def _pick_up(self, name: str, picked: bool) -> None:
        tool, how = _TOOLS[name]
        if picked:
            for other in _TOOLS.keys() - {name}:
                self._commands[other].setChecked(False)
            self._context.say(how)
        self._lanes.gestures.tool = tool if picked else Tool.PAN

    def _show_clock(self) -> None:
        recording = self._navigator.recording
        self._lanes.ruler.set_start(recording.info.time if recording and self._commands["clock"].isChecked() else None)

    def _show_channels(self, shown: bool) -> None:
        self._navigator.all_channels = shown
        self._navigator.refresh()

    def _ask_for_time(self) -> None:
        example = (
            "a time of day, such as 6:31 or 6:31:20" if self._lanes.ruler.start else "a time, such as 75, 1:15 or 2h 5m"
        )
        self._prompt.ask(
            f"Go to {example}", "", lambda text: text and self._context.attempt(partial(self._go_to, text))
        )

    def _go_to(self, text: str) -> None:
        timeline = self._lanes.timeline
        if (time_s := parse_time(text, self._lanes.ruler.start)) > timeline.duration_s:
            ends = " to ".join(self._lanes.ruler.text(edge, 0) for edge in (0, timeline.duration_s))
            raise OrtolanError(
                f"{text} is outside this recording of {length_text(timeline.duration_s)}, which goes from {ends}."
            )
        timeline.show(time_s - timeline.width_s / 2)
        self._lanes.track.select(None, cursor_s=max(time_s, 0))

    def _read_out(self, pointer: Pointer | None) -> None:
        parts = [self._lanes.ruler.text(pointer.time_s, 3)] if pointer else []
        if pointer and pointer.plot and pointer.hz is not None:
            parts.append(f"{pointer.hz / 1000:.2f} kHz")
            if (levels_db := pointer.plot.spectrum_db((pointer.time_s, pointer.time_s))) is not None:
                row = round(pointer.hz / pointer.plot.highest_hz * (len(levels_db) - 1))
                parts.append(f"{levels_db[min(row, len(levels_db) - 1)]:.0f} dB".replace("-", "−"))
        self._context.read_out("   ".join(parts))
