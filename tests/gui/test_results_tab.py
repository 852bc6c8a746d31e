import threading

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QRectF
from PySide6.QtGui import QHelpEvent
from PySide6.QtWidgets import QApplication, QToolTip

import ortolan
from ortolan.analysis.figures import catalogue
from ortolan.features.results import measuring
from ortolan.gui.results.report_dialog import ReportDialog
from ortolan.gui.results.roles_dialog import RolesDialog
from tests.support.projects import propose, rows
from tests.support.singing import DAYS, write_days, write_rec
from tests.support.songs import write_song


@pytest.fixture
def user(open_window, tmp_path):
    write_days(tmp_path / "bird")
    user = open_window(tmp_path / "bird")
    user.view.open_tab("Results")
    user.settle()
    return user


def go_to(user, title):
    tabs = user.page.tabs
    user.click(tabs, tabs.tabRect([tabs.tabText(index) for index in range(tabs.count())].index(title)).center())
    user.settle()
    return user.page.section


def pick(user, box, text):
    box.setCurrentIndex(box.findText(text))
    user.settle()


def test_the_overview_follows_edits_and_says_what_counts(user):
    page, workspace = user.page, user.workspace
    assert [row[:3] for row in page.overview.table.rows] == [("2024-05-01", "1", "6"), ("2024-05-02", "1", "7")]
    propose(workspace, workspace.recordings()[-1].id, [(1.0, 1.1, "a"), (1.2, 1.3, "b")])
    user.settle()
    assert page.coverage.text() == "Checked song only: 13 syllables from 2 of 3 recordings."
    pick(user, page.basis, "Proposals included")
    assert page.coverage.text().startswith("Proposals included: 15 syllables, 2 of them unchecked proposals")
    page.song_gap.setValue(10)
    user.settle()
    assert page.overview.table.rows[0][4] == "6"


def test_individuals_are_shown_one_at_a_time(user):
    user.workspace.edit.set_individuals(True)
    songs = go_to(user, "Songs")
    assert (songs.types.rows[0][0], songs.variants.rows[0][0]) == ("iabcd", "iabbbcd")
    pick(user, user.page.individual, "before")
    assert (songs.types.rows[0][0], songs.variants.rows[0][0]) == ("iabc", "iiabbc")
    assert go_to(user, "Individuals").counts.rows == [("iabc", "1", "", "1"), ("iabcd", "1", "1", "")]


def test_two_days_side_by_side(user):
    syntax = go_to(user, "Syntax")
    pick(user, syntax.first.first, "2024-05-01")
    pick(user, syntax.second.first, "Folder after")
    pick(user, syntax.kind, "Transition matrix")
    tips = [tip for _, tip in syntax.view.shown.tips if tip.startswith("b → b")]
    assert tips == ["b → b: 1 of 2 (50.0 %)", "b → b: 2 of 3 (66.7 %)"]
    box, text = syntax.view.shown.tips[0]
    point = QRectF(*box).center().toPoint()
    QApplication.sendEvent(syntax.view, QHelpEvent(QEvent.Type.ToolTip, point, syntax.view.mapToGlobal(point)))
    assert text in QToolTip.text()
    QToolTip.hideText()


def test_mark_a_window_then_open_a_dot(user):
    measures = go_to(user, "Measures")
    user.page.setFocus()
    user.type("b")
    user.settle()
    (left, top), (right, bottom) = measures.pitch.view.shown.returned
    average = measures.pitch.average
    x, y = (
        np.interp((50, 20), average.span_ms, (left, right)),
        np.interp((2800, 1800), (0, average.top_hz), (bottom, top)),
    )
    user.drag(measures.pitch.view, *(QPoint(round(across), round(down)) for across, down in zip(x, y, strict=True)))
    user.settle()
    window = user.workspace.results.pitch_window("b")
    assert (window.start_ms, window.stop_ms, window.low_hz, window.high_hz) == pytest.approx(
        (20, 50, 1800, 2800), rel=0.03
    )
    user.until(lambda: measures.view.shown.syllables and measures.figure and measures.figure.name == "pitch-hz")
    ((points, syllables),) = measures.view.shown.syllables
    assert syllables["pitch_hz"] == pytest.approx([2290] * 5, rel=0.06)

    user.click(measures.view, QPoint(*points[-1].round().astype(int).tolist()))
    user.settle()
    navigator = user.page.navigator
    assert navigator.recording.path == list(DAYS)[1]
    assert navigator.place().span[0] == syllables["onset_s"][-1]
    user.press("Ctrl+Z")
    user.view.open_tab("Results")
    user.settle()
    assert not measures.view.shown.syllables


