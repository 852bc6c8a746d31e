"""WhisperSeg's JSON: a list each of `onset`, `offset` and `cluster`, in seconds. Read only."""

import json
import re
from typing import Any

from ortolan.core.syllables import Annotation
from ortolan.io.formats.base import Format, SourceFile, labelled


def _recognises(source: SourceFile) -> bool:
    return source.text[:100].lstrip()[:1] == "{" and re.search(r'"onset"\s*:\s*\[', source.text) is not None


def _label(value: Any) -> str:
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


def _read(source: SourceFile) -> dict[str, Annotation]:
    try:
        found = json.loads(source.text)
    except (ValueError, RecursionError) as error:
        raise source.bad(f"is damaged or cut short as JSON: {error}") from None
    onsets, offsets, labels = (found.get(key) for key in ("onset", "offset", "cluster"))
    if not isinstance(onsets, list) or not isinstance(offsets, list) or not isinstance(labels, list | None):
        raise source.bad("needs the lists 'onset', 'offset' and 'cluster' at its top level")
    labels = [None] * len(onsets) if labels is None else labels
    if not len(onsets) == len(offsets) == len(labels):
        raise source.bad(f"has {len(onsets)} onsets, {len(offsets)} offsets and {len(labels)} labels")
    try:
        times = [[float("nan" if time_s is None else time_s) for time_s in each] for each in (onsets, offsets)]
        "".join(texts := list(map(_label, labels))).encode()
    except (ValueError, TypeError, OverflowError):
        raise source.bad("has an onset or offset that is not a number, or a label that is not text") from None
    return {"": Annotation(tuple(labelled(times[0], times[1], texts)))}


FORMAT = Format("whisperseg", "WhisperSeg JSON", ".json", _recognises, _read)
