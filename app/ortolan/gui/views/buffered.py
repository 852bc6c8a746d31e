"""Fewer reads for the pictures of a sound: each read costs a trip to the drive, or a new decoder."""

import threading
import time
from contextlib import suppress

import numpy as np

from ortolan.core.errors import BadFile
from ortolan.core.sound import ArraySound, Samples, Sound

MOST_BUFFERED_FRAMES = 1 << 22

_FRAMES_A_SECOND = 20e6
"""What a network drive delivers, once it has begun."""
_READS_TO_JUDGE, _READS_AHEAD = 3, 64


class BufferedSound:
    """A short `Sound`, read whole when any of it is first wanted."""

    def __init__(self, sound: Sound) -> None:
        self._sound, self._lock = sound, threading.Lock()
        self._source: Sound | None = None
        self.rate_hz, self.frames, self.expansion = sound.rate_hz, sound.frames, getattr(sound, "expansion", 1)

    def read(self, start: int = 0, stop: int | None = None) -> Samples:
        with self._lock:
            if self._source is None:
                self._source = self._sound
                with suppress(BadFile):  # What is whole of a damaged file still shows.
                    self._source = ArraySound(self._sound.read(), self.rate_hz)
        return self._source.read(start, stop)


class CoalescedSound:
    """A long `Sound`, for one thread that samples it from left to right.

    Where the drive takes longer to answer than to deliver all that lies between two reads, many are made as one.
    """

    def __init__(self, sound: Sound) -> None:
        self._sound, self._block = sound, np.zeros(0, np.float32)
        self._block_start = self._last_start = 0
        self._waits_s: list[float] = []
        self.rate_hz, self.frames, self.expansion = sound.rate_hz, sound.frames, getattr(sound, "expansion", 1)

    def read(self, start: int = 0, stop: int | None = None) -> Samples:
        start, stop = max(start, 0), min(self.frames if stop is None else stop, self.frames)
        if stop <= start:
            return self._block[:0]
        step, self._last_start = start - self._last_start, start
        if not self._block_start <= start <= stop <= self._block_start + len(self._block):
            is_worth_it = len(self._waits_s) >= _READS_TO_JUDGE and 0 < step < min(self._waits_s) * _FRAMES_A_SECOND
            ahead, began = min(_READS_AHEAD * step, MOST_BUFFERED_FRAMES) * is_worth_it, time.perf_counter()
            self._block_start, self._block = start, self._sound.read(start, stop + ahead)
            self._waits_s.append(time.perf_counter() - began)
        return self._block[start - self._block_start : stop - self._block_start]
