"""What a project knows about one recording."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ortolan.core import spans
from ortolan.core.spans import Span
from ortolan.dsp.segmentation import Segmentation
from ortolan.io.audio.files import AudioInfo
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


@dataclass(frozen=True, slots=True)
class Recording:
    """A snapshot. Its `id` stays the same when the audio is renamed or moved."""

    id: int
    facts: FileFacts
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
    copy_of: int | None = None
    """The recording with the same audio that counts in its place, in results and tests."""

    @property
    def path(self) -> str:
        return self.facts.path

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def info(self) -> AudioInfo:
        return self.facts.info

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
    def done(self) -> bool:
        return bool(self.checked) and not spans.subtract((0.0, self.info.duration_s), self.checked)

    @property
    def stamp(self) -> str:
        """Whatever, besides the model, its proposals depend on."""
        return f"{self.facts.fingerprint}/{self.info.rate_hz:g}/{self.channel}/{self.individual}"


def describe(id_: int, facts: FileFacts, get: Callable[..., Any]) -> Recording:
    """`get(setting, scope)` gives the project's settings."""
    folders, depth = facts.path.split("/")[:-1], get(settings.INDIVIDUALS_DEPTH)
    channel = get(settings.CHANNEL, id_)
    return Recording(
        id_,
        facts,
        individual=get(settings.INDIVIDUAL, id_) or (folders[depth - 1] if 0 < depth <= len(folders) else ""),
        channel=min((get(settings.CHANNEL) or 0) if channel is None else channel, facts.info.channels - 1),
        checked=get(settings.CHECKED, id_),
        note=get(settings.NOTE, id_),
        excluded=get(settings.EXCLUDED, id_),
        segmentation=get(settings.SEGMENTATION, id_),
        audio_changed=get(settings.AUDIO_CHANGED, id_),
        tags=get(settings.TAGS, id_),
    )
