"""No export destroys a decision, no guess comes back as a label, and a file vouches only for what it shows."""

import csv
import shutil
import unicodedata

import numpy as np
import pytest
import soundfile

import ortolan
from ortolan.core.syllables import State
from ortolan.io.export.manifest import MANIFEST_NAME
from ortolan.io.export.writing import write_annotations
from ortolan.io.importing.reading import Choices
from ortolan.project.importing.importer import OfferReason
from ortolan.project.settings import OTHER_VERSIONS
from ortolan.project.storage import backups
from tests.project.test_importing import FOUND, accept_offers, edit_label, shown, write_csv, write_notmat
from tests.support.annotations import WRITABLE, export, item, proposed, read, states
from tests.support.planted import small_model
from tests.support.projects import propose, rows, tree

SONG = [proposed(0.31234 + 0.25 * n, 0.41789 + 0.25 * n, label, 0.6 + n / 50) for n, label in enumerate("abcabcabd")]


def kinds(reading, recording="x.wav"):
    return "".join(state[0] for state in states(reading, recording))


def rewrite(file, change):
    table = [new for row in rows(file) if (new := change(row))]
    with file.open("w", newline="") as out:
        writer = csv.DictWriter(out, table[0])
        writer.writeheader()
        writer.writerows(table)


def noise(path, seconds=3, seed=0, channels=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.random.default_rng(seed).normal(0, 0.01, (seconds * 8000, channels)), 8000)


@pytest.mark.parametrize("format", ["csv", "audacity", "generic-seq"])
@pytest.mark.parametrize("has_project", [False, True])
def test_proposals_do_not_replace_labels_that_are_nowhere_else(folder, tmp_path, format, has_project):
    theirs, out = shutil.copytree(folder, tmp_path / "theirs"), tmp_path / "out"
    write_csv(theirs / "song0.wav.csv", FOUND)
    if has_project:
        ortolan.open_project(theirs).close()
    (file,) = ortolan.export(theirs, out, format=format, checked_only=True).files
    checked = file.read_bytes()
    (problem,) = ortolan.label(folder, small_model(), out, format=format, jobs=1).problems
    assert (problem.path, "3 decisions" in problem.cause, file.read_bytes()) == (file, True, checked)
    ortolan.label(folder, small_model(), out, format=format, jobs=1, overwrite=True)
    assert file.with_name(f"{file.name}.bak").read_bytes() == checked != file.read_bytes()


def test_an_export_of_version_1_is_replaced_only_if_it_holds_no_labels(tmp_path, request):
    out = shutil.copytree(request.config.rootpath / "tests/fixtures/version1/exports/audacity", tmp_path / "out")
    written = write_annotations(
        "audacity", [item(SONG, f"{name}.wav") for name in ("checked", "proposed", "day1/mixed")], out
    )
    assert list(written.files) == [out / "proposed.txt"]


def test_another_birds_namesake_is_not_replaced_but_a_corrected_file_is_with_a_backup(tmp_path):
    for seed, bird in enumerate(("one", "two")):
        noise(tmp_path / bird / "001.wav", seed=seed)
        write_csv(tmp_path / bird / "001.wav.csv", FOUND)
    assert not ortolan.convert(tmp_path / "one", tmp_path / "out").problems
    assert ortolan.convert(tmp_path / "two", tmp_path / "out").problems
    edit_label(tmp_path / "one" / "001.wav.csv", 0, "x")
    assert not ortolan.convert(tmp_path / "one", tmp_path / "out").problems
    assert [rows(tmp_path / "out" / name)[0]["label"] for name in ("001.wav.csv", "001.wav.csv.bak")] == ["x", "a"]


def test_a_project_replaces_its_own_exports_but_not_after_a_restore(folder, tmp_path):
    write_csv(folder / "song0.csv", FOUND)
    with ortolan.open_project(folder) as workspace:
        song = workspace.recording("song0.wav").id
        workspace.save_copy(tmp_path / "earlier.ortolan")
        for label in "xy":
            workspace.edit.label({song: workspace.syllables(song)[:1]}, label)
            written = workspace.exporting.write("csv", tmp_path / "out", checked_only=True)
            assert (written.problems, written.backups) == ([], [])
    backups.restore(folder / "project.ortolan", tmp_path / "earlier.ortolan")
    with ortolan.open_project(folder) as workspace:
        assert workspace.exporting.plan("csv", tmp_path / "out", True).conflicts == list(written.files)
        assert workspace.exporting.write("csv", tmp_path / "out", True).problems
    assert rows(tmp_path / "out" / "song0.wav.csv")[0]["label"] == "y"


