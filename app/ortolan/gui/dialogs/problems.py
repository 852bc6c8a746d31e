"""The files that could not be used, or that need a look, each with its cause."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QTimer
from PySide6.QtGui import QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPushButton, QTextBrowser, QWidget

from ortolan.core.errors import BadFile
from ortolan.core.wording import counted
from ortolan.gui import theme
from ortolan.gui.context import Context
from ortolan.gui.dialogs.base import Dialog
from ortolan.gui.dialogs.raw_layout import RawLayoutDialog
from ortolan.gui.widgets import Panel, ask, column, label
from ortolan.io.audio.files import MissingRec
from ortolan.project import settings

_MOST_LISTED = 500


class FileProblems(NamedTuple):
    problems: list[BadFile]
    notices: list[BadFile]

    @property
    def lack_rec(self) -> list[BadFile]:
        return [each for each in self.problems if isinstance(each, MissingRec)]

    @property
    def headline(self) -> str:
        if self.problems:
            return f"{counted(len(self.problems), 'file')} could not be read"
        return counted(len(self.notices), "notice") if self.notices else ""


class ProblemsDialog(Dialog):
    def __init__(self, parent: QWidget, context: Context) -> None:
        super().__init__(parent, "Files with problems", 640)
        self._workspace, self._parent = context.workspace, parent
        self._found = FileProblems(self._workspace.problems(), self._workspace.notices())
        self.text = QTextBrowser()
        self._list()
        self._button("Try again", True, self._workspace.start)
        needs_layout = bool(self._found.lack_rec or self._workspace.project.setting(settings.RAW_LAYOUT))
        self.layout_button = self._button("Give sample rate and channels…", needs_layout, self._ask_for_layout)
        self._button("Combine projects…", bool(self._workspace.inner_projects), self._combine)
        calm = label("The other files go on as usual, and no label is lost.", "muted")
        self.lay_out(calm, Panel(column(self.text, margin=6)), dismiss="Close")
        QTimer.singleShot(0, self.text.setFocus)

    def _list(self) -> None:
        colours, cursor = theme.current(), QTextCursor(self.text.document())
        problems, notices = self._found
        rows = [(each, colours.alarm) for each in problems] + [(each, colours.muted) for each in notices]
        name, cause, spaced = QTextCharFormat(), QTextCharFormat(), QTextBlockFormat()
        name.setFont(theme.font(bold=True))
        spaced.setTopMargin(9)
        for place, (each, ink) in enumerate(rows[:_MOST_LISTED]):
            if place:
                cursor.insertBlock(spaced)
            path, folder = Path(each.path), self._workspace.folder
            cursor.insertText(str(path.relative_to(folder) if path.is_relative_to(folder) else path), name)
            cause.setForeground(ink)
            cursor.insertText(f"\N{LINE SEPARATOR}{each.cause}", cause)
        if len(rows) > _MOST_LISTED:
            cursor.insertBlock(spaced)
            cursor.insertText(f"and {len(rows) - _MOST_LISTED:,} more", name)
        if not rows:
            cursor.insertText("Every file could be read.")

    def _button(self, text: str, wanted: bool, then: Callable[[], Any]) -> QPushButton:
        button = self.add_button(text, self.reject)
        button.setVisible(wanted)
        button.clicked.connect(lambda: then())
        return button

    def _ask_for_layout(self) -> None:
        RawLayoutDialog(self._parent, self._workspace, self._found.lack_rec).open()

    def _combine(self) -> None:
        from ortolan.gui.colony.view import (
            COMBINING,  # It loads reports and batches, which the first picture can spare.
        )

        workspace = self._workspace
        combine = {"Combine": lambda: workspace.activities.start("Combining projects", workspace.combine)}
        ask(self._parent, "Take the inner projects into this one?", COMBINING, combine)
