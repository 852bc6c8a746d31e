import threading

from PySide6.QtCore import QPoint

import ortolan
from ortolan.features.evaluation import experiments
from ortolan.gui import theme
from ortolan.gui.models.options_dialog import OptionsDialog
from ortolan.learn.methods import METHODS
from tests.support.songs import write_bird, write_song


def models_tab(open_window, folder):
    user = open_window(folder)
    user.view.open_tab("Models")
    user.settle()
    return user


def quick_models_tab(open_window, folder, names):
    """Short songs, and the method that learns fastest."""
    for seed, name in enumerate(names):
        write_song(folder / name, seed, labelled=True, labels="aabbcc")
    with ortolan.open_project(folder) as workspace:
        workspace.learning.choose_method("knn")
    return models_tab(open_window, folder)


def run_test(user, tab):
    user.click(user.page.tabs, user.page.tabs.tabRect(tab).center())
    user.click(user.page.view.run_button)
    user.settle()
    return user.page.view


def pick_method(user, method):
    box = user.page.method.method
    box.setFocus()
    user.press("Home", *["Down"] * list(METHODS).index(method))
    user.settle()


def test_a_slip_is_found_unasked_and_its_cell_leads_to_the_syllable(open_window, tmp_path):
    truth = write_bird(tmp_path, labelled=4, unlabelled=0)
    labels = tmp_path / "song1.wav.csv"
    labels.write_text(labels.read_text().replace(",c\n", ",a\n", 1))
    slipped = next(each for each in truth["song1.wav"] if each.label == "c")
    user = models_tab(open_window, tmp_path)
    page, view = user.page, user.page.view
    assert view.headline.text().endswith("% syllable error with auto")
    assert view.sounds.entries == [("song1.wav", slipped.span, "Labelled a, but sounds like c")]

    model = view.matrix.model()
    assert view.matrix.columnAt(2) == model.columnCount() - 1
    user.click(view.matrix.viewport(), view.matrix.visualRect(model.index(1, 2)).center())
    assert len(view.sounds.entries) == int(model.index(1, 2).data()) > 20
    user.click(view.matrix.viewport(), view.matrix.visualRect(model.index(0, 3)).center())
    assert view.list_title.text() == "a, taken for c (1)"
    user.click(view.sounds.viewport(), QPoint(150, 20))
    user.settle()
    user.type("c")
    user.settle()
    assert [each.label for each in user.workspace.syllables(user.workspace.recording("song1.wav").id)] == [
        each.label for each in truth["song1.wav"]
    ]

    user.view.open_tab("Models")
    assert "have changed" in view.status.text()
    user.click(page.view.run_button)
    user.settle()
    assert (view.sounds.entries, view.status.text()) == ([], "")
    assert view.result.quick
    user.click(view.full_button)
    user.settle()
    assert not (view.result.quick or view.full_button.isVisible())


def test_tests_that_cannot_run_say_why_in_place(open_window, tmp_path):
    write_bird(tmp_path, labelled=1, unlabelled=1)
    user = models_tab(open_window, tmp_path)
    assert "At least two labelled songs" in user.page.view.status.text()
    assert "individuals" in run_test(user, 2).status.text()


def test_choosing_a_method_and_options_then_going_back(open_window, tmp_path):
    write_bird(tmp_path, labelled=1, unlabelled=1)
    user = models_tab(open_window, tmp_path)
    learning, history = user.workspace.learning, user.page.history
    user.click(user.view.learn_button)
    user.settle()
    pick_method(user, "knn")
    assert "Learn and label" in user.page.method.note.text()
    user.click(user.page.method.options)
    dialog = user.shown(OptionsDialog)
    dialog.fields["features"].setCurrentIndex(dialog.fields["features"].findData("20"))
    dialog.accept()
    user.click(user.view.learn_button)
    user.settle()
    assert learning.model().labeller.options == {"features": "20"}
    assert [record.method for record in history.list.records] == ["knn", "auto"]

    user.click(history.list.viewport(), history.list.rect_of(1).center())
    user.click(history.use_button)
    user.settle()
    assert learning.current.method == "auto"
    assert learning.stale() == []
    assert not user.page.method.automatic.isChecked()


