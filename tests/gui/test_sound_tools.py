from datetime import datetime

import numpy as np
import pytest
import soundfile

from ortolan.core.errors import OrtolanError
from ortolan.core.spans import length
from ortolan.core.syllables import State
from ortolan.gui import theme
from ortolan.gui.views import scans
from ortolan.gui.views.timeline import parse_band, parse_time
from tests.support.planted import plant, planted_project
from tests.support.songs import write_bird, write_song
from tests.support.window import SHIFT

RATE_HZ = 16_000


def write_tones(path, duration_s, onsets_s, frequency_hz=3000, tone_s=0.1):
    samples = np.random.default_rng(0).normal(0, 0.002, round(duration_s * RATE_HZ)).astype("f4")
    tone = 0.3 * np.sin(2 * np.pi * frequency_hz * np.arange(round(tone_s * RATE_HZ)) / RATE_HZ)
    for onset_s in onsets_s:
        samples[round(onset_s * RATE_HZ) :][: len(tone)] += tone * np.hanning(len(tone)) ** 0.3
    soundfile.write(path, samples, RATE_HZ)


def save_as(user, command, path):
    user.page.commands[command].trigger()
    user.choose_file(path)


def test_a_yes_in_a_long_recording_covers_only_what_was_on_screen(open_window, tmp_path):
    write_tones(tmp_path / "night.wav", 100, np.arange(0.5, 99, 1.0))
    user = open_window(tmp_path)
    timeline = user.page.lanes.timeline

    def checked():
        return user.workspace.recording("night.wav").checked

    user.press("Ctrl+G")
    user.enter("0:50")
    user.settle()
    second = timeline.span
    assert second == pytest.approx((48.75, 51.25))
    user.press("Ctrl+Return")
    assert checked() == ((0, 2.5), second) and timeline.span[0] == pytest.approx(51.25, abs=0.2)
    user.press("Ctrl+Z", "Ctrl+0")
    user.settle()
    user.press("Ctrl+Return")
    assert length(checked()) < 10
    user.press("Ctrl+A")
    user.type("a")
    assert "nothing changed" in user.status and not user.page.lanes.track.table.rows["label"].any()
    user.sweep((70, 3000), (80, 3000), SHIFT)
    user.press("Ctrl+Shift+Del")
    assert checked()[-1] == pytest.approx((70, 80), abs=0.2)


def test_pages_turn_by_a_screen(open_window, tmp_path):
    write_tones(tmp_path / "a.wav", 10, [1, 3])
    user = open_window(tmp_path)
    user.press("Shift+PgDown")
    lanes = user.page.lanes
    assert lanes.timeline.span[0] == pytest.approx(2.375) and lanes.track.selected_span[0] == pytest.approx(3, abs=0.02)
    user.press("Shift+PgUp")
    assert lanes.timeline.span[0] == pytest.approx(0)


def test_no_short_sound_is_missing_from_a_zoomed_out_picture(open_window, tmp_path):
    onsets_s = np.arange(10, 890, 37.3)
    write_tones(tmp_path / "night.wav", 900, onsets_s, tone_s=0.03)
    user = open_window(tmp_path)
    user.press("Ctrl+0")
    user.settle()
    peaks_db = [user.page.lanes.spectrogram.spectrum_db((time_s + 0.015,) * 2).max() for time_s in [*onsets_s, 5]]
    assert min(peaks_db[:-1]) > -25 and peaks_db[-1] < -50


def test_a_band_finds_low_hoots(open_window, tmp_path):
    write_tones(tmp_path / "owl.wav", 6, [1, 3], frequency_hz=200, tone_s=0.4)
    user = open_window(tmp_path)
    user.click(user.page.segmentation.band_button)
    user.enter("100 to 350 Hz")
    user.settle()
    found = np.array([each.span for each in user.page.lanes.track.table])
    assert found == pytest.approx(np.array([(1, 1.4), (3, 3.4)]), abs=0.03)


def test_the_pointer_the_spectrum_and_saving(open_window, tmp_path):
    (tmp_path / "bird").mkdir()
    write_tones(original := tmp_path / "bird" / "a.wav", 4, [1], tone_s=0.5)
    user = open_window(tmp_path / "bird")
    page, before = user.page, original.read_bytes()
    user.press("Ctrl+Shift+W", "Ctrl+Shift+P")
    user.settle()
    assert page.lanes.waveform.complete
    point = user.point(1.25, 3000)
    user.hover(page.lanes.spectrogram.viewport(), point)
    time_s, _, khz, _, level_db, _ = user.view.status.readout.text().replace("−", "-").split()
    assert (float(time_s), float(khz)) == pytest.approx((1.25, 3), abs=0.04) and -17 < float(level_db) < -9
    user.sweep((1.0, 3000), (1.5, 3000), SHIFT)
    frequencies_hz, levels_db = page.spectrum.spectrum()
    assert frequencies_hz[levels_db.argmax()] == 3000
    start, stop = (round(edge * RATE_HZ) for edge in page.lanes.track.measured.span)
    save_as(user, "save_sound", tmp_path / "clip.wav")
    assert np.array_equal(soundfile.read(tmp_path / "clip.wav")[0], soundfile.read(original)[0][start:stop])
    save_as(user, "save_sound", tmp_path / "bird" / "b.wav")
    assert "outside the project" in user.status and original.read_bytes() == before
    user.press("Home", "F2")
    user.enter("$hoot$")
    save_as(user, "save_view", tmp_path / "view.svg")
    assert ">$hoot$<" in (tmp_path / "view.svg").read_text()


