"""`ortolan recordings` and `ortolan tag`: what a project knows about its recordings, and changing it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import ortolan
from ortolan.cli.common import Folder, TableOut, aligned, pairs, progress_bar, report
from ortolan.core.errors import OrtolanError
from ortolan.core.wording import counted
from ortolan.features.outcome import Outcome

if TYPE_CHECKING:
    from ortolan.api.workspace import Workspace

Only = Annotated[
    list[str] | None,
    typer.Option(
        "--only",
        metavar="WHICH",
        help="A day, FIRST..LAST, a sub-folder, TAG=VALUE, author=NAME or a name such as *_dir_*.",
    ),
]
Pattern = Annotated[
    str | None,
    typer.Option("--name-pattern", metavar="PATTERN", help="Times and tags in names, as {bird}_%y%m%d_%H%M%S."),
]


def recordings(
    folder: Folder,
    only: Only = None,
    out: TableOut = None,
    name_pattern: Pattern = None,
    shift: Annotated[str | None, typer.Option(metavar="TIME", help="Correct the clock: +1h, -2d 30min.")] = None,
    start: Annotated[
        str | None, typer.Option(metavar="TIME", help="The true time of the earliest, as 2024-05-01T06:30.")
    ] = None,
    zone: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="FROM TO", help="From the recorder's zone to the bird's, as UTC Europe/Warsaw."),
    ] = None,
    reset_clock: Annotated[bool, typer.Option("--reset-clock", help="Take back all corrections.")] = False,
    expansion: Annotated[
        float | None, typer.Option(metavar="FACTOR", help="How many times slower than life they play.")
    ] = None,
) -> None:
    """List recordings with their times and tags. Corrections are stored in the project."""
    from ortolan.api.recordings import prefix_of
    from ortolan.io.audio.time_zones import parse_shift, parse_time

    by, first = None if shift is None else parse_shift(shift), None if start is None else parse_time(start)

    def change(workspace: "Workspace", ids: list[int]) -> list[str]:
        metadata = workspace.metadata
        if reset_clock:
            metadata.reset_clock(ids)
        if zone:
            metadata.change_zone(ids, *zone)
        if by:
            metadata.shift_clock(ids, by)
        if first:
            metadata.set_start(ids, first)
        if expansion is not None:
            metadata.set_expansion(expansion, ids if only or prefix_of(workspace, folder) else None)
        return [f"{counted(len(ids), 'recording')} corrected."]

    changes = reset_clock or zone or by or first or expansion is not None
    _run(folder, only, out, name_pattern, change if changes else None)


def tag(
    folder: Folder,
    tags: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME=VALUE]...", help="Tags to set. NAME= takes one away.")
    ] = None,
    only: Only = None,
    table: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table with a column file, folder or day, and one a tag.")
    ] = None,
    folders: Annotated[
        str | None, typer.Option(metavar="NAME/NAME", help="The tag that each level of sub-folders gives.")
    ] = None,
    name_pattern: Pattern = None,
    individual: Annotated[str | None, typer.Option(metavar="NAME", help="The tag that is the individual.")] = None,
    out: TableOut = None,
) -> None:
    """Set tags on recordings, such as context=directed. They are stored in the project."""
    from ortolan.api.recordings import prefix_of

    given = pairs(tags)
    if only and (table or folders is not None):
        raise OrtolanError("--only chooses the recordings for NAME=VALUE. A table or --folders is for all of them.")

    def change(workspace: "Workspace", ids: list[int]) -> list[str]:
        notes: list[str] = []
        if folders is not None:
            above = [""] * prefix_of(workspace, folder).count("/")
            workspace.metadata.set_folder_tags([*above, *folders.replace("\\", "/").split("/")])
        if table:
            tagged, notes = workspace.metadata.import_tags(table)
            notes = [f"{table.name} tags {counted(tagged, 'recording')}.", *notes]
        if given:
            workspace.edit.set_many_tags(dict.fromkeys(ids, given))
            notes.append(f"{counted(len(ids), 'recording')} tagged.")
        if individual is not None:
            workspace.metadata.set_individual_tag(individual)
        return notes

    changes = given or table or folders is not None or individual is not None
    _run(folder, only, out, name_pattern, change if changes else None, only_tags=True)


def _run(
    folder: Path,
    only: list[str] | None,
    out: Path | None,
    pattern: str | None,
    change: Callable[["Workspace", list[int]], list[str]] | None,
    only_tags: bool = False,
) -> None:
    from ortolan.api.recordings import choose_recordings, recordings_table, write_table

    outcome = Outcome()
    with (
        progress_bar() as progress,
        ortolan.Workspace(folder, persist=bool(change) or pattern is not None) as workspace,
    ):
        workspace.scan(progress)
        if pattern is not None and (fitting := workspace.metadata.set_name_pattern(pattern)):
            outcome.notes.append(f"{fitting:,} of {counted(len(workspace.recordings()), 'name')} fit the pattern.")
        ids = choose_recordings(workspace, folder, only or [])
        outcome.notes += change(workspace, ids) if change else []
        outcome.problems += workspace.problems()
        table = recordings_table(workspace, ids, only_tags)
    if out:
        write_table(table, out, outcome)
    elif not change:
        shown = {name: cells for name, cells in table.items() if any(cells)}
        print(aligned(list(shown), zip(*shown.values(), strict=True)))
    report(outcome)
