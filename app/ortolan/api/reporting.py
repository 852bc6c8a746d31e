"""`report`: a project's results as tables, figures, one HTML page and audio clips."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path

from ortolan.analysis.pitch import PitchWindow
from ortolan.api.batch import reading
from ortolan.api.workspace import Workspace
from ortolan.core.progress import Progress, no_progress
from ortolan.features.outcome import Outcome, ReadOptions
from ortolan.features.results.report import ReportOptions, ReportWriter


def report(
    folder: Path | str,
    out: Path | str,
    options: ReportOptions = ReportOptions(),
    *,
    pitch: Mapping[str, PitchWindow | str] = {},
    song_gap_s: float | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    read: ReadOptions = ReadOptions(),
    progress: Progress = no_progress,
) -> Outcome:
    """Report on a folder without changing it. `pitch` and `song_gap_s` stand in for the project's, this once."""
    windows = {label: PitchWindow.parse(each) if isinstance(each, str) else each for label, each in pitch.items()}
    outcome = Outcome()
    with reading(folder, read, outcome, progress, jobs) as workspace:
        for (label, window), individual in product(windows.items(), {one.individual for one in workspace.recordings()}):
            workspace.results.set_pitch_window(label, window, individual)
        if song_gap_s is not None:
            workspace.results.set_song_gap(song_gap_s)
        made = write_report(workspace, out, options, overwrite, progress)
    outcome.files += made.files
    outcome.notes += made.notes
    outcome.problems = list({str(problem): problem for problem in (*outcome.problems, *made.problems)}.values())
    return outcome


def write_report(
    workspace: Workspace,
    out: Path | str,
    options: ReportOptions = ReportOptions(),
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Outcome:
    """Write an open project's report. It takes the place of an earlier one in `out`, except for edited files."""
    if options.proposals:
        workspace.learning.refresh(progress)
    writer = ReportWriter(workspace.project, workspace.results, workspace.pool, options, progress)
    return writer.write(workspace.folder / workspace.under, Path(out), overwrite)
