"""Tables that are easy to misread: each is read rightly, asked about, or named."""

import pytest

from ortolan.core.errors import BadFile
from ortolan.core.syllables import State
from ortolan.io.formats.registry import may_be_annotation
from ortolan.io.importing.reading import Catalogue, read_annotation_file
from tests.support.annotations import INFO, read, read_text, rows, states

SONG = [(0.358, 0.434, "a"), (1.25, 1.375, "b")]
HEAD = "onset_s,offset_s,label\n"
RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)"
LONG = INFO._replace(frames=2000 * INFO.rate_hz)
STEREO = INFO._replace(channels=2)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("x.csv", HEAD + "0.358,0.434,a \n1.25,1.375,\u00a0b\n"),
        ("x.txt", '"onset" "offset" "label"\n"1" 0.358 0.434 "a"\n"2" 1.25 1.375 "b"\n'),
        ("x.csv", 'onset_sample,offset_sample,label\n"11,456","13,888",a\n"40,000","44,000",b\n'),
        ("x.csv", "onset_sample,offset_sample,label,sr\n2864,3472,a,8000\n10000,11000,b,8000\n"),
        ("x.csv", 'onset_ms,offset_ms,label\n358,434,a\n"1,250","1,375",b\n'),
        ("x.csv", "onset_ms;offset_ms;label\n358;434;a\n1.250;1.375;b\n"),
        ("x.csv", "onset_ms;offset_ms;label\n358;434;a\n1.250;1.375,0;b\n"),
        ("x.csv", "onset_ms,duration,label\n358,76,a\n1250,125,b\n"),
        ("x.csv", "from,to,label\n0.358,0.434,a\n1.250,1.375,b\n"),
        ("x.csv", "a,0.358,0.434\nb,1.25,1.375\n"),
        ("x.csv", "1;0,358;0,434;a;ok\n2;1,25;1,375;b;ok\n"),
        ("x.txt", "0.358\t0.434\ta\tgood\n\\\t500\t900\n1.25\t1.375\tb\n"),
        ("all.csv", "x.wav,0.358,0.434,a\ny.wav,3,4,c\nx.wav,1.25,1.375,b\n"),
        ("all.csv", "Aufnahme,onset,offset,label\nx.wav,0.358,0.434,a\ny.wav,3,4,c\nx.wav,1.25,1.375,b\n"),
        ("x.csv", "song,onset,offset,label\nx,0.358,0.434,a\ny,3,4,c\nx,1.25,1.375,b\n"),
        ("x.txt", "0.358\t0.434\ta\tx.wav\n3\t4\tc\ty.wav\n1.25\t1.375\tb\tx.wav\n"),
        ("all.csv", "name,start_seconds,stop_seconds,take\na,0.358,0.434,x.wav\nc,3,4,y.wav\nb,1.25,1.375,x.wav\n"),
        ("x.csv", "heard,onset,offset,label\ny.wav,0.358,0.434,a\ny.wav,1.25,1.375,b\n"),
        ("x.csv", "onset,offset,label,confidence\n0.358,0.434,a,3\n1.25,1.375,b,1\n"),
        ("cluster.csv", "FOLDER,IN FILE,OFFSET,DURATION,MANUAL ID\n,x.wav,0.358,0.076,a\n,x.wav,1.25,0.125,b\n"),
        ("x.json", '{"onset": [0.358, 1.25], "offset": [0.434, 1.375], "cluster": ["a", "b"], "sr": 8000}'),
    ],
)
def test_a_persons_table_is_read_unasked(name, text, tmp_path):
    found = read_text(tmp_path, name, text, recordings=["x.wav", "y.wav"])
    assert (rows(found), states(found), found.questions) == (SONG, ["confirmed"] * 2, ())


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ('"","onset_s","offset_s","label"\n"1",1,2,"NA"\n"2",3,4,NA\n', ["NA", ""]),
        ("onset_s,offset_s,label,pitch\n1,2,a,500\n3,4,NA,NA\n", ["a", ""]),
        (HEAD + "1,2,a\n3,4,NA\n", ["a", "NA"]),
        (HEAD + "1,2,7\n3,4,NaN\n", ["7", ""]),
        (HEAD + "1,2,\u200ba\n3,4,#N/A\n", ["a", ""]),
        (HEAD + "1,2,\u00e9\n3,4,e\u0301\n", ["é", "é"]),
        ("onset,offset,cluster\n1,2,01\n3,4,2\n", ["01", "2"]),
        ("id,onset,offset,syl_number\n1,1,2,7\n2,3,4,7\n", ["7", "7"]),
        ("onset,offset,Gruppe,peak_freq\n1,2,7,500\n3,4,7,600\n", ["7", "7"]),
    ],
)
def test_labels(text, labels, tmp_path):
    assert [label for *_, label in rows(read_text(tmp_path, "x.csv", text))] == labels


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("shift_jis", "あ い"),
        ("shift_jis", "ウグイス"),
        ("shift_jis", "歌 鳥"),
        ("gbk", "鸟 叫"),
        ("gbk", "音节1 画眉"),
    ],
)
def test_east_asian_labels(encoding, labels, tmp_path):
    text = HEAD + "".join(f"{place},{place}.5,{label}\n" for place, label in enumerate(labels.split()))
    assert [label for *_, label in rows(read_text(tmp_path, "x.csv", text, encoding))] == labels.split()


