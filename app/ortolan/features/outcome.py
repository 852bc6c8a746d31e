"""What the commands share: how to read a folder, and how the work went."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ortolan.core.errors import BadFile, OrtolanError
from ortolan.io.export.writing import Written
from ortolan.io.formats.registry import FORMATS
from ortolan.learn.model_file import Model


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
    subfolders_are_birds: bool | None = None
    """True for separate birds, each with its own types; False for one bird. None where nobody has said."""
    expansion: float | None = None
    """How many times slower than life the files play, where they do not say."""
    name_pattern: str | None = None
    """How names give times and tags, such as `{bird}_%y%m%d_%H%M%S`."""
    tags: Path | str | None = None
    """A table of tags, with a column of file names."""
    tier: str | None = None
    """The name of the tier to work on, if not that of the syllables."""
    min_confidence: float | None = None
    """The cut-off: a proposal below it is dropped, or within song becomes a mark. By default the project's."""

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

    def add(self, written: Written) -> None:
        self.files += written.files
        self.problems += written.problems
        self.notes += written.losses + [f"The file that was replaced is kept as {path}." for path in written.backups]
