"""Imports: recognise a file by its content, pair it with recordings, and restore what a manifest knows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median

from ortolan.core.errors import BadFile
from ortolan.core.spans import WHOLE, Span, contains, union
from ortolan.core.syllables import Annotation, State, Syllable, in_time_order
from ortolan.io.audio.files import AudioInfo
from ortolan.io.export.manifest import ManifestEntry, Record, digest_of
from ortolan.io.formats.base import NO_CHOICES, Choices, Format, Question, SourceFile, rescaled
from ortolan.io.formats.registry import FORMATS, recognise
from ortolan.io.importing.pairing import Catalogue, bare_stem, without_rivals
from ortolan.io.importing.states import restore_proposals

__all__ = ["AnnotationFile", "Catalogue", "Choices", "Question", "may_be_annotation", "read_annotation_file"]

ANNOTATION_SUFFIXES = (".csv", ".tsv", ".txt", ".mat", ".textgrid", ".lab", ".mlf", ".xml")
MAX_FILE_BYTES = 1 << 30
MAX_TIME_S = 1e8
RECOGNISED_BY_BYTES = 1 << 20
_PAST_THE_END_S = 0.05
_UNLIKELY_SYLLABLE_S = 20
"""Without audio to compare with, many syllables this long suggest milliseconds."""


@dataclass(frozen=True)
class AnnotationFile:
    path: Path
    format: str
    annotations: dict[str, Annotation]
    """By recording."""
    unpaired: dict[str, Annotation]
    """By the name that the file gives the audio, or else by the file's own name."""
    questions: tuple[Question, ...]
    """Those that `Choices` did not answer. The annotations follow their best guesses."""
    notes: tuple[str, ...]
    digest: str
    own_export: bool = False
    """Whether the file is as a manifest recorded it."""
    origin: str = ""
    """The project that exported it, even if it was edited since."""
    rates_hz: Mapping[str, float] = field(default_factory=dict)
    """The sample rates that the file states for unpaired names."""


def may_be_annotation(name: str) -> bool:
    """By the name alone. Hidden files, such as the `._` twins of macOS, and Office's lock files are not."""
    return name.lower().endswith(ANNOTATION_SUFFIXES) and not Path(name).name.startswith((".", "~$"))


def read_annotation_file(
    path: Path,
    catalogue: Catalogue,
    choices: Choices = NO_CHOICES,
    recording: str | None = None,
    *,
    picked: bool = False,
) -> AnnotationFile | None:
    """None if this is no annotation file; `BadFile` if it is a broken one. `recording` pairs it by hand.

    A file that was paired or `picked` by hand is not passed over for looking like something else.
    """
    picked = picked or recording is not None
    data = _load(path, catalogue, picked)
    if data is None:
        return None
    digest = digest_of(data)
    entries = catalogue.manifests.entries(path, digest)
    entry = entries[0] if entries else None
    own_export = entry is not None and entry.digest == digest
    exported = {record.name: record.path for record in entry.records} if entry else {}
    answers = {
        **choices.answers,
        **(entry.answers if entry else {}),
        **({"time_unit": "seconds"} if own_export else {}),
    }
    source = SourceFile(
        path, data, catalogue, answers, picked, recording, choices.rate_hz, exported, entry is not None, own_export
    )
    format = FORMATS.get(entry.format) if entry and (own_export or not data.strip()) else recognise(source)
    if format is None:
        return None
    if not own_export:
        catalogue.manifests.check_undamaged(path)
    found = format.read(source)
    if entry and format.join:
        found = {**{record.name: Annotation() for record in entry.records if own_export}, **found}
    records = _Records(entries)
    elsewhere = [] if entry or format.holds_states else catalogue.manifests.moved(path)
    moved = [(each, _Records([each])) for each in elsewhere]
    source.single = len(found) == 1
    paired: dict[str, Annotation] = {}
    unpaired: dict[str, Annotation] = {}
    for name, audio in without_rivals({name: source.pair(name) for name in found}).items():
        annotation = _in_real_seconds(source, format, found[name], catalogue.recordings[audio] if audio else None)
        if entry and (known := records.of(name)):
            annotation = _restore(source, annotation, entry, known)
        annotation = _restore_if_moved(source, annotation, name, moved)
        annotation = _with_checked_spans(source, annotation, choices.all_checked)
        if audio is None:
            unpaired[name or path.name] = annotation
        else:
            paired[audio] = _merged(paired[audio], annotation) if audio in paired else annotation
    if recording is not None and found and recording not in paired:
        raise BadFile(path, f"holds the labels of {len(found)} recordings, and {recording} is not one of them")
    rates = {name or path.name: rate for name, rate in source.rates_hz.items()}
    questions, notes = tuple(source.questions.values()), tuple(dict.fromkeys(source.notes))
    name, origin = format.recognised_as, entry.origin if entry else ""
    return AnnotationFile(path, name, paired, unpaired, questions, notes, digest, own_export, origin, rates)


