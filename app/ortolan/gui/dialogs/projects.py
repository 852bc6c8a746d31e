"""The choice for a folder that holds projects: open one, or combine them."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from ortolan.core.wording import counted
from ortolan.gui.dialogs.base import Dialog
from ortolan.gui.widgets import Panel, column, label

COMBINING = "Combine them only if a label means the same sound in each: “a” may be a different syllable for each bird."


class ProjectsDialog(Dialog):
    def __init__(
        self, parent: QWidget, folder: Path, projects: Sequence[Path], open_folder: Callable[[Path, bool], None]
    ) -> None:
        super().__init__(parent, f"{folder.name} holds {counted(len(projects), 'project')}", 480)
        self._folder, self._projects, self._open_folder = folder, projects, open_folder
        self.list = self.pick_list([project.relative_to(folder).as_posix() for project in projects])
        self.add_main_button("Open this one")
        self.combine_button = self.add_button("Combine all", self._combine)
        self.lay_out(Panel(column(self.list, margin=6)), label(COMBINING, "muted", wrap=True))

    def accept(self) -> None:
        super().accept()
        self._open_folder(self._projects[self.list.currentRow()], False)

    def _combine(self) -> None:
        self.reject()
        self._open_folder(self._folder, True)
