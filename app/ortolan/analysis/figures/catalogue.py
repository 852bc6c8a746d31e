"""The figures of a report, for one individual."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from ortolan.analysis import syntax
from ortolan.analysis.acoustics import Average
from ortolan.analysis.conditions import EVERYTHING, Condition
from ortolan.analysis.figures import measures, overview
from ortolan.analysis.figures.drawing import Area, Drawing, Figure, Text, fitted
from ortolan.analysis.figures.sequences import ConditionPair
from ortolan.analysis.pitch import PitchWindow
from ortolan.analysis.song_dataset import MEASURES, SongDataset

WIDTH = 960
MOST_PANELS = 24
SYNTAX_TITLES = {"diagram": "Transition diagram", "matrix": "Transition matrix", "repeats": "Repeat lengths"}
_MARGIN = 18
_HEADING = 48

Marked = Mapping[str, tuple[Average, PitchWindow]]


def figures(
    dataset: SongDataset, colours: overview.Colours, conditions: Sequence[Condition], marked: Marked
) -> Iterator[Figure]:
    """`conditions` are none or two, and `marked` has the types with a pitch window."""
    yield Figure("days", "Singing by day", 220, partial(overview.days, dataset))
    yield Figure("types", "Syllable types", 220, partial(overview.type_counts, dataset, colours))
    yield song_types(dataset, len(syntax.song_types(dataset)))
    yield from syntax_figures(ConditionPair(dataset, [EVERYTHING], colours))
    if conditions:
        yield from syntax_figures(ConditionPair(dataset, conditions, colours))
    if marked:
        yield Figure("pitch-windows", "Pitch windows", 320 * _rows(len(marked)), partial(_windows, marked))
    common = [dataset.types[code] for code in dataset.commonest(MOST_PANELS)]
    for measure, title in MEASURES.items():
        labels = list(marked) if measure == "pitch_hz" else common
        series = [measures.Series(dataset, label, measure, colours) for label in labels]
        title += "" if measure == "pitch_hz" else overview.only_commonest(dataset, len(common))
        if any(len(one.rows) for one in series):
            height = max(180 * _rows(len(series)), 280) + 20
            yield Figure(measure.replace("_", "-"), title, height, partial(measures.over_days, series))


def song_types(dataset: SongDataset, kinds: int) -> Figure:
    title = "Song types" if kinds <= overview.MOST_SONG_TYPES else f"The commonest of {kinds:,} song types"
    height = 24 * min(max(kinds, 1), overview.MOST_SONG_TYPES)
    return Figure("song-types", title, height, partial(overview.song_types, dataset))


def syntax_figures(comparison: ConditionPair) -> list[Figure]:
    """In the order of `SYNTAX_TITLES`."""
    suffix, remark = ("-compared", ", side by side") if len(comparison.sides) > 1 else ("", "")
    types = len(comparison.in_matrix)
    matrix_height = 120 + min(54 * types, max(380, 19 * types))
    heights = 520, matrix_height, 60 + 190 * _rows(len(comparison.repeated))
    drawn = zip(
        SYNTAX_TITLES.items(), heights, (comparison.diagram, comparison.matrix, comparison.repeats), strict=True
    )
    return [Figure(name + suffix, title + remark, height, draw) for (name, title), height, draw in drawn]


def on_paper(figure: Figure, caption: str) -> Drawing:
    """Under its title, and a line that says whose song it shows and what that rests on."""
    drawing = Drawing(WIDTH, figure.height + _HEADING + 2 * _MARGIN)
    room = WIDTH - 2 * _MARGIN
    drawing.add(
        Text(_MARGIN, _MARGIN + 7, fitted(figure.title, room, 16), size=16, bold=True),
        Text(_MARGIN, _MARGIN + 27, fitted(caption, 1.2 * room), colour="muted"),
    )
    figure.draw(drawing, Area(_MARGIN, _MARGIN + _HEADING, room, figure.height))
    return drawing


def caption(dataset: SongDataset) -> str:
    """For one individual's singing."""
    return "".join(f"{fitted(name, 250)}. " for name in dataset.individuals if name) + dataset.coverage


def _windows(marked: Marked, drawing: Drawing, area: Area) -> None:
    for (label, (average, window)), panel in zip(marked.items(), area.grid(len(marked), measures.COLUMNS), strict=True):
        drawing.add(Text(panel.left, panel.top + 8, f"{fitted(label, 80)}: {window}", bold=True))
        measures.spectrogram(average, window, drawing, panel.inset(top=18))


def _rows(panels: int) -> int:
    return -(-panels // measures.COLUMNS)
