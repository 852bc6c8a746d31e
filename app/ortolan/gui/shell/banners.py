"""Lines above the tabs for what must not be missed: edits that are not being saved, and files that await a decision."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from ortolan.core.edits import Change, Topic
from ortolan.core.wording import counted
from ortolan.gui.context import Context
from ortolan.gui.dialogs.importing import review_offers
from ortolan.gui.dialogs.restore import PROJECT_FILES
from ortolan.gui.widgets import Panel, button, column, label, row


class Banner(Panel):
    def __init__(self, role: str, action: str, act: Callable[[], None]) -> None:
        self.text, self.button = label(role=role, wrap=True), button(action, act)
        super().__init__(row(6, self.text, self.button, margin=6, grow=self.text))
        self.hide()

    def say(self, text: str) -> None:
        self.text.setText(text)
        self.setVisible(bool(text))


class Banners(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.saving = Banner("alarm", "Save a copy…", self.save_copy)
        self.offers = Banner("doubt", "Review…", partial(review_offers, self, context))
        self.drift = Banner("doubt", "Dismiss", self._dismiss_drift)
        self._drift_dismissed = False
        self.setLayout(column(self.saving, self.offers, self.drift, margin=(8, 0, 8, 6)))
        self.hide()
        context.changed.connect(self._refresh)

    def save_copy(self) -> None:
        context = self._context
        usual = Path.home() / f"{context.workspace.folder.name}.ortolan"
        if name := QFileDialog.getSaveFileName(self, "Save a copy of the project", str(usual), PROJECT_FILES)[0]:
            told = f"A copy with every edit is in {name}. File > Restore brings it back."
            context.threads.run(partial(context.workspace.save_copy, name), lambda _: context.say(told))

    def _refresh(self, change: Change) -> None:
        if not change.topics & (Topic.SAVING | Topic.NOTICES):
            return
        workspace = self._context.workspace
        problem, offers = workspace.save_status.problem, len(workspace.imports.offers)
        self.saving.say(problem and f"{problem} Your edits are kept, and will be written as soon as that is possible.")
        self.offers.say(f"{counted(offers, 'annotation file')} can be imported, if you say so." if offers else "")
        drift = workspace.watching.warnings
        self._drift_dismissed = self._drift_dismissed and bool(drift)
        self.drift.say("" if self._drift_dismissed else "\n".join(drift[:3]))
        self.setVisible(bool(problem or offers or self.drift.text.text()))

    def _dismiss_drift(self) -> None:
        """It stays among the notices."""
        self._drift_dismissed = True
        self._refresh(Change(Topic.NOTICES))