def test_checked_only_keeps_the_checked_export_of_a_recording_that_it_leaves_out(tmp_path):
    for name, channels in (("mono", 1), ("stereo", 2)):
        noise(tmp_path / "bird" / f"{name}.wav", channels=channels)
        write_csv(tmp_path / "bird" / f"{name}.wav.csv", FOUND)
    ortolan.open_project(tmp_path / "bird").close()
    for channel in (None, 1):
        ortolan.export(
            tmp_path / "bird", tmp_path / "out", checked_only=True, read=ortolan.ReadOptions(channel=channel)
        )
    assert len(rows(tmp_path / "out" / "mono.wav.csv")) == 3


def test_checked_only_clears_the_proposals_of_a_command_and_names_those_that_it_leaves(folder, tmp_path):
    write_csv(folder / "song0.wav.csv", FOUND)
    for format in ("simple-seq", "audacity"):
        ortolan.label(folder, small_model(), tmp_path / "out", format=format, jobs=1)
    notes = ortolan.export(folder, tmp_path / "out", format="simple-seq", checked_only=True).notes
    assert [file.name for file in (tmp_path / "out").glob("*.csv")] == ["song0.wav.csv"]
    assert any("remain" in note and "song1.txt" in note for note in notes)


@pytest.mark.parametrize("format", ["csv", "audacity", "simple-seq"])
@pytest.mark.parametrize("shift_s", [0, 0.003])
def test_a_file_edited_while_a_newer_one_was_written_confirms_only_the_edit(tmp_path, format, shift_s):
    (file,) = export(format, [item(SONG, checked=())], tmp_path)
    open_elsewhere = file.read_text().replace(",d,", ",z,").replace("\td\n", "\tz\n").replace(",d\n", ",z\n")
    export(format, [item([proposed(row.onset_s + shift_s, row.offset_s, "e") for row in SONG], checked=())], tmp_path)
    file.write_text(open_elsewhere)
    assert (kinds(reading := read(file)), reading.questions, reading.annotations["x.wav"].checked) == (
        "ppppppppc",
        (),
        (),
    )


@pytest.mark.parametrize("name", ["é_labels.txt", unicodedata.normalize("NFD", "é.txt"), "other.txt", "copies/é.txt"])
def test_an_edited_file_is_known_by_its_rows_under_any_name(tmp_path, name):
    (file,) = export("audacity", [item(SONG, "é.wav")], tmp_path)
    text = file.read_text().replace("d", "z")
    file.unlink()
    (tmp_path / "copies").mkdir()
    (tmp_path / name).write_text(text)
    recording = "other.wav" if name == "other.txt" else "é.wav"
    assert kinds(read(tmp_path / name, [recording], root=tmp_path), recording) == "ppppppppc"


def test_a_conflicted_copy_of_the_manifest_counts(tmp_path):
    (file,) = export("audacity", [item(SONG)], tmp_path)
    (tmp_path / MANIFEST_NAME).rename(tmp_path / "ortolan-manifest (conflicted copy 2024-05-01).jsonl")
    export("audacity", [item(SONG[:1], "y.wav")], tmp_path)
    assert kinds(read(file)) == "p" * 9


@pytest.mark.parametrize("manifest", [True, False])
@pytest.mark.parametrize(
    ("change", "expected", "asks"),
    [
        (lambda row: row | {"label": row["label"].lstrip("0")}, "ppppppppp", True),
        (lambda row: row | {"label": row["label"].replace("01", "intro")}, "ppppppppp", True),
        (lambda row: row | {name: f"{float(row[name]):.3g}" for name in ("onset_s", "offset_s")}, "ppppppppp", False),
        (lambda row: row | {name: f"{float(row[name]):.1f}" for name in ("onset_s", "offset_s")}, "ppppppppp", False),
        (lambda row: row | {"onset_s": float(row["onset_s"]) - 0.004}, "ppppppppp", True),
        (lambda row: row | {"label": row["label"].replace("04", "z")}, "ppppppppc", False),
    ],
)
def test_a_change_to_every_row_alike_confirms_nothing_and_is_asked_about(tmp_path, change, expected, asks, manifest):
    (file,) = export("csv", [item([row._replace(label=f"0{ord(row.label) - 96}") for row in SONG])], tmp_path)
    if not manifest:
        (tmp_path / MANIFEST_NAME).unlink()
    rewrite(file, change)
    reading = read(file)
    assert (kinds(reading), bool(reading.questions)) == (expected, asks)
    assert [row.label for row in reading.annotations["x.wav"].syllables] == [row["label"] for row in rows(file)]
    assert ("c" in kinds(read(file, answers={"changed_by": "person"}))) == (asks or "c" in expected)


