import os
import pickle
import struct
from datetime import datetime

import numpy as np
import pytest
import soundfile

from ortolan.core.errors import BadFile
from ortolan.io.audio import files
from ortolan.io.audio.evtaf import read_rec
from ortolan.io.audio.files import MissingRec, RawLayout, fingerprint, probe
from ortolan.io.audio.recording_time import TimeSource, time_in_name
from tests.support.audio import open_audio

RATE_HZ = 32000
NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, (40_000, 2))
REC = """File created: Fri, Mar 23, 2012, 08:21:17\r
     trig time  = 2000 ms\r
ADFREQ = 3.2000000e+004\r
Chans = 2\r
Samples = 3\r
Catch = 1\r
Feedback information:\r
\r
2.1250000E+3 msec : FB : Templ = 0\r
3500 msec : catch : Templ = 0\r
"""


def written(path, subtype=None, samples=NOISE, **options):
    soundfile.write(path, samples, RATE_HZ, subtype, **options)
    return path


def chunk(name, content):
    return name + struct.pack("<I", len(content)) + content + b"\0" * (len(content) % 2)


@pytest.mark.parametrize(
    ("name", "subtype", "options"),
    [
        *[("x.wav", subtype, {}) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW")],
        ("x.WAV", "PCM_24", {"endian": "BIG"}),
        ("x.wav", "PCM_24", {"format": "WAVEX"}),
        ("x.wav", "PCM_16", {"format": "RF64"}),
        ("x.wav", "PCM_16", {"format": "FLAC"}),
        *[(f"é.{suffix}", None, {}) for suffix in ("flac", "aiff", "w64", "ogg", "mp3")],
    ],
)
def test_any_stretch_of_any_channel_is_what_a_full_decode_gives(name, subtype, options, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 50_000)
    path = written(tmp_path / name, subtype, **options)
    expected = soundfile.read(path)[0][:, 1]
    sound = pickle.loads(pickle.dumps(open_audio(path, channel=1)))
    assert (sound.rate_hz, sound.frames, sound.info.notice) == (RATE_HZ, len(expected), "")
    for start, stop in [(0, None), (12_345, 13_000), (30_001, 31_000), (39_990, 50_000), (50_000, 60_000)]:
        assert sound.read(start, stop).dtype == np.float32
        np.testing.assert_allclose(sound.read(start, stop), expected[start:stop], atol=1e-6)


@pytest.mark.parametrize("suffix", ["wav", "flac", "aiff", "ogg", "mp3"])
def test_a_cut_file_gives_the_audio_that_it_holds(suffix, tmp_path):
    path = written(tmp_path / f"x.{suffix}", samples=np.tile(NOISE, (4, 1)))
    whole = open_audio(path)
    expected = whole.read()
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 + 1])
    sound = open_audio(path)
    assert 0.3 < sound.frames / whole.frames < 0.6
    assert "cut short" in sound.info.notice
    np.testing.assert_allclose(sound.read(), expected[: sound.frames], atol=1e-6)
    with pytest.raises(BadFile, match=path.name):
        whole.read()


@pytest.mark.parametrize("declared", [0, 1000, 0xFFFFFFFF])
def test_an_unfinished_header_loses_no_audio_even_if_it_looks_like_a_chunk(declared, tmp_path):
    data = bytearray(written(tmp_path / "x.wav").read_bytes())
    data[40:44] = struct.pack("<I", declared)
    for at in (44, 1044):
        data[at : at + 8] = b"LIST\x10\0\0\0" if declared else b"LIST\xff\xff\xff\x0f"
    (tmp_path / "x.wav").write_bytes(data)
    assert len(open_audio(tmp_path / "x.wav").read()) == len(NOISE)


@pytest.mark.parametrize("tail", [chunk(b"LIST", b"INFOabc"), chunk(b"LIST", bytes(100))[:50], b"TAG" + bytes(125)])
def test_tags_after_the_audio_are_not_audio(tail, tmp_path):
    path = written(tmp_path / "x.wav")
    path.write_bytes(path.read_bytes() + tail)
    assert (probe(path).frames, probe(path).notice) == (len(NOISE), "")


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (b"Dear diary" * 50, "not audio"), (b"RIFF\0\0\0\0WAVEfmt ", "cut short")]
)
def test_bad_files_are_named_with_their_cause(content, cause, tmp_path):
    (tmp_path / "x.wav").write_bytes(content)
    with pytest.raises(BadFile, match=rf"x\.wav.*{cause}"):
        probe(tmp_path / "x.wav")


def test_what_is_not_a_number_is_silence(tmp_path):
    path = written(tmp_path / "x.wav", "DOUBLE", [0.5, np.nan, np.inf, -np.inf, 1e300, 1.5])
    assert open_audio(path).read().tolist() == [0.5, 0, 0, 0, 0, 1.5]


