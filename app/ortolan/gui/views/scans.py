"""Going through every sample of a long recording, so that no short sound is missing from a zoomed-out picture.

A wide column is first drawn from a part of its samples. A scan then raises it to the maximum over all of them.
What it finds is kept in the user's cache folder, so that a recording is read through only once.
"""

import math
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal

from ortolan import __version__
from ortolan.core.sound import Sound
from ortolan.dsp.spectrogram import MOST_FRAMES_PER_COLUMN
from ortolan.gui.widgets import delayed
from ortolan.gui.worker_thread import WorkerThreads
from ortolan.io.audio.files import AudioFile
from ortolan.io.cache import FileCache
from ortolan.io.places import user_folder

_PIECE_FRAMES = 1 << 20
_BYTES_PER_SCAN = 24 << 20
_KEPT = 4
_CACHE_BYTES = 256 << 20
_ANNOUNCE_EVERY_MS = 500


class ScannedColumns(NamedTuple):
    """One kind of picture of one sound. Each of its values is a maximum over the column's frames."""

    sound: Sound
    make: Callable[..., NDArray[Any]]
    """`make(sound, start, count, hop, *arguments, most_frames)`, with columns on the last axis."""
    arguments: tuple[Any, ...] = ()

    def sampled(self, start: int, count: int, hop: int) -> NDArray[Any]:
        return self.make(self.sound, start, count, hop, *self.arguments, MOST_FRAMES_PER_COLUMN)

    def exact(self, start: int, count: int, hop: int) -> NDArray[Any]:
        step = max(_PIECE_FRAMES // hop, 1)
        parts = [(start + first * hop, min(step, count - first)) for first in range(0, count, step)]
        return np.concatenate([self.make(self.sound, *part, hop, *self.arguments, hop) for part in parts], axis=-1)


def scan_hop(sound: Sound, blank: NDArray[Any]) -> int:
    """The frames in a scan's column. Narrower columns are quick enough to be drawn exactly at once."""
    affordable = sound.frames * blank[..., 0].nbytes / _BYTES_PER_SCAN
    return 1 << math.ceil(math.log2(max(affordable, 2 * MOST_FRAMES_PER_COLUMN)))


class Scan:
    def __init__(self, columns: ScannedColumns, blank: NDArray[Any]) -> None:
        self._columns, self._hop, self._blank = columns, scan_hop(columns.sound, blank), blank
        self._per_piece = max(_PIECE_FRAMES // self._hop, 1)
        self._done = np.zeros(-(-columns.sound.frames // (self._per_piece * self._hop)), bool)
        self._values: NDArray[Any] | None = None
        self._cache = FileCache(user_folder("cache") / "scans", _CACHE_BYTES)
        self.version = 0
        """Raised when more of it is worth drawing."""

    def missing(self, frames: range) -> int | None:
        """The first piece among these frames that is still to be read."""
        size = self._per_piece * self._hop
        waiting = np.flatnonzero(~self._done[frames.start // size : -(-frames.stop // size)])
        return frames.start // size + int(waiting[0]) if len(waiting) else None

    def read(self, piece: int) -> None:
        if self._values is None:
            self._cache.trim()
            shape = len(self._done) * self._per_piece, *self._blank.shape[:-1]
            self._values = np.full(shape, self._blank.flat[0])
        first = piece * self._per_piece
        try:
            self._fill(self._values[first : first + self._per_piece], first * self._hop)
        finally:
            self._done[piece] = True  # The picture itself says so if the file cannot be read.

    def _fill(self, values: NDArray[Any], start: int) -> None:
        sound, make, arguments = self._columns
        key = None
        with suppress(OSError):
            if isinstance(sound, AudioFile):
                stat = sound.path.stat()
                key = __version__, sound, stat.st_size, stat.st_mtime_ns, make.__name__, arguments, self._hop, start
        if key and len(kept := self._cache.get(key)) == values.nbytes:
            values[:] = np.frombuffer(kept, values.dtype).reshape(values.shape)
            return
        values[:] = self._columns.exact(start, len(values), self._hop).T
        if key:
            self._cache.put(key, values.tobytes())

    def raised(self, image: NDArray[Any], start: int, hop: int) -> NDArray[Any]:
        """An image whose columns begin at a frame, with all that the scan has found in them."""
        if self._values is not None:
            group = hop // self._hop
            values = self._values[start // self._hop :][: image.shape[-1] * group]
            whole = len(values) // group
            found = values[: whole * group].reshape(whole, group, *values.shape[1:]).max(axis=1)
            if len(rest := values[whole * group :]):
                found = np.concatenate([found, rest.max(axis=0, keepdims=True)])
            image[..., : len(found)] = np.maximum(image[..., : len(found)], found.T)
        return image


class Scans(QObject):
    """One thread reads what the views want: first for the view that asked last, unless it is not urgent."""

    advanced = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._threads = WorkerThreads(self, threads=1)
        self._scans: OrderedDict[ScannedColumns, Scan] = OrderedDict()
        self._wanted: OrderedDict[object, tuple[Scan, range]] = OrderedDict()
        self._news: set[Scan] = set()
        self._due = delayed(self, self._announce, _ANNOUNCE_EVERY_MS)

    def ask(self, columns: ScannedColumns, blank: NDArray[Any], frames: range, asker: object, urgent: bool) -> Scan:
        scan = self._scans[columns] = self._scans.pop(columns) if columns in self._scans else Scan(columns, blank)
        if len(self._scans) > _KEPT:
            self._scans.popitem(last=False)
        self._wanted[asker] = scan, frames
        self._wanted.move_to_end(asker, last=not urgent)
        self._read_on()
        return scan

    def withdraw(self, asker: object) -> None:
        self._wanted.pop(asker, None)

    def close(self) -> None:
        self._due.stop()
        self._threads.close()

    def _read_on(self) -> None:
        while self._threads.idle and self._wanted:
            asker, (scan, frames) = next(iter(self._wanted.items()))
            if (piece := scan.missing(frames)) is None:
                del self._wanted[asker]
            else:
                self._threads.run(partial(scan.read, piece), partial(self._took, scan), partial(self._took, scan))
                return

    def _took(self, scan: Scan, _: object) -> None:
        self._news.add(scan)
        self._read_on()
        if self._threads.idle:
            self._announce()
        elif not self._due.isActive():
            self._due.start()

    def _announce(self) -> None:
        while self._news:
            self._news.pop().version += 1
        self.advanced.emit()
