"""Files that look like labels and cannot be read. They are named, so that no one takes them for imported."""

import re
from pathlib import PurePosixPath

from ortolan.core.syllables import Annotation
from ortolan.io.formats import matfile
from ortolan.io.formats.base import Format, SourceFile
from ortolan.io.formats.column_names import ONSET, SURE_LABEL, header_of, rows_of_numbers
from ortolan.io.formats.plain_csv import TABLE_SUFFIXES, is_own_report, mentions_audio
from ortolan.io.tables import find_header

_AS_CSV = "save its table as CSV"
KINDS = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods", ".numbers"], ("a spreadsheet", _AS_CSV)),
    **dict.fromkeys([".aup", ".aup3"], ("an Audacity project", "export them from Audacity")),
    **dict.fromkeys([".rds", ".rda", ".rdata"], ("R's own data", _AS_CSV)),
    **dict.fromkeys([".parquet", ".feather"], ("a binary table", _AS_CSV)),
    ".sv": ("a Sonic Visualiser session", "export their layer as .svl"),
    ".data": ("perhaps AviaNZ's", _AS_CSV),
    ".jams": ("a JAMS file", _AS_CSV),
    ".lbl": ("an aplot label file", _AS_CSV),
    ".phn": ("a TIMIT transcription", _AS_CSV),
    ".rttm": ("an RTTM file", _AS_CSV),
    ".srt": ("a subtitle file", _AS_CSV),
    ".vtt": ("a subtitle file", _AS_CSV),
    ".collection": ("a Praat collection", "save each TextGrid on its own"),
}
_STRUCTURED = (".jsonl", ".ndjson", ".yaml", ".yml")
_ABOUT_LABELS = re.compile("label|annot|selection|syllable|segment|onset", re.IGNORECASE)
_HOLDS_TIMES = re.compile("onset|start|begin|segment|annotation", re.IGNORECASE)
_COPIES = (".bak", ".tmp", ".part", ".lock", ".zip", ".gz", ".png", ".jpg", ".pdf", ".svg", ".npz", ".npy", ".pfsx")
_HIDDEN_SUFFIX = re.compile(r"(selections\.txt|\.textgrid|\.not\.mat|\.eaf|\.svl|\.csv)\.[a-z]+$")
_OTHER_LABELS = re.compile(r"(label|annotation|selection)s?\.\w+$")


def by_name(name: str) -> bool:
    """Whether a file that no reader would look at may hold labels. `name` is in lower case."""
    suffix = PurePosixPath(name).suffix
    if suffix in _STRUCTURED or name.endswith(".csv.gz"):
        return not name.startswith("ortolan-")
    return suffix in KINDS or (
        suffix not in _COPIES and bool(_HIDDEN_SUFFIX.search(name) or _OTHER_LABELS.search(name))
    )


def _cause(source: SourceFile) -> str:
    name, suffix = source.path.name.lower(), source.suffix
    if suffix in KINDS:
        kind, remedy = KINDS[suffix]
        return f"is {kind}, which Ortolan does not read. If it holds labels, {remedy}"
    if suffix in TABLE_SUFFIXES:
        if not source.catalogue.recordings or source.picked:
            return ""
        about_audio = source.pair() or _ABOUT_LABELS.search(name) or mentions_audio(source)
        if about_audio and source.data and (not source.text or "\0" in source.text[:100]):
            return "is in no encoding that Ortolan reads. If it holds labels, save it as UTF-8"
        if not about_audio or find_header(source.text, _is_result):
            return ""
        if not (rows_of_numbers(source.text) or (suffix != ".txt" and find_header(source.text, _has_labels))):
            return ""
        return (
            "has rows of numbers, but nothing shows that they are a recording's onsets and offsets. "
            "If they are, name the columns file, onset_s, offset_s and label in a header row"
        )
    if suffix in (".json", ".xml", ".mat", *_STRUCTURED):
        words = " ".join(matfile.variable_names(source.data)) if matfile.is_mat(source.data) else source.text[:100_000]
        if source.picked or ((source.pair() or _ABOUT_LABELS.search(name)) and _HOLDS_TIMES.search(words)):
            return f"is laid out in a way that Ortolan does not read. If it holds labels, {_AS_CSV}"
    elif by_name(name) and not source.picked:
        remedy = "import it by hand or take that off its name" if header_of(source) else _AS_CSV
        return f"ends in {suffix}, so it was not read. If it holds labels, {remedy}"
    return ""


def _has_labels(keys: tuple[str, ...]) -> bool:
    return any(key in SURE_LABEL for key in keys) and any(key in ONSET or key.startswith("time") for key in keys)


def _is_result(keys: tuple[str, ...]) -> bool:
    return is_own_report(keys) or "individual" in keys


def _read(source: SourceFile) -> dict[str, Annotation]:
    if source.picked:
        raise source.bad(_cause(source))
    source.notes.append(f"{_cause(source)}.")
    return {}


FORMAT = Format("unread", "Unread file", "", lambda source: bool(_cause(source)), _read, reads_as="csv")
