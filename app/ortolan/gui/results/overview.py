"""Counts and rates by day."""

from functools import partial

from ortolan.analysis import tables
from ortolan.analysis.figures import overview
from ortolan.analysis.figures.drawing import Area, Drawing, Figure
from ortolan.analysis.html_report import DAY_COLUMNS
from ortolan.gui.context import Context
from ortolan.gui.results.figure_view import FigureView
from ortolan.gui.results.section import Section, Subject
from ortolan.gui.results.text_table import Rows, TextTable
from ortolan.gui.widgets import column

_MOST_ROWS_SHOWN = 7


class OverviewSection(Section):
    ADVICE = "look at Songs, Syntax and Measures, or write the report."

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.table = TextTable({each.heading: each.meaning for each in DAY_COLUMNS.values()})
        self.view = FigureView(context.background)
        self.setLayout(column(self.table, self.view, spacing=12))

    def renew(self, subject: Subject) -> None:
        self.figure = Figure("overview", "Overview", 460, partial(_draw, subject))
        self.view.present(self.figure.draw)
        lines = min(len(subject.dataset.days), _MOST_ROWS_SHOWN)
        heading = self.table.horizontalHeader().sizeHint().height()
        self.table.setFixedHeight(heading + lines * self.table.verticalHeader().defaultSectionSize() + 12)
        self.context.background.run(partial(_rows, subject), self.table.present, replaces="days")


def _rows(subject: Subject) -> Rows:
    days = tables.by_day(subject.dataset, "days")
    return list(zip(*(map(each.text, days[key]) for key, each in DAY_COLUMNS.items()), strict=True))


def _draw(subject: Subject, drawing: Drawing, area: Area) -> None:
    above, below = area.grid(2, 1, 14)
    overview.days(subject.dataset, drawing, above)
    overview.type_counts(*subject, drawing, below)
