"""Recordings on disk, on a scale of -1 to 1."""

import hashlib
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path, PurePath
from typing import BinaryIO, NamedTuple

import numpy as np

from ortolan.core.errors import BadFile
from ortolan.core.sound import Samples
from ortolan.io.audio import wav
from ortolan.io.audio.evtaf import read_rec
from ortolan.io.audio.recording_time import TimeSource, guano_fields, time_in_metadata, time_in_name
from ortolan.io.text import number

AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".rf64", ".bwf", ".w64", ".flac", ".aif", ".aiff", ".aifc", ".ogg", ".oga", ".mp3", ".cbin"}
    | {".opus", ".caf"}
)
UNREAD_SUFFIXES = frozenset(
    {".m4a", ".m4b", ".aac", ".wma", ".wac", ".w4v", ".zc", ".sud", ".ape", ".wv", ".amr", ".mp2", ".ac3", ".mka"}
    | {".weba", ".3ga", ".snd", ".sph", ".voc", ".pcm", ".ebin", ".bbin", ".au", ".raw", ".webm"}
)
"""Audio that Ortolan cannot read. Such files are named, so that nobody takes them to have been searched."""
BLOCK_BYTES = 16 << 20
"""Many channels are read this much at a time, so memory follows the one channel that is wanted."""
_FINGERPRINT_BLOCKS, _FINGERPRINT_BYTES = 5, 8192
_CHECKSUM_BYTES = 4 << 20


class RawLayout(NamedTuple):
    """What a `.cbin` without its `.rec` cannot say for itself."""

    rate_hz: float
    channels: int


class MissingRec(BadFile):
    """A `.cbin` that can be read once the user gives its `RawLayout`."""


class AudioInfo(NamedTuple):
    rate_hz: float
    """The true rate, time expansion included."""
    frames: int
    channels: int
    time: datetime
    """When it was recorded, in local time without a zone."""
    notice: str = ""
    """What the user should know although the file can be read, such as that it was cut short."""
    expansion: float = 1.0
    """How many times slower than life the file plays in a program that believes its header."""
    time_source: TimeSource = TimeSource.UNKNOWN

    @property
    def duration_s(self) -> float:
        return self.frames / self.rate_hz


def _is_cbin(path: PurePath | str) -> bool:
    return str(path).lower().endswith(".cbin")


def raw_scale(path: PurePath | str) -> float:
    """What full scale is to evsonganaly, which reads a `.cbin` in raw counts."""
    return 32768.0 if _is_cbin(path) else 1.0


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except FileNotFoundError:
        raise BadFile(path, "is missing") from None
    except OSError as error:
        raise BadFile(path, f"cannot be read: {error.strerror or error}") from error


def probe(path: Path, layout: RawLayout | None = None, look_for_rec: bool = True) -> AudioInfo:
    """Read a recording's header, or raise `BadFile`. `layout` serves only where a `.cbin` has no `.rec`.

    Other audio takes only its time from a `.rec`, so a caller who knows that there is none can spare the search.
    """
    with _opened(path) as file:
        return _probe(path, file, layout, look_for_rec)


def identify(path: Path, layout: RawLayout | None, look_for_rec: bool) -> tuple[AudioInfo, str]:
    """`probe` and `fingerprint`, for the price of opening it once."""
    with _opened(path) as file:
        return _probe(path, file, layout, look_for_rec), _fingerprint(file)


def _probe(path: Path, file: BinaryIO, layout: RawLayout | None, look_for_rec: bool) -> AudioInfo:
    status = os.fstat(file.fileno())
    if not status.st_size:
        raise BadFile(path, "is empty (0 bytes)")
    written = _file_time(status.st_mtime)
    named = time_in_name(path.name, written)
    time, source = (named, TimeSource.NAME) if named else (written, TimeSource.FILE_DATE)
    if _is_cbin(path):
        return _probe_cbin(path, status.st_size, time, source, layout)
    header = wav.read_header(path, file)
    if header.layout:
        rate_hz, channels, frames, notice = *header.layout[:3], header.notice
    else:
        from ortolan.io.audio import compressed

        rate_hz, channels, frames, notice = compressed.probe(path)
    if not frames:
        raise BadFile(path, "has a header, but holds no audio")
    guano = guano_fields(header.metadata[b"guan"]) if b"guan" in header.metadata else {}
    expansion = _expansion(guano, rate_hz)
    if stated := time_in_metadata(guano, header.metadata):
        time, source = stated, TimeSource.METADATA
    elif look_for_rec:
        with suppress(BadFile):  # Another program's .rec.
            if (rec := read_rec(path)) and rec.time:
                time, source = rec.time, TimeSource.REC
    return AudioInfo(rate_hz * expansion, frames, channels, time, notice, expansion, source)


