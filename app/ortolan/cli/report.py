"""`ortolan report`, and the commands that store what it needs: `pitch-window` and `role`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import ortolan
from ortolan.analysis.conditions import EVERYTHING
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
    only: Annotated[
        str,
        typer.Option(
            metavar="CONDITION", help="A day, FIRST..LAST, a sub-folder or TAG=VALUE; or several, with commas."
        ),
    ] = "",
    compare: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="A B", help="Side by side: two conditions, as for --only; NAME= may lead."),
    ] = None,
    pitch: Annotated[
        list[str] | None, typer.Option(metavar="TYPE=WINDOW", help=f"A pitch window for this run, as a={_WINDOW}.")
    ] = None,
    song_gap_ms: Annotated[
        float | None, typer.Option(help="A longer silence ends a song. By default the project's, or 500.")
    ] = None,
    role: Annotated[
        list[str] | None, typer.Option(metavar="TYPE=ROLE", help="For this run: song, introductory, call or other.")
    ] = None,
    ignore_repeats: Annotated[
        bool, typer.Option("--ignore-repeats", help="In transitions, a run is one step.")
    ] = False,
    context: Annotated[
        list[str] | None,
        typer.Option(metavar="SEQUENCE", help="Measure a type in a sequence: e[e] is the second e of ee."),
    ] = None,
    percentile: Annotated[float | None, typer.Option(help="Of each measure. By default the project’s, or 50.")] = None,
    baseline: Annotated[str, typer.Option(metavar="CONDITION", help="The days that change is counted from.")] = "",
    feedback_ms: Annotated[
        float | None, typer.Option(help="How long feedback lasts. By default the project's, or 100.")
    ] = None,
    plot: Annotated[
        list[str] | None, typer.Option(metavar="MEASURE", help="Also draw this, such as wiener_entropy.")
    ] = None,
    pdf: Annotated[bool, typer.Option("--pdf", help="Write the figures as PDF too.")] = False,
    clips: Annotated[str, typer.Option(metavar="N|all", help="Cut so many audio clips of each type.")] = "0",
    sound: Annotated[bool, typer.Option(help="Read the audio, for the measures of sound.")] = True,
    **common: Any,
) -> Outcome:
    """Write counts, syntax and acoustic measures as tables, figures and one HTML page."""
    if not (clips.isdecimal() or clips.lower() == "all"):
        raise OrtolanError(f"--clips takes a number or the word all, not {clips!r}.")
    cut = int(clips) if clips.isdecimal() else None
    asked = only or EVERYTHING, ignore_repeats, context or (), percentile, baseline or None, plot or (), pdf
    return ortolan.report(
        folder,
        out,
        ortolan.ReportOptions(proposals, compare or (), cut, sound, *asked),
        pitch=_by_type(pitch, f"TYPE=WINDOW, such as a={_WINDOW}"),
        song_gap_s=song_gap_ms and song_gap_ms / 1000,
        roles={label: text.strip().lower() for label, text in _by_type(role, "TYPE=ROLE, such as x=call").items()},
        feedback_ms=feedback_ms,
        **common,
    )


def _by_type(texts: list[str] | None, form: str) -> dict[str, str]:
    values = {}
    for text in texts or []:
        label, _, values[label] = text.rpartition("=")  # A label may hold an equals sign.
        if not label:
            raise OrtolanError(f"Write {text!r} as {form}.")
    return values


def role(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A project, or a folder to start one in.")],
    roles: Annotated[
        list[str] | None, typer.Argument(metavar="[TYPE=ROLE]...", help="Song, introductory, call, other or none.")
    ] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Store the guesses.")] = False,
) -> None:
    """Show or store which types are song, introductory notes and calls."""
    given = {label: text.strip().lower() for label, text in _by_type(roles, "TYPE=ROLE, such as x=call").items()}
    with ortolan.Workspace(folder, persist=bool(given or accept)) as workspace:
        workspace.scan()
        workspace.results.set_roles({label: None if text == "none" else text for label, text in given.items()})
        guesses = workspace.results.guess_roles()
        if accept:
            workspace.results.set_roles(guesses)
        for each in workspace.repertoire.types():
            guess = f", but looks like: {guesses[each.name]}" if each.name in guesses and not accept else ""
            print(f"{each.name}: {each.role or 'song'}{guess}")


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
