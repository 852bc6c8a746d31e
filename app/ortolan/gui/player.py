"""Playback of any stretch of a recording, read piece by piece, at full speed or slowed."""

import threading
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from ortolan.core.errors import OrtolanError
from ortolan.core.sound import Samples, Sound, read_padded
from ortolan.core.spans import Span
from ortolan.gui.worker_thread import WorkerThreads

SPEEDS = (1.0, 0.5, 0.25, 0.1)
NO_DEVICE = "No sound device was found, so nothing can be played. Everything else works."

_UNIT = 1024
_UNITS_PER_BLOCK = 4
_FADE_S = 0.002
_MOST_GAIN = 10.0


class Player(QObject):
    """One sound plays at a time."""

    moved = Signal(object, object)
    """The sound that is playing and the time reached in it; None and None once it stops."""
    failed = Signal(str)
    speed_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.speed = 1.0
        self._threads = WorkerThreads(self, threads=1)
        self._stop: threading.Event | None = None
        self._playing: tuple[Sound, Span, float, float] | None = None
        self._timer = QTimer(self, interval=25)
        self._timer.timeout.connect(self._tick)

    @property
    def is_playing(self) -> bool:
        return self._stop is not None

    def play(self, sound: Sound, span: Span) -> None:
        self.stop()
        stop = self._stop = threading.Event()
        speed = self.speed
        self._threads.run(
            lambda: self._stream(sound, span, speed, stop), lambda _: self.stop(), self._fail, replaces="play"
        )

    def toggle(self, sound: Sound, span: Span) -> None:
        """What a Play key does: play, or stop what is playing."""
        if self.is_playing:
            self.stop()
        else:
            self.play(sound, span)

    def set_speed(self, speed: float) -> None:
        """For the next playback. Slowing lowers the pitch too, which makes ultrasound audible."""
        self.speed = speed
        self.speed_changed.emit()

    def stop(self) -> None:
        if self._stop is not None:
            self._stop.set()
            self._stop = self._playing = None
            self._timer.stop()
            self.moved.emit(None, None)

    def close(self) -> None:
        self.stop()
        self._threads.close()

    def _stream(self, sound: Sound, span: Span, speed: float, stop: threading.Event) -> None:
        try:
            import sounddevice  # it fails without PortAudio, and looks for devices slowly
        except OSError as error:
            raise OrtolanError(NO_DEVICE) from error
        try:
            with sounddevice.OutputStream(channels=1, dtype="float32") as stream:
                self._feed(stream, sound, span, speed, stop)
        except sounddevice.PortAudioError as error:
            raise OrtolanError(NO_DEVICE) from error

    def _feed(self, stream: Any, sound: Sound, span: Span, speed: float, stop: threading.Event) -> None:
        for index, block in enumerate(blocks(sound, span, stream.samplerate / speed)):
            if stop.is_set():
                stream.abort()
                return
            if index == 0:
                playing = sound, span, speed, time.monotonic() + stream.latency
                self._threads.post(partial(self._begin, stop, playing))
            stream.write(block)

    def _begin(self, stop: threading.Event, playing: tuple[Sound, Span, float, float]) -> None:
        if stop is self._stop:
            self._playing = playing
            self._timer.start()
            self._tick()

    def _tick(self) -> None:
        if self._playing:
            sound, (start_s, stop_s), speed, began = self._playing
            self.moved.emit(sound, min(start_s + max(time.monotonic() - began, 0) * speed, stop_s))

    def _fail(self, error: OrtolanError) -> None:
        self.stop()
        self.failed.emit(str(error))


def blocks(sound: Sound, span: Span, rate_hz: float) -> Iterator[Samples]:
    """A stretch at another sample rate, without what lies above the new Nyquist frequency, and loud enough to hear."""
    start, stop = (round(time_s * sound.rate_hz) for time_s in span)
    peak = np.abs(np.nan_to_num(sound.read(start, min(stop, start + (1 << 19))))).max(initial=1e-9)
    gain = min(0.7 / float(peak), _MOST_GAIN)
    unit = max(round(_UNIT * sound.rate_hz / rate_hz), 1)
    fade = max(_FADE_S * sound.rate_hz, 1)
    for first in range(start, stop, _UNITS_PER_BLOCK * unit):
        # A spare unit on each side takes the FFT's wrap-around, so that blocks join without a click.
        frames = np.arange(first - unit, first + (_UNITS_PER_BLOCK + 1) * unit)
        samples = np.nan_to_num(read_padded(sound, int(frames[0]), int(frames[-1]) + 1))
        faded = samples * np.clip(np.minimum(frames - start, stop - frames) / fade, 0, 1)
        resampled = np.fft.irfft(np.fft.rfft(faded), (_UNITS_PER_BLOCK + 2) * _UNIT) * (gain * _UNIT / unit)
        yield np.clip(resampled[_UNIT:-_UNIT], -1, 1).astype(np.float32)
