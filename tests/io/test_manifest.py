"""A proposal never becomes a person's label by going through a file, and no one's file is replaced unasked."""

import random
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from ortolan.core.errors import BadFile, Cancelled, OrtolanError
from ortolan.core.spans import WHOLE
from ortolan.core.syllables import State, Syllable
from ortolan.io.export import journal, own_files
from ortolan.io.export.manifest import MANIFEST_NAME, Manifests
from ortolan.io.export.writing import conflicts, up_to_date, write_annotations
from ortolan.io.importing.reading import Catalogue, read_annotation_file
from tests.support.annotations import INFO, WRITABLE, confirmed, export, item, proposed, read, rows, states

SONG = [confirmed(0.125, 0.25, "a"), proposed(1.03125, 1.5, "b"), proposed(2.0625, 2.5, "q"), proposed(3.125, 3.5, "b")]
REJECTED = Syllable(5.0, 5.5, "", State.REJECTED)


def edit(file, old, new):
    assert old in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old, new, 1))


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("format", WRITABLE)
def test_only_a_row_edited_elsewhere_becomes_confirmed(format, tmp_path):
    (file,) = export(format, [item([*SONG, REJECTED], "day/x.wav", ((0, 0.5),))], tmp_path, origin="one")
    spelled = {
        "raven": b"\tq\t",
        "raven-combined": b"\tq\t",
        "notmat": b"abqb",
        "koumura": b">q<",
        "textgrid": b'"q"',
        "generic-seq": b"\nq,",
        "das": b"\nq,",
    }
    old = spelled.get(format, b"q")
    edit(file, old, old.replace(b"q", b"z"))
    reading = read(file, ["day/x.wav"], root=tmp_path)
    assert states(reading, "day/x.wav") == ["confirmed", "proposed", "confirmed", "proposed", "rejected"]
    assert reading.annotations["day/x.wav"].checked == ((0, 0.5),)
    assert (reading.own_export, reading.origin) == (False, "one")
    checked = read(file, ["day/x.wav"], root=tmp_path, all_checked=True)
    assert states(checked, "day/x.wav") == ["confirmed"] * 4 + ["rejected"]
    assert checked.annotations["day/x.wav"].checked == (WHOLE,)


def test_a_moved_bound_confirms_but_saving_with_fewer_decimals_does_not(tmp_path):
    (file,) = export("audacity", [item([*SONG, REJECTED])], tmp_path)
    file.write_text("0.125\t0.25\ta\n1.031\t1.5\tb\n2.06\t2.5\tq\n3.125\t3.502\tb\n4.9\t5.6\tnew\n")
    assert states(read(file)) == ["confirmed", "proposed", "proposed", "confirmed", "confirmed"]


def test_a_person_can_confirm_in_the_state_column_but_not_by_deleting_it(tmp_path):
    (file,) = export("csv", [item(SONG)], tmp_path)
    edit(file, b",proposed,", b",Confirmed,")
    assert states(read(file)) == ["confirmed", "confirmed", "proposed", "proposed"]
    file.write_text("".join(",".join(line.split(",")[:3]) + "\n" for line in file.read_text().splitlines()))
    assert states(read(file)) == ["confirmed", "proposed", "proposed", "proposed"]


@pytest.mark.parametrize("format", ["csv", "notmat", "raven", "textgrid", "das"])
def test_another_models_output_copied_over_an_export_is_not_a_persons_edit(format, tmp_path):
    (file,) = export(format, [item(SONG)], tmp_path / "one")
    (other,) = export(format, [item([proposed(1.0, 1.4, "c", 0.6)])], tmp_path / "two")
    other.replace(file)
    assert states(read(file)) == ["proposed"]


def test_correcting_the_paths_in_a_file_for_many_recordings_confirms_nothing(tmp_path):
    (file,) = export("generic-seq", [item(SONG, checked=((0, 1),)), item(SONG[:1], "y.wav")], tmp_path)
    file.write_text(file.read_text().replace(",x.wav,", ",D:\\songs\\x.wav,"))
    reading = read(file, ["x.wav", "y.wav"])
    assert (states(reading), reading.annotations["x.wav"].checked) == ([row.state for row in SONG], ((0, 1),))


def test_a_renamed_export_is_known_by_its_content(tmp_path):
    (file,) = export("audacity", [item(SONG)], tmp_path)
    assert states(read(file.rename(tmp_path / "y.txt"), ["y.wav"]), "y.wav").count("proposed") == 3


def test_an_export_made_after_the_catalogue_is_seen(tmp_path):
    catalogue = Catalogue(tmp_path, {"x.wav": INFO})
    for song in (SONG[:1], SONG):
        (file,) = export("htk", [item(song)], tmp_path)
        assert states(read_annotation_file(file, catalogue)) == [row.state for row in song]


def test_a_damaged_manifest_is_not_taken_for_none(tmp_path):
    (file,) = export("audacity", [item(SONG)], tmp_path)
    edit(tmp_path / MANIFEST_NAME, b'"digest"', b"digest")
    with pytest.raises(BadFile, match="damaged"):
        read(file)


