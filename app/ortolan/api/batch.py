"""What the commands share: reading a folder without changing it, and saying how it went."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ortolan.api.workspace import Workspace
from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.progress import Progress
from ortolan.io.audio.files import RawLayout
from ortolan.io.export.writing import Written
from ortolan.io.formats.registry import FORMATS
from ortolan.io.importing.reading import Choices
from ortolan.learn.model_file import Model
from ortolan.project.importing.importer import Offer, OfferReason
from ortolan.project.importing.listing import Stat
from ortolan.project.recordings import Recording


@dataclass(frozen=True)
class ReadOptions:
    """How to read a folder, where its files do not say."""

    from_format: str | None = None
    """Which annotation file counts where a recording has several."""
    answers: Mapping[str, str] = field(default_factory=dict)
    """For ambiguous annotation files: `label_column`, `tier` or `time_unit`."""
    zero_is_type: bool | None = None
    """Whether `0` in `.not.mat` files is a type. By default it is if the other labels are digits."""
    channel: int | None = None
    """Counted from 0."""
    rate_hz: float | None = None
    """For a `.cbin` without its `.rec`, or an annotation file without its audio."""
    channels: int | None = None
    """For a `.cbin` without its `.rec`."""
    subfolders_are_individuals: bool = False

    def only_format(self) -> str | None:
        """What the files of `from_format` are recognised as."""
        if self.from_format is not None and self.from_format not in FORMATS:
            raise OrtolanError(f"There is no format called {self.from_format!r}. Choose one of {', '.join(FORMATS)}.")
        return FORMATS[self.from_format].recognised_as if self.from_format else None


@dataclass
class Outcome:
    files: list[Path] = field(default_factory=list)
    """What was written."""
    problems: list[BadFile] = field(default_factory=list)
    """Files that failed. The others went on."""
    notes: list[str] = field(default_factory=list)
    up_to_date: int = 0
    """Recordings that an earlier run had already done."""
    model: Model | None = None

    def note_aliases(self, written: Written) -> None:
        """For output that is written as it comes, whose losses cannot be told beforehand."""
        if written.files and (mapped := [f"{label!r} as {text!r}" for text, label in written.aliases.items()]):
            self.notes.append(f"The format cannot hold every label, and writes {', '.join(mapped)}.")

    def add(self, written: Written) -> None:
        self.files += written.files
        self.problems += written.problems
        self.notes += [f"The file that was replaced is kept as {backup}." for backup in written.backups]


@contextmanager
def reading(
    folder: Path | str,
    options: ReadOptions,
    outcome: Outcome,
    progress: Progress,
    jobs: int | None = None,
    combine: bool = True,
    is_settled: Callable[[str, Stat], bool] = lambda path, stat: True,
) -> Iterator[Workspace]:
    """The folder's project if it has one, else its annotation files, held in memory. Problems go to `outcome`."""
    only = options.only_format()
    with Workspace(folder, persist=False, combine=combine, jobs=jobs) as workspace:
        if options.rate_hz and options.channels:
            workspace.set_raw_layout(RawLayout(options.rate_hz, options.channels))
        if options.channel is not None:
            workspace.edit.set_channel(options.channel)
        if options.subfolders_are_individuals:
            workspace.edit.set_individuals(True, workspace.under)
        workspace.scan(progress, Choices(options.answers), only, is_settled)
        if options.zero_is_type is not None:
            workspace.imports.set_zero_is_type(options.zero_is_type)
        _leave_out_unsettled(workspace, options, outcome)
        try:
            yield workspace
        except OrtolanError as error:
            for problem in [*outcome.problems, *workspace.problems()]:
                error.add_note(str(problem))
            raise
        outcome.problems += workspace.problems()
        outcome.notes += map(str, workspace.notices())


def usable(workspace: Workspace) -> list[Recording]:
    if recordings := [recording for recording in workspace.recordings() if recording.usable]:
        return recordings
    raise BadFile(workspace.folder / workspace.under, "has no recordings that can be used.")


def _leave_out_unsettled(workspace: Workspace, options: ReadOptions, outcome: Outcome) -> None:
    """A recording whose labels could not be read must not be written as if it had none."""
    paths: set[str] = set()
    for offer in workspace.imports.offers.values():
        if offer.reason in (OfferReason.SEVERAL, OfferReason.UNCLEAR):
            paths.update(offer.reading.annotations)
            if not any(rival.path < offer.reading.path for rival in offer.rivals):
                outcome.problems.append(BadFile(offer.reading.path, question(offer)))
        else:
            outcome.notes.append(f"{offer.reading.path} {offer.reason}. The project's labels were used instead.")
    paths.update(workspace.imports.recordings_of(workspace.imports.problems))
    left_out = [
        one.id for one in workspace.recordings() if one.path in paths and not workspace.project.has_work(one.id)
    ]
    for one in workspace.recordings():
        if options.channel is not None and options.channel >= one.info.channels:
            left_out.append(one.id)
            cause = f"has no channel {options.channel + 1}, only {one.info.channels}."
            outcome.problems.append(BadFile(workspace.folder / one.path, cause))
    workspace.edit.set_excluded(left_out, True)


def question(offer: Offer) -> str:
    if offer.rivals:
        others = ", ".join(f"{rival.path.name} ({rival.format})" for rival in offer.rivals[:5])
        alike = all(rival.format == offer.reading.format for rival in offer.rivals)
        remedy = "Move all but one away." if alike else "Choose with --from FORMAT."
        return f"({offer.reading.format}) labels the same recording as {others}. {remedy}"
    asked = (f"{each.text} Say with --answer {each.key}={'|'.join(each.options)}" for each in offer.reading.questions)
    return f"{offer.reason}. {' '.join(asked)}"
