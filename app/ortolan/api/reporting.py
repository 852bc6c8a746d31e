"""`report`: a project's results as tables, figures, one HTML page and audio clips."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from ortolan.analysis import html_report, tables
from ortolan.analysis.clips import choose_clips, wav_files
from ortolan.analysis.conditions import Condition, parse_condition
from ortolan.analysis.figures import catalogue
from ortolan.analysis.figures.drawing import Drawing
from ortolan.analysis.figures.rendering import svg
from ortolan.analysis.file_names import safe_name
from ortolan.analysis.pitch import PitchWindow
from ortolan.analysis.song_dataset import SongDataset
from ortolan.analysis.spreadsheet import csv_bytes
from ortolan.api.batch import Outcome, ReadOptions, reading
from ortolan.api.workspace import Workspace
from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.features.results.measuring import unchanged_sound
from ortolan.features.results.rendering import render_pngs
from ortolan.io.export.own_files import CLIPS_INDEX, OwnFiles, own_files
from ortolan.io.export.writing import back_up
from ortolan.io.files import write_atomically
from ortolan.project.overlay import bounds

PAGE = "report.html"
CLIPS = "clips"
_MOST_NOTES = 20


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
    out, outcome = Path(out), Outcome()
    if len(options.compare) not in (0, 2):
        raise OrtolanError(f"A comparison needs two days or conditions, not {len(options.compare)}.")
    if options.clips != 0:
        _check_clips_folder(out / CLIPS, options.clips)
    dataset = _dataset(workspace, options.proposals, progress)
    conditions = [parse_condition(each, dataset) if isinstance(each, str) else each for each in options.compare]
    with own_files(out, "report", overwrite) as files:
        if options.sound:
            dataset, outcome.problems = workspace.results.measure(dataset, progress)
        outcome.notes.append(dataset.coverage)
        _write_tables(files, dataset, conditions, progress)
        sections = _write_figures(files, workspace, dataset, conditions, options.sound, progress)
        notes = [f"{Path(problem.path).name}: {problem.cause}" for problem in outcome.problems]
        notes[_MOST_NOTES:] = [f"And {len(notes) - _MOST_NOTES:,} more."] if len(notes) > _MOST_NOTES else []
        files.put(PAGE, html_report.page((workspace.folder / workspace.under).name, dataset, notes, sections))
    outcome.add(files.written)
    if options.clips != 0:
        with own_files(out / CLIPS, "clips", overwrite) as files:
            _write_clips(files, workspace, dataset, options.clips, progress)
        outcome.add(files.written)
    return outcome


def save_figure(workspace: Workspace, drawing: Drawing, path: Path, progress: Progress = no_progress) -> None:
    """As SVG if the name says so, else PNG. The user chose the name, so a file there is replaced, with a backup."""
    if path.suffix.lower() == ".svg":
        data = svg(drawing).encode()
    else:
        ((_, data),) = render_pngs(workspace.pool, [("", drawing)], progress)
    if path.exists():
        back_up(path)
    write_atomically(path, data)


def _dataset(workspace: Workspace, proposals: bool, progress: Progress) -> SongDataset:
    if proposals:
        workspace.learning.refresh(progress)
    if len((dataset := workspace.results.singing(proposals, progress)).rows):
        return dataset
    if not proposals and len(workspace.results.singing(True, progress).rows):
        raise OrtolanError("No song is checked yet. Check some, or include the proposals (--proposals).")
    raise BadFile(workspace.folder / workspace.under, "has no labelled song to report on.")


def _write_tables(files: OwnFiles, dataset: SongDataset, conditions: Sequence[Condition], progress: Progress) -> None:
    for done, name in enumerate(tables.TABLES):
        progress("Writing tables", done, len(tables.TABLES))
        files.put(f"tables/{name}.csv", csv_bytes(tables.by_day(dataset, name)))
        if conditions and name in tables.COMPARED:
            files.put(f"tables/{name}_compared.csv", csv_bytes(tables.by_condition(dataset, name, conditions)))


def _write_figures(
    files: OwnFiles,
    workspace: Workspace,
    dataset: SongDataset,
    conditions: Sequence[Condition],
    sound: bool,
    progress: Progress,
) -> list[str]:
    """Returns each individual's section of the page."""
    results, sections = workspace.results, []
    colours = results.colours(dataset)

    def drawings() -> Iterator[tuple[str, Drawing]]:
        for individual, own in dataset.by_individual():
            windows = results.pitch_windows(own, individual) if sound else {}
            averages = {label: results.average(own, label) for label in windows}
            marked = {label: (average, windows[label]) for label, average in averages.items() if average}
            folder, texts = f"figures/{safe_name(individual)}" if individual else "figures", []
            for figure in catalogue.figures(own, colours, conditions, marked) if len(own.rows) else ():
                drawing = catalogue.on_paper(figure, catalogue.caption(own))
                texts.append(svg(drawing))
                files.put(f"{folder}/{figure.name}.svg", texts[-1].encode())
                yield f"{folder}/{figure.name}.png", drawing
            sections.append(html_report.section(own, texts))

    for name, image in render_pngs(workspace.pool, drawings(), progress):
        files.put(name, image)
    return sections


def _check_clips_folder(folder: Path, most: int | None) -> None:
    """The index hides its folder from projects, so it must never land among someone's recordings."""
    if most is not None and most < 0:
        raise OrtolanError("The number of clips cannot be negative.")
    if not (folder / CLIPS_INDEX).exists() and any(folder.glob("[!.]*")):
        raise BadFile(folder, "holds files that are not Ortolan's clips. Choose another folder for the report.")


def _write_clips(
    files: OwnFiles, workspace: Workspace, dataset: SongDataset, most: int | None, progress: Progress
) -> None:
    chosen, index = choose_clips(dataset, most)
    files.put(CLIPS_INDEX, csv_bytes(index))
    if files.written.problems:  # Clips without their index would be misdescribed, or taken for recordings.
        files.keep_all()
        return
    rows = dataset.rows.take(chosen)
    starts = np.flatnonzero(np.diff(rows["recording"], prepend=0)).tolist()
    for start, stop in zip(starts, [*starts[1:], len(rows)], strict=False):
        try:
            sound = unchanged_sound(workspace.project, int(rows["recording"][start]))
            for place, data in wav_files(sound, bounds(rows[start:stop])):
                progress("Cutting clips", start + place, len(rows))
                files.put(index["clip"][start + place], data)
        except BadFile as problem:
            files.written.problems.append(problem)
            for name in index["clip"][start:stop]:
                files.keep(name)
