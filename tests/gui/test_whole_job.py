"""A day's work in the real window, by key and mouse, from an unlabelled folder to exported files."""

import csv

import pytest
import scipy.io
from PySide6.QtCore import QPoint
from rapidfuzz.distance import Levenshtein

from ortolan.core.syllables import State
from ortolan.gui.dialogs.export import ExportDialog
from tests.support.labelling import current, label_song, labels, point, selected, shown
from tests.support.songs import write_bird, write_song


def export(user, format, beside):
    user.press("Ctrl+E")
    dialog = user.shown(ExportDialog)
    dialog.format.setCurrentIndex(dialog.format.findData(format))
    user.click(dialog.beside if beside else dialog.to_folder, QPoint(8, 8))
    user.until(dialog.main_button.isEnabled)
    user.click(dialog.main_button)
    user.until(lambda: user.status.startswith("Exported"))
    user.view.status.clear_message()
    user.activate(user.window)


def test_from_folder_to_export_and_back(open_window, tmp_path):
    folder = tmp_path / "bird"
    truth = write_bird(folder, labelled=0, unlabelled=5)
    # Another voice in a louder room, so that the model has something to doubt.
    truth["song5.wav"] = write_song(folder / "song5.wav", 5, pitch=1.32, noise_db=-42)

    # Open, and see.
    user = open_window(folder)
    lanes = user.page.lanes
    user.until(lambda: lanes.spectrogram.complete and lanes.envelope.complete and "label 3 songs" in user.status)
    assert current(user) == "song0.wav"
    assert len(shown(user)) >= len(truth["song0.wav"])
    assert selected(user) == shown(user)[:1]

    # Segment: lower the threshold a little, for all recordings.
    threshold_db = user.page.segmentation.threshold.value()
    grip = QPoint(300, round(lanes.envelope.y(threshold_db)))
    user.drag(lanes.envelope.viewport(), grip, grip + QPoint(0, 2))
    user.settle()
    user.click(user.page.segmentation.all_button)
    user.settle()
    assert user.workspace.views.segmentation(user.workspace.recording("song2.wav").id).threshold_db < threshold_db

    # Spoil the first syllables, and mend them by hand.
    first, second = shown(user)[:2]
    user.click(lanes.strip, point(user, first.middle_s))
    user.press("Ctrl+J")
    assert selected(user)[0].span == (first.onset_s, second.offset_s)
    user.press("Ctrl+Z", "Del")
    user.drag(lanes.strip, point(user, first.onset_s), point(user, first.offset_s))
    assert shown(user)[0].pinned
    assert shown(user)[0].span == pytest.approx(first.span, abs=0.004)

    # Label three songs.
    for name in ("song0.wav", "song1.wav", "song2.wav"):
        assert current(user) == name
        label_song(user, truth[name])
        assert labels(user) == [each.label for each in truth[name]]
        user.press("Ctrl+Return")
        user.settle()
    user.until(lambda: "Learn and label" in user.status)
    decided = {name: list(user.workspace.syllables(user.workspace.recording(name).id)) for name in list(truth)[:3]}

    # Learn and label: one action.
    user.click(user.view.learn_button)
    user.settle()
    assert current(user) == "song3.wav"
    assert {each.state for each in shown(user)} == {State.PROPOSED}
    assert Levenshtein.distance(labels(user), [each.label for each in truth["song3.wav"]]) <= 1

    # Correct: Tab finds a doubt, and retraining keeps the answer.
    user.press("Tab")
    (doubt,), doubted_in = selected(user), current(user)
    assert doubt.is_doubtful
    assert user.page.selection.list.guesses[0][0] == doubt.guesses[0][0]
    user.type("z")
    user.press("Ctrl+L")
    user.settle()
    assert (*doubt.span, "z", State.CONFIRMED) in [(*each.span, each.label, each.state) for each in shown(user)]
    corrected = [(*each.span, each.label, each.state) for each in shown(user)]

    # Export.
    export(user, "csv", beside=False)
    with (tmp_path / "bird labels" / f"{doubted_in}.csv").open(newline="") as file:
        rows = [(row["label"], row["state"]) for row in csv.DictReader(file)]
    assert rows == [each[2:] for each in corrected]
    export(user, "notmat", beside=True)
    assert scipy.io.loadmat(folder / "song1.wav.not.mat")["labels"][0] == "".join(e.label for e in truth["song1.wav"])

    # Close, reopen, and find everything.
    user.until(lambda: user.view.status.saved.text() == "Saved")
    user.close()
    user = open_window(folder)
    assert current(user) == doubted_in
    assert [(*each.span, each.label, each.state) for each in shown(user)] == corrected
    for name, syllables in decided.items():
        assert user.workspace.recording(name).done
        assert list(user.workspace.syllables(user.workspace.recording(name).id)) == syllables
    assert user.workspace.imports.offers == {}
