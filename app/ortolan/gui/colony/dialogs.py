"""Exporting and reporting for several birds at once."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QFormLayout, QLineEdit, QWidget

from ortolan.gui.dialogs.base import Dialog
from ortolan.gui.widgets import Part, button, choice, column, label, row
from ortolan.io.formats.registry import FORMATS


class _OutputDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, usual: Path, start: Callable[[Path], None]) -> None:
        super().__init__(parent, title, 600)
        self._usual, self._start = usual, start
        self.folder = QLineEdit(str(usual))

    def finish(self, action: str, about: str, rows: dict[str, Part]) -> None:
        browse = button("Choose…", self._choose_folder)
        browse.setAutoDefault(False)
        form = QFormLayout(horizontalSpacing=16, verticalSpacing=14)
        for text, part in {"Folder": row(self.folder, browse), **rows}.items():
            form.addRow(label(text, "muted"), column(part))
        main = self.add_main_button(action)
        self.folder.textChanged.connect(lambda text: main.setEnabled(bool(text.strip())))
        self.lay_out(label(about, "muted", wrap=True), 6, form)

    def accept(self) -> None:
        self._start(self._usual.parent / Path(self.folder.text().strip().strip('"')).expanduser())
        super().accept()

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Write to", self.folder.text()):
            self.folder.setText(folder)


class ColonyExportDialog(_OutputDialog):
    def __init__(self, parent: QWidget, birds: str, usual: Path, export: Callable[[Path, str, bool], None]) -> None:
        def start(folder: Path) -> None:
            export(folder, self.format.currentData(), self.checked_only.isChecked())

        super().__init__(parent, f"Export {birds}", usual, start)
        self.format, self.checked_only = choice(), QCheckBox("Only what has been checked")
        for name, each in FORMATS.items():
            if each.writable:
                self.format.addItem(each.title, name)
        about = "Each bird gets a sub-folder, with its own labels and its own model’s proposals."
        self.finish("Export", about, {"Format": self.format, "What": self.checked_only})


class ColonyReportDialog(_OutputDialog):
    def __init__(self, parent: QWidget, birds: str, usual: Path, report: Callable[[Path, bool, bool], None]) -> None:
        def start(folder: Path) -> None:
            report(folder, self.proposals.isChecked(), self.sound.isChecked())

        super().__init__(parent, f"Report on {birds}", usual, start)
        self.proposals = QCheckBox("Proposals, besides checked song")
        self.sound = QCheckBox("Measures of the sound, which read all the audio")
        self.sound.setChecked(True)
        about = "A web page with plots across the birds, a table with a row for each, and each bird’s own results."
        self.finish("Write", about, {"Include": column(self.proposals, self.sound)})
