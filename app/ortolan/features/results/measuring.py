"""Measuring syllables' sound in batches, and remembering what was measured."""

import hashlib
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis.pitch import PitchWindow, pitch_hz
from ortolan.analysis.song_dataset import SPECTRAL_MEASURES, RecordingCoverage, SongDataset
from ortolan.analysis.spectral import spectral_measures
from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress
from ortolan.core.syllable_table import as_bytes
from ortolan.features.labelling.groups import as_file_error
from ortolan.io.audio.files import AudioFile
from ortolan.project.overlay import bounds
from ortolan.project.project import Project
from ortolan.tasks.pool import Inline, Pool

SYLLABLES_A_TASK = 2000
"""So that a long recording is shared out and can be cancelled."""
WORTH_WORKERS = 8000
"""Fewer syllables are measured before a worker has started."""

Windows = Callable[[str], Mapping[str, PitchWindow]]
"""An individual's pitch windows, by type."""


class MeasureRequest(NamedTuple):
    """Some syllables of one channel, for their pitch in a window, or else for their spectral measures."""

    bounds_s: NDArray[np.float64]
    bands_hz: NDArray[np.float32]
    channel: int
    window: PitchWindow | None


class Task(NamedTuple):
    sound: AudioFile
    items: dict[bytes, MeasureRequest]


def measure_task(_: None, task: Task) -> dict[bytes, NDArray[Any]]:
    results = {}
    for key, (bounds_s, bands_hz, channel, window) in task.items.items():
        sound = replace(task.sound, channel=channel)
        results[key] = pitch_hz(sound, bounds_s, window) if window else spectral_measures(sound, bounds_s, bands_hz)
    return results


class Measurer:
    """Results are kept by all that they depend on, so an edit or a new window costs only what it changed."""

    def __init__(self, project: Project, pool: Pool) -> None:
        self._project, self._pool = project, pool
        self._known: dict[tuple[int, str, bool], dict[bytes, NDArray[Any]]] = {}
        """By recording, basis, and whether it is pitch."""

    def measure(
        self, dataset: SongDataset, windows: Windows, spectral: bool, progress: Progress
    ) -> tuple[SongDataset, list[BadFile]]:
        """With pitch filled in, and if asked the `spectral` measures; except in the recordings that are problems."""
        problems: dict[int, BadFile] = {}
        places: dict[bytes, tuple[int, NDArray[np.intp]]] = {}
        values: dict[bytes, NDArray[Any]] = {}
        tasks: list[Task] = []
        for source, part in dataset.by_source():
            try:
                sound = unchanged_sound(self._project, source.id)
            except BadFile as problem:
                problems[source.id] = problem
                continue
            known = ChainMap(*(self._known.get((source.id, dataset.basis, pitch), {}) for pitch in (False, True)))
            for items in self._items(dataset, source, part, windows(source.individual), spectral):
                places |= {key: (source.id, rows) for key, (rows, _) in items.items()}
                values |= {key: known[key] for key in items if key in known}
                if missing := {key: item for key, (_, item) in items.items() if key not in known}:
                    tasks.append(Task(sound, missing))
        try:
            for task, result in self._run(tasks, progress):
                if isinstance(result, Exception):
                    problems[places[next(iter(task.items))][0]] = as_file_error(task.sound, result)
                else:
                    values |= result
        finally:
            fresh: dict[tuple[int, str, bool], dict[bytes, NDArray[Any]]] = {}
            for key, measured in values.items():
                fresh.setdefault((places[key][0], dataset.basis, measured.ndim == 1), {})[key] = measured
            self._known |= fresh
        rows = as_bytes(dataset.rows).copy().view(dataset.rows.dtype)
        for ndim, names in ((1, ["pitch_hz"]), (2, list(SPECTRAL_MEASURES))):
            if keys := [key for key, measured in values.items() if measured.ndim == ndim]:
                at, table = (
                    np.concatenate([places[key][1] for key in keys]),
                    np.concatenate([values[key] for key in keys]),
                )
                for name, column in zip(names, table.reshape(len(at), -1).T, strict=True):
                    rows[name][at] = column
        return replace(dataset, rows=rows), list(problems.values())

    def _run(self, tasks: list[Task], progress: Progress) -> Iterator[tuple[Task, Any]]:
        syllables, done = sum(len(item.bounds_s) for task in tasks for item in task.items.values()), 0

        def poll() -> None:
            progress("Measuring", done, len(tasks))

        for result in (self._pool if syllables > WORTH_WORKERS else Inline()).map(measure_task, None, tasks, poll):
            done += 1
            yield result

    def _items(
        self,
        dataset: SongDataset,
        source: RecordingCoverage,
        part: slice,
        windows: Mapping[str, PitchWindow],
        spectral: bool,
    ) -> Iterator[dict[bytes, tuple[NDArray[np.intp], MeasureRequest]]]:
        origin = f"{source.id} {self._project.recording(source.id).stamp}"
        for start in range(part.start, part.stop, SYLLABLES_A_TASK):
            rows = dataset.rows[start : min(start + SYLLABLES_A_TASK, part.stop)]
            wanted: list[tuple[NDArray[np.bool_], PitchWindow | None]] = [(~rows["masked"], None)] * spectral
            for code in np.unique(rows["label"]).tolist() if windows else ():
                if window := windows.get(dataset.types[code]):
                    wanted.append((~rows["masked"] & (rows["label"] == code), window))
            items, bounds_s = {}, bounds(rows)
            for channel, (among, window) in product(np.unique(rows["channel"]).tolist(), wanted):
                if len(chosen := np.flatnonzero(among & (rows["channel"] == channel))):
                    item = MeasureRequest(bounds_s[chosen], rows["band_hz"][chosen], channel, window)
                    about = f"{origin} {start - part.start} {channel} {window!r}".encode()
                    data = b"".join(each.tobytes() for each in (chosen, item.bounds_s, item.bands_hz))
                    items[hashlib.blake2b(about + data, digest_size=16).digest()] = start + chosen, item
            yield items


def unchanged_sound(project: Project, recording: int, channel: int | None = None) -> AudioFile:
    """Raises `BadFile` unless the audio is there, and is what its labels were made on."""
    sound = project.sound(recording)
    if project.recording(recording).audio_changed:
        raise BadFile(sound.path, "has changed since it was labelled, so its sound is left out until you vouch for it.")
    return sound if channel is None else replace(sound, channel=channel)
