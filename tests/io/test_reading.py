"""Recognising, pairing and asking, and tables as people save them."""

import re

import pytest

from ortolan.core.errors import BadFile
from ortolan.io.importing import reading
from ortolan.io.importing.reading import Catalogue, may_be_annotation, read_annotation_file
from tests.support.annotations import INFO, read, read_text, rows, states

CLEAN = "onset_s,offset_s,label\n0.125,0.25,é\n1.5,2.0,01\n"
RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("x.wav.csv", CLEAN),
        ("X.CSV", CLEAN.replace("\n", "\r\n")),
        ("x.csv", CLEAN.replace("\n", "\r")),
        ("x.csv", "sep=;\nBird 7, day 2;;\n;;\nLabel;Offset_S;ONSET_S\n01;2;1,5\n;;\n\né;0,25;0,125\n"),
        ("x.csv", '"onset_s","offset_s","label"\n"0,125","0,25","é"\n# checked\n"1,5","2","01"'),
        ("x.csv", "onset_s, offset_s, label,\n0.125, 0.25, é,\n1.5, 2.0, 01,\n"),
        ("x.tsv", "Onset (ms)\tDuration (ms)\tSyllable\n125\t125\té\n1 500\t500\t01\n"),
        ("x.csv", "onset_sample|offset_sample|label\n4000|8000|é\n48000|64000|01\n"),
        ("x.csv", "start,end,label\n0:00.125,0:00.25,é\n00:00:01.5,0:02,01\n"),
        ("x.txt", "onset  offset  label\n0.125  0.25  é\n1.5    2.0   01\n"),
        ("x.csv", "0.125,0.25,é\n1.5,2.0,01\n"),
        ("x_labels.txt", "Bird 7\n1,5\t2,0\t01\n\n0,125\t0,25\té\n"),
        ("x.Table.1.selections.txt", f"{RAVEN}\tSpecies\n1\tS\t1\t0,125\t0,25\té\n2\tS\t1\t1,5\t2\t01\t\n"),
        ("x.lab", "1250000 2500000 é\n15000000   20000000 01 -3.5\n"),
        ("x.lab", "0.125 0.25 é\n1.5 2.0 01\n"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(name, text, encoding, tmp_path):
    found = read_text(tmp_path, name, text, encoding)
    assert rows(found) == [(0.125, 0.25, "é"), (1.5, 2, "01")]
    assert not found.questions
    assert found.annotations["x.wav"].checked is None


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("notes.txt", "The onset of song was late today.\n"),
        ("x.txt", "Sang well.\n"),
        ("batch.txt", "x.wav\ny.wav\n"),
        ("weights.txt", "1\t14.2\n2\t14.1\n"),
        ("birds.csv", "file,label\nx.wav,male\n"),
        ("sessions.csv", "date,start,end\n2024-05-01,6:00,9:00\n"),
        ("queue.csv", "file,onset_s,offset_s,label,confidence,reason\nx.wav,1,2,a,0.5,doubtful\n"),
        ("settings.xml", "<settings/>"),
        ("data.mat", "MATLAB 7.3 MAT-file"),
    ],
)
def test_other_files_are_passed_over(name, text, tmp_path):
    assert read_text(tmp_path, name, text) is None


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("label", ["€", "°C µs", "Mésange" * 3, "ééé", "±½"])
def test_no_wording_sways_the_encoding(label, encoding, tmp_path):
    assert (
        rows(read_text(tmp_path, "x.csv", f"{label}\nonset_s,offset_s,label\n1,2,{label}\n", encoding))[0][2] == label
    )


