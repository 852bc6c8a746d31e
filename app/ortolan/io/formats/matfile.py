"""MATLAB files, checked before scipy reads them: its compiled reader trusts the sizes and types that a file states."""

import io
import math
import struct
import warnings
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ortolan.core.errors import BadFile

MAX_UNPACKED_BYTES = 512 << 20
MAX_DEPTH = 32
HEADER = b"MATLAB 5.0 MAT-file, written by Ortolan".ljust(124) + b"\x00\x01IM"

_MATRIX, _COMPRESSED = 14, 15
_DATA_TYPES = frozenset({1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18})
_CELL, _STRUCT, _CHARACTERS, _OPAQUE = 1, 2, 4, 17
_NUMERIC = range(6, 16)
_COMPLEX = 0x800


class _Malformed(ValueError):
    pass


def is_mat(data: bytes) -> bool:
    return data[:6] == b"MATLAB" and data[126:128] in (b"IM", b"MI")


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """Each element's type and content. The last may be shorter than it claims."""
    at, tag = 0, struct.Struct(order + "II")
    while at + 8 <= len(data):
        kind, size = tag.unpack_from(data, at)
        if kind >> 16:
            yield kind & 0xFFFF, data[at + 4 : at + 4 + min(kind >> 16, 4)]
            at += 8
        else:
            yield kind, data[at + 8 : at + 8 + size]
            at += 8 + size + (0 if kind == _COMPRESSED else -size % 8)


def _name(matrix: memoryview, order: str) -> str:
    parts = _elements(matrix, order)
    opaque = struct.unpack_from(order + "I", next(parts)[1])[0] & 0xFF == _OPAQUE
    if not opaque:
        next(parts)
    return bytes(next(parts)[1]).decode("latin-1")


def variable_names(data: bytes) -> set[str]:
    """As many as can be made out, unpacking only the start of each. `data` may be just the start of a file."""
    order, names = "<" if data[126:128] == b"IM" else ">", set()
    try:
        for kind, content in _elements(memoryview(data)[128:], order):
            start = zlib.decompressobj().decompress(content[:4096], 512)[8:] if kind == _COMPRESSED else content
            names.add(_name(memoryview(start), order))
    except (zlib.error, struct.error, StopIteration):
        pass
    return names


class MatFile:
    def __init__(self, path: Path, data: bytes) -> None:
        self._path = path
        if data[:10] == b"MATLAB 7.3":
            raise BadFile(path, "is a MATLAB 7.3 file, which Ortolan cannot read; save it again with the option -v7")
        if not is_mat(data):
            raise BadFile(path, "is not a MATLAB file of version 5 to 7" if data else "is empty")
        self._order = "<" if data[126:128] == b"IM" else ">"
        self._matrices: dict[str, memoryview] = {}
        room = MAX_UNPACKED_BYTES
        try:
            for kind, content in _elements(memoryview(data)[128:], self._order):
                if kind == _COMPRESSED:
                    unpacker = zlib.decompressobj()
                    unpacked = unpacker.decompress(content, room + 1)
                    room -= len(unpacked)
                    if room < 0:
                        raise BadFile(path, f"unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB, the limit")
                    if not unpacker.eof:
                        raise _Malformed
                    kind, content = next(_elements(memoryview(unpacked), self._order))
                if kind != _MATRIX:
                    raise _Malformed
                self._matrices[_name(content, self._order)] = content
        except (zlib.error, struct.error, StopIteration, _Malformed):
            raise self._damaged() from None

    @property
    def names(self) -> list[str]:
        return [name for name in self._matrices if name]

    def _damaged(self) -> BadFile:
        return BadFile(self._path, "is a MATLAB file that is damaged or cut short")

    def shape(self, name: str) -> tuple[int, ...]:
        """Of an array of real numbers; empty for anything else."""
        try:
            flags, shape, _ = self._layout(self._matrices[name])
        except (struct.error, ValueError):
            return ()
        return shape if flags & 0xFF in _NUMERIC and not flags & _COMPLEX else ()

    def _layout(self, matrix: memoryview) -> tuple[int, tuple[int, ...], list[tuple[int, memoryview]]]:
        (_, flags), (_, sizes), _, *parts = _elements(matrix, self._order)
        if len(flags) != 8:
            raise _Malformed
        shape = struct.unpack(f"{self._order}{len(sizes) // 4}i", sizes)
        return struct.unpack_from(self._order + "I", flags)[0], shape, parts

    def _check(self, matrix: memoryview, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise BadFile(self._path, f"has cells or structs nested more than {MAX_DEPTH} deep, the limit")
        if not matrix:
            return
        flags, shape, parts = self._layout(matrix)
        kind = flags & 0xFF
        if not 2 <= len(shape) <= 32 or min(shape) < 0 or math.prod(size or 1 for size in shape) > 8 * len(matrix):
            raise _Malformed
        if kind in (_CELL, _STRUCT):
            fields = 1
            if kind == _STRUCT:
                (_, width), (_, names), *parts = parts
                fields = len(names) // struct.unpack(self._order + "i", width)[0]
            if len(parts) != math.prod(shape) * fields or any(part != _MATRIX for part, _ in parts):
                raise _Malformed
            for _, content in parts:
                self._check(content, depth + 1)
        elif kind in _NUMERIC or kind == _CHARACTERS:
            if len(parts) != (2 if flags & _COMPLEX else 1) or any(part not in _DATA_TYPES for part, _ in parts):
                raise _Malformed
        else:
            raise BadFile(self._path, "holds a MATLAB object where numbers or characters are expected")

    def _packed(self, names: Iterable[str]) -> bytes:
        tag = struct.Struct(self._order + "II")
        matrices = [bytes(self._matrices[name]) for name in names]
        padded = [matrix + bytes(-len(matrix) % 8) for matrix in matrices]
        return b"".join(tag.pack(_MATRIX, len(matrix)) + matrix for matrix in padded)

    def load(self, names: Iterable[str]) -> dict[str, Any]:
        """Those of these variables that exist, in the types that MATLAB gives them."""
        from scipy.io import loadmat

        names = [name for name in names if name in self._matrices]
        try:
            for name in names:
                self._check(self._matrices[name], 0)
        except (struct.error, ValueError, ZeroDivisionError):
            raise self._damaged() from None
        header = HEADER if self._order == "<" else HEADER[:124] + b"\x01\x00MI"
        try:
            with warnings.catch_warnings(action="ignore"):
                variables = loadmat(io.BytesIO(header + self._packed(names)), mat_dtype=True)
            return {name: variables[name] for name in names}
        except Exception as error:  # scipy reports damage as whichever error it happens to meet.
            raise self._damaged() from error

    def verbatim(self, names: Iterable[str]) -> bytes:
        """These variables, whatever their kind, as bytes that can follow `HEADER` or any others."""
        return self._packed(names) if self._order == "<" else encoded(self.load(names))


def encoded(variables: Mapping[str, Any]) -> bytes:
    """Variables as bytes that can follow `HEADER`. Vectors become columns."""
    from scipy.io import savemat

    buffer = io.BytesIO()
    savemat(buffer, variables, oned_as="column", long_field_names=True)
    return buffer.getvalue()[len(HEADER) :]
