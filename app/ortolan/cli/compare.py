"""`ortolan compare`, `merge`, and `sample`, which gives a second person something to label blind."""

from pathlib import Path
from typing import Annotated, Any

import typer

import ortolan
from ortolan.cli.common import Folder, Out, passing
from ortolan.core.errors import BadFile
from ortolan.features.outcome import Outcome

_SIDE = "A folder, a project file or an annotation file."


@passing("overwrite")
def compare(
    first: Annotated[Path, typer.Argument(metavar="FIRST", help=_SIDE)],
    second: Annotated[Path, typer.Argument(metavar="SECOND", help=_SIDE)],
    out: Out,
    review: Annotated[
        bool, typer.Option("--review", help="Also put the differences into the Review of FIRST, to settle them.")
    ] = False,
    **common: Any,
) -> Outcome:
    """Compare two people's labels of the same audio: agreement, kappa and the list of differences."""
    from ortolan.features.compare.tables import summary

    outcome = ortolan.compare(first, second, out, review=review, **common)
    print(*summary(outcome.comparison), sep="\n")
    return outcome


@passing()
def sample(
    folder: Folder,
    out: Out,
    syllables: Annotated[int, typer.Option(min=1, help="Clips are drawn until they hold so many.")] = 500,
    seed: Annotated[int | None, typer.Option(min=0, help="The same number draws the same sample.")] = None,
    **common: Any,
) -> Outcome:
    """Cut a random sample of checked song into a new folder, for a second person to label blind."""
    return ortolan.sample(folder, out, syllables=syllables, seed=seed, **common)


def merge(
    folder: Folder,
    copy: Annotated[Path, typer.Argument(metavar="COPY", help="The other copy's folder or project file.")],
) -> None:
    """Take in the work that was done in another copy of the project. Conflicts wait in Review."""
    from ortolan.project.storage.location import has_project

    if not has_project(folder.resolve()):
        raise BadFile(folder, "has no project to merge into.")
    with ortolan.open_project(folder) as workspace:
        merged = workspace.merge_copy(copy)
    print(f"Merged {copy}. {merged.sentence}")
