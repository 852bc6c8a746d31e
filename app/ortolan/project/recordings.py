"""What a project knows about one recording."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from ortolan.core import spans
from ortolan.core.spans import Span
from ortolan.dsp.segmentation import Segmentation
from ortolan.io.audio.files import AudioInfo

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

    def row(self) -> tuple[Any, ...]:
        rate_hz, frames, channels, time, notice, expansion = self.info
        return (*self[:4], rate_hz, frames, channels, time.isoformat(), notice, expansion, self.problem)

    @classmethod
    def from_row(cls, row: tuple[Any, ...]) -> "FileFacts":
        path, size, modified_ns, fingerprint, rate_hz, frames, channels, time, notice, expansion, problem = row
        info = AudioInfo(rate_hz, frames, channels, datetime.fromisoformat(time), notice, expansion)
        return cls(path, size, modified_ns, fingerprint, info, problem)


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
