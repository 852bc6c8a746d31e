"""The results of tests as tables of text, for the window and the command line alike."""

from typing import NamedTuple

from ortolan.learn.evaluation.caller_experiment import CallerExperiment
from ortolan.learn.evaluation.held_out import NOTHING, HeldOutReport
from ortolan.learn.evaluation.learning_curve import LearningCurves

_SYSTEMS = ("independent", "dependent", "adapted")


class TextRows(NamedTuple):
    header: list[str]
    rows: list[list[str]]


def percent(share: float) -> str:
    return f"{100 * share:.1f} %"


def describe_cell(true: str, found: str) -> str:
    if true == NOTHING:
        return f"extra, proposed as {found}"
    if found == NOTHING:
        return f"{true}, missed"
    return f"{true}, named rightly" if true == found else f"{true}, taken for {found}"


def matrix_cells(report: HeldOutReport) -> list[list[tuple[str, str]]]:
    """The (true, found) of each cell. The last row holds the extra sounds, and the last column the missed ones."""
    labels = [*report.labels, NOTHING]
    return [[(true, found) for found in labels] for true in labels]


def confusion_table(report: HeldOutReport) -> TextRows:
    """A row for each of the user's types: what the model called its syllables, then its error."""
    scores = {score.label: score for score in report.types}
    rows = []
    for cells in matrix_cells(report):
        true = cells[0][0]
        score = scores.get(true)
        error = percent(score.error) if score and score.tested else ""
        rows.append([true or "extra", *(f"{report.count(*cell) or ''}" for cell in cells), error])
    return TextRows(["", *report.labels, "missed", "error"], rows)


def examples_advice(report: HeldOutReport) -> str:
    """Blank if no type needs any."""
    by_advice: dict[str, list[str]] = {}
    for score in report.needing_examples():
        by_advice.setdefault(score.advice, []).append(score.label)
    needs = [f"{', '.join(names)} ({'each: ' * (len(names) > 1)}{advice})" for advice, names in by_advice.items()]
    return f"More examples are needed of {', '.join(needs)}." if needs else ""


def curve_table(result: LearningCurves) -> TextRows:
    columns = [
        [f"{100 * mean:.1f} ± {100 * deviation:.1f}" for mean, deviation in zip(one.mean, one.deviation, strict=True)]
        for one in result.curves
    ]
    rows = [[str(size), *cells] for size, *cells in zip(result.sizes, *columns, strict=True)]
    return TextRows(["songs", *(curve.method for curve in result.curves)], rows)


def amounts_table(result: CallerExperiment) -> TextRows:
    """A row for each share of an individual's own songs, and a column for each system."""
    first = result.curves[0]
    columns = [dict(zip(curve.shares, map(percent, curve.accuracy), strict=True)) for curve in result.curves]
    rows = [
        [f"{100 * share:.0f} %", f"{songs:.1f}", *(column.get(share, "") for column in columns)]
        for share, songs in zip(first.shares, first.songs, strict=True)
    ]
    return TextRows(["share", "own songs", *(curve.system for curve in result.curves)], rows)


def individuals_table(result: CallerExperiment) -> TextRows:
    rows = [
        [
            one.individual,
            *map(str, (one.adaptation_songs, one.test_songs, len(one.song_types), len(one.types))),
            *map(percent, (one.independent, one.dependent, one.adapted)),
        ]
        for one in (*result.individuals, result.total)
    ]
    return TextRows(["individual", "own songs", "test songs", "song types", "types", *_SYSTEMS], rows)


def song_types_table(result: CallerExperiment) -> TextRows:
    rows = [
        [one.song_type, str(one.count), *map(percent, (one.independent, one.dependent, one.adapted))]
        for one in result.song_types
    ]
    return TextRows(["song type", "songs", *_SYSTEMS], rows)


def adaptation_verdict(result: CallerExperiment) -> str:
    total, share = result.total, result.error_cut or 0.0
    cut = f" Adapting cut the first model's errors by {100 * share:.0f} %." if share > 0 else ""
    return (
        f"{result.measure.capitalize()} is {percent(total.independent)} with a model of the other individuals, "
        f"{percent(total.dependent)} with one of their own songs alone, and {percent(total.adapted)} adapted.{cut}"
    )
