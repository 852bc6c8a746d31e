import os
import shutil
import time
from datetime import datetime, timedelta

import numpy as np
import pytest
import soundfile

import ortolan
from ortolan.core.errors import BadFile, OrtolanError
from ortolan.io.audio.name_pattern import NamePattern
from ortolan.io.audio.recording_time import TimeSource
from ortolan.io.audio.time_zones import parse_shift
from ortolan.project.importing.subfolders import look_like_days
from tests.support.projects import decisions, propose, rows

RATE_HZ = 8000
NOON = datetime(2020, 1, 2, 12)


def write(folder, *names, seconds=1):
    for name in names:
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        noise = np.random.default_rng(list(name.encode())).normal(0, 0.1, seconds * RATE_HZ)
        soundfile.write(path, noise, RATE_HZ)
        os.utime(path, (NOON.timestamp(),) * 2)
    return folder


def silence_some(path):
    """Between the blocks that a fingerprint samples."""
    data = bytearray(path.read_bytes())
    data[len(data) // 8 : len(data) // 8 + 4000] = bytes(4000)
    path.write_bytes(data)


def by_path(workspace, value):
    return {one.path: value(one) for one in workspace.recordings()}


@pytest.mark.parametrize(
    ("pattern", "path", "when", "tags"),
    [
        ("{bird}_%y%m%d_%H%M%S", "b1_250531_072053.8.wav", "2025-05-31 07:20:53", {"bird": "b1"}),
        ("{bird}_%m%d%y", "x/or_6_032412_1.wav", "2012-03-24 12:00:00", {"bird": "or_6"}),
        ("%d%b%Y", "rec 05MAY2021 a.wav", "2021-05-05 12:00:00", {}),
        ("%Y_%j/%H-%M.wav", "a/2021_032/06-30.WAV", "2021-02-01 06:30:00", {}),
        ("{context}\\*_{drug}", "dir/b_saline 2.flac", "None", {"context": "dir", "drug": "saline 2"}),
    ],
)
def test_a_pattern_reads_times_and_tags(pattern, path, when, tags):
    found = NamePattern(pattern).read(path, NOON)
    assert (str(found.time), found.tags) == (when, tags)


def test_a_name_that_does_not_fit_gives_nothing():
    for path in ("b_251331.wav", "b.wav", "b_2505.wav"):
        assert NamePattern("{bird}_%y%m%d").read(path, NOON) is None
    assert NamePattern("*_" * 50 + "{a}x").read("_" * 240 + ".wav", NOON) is None


@pytest.mark.parametrize("pattern", ["song", "%m%d", "%Y%M%d", "{a}{b}", "{a", "{a}_{a}", "{}", "%Q", "%H%H", "%"])
def test_a_bad_pattern_is_refused(pattern):
    with pytest.raises(OrtolanError, match="pattern"):
        NamePattern(pattern)


def test_times_say_where_they_came_from_and_follow_corrections(tmp_path):
    write(tmp_path, "20240330_120000.wav", "20240331_120000.wav", "2023-05-06/a.wav", "b_032412.wav", "c.wav")
    with ortolan.open_project(tmp_path) as workspace:
        assert workspace.metadata.set_name_pattern("b_%m%d%y") == 1
        expected = {
            "b_032412.wav": ("2012-03-24 12:00", TimeSource.PATTERN),
            "c.wav": ("2020-01-02 12:00", TimeSource.FILE_DATE),
            "2023-05-06/a.wav": ("2023-05-06 12:00", TimeSource.FOLDER),
            "20240330_120000.wav": ("2024-03-30 12:00", TimeSource.NAME),
            "20240331_120000.wav": ("2024-03-31 12:00", TimeSource.NAME),
        }
        found = by_path(workspace, lambda one: (f"{one.info.time:%Y-%m-%d %H:%M}", one.info.time_source))
        assert list(found.items()) == list(expected.items())
        ids = [one.id for one in workspace.recordings()[-2:]]

        def times():
            return [f"{workspace.recording(id_).info.time:%d %H:%M}" for id_ in ids]

        workspace.metadata.change_zone(ids, "utc", "europe/warsaw")
        assert times() == ["30 13:00", "31 14:00"]  # Summer time began in between.
        workspace.undo()
        workspace.metadata.change_zone(ids, "UTC+2", "-03:30")
        assert times() == ["30 06:30", "31 06:30"]
        workspace.metadata.set_start(ids, datetime(2024, 4, 1, 5))
        assert times() == ["01 05:00", "02 05:00"]
        for refused in (
            lambda: workspace.metadata.shift_clock(ids, timedelta(days=999_999_999)),
            lambda: workspace.metadata.change_zone(ids, "UTC", "../Mars"),
            lambda: workspace.metadata.set_name_pattern("z_%Y%m%d"),
        ):
            with pytest.raises(OrtolanError):
                refused()
    with ortolan.open_project(tmp_path) as workspace:
        assert times() == ["01 05:00", "02 05:00"]
        workspace.metadata.reset_clock(ids)
        assert times() == ["30 12:00", "31 12:00"]


def test_a_shift_is_read_as_people_type_it():
    typed = {"+1h": 3600, "-1:30": -5400, "− 2 days 30min": -174_600, "1,5 h": 5400, "0:00:07": 7}
    assert {text: parse_shift(text).total_seconds() for text in typed} == typed
    for text in ("", "2", "1 month", "soon"):
        with pytest.raises(OrtolanError, match="length of time"):
            parse_shift(text)


def test_a_copied_project_keeps_the_days_that_file_dates_gave(tmp_path):
    ortolan.open_project(write(tmp_path / "bird", "a.wav")).close()
    copy = shutil.copytree(tmp_path / "bird", tmp_path / "copy", copy_function=shutil.copyfile)
    with ortolan.open_project(copy) as workspace:
        assert workspace.recordings()[0].info.time == NOON


def test_an_edit_of_the_same_size_is_noticed_but_a_new_date_is_not_one(tmp_path):
    write(tmp_path, "edited.wav", "touched.wav", "renamed.wav", seconds=20)
    with ortolan.open_project(tmp_path) as workspace:
        for one in workspace.recordings():
            workspace.edit.add(one.id, (1, 1.1), "a")
            propose(workspace, one.id, [(3, 3.1, "a")])
    silence_some(tmp_path / "edited.wav")
    (tmp_path / "touched.wav").touch()
    silence_some((tmp_path / "renamed.wav").rename(tmp_path / "new.wav"))
    for _ in range(2):
        with ortolan.open_project(tmp_path) as workspace:
            found = by_path(workspace, lambda one: (one.audio_changed, len(workspace.syllables(one.id))))
            assert found == {"edited.wav": (True, 1), "new.wav": (True, 1), "touched.wav": (False, 2)}


def test_a_window_takes_checksums_by_itself(tmp_path):
    with ortolan.open_project(write(tmp_path, "a.wav", seconds=20)) as workspace:
        workspace.start().join()
        workspace.edit.add(id_ := workspace.recordings()[0].id, (1, 1.1), "a")
        deadline = time.monotonic() + 60
        while not workspace.recording(id_).facts.checksum and time.monotonic() < deadline:
            time.sleep(0.05)
        silence_some(tmp_path / "a.wav")
        workspace.scan()
        assert workspace.recording(id_).audio_changed


def test_of_copies_the_most_checked_counts(tmp_path):
    write(tmp_path, "day/a.wav", "day/b.wav", seconds=20)
    shutil.copytree(tmp_path / "day", tmp_path / "day copy")
    silence_some(tmp_path / "day copy/b.wav")
    soundfile.write(tmp_path / "day/b.flac", *soundfile.read(tmp_path / "day/b.wav"))
    with ortolan.open_project(tmp_path) as workspace:

        def copies():
            return {one.path: workspace.recording(one.copy_of).path for one in workspace.recordings() if one.copy_of}

        assert copies() == {"day copy/a.wav": "day/a.wav", "day/b.flac": "day/b.wav"}
        workspace.edit.check(workspace.recording("day copy/a.wav").id)
        workspace.edit.set_excluded([workspace.recording("day/b.wav").id], True)
        assert copies() == {"day/a.wav": "day copy/a.wav"}
        workspace.undo()
        workspace.undo()
        assert copies() == {"day copy/a.wav": "day/a.wav", "day/b.flac": "day/b.wav"}


def test_labels_follow_audio_into_another_format(tmp_path):
    with ortolan.open_project(write(tmp_path, "a.wav")) as workspace:
        workspace.edit.add(workspace.recordings()[0].id, (0.1, 0.2), "a")
        before = decisions(workspace)["a.wav"]
    soundfile.write(tmp_path / "a.flac", *soundfile.read(tmp_path / "a.wav"))
    (tmp_path / "a.wav").unlink()
    with ortolan.open_project(tmp_path) as workspace:
        assert (decisions(workspace), workspace.recordings()[0].info.time) == ({"a.flac": before}, NOON)


def test_audio_that_is_not_read_is_named_unless_it_was_converted(tmp_path):
    for name in ("a.m4a", "b.M4A"):
        (write(tmp_path, "a.wav") / name).write_bytes(b"x")
    with ortolan.open_project(tmp_path) as workspace:
        assert [(each.path.name, "M4A audio" in each.cause) for each in workspace.problems()] == [("b.M4A", True)]


def test_expansion_keeps_labels_on_their_sounds_in_every_tier(tmp_path):
    with ortolan.open_project(write(tmp_path, "a.wav", "b.wav", seconds=3)) as workspace:
        first, second = (one.id for one in workspace.recordings())
        workspace.edit.add(first, (1, 2), "a", band_hz=(1000, 2000))
        workspace.edit.check(first)
        workspace.tiers.add("calls")
        (calls := workspace.on_tier("calls")).edit.add(first, (0.5, 1), "c")
        before = decisions(workspace)
        workspace.metadata.set_expansion(10, [first])
        assert [workspace.sound(id_).rate_hz for id_ in (first, second)] == [10 * RATE_HZ, RATE_HZ]
        assert [(each.span, each.band_hz) for each in workspace.syllables(first)] == [((0.1, 0.2), (10_000, 20_000))]
        assert [each.span for each in calls.syllables(first)] == [(0.05, 0.1)]
        assert workspace.recording(first).done
        workspace.undo()
        assert decisions(workspace) == before
        with pytest.raises(OrtolanError, match="expansion"):
            workspace.metadata.set_expansion(float("nan"))
        workspace.metadata.set_expansion(7)
        write(tmp_path, "c.wav")
        workspace.scan()
        assert {one.info.rate_hz for one in workspace.recordings()} == {7 * RATE_HZ}
        assert workspace.recording(first).done


def test_a_command_can_be_told_the_expansion(tmp_path):
    samples = np.random.default_rng(0).normal(0, 0.001, 32_000)
    samples[6400:9600] += 0.5 * np.sin(np.arange(3200) * 0.8)
    soundfile.write(tmp_path / "bat.wav", samples, 32_000)
    ortolan.segment(
        tmp_path, tmp_path / "out", threshold_db=-25, min_duration_s=0.002, read=ortolan.ReadOptions(expansion=10)
    )
    (call,) = rows(tmp_path / "out/bat.wav.csv")
    assert (float(call["onset_s"]), float(call["offset_s"])) == pytest.approx((0.02, 0.03), abs=0.002)


def test_tags_come_from_folders_names_and_hand_and_can_give_the_individual(tmp_path):
    with ortolan.open_project(write(tmp_path, "dir/r1_a.wav", "undir/r2_a.wav")) as workspace:
        assert workspace.metadata.unexplained_subfolders() == ["dir", "undir"]
        workspace.metadata.set_folder_tags(["context"])
        assert not workspace.metadata.unexplained_subfolders()
        workspace.metadata.set_name_pattern("{ring}_")
        workspace.edit.set_tags([workspace.recording("dir/r1_a.wav").id], "ring", "r10")
        workspace.metadata.set_individual_tag("ring")
        write(tmp_path, "drug/r3_a.wav")
        workspace.scan()
        assert workspace.metadata.tags() == {"context": ["dir", "drug", "undir"], "ring": ["r2", "r3", "r10"]}
        assert [one.individual for one in workspace.recordings()] == ["r10", "r2", "r3"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("file,drug,age\nx/a.wav,saline,90\nb,NA,91\nz.wav,1,2\n", ["saline90", "", "91"]),
        ("Doses by file\n\nFile name;drug\r\nC:\\birds\\y\\A.WAV;0,5\r\n;\r\n", ["", "0,5", ""]),
        ("Folder\tdrug\nY\tsaline\n", ["", "saline", "saline"]),
        ("date,drug\n2020/1/2,'-5\n2020-01-03,no\n", ["-5"] * 3),
        ("day,drug\n1/2/20,x\n1/13/20,no\n", ["x"] * 3),
        ("day,drug\n2 Jan 2020 09:00,x\n43832,x\n20200102,x\n", ["x"] * 3),
        ("day,drug\n13.1.2020,1\n1.13.2020,1\n", "line 3.*not a day"),
        ("file,drug\na.wav,1\n", "line 2.*several folders"),
        ("day,drug\n1/2/2020,1\n", "line 2.*year first"),
        ("file,drug\nb,1\nb.wav,2\n", "line 3.*earlier row"),
        ("file,drug\nz,1\n", "no tags for any recording"),
        ("drug,age\n1,2\n", "needs a header"),
    ],
)
def test_a_table_of_tags(text, expected, tmp_path):
    (table := tmp_path / "tags.csv").write_text(text, newline="")
    with ortolan.open_project(write(tmp_path / "bird", "x/a.wav", "y/a.wav", "y/b.wav")) as workspace:
        if isinstance(expected, str):
            with pytest.raises(BadFile, match=expected):
                workspace.metadata.import_tags(table)
        else:
            _, notes = workspace.metadata.import_tags(table)
            assert ["".join(one.tags.values()) for one in workspace.recordings()] == expected
            assert bool(notes) == ("z.wav" in text or "no\n" in text)
            workspace.undo()
        assert not workspace.metadata.tags()


def test_which_folders_look_like_days():
    for names in ("032412 032512", "2024-05-01 2024_05_02_drug", "day1 Day_10", "60dph 61dph", "24Mar2012 3.4.12"):
        assert look_like_days(names.split()), names
    for names in ("gy6or6 bl26lb16", "Bird0 Bird1", "032412 drug", "b1_20240501 b2_20240501", "1 2", "4711 4712"):
        assert not look_like_days(names.split()), names
