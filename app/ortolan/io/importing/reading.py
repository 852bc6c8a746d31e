"""Imports: recognise a file by its content, pair it with recordings, and restore what a manifest knows."""

import stat
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from statistics import median

from ortolan.core.errors import BadFile
from ortolan.core.spans import Span, union
from ortolan.core.syllables import Annotation, State, Syllable, in_time_order
from ortolan.io.audio.files import AudioInfo
from ortolan.io.export.manifest_entries import digest_of
from ortolan.io.formats.base import NO_CHOICES, Choices, Format, Question, SourceFile, rescaled
from ortolan.io.formats.registry import FORMATS, may_be_annotation, recognise
from ortolan.io.importing import vouching
from ortolan.io.importing.nesting import NESTED, split_if_nested
from ortolan.io.importing.pairing import Catalogue, without_rivals
from ortolan.io.importing.restoring import CHANGES, NO_EVIDENCE, FileEvidence, Lineage, Restorer
from ortolan.io.importing.states import Rename
from ortolan.io.read_ahead import read_ahead

__all__ = ["AnnotationFile", "Catalogue", "Choices", "Question", "may_be_annotation", "read_annotation_file"]

DERIVED = " (derived)"
"""Ends the name of an exported tier that was computed from the syllables. It is not read back."""
MAX_FILE_BYTES = 1 << 30
RECOGNISED_BY_BYTES = 1 << 20
_FILES_AT_ONCE = 32
"""So many are read before the manifests above them are looked at again."""
_PAST_THE_END_S = 0.05
_ROWS_TO_JUDGE_BY = 5000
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
    """Those that `Choices` did not answer."""
    notes: tuple[str, ...]
    digest: str
    own_export: bool = False
    """Whether the file is as a manifest recorded it."""
    origin: str = ""
    """The project that exported it, even if it was edited since."""
    rates_hz: Mapping[str, float] = field(default_factory=dict)
    """The sample rates that the file states for unpaired names."""
    lineages: Mapping[tuple[str, str], Lineage] = field(default_factory=dict)
    """By recording and tier, for the rows that are known to come from an export."""
    holes: Mapping[str, Sequence[Span]] = field(default_factory=dict)
    """By recording, where faulty rows were left out."""
    renames: frozenset[Rename] = frozenset()
    """The types of which all proposals were renamed since the export."""
    corrections: frozenset[Rename] = frozenset()
    has_states: bool = False
    """Whether its rows say what they are, as an export's do. Another export may since have taken its name."""
    disowned: bool = False
    """Whether the user says that its labels are a program's guesses."""

    @property
    def is_unclear(self) -> bool:
        """Whether it must wait for an answer. Other questions leave the rows in a form that is safe to import."""
        return any(question.key not in (CHANGES, NESTED) for question in self.questions)

    @property
    def layers(self) -> list[tuple[str, str]]:
        """The recordings and tiers that it speaks of. The main tier is blank."""
        return [
            (path, tier)
            for path, found in self.annotations.items()
            for tier in [*([""] if speaks_of_syllables(found) else []), *found.tiers]
        ]


def speaks_of_syllables(annotation: Annotation) -> bool:
    """A file for another tier does not, while an empty table may."""
    return bool(annotation.syllables or annotation.checked or (annotation.checked is None and not annotation.tiers))


def read_annotation_file(
    path: Path,
    catalogue: Catalogue,
    choices: Choices = NO_CHOICES,
    recording: str | None = None,
    *,
    picked: bool = False,
    evidence: FileEvidence = NO_EVIDENCE,
    data: bytes | None = None,
) -> AnnotationFile | None:
    """None if this is no annotation file; `BadFile` if it is a broken one. `recording` pairs it by hand.

    A file that was paired or `picked` by hand is not passed over for looking like something else.
    `data` is its content, if `contents` has given that.
    """
    picked = picked or recording is not None
    if data is None:
        data = _load(path, catalogue, picked)
        catalogue.manifests.expire()
    if data is None:
        return None
    digest = digest_of(data)
    entries = [entry for entry in catalogue.manifests.entries(path, digest) if entry.format in FORMATS]
    entry = entries[0] if entries else None
    own_export = entry is not None and entry.digest == digest
    exported = {record.name: record.path for record in entry.records} if entry else {}
    answers = {
        **vouching.checked_answers(choices),
        **(entry.answers if entry else {}),
        **({"time_unit": "seconds"} if own_export else {}),
    }
    source = SourceFile(
        path, data, catalogue, answers, picked, recording, choices.rate_hz, exported, entry is not None, own_export
    )
    format = FORMATS.get(entry.format) if entry and (own_export or not data.strip()) else recognise(source)
    if format is None:
        return None
    found = format.read(source)
    if entry and format.join and own_export:
        found = {**{record.name: Annotation() for record in entry.records if not record.tier}, **found}
    source.single = len(found) == 1
    restorer = Restorer(source, format, entries, evidence)
    paired: dict[str, Annotation] = {}
    unpaired: dict[str, Annotation] = {}
    lineages: dict[tuple[str, str], Lineage] = {}
    holes: dict[str, list[Span]] = {}
    for name, audio in without_rivals({name: source.pair(name) for name in found}).items():
        annotation, known = _restored(source, format, restorer, found[name], name, audio)
        if audio is None:
            unpaired[name or path.name] = annotation
        else:
            paired[audio] = _merged(paired[audio], annotation) if audio in paired else annotation
            lineages.update({(audio, tier): lineage for tier, lineage in known.items()})
            slowed = catalogue.recordings[audio].expansion if format.playback_time else 1
            holes.setdefault(audio, []).extend((a / slowed, b / slowed) for a, b in source.holes.get(name, ()))
    if not own_export and found:
        catalogue.manifests.check_undamaged(path)
    if recording is not None and found and recording not in paired:
        raise BadFile(path, f"holds the labels of {len(found)} recordings, and {recording} is not one of them")
    return AnnotationFile(
        path,
        format.recognised_as,
        paired,
        unpaired,
        tuple(source.questions.values()),
        tuple(dict.fromkeys(source.notes)),
        digest,
        own_export,
        entry.origin if entry and own_export else next((each.origin for each in lineages.values()), ""),
        {name or path.name: rate for name, rate in source.rates_hz.items()},
        lineages,
        holes,
        frozenset(restorer.renames),
        frozenset(restorer.corrections),
        bool(source.recorded or source.vouched),
        answers.get(vouching.LABELS_ARE) == vouching.GUESSES,
    )


