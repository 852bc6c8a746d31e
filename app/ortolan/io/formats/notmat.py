"""evsonganaly's `.not.mat`: milliseconds, one character a syllable, and whatever else a lab's scripts have added."""

import base64
import json
import math
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ortolan.core.syllables import Annotation, State, Syllable, syllables_from
from ortolan.io.audio.files import raw_scale
from ortolan.io.formats import matfile
from ortolan.io.formats.base import ExportItem, Format, SourceFile, TargetFile, labelled

UNLABELLED = "-"
_SEGMENTS = ("onsets", "offsets", "labels")
_SETTINGS = ("threshold", "min_int", "min_dur", "sm_win")
_DERIVED = ("durations", "pauses", "num_syls", "bout_duration")
_PROPOSED = "ortolan_proposed"
"""Onset, offset, character code and confidence of each proposal: a copy, so that an edit shows as a difference."""
_NAMES = "ortolan_names"
_KNOWN = (*_SEGMENTS, *_SETTINGS, "Fs", "fname", _PROPOSED, _NAMES)
_DEFAULT_SEGMENTATION = (-50.0, 0.005, 0.030)


def _recognises(source: SourceFile) -> bool:
    if source.path.name.lower().endswith(".not.mat"):
        return True
    return matfile.is_mat(source.data) and set(_SEGMENTS) <= matfile.variable_names(source.data)


def _read(source: SourceFile) -> dict[str, Annotation]:
    file = matfile.MatFile(source.path, source.data)
    variables = file.load(_KNOWN)
    if missing := [name for name in _SEGMENTS if name not in variables]:
        raise source.bad(f"has no variable called {' or '.join(missing)}")
    onsets, offsets = (_vector(source, variables, name) / 1000 for name in ("onsets", "offsets"))
    labels = _labels(source, variables["labels"], len(onsets))
    if not len(onsets) == len(offsets) == len(labels):
        raise source.bad(f"has {len(onsets)} onsets, {len(offsets)} offsets and {len(labels)} labels")
    rows = labelled(onsets.tolist(), offsets.tolist(), labels)
    names = _names(source, variables)
    if _PROPOSED in variables:
        source.recorded["", ""] = [
            _true_label(row, names) if row.label in names else row for row in _proposals(source, variables)
        ]
    if names or UNLABELLED in labels:
        rows = [_true_label(row, names) for row in rows]
    if (rate_hz := _scalar(variables.get("Fs"))) and rate_hz >= 1:
        source.rates_hz[""] = rate_hz
        if (info := source.info()) and abs(info.rate_hz / rate_hz - 1) > 0.001:
            source.notes.append(f"The labels were made at {rate_hz:g} Hz, but the audio is at {info.rate_hz:g} Hz.")
    return {"": Annotation(tuple(rows), None, {"notmat": _extras(file, variables, len(rows))})}


def _true_label(row: Syllable, names: Mapping[str, str]) -> Syllable:
    if row.label == UNLABELLED:
        return Syllable(row.onset_s, row.offset_s, placeholder=UNLABELLED)
    return row._replace(label=names[row.label]) if row.label in names else row


def _vector(source: SourceFile, variables: Mapping[str, Any], name: str) -> NDArray[np.float64]:
    values = variables[name]
    if values.size and values.dtype.kind not in "fiu":
        raise source.bad(f"its variable '{name}' does not hold numbers")
    return values.astype(float).ravel() if values.size else np.zeros(0)


def _scalar(value: Any) -> float | None:
    usable = value is not None and value.size == 1 and value.dtype.kind in "fiu" and math.isfinite(value.item())
    return float(value.item()) if usable else None


def _text(value: Any) -> str:
    return "".join(value.ravel().tolist()) if value is not None and value.dtype.kind == "U" else ""


