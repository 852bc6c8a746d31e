"""The earlier form of `features.export.conversion`."""

from pathlib import Path
from typing import Any, NamedTuple

from ortolan.features.export import conversion
from ortolan.features.export.conversion import convert_without_audio
from ortolan.features.outcome import ReadOptions
from ortolan.io.export.writing import Written

__all__ = ["convert_file", "convert_without_audio"]


class Conversion(NamedTuple):
    written: Written
    notes: list[str]


def convert_file(
    source: Path, out: Path, format: str, choices: Any, zero_is_type: bool | None, overwrite: bool
) -> Conversion:
    read = ReadOptions(answers=choices.answers, rate_hz=choices.rate_hz, zero_is_type=zero_is_type)
    outcome = conversion.convert_file(source, out, format, overwrite, read)
    return Conversion(Written(dict.fromkeys(outcome.files, ""), outcome.problems), outcome.notes)