def test_a_renamed_type_is_imported_as_proposals_in_every_file_and_offered_until_answered(folder):
    for file in export("csv", [item(SONG[:6], "song0.wav", ()), item(SONG[:3], "song1.wav", ())], folder):
        rewrite(file, lambda row: row | {"label": row["label"].replace("a", "i")})
    for _ in range(2):
        with ortolan.open_project(folder) as workspace:
            assert (shown(workspace), shown(workspace, "song1.wav")) == (("ibcibc", "pppppp"), ("ibc", "ppp"))
            assert [offer.reason for offer in workspace.imports.offers.values()] == [OfferReason.DOUBTFUL] * 2
    with ortolan.open_project(folder) as workspace:
        answer = Choices({"changed_by": "person"})
        workspace.imports.accept(workspace.imports.read_many(list(workspace.imports.offers), answer))
    with ortolan.open_project(folder) as workspace:
        assert (shown(workspace), workspace.imports.offers) == (("ibcibc", "cppcpp"), {})


def test_a_deleted_row_is_a_rejection_but_a_filter_is_not(tmp_path):
    (file,) = export("csv", [item(SONG)], tmp_path)
    whole = file.read_bytes()
    rewrite(file, lambda row: row["confidence"] != "0.6800" and row)
    assert kinds(read(file)) == "pppprpppp"
    file.write_bytes(whole)
    rewrite(file, lambda row: float(row["confidence"]) > 0.65 and row)
    assert (kinds(reading := read(file)), len(reading.questions)) == ("pppppp", 1)


def test_without_any_manifest_the_projects_own_proposals_are_known(workspace, song, folder):
    propose(workspace, song, [(*row.span, row.label) for row in SONG])
    workspace.exporting.write("audacity")
    (folder / MANIFEST_NAME).unlink()
    (folder / "song0.txt").write_text((folder / "song0.txt").read_text().replace("d", "z"))
    accept_offers(workspace)
    assert (shown(workspace), workspace.recording(song).done) == (("abcabcabz", "ppppppppc"), False)


def test_a_detectors_rows_are_proposals_unless_the_user_says_otherwise(workspace, tmp_path):
    (scored := tmp_path / "song0.csv").write_text("start,end,label,confidence\n1,1.1,a,0.11\n")
    write_csv(plain := tmp_path / "song1.csv", FOUND)
    for answers, expected in (
        ({}, ("p", "ccc")),
        ({"labels_are": "people"}, ("c", "ccc")),
        ({"labels_are": "guesses"}, ("p", "ppp")),
    ):
        workspace.imports.accept(workspace.imports.read_many([scored, plain], Choices(answers)))
        assert (shown(workspace)[1], shown(workspace, "song1.wav")[1]) == expected
        assert [one.done for one in map(workspace.recording, ("song0.wav", "song1.wav"))] == [
            "c" in each for each in expected
        ]
        workspace.undo()


def test_a_file_for_a_long_recording_vouches_only_around_its_labels(tmp_path):
    noise(tmp_path / "bird" / "day.wav", 100)
    write_csv(
        file := tmp_path / "bird" / "day.wav.csv", [(10, 10.5, "a"), (13, 13.5, "b"), (50, 51, "a"), (70, 71, "")]
    )
    everything = ortolan.ReadOptions(answers={"checked": "throughout"})
    for options, count in ((ortolan.ReadOptions(), 3), (everything, 4)):
        (written,) = ortolan.export(tmp_path / "bird", tmp_path / f"out{count}", checked_only=True, read=options).files
        assert len(rows(written)) == count
    with ortolan.open_project(tmp_path / "bird") as workspace:
        assert workspace.recording("day.wav").checked == ((9, 14.5), (49, 52))
        assert "--checked throughout" in str(workspace.notices()[0])
        workspace.imports.accept(workspace.imports.read_many([file], Choices(everything.answers)))
        assert workspace.recording("day.wav").done


def test_an_empty_table_is_checked_only_on_the_users_word(folder, tmp_path):
    write_csv(folder / "song0.wav.csv", FOUND)
    write_csv(folder / "song1.wav.csv", [])
    outcome = ortolan.export(folder, tmp_path / "out", checked_only=True)
    assert (len(outcome.files), any("song1.wav.csv" in note for note in outcome.notes)) == (1, True)
    said = ortolan.ReadOptions(answers={"checked": "empty-tables"})
    assert len(ortolan.export(folder, tmp_path / "out", checked_only=True, read=said).files) == 2


