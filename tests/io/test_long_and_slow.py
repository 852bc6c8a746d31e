"""The quick ways for long recordings and slow drives give what the plain ways do."""

import threading
import time

import numpy as np
import psutil
import pytest
import soundfile

from ortolan.core.errors import BadFile
from ortolan.core.syllable_table import COLUMNS, CONFIRMED, PROPOSED, REJECTED, SyllableTable, Vocabulary
from ortolan.core.syllables import Annotation
from ortolan.io.export import writing
from ortolan.io.export.manifest import Manifests
from ortolan.io.read_ahead import read_ahead
from tests.support.annotations import INFO
from tests.support.audio import open_audio


@pytest.mark.parametrize("format", ["csv", "audacity"])
@pytest.mark.parametrize("checked_rows", [0, 25])
def test_a_file_made_in_pieces_is_the_same(format, checked_rows, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "ROWS_A_PIECE", 9)
    rows, vocabulary, rng = np.zeros(60, COLUMNS), Vocabulary(), np.random.default_rng(0)
    rows["onset_s"] = np.arange(60) // 2 / 10
    rows["offset_s"], rows["confidence"] = rows["onset_s"] + rng.uniform(0.01, 0.09, 60), rng.random(60)
    rows["label"] = [vocabulary.code(label) for label in ["a", "b\tc"] * 20 + ["b c", "=1+1"] * 10]
    rows["state"] = [CONFIRMED] * checked_rows + [PROPOSED] * (59 - checked_rows) + [REJECTED]
    table, results = SyllableTable(rows, vocabulary), []
    for name, syllables in (("pieces", table), ("whole", tuple(table))):
        item = writing.ExportItem("x.wav", INFO, Annotation(syllables, ()))
        written = writing.write_annotations(format, [item], tmp_path / name)
        ((file,), (entry,)) = written.files, Manifests().latest(tmp_path / name)
        results.append((file.read_bytes(), entry.records, entry.names, sorted(written.losses)))
    assert results[0] == results[1]


def test_a_long_mp3_reads_alike_in_any_order_and_is_not_left_open(tmp_path):
    path, rate_hz = tmp_path / "long.mp3", 44_100

    def write(pitch_hz):
        samples = 0.3 * np.sin(2 * np.pi * pitch_hz * np.arange(52 * rate_hz) / rate_hz)
        soundfile.write(path, samples, rate_hz, compression_level=0.9, bitrate_mode="CONSTANT")
        return soundfile.read(path, dtype="float32")[0]

    for pitch_hz in (1013, 1499):  # The second time, the decoder of the old file must not serve.
        whole, sound = write(pitch_hz), open_audio(path)
        for start in (2_200_000, 2_210_000, 2_100_000, 5000, 2_200_000):
            np.testing.assert_allclose(sound.read(start, start + 10_000), whole[start : start + 10_000], atol=1e-4)
        assert str(path) not in [each.path for each in psutil.Process().open_files()]


def test_a_slow_drive_is_read_by_several_threads_in_order():
    readers = set()

    def read(number):
        readers.add(threading.get_ident())
        time.sleep(0.005)
        if number == 20:
            raise BadFile("x", "is damaged")
        return -number

    found = dict(read_ahead(read, range(40)))
    assert isinstance(found.pop(20), BadFile)
    assert list(found.items()) == [(number, -number) for number in range(40) if number != 20]
    assert len(readers) > 1
