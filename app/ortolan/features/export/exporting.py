"""Writing a project's syllables as annotation files."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ortolan.analysis.conditions import parse_condition
from ortolan.core.edits import SYLLABLES
from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.core.syllable_table import CONFIRMED, SyllableTable
from ortolan.core.wording import counted
from ortolan.features.export.items import annotation_of, make_item, provenance, with_authors
from ortolan.features.export.leftovers import Leftovers
from ortolan.features.labelling.learning import Learning
from ortolan.features.labelling.prediction import segment_recordings
from ortolan.features.labelling.segmenting import Segmenting
from ortolan.io.export.own_files import Written
from ortolan.io.export.replacing import Provenance
from ortolan.io.export.writing import Destination, foresee, write_annotations
from ortolan.io.formats.base import ExportItem
from ortolan.io.importing.reading import DERIVED
from ortolan.project.editing.repertoire import Repertoire
from ortolan.project.editing.tiers import DerivedTier, Tiers
from ortolan.project.importing.importer import Importer
from ortolan.project.importing.origins import Origin
from ortolan.project.overlay import within
from ortolan.project.project import Project
from ortolan.project.recordings import Recording
from ortolan.project.views import Views
from ortolan.tasks.pool import Pool


class ExportPlan(NamedTuple):
    recordings: int
    losses: list[str]
    """What the format cannot hold, in sentences."""
    conflicts: list[Path]
    """Files in the way: Ortolan did not write them, they were edited since, or they hold decisions that would go."""


class Contents(NamedTuple):
    checked_only: bool
    only: str
    derived: Sequence[str]
    authors: bool


class Exporting:
    """On the first tier it writes every drawn tier, and on any other that one alone.

    `folder=None` means beside the audio. `checked_only` keeps to done recordings and checked spans, and `only` to some
    days, sub-folders or tags. `derived` names derived tiers to add, and `authors` adds who decided and when.
    """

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

    def plan(
        self,
        format: str = "csv",
        folder: Path | str | None = None,
        checked_only: bool = False,
        *,
        only: str = "",
        derived: Sequence[str] = (),
        authors: bool = False,
    ) -> ExportPlan:
        """What `write` would drop and replace. It reads the disk."""
        contents = Contents(checked_only, only, derived, authors)
        recordings, keys, source = self._chosen(contents), self._repertoire.keys_by_name(), self._provenance()
        items = self._items((self._views.snapshot(one.id) for one in recordings), contents)
        seen = foresee(format, items, self._folder(folder), labels=list(keys), keys=keys, provenance=source)
        notes = seen.losses + (self._leftovers(format, folder, recordings).sentences() if checked_only else [])
        if changed := sum(one.audio_changed for one in self._project.recordings() if one.path.startswith(self._under)):
            fate = "left out" if checked_only else "written as proposals"
            notes.append(f"The labels of {counted(changed, 'recording')} whose audio has changed are {fate}.")
        return ExportPlan(len(recordings), notes, [Path(problem.path) for problem in seen.problems])

    def write(
        self,
        format: str = "csv",
        folder: Path | str | None = None,
        checked_only: bool = False,
        overwrite: bool = False,
        progress: Progress = no_progress,
        *,
        only: str = "",
        derived: Sequence[str] = (),
        authors: bool = False,
    ) -> Written:
        """Export what the user sees, once the proposals are up to date. `overwrite` replaces the plan's conflicts."""
        contents = Contents(checked_only, only, derived, authors)
        if not (recordings := self._chosen(contents)):
            raise OrtolanError("Nothing is checked yet." if checked_only else "There are no recordings to export.")
        for tier in () if checked_only else (self._project.tier, *self._other_tiers()):
            self._learning.on_tier(tier).refresh(progress)
        problems: list[BadFile] = []
        keys = self._repertoire.keys_by_name()
        written = write_annotations(
            format,
            self._items(self._tables(recordings, checked_only, problems), contents),
            self._folder(folder),
            labels=list(keys),
            keys=keys,
            overwrite=overwrite,
            origin=str(Origin.of(self._project, checked_only)),
            provenance=self._provenance(),
            progress=lambda stage, done, _: progress(stage, done, len(recordings)),
        )
        if checked_only:
            self._leftovers(format, folder, recordings).clear(written)
        written.problems += problems
        self._importer.note_exported(written.files)
        return written

    def _tables(
        self, recordings: Sequence[Recording], checked_only: bool, problems: list[BadFile]
    ) -> Iterator[tuple[Recording, SyllableTable]]:
        unsegmented = []
        for recording in recordings:
            if not checked_only and self._views.shows_segments(recording.id):
                unsegmented.append(recording.id)
            else:
                yield self._views.snapshot(recording.id)
        requests = ((id_, self._project.sound(id_), self._segmenting.settings(id_)) for id_ in unsegmented)
        for id_, segments in segment_recordings(self._pool, requests, lambda: None):
            if isinstance(segments, BadFile):
                problems.append(segments)
                segments = []
            yield self._project.recording(id_), self._views.table_with(id_, segments)

    def _items(self, tables: Iterator[tuple[Recording, SyllableTable]], contents: Contents) -> Iterator[ExportItem]:
        records = self._project.store.edit_records() if contents.authors else {}
        others, computed = self._other_tiers(), Tiers(self._project, self._views)

        def wanted(recording: Recording, table: SyllableTable) -> SyllableTable:
            whole = recording.done or not contents.checked_only
            return table if whole else table.where(within(table.rows, recording.checked))

        for recording, table in tables:
            item, tiers = make_item(self._project, recording, wanted(recording, table), self._under), {}
            for tier, name in others.items():
                own, rows = self._views.on_tier(tier).snapshot(recording.id)
                shown = wanted(
                    own, rows.where(rows.rows["id"] > 0) if self._views.on_tier(tier).shows_segments(own.id) else rows
                )
                if len(shown) or own.checked:
                    tiers[name] = annotation_of(own, shown)
            for name in contents.derived:
                events = wanted(recording, computed.derived(recording.id, name))
                events = events.where(events.rows["state"] == CONFIRMED) if contents.checked_only else events
                tiers[name + DERIVED] = annotation_of(recording, events)
            annotation = (
                replace(item.annotation, tiers={**item.annotation.tiers, **tiers}) if tiers else item.annotation
            )
            yield replace(item, annotation=with_authors(annotation, records) if records else annotation)

    def _other_tiers(self) -> dict[int, str]:
        names = self._project.tier_names() if self._project.tier == SYLLABLES else {}
        return {tier: name for tier, name in names.items() if tier != SYLLABLES}

    def _chosen(self, contents: Contents) -> list[Recording]:
        if unknown := set(contents.derived) - set(DerivedTier):
            raise OrtolanError(f"There is no derived tier {min(unknown)!r}. Choose among {', '.join(DerivedTier)}.")
        chosen = [one for one in self._project.recordings() if one.path.startswith(self._under) and not one.excluded]
        if contents.only:
            chosen = list(filter(parse_condition(contents.only, chosen).holds, chosen))
        chosen = [one for one in chosen if not (contents.checked_only and one.audio_changed)]
        tiers = [self._project.on_tier(tier) for tier in (self._project.tier, *self._other_tiers())]
        return [one for one in chosen if not contents.checked_only or any(t.recording(one.id).checked for t in tiers)]

    def _leftovers(self, format: str, folder: Path | str | None, recordings: Sequence[Recording]) -> Leftovers:
        """Nothing is cleared from beside the audio, where files are not expected to be checked."""
        source, place = self._provenance(), self._folder(folder)
        replaced = {one.path.removeprefix(self._under) for one in recordings}
        left_out = set() if place == self._folder(None) else source.fingerprints.keys() - replaced
        return Leftovers.find(Destination(format, place), replaced, left_out, source)

    def _provenance(self) -> Provenance:
        return provenance(self._project, self._under, self._importer.unsaved)

    def _folder(self, folder: Path | str | None) -> Path:
        return self._project.folder / self._under if folder is None else Path(os.path.realpath(folder))
