"""Motifs by day, song types, and the variants of the one that is selected."""

from functools import partial
from typing import NamedTuple

from ortolan.analysis import syntax
from ortolan.analysis.figures import overview
from ortolan.analysis.shown_tables import BOUT_COLUMNS, text_rows
from ortolan.analysis.song_dataset import SongDataset
from ortolan.analysis.tables import by_day
from ortolan.core.edits import Place
from ortolan.core.wording import counted
from ortolan.gui.context import Context
from ortolan.gui.results.section import Section, Subject
from ortolan.gui.results.text_table import Rows, TextTable
from ortolan.gui.widgets import ElidedLabel, column


class _Found(NamedTuple):
    dataset: SongDataset
    songs: syntax.Songs
    kinds: list[syntax.SongType]
    rows: Rows
    days: Rows


class SongsSection(Section):
    ADVICE = "double-click a song type or a variant to see such a song."

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.summary, self.motifs = (
            ElidedLabel("muted"),
            TextTable({each.heading: each.meaning for each in BOUT_COLUMNS.values()}),
        )
        kind = {"Song type": "The sequence with each run of repeats counted once."}
        self.types = TextTable(kind | {"Songs": "", "Share": "Of the whole songs.", "Variants": ""})
        self.variants = TextTable({"Variants of the selected type": "", "Songs": "", "Share": "", "Syllables": ""})
        self._found: _Found | None = None
        for table in (self.types, self.variants):
            table.show_sequences()
        layout = column(self.motifs, self.summary, self.types, self.variants, spacing=10)
        layout.setStretch(2, 3)
        layout.setStretch(3, 2)
        self.setLayout(layout)
        self.types.selectionModel().currentRowChanged.connect(lambda index: self._show_variants(index.row()))
        self.types.activated.connect(lambda index: self._open(index.row(), 0))
        self.variants.activated.connect(lambda index: self._open(self.types.currentIndex().row(), index.row()))

    def renew(self, subject: Subject) -> None:
        self.context.threads.run(partial(_find, subject.dataset), self._show, replaces="songs")

    def _show(self, found: _Found) -> None:
        self._found, self.figure = found, overview.song_types(found.kinds)
        whole, variants = int(found.songs.whole.sum()), sum(len(kind.variants) for kind in found.kinds)
        text = f"{counted(whole, 'whole song')}: {counted(len(found.kinds), 'type')}, {counted(variants, 'variant')}."
        if broken := len(found.songs.whole) - whole:
            text += f" Left out: {counted(broken, 'song')} with an unlabelled sound or unchecked audio in or beside it."
        self.summary.setText(text)
        self.motifs.present(found.days)
        self.motifs.fit_rows(4)
        self.motifs.resizeColumnToContents(1)
        self.types.present(found.rows)
        if not self.types.currentIndex().isValid():
            self.types.selectRow(0)
        self._show_variants(self.types.currentIndex().row())

    def _show_variants(self, index: int) -> None:
        rows = []
        if self._found and index >= 0:
            kind, lengths = self._found.kinds[index], self._found.songs.syllables
            for text, songs in kind.variants.items():
                rows.append((text, f"{len(songs):,}", _share(len(songs), kind.songs), f"{lengths[songs[0]]:,}"))
        self.variants.present(rows)

    def _open(self, kind: int, variant: int) -> None:
        if found := self._found:
            song = list(found.kinds[kind].variants.values())[variant][0]
            first = found.dataset.sung[found.songs.first[song]]
            span = float(first["onset_s"]), float(found.songs.offset_s[song])
            self.context.show_in_label(Place(int(first["recording"]), span))


def _find(dataset: SongDataset) -> _Found:
    songs, kinds = syntax.songs(dataset), syntax.song_types(dataset)
    share = partial(_share, whole=int(songs.whole.sum()))
    rows = [(kind.text, f"{kind.songs:,}", share(kind.songs), f"{len(kind.variants):,}") for kind in kinds]
    return _Found(dataset, songs, kinds, rows, text_rows(by_day(dataset, "days"), BOUT_COLUMNS))


def _share(part: int, whole: int) -> str:
    return f"{100 * part / whole:.1f} %"
