"""Files from other programs and labs, against values that were worked out independently."""

import json
from functools import cache

import numpy as np
import pytest
import scipy.io
import soundfile

from ortolan.core.errors import BadFile
from ortolan.io.audio.evtaf import read_rec
from ortolan.io.audio.files import AUDIO_SUFFIXES, probe
from ortolan.io.export.writing import ExportItem
from ortolan.io.importing.reading import Catalogue, may_be_annotation, read_annotation_file
from tests.support.annotations import export, read
from tests.support.audio import open_audio
from tests.support.corpus import CORPUS, SHARED, needs_shared, truth

pytestmark = needs_shared
SAMPLES = SHARED / "formats"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text("utf-8")) if SAMPLES.is_dir() else {}


def assert_matches(annotation, expected):
    found = annotation.syllables
    assert len(found) == expected["count"]
    for row, wanted in zip(found[:1] + found[-1:], (expected["first"], expected["last"]), strict=False):
        assert row.span == pytest.approx(wanted[:2], abs=2e-9)
        assert (row.label or row.placeholder) == (wanted[2].strip() or wanted[2])


@pytest.mark.parametrize("name", EXPECTED.get("annotations", ()))
def test_annotation_sample(name):
    expected, path = EXPECTED["annotations"][name], SAMPLES / name
    if "templates" in name:
        assert read(path, ()) is None
    elif "expect" in expected:
        with pytest.raises(BadFile, match="no time"):
            read(path, ())
    elif "tiers" in expected:
        for place, tier in enumerate(expected["tiers"], 1):
            (annotation,) = read(path, (), answers={"tier": f"{place}: {tier['name']}"}).unpaired.values()
            assert_matches(annotation, tier)
    elif "recordings" in expected:
        found = {
            name.replace("\\", "/").split("/")[-1]: each
            for name, each in read(path, (), rate_hz=32000).unpaired.items()
        }
        assert sum(len(annotation.syllables) for annotation in found.values()) == expected["count"]
        for recording, wanted in expected["recordings"].items():
            assert_matches(found[recording], wanted)
    else:
        (annotation,) = read(path, ()).unpaired.values()
        assert_matches(annotation, expected)
        if "frequency_lines" in expected:
            assert sum(row.band_hz is not None for row in annotation.syllables) == expected["frequency_lines"]


@pytest.mark.parametrize("name", EXPECTED.get("audio", ()))
def test_audio_sample(name):
    expected, path = EXPECTED["audio"][name], SAMPLES / name
    if "expect" in expected or (path.suffix == ".wav" and not expected["frames"]):
        with pytest.raises(BadFile, match=path.name):
            probe(path)
        return
    info = read_rec(path) if path.suffix == ".rec" else probe(path)
    assert (info.rate_hz, info.channels, info.frames) == (expected["rate"], expected["channels"], expected["frames"])
    if path.suffix == ".rec":
        return
    samples = open_audio(path).read()
    assert len(samples) == expected["frames"]
    assert bool(info.notice) == ("ffff" not in name and any(word in name for word in ("unfinished", "cut", "empty")))
    if path.suffix == ".cbin":
        assert (samples[:4] * 32768).tolist() == expected["first_samples_ch0"]
    elif expected["soundfile_frames"] == expected["frames"]:
        assert samples == pytest.approx(soundfile.read(path, always_2d=True)[0][:, 0], abs=1e-6)
    else:
        assert samples == pytest.approx(soundfile.read(SAMPLES / "audio/generated/pcm16.wav")[0], abs=1e-4)


@cache
def corpus():
    recordings = {p.relative_to(CORPUS).as_posix(): probe(p) for p in CORPUS.rglob("*") if p.suffix in AUDIO_SUFFIXES}
    catalogue = Catalogue(CORPUS, recordings)
    paths = [path for path in CORPUS.rglob("*") if may_be_annotation(path.name)]
    return recordings, [reading for path in paths if (reading := read_annotation_file(path, catalogue))]


def test_the_corpus_pairs_without_questions_and_holds_its_true_syllables():
    recordings, readings = corpus()
    assert not any(info.notice for info in recordings.values())
    assert [reading.path.name for reading in readings if reading.unpaired] == ["Annotation.xml"]
    assert not [reading.questions for reading in readings if reading.is_unclear]
    native = {
        name: found for each in readings if each.path.name != "truth.csv" for name, found in each.annotations.items()
    }
    for name, syllables in truth().items():
        rate_hz = recordings[name].rate_hz
        found = {(round(row.onset_s * rate_hz), row.label) for row in native[name].syllables}
        assert all(
            any((round(row.onset_s * rate_hz) + label_error, row.label) in found for label_error in (0, 1, -1))
            for row in syllables
        )


def test_every_corpus_notmat_is_exported_as_it_was(tmp_path):
    recordings, readings = corpus()
    readings = [reading for reading in readings if reading.format == "notmat"]
    items = [ExportItem(name, recordings[name], found) for each in readings for name, found in each.annotations.items()]
    for reading, copy in zip(readings, export("notmat", items, tmp_path), strict=True):
        before, after = (scipy.io.loadmat(path, mat_dtype=True) for path in (reading.path, copy))
        assert before.keys() == after.keys()
        for name in (name for name in before if not name.startswith("__")):
            assert (after[name].shape, after[name].dtype) == (before[name].shape, before[name].dtype), name
            if before[name].dtype.kind == "U":
                assert after[name] == before[name]
            else:
                np.testing.assert_allclose(after[name], before[name], rtol=0, atol=1e-9, err_msg=name)


def test_audiomoth_time():
    assert str(probe(SAMPLES / "audio/metadata.wav").time) == "2020-04-04 10:25:00"