def test_a_guessed_encoding_is_named_and_can_be_set(tmp_path):
    assert "not in UTF-8" in read_text(tmp_path, "x.csv", HEAD + "1,2,é\n", "mac_roman").notes[0]
    told = read(tmp_path / "x.csv", answers={"encoding": "mac-roman"})
    assert (rows(told), told.notes) == ([(1, 2, "é")], ())


@pytest.mark.parametrize(
    ("text", "key", "guessed", "other", "otherwise"),
    [
        (HEAD + '998,999,a\n"1,001","1,002",b\n', "digit_groups", (1001, 1002), "decimals", (998, 999)),
        ("onset,offset,label\n358,434,a\n", "time_unit", (0.358, 0.434), "seconds", (358, 434)),
        ("onset,duration,label\n0.5,76,a\n1.25,125,b\n", "duration_unit", (1.25, 1.375), "seconds", (1.25, 126.25)),
    ],
)
def test_numbers_that_can_mean_two_things_are_asked_about(text, key, guessed, other, otherwise, tmp_path):
    found = read_text(tmp_path, "x.csv", text, info=LONG)
    assert ([question.key for question in found.questions], rows(found)[-1][:2]) == ([key], guessed)
    answered = read(tmp_path / "x.csv", info=LONG, answers={key: other})
    assert (answered.questions, rows(answered)[-1][:2]) == ((), otherwise)


def test_grouped_frequencies(tmp_path):
    text = f"{RAVEN}\tLow Freq (Hz)\tHigh Freq (Hz)\n1\tS\t1\t1\t2\t900.0\t12,250\n"
    assert read_text(tmp_path, "x.txt", text).annotations["x.wav"].syllables[0].band_hz == (900, 12250)


