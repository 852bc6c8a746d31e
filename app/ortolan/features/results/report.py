"""Writing a report on one project or several: tables, figures, one HTML page and audio clips."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

import numpy as np

from ortolan.analysis import experiment_tables, html_report, tables
from ortolan.analysis.clips import choose_clips, wav_files
from ortolan.analysis.figures import catalogue
from ortolan.analysis.figures.canvas import Figure
from ortolan.analysis.file_names import safe_name
from ortolan.analysis.pitch import Contours, PitchWindow
from ortolan.analysis.renditions import TypeInContext
from ortolan.analysis.song_dataset import SongDataset
from ortolan.analysis.spreadsheet import csv_bytes
from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.progress import Progress
from ortolan.features.outcome import Outcome
from ortolan.features.results.rendering import FILE_KINDS, render_alone, render_files
from ortolan.features.results.report_options import ReportOptions
from ortolan.features.results.results import Results
from ortolan.io.export.own_files import CLIPS_INDEX, OwnFiles, own_files
from ortolan.project.overlay import bounds
from ortolan.tasks.pool import Runner

PAGE = "report.html"
_CLIPS = "clips"
_MOST_PROBLEMS = 20
_MOST_ROWS = 1_000_000
"""What a spreadsheet opens. Past it, each bird of a colony has its own table of syllables."""


class ReportWriter(ExitStack):
    """`add` each project, then `finish`. Nothing is written until a project has something to report."""

    def __init__(self, out: Path, options: ReportOptions, overwrite: bool) -> None:
        super().__init__()
        options.check()
        self._out, self._options, self._overwrite = out, options, overwrite
        self._kinds = [kind for kind in FILE_KINDS if kind != "pdf" or options.pdf]
        self._tables: dict[str, dict[str, tables.Table]] = defaultdict(dict)
        """By name and bird."""
        self._syllables = 0
        self._coverages: list[str] = []
        self._warnings: list[str] = []
        self._notes: dict[str, list[str]] = defaultdict(list)
        """The birds that each is about."""
        self._individuals: list[str] = []
        self._sections: list[str] = []

    @cached_property
    def _files(self) -> OwnFiles:
        return self.enter_context(own_files(self._out, "report", self._overwrite))

    def add(
        self,
        results: Results,
        runner: Runner,
        source: Path,
        progress: Progress,
        bird: str = "",
        notes: Iterable[str] = (),
    ) -> Outcome:
        """`bird` is the project's name in its colony, and `notes` are guesses made in reading it."""
        options, clips = self._options, self._out / _CLIPS / (bird and safe_name(bird))
        # The index hides its folder from projects, so it must never land among someone's recordings.
        for folder, pattern in ((clips, "[!.]*"), (self._out / _CLIPS, "[!.]*.*")) if options.clips != 0 else ():
            if not (folder / CLIPS_INDEX).exists() and any(folder.glob(pattern)):
                raise BadFile(folder, "holds files that are not Ortolan's clips. Choose another folder for the report.")
        dataset = results.singing(options.proposals, progress, only=options.only, ignore_repeats=options.ignore_repeats)
        if not len(dataset.rows):
            if not options.proposals and len(results.singing(True, progress, only=options.only).rows):
                raise OrtolanError("No song is checked yet. Check some, or include the proposals (--proposals).")
            raise BadFile(source, "has no labelled song to report on.")
        asked, files = options.analysis(results, dataset), self._files
        dataset, problems = results.measure(dataset, progress) if options.sound else (dataset, [])
        windows = {name: results.pitch_windows(dataset, name) if options.sound else {} for name in dataset.individuals}
        named = dataset.under(bird)
        own_windows = dict(zip(named.individuals, windows.values(), strict=True))
        with ThreadPoolExecutor(1) as thread:  # While workers draw.
            making = thread.submit(_tables, named, asked, {label for each in windows.values() for label in each})
            large = thread.submit(lambda: b"" if bird else csv_bytes(making.result().pop("syllables")))
            contours = self._draw(results, runner, named, asked, own_windows, progress)
            progress("Writing tables", 0, 0)
        made = making.result() | {"pitch_contours": experiment_tables.pitch_contours(named, contours)}
        if text := large.result():
            files.put("tables/syllables.csv", text)
        if bird or len(dataset.individuals) > 1:
            made["individuals"] = tables.by_individual(named)
        self._keep(bird, made)
        if len(dataset.individuals) > 1:
            self._sections.insert(0, html_report.sharing_section(named))
        notes = [*notes, *dataset.notes, *_role_advice(results.guess_roles(dataset))]
        self._coverages.append(f"{bird}: " * bool(bird) + dataset.coverage)
        self._warnings += [f"{bird}: " * bool(bird) + each for each in dataset.warnings]
        gap = f"More than {1000 * dataset.song_gap_s:g} ms without a sound ends a song."
        for note in (*notes, gap):
            self._notes[note] += [bird] * bool(bird)
        outcome = Outcome(problems=problems, notes=[*dataset.warnings, dataset.coverage, *notes])
        if options.clips != 0:
            with own_files(clips, "clips", self._overwrite) as own:
                _write_clips(own, results, dataset, options.clips, progress)
            outcome.add(own.written)
        return outcome

    def finish(self, title: str, outcome: Outcome) -> Outcome:
        """`outcome` has the problems so far, which the page lists, and gains the files."""
        if not self._coverages:
            raise OrtolanError(f"There is nothing to report. {' '.join(map(str, outcome.problems[:3]))}")
        stacked = {name: tables.stack(list(by_bird.values())) for name, by_bird in self._tables.items() if by_bird}
        for name, table in stacked.items():
            if len(table["basis"]) or name in tables.TABLES or name.endswith("_compared"):
                self._files.put(f"tables/{name}.csv", csv_bytes(table))
        if "individuals" in stacked:
            figure = catalogue.individuals_figure(stacked["individuals"])
            made = render_alone(figure, f"{stacked['individuals']['basis'][0].capitalize()}.", self._kinds)
            self._sections.insert(0, html_report.figure(self._put_figure("figures", figure, made)))
        failed = [f"{Path(problem.path).name}: {problem.cause}" for problem in outcome.problems[:_MOST_PROBLEMS]]
        failed += [f"And {len(outcome.problems) - _MOST_PROBLEMS:,} more."] * (len(outcome.problems) > _MOST_PROBLEMS)
        notes = [
            f"{', '.join(birds)}: {note}" if 0 < len(birds) < len(self._coverages) else note
            for note, birds in self._notes.items()
        ]
        sections = [html_report.contents(self._individuals), *self._sections]
        self._files.put(PAGE, html_report.page(title, self._coverages, self._warnings, failed + notes, sections))
        outcome.add(self._files.written)
        return outcome

    def _keep(self, bird: str, made: dict[str, tables.Table]) -> None:
        for name, table in made.items():
            self._tables[name][bird] = table
        self._syllables += len(made["syllables"]["basis"]) if bird else 0
        if self._syllables > _MOST_ROWS:
            for name, table in self._tables.pop("syllables").items():
                self._files.put(f"tables/syllables/{safe_name(name)}.csv", csv_bytes(table))

    def _draw(
        self,
        results: Results,
        runner: Runner,
        dataset: SongDataset,
        asked: catalogue.Analysis,
        windows: Mapping[str, Mapping[str, PitchWindow]],
        progress: Progress,
    ) -> dict[tuple[str, str], Contours]:
        """Writes each individual's figures and makes its section. Returns the contours, by individual and type."""
        svgs: dict[str, dict[str, str]] = defaultdict(dict)
        contours: dict[tuple[str, str], Contours] = {}
        colours, done = results.colours(dataset), 0

        def pitched(individual: str) -> list[TypeInContext]:
            in_context = (each for each in asked.contexts if each.label in windows[individual])
            return list(dict.fromkeys([*in_context, *map(TypeInContext, windows[individual])]))

        def tasks() -> Iterator[tuple[Figure, str, str]]:
            for individual, own in dataset.by_individual():
                averages = {label: (results.average(own, label), each) for label, each in windows[individual].items()}
                marked = {label: (average, window) for label, (average, window) in averages.items() if average}
                chosen = (each for each in pitched(individual) if each.label in marked)
                traced = {each.name: results.contours(own, each, windows[individual][each.label]) for each in chosen}
                contours.update({(individual, name): each for name, each in traced.items()})
                for figure in catalogue.figures(own, colours, asked, marked, traced) if len(own.rows) else ():
                    svgs[individual][figure.name] = ""  # So that the page has them in this order.
                    yield figure, catalogue.caption(own), individual

        def poll() -> None:
            progress("Drawing figures", done, 0)

        for (figure, _, individual), made in runner.map(render_files, self._kinds, tasks(), poll):
            if isinstance(made, Exception):
                raise made
            done, folder = done + 1, f"figures/{safe_name(individual)}" if individual else "figures"
            svgs[individual][figure.name] = self._put_figure(folder, figure, made)
        for name, own in dataset.by_individual():
            self._individuals.append(name)
            self._sections.append(html_report.section(name, own, asked, pitched(name), svgs[name].values()))
        return contours

    def _put_figure(self, folder: str, figure: Figure, made: Mapping[str, bytes]) -> str:
        """Returns its SVG."""
        for kind, data in made.items():
            self._files.put(f"{folder}/{figure.name}.{kind}", data)
        return made["svg"].decode()


