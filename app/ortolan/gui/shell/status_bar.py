"""The bottom line: what to do next, passing messages, progress, problems, and whether all is saved."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QWidget

from ortolan.gui.widgets import ElidedLabel, button, delayed, label, row, set_role

_MESSAGE_MS, _WARNING_MS = 4000, 10_000
_SLOW_SAVE_MS = 250


class StatusBar(QWidget):
    cancel = Signal()
    show_problems = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._next_step = ""
        self._lead, self.line = label("Next:", "accent"), ElidedLabel()
        self.stage, self._bar = label(role="muted"), QProgressBar(textVisible=False)
        self._bar.setFixedWidth(130)
        self.cancel_button = button("Cancel", self.cancel.emit, "link")
        self.problems = button("", self.show_problems.emit, "warning")
        self.saved = label(role="muted")
        self.saved.setMinimumWidth(self.fontMetrics().horizontalAdvance("Saving…  "))
        self.readout = ElidedLabel("muted")
        self.readout.setFixedWidth(self.fontMetrics().horizontalAdvance("00:00:00.000   000.00 kHz   −100 dB"))
        self.readout.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.readout.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.readout.hide()
        parts = (
            self._lead,
            self.line,
            self.readout,
            self.stage,
            self._bar,
            self.cancel_button,
            self.problems,
            6,
            self.saved,
        )
        self.setLayout(row(*parts, margin=(14, 0, 8, 0), grow=self.line))
        self.setFixedHeight(30)
        self._message = delayed(self, self._show_next_step)
        self._slow_save = delayed(self, lambda: self.saved.setText("Saving…"), _SLOW_SAVE_MS)
        self.set_progress("", 0, 0)
        self.set_problems("")

    def set_next_step(self, text: str) -> None:
        if text != self._next_step:
            self._next_step = text
            if not self._message.isActive():
                self._show_next_step()

    def say(self, text: str, role: str = "") -> None:
        """Take the place of the next step for a few seconds."""
        self._lead.hide()
        self.line.setText(text)
        set_role(self.line, role)
        self._message.start(_WARNING_MS if role or len(text) > 60 else _MESSAGE_MS)

    def read_out(self, text: str) -> None:
        self.readout.setText(text)
        self.readout.setVisible(bool(text))

    def clear_message(self) -> None:
        self._message.stop()
        self._show_next_step()

    def warn(self, text: str) -> None:
        self.say(text, "doubt")

    def set_progress(self, stage: str, done: int, total: int) -> None:
        """No stage is no work, and no total is work of unknown length."""
        self.stage.setText(f"{stage} {done:,} of {total:,}" if total > 1 else f"{stage}…")
        self._bar.setRange(0, total if total > 1 else 0)
        self._bar.setValue(done)
        self.stage.setVisible(bool(stage))
        self._bar.setVisible(bool(stage))
        self.cancel_button.setVisible(bool(stage))

    def set_problems(self, text: str) -> None:
        self.problems.setText(text)
        self.problems.setVisible(bool(text))

    def set_saved(self, saved: bool, problem: str = "") -> None:
        """The word "Saved" goes at once when something is not on disk; "Saving…" comes only if that lasts."""
        set_role(self.saved, "alarm" if problem else "muted")
        if problem or saved:
            self._slow_save.stop()
            self.saved.setText("Not saved" if problem else "Saved")
        elif self.saved.text() in ("Saved", "Not saved"):
            self.saved.setText("")
            self._slow_save.start()

    def _show_next_step(self) -> None:
        self._lead.setVisible(bool(self._next_step))
        self.line.setText(self._next_step)
        set_role(self.line, "")
