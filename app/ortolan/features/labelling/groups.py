"""Sending short recordings to workers several at a time, since each exchange costs about a millisecond."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, Protocol, TypeVar

from ortolan.core.errors import BadFile
from ortolan.io.audio.files import AudioFile
from ortolan.tasks.pool import Inline, Runner

GROUP_FRAMES = 4_000_000
_MOST_IN_GROUP = 32


class HasSound(Protocol):
    @property
    def sound(self) -> AudioFile: ...


Task = TypeVar("Task", bound=HasSound)


def map_in_groups(
    runner: Runner,
    function: Callable[[Any, Task], Any],
    shared: object,
    tasks: Iterable[Task],
    poll: Callable[[], None],
    group_frames: int,
) -> Iterator[tuple[Task, Any]]:
    """Each task with its result or `BadFile`. Those of a group that fails are tried again alone."""
    again: list[Task] = []
    most_frames = 0 if isinstance(runner, Inline) else group_frames
    for group, results in runner.map(partial(_each, function), shared, _grouped(tasks, most_frames), poll):
        if not isinstance(results, Exception):
            yield from zip(group, results, strict=True)
        elif len(group) == 1:
            yield group[0], as_file_error(group[0].sound, results)
        else:
            again += group
    if again:
        yield from map_in_groups(runner, function, shared, again, poll, 0)


def _grouped(tasks: Iterable[Task], most_frames: int) -> Iterator[list[Task]]:
    group: list[Task] = []
    frames = 0
    for task in tasks:
        group.append(task)
        if (frames := frames + task.sound.frames) >= most_frames or len(group) == _MOST_IN_GROUP:
            yield group
            group, frames = [], 0
    if group:
        yield group


def _each(function: Callable[[Any, Task], Any], shared: object, group: list[Task]) -> list[Any]:
    return [function(shared, task) for task in group]


def as_file_error(sound: AudioFile, error: Exception) -> BadFile:
    return error if isinstance(error, BadFile) else BadFile(sound.path, f"could not be processed. {error}")
