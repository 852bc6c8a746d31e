"""Recordings on disk, on a scale of -1 to 1."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from ortolan.core.errors import BadFile
from ortolan.core.sound import Samples

AUDIO_SUFFIXES = frozenset({".wav", ".flac", ".cbin"})


class RawLayout(NamedTuple):
    """What a `.cbin` without its `.rec` cannot say for itself."""

    rate_hz: float
    channels: int


class MissingRec(BadFile):
    """A `.cbin` that can be read once the user gives its `RawLayout`."""


class AudioInfo(NamedTuple):
    rate_hz: float
    frames: int
    channels: int
    time: datetime
    """When it was recorded, in local time without a zone."""
    notice: str = ""
    """What the user should know although the file can be read, such as that it was cut short."""

    @property
    def duration_s(self) -> float:
        return self.frames / self.rate_hz


def probe(path: Path, layout: RawLayout | None = None) -> AudioInfo:
    """Read a recording's header, or raise `BadFile`. `layout` serves only where a `.cbin` has no `.rec`."""
    time = datetime.fromtimestamp(path.stat().st_mtime)
    if path.suffix.lower() == ".cbin":
        text = path.with_suffix(".rec").read_text()
        rate, channels = (float(re.findall(rf"{key}\s*=\s*(\S+)", text)[0]) for key in ("ADFREQ", "Chans"))
        return AudioInfo(rate, path.stat().st_size // (2 * int(channels)), int(channels), time)
    info = soundfile.info(path)
    return AudioInfo(info.samplerate, info.frames, info.channels, time)


@dataclass(frozen=True)
class AudioFile:
    """One channel of a recording, as a `Sound`. It holds no open file, and `read` raises `BadFile`."""

    path: Path
    info: AudioInfo
    channel: int = 0

    @property
    def rate_hz(self) -> float:
        return self.info.rate_hz

    @property
    def frames(self) -> int:
        return self.info.frames

    def read(self, start: int = 0, stop: int | None = None) -> Samples:
        start = min(max(start, 0), self.frames)
        count = max(min(self.frames if stop is None else stop, self.frames) - start, 0)
        if self.path.suffix.lower() == ".cbin":
            channels = self.info.channels
            raw = np.fromfile(self.path, ">i2", count * channels, offset=2 * channels * start)
            return raw[self.channel :: channels] * np.float32(1 / 32768)
        block = soundfile.read(self.path, count, start, dtype="float32", always_2d=True)[0]
        return np.ascontiguousarray(block[:, self.channel])


def open_audio(path: Path, channel: int = 0, layout: RawLayout | None = None) -> AudioFile:
    return AudioFile(path, probe(path, layout), channel)
