"""Our exports, as the programs that labs use read them."""

import shutil
import subprocess

import pytest
import soundfile

from ortolan.core.syllables import Syllable
from tests.support.annotations import confirmed, export, item, proposed, read

SONG = [confirmed(1 / 32000, 0.25, "a"), proposed(0.5, 0.625, "b"), confirmed(0.625, 1.0, "c")]


def run(*command):
    return subprocess.run(command, capture_output=True, check=True, encoding="utf-8", timeout=120).stdout.splitlines()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("format", "theirs"),
    [
        *[(name, name) for name in ("notmat", "simple-seq", "generic-seq", "textgrid", "raven")],
        ("audacity", "aud-seq"),
        ("koumura", "birdsong-recognition-dataset"),
    ],
)
def test_crowsetta(format, theirs, tmp_path):
    crowsetta = pytest.importorskip("crowsetta")
    (file,) = export(format, [item(SONG)], tmp_path)
    if format == "koumura":
        (tmp_path / "Wave").mkdir()
        soundfile.write(tmp_path / "Wave" / "x.wav", [0.0], 32000)
    loaded = crowsetta.formats.by_name(theirs).from_file(file)
    if format == "raven":
        found = [(box.onset, box.offset, box.label) for box in loaded.to_bbox()]
    else:
        sequence = loaded.to_seq(**({"tier": 0} if format == "textgrid" else {}))
        sequence = sequence[0] if isinstance(sequence, list) else sequence
        found = list(zip(sequence.onsets_s, sequence.offsets_s, sequence.labels, strict=True))
    assert [label for *_, label in found] == ["a", "b", "c"]
    times = [time for row in found for time in row[:2]]
    assert times == pytest.approx([time for row in SONG for time in row.span], abs=0.0005)


PRAAT_SCRIPT = """
Read from file: "x.TextGrid"
tiers = Get number of tiers
for tier to tiers
    name$ = Get tier name: tier
    intervals = Is interval tier: tier
    if intervals
        count = Get number of intervals: tier
    else
        count = Get number of points: tier
    endif
    for entry to count
        if intervals
            start = Get start time of interval: tier, entry
            stop = Get end time of interval: tier, entry
            text$ = Get label of interval: tier, entry
        else
            start = Get time of point: tier, entry
            stop = start
            text$ = Get label of point: tier, entry
        endif
        if text$ <> "" and not startsWith(name$, "ortolan")
            appendInfoLine: start, tab$, stop, tab$, text$
        endif
    endfor
endfor
Save as text file: "long.TextGrid"
Save as short text file: "short.TextGrid"
Save as binary file: "binary.TextGrid"
Save as chronological text file: "chronological.TextGrid"
"""


@pytest.mark.skipif(not shutil.which("praat_nogui"), reason="Praat is not installed")
def test_praat_reads_our_grid_and_we_read_all_that_it_saves(tmp_path):
    awkward = [confirmed(0.5, 0.5, "point"), confirmed(0.5, 0.5, "twin"), confirmed(0.75, 2.0, 'é "歌🐦" <b>')]
    song = sorted([*SONG, *awkward])
    export("textgrid", [item(song)], tmp_path)
    (tmp_path / "list.praat").write_text(PRAAT_SCRIPT)
    lines = [line.split("\t") for line in run("praat_nogui", "--run", "--no-pref-files", tmp_path / "list.praat")]
    assert sorted((float(start), float(stop), text) for start, stop, text in lines) == [row[:3] for row in song]
    for form in ("long", "short", "binary", "chronological"):
        (found,) = read(tmp_path / f"{form}.TextGrid").unpaired.values()
        assert [row[:4] for row in found.syllables] == [row[:4] for row in song]


OCTAVE_SCRIPT = """
load('{file}');
onsets = [onsets(1); 300; onsets(2:end)]; offsets = [offsets(1); 400; offsets(2:end)];
labels = [labels(1), 'n', labels(2:end)];
printf('%s\\n', labels, num2str(onsets', '%.5f '), num2str([1000 / Fs, min_int, min_dur, threshold, sm_win], '%.5f '));
save('-v7', '{file}', 'Fs', 'fname', 'labels', 'onsets', 'offsets', 'min_int', 'min_dur', 'threshold', 'sm_win');
"""


@pytest.mark.skipif(not shutil.which("octave-cli"), reason="Octave is not installed")
def test_octave_edits_our_notmat_as_evsonganaly_does(tmp_path):
    song = [*SONG, Syllable(2.0, 2.5), confirmed(3.0, 3.5, "élan")]
    (file,) = export("notmat", [item(song, "x.cbin", segmentation=(-60, 0.004, 0.02))], tmp_path, keys={"élan": "e"})
    labels, onsets, settings = run("octave-cli", "--no-init-file", "--eval", OCTAVE_SCRIPT.format(file=file))
    assert labels == "anbc-e"
    assert list(map(float, onsets.split())) == [0.03125, 300, 500, 625, 2000, 3000]
    assert list(map(float, settings.split())) == pytest.approx([0.03125, 4, 20, 32768**2 / 1e6, 2])
    found = read(file, ["x.cbin"]).annotations["x.cbin"].syllables
    assert [row[2:4] for row in found] == [row[2:4] for row in sorted([*song, confirmed(0.3, 0.4, "n")])]
