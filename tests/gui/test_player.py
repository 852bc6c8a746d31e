import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from ortolan.core.sound import ArraySound
from ortolan.dsp.playback import blocks, heterodyne_carrier_hz
from ortolan.gui import player as playing
from ortolan.gui.player import NO_DEVICE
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


def plug_in(monkeypatch, open_stream, list_devices=lambda: None):
    library = SimpleNamespace(
        OutputStream=open_stream, PortAudioError=NoDevice, _terminate=lambda: None, _initialize=list_devices
    )
    monkeypatch.setitem(sys.modules, "sounddevice", library)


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


def pitch_hz(heard):
    return np.abs(np.fft.rfft(heard * np.hanning(len(heard)))).argmax() * DEVICE_HZ / len(heard)


def test_a_box_is_heard_without_the_louder_sound_beside_it():
    both = ArraySound(tone(2000, 32_000).samples + 0.01 * tone(6000, 32_000).samples, 32_000)
    heard = np.concatenate(list(blocks(both, (0.1, 0.9), DEVICE_HZ, (5000, 7000))))
    assert pitch_hz(heard) == pytest.approx(6000, abs=30)


def test_heterodyning_keeps_time_and_brings_a_call_down():
    call, band_hz = tone(70_000, 250_000), (16_000, 125_000)
    carrier_hz = heterodyne_carrier_hz(call, (0.1, 0.9), band_hz)
    heard = np.concatenate(list(blocks(call, (0.1, 0.9), DEVICE_HZ, band_hz, carrier_hz)))
    assert len(heard) / DEVICE_HZ == pytest.approx(0.8, abs=0.1) and pitch_hz(heard) == pytest.approx(4000, abs=500)


def test_ultrasound_is_audible_at_the_first_space_and_loops(open_window, tmp_path, monkeypatch):
    soundfile.write(tmp_path / "mouse.wav", 0.1 * tone(70_000, 250_000).samples[:10_000], 250_000)
    plug_in(monkeypatch, lambda **_: speaker)
    (speaker := Speaker()).let_go.set()
    user = open_window(tmp_path)
    user.press("Ctrl+Shift+Space", "Shift+Space")
    user.until(lambda: sum(map(len, speaker.heard)) > 2 * DEVICE_HZ)
    user.press("Space")
    assert pitch_hz(np.concatenate(speaker.heard[:4])) == pytest.approx(7000, abs=50)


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


def test_devices_that_are_plugged_in_later_are_used(open_window, tmp_path, monkeypatch):
    def open_default(**_):
        if not listed:
            raise NoDevice
        return listed[-1]

    def list_devices():
        listed[:] = plugged

    def play():
        user.press("Space")
        user.until(lambda: not user.view.context.player.is_playing)

    speaker, headphones = Speaker(), Speaker()
    speaker.let_go.set(), headphones.let_go.set()
    listed, plugged = [], [speaker]
    plug_in(monkeypatch, open_default, list_devices)
    monkeypatch.setattr(playing, "LIST_DEVICES_EVERY_S", 0.02)
    write_bird(tmp_path, labelled=0, unlabelled=1)
    user = open_window(tmp_path)
    play()
    assert speaker.heard
    plugged.append(headphones)
    user.until(lambda: headphones in listed)
    play()
    assert headphones.heard
