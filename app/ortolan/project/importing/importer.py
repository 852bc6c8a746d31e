"""Annotation files in a project's folder are imported once. Whatever needs a person's word becomes an offer."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace as with_fields
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from ortolan.core.edits import Change, EditOrigin, Topic
from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress, no_progress
from ortolan.core.syllables import Annotation, State
from ortolan.io.formats.base import NO_CHOICES
from ortolan.io.formats.registry import FORMATS
from ortolan.io.importing.reading import AnnotationFile, Catalogue, Choices, read_annotation_file
from ortolan.project.editing.draft import Draft, drafting
from ortolan.project.importing import notmat_zero
from ortolan.project.importing.listing import Stat
from ortolan.project.importing.merging import Merged, Origin, merge_into
from ortolan.project.project import Project
from ortolan.project.settings import IMPORTED, ZERO_IS_TYPE, ZERO_SEEN
from ortolan.project.storage.store import KnownFile

_FILES_AN_EDIT = 20
_READ_AGAIN = Stat(-1, -1)


class OfferReason(StrEnum):
    CHANGED = "has changed since Ortolan last read or wrote it"
    LABELLED = "has labels for a recording that already has some"
    SEVERAL = "is one of several annotation files for the same recording"
    UNCLEAR = "can be read in more than one way"


class Offer(NamedTuple):
    reading: AnnotationFile
    reason: OfferReason
    rivals: tuple[AnnotationFile, ...] = ()
    """For `OfferReason.SEVERAL`, the other files."""


class Importer:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.offers: dict[Path, Offer] = {}
        """These three are replaced, never changed, so that any thread can read them."""
        self.problems: dict[Path, BadFile] = {}
        self.notes: dict[Path, list[BadFile]] = {}
        """What is worth knowing about files that were read, such as that they pair with no recording."""
        self.unsaved: set[int] = set()
        """The recordings whose imported decisions stay in memory, since a command does not write to the project."""
        self._read: dict[str, tuple[Stat, int]] = {}

    def import_found(
        self, files: Mapping[str, Stat], choices: Choices, only_format: str | None, progress: Progress = no_progress
    ) -> None:
        """Take in the files that are new, and offer those that changed."""
        known = {
            each.path: (Stat(each.size, each.modified_ns), each.digest) for each in self._project.store.known_files()
        }
        catalogue, ids = self._catalogue(), self._ids()
        # Files pair by name, so any change among the recordings' paths calls for a reread.
        audio = hash(frozenset(ids))
        self._forget_absent(files)
        wanted = {
            path: stat
            for path, stat in files.items()
            if known.get(path, (None,))[0] != stat and self._read.get(path) != (stat, audio)
        }
        if not wanted:
            return
        readings = self._read_all(wanted, catalogue, choices, progress)
        fresh: list[AnnotationFile] = []
        settled, offers = [], []
        for path, reading in readings.items():
            if reading.own_export and Origin.within(self._project, reading.origin).project:
                settled.append(reading)
            elif path in known and known[path][1] == reading.digest:
                # Only recordings that arrived after a file for many was imported are news.
                late = {key: new for key, new in reading.annotations.items() if not self._imported(ids[key])}
                late = late if known[path][0] == _READ_AGAIN else {}
                (fresh if late else settled).append(with_fields(reading, annotations=late))
            elif path in known and any(self._project.has_work(ids[key]) for key in reading.annotations):
                offers.append(Offer(reading, OfferReason.CHANGED))
            elif reading.annotations:
                fresh.append(reading)
        clear = self._sort_out(fresh, only_format, offers, settled)
        self._decide_zero(clear)
        for start in range(0, len(clear), _FILES_AN_EDIT):
            progress("Importing labels", start, len(clear))
            with self._project.changing():
                batch = []
                for reading in clear[start : start + _FILES_AN_EDIT]:
                    # An import that cannot be undone must not come between edits that can.
                    if any(ids[key] in self._project.edited or self._decided(ids[key]) for key in reading.annotations):
                        offers.append(Offer(reading, OfferReason.LABELLED))
                    else:
                        batch.append(reading)
                self._merge(batch, ids, replace=False, undoable=False, stats=wanted)
        # A file that says only what the project already holds is not worth a question.
        idle = {offer.reading.path for offer in offers if self._is_old_news(offer, ids)}
        settled += [offer.reading for offer in offers if offer.reading.path in idle]
        offers = [offer for offer in offers if offer.reading.path not in idle]
        self._project.store.put_known_files(self._as_known(settled, wanted))
        stale = {self._project.folder / path for path in wanted}
        kept = {path: offer for path, offer in self.offers.items() if path not in stale}
        self.offers = kept | {offer.reading.path: offer for offer in offers}
        self._read.update({path: (stat, audio) for path, stat in wanted.items()})
        self._project.tell(Change(Topic.NOTICES))

    def read_many(
        self, paths: Sequence[Path], choices: Choices = NO_CHOICES, recording: int | None = None
    ) -> list[AnnotationFile]:
        """Read any annotation files, changing nothing. `recording` pairs them by hand."""
        catalogue, readings = self._catalogue(), []
        paired = None if recording is None else self._project.recording(recording).path
        for path in paths:
            if (reading := read_annotation_file(Path(path), catalogue, choices, paired, picked=True)) is None:
                raise BadFile(path, "is not in an annotation format that Ortolan reads.")
            readings.append(reading)
        return readings

    def preview(self, readings: Sequence[AnnotationFile], replace: bool = False) -> Merged:
        """What `accept` would do."""
        _paired_once(readings)
        ids, effects = self._ids(), []
        for reading in readings:
            with self._project.changing():
                effects += self._draft(Draft(self._project, ""), reading, ids, replace)
        return Merged(*map(sum, zip(*effects, strict=True)))

    def accept(self, readings: Sequence[AnnotationFile], replace: bool = False) -> None:
        """Import as one undoable edit, and decline their rivals. Decisions made here win, unless told to `replace`."""
        paired = _paired_once(readings)
        self._decide_zero(readings)
        with self._project.changing():
            self._merge(readings, self._ids(), replace, undoable=True, stats={})
        beaten = [offer.reading for offer in self.offers.values() if offer.rivals]
        self.decline([*readings, *(rival for rival in beaten if rival.annotations.keys() <= paired)])

    def decline(self, readings: Sequence[AnnotationFile]) -> None:
        """Stop offering these files until they change again."""
        self._project.store.put_known_files(self._as_known(readings, {}))
        paths = {reading.path for reading in readings}
        self.offers = {path: offer for path, offer in self.offers.items() if path not in paths}
        self._project.tell(Change(Topic.NOTICES))

    def note_exported(self, digests: Mapping[Path, str]) -> None:
        """The project's own exports are no news to it, even if their manifest is lost."""
        rows = [KnownFile(path, 0, 0, digest) for file, digest in digests.items() if (path := self._relative(file))]
        self._project.store.put_known_files(rows)
        self.offers = {path: offer for path, offer in self.offers.items() if path not in digests}
        self._project.tell(Change(Topic.NOTICES))

    def recordings_of(self, files: Collection[Path]) -> set[str]:
        """The paths of the recordings that these files belong to, going by their names."""
        catalogue = self._catalogue() if files else None
        return {path for file in files if catalogue for path in catalogue.candidates(file)}

    @property
    def zero_is_type(self) -> bool | None:
        """None unless an imported `.not.mat` had a `0`."""
        return bool(self._project.setting(ZERO_IS_TYPE)) if self._project.setting(ZERO_SEEN) else None

    def set_zero_is_type(self, is_type: bool) -> None:
        with drafting(self._project, "0 is a type" if is_type else "0 means no label") as draft:
            notmat_zero.decide(self._project, draft, is_type)

    def _forget_absent(self, files: Mapping[str, Stat]) -> None:
        self._read = {path: seen for path, seen in self._read.items() if path in files}
        self.offers = {path: offer for path, offer in self.offers.items() if self._relative(path) in files}
        self.problems = {path: problem for path, problem in self.problems.items() if self._relative(path) in files}
        self.notes = {path: notes for path, notes in self.notes.items() if self._relative(path) in files}

    def _read_all(
        self, files: Mapping[str, Stat], catalogue: Catalogue, choices: Choices, progress: Progress
    ) -> dict[str, AnnotationFile]:
        readings, problems, notes = {}, dict(self.problems), dict(self.notes)
        for done, path in enumerate(files):
            progress("Reading labels", done, len(files))
            file = self._project.folder / path
            problems.pop(file, None)
            notes.pop(file, None)
            try:
                reading = read_annotation_file(file, catalogue, choices)
            except BadFile as problem:
                problems[file] = problem
                continue
            if reading:
                readings[path] = reading
                notes[file] = [BadFile(file, text) for text in [*reading.notes, *_unpaired(reading)]]
        self.problems, self.notes = problems, {path: found for path, found in notes.items() if found}
        return readings

    def _sort_out(
        self, fresh: list[AnnotationFile], only_format: str | None, offers: list[Offer], settled: list[AnnotationFile]
    ) -> list[AnnotationFile]:
        """The readings that can be imported unasked. The others go to `offers`, or to `settled` if they lose."""
        by_recording: dict[str, list[AnnotationFile]] = defaultdict(list)
        for reading in fresh:
            for key in reading.annotations:
                by_recording[key].append(reading)
        for key, rivals in by_recording.items():
            rivals = [each for each in rivals if each.format == only_format] or rivals
            by_recording[key] = _contenders(rivals, key) if len(rivals) > 1 else rivals
        clear = []
        for reading in fresh:
            won = {key: new for key, new in reading.annotations.items() if any(r is reading for r in by_recording[key])}
            others = {rival.path: rival for key in won for rival in by_recording[key] if rival is not reading}
            if not won:
                settled.append(reading)
            elif others:
                offers.append(Offer(reading, OfferReason.SEVERAL, tuple(others.values())))
            elif reading.questions:
                offers.append(Offer(reading, OfferReason.UNCLEAR))
            else:
                clear.append(with_fields(reading, annotations=won))
        return clear

    def _is_old_news(self, offer: Offer, ids: Mapping[str, int]) -> bool:
        if offer.reason not in (OfferReason.CHANGED, OfferReason.LABELLED):
            return False
        with self._project.changing():
            return not any(map(any, self._draft(Draft(self._project, ""), offer.reading, ids, replace=False)))

    def _decide_zero(self, readings: Iterable[AnnotationFile]) -> None:
        labels = notmat_zero.marks_in(readings)
        if notmat_zero.ZERO in labels:
            self._project.remember(ZERO_SEEN, True)
        with drafting(self._project, "", undoable=False) as draft:
            if draft.get(ZERO_IS_TYPE) is None and (is_type := notmat_zero.looks_like_type(labels)) is not None:
                notmat_zero.decide(self._project, draft, is_type)

    def _merge(
        self,
        readings: Sequence[AnnotationFile],
        ids: dict[str, int],
        replace: bool,
        undoable: bool,
        stats: Mapping[str, Stat],
    ) -> None:
        draft, revisions = Draft(self._project, "Import labels", EditOrigin.IMPORTED), {}
        for reading in readings:
            draft.record = draft.record._replace(source=self._relative(reading.path) or reading.path.name)
            self._draft(draft, reading, ids, replace)
            revision = Origin.within(self._project, reading.origin).revision
            revisions.update({ids[key]: revision for key in reading.annotations})
        # Rows from a file are not work done here: a later version of the file may replace them.
        self._project.apply(draft.edit(), undoable, self._as_known(readings, stats), backdated=revisions)
        if not self._project.store.persist:
            rows_of = ((key, new.syllables) for each in readings for key, new in each.annotations.items())
            self.unsaved.update(ids[key] for key, syllables in rows_of if any(row.is_decision for row in syllables))

    def _draft(self, draft: Draft, reading: AnnotationFile, ids: Mapping[str, int], replace: bool) -> list[Merged]:
        origin, effects = Origin.within(self._project, reading.origin), []
        for key, annotation in reading.annotations.items():
            if key not in ids:
                raise BadFile(reading.path, f"labels {key}, which has been renamed or moved since the file was read.")
            annotation = notmat_zero.read_as_decided(
                reading, annotation, notmat_zero.is_type_in(self._project, ids[key])
            )
            if FORMATS[reading.format].drawn_by_hand and not (reading.own_export or reading.origin):
                annotation = _with_bounds_kept(annotation)
            effects.append(merge_into(self._project, draft, ids[key], annotation, origin, replace))
            draft.set(IMPORTED, True, ids[key])
        return effects

    def _as_known(self, readings: Iterable[AnnotationFile], stats: Mapping[str, Stat]) -> list[KnownFile]:
        return [
            KnownFile(path, *(_READ_AGAIN if reading.unpaired else stats.get(path, Stat(0, 0))), reading.digest)
            for reading in readings
            if (path := self._relative(reading.path))
        ]

    def _relative(self, file: Path) -> str | None:
        inside = file.is_relative_to(self._project.folder)
        return file.relative_to(self._project.folder).as_posix() if inside else None

    def _imported(self, recording: int) -> bool:
        return self._project.setting(IMPORTED, recording)

    def _decided(self, recording: int) -> bool:
        project = self._project
        return project.has_work(recording) and bool(
            project.recording(recording).checked or project.stored(recording).decided.any()
        )

    def _ids(self) -> dict[str, int]:
        return {recording.path: recording.id for recording in self._project.recordings()}

    def _catalogue(self) -> Catalogue:
        return Catalogue(self._project.folder, {one.path: one.info for one in self._project.recordings()})


