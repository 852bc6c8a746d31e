"""Where the audio of a WAV file really is. libsndfile believes the header, and so loses an unfinished recording."""

import os
import re
import struct
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from ortolan.core.errors import BadFile
from ortolan.core.sound import Samples

MAX_CHUNKS = 10_000
_MAX_METADATA_BYTES = 1 << 20
_CHUNK_NAME = re.compile(rb"[A-Za-z0-9_][ -~]{3}")
_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_UNKNOWN_SIZE = 0xFFFFFFFF
ID3V1_BYTES = 128
_MAX_LEFTOVER_BYTES = 8192


class Layout(NamedTuple):
    """Interleaved samples, one after another, from a place in a file."""

    rate_hz: float
    channels: int
    frames: int
    start: int
    kind: str
    """`i`, `u` or `f`, as in numpy."""
    width: int
    order: str

    def read(self, file: BinaryIO, start: int, count: int, channel: int) -> Samples:
        """Up to `count` frames of one channel."""
        frame_bytes = self.width * self.channels
        file.seek(self.start + start * frame_bytes)
        data = file.read(count * frame_bytes)
        count = len(data) // frame_bytes
        if not count:
            return np.zeros(0, np.float32)
        width, offset = self.width, channel * self.width
        if width == 3:  # Read four bytes at a time, and clear the one that belongs to the neighbour.
            data, width = b"\0" + data if self.order == "<" else data + b"\0", 4
        raw = np.ndarray(count, f"{self.order}{self.kind}{width}", data, offset, (frame_bytes,))
        with np.errstate(over="ignore", invalid="ignore"):
            samples = (raw & -256 if self.width == 3 else raw).astype(np.float32)
        if self.kind == "u":
            samples -= 128
        if self.kind != "f":
            samples *= np.float32(2.0 ** (1 - 8 * width))
        return samples


class Wav(NamedTuple):
    layout: Layout | None
    """None for a compressed encoding, or a file that is no WAV."""
    metadata: dict[bytes, bytes]
    """The `guan`, `LIST` and `bext` chunks."""
    notice: str


class _Chunks:
    def __init__(self, file: BinaryIO, order: str) -> None:
        self.file = file
        self.order = order
        self.end = os.fstat(file.fileno()).st_size

    def bytes_at(self, position: int, count: int) -> bytes:
        self.file.seek(min(position, self.end))
        return self.file.read(count)

    def at(self, position: int) -> tuple[bytes, int] | None:
        """The name and size of the chunk here, if it looks like one."""
        head = self.bytes_at(position, 8)
        if len(head) < 8 or not _CHUNK_NAME.fullmatch(head[:4]):
            return None
        return head[:4], struct.unpack(self.order + "I", head[4:])[0]

    def after(self, start: int, size: int) -> int:
        """An odd chunk should be followed by a pad byte, but some recorders leave it out."""
        end = start + size
        if size % 2 and (chunk := self.at(end)) and (chunk[0] == b"data" or end + 8 + chunk[1] <= self.end):
            return end
        return end + size % 2

    def chain(self, position: int) -> dict[bytes, tuple[int, int]] | None:
        """The chunks from here to the end of the file, or None if what is here is something else."""
        found: dict[bytes, tuple[int, int]] = {}
        for _ in range(MAX_CHUNKS):
            left = self.end - position
            if left <= 0 or (found and left < 8):
                return found
            if self.bytes_at(position, 4) in (b"ID3\x02", b"ID3\x03", b"ID3\x04"):
                return found
            if left == ID3V1_BYTES and self.bytes_at(position, 3) == b"TAG":
                return found
            chunk = self.at(position)
            if chunk is None or chunk[1] > left - 8:
                # A tag that was itself cut short, or padding after true chunks, is no audio either.
                known = chunk and chunk[0] in (b"LIST", b"guan", b"id3 ", b"iXML", b"bext", b"cue ")
                tagged = known or found.keys() & {b"LIST", b"guan"}
                return found if tagged and left <= _MAX_LEFTOVER_BYTES else None
            found.setdefault(chunk[0], (position + 8, chunk[1]))
            position = self.after(position + 8, chunk[1])
        return None


def read_header(path: Path, file: BinaryIO) -> Wav:
    if (head := file.read(12))[:4] not in (b"RIFF", b"RIFX", b"RF64", b"BW64") or head[8:] != b"WAVE":
        return Wav(None, {}, "")
    chunks = _Chunks(file, ">" if head[:4] == b"RIFX" else "<")
    found: dict[bytes, tuple[int, int]] = {}
    position = 12
    for _ in range(MAX_CHUNKS):
        if (chunk := chunks.at(position)) is None:
            break
        found.setdefault(chunk[0], (position + 8, chunk[1]))
        if chunk[0] == b"data":
            break
        position = chunks.after(position + 8, chunk[1])
    if b"data" not in found:
        raise BadFile(path, "is cut short or damaged in its header, before any audio")

    def content(name: bytes) -> bytes:
        start, size = found.get(name, (0, 0))
        return chunks.bytes_at(start, min(size, _MAX_METADATA_BYTES))

    start, size = found[b"data"]
    open_ended = size == _UNKNOWN_SIZE
    if open_ended and len(sizes := content(b"ds64")) >= 16:
        size, open_ended = struct.unpack_from("<Q", sizes, 8)[0], False
    held = chunks.end - start
    following = None if open_ended or size > held else chunks.chain(chunks.after(start, size))
    found = {**(following or {}), **found}
    layout = _layout(path, content(b"fmt "), chunks.order, start, held if following is None else size)
    notice = ""
    if layout and following is None and not open_ended:
        declared = size // (layout.width * layout.channels)
        held_s, declared_s = layout.frames / layout.rate_hz, declared / layout.rate_hz
        if declared > layout.frames:
            notice = cut_short(held_s, declared_s)
        elif declared < layout.frames:
            notice = f"Its header was never finished and says {declared_s:.2f} s; all {held_s:.2f} s are read."
        if declared and not held:
            raise BadFile(path, "is cut short after its header, and holds no audio")
    return Wav(layout, {name: content(name) for name in (b"guan", b"LIST", b"bext") if name in found}, notice)


def cut_short(held_s: float, declared_s: float) -> str:
    return f"It is cut short: {held_s:.2f} s are there, and the last {declared_s - held_s:.3g} s are missing."


def _layout(path: Path, description: bytes, order: str, start: int, size: int) -> Layout | None:
    if len(description) < 16:
        raise BadFile(path, "is damaged in its header: the sample format is missing")
    encoding, channels, rate_hz, _, frame_bytes, bits = struct.unpack_from(order + "HHIIHH", description)
    if encoding == _EXTENSIBLE and len(description) >= 28:
        encoding = struct.unpack_from(order + "I", description, 24)[0]
    if not channels or not rate_hz:
        raise BadFile(path, f"is damaged in its header: it states {channels} channels at {rate_hz} Hz")
    width = max((bits + 7) // 8, frame_bytes // channels)
    if (encoding, width) not in ((_PCM, 1), (_PCM, 2), (_PCM, 3), (_PCM, 4), (_PCM, 8), (_FLOAT, 4), (_FLOAT, 8)):
        return None
    kind = "f" if encoding == _FLOAT else "u" if width == 1 else "i"
    return Layout(rate_hz, channels, size // (width * channels), start, kind, width, order)
