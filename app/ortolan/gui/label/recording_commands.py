"""The commands that are for the selected recordings."""

from functools import partial

from PySide6.QtCore import QObject

from ortolan.core.edits import Change, Topic
from ortolan.gui.actions import Actions
from ortolan.gui.context import Context
from ortolan.gui.dialogs.tags import TagsDialog
from ortolan.gui.dialogs.times import ExpansionDialog, TimesDialog
from ortolan.gui.label.recordings_panel import RecordingsPanel
from ortolan.gui.widgets import delayed

_AUTHORS_AFTER_MS = 2000


class RecordingCommands(QObject):
    def __init__(self, context: Context, panel: RecordingsPanel, commands: Actions) -> None:
        super().__init__(panel)
        self._context, self._panel = context, panel
        self._authors_due = delayed(self, panel.renew_authors, _AUTHORS_AFTER_MS)
        commands.bind(tags=partial(self._open, TagsDialog), times=partial(self._open, TimesDialog))
        commands.bind(expansion=partial(self._open, ExpansionDialog), exclude=self._exclude)
        context.changed.connect(self._refresh)
        panel.renew_authors()

    def _open(self, dialog: type[TagsDialog | TimesDialog | ExpansionDialog]) -> None:
        if scopes := self._panel.scopes():
            dialog(self._panel.window(), self._context, scopes).open()

    def _exclude(self) -> None:
        if self._panel.list.current is not None:
            workspace, ids = self._context.workspace, next(iter(self._panel.scopes().values()))
            workspace.edit.set_excluded(ids, not all(workspace.recording(id_).excluded for id_ in ids))

    def _refresh(self, change: Change) -> None:
        if change.topics & Topic.DECISIONS:
            self._authors_due.start()