def _with_bounds_kept(annotation: Annotation) -> Annotation:
    rows = [each._replace(pinned=True) if each.state is State.UNLABELLED else each for each in annotation.syllables]
    return with_fields(annotation, syllables=tuple(rows))


def _contenders(rivals: list[AnnotationFile], recording: str) -> list[AnnotationFile]:
    """What `label`, `segment` or `convert` wrote yields to a lab's labelled file, or one with all its labels."""
    labels = {
        each.path: Counter(row.label for row in each.annotations[recording].syllables if row.state is State.CONFIRMED)
        for each in rivals
    }
    kept = [each for each in rivals if each.origin or not each.own_export]
    if not any(labels[each.path] for each in kept):
        for each in sorted(rivals, key=lambda each: -labels[each.path].total()):
            if not any(labels[each.path] <= labels[other.path] for other in kept):
                kept.append(each)
    return kept


def _paired_once(readings: Sequence[AnnotationFile]) -> set[str]:
    paired: set[str] = set()
    for reading in readings:
        if shared := paired.intersection(reading.annotations):
            raise BadFile(reading.path, f"and another of the chosen files both label {min(shared)}. Choose one.")
        paired.update(reading.annotations)
    return paired


def _unpaired(reading: AnnotationFile) -> list[str]:
    if not reading.unpaired:
        return []
    if not reading.annotations:
        return ["belongs to no recording here, so it was not imported."]
    first = next(iter(reading.unpaired))
    return [f"also names {len(reading.unpaired):,} recordings that are not here, such as {first}."]
