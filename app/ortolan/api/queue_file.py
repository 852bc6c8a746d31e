"""The review queue of a batch, as a CSV file."""

import csv
import io
from pathlib import Path

from ortolan.core.sheet import Sheet
from ortolan.core.syllables import State
from ortolan.io.files import write_atomically
from ortolan.io.writing import Written
from ortolan.project.overlay import Derived
from ortolan.project.recordings import Recording


class QueueFile:
    def __init__(self, path: Path, overwrite: bool) -> None:
        self._path = path
        self._rows: list[tuple[float, str, float, float, str, float | None, str]] = []

    def add(self, name: str, recording: Recording, sheet: Sheet, derived: Derived) -> None:
        for each in sheet:
            if each.state is State.PROPOSED and (urgency := max(1 - (each.confidence or 0), each.unfamiliar / 2)):
                reason = "unfamiliar sound" if each.unfamiliar else "low confidence"
                self._rows.append((-urgency, name, *each.span, each.label, each.confidence, reason))
        for each in sheet.with_rows(derived.misses):
            urgency = sum(chance for _, chance in each.guesses)
            self._rows.append((-urgency, name, *each.span, each.label, each.confidence, "possible miss"))

    def write(self) -> Written:
        header = "file", "onset_s", "offset_s", "label", "confidence", "reason"
        csv.writer(text := io.StringIO()).writerows([header, *(row[1:] for row in sorted(self._rows))])
        write_atomically(self._path, text.getvalue().encode())
        return Written()
