"""Reading a folder for a command, without changing it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ortolan.api.workspace import Workspace
from ortolan.core.errors import BadFile, Cancelled, OrtolanError
from ortolan.core.progress import Progress
from ortolan.features.colony.birds import find_birds, listed, may_be_birds
from ortolan.features.export.conversion import question
from ortolan.features.outcome import Outcome, ReadOptions
from ortolan.io.audio.files import RawLayout
from ortolan.io.importing.reading import Choices
from ortolan.project.importing.importer import OfferReason
from ortolan.project.importing.listing import Stat
from ortolan.project.importing.subfolders import look_like_days, name_one_bird
from ortolan.project.recordings import Recording
from ortolan.project.storage.location import has_project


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
        if options.expansion is not None:
            workspace.metadata.set_expansion(options.expansion)
        workspace.scan(progress, Choices(options.answers), only, is_settled)
        if options.subfolders_are_birds is False and not has_project(workspace.folder):
            workspace.edit.set_individuals(options.subfolders_are_individuals)  # Combining takes projects for birds.
        if options.name_pattern is not None:
            workspace.metadata.set_name_pattern(options.name_pattern)
        if options.tags:
            outcome.notes += [f"{options.tags}: {note}" for note in workspace.metadata.import_tags(options.tags)[1]]
        if options.zero_is_type is not None:
            workspace.imports.set_zero_is_type(options.zero_is_type)
        _leave_out_unsettled(workspace, options, outcome)
        try:
            chosen = workspace if options.tier is None else workspace.on_tier(options.tier)
            if options.min_confidence is not None:
                chosen.edit.set_cutoff(options.min_confidence)
            yield chosen
        except OrtolanError as error:
            for problem in [*outcome.problems, *workspace.problems()]:
                error.add_note(str(problem))
            raise
        outcome.problems += workspace.problems()
        outcome.notes += map(str, workspace.notices())


def separate_birds(
    folder: Path | str, options: ReadOptions, outcome: Outcome, cautious: bool = False
) -> dict[str, Path]:
    """A colony's birds by name, or nothing if the folder is to be read as one project.

    It is a colony if it holds projects, or the options say so. To be `cautious` is to keep apart also those sub-folders
    that nothing explains, and to note that in `outcome`.
    """
    if options.subfolders_are_individuals or options.subfolders_are_birds is False:
        return {}
    found = find_birds(folder)
    if options.subfolders_are_birds and not found.birds:
        raise BadFile(folder, "is a project, or has no sub-folders with recordings, so it has no separate birds.")
    if not options.subfolders_are_birds:
        if look_like_days(found.birds) or not (found.has_projects or (cautious and may_be_birds(found.birds))):
            return {}
        if not found.has_projects:
            outcome.notes.append(
                f"The sub-folders ({listed(found.birds)}) do not look like days, so they were kept apart as separate "
                "birds. If they are one bird, give --individuals one; if they share types, --individuals subfolders."
            )
    outcome.problems += found.problems
    return found.birds


@contextmanager
def reading_one_repertoire(
    folder: Path | str, options: ReadOptions, outcome: Outcome, progress: Progress, jobs: int | None = None
) -> Iterator[Workspace]:
    """`reading`, for work that takes a label to mean one sound throughout. It refuses a colony."""
    if birds := separate_birds(folder, options, Outcome()):
        raise BadFile(
            folder,
            f"is a colony ({listed(birds)}), and a label may mean another sound in each bird. Give one bird’s folder, "
            "or --individuals subfolders if they share their types.",
        )
    with reading(folder, options, outcome, progress, jobs) as workspace:
        outcome.notes += pooling_notes(workspace, options)
        yield workspace


def pooling_notes(workspace: Workspace, options: ReadOptions) -> list[str]:
    """The guess to name where sub-folders that nothing explains are counted together."""
    if options.subfolders_are_birds is not None or workspace.under:
        return []
    names = workspace.metadata.unexplained_subfolders()
    if not names or name_one_bird(one.path for one in workspace.recordings()):
        return []
    return [
        f"The sub-folders ({listed(names)}) were taken for one bird. If they are separate birds, give one bird’s "
        "folder; if they share types, --individuals subfolders."
    ]


def for_each_bird(
    birds: Mapping[str, Path],
    run: Callable[[str, Path, ReadOptions, Progress], Outcome],
    options: ReadOptions,
    outcome: Outcome,
    progress: Progress,
) -> Outcome:
    """Add to `outcome` that of `run(name, folder, options, progress)` for each. An error costs only its bird."""
    for number, (name, folder) in enumerate(birds.items(), 1):

        def named(stage: str, done: int, total: int, bird: str = f"{name} ({number} of {len(birds)})") -> None:
            progress(f"{bird}: {stage}", done, total)

        named("Opening", 0, 0)
        try:
            own = run(name, folder, replace(options, subfolders_are_birds=False), named)
        except Cancelled:
            raise
        except OrtolanError as error:
            outcome.problems.append(error if isinstance(error, BadFile) else BadFile(folder, str(error)))
            continue
        outcome.files += own.files
        outcome.problems += own.problems
        outcome.notes += [f"{name}: {note}" for note in own.notes]
        outcome.up_to_date += own.up_to_date
    return outcome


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
        elif offer.reason is OfferReason.DOUBTFUL:
            outcome.notes.append(f"{offer.reading.path} {question(offer)}")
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
