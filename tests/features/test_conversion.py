import numpy as np
import pytest
import scipy.io
import soundfile

from ortolan.core.errors import BadFile, OrtolanError
from ortolan.features.export.conversion import convert_file
from ortolan.features.outcome import ReadOptions
from tests.support.annotations import WRITABLE, confirmed, export, item, proposed

SONG = [confirmed(0.125, 0.25, "a"), proposed(0.5, 0.75, "b")]


@pytest.mark.parametrize("format", WRITABLE)
def test_through_any_format_and_back_without_audio(format, tmp_path):
    (source,) = export("csv", [item(SONG)], tmp_path / "in")
    read = ReadOptions(rate_hz=44000)
    (between,) = convert_file(source, tmp_path / "between", format, read=read).files
    (back,) = convert_file(between, tmp_path / "back", read=read).files
    assert back.name == "x.wav.csv"
    assert back.read_text() == source.read_text()


def test_the_rate_comes_from_audio_beside_the_file_and_is_never_invented(tmp_path):
    (source,) = export("audacity", [item(SONG)], tmp_path)
    with pytest.raises(BadFile, match="samples"):
        convert_file(source, tmp_path / "out", "koumura")
    (file,) = convert_file(source, tmp_path / "out", "notmat").files
    assert "Fs" not in scipy.io.loadmat(file)
    soundfile.write(tmp_path / "x.flac", np.zeros(44100), 44100)
    (file,) = convert_file(source, tmp_path / "out", "notmat").files
    assert (file.name, scipy.io.loadmat(file)["Fs"].item()) == ("x.flac.not.mat", 44100)


def test_names_inside_a_file_stay_apart_and_inside_the_folder(tmp_path):
    names = ["../../data/day1/x.wav", "/data/day2/x.wav", "..\\data\\y.cbin"]
    (source := tmp_path / "all.csv").write_text(
        "file,onset_s,offset_s,label\n" + "".join(f"{n},1,2,a\n" for n in names)
    )
    files = convert_file(source, tmp_path / "out").files
    assert [file.relative_to(tmp_path / "out").as_posix() for file in files] == [
        "day1/x.wav.csv",
        "day2/x.wav.csv",
        "y.cbin.csv",
    ]


def test_the_source_is_not_replaced_and_other_files_are_refused(tmp_path):
    (source := tmp_path / "x.wav.csv").write_text("onset_s,offset_s,label\n1,2,a\n")
    assert [problem.path for problem in convert_file(source, tmp_path).problems] == [source]
    assert [path.name for path in tmp_path.iterdir()] == [source.name]
    with pytest.raises(OrtolanError, match="can only be read"):
        convert_file(source, tmp_path, "yarden")
    (tmp_path / "notes.txt").write_text("Sang well.")
    with pytest.raises(BadFile, match="not an annotation file"):
        convert_file(tmp_path / "notes.txt", tmp_path)