def test_two_recordings_side_by_side_share_the_zoom(open_window, tmp_path):
    write_bird(tmp_path, labelled=1, unlabelled=1)
    user = open_window(tmp_path)
    user.press("Ctrl+P", "PgDown", "Up")
    pinned, page = user.page.pinned, user.page
    assert (pinned.navigator.recording.name, page.navigator.recording.name) == ("song0.wav", "song1.wav")
    assert pinned.lanes.timeline.width_s == pytest.approx(page.lanes.timeline.width_s)


def test_what_falls_under_the_cut_off_is_a_mark_and_a_doubt(open_window, tmp_path):
    workspace, truth = planted_project(tmp_path, songs=1)
    with workspace:
        ((first, song),) = truth.items()
        plant(workspace, first, song, {7: {"chances": {"c": 0.4, "d": 0.3}}})
    user = open_window(tmp_path)
    user.view.commands["cutoff"].trigger()
    user.enter("50 %")
    user.settle()
    user.press("Home", "Tab")
    (mark,) = user.page.lanes.track.selection
    assert (mark.span, mark.marked, mark.state) == (song[7].span, True, State.UNLABELLED)
    assert user.page.selection.title.text() == "Heard in song, not named"


def test_a_large_undo_leaves_the_window_running(open_window, tmp_path):
    write_tones(tmp_path / "a.wav", 50, [])
    rows = "".join(f"{index / 50},{index / 50 + 0.01},a\n" for index in range(2400))
    (tmp_path / "a.wav.csv").write_text(f"onset_s,offset_s,label\n{rows}")
    user = open_window(tmp_path)
    user.workspace.repertoire.rename("a", "b")
    user.settle()
    user.press("Ctrl+Z")
    assert user.status == "Undoing…"
    user.settle()
    assert user.status == "Undone: Rename a to b" and user.page.hasFocus()
    assert {each.label for each in user.page.lanes.track.table} == {"a"}


@pytest.mark.parametrize(
    ("text", "time_s"), [("75", 75), ("1:15,5", 75.5), ("1:00:02", 3602), (" 2h 5 min", 7500), ("90 s", 90)]
)
def test_times_are_read_as_typed(text, time_s):
    assert parse_time(text) == time_s


def test_a_time_of_day_may_be_past_midnight_and_nonsense_is_refused():
    assert parse_time("0:30", datetime(2026, 5, 1, 23, 0)) == 5400
    assert parse_band("0,2 – 0,8 kHz") == parse_band("200-800") == (200, 800)
    for parse, text in ((parse_time, "noon"), (parse_time, "-3"), (parse_time, " "), (parse_band, "8-2")):
        with pytest.raises(OrtolanError, match="is not a"):
            parse(text)


def test_sixty_types_have_sixty_colours(qapp):
    assert len({theme.load("dark").type_colour(index).name() for index in range(60)}) == 60


def test_greyscale_draws_no_colour(open_window, tmp_path):
    write_tones(tmp_path / "a.wav", 4, [1], tone_s=0.5)
    user = open_window(tmp_path)

    def is_grey():
        user.settle()
        pixel = user.page.lanes.spectrogram.viewport().grab().toImage().pixelColor(user.point(1.25, 3000))
        return pixel.red() == pixel.green() == pixel.blue()

    assert not is_grey()
    user.page.display.grey.setChecked(True)
    assert is_grey()


def test_recordings_that_do_not_fit_are_told_until_that_is_dismissed(open_window, tmp_path):
    write_bird(tmp_path, labelled=3, unlabelled=0)
    for seed in range(6):
        write_song(tmp_path / f"stranger{seed}.wav", 10 + seed, pitch=1.5)
    user = open_window(tmp_path)
    banner = user.view.banners.fit
    assert not banner.isVisible()
    user.press("Ctrl+L")
    user.settle()
    assert banner.isVisible() and banner.text.text().startswith(user.workspace.learning.warnings()[0])
    shown = set()
    for _ in range(2):
        user.click(user.view.banners.misfit_button)
        shown.add(user.page.navigator.recording.name)
    assert len(shown) == 2 and all(name.startswith("stranger") for name in shown)
    user.click(banner.button)
    user.press("Ctrl+L")
    user.settle()
    assert not banner.isVisible()


def test_a_long_recording_is_read_through_once_unless_it_changes(open_window, tmp_path, monkeypatch):
    def look_at(time_s):
        user = open_window(tmp_path)
        user.press("Ctrl+0")
        user.settle()
        peak_db = user.page.lanes.spectrogram.spectrum_db((time_s + 0.015,) * 2).max()
        user.close()
        return peak_db

    exact, read = scans.ScannedColumns.exact, []
    monkeypatch.setattr(scans.ScannedColumns, "exact", lambda *given: read.append(given[2] * given[3]) or exact(*given))
    write_tones(tmp_path / "night.wav", 900, [100], tone_s=0.03)
    assert look_at(100) > -25
    first, read[:] = sum(read), []
    assert look_at(100) > -25 and sum(read) < first / 5
    write_tones(tmp_path / "night.wav", 900, [200], tone_s=0.03)
    assert look_at(100) < -50


@pytest.mark.parametrize("labels_come_late", [False, True])
def test_long_events_open_in_a_wider_view(open_window, tmp_path, labels_come_late):
    write_tones(tmp_path / "songs.wav", 30, [1, 11], tone_s=2)
    user = open_window(tmp_path) if labels_come_late else None
    (tmp_path / "songs.txt").write_text("1\t3\tsong\n11\t13\tsong\n")
    user = user or open_window(tmp_path)
    user.press("F5")
    user.settle()
    assert user.page.lanes.timeline.width_s == pytest.approx(10)
    assert "every recording is done" in user.status