def test_samples_are_not_read_at_a_guessed_rate(tmp_path):
    with pytest.raises(BadFile, match="--rate"):
        read_text(tmp_path, "x.csv", "onset_sample,offset_sample,label\n4000,8000,a\n", recordings=())
    assert read(tmp_path / "x.csv", (), rate_hz=8000).unpaired["x.csv"].syllables[0].span == (0.5, 1)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("x.BirdNET.results.csv", "Start (s),End (s),Scientific name,Common name,Confidence\n0,3.0,T t,Wren,0.11\n"),
        ("x.BirdNET.results.txt", "0\t3.0\tWren\t0.11\n"),
        ("x.BirdNET.results.txt", "0\t3.0\tWren, 0.11\n"),
        ("x.csv", "0\t3.0\tWren\t0.11\n"),
        ("x.csv", "start,end,label,score\n0,3,Wren,11%\n"),
        (
            "BirdNET_SelectionTable.txt",
            f"{RAVEN}\tCommon Name\tSpecies Code\tConfidence\tBegin Path\tFile Offset (s)\n"
            "1\tS\t1\t0\t3\tnocall\tnocall\t1.0\tD:\\y.wav\t0\n2\tS\t1\t10\t13\tWren\twre\t0.11\tD:\\x.wav\t0\n",
        ),
        (
            "BirdNET_Kaleidoscope.csv",
            "FOLDER,IN FILE,OFFSET,DURATION,scientific_name,common_name,confidence\na,x.wav,0,3,T t,Wren,0.11\n",
        ),
    ],
)
def test_a_detectors_rows_are_proposals(name, text, tmp_path):
    found = read_text(tmp_path, name, text, recordings=["x.wav", "y.wav"])
    assert [row[:5] for each in found.annotations.values() for row in each.syllables] == [
        (0, 3, "Wren", State.PROPOSED, 0.11)
    ]
    assert not any(each.checked or each.checked is None for each in found.annotations.values())
    assert not found.is_unclear


def test_only_kaleidoscopes_manual_id_is_a_persons(tmp_path):
    text = "IN FILE,CHANNEL,OFFSET,DURATION,Fmin,Fmax,TOP1MATCH*,MANUAL ID\n"
    text += "x.wav,1,1,1,500,900,cluster.000,wren\nx.wav,0,3,1,500,900,cluster.001,\n"
    found = read_text(tmp_path, "cluster.csv", text, info=STEREO).annotations["x.wav"].syllables
    assert [(row.label, row.state, row.channel, row.band_hz) for row in found] == [
        ("wren", State.CONFIRMED, 1, (500, 900)),
        ("cluster.001", State.PROPOSED, 0, (500, 900)),
    ]


def test_a_queue_file_holds_no_ones_labels(tmp_path):
    (tmp_path / "q.csv").write_text("file,onset_s,offset_s,label,confidence,reason\nx.wav,1,2,a,,doubtful\n")
    found = read_annotation_file(tmp_path / "q.csv", Catalogue(tmp_path, {"x.wav": INFO}), picked=True)
    assert (states(found), found.annotations["x.wav"].checked) == (["proposed"], ())


def test_ravens_channels(tmp_path):
    text = f"{RAVEN}\tAnnotation\n1\tS\t2\t1\t2\ta\n2\tS\t1\t3\t4\tb\n2\tS\t2\t3\t4\tb\n3\tS\t1\t5\t6\tc\n"
    found = read_text(tmp_path, "x.txt", text, info=STEREO).annotations["x.wav"].syllables
    assert [(row.label, row.channel) for row in found] == [("a", 1), ("b", None), ("c", 0)]
    assert "channel that the audio lacks" in read(tmp_path / "x.txt").notes[0]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("x.csv", "Anfang;Ende;Silbe\n0,1;0,2;a\n", "name the columns"),
        ("all.csv", "Datei;Anfang;Ende\nx.wav;0,1;0,2\n", "name the columns"),
        ("x.txt", "0.01\t500\n0.02\t510\n0.03\t505\n", "name the columns"),
        ("x.xlsx", "PK", "spreadsheet"),
        ("x.json", '[{"start": 1, "end": 2, "label": "a"}]', "does not read"),
        ("x.Table.1.selections.txt.old", f"{RAVEN}\n1\tS\t1\t1\t2\n", "ends in .old"),
    ],
)
def test_what_may_be_labels_is_not_passed_over_in_silence(name, text, cause, tmp_path):
    found = read_text(tmp_path, name, text)
    assert may_be_annotation(name)
    assert (found.annotations, found.unpaired) == ({}, {})
    assert cause in found.notes[0]
