"""`ortolan watch`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

import ortolan
from ortolan.cli.common import Folder, Out, passing, report
from ortolan.features.outcome import Outcome


@passing("format", "jobs", "overwrite")
def watch(
    folder: Folder,
    model: Annotated[Path, typer.Option(metavar="MODEL", help="An .ortolan-model file.")],
    out: Out,
    **common: Any,
) -> Outcome:
    """Label new recordings as they arrive, until Ctrl+C."""
    rounds = ortolan.watch(folder, model, out, **common)
    print(f"Watching {folder}. Ctrl+C stops.", flush=True)
    failed = False
    with suppress(KeyboardInterrupt):
        for outcome in rounds:
            failed |= bool(outcome.problems)
            with suppress(typer.Exit):
                report(outcome)
            print(end="", flush=True)  # A log file should not lag hours behind.
    raise typer.Exit(failed)
