import threading

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPoint

from ortolan.gui import theme
from ortolan.gui.views.timeline import GUTTER
from ortolan.io.audio.files import AudioFile
from tests.support.labelling import current, listed, point, selected, shown
from tests.support.songs import write_bird, write_song
from tests.support.window import SHIFT


def brightest_khz(user):
    view = user.page.lanes.spectrogram
    user.until(lambda: view.complete)
    image, ground = view.grab().toImage(), theme.current().silence.lightness()
    contrast = [abs(image.pixelColor(image.width() - 99, y).lightness() - ground) for y in range(2, image.height() - 9)]
    low, high = user.page.lanes.picture.band_hz
    return (high - (high - low) * (np.mean(np.flatnonzero(contrast == np.max(contrast))) + 2) / image.height()) / 1000


def pick(box, text):
    box.setCurrentText(text)
    box.activated.emit(box.currentIndex())


def test_the_spectrogram_follows_channel_band_fft_size_and_theme(open_window, tmp_path):
    time_s = np.arange(32_000) / 32_000
    tones = 0.1 * np.sin(2 * np.pi * np.outer(time_s, [3000, 7000]))
    soundfile.write(tmp_path / "tones.wav", tones + np.random.default_rng(0).normal(0, 1e-3, tones.shape), 32_000)
    user = open_window(tmp_path)
    assert brightest_khz(user) == pytest.approx(3, abs=0.1)
    user.press("Ctrl+Shift+T", "Ctrl+D")
    display = user.page.display
    pick(display.channel, "2 of 2")
    pick(display.fft, "2048")
    display.low.setValue(6)
    display.close()
    user.settle()
    assert (user.page.lanes.picture.fft_size, user.page.lanes.picture.band_hz[0]) == (2048, 6000)
    assert brightest_khz(user) == pytest.approx(7, abs=0.05)
    name = theme.current().name
    user.close()
    theme.apply("dark" if name == "light" else "light")
    assert open_window(tmp_path).page.lanes.picture.fft_size == 2048
    assert theme.current().name == name


def test_zoom_keeps_the_moment_under_the_pointer_and_browsing_checks_nothing(open_window, tmp_path):
    write_bird(tmp_path, labelled=0, unlabelled=2)
    user = open_window(tmp_path)
    lanes, timeline = user.page.lanes, user.page.lanes.timeline
    before_s, where = timeline.width_s, point(user, 1.0)
    user.wheel(lanes.spectrogram.viewport(), where, 4)
    assert timeline.width_s < before_s / 2
    assert abs(point(user, 1.0).x() - where.x()) <= 1
    where = point(user, 1.0)
    user.drag(lanes.spectrogram.viewport(), where, where - QPoint(100, 0))
    assert point(user, 1.0) == where - QPoint(100, 0)
    user.wheel(lanes.strip, where, 1, SHIFT)
    assert point(user, 1.0).x() > where.x() - 100
    user.click(lanes.overview, QPoint(lanes.overview.width() - 2, 10))
    assert timeline.span[1] == pytest.approx(timeline.duration_s)
    zoomed_s = timeline.width_s
    user.press("Ctrl+0")
    assert timeline.span == (0, timeline.duration_s)
    assert timeline.x(0, lanes.strip.width()) == GUTTER
    user.press("Ctrl+0", "Right", "Right", "PgDown")
    assert (current(user), timeline.width_s) == ("song1.wav", pytest.approx(zoomed_s))
    assert user.workspace.project.undo_title is None


def test_recordings_are_filtered_sorted_noted_and_excluded(open_window, tmp_path):
    names = ["m_20260504_080000.wav", "m_20260504_090000.wav", "m_20260505_070000.wav"]
    for seed, name in enumerate(names):
        write_song(tmp_path / name, seed, labelled=seed == 1)
    user = open_window(tmp_path)
    panel = user.page.recordings
    user.until(lambda: listed(user) == names)
    assert [row.text for row in panel.list.rows if not isinstance(row, int)] == ["4 May 2026", "5 May 2026"]
    pick(panel.status, "Done")
    assert listed(user) == names[1:2]
    pick(panel.status, "Not done")
    user.press("PgDown")
    assert current(user) == names[2]
    user.press("Ctrl+M")
    user.type("Fan <i>on")
    user.press("Return")
    user.settle()
    assert user.page.header.notice.text() == "Fan <i>on"
    pick(panel.status, "Any status")
    pick(panel.day, "4 May 2026")
    panel.sort.menu().actions()[1].trigger()
    assert listed(user) == [names[1], names[0]]
    user.click(panel.list.viewport(), panel.list.rect_of(2).center())
    user.press("Ctrl+Del")
    user.settle()
    assert [one.excluded for one in user.workspace.recordings()] == [True, False, False]
    pick(panel.day, "Any day")
    user.press("Ctrl+F")
    user.type("fan")
    user.press("Return")
    assert (listed(user), current(user)) == (names[2:], names[2])


def test_a_long_recording_shows_segments_without_being_read_whole(open_window, tmp_path, monkeypatch):
    write_song(tmp_path / "song.wav", 0)
    samples, rate_hz = soundfile.read(tmp_path / "song.wav", dtype="int16")
    soundfile.write(tmp_path / "song.wav", np.tile(samples, 2_100_000 // len(samples) + 1), rate_hz)
    release = threading.Event()
    monkeypatch.setattr("ortolan.features.labelling.segmenting.segment", lambda *_, **__: release.wait(30) and [])
    user = open_window(tmp_path, settle=False)
    try:
        user.until(lambda: user.view and selected(user))
        user.type("a")
        assert shown(user)[0].label == "a"
    finally:
        release.set()


@pytest.mark.parametrize(("frames", "rate_hz"), [(1, 32_000), (300, 8000), (50_000, 250_000), (64_000, 32_000)])
def test_tiny_and_silent_recordings_survive_every_key(open_window, tmp_path, frames, rate_hz):
    soundfile.write(tmp_path / "x.wav", np.zeros(frames), rate_hz)
    user = open_window(tmp_path)
    user.until(lambda: user.page.lanes.spectrogram.complete and user.page.lanes.envelope.complete)
    for action in user.page.commands.table:
        if action.keys and action.name not in ("display", "name", "note", "find", "play", "play_view"):
            user.press(action.keys[0])
            user.window.grab()
    user.settle()
    assert all(0 <= each.onset_s < each.offset_s <= frames / rate_hz for each in shown(user))


def test_no_audio_is_read_on_the_gui_thread(open_window, tmp_path, monkeypatch):
    write_bird(tmp_path, labelled=1, unlabelled=1)
    readers, read = set(), AudioFile.read
    monkeypatch.setattr(AudioFile, "read", lambda *given: readers.add(threading.current_thread()) or read(*given))
    user = open_window(tmp_path)
    user.press("Ctrl+K", "Up", "PgDown", "Ctrl+0")
    user.settle()
    user.type("a")
    user.window.grab()
    assert readers
    assert threading.main_thread() not in readers
