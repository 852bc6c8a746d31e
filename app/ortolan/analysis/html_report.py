"""The report as one HTML file that needs nothing else: no scripts, and nothing fetched."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from string import Template
from urllib.parse import quote

from ortolan import __version__
from ortolan.analysis.experiment_tables import feedback, measures
from ortolan.analysis.figures.catalogue import Analysis
from ortolan.analysis.renditions import TypeInContext
from ortolan.analysis.shown_tables import (
    BOUT_COLUMNS,
    DAY_COLUMNS,
    FEEDBACK_COLUMNS,
    Column,
    measure_rows,
    sharing_rows,
    text_rows,
)
from ortolan.analysis.song_dataset import SongDataset
from ortolan.analysis.tables import Table, by_day
from ortolan.io.places import resource

_MOST_SHARED = 60


def section(
    individual: str, dataset: SongDataset, asked: Analysis, pitched: Sequence[TypeInContext], svgs: Iterable[str]
) -> str:
    """One individual's part of the page."""
    days = by_day(dataset, "days")
    parts = [individual and f"<h2>{escape(individual)}</h2>", _columns(days, DAY_COLUMNS)]
    if any(days["motif"]) or dataset.roles:
        parts.append(_columns(days, BOUT_COLUMNS))
    if dataset.targets:
        parts.append(_columns(feedback(dataset, asked.contexts), FEEDBACK_COLUMNS))
    for each in pitched:
        if (shown := measure_rows(measures(dataset, [each], asked.choices, only=["pitch_hz"])))[1]:
            parts += [f"<h3>Fundamental frequency of {escape(each.name)} (Hz)</h3>", _table(*shown)]
    anchor = individual and f' id="{_anchor(individual)}"'
    return f"<section{anchor}>{''.join(parts)}{''.join(map(figure, svgs))}</section>"


def contents(individuals: Sequence[str]) -> str:
    links = [f'<a href="#{_anchor(name)}">{escape(name)}</a>' for name in individuals if name]
    return f"<p>Go to {', '.join(links)}.</p>" * (len(links) > 1)


def sharing_section(dataset: SongDataset) -> str:
    headings, rows = sharing_rows(dataset)
    title = "Song types by individual" + f" (the {_MOST_SHARED} most shared)" * (len(rows) > _MOST_SHARED)
    return f"<section><h2>{title}</h2>{_table(headings, rows[:_MOST_SHARED])}</section>"


def figure(svg: str) -> str:
    return f"<figure>{svg[svg.index('<svg') :]}</figure>"


def page(
    title: str, coverages: Sequence[str], warnings: Sequence[str], notes: Sequence[str], sections: Iterable[str]
) -> bytes:
    terms = (
        each for columns in (DAY_COLUMNS, BOUT_COLUMNS, FEEDBACK_COLUMNS) for each in columns.values() if each.meaning
    )
    text = Template(resource("report.html").read_text(encoding="utf-8")).substitute(
        title=escape(title),
        warnings="".join(f'<p class="warning">{escape(warning)}</p>' for warning in warnings),
        coverage="<br>".join(map(escape, coverages)),
        notes="".join(f"<li>{escape(note)}</li>" for note in notes),
        sections="\n".join(sections),
        terms="".join(f"<dt>{column.heading}</dt><dd>{column.meaning}</dd>" for column in terms),
        version=__version__,
    )
    return text.encode(errors="replace")


def _columns(table: Table, columns: Mapping[str, Column]) -> str:
    return _table([column.heading for column in columns.values()], text_rows(table, columns))


def _table(headings: Iterable[str], rows: Iterable[Sequence[str]]) -> str:
    head = "".join(f"<th>{escape(heading)}</th>" for heading in headings)
    body = "".join(f"<tr><td>{'</td><td>'.join(map(escape, row))}</td></tr>" for row in rows)
    return f'<div class="table"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'


def _anchor(name: str) -> str:
    return quote(name, errors="replace")
