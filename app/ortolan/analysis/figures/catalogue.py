"""The figures of a report, for one individual."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ortolan.analysis import experiment_tables, syntax
from ortolan.analysis.conditions import EVERYTHING, Condition
from ortolan.analysis.figures.canvas import Figure, fitted
from ortolan.analysis.figures.experiments import MOST_TARGETS, across_individuals, hit_rates
from ortolan.analysis.figures.measures import Marked, Series, over_days, pitch_contours, spectrograms
from ortolan.analysis.figures.overview import Colours, Overview, only_commonest, song_types
from ortolan.analysis.figures.sequences import ConditionPair
from ortolan.analysis.pitch import Contours
from ortolan.analysis.renditions import USUAL_CHOICES, MeasureChoices, TypeInContext
from ortolan.analysis.song_dataset import MEASURES, SongDataset
from ortolan.analysis.tables import Table

_MOST_PANELS = 24
_USUAL_MEASURES = ("duration_ms", "gap_ms", "amplitude_db", "spectral_entropy", "pitch_hz")


class Analysis(NamedTuple):
    """What a report is asked for, beyond what every report has."""

    conditions: Sequence[Condition] = ()
    """None or two."""
    contexts: Sequence[TypeInContext] = ()
    choices: MeasureChoices = USUAL_CHOICES
    plots: Sequence[str] = ()
    """More measures to draw."""


def figures(
    dataset: SongDataset, colours: Colours, asked: Analysis, marked: Marked, contours: Mapping[str, Contours]
) -> Iterator[Figure]:
    """`marked` has the types with a pitch window."""
    overview = Overview(dataset, colours)
    yield Figure("days", "Singing by day", 220, overview.days)
    yield Figure("types", "Syllable types", 220, overview.types)
    yield song_types(syntax.song_types(dataset))
    for sides in filter(None, ([EVERYTHING], asked.conditions)):
        yield from ConditionPair(dataset, sides, colours).figures()
    if marked:
        yield Figure("pitch-windows", "Pitch windows", 320 * -(-len(marked) // 3), partial(spectrograms, marked))
    if contours:
        yield contours_figure(contours)
    if dataset.targets:
        yield feedback_figure(dataset, asked.contexts)
    common = [TypeInContext(dataset.types[code]) for code in dataset.commonest(_MOST_PANELS)]
    for measure in dict.fromkeys([*_USUAL_MEASURES, *["phrase_ms"] * dataset.ignore_repeats, *asked.plots]):
        chosen = [*asked.contexts, *(map(TypeInContext, marked) if measure == "pitch_hz" else common)]
        chosen = [each for each in dict.fromkeys(chosen) if measure != "pitch_hz" or each.label in marked]
        most = max(4000 // max(len(chosen), 1), 1000)
        series = [Series(dataset, each, measure, colours, asked.choices, most=most) for each in chosen]
        series = [one for one in series if len(one.rows) or measure != "motif_ms"]
        title = MEASURES[measure] + ("" if measure == "pitch_hz" else only_commonest(dataset, len(common)))
        if any(len(one.rows) for one in series):
            height = max(180 * -(-len(series) // 3), 280) + 20
            yield Figure(measure.replace("_", "-"), title, height, partial(over_days, series))


def contours_figure(contours: Mapping[str, Contours]) -> Figure:
    return Figure(
        "pitch-contours", "Pitch contours", 20 + 300 * -(-len(contours) // 2), partial(pitch_contours, contours)
    )


def feedback_figure(dataset: SongDataset, contexts: Sequence[TypeInContext], targets: int = MOST_TARGETS) -> Figure:
    """For the commonest `targets`, and those in these `contexts`."""
    aimed = [each.name for each in contexts if each.label in dataset.targets]
    labels = list(dict.fromkeys([*aimed, *dataset.targets[:targets]]))
    by_day, by_hour = (experiment_tables.feedback(dataset, contexts, hourly) for hourly in (False, True))
    return Figure("hit-rate", "Feedback", 20 + 260 * -(-len(labels) // 2), partial(hit_rates, by_day, by_hour, labels))


def individuals_figure(table: Table) -> Figure:
    return Figure("individuals", "Individuals", 60 + 20 * len(table["individual"]), partial(across_individuals, table))


def caption(dataset: SongDataset) -> str:
    return "".join(f"{fitted(name, 250)}. " for name in dataset.individuals if name) + dataset.coverage