def _tables(dataset: SongDataset, asked: catalogue.Analysis, pitched: Iterable[str]) -> dict[str, tables.Table]:
    made = {name: tables.by_day(dataset, name) for name in tables.TABLES}
    every = list(dict.fromkeys([*asked.contexts, *map(TypeInContext, dataset.types)]))
    watched = [*asked.contexts, *map(TypeInContext, sorted({*pitched, *dataset.targets}))]
    made["measures"] = experiment_tables.measures(dataset, every, asked.choices)
    hourly = dict.fromkeys(["pitch_hz", "duration_ms", *asked.plots])
    made["measures_by_hour"] = experiment_tables.measures(
        dataset, list(dict.fromkeys(watched)), asked.choices, True, only=hourly
    )
    made["feedback"] = experiment_tables.feedback(dataset, asked.contexts)
    made["feedback_by_hour"] = experiment_tables.feedback(dataset, asked.contexts, hourly=True)
    if conditions := asked.conditions:
        made |= {f"{name}_compared": tables.by_condition(dataset, name, conditions) for name in tables.COMPARED}
        made["measures_compared"] = experiment_tables.measures(dataset, every, asked.choices, conditions=conditions)
        if dataset.targets:
            made["feedback_compared"] = experiment_tables.feedback(dataset, asked.contexts, conditions=conditions)
    if len(dataset.individuals) > 1:
        made["shared_song_types"] = experiment_tables.shared_song_types(dataset)
        made["song_sharing"] = experiment_tables.song_sharing(dataset)
    return made


