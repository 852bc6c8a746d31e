"""The `.ortolan-model` file: a zip of JSON and numeric arrays, never a pickle, because labs pass models around."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ortolan.core.errors import BadFile, OrtolanError
from ortolan.io.files import write_atomically
from ortolan.learn.labeller import Labeller
from ortolan.learn.methods import METHODS, labeller_class

MODEL_SUFFIX = ".ortolan-model"
FORMAT_VERSION = 1
MAX_MODEL_BYTES = 1 << 30

_HEADER = "model.json"
_LATER = "was made by a later version of Ortolan. Update Ortolan to use it."


@dataclass(frozen=True)
class Model:
    """A trained labeller in its stored form. Holding one loads none of its method's libraries."""

    data: bytes = field(repr=False)
    source: str = "model"
    """What error messages call it."""

    @classmethod
    def of(cls, labeller: Labeller, summary: str = "", names: Mapping[str, str] | None = None) -> "Model":
        state, arrays = labeller.state()
        header = {
            "version": FORMAT_VERSION,
            "method": labeller.method,
            "types": list(labeller.types),
            "names": dict(names or {}),
            "summary": summary,
            "strays": list(labeller.strays),
            "needs_noise": labeller.needs_noise,
            "state_version": labeller.state_version,
            "state": state,
        }
        members = {}
        for name, array in arrays.items():
            np.save(buffer := io.BytesIO(), array, allow_pickle=False)
            members[f"{name}.npy"] = buffer.getvalue()
        return cls(_pack(header, members))

    @classmethod
    def load(cls, path: Path | str) -> "Model":
        try:
            with Path(path).open("rb") as file:
                if file.seek(0, io.SEEK_END) > MAX_MODEL_BYTES:
                    raise BadFile(path, "is larger than the limit of 1 GB for a model.")
                file.seek(0)
                model = cls(file.read(), str(path))
        except OSError as error:
            raise BadFile(path, f"cannot be read: {error.strerror}") from error
        with model._opened() as archive:
            if archive.testzip() is not None:
                raise BadFile(path, "is damaged: its checksum is wrong.")
        if model.method not in METHODS:
            raise BadFile(path, f"uses the method {model.method!r}, so it {_LATER}")
        return model

    def save(self, path: Path | str) -> None:
        write_atomically(Path(path), self.data)

    @property
    def method(self) -> str:
        return self._header["method"]

    @property
    def summary(self) -> str:
        """How it was made, in a sentence."""
        return self._header["summary"]

    @property
    def strays(self) -> tuple[str, ...]:
        """See `Labeller.strays`."""
        return tuple(self._header["strays"])

    @property
    def needs_noise(self) -> bool:
        """See `Labeller.needs_noise`."""
        return bool(self._header["needs_noise"])

    @property
    def names(self) -> dict[str, str]:
        """What each of the labeller's types is called now: users rename and merge types after training."""
        return {name: self._header["names"].get(name, name) for name in self._header["types"]}

    @property
    def types(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.names.values())))

    def renamed(self, renames: Mapping[str, str]) -> "Model":
        names = {own: renames.get(name, name) for own, name in self.names.items()}
        with self._opened() as archive:
            members = {name: archive.read(name) for name in archive.namelist() if name != _HEADER}
        return Model(_pack(self._header | {"names": names}, members), self.source)

    @cached_property
    def labeller(self) -> Labeller:
        chosen = labeller_class(self.method)
        with self._opened() as archive:
            if self._header["state_version"] > chosen.state_version:
                raise BadFile(self.source, _LATER)
            arrays = {
                name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
                for name in archive.namelist()
                if name != _HEADER
            }
            return chosen.from_state(self._header["state"], arrays, self._header["state_version"])

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.data, self.source)

    @cached_property
    def _header(self) -> dict[str, Any]:
        with self._opened() as archive:
            header = {"strays": [], "needs_noise": False} | json.loads(archive.read(_HEADER))
            if header["version"] > FORMAT_VERSION:
                raise BadFile(self.source, _LATER)
            texts = [
                header["method"],
                header["summary"],
                *header["types"],
                *header["names"].values(),
                *header["strays"],
            ]
            if not header["types"] or not all(isinstance(text, str) for text in texts):
                raise ValueError("its types are missing")
            return header

    @contextmanager
    def _opened(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(io.BytesIO(self.data)) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_MODEL_BYTES:
                    raise BadFile(self.source, "unpacks to more than the limit of 1 GB for a model.")
                yield archive
        except OrtolanError:
            raise
        except Exception as error:  # Damage can surface as almost any error of zipfile, zlib, json or numpy.
            raise BadFile(self.source, f"is damaged, or is not an Ortolan model ({error}).") from error


def _pack(header: Mapping[str, Any], members: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        # A bare ZipInfo has a fixed date, so the same labels give the same bytes.
        for name, data in {_HEADER: json.dumps(header).encode(), **members}.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return buffer.getvalue()
