"""Ortolan's own CSV, and any other table with onsets and offsets, such as BirdNET's and WhisperSeg's."""

import re

from ortolan.core.syllables import Annotation
from ortolan.io.formats import cells, tiers
from ortolan.io.formats.base import ExportItem, Format, SourceFile, TargetFile
from ortolan.io.formats.column_names import FILE, ONSET, header_of, is_audio_name, without_header
from ortolan.io.formats.columns import Columns, table_of
from ortolan.io.tables import find_header

_QUEUE = {"file", "reason"}
_OWN_REPORTS = (_QUEUE, {"recording", "individual"}, {"first", "second", "kind"})
"""Tables with these columns are Ortolan's review queue, results and comparisons, not anyone's labels."""
_VAGUE = {"start", "starttime", "begin", "from", "t0"}
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


def is_own_report(keys: tuple[str, ...]) -> bool:
    return any(report <= set(keys) for report in _OWN_REPORTS)


def mentions_audio(source: SourceFile) -> bool:
    return any(map(is_audio_name, re.split(r'[\s,;|"]+', source.text[:4000])))


def _recognises(source: SourceFile) -> bool:
    if header := header_of(source):
        keys = set(header.keys)
        if source.picked:
            return True
        if is_own_report(header.keys) or source.suffix not in (*TABLE_SUFFIXES, ".lab"):
            return False
        # A log of sessions also has a start and an end, so vague names count only beside a label or a recording.
        return not keys & _VAGUE or bool(keys & {"label", *FILE}) or source.pair() is not None or mentions_audio(source)
    if source.suffix not in TABLE_SUFFIXES:
        return False
    recording = source.pair()
    if (header := without_header(source)) and (source.picked or recording or {"file", "label"} <= set(header.keys)):
        return True
    if source.suffix == ".txt" or source.picked or recording is None:
        return source.picked and source.suffix != ".txt"
    named_for_audio = source.path.stem.casefold() == recording.rpartition("/")[2].casefold()
    return not source.data or named_for_audio or bool(find_header(source.text, _has_onset_and_label))


def _has_onset_and_label(keys: tuple[str, ...]) -> bool:
    return "label" in keys and any(key in ONSET for key in keys)


def _read(source: SourceFile) -> dict[str, Annotation]:
    header = header_of(source) or without_header(source)
    if header is None:
        if not source.data.strip():
            raise source.bad("is empty")
        raise source.bad(
            "has no columns for both the start and the end of a sound; name them onset_s and offset_s, "
            "or onset_s and duration_s, in a header row"
        )
    found = Columns(source, table_of(source, header))
    found.unchecked = set(header.keys) >= _QUEUE
    found.find_names()
    return found.annotations(found.syllables(*found.times()))


def _write(item: ExportItem, target: TargetFile) -> bytes:
    rows = cells.Rows(item)
    own: cells.Cells = {"onset_s": rows.onsets, "offset_s": rows.offsets, "label": rows.labels}
    own["confidence"], own["state"] = rows.states()
    own |= rows.bands() | rows.tiers(target) | rows.stated_channels() | rows.proposed()
    return cells.table_bytes(own | rows.user_columns([*own, *FILE]))


FORMAT = Format(
    "csv",
    "CSV",
    ".csv",
    _recognises,
    _read,
    _write,
    header_lines=1,
    holds_states=True,
    holds_bands=True,
    holds_columns=True,
    holds_channels=True,
    held_tiers=tiers.all_tiers,
    losses=cells.formula_losses,
    units_in_doubt=True,
)
