"""The figures of a report, for one individual."""

from collections.abc import Iterator, Sequence
from functools import partial

from ortolan.analysis import syntax
from ortolan.analysis.conditions import EVERYTHING, Condition
from ortolan.analysis.figures.canvas import Figure, fitted
from ortolan.analysis.figures.measures import Marked, Series, over_days, spectrograms
from ortolan.analysis.figures.overview import Colours, Overview, only_commonest, song_types
from ortolan.analysis.figures.sequences import ConditionPair
from ortolan.analysis.song_dataset import MEASURES, SongDataset

_MOST_PANELS = 24


def figures(
    dataset: SongDataset, colours: Colours, conditions: Sequence[Condition], marked: Marked
) -> Iterator[Figure]:
    """`conditions` are none or two, and `marked` has the types with a pitch window."""
    overview = Overview(dataset, colours)
    yield Figure("days", "Singing by day", 220, overview.days)
    yield Figure("types", "Syllable types", 220, overview.types)
    yield song_types(syntax.song_types(dataset))
    for sides in filter(None, ([EVERYTHING], conditions)):
        yield from ConditionPair(dataset, sides, colours).figures()
    if marked:
        yield Figure("pitch-windows", "Pitch windows", 320 * -(-len(marked) // 3), partial(spectrograms, marked))
    common = [dataset.types[code] for code in dataset.commonest(_MOST_PANELS)]
    for measure, title in MEASURES.items():
        labels = list(marked) if measure == "pitch_hz" else common
        series = [Series(dataset, label, measure, colours, max(4000 // len(labels), 1000)) for label in labels]
        title += "" if measure == "pitch_hz" else only_commonest(dataset, len(common))
        if any(len(one.rows) for one in series):
            height = max(180 * -(-len(series) // 3), 280) + 20
            yield Figure(measure.replace("_", "-"), title, height, partial(over_days, series))


def caption(dataset: SongDataset) -> str:
    return "".join(f"{fitted(name, 250)}. " for name in dataset.individuals if name) + dataset.coverage