def _role_advice(guesses: Mapping[str, str]) -> list[str]:
    listed = ", ".join(f"{name} ({role})" for name, role in guesses.items())
    advice = f"These count as song, but look otherwise: {listed}. Set their roles in Results, or by “ortolan role”."
    return [advice] * bool(guesses)


def _write_clips(files: OwnFiles, results: Results, dataset: SongDataset, most: int | None, progress: Progress) -> None:
    chosen, index = choose_clips(dataset, most)
    files.put(CLIPS_INDEX, csv_bytes(index))
    if files.written.problems:  # Clips without their index would be misdescribed, or taken for recordings.
        files.keep_all()
        return
    rows = dataset.rows.take(chosen)
    starts = np.flatnonzero(np.diff(rows["recording"] << 8 | rows["channel"], prepend=0)).tolist()
    for start, stop in zip(starts, [*starts[1:], len(rows)], strict=False):
        try:
            sound = results.sound(int(rows["recording"][start]), int(rows["channel"][start]))
            for place, data in wav_files(sound, bounds(rows[start:stop])):
                progress("Cutting clips", start + place, len(rows))
                files.put(index["clip"][start + place], data)
        except BadFile as problem:
            files.written.problems.append(problem)
            for name in index["clip"][start:stop]:
                files.keep(name)
