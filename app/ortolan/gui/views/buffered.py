"""A short recording is read once for all its tiles: each read costs a trip to the drive, or a new decoder."""

import threading
from contextlib import suppress

from ortolan.core.errors import BadFile
from ortolan.core.sound import ArraySound, Samples, Sound

MOST_BUFFERED_FRAMES = 1 << 22


class BufferedSound:
    """A `Sound` that is read whole when any of it is first wanted."""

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
