"""`ortolan colony`."""

from pathlib import Path
from typing import Annotated

import typer

import ortolan
from ortolan.cli.common import Jobs, TableOut, aligned, progress_bar, report
from ortolan.features.outcome import Outcome


def colony(
    folder: Annotated[Path, typer.Argument(metavar="COLONY", help="A folder with a sub-folder for each bird.")],
    out: TableOut = None,
    learn: Annotated[
        bool, typer.Option("--learn", help="First label each bird's recordings with its own model, in its project.")
    ] = False,
    bird: Annotated[list[str] | None, typer.Option(metavar="NAME", help="With --learn, only this bird.")] = None,
    split: Annotated[
        bool, typer.Option("--split", help="If the folder is one project, give each sub-folder its own.")
    ] = False,
    quick: Annotated[bool, typer.Option("--quick", help="Leave blank whatever would need counting.")] = False,
    jobs: Jobs = None,
) -> None:
    """Show where the work on each bird of a colony stands."""
    from ortolan.api.recordings import write_table
    from ortolan.features.colony.table import COLUMNS, status_table, status_texts

    birds = ortolan.open_colony(folder, split=split, jobs=jobs)
    with progress_bar() as progress:
        outcome = birds.learn(bird or None, progress) if learn else Outcome()
        rows = birds.status(quick, progress)
    print(aligned(list(COLUMNS), map(status_texts, rows)))
    outcome.problems += [*birds.problems, *(ortolan.BadFile(row.folder, row.problem) for row in rows if row.problem)]
    if out:
        write_table(status_table(rows), out, outcome)
    report(outcome)
