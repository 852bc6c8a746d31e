"""`ortolan watch`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import ortolan
from ortolan.cli.common import Folder, FormatName, Jobs, Out, Overwrite, batch_command, report
from ortolan.core.progress import Progress
from ortolan.features.outcome import Outcome, ReadOptions


@batch_command
def watch(
    folder: Folder,
    model: Annotated[Path, typer.Option(metavar="MODEL", help="An .ortolan-model file.")],
    out: Out,
    format: FormatName = "csv",
    jobs: Jobs = None,
    overwrite: Overwrite = False,
    *,
    read: ReadOptions,
    progress: Progress,
) -> Outcome:
    """Label new recordings as they arrive, until Ctrl+C."""
    rounds = ortolan.watch(
        folder, model, out, format=format, jobs=jobs, overwrite=overwrite, read=read, progress=progress
    )
    print(f"Watching {folder}. Ctrl+C stops.", flush=True)
    failed = False
    with suppress(KeyboardInterrupt):
        for outcome in rounds:
            failed |= bool(outcome.problems)
            with suppress(typer.Exit):
                report(outcome)
            print(end="", flush=True)  # A log file should not lag hours behind.
    raise typer.Exit(failed)
