"""A colony: a folder of birds, each a project with its own types and its own model."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from ortolan.api import folders, labelling, reporting
from ortolan.api.batch import for_each_bird, reading, separate_birds
from ortolan.api.workspace import Workspace
from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress, no_progress
from ortolan.core.wording import counted
from ortolan.features.colony.birds import find_birds
from ortolan.features.colony.splitting import split_project
from ortolan.features.colony.status import BirdStatus, count_new_audio, quick_status, summarise
from ortolan.features.outcome import Outcome, ReadOptions
from ortolan.features.results.report import ReportOptions
from ortolan.io.formats.registry import writable_format
from ortolan.project.storage.location import enclosing_project
from ortolan.tasks.pool import Inline, Pool

_WORTH_WORKERS = 300
"""Recordings whose doubts need counting."""


class Colony:
    """A folder of birds. It stores nothing and holds no lock, so others can work on its birds meanwhile.

    Where a call takes `names`, None is every bird. A bird that fails is among the outcome's problems; the rest go on.
    """

    def __init__(self, folder: Path | str, jobs: int | None = None) -> None:
        self.birds, _, self.problems = find_birds(folder)
        """Each bird's folder, by its name."""
        self.folder, self._jobs = Path(os.path.realpath(folder)), jobs
        if project := enclosing_project(self.folder):
            raise BadFile(project, "is one project. If its sub-folders are separate birds, split it into a colony.")
        if not self.birds:
            raise BadFile(folder, "has no sub-folders with recordings, so it is no colony.")

    def status(self, quick: bool = False, progress: Progress = no_progress) -> list[BirdStatus]:
        """A row for each bird. If `quick`, whatever would need counting is None: see `complete`."""
        rows = {name: quick_status(name, folder) for name, folder in self.birds.items()}
        if not quick:
            rows |= {row.name: row for row in self.complete(list(rows.values()), progress)}
        return list(rows.values())

    def complete(self, rows: Sequence[BirdStatus], progress: Progress = no_progress) -> Iterator[BirdStatus]:
        """Each row as it is finished: its folder is searched for new audio, and its doubts are counted if need be."""
        waiting, done = sorted((row for row in rows if not row.problem), key=lambda row: row.doubts is None), 0

        def poll() -> None:
            progress("Counting", done, len(waiting))

        with closing(Pool(self._jobs, low_priority=True)) as pool:
            runner = (
                pool if sum(row.recordings or 0 for row in waiting if row.doubts is None) > _WORTH_WORKERS else Inline()
            )
            for row, result in runner.map(_completed, None, waiting, poll):
                done += 1
                yield row._replace(problem=str(result)) if isinstance(result, Exception) else result

    def learn(self, names: Iterable[str] | None = None, progress: Progress = no_progress) -> Outcome:
        """Open each bird in turn, and store its own model's proposals. One without a model is trained first."""

        def run(name: str, folder: Path, read: ReadOptions, progress: Progress) -> Outcome:
            with Workspace(folder, jobs=self._jobs) as workspace:
                workspace.scan(progress)
                if (learning := workspace.learning).current is None:
                    learning.train(progress)
                stale = len(learning.stale())
                learning.refresh(progress)
                summarise(workspace.project, workspace.views, workspace.audit)  # Closing then has it ready to store.
                notes = [*learning.warnings(), f"{counted(stale, 'recording')} labelled."]
                return Outcome(problems=workspace.problems(), notes=notes)

        return self._each(names, run, progress)

    def export(
        self,
        out: Path | str | None = None,
        names: Iterable[str] | None = None,
        *,
        progress: Progress = no_progress,
        **options: Any,
    ) -> Outcome:
        """Into a sub-folder of `out` for each bird, or else beside the audio. `options` are `ortolan.export`'s."""
        writable_format(options.get("format", "csv"))

        def run(name: str, folder: Path, read: ReadOptions, progress: Progress) -> Outcome:
            place = out and Path(out) / name
            return folders.export(folder, place, jobs=self._jobs, read=read, progress=progress, **options)

        return self._each(names, run, progress)

    def report(
        self,
        out: Path | str,
        names: Iterable[str] | None = None,
        options: ReportOptions = ReportOptions(),
        *,
        overwrite: bool = False,
        progress: Progress = no_progress,
    ) -> Outcome:
        """Each bird is an individual. The report compares them, and pools nothing."""
        return reporting.report_birds(self._chosen(names), out, options, overwrite=overwrite, progress=progress)

    def _each(
        self,
        names: Iterable[str] | None,
        run: Callable[[str, Path, ReadOptions, Progress], Outcome],
        progress: Progress,
    ) -> Outcome:
        return for_each_bird(self._chosen(names), run, ReadOptions(), Outcome(), progress)

    def _chosen(self, names: Iterable[str] | None) -> dict[str, Path]:
        names = list(self.birds if names is None else [names] if isinstance(names, str) else names)
        if unknown := [name for name in names if name not in self.birds]:
            raise BadFile(self.folder, f"has no bird called {unknown[0]!r}. It has {', '.join(self.birds)}.")
        return {name: self.birds[name] for name in names}


def open_colony(folder: Path | str, *, split: bool = False, jobs: int | None = None) -> Colony:
    """Open a folder that has a sub-folder for each bird.

    With `split`, a folder that is one project first becomes a colony: each sub-folder takes its own labels.
    """
    if split and enclosing_project(real := Path(os.path.realpath(folder))) == real:
        split_project(real)
    return Colony(folder, jobs)


def label_with_own_models(
    folder: Path | str,
    out: Path | str,
    *,
    queue: Path | str | None = None,
    read: ReadOptions = ReadOptions(),
    progress: Progress = no_progress,
    **options: Any,
) -> Outcome:
    """`label` a project, or each bird of a colony, with its own model. One that has none is trained from its labels.

    `options` are those of `label`.
    """
    writable_format(options.get("format", "csv"))

    def run(name: str, bird: Path, read: ReadOptions, progress: Progress) -> Outcome:
        with reading(bird, read, Outcome(), progress, options.get("jobs")) as workspace:
            if workspace.learning.current is None:
                workspace.learning.train(progress)
            model = workspace.learning.model()
        own_queue = Path(queue).parent / name / Path(queue).name if queue else None
        return labelling.label(bird, model, Path(out) / name, queue=own_queue, read=read, progress=progress, **options)

    if birds := separate_birds(folder, read, outcome := Outcome(), cautious=True):
        return for_each_bird(birds, run, read, outcome, progress)
    return run("", Path(folder), read, progress)


def _completed(_: None, row: BirdStatus) -> BirdStatus:
    if row.is_project and row.doubts is None:
        with Workspace(row.folder, persist=False) as workspace:
            summary = summarise(workspace.project, workspace.views, workspace.audit)
        row = row._replace(**summary._asdict()) if summary else row
    return row._replace(new_audio=count_new_audio(row))
