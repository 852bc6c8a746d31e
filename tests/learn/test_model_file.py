import io
import json
import zipfile

import numpy as np
import pytest

from ortolan import BadFile, Model
from ortolan.learn import model_file as module


def rewritten(source, target, header=None, arrays=None):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            data = old.read(name)
            if name == "model.json":
                data = json.dumps(json.loads(data) | (header or {}))
            new.writestr(name, arrays if arrays and name != "model.json" else data)
    return target


@pytest.mark.parametrize("header", [{"version": 2}, {"method": "future"}, {"state_version": 99}])
def test_a_model_from_a_later_version_is_refused(model_file, tmp_path, header):
    with pytest.raises(BadFile, match=r"new\.ortolan-model.*later version"):
        _ = Model.load(rewritten(model_file, tmp_path / "new.ortolan-model", header)).labeller


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[:5000] + b"oops" + data[5004:]]
)
def test_a_damaged_model_is_refused(model_file, tmp_path, damage):
    (path := tmp_path / "broken.ortolan-model").write_bytes(damage(model_file.read_bytes()))
    with pytest.raises(BadFile, match=r"broken\.ortolan-model: is damaged"):
        Model.load(path)


def test_pickled_arrays_are_not_loaded(model_file, tmp_path):
    np.save(pickled := io.BytesIO(), np.array([{}], object))
    with pytest.raises(BadFile, match="allow_pickle"):
        _ = Model.load(rewritten(model_file, tmp_path / "x", arrays=pickled.getvalue())).labeller


def test_an_oversized_model_is_refused(model_file, monkeypatch):
    monkeypatch.setattr(module, "MAX_MODEL_BYTES", 100)
    with pytest.raises(BadFile, match="limit"):
        Model.load(model_file)


def test_renaming_keeps_the_labeller(model_file):
    model = Model.load(model_file)
    renamed = model.renamed({"a": "b", "i": "intro"})
    assert (renamed.types, renamed.labeller.types) == (("b", "c", "d", "e", "f", "intro"), model.types)
