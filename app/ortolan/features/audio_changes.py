"""Keeping a checksum of all labelled audio, so that a later scan notices any change to it."""

from collections.abc import Callable
from contextlib import suppress

from ortolan.core.edits import Change, Topic
from ortolan.core.errors import OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.project.importing.checksums import labelled, take_checksums
from ortolan.project.project import Project
from ortolan.tasks.scheduler import Scheduler

_AT_ONCE_BYTES = 128 << 20
_AFTER_S = 1.0


class Checksums:
    def __init__(self, project: Project, on_error: Callable[[Exception], None]) -> None:
        self._project, self._live = project, False
        self._scheduler = Scheduler(on_error)  # Its own, since one long recording can keep it busy for a minute.

    def keep_up(self) -> None:
        """From now on, take them in the background."""
        self._live = True
        self._project.listeners.append(self._on_change)
        self._scheduler.ask(self._take_all, _AFTER_S)

    def catch_up(self, progress: Progress = no_progress) -> None:
        """Without a background, take as many as a caller can wait for."""
        if self._project.store.persist and not self._live:
            take_checksums(self._project, labelled(self._project), progress, _AT_ONCE_BYTES, quiet=True)

    def close(self) -> None:
        self._scheduler.close()
        if self._project.store.persist:
            with suppress(OrtolanError):  # It was closed before.
                edited = (one for one in labelled(self._project) if one.id in self._project.edited)
                take_checksums(self._project, edited, most_bytes=_AT_ONCE_BYTES, quiet=True)

    def _on_change(self, change: Change) -> None:
        changed = map(self._project.recording, change.recordings or ())
        if change.topics & (Topic.DECISIONS | Topic.RECORDINGS) and not all(one.facts.checksum for one in changed):
            self._scheduler.ask(self._take_all, _AFTER_S)

    def _take_all(self, progress: Progress) -> None:
        take_checksums(self._project, labelled(self._project), progress, quiet=True)
