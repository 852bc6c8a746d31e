"""`ortolan compare`, and `ortolan sample`, which gives a second person something to label blind."""

from pathlib import Path
from typing import Annotated, Any

import typer

import ortolan
from ortolan.cli.common import Folder, Out, passing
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
