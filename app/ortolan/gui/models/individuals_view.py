"""How well a model serves an individual that it has not heard, before and after adapting."""

from collections.abc import Callable
from functools import partial

from ortolan.analysis.figures.accuracy import AccuracyChart, AccuracyCurve, draw_charts
from ortolan.core.progress import Progress
from ortolan.features.evaluation.tables import adaptation_verdict, individuals_table
from ortolan.gui.context import Context
from ortolan.gui.models.experiment_view import ExperimentView
from ortolan.gui.results.figure_view import FigureView
from ortolan.gui.results.text_table import TextTable
from ortolan.gui.widgets import column
from ortolan.learn.evaluation.caller_experiment import ADAPTED, DEPENDENT, INDEPENDENT, CallerExperiment

_SYSTEMS = (INDEPENDENT, DEPENDENT, ADAPTED)
_MOST_TICKS = 12
_LONGEST_TICK = 5


class IndividualsView(ExperimentView[CallerExperiment]):
    def __init__(self, context: Context) -> None:
        purpose = (
            "Each individual is labelled by a model of the others, by one of its own songs alone, and by the first "
            "adapted to those songs. "
            "It needs labels for two individuals or more: see File > Sub-folders are individuals."
        )
        super().__init__(context, "Does adapting to each individual pay?", purpose)
        self.chart, self.table = FigureView(context.threads), TextTable()
        layout = column(self.chart, self.table)
        layout.setStretch(0, 2)
        layout.setStretch(1, 1)
        self.body.setLayout(layout)
        self.lay_out()

    def experiment(self) -> Callable[[Progress], CallerExperiment]:
        return lambda progress: self.evaluator.individuals(progress=progress)

    def present(self, result: CallerExperiment) -> None:
        self.detail.setText(adaptation_verdict(result))
        table = individuals_table(result)
        self.table.present(table.rows, dict.fromkeys(table.header, ""))
        # The systems of both charts come first, so that one legend serves.
        place = {system: index for index, system in enumerate(_SYSTEMS)}
        ordered = sorted(result.curves, key=lambda curve: place.get(curve.system, len(place)))
        curves = [AccuracyCurve(one.system, one.songs, [one.accuracy]) for one in ordered]
        charts = [AccuracyChart("An individual’s own labelled songs", curves)]
        if steps := result.song_types:
            ranks, names = range(1, len(steps) + 1), [step.song_type for step in steps]
            columns = zip(*((step.independent, step.dependent, step.adapted) for step in steps), strict=True)
            curves = [AccuracyCurve(system, ranks, [each]) for system, each in zip(_SYSTEMS, columns, strict=True)]
            fit = len(names) <= _MOST_TICKS and max(map(len, names)) <= _LONGEST_TICK
            charts.append(AccuracyChart("Song types included, commonest first", curves, names if fit else ()))
        self.chart.present(partial(draw_charts, f"{result.measure.capitalize()} (%)", charts))
