"""`ortolan report`, and `ortolan pitch-window`, which stores what it needs for pitch."""

from pathlib import Path
from typing import Annotated, Any

import typer

import ortolan
from ortolan.cli.common import Folder, Out, passing
from ortolan.core.errors import OrtolanError
from ortolan.features.outcome import Outcome

_WINDOW = "20-40ms,2000-2600Hz"


@passing("jobs", "overwrite")
def report(
    folder: Folder,
    out: Out,
    proposals: Annotated[
        bool, typer.Option("--proposals", help="Include proposals. By default only checked song counts.")
    ] = False,
    compare: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="A B", help="Side by side: each a day, FIRST..LAST or a sub-folder; NAME= may lead."),
    ] = None,
    pitch: Annotated[
        list[str] | None, typer.Option(metavar="TYPE=WINDOW", help=f"A pitch window for this run, as a={_WINDOW}.")
    ] = None,
    song_gap_ms: Annotated[
        float | None, typer.Option(help="A longer silence ends a song. By default the project's, or 500.")
    ] = None,
    clips: Annotated[str, typer.Option(metavar="N|all", help="Cut so many audio clips of each type.")] = "0",
    sound: Annotated[bool, typer.Option(help="Measure amplitude, spectral entropy and pitch.")] = True,
    **common: Any,
) -> Outcome:
    """Write counts, syntax and acoustic measures as tables, figures and one HTML page."""
    if not (clips.isdecimal() or clips.lower() == "all"):
        raise OrtolanError(f"--clips takes a number or the word all, not {clips!r}.")
    windows = {}
    for text in pitch or []:
        label, _, windows[label] = text.rpartition("=")  # A label may hold an equals sign.
        if not label:
            raise OrtolanError(f"Write {text!r} as TYPE=WINDOW, such as a={_WINDOW}.")
    options = ortolan.ReportOptions(proposals, compare or (), int(clips) if clips.isdecimal() else None, sound)
    return ortolan.report(folder, out, options, pitch=windows, song_gap_s=song_gap_ms and song_gap_ms / 1000, **common)


def pitch_window(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A project, or a folder to start one in.")],
    label: Annotated[str, typer.Argument(metavar="TYPE")],
    window: Annotated[
        str | None, typer.Argument(metavar="[WINDOW]", help=f"Such as {_WINDOW}, or none. Leave it out to see it.")
    ] = None,
    individual: Annotated[
        str, typer.Option(metavar="NAME", help="By default it is for all that have no window of their own.")
    ] = "",
) -> None:
    """Store where a type's fundamental frequency is measured."""
    marked = None if window is None or window.lower() == "none" else ortolan.PitchWindow.parse(window)
    with ortolan.Workspace(folder, persist=window is not None) as workspace:
        if window is not None:
            workspace.scan()
            workspace.results.set_pitch_window(label, marked, individual)
        print(f"{label}: {workspace.results.pitch_window(label, individual) or 'no pitch window'}")
