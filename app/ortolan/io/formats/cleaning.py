"""What holds for every format's rows: faulty ones are named and left out, and labels are tidy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ortolan.core.syllables import Annotation, State, Syllable
from ortolan.io.text import ENCODINGS, tidy

if TYPE_CHECKING:
    from ortolan.io.formats.base import SourceFile

MAX_TIME_S = 1e8
_ROWS_NAMED = 5


def cleaned(source: SourceFile, found: dict[str, Annotation], trim: bool) -> dict[str, Annotation]:
    """`trim` is false where a space can be a label."""
    if not source.unchanged:
        found = {name: _cleaned(source, name, each, trim) for name, each in found.items()}
        source.recorded = {key: list(_tidied(rows)) if trim else rows for key, rows in source.recorded.items()}
    if not source.text.isascii() and not source.answers.get("encoding"):
        source.notes += _encoding_notes(source, found)
    if faults := source.faults:
        # With most rows at fault, the columns do not mean what they seem to.
        if len(faults) > sum(len(tier.syllables) for each in found.values() for tier in (each, *each.tiers.values())):
            raise source.bad(faults[0])
        source.notes += [f"Left out {fault}." for fault in faults[:_ROWS_NAMED]]
        if len(faults) > _ROWS_NAMED:
            source.notes.append(f"{len(faults) - _ROWS_NAMED:,} more faulty rows were left out.")
    return found


def _encoding_notes(source: SourceFile, found: Mapping[str, Annotation]) -> list[str]:
    """Only Unicode says what it is, so a reading in any other encoding is named as the guess that it is."""
    labels = (row.label for each in found.values() for row in each.syllables if not row.label.isascii())
    if b"\0" in source.data[:200] or source.data.endswith(source.text.encode()) or not (label := next(labels, "")):
        return []
    return [
        f"It is not in UTF-8, and a label was read as '{label[:40]}'. If that is garbled, save the file as UTF-8, "
        f"or say --answer encoding={'|'.join(ENCODINGS)}."
    ]


def time_fault(onset_s: float, offset_s: float) -> str:
    """Empty if these can be a syllable's times."""
    if -MAX_TIME_S < onset_s <= offset_s < MAX_TIME_S:
        return ""
    fault = "ends before it begins" if offset_s < onset_s else "is not a time within a recording"
    return f"from {onset_s:g} to {offset_s:g} s {fault}"


def _cleaned(source: SourceFile, name: str, annotation: Annotation, trim: bool) -> Annotation:
    rows = tuple([row for row in annotation.syllables if -MAX_TIME_S < row[0] <= row[1] < MAX_TIME_S])
    if len(rows) < len(annotation.syllables):
        for place, row in enumerate(annotation.syllables, 1):
            if fault := time_fault(*row.span):
                which = f"syllable {place}{f' ({row.label[:40]})' if row.label else ''}{name and f' of {name}'}"
                source.leave_out(name, f"{which}: the syllable {fault}", row.span)
    tiers = {tier: _cleaned(source, name, each, trim) for tier, each in annotation.tiers.items()}
    return Annotation(tuple(_tidied(rows)) if trim else rows, annotation.checked, annotation.extras, tiers)


def _tidied(rows: Sequence[Syllable]) -> Sequence[Syllable]:
    changed = {label: tidy(label) for label in {row[2] for row in rows} if tidy(label) != label}
    if not changed:
        return rows
    return [
        row._replace(label=text, state=row.state if text or row.state is State.REJECTED else State.UNLABELLED)
        if (text := changed.get(row.label)) is not None
        else row
        for row in rows
    ]