def _load(path: Path, catalogue: Catalogue, picked: bool) -> bytes | None:
    """The content, unless the start of a large file shows that it is something else."""
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise BadFile(path, "is not a file")
        with path.open("rb") as file:
            if size <= RECOGNISED_BY_BYTES:
                return file.read()
            if (
                recognise(SourceFile(path, file.read(RECOGNISED_BY_BYTES), catalogue, {}, picked, is_start=True))
                is None
            ):
                return None
            if size > MAX_FILE_BYTES:
                raise BadFile(path, f"is larger than {MAX_FILE_BYTES >> 30} GB, the limit for an annotation file")
            file.seek(0)
            return file.read()
    except OSError as error:
        raise BadFile(path, f"cannot be read: {error.strerror or error}") from error


class _Records:
    """What the manifest says of each name in a file, even if someone has since changed the folders in those names."""

    def __init__(self, entries: Sequence[ManifestEntry]) -> None:
        self._by_name: dict[str, list[Record]] = {}
        self._by_stem: dict[str, list[Record]] = {}
        for record in (record for entry in entries for record in entry.records):
            self._by_name.setdefault(record.name, []).append(record)
            self._by_stem.setdefault(bare_stem(record.name), []).append(record)

    def of(self, name: str) -> list[Record]:
        if known := self._by_name.get(name) or self._by_name.get(""):
            return known
        alike = self._by_stem.get(bare_stem(name), [])
        if len({record.path for record in alike}) > 1:
            return [record._replace(checked=(), rejected=()) for record in alike]
        return alike


def _in_real_seconds(source: SourceFile, format: Format, annotation: Annotation, info: AudioInfo | None) -> Annotation:
    if not annotation.syllables:
        return annotation
    if info and format.playback_time and info.expansion != 1:
        annotation = rescaled(annotation, 1 / info.expansion, bands=True)
    if format.units_in_doubt and (factor := _unit_s(source, annotation.syllables, info)) != 1:
        annotation = rescaled(annotation, factor)
    if info and max(row.onset_s for row in annotation.syllables) > info.duration_s + _PAST_THE_END_S:
        source.notes.append("Some syllables lie past the end of the audio. Is it cut short, or another recording?")
    return annotation


def _unit_s(source: SourceFile, rows: Sequence[Syllable], info: AudioInfo | None) -> float:
    """Seconds, unless the times make no sense as seconds and do in another unit."""
    last = max(row.offset_s for row in rows)
    if info and last <= info.duration_s * 1.5 + _PAST_THE_END_S:
        return 1
    length = median([row.offset_s - row.onset_s for row in rows if row.offset_s > row.onset_s] or [0])
    units = {"seconds": 1.0, "milliseconds": 0.001}
    if info is None:
        if len(rows) < 10 or not _UNLIKELY_SYLLABLE_S <= length <= 1000:
            return 1
        why, guess = f"Most syllables would last about {length:.0f} s", "milliseconds"
    else:
        units["samples"] = 1 / info.rate_hz
        fitting = [
            name
            for name, unit_s in units.items()
            if last * unit_s <= info.duration_s + _PAST_THE_END_S
            and (length * unit_s >= 0.002 if length else last * unit_s >= info.duration_s / 100)
        ]
        if not fitting:
            return 1
        why, guess = f"The times run to {last:g}, but the recording lasts {info.duration_s:.1f} s", fitting[0]
    return units[source.ask("time_unit", f"{why}. What unit are the times in?", list(units), guess)]


