"""`report`: the results of a project or a colony as tables, figures, one HTML page and audio clips."""

from collections.abc import Callable, Mapping
from itertools import product
from pathlib import Path

from ortolan.analysis.pitch import PitchWindow
from ortolan.api.batch import for_each_bird, pooling_notes, reading, separate_birds
from ortolan.api.workspace import Workspace
from ortolan.core.errors import Cancelled, OrtolanError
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
        outcome = _add(writer, workspace, options, ReadOptions(), progress)
        return writer.finish((workspace.folder / workspace.under).name, outcome)


def _add(
    writer: ReportWriter,
    workspace: Workspace,
    options: ReportOptions,
    read: ReadOptions,
    progress: Progress,
    bird: str = "",
) -> Outcome:
    if options.proposals:
        workspace.learning.refresh(progress)
    folder = workspace.folder / workspace.under
    notes = [] if bird or options.compares_folders(folder) else pooling_notes(workspace, read)
    return writer.add(workspace.results, workspace.pool, folder, progress, bird, notes)


def _adding(
    writer: ReportWriter, options: ReportOptions, jobs: int | None, prepare: Callable[[Workspace], None]
) -> Callable[[str, Path, ReadOptions, Progress], Outcome]:
    def one(name: str, folder: Path, read: ReadOptions, progress: Progress) -> Outcome:
        with reading(folder, read, own := Outcome(), progress, jobs) as workspace:
            prepare(workspace)
            own.notes += _train_if_needed(workspace, progress) if options.proposals else []
            made = _add(writer, workspace, options, read, progress, name)
        made.problems = list({str(problem): problem for problem in (*own.problems, *made.problems)}.values())
        made.notes += own.notes
        return made

    return one


def _train_if_needed(workspace: Workspace, progress: Progress) -> list[str]:
    """Proposals were asked for, and without a model the unlabelled recordings would be left out. Returns a note."""
    if workspace.learning.current is not None:
        return []
    dataset = workspace.results.singing(proposals=True)
    if not len(dataset.rows) or dataset.rows["proposed"].any() or all(one.covered for one in dataset.sources):
        return []
    try:
        workspace.learning.train(progress)
    except Cancelled:
        raise
    except OrtolanError as error:
        return [f"There are no proposals, since no model could be trained. {error}"]
    return ["The proposals are of a model that was trained from the labels for this report, and is not kept."]
