"""Hits, escapes and catches of a target, by day and hour."""

from functools import partial

from ortolan.analysis import experiment_tables
from ortolan.analysis.figures.canvas import Figure
from ortolan.analysis.figures.experiments import hit_rates
from ortolan.analysis.renditions import TypeInContext
from ortolan.analysis.shown_tables import FEEDBACK_COLUMNS, text_rows
from ortolan.analysis.song_dataset import SongDataset
from ortolan.core.wording import counted
from ortolan.features.results.results import FEEDBACK_RANGE_MS
from ortolan.gui.context import Context
from ortolan.gui.results.choosers import TypeChooser, wide_choice
from ortolan.gui.results.figure_view import FigureView
from ortolan.gui.results.section import Section, Subject, show_value
from ortolan.gui.results.text_table import Rows, TextTable
from ortolan.gui.widgets import ElidedLabel, column, label, number_box, row, tooltip


class FeedbackSection(Section):
    ADVICE = "see the target’s pitch in Measures, where a percentile gives tomorrow’s threshold."

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.chooser, self.period = TypeChooser(context), wide_choice(6, ["By day", "By hour"])
        self.view, self.note = FigureView(context.threads), ElidedLabel("muted")
        self.table = TextTable({each.heading: each.meaning for each in FEEDBACK_COLUMNS.values()})
        self.length = number_box(*FEEDBACK_RANGE_MS, " ms", 10, 0)
        self.length.setToolTip(tooltip("The sound of the syllables under it is not measured"))
        bar = row(
            self.chooser, 4, self.period, 8, self.note, label("Feedback lasts", "muted"), self.length, grow=self.note
        )
        self.setLayout(column(bar, self.view, self.table, spacing=8))
        self.chooser.changed.connect(self._ask)
        self.period.currentIndexChanged.connect(self._ask)
        self.length.valueChanged.connect(
            lambda ms: context.attempt(partial(context.workspace.results.set_feedback_ms, ms))
        )

    def applies(self, subject: Subject) -> bool:
        return bool(subject.dataset.targets)

    def renew(self, subject: Subject) -> None:
        used = [one for one in subject.dataset.sources if one.covered and one.rec]
        catches = subject.dataset.where(lambda one: bool(one.rec and one.rec.is_catch)).rows["starts_song"].sum()
        unmatched = sum(one.unmatched_events for one in used)
        missed = f" Left out: {counted(unmatched, 'event')} where no syllable is known." * bool(unmatched)
        self.note.setText(f"{counted(int(catches), 'catch song')}.{missed}")
        show_value(self.length, self.context.workspace.results.feedback_ms)
        self.chooser.offer(subject.dataset, subject.dataset.targets)

    def typed(self, name: str) -> None:
        self.chooser.choose(name)

    def _ask(self) -> None:
        if self.subject:
            work = partial(_count, self.subject.dataset, self.chooser.chosen, bool(self.period.currentIndex()))
            self.context.threads.run(work, self._show, replaces="feedback")

    def _show(self, result: tuple[Figure, Rows]) -> None:
        self.figure, rows = result
        self.table.present(rows)
        self.table.fit_rows(7)
        self.table.scrollToBottom()
        self.view.present(self.figure.draw)


def _count(dataset: SongDataset, chosen: TypeInContext, hourly: bool) -> tuple[Figure, Rows]:
    days, hours = (experiment_tables.feedback(dataset, [chosen], each) for each in (False, True))
    rows = text_rows(hours if hourly else days, FEEDBACK_COLUMNS)
    if hourly:
        rows = [(f"{day} {hour:02}:00", *rest) for (day, *rest), hour in zip(rows, hours["hour"], strict=True)]
    figure = Figure("hit-rate", "Feedback", 320, partial(hit_rates, days, hours, [chosen.name]))
    return figure, [each for each in rows if each[1] == chosen.name]
