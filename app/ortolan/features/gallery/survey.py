"""A sample of a project's sounds, clustered, at a cost that does not grow with the project."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.edits import Place
from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.progress import Progress
from ortolan.core.project_syllables import Indices, ProjectSyllables
from ortolan.core.songs import song_starts
from ortolan.core.spans import Span
from ortolan.core.syllable_table import CONFIRMED, REJECTED, Rows, take
from ortolan.dsp.bands import Floats
from ortolan.dsp.segmentation import Segmentation, segment
from ortolan.features.gallery.embedding_cache import embed
from ortolan.features.labelling.segmenting import Segmenting
from ortolan.io.audio.files import AudioFile
from ortolan.learn.embedding.clustering import find_types
from ortolan.project.overlay import bounds, within
from ortolan.project.project import Project
from ortolan.project.settings import SONG_GAP
from ortolan.project.views import Views
from ortolan.tasks.activities import Activities
from ortolan.tasks.pool import Pool

MOST_SOUNDS = 3000

_STRETCH_FRAMES = 1 << 20
_MOST_FRAMES = 150 << 20
"""About 80 minutes at 32 kHz: where sounds are rare, the search ends there."""
_MOST_PER_STRETCH = 400
_STRETCHES_AT_A_TIME = 12
_LABELLED_STRETCHES = 8
_MARGIN_S = 1.0
_LONGEST_PAUSE_S = 0.5
_NO_SOUNDS = "No sounds were found to sort into types. In Label, drag the threshold until the syllables stand above it."


class Survey(NamedTuple):
    """Each array has an entry for each tile. The tiles of a song follow each other."""

    tiles: ProjectSyllables
    points: Floats
    clusters: Indices
    songs: Indices
    song_sizes: Indices
    room_s: NDArray[np.float64]
    """From where to where (n, 2) the threshold found no other sound around a segment; its own bounds if unknown."""
    bases: dict[int, object]
    """`Surveyor.basis` of each recording that was sampled."""


class Surveyor:
    def __init__(
        self, project: Project, views: Views, segmenting: Segmenting, pool: Pool, activities: Activities
    ) -> None:
        self._project, self._views, self._segmenting = project, views, segmenting
        self._pool, self._activities = pool, activities

    def survey(self, progress: Progress) -> Survey:
        bases: dict[int, object] = {}
        tiles, room_s = self._sample(progress, bases)
        embeddings = embed(self._pool, self._project, tiles, progress, self._activities.report)
        heard = ~np.isnan(embeddings[:, 0])
        if not heard.any():
            raise OrtolanError(_NO_SOUNDS)
        tiles = tiles.take(heard)
        points, clusters = self._pool.run(find_types, embeddings[heard], progress=progress)
        songs = np.cumsum(song_starts(tiles.bounds_s, self._project.setting(SONG_GAP), tiles.recordings)) - 1
        return Survey(tiles, points, clusters, songs, np.bincount(songs)[songs], room_s[heard], bases)

    def basis(self, recording: int) -> object:
        """What the sounds that are found in a recording depend on, besides labels."""
        described = self._project.recording(recording)
        return described.stamp, described.usable, self._views.segmentation(recording)

    def _sample(self, progress: Progress, bases: dict[int, object]) -> tuple[ProjectSyllables, NDArray[np.float64]]:
        found: dict[Place, Rows] = {}
        room_s: dict[Place, NDArray[np.float64]] = {}
        stretches, count = self._stretches(), 0

        def poll() -> None:
            progress("Finding sounds", count, MOST_SOUNDS)

        # In waves, so that the sample is the same however many workers share the work.
        for first in range(0, len(stretches), _STRETCHES_AT_A_TIME):
            wave = stretches[first : first + _STRETCHES_AT_A_TIME]
            settings = {stretch: self._segmenting.settings(stretch.recording) for stretch in wave}
            bases |= {id_: self.basis(id_) for id_, _ in wave if id_ not in bases}
            segments = dict(self._segments(settings, poll))
            for stretch in wave:
                found[stretch] = self._sounds(stretch, segments.get(stretch))[: MOST_SOUNDS - count]
                room_s[stretch] = _room_s(bounds(found[stretch]), segments.get(stretch))
                count += len(found[stretch])
            if count == MOST_SOUNDS:
                break
        tiles = ProjectSyllables.of(
            [(stretch.recording, found[stretch]) for stretch in sorted(found)], self._project.vocabulary
        )
        return tiles, np.concatenate([np.zeros((0, 2)), *(room_s[stretch] for stretch in sorted(found))])

    def _stretches(self) -> list[Place]:
        """In random order, after a few with labels, by which rows can be given the names that are in use."""
        stretches, labelled = [], self._project.with_syllables()
        for one in sorted((one for one in self._project.recordings() if one.usable), key=lambda one: one.path):
            edges = np.linspace(0, one.info.duration_s, math.ceil(one.info.frames / _STRETCH_FRAMES) + 1).tolist()
            stretches += [Place(one.id, span) for span in pairwise(edges)]
        stretches = [stretches[index] for index in np.random.default_rng(0).permutation(len(stretches))]
        leading = [stretch for stretch in stretches if stretch.recording in labelled][:_LABELLED_STRETCHES]
        rest = [stretch for stretch in stretches if stretch not in leading]
        rest.sort(key=lambda stretch: self._project.recording(stretch.recording).done)
        ordered = leading + rest
        frames = np.cumsum([self._project.recording(id_).info.rate_hz * (end - start) for id_, (start, end) in ordered])
        return ordered[: np.searchsorted(frames, _MOST_FRAMES)]

    def _segments(
        self, wave: dict[Place, Segmentation], poll: Callable[[], None]
    ) -> Iterator[tuple[Place, list[Span]]]:
        tasks = [
            (stretch, self._project.sound(stretch.recording), settings)
            for stretch, settings in wave.items()
            if self._views.shows_segments(stretch.recording)
        ]
        for (stretch, *_), result in self._pool.map(_segment, None, tasks, poll):
            if isinstance(result, BadFile):
                self._activities.report([result])
            elif isinstance(result, Exception):
                raise result
            else:
                yield stretch, result

    def _sounds(self, stretch: Place, segments: list[Span] | None) -> Rows:
        """Whatever Label would show there, but for what a person has passed over or rejected."""
        id_, views = stretch.recording, self._views
        rows = (views.table(id_) if segments is None else views.table_with(id_, segments)).rows
        rows = take(rows, within(rows, [stretch.span]) & (rows["state"] != REJECTED))
        passed_over = within(rows, self._project.recording(id_).checked) & (rows["state"] != CONFIRMED)
        return take(rows, ~passed_over)[:_MOST_PER_STRETCH]


def _room_s(bounds_s: NDArray[np.float64], segments: list[Span] | None) -> NDArray[np.float64]:
    if not segments:
        return bounds_s
    onsets_s, offsets_s = np.transpose([(-np.inf, -np.inf), *segments, (np.inf, np.inf)])
    before_s = offsets_s[np.searchsorted(onsets_s, bounds_s[:, 0]) - 1]
    after_s = onsets_s[np.searchsorted(offsets_s, bounds_s[:, 1], "right")]
    start_s = np.clip(before_s, np.maximum(bounds_s[:, 0] - _LONGEST_PAUSE_S, 0), bounds_s[:, 0])
    return np.column_stack([start_s, np.clip(after_s, bounds_s[:, 1], bounds_s[:, 1] + _LONGEST_PAUSE_S)])


def _segment(_: None, task: tuple[Place, AudioFile, Segmentation]) -> list[Span]:
    (_id, (start_s, stop_s)), sound, settings = task
    return segment(sound, settings, (start_s - _MARGIN_S, stop_s + _MARGIN_S))