def test_foreign_and_edited_files_stay_unless_overwritten_with_a_backup(tmp_path):
    items = [item(SONG, name) for name in ("own.wav", "edited.wav", "foreign.wav")]
    own, edited = export("csv", items[:2], tmp_path)
    edit(edited, b"q", b"z")
    (foreign := tmp_path / "foreign.wav.csv").write_text("mine")
    assert conflicts("csv", [each.path for each in items], tmp_path) == [edited, foreign]
    written = write_annotations("csv", items, tmp_path)
    assert (list(written.files), [problem.path for problem in written.problems]) == ([own], [edited, foreign])
    assert foreign.read_text() == "mine"
    for text in ("mine", "mine again"):
        foreign.write_text(text)
        assert write_annotations("csv", items, tmp_path, overwrite=True).backups[-1].read_text() == text
    assert (tmp_path / "foreign.wav.csv.bak").read_text() == "mine"
    assert len((tmp_path / MANIFEST_NAME).read_text().splitlines()) == 3


def test_a_file_for_many_recordings_is_backed_up_before_it_loses_some(tmp_path):
    (file,) = export("mlf", [item(SONG, "a.wav")], tmp_path)
    assert not write_annotations("mlf", [item(SONG, "a.wav"), item(SONG, "b.wav")], tmp_path).backups
    both = file.read_bytes()
    assert write_annotations("mlf", [item(SONG, "b.wav")], tmp_path).backups[0].read_bytes() == both


@pytest.mark.parametrize("path", ["../x.wav", "a/../../x.wav", "{outside}/x.wav", "link/x.wav", ""])
def test_no_path_leads_outside_the_folder(path, tmp_path):
    (tmp_path / "out").mkdir()
    with suppress(OSError):
        (tmp_path / "out" / "link").symlink_to(tmp_path, target_is_directory=True)
    if path.startswith("link") and not (tmp_path / "out" / "link").is_symlink():
        pytest.skip("this system or account has no symbolic links")
    written = write_annotations("csv", [item(SONG, path.format(outside=tmp_path)), item(SONG)], tmp_path / "out")
    assert (len(written.problems), len(written.files)) == (1, 1)
    assert names(tmp_path) == ["out"]


def test_an_unwritable_file_is_named_and_the_rest_go_on(tmp_path):
    (tmp_path / "day").write_text("a file where a folder should be")
    written = write_annotations("csv", [item(SONG, "day/x.wav"), item(SONG)], tmp_path)
    assert "day" in str(written.problems[0])
    assert list(written.files) == [tmp_path / "x.wav.csv"]
    with pytest.raises(BadFile, match="cannot be written"):
        write_annotations("csv", [item(SONG)], tmp_path / "day")


def test_a_cancelled_batch_resumes(tmp_path):
    stamps = dict.fromkeys(["a.wav", "b.wav", "c.wav"], "model 1")

    def stop_after_two(stage, done, total):
        if done == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        items = [item(SONG, path, stamp=stamp) for path, stamp in stamps.items()]
        write_annotations("csv", items, tmp_path, progress=stop_after_two)
    assert up_to_date("csv", tmp_path, stamps) == {"a.wav", "b.wav"}
    assert up_to_date("simple-seq", tmp_path, stamps) == set()
    assert up_to_date("csv", tmp_path, {**stamps, "a.wav": "model 2"}) == {"b.wav"}
    edit(tmp_path / "b.wav.csv", b"q", b"z")
    assert up_to_date("csv", tmp_path, stamps) == {"a.wav"}


def test_two_exports_do_not_share_a_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "LOCK_WAIT_S", 0)
    with journal.open_journal(tmp_path), pytest.raises(OrtolanError, match="another export"):
        write_annotations("csv", [item(SONG)], tmp_path)


def test_stopping_between_the_manifest_and_the_file_leaves_the_old_file_known(tmp_path, monkeypatch):
    (file,) = export("audacity", [item(SONG)], tmp_path)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(own_files, "write_atomically", lambda *_, **__: sys.exit())
        write_annotations("audacity", [item([proposed(1, 2, "new")])], tmp_path, overwrite=True)
    with (tmp_path / MANIFEST_NAME).open("ab") as manifest:
        manifest.write(b'{"version":1,"fi')
    assert read(file).own_export
    assert states(read(file)).count("proposed") == 3
    export("audacity", [item([proposed(1, 2, "new")])], tmp_path, overwrite=True)
    assert (rows(read(file)), states(read(file))) == ([(1, 2, "new")], ["proposed"])
    assert len(Manifests().recorded(file)) == 1


EXPORT_FOREVER = """
import itertools, pathlib, sys
from tests.support.annotations import export, item, proposed
for turn in itertools.count():
    export("audacity", [item([proposed(1, 2, str(turn))], f"{n}.wav") for n in range(20)], pathlib.Path(sys.argv[1]))
    if not turn:
        print(flush=True)
"""


def test_a_killed_export_leaves_only_whole_known_files(tmp_path, request):
    paths, rng = [f"{n}.wav" for n in range(20)], random.Random(0)
    for _ in range(4):
        command = [sys.executable, "-c", EXPORT_FOREVER, tmp_path]
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=request.config.rootpath) as process:
            assert process.stdout.readline()
            time.sleep(rng.random() / 20)
            process.kill()
        assert conflicts("audacity", paths, tmp_path) == []
        assert all(states(read(tmp_path / f"{path[:-4]}.txt", paths), path) == ["proposed"] for path in paths)
    export("audacity", [item(SONG, path) for path in paths], tmp_path)
    assert len(names(tmp_path)) == 21