def test_cbin(tmp_path):
    path = tmp_path / "x.138.cbin"
    path.write_bytes(struct.pack(">6h", 16384, 1, -8192, 2, 0, 3))
    with pytest.raises(MissingRec, match=r"x\.138\.rec"):
        probe(path)
    assert probe(path, RawLayout(44100, 1))[:3] == (44100, 6, 1)
    path.with_suffix(".rec").write_bytes(REC.encode())
    assert probe(path, RawLayout(44100, 1))[:5] == (32000, 3, 2, datetime(2012, 3, 23, 8, 21, 17), "")
    assert open_audio(path).read().tolist() == [0.5, -0.25, 0]
    assert (open_audio(path, 1).read(1) * 32768).tolist() == [2, 3]
    rec = read_rec(path)
    assert rec.is_catch
    assert [(event.time_s, event.is_catch) for event in rec.feedback] == [(2.125, False), (3.5, True)]
    path.with_suffix(".rec").write_text("Chans = 2")
    with pytest.raises(MissingRec, match="ADFREQ"):
        probe(path)


def test_guano_gives_the_time_and_the_true_rate(tmp_path):
    path = written(tmp_path / "20190916_061248.wav")
    path.write_bytes(path.read_bytes() + chunk(b"guan", b"Timestamp: 2024-05-01T06:00:00+02:00\nTE: 10\n"))
    info = probe(path)
    assert (info.rate_hz, info.expansion, info.time) == (10 * RATE_HZ, 10, datetime(2024, 5, 1, 6))


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("gy6or6_baseline_230312_0808.138.cbin", "2012-03-23 08:08:00"),
        ("G402_43362.23322048_9_19_6_28_42.wav", "2018-09-19 06:28:42"),
        ("20190916_061248.WAV", "2019-09-16 06:12:48"),
        ("AMAR173.4.20190916T061248Z.wav", "2019-09-16 06:12:48"),
        ("lbr3009_0005_2017_04_27_06_14_46.wav", "2017-04-27 06:14:46"),
        ("pup3_2021-10-02_12-35-01.wav", "2021-10-02 12:35:01"),
        ("5E886068.WAV", "2020-04-04 10:24:40"),
        ("bird_250531_072053.8.wav", "2025-05-31 07:20:53"),
        ("bird_250512_072053.8.cbin", "2012-05-25 07:20:53"),
        ("bird_250512_0720.8.wav", "2012-05-25 07:20:00"),
        ("20191399_061248.wav", "None"),
        ("52.wav", "None"),
    ],
)
def test_time_in_name(name, time):
    assert str(time_in_name(name)) == time


def test_otherwise_the_time_is_the_files(tmp_path):
    path, time = written(tmp_path / "x.wav"), datetime(2020, 1, 2, 3, 4, 5)
    os.utime(path, (time.timestamp(), time.timestamp()))
    assert (probe(path).time, probe(path).time_source) == (time, TimeSource.FILE_DATE)


def test_a_rec_dates_any_audio_and_no_name_is_read_as_later_than_its_file(tmp_path):
    path = written(tmp_path / "bird_310512_072053.8.wav")
    os.utime(path, (1.5e9, 1.5e9))
    assert (probe(path).time, probe(path).time_source) == (datetime(2012, 5, 31, 7, 20, 53), TimeSource.NAME)
    path.with_suffix(".rec").write_text(REC)
    assert (probe(path).time, probe(path).time_source) == (datetime(2012, 3, 23, 8, 21, 17), TimeSource.REC)
    path.with_suffix(".rec").write_text("Another program's")
    assert probe(path).time_source is TimeSource.NAME


@pytest.mark.parametrize("suffix", ["wav", "aiff", "w64"])
def test_a_header_without_samples_is_no_recording(suffix, tmp_path):
    with pytest.raises(BadFile, match="holds no audio"):
        probe(written(tmp_path / f"x.{suffix}", samples=NOISE[:0]))


@pytest.mark.parametrize("tag", [b"", b"ID3\3\0\0\0\0\x40\0" + bytes(8192)], ids=["bare", "tagged"])
@pytest.mark.parametrize("loud_first", [True, False])
def test_an_mp3_of_variable_rate_is_whole_without_its_xing_header(loud_first, tag, tmp_path):
    loud, quiet = NOISE[:, 0], np.zeros(5 * RATE_HZ)
    samples = np.concatenate([loud if loud_first else quiet, quiet, loud])
    path = written(tmp_path / "x.mp3", samples=samples, bitrate_mode="VARIABLE", compression_level=0.1)
    data = path.read_bytes()
    path.write_bytes(tag + data[data.index(data[:2], 100) :])
    sound = open_audio(path)
    assert 0 <= sound.frames - len(samples) < 0.1 * RATE_HZ
    assert not sound.info.notice
    assert sound.read(len(samples) - 20_000, len(samples)).std() > 0.2
    assert len(sound.read()) == sound.frames


def test_a_fingerprint_follows_content_not_name(tmp_path):
    sounds = {"a.wav": NOISE, "b.wav": NOISE, "c.wav": NOISE / 2, "d.wav": NOISE[:-1]}
    first, *others = (fingerprint(written(tmp_path / name, samples=samples)) for name, samples in sounds.items())
    assert [other == first for other in others] == [True, False, False]
