"""Embeddings of many syllables, made in workers and kept in the user's cache folder."""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress
from ortolan.core.project_syllables import Indices, ProjectSyllables
from ortolan.dsp.bands import Floats
from ortolan.dsp.embedding import SIZE, VERSION, embeddings
from ortolan.io.audio.files import AudioFile
from ortolan.io.cache import FileCache
from ortolan.io.places import user_folder
from ortolan.learn.embedding.projection import DIMENSIONS, SoundProjection
from ortolan.project.project import Project
from ortolan.tasks.pool import Runner

CACHE_BYTES = 512 << 20

_PART_S = 300.0
"""A long recording has a cache file for each such part, so that no task reads or writes much."""
_SYLLABLES_PER_TASK = 400
_ENTRY = np.dtype([("box", "f8", 4), ("embedding", "f2", SIZE)])


class _RecordingPart(NamedTuple):
    indices: Indices
    sound: AudioFile
    boxes: NDArray[Any]
    """Onset, offset and the band, which is zero where there is none."""
    cache: FileCache
    key: object


def embed(
    runner: Runner,
    project: Project,
    syllables: ProjectSyllables,
    progress: Progress,
    report: Callable[[list[BadFile]], None],
    projection: SoundProjection | None = None,
) -> Floats:
    """A row for each syllable: its embedding, or with a `projection` its point and its place. NaN if unreadable."""
    result = np.full((len(syllables), DIMENSIONS + 2 if projection else SIZE), np.nan, np.float32)
    done, cache = 0, FileCache(user_folder("cache") / "embeddings", CACHE_BYTES)

    def poll() -> None:
        progress("Comparing sounds", done, len(syllables))

    for task, answers in runner.map(_embed_parts, projection, _tasks(project, syllables, cache), poll):
        if isinstance(answers, Exception):
            raise answers
        for part, answer in zip(task, answers, strict=True):
            done += len(part.indices)
            if isinstance(answer, BadFile):
                report([answer])
            else:
                result[part.indices] = answer
    cache.trim()
    return result


def _tasks(project: Project, syllables: ProjectSyllables, cache: FileCache) -> Iterator[list[_RecordingPart]]:
    order = np.lexsort((syllables.rows["onset_s"], syllables.rows["channel_number"], syllables.recordings))
    ids, parts = syllables.recordings[order], syllables.bounds_s[order, 0] // _PART_S
    keys = np.column_stack([ids, syllables.rows["channel_number"][order], parts])
    starts = np.flatnonzero(np.diff(keys, axis=0, prepend=-1).any(axis=1))
    boxes = np.column_stack([syllables.bounds_s, syllables.rows["band_hz"]])
    task: list[_RecordingPart] = []
    size = 0
    for start, indices in zip(starts, np.split(order, starts[1:]), strict=False):
        recording = project.recording(int(ids[start]))
        if recording.problem:
            continue
        sound = project.sound(recording.id, syllables.channel(indices[0]))
        key = VERSION, str(sound.path), recording.facts.modified_ns, recording.stamp, sound.channel, int(parts[start])
        task.append(_RecordingPart(indices, sound, boxes[indices], cache, key))
        if (size := size + len(indices) + 2) >= _SYLLABLES_PER_TASK:
            yield task
            task, size = [], 0
    if task:
        yield task


def _embed_parts(projection: SoundProjection | None, parts: list[_RecordingPart]) -> list[Floats | BadFile]:
    answers: list[Floats | BadFile] = []
    for part in parts:
        try:
            rows = _cached_embeddings(part)
        except BadFile as problem:
            answers.append(problem)
            continue
        if projection:
            points = projection.projection.points(rows)
            rows = np.hstack([points, projection.place(points)])
        answers.append(rows)
    return answers


def _cached_embeddings(part: _RecordingPart) -> Floats:
    known = _entries(part.cache.get(part.key))
    places = {tuple(bounds): index for index, bounds in enumerate(known["box"].tolist())}
    found = np.array([places.get(tuple(bounds), -1) for bounds in part.boxes.tolist()])
    entries, missing = np.empty(len(found), _ENTRY), found < 0
    entries["box"] = part.boxes
    entries["embedding"][~missing] = known["embedding"][found[~missing]]
    if missing.any():
        entries["embedding"][missing] = embeddings(part.sound, part.boxes[missing, :2], part.boxes[missing, 2:])
        # Entries for the same sounds under earlier bounds go, or the file would grow with each retraining.
        superseded = np.searchsorted(np.sort(part.boxes[:, :2].ravel()), known["box"][:, :2].mean(axis=1)) % 2 == 1
        buffer = io.BytesIO()
        np.save(buffer, np.concatenate([entries, known[~superseded]]))
        part.cache.put(part.key, buffer.getvalue())
    return entries["embedding"].astype(np.float32)


def _entries(data: bytes) -> NDArray[Any]:
    with suppress(ValueError, EOFError):
        if (known := np.load(io.BytesIO(data))).dtype == _ENTRY:
            return known
    return np.empty(0, _ENTRY)
