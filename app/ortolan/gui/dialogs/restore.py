"""Going back to a backup of a project, or to a copy that was saved elsewhere."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from ortolan.gui.dialogs.base import Dialog
from ortolan.gui.widgets import Panel, column, label
from ortolan.project.storage.backups import BACKUP_FOLDER, Backup

PROJECT_FILES = "Ortolan projects (*.ortolan)"


class RestoreDialog(Dialog):
    def __init__(
        self, parent: QWidget, backups: Sequence[Backup], restore: Callable[[Path], None], damage: str = ""
    ) -> None:
        super().__init__(parent, "Restore the project", 540)
        self._backups, self._restore = backups, restore
        self.times = self.pick_list([f"{each.time:%A %d %B %Y, %H:%M:%S}" for each in backups])
        self.restore_button = self.add_main_button("Restore")
        self.restore_button.setEnabled(bool(backups))
        self.add_button("Choose a file…", self._browse)
        calm = f"Choose a backup. The project as it is now is kept in {BACKUP_FOLDER}, so nothing is lost."
        listed = Panel(column(self.times, margin=6))
        texts = [label(damage, "alarm", wrap=True)] if damage else []
        self.lay_out(*texts, label(calm if backups else "There are no backups yet.", "muted", wrap=True), listed)

    def accept(self) -> None:
        self._choose(self._backups[self.times.currentRow()].path)

    def _browse(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Restore from a copy", "", PROJECT_FILES)[0]:
            self._choose(Path(name))

    def _choose(self, path: Path) -> None:
        super().accept()
        self._restore(path)
