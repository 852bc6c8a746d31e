"""Counts and rates by day."""

from ortolan.analysis.figures.canvas import Figure
from ortolan.analysis.figures.overview import Overview
from ortolan.analysis.html_report import DAY_COLUMNS, day_rows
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
        self.view = FigureView(context.threads)
        self.setLayout(column(self.table, self.view, spacing=12))

    def renew(self, subject: Subject) -> None:
        self.context.threads.run(lambda: (Overview(*subject), day_rows(subject.dataset)), self._show, replaces="days")

    def _show(self, result: tuple[Overview, Rows]) -> None:
        self.figure = Figure("overview", "Overview", 460, result[0].draw)
        self.view.present(self.figure.draw)
        self.table.present(result[1])
        lines, heading = min(len(result[1]), _MOST_ROWS_SHOWN), self.table.horizontalHeader().sizeHint().height()
        self.table.setFixedHeight(heading + lines * self.table.verticalHeader().defaultSectionSize() + 12)
