"""Work that travels between projects, commands and copies by way of files."""

import os
import shutil

import pytest
import scipy.io

import ortolan
from ortolan.project.storage import backups
from tests.project.test_importing import FOUND, accept_offers, edit_label, shown, write_csv
from tests.support.projects import propose, rows


def relabel(folder, index, *names):
    with ortolan.open_project(folder) as workspace:
        song = workspace.recording("song0.wav").id
        for name in names:
            workspace.edit.label({song: [workspace.syllables(song)[index]]}, name)


def test_an_export_from_a_copy_of_the_project_does_not_undo_work_done_here(folder, tmp_path):
    write_csv(folder / "song0.csv", FOUND)
    ortolan.open_project(folder).close()
    copy = shutil.copytree(folder, tmp_path / "colleague")
    relabel(folder, 0, "x")
    relabel(copy, 2, *"stuvwy")
    ortolan.export(copy, folder / "returned")
    with ortolan.open_project(folder) as workspace:
        assert len(workspace.imports.offers) == 1
        accept_offers(workspace)
        assert shown(workspace)[0] == "xby"


def test_an_export_made_after_the_backup_that_was_restored_is_offered(folder, tmp_path):
    write_csv(folder / "song0.csv", FOUND)
    with ortolan.open_project(folder) as workspace:
        song = workspace.recording("song0.wav").id
        workspace.save_copy(tmp_path / "earlier.ortolan")
        workspace.edit.label({song: workspace.syllables(song)[:1]}, "x")
        workspace.exporting.write("csv")
    backups.restore(folder / "project.ortolan", tmp_path / "earlier.ortolan")
    relabel(folder, 2, "w", "y")
    with ortolan.open_project(folder) as workspace:
        accept_offers(workspace)
        assert shown(workspace)[0] == "xby"


def test_an_own_export_is_still_known_after_later_openings(folder):
    write_csv(folder / "song0.csv", FOUND)
    relabel(folder, 0, "x")
    ortolan.export(folder)
    relabel(folder, 1, "y")
    relabel(folder, 2, "z")
    edit_label(folder / "song0.wav.csv", 0, "w")
    with ortolan.open_project(folder) as workspace:
        accept_offers(workspace)
        assert shown(workspace)[0] == "wyz"


def test_labels_that_only_a_command_has_seen_reach_the_project_through_its_export(folder):
    ortolan.open_project(folder).close()
    write_csv(folder / "song0.wav.csv", FOUND)
    for _ in range(2):
        ortolan.export(folder, overwrite=True)
        assert [row["label"] for row in rows(folder / "song0.wav.csv")] == ["a", "b", "c"]
    with ortolan.open_project(folder) as workspace:
        assert shown(workspace) == ("abc", "ccc")


def test_another_projects_proposals_do_not_replace_imported_labels(folder, tmp_path):
    with ortolan.open_project(shutil.copytree(folder, tmp_path / "other")) as other:
        song = other.recording("song0.wav").id
        propose(other, song, [(1.0, 1.1, "p"), (1.2, 1.3, "q"), (2.0, 2.1, "r")])
        other.edit.label({song: other.syllables(song)[1:2]}, "x")
        other.exporting.write("csv", tmp_path / "sent")
    write_csv(folder / "song0.wav.csv", FOUND)
    with ortolan.open_project(folder) as workspace:
        workspace.imports.accept(workspace.imports.read_many([tmp_path / "sent" / "song0.wav.csv"]))
        assert shown(workspace) == ("axc", "ccc")


def test_converted_labels_beat_earlier_segments(folder, tmp_path):
    ortolan.segment(folder, folder)
    write_csv(tmp_path / "song0.wav.csv", FOUND)
    ortolan.convert(tmp_path / "song0.wav.csv", folder / "tables", format="raven")
    with ortolan.open_project(folder) as workspace:
        assert shown(workspace) == ("abc", "ccc")


def test_a_file_does_not_slip_in_under_edits_that_can_be_redone(workspace, song, folder):
    workspace.edit.add(song, (1.0, 1.1), "x")
    workspace.undo()
    write_csv(folder / "song0.wav.csv", FOUND)
    workspace.scan()
    workspace.redo()
    assert shown(workspace)[0] == "x"
    accept_offers(workspace)
    assert shown(workspace)[0] == "xbc"


