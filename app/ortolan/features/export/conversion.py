"""Converting annotation files whose audio need not be at hand."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ortolan.core.collector import collector_paused
from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress, no_progress
from ortolan.features.outcome import Outcome, ReadOptions
from ortolan.io.audio.files import AUDIO_SUFFIXES, AudioInfo, probe
from ortolan.io.export.writing import ExportItem, write_annotations
from ortolan.io.formats.base import ASSUMED_RATE_HZ, Question
from ortolan.io.formats.registry import writable_format
from ortolan.io.importing.nesting import NESTED, ONE_TIER
from ortolan.io.importing.pairing import audio_paths
from ortolan.io.importing.reading import AnnotationFile, Catalogue, Choices, contents, read_annotation_file
from ortolan.project.importing.importer import Offer, OfferReason
from ortolan.project.importing.listing import list_folder
from ortolan.project.importing.notmat_zero import ZeroGuess, read_as_decided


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
    outcome = Outcome()
    return _write(read_annotations(source, read, outcome, format=format), out, format, overwrite, outcome, progress)


def convert_without_audio(
    folder: Path, out: Path, format: str, overwrite: bool, read: ReadOptions, progress: Progress
) -> Outcome:
    """Convert the annotation files of a folder that has no recordings, keeping its sub-folders."""
    outcome = Outcome()
    items = read_annotations(folder, read, outcome, progress=progress, format=format, out=out.resolve())
    return _write(items, out, format, overwrite, outcome, progress)


@collector_paused()
def read_annotations(
    source: Path,
    read: ReadOptions,
    outcome: Outcome,
    catalogue: Catalogue | None = None,
    progress: Progress = no_progress,
    *,
    format: str = "csv",
    out: Path | None = None,
) -> list[ExportItem]:
    """One annotation file, or a folder of them without audio. What pairs with a `catalogue` takes its path from it.

    Problems and notes go to `outcome`. `format` and `out` are those of a conversion.
    """
    choices, recordings = Choices(read.answers, rate_hz=read.rate_hz), catalogue.recordings if catalogue else {}
    if not source.is_dir():
        file, recordings = _read_with_audio(source, choices, catalogue)
        taken = (f"{each.text} {_taken_as(each)}" for each in file.questions)
        outcome.notes += [*taken, *file.notes]
        return _items(file, recordings, format, read, ZeroGuess([file]))
    files = _read_folder(source, catalogue or Catalogue(source, {}), choices, out, outcome, progress)
    zero, claims = ZeroGuess(files), defaultdict(list)
    for file in files:
        try:
            for item in _items(file, recordings, format, read, zero):
                path = (
                    Path(item.path)
                    if item.path in file.annotations
                    else file.path.parent.relative_to(source) / item.path
                )
                claims[path.with_suffix("")].append((file, replace(item, path=path.as_posix())))
            outcome.notes += [f"{file.path}: {note}" for note in file.notes]
        except BadFile as problem:
            outcome.problems.append(problem)
    items, unsettled, only = [], {}, read.only_format()
    for claimants in claims.values():
        claimants = [each for each in claimants if each[0].format == only] or claimants
        # A file of nothing but other tiers is no rival of the one with the syllables.
        beside = [each for each in claimants if each[1].annotation.tiers and not each[1].annotation.syllables]
        rivals = [each for each in claimants if not any(each is other for other in beside)] or beside[:1]
        (file, item), *others = [each for each in rivals if not each[0].own_export] or rivals
        if others or file.is_unclear:
            reason = OfferReason.SEVERAL if others else OfferReason.UNCLEAR
            unsettled[file.path] = BadFile(file.path, question(Offer(file, reason, tuple(one for one, _ in others))))
            continue
        if file.questions:
            outcome.notes.append(f"{file.path} {question(Offer(file, OfferReason.DOUBTFUL))}")
        tiers = {name: tier for _, each in [*beside, (file, item)] for name, tier in each.annotation.tiers.items()}
        items.append(replace(item, annotation=replace(item.annotation, tiers=tiers)))
    outcome.problems += unsettled.values()
    return items


def _taken_as(asked: Question) -> str:
    return f"Taken as: {ONE_TIER if asked.key == NESTED else asked.guess}. {_how_to_answer(asked)}"


def _how_to_answer(asked: Question) -> str:
    return f"Say with --answer {asked.key}={'|'.join(asked.options)}"


def _read_folder(
    folder: Path, catalogue: Catalogue, choices: Choices, out: Path | None, outcome: Outcome, progress: Progress
) -> list[AnnotationFile]:
    files, names = [], list_folder(folder, progress=progress).annotations
    inner_out = out if out and out != folder and out.is_relative_to(folder) else None
    with closing(contents({folder / name: stat.size for name, stat in names.items()}, catalogue)) as found:
        for done, (path, data) in enumerate(found):
            progress("Reading labels", done, len(names))
            try:
                file = read_annotation_file(path, catalogue, choices, data=data)
                # With no audio to pair with, the plainest formats are known only when asked for.
                file = file or _if_picked(path, catalogue, choices, outcome)
                if file and not (file.own_export and inner_out and path.is_relative_to(inner_out)):
                    files.append(file)
            except BadFile as problem:
                outcome.problems.append(problem)
    if not (files or outcome.problems):
        raise BadFile(folder, "has neither recordings nor annotation files in it or in its sub-folders.")
    return files


def question(offer: Offer) -> str:
    """What a command says in place of an offer that only a person can settle."""
    if offer.rivals:
        others = ", ".join(f"{rival.path.name} ({rival.format})" for rival in offer.rivals[:5])
        alike = all(rival.format == offer.reading.format for rival in offer.rivals)
        remedy = "Move all but one away." if alike else "Choose with --from FORMAT."
        return f"({offer.reading.format}) labels the same recording as {others}. {remedy}"
    asked = (f"{each.text} {_how_to_answer(each)}" for each in offer.reading.questions)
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


def _items(
    file: AnnotationFile, recordings: Mapping[str, AudioInfo], format: str, read: ReadOptions, zero: ZeroGuess
) -> list[ExportItem]:
    items = [ExportItem(path, recordings[path], annotation) for path, annotation in file.annotations.items()]
    for path, (name, annotation) in zip(audio_paths(file.unpaired), file.unpaired.items(), strict=True):
        stated_hz = read.rate_hz or file.rates_hz.get(name)
        if writable_format(format).needs_rate and not stated_hz:
            cause = f"{format} counts time in samples; put {path} beside this file or give its rate"
            raise BadFile(file.path, cause)
        rate_hz = stated_hz or ASSUMED_RATE_HZ
        frames = math.ceil(
            max([0, *(row.offset_s for tier in (annotation, *annotation.tiers.values()) for row in tier.syllables)])
            * rate_hz
        )
        items.append(
            ExportItem(path, AudioInfo(rate_hz, frames, 1, datetime.min), annotation, rate_known=bool(stated_hz))
        )
    is_type = bool(zero.is_type(file.path)) if read.zero_is_type is None else read.zero_is_type
    return [replace(item, annotation=read_as_decided(file, item.annotation, is_type)) for item in items]


def _read_with_audio(
    source: Path, choices: Choices, given: Catalogue | None
) -> tuple[AnnotationFile, Mapping[str, AudioInfo]]:
    folder = source.parent
    recordings = {} if given else _probed(folder, [*folder.glob("*"), *folder.glob("[Ww]ave/*")])
    while file := read_annotation_file(source, given or Catalogue(folder, recordings), choices, picked=True):
        named = [folder / path for path in map(Path, file.unpaired) if not path.anchor and ".." not in path.parts]
        if given or (further := _probed(folder, named)).keys() <= recordings.keys():
            return file, given.recordings if given else recordings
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
