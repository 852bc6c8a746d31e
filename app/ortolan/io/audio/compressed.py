"""The audio that libsndfile decodes: FLAC, AIFF, OGG, MP3, Wave64 and compressed WAV."""

import io
import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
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


class _Overstated(io.BufferedReader):
    """An MP3 that claims to be far larger than it is.

    Without a Xing header, libsndfile works out the length from the size and the first frame's bit rate, and never
    reads past that. Bit rates differ by a factor of 56 at most.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path), 1 << 16)
        self._size = 64 * os.fstat(self.fileno()).st_size

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return super().seek(self._size + offset) if whence == os.SEEK_END else super().seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        # The decoder trusts the size only if it can look for a tag at the end.
        return super().readinto(buffer) or (ID3V1_BYTES if self.tell() == self._size - ID3V1_BYTES else 0)


def _states_length(path: Path) -> bool:
    """Whether an MP3 has a Xing header. It is in the first frame, after any ID3 tag."""
    with path.open("rb") as file:
        head = file.read(10)
        tag = sum(byte << 7 * place for place, byte in enumerate(head[:5:-1])) if head[:3] == b"ID3" else 0
        file.seek(tag)
        return re.search(rb"(Xing|Info)\0\0\0", file.read(4096)) is not None


@contextmanager
def _open_overstated(path: Path) -> Iterator[soundfile.SoundFile]:
    with _Overstated(path) as source, _open(path, source) as file:
        yield file


def _open(path: Path, source: _Overstated | None = None) -> soundfile.SoundFile:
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
    with _open_overstated(path) as file:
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
        if start + count > file.frames and file.format == "MP3" and not _states_length(path):
            file = stack.enter_context(_open_overstated(path))
        if channel >= file.channels:
            raise BadFile(path, "has changed since it was opened")
        try:
            file.seek(start)
            while count and len(block := file.read(min(count, _BLOCK_SAMPLES // file.channels), "float32", True)):
                blocks.append(np.ascontiguousarray(block[:, channel]))
                count -= len(block)
        except soundfile.SoundFileError as error:
            raise BadFile(path, f"is damaged after {start / file.samplerate:.2f} s, and cannot be decoded") from error
    return blocks[0] if len(blocks) == 1 else np.concatenate([np.zeros(0, np.float32), *blocks])