def _restored(
    source: SourceFile, format: Format, restorer: Restorer, raw: Annotation, name: str, audio: str | None
) -> tuple[Annotation, dict[str, Lineage]]:
    """One recording's rows in real seconds and their true states, and the export that each tier came from."""
    info = source.catalogue.recordings[audio] if audio else None
    real, layers, lineages = _in_real_seconds(source, format, raw, info), {}, {}
    proposed = State.PROPOSED
    drawn = [tier for tier in dict.fromkeys([*raw.tiers, *restorer.tiers(name)]) if not tier.endswith(DERIVED)]
    for tier in ["", *drawn]:
        before, layer = (each.tiers.get(tier, Annotation()) if tier else each for each in (raw, real))
        rows = enumerate(before.syllables) if source.vouched else ()
        vouched = {index for index, row in rows if row[:2] in source.vouched and row.state is not proposed}
        recorded = source.recorded.get(
            (name, tier), None if raw.syllables or not tier else source.recorded.get((name, ""))
        )
        recorded = recorded and [row for row in recorded if row.label]  # Naming a mark is always a person's work.
        if recorded and info and format.playback_time and info.expansion != 1:
            recorded = list(rescaled(Annotation(tuple(recorded)), 1 / info.expansion).syllables)
        layer, lineage = restorer.restore(layer, name, tier, audio or name, recorded, vouched)
        layer = replace(layer, syllables=in_time_order(layer.syllables))
        layers[tier] = vouching.as_the_user_says(source, layer, bool(raw.tiers) and not tier)
        if lineage:  # The user's word is news, even on rows that no one has edited.
            lineages[tier] = (
                lineage if layers[tier] == layer else lineage._replace(unedited=frozenset(), complete=False)
            )
    annotation = replace(layers.pop(""), tiers=layers)
    return annotation if lineages or layers else split_if_nested(source, annotation), lineages


def contents(sizes: Mapping[Path, int], catalogue: Catalogue) -> Generator[tuple[Path, bytes | None]]:
    """Each file with its `data` for `read_annotation_file`. None leaves it to that, which says what is wrong."""

    def read(path: Path) -> bytes | None:
        if (size := sizes[path]) <= RECOGNISED_BY_BYTES:
            with suppress(OSError), path.open("rb") as file:
                return data if len(data := file.read(size + 1)) <= size else None
        return None

    with closing(read_ahead(read, sizes)) as found:
        while batch := list(islice(found, _FILES_AT_ONCE)):
            catalogue.manifests.expire()
            yield from ((path, data if isinstance(data, bytes) else None) for path, data in batch)


def _load(path: Path, catalogue: Catalogue, picked: bool) -> bytes | None:
    """The content, unless the start of a large file shows that it is something else."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise BadFile(path, "is not a file")
        with path.open("rb") as file:
            if (size := status.st_size) <= RECOGNISED_BY_BYTES:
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


def _in_real_seconds(source: SourceFile, format: Format, annotation: Annotation, info: AudioInfo | None) -> Annotation:
    if info and format.playback_time and info.expansion != 1:
        annotation = rescaled(annotation, 1 / info.expansion, bands=True)
    if not annotation.syllables:
        return annotation
    if format.units_in_doubt and (factor := _unit_s(source, annotation.syllables, info)) != 1:
        annotation = rescaled(annotation, factor)
    if info and max([row.onset_s for row in annotation.syllables]) > info.duration_s + _PAST_THE_END_S:
        source.notes.append("Some syllables lie past the end of the audio. Is it cut short, or another recording?")
    return annotation


def _unit_s(source: SourceFile, rows: Sequence[Syllable], info: AudioInfo | None) -> float:
    """Seconds, unless the times make no sense as seconds and do in another unit."""
    last = max([row.offset_s for row in rows]) if info else 0
    if info and last <= info.duration_s * 1.5 + _PAST_THE_END_S:
        return 1
    some = rows[:: len(rows) // _ROWS_TO_JUDGE_BY + 1]
    length = median([row.offset_s - row.onset_s for row in some if row.offset_s > row.onset_s] or [0])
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


def _merged(first: Annotation, second: Annotation) -> Annotation:
    """Two spellings of one recording's name in the same file."""
    spans = [annotation.checked for annotation in (first, second) if annotation.checked is not None]
    checked = union(span for part in spans for span in part) if spans else None
    both = {name: _merged(first.tiers[name], tier) for name, tier in second.tiers.items() if name in first.tiers}
    rows, tiers = in_time_order([*first.syllables, *second.syllables]), {**first.tiers, **second.tiers, **both}
    return replace(first, syllables=rows, checked=checked, tiers=tiers)