def test_names_that_may_be_annotations():
    names = ["x.TEXTGRID", "x.wav.not.mat", "x.wav", "._x.csv", "~$x.csv", "x.csv.bak", "ortolan-manifest.jsonl"]
    assert [name for name in names if may_be_annotation(name)] == names[:2]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("x.wav.csv", "", "is empty"),
        ("x.wav.csv", "from,until,label\n1,2,a\n", "onset_s and offset_s"),
        ("x.csv", CLEAN + '3,4,"a\n5,6,b\n', "line 4.*quote"),
        ("x.csv", CLEAN + "," * 5000 + "a\n", "columns"),
        ("x.csv", "name,start_seconds,stop_seconds\na,,0.6\n", "line 2.*missing"),
        ("x.csv", "onset,offset,label\n1,0.1,a\n2,0.1,a\n0,0.1,a\n", "line 2.*before it begins"),
        ("x.eaf", "<ANNOTATION_DOCUMENT><TIER>", "cut short"),
        ("x.svl", '<sv><data><model type="sparse" dimensions="3"/></data></sv>', "sampleRate"),
        ("x.json", '{"onset": [1], "offset": []}', "1 onsets, 0 offsets"),
        ("x.wav.not.mat", "", "is empty"),
        ("x.wav.not.mat", "MATLAB 7.3 MAT-file", "-v7"),
        ("x.TextGrid", '"ooTextFile" "TextGrid" 0 1 <exists> 1 "IntervalTier" "a" 0 1 999999999', "ends before"),
        ("x.TextGrid", '"ooTextFile" "TextGrid" 0 1 <exists> 5000', "limit"),
        ("x.lab", "a\nb\n", "no times"),
        ("all.mlf", '#!MLF!#\n"*/x.lab"\n0 100000 a\n', "cut short"),
        ("Annotation.xml", '<!DOCTYPE a [<!ENTITY b "c">]><Sequences>&b;</Sequences>', "DOCTYPE"),
        ("Annotation.xml", "<Sequences>" + "<a>" * 1000, "nested"),
        ("Annotation.xml", "<Sequences><Sequence>", "cut short"),
        ("Annotation.xml", "<Sequences><" + "a" * 2_000_000, "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_is_named_with_its_cause(name, text, cause, tmp_path):
    with pytest.raises(BadFile, match=cause) as raised:
        read_text(tmp_path, name, text)
    assert raised.value.path == tmp_path / name


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("x.csv", CLEAN + "\n3,soon,a\n", "line 5.*offset_s.*'soon' is not a number"),
        ("x.csv", CLEAN + "3,nan,a\n", "line 4.*is missing"),
        ("x.csv", CLEAN + "3,2,a\n", "line 4.*before it begins"),
        ("x.csv", CLEAN + "3,5,4,5,a\n", "line 4.*more cells"),
        ("x.csv", CLEAN + '"1,234","1,235",a\n', "could mean 1234 or 1.234"),
        ("x.csv", CLEAN + "3,1e300,a\n", "not a time"),
        ("x.txt", "n/a\t0.1\ta\n0.125\t0.25\té\n1.5\t2.0\t01\n", "line 1.*not a number"),
        ("x.csv", "label,onset,offset\né,0.125,0.25\n01,1.5,2\nTotal,1.625,2.25\n", "line 4.*total"),
        ("x.csv", "#REF!,0.1,a\n0.125,0.25,é\n1.5,2.0,01\n", "line 1.*not a number"),
        ("x.csv", CLEAN + "1.250.000,1.375.000,a\n", "line 4.*groups its digits"),
        ("x.lab", "1250000 2500000 é\n15000000 20000000 01\n40000000 30000000 n\n", r"syllable 3 \(n\).*before it"),
        ("x.json", '{"onset": [0.125, 1.5, 3], "offset": [0.25, 2, null], "cluster": ["é", "01", 1]}', "syllable 3"),
    ],
    ids=lambda value: value[-20:],
)
def test_one_bad_row_is_named_and_the_rest_are_read(name, text, cause, tmp_path):
    found = read_text(tmp_path, name, text)
    assert rows(found) == [(0.125, 0.25, "é"), (1.5, 2, "01")]
    assert re.search(cause, found.notes[0])


def test_a_large_file_is_refused_or_passed_over_by_its_start(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "RECOGNISED_BY_BYTES", 100)
    monkeypatch.setattr(reading, "MAX_FILE_BYTES", 1000)
    assert len(rows(read_text(tmp_path, "x.csv", CLEAN + "3,4,é\n" * 50, "utf-16"))) == 52
    assert read_text(tmp_path, "spikes.csv", "1,2,3,4\n" * 500) is None
    with pytest.raises(BadFile, match="limit"):
        read_text(tmp_path, "x.csv", CLEAN + "3,4,a\n" * 500)


@pytest.mark.parametrize(
    ("file", "recordings", "paired"),
    [
        ("b.138.csv", ["b.138.cbin", "b.139.cbin", "b.cbin"], "b.138.cbin"),
        ("x.cbin.csv", ["x.wav"], "x.wav"),
        ("x.flac.csv", ["x.wav", "x.flac"], "x.flac"),
        ("x.csv", ["x.wav", "x.flac"], None),
        ("x_labels.csv", ["x.wav", "x_labels.wav"], "x_labels.wav"),
        ("e\u0301_annotations.csv", ["\u00c9.WAV"], "\u00c9.WAV"),
        ("day2/x.csv", ["day1/x.wav", "day2/x.wav"], "day2/x.wav"),
        ("labels/day2/x.csv", ["audio/day1/x.wav", "audio/day2/x.wav"], "audio/day2/x.wav"),
        ("red/labels/x.csv", ["red/audio/x.wav", "blue/audio/x.wav"], "red/audio/x.wav"),
        ("labels/x.csv", ["day1/x.wav", "day2/x.wav"], None),
        ("monday/x.csv", ["friday/x.wav", "monday/y.wav"], None),
        ("day2/x.csv", ["day1/x.wav"], None),
        ("labels/gy6or6/001.csv", ["audio/bl26lb16/001.wav"], None),
        ("labels/red/monday/001.csv", ["audio/blue/monday/001.wav"], None),
        ("red/labels/001.csv", ["blue/wav/001.wav"], None),
        ("gy6or6_labels/001.csv", ["songs/bl26lb16/001.wav"], None),
        ("anna/red/001.csv", ["blue/001.wav", "red/002.wav"], None),
        ("labels/001.csv", ["audio/bl26lb16/001.wav"], "audio/bl26lb16/001.wav"),
        ("gy6or6_labels/001.csv", ["gy6or6/001.wav"], "gy6or6/001.wav"),
        ("labels/anna/b_230312_0808.csv", ["audio/b/b_230312_0808.wav"], "audio/b/b_230312_0808.wav"),
    ],
)
def test_pairing(file, recordings, paired, tmp_path):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    found = read_text(tmp_path, file, CLEAN, recordings=recordings, root=tmp_path)
    assert (list(found.annotations), len(found.unpaired)) == (([paired], 0) if paired else ([], 1))


