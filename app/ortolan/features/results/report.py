"""Writing a report: tables, figures, one HTML page and audio clips."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ortolan.analysis import html_report, tables
from ortolan.analysis.clips import choose_clips, wav_files
from ortolan.analysis.conditions import Condition, parse_condition
from ortolan.analysis.figures import catalogue
from ortolan.analysis.figures.canvas import Figure
from ortolan.analysis.file_names import safe_name
from ortolan.analysis.song_dataset import SongDataset
from ortolan.analysis.spreadsheet import csv_bytes
from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.progress import Progress
from ortolan.features.outcome import Outcome
from ortolan.features.results.measuring import unchanged_sound
from ortolan.features.results.rendering import FILE_KINDS, render_files
from ortolan.features.results.results import Results
from ortolan.io.export.own_files import CLIPS_INDEX, OwnFiles, own_files
from ortolan.project.overlay import bounds
from ortolan.project.project import Project
from ortolan.tasks.pool import Runner

PAGE = "report.html"
_CLIPS = "clips"


@dataclass(frozen=True)
class ReportOptions:
    proposals: bool = False
    """Include them. By default only checked song counts."""
    compare: Sequence[Condition | str] = ()
    """Two conditions to set side by side. A text is a day, `FIRST..LAST` or a sub-folder, after an optional `NAME=`."""
    clips: int | None = 0
    """How many of each type to cut, spread over the recordings; None for all."""
    sound: bool = True
    """Whether to read the audio, for amplitude, spectral entropy and pitch."""


@dataclass
class ReportWriter:
    project: Project
    results: Results
    runner: Runner
    options: ReportOptions
    progress: Progress

    def write(self, source: Path, out: Path, overwrite: bool) -> Outcome:
        options = self.options
        if len(options.compare) not in (0, 2):
            raise OrtolanError(f"A comparison needs two days or conditions, not {len(options.compare)}.")
        if options.clips != 0:
            _check_clips_folder(out / _CLIPS, options.clips)
        if not len((dataset := self.results.singing(options.proposals, self.progress)).rows):
            if not options.proposals and len(self.results.singing(True, self.progress).rows):
                raise OrtolanError("No song is checked yet. Check some, or include the proposals (--proposals).")
            raise BadFile(source, "has no labelled song to report on.")
        conditions = [_condition(each, dataset) for each in options.compare]
        with own_files(out, "report", overwrite) as files, ThreadPoolExecutor(1) as thread:
            dataset, problems = self.results.measure(dataset, self.progress) if options.sound else (dataset, [])
            wanted = _tables(dataset, conditions)
            texts = thread.map(lambda table: csv_bytes(table()), wanted.values())  # While workers draw.
            try:
                svgs = self._write_figures(files, dataset, conditions)
                for done, (name, text) in enumerate(zip(wanted, texts, strict=True)):
                    self.progress("Writing tables", done, len(wanted))
                    files.put(f"tables/{name}.csv", text)
            finally:
                thread.shutdown(cancel_futures=True)
            files.put(PAGE, html_report.page(source.name, dataset, problems, svgs))
        (outcome := Outcome(problems=problems, notes=[dataset.coverage])).add(files.written)
        if options.clips != 0:
            with own_files(out / _CLIPS, "clips", overwrite) as files:
                self._write_clips(files, dataset)
            outcome.add(files.written)
        return outcome

    def _write_figures(
        self, files: OwnFiles, dataset: SongDataset, conditions: Sequence[Condition]
    ) -> dict[str, dict[str, str]]:
        """Returns each individual's figures as SVG, in order."""
        svgs: dict[str, dict[str, str]] = {}
        colours, done = self.results.colours(dataset), 0

        def tasks() -> Iterator[tuple[Figure, str, str]]:
            for individual, own in dataset.by_individual():
                windows = self.results.pitch_windows(own, individual) if self.options.sound else {}
                averages = {label: self.results.average(own, label) for label in windows}
                marked = {label: (average, windows[label]) for label, average in averages.items() if average}
                for figure in catalogue.figures(own, colours, conditions, marked) if len(own.rows) else ():
                    svgs.setdefault(individual, {})[figure.name] = ""
                    yield figure, catalogue.caption(own), individual

        def poll() -> None:
            self.progress("Drawing figures", done, 0)

        for (figure, _, individual), made in self.runner.map(render_files, FILE_KINDS, tasks(), poll):
            if isinstance(made, Exception):
                raise made
            done, folder = done + 1, f"figures/{safe_name(individual)}" if individual else "figures"
            svgs[individual][figure.name] = made["svg"].decode()
            for kind, data in made.items():
                files.put(f"{folder}/{figure.name}.{kind}", data)
        return svgs

    def _write_clips(self, files: OwnFiles, dataset: SongDataset) -> None:
        chosen, index = choose_clips(dataset, self.options.clips)
        files.put(CLIPS_INDEX, csv_bytes(index))
        if files.written.problems:  # Clips without their index would be misdescribed, or taken for recordings.
            files.keep_all()
            return
        rows = dataset.rows.take(chosen)
        starts = np.flatnonzero(np.diff(rows["recording"], prepend=0)).tolist()
        for start, stop in zip(starts, [*starts[1:], len(rows)], strict=False):
            try:
                sound = unchanged_sound(self.project, int(rows["recording"][start]))
                for place, data in wav_files(sound, bounds(rows[start:stop])):
                    self.progress("Cutting clips", start + place, len(rows))
                    files.put(index["clip"][start + place], data)
            except BadFile as problem:
                files.written.problems.append(problem)
                for name in index["clip"][start:stop]:
                    files.keep(name)


def _condition(given: Condition | str, dataset: SongDataset) -> Condition:
    condition = parse_condition(given, dataset.sources) if isinstance(given, str) else given
    if not len(dataset.where(condition.holds).rows):
        raise OrtolanError(f"{condition.name!r} holds no syllables ({dataset.basis}).")
    return condition


def _tables(dataset: SongDataset, conditions: Sequence[Condition]) -> dict[str, Callable[[], tables.Table]]:
    compared = tables.COMPARED if conditions else ()
    return {name: partial(tables.by_day, dataset, name) for name in tables.TABLES} | {
        f"{name}_compared": partial(tables.by_condition, dataset, name, conditions) for name in compared
    }


def _check_clips_folder(folder: Path, most: int | None) -> None:
    """The index hides its folder from projects, so it must never land among someone's recordings."""
    if most is not None and most < 0:
        raise OrtolanError("The number of clips cannot be negative.")
    if not (folder / CLIPS_INDEX).exists() and any(folder.glob("[!.]*")):
        raise BadFile(folder, "holds files that are not Ortolan's clips. Choose another folder for the report.")
