"""Converting annotation files whose audio need not be at hand."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress, no_progress
from ortolan.features.outcome import Outcome, ReadOptions
from ortolan.io.audio.files import AUDIO_SUFFIXES, AudioInfo, probe
from ortolan.io.export.writing import ExportItem, write_annotations
from ortolan.io.formats.base import ASSUMED_RATE_HZ
from ortolan.io.formats.registry import writable_format
from ortolan.io.importing.pairing import audio_paths
from ortolan.io.importing.reading import AnnotationFile, Catalogue, Choices, read_annotation_file
from ortolan.project.importing import notmat_zero
from ortolan.project.importing.importer import Offer, OfferReason


def convert_file(
    source: Path,
    out: Path,
    format: str = "csv",
    overwrite: bool = False,
    read: ReadOptions = ReadOptions(),
    progress: Progress = no_progress,
) -> Outcome:
    """Write the annotations of `source` under the folder `out`, named for their recordings.

    Audio is looked for beside the file, and where the file says. Without it, `read.rate_hz` gives the sample rate.
    """
    file, recordings = _read_with_audio(source, Choices(read.answers, rate_hz=read.rate_hz))
    items = _items(file, recordings, format, read.rate_hz, _zero_is_type([file], read.zero_is_type))
    guesses = [f"{question.text} Taken as: {question.guess}." for question in file.questions]
    return _write(items, out, format, overwrite, Outcome(notes=[*guesses, *file.notes]), progress)


def convert_without_audio(
    folder: Path, names: Sequence[str], out: Path, format: str, overwrite: bool, read: ReadOptions, progress: Progress
) -> Outcome:
    """Convert the annotation files of a folder that has no recordings, keeping its sub-folders."""
    outcome, only, catalogue, files = Outcome(), read.only_format(), Catalogue(folder, {}), []
    choices = Choices(read.answers, rate_hz=read.rate_hz)
    inner_out = out.resolve() if out.resolve() != folder and out.resolve().is_relative_to(folder) else None
    for done, path in enumerate(folder / name for name in names):
        progress("Reading labels", done, len(names))
        try:
            # With no audio to pair with, the plainest formats are known only when asked for.
            file = read_annotation_file(path, catalogue, choices) or _if_picked(path, catalogue, choices, outcome)
            if file and not (file.own_export and inner_out and path.is_relative_to(inner_out)):
                files.append(file)
        except BadFile as problem:
            outcome.problems.append(problem)
    if not (files or outcome.problems):
        raise BadFile(folder, "has neither recordings nor annotation files in it or in its sub-folders.")
    is_type, claims = _zero_is_type(files, read.zero_is_type), defaultdict(list)
    for file in files:
        try:
            for item in _items(file, {}, format, read.rate_hz, is_type):
                path = file.path.parent.relative_to(folder) / item.path
                claims[path.with_suffix("")].append((file, replace(item, path=path.as_posix())))
            outcome.notes += [f"{file.path}: {note}" for note in file.notes]
        except BadFile as problem:
            outcome.problems.append(problem)
    items, unsettled = [], {}
    for rivals in claims.values():
        rivals = [each for each in rivals if each[0].format == only] or rivals
        (file, item), *others = [each for each in rivals if not each[0].own_export] or rivals
        if others or file.questions:
            offer = Offer(
                file, OfferReason.SEVERAL if others else OfferReason.UNCLEAR, tuple(other for other, _ in others)
            )
            unsettled[file.path] = BadFile(file.path, question(offer))
        else:
            items.append(item)
    outcome.problems += unsettled.values()
    return _write(items, out, format, overwrite, outcome, progress)


def question(offer: Offer) -> str:
    """What a command says in place of an offer that only a person can settle."""
    if offer.rivals:
        others = ", ".join(f"{rival.path.name} ({rival.format})" for rival in offer.rivals[:5])
        alike = all(rival.format == offer.reading.format for rival in offer.rivals)
        remedy = "Move all but one away." if alike else "Choose with --from FORMAT."
        return f"({offer.reading.format}) labels the same recording as {others}. {remedy}"
    asked = (f"{each.text} Say with --answer {each.key}={'|'.join(each.options)}" for each in offer.reading.questions)
    return f"{offer.reason}. {' '.join(asked)}"


def _write(
    items: list[ExportItem], out: Path, format: str, overwrite: bool, outcome: Outcome, progress: Progress
) -> Outcome:
    labels = sorted({row.label for item in items for row in item.annotation.syllables})
    outcome.add(write_annotations(format, items, out, labels=labels, overwrite=overwrite, progress=progress))
    return outcome


def _if_picked(path: Path, catalogue: Catalogue, choices: Choices, outcome: Outcome) -> AnnotationFile | None:
    try:
        return read_annotation_file(path, catalogue, choices, picked=True)
    except BadFile as problem:
        outcome.notes.append(f"{problem}. It was passed over.")
        return None


def _zero_is_type(files: Sequence[AnnotationFile], chosen: bool | None) -> bool:
    return bool(notmat_zero.looks_like_type(notmat_zero.marks_in(files))) if chosen is None else chosen


def _items(
    file: AnnotationFile,
    recordings: Mapping[str, AudioInfo],
    format: str,
    given_hz: float | None,
    zero_is_type: bool,
) -> list[ExportItem]:
    items = [ExportItem(path, recordings[path], annotation) for path, annotation in file.annotations.items()]
    for path, (name, annotation) in zip(audio_paths(file.unpaired), file.unpaired.items(), strict=True):
        stated_hz = given_hz or file.rates_hz.get(name)
        if writable_format(format).needs_rate and not stated_hz:
            cause = f"{format} counts time in samples; put {path} beside this file or give its rate"
            raise BadFile(file.path, cause)
        rate_hz = stated_hz or ASSUMED_RATE_HZ
        frames = math.ceil(max([0, *(row.offset_s for row in annotation.syllables)]) * rate_hz)
        items.append(
            ExportItem(path, AudioInfo(rate_hz, frames, 1, datetime.min), annotation, rate_known=bool(stated_hz))
        )
    return [
        replace(item, annotation=notmat_zero.read_as_decided(file, item.annotation, zero_is_type)) for item in items
    ]


def _read_with_audio(source: Path, choices: Choices) -> tuple[AnnotationFile, dict[str, AudioInfo]]:
    folder = source.parent
    recordings = _probed(folder, [*folder.glob("*"), *folder.glob("[Ww]ave/*")])
    while file := read_annotation_file(source, Catalogue(folder, recordings), choices, picked=True):
        named = [folder / path for path in map(Path, file.unpaired) if not path.anchor and ".." not in path.parts]
        if (further := _probed(folder, named)).keys() <= recordings.keys():
            return file, recordings
        recordings |= further
    raise BadFile(source, "is not an annotation file in any format that Ortolan reads")


def _probed(folder: Path, paths: Iterable[Path]) -> dict[str, AudioInfo]:
    """Audio that cannot be read is as good as absent."""
    recordings = {}
    for path in paths:
        if path.suffix.lower() in AUDIO_SUFFIXES and "\0" not in str(path):
            with suppress(BadFile):
                recordings[path.relative_to(folder).as_posix()] = probe(path)
    return recordings
