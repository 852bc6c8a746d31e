"""Converting annotation files whose audio need not be at hand."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from ortolan.api.batch import Outcome, ReadOptions, question
from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress, no_progress
from ortolan.io.audio.files import AUDIO_SUFFIXES, AudioInfo, probe
from ortolan.io.export.writing import ExportItem, Written, losses, write_annotations
from ortolan.io.formats.base import ASSUMED_RATE_HZ, NO_CHOICES
from ortolan.io.formats.registry import writable_format
from ortolan.io.importing.pairing import audio_paths
from ortolan.io.importing.reading import AnnotationFile, Catalogue, Choices, Question, read_annotation_file
from ortolan.project.importing import notmat_zero
from ortolan.project.importing.importer import Offer, OfferReason


@dataclass(frozen=True)
class Conversion:
    written: Written
    notes: tuple[str, ...]
    """What was guessed or noticed in reading, and what the new format drops."""
    questions: tuple[Question, ...]
    """What was guessed. `Choices.answers` settles it otherwise."""


def convert_file(
    source: Path,
    out: Path,
    format: str = "csv",
    *,
    choices: Choices = NO_CHOICES,
    zero_is_type: bool | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Conversion:
    """Write the annotations of `source` under the folder `out`, named for their recordings.

    Audio is looked for beside the file, and where the file says. Without it, `choices.rate_hz` gives the sample rate.
    """
    writable_format(format)
    reading, recordings = _read_with_audio(source, choices)
    items = _items(reading, recordings, format, choices.rate_hz, _zero_is_type([reading], zero_is_type))
    labels = sorted({row.label for item in items for row in item.annotation.syllables})
    guesses = [f"{question.text} Taken as: {question.guess}." for question in reading.questions]
    notes = (*guesses, *reading.notes, *losses(format, items, labels=labels))
    written = write_annotations(format, items, out, labels=labels, overwrite=overwrite, progress=progress)
    return Conversion(written, notes, reading.questions)


def convert_without_audio(
    folder: Path, files: Sequence[str], out: Path, format: str, overwrite: bool, read: ReadOptions, progress: Progress
) -> Outcome:
    """Convert the annotation files of a folder that has no recordings, keeping its sub-folders."""
    outcome, only, catalogue, readings = Outcome(), read.only_format(), Catalogue(folder, {}), []
    choices = Choices(read.answers, rate_hz=read.rate_hz)
    inner_out = out.resolve() if out.resolve() != folder and out.resolve().is_relative_to(folder) else None
    for done, file in enumerate(folder / name for name in files):
        progress("Reading labels", done, len(files))
        try:
            # With no audio to pair with, the plainest formats are known only when asked for.
            reading = read_annotation_file(file, catalogue, choices) or _if_picked(file, catalogue, choices, outcome)
            if reading and not (reading.own_export and inner_out and file.is_relative_to(inner_out)):
                readings.append(reading)
        except BadFile as problem:
            outcome.problems.append(problem)
    if not (readings or outcome.problems):
        raise BadFile(folder, "has neither recordings nor annotation files in it or in its sub-folders.")
    is_type, claims = _zero_is_type(readings, read.zero_is_type), defaultdict(list)
    for reading in readings:
        try:
            for item in _items(reading, {}, format, read.rate_hz, is_type):
                path = reading.path.parent.relative_to(folder) / item.path
                claims[path.with_suffix("")].append((reading, replace(item, path=path.as_posix())))
            outcome.notes += [f"{reading.path}: {note}" for note in reading.notes]
        except BadFile as problem:
            outcome.problems.append(problem)
    items, unsettled = [], {}
    for rivals in claims.values():
        rivals = [each for each in rivals if each[0].format == only] or rivals
        (reading, item), *others = [each for each in rivals if not each[0].own_export] or rivals
        if others or reading.questions:
            offer = Offer(
                reading, OfferReason.SEVERAL if others else OfferReason.UNCLEAR, tuple(other for other, _ in others)
            )
            unsettled[reading.path] = BadFile(reading.path, question(offer))
        else:
            items.append(item)
    labels = sorted({row.label for item in items for row in item.annotation.syllables})
    outcome.problems += unsettled.values()
    outcome.notes += losses(format, items, labels=labels)
    outcome.add(write_annotations(format, items, out, labels=labels, overwrite=overwrite, progress=progress))
    return outcome


def _if_picked(file: Path, catalogue: Catalogue, choices: Choices, outcome: Outcome) -> AnnotationFile | None:
    try:
        return read_annotation_file(file, catalogue, choices, picked=True)
    except BadFile as problem:
        outcome.notes.append(f"{problem}. It was passed over.")
        return None


def _zero_is_type(readings: Sequence[AnnotationFile], chosen: bool | None) -> bool:
    return bool(notmat_zero.looks_like_type(notmat_zero.marks_in(readings))) if chosen is None else chosen


def _items(
    reading: AnnotationFile,
    recordings: Mapping[str, AudioInfo],
    format: str,
    given_hz: float | None,
    zero_is_type: bool,
) -> list[ExportItem]:
    items = [ExportItem(path, recordings[path], annotation) for path, annotation in reading.annotations.items()]
    for path, (name, annotation) in zip(audio_paths(reading.unpaired), reading.unpaired.items(), strict=True):
        stated_hz = given_hz or reading.rates_hz.get(name)
        if writable_format(format).needs_rate and not stated_hz:
            cause = f"{format} counts time in samples; put {path} beside this file or give its rate"
            raise BadFile(reading.path, cause)
        rate_hz = stated_hz or ASSUMED_RATE_HZ
        frames = math.ceil(max([0, *(row.offset_s for row in annotation.syllables)]) * rate_hz)
        items.append(
            ExportItem(path, AudioInfo(rate_hz, frames, 1, datetime.min), annotation, rate_known=bool(stated_hz))
        )
    return [
        replace(item, annotation=notmat_zero.read_as_decided(reading, item.annotation, zero_is_type)) for item in items
    ]


def _read_with_audio(source: Path, choices: Choices) -> tuple[AnnotationFile, dict[str, AudioInfo]]:
    folder = source.parent
    recordings = _probed(folder, [*folder.glob("*"), *folder.glob("[Ww]ave/*")])
    reading = _read(source, recordings, choices)
    named = [Path(name) for name in reading.unpaired]
    if further := _probed(folder, [folder / path for path in named if not path.anchor and ".." not in path.parts]):
        recordings |= further
        reading = _read(source, recordings, choices)
    return reading, recordings


def _read(source: Path, recordings: dict[str, AudioInfo], choices: Choices) -> AnnotationFile:
    reading = read_annotation_file(source, Catalogue(source.parent, recordings), choices, picked=True)
    if reading is None:
        raise BadFile(source, "is not an annotation file in any format that Ortolan reads")
    return reading


def _probed(folder: Path, paths: Iterable[Path]) -> dict[str, AudioInfo]:
    """Audio that cannot be read is as good as absent."""
    recordings = {}
    for path in paths:
        if path.suffix.lower() in AUDIO_SUFFIXES and "\0" not in str(path):
            with suppress(BadFile):
                recordings[path.relative_to(folder).as_posix()] = probe(path)
    return recordings
