"""`segment`, `convert` and `export`: a folder's syllables written out, without a new model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ortolan.api.batch import for_each_bird, reading, separate_birds, usable
from ortolan.api.workspace import Workspace
from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress, no_progress
from ortolan.dsp.segmentation import Segmentation
from ortolan.features.export.conversion import convert_file, convert_without_audio
from ortolan.features.export.items import annotation_of, make_item, provenance
from ortolan.features.labelling.prediction import segment_recordings
from ortolan.features.outcome import Outcome, ReadOptions
from ortolan.io.export.writing import ExportItem, Written, write_annotations
from ortolan.io.formats.registry import writable_format
from ortolan.project import settings
from ortolan.project.importing.listing import list_folder
from ortolan.project.overlay import overlay, segment_rows, within
from ortolan.project.storage.location import has_project


def segment(
    folder: Path | str,
    out: Path | str,
    *,
    threshold_db: float | None = None,
    min_gap_s: float | None = None,
    min_duration_s: float | None = None,
    band_hz: tuple[float, float] | None = None,
    format: str = "csv",
    jobs: int | None = None,
    overwrite: bool = False,
    read: ReadOptions = ReadOptions(),
    progress: Progress = no_progress,
) -> Outcome:
    """Cut by threshold, around people's labels. A setting that is not given is the project's, or else automatic.

    `band_hz` is the lowest and highest frequency that the threshold listens to.
    """
    writable_format(format)
    given = {"threshold_db": threshold_db, "min_gap_s": min_gap_s, "min_duration_s": min_duration_s, "band_hz": band_hz}
    changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    outcome = Outcome()
    with reading(folder, read, outcome, progress, jobs) as workspace:
        project, recordings = workspace.project, usable(workspace)
        if band_hz is not None:  # A threshold suits one band only.
            band_hz = Segmentation(0, band_hz=band_hz).band_hz
            changes.setdefault("threshold_db", workspace.segmenting.suggest(None, band_hz).threshold_db)
        used = {one.id: replace(workspace.segmenting.settings(one.id), **changes) for one in recordings}
        if threshold_db is None:
            levels = sorted({chosen.threshold_db for chosen in used.values()})
            span = f"{levels[0]:g} to {levels[-1]:g}" if levels[1:] else f"{levels[0]:g}"
            outcome.notes.append(f"The threshold is {span} dB.")

        def items() -> Iterator[ExportItem]:
            requests = ((id_, project.sound(id_), chosen) for id_, chosen in used.items())
            runner = workspace.pool.unless_small(sum(one.info.frames for one in recordings))
            for done, (id_, segments) in enumerate(segment_recordings(runner, requests, lambda: None), 1):
                progress("Segmenting", done, len(recordings))
                if isinstance(segments, BadFile):
                    outcome.problems.append(segments)
                    continue
                recording, stored = replace(project.recording(id_), segmentation=used[id_]), project.stored(id_)
                kept = stored.where(stored.decided | within(stored.rows, recording.checked))
                table = overlay(kept, recording.checked, None, segment_rows(segments), recording.channel)
                yield make_item(project, recording, table, workspace.under)

        outcome.add(_write(workspace, items(), out, format, overwrite))
    return outcome


def convert(
    source: Path | str,
    out: Path | str,
    *,
    format: str = "csv",
    overwrite: bool = False,
    read: ReadOptions = ReadOptions(),
    progress: Progress = no_progress,
) -> Outcome:
    """Write the annotations of a file or folder in another format, adding nothing."""
    writable_format(format)
    outcome = Outcome()
    if Path(source).is_file():
        return convert_file(Path(source), Path(out), format, overwrite, read, progress)
    if (folder := Path(source).resolve()).is_dir() and not has_project(folder):
        listing = list_folder(folder, progress=progress)
        if listing.annotations and not (listing.audio or listing.projects):
            return convert_without_audio(folder, Path(out), format, overwrite, read, progress)
    with reading(source, read, outcome, progress) as workspace:
        project, items = workspace.project, []
        others = {name: workspace.on_tier(id_) for id_, name in project.tier_names().items() if id_ != project.tier}
        for one in (one for one in workspace.recordings() if not one.excluded):
            if (
                project.has_work(one.id)
                or project.setting(settings.IMPORTED, one.id)
                or workspace.views.derived(one.id)
            ):
                item = make_item(project, one, workspace.syllables(one.id, rejections=True), workspace.under)
                tiers = {
                    name: annotation_of(tier.recording(one.id), rows)
                    for name, tier in others.items()
                    if read.tier is None and len(rows := tier.syllables(one.id, rejections=True))
                }
                items.append(replace(item, annotation=replace(item.annotation, tiers=tiers)) if tiers else item)
        if not items:
            raise BadFile(source, "has no annotations that belong to its recordings.")
        outcome.add(_write(workspace, items, out, format, overwrite, progress))
    return outcome


def export(
    folder: Path | str,
    out: Path | str | None = None,
    *,
    format: str = "csv",
    checked_only: bool = False,
    only: str = "",
    derived: Sequence[str] = (),
    authors: bool = False,
    jobs: int | None = None,
    overwrite: bool = False,
    read: ReadOptions = ReadOptions(),
    progress: Progress = no_progress,
) -> Outcome:
    """Write what the window shows of a project, under `out` or else beside the audio.

    `only` keeps to some days, sub-folders or tags, as in `2024-05-01..2024-05-03,context=directed`. `derived` adds any
    of the tiers `songs`, `phrases` and `motifs`, and `authors` the columns that say who decided and when.
    """
    writable_format(format)
    outcome, contents = Outcome(), dict[str, Any](only=only, derived=derived, authors=authors)
    if birds := separate_birds(folder, read, outcome):
        same = partial(export, format=format, checked_only=checked_only, jobs=jobs, overwrite=overwrite, **contents)

        def export_bird(name: str, bird: Path, read: ReadOptions, progress: Progress) -> Outcome:
            return same(folder=bird, out=None if out is None else Path(out) / name, read=read, progress=progress)

        return for_each_bird(birds, export_bird, read, outcome, progress)
    with reading(folder, read, outcome, progress, jobs, combine=False) as workspace:
        outcome.add(workspace.exporting.write(format, out, checked_only, overwrite, progress, **contents))
        outcome.notes[:0] = [] if checked_only else workspace.learning.warnings()
    return outcome


def _write(
    workspace: Workspace,
    items: Iterable[ExportItem],
    out: Path | str,
    format: str,
    overwrite: bool,
    progress: Progress = no_progress,
) -> Written:
    keys = workspace.repertoire.keys_by_name()
    source = provenance(workspace.project, workspace.under, workspace.imports.unsaved)
    return write_annotations(
        format,
        items,
        Path(out),
        labels=list(keys),
        keys=keys,
        overwrite=overwrite,
        provenance=source,
        progress=progress,
    )
