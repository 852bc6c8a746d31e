"""The table of commands. Each only passes its arguments on to the API."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import ortolan
from ortolan.cli.colony import colony
from ortolan.cli.common import Folder, MethodName, MethodOptions, Out, pairs, passing
from ortolan.cli.compare import compare, merge, sample
from ortolan.cli.evaluate import evaluate
from ortolan.cli.recordings import recordings, tag
from ortolan.cli.report import pitch_window, report, role
from ortolan.cli.watch import watch
from ortolan.core.errors import OrtolanError
from ortolan.features.outcome import Outcome
from ortolan.learn.methods import DEFAULT_METHOD

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)

ModelOut = Annotated[Path, typer.Option("--out", "-o", metavar="MODEL", help="The .ortolan-model file to write.")]


@app.callback(invoke_without_command=True)
def overview(version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False) -> None:
    """Label birdsong. `ortolan` alone, or `ortolan FOLDER`, opens the window."""
    if version:
        print(f"Ortolan {ortolan.__version__}")


@app.command("open")
def open_window(folder: Annotated[Path | None, typer.Argument(metavar="[FOLDER]")] = None) -> None:
    """Open the window. The word `open` can be left out."""
    try:
        from ortolan.gui.application import run as run_window
    except ImportError as error:
        raise OrtolanError(f"The window cannot start: {error}. The README lists the libraries it needs.") from error
    raise typer.Exit(run_window(folder))


@app.command()
def demo() -> None:
    """Open the window on a small generated project."""
    open_window(ortolan.demo_folder())


@app.command()
@passing("overwrite")
def train(
    folders: Annotated[list[Path], typer.Argument(metavar="FOLDER...", help="Folders with labelled recordings.")],
    out: ModelOut,
    method: MethodName = DEFAULT_METHOD,
    option: MethodOptions = None,
    **common: Any,
) -> Outcome:
    """Train a model on people's labels."""
    return ortolan.train(folders, out, method=method, options=pairs(option), **common)


@app.command()
@passing("overwrite")
def adapt(
    model: Annotated[Path, typer.Argument(metavar="MODEL")],
    folder: Folder,
    out: ModelOut,
    unsupervised: Annotated[bool, typer.Option("--unsupervised", help="Use the audio without labels.")] = False,
    option: MethodOptions = None,
    **common: Any,
) -> Outcome:
    """Adapt a model to a new individual, day or microphone."""
    return ortolan.adapt(model, folder, out, unsupervised=unsupervised, options=pairs(option), **common)


@app.command()
@passing("format", "jobs", "overwrite")
def label(
    folder: Folder,
    out: Out,
    model: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="An .ortolan-model file. By default each bird's own model.")
    ] = None,
    keep_segments: Annotated[
        bool, typer.Option("--keep-segments", help="Name the given segments, and neither move, add nor drop any.")
    ] = False,
    queue: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the review queue here.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    **common: Any,
) -> Outcome:
    """Propose syllables for every recording."""
    if model is None:
        return ortolan.label_with_own_models(
            folder, out, keep_segments=keep_segments, queue=queue, scheduler=scheduler, **common
        )
    return ortolan.label(folder, model, out, keep_segments=keep_segments, queue=queue, scheduler=scheduler, **common)


@app.command()
@passing("format", "jobs", "overwrite")
def segment(
    folder: Folder,
    out: Out,
    threshold_db: Annotated[
        float | None, typer.Option(help="Of the envelope; 0 is full scale. By default automatic.")
    ] = None,
    min_gap_ms: Annotated[float | None, typer.Option(min=0, help="Shorter gaps are closed. By default 5.")] = None,
    min_duration_ms: Annotated[
        float | None, typer.Option(min=0, help="Shorter segments are dropped. By default 20.")
    ] = None,
    band_hz: Annotated[
        str | None, typer.Option(metavar="LOW-HIGH", help="The frequencies to listen to. By default 500-10000.")
    ] = None,
    **common: Any,
) -> Outcome:
    """Cut recordings into unlabelled segments by a threshold."""
    try:
        low_hz, high_hz = (None, None) if band_hz is None else map(float, band_hz.split("-"))
    except ValueError:
        raise typer.BadParameter(f"write {band_hz!r} as LOW-HIGH in Hz, such as 200-1000.") from None
    return ortolan.segment(
        folder,
        out,
        threshold_db=threshold_db,
        min_gap_s=min_gap_ms and min_gap_ms / 1000,
        min_duration_s=min_duration_ms and min_duration_ms / 1000,
        band_hz=None if low_hz is None or high_hz is None else (low_hz, high_hz),
        **common,
    )


@app.command()
@passing("format", "overwrite")
def convert(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="An annotation file, or a folder.")],
    out: Out,
    **common: Any,
) -> Outcome:
    """Write annotations in another format."""
    return ortolan.convert(source, out, **common)


@app.command()
@passing("format", "jobs", "overwrite")
def export(
    folder: Folder,
    out: Annotated[Path | None, typer.Option("--out", "-o", metavar="DIR", help="By default beside the audio.")] = None,
    checked_only: Annotated[
        bool, typer.Option("--checked-only", help="Only done recordings and checked spans.")
    ] = False,
    only: Annotated[
        str,
        typer.Option(metavar="TEXT", help="Only these days, sub-folders or tags, as in 2024-05-01,context=directed."),
    ] = "",
    derived: Annotated[
        list[str] | None, typer.Option(metavar="TIER", help="Add a derived tier: songs, phrases or motifs.")
    ] = None,
    authors: Annotated[bool, typer.Option("--authors", help="Add who decided, and when.")] = False,
    **common: Any,
) -> Outcome:
    """Write a project's labels and proposals, as the window shows them."""
    return ortolan.export(
        folder, out, checked_only=checked_only, only=only, derived=derived or (), authors=authors, **common
    )


@app.command()
def author(name: Annotated[str | None, typer.Argument(metavar="[NAME]")] = None) -> None:
    """Show or set the name that your decisions are credited to."""
    if name is not None:
        ortolan.set_author(name)
    print(ortolan.author())


app.command()(evaluate)
app.command()(compare)
app.command()(sample)
app.command()(merge)
app.command()(report)
app.command("pitch-window")(pitch_window)
app.command()(role)
app.command()(watch)
app.command()(colony)
app.command()(recordings)
app.command()(tag)


def run(words: list[str]) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A label may be outside the console's code page.
    names = {command.name or command.callback.__name__ for command in app.registered_commands if command.callback}
    if not words or (len(words) == 1 and words[0] not in names and os.path.lexists(words[0])):
        words = ["open", *words]
    elif len(words) == 1 and words[0] not in names and not words[0].startswith("-"):
        sys.exit(f"Error: {words[0]} is neither a folder nor a command. `ortolan --help` lists the commands.")
    try:
        app(words, prog_name="ortolan")
    except OrtolanError as error:
        sys.exit("\n".join(f"Error: {line}" for line in [*getattr(error, "__notes__", []), error]))
    except OSError as error:
        if error.filename is None:
            raise
        sys.exit(f"Error: {error.filename}: {error.strerror}")  # Such as a name too long, or a folder closed to us.
