"""`watch`: `label`, again and again, for the recordings that arrive in a folder."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

from ortolan.api.batch import Outcome, ReadOptions, reading
from ortolan.api.labelling import label_into
from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress, no_progress
from ortolan.features.watch.arrivals import Arrivals
from ortolan.features.watch.drift import Tally, drift_warnings
from ortolan.io.audio.files import RawLayout
from ortolan.io.export.manifest import MANIFEST_NAME, parse_entry
from ortolan.io.formats.registry import writable_format
from ortolan.learn.model_file import Model
from ortolan.project.importing.listing import Stat
from ortolan.project.recordings import Recording
from ortolan.project.storage import location


def watch(
    folder: Path | str,
    model: Model | Path | str,
    out: Path | str,
    *,
    format: str = "csv",
    jobs: int | None = None,
    overwrite: bool = False,
    read: ReadOptions = ReadOptions(),
    progress: Progress = no_progress,
) -> Iterator[Outcome]:
    """Label what is there, then each new recording once it is fully written. It yields each round, and never ends.

    A problem or a warning of drift is told once. `progress` is also called while it waits, and can cancel.
    """
    return FolderWatcher(Path(folder), model, Path(out), format, jobs, overwrite, read).rounds(progress)


class FolderWatcher:
    """Each round reads only what is new, so its cost and memory do not grow with the days."""

    def __init__(
        self,
        folder: Path,
        model: Model | Path | str,
        out: Path,
        format: str = "csv",
        jobs: int | None = None,
        overwrite: bool = False,
        read: ReadOptions = ReadOptions(),
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._model = model if isinstance(model, Model) else Model.load(model)
        _ = self._model.labeller
        self._one_file = bool(writable_format(format).shared_name)
        if not folder.is_dir():
            raise BadFile(folder, "is not a folder." if folder.exists() else "does not exist.")
        self._folder, self._out, self._format, self._jobs = folder.resolve(), out.resolve(), format, jobs
        self._overwrite, self._read = overwrite, read
        self._root = location.enclosing_project(self._folder) or self._folder
        under = "" if self._root == self._folder else f"{self._folder.relative_to(self._root).as_posix()}/"
        self._arrivals = Arrivals(self._root, under, clock)
        self._layout = RawLayout(read.rate_hz, read.channels) if read.rate_hz and read.channels else None
        self._pending: set[str] = set()
        self._own_files: set[Path] = set()
        self._tallies: dict[str, Tally] = {}
        self._told: set[str] = set()
        self._warned_of: set[tuple[str, str]] = set()

    def rounds(self, progress: Progress) -> Iterator[Outcome]:
        while True:
            if outcome := self.step(progress):
                yield outcome
            progress("Watching", 0, 0)
            time.sleep(self._arrivals.pause_s)

    def step(self, progress: Progress = no_progress) -> Outcome | None:
        """Look once, and label what has settled. None if there is nothing to tell."""
        outcome = Outcome()
        try:
            self._pending |= self._arrivals.look(self._layout, progress)
            if wanted := self._wanted():
                self._label(wanted, outcome, progress)
            self._pending = set()
        except BadFile as problem:  # A drive comes and goes. What is pending is tried again.
            outcome.problems.append(problem)
        outcome.problems = [problem for problem in outcome.problems if self._is_news(str(problem))]
        outcome.notes = [note for note in outcome.notes if self._is_news(note)]
        return outcome if outcome != Outcome() else None

    def _wanted(self) -> set[str]:
        settled, audio = self._arrivals.settled, self._arrivals.audio
        news = {path for path in self._pending & settled.keys() if self._root / path not in self._own_files}
        self._own_files -= {self._root / path for path in self._pending}
        # Someone's new labels may be for any recording, and one file for all must be written whole.
        return audio & settled.keys() if news and (self._one_file or news - audio) else news

    def _label(self, wanted: set[str], outcome: Outcome, progress: Progress) -> None:
        others = {_stem(path) for path in self._arrivals.audio} - {_stem(path) for path in wanted}

        def is_read(path: str, stat: Stat) -> bool:
            concerns_us = path in wanted or not (path in self._arrivals.audio or _stem(path) in others)
            return concerns_us and self._arrivals.is_settled(path, stat)

        with reading(self._folder, self._read, outcome, progress, self._jobs, is_settled=is_read) as workspace:
            recordings = [one for one in workspace.recordings() if one.usable and one.path in wanted]
            if recordings:
                options = self._format, self._overwrite
                label_into(workspace, recordings, self._model, self._out, outcome, progress, *options)
                self._own_files.update(file for file in outcome.files if file.is_relative_to(self._folder))
                outcome.notes += self._drift({one.path.removeprefix(workspace.under): one for one in recordings})

    def _drift(self, recordings: dict[str, Recording]) -> list[str]:
        """From the manifest, which also knows the confidences of what an earlier run labelled."""
        manifest = self._out / MANIFEST_NAME
        if not manifest.is_file():
            return []
        with manifest.open("rb") as lines:
            for entry in filter(None, map(parse_entry, lines)):
                for record in entry.records:
                    if one := recordings.get(record.path):
                        doubts = [each.is_doubtful for each in record.proposals(manifest)]
                        self._tallies[record.path] = Tally(one.individual, one.day, len(doubts), sum(doubts))
        warnings = []
        for individual, day in sorted({(one.individual, one.day) for one in recordings.values()} - self._warned_of):
            own = [tally for tally in self._tallies.values() if tally.individual == individual]
            if day == max((tally.day for tally in own), default="") and (found := drift_warnings(own)):
                self._warned_of.add((individual, day))
                warnings += found
        return warnings

    def _is_news(self, text: str) -> bool:
        is_news = text not in self._told
        self._told.add(text)
        return is_news


def _stem(path: str) -> str:
    """What `x.wav`, `x.wav.csv` and `x.TextGrid` share. Audio with dots in its name shares it with more files."""
    folder, _, name = path.rpartition("/")
    return f"{folder}/{name.partition('.')[0]}".casefold()
