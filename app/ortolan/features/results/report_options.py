"""What a report is asked for, and what that means for one project."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ortolan.analysis.conditions import EVERYTHING, Condition, parse_condition
from ortolan.analysis.figures.catalogue import Analysis
from ortolan.analysis.renditions import MeasureChoices, check_percentile
from ortolan.analysis.song_dataset import MEASURES, SongDataset
from ortolan.core.errors import OrtolanError
from ortolan.features.results.results import Results


@dataclass(frozen=True)
class ReportOptions:
    """A condition's text is a day, `FIRST..LAST`, a sub-folder or `TAG=VALUE`; or several, with commas."""

    proposals: bool = False
    """Include them. By default only checked song counts."""
    compare: Sequence[Condition | str] = ()
    """Two conditions to set side by side. `NAME=` may lead."""
    clips: int | None = 0
    """How many of each type to cut, spread over the recordings; None for all."""
    sound: bool = True
    """Whether to read the audio, for the measures of sound."""
    only: Condition | str = EVERYTHING
    """The recordings to report on."""
    ignore_repeats: bool = False
    """Whether a run of one type is one step in transitions, as for canaries."""
    contexts: Sequence[str] = ()
    """Types in a sequence, to measure by themselves: `e[e]` is the second e of ee."""
    percentile: float | None = None
    """This, `contexts` and `baseline` are by default those last chosen in each project's Results tab."""
    baseline: Condition | str | None = None
    """The recordings that each day's change is counted from."""
    plots: Sequence[str] = ()
    """Measures to draw besides the usual ones, by their column's name."""
    pdf: bool = False
    """Whether figures are written as PDF too."""

    def check(self) -> None:
        check_percentile(self.percentile or 0)
        if len(self.compare) not in (0, 2):
            raise OrtolanError(f"A comparison needs two days or conditions, not {len(self.compare)}.")
        if self.clips is not None and self.clips < 0:
            raise OrtolanError("The number of clips cannot be negative.")
        if unknown := [name for name in self.plots if name not in MEASURES]:
            raise OrtolanError(f"There is no measure called {unknown[0]!r}. Choose one of {', '.join(MEASURES)}.")

    def compares_folders(self, folder: Path) -> bool:
        """Whoever sets sub-folders side by side, or takes one as the baseline, says that they hold one bird."""
        names = {each.name.casefold() for each in folder.glob("*/")}
        for each in (*self.compare, self.baseline or ""):
            parts = re.split("[=,]", each) if isinstance(each, str) else each.folders
            if any(re.split(r"[/\\]", part.strip())[0].casefold() in names for part in parts):
                return True
        return False

    def analysis(self, results: Results, dataset: SongDataset) -> Analysis:
        """Raises `OrtolanError` for a condition or context that holds no syllable."""
        contexts = [results.in_context(text, dataset) for text in self.contexts]
        if absent := [each.name for each in contexts if not len(each.rows_in(dataset))]:
            raise OrtolanError(f"The sequence {absent[0]} is never sung ({dataset.basis}).")
        usual_contexts, usual = results.remembered(dataset)
        choices = MeasureChoices(
            usual.percentile if self.percentile is None else self.percentile,
            _condition(self.baseline, dataset) if self.baseline else usual.baseline,
        )
        return Analysis(
            [_condition(each, dataset) for each in self.compare], contexts or usual_contexts, choices, self.plots
        )


def _condition(given: Condition | str, dataset: SongDataset) -> Condition:
    condition = parse_condition(given, dataset.sources) if isinstance(given, str) else given
    if not len(dataset.where(condition.holds).rows):
        raise OrtolanError(f"{condition.name!r} holds no syllables ({dataset.basis}).")
    return condition
