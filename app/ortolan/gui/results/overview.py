"""Counts and rates by day."""

from ortolan.analysis.figures.canvas import Figure
from ortolan.analysis.figures.overview import Overview
from ortolan.analysis.shown_tables import DAY_COLUMNS, text_rows
from ortolan.analysis.tables import by_day
from ortolan.gui.context import Context
from ortolan.gui.results.figure_view import FigureView
from ortolan.gui.results.section import Section, Subject
from ortolan.gui.results.text_table import Rows, TextTable
from ortolan.gui.widgets import column, label

_MOST_ROWS_SHOWN = 7


class OverviewSection(Section):
    ADVICE = "look at Songs, Syntax and Measures, or write the report."

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.table = TextTable({each.heading: each.meaning for each in DAY_COLUMNS.values()})
        self.view = FigureView(context.threads)
        self.notes = label(role="muted", wrap=True)
        self.setLayout(column(self.table, self.view, self.notes, spacing=12))

    def renew(self, subject: Subject) -> None:
        def work() -> tuple[Overview, Rows]:
            return Overview(subject.dataset, subject.colours), text_rows(by_day(subject.dataset, "days"), DAY_COLUMNS)

        self.notes.setText(" ".join(subject.dataset.notes))
        self.notes.setVisible(bool(subject.dataset.notes))
        self.context.threads.run(work, self._show, replaces="days")

    def _show(self, result: tuple[Overview, Rows]) -> None:
        self.figure = Figure("overview", "Overview", 460, result[0].draw)
        self.view.present(self.figure.draw)
        self.table.present(result[1])
        self.table.fit_rows(_MOST_ROWS_SHOWN)
