"""Individuals by song type, and who shares which."""

from functools import partial

from ortolan.analysis import experiment_tables, tables
from ortolan.analysis.figures.canvas import Figure
from ortolan.analysis.figures.catalogue import individuals_figure
from ortolan.analysis.shown_tables import Column, sharing_rows, text_rows
from ortolan.analysis.song_dataset import SongDataset
from ortolan.gui.context import Context
from ortolan.gui.results.section import Section, Subject
from ortolan.gui.results.text_table import Rows, TextTable
from ortolan.gui.widgets import column

_PAIRS = {
    "song_types": Column("Song types that two share", ""),
    "first": Column("Individual", ""),
    "second": Column("And", ""),
    "shared": Column("Shared", ","),
    "sharing": Column("Sharing", ".0%", "Twice the shared song types, over the sum of theirs."),
}


class IndividualsSection(Section):
    ADVICE = "choose an individual above to see its songs and measures, or write the report."

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.counts, self.pairs = TextTable(), TextTable({each.heading: each.meaning for each in _PAIRS.values()})
        self.pairs.show_sequences()
        self.setLayout(column(self.counts, self.pairs, spacing=12))

    def applies(self, subject: Subject) -> bool:
        return len(subject.everyone.individuals) > 1

    def renew(self, subject: Subject) -> None:
        self.context.threads.run(partial(_compare, subject.everyone), self._show, replaces="sharing")

    def _show(self, result: tuple[Figure, dict[str, str], Rows, Rows]) -> None:
        self.figure, headings, counts, pairs = result
        self.counts.present(counts, headings)
        self.pairs.present(pairs)
        self.pairs.resizeColumnToContents(1)
        self.pairs.resizeColumnToContents(2)


def _compare(dataset: SongDataset) -> tuple[Figure, dict[str, str], Rows, Rows]:
    pairs = experiment_tables.song_sharing(dataset)
    order = [each for each in (-pairs["sharing"]).argsort(kind="stable") if pairs["shared"][each]]
    rows = text_rows({key: values[order] for key, values in pairs.items()}, _PAIRS)
    return individuals_figure(tables.by_individual(dataset)), *sharing_rows(dataset), rows
