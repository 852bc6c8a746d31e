"""The audio that libsndfile decodes: FLAC, AIFF, OGG, MP3, Wave64 and compressed WAV."""

import io
import os
import re
import threading
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from ortolan.core.errors import BadFile
from ortolan.core.sound import Samples
from ortolan.io.audio.wav import ID3V1_BYTES, cut_short

_BLOCK_SAMPLES = 1 << 22
_UNKNOWN_FRAMES = 1 << 40
_SIZE_MISMATCH = re.compile(r"(?:SSND|data) : \d+ \(should be|[Ll]acks an end-of-stream|ended unexpectedly")
_NEAR_THE_START = 1 << 21
_MP3_LEAD_IN = 12 * 1152
"""A frame keeps some of its bits in those before it, so the first few after a seek are decoded wrongly."""
_DECODERS_KEPT = 4
_mp3_decoders: dict[tuple[Path, int, int], soundfile.SoundFile] = {}
_lock = threading.Lock()


class _Mp3Source(io.BufferedReader):
    """An MP3 for a decoder that outlives the open file. With `overstated`, it claims to be far larger than it is.

    Without a Xing header, libsndfile works out the length from the size and the first frame's bit rate, and never
    reads past that. Bit rates differ by a factor of 56 at most.
    """

    def __init__(self, path: Path, overstated: bool) -> None:
        super().__init__(_Reopening(path), 1 << 18)
        self._size = path.stat().st_size * (64 if overstated else 1)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return super().seek(self._size + offset) if whence == os.SEEK_END else super().seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        # The decoder trusts the size only if it can look for a tag at the end.
        return super().readinto(buffer) or (ID3V1_BYTES if self.tell() == self._size - ID3V1_BYTES else 0)


class _Reopening(io.RawIOBase):
    """A file that is open only during each read, since Windows lets no one move or delete an open one."""

    def __init__(self, path: Path) -> None:
        self._path, self._position = path, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (self._position if whence == os.SEEK_CUR else 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        count = 0
        with suppress(OSError), self._path.open("rb", 0) as file:  # Too few frames are then reported.
            file.seek(self._position)
            count = file.readinto(buffer) or 0
        self._position += count
        return count


def _states_length(path: Path) -> bool:
    """Whether an MP3 has a Xing header. It is in the first frame, after any ID3 tag."""
    with path.open("rb") as file:
        head = file.read(10)
        tag = sum(byte << 7 * place for place, byte in enumerate(head[:5:-1])) if head[:3] == b"ID3" else 0
        file.seek(tag)
        return re.search(rb"(Xing|Info)\0\0\0", file.read(4096)) is not None


@contextmanager
def _mp3_decoder(path: Path) -> Iterator[soundfile.SoundFile]:
    """One that is kept for the next read. An MP3 has no index, so a new one goes through all that precedes a frame."""
    status = path.stat()
    key = path, status.st_size, status.st_mtime_ns
    with _lock:
        file = _mp3_decoders.pop(key, None)
    if file is None:
        file = _open(path, _Mp3Source(path, overstated=not _states_length(path)))
    yield file  # One that fails is not kept.
    with _lock:
        _mp3_decoders[key] = file
        if len(_mp3_decoders) > _DECODERS_KEPT:
            del _mp3_decoders[next(iter(_mp3_decoders))]


def _open(path: Path, source: _Mp3Source | None = None) -> soundfile.SoundFile:
    try:
        return soundfile.SoundFile(source or path)
    except (soundfile.SoundFileError, UnicodeError) as error:
        reason = getattr(error, "error_string", "").strip().rstrip(".")
        raise BadFile(path, f"is not audio that Ortolan can read, or is damaged ({reason or error})") from None


def probe(path: Path) -> tuple[float, int, int, str]:
    """Rate, channels, the frames that can really be decoded, and a notice."""
    with _open(path) as file:
        rate_hz, channels, declared = file.samplerate, file.channels, file.frames
        if not file.seekable():
            raise BadFile(path, f"is compressed in a way that cannot be searched ({file.subtype_info}); convert it")
        if file.format == "MP3" and not _states_length(path):
            return rate_hz, channels, _mp3_frames(path), ""
        if not declared or (declared < _UNKNOWN_FRAMES and _has_frame(file, declared - 1)):
            cut = _SIZE_MISMATCH.search(file.extra_info)
            if cut and not declared:
                raise BadFile(path, "is cut short after its header, and holds no audio")
            return rate_hz, channels, declared, f"It is cut short after {declared / rate_hz:.2f} s." if cut else ""

    def is_absent(frame: int) -> bool:
        with _open(path) as file:  # A decoder that has failed once stays failed.
            return not _has_frame(file, frame)

    if not (present := bisect_left(range(min(declared, _UNKNOWN_FRAMES) - 1), True, key=is_absent)):
        raise BadFile(path, "is cut short or damaged, and holds no audio that can be decoded")
    if declared >= _UNKNOWN_FRAMES:
        return rate_hz, channels, present, f"Its header was never finished; {present / rate_hz:.2f} s are read."
    return rate_hz, channels, present, cut_short(present / rate_hz, declared / rate_hz)


def _mp3_frames(path: Path) -> int:
    with _open(path, _Mp3Source(path, overstated=True)) as file:
        return bisect_left(range(file.frames), True, key=lambda frame: not _has_frame(file, frame))


def _has_frame(file: soundfile.SoundFile, frame: int) -> bool:
    try:
        return file.seek(frame) == frame and len(file.read(1, "float32")) == 1
    except soundfile.SoundFileError:
        return False


def read(path: Path, start: int, count: int, channel: int) -> Samples:
    """Up to `count` frames of one channel."""
    blocks = []
    with ExitStack() as stack:
        file = stack.enter_context(_open(path))
        if file.format == "MP3" and (start > _NEAR_THE_START or start + count > file.frames):
            file = stack.enter_context(_mp3_decoder(path))
        if channel >= file.channels:
            raise BadFile(path, "has changed since it was opened")
        step = _BLOCK_SAMPLES // file.channels
        try:
            for first in range(start, start + count, step):
                lead = min(first, _MP3_LEAD_IN) if file.format == "MP3" else 0
                file.seek(first - lead)
                block = file.read(lead + min(step, start + count - first), "float32", True)
                blocks.append(np.ascontiguousarray(block[lead:, channel]))
                if len(block) < lead + step:
                    break
        except soundfile.SoundFileError as error:
            raise BadFile(path, f"is damaged after {start / file.samplerate:.2f} s, and cannot be decoded") from error
    return blocks[0] if len(blocks) == 1 else np.concatenate([np.zeros(0, np.float32), *blocks])
