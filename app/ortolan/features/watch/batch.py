"""Watching a folder without its window: which recordings to label in each round, and what to tell."""

from collections.abc import Callable
from pathlib import Path

from ortolan.features.outcome import Outcome
from ortolan.features.results.feedback_logs import FeedbackLogs
from ortolan.features.watch.arrivals import Arrivals
from ortolan.features.watch.drift import Tally, drift_warnings
from ortolan.io.export.manifest import Manifests
from ortolan.io.export.manifest_entries import MANIFEST_NAME
from ortolan.io.formats.registry import writable_format
from ortolan.project.importing.listing import Stat
from ortolan.project.recordings import Recording
from ortolan.project.settings import FEEDBACK_MS

LabelSettled = Callable[[set[str], Callable[[str, Stat], bool], Outcome], dict[str, Recording]]
"""Labels these recordings, reading only the files that pass the test. It gives them by their paths in the output."""


class WatchedBatch:
    """Each round reads only what is new, so its cost and memory do not grow with the days."""

    def __init__(self, arrivals: Arrivals, out: Path, format: str, label: LabelSettled) -> None:
        self._arrivals, self._out, self._format, self._label = arrivals, out, writable_format(format), label
        self._own_files: set[Path] = set()
        self._tallies: dict[str, Tally] = {}
        self._told: set[str] = set()
        self._warned_of: set[tuple[str, str]] = set()

    def take_in(self, paths: set[str], outcome: Outcome) -> None:
        root, settled, audio = self._arrivals.root, self._arrivals.settled, self._arrivals.audio
        wanted = {path for path in paths & settled.keys() if root / path not in self._own_files}
        self._own_files -= {root / path for path in paths}
        if not wanted:
            return
        # Someone's new labels may be for any recording, and one file for all must be written whole.
        wanted = audio & settled.keys() if self._format.shared_name or wanted - audio else wanted
        others = {_stem(path) for path in audio} - {_stem(path) for path in wanted}

        def is_read(path: str, stat: Stat) -> bool:
            concerns_us = path in wanted or not (path in audio or _stem(path) in others)
            return concerns_us and self._arrivals.is_settled(path, stat)

        try:
            if wanted:
                outcome.notes.extend(self._drift(self._label(wanted, is_read, outcome)))
        finally:
            self._own_files.update(file for file in outcome.files if file.is_relative_to(root))
            outcome.problems = [problem for problem in outcome.problems if self._is_news(str(problem))]
            outcome.notes = [note for note in outcome.notes if self._is_news(note)]

    def _drift(self, recordings: dict[str, Recording]) -> list[str]:
        """From the manifest, which also knows the confidences of what an earlier run labelled."""
        logs = FeedbackLogs(self._arrivals.root).read(list(recordings.values()))
        for record in (each for entry in Manifests().latest(self._out) for each in entry.records):
            if (one := recordings.get(record.path)) and not record.tier:
                proposals = record.proposals(self._out / MANIFEST_NAME)
                self._tallies[record.path] = Tally.of(one, proposals, logs.get(one.id), FEEDBACK_MS.default)
        warnings = []
        for individual, day in sorted({(one.individual, one.day) for one in recordings.values()} - self._warned_of):
            own = [tally for tally in self._tallies.values() if tally.individual == individual]
            if day == max((tally.day for tally in own), default="") and (found := drift_warnings(own)):
                self._warned_of.add((individual, day))
                warnings += found
        return warnings

    def _is_news(self, text: str) -> bool:
        is_news = text not in self._told
        self._told.add(text)
        return is_news


def _stem(path: str) -> str:
    """What `x.wav`, `x.wav.csv` and `x.TextGrid` share. Audio with dots in its name shares it with more files."""
    folder, _, name = path.rpartition("/")
    return f"{folder}/{name.partition('.')[0]}".casefold()