def test_namesakes_in_one_table_are_not_merged(tmp_path):
    text = "file,onset_s,offset_s,label\n/old/red/x.wav,1,2,a\n/old/blue/x.wav,3,4,b\n"
    found = read_text(tmp_path, "all.csv", text, recordings=["red/x.wav"])
    assert (rows(found, "red/x.wav"), list(found.unpaired)) == ([(1, 2, "a")], ["/old/blue/x.wav"])


def test_frequencies_as_spreadsheets_show_them(tmp_path):
    text = f"{RAVEN}\tLow Freq (Hz)\tHigh Freq (Hz)\n1\tS\t1\t1\t2\tNA\t3,266.5\n"
    assert read_text(tmp_path, "x.txt", text).annotations["x.wav"].syllables[0].band_hz == (None, 3266.5)


@pytest.mark.parametrize("header", ["confidence", "confidence,state"])
def test_a_confidence_marks_a_proposal_whose_state_is_gone(header, tmp_path):
    found = read_text(tmp_path, "x.csv", f"onset_s,offset_s,label,{header}\n1,2,a,\n3,4,a,0.8125\n")
    assert states(found) == ["confirmed", "proposed"]


def test_pairing_by_hand(tmp_path):
    (tmp_path / "other.csv").write_text(CLEAN, "utf-8")
    found = read_annotation_file(tmp_path / "other.csv", Catalogue(tmp_path, {"x.wav": INFO}), recording="x.wav")
    assert len(rows(found)) == 2


def test_times_that_seem_to_be_milliseconds_are_asked_about(tmp_path):
    found = read_text(tmp_path, "x.csv", "onset_s,offset_s,label\n125,250,a\n")
    assert [(question.key, question.guess) for question in found.questions] == [("time_unit", "milliseconds")]
    assert rows(found) == [(0.125, 0.25, "a")]
    answered = read(tmp_path / "x.csv", answers={"time_unit": "seconds"})
    assert (rows(answered), answered.questions) == ([(125, 250, "a")], ())


def test_labels_of_audio_that_was_cut_are_not_taken_for_milliseconds(tmp_path):
    found = read_text(tmp_path, "x.csv", "onset_s,offset_s,label\n1,1.1,a\n125,125.1,a\n")
    assert (rows(found)[1], found.questions) == ((125, 125.1, "a"), ())
    assert "past the end" in found.notes[0]


def test_the_label_column_is_asked_about_only_if_several_could_be(tmp_path):
    found = read_text(tmp_path, "x.txt", f"{RAVEN}\tCall\tSpecies\n1\tS\t1\t1\t2\tchip\tWOTH\n")
    assert found.questions[0][::2] == ("label_column", ("Species", "Call", "(none)"))
    assert rows(read(tmp_path / "x.txt", answers={"label_column": "call"})) == [(1, 2, "chip")]
    assert states(read(tmp_path / "x.txt", answers={"label_column": "(none)"})) == ["unlabelled"]


def test_a_raven_table_of_several_files_and_views(tmp_path):
    lines = ["1\tWave\t1\t1.5\t2\tC:\\d\\x.wav\t1.5\t", "1\tSpec\t1\t1.5\t2\tC:\\d\\x.wav\t1.5\ta"]
    lines += ["2\tSpec\t1\t10.25\t10.75\t/d/y.wav\t0.25\tb", "3\tSpec\t1\t21\t22\t/d/gone.wav\t1\tc"]
    text = "\n".join([f"{RAVEN}\tBegin Path\tFile Offset (s)\tAnnotation", *lines])
    found = read_text(tmp_path, "all.txt", text, recordings=["x.wav", "y.wav"])
    assert (rows(found), rows(found, "y.wav")) == ([(1.5, 2, "a")], [(0.25, 0.75, "b")])
    assert list(found.unpaired) == ["gone.wav"]


def test_koumura_sequences_are_the_checked_spans(tmp_path):
    note = "<Note><Position>8000</Position><Length>4000</Length><Label>0</Label></Note>"
    sequence = f"<WaveFileName>x.wav</WaveFileName><Position>32000</Position><Length>16000</Length>{note}"
    text = f"<Sequences><Sequence>{sequence}</Sequence></Sequences>"
    found = read_text(tmp_path, "Annotation.xml", text, recordings=["Wave/x.wav"])
    assert rows(found, "Wave/x.wav") == [(1.25, 1.375, "0")]
    assert found.annotations["Wave/x.wav"].checked == ((1, 1.5),)