def test_an_option_that_cannot_be_read_keeps_the_form_open(open_window, tmp_path):
    write_bird(tmp_path, labelled=0, unlabelled=1)
    user = models_tab(open_window, tmp_path)
    pick_method(user, "hmm")
    user.click(user.page.method.options)
    dialog = user.shown(OptionsDialog)
    dialog.fields["band_hz"].setText("400 to 7200")
    dialog.fields["states"].setText("many")
    dialog.accept()
    assert dialog.problem.text() == "States must be a whole number, not 'many'."
    dialog.fields["states"].setText("9")
    dialog.accept()
    assert user.workspace.learning.options == {"band_hz": [400, 7200], "states": 9}


def test_starting_from_a_model_adapting_it_and_saving_the_result(open_window, tmp_path):
    write_bird(tmp_path / "theirs", labelled=2, unlabelled=0)
    theirs = ortolan.train(tmp_path / "theirs", tmp_path / "theirs.ortolan-model").files[0]
    write_song(tmp_path / "mine" / "x.wav", 5, labelled=True, pitch=1.05)
    write_song(tmp_path / "mine" / "y.wav", 6, pitch=1.05)
    user = models_tab(open_window, tmp_path / "mine")
    history = user.page.history

    user.click(history.start_button)
    user.choose_file(tmp_path / "mine" / "x.wav.csv")
    assert "is not an Ortolan model" in user.status
    user.click(history.start_button)
    user.choose_file(theirs)
    assert sorted(history.list.marks.values()) == ["in use", "starting point"]
    assert history.about.text().startswith("Using ")
    assert len(user.workspace.syllables(user.workspace.recording("y.wav").id)) > 20

    user.click(history.save_button)
    user.choose_file(tmp_path / "adapted")
    assert ortolan.Model.load(tmp_path / "adapted.ortolan-model").summary == history.about.text()

    user.click(history.alone_button)
    user.settle()
    assert history.about.text().startswith("Trained on")


def test_a_model_that_is_not_adapted_yet_says_so(open_window, tmp_path, model_file):
    write_song(tmp_path / "y.wav", 6, labels="ab")
    user = models_tab(open_window, tmp_path)
    assert not user.page.history.waiting.isVisible()
    user.workspace.learning.start_from(model_file)
    user.settle()
    assert user.page.history.waiting.isVisible()
    assert "Label a song" in user.page.history.waiting.text()


def test_the_learning_curve_draws_methods_side_by_side_and_can_be_stopped(open_window, tmp_path, monkeypatch):
    user = quick_models_tab(open_window, tmp_path, ["1.wav", "2.wav", "3.wav"])
    user.click(user.page.tabs, user.page.tabs.tabRect(1).center())
    view, stopped, plan = user.page.view, threading.Event(), experiments.plan_curve
    monkeypatch.setattr(experiments, "plan_curve", lambda *given: stopped.wait() and plan(*given))
    user.click(view.run_button)
    user.click(view.run_button)
    stopped.set()
    user.settle()
    assert (view.result, view.run_button.text()) == (None, "Run")

    user.click(view.methods["svm-linear"], QPoint(8, view.methods["knn"].height() // 2))
    run_test(user, 1)
    assert [(one.method, one.accuracies.shape) for one in view.result.curves] == [
        ("knn", (5, 2)),
        ("svm-linear", (5, 2)),
    ]
    assert view.headline.text().startswith("Labelling more songs")
    before = view.chart.shown.pixels[0, 0].tolist()
    user.press("Ctrl+Shift+T")
    user.settle()
    assert before != view.chart.shown.pixels[0, 0].tolist() == list(theme.current().panel.getRgb())


def test_sub_folders_become_individuals_that_can_be_compared(open_window, tmp_path):
    user = quick_models_tab(open_window, tmp_path, ["red/1.wav", "red/2.wav", "blue/1.wav", "blue/2.wav"])
    user.view.commands["individuals"].trigger()
    user.settle()
    view = run_test(user, 2)
    assert [row[0] for row in view.table.rows][:2] == ["blue", "red"]
    assert view.chart.shown.pixels.shape[:2] == (view.chart.height(), view.chart.width())
    user.click(user.view.learn_button)
    user.settle()
    names = user.page.history.individual
    assert [names.itemData(index) for index in range(names.count())] == ["", "blue", "red"]
