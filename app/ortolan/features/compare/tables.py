"""A comparison in words and as CSV files."""

import codecs
import math
from pathlib import Path

import numpy as np

from ortolan.analysis.spreadsheet import csv_bytes
from ortolan.analysis.tables import Table
from ortolan.core.wording import counted
from ortolan.features.compare.comparison import KINDS, Comparison, DifferenceKind
from ortolan.io.export.own_files import own_files
from ortolan.io.export.writing import Written

NO_LABEL = "(no label)"
KIND_TITLES = {
    DifferenceKind.LABEL: "Another label",
    DifferenceKind.ONLY_FIRST: "Only in the first",
    DifferenceKind.ONLY_SECOND: "Only in the second",
    DifferenceKind.BOUNDS: "Bounds over 10 ms apart",
}


def summary(comparison: Comparison) -> list[str]:
    """The figures that papers report, in sentences."""
    differences = comparison.differences
    lines = [
        f"They agree on {comparison.agreement:.2%} of the {counted(comparison.sounds, 'sound')} that either labelled, "
        f"in {counted(len(differences.files), 'recording')}."
    ]
    if both := len(comparison.shifts_ms):
        kappa = "is undefined for one type" if math.isnan(comparison.kappa) else f"is {comparison.kappa:.3f}"
        (onset_ms, offset_ms), most_ms = comparison.shift_ms(50), comparison.shift_ms(95)
        lines += [
            f"Of the {both:,} that both labelled, {comparison.label_agreement:.2%} have the same label, "
            f"and Cohen’s kappa {kappa}.",
            f"Onsets lie a median of {onset_ms:.1f} ms apart, and offsets {offset_ms:.1f} ms "
            f"(95% within {most_ms[0]:.1f} and {most_ms[1]:.1f} ms).",
        ]
    kinds = [f"{KIND_TITLES[kind].lower()}, {count:,}" for kind in KINDS if (count := differences.count(kind))]
    return [*lines, f"{counted(len(differences), 'difference')}: {'; '.join(kinds)}." if kinds else "No differences."]


def write_comparison(comparison: Comparison, out: Path, overwrite: bool = False) -> Written:
    with own_files(out, "comparison", overwrite) as files:
        for name, table in (("differences", _differences), ("agreement", _agreement), ("confusion", _confusion)):
            data = csv_bytes(table(comparison))
            plain = data.removeprefix(codecs.BOM_UTF8)  # Only accents need the mark, and scripts stumble on it.
            files.put(f"{name}.csv", plain if plain.isascii() else data)
    return files.written


def _differences(comparison: Comparison) -> Table:
    differences, types = comparison.differences, np.array(comparison.types, object)
    return {
        "file": np.array(differences.files, object)[differences.recordings],
        "onset_s": differences.first["onset_s"],
        "offset_s": differences.first["offset_s"],
        "first": types[differences.first["label"]],
        "second": types[differences.second["label"]],
        "kind": np.array([kind.value for kind in KINDS], object)[differences.kinds],
    }


def _agreement(comparison: Comparison) -> Table:
    figures = {
        "recordings": len(comparison.differences.files),
        "sounds": comparison.sounds,
        "agreement": comparison.agreement,
        "labelled_by_both": len(comparison.shifts_ms),
        "label_agreement": comparison.label_agreement,
        "kappa": comparison.kappa,
        "kappa_of_all": comparison.kappa_of_all,
    }
    for name, percentile in (("median", 50), ("p95", 95)):
        figures[f"onset_{name}_ms"], figures[f"offset_{name}_ms"] = comparison.shift_ms(percentile)
    figures |= {kind.value: comparison.differences.count(kind) for kind in KINDS}
    names = {"first": np.array([comparison.first], object), "second": np.array([comparison.second], object)}
    return names | {name: np.array([value]) for name, value in figures.items()}


def _confusion(comparison: Comparison) -> Table:
    names = [NO_LABEL, *comparison.types[1:]]
    columns = {f"second: {name}": comparison.confusion[:, index] for index, name in enumerate(names)}
    return {"first": np.array(names, object)} | columns