def _labels(source: SourceFile, value: Any, count: int) -> Sequence[str]:
    """A row of characters; from other scripts also a padded matrix, a cell array or character codes."""
    if value.dtype.kind == "O":
        return [_text(cell) for cell in value.ravel()]
    if value.dtype.kind == "U" or not value.size:
        text = _text(value)
        return [row.rstrip() for row in value.ravel().tolist()] if 1 < value.size == count < len(text) else list(text)
    if value.dtype.kind not in "fiu" or not np.all((value >= 9) & (value < 0xD800)):
        raise source.bad("its variable 'labels' does not hold characters")
    return [chr(int(code)) for code in value.ravel()]


def _proposals(source: SourceFile, variables: Mapping[str, Any]) -> list[Syllable]:
    table = _vector(source, variables, _PROPOSED)
    if len(table) % 4 or not np.all((table[2::4] > 0) & (table[2::4] < 128)):
        raise source.bad(f"its variable '{_PROPOSED}' is damaged")
    onsets, offsets, codes, confidences = table.reshape(-1, 4).T
    return syllables_from(
        len(codes),
        onset_s=(onsets / 1000).tolist(),
        offset_s=(offsets / 1000).tolist(),
        label=map(chr, codes.astype(int).tolist()),
        state=[State.PROPOSED] * len(codes),
        confidence=[sure if 0 <= sure <= 1 else None for sure in confidences.tolist()],
    )


def _names(source: SourceFile, variables: Mapping[str, Any]) -> dict[str, str]:
    if _NAMES not in variables:
        return {}
    source.names_restored = True
    try:
        return {key: str(label) for key, label in json.loads(_text(variables[_NAMES])).items() if label}
    except (ValueError, AttributeError, RecursionError):
        raise source.bad(f"its variable '{_NAMES}' is damaged") from None


def _extras(file: matfile.MatFile, variables: Mapping[str, Any], count: int) -> dict[str, Any]:
    """The settings, and the lab's own variables as MATLAB stored them."""
    kept: dict[str, Any] = {name: value for name in _SETTINGS if (value := _scalar(variables.get(name))) is not None}
    if fname := _text(variables.get("fname")):
        kept["fname"] = fname
    if derived := [name for name in file.names if name in _DERIVED]:
        kept["derived"] = derived
    if unknown := [name for name in file.names if name not in _KNOWN and name not in _DERIVED]:
        vectors = [name for name in unknown if count > 1 and file.shape(name) in ((1, count), (count, 1))]
        stored = file.verbatim([*unknown, *(["onsets", "offsets"] if vectors else [])])
        kept["variables"] = base64.b64encode(zlib.compress(stored, 1)).decode()
        if vectors:
            kept["vectors"] = vectors
    return kept


def _milliseconds(rows: Sequence[Syllable]) -> NDArray[np.float64]:
    """Shape (2, n). Where a round figure gives the same seconds, it is the one that was imported."""
    seconds = np.array([[row.onset_s for row in rows], [row.offset_s for row in rows]], float)
    rounded = np.round(seconds * 1000, 6)
    return np.where(rounded / 1000 == seconds, rounded, seconds * 1000)


def _stored(item: ExportItem) -> matfile.MatFile:
    stored = zlib.decompress(base64.b64decode(item.annotation.extras["notmat"]["variables"]))
    return matfile.MatFile(Path(item.path), matfile.HEADER + stored)


def _former_places(file: matfile.MatFile, times_ms: NDArray[np.float64]) -> list[int] | None:
    """Each segment's index in the imported file, or -1; None if the segments are as they were."""
    former = np.array([value.ravel() for value in file.load(["onsets", "offsets"]).values()], float)
    if former.shape == times_ms.shape and np.allclose(former, times_ms, rtol=0, atol=0.001):
        return None
    places = {tuple(span): index for index, span in enumerate(former.T.round(3).tolist())}
    return [places.get(tuple(span), -1) for span in times_ms.T.round(3).tolist()]


