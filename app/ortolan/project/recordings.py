"""What a project knows about one recording."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from ortolan.core.spans import Span
from ortolan.dsp.segmentation import Segmentation
from ortolan.io.audio.files import AudioInfo
from ortolan.io.audio.name_pattern import name_pattern
from ortolan.io.audio.recording_time import TimeSource, time_in_name
from ortolan.project import settings

MISSING = "is missing. Its labels are kept, and return with it."
GONE = "is missing."
"""Missing, with no work on it: it is no longer listed."""


class FileFacts(NamedTuple):
    """What scanning found."""

    path: str
    """Relative to the project's folder, with forward slashes."""
    size: int
    modified_ns: int
    fingerprint: str
    info: AudioInfo
    problem: str = ""
    """Why the audio cannot be read now, though it once could."""
    checksum: str = ""
    """Of the whole file. It is taken only of audio that has labels or seems to be a copy."""

    @property
    def sampled(self) -> str:
        """The file's own fingerprint. After an edit that only its checksum showed, `fingerprint` has that too."""
        return self.fingerprint.partition("+")[0]

    @property
    def conversion_key(self) -> tuple[object, ...]:
        """What stays the same when a file is converted to another format."""
        return self.path.rpartition(".")[0], self.info.frames, self.info.rate_hz, self.info.channels


@dataclass(frozen=True, slots=True)
class Recording:
    """A snapshot. Its `id` stays the same when the audio is renamed or moved."""

    id: int
    facts: FileFacts
    info: AudioInfo
    """That of its facts, with people's corrections to its time and its expansion."""
    individual: str = ""
    channel: int = 0
    checked: tuple[Span, ...] = ()
    note: str = ""
    excluded: bool = False
    segmentation: Segmentation | None = None
    """Its own settings, if they differ from the project's."""
    audio_changed: bool = False
    """The audio changed after it was labelled, so its labels teach nothing until a person vouches for them."""
    tags: Mapping[str, str] = field(default_factory=dict)
    """From its folders, from its name and set by hand. The later of these wins."""
    copy_of: int | None = None
    """The recording with the same audio that counts in its place, in results and tests."""

    @property
    def path(self) -> str:
        return self.facts.path

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def problem(self) -> str:
        return self.facts.problem

    @property
    def day(self) -> str:
        return self.info.time.date().isoformat()

    def channel_of(self, channel: int | None) -> int:
        """The channel that an event with this `channel` is heard on."""
        return self.channel if channel is None or channel >= self.info.channels else channel

    @property
    def usable(self) -> bool:
        return not (self.excluded or self.problem)

    @property
    def checked_s(self) -> float:
        return sum(max(min(stop, self.info.duration_s) - start, 0) for start, stop in self.checked)

    @property
    def done(self) -> bool:
        return any(start <= 0 and stop >= self.info.duration_s for start, stop in self.checked)

    @property
    def stamp(self) -> str:
        """Whatever, besides the model, its proposals depend on."""
        return f"{self.facts.fingerprint}/{self.info.rate_hz:g}/{self.channel}/{self.individual}"


def describe(id_: int, facts: FileFacts, get: Callable[..., Any]) -> Recording:
    """`get(setting, scope)` gives the project's settings."""
    folders, depth = facts.path.split("/")[:-1], get(settings.INDIVIDUALS_DEPTH)
    named = name_pattern(text).read(facts.path, facts.info.time) if (text := get(settings.NAME_PATTERN)) else None
    tags = {name: folder for name, folder in zip(get(settings.FOLDER_TAGS), folders, strict=False) if name}
    tags |= {**(named.tags if named else {}), **get(settings.TAGS, id_)}
    individual = get(settings.INDIVIDUAL, id_) or tags.get(get(settings.INDIVIDUAL_TAG))
    info = _dated(facts.info, folders, named.time if named else None, get(settings.CLOCK_SHIFT, id_))
    if factor := get(settings.EXPANSION, id_) or (info.expansion == 1 and get(settings.EXPANSION)):
        info = info._replace(rate_hz=info.rate_hz / info.expansion * factor, expansion=factor)
    channel = get(settings.CHANNEL, id_)
    return Recording(
        id_,
        facts,
        info,
        individual=individual or (folders[depth - 1] if 0 < depth <= len(folders) else ""),
        channel=min((get(settings.CHANNEL) or 0) if channel is None else channel, facts.info.channels - 1),
        checked=get(settings.CHECKED, id_),
        note=get(settings.NOTE, id_),
        excluded=get(settings.EXCLUDED, id_),
        segmentation=get(settings.SEGMENTATION, id_),
        audio_changed=get(settings.AUDIO_CHANGED, id_),
        tags=tags,
    )


def _dated(info: AudioInfo, folders: list[str], by_pattern: datetime | None, shift_s: float) -> AudioInfo:
    if by_pattern:
        info = info._replace(time=by_pattern, time_source=TimeSource.PATTERN)
    elif info.time_source is TimeSource.FILE_DATE and (
        day := next(filter(None, map(time_in_name, folders[::-1])), None)
    ):
        info = info._replace(time=datetime.combine(day, info.time.time()), time_source=TimeSource.FOLDER)
    if shift_s:
        info = info._replace(time=info.time + timedelta(seconds=shift_s), time_source=TimeSource.BY_HAND)
    return info
