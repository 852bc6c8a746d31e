"""Lines above the tabs for what must not be missed: edits that are not being saved, and files that await a decision."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from ortolan.api.workspace import Workspace
from ortolan.core.edits import Change, Place, Topic
from ortolan.core.wording import counted
from ortolan.features.labelling.fit import fit_of
from ortolan.gui.context import Context
from ortolan.gui.dialogs.importing import review_offers
from ortolan.gui.dialogs.restore import PROJECT_FILES
from ortolan.gui.shell.tools import merge_copy
from ortolan.gui.widgets import Panel, button, column, delayed, label, row, start_within

_FIT_EVERY_MS, _FIT_WHILE_BUSY_MS = 1500, 10_000
"""It goes through every proposal, which competes with the window and with labelling."""


def _kind(warning: str) -> str:
    """A warning that was dismissed stays so while only its numbers change."""
    return re.sub(r"[\d,.]+", "", warning)


def _fit(workspace: Workspace) -> tuple[list[str], list[int]]:
    """The warnings, and the recordings that fit poorly."""
    warnings = workspace.learning.warnings()
    waiting = (one for one in workspace.recordings() if warnings and one.usable and not one.done)
    return warnings, [one.id for one in waiting if fit_of(workspace.project, one).is_poor]


class Banner(Panel):
    def __init__(self, role: str, action: str, act: Callable[[], None], *more: QWidget) -> None:
        self.text, self.button = label(role=role, wrap=True), button(action, act)
        super().__init__(row(6, self.text, self.button, *more, margin=6, grow=self.text))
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
        self.afresh_button = button("Start afresh", lambda: context.threads.run(context.workspace.copies.decline_lost))
        self.lost = Banner("alarm", "Bring it back", self._bring_back, self.afresh_button)
        self.misfit_button = button("Show one", self._show_misfit)
        self.fit = Banner("doubt", "Dismiss", self._dismiss_fit, self.misfit_button)
        self._misfits: list[int] = []
        self._tier, self._warnings, self._dismissed = context, list[str](), set[str]()
        self._fit_due = delayed(self, self._ask_about_fit)
        self.setLayout(column(self.saving, self.lost, self.offers, self.fit, self.drift, margin=(8, 0, 8, 6)))
        self.hide()
        context.changed.connect(self._refresh)

    def follow(self, context: Context) -> None:
        """The warnings about a model are for the tier on show."""
        self._tier = context
        self._ask_about_fit()

    def save_copy(self) -> None:
        context = self._context
        usual = Path.home() / f"{context.workspace.folder.name}.ortolan"
        if name := QFileDialog.getSaveFileName(self, "Save a copy of the project", str(usual), PROJECT_FILES)[0]:
            told = f"A copy with every edit is in {name}. File > Restore brings it back."
            context.threads.run(partial(context.workspace.save_copy, name), lambda _: context.say(told))

    def _refresh(self, change: Change) -> None:
        delay_ms = _FIT_WHILE_BUSY_MS if self._context.workspace.activities.current else _FIT_EVERY_MS
        if change.topics & (Topic.MODELS | Topic.DERIVED | Topic.SETTINGS) or self._fit_due.isActive():
            start_within(self._fit_due, delay_ms)
        if not change.topics & (Topic.SAVING | Topic.NOTICES):
            return
        workspace = self._context.workspace
        problem, offers = workspace.save_status.problem, len(workspace.imports.offers)
        self.saving.say(problem and f"{problem} Your edits are kept, and will be written as soon as that is possible.")
        self.offers.say(f"{counted(offers, 'annotation file')} can be imported, if you say so." if offers else "")
        lost = workspace.copies.lost
        self.lost.say(f"A backup of {lost.time:%A %d %B %Y, %H:%M} holds work that this project lacks." if lost else "")
        drift = workspace.watching.warnings
        self._drift_dismissed = self._drift_dismissed and bool(drift)
        self.drift.say("" if self._drift_dismissed else "\n".join(drift[:3]))
        self._show_if_needed()

    def _bring_back(self) -> None:
        if lost := self._context.workspace.copies.lost:
            merge_copy(self._context, lost.path)

    def _show_if_needed(self) -> None:
        self.setVisible(any(each.text.text() for each in (self.saving, self.lost, self.offers, self.fit, self.drift)))

    def _ask_about_fit(self) -> None:
        self._context.threads.run(partial(_fit, self._tier.workspace), self._take_fit, replaces="fit")

    def _take_fit(self, found: tuple[list[str], list[int]]) -> None:
        warnings, self._misfits = found
        self.misfit_button.setVisible(bool(self._misfits))
        self._show_fit(warnings)

    def _show_misfit(self) -> None:
        """Each click shows the next."""
        self._misfits.append(self._misfits.pop(0))
        self._tier.show_in_label(Place(self._misfits[-1], (0.0, 0.0)))

    def _show_fit(self, warnings: list[str]) -> None:
        self._warnings = warnings
        self._dismissed &= set(map(_kind, warnings))
        self.fit.say("\n".join([each for each in warnings if _kind(each) not in self._dismissed][:2]))
        self._show_if_needed()

    def _dismiss_fit(self) -> None:
        self._dismissed = set(map(_kind, self._warnings))
        self._show_fit(self._warnings)

    def _dismiss_drift(self) -> None:
        """It stays among the notices."""
        self._drift_dismissed = True
        self._refresh(Change(Topic.NOTICES))