def _file_time(timestamp: float) -> datetime:
    try:
        return datetime.fromtimestamp(timestamp)
    except (OSError, OverflowError, ValueError):  # Windows refuses the dates near 1970 that a reset clock gives.
        return datetime(1970, 1, 1) + timedelta(days=1)


def _expansion(guano: dict[str, str], rate_hz: float) -> float:
    """GUANO's `TE`, unless its `Samplerate` shows that the header already has the true rate."""
    factor = number(guano.get("TE", "")) or 1.0
    return factor if 0.001 <= factor <= 1000 and number(guano.get("Samplerate", "")) != rate_hz else 1.0


def _probe_cbin(path: Path, size: int, time: datetime, source: TimeSource, layout: RawLayout | None) -> AudioInfo:
    try:
        rec = read_rec(path)
    except BadFile as error:
        if layout is None:
            raise MissingRec(path, f"its .rec file {error.cause}") from error
        rec = None
    if rec:
        layout = RawLayout(rec.rate_hz, rec.channels)
    if layout is None:
        raise MissingRec(path, f"has no {path.stem}.rec beside it to give its sample rate and number of channels")
    if not (layout.rate_hz > 0 and layout.channels > 0):
        raise BadFile(path, "needs a sample rate and a number of channels above zero")
    frames = size // (2 * layout.channels)
    if not frames:
        raise BadFile(path, "is cut short, and holds no audio")
    declared = (rec and rec.frames) or 0
    notice = wav.cut_short(frames / layout.rate_hz, declared / layout.rate_hz) if declared > frames else ""
    if rec and rec.time:
        time, source = rec.time, TimeSource.REC
    return AudioInfo(layout.rate_hz, frames, layout.channels, time, notice, 1.0, source)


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

    @property
    def expansion(self) -> float:
        return self.info.expansion

    def read(self, start: int = 0, stop: int | None = None) -> Samples:
        start = min(max(int(start), 0), self.frames)
        count = max(min(self.frames if stop is None else int(stop), self.frames) - start, 0)
        if not 0 <= self.channel < self.info.channels:
            raise BadFile(self.path, f"has no channel {self.channel + 1}, only {self.info.channels}")
        if not count:
            return np.zeros(0, np.float32)
        with _opened(self.path) as file:
            if layout := self._layout(file):
                samples = self._read_plain(file, layout, start, count)
            else:
                from ortolan.io.audio import compressed

                samples = compressed.read(self.path, start, count, self.channel)
        if len(samples) < count:
            raise BadFile(self.path, "is damaged, or has changed since it was opened: part of its audio is not there")
        if (layout is None or layout.kind == "f") and not np.isfinite(samples).all():
            np.nan_to_num(samples, copy=False, nan=0, posinf=0, neginf=0)
        return samples

    def _layout(self, file: BinaryIO) -> wav.Layout | None:
        if _is_cbin(self.path):
            return wav.Layout(self.rate_hz, self.info.channels, self.frames, 0, "i", 2, ">")
        return wav.read_header(self.path, file).layout

    def _read_plain(self, file: BinaryIO, layout: wav.Layout, start: int, count: int) -> Samples:
        if layout.channels != self.info.channels:
            raise BadFile(self.path, "has changed since it was opened")
        stop, step = min(start + count, layout.frames), BLOCK_BYTES // (layout.width * layout.channels)
        if count <= step:
            return layout.read(file, start, max(stop - start, 0), self.channel)
        samples, filled = np.empty(count, np.float32), 0
        for first in range(start, stop, step):
            block = layout.read(file, first, min(step, stop - first), self.channel)
            samples[filled : filled + len(block)] = block
            filled += len(block)
        return samples[:filled]


def fingerprint(path: Path) -> str:
    """A hash of a file's size and a few blocks spread through it, to know it again under another name."""
    with _opened(path) as file:
        return _fingerprint(file)


def _fingerprint(file: BinaryIO) -> str:
    size = os.fstat(file.fileno()).st_size
    digest = hashlib.sha256(str(size).encode())
    for block in range(_FINGERPRINT_BLOCKS):
        file.seek(max(size - _FINGERPRINT_BYTES, 0) * block // (_FINGERPRINT_BLOCKS - 1))
        digest.update(file.read(_FINGERPRINT_BYTES))
    return digest.hexdigest()[:32]


def checksum(path: Path, poll: Callable[[], None] = lambda: None) -> str:
    """Of every byte, to tell apart files with one fingerprint. `poll` can stop it by raising."""
    crc = 0
    with _opened(path) as file:
        while block := file.read(_CHECKSUM_BYTES):
            crc = zlib.crc32(block, crc)
            poll()
    return f"{crc:08x}"
