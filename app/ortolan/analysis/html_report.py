"""The report as one HTML file that needs nothing else: no scripts, and nothing fetched."""

import math
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from ortolan import __version__
from ortolan.analysis.song_dataset import SongDataset
from ortolan.analysis.tables import by_day
from ortolan.core.errors import BadFile
from ortolan.io.places import resource

_MOST_NOTES = 20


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


def page(title: str, dataset: SongDataset, problems: Sequence[BadFile], svgs: Mapping[str, Mapping[str, str]]) -> bytes:
    """`svgs` has each individual's figures."""
    notes = [f"{Path(problem.path).name}: {problem.cause}" for problem in problems[:_MOST_NOTES]]
    notes += [f"And {len(problems) - _MOST_NOTES:,} more."] * (len(problems) > _MOST_NOTES)
    terms = (column for column in DAY_COLUMNS.values() if column.meaning)
    text = Template(resource("report.html").read_text(encoding="utf-8")).substitute(
        title=escape(title),
        coverage=escape(dataset.coverage),
        notes="".join(f"<li>{escape(note)}</li>" for note in notes),
        sections="\n".join(_section(name, own, svgs.get(name, {}).values()) for name, own in dataset.by_individual()),
        terms="".join(f"<dt>{column.heading}</dt><dd>{column.meaning}</dd>" for column in terms),
        song_gap_ms=f"{1000 * dataset.song_gap_s:g}",
        version=__version__,
    )
    return text.encode(errors="replace")


def _section(individual: str, dataset: SongDataset, svgs: Iterable[str]) -> str:
    head = "".join(f"<th>{column.heading}</th>" for column in DAY_COLUMNS.values())
    body = "".join(f"<tr><td>{'</td><td>'.join(map(escape, row))}</td></tr>" for row in day_rows(dataset))
    table = f'<div class="table"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'
    figures = "".join(f"<figure>{svg[svg.index('<svg') :]}</figure>" for svg in svgs)
    return f"<section>{individual and f'<h2>{escape(individual)}</h2>'}{table}{figures}</section>"


def day_rows(dataset: SongDataset) -> list[tuple[str, ...]]:
    days = by_day(dataset, "days")
    return list(zip(*(map(column.text, days[key]) for key, column in DAY_COLUMNS.items()), strict=True))
