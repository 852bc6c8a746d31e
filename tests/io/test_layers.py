"""Tiers, channels, columns and selection numbers, in and out of each format."""

from dataclasses import replace

import pytest

from ortolan.core.syllables import Annotation, State, Syllable
from ortolan.io.export.manifest import MANIFEST_NAME
from ortolan.io.export.writing import ExportItem
from ortolan.io.formats.registry import FORMATS
from tests.support.annotations import INFO, WRITABLE, confirmed, export, item, proposed, read, read_text, rows, states

STEREO = INFO._replace(channels=2)
SYLLABLES = (confirmed(0.125, 0.25, "a"), confirmed(0.375, 0.5, "1"), confirmed(2, 2.5, "a"), confirmed(3, 3.5, "b"))
TIERS = {
    "songs": Annotation((confirmed(0.125, 0.5, "S"), proposed(3, 3.5, "T"))),
    "her: calls_1.b": Annotation((confirmed(0.2, 0.4, "c"), confirmed(0.3, 0.45, "c"))),
}
SPREADSHEETS = ["csv", "raven", "raven-combined", "warbler", "das", "simple-seq", "generic-seq"]


def having(quality):
    return [name for name in WRITABLE if getattr(FORMATS[name], quality)]


def brief(annotation):
    return [(round(row.onset_s, 6), round(row.offset_s, 6), row.label, row.state) for row in annotation.syllables]


def table(file, separator="\t"):
    names, *lines = (line.split(separator) for line in file.read_text("utf-8").splitlines())
    return dict(zip(names, map(list, zip(*lines, strict=True)), strict=True))


@pytest.mark.parametrize("format", WRITABLE)
def test_tiers_come_back(format, tmp_path):
    files = export(format, [ExportItem("x.wav", INFO, Annotation(SYLLABLES, tiers=TIERS))], tmp_path)
    found = [read(file).annotations["x.wav"] for file in files]
    assert [row for each in found for row in brief(each)] == brief(Annotation(SYLLABLES))
    assert {name: brief(tier) for each in found for name, tier in each.tiers.items()} == {
        name: brief(tier) for name, tier in TIERS.items()
    }
    together = {"csv", "raven", "raven-combined", "warbler", "textgrid", "elan"}
    assert len(files) == (1 if format in together else 2 if format in ("htk", "mlf") else 3)


@pytest.mark.parametrize("format", ["csv", "raven", "raven-combined", "warbler", "textgrid", "elan"])
def test_tiers_need_no_manifest(format, tmp_path):
    (file,) = export(format, [ExportItem("x.wav", INFO, Annotation(SYLLABLES, tiers=TIERS))], tmp_path)
    (tmp_path / MANIFEST_NAME).unlink()
    found = read(file)
    assert (len(rows(found)), found.questions) == (len(SYLLABLES), ())
    assert brief(found.annotations["x.wav"].tiers["songs"]) == brief(TIERS["songs"])


def test_htks_levels_and_numbers(tmp_path):
    (file,) = export(
        "htk", [ExportItem("x.wav", INFO, Annotation(SYLLABLES, tiers={"songs": TIERS["songs"]}))], tmp_path
    )
    assert [line.split()[2:] for line in file.read_text().splitlines()] == [["a", "S"], ['"1"'], ["a", "-"], ["b", "T"]]
    text = "0 1000000 a -3.5 one -9\n1000000 2000000 b -2\n3000000 4000000 a two\n"
    levels = read_text(tmp_path, "y.lab", text, recordings=["y.wav"]).annotations["y.wav"].tiers
    assert [row[:3] for row in levels["level 2"].syllables] == [(0, 0.2, "one"), (0.3, 0.4, "two")]


def test_the_order_of_the_csvs_columns(tmp_path):
    row = proposed(1, 2, "a")._replace(band_hz=(5.0, 9.0), channel=1, extra={"columns": {"who": "me"}})
    (file,) = export("csv", [ExportItem("x.wav", STEREO, Annotation((row,), tiers=TIERS))], tmp_path)
    assert " ".join(table(file, ",")) == (
        "onset_s offset_s label confidence state low_freq_hz high_freq_hz tier channel proposed who"
    )


@pytest.mark.parametrize("format", having("holds_columns"))
def test_the_users_columns_and_channels_come_back(format, tmp_path):
    own = {"individual": "B, C", "score": "0.5", "note": "=1+1"}
    song = [confirmed(1, 2, "a", channel=1, extra={"columns": own}), confirmed(3, 4, "b", channel=0)]
    (file,) = export(format, [item(song, info=STEREO)], tmp_path)
    (tmp_path / MANIFEST_NAME).unlink()
    found = read(file, info=STEREO).annotations["x.wav"].syllables
    assert [(row.label, row.state, row.channel, (row.extra or {}).get("columns")) for row in found] == [
        ("a", State.CONFIRMED, 1, own),
        ("b", State.CONFIRMED, 0, None),
    ]


@pytest.mark.parametrize("format", SPREADSHEETS)
def test_no_label_runs_as_a_formula(format, tmp_path):
    labels = ["=1+1", "@x", "-a", "'=b", "a;=c", "+", "-1", "'d"]
    (file,) = export(format, [item([confirmed(at, at + 0.5, label) for at, label in enumerate(labels)])], tmp_path)
    written = table(file, "\t" if "raven" in format else ",")
    assert ["'=1+1", "'@x", "'-a", "''=b", "a;'=c", "+", "-1", "'d"] in written.values()
    (tmp_path / MANIFEST_NAME).unlink()
    assert [label for *_, label in rows(read(file))] == labels


