"""One person's labels, wherever they came from, and which of two people's recordings are the same audio."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ortolan.core.edits import EditRecord
from ortolan.core.spans import SHORT_RECORDING_S, WHOLE, Span
from ortolan.core.syllable_table import COLUMNS, PROPOSED, STATE_CODES, Rows, Vocabulary, merge
from ortolan.core.syllables import Syllable
from ortolan.io.export.writing import ExportItem
from ortolan.io.importing.pairing import bare_stem
from ortolan.io.importing.vouching import vouched_spans
from ortolan.project.project import Project
from ortolan.project.settings import IMPORTED

_SAME_LENGTH_S = 0.1


class LabelledRecording(NamedTuple):
    path: str
    rows: Rows
    """Of a `SyllableTable`. Only the confirmed ones are labels."""
    checked: tuple[Span, ...]
    """Where the lack of a label says that there is no syllable."""
    duration_s: float = 0.0
    """0 without the audio. The fingerprint is then blank."""
    fingerprint: str = ""
    channel: int = 0


class LabelSet(NamedTuple):
    name: str
    recordings: Sequence[LabelledRecording]
    vocabulary: Vocabulary
    records: Mapping[int, EditRecord] = {}

    @classmethod
    def of_project(cls, name: str, project: Project, under: str = "") -> "LabelSet":
        recordings, filled = [], project.with_syllables()
        for one in project.recordings():
            if one.path.startswith(under) and not one.excluded and (one.checked or one.id in filled):
                rows, checked, duration_s = project.stored(one.id).rows, one.checked, one.info.duration_s
                if project.setting(IMPORTED, one.id) and checked:
                    checked = _vouched_by_file(rows, checked, duration_s)
                audio = duration_s, one.facts.fingerprint, one.channel
                recordings.append(LabelledRecording(one.path[len(under) :], rows, checked, *audio))
        return cls(name, recordings, project.vocabulary, project.store.edit_records())

    @classmethod
    def of_files(cls, name: str, items: Iterable[ExportItem], tier: str | None = None) -> "LabelSet":
        recordings, vocabulary = [], Vocabulary()
        for item in items:
            tiers = {"": item.annotation} | {title.casefold(): each for title, each in item.annotation.tiers.items()}
            if (annotation := tiers.get((tier or "").casefold())) is None:
                continue
            rows = as_rows(annotation.syllables, vocabulary)
            if checked := vouched_spans(annotation, item.info.duration_s):
                checked = _vouched_by_file(rows, checked, item.info.duration_s)
            recordings.append(LabelledRecording(item.path, rows, checked))
        return cls(name, recordings, vocabulary)


def same_audio(first: LabelSet, second: LabelSet) -> list[tuple[LabelledRecording, LabelledRecording]]:
    """By path, then by content, then by as much of the path's end as names one recording on each side."""
    depth = max((one.path.count("/") for side in (first, second) for one in side.recordings), default=0) + 1
    parts = {one.path: _parts(one.path) for side in (first, second) for one in side.recordings}

    def path_end(count: int, one: LabelledRecording) -> Hashable:
        return parts[one.path][-count:]

    keys: list[Callable[[LabelledRecording], Hashable]] = [lambda one: one.path, lambda one: one.fingerprint]
    keys += [partial(path_end, count) for count in range(depth, 0, -1)]
    pairs: dict[int, int] = {}
    for key in keys:
        ours, theirs, taken = _unique(first.recordings, key), _unique(second.recordings, key), set(pairs.values())
        for shared in ours.keys() & theirs.keys():
            one, other = first.recordings[ours[shared]], second.recordings[theirs[shared]]
            differ = one.duration_s and other.duration_s and abs(one.duration_s - other.duration_s) > _SAME_LENGTH_S
            if not (differ or theirs[shared] in taken):
                pairs.setdefault(ours[shared], theirs[shared])
    return [(first.recordings[ours], second.recordings[theirs]) for ours, theirs in sorted(pairs.items())]


def _parts(path: str) -> tuple[str, ...]:
    return *unicodedata.normalize("NFC", path).casefold().split("/")[:-1], bare_stem(path)


def _unique(recordings: Sequence[LabelledRecording], key: Callable[[LabelledRecording], Hashable]) -> dict[object, int]:
    found = defaultdict(list)
    for index, one in enumerate(recordings):
        found[key(one)].append(index)
    return {value: indices[0] for value, indices in found.items() if value and len(indices) == 1}


def _vouched_by_file(rows: Rows, checked: tuple[Span, ...], duration_s: float) -> tuple[Span, ...]:
    """A file of a person's labels speaks for all of a short recording, even if it lists the songs in it."""
    return (WHOLE,) if duration_s <= SHORT_RECORDING_S and PROPOSED not in rows["state"] else checked


def as_rows(syllables: Sequence[Syllable], vocabulary: Vocabulary) -> Rows:
    rows = np.zeros(len(syllables), COLUMNS)
    if not syllables:
        return rows
    wanted = "onset_s", "offset_s", "label", "state", "band_hz", "channel"
    columns = {name: list(map(attrgetter(name), syllables)) for name in wanted}
    rows["onset_s"], rows["offset_s"] = columns["onset_s"], columns["offset_s"]
    codes = {label: vocabulary.code(label) for label in dict.fromkeys(columns["label"])}
    rows["label"] = list(map(codes.__getitem__, columns["label"]))
    rows["state"] = list(map(STATE_CODES.__getitem__, columns["state"]))
    plain = not any(columns["band_hz"]) and columns["channel"].count(None) == len(rows)
    for index, each in enumerate(() if plain else syllables):
        if each.band_hz or each.channel is not None:
            rows["band_hz"][index] = [edge or 0 for edge in each.band_hz or (0, 0)]
            rows["channel_number"][index] = 0 if each.channel is None else min(each.channel + 1, 255)
    return merge(rows)
