import csv
import shutil

import numpy as np
import pytest
import scipy.io

import ortolan
from ortolan.project.importing.importer import OfferReason
from tests.support.projects import labels, propose, rows, states

FOUND = [(1.0, 1.1, "a"), (1.2, 1.3, "b"), (1.4, 1.5, "c")]


def write_csv(path, table):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("onset_s", "offset_s", "label"), *table])


def write_notmat(path, text):
    onsets = 1000.0 + 200 * np.arange(len(text))
    scipy.io.savemat(path, {"onsets": onsets, "offsets": onsets + 100, "labels": text, "Fs": 32000.0}, oned_as="column")


def edit_label(path, index, label):
    table = rows(path)
    table[index]["label"] = label
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, table[0])
        writer.writeheader()
        writer.writerows(table)


def accept_offers(workspace, **options):
    workspace.scan()
    workspace.imports.accept([offer.reading for offer in workspace.imports.offers.values()], **options)


def shown(workspace, name="song0.wav"):
    table = workspace.syllables(workspace.recording(name).id, rejections=True)
    return labels(table), states(table)


def test_a_file_is_imported_once_and_a_later_change_is_offered(folder):
    write_csv(folder / "song0.wav.csv", FOUND)
    with ortolan.open_project(folder) as workspace:
        song = workspace.recording("song0.wav")
        assert song.done
        workspace.edit.label({song.id: workspace.syllables(song.id)[:1]}, "x")
    with ortolan.open_project(folder) as workspace:
        assert (shown(workspace), workspace.imports.offers) == (("xbc", "ccc"), {})
        write_csv(folder / "song0.wav.csv", [(1.0, 1.1, "y"), (1.2, 1.3, "z")])
        workspace.scan()
        (offer,) = workspace.imports.offers.values()
        assert (offer.reason, shown(workspace)[0]) == (OfferReason.CHANGED, "xbc")
        assert workspace.imports.preview([offer.reading]) == (1, 2, 1)
        accept_offers(workspace)
        assert shown(workspace)[0] == "xz"
        workspace.undo()
        assert shown(workspace)[0] == "xbc"
        workspace.imports.accept([offer.reading], replace=True)
        assert shown(workspace)[0] == "yz"


def test_a_declined_change_is_not_offered_again(workspace, song, folder):
    workspace.edit.add(song, (2.0, 2.1), "x")
    write_csv(folder / "song0.wav.csv", FOUND)
    workspace.scan()
    (offer,) = workspace.imports.offers.values()
    workspace.imports.decline([offer.reading])
    workspace.close()
    with ortolan.open_project(folder) as reopened:
        assert (offer.reason, reopened.imports.offers, shown(reopened)[0]) == (OfferReason.LABELLED, {}, "x")


def test_several_files_for_one_recording_wait_for_a_choice(folder, tmp_path):
    write_csv(folder / "song0.wav.csv", FOUND)
    write_notmat(folder / "song0.wav.not.mat", "xy")
    outcome = ortolan.segment(folder, tmp_path / "out")
    assert "--from" in outcome.problems[0].cause and not (tmp_path / "out" / "song0.wav.csv").exists()
    ortolan.convert(folder, tmp_path / "out", read=ortolan.ReadOptions(from_format="notmat"))
    assert [row["label"] for row in rows(tmp_path / "out" / "song0.wav.csv")] == ["x", "y"]
    with ortolan.open_project(folder) as workspace:
        assert shown(workspace)[0] == ""
        workspace.imports.accept([workspace.imports.offers[folder / "song0.wav.csv"].reading])
        assert (shown(workspace)[0], workspace.imports.offers) == ("abc", {})


@pytest.mark.parametrize(("other", "is_type"), [("ab0-", False), ("120-", True)])
def test_zero_is_a_type_only_among_digits_and_is_written_back(folder, tmp_path, other, is_type):
    write_notmat(folder / "song0.wav.not.mat", "000")
    write_notmat(folder / "song1.wav.not.mat", other)
    with ortolan.open_project(folder) as workspace:
        for expected in (is_type, not is_type):
            assert workspace.imports.zero_is_type == workspace.recording("song0.wav").done == expected
            assert shown(workspace)[0] == ("000" if expected else "___")
            workspace.exporting.write("notmat", tmp_path / "out")
            written = [scipy.io.loadmat(tmp_path / "out" / f"song{n}.wav.not.mat")["labels"][0] for n in (0, 1)]
            assert written == ["000", other]
            workspace.imports.set_zero_is_type(not expected)


