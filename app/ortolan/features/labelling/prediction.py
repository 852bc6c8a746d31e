"""Labelling and segmenting recordings in batches. Long recordings are shared out among the workers in parts."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress
from ortolan.core.proposals import ROW, Proposals
from ortolan.core.spans import WHOLE, Span
from ortolan.core.syllable_table import UNLABELLED, take
from ortolan.dsp.segmentation import Segmentation, segment
from ortolan.features.labelling.groups import GROUP_FRAMES, map_in_groups
from ortolan.io.audio.files import AudioFile
from ortolan.learn.model_file import Model
from ortolan.project.overlay import bounds, within
from ortolan.project.project import Project
from ortolan.project.recordings import Recording
from ortolan.project.storage.models import GENERAL
from ortolan.tasks.pool import Runner

PART_S = 300.0


class LabelRequest(NamedTuple):
    recording: int
    sound: AudioFile
    individual: str = GENERAL
    to_name: tuple[Span, ...] = ()
    """Segments whose bounds are given, in order of time."""
    within: Span | None = WHOLE
    """Where to look for syllables, if anywhere."""


class SegmentRequest(NamedTuple):
    recording: int
    sound: AudioFile
    settings: Segmentation


class Labelled(NamedTuple):
    found: Proposals
    named: Proposals


def awaiting_names(project: Project, recording: int) -> tuple[Span, ...]:
    """The segments with hand-set bounds and no label, outside checked spans."""
    if not len(rows := project.stored(recording).rows):
        return ()
    rows = take(rows, rows["pinned"] & (rows["state"] == UNLABELLED))
    return tuple(map(tuple, bounds(rows)[~within(rows, project.recording(recording).checked)].tolist()))


def request_for(project: Project, recording: Recording) -> LabelRequest:
    return LabelRequest(
        recording.id,
        AudioFile(project.folder / recording.path, recording.info, recording.channel),
        recording.individual,
        awaiting_names(project, recording.id),
    )


def label_recording(models: Mapping[str, Model], request: LabelRequest) -> Labelled:
    """The one function behind every proposal, whether in the window, a local batch or on a cluster."""
    model = models.get(request.individual, models[GENERAL])
    labeller, nothing = model.labeller, np.zeros(0, ROW)
    found = labeller.propose(request.sound, request.within).rows if request.within else nothing
    named = labeller.name(request.sound, request.to_name).rows if request.to_name else nothing
    types = tuple(model.names.values())
    return Labelled(Proposals(types, found), Proposals(types, named))


def label_recordings(
    runner: Runner,
    models: Mapping[str, Model],
    requests: Iterable[LabelRequest],
    total: int,
    progress: Progress,
    group_frames: int = 0,
) -> Iterator[tuple[int, Labelled | BadFile]]:
    """Yield each recording's result as it ends. A failure costs that recording only."""
    awaited: dict[int, int] = {}
    parts: dict[int, list[Labelled | BadFile]] = defaultdict(list)

    done = 0

    def tasks() -> Iterator[LabelRequest]:
        for request in requests:
            pieces = _in_parts(request)
            awaited[request.recording] = len(pieces)
            yield from pieces

    def poll() -> None:
        progress("Labelling", done, total)

    for task, result in map_in_groups(runner, label_recording, models, tasks(), poll, group_frames):
        parts[task.recording].append(result)
        if len(parts[task.recording]) == awaited[task.recording]:
            del awaited[task.recording]
            done += 1
            yield task.recording, _joined(parts.pop(task.recording))


def _joined(parts: list[Labelled | BadFile]) -> Labelled | BadFile:
    failure = next((part for part in parts if isinstance(part, BadFile)), None)
    good = [part for part in parts if isinstance(part, Labelled)]
    return failure or Labelled(*map(Proposals.join, zip(*good, strict=True)))


def segment_recordings(
    runner: Runner, requests: Iterable[tuple[int, AudioFile, Segmentation]], poll: Callable[[], None]
) -> Iterator[tuple[int, list[Span] | BadFile]]:
    tasks = map(SegmentRequest._make, requests)
    for task, result in map_in_groups(runner, _segment, None, tasks, poll, GROUP_FRAMES):
        yield task.recording, result


def _segment(_: None, request: SegmentRequest) -> list[Span]:
    return segment(request.sound, request.settings)


def _in_parts(request: LabelRequest) -> list[LabelRequest]:
    count = round(request.sound.info.duration_s / PART_S)
    if count < 2 or request.within != WHOLE:
        return [request]
    edges = [*(index * PART_S for index in range(count)), math.inf]
    return [request._replace(within=part, to_name=() if part[0] else request.to_name) for part in pairwise(edges)]
