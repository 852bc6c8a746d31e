import numpy as np
import soundfile

from ortolan.gui.dialogs.importing import ImportDialog
from tests.gui.test_imports_and_safety import previewed, stored
from tests.support.projects import labels, states
from tests.support.songs import write_bird


def pick(user, *files):
    ImportDialog(user.view, user.view.context, user.workspace.imports.read_many(files)).open()
    return previewed(user)


def choose(user, dialog, **answers):
    for key, answer in answers.items():
        assert dialog.answers[key].isVisible()
        dialog.answers[key].setCurrentIndex(dialog.answers[key].findData(answer))
    user.click(previewed(user).main_button)
    user.settle()


def test_the_user_says_whose_the_rows_are_and_what_was_checked(open_window, tmp_path):
    (folder := tmp_path / "bird").mkdir()
    soundfile.write(folder / "day.wav", np.random.default_rng(0).normal(0, 0.01, 70 * 8000), 8000)
    (file := tmp_path / "day.csv").write_text("start,end,label,confidence\n1,1.1,wren,0.11\n")
    user = open_window(folder)
    dialog = pick(user, file)
    assert "Proposals, not labels: 1" in dialog.detail.text()
    choose(user, dialog)
    assert (states(stored(user, "day.wav")), user.workspace.recording("day.wav").checked) == ("p", ())
    choose(user, pick(user, file), labels_are="people", checked="throughout")
    assert (states(stored(user, "day.wav")), user.workspace.recording("day.wav").done) == ("c", True)


def test_an_empty_table_can_be_checked_and_nested_labels_become_a_tier(open_window, tmp_path):
    write_bird(folder := tmp_path / "bird", labelled=0, unlabelled=2)
    (empty := tmp_path / "song1.csv").write_text("onset_s,offset_s,label\n")
    (folder / "song0.txt").write_text("1\t1.5\tsong\n1\t1.1\ta\n1.2\t1.3\tb\n1.4\t1.5\tc\n")
    user = open_window(folder)
    user.click(user.view.banners.offers.button)
    dialog = previewed(user)
    choose(user, dialog)
    assert (labels(stored(user)), user.workspace.tiers.all()[1].name) == ("abc", "songs")
    choose(user, pick(user, empty), checked="empty-tables")
    assert user.workspace.recording("song1.wav").done