def test_a_second_file_adds_to_the_first_and_only_real_differences_wait(folder, tmp_path):
    write_csv(folder / "song0.wav.csv", FOUND)
    write_csv(pulses := tmp_path / "pulses.csv", [(0.5, 0.6, "p"), (1.05, 1.28, "p")])
    write_csv(second := tmp_path / "second.csv", [(1.008, 1.093, "a"), (1.2, 1.3, "c")])
    with ortolan.open_project(folder) as workspace:
        song = workspace.recording("song0.wav").id
        workspace.imports.accept(workspace.imports.read_many([pulses], recording=song))
        assert (shown(workspace)[0], workspace.project.setting(OTHER_VERSIONS, song)) == ("papbc", ())
        workspace.undo()
        workspace.imports.accept(workspace.imports.read_many([second], recording=song))
        waiting = [(each.onset_s, each.label, each.state) for each in workspace.project.setting(OTHER_VERSIONS, song)]
        assert (shown(workspace)[0], waiting) == ("acc", [(1.2, "b", State.CONFIRMED), (1.4, "", State.REJECTED)])
        workspace.imports.accept(workspace.imports.read_many([pulses], recording=song), replace=True)
        assert shown(workspace)[0] == "pp"


def test_a_command_can_take_every_file_of_a_recording(folder, tmp_path):
    write_csv(folder / "song0.wav.csv", FOUND)
    (folder / "song0.txt").write_text("0.5\t0.6\tp\n")
    (file,) = ortolan.convert(folder, tmp_path / "out", read=ortolan.ReadOptions(answers={"several": "all"})).files
    assert [row["label"] for row in rows(file)] == list("pabc")


def test_each_folder_has_its_own_guess_about_zero(tmp_path):
    for seed, (name, labels) in enumerate(
        {"digits/1": "1201", "digits/2": "000", "letters/1": "abcabc0abcabc"}.items()
    ):
        noise(tmp_path / f"{name}.wav", 5, seed)
        write_notmat(tmp_path / f"{name}.wav.not.mat", labels)
    with ortolan.open_project(tmp_path) as workspace:
        assert [shown(workspace, f"{name}.wav")[0] for name in ("digits/1", "digits/2", "letters/1")] == [
            "1201",
            "000",
            "abcabc_abcabc",
        ]


@pytest.mark.parametrize("format", WRITABLE)
def test_drawn_tiers_come_back_with_their_states_and_derived_ones_do_not(workspace, song, folder, tmp_path, format):
    propose(workspace, song, FOUND)
    workspace.edit.accept({song: workspace.syllables(song)[:2]})
    calls = workspace.on_tier(workspace.tiers.add("her calls"))
    propose(calls, song, [(0.2, 0.3, "tet"), (1.05, 1.25, "tet")])
    calls.edit.label({song: calls.syllables(song)[:1]}, "stack")
    workspace.edit.set_excluded([workspace.recording("song1.wav").id], True)
    assert not workspace.exporting.write(format, tmp_path / "copy", derived=["songs", "phrases"]).problems
    shutil.copy(folder / "song0.wav", tmp_path / "copy")
    with ortolan.open_project(tmp_path / "copy") as copy:
        assert ([tier.name for tier in copy.tiers.all()], copy.imports.offers) == (["syllables", "her calls"], {})
        assert (shown(copy), shown(copy.on_tier("her calls"))) == (("abc", "ccp"), ("stacktet", "cp"))


def test_labels_that_span_others_are_offered_as_a_tier(folder):
    write_csv(folder / "song0.wav.csv", [(1.0, 1.5, "song"), *FOUND])
    with ortolan.open_project(folder) as workspace:
        (offer,) = workspace.imports.offers.values()
        (asked,) = offer.reading.questions
        workspace.imports.accept(workspace.imports.read_many([offer.reading.path], Choices({asked.key: asked.guess})))
        assert (shown(workspace)[0], shown(workspace.on_tier("songs"))[0]) == ("abc", "song")


def test_an_export_keeps_to_a_tag_and_its_authors_come_back(workspace, song, folder, tmp_path):
    workspace.edit.add(song, (1.0, 1.1), "a")
    workspace.edit.set_tags([song], "context", "directed")
    (file,) = workspace.exporting.write("csv", tmp_path / "copy", only="context=directed", authors=True).files
    (mine,) = workspace.project.store.edit_records().values()
    assert [(row["author"], row["decided_at"]) for row in rows(file) if row["label"]] == [(mine.author, mine.time)]
    shutil.copy(folder / "song0.wav", tmp_path / "copy")
    with ortolan.open_project(tmp_path / "copy") as copy:
        (row,) = (each for each in copy.project.stored(copy.recording("song0.wav").id) if each.label)
        assert (copy.project.store.edit_record(row.edit).time, row.extra) == (mine.time, None)