def _restore(source: SourceFile, annotation: Annotation, entry: ManifestEntry, records: list[Record]) -> Annotation:
    """Put back true labels, states, rejections and checked spans. After a killed export there can be two records."""
    record, rows = records[0], list(annotation.syllables)
    names, blanks = entry.names, record.blanks
    if source.names_restored:  # A `-` is then a type of that name, since the file's own blanks are already blank.
        names, blanks = {}, {text: was for text, was in blanks.items() if text not in names.values()}
    if names or blanks:
        rows = [_true_label(row, names, blanks) for row in rows]
    proposals = [proposal for each in records for proposal in each.proposals(source.path)]
    if not source.unchanged and _from_another_export(rows, proposals):
        return annotation
    if proposals:
        verified = [row for row in rows if row.state is State.PROPOSED] if source.proposals_verified else []
        rows = restore_proposals(rows, proposals, source.vouched)
        if verified:
            rows = restore_proposals(rows, [*(row for row in rows if row.state is State.PROPOSED), *verified])
    if record.pinned:
        # A format's own rounding can tip a time into the next step.
        pinned = {(a + i, b + j) for a, b in map(_steps, record.pinned) for i in (-1, 0, 1) for j in (-1, 0, 1)}
        rows = [row._replace(pinned=_steps(row.span) in pinned) for row in rows]
    rejected: Sequence[Syllable] = record.rejected
    if rejected and not source.unchanged:  # Drawing a syllable over a rejection lifts it.
        drawn = union(row.span for row in rows if row.state is State.CONFIRMED)
        rejected = [row for row in rejected if not contains(drawn, row.middle_s)]
    checked = record.checked if record.checked is not None else () if proposals else annotation.checked
    return Annotation((*rows, *rejected), checked, annotation.extras)


def _restore_if_moved(
    source: SourceFile, annotation: Annotation, name: str, moved: Sequence[tuple[ManifestEntry, _Records]]
) -> Annotation:
    """An export that was moved and then edited is known by its name, and by still having half of its proposals."""
    for entry, records in moved:
        if known := records.of(name):
            restored = _restore(source, annotation, entry, known)
            left = sum(row.state is State.PROPOSED for row in restored.syllables)
            if left and 2 * left >= min(len(known[0].proposals(source.path)), len(annotation.syllables)):
                return restored
    return annotation


def _steps(span: Span) -> tuple[float, float]:
    return round(span[0] * 1e5, 0), round(span[1] * 1e5, 0)


def _true_label(row: Syllable, names: Mapping[str, str], blanks: Mapping[str, str]) -> Syllable:
    if row.label in blanks:
        return row._replace(label="", state=State.UNLABELLED, placeholder=blanks[row.label])
    return row._replace(label=names[row.label]) if row.label in names else row


def _from_another_export(rows: Sequence[Syllable], proposals: Sequence[Syllable]) -> bool:
    """Whether the file was replaced by other output: editing a row leaves its confidence, a new model does not."""
    known = {proposal.confidence for proposal in proposals}
    stated = [round(row.confidence, 4) in known for row in rows if row.confidence is not None]
    return 2 * sum(stated) < len(stated)


def _with_checked_spans(source: SourceFile, annotation: Annotation, all_checked: bool) -> Annotation:
    rows, checked = in_time_order(annotation.syllables), annotation.checked
    for row in rows:
        if not -MAX_TIME_S < row.onset_s <= row.offset_s < MAX_TIME_S:
            fault = "ends before it begins" if row.offset_s < row.onset_s else "is not a time within a recording"
            raise source.bad(f"the syllable from {row.onset_s:g} to {row.offset_s:g} s {fault}")
    proposed = any(row.state is State.PROPOSED for row in rows)
    if all_checked and (proposed or source.in_manifest or checked is None):
        accepted = (r._replace(state=State.CONFIRMED, confidence=None, unfamiliar=False) for r in rows)
        rows = tuple(new if old.state is State.PROPOSED else old for old, new in zip(rows, accepted, strict=True))
        checked = (WHOLE,)
    elif proposed and checked is None:
        checked = ()
    return Annotation(rows, checked, annotation.extras)


def _merged(first: Annotation, second: Annotation) -> Annotation:
    """Two spellings of one recording's name in the same file."""
    spans = [annotation.checked for annotation in (first, second) if annotation.checked is not None]
    checked = union(span for part in spans for span in part) if spans else None
    return replace(first, syllables=in_time_order(first.syllables + second.syllables), checked=checked)
