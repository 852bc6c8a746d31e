import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from ortolan.core.sound import ArraySound
from ortolan.gui.player import NO_DEVICE, blocks
from tests.support.labelling import selected
from tests.support.songs import write_bird

DEVICE_HZ = 48_000


class NoDevice(Exception):
    pass


class Speaker:
    """Stands in for a sound card: it keeps what it is given, and holds it until it is let go."""

    samplerate, latency = DEVICE_HZ, 0.0

    def __init__(self):
        self.heard, self.let_go = [], threading.Event()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def write(self, block):
        self.heard.append(block)
        self.let_go.wait(30)

    def abort(self):
        pass


def plug_in(monkeypatch, open_stream):
    monkeypatch.setitem(sys.modules, "sounddevice", SimpleNamespace(OutputStream=open_stream, PortAudioError=NoDevice))


def tone(frequency_hz, rate_hz):
    return ArraySound((0.5 * np.sin(2 * np.pi * frequency_hz * np.arange(rate_hz) / rate_hz)).astype("f4"), rate_hz)


@pytest.mark.parametrize(("frequency_hz", "rate_hz", "speed"), [(3000, 32_000, 1), (60_000, 250_000, 0.1)])
def test_slowing_lowers_the_pitch_and_blocks_join_cleanly(frequency_hz, rate_hz, speed):
    heard = np.concatenate(list(blocks(tone(frequency_hz, rate_hz), (0.1, 0.9), DEVICE_HZ / speed)))
    assert len(heard) / DEVICE_HZ == pytest.approx(0.8 / speed, abs=0.1)
    power = np.abs(np.fft.rfft(heard[2000:34_000] * np.hanning(32_000))) ** 2
    peak = power.argmax()
    assert peak * DEVICE_HZ / 32_000 == pytest.approx(frequency_hz * speed, rel=0.005)
    assert power[peak - 20 : peak + 20].sum() > 0.99999 * power.sum()


def test_ultrasound_at_true_speed_does_not_fold_down():
    assert np.abs(np.concatenate(list(blocks(tone(60_000, 250_000), (0.1, 0.9), DEVICE_HZ)))).max() < 0.01


def test_space_plays_the_selection_with_a_cursor_and_stops(open_window, tmp_path, monkeypatch):
    speaker = Speaker()
    plug_in(monkeypatch, lambda **_: speaker)
    write_bird(tmp_path, labelled=0, unlabelled=1)
    user = open_window(tmp_path)
    player, view, (onset_s, offset_s) = user.view.context.player, user.page.lanes.spectrogram, selected(user)[0].span
    places = []
    player.moved.connect(lambda: places.append(view.playhead_s))
    user.press("Ctrl+[", "Ctrl+[", "Space")
    user.until(lambda: len(places) > 1 and places[-1] >= offset_s)
    speaker.let_go.set()
    user.until(lambda: not player.is_playing)
    assert places[-1] is None
    assert onset_s <= places[0] <= places[-2] == offset_s
    assert sum(map(len, speaker.heard)) / DEVICE_HZ == pytest.approx(4 * (offset_s - onset_s), abs=0.1)
    user.press("Shift+Space")
    assert player.is_playing
    user.press("Space")
    assert not player.is_playing


def test_no_sound_device_gives_one_plain_message(open_window, tmp_path, monkeypatch):
    def refuse(**_):
        raise NoDevice

    plug_in(monkeypatch, refuse)
    write_bird(tmp_path, labelled=0, unlabelled=1)
    user = open_window(tmp_path)
    user.press("Space")
    user.until(lambda: user.status == NO_DEVICE)
    assert user.window.isActiveWindow()
    assert not user.view.context.player.is_playing
