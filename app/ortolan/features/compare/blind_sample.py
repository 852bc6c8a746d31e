"""A random sample of checked audio for a second person, in a folder that shows nothing of the first person's work."""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ortolan.analysis.clips import wav_files
from ortolan.core import spans
from ortolan.core.edits import Place
from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.core.syllable_table import CONFIRMED, merge, take
from ortolan.core.wording import counted
from ortolan.features.compare.label_sets import LabelledRecording, LabelSet
from ortolan.features.outcome import Outcome
from ortolan.io.export.journal import cannot_write
from ortolan.io.files import write_atomically
from ortolan.io.importing.pairing import bare_stem
from ortolan.project.overlay import bounds, within
from ortolan.project.project import Project
from ortolan.project.storage.location import enclosing_project

SAMPLE_INDEX = "sample.ortolan-index"
"""JSON: for each clip, the path and fingerprint of its recording, and its start and stop there."""
USUAL_SYLLABLES = 500

_CLIP_S = 30.0
"""Longer checked spans are cut in their widest gaps, so that a sample is spread over many songs."""


def write_sample(
    project: Project,
    out: Path,
    syllables: int = USUAL_SYLLABLES,
    seed: int | None = None,
    under: str = "",
    progress: Progress = no_progress,
) -> Outcome:
    """Write clips, drawn at random without replacement, until they hold so many labelled syllables or none is left."""
    if syllables < 1:
        raise OrtolanError("A sample needs at least one syllable.")
    if out.resolve().is_relative_to(project.folder) or enclosing_project(out.resolve()):
        raise BadFile(out, "is inside a project, where its labels would show. Choose a folder elsewhere.")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise BadFile(out, "is in use. Choose a new or empty folder for the sample.")
    if not (clips := list(_clips(project, under))):
        raise OrtolanError("There is no checked song to draw a sample from. Label some, and mark it done.")
    clips = [clips[index] for index in np.random.default_rng(seed).permutation(len(clips))]
    counts = np.cumsum([count for _, count in clips])
    chosen = {f"sample-{number:04}.wav": place for number, (place, _) in enumerate(clips, 1)}
    chosen = dict(list(chosen.items())[: np.searchsorted(counts, syllables) + 1])
    index = {
        name: [project.recording(id_).path[len(under) :], project.recording(id_).facts.fingerprint, *span]
        for name, (id_, span) in chosen.items()
    }
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise cannot_write(out, error) from error
    write_atomically(out / SAMPLE_INDEX, json.dumps(index, indent=1).encode())
    for done, (name, (id_, span)) in enumerate(chosen.items()):
        progress("Cutting the sample", done, len(chosen))
        for _, data in wav_files(project.sound(id_), np.array([span])):
            write_atomically(out / name, data)
    count = int(counts[len(chosen) - 1])
    note = f"The sample has {counted(count, 'syllable')} in {counted(len(chosen), 'clip')}."
    return Outcome(
        [out / name for name in chosen], notes=[note + " That is all that is checked." * (count < syllables)]
    )


def free_folder(place: Path, project: Project) -> Path:
    """The place itself if it is empty, or else a new folder in it."""
    if not any(place.glob("*")):
        return place
    names = (f"{project.folder.name}-sample-{number}" for number in itertools.count(1))
    return next(place / name for name in names if not (place / name).exists())


def in_original_recordings(labels: LabelSet, folder: Path) -> LabelSet:
    """The labels of a sample's clips, put back where the clips were cut. Those of any other folder stay as they are."""
    if not (folder / SAMPLE_INDEX).is_file():
        return labels
    try:
        index = {
            bare_stem(name): (str(path), str(fingerprint), float(start_s), float(stop_s))
            for name, (path, fingerprint, start_s, stop_s) in json.loads((folder / SAMPLE_INDEX).read_bytes()).items()
        }
    except (ValueError, TypeError, AttributeError):
        raise BadFile(folder / SAMPLE_INDEX, "is damaged, so the clips cannot be traced to their recordings.") from None
    parts = defaultdict(list)
    for clip in labels.recordings:
        if found := index.get(bare_stem(clip.path)):
            path, fingerprint, start_s, stop_s = found
            rows = merge(clip.rows)
            rows["onset_s"] += start_s
            rows["offset_s"] += start_s
            rows["channel_number"] = 0
            checked = [(start_s + a, start_s + b) for a, b in spans.intersect((0, stop_s - start_s), clip.checked)]
            parts[path, fingerprint].append((rows, checked))
    recordings = [
        LabelledRecording(
            path,
            merge(*(rows for rows, _ in clips)),
            spans.union(span for _, checked in clips for span in checked),
            fingerprint=fingerprint,
        )
        for (path, fingerprint), clips in parts.items()
    ]
    return labels._replace(recordings=recordings)


def _clips(project: Project, under: str) -> Iterator[tuple[Place, int]]:
    """Each stretch of checked song, with its number of labels."""
    for one in project.recordings():
        if not (one.usable and one.checked and one.path.startswith(under)):
            continue
        table, rate_hz = project.stored(one.id), one.info.rate_hz
        for span in spans.intersect((0, one.info.duration_s), one.checked):
            rows = table.rows[table.touching(span)]
            rows = take(rows, within(rows, [span]) & (rows["state"] == CONFIRMED))
            edges_s = np.round(np.array(_edges_s(span, bounds(rows))) * rate_hz) / rate_hz
            counts = np.histogram(bounds(rows).mean(axis=1), edges_s)[0].tolist()
            for piece, count in zip(itertools.pairwise(edges_s.tolist()), counts, strict=True):
                if count:
                    yield Place(one.id, piece), count


def _edges_s(span: spans.Span, bounds_s: np.ndarray) -> list[float]:
    """At the ends, and in the widest gap of each `_CLIP_S`. Of a long silence, a clip keeps a little."""
    if span[1] - span[0] <= 2 * _CLIP_S or not len(bounds_s):
        return list(span)
    starts_s, stops_s = np.r_[span[0], np.maximum.accumulate(bounds_s[:, 1])], np.r_[bounds_s[:, 0], span[1]]
    widths_s, periods = stops_s - starts_s, starts_s // _CLIP_S
    order = np.lexsort((-widths_s, periods))
    widest = order[np.unique(periods[order], return_index=True)[1]]
    gaps = np.flatnonzero((np.isin(np.arange(len(widths_s)), widest) & (widths_s >= 0)) | (widths_s > _CLIP_S))
    margins_s = np.minimum(widths_s[gaps] / 2, _CLIP_S / 10)
    return sorted({*span, *(starts_s[gaps] + margins_s).tolist(), *(stops_s[gaps] - margins_s).tolist()})
