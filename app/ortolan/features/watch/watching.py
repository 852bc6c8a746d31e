"""A project's watched folder: new recordings are taken in once fully written, and so get their proposals."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from ortolan.core.edits import Change, Topic
from ortolan.core.errors import Cancelled
from ortolan.features.results.feedback_logs import FeedbackLogs
from ortolan.features.watch.arrivals import Arrivals
from ortolan.features.watch.drift import Tally, drift_warnings
from ortolan.features.watch.loop import WatchLoop
from ortolan.project import settings
from ortolan.project.importing.listing import Stat
from ortolan.project.project import Project
from ortolan.tasks.activities import Activities


class Watching:
    def __init__(self, project: Project, activities: Activities, scan: Callable[..., Any]) -> None:
        self._project, self._activities, self._scan = project, activities, scan
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []
        self._tallies: dict[int, tuple[object, Tally]] = {}
        self.warnings: list[str] = []
        """What `drift` last said."""
        self._changed = True
        project.invalidators.append(self._note)

    @property
    def on(self) -> bool:
        """Kept in the project, so that the window watches again when it reopens."""
        return self._project.setting(settings.WATCHING)

    @on.setter
    def on(self, value: bool) -> None:
        self._project.remember(settings.WATCHING, value)
        self.resume()

    def resume(self) -> None:
        """Start or stop watching, as `on` says. New recordings are labelled if the workspace was `start`ed."""
        self._stop.set()
        self._threads = [thread for thread in self._threads if thread.is_alive()]
        if self.on:
            self._stop = threading.Event()
            thread = threading.Thread(target=self._watch, args=[self._stop], name="ortolan-watch", daemon=True)
            self._threads.append(thread)
            thread.start()

    def drift(self) -> list[str]:
        """Warnings that the model is less sure of the latest day than of the first ones."""
        project, self._changed = self._project, False
        model, made_by = project.setting(settings.MODEL), dict(project.models.made_by)
        # Older models' proposals would pass for drift, and so would a day whose labels the model has seen.
        usable = (one for one in project.recordings() if one.usable and not one.done)
        counting = [one for one in usable if made_by.get(one.id) == (model, one.stamp)]
        new = [one for one in counting if self._tallies.get(one.id, (None,))[0] != made_by[one.id]]
        logs, feedback_ms = FeedbackLogs(project.folder).read(new), project.setting(settings.FEEDBACK_MS)
        for one in new:
            if block := project.models.block(one.id):
                tally = Tally.of(one, block.found.syllables(), logs.get(one.id), feedback_ms)
                self._tallies[one.id] = made_by[one.id], tally
        tallies = [self._tallies[one.id][1] for one in counting if one.id in self._tallies]
        if (warnings := drift_warnings(tallies)) != self.warnings:
            self.warnings = warnings
            project.tell(Change(Topic.NOTICES))
        return warnings

    def close(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def _note(self, change: Change) -> None:
        self._changed |= bool(change.topics & (Topic.DERIVED | Topic.RECORDINGS))

    def _watch(self, stop: threading.Event) -> None:
        arrivals = Arrivals(self._project.folder)
        known = (one.facts for one in self._project.recordings() if not one.problem)
        arrivals.settled = {facts.path: Stat(facts.size, facts.modified_ns) for facts in known}

        def progress(stage: str, done: int, total: int) -> None:
            if stop.is_set():
                raise Cancelled

        layout = partial(self._project.setting, settings.RAW_LAYOUT)
        loop = WatchLoop(arrivals, layout, lambda *_: self._scan(progress, is_settled=arrivals.is_settled), progress)
        try:
            while not stop.wait(arrivals.pause_s):
                outcome = loop.step()
                for problem in outcome.problems if outcome else ():
                    self._activities.fail(problem)
                if self._changed and not self._activities.current:
                    self.drift()
        except Cancelled:
            pass
        except Exception as error:
            self._activities.fail(error)