def _lab_variables(item: ExportItem, times_ms: NDArray[np.float64]) -> bytes:
    """As they were, except that vectors with a value for each syllable follow their syllables."""
    kept = item.annotation.extras.get("notmat", {})
    if "variables" not in kept:
        return b""
    file, moved = _stored(item), {}
    if "vectors" in kept and (places := _former_places(file, times_ms)) is not None:
        for name, values in file.load(kept["vectors"]).items():
            moved[name] = np.append(values.astype(float), np.nan)[places].reshape(
                (1, -1) if len(values) == 1 else (-1, 1)
            )
    same = file.verbatim(name for name in file.names if name not in moved and name not in _SEGMENTS)
    return same + matfile.encoded(moved) if moved else same


def _settings(item: ExportItem) -> dict[str, float]:
    threshold_db, min_gap_s, min_duration_s = item.segmentation or _DEFAULT_SEGMENTATION
    threshold = 10 ** (threshold_db / 10) * raw_scale(item.path) ** 2
    settings = {"threshold": threshold, "min_int": min_gap_s * 1000, "min_dur": min_duration_s * 1000, "sm_win": 2.0}
    imported = {} if item.segmentation else item.annotation.extras.get("notmat", {})
    return {name: float(imported.get(name, value)) for name, value in settings.items()}


def _write(item: ExportItem, target: TargetFile) -> bytes:
    rows, kept = item.annotation.syllables, item.annotation.extras.get("notmat", {})
    times_ms = _milliseconds(rows)
    onsets, offsets = times_ms[:, :, None]
    derived = {
        "durations": offsets - onsets,
        "pauses": onsets[1:] - offsets[:-1],
        "num_syls": float(len(rows)),
        "bout_duration": float(offsets[-1, 0] - onsets[0, 0]) if rows else 0.0,
    }
    variables = {
        "Fs": float(item.info.rate_hz),
        "fname": kept.get("fname") or PurePosixPath(item.path).name,
        "labels": "".join([row.label for row in rows]),
        "onsets": onsets,
        "offsets": offsets,
        **_settings(item),
        **{name: derived[name] for name in kept.get("derived", ())},
    }
    if not item.rate_known:  # evsonganaly would play and measure the audio at whatever stands here.
        del variables["Fs"]
    if not variables["fname"].isascii():  # Octave loses its place in a file after text that scipy stores as UTF-8.
        variables["fname"] = variables["fname"].encode("ascii", "replace").decode()
    proposed = [
        (row.onset_s * 1000, row.offset_s * 1000, ord(row.label), row.confidence)
        for row in rows
        if row.state is State.PROPOSED
    ]
    if proposed:
        variables[_PROPOSED] = np.array(proposed, float)  # A missing confidence becomes NaN.
    if target.names:
        variables[_NAMES] = json.dumps(target.names)
    return matfile.HEADER + matfile.encoded(variables) + _lab_variables(item, times_ms)


def _losses(item: ExportItem) -> Iterable[str]:
    if State.PROPOSED in {row.state for row in item.annotation.syllables}:
        yield "evsonganaly shows proposals like people's labels, without their confidence. Ortolan can tell them apart."
    if not item.rate_known:
        yield "Without the audio or its sample rate, Fs is left out; evsonganaly then takes it from the audio."
    rows = sorted(row.span for row in item.annotation.syllables if row.state is not State.REJECTED)
    vectors = item.annotation.extras.get("notmat", {}).get("vectors")
    if vectors and _former_places(_stored(item), np.array(rows).reshape(-1, 2).T * 1000) is not None:
        yield (
            f"Segments have changed in files with a value for each syllable ({', '.join(vectors)}). "
            "Each value stays with its syllable; new and moved syllables get NaN."
        )


FORMAT = Format(
    "notmat",
    "evsonganaly .not.mat",
    ".not.mat",
    _recognises,
    _read,
    _write,
    spell=lambda label: label if len(label) == 1 and label.isascii() and label not in "-\0" else "?",
    blank=UNLABELLED,
    one_character=True,
    holds_states=True,
    losses=_losses,
    extras_are="variables",
    has_extras=lambda annotation: "variables" in annotation.extras.get("notmat", {}),
)
