"""`report`: the results of a project or a colony as tables, figures, one HTML page and audio clips."""

from collections.abc import Callable, Mapping
from itertools import product
from pathlib import Path

from ortolan.analysis.pitch import PitchWindow
from ortolan.api.batch import for_each_bird, reading, separate_birds
from ortolan.api.workspace import Workspace
from ortolan.core.progress import Progress, no_progress
from ortolan.core.songs import Role
from ortolan.features.outcome import Outcome, ReadOptions
from ortolan.features.results.report import ReportWriter
from ortolan.features.results.report_options import ReportOptions


def report(
    folder: Path | str,
    out: Path | str,
    options: ReportOptions = ReportOptions(),
    *,
    pitch: Mapping[str, PitchWindow | str] = {},
    song_gap_s: float | None = None,
    roles: Mapping[str, Role | str] = {},
    feedback_ms: float | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    read: ReadOptions = ReadOptions(),
    progress: Progress = no_progress,
) -> Outcome:
    """Report on a folder without changing it. In a colony, each project is an individual.

    `pitch`, `song_gap_s`, `roles` and `feedback_ms` stand in for the project's, this once.
    """
    windows = {label: PitchWindow.parse(each) if isinstance(each, str) else each for label, each in pitch.items()}

    def prepare(workspace: Workspace) -> None:
        for (label, window), individual in product(windows.items(), {one.individual for one in workspace.recordings()}):
            workspace.results.set_pitch_window(label, window, individual)
        workspace.results.set_roles(roles)
        if song_gap_s is not None:
            workspace.results.set_song_gap(song_gap_s)
        if feedback_ms is not None:
            workspace.results.set_feedback_ms(feedback_ms)

    outcome = Outcome()
    birds = separate_birds(folder, read, outcome, cautious=not options.compares_folders(Path(folder)))
    with ReportWriter(Path(out), options, overwrite) as writer:
        one = _adding(writer, options, jobs, prepare)
        if birds:
            outcome = for_each_bird(birds, one, read, outcome, progress)
        else:
            outcome, notes = one("", Path(folder), read, progress), outcome.notes
            outcome.notes += notes
        return writer.finish(Path(folder).resolve().name, outcome)


def report_birds(
    birds: Mapping[str, Path],
    out: Path | str,
    options: ReportOptions = ReportOptions(),
    *,
    overwrite: bool = False,
    read: ReadOptions = ReadOptions(),
    progress: Progress = no_progress,
) -> Outcome:
    """One report on some birds of a colony, by name. A bird that cannot be read costs only its own part."""
    with ReportWriter(Path(out), options, overwrite) as writer:
        outcome = for_each_bird(birds, _adding(writer, options, None, lambda _: None), read, Outcome(), progress)
        return writer.finish(next(iter(birds.values()), Path()).parent.name, outcome)


def write_report(
    workspace: Workspace,
    out: Path | str,
    options: ReportOptions = ReportOptions(),
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Outcome:
    """Write an open project's report. It takes the place of an earlier one in `out`, except for edited files."""
    with ReportWriter(Path(out), options, overwrite) as writer:
        return writer.finish((workspace.folder / workspace.under).name, _add(writer, workspace, options, progress))


def _add(
    writer: ReportWriter, workspace: Workspace, options: ReportOptions, progress: Progress, bird: str = ""
) -> Outcome:
    if options.proposals:
        workspace.learning.refresh(progress)
    return writer.add(workspace.results, workspace.pool, workspace.folder / workspace.under, progress, bird)


def _adding(
    writer: ReportWriter, options: ReportOptions, jobs: int | None, prepare: Callable[[Workspace], None]
) -> Callable[[str, Path, ReadOptions, Progress], Outcome]:
    def one(name: str, folder: Path, read: ReadOptions, progress: Progress) -> Outcome:
        with reading(folder, read, own := Outcome(), progress, jobs) as workspace:
            prepare(workspace)
            made = _add(writer, workspace, options, progress, name)
        made.problems = list({str(problem): problem for problem in (*own.problems, *made.problems)}.values())
        made.notes += own.notes
        return made

    return one