def test_renaming_audio_pairs_waiting_files_afresh(workspace, song, folder):
    workspace.edit.add(song, (2.0, 2.1), "x")
    write_csv(folder / "song0.wav.csv", FOUND)
    write_csv(folder / "later.wav.csv", FOUND)
    workspace.scan()
    (offer,) = workspace.imports.offers.values()
    (folder / "song0.wav").rename(folder / "first.wav")
    (folder / "song1.wav").rename(folder / "later.wav")
    accept_offers(workspace)
    assert (shown(workspace, "first.wav")[0], shown(workspace, "later.wav")[0]) == ("x", "abc")
    with pytest.raises(ortolan.BadFile, match="renamed or moved"):
        workspace.imports.accept([offer.reading])


def test_a_command_on_a_renamed_sub_folder_finds_its_labels(folder, tmp_path):
    (folder / "monday").mkdir()
    (folder / "song0.wav").rename(folder / "monday" / "song0.wav")
    with ortolan.open_project(folder) as workspace:
        for name in ("monday/song0.wav", "song1.wav"):
            workspace.edit.add(workspace.recording(name).id, (0.01, 0.05), "x")
    day = (folder / "monday").rename(folder / "day1")
    shutil.copy(folder / "song1.wav", day)
    assert not ortolan.export(day, tmp_path / "out").problems
    assert [rows(tmp_path / "out" / f"song{n}.wav.csv")[0]["label"] for n in (0, 1)] == ["x", ""]


def test_combining_keeps_the_work_of_both_projects_on_one_recording(folder, tmp_path):
    (folder / "day").mkdir()
    (folder / "song0.wav").rename(folder / "day" / "song0.wav")
    with ortolan.open_project(folder) as outer:
        outer.edit.add(outer.recording("day/song0.wav").id, (1.0, 1.1), "x")
    with ortolan.open_project((folder / "day").rename(tmp_path / "day")) as inner:
        for span, name in (((1.0, 1.1), "y"), ((2.0, 2.1), "z")):
            inner.edit.add(inner.recording("song0.wav").id, span, name)
    (tmp_path / "day" / "project.ortolan.combined").write_text("an earlier one")
    (tmp_path / "day").rename(folder / "day")
    with ortolan.open_project(folder, combine=True) as outer:
        assert shown(outer, "day/song0.wav")[0] == "xz"
    assert (folder / "day" / "project.ortolan.combined").read_text() == "an earlier one"


def test_export_does_not_pass_off_segments_as_what_inner_projects_show(folder, tmp_path):
    with ortolan.open_project(folder) as workspace:
        propose(workspace, workspace.recording("song0.wav").id, FOUND)
        workspace.exporting.write("csv")
    assert folder / "song0.wav.csv" in ortolan.export(tmp_path).files
    assert [row["label"] for row in rows(folder / "song0.wav.csv")] == ["a", "b", "c"]


@pytest.mark.parametrize("format", ["notmat", "htk", "koumura"])
def test_an_unchanged_row_is_known_again_whatever_the_rounding(folder, tmp_path, format):
    write_csv(folder / "song0.wav.csv", [((4 + 808 * n) / 32000, (404 + 808 * n) / 32000, "a") for n in range(60)])
    with ortolan.open_project(folder) as workspace:
        song = workspace.recording("song1.wav").id
        for n in range(60):
            workspace.edit.add(song, ((4 + 808 * n) / 32000, (404 + 808 * n) / 32000))
        workspace.edit.check(song)
        readings = workspace.imports.read_many(list(workspace.exporting.write(format, tmp_path / "out").files))
        assert workspace.imports.preview(readings) == (0, 0, 0)
        (back,) = (each.annotations["song1.wav"] for each in readings if "song1.wav" in each.annotations)
        assert sum(each.pinned for each in back.syllables) == 60


