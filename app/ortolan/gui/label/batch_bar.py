"""Listing only the recordings that an evsonganaly batch list names."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFileDialog

from ortolan.core.wording import counted
from ortolan.gui.context import Context
from ortolan.gui.widgets import ElidedLabel, Panel, button, row, tooltip
from ortolan.project.importing.batch_lists import BatchList, read_batch_list

_MOST_NAMED = 20


class BatchBar(Panel):
    """It shows while a list is in force, so that the other recordings never seem to have vanished."""

    changed = Signal(object)
    """The ids in the list's order, or None for all recordings."""

    def __init__(self, context: Context) -> None:
        super().__init__(role="notice")
        self._context = context
        self._name = ElidedLabel(mode=Qt.TextElideMode.ElideMiddle)
        self.show_all = button("Show all", self._close, "link")
        self.show_all.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(row(4, self._name, self.show_all, margin=3, spacing=0, grow=self._name))
        self.hide()

    def browse(self) -> None:
        folder = str(self._context.workspace.folder)
        dialog = QFileDialog(self.window(), "Open a batch list", folder, "Batch lists (*batch* *.txt);;All files (*)")
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(self.open)
        dialog.open()

    def open(self, path: Path | str) -> None:
        workspace = self._context.workspace
        self._context.threads.run(
            lambda: read_batch_list(path, workspace.folder, workspace.recordings()), self._take, replaces="batch"
        )

    def _take(self, batch: BatchList) -> None:
        told = f"{batch.path.name} lists {counted(len(batch.recordings), 'recording')}."
        left_out = []
        for lines, why in ((batch.unknown, "not in this project"), (batch.ambiguous, "in several folders")):
            if lines:
                names = ", ".join(lines[:_MOST_NAMED]) + "…" * (len(lines) > _MOST_NAMED)
                left_out.append(f"{len(lines):,} more {'are' if len(lines) > 1 else 'is'} {why}: {names}")
        self._name.setText(batch.path.name)
        self._name.setToolTip(tooltip("\n".join([str(batch.path), *left_out])))
        self.show()
        self.changed.emit(batch.recordings)
        (self._context.warn if left_out else self._context.say)(" ".join([told, *left_out]))

    def _close(self) -> None:
        self.hide()
        self.changed.emit(None)
