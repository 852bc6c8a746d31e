"""Asking what a `.cbin` without its `.rec` cannot say for itself."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QFormLayout, QWidget

from ortolan.api.workspace import Workspace
from ortolan.core.errors import BadFile
from ortolan.core.wording import counted
from ortolan.gui.dialogs.base import Dialog
from ortolan.gui.widgets import label, number_box
from ortolan.io.audio.files import RawLayout
from ortolan.project import settings

_EVTAF_USUAL = RawLayout(32_000, 2)


class RawLayoutDialog(Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, files: Sequence[BadFile]) -> None:
        super().__init__(parent, "Sample rate and channels", 440)
        self._workspace = workspace
        siblings = (one.info for one in workspace.recordings() if one.path.lower().endswith(".cbin"))
        earlier = workspace.project.setting(settings.RAW_LAYOUT)
        rate_hz, channels = earlier or next(((info.rate_hz, info.channels) for info in siblings), _EVTAF_USUAL)
        self.rate, self.channels = number_box(1000, 1e6, " Hz", 1000, decimals=0), number_box(1, 64, "", decimals=0)
        self.rate.setValue(rate_hz)
        self.channels.setValue(channels)
        form = QFormLayout()
        form.addRow("Sample rate", self.rate)
        form.addRow("Channels", self.channels)
        who = Path(files[0].path).name if files else "A .cbin"
        who += f" and {counted(len(files) - 1, 'other file')} have" if len(files) > 1 else " has"
        why = f"{who} no .rec beside it to say how it was recorded. Your answer holds for every such file here."
        self.add_main_button("Read the files")
        self.lay_out(label(why, wrap=True), form)

    def accept(self) -> None:
        self.rate.interpretText()
        self.channels.interpretText()
        self._workspace.set_raw_layout(RawLayout(self.rate.value(), int(self.channels.value())))
        self._workspace.start()
        super().accept()
