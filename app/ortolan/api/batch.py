"""Reading a folder for a command, without changing it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ortolan.api.workspace import Workspace
from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.progress import Progress
from ortolan.features.export.conversion import question
from ortolan.features.outcome import Outcome, ReadOptions
from ortolan.io.audio.files import RawLayout
from ortolan.io.importing.reading import Choices
from ortolan.project.importing.importer import OfferReason
from ortolan.project.importing.listing import Stat
from ortolan.project.recordings import Recording


@contextmanager
def reading(
    folder: Path | str,
    options: ReadOptions,
    outcome: Outcome,
    progress: Progress,
    jobs: int | None = None,
    combine: bool = True,
    is_settled: Callable[[str, Stat], bool] = lambda path, stat: True,
) -> Iterator[Workspace]:
    """The folder's project if it has one, else its annotation files, held in memory. Problems go to `outcome`."""
    only = options.only_format()
    with Workspace(folder, persist=False, combine=combine, jobs=jobs) as workspace:
        if options.rate_hz and options.channels:
            workspace.set_raw_layout(RawLayout(options.rate_hz, options.channels))
        if options.channel is not None:
            workspace.edit.set_channel(options.channel)
        if options.subfolders_are_individuals:
            workspace.edit.set_individuals(True, workspace.under)
        workspace.scan(progress, Choices(options.answers), only, is_settled)
        if options.zero_is_type is not None:
            workspace.imports.set_zero_is_type(options.zero_is_type)
        _leave_out_unsettled(workspace, options, outcome)
        try:
            yield workspace
        except OrtolanError as error:
            for problem in [*outcome.problems, *workspace.problems()]:
                error.add_note(str(problem))
            raise
        outcome.problems += workspace.problems()
        outcome.notes += map(str, workspace.notices())


def usable(workspace: Workspace) -> list[Recording]:
    if recordings := [recording for recording in workspace.recordings() if recording.usable]:
        return recordings
    raise BadFile(workspace.folder / workspace.under, "has no recordings that can be used.")


def _leave_out_unsettled(workspace: Workspace, options: ReadOptions, outcome: Outcome) -> None:
    """A recording whose labels could not be read must not be written as if it had none."""
    paths: set[str] = set()
    for offer in workspace.imports.offers.values():
        if offer.reason in (OfferReason.SEVERAL, OfferReason.UNCLEAR):
            paths.update(offer.reading.annotations)
            if not any(rival.path < offer.reading.path for rival in offer.rivals):
                outcome.problems.append(BadFile(offer.reading.path, question(offer)))
        else:
            outcome.notes.append(f"{offer.reading.path} {offer.reason}. The project's labels were used instead.")
    paths.update(workspace.imports.recordings_of(workspace.imports.problems))
    left_out = [
        one.id for one in workspace.recordings() if one.path in paths and not workspace.project.has_work(one.id)
    ]
    for one in workspace.recordings():
        if options.channel is not None and options.channel >= one.info.channels:
            left_out.append(one.id)
            cause = f"has no channel {options.channel + 1}, only {one.info.channels}."
            outcome.problems.append(BadFile(workspace.folder / one.path, cause))
    workspace.edit.set_excluded(left_out, True)