def test_a_plan_writes_nothing(workspace, song, tmp_path):
    workspace.edit.add(song, (1.0, 1.1), "a")
    workspace.exporting.write("csv", tmp_path / "out")
    before = tree(tmp_path / "out")
    assert workspace.exporting.plan("csv", tmp_path / "out").conflicts == []
    assert tree(tmp_path / "out") == before


def test_a_file_that_was_taken_for_a_persons_can_be_called_guesses_afterwards(folder):
    write_csv(file := folder / "song0.wav.csv", FOUND)
    with ortolan.open_project(folder) as workspace:
        workspace.imports.accept(workspace.imports.read_many([file], Choices({"labels_are": "guesses"})))
        assert (shown(workspace), workspace.recording("song0.wav").checked) == (("abc", "ppp"), ())


def test_a_persons_coarse_labels_are_not_taken_for_the_proposals_near_them(workspace, song, folder):
    propose(workspace, song, [(*row.span, row.label) for row in SONG])
    workspace.exporting.write("audacity", folder / "out")
    write_csv(folder / "song0.csv", [(round(row.onset_s, 2), round(row.offset_s, 2), row.label) for row in SONG])
    workspace.scan()
    assert (shown(workspace)[1], workspace.imports.offers) == ("c" * 9, {})


@pytest.mark.parametrize("edited", [False, True])
def test_a_file_copied_away_from_its_manifest_is_known_on_the_computer_that_wrote_it(folder, tmp_path, edited):
    (file,) = export("audacity", [item(SONG, "song0.wav", ())], tmp_path / "labels")
    (folder / file.name).write_text(file.read_text().replace("d", "z" if edited else "d"))
    with ortolan.open_project(folder) as workspace:
        assert (shown(workspace)[1], workspace.recording("song0.wav").done) == ("p" * 8 + "pc"[edited], False)


def test_labels_of_changed_audio_leave_as_proposals_until_someone_vouches_for_them(tmp_path):
    noise(audio := tmp_path / "bird" / "x.wav")
    write_csv(tmp_path / "bird" / "x.csv", FOUND)
    with ortolan.open_project(audio.parent) as workspace:
        (file,) = workspace.exporting.write("csv", tmp_path / "out").files
        noise(audio, 2, seed=1)
        workspace.scan()
        assert workspace.exporting.plan("csv", tmp_path / "out", checked_only=True).recordings == 0
        (backup,) = workspace.exporting.write("csv", tmp_path / "out").backups
        assert [{row["state"] for row in rows(each)} for each in (backup, file)] == [{"confirmed"}, {"proposed"}]
        workspace.edit.vouch_for_labels(workspace.recording("x.wav").id)
        workspace.exporting.write("csv", tmp_path / "out")
        assert {row["state"] for row in rows(file)} == {"confirmed"}


def test_an_old_copy_that_fits_a_later_export_better_does_not_undo_a_correction(workspace, song, tmp_path):
    propose(workspace, song, [(*row.span, row.label) for row in SONG])
    workspace.exporting.write("audacity", tmp_path / "out")
    theirs = (file := tmp_path / "out" / "song0.txt").read_text().replace("a", "x", 1).replace("b", "y", 1)
    file.write_text(theirs)
    workspace.imports.accept(workspace.imports.read_many([file]))
    workspace.edit.label({song: workspace.syllables(song)[2:3]}, "z")
    workspace.exporting.write("audacity", tmp_path / "out", overwrite=True)
    file.write_text(theirs)
    workspace.imports.accept(workspace.imports.read_many([file]))
    assert shown(workspace) == ("xyzabcabd", "cccpppppp")


@pytest.mark.parametrize("format", ["raven", "raven-combined"])
def test_what_a_format_adds_to_an_own_export_changes_nothing(workspace, song, tmp_path, format):
    for onset_s, offset_s, label in FOUND:
        workspace.edit.add(song, (onset_s, offset_s), label, band_hz=(500, 4000))
    workspace.edit.check(song)
    (file,) = workspace.exporting.write(format, tmp_path / "out", checked_only=True).files
    assert workspace.imports.preview(workspace.imports.read_many([file])) == (0, 0, 0)
    file.write_bytes(file.read_bytes().replace(b"4000", b"5000", 1))
    assert workspace.imports.preview(workspace.imports.read_many([file])) == (1, 1, 0)