def test_a_change_of_frequency_bounds_or_other_columns_is_offered(folder, tmp_path):
    table = "onset_s,offset_s,label,low_freq_hz,high_freq_hz,quality\n1,1.1,a,500,{}\n"
    (folder / "song0.wav.csv").write_text(table.format("4000,good"))
    with ortolan.open_project(folder) as workspace:
        for high_hz, quality in ((12000, "good"), (12000, "very poor")):
            (folder / "song0.wav.csv").write_text(table.format(f"{high_hz},{quality}"))
            accept_offers(workspace)
            workspace.exporting.write("csv", tmp_path / "out")
            (row,) = rows(tmp_path / "out" / "song0.wav.csv")
            assert (float(row["high_freq_hz"]), row["quality"]) == (high_hz, quality)


@pytest.mark.parametrize("format", ["csv", "htk"])
def test_decimals_that_a_format_drops_are_no_change(folder, tmp_path, format):
    times = [(n + 0.49 / 32000 + noise, n + 0.1) for n, noise in enumerate((-1e-9, 1e-9, 3.2e-7))]
    table = "".join(f"{onset},{offset},a,2316.86161124984,9000\n" for onset, offset in times)
    (folder / "song0.wav.csv").write_text("onset_s,offset_s,label,low_freq_hz,high_freq_hz\n" + table)
    with ortolan.open_project(folder) as workspace:
        files = workspace.exporting.write(format, tmp_path / "out", checked_only=True).files
        assert workspace.imports.preview(workspace.imports.read_many(list(files))) == (0, 0, 0)


def test_a_type_called_zero_survives_an_edit_of_its_notmat(workspace, song, folder):
    for index, name in enumerate("0ab"):
        workspace.edit.add(song, (index + 0.5, index + 0.6), name)
    workspace.edit.check(song)
    workspace.exporting.write("notmat", checked_only=True)
    file = folder / "song0.wav.not.mat"
    variables = {name: value for name, value in scipy.io.loadmat(file).items() if name[0] != "_"}
    scipy.io.savemat(file, variables | {"labels": "0ac"})
    accept_offers(workspace)
    assert shown(workspace) == ("0ac", "ccc")


def test_proposals_stay_proposals_in_a_file_that_was_edited_after_its_folder_was_renamed(folder):
    for day, name in (("monday", "song0.wav"), ("tuesday", "song1.wav")):
        (folder / day).mkdir()
        (folder / name).rename(folder / day / "x.wav")
    with ortolan.open_project(folder) as workspace:
        propose(workspace, workspace.recording("monday/x.wav").id, FOUND)
        workspace.edit.set_excluded([workspace.recording("tuesday/x.wav").id], True)
        workspace.exporting.write("audacity")
        file = (folder / "monday").rename(folder / "day1") / "x.txt"
        file.write_text(file.read_text().replace("b", "z"))
        (folder / "tuesday" / "x.txt").write_text("1.01\t1.1\ta\n")
        workspace.scan()
        assert (shown(workspace, "day1/x.wav"), workspace.recording("day1/x.wav").done) == (("azc", "pcp"), False)
        assert (shown(workspace, "tuesday/x.wav"), workspace.recording("tuesday/x.wav").done) == (("a", "c"), True)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such names")
def test_a_backslash_that_an_archive_left_in_a_name_does_not_stop_pairing(folder):
    (folder / "song0.wav").rename(folder / "day\\x.wav")
    write_csv(folder / "day\\x.wav.csv", FOUND)
    with ortolan.open_project(folder) as workspace:
        assert shown(workspace, "day\\x.wav")[0] == "abc"


def test_checked_only_leaves_no_earlier_proposals_in_its_folder(workspace, song, folder, tmp_path):
    workspace.edit.check(workspace.recording("song1.wav").id)
    propose(workspace, song, FOUND)
    for place in (None, tmp_path / "out", tmp_path / "edited"):
        workspace.exporting.write("simple-seq", place)
    edit_label(tmp_path / "edited" / "song0.wav.csv", 0, "x")
    assert any("removed" in loss for loss in workspace.exporting.plan("simple-seq", tmp_path / "out", True).losses)
    for place in (None, tmp_path / "out", tmp_path / "edited"):
        workspace.exporting.write("simple-seq", place, checked_only=True)
    assert [len(list(place.glob("*.csv"))) for place in (folder, tmp_path / "out", tmp_path / "edited")] == [2, 1, 2]
