"""The annotation `.mat` of the BirdSongBout GUI: one bird's recordings, with numbers for labels. Read only."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ortolan.core.syllables import Annotation, Syllable
from ortolan.io.formats import matfile
from ortolan.io.formats.base import Format, SourceFile, labelled

_VARIABLES = ("keys", "elements")
_FIELDS = ("segFileStartTimes", "segFileEndTimes", "segType")
_NO_TYPE = "-1"
"""What the GUI gives a segment until someone names it."""


def _recognises(source: SourceFile) -> bool:
    # A long bird's `elements` can fill all that is seen of a large file at first, and its `keys` come after.
    names = matfile.variable_names(source.data) if matfile.is_mat(source.data) else set()
    return "elements" in names and ("keys" in names or source.is_start)


def _numbers(value: Any) -> NDArray[np.float64]:
    if not isinstance(value, np.ndarray) or (value.size and value.dtype.kind not in "fiu"):
        raise ValueError
    return value.astype(float).ravel() if value.size else np.zeros(0)


def _name(key: Any) -> str:
    (name,) = np.ravel(key).tolist()
    if not isinstance(name, str) or not name:
        raise ValueError
    return name


def _read(source: SourceFile) -> dict[str, Annotation]:
    variables = matfile.MatFile(source.path, source.data).load(_VARIABLES)
    keys, elements = (variables[name].ravel() if name in variables else None for name in _VARIABLES)
    if keys is None or elements is None or len(keys) != len(elements):
        raise source.bad("needs the variables 'keys' and 'elements', of the same length")
    found = {}
    for place, (key, element) in enumerate(zip(keys, elements, strict=True), 1):
        try:
            name, (fields,) = _name(key), np.ravel(element)
            onsets, offsets, types = (_numbers(fields[field]).tolist() for field in _FIELDS)
            rows = labelled(onsets, offsets, [f"{kind:.15g}" for kind in types])
            rate_hz = _numbers(fields["fs"]) if "fs" in fields.dtype.names else np.zeros(0)
        except (ValueError, TypeError, IndexError):
            raise source.bad(f"element {place} needs a name, and {', '.join(_FIELDS)} of the same length") from None
        if len(rate_hz) == 1 and 1 <= rate_hz[0] < 1e9:
            source.rates_hz[name] = float(rate_hz[0])
        found[name] = Annotation(
            tuple(Syllable(*row.span, placeholder=_NO_TYPE) if row.label == _NO_TYPE else row for row in rows)
        )
    return found


FORMAT = Format("yarden", "BirdSongBout (yarden) .mat", ".mat", _recognises, _read)
