"""How well a model serves an individual that it has not heard, before and after adapting."""

from collections.abc import Callable

from ortolan.core.progress import Progress
from ortolan.features.evaluation.tables import adaptation_verdict, individuals_table
from ortolan.gui.context import Context
from ortolan.gui.models.chart import Chart, ChartSeries, Legend
from ortolan.gui.models.experiment_view import ExperimentView
from ortolan.gui.models.tables import TableView
from ortolan.gui.widgets import column, row
from ortolan.learn.evaluation.caller_experiment import ADAPTED, DEPENDENT, INDEPENDENT, CallerExperiment

_SYSTEMS = (INDEPENDENT, DEPENDENT, ADAPTED)
_MOST_TICKS = 12
_LONGEST_TICK = 5


class IndividualsView(ExperimentView[CallerExperiment]):
    def __init__(self, context: Context) -> None:
        purpose = (
            "Each individual is labelled by a model of the others, by one of its own songs alone, and by the first "
            "adapted to those songs. It needs labels for two individuals or more, each in a sub-folder."
        )
        super().__init__(context, "Does adapting to each individual pay?", purpose)
        self.amounts = Chart("An individual’s own labelled songs")
        self.song_types = Chart("Song types included, commonest first")
        self.legend, self.table = Legend(), TableView()
        layout = column(self.legend, row(self.amounts, self.song_types), self.table)
        layout.setStretch(1, 3)
        layout.setStretch(2, 2)
        self.body.setLayout(layout)
        self.lay_out()

    def experiment(self) -> Callable[[Progress], CallerExperiment]:
        return lambda progress: self.evaluating.individuals(progress=progress)

    def present(self, result: CallerExperiment) -> None:
        self.detail.setText(adaptation_verdict(result))
        title = f"{result.measure.capitalize()} (%)"
        # The systems of both charts come first, so that one legend serves.
        place = {system: index for index, system in enumerate(_SYSTEMS)}
        curves = sorted(result.curves, key=lambda curve: place.get(curve.system, len(place)))
        self.amounts.present([ChartSeries(one.system, one.songs, one.accuracy) for one in curves], title)
        self.legend.present(self.amounts.series)
        self.table.present(individuals_table(result))
        steps = result.song_types
        self.song_types.setVisible(bool(steps))
        if steps:
            ranks, names = range(1, len(steps) + 1), [step.song_type for step in steps]
            columns = zip(*((step.independent, step.dependent, step.adapted) for step in steps), strict=True)
            series = [ChartSeries(system, ranks, accuracy) for system, accuracy in zip(_SYSTEMS, columns, strict=True)]
            fit = len(names) <= _MOST_TICKS and max(map(len, names)) <= _LONGEST_TICK
            self.song_types.present(series, title, list(zip(ranks, names, strict=True)) if fit else ())