def test_measuring_can_be_cancelled_and_taken_up_again(user, monkeypatch):
    measures, release, measure = go_to(user, "Measures"), threading.Event(), measuring.measure_task
    monkeypatch.setattr(measuring, "measure_task", lambda *task: release.wait(30) and measure(*task))
    measures.measure.setCurrentIndex(measures.measure.findData("amplitude_db"))
    user.workspace.activities.cancel()
    release.set()
    user.settle()
    assert measures.resume.isVisible()
    assert not measures.view.shown.syllables
    user.click(measures.resume)
    user.until(lambda: measures.view.shown.syllables)
    assert measures.view.shown.syllables[0][1]["amplitude_db"] == pytest.approx([-18] * 2, abs=4)


def test_writing_the_report_asks_before_replacing(user, tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "figures", lambda *_: [])
    (out := tmp_path / "bird results").mkdir()
    (out / "report.html").write_text("mine")
    user.press("Ctrl+Shift+E")
    user.click(user.shown(ReportDialog).write_button)
    assert "report.html" in user.answer("Replace")
    user.settle()
    assert (out / "report.html.bak").read_text() == "mine"
    assert len(rows(out / "tables/syllables.csv")) == 13
    assert user.page.open_report.isVisible()
    user.page.save_figure(out / "figure.svg")
    user.settle()
    assert "Checked song only" in (out / "figure.svg").read_text(encoding="utf-8")


def test_with_nothing_checked_it_says_what_to_do(open_window, tmp_path):
    write_song(tmp_path / "x.wav", 1, labels="a")
    user = open_window(tmp_path)
    user.view.open_tab("Results")
    user.settle()
    assert user.page.empty.isVisible()
    assert "No song is checked" in user.page.empty.text()
    assert not user.page.report_button.isEnabled()


def test_hit_rates_and_a_percentile_of_a_type_in_context(open_window, tmp_path):
    targets = [each for each in write_days(tmp_path)[list(DAYS)[1]] if each.label == "b"]
    write_rec(tmp_path / list(DAYS)[1], [(targets[2].onset_s + 0.01, "FB")])
    user = open_window(tmp_path)
    user.view.open_tab("Results")
    user.settle()
    feedback = go_to(user, "Feedback")
    assert feedback.table.rows == [("2024-05-02", "b", "1", "2", "0", "33.3 %", "0")]
    feedback.chooser.sequence.setFocus()
    user.press("Ctrl+A")
    user.type("b[b]")
    user.press("Return")
    user.settle()
    pick(user, feedback.period, "By hour")
    assert feedback.table.rows == [("2024-05-02 09:00", "b[b]", "1", "1", "0", "50.0 %", "0")]

    measures = go_to(user, "Measures")
    measures.chooser.choose("b")
    measures.percentile.setValue(100)
    pick(user, measures.baseline.first, "2024-05-01")
    assert [row[1] for row in measures.table.rows] == ["1", "2"]
    assert measures.table.rows[1][6] == f"{1000 * max(each.offset_s - each.onset_s for each in targets[1:]):.1f}"
    assert measures.table.rows[0][7] == "0.0"


def test_the_next_day_starts_at_the_same_basis_and_pitch(open_window, tmp_path):
    write_days(tmp_path)
    with ortolan.open_project(tmp_path) as project:
        project.results.set_pitch_window("b", "20-50ms,1800-2800Hz")
        project.results.remember_choice("basis", "Proposals included")
    user = open_window(tmp_path)
    user.view.open_tab("Results")
    user.settle()
    measures = go_to(user, "Measures")
    assert (measures.chooser.chosen.label, measures.measure.currentData()) == ("b", "pitch_hz")
    assert user.page.coverage.text().startswith("Proposals included")
    pick(user, user.page.basis, "Checked song only")
    assert user.page.context.workspace.results.choice("basis") == "Checked song only"


def test_roles_tags_and_repeats(user):
    page = user.page
    assert not any(map(page.tabs.isTabVisible, (4, 5)))
    assert not page.tag.isVisible()
    user.click(page.roles_button)
    dialog = user.shown(RolesDialog)
    dialog.boxes["i"].setCurrentText("Call")
    user.click(dialog.use_button)
    user.activate(user.window)
    user.workspace.edit.set_tags([user.workspace.recordings()[0].id], "context", "directed")
    user.settle()
    pick(user, page.tag, "context: directed")
    assert [row[0] for row in go_to(user, "Songs").types.rows] == ["abc"]
    syntax = go_to(user, "Syntax")
    user.click(syntax.ignore_repeats, QPoint(8, syntax.ignore_repeats.height() // 2))
    user.settle()
    assert {tip[:5] for _, tip in syntax.view.shown.tips if "→" in tip} == {"a → b", "b → c"}
    assert page.coverage.text().endswith("of context=directed. Transitions ignore repeats.")
