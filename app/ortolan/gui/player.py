"""Playback of any stretch of a recording, read piece by piece, at full speed, slowed or heterodyned."""

import sys
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication

from ortolan.core.errors import OrtolanError
from ortolan.core.sound import Sound
from ortolan.core.spans import Span
from ortolan.dsp.envelope import Band
from ortolan.dsp.playback import HIGHEST_AUDIBLE_HZ, blocks, heterodyne_carrier_hz
from ortolan.gui.worker_thread import WorkerThreads

SPEEDS = (1.0, 0.5, 0.25, 0.1)
NO_DEVICE = "No sound device was found, so nothing can be played. Everything else works."
LIST_DEVICES_EVERY_S = None if sys.platform == "linux" else 2.0
"""Listing is too slow to do at each Play. On Linux the sound server itself moves to new headphones."""

_MOST_TIME_LISTING = 0.05
_ULTRASONIC_RATE_HZ = 100_000


class _Playback(NamedTuple):
    sound: Sound
    span: Span
    band_hz: Band | None
    speed: float
    heterodyne: bool


class Player(QObject):
    """One sound plays at a time."""

    moved = Signal(object, object)
    """The sound that is playing and the time reached in it; None and None once it stops."""
    failed = Signal(str)
    speed_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.speed = 1.0
        self.heterodyne = self.loop = self._chosen = False
        self._threads = WorkerThreads(self, threads=1)
        self._stop: threading.Event | None = None
        self._playing: tuple[_Playback, float] | None = None
        self._timer = QTimer(self, interval=25)
        self._timer.timeout.connect(self._tick)
        self._listing_due = QTimer(self)
        self._listing_due.timeout.connect(self._look_for_devices)

    @property
    def is_playing(self) -> bool:
        return self._stop is not None

    def play(self, sound: Sound, span: Span, band_hz: Band | None = None) -> None:
        """With a band, only that is heard. Ultrasound is slowed, until the user chooses how to play."""
        self.stop()
        ultrasonic = band_hz[0] >= HIGHEST_AUDIBLE_HZ if band_hz else sound.rate_hz > _ULTRASONIC_RATE_HZ
        self._suit(ultrasonic)
        if ultrasonic and band_hz is None and (self.heterodyne or self.speed < 1):
            band_hz = HIGHEST_AUDIBLE_HZ, sound.rate_hz / 2  # The noise of the room would drown the calls.
        stop = self._stop = threading.Event()
        playback = _Playback(sound, span, band_hz, self.speed, self.heterodyne and ultrasonic)
        self._threads.run(partial(self._stream, playback, stop), lambda _: self.stop(), self._fail, replaces="play")
        if LIST_DEVICES_EVERY_S:
            self._listing_due.start(max(self._listing_due.interval(), round(1000 * LIST_DEVICES_EVERY_S)))

    def expect(self, rate_hz: float) -> None:
        """Take up the speed for a recording before it is played, so that the window can show it."""
        self._suit(rate_hz > _ULTRASONIC_RATE_HZ)

    def toggle(self, sound: Sound, span: Span, band_hz: Band | None = None) -> None:
        """What a Play key does: play, or stop what is playing."""
        if self.is_playing:
            self.stop()
        else:
            self.play(sound, span, band_hz)

    def set_speed(self, speed: float | None, heterodyne: bool = False) -> None:
        """For the next playback. Slowing lowers the pitch too. None is whatever makes the sound audible."""
        self.speed, self.heterodyne, self._chosen = speed or SPEEDS[0], heterodyne, speed is not None
        self.speed_changed.emit()

    def stop(self) -> None:
        if self._stop is not None:
            self._stop.set()
            self._stop = self._playing = None
            self._timer.stop()
            self.moved.emit(None, None)

    def close(self) -> None:
        self.stop()
        self._listing_due.stop()
        self._threads.close()

    def _look_for_devices(self) -> None:
        def pace(took_s: float) -> None:
            self._listing_due.setInterval(round(1000 * max(LIST_DEVICES_EVERY_S or 0, took_s / _MOST_TIME_LISTING)))

        if self._threads.idle and QGuiApplication.applicationState() == Qt.ApplicationState.ApplicationActive:
            self._threads.run(_list_devices, pace, lambda _: self._listing_due.stop())

    def _suit(self, ultrasonic: bool) -> None:
        if not self._chosen:
            self.speed = SPEEDS[-1] if ultrasonic else SPEEDS[0]
            self.speed_changed.emit()

    def _stream(self, playback: _Playback, stop: threading.Event) -> None:
        sounddevice = _sounddevice()
        open_stream = partial(sounddevice.OutputStream, channels=1, dtype="float32")
        try:
            try:
                stream = open_stream()
            except sounddevice.PortAudioError:
                _list_devices()
                stream = open_stream()
            with stream:
                self._feed(stream, playback, stop)
        except sounddevice.PortAudioError as error:
            raise OrtolanError(NO_DEVICE) from error

    def _feed(self, stream: Any, playback: _Playback, stop: threading.Event) -> None:
        sound, span, band_hz, speed, heterodyne = playback
        carrier_hz = heterodyne_carrier_hz(sound, span, band_hz) if heterodyne and band_hz else 0.0
        while span[0] < span[1]:
            self._threads.post(partial(self._begin, stop, (playback, time.monotonic() + stream.latency)))
            for block in blocks(sound, span, stream.samplerate / speed, band_hz, carrier_hz):
                if stop.is_set():
                    break
                stream.write(block)
            if stop.is_set():
                stream.abort()
            if stop.is_set() or not self.loop:
                return

    def _begin(self, stop: threading.Event, playing: tuple[_Playback, float]) -> None:
        if stop is self._stop:
            self._playing = playing
            self._timer.start()
            self._tick()

    def _tick(self) -> None:
        if self._playing:
            playback, began = self._playing
            reached_s = playback.span[0] + max(time.monotonic() - began, 0) * playback.speed
            self.moved.emit(playback.sound, min(reached_s, playback.span[1]))

    def _fail(self, error: OrtolanError) -> None:
        self.stop()
        self.failed.emit(str(error))


def _sounddevice() -> Any:
    try:
        import sounddevice  # it fails without PortAudio, and looks for devices slowly
    except OSError as error:
        raise OrtolanError(NO_DEVICE) from error
    return sounddevice


def _list_devices() -> float:
    """PortAudio lists devices only as it starts, so restart it, as sounddevice's author advises. Gives the seconds."""
    sounddevice, began = _sounddevice(), time.monotonic()
    for step in (sounddevice._terminate, sounddevice._initialize):
        with suppress(sounddevice.PortAudioError):
            step()
    return time.monotonic() - began
