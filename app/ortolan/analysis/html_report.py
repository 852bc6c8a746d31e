"""The report as one HTML file that needs nothing else: no scripts, and nothing fetched."""

import math
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from string import Template
from typing import Any, NamedTuple

from ortolan import __version__
from ortolan.analysis.song_dataset import SongDataset
from ortolan.analysis.tables import Table, by_day
from ortolan.io.places import resource


class Column(NamedTuple):
    heading: str
    form: str
    meaning: str = ""

    def text(self, value: Any) -> str:
        return "–" if isinstance(value, float) and math.isnan(value) else format(value, self.form)


DAY_COLUMNS = {
    "day": Column("Day", ""),
    "recordings_used": Column("Recordings", ",", "Those of which anything counts."),
    "syllables": Column("Syllables", ","),
    "proposed": Column("Proposed", ",", "Syllables that nobody has checked."),
    "songs": Column("Songs", ",", "Runs of syllables between long gaps."),
    "whole_songs": Column("Whole songs", ",", "With no unlabelled sound or audio that is left out in or beside them."),
    "song_types": Column("Song types", ",", "Different sequences among the whole songs, with repeats counted once."),
    "song_variants": Column("Variants", ",", "Different sequences among the whole songs."),
    "songs_per_clock_hour": Column(
        "Songs an hour", ",.1f", "By the clock: a recording stands for the time until the day’s next one starts."
    ),
    "syllables_per_song_s": Column("Syllables a second", ".2f", "Within songs."),
    "transition_entropy_bits": Column("Entropy (bits)", ".3f", "How uncertain the next syllable is, on average."),
}
"""How people are shown the table of days, here and in the window."""


def section(dataset: SongDataset, figures: Iterable[str]) -> str:
    """One individual's part, from its figures as SVG."""
    heading = "".join(f"<h2>{escape(name)}</h2>" for name in dataset.individuals if name)
    table = _table(by_day(dataset, "days"), DAY_COLUMNS)
    return f"<section>{heading}{table}{''.join(f'<figure>{figure}</figure>' for figure in figures)}</section>"


def page(title: str, dataset: SongDataset, notes: Sequence[str], sections: Iterable[str]) -> bytes:
    terms = (column for column in DAY_COLUMNS.values() if column.meaning)
    text = Template(resource("report.html").read_text(encoding="utf-8")).substitute(
        title=escape(title),
        coverage=escape(dataset.coverage),
        notes="".join(f"<li>{escape(note)}</li>" for note in notes),
        sections="\n".join(sections),
        terms="".join(f"<dt>{column.heading}</dt><dd>{column.meaning}</dd>" for column in terms),
        song_gap_ms=f"{1000 * dataset.song_gap_s:g}",
        version=__version__,
    )
    return text.encode(errors="replace")


def _table(table: Table, columns: Mapping[str, Column]) -> str:
    head = "".join(f"<th>{column.heading}</th>" for column in columns.values())
    cells = ([f"<td>{escape(column.text(value))}</td>" for value in table[key]] for key, column in columns.items())
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*cells, strict=True))
    return f'<div class="table"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'
