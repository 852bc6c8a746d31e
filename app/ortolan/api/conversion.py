"""Converting one annotation file, whose audio need not be at hand."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress, no_progress
from ortolan.io.audio import AUDIO_SUFFIXES, AudioInfo, probe
from ortolan.io.formats.base import ASSUMED_RATE_HZ, NO_CHOICES
from ortolan.io.formats.registry import writable_format
from ortolan.io.pairing import audio_paths
from ortolan.io.reading import Catalogue, Choices, Question, Reading, read_annotation_file
from ortolan.io.writing import Item, Written, losses, write_annotations


@dataclass(frozen=True)
class Conversion:
    source_format: str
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
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Conversion:
    """Write the annotations of `source` under the folder `out`, named for their recordings.

    Audio is looked for beside the file, and where the file says. Without it, `choices.rate_hz` gives the sample rate.
    """
    needs_rate = writable_format(format).needs_rate
    reading, recordings = _read_with_audio(source, choices)
    items = [Item(path, recordings[path], annotation) for path, annotation in reading.annotations.items()]
    for path, (name, annotation) in zip(audio_paths(reading.unpaired), reading.unpaired.items(), strict=True):
        stated_hz = choices.rate_hz or reading.rates_hz.get(name)
        if needs_rate and not stated_hz:
            raise BadFile(source, f"{format} counts time in samples; put {path} beside this file or give its rate")
        rate_hz = stated_hz or ASSUMED_RATE_HZ
        frames = math.ceil(max([0, *(row.offset_s for row in annotation.syllables)]) * rate_hz)
        items.append(Item(path, AudioInfo(rate_hz, frames, 1, datetime.min), annotation, rate_known=bool(stated_hz)))
    labels = sorted({row.label for item in items for row in item.annotation.syllables})
    guesses = [f"{question.text} Taken as: {question.guess}." for question in reading.questions]
    notes = (*guesses, *reading.notes, *losses(format, items, labels=labels))
    written = write_annotations(format, items, out, labels=labels, overwrite=overwrite, progress=progress)
    return Conversion(reading.format, written, notes, reading.questions)


def _read_with_audio(source: Path, choices: Choices) -> tuple[Reading, dict[str, AudioInfo]]:
    folder = source.parent
    recordings = _probed(folder, [*folder.glob("*"), *folder.glob("[Ww]ave/*")])
    reading = _read(source, recordings, choices)
    named = [Path(name) for name in reading.unpaired]
    if further := _probed(folder, [folder / path for path in named if not path.anchor and ".." not in path.parts]):
        recordings |= further
        reading = _read(source, recordings, choices)
    return reading, recordings


def _read(source: Path, recordings: dict[str, AudioInfo], choices: Choices) -> Reading:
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
