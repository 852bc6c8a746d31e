"""The audio that libsndfile decodes: FLAC, AIFF, OGG, MP3, Wave64 and compressed WAV."""

import re
from pathlib import Path

import numpy as np
import soundfile

from ortolan.core.errors import BadFile
from ortolan.core.sound import Samples
from ortolan.io.audio.wav import cut_short

_BLOCK_SAMPLES = 1 << 22
_UNKNOWN_FRAMES = 1 << 40
_SIZE_MISMATCH = re.compile(r"(?:SSND|data) : \d+ \(should be|[Ll]acks an end-of-stream|ended unexpectedly")


def _open(path: Path) -> soundfile.SoundFile:
    try:
        return soundfile.SoundFile(path)
    except (soundfile.SoundFileError, UnicodeError) as error:
        reason = getattr(error, "error_string", "").strip().rstrip(".")
        raise BadFile(path, f"is not audio that Ortolan can read, or is damaged ({reason or error})") from None


def probe(path: Path) -> tuple[float, int, int, str]:
    """Rate, channels, the frames that can really be decoded, and a notice."""
    with _open(path) as file:
        rate_hz, channels, declared = file.samplerate, file.channels, file.frames
        if not file.seekable():
            raise BadFile(path, f"is compressed in a way that cannot be searched ({file.subtype_info}); convert it")
        if not declared or (declared < _UNKNOWN_FRAMES and _has_frame(file, declared - 1)):
            cut = _SIZE_MISMATCH.search(file.extra_info)
            if cut and not declared:
                raise BadFile(path, "is cut short after its header, and holds no audio")
            return rate_hz, channels, declared, f"It is cut short after {declared / rate_hz:.2f} s." if cut else ""
    present, absent = 0, min(declared, _UNKNOWN_FRAMES)
    while absent - present > 1:
        middle = (present + absent) // 2
        with _open(path) as file:  # A decoder that has failed once stays failed.
            present, absent = (middle, absent) if _has_frame(file, middle - 1) else (present, middle)
    if not present:
        raise BadFile(path, "is cut short or damaged, and holds no audio that can be decoded")
    if declared >= _UNKNOWN_FRAMES:
        return rate_hz, channels, present, f"Its header was never finished; {present / rate_hz:.2f} s are read."
    return rate_hz, channels, present, cut_short(present / rate_hz, declared / rate_hz)


def _has_frame(file: soundfile.SoundFile, frame: int) -> bool:
    try:
        return file.seek(frame) == frame and len(file.read(1, "float32")) == 1
    except soundfile.SoundFileError:
        return False


def read(path: Path, start: int, count: int, channel: int) -> Samples:
    """Up to `count` frames of one channel."""
    blocks = []
    with _open(path) as file:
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
