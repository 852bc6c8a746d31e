"""Commands that search the whole project, from any tab. Their code loads on first use."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from ortolan.core.edits import Place
from ortolan.core.progress import Progress
from ortolan.gui.actions import Actions
from ortolan.gui.context import Context
from ortolan.gui.job_runner import JobRunner, run_job


class Tools(QObject):
    def __init__(self, parent: QWidget, context: Context, commands: Actions) -> None:
        super().__init__(parent)
        self._view, self._context = parent, context
        self._choosing = JobRunner(self, context)
        commands.bind(find_sequence=self._find_sequence, next_song=self._next_song)
        commands.bind(repertoire_sheet=self._save_repertoire_sheet)

    def _find_sequence(self) -> None:
        from ortolan.gui.dialogs.find_sequence import FindDialog

        showing = [each for each in self._view.findChildren(FindDialog) if each.isVisible()]
        dialog = showing[0] if showing else FindDialog(self._view, self._context)
        dialog.show()
        dialog.activateWindow()
        dialog.sequence.setFocus()

    def _next_song(self) -> None:
        self._choosing.start("Choosing a song", self._context.workspace.suggestions.next_song, self._open_song)

    def _open_song(self, recording: int) -> None:
        self._context.show_in_label(Place(recording, (0.0, 0.0)))
        self._context.say("This song has the most to teach. Label all of it, then press Ctrl+Enter.")

    def _save_repertoire_sheet(self) -> None:
        from ortolan.gui.gallery.repertoire_sheet import save_repertoire_sheet

        context, workspace = self._context, self._context.workspace
        usual = workspace.folder.parent / f"{workspace.folder.name} repertoire.png"
        dialog = QFileDialog(self._view, "Save a sheet of the repertoire", str(usual), "PNG (*.png)")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("png")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

        def save(name: str, progress: Progress) -> str:
            save_repertoire_sheet(workspace, Path(name), progress)
            return f"Saved {name}."

        dialog.fileSelected.connect(
            lambda name: run_job(context, "Drawing the sheet", partial(save, name), context.say)
        )
        dialog.open()