@pytest.mark.parametrize("format", ["csv", "notmat", "audacity", "textgrid", "generic-seq"])
def test_proposals_do_not_become_labels_by_going_through_a_file(workspace, song, folder, tmp_path, format):
    propose(workspace, song, FOUND)
    workspace.edit.accept({song: workspace.syllables(song)[:1]})
    workspace.edit.reject({song: workspace.syllables(song)[2:]})
    workspace.exporting.write(format, tmp_path / "copy")
    shutil.copy(folder / "song0.wav", tmp_path / "copy")
    with ortolan.open_project(tmp_path / "copy") as colleague:
        assert shown(colleague) == ("ab_", "cpr")
        assert not colleague.recording("song0.wav").done


def test_an_own_export_is_not_imported_and_editing_it_confirms_only_the_changed_row(workspace, song, folder):
    propose(workspace, song, FOUND)
    workspace.exporting.write("csv")
    workspace.scan()
    assert (len(workspace.project.stored(song)), workspace.imports.offers) == (0, {})
    workspace.edit.label({song: workspace.syllables(song)[2:]}, "later")
    edit_label(folder / "song0.wav.csv", 0, "x")
    accept_offers(workspace)
    assert shown(workspace) == ("xblater", "cpc")


def test_edits_after_an_export_by_command_survive_taking_that_export_back(folder):
    write_csv(folder / "song0.csv", FOUND)
    ortolan.open_project(folder).close()
    ortolan.export(folder)
    edit_label(folder / "song0.wav.csv", 0, "x")
    with ortolan.open_project(folder) as workspace:
        song = workspace.recording("song0.wav").id
        workspace.edit.label({song: workspace.syllables(song)[2:]}, "y")
        accept_offers(workspace)
        assert shown(workspace)[0] == "xby"


def test_checked_only_has_no_scattered_syllables_and_taking_it_back_loses_none(workspace, song, folder):
    propose(workspace, song, [*FOUND, (2.0, 2.1, "d")])
    workspace.edit.accept({song: workspace.syllables(song)[:2]}, (0, 3))
    workspace.edit.accept({song: workspace.syllables(song)[3:]})
    assert list(workspace.exporting.write("csv", checked_only=True).files) == [folder / "song0.wav.csv"]
    assert [row["label"] for row in rows(folder / "song0.wav.csv")] == ["a", "b"]
    edit_label(folder / "song0.wav.csv", 0, "x")
    accept_offers(workspace)
    assert shown(workspace) == ("xbcd", "ccpc")


def test_the_labs_files_are_replaced_only_on_request_and_with_a_backup(folder):
    write_csv(file := folder / "song0.wav.csv", FOUND)
    original = file.read_bytes()
    with ortolan.open_project(folder) as workspace:
        assert workspace.exporting.plan("csv").conflicts == [file]
        assert workspace.exporting.write("csv").problems[0].path == file
        assert file.read_bytes() == original
        (backup,) = workspace.exporting.write("csv", overwrite=True).backups
        assert backup.read_bytes() == original != file.read_bytes()


def test_selections_drawn_in_another_program_keep_their_bounds_and_are_offered_names(folder):
    (folder / "song0.txt").write_text("1.01\t1.12\t\n\\\t900\t5000\n")
    with ortolan.open_project(folder) as workspace:
        song = workspace.recording("song0.wav").id
        workspace.segmenting.ensure(song)
        assert shown(workspace) == ("_", "u")
        propose(workspace, song, FOUND)
        first = workspace.syllables(song)[0]
        assert (first[:3], first.band_hz, shown(workspace)) == ((1.01, 1.12, "a"), (900, 5000), ("abc", "ppp"))