@pytest.mark.parametrize("format", [*having("holds_columns")])
def test_an_edit_and_a_mark_show_from_the_file_alone(format, tmp_path):
    song = [proposed(1, 2, "Q"), proposed(3, 4, "Q"), proposed(4, 5, "b"), Syllable(6, 7, marked=True)]
    (file,) = export(format, [item(song)], tmp_path)
    (tmp_path / MANIFEST_NAME).unlink()
    file.write_text(file.read_text().replace("Q", "Z", 1))
    found = read(file)
    assert states(found) == ["confirmed", "proposed", "proposed", "unlabelled"]
    assert found.annotations["x.wav"].syllables[-1].marked


def test_raven_keeps_selection_numbers_and_channels(tmp_path):
    text = "Selection\tChannel\tBegin Time (s)\tEnd Time (s)\tAnnotation\n7\t1\t1\t2\ta\n7\t2\t1\t2\ta\n3\t2\t3\t4\tb\n"
    found = read_text(tmp_path, "x.txt", text, info=STEREO).annotations["x.wav"]
    found = replace(found, syllables=(confirmed(0, 0.5, "new"), *found.syllables))
    (file,) = export("raven", [ExportItem("x.wav", STEREO, found, audio=tmp_path / "x.wav")], tmp_path / "out")
    written = table(file)
    assert (written["Selection"], written["Channel"]) == (["8", "7", "7", "3"], ["1", "1", "2", "2"])
    assert set(written["Begin Path"]) == {str(tmp_path / "x.wav")}


def test_ravens_one_table_runs_on_through_the_recordings(tmp_path):
    paths = ["a/x.wav", "b/x.wav"]
    (file,) = export("raven-combined", [item([confirmed(1, 2, path[0])], path) for path in paths], tmp_path)
    written = table(file)
    assert [written[name] for name in ("Selection", "Begin Time (s)", "File Offset (s)")] == [
        ["1", "2"],
        ["1.0", "11.0"],
        ["1.0", "1.0"],
    ]
    (tmp_path / MANIFEST_NAME).unlink()
    assert [rows(read(file, paths), path) for path in paths] == [[(1, 2, "a")], [(1, 2, "b")]]


def test_warbler_counts_in_kilohertz(tmp_path):
    text = '"sound.files","selec","start","end","bottom.freq","top.freq","SNR"\n"x.wav",14,1,2,2.2,8.6,15.1\n'
    found = read_text(tmp_path, "sels.csv", text).annotations["x.wav"]
    assert found.syllables[0].band_hz == (2200, 8600)
    written = table(export("warbler", [ExportItem("x.wav", INFO, found)], tmp_path / "out")[0], ",")
    assert [written[name] for name in ("selec", "bottom.freq", "SNR")] == [["14"], ["2.2"], ["15.1"]]


def test_elans_subdivisions_dependent_tiers_and_origin(tmp_path):
    def aligned(id_, first, last, text):
        refs = f'ANNOTATION_ID="{id_}" TIME_SLOT_REF1="{first}" TIME_SLOT_REF2="{last}"'
        return f"<ALIGNABLE_ANNOTATION {refs}><ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION>"

    text = (
        '<ANNOTATION_DOCUMENT><HEADER><MEDIA_DESCRIPTOR MEDIA_URL="file:///d/x.wav" TIME_ORIGIN="500"/></HEADER>'
        '<TIME_SLOT TIME_SLOT_ID="1" TIME_VALUE="1000"/><TIME_SLOT TIME_SLOT_ID="2"/>'
        f'<TIME_SLOT TIME_SLOT_ID="3" TIME_VALUE="2000"/><TIER TIER_ID="song">{aligned("s", 1, 3, "S")}</TIER>'
        f'<TIER TIER_ID="syllables">{aligned("a", 1, 2, "a")}{aligned("b", 2, 3, "b")}</TIER><TIER TIER_ID="quality">'
        '<REF_ANNOTATION ANNOTATION_ID="q" ANNOTATION_REF="b"><ANNOTATION_VALUE>poor</ANNOTATION_VALUE>'
        "</REF_ANNOTATION></TIER></ANNOTATION_DOCUMENT>"
    )
    found = read_text(tmp_path, "session.eaf", text).annotations["x.wav"]
    assert [(*row[:3], row.extra) for row in found.syllables] == [
        (1.5, 2, "a", None),
        (2, 2.5, "b", {"columns": {"quality": "poor"}}),
    ]
    assert found.tiers["song"].syllables[0][:3] == (1.5, 2.5, "S")


def test_sonic_visualiser_counts_at_the_rate_that_it_states(tmp_path):
    text = (
        '<!DOCTYPE sonic-visualiser><sv><data><model id="1" sampleRate="8000" type="sparse" dimensions="2" '
        'subtype="box" dataset="0"/><dataset id="0"><point frame="8000" duration="4000" value="1000" extent="2000" '
        'label="x"/></dataset></data></sv>'
    )
    (row,) = read_text(tmp_path, "x.xml", text).annotations["x.wav"].syllables
    assert (*row[:3], row.band_hz) == (1, 1.5, "x", (1000, 3000))
