"""Writing a project's syllables as annotation files."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import NamedTuple

from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.core.syllable_table import SyllableTable
from ortolan.core.syllables import Annotation
from ortolan.features.labelling.learning import Learning
from ortolan.features.labelling.prediction import segment_recordings
from ortolan.features.labelling.segmenting import Segmenting
from ortolan.io.export.journal import cannot_write
from ortolan.io.export.writing import ExportItem, Written, conflicts, losses, unchanged, write_annotations
from ortolan.project.editing.repertoire import Repertoire
from ortolan.project.importing.importer import Importer
from ortolan.project.importing.merging import Origin
from ortolan.project.overlay import within
from ortolan.project.project import Project
from ortolan.project.recordings import Recording
from ortolan.project.settings import EXTRAS, SEGMENTATION
from ortolan.project.views import Views, automatic_segmentation
from ortolan.tasks.pool import Pool


class ExportPlan(NamedTuple):
    recordings: int
    losses: list[str]
    """What the format cannot hold, in sentences."""
    conflicts: list[Path]
    """Files in the way that Ortolan did not write, or that were edited since."""


def make_item(
    project: Project, recording: Recording, table: SyllableTable, under: str = "", stamp: str = ""
) -> ExportItem:
    """`table` includes the rejections, and `under` is cut from the start of the path."""
    extras = project.setting(EXTRAS, recording.id)
    chosen = recording.segmentation or project.setting(SEGMENTATION)
    settings = chosen or (None if "notmat" in extras else automatic_segmentation(project, recording.id))
    annotation = Annotation(tuple(table), recording.checked, extras)
    path = recording.path.removeprefix(under)
    return ExportItem(
        path, recording.info, annotation, recording.channel, astuple(settings)[:3] if settings else None, stamp
    )


class Exporting:
    """`folder=None` means beside the audio. `checked_only` keeps to done recordings and checked spans."""

    def __init__(
        self,
        project: Project,
        views: Views,
        repertoire: Repertoire,
        importer: Importer,
        learning: Learning,
        segmenting: Segmenting,
        pool: Pool,
        under: str,
    ) -> None:
        self._project, self._views, self._repertoire, self._importer = project, views, repertoire, importer
        self._learning, self._segmenting, self._pool, self._under = learning, segmenting, pool, under

    def plan(self, format: str = "csv", folder: Path | str | None = None, checked_only: bool = False) -> ExportPlan:
        """What `write` would drop and replace. It reads the disk."""
        recordings = self._chosen(checked_only)
        keys = self._repertoire.keys_by_name()
        items = (self._item(one, self._views.table(one.id, rejections=True), checked_only) for one in recordings)
        paths = [one.path.removeprefix(self._under) for one in recordings]
        dropped = losses(format, items, labels=list(keys), keys=keys)
        dropped += self.removal(format, folder) if checked_only else []
        return ExportPlan(len(recordings), dropped, conflicts(format, paths, self._folder(folder)))

    def removal(self, format: str, folder: Path | str | None) -> list[str]:
        """A sentence on what an export of only what is checked clears away, if anything."""
        count = len(self._unchecked_exports(format, folder))
        return [f"Earlier exports of unchecked recordings are removed from the folder ({count:,})."] if count else []

    def write(
        self,
        format: str = "csv",
        folder: Path | str | None = None,
        checked_only: bool = False,
        overwrite: bool = False,
        progress: Progress = no_progress,
    ) -> Written:
        """Export what the user sees, once the proposals are up to date. `overwrite` replaces the plan's conflicts."""
        if not (recordings := self._chosen(checked_only)):
            raise OrtolanError("Nothing is checked yet." if checked_only else "There are no recordings to export.")
        if not checked_only:
            self._learning.refresh(progress)
        problems: list[BadFile] = []
        keys = self._repertoire.keys_by_name()
        written = write_annotations(
            format,
            self._items(recordings, checked_only, problems),
            self._folder(folder),
            labels=list(keys),
            keys=keys,
            overwrite=overwrite,
            origin=str(Origin.of(self._project, checked_only)),
            progress=lambda stage, done, _: progress(stage, done, len(recordings)),
        )
        for file in self._unchecked_exports(format, folder) if checked_only else ():
            try:
                file.unlink()
            except OSError as error:
                problems.append(cannot_write(file, error))
        written.problems += problems
        self._importer.note_exported(written.files)
        return written

    def _items(
        self, recordings: Sequence[Recording], checked_only: bool, problems: list[BadFile]
    ) -> Iterator[ExportItem]:
        unsegmented = []
        for recording in recordings:
            if not checked_only and self._views.shows_segments(recording.id):
                unsegmented.append(recording.id)
            else:
                yield self._item(*self._views.snapshot(recording.id), checked_only)
        requests = ((id_, self._project.sound(id_), self._segmenting.settings(id_)) for id_ in unsegmented)
        for id_, segments in segment_recordings(self._pool, requests, lambda: None):
            if isinstance(segments, BadFile):
                problems.append(segments)
                segments = []
            yield self._item(self._project.recording(id_), self._views.table_with(id_, segments), False)

    def _item(self, recording: Recording, table: SyllableTable, checked_only: bool) -> ExportItem:
        if checked_only and not recording.done:
            table = table.where(within(table.rows, recording.checked))
        item = make_item(self._project, recording, table, self._under)
        return replace(item, beyond_origin=True) if recording.id in self._importer.unsaved else item

    def _chosen(self, checked_only: bool) -> list[Recording]:
        return [
            one
            for one in self._project.recordings()
            if one.path.startswith(self._under) and not one.excluded and (one.checked or not checked_only)
        ]

    def _unchecked_exports(self, format: str, folder: Path | str | None) -> list[Path]:
        """In a folder of its own, they would pass for part of an export of what is checked. They hold nothing new."""
        if (place := self._folder(folder)) == self._folder(None):
            return []
        left_out = (one.path for one in self._project.recordings() if one.excluded or not one.checked)
        paths = [path.removeprefix(self._under) for path in left_out if path.startswith(self._under)]
        found = unchanged(format, paths, place)
        return [file for file, origin in found.items() if Origin.within(self._project, origin).project]

    def _folder(self, folder: Path | str | None) -> Path:
        return self._project.folder / self._under if folder is None else Path(os.path.realpath(folder))
