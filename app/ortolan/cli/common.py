"""What every command shares: the options for reading a folder, the progress bar, and reporting the outcome."""

import functools
import inspect
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ortolan.core.errors import OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.features.outcome import Outcome, ReadOptions
from ortolan.io.audio.files import MissingRec
from ortolan.io.formats.registry import FORMATS
from ortolan.learn.methods import METHODS

_NUMBER = re.compile(r"[\d,.± %]*")
_READING = "Reading the folder"
_WRITABLE = ", ".join(name for name, format in FORMATS.items() if format.writable)

Folder = Annotated[Path, typer.Argument(metavar="FOLDER", help="A folder of recordings, searched recursively.")]
Out = Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="Where to write.")]
TableOut = Annotated[Path | None, typer.Option("--out", "-o", metavar="FILE", help="Write the table as CSV.")]
FormatName = Annotated[str, typer.Option("--format", metavar="NAME", help=f"One of {_WRITABLE}.")]
MethodName = Annotated[str, typer.Option("--method", metavar="NAME", help=f"One of {', '.join(METHODS)}.")]
MethodOptions = Annotated[
    list[str] | None, typer.Option("--option", metavar="KEY=VALUE", help="A setting of the method. None is needed.")
]
Jobs = Annotated[int | None, typer.Option(min=1, help="Worker processes. By default one a core, up to 8.")]
Overwrite = Annotated[
    bool,
    typer.Option("--overwrite", help="Also replace edited or foreign files, and others' labels. A backup is kept."),
]


class Individuals(StrEnum):
    ONE = "one"
    SUBFOLDERS = "subfolders"
    SEPARATE = "separate"


class Zero(StrEnum):
    TYPE = "type"
    UNLABELLED = "unlabelled"


class Checked(StrEnum):
    AROUND_LABELS = "around-labels"
    EMPTY_TABLES = "empty-tables"
    THROUGHOUT = "throughout"


class LabelsAre(StrEnum):
    PEOPLE = "people"
    GUESSES = "guesses"


def _reading(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel=_READING, **settings)


def read_options(
    from_format: Annotated[
        str | None, _reading("--from", metavar="FORMAT", help="The annotations to use where a recording has several.")
    ] = None,
    answer: Annotated[
        list[str] | None,
        _reading(metavar="KEY=VALUE", help="Settle an ambiguous annotation file, as its message says."),
    ] = None,
    zero: Annotated[
        Zero | None, _reading(help="What 0 means in .not.mat. By default a type only among digits.")
    ] = None,
    checked: Annotated[
        Checked | None,
        _reading(help="What files vouch for in recordings over 60 s. empty-tables: no rows means nothing there."),
    ] = None,
    labels_are: Annotated[
        LabelsAre | None, _reading(help="Whose the labels in annotation files are. By default as each file says.")
    ] = None,
    tier: Annotated[str | None, _reading(metavar="NAME", help="The tier to work on. By default the first.")] = None,
    min_confidence: Annotated[
        float | None, _reading(min=0, max=1, help="Less sure proposals become marks within song, and go elsewhere.")
    ] = None,
    individuals: Annotated[
        Individuals | None,
        _reading(help="What sub-folders are: one bird, individuals that share types (subfolders), or separate birds."),
    ] = None,
    expansion: Annotated[
        float | None, _reading(metavar="FACTOR", help="Time expansion: how many times slower than life files play.")
    ] = None,
    name_pattern: Annotated[
        str | None, _reading(metavar="PATTERN", help="Times and tags in names, as {bird}_%y%m%d_%H%M%S.")
    ] = None,
    tags: Annotated[Path | None, _reading(metavar="FILE", help="A table of tags by file, folder or day.")] = None,
    channel: Annotated[int | None, _reading(min=1, help="The channel to use, counted from 1.")] = None,
    rate: Annotated[
        float | None, _reading(min=1, help="Sample rate in Hz, for a .cbin without .rec or labels without audio.")
    ] = None,
    channels: Annotated[int | None, _reading(min=1, help="Number of channels of a .cbin that has no .rec.")] = None,
) -> ReadOptions:
    if channels and not rate:
        raise OrtolanError("Give --rate along with --channels.")
    return ReadOptions(
        from_format,
        pairs(answer) | {key: str(word) for key, word in (("checked", checked), ("labels_are", labels_are)) if word},
        None if zero is None else zero is Zero.TYPE,
        channel and channel - 1,
        rate,
        channels,
        individuals is Individuals.SUBFOLDERS,
        tier=tier,
        min_confidence=min_confidence,
        subfolders_are_birds=None if individuals is None else individuals is Individuals.SEPARATE,
        expansion=expansion,
        name_pattern=name_pattern,
        tags=tags,
    )


def _common_options(format: FormatName = "csv", jobs: Jobs = None, overwrite: Overwrite = False) -> None: ...


def passing(*options: str) -> Callable[[Callable[..., Outcome]], Callable[..., None]]:
    """A `batch_command` whose `**common` holds `read`, `progress` and these options, for the API as they are."""
    return functools.partial(batch_command, passes=options)


def batch_command(command: Callable[..., Outcome], passes: tuple[str, ...] = ()) -> Callable[..., None]:
    """Give a command the reading options as its `read`, a progress bar as its `progress`, and its exit status."""
    shared, given = inspect.signature(read_options).parameters, inspect.signature(command).parameters.values()
    own = [each for each in given if each.name not in ("read", "progress") and each.kind != each.VAR_KEYWORD]
    own += [inspect.signature(_common_options).parameters[name] for name in passes]
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        read = read_options(**{name: arguments.pop(name) for name in shared})
        with progress_bar() as progress:
            outcome = command(**arguments, read=read, progress=progress)
        report(outcome)

    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.MofNCompleteColumn()
    with bars.Progress(*columns, bars.TimeElapsedColumn(), console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total or max(done, 1)
        )


def report(outcome: Outcome) -> None:
    for note in outcome.notes:
        print(f"Note: {note}", file=sys.stderr)
    for problem in outcome.problems:
        remedy = ". Give --rate and --channels." if isinstance(problem, MissingRec) else ""
        print(f"Error: {problem}{remedy}", file=sys.stderr)
    if outcome.model:
        print(outcome.model.summary)
    if outcome.up_to_date:
        print(f"{outcome.up_to_date:,} already up to date.")
    if outcome.files:
        print(f"Wrote {outcome.files[0]}." if len(outcome.files) == 1 else f"Wrote {len(outcome.files):,} files.")
    if outcome.problems:
        raise typer.Exit(1)


def aligned(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table as text. Columns of numbers are set right, and the others left."""
    columns = []
    for column in zip(header, *rows, strict=True):
        justify = str.rjust if all(map(_NUMBER.fullmatch, column[1:])) else str.ljust
        width = max(map(len, column))
        columns.append([justify(cell, width) for cell in column])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def pairs(texts: list[str] | None) -> dict[str, str]:
    for text in texts or []:
        if "=" not in text:
            raise OrtolanError(f"Write {text!r} as KEY=VALUE.")
    return {key: value for key, _, value in (text.partition("=") for text in texts or [])}
